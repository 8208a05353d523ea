"""Builds v1 and v2c packets, and reads them with pysnmp, a decoder independent of weir's."""

import socket

TRAP, INFORM, RESPONSE, REPORT = 0xA7, 0xA6, 0xA2, 0xA8
LINK_DOWN, LINK_UP = "1.3.6.1.6.3.1.1.5.3", "1.3.6.1.6.3.1.1.5.4"
NOISE = "1.3.6.1.4.1.32473.1.0.1"
IF_INDEX = "1.3.6.1.2.1.2.2.1.1"
TRAP_OID = "1.3.6.1.6.3.1.1.4.1.0"
TRAP_ADDRESS = "1.3.6.1.6.3.18.1.3.0"
WEIR = "1.3.6.1.4.1.8072.9999.9999.9465"


def tlv(tag, *parts):
    body = b"".join(parts)
    size = bytes([len(body)]) if len(body) < 128 else b"\x82" + len(body).to_bytes(2, "big")
    return bytes([tag]) + size + body


def number(value, tag=2):
    size = (~value if value < 0 else value).bit_length() // 8 + 1
    return tlv(tag, value.to_bytes(size, "big", signed=True))


def oid(dotted):
    first, second, *rest = map(int, dotted.split("."))
    return tlv(6, bytes(arc >> shift & 0x7F | (0x80 if shift else 0)
                        for arc in [40 * first + second, *rest]
                        for shift in range(max(arc.bit_length() - 1, 0) // 7 * 7, -1, -7)))


def address(dotted):
    return tlv(0x40, socket.inet_aton(dotted))


def _varbinds(pairs):
    return tlv(0x30, *(tlv(0x30, oid(name), number(value) if isinstance(value, int) else value)
                       for name, value in pairs.items()))


def trap(trap_oid, varbinds=None, community=b"public", kind=TRAP, request_id=1):
    pairs = {"1.3.6.1.2.1.1.3.0": number(4200, 0x43), TRAP_OID: oid(trap_oid), **(varbinds or {})}
    return tlv(0x30, number(1), tlv(4, community),
               tlv(kind, number(request_id), number(0), number(0), _varbinds(pairs)))


def v1_trap(enterprise, agent, generic, specific=0, varbinds=None):
    return tlv(0x30, number(0), tlv(4, b"public"),
               tlv(0xA4, oid(enterprise), address(agent), number(generic), number(specific),
                   number(4200, 0x43), _varbinds(varbinds or {})))


def link(trap_oid, interface, **options):
    return trap(trap_oid, {f"{IF_INDEX}.{interface}": interface}, **options)


def read(packet):
    """A v2c packet's request id, and its varbinds by OID."""
    from pyasn1.codec.ber import decoder  # here, so that the demo can build traps without them
    from pysnmp.proto.api import v2c
    pdu = v2c.apiMessage.getPDU(decoder.decode(packet, asn1Spec=v2c.Message())[0])
    return int(pdu[0]), {str(name): value for name, value in v2c.apiPDU.getVarBinds(pdu)}


def response_to(inform):
    return trap(NOISE, kind=RESPONSE, request_id=read(inform)[0])
