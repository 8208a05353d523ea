"""A flow collector that shares no code with weir, written from RFC 3954, RFC 7011 and the sFlow
version 5 specification. It raises on whatever is inconsistent."""

import ipaddress
import struct
from collections import namedtuple

Record = namedtuple("Record", "domain source destination port packets bytes")


class Reader:
    def __init__(self, data):
        self.data = data

    def take(self, size):
        assert 0 <= size <= len(self.data), "cut short"
        taken, self.data = self.data[:size], self.data[size:]
        return taken

    def number(self, size):
        return int.from_bytes(self.take(size), "big")


def _address(*candidates):
    present = [each for each in candidates if each and (any(each) or len(each) == 4)]
    chosen = next((each for each in present if any(each)), None)
    if not chosen and len([each for each in candidates if each]) == 1 and present:
        chosen = present[0]
    return chosen and str(ipaddress.ip_address(chosen))


class Oracle:
    def __init__(self, datagrams=()):
        self.templates = {}
        self.next_numbers = {}
        self.records = []
        self.options_records = self.counter_samples = self.unknown_sets = self.sequence_errors = 0
        for datagram in datagrams:
            self.read(datagram)

    def read(self, datagram):
        reader = Reader(datagram)
        while any(reader.data):
            {0: self._sflow, 5: self._netflow_5, 9: self._netflow_9,
             10: self._ipfix}[reader.number(2)](reader)

    def _count(self, stream, number, step):
        self.sequence_errors += self.next_numbers.get(stream, number) != number
        self.next_numbers[stream] = (number + step) % 2**32

    def _netflow_5(self, reader):
        count, number, domain = struct.unpack(">H12xIH2x", reader.take(22))
        assert count <= 30
        self._count((5, domain), number, count)
        for _ in range(count):
            source, destination, packets, size, port = struct.unpack(">4s4s8xII10xH12x",
                                                                     reader.take(48))
            self.records.append(Record(domain, _address(source), _address(destination), port,
                                       packets, size))

    def _netflow_9(self, reader):
        number, domain = struct.unpack(">10xII", reader.take(18))
        self._count((9, domain), number, 1)
        self._sets(reader, 9, domain)

    def _ipfix(self, reader):
        size, number, domain = struct.unpack(">H4xII", reader.take(14))
        before = len(self.records) + self.options_records
        self._sets(Reader(reader.take(size - 16)), 10, domain)
        self._count((10, domain), number, len(self.records) + self.options_records - before)

    def _sets(self, reader, version, domain):
        while any(reader.data):
            set_id = reader.number(2)
            body = Reader(reader.take(reader.number(2) - 4))
            if set_id < 256:
                while any(body.data) and len(body.data) > 3:
                    self._template(body, version, domain, set_id)
            elif (version, domain, set_id) in self.templates:
                self._data(body, domain, *self.templates[version, domain, set_id])
            else:
                self.unknown_sets += 1

    def _template(self, body, version, domain, set_id):
        number, count = body.number(2), body.number(2)
        if set_id == 1:
            count = (count + body.number(2)) // 4
        elif set_id == 3:
            body.take(2)
        fields = []
        for _ in range(count):
            element, size = body.number(2), body.number(2)
            if version == 10 and element & 0x8000:
                element = (body.number(4), element)
            fields.append((element, size))
        self.templates[version, domain, number] = fields, set_id % 2

    def _data(self, body, domain, fields, is_options):
        while len(body.data) >= sum(1 if size == 0xFFFF else size for _, size in fields):
            values = {}
            for element, size in fields:
                if size == 0xFFFF and (size := body.number(1)) == 255:
                    size = body.number(2)
                values.setdefault(element, body.take(size))
            if is_options:
                self.options_records += 1
                continue
            numbers = [next((int.from_bytes(values[each], "big") for each in elements
                             if values.get(each)), 0)
                       for elements in ([11], [2, 86, 24, 298], [1, 85, 23, 231])]
            self.records.append(Record(domain, _address(values.get(8), values.get(27)),
                                       _address(values.get(12), values.get(28)), *numbers))

    def _sflow(self, reader):
        assert reader.number(2) == 5
        agent = reader.take({1: 4, 2: 16}[reader.number(4)])
        domain, number, count = struct.unpack(">II4xI", reader.take(16))
        self._count((agent, domain), number, 1)
        for _ in range(count):
            tag = reader.number(4)
            sample = reader.take(reader.number(4))
            self.counter_samples += tag in (2, 4)
            if tag in (1, 3):
                self._flow_sample(Reader(sample), agent, domain, tag == 3)
        reader.data = b""  # the count alone says where the samples end

    def _flow_sample(self, sample, agent, domain, is_expanded):
        number = sample.number(4)
        self._count((agent, domain, sample.take(8 if is_expanded else 4)), number, 1)
        rate = sample.number(4)
        sample.take(24 if is_expanded else 16)
        source = destination = None
        port = size = 0
        for _ in range(sample.number(4)):
            tag = sample.number(4)
            body = sample.take(sample.number(4))
            if tag != 1:
                continue
            size, frame = int.from_bytes(body[4:8], "big"), body[28:]
            frame = frame[4:] if frame[:2] == b"\x81\x00" else frame
            if frame[:2] == b"\x08\x00":
                source, destination = _address(frame[14:18]), _address(frame[18:22])
                port = int.from_bytes(frame[24:26], "big") if frame[11] in (6, 17) else 0
            elif frame[:2] == b"\x86\xdd":
                source, destination = _address(frame[10:26]), _address(frame[26:42])
                port = int.from_bytes(frame[44:46], "big") if frame[8] in (6, 17) else 0
        self.records.append(Record(domain, source, destination, port, rate, rate * size))
