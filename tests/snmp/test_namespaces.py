"""A device, weir and a manager, each in a network namespace of its own."""

import contextlib
import ctypes
import os
import socket
import struct
import subprocess
from pathlib import Path

import pytest
from snmp.traps import INFORM, LINK_DOWN, NOISE, RESPONSE, link, tlv, trap
from support.network import family_of
from support.programs import PATIENCE, run

CLONE_NEWNET = 0x40000000
# The device, weir towards the device, weir towards the manager, and the manager.
ADDRESSES = {4: ["10.1.0.2", "10.1.0.1", "10.2.0.1", "10.2.0.2"],
             6: ["fd01::2", "fd01::1", "fd02::1", "fd02::2"]}
SECOND_ADDRESS = {4: "10.1.0.99", 6: "fd01::99"}


class Network:
    def __init__(self):
        self.names = {role: f"weir-{os.getpid()}-{role}" for role in ("device", "relay", "noc")}

    def ip(self, role, command):
        subprocess.run(["ip", "-n", self.names[role], *command.split()], check=True)

    def add_address(self, role, interface, address):
        suffix = "/64 nodad" if ":" in address else "/24"
        self.ip(role, f"address add dev {interface} {address}{suffix}")

    def connect(self):
        # Or link-local addresses are unusable for about as long as neighbour discovery waits.
        for role in self.names:
            with self.inside(role):
                Path("/proc/sys/net/ipv6/conf/default/accept_dad").write_text("0")
        for role, own, relays in [("device", 0, 1), ("noc", 3, 2)]:
            self.ip("relay", f"link add {role}0 type veth peer name eth0 netns {self.names[role]}")
            self.ip("relay", f"link set {role}0 up")
            self.ip(role, "link set eth0 up")
            for addresses in ADDRESSES.values():
                self.add_address(role, "eth0", addresses[own])
                self.add_address("relay", f"{role}0", addresses[relays])
                self.ip(role, f"route add default via {addresses[relays]}")
        for address in SECOND_ADDRESS.values():
            self.add_address("relay", "device0", address)
        self.ip("relay", "link set lo up")

    @contextlib.contextmanager
    def inside(self, role):
        """Sockets and processes made meanwhile stay in the role's namespace."""
        setns = ctypes.CDLL(None).setns
        with open("/proc/thread-self/ns/net") as home, open(f"/run/netns/{self.names[role]}") as to:
            assert setns(to.fileno(), CLONE_NEWNET) == 0
            try:
                yield
            finally:
                assert setns(home.fileno(), CLONE_NEWNET) == 0

    def socket(self, role, host, port):
        with self.inside(role):
            made = socket.socket(family_of(host), socket.SOCK_DGRAM)
        made.settimeout(PATIENCE)
        made.bind((host, port))
        return made


@pytest.fixture
def network():
    made = Network()
    with contextlib.ExitStack() as cleanup:
        for name in made.names.values():
            if run("ip", "netns", "add", name).returncode:
                pytest.skip("making a network namespace needs root")
            cleanup.callback(run, "ip", "netns", "delete", name)
        made.connect()
        yield made


def url(host, port):
    return f"udp://[{host}]:{port}" if ":" in host else f"udp://{host}:{port}"


def from_nowhere(host, port, payload):
    """An IPv6 packet from [::]:0."""
    ends = bytes(16) + socket.inet_pton(socket.AF_INET6, host)
    size = 8 + len(payload)
    summed = ends + payload + bytes(size % 2)
    total = int.from_bytes(summed, "big") + socket.IPPROTO_UDP + port + 2 * size
    return (struct.pack(">IHBB", 6 << 28, size, socket.IPPROTO_UDP, 64) + ends
            + struct.pack(">4H", 0, port, size, 0xFFFF - total % 0xFFFF) + payload)


@pytest.mark.parametrize("version", [4, 6])
@pytest.mark.parametrize("format_name, events", [
    ("snmp", [link(LINK_DOWN, 1), trap(NOISE, {NOISE: tlv(4, b"x" * 4001)})]),
    ("syslog", [b"<14>Sep 21 14:13:20 router app: " + b"y" * size for size in (1, 2, 3, 4000)]),
], ids=["snmp", "syslog"])
def test_the_manager_sees_the_device(network, relay, version, format_name, events):
    device, near, _, noc = ADDRESSES[version]
    output = {"to": url(noc, 162), "keep_sender": True}
    output |= {"add_origin": False} if format_name == "snmp" else {}
    with network.socket("device", device, 5000) as sender, network.socket("noc", noc, 162) as sink:
        with network.inside("relay"):
            relay(url(near, 162), format=format_name, outputs=[output])
        for event in events:
            sender.sendto(event, (near, 162))
            payload, source = sink.recvfrom(9999)
            assert (payload, source[:2]) == (event, (device, 5000))


def test_also_from_the_spool(network, relay):
    device, near, _, noc = ADDRESSES[4]
    with network.socket("device", device, 5000) as sender, network.socket("noc", noc, 162) as sink:
        network.ip("relay", "route delete 10.2.0.0/24")
        with network.inside("relay"):
            weir = relay(url(near, 162), format="snmp",
                         outputs=[{"to": url(noc, 162), "keep_sender": True}])
            sender.sendto(link(LINK_DOWN, 1, kind=INFORM), (near, 162))
            assert sender.recv(9999) == link(LINK_DOWN, 1, kind=RESPONSE)
            weir.stop()
            network.ip("relay", "route add 10.2.0.0/24 dev noc0")
            weir.start()
        assert sink.recvfrom(9999)[1] == (device, 5000)


@pytest.mark.parametrize("version, everywhere", [(4, "0.0.0.0"), (6, "::")])
def test_an_answer_comes_from_the_address_that_was_called(network, relay, version, everywhere):
    with network.socket("device", ADDRESSES[version][0], 5000) as sender:
        with network.inside("relay"):
            relay(url(everywhere, 162), format="snmp", outputs=[{"to": "file:///dev/null",
                                                                 "format": "json"}])
        for called in [ADDRESSES[version][1], SECOND_ADDRESS[version]]:
            sender.sendto(trap(NOISE, kind=INFORM), (called, 162))
            assert sender.recvfrom(9999)[1][:2] == (called, 162)


def test_a_datagram_may_come_from_no_address_and_no_port(network, relay):
    _, near, _, noc = ADDRESSES[6]
    event = link(LINK_DOWN, 1)
    with network.inside("device"):
        raw = socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_RAW)
    with raw, network.socket("noc", noc, 162) as sink:
        with network.inside("relay"):
            weir = relay(url(near, 162), url(noc, 162), format="snmp")
        raw.sendto(from_nowhere(near, 162, event), (near, 0))
        assert sink.recv(9999) == event
        weir.stop()


def test_without_the_capability_weir_says_so_and_does_not_start(network, relay):
    with network.inside("relay"):
        weir = relay("udp://127.0.0.1:1162", format="snmp", start=False,
                     outputs=[{"to": "udp://127.0.0.1:1163", "keep_sender": True}])
        with pytest.raises(AssertionError, match="CAP_NET_RAW"):
            weir.start(prefix=["setpriv", "--bounding-set=-net_raw", "--inh-caps=-net_raw"])
    assert weir.process.returncode == 2
