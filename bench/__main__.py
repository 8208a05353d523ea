"""Prints weir's events per CPU-second beside its peers', as a Markdown table."""

import argparse
import importlib
import os
import pkgutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import bench
from bench import history, locks, policies, stored, waits
from bench.admin import print_admin
from bench.files import print_files
from bench.mibs import print_mibs
from bench.recordings import print_recordings
from bench.rig import BUILD, Row, measure
from bench.shapes import print_shapes

# Many servers have no more than AVX2. This holds weir's kernels and glibc's own to that.
WITHOUT_AVX512 = "glibc.cpu.hwcaps=-AVX512F,-AVX512BW,-AVX512VL,-AVX512DQ,-AVX512CD"
REPORTS = {**locks.REPORTS, **waits.REPORTS, **stored.REPORTS, **policies.REPORTS,
           **history.REPORTS}


def all_rows() -> list[Row]:
    """Each module of this package may have ROWS."""
    names = [found.name for found in pkgutil.iter_modules(bench.__path__)]
    modules = [importlib.import_module(f"bench.{name}") for name in names if name != "__main__"]
    return [row for module in modules for row in getattr(module, "ROWS", [])]


def short(rate: float) -> str:
    return f"{rate / 1e6:.2f}M" if rate >= 1e6 else f"{rate / 1e3:.0f}k"


def print_row(row: Row, runs: int, with_peers: bool) -> None:
    contenders = row.contenders if with_peers else row.contenders[:1]
    rates: dict[str, list[float]] = {contender.name: [] for contender in contenders}
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        shared = row.load(Path(scratch) / "load")
        loads = [each.load(Path(scratch) / each.name) if each.load else shared
                 for each in contenders]
        for _ in range(runs):  # in turns, so that the machine's moods fall on all alike
            for contender, load in zip(contenders, loads):
                with tempfile.TemporaryDirectory() as directory:
                    rates[contender.name].append(measure(row, contender, load, Path(directory)))
    (_, own), *peers = [(name, statistics.median(each)) for name, each in rates.items()]
    ratio = f"{own / max(rate for _, rate in peers):.1f}x" if peers else ""
    others = ", ".join(f"{name} {short(rate)}" for name, rate in peers)
    goal = f"{row.goal:g}x" if row.goal else ""
    print(f"| {row.title} | {short(own)} | {others} | {ratio} | {goal} |", flush=True)


def print_library() -> None:
    for sources in (1000, 1000000):
        output = subprocess.check_output([BUILD / "bench/decisions", str(sources)])
        rate, size = map(float, output.split())
        weight = f", {size:.0f} bytes each beside its name" if sources > 1000 else ""
        print(f"libweir alone, {sources:,} sources: {short(rate)} decisions/s{weight}")


def main() -> None:
    rows = all_rows()
    names = [row.name for row in rows] + ["library", "recordings", "shapes", "admin", "mibs",
                                          "files", *REPORTS]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(names)}; default: all")
    parser.add_argument("--runs", type=int, default=3, help="the median of these is printed")
    parser.add_argument("--no-peers", action="store_true", help="measure weir alone")
    parser.add_argument("--avx512", action="store_true", help="use it, if the CPU has it")
    options = parser.parse_args()
    if not options.avx512:
        os.environ["GLIBC_TUNABLES"] = WITHOUT_AVX512
    chosen = options.names or names
    if set(chosen) - set(names):
        parser.error(f"choose among {', '.join(names)}")
    if any(row.name in chosen for row in rows):
        print("| Work | weir | Peers | Ratio | Goal |\n|---|---|---|---|---|")
    for row in rows:
        if row.name in chosen:
            print_row(row, options.runs, not options.no_peers)
    if "library" in chosen:
        print_library()
    if "recordings" in chosen:
        print_recordings(options.runs)
    if "shapes" in chosen:
        print_shapes(options.runs)
    if "admin" in chosen:
        print_admin(options.runs)
    if "files" in chosen:
        print_files()
    if "mibs" in chosen:
        print_mibs()
    for name, report in REPORTS.items():
        if name in chosen:
            report()


if __name__ == "__main__":
    try:
        main()
    except RuntimeError as error:
        sys.exit(str(error))
