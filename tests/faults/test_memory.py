"""Memory does not grow with the number of events, or of sources beyond `max_sources`."""

import re
import socket
import subprocess
from pathlib import Path

import pytest
from support.network import free_port
from support.programs import ROOT

HOSTS = 10_000_000
ROUNDS = 10


def resident_mib(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024


@pytest.mark.soak
@pytest.mark.parametrize("max_idle", ["900s", "1s"], ids=["full-table", "turnover"])
def test_memory_is_flat_over_100_million_events(relay, max_idle):
    port = free_port()
    running = relay(f"tcp://127.0.0.1:{port}", "file:///dev/null", start=False,
                    max_idle=max_idle, spool={"max_size": "64MiB"})
    running.binary = ROOT / "build/weir"
    running.start()
    sizes = []
    for done in range(1, ROUNDS + 1):
        with socket.create_connection(("127.0.0.1", port)) as connection:
            subprocess.run([ROOT / "build/tests/faults/many_hosts", str(HOSTS), str(HOSTS)],
                           stdout=connection, check=True)
        running.wait_for_received(done * HOSTS)
        sizes.append(resident_mib(running.process))
    print(f"\nMiB after each {HOSTS:,} events:", *(f"{size:.0f}" for size in sizes),
          f"\nsources: {running.metric('weir_sources'):,.0f}, "
          f"evicted: {running.metric('weir_sources_evicted_total'):,.0f}")
    assert max(sizes[ROUNDS // 2:]) <= 1.05 * max(sizes[:ROUNDS // 2])
