"""Runs each fuzz target for a while. What a run learns is kept in build/fuzz for the next."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fuzz.seeds import FORMATS, TARGETS

BUILD = Path(__file__).resolve().parents[1] / "build/fuzz"


def sow(name: str) -> Path:
    corpus = BUILD / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[name]()):
        (corpus / f"seed-{number}").write_bytes(seed)
    return corpus


def run(name: str, corpus: Path, seconds: int) -> bool:
    program = BUILD / "fuzz" / ("format" if name in FORMATS else name)
    result = subprocess.run(
        [str(program), f"-max_total_time={seconds}", "-max_len=4096", "-timeout=30",
         "-print_funcs=0", f"-artifact_prefix={BUILD}/{name}-", str(corpus)],
        env={**os.environ, "WEIR_FUZZ_FORMAT": name, "G_SLICE": "always-malloc",
             "G_DEBUG": "fatal-warnings", "UBSAN_OPTIONS": "print_stacktrace=1"},
        stderr=subprocess.PIPE, text=True, errors="replace")
    done = re.search(r"^#(\d+)\s+DONE\s+cov: (\d+)", result.stderr, re.MULTILINE)
    if done and not result.returncode:
        print(f"{name}: {int(done[1]):,} inputs, {int(done[2]):,} edges", flush=True)
        return True
    report = re.sub(r"^#\d+\t.*\n", "", result.stderr, flags=re.MULTILINE)
    print(f"{report}\n{name} failed. To repeat it: WEIR_FUZZ_FORMAT={name} {program} FILE")
    return False


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("seconds", type=int, nargs="?", default=60, help="for each target")
    parser.add_argument("names", nargs="*", help=f"of {', '.join(TARGETS)}; by default all")
    arguments = parser.parse_args()
    if arguments.seconds < 1 or set(arguments.names) - set(TARGETS):
        parser.error(f"give at least 1 second, and names among {', '.join(TARGETS)}")
    corpora = {name: sow(name) for name in arguments.names or TARGETS}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda name: run(name, corpora[name], arguments.seconds), corpora))
    return 0 if all(passed) else 1


sys.exit(main())
