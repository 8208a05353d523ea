"""Informs, against a device and a manager that the test plays itself."""

import json
import socket

import pytest
from snmp.peers import AUTH, PRIVACY, User
from snmp.traps import (IF_INDEX, INFORM, LINK_DOWN, LINK_UP, NOISE, RESPONSE, TRAP, TRAP_ADDRESS,
                        TRAP_OID, link, read, response_to, tlv, trap)
from support.network import family_of, free_port, send_udp
from support.programs import PATIENCE, wait_until


def udp_socket(host="127.0.0.1"):
    made = socket.socket(family_of(host), socket.SOCK_DGRAM)
    made.settimeout(PATIENCE)
    made.bind((host, free_port()))
    return made


def url_of(bound):
    return "udp://%s:%d" % bound.getsockname()


def next_inform(noc):
    """Passes over the v3 probes that weir sends to a manager who is slow to answer."""
    while True:
        datagram, source = noc.recvfrom(1 << 16)
        if b"public" in datagram:
            return datagram, source


@pytest.mark.threaded
def test_each_inform_is_acknowledged_shed_or_not(trap_relay, collector):
    weir = trap_relay({"to": collector("udp").url, "informs": "as-traps"})
    with udp_socket() as device:
        for n in range(400):
            device.sendto(trap(NOISE, kind=INFORM, request_id=n), ("127.0.0.1", weir.port))
            assert device.recv(9999) == trap(NOISE, kind=RESPONSE, request_id=n)
    weir.wait_for_received(400)
    assert weir.counted("rejected") > 0


def test_a_refused_inform_gets_no_answer(trap_relay, collector):
    weir = trap_relay({"to": collector("udp").url, "informs": "as-traps"},
                      snmp={"communities": ["public"]})
    with udp_socket() as device:
        for n, community in enumerate([b"wrong", b"public"]):
            device.sendto(trap(NOISE, None, community, INFORM, n), ("127.0.0.1", weir.port))
        assert read(device.recv(9999))[0] == 1


@pytest.mark.threaded
def test_an_inform_is_retried_and_its_clear_waits_for_it(trap_relay):
    with udp_socket() as noc:
        weir = trap_relay(url_of(noc))
        send_udp(weir.port, [link(LINK_DOWN, 3, kind=INFORM), link(LINK_UP, 3, kind=INFORM)],
                 sender="127.0.0.9")
        for expected, ignored in [(LINK_DOWN, 1), (LINK_UP, 0)]:
            while ignored >= 0:
                inform, source = next_inform(noc)
                if str(read(inform)[1][TRAP_OID]) == expected:
                    ignored -= 1
                else:
                    assert expected == LINK_UP, "the clear overtook its raise"
            assert read(inform)[1][TRAP_ADDRESS].prettyPrint() == "127.0.0.9"
            noc.sendto(response_to(inform), source)
        wait_until(lambda: weir.metric("weir_queue_depth") == 0)


@pytest.mark.threaded
def test_an_acknowledged_inform_survives_a_crash(trap_relay):
    with udp_socket() as noc, udp_socket() as device:
        weir = trap_relay(url_of(noc))
        for n in range(1, 41):
            device.sendto(link(LINK_DOWN, n, kind=INFORM), ("127.0.0.1", weir.port))
            device.recv(9999)
        weir.kill()
        weir.start()
        arrived = set()
        while len(arrived) < 40:
            inform, source = next_inform(noc)
            arrived |= {name for name in read(inform)[1] if name.startswith(IF_INDEX)}
            noc.sendto(response_to(inform), source)
        assert arrived == {f"{IF_INDEX}.{n}" for n in range(1, 41)}
        weir.kill()


def test_unanswered_informs_hold_up_no_trap(trap_relay):
    with udp_socket() as noc:
        weir = trap_relay({"to": url_of(noc), "add_origin": False}, adaptive=False)
        send_udp(weir.port, [trap(NOISE, kind=INFORM)] * 50 + [link(LINK_DOWN, 1)])
        wait_until(lambda: noc.recv(9999) == link(LINK_DOWN, 1))
        wait_until(lambda: weir.metric("weir_queue_depth") == 50)
        weir.kill()


@pytest.mark.parametrize("informs, kind", [("keep", INFORM), ("as-traps", TRAP)])
def test_an_inform_with_no_room_for_an_origin_goes_on_without(trap_relay, informs, kind):
    def large(**options):
        return trap(NOISE, {NOISE: tlv(4, bytes(65405))}, **options)

    assert len(large()) == 65501
    with udp_socket() as noc:
        weir = trap_relay({"to": url_of(noc), "informs": informs})
        send_udp(weir.port, [large(kind=INFORM)])
        arrived = noc.recv(1 << 16)
        assert arrived == large(kind=kind, request_id=read(arrived)[0])
        weir.kill()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pysnmp_discovers_weir_and_uses_ciscos_long_keys(trap_relay, collector):
    """Unlike snmpinform, it discovers with an empty inform."""
    from pysnmp import hlapi
    out, user = collector(), User("SHA", "AES-256-cisco")
    weir = trap_relay({"to": out.url, "format": "json"}, [user])
    failure, *_ = next(hlapi.sendNotification(
        hlapi.SnmpEngine(),
        hlapi.UsmUserData(user.name, AUTH, PRIVACY, hlapi.usmHMACSHAAuthProtocol,
                          hlapi.usmAesCfb256Protocol),
        hlapi.UdpTransportTarget(("127.0.0.1", weir.port), timeout=PATIENCE, retries=0),
        hlapi.ContextData(), "inform", hlapi.NotificationType(hlapi.ObjectIdentity(LINK_DOWN))))
    assert failure is None
    assert json.loads(out.wait_for(1)[0])["kind"] == "linkDown"
    weir.wait_for_received(1)
