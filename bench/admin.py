"""The admin address at a million sources: how long pages take, and whether workers notice."""

import http.client
import json
import re
import socket
import statistics
import tempfile
import threading
import time
from pathlib import Path

from bench.rig import (LOAD_CPUS, PATIENCE, RELAY_CPU, Bench, free_ports, running, wait_for_port,
                       weir)

SOURCES = 1000000
PROBES = 3000
PAGES = ["/metrics", "/api/status", "/api/source?source=127.0.0.1/host-7", "/api/sources",
         *(f"/api/sources?search={text}" for text in ("host-99999", "host-*99999", "127.0.0.0/8"))]


def _event(host: int) -> bytes:
    return b"<30>May  6 07:08:09 host-%d app[7]: request served\n" % host


def _get(port: int, page: str) -> str:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    connection.request("GET", page)
    response = connection.getresponse()
    body = response.read().decode()
    connection.close()
    if response.status != 200:
        raise RuntimeError(f"{page}: {body}")
    return body


def _milliseconds(port: int, page: str) -> float:
    began = time.perf_counter()
    _get(port, page)
    return 1000 * (time.perf_counter() - began)


def _decided(port: int, within: str) -> int:
    pattern = rf'weir_decision_seconds_bucket.*le="{re.escape(within)}"}} (\d+)'
    return int(re.findall(pattern, _get(port, "/metrics"))[0])


def _send(sender: socket.socket, port: int, pieces: list[bytes]) -> None:
    """A piece each millisecond. Returns once all have been decided."""
    total = _decided(port, "+Inf") + sum(piece.count(b"\n") for piece in pieces)
    for piece in pieces:
        sender.sendall(piece)
        time.sleep(0.001)
    deadline = time.monotonic() + PATIENCE
    while _decided(port, "+Inf") < total:
        if time.monotonic() > deadline:
            raise RuntimeError("the relay did not take all events")
        time.sleep(0.01)


def _delayed(sender: socket.socket, port: int, while_searching: bool) -> int:
    """How many events took over a millisecond from read to hand-over."""
    done = threading.Event()

    def search() -> None:
        while while_searching and not done.is_set():
            _get(port, "/api/sources")  # with no filter, it has the lock for most of its time

    prompt = _decided(port, "0.001")
    searcher = threading.Thread(target=search)
    searcher.start()
    try:
        _send(sender, port, [_event(n) for n in range(PROBES)])
    finally:
        done.set()
        searcher.join()
    return PROBES - (_decided(port, "0.001") - prompt)


def _print_table(sender: socket.socket, port: int, runs: int) -> None:
    _send(sender, port, [b"".join(map(_event, range(SOURCES)))])
    if json.loads(_get(port, "/api/sources"))["matched"] != SOURCES:
        raise RuntimeError("the relay does not know every source")
    print(f"\n| Page, at {SOURCES:,} sources | Milliseconds |\n|---|---|")
    for page in PAGES:
        times = [_milliseconds(port, page) for _ in range(3 * runs)]
        print(f"| `{page}` | {statistics.median(times):.1f} |", flush=True)
    searching, resting = _delayed(sender, port, True), _delayed(sender, port, False)
    print(f"\nOf {PROBES:,} events, {searching} took over 1 ms during back-to-back searches, "
          f"and {resting} with none.")


def print_admin(runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), *free_ports())
        port, config, log = bench.port_out, bench.directory / "weir.yaml", bench.directory / "log"
        program = weir(bench, "tcp", "tcp", outputs=[{"to": "file:///dev/null"}])
        config.write_text(json.dumps({**json.loads(config.read_text()),
                                      "admin": f"127.0.0.1:{port}"}))
        with running(program, [RELAY_CPU, *LOAD_CPUS], log) as relay:
            wait_for_port(port, relay, log)
            with socket.create_connection(("127.0.0.1", bench.port_in)) as sender:
                sender.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                _print_table(sender, port, runs)
