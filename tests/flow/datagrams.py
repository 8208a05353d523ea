"""Builds flow datagrams, as an exporter would."""

import socket
import struct
from collections import namedtuple

Flow = namedtuple("Flow", "source destination port packets bytes protocol",
                  defaults=(443, 10, 5000, 6))

PROTOCOLS = ("netflow5", "netflow9", "ipfix", "sflow5")
FIELDS = [(8, 4), (12, 4), (2, 4), (1, 4), (7, 2), (11, 2), (4, 1)]
VARIABLE = 0xFFFF
NOW = 1790000000


def packed(address):
    return socket.inet_pton(socket.AF_INET6 if ":" in address else socket.AF_INET, address)


def flow_set(set_id, body, padding=None):
    body += bytes(-len(body) % 4) if padding is None else padding
    return struct.pack(">HH", set_id, 4 + len(body)) + body


def specifiers(fields):
    """A field is (id, size), or (id, size, enterprise)."""
    return b"".join(struct.pack(">HHI", each[0] | 0x8000, *each[1:]) if len(each) == 3
                    else struct.pack(">HH", *each) for each in fields)


def record(flow):
    return struct.pack(">4s4sIIHHB", packed(flow.source), packed(flow.destination), flow.packets,
                       flow.bytes, 50000, flow.port, flow.protocol)


def _netflow_5_record(flow):
    return struct.pack(">4s4s8xII8xHHxxBxHH4x", packed(flow.source), packed(flow.destination),
                       flow.packets, flow.bytes, 50000, flow.port, flow.protocol, 64500, 64501)


def tagged(tag, body):
    return struct.pack(">II", tag, len(body)) + body


def flow_sample(flow, sequence):
    """The flow's packets become the sampling rate."""
    size = flow.bytes // flow.packets
    frame = bytes(12) + struct.pack(
        ">HBxH4xBBxx4s4sHH8xB9x", 0x800, 0x45, size - 14, 64, flow.protocol, packed(flow.source),
        packed(flow.destination), 50000, flow.port, 5 << 4)
    header = tagged(1, struct.pack(">4I", 1, size, 0, len(frame)) + frame)
    return tagged(1, struct.pack(">8I", sequence, 7, flow.packets, 0, 0, 1, 2, 1) + header)


def counter_sample():
    return tagged(2, struct.pack(">3I", 1, 7, 1) + tagged(1, bytes(88)))


class Exporter:
    """Numbers its datagrams by its protocol's rule."""

    def __init__(self, protocol, domain=0):
        self.protocol = protocol
        self.domain = domain
        self.sequence = 1000
        self.samples = 0

    def wrap(self, body, records, templates=0):
        sequence = self.sequence
        self.sequence += records if self.protocol in ("netflow5", "ipfix") else 1
        if self.protocol == "netflow5":
            return struct.pack(">HHII4xIHxx", 5, records, 9000, NOW, sequence, self.domain) + body
        if self.protocol == "netflow9":
            return struct.pack(">HHIIII", 9, records + templates, 9000, NOW, sequence,
                               self.domain) + body
        if self.protocol == "ipfix":
            return struct.pack(">HHIII", 10, 16 + len(body), NOW, sequence, self.domain) + body
        return struct.pack(">II4s4I", 5, 1, packed("192.0.2.1"), self.domain, sequence, 9000,
                           records) + body

    def template_set(self, fields=FIELDS, number=256):
        return flow_set(2 if self.protocol == "ipfix" else 0,
                        struct.pack(">HH", number, len(fields)) + specifiers(fields))

    def template(self, fields=FIELDS, number=256):
        return self.wrap(self.template_set(fields, number), 0, 1)

    def options(self, sampling):
        """An options template, and a record that gives the sampling interval."""
        is_ipfix = self.protocol == "ipfix"
        head = struct.pack(">3H", 300, *((2, 1) if is_ipfix else (4, 4)))
        template = flow_set(3 if is_ipfix else 1,
                            head + specifiers([(149 if is_ipfix else 1, 4), (34, 4)]))
        return self.wrap(template + flow_set(300, struct.pack(">II", 0, sampling)), 1, 1)

    def opening(self):
        return [self.template()] if self.protocol in ("netflow9", "ipfix") else []

    def data(self, flows):
        if self.protocol == "netflow5":
            return self.wrap(b"".join(map(_netflow_5_record, flows)), len(flows))
        if self.protocol == "sflow5":
            first, self.samples = self.samples + 1, self.samples + len(flows)
            return self.wrap(b"".join(flow_sample(flow, first + i) for i, flow in enumerate(flows)),
                             len(flows))
        return self.wrap(flow_set(256, b"".join(map(record, flows))), len(flows))

    def export(self, flows, size=12):
        return [self.data(flows[at:at + size]) for at in range(0, len(flows), size)]
