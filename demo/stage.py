"""The relay, with the fleet on one side and a collector for each pipeline on the other."""

import json
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from demo.traffic import Stream

LOOPBACK = "127.0.0.1"
PATIENCE = 30
TURN = 0.02

# All of the fleet sends from one address, so `relays` lets each event's own host name it.
CONFIG = """\
state_dir: {state}
admin: 127.0.0.1:{admin}
pipelines:
  logs:
    format: syslog
    relays: [127.0.0.1]
    inputs: [{{from: "tcp://127.0.0.1:{logs_in}"}}]
    outputs: [{{to: "tcp://127.0.0.1:{logs_out}", announcements: false}}]
  traps:
    format: snmp
    relays: [127.0.0.1]
    inputs: [{{from: "udp://127.0.0.1:{traps_in}"}}]
    outputs: [{{to: "tcp://127.0.0.1:{traps_out}", format: json, announcements: false}}]
  flows:
    format: flow
    inputs: [{{from: "udp://127.0.0.1:{flows_in}"}}]
    outputs: [{{to: "tcp://127.0.0.1:{flows_out}", format: json, announcements: false}}]
"""
INPUTS = {"logs": socket.SOCK_STREAM, "traps": socket.SOCK_DGRAM, "flows": socket.SOCK_DGRAM}


def _free_ports(kinds: dict[str, socket.SocketKind]) -> dict[str, int]:
    with ExitStack() as stack:
        probes = {name: stack.enter_context(socket.socket(type=kind))
                  for name, kind in kinds.items()}
        for probe in probes.values():
            probe.bind((LOOPBACK, 0))
        ports = {name: probe.getsockname()[1] for name, probe in probes.items()}
    return ports


def _collect(server: socket.socket, streams: list[Stream]) -> None:
    with server, server.accept()[0] as connection, connection.makefile("rb") as lines:
        for line in lines:
            for stream in streams:
                if stream.mark in line:
                    stream.arrived += 1
                    break


class Stage:
    def __init__(self, program: Path, directory: Path, streams: list[Stream]):
        self.program = program
        self.streams = streams
        self.config = directory / "weir.yaml"
        self.log = directory / "weir.log"
        self.senders = {name: socket.socket(type=kind) for name, kind in INPUTS.items()}
        self.collectors: list[threading.Thread] = []
        self.elapsed = 0.0
        outputs = {f"{name}_out": self._start_collector(name) for name in INPUTS}
        self.ports = _free_ports({**INPUTS, "admin": socket.SOCK_STREAM})
        self.config.write_text(CONFIG.format(
            state=json.dumps(str(directory / "state")), admin=self.ports["admin"], **outputs,
            **{f"{name}_in": self.ports[name] for name in INPUTS}))

    def _start_collector(self, pipeline: str) -> int:
        server = socket.create_server((LOOPBACK, 0))
        streams = [stream for stream in self.streams if stream.pipeline == pipeline]
        self.collectors.append(
            threading.Thread(target=_collect, args=(server, streams), daemon=True))
        self.collectors[-1].start()
        return int(server.getsockname()[1])

    def ask(self, action: str) -> Any:
        return json.loads(subprocess.check_output(
            [self.program, "ctl", "-c", self.config, "--json", action], start_new_session=True))

    def final_status(self) -> Any:
        """Once the relay has counted all that was sent, or cannot, as the kernel dropped some."""
        deadline = time.monotonic() + PATIENCE
        while True:
            status = self.ask("status")
            if time.monotonic() > deadline or all(
                    each["kernel_drops"] or each["received"] >= self._sent_to(each["name"])
                    for each in status["pipelines"]):
                return status
            time.sleep(TURN)

    def _sent_to(self, pipeline: str) -> int:
        return sum(stream.sent for stream in self.streams if stream.pipeline == pipeline)

    @contextmanager
    def running(self) -> Iterator[None]:
        """On leaving, all that the relay forwarded has been counted."""
        with self.log.open("w") as log:  # in its own session, Ctrl-C leaves it to be asked first
            relay = subprocess.Popen([self.program, "run", "-c", self.config], stderr=log,
                                     start_new_session=True)
        try:
            deadline = time.monotonic() + PATIENCE
            while '"started"' not in self.log.read_text():
                if relay.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"the relay did not start:\n{self.log.read_text()}")
                time.sleep(TURN)
            for name, sender in self.senders.items():
                sender.connect((LOOPBACK, self.ports[name]))
            yield
        finally:
            for sender in self.senders.values():
                sender.close()
            relay.terminate()
            relay.wait(PATIENCE)
        if relay.returncode:
            raise RuntimeError(f"the relay failed:\n{self.log.read_text()}")
        for collector in self.collectors:
            collector.join(PATIENCE)

    def play(self, until: float, goes_on: Callable[[], bool] = lambda: True) -> None:
        """The script's clock stands still while this process does, so no pause becomes a burst."""
        last = time.monotonic()
        while self.elapsed < until and goes_on():
            time.sleep(TURN)
            now = time.monotonic()
            self.elapsed = min(self.elapsed + min(now - last, 10 * TURN), until)
            last = now
            for stream in self.streams:
                count = stream.due(self.elapsed)
                for packet in stream.make(count) if count else []:
                    self.senders[stream.pipeline].sendall(packet)
                stream.sent += count
