"""The flow row: a spoofed-source flood in NetFlow v9, beside nfcapd, which stores every record."""

import json
import random
import re
import socket
import struct
import subprocess
import threading
import time
from pathlib import Path

from bench.rig import (BUILD, PATIENCE, PEERS, Arrived, Bench, Contender, Load, Program, Row, weir,
                       write_datagrams)

DATAGRAMS = 20000
RECORDS = 30
DATAGRAM_RATE = 50000
ROUNDS = 10
TIMES_NORMAL = 100
CALM_DATAGRAMS = 7 * DATAGRAM_RATE // TIMES_NORMAL
VICTIM = bytes([203, 0, 113, 9])

# What a router usually exports: addresses, interfaces, counters, times, ports and ASes.
_FIELDS = [(8, 4), (12, 4), (15, 4), (10, 2), (14, 2), (2, 4), (1, 4), (22, 4), (21, 4), (7, 2),
           (11, 2), (6, 1), (4, 1), (5, 1), (16, 2), (17, 2), (9, 1)]


def _record(rng: random.Random, ordinary_share: float) -> bytes:
    """Ordinary traffic goes from and to a thousand networks."""
    source, destination = rng.randbytes(4), VICTIM
    if rng.random() < ordinary_share:
        source, destination = (struct.pack(">BHB", first, rng.randrange(1000), 1)
                               for first in (10, 11))
    packets = rng.randrange(1, 20)
    return struct.pack(">4s4s4xHHIIIIHHBBxHHB", source, destination, 1, 2, packets, packets * 500,
                       8000, 9000, rng.randrange(1024, 65536), 53, 0, socket.IPPROTO_UDP, 64500,
                       64501, 24)


def _datagram(sequence: int, set_id: int, count: int, body: bytes) -> bytes:
    """The exporter's clock goes on with its datagrams, so few of them share a header."""
    return struct.pack(">HHIIIIHH", 9, count, 10000 + sequence * 1000 // DATAGRAM_RATE, 1790000000,
                       sequence, 0, set_id, 4 + len(body)) + body


def datagrams(count: int, ordinary_share: float) -> list[bytes]:
    rng = random.Random(1)
    template = b"".join(struct.pack(">HH", *each) for each in [(256, len(_FIELDS)), *_FIELDS])
    bodies = (b"".join(_record(rng, ordinary_share) for _ in range(RECORDS)) for _ in range(count))
    return ([_datagram(0, 0, 1, template)]
            + [_datagram(1 + i, 256, RECORDS, body) for i, body in enumerate(bodies)])


def _flood(path: Path) -> Load:
    write_datagrams(path, datagrams(DATAGRAMS, 1 / TIMES_NORMAL))
    return Load(path, DATAGRAMS * RECORDS, rate=DATAGRAM_RATE, sink="udp")


def _sockets(port: int) -> list[int]:
    """The kernel's drops at each socket on the port."""
    table = Path("/proc/net/udp").read_text()
    return [int(drops) for drops in re.findall(rf": 0100007F:{port:04X} .* (\d+) *$", table, re.M)]


def _send_calm(port: int, path: Path) -> None:
    deadline = time.monotonic() + PATIENCE
    while not _sockets(port) and time.monotonic() < deadline:
        time.sleep(0.01)
    subprocess.run([BUILD / "bench/sender", "udp", str(port), path, "1",
                    str(DATAGRAM_RATE // TIMES_NORMAL)], check=True)


def _weir(bench: Bench) -> Program:
    """It first learns what is normal. The rig starts its clock and the flood after that."""
    calm = bench.directory / "calm"
    write_datagrams(calm, datagrams(CALM_DATAGRAMS, 1))
    threading.Thread(target=_send_calm, args=(bench.port_in, calm), daemon=True).start()
    return weir(bench, "udp", "udp", format="flow", spool=False)


def _nfcapd(bench: Bench) -> Program:
    (bench.directory / "stored").mkdir()
    return Program([PEERS / "bin/nfcapd", "-b", "127.0.0.1", "-p", str(bench.port_in), "-B",
                    "16000000", "-w", bench.directory / "stored"])


def _all_was_read_and_the_flood_shed(bench: Bench, contender: Contender, arrived: Arrived) -> bool:
    if contender.name != "weir":  # what a peer drops costs it nothing, so it errs in its favour
        return sum(_sockets(bench.port_in)) < DATAGRAMS * contender.rounds / 10
    status = subprocess.check_output([BUILD / "weir", "ctl", "status", "--json", "-c",
                                      bench.directory / "weir.yaml"])
    counts = json.loads(status)["pipelines"][0]
    calm, flood = CALM_DATAGRAMS * RECORDS, DATAGRAMS * RECORDS * contender.rounds
    return bool(counts["received"] == calm + flood and arrived.events > CALM_DATAGRAMS
                and flood / TIMES_NORMAL < counts["admitted"] - calm < flood / 10)


ROWS = [
    Row("flow", "NetFlow v9 records, flood, `spool: false`", 2, _flood,
        [Contender("weir", _weir, ROUNDS), Contender("nfcapd", _nfcapd, ROUNDS)],
        _all_was_read_and_the_flood_shed),
]
