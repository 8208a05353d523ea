import socket

import pytest
from support.network import free_port
from support.programs import json_lines, wait_until

from flow.oracle import Oracle


class Site:
    """A flow pipeline between exporters' sockets, a UDP collector and a file of JSON lines."""

    def __init__(self, relay, collector, directory, output=(), start=True, **settings):
        self.port = free_port()
        self.collector = collector("udp")
        self.json_path = directory / f"flows{self.port}.json"
        self.sockets = {}
        outputs = [{"to": self.collector.url, **dict(output)},
                   {"to": f"file://{self.json_path}", "format": "json"}]
        self.relay = relay(f"udp://127.0.0.1:{self.port}", format="flow", outputs=outputs,
                           start=False, **settings)
        if start:
            self.start()

    def start(self):
        self.relay.start()
        wait_until(lambda: self.relay.metric("weir_output_up") == 2, "the outputs")

    def send(self, datagrams, sender="127.0.0.1", process=0):
        """Each `process` of a sender keeps a port of its own."""
        if (sender, process) not in self.sockets:
            self.sockets[sender, process] = socket.socket(type=socket.SOCK_DGRAM)
            self.sockets[sender, process].bind((sender, 0))
        for datagram in datagrams:
            self.sockets[sender, process].sendto(datagram, ("127.0.0.1", self.port))

    def relayed(self, datagrams):
        """What arrives for them. Few go at once, since a long queue may have one packed anew."""
        for at in range(0, len(datagrams), 5):
            self.send(datagrams[at:at + 5])
            self.collector.wait_for(min(at + 5, len(datagrams)))
        return self.collector.events

    def collected(self, count):
        """The collector's reading of all that arrived, once that is `count` records."""
        wait_until(lambda: len(Oracle(self.collector.events[:]).records) >= count, "the records")
        oracle = Oracle(self.collector.events[:])
        assert len(oracle.records) == count
        return oracle

    def passed(self):
        """An output that is slow for a moment has records deferred, and gets them all the same."""
        return self.relay.counted("admitted") + self.relay.counted("deferred")

    def lines(self):
        return json_lines(self.json_path.read_text().rpartition("\n")[0])

    def objects(self, count):
        def records():
            return [line for line in self.lines() if line["type"] != "announcement"]

        wait_until(lambda: len(records()) >= count, f"{count} JSON objects")
        return records()


@pytest.fixture
def site(relay, collector, tmp_path):
    made = []

    def make(**settings):
        made.append(Site(relay, collector, tmp_path, **settings))
        return made[-1]

    yield make
    for each in made:
        for its_socket in each.sockets.values():
            its_socket.close()
