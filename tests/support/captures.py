"""Builds IP packets and writes them as pcap or pcapng. Checksums are left at zero."""

import gzip
import ipaddress
import struct

TCP, UDP = 6, 17
FIN, SYN, ACK = 1, 2, 16

# Each link's type, and its header for an EtherType.
LINKS = {
    "ethernet": (1, lambda kind: bytes(12) + kind),
    "vlan": (1, lambda kind: bytes(12) + b"\x81\x00\x00\x07" + kind),
    "double-vlan": (1, lambda kind: bytes(12) + b"\x88\xa8\x00\x05\x81\x00\x00\x07" + kind),
    "cooked": (113, lambda kind: bytes(14) + kind),
    "cooked2": (276, lambda kind: kind + bytes(18)),
    "loopback": (0, lambda kind: struct.pack("<I", 2 if kind == b"\x08\x00" else 30)),
    "raw": (101, lambda kind: b""),
}


def ip(sender, protocol, payload, fragment=None):
    """`fragment` is (id, offset, whether more follow)."""
    source = ipaddress.ip_address(sender).packed
    number, offset, more = fragment or (0, 0, False)
    if len(source) == 4:
        return struct.pack(">BxHHHBBxx4s4B", 0x45, 20 + len(payload), number,
                           more << 13 | offset // 8, 64, protocol, source, 192, 0, 2, 254) + payload
    if fragment:
        protocol, payload = 44, struct.pack(">BxHI", protocol, offset | more, number) + payload
    return struct.pack(">IHBB16s16s", 6 << 28, len(payload), protocol, 64, source,
                       ipaddress.ip_address("2001:db8::fe").packed) + payload


def _datagram(payload, sender_port, port):
    return struct.pack(">HHHxx", sender_port, port, 8 + len(payload)) + payload


def udp(sender, payload, port=514, sender_port=40000):
    return ip(sender, UDP, _datagram(payload, sender_port, port))


def udp_fragments(sender, payload, size, number=1, port=514):
    whole = _datagram(payload, 40000, port)
    return [ip(sender, UDP, whole[at:at + size], (number, at, at + size < len(whole)))
            for at in range(0, len(whole), size)]


def tcp(sender, sequence, payload=b"", flags=ACK, port=514, sender_port=40000):
    header = struct.pack(">HHIIBBHI", sender_port, port, sequence % 2**32, 0, 5 << 4, flags, 999, 0)
    return ip(sender, TCP, header + payload)


def _block(kind, body):
    body += bytes(-len(body) % 4)
    return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)


def write_capture(path, packets, link="ethernet"):
    """Writes (seconds, IP packet) pairs. The name says whether as pcapng, and whether gzipped."""
    link_type, link_header = LINKS[link]
    is_ng = ".pcapng" in path.suffixes
    if is_ng:
        parts = [_block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)),
                 _block(1, struct.pack("<HxxI", link_type, 1 << 18))]
    else:
        parts = [struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 1 << 18, link_type)]
    for seconds, packet in packets:
        frame = link_header(b"\x86\xdd" if packet[0] >> 4 == 6 else b"\x08\x00") + packet
        time = divmod(round(seconds * 10**6), 2**32 if is_ng else 10**6)
        record = struct.pack("<4I", *time, len(frame), len(frame)) + frame
        parts.append(_block(6, bytes(4) + record) if is_ng else record)
    data = b"".join(parts)
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path
