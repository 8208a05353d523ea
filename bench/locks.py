"""How workers scale, and the share of a relay's CPU time that is spent under their locks.

Any thread's time under such a lock counts. Locks that no worker takes, such as those under which
the spool's thread writes, are left out."""

import re
import statistics
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from bench.logs import ROWS as LOG_ROWS
from bench.rig import BUILD, Bench, Program, Row, free_ports, measure

WORKERS = 16
LOCKS = {"gate": "the engine's", "output": "the output's", "spool": "the spool's"}
OWN = "gate/leases.c"  # each worker has its own, which another thread takes about once a second
WRITE = "the kernel's write, under the output's"


def _lock_at(offset: str) -> str:
    line = subprocess.check_output(["addr2line", "-e", BUILD / "weir", offset], text=True)
    if OWN in line:
        return OWN
    return next((name for part, name in LOCKS.items() if f"/{part}" in line.split("src")[-1]),
                "others")


def _shares(row: Row, scratch: Path) -> dict[str, float]:
    own = row.contenders[0]

    def prepare(bench: Bench) -> Program:
        return replace(own.prepare(bench),
                       environment={"LD_PRELOAD": str(BUILD / "bench/liblock_clock.so")})

    load = row.load(scratch / "load")
    whole = 1e9 * load.events * own.rounds / measure(row, replace(own, prepare=prepare), load,
                                                     scratch)
    times: Counter[str] = Counter()
    log = (scratch / "relay.log").read_text()
    for offset, held, sending in re.findall(r"^lock .*/weir (\w+) (\d+) (\d+)$", log, re.M):
        times[_lock_at(offset)] += int(held) - int(sending)
        times[WRITE] += int(sending)
    return {name: times[name] / whole for name in (*LOCKS.values(), "others", WRITE)}


def _amdahl(serial: float) -> float:
    return 1 / (serial + (1 - serial) / WORKERS)


def print_locks() -> None:
    for row in LOG_ROWS:
        if row.name in ("tcp", "flood", "spool", "signature", "json"):
            with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
                shares = _shares(row, Path(scratch))
            parts = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
            whole = sum(shares.values())
            print(f"{row.title}: {parts}; {WORKERS} workers, projected: {_amdahl(whole):.1f}x, or "
                  f"{_amdahl(whole - shares[WRITE]):.1f}x but for the write", flush=True)


def _rate_in_memory(row: Row, scratch: Path, threads: int) -> float:
    return float(subprocess.check_output([
        BUILD / "bench/workers", scratch / "weir.yaml", scratch / "load", str(threads),
        str(row.contenders[0].rounds)]))


def print_workers() -> None:
    for row in LOG_ROWS:
        if row.name in ("tcp", "flood", "signature", "json"):
            with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
                row.load(Path(scratch) / "load")
                row.contenders[0].prepare(Bench(Path(scratch), *free_ports()))
                runs = [[_rate_in_memory(row, Path(scratch), threads) for threads in (1, 2)]
                        for _ in range(5)]
            one, two = (statistics.median(run[i] for run in runs) for i in (0, 1))
            print(f"{row.title}, from memory: one worker {one / 1e6:.1f}M events/s, two "
                  f"{two / 1e6:.1f}M, {two / one:.2f}x", flush=True)


REPORTS = {"locks": print_locks, "workers": print_workers}
