"""softflowd in front of weir, and nfcapd and sfcapd behind it."""

import re
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.captures import udp, write_capture
from support.network import free_port
from support.programs import PATIENCE, PEERS, run, wait_until

from flow.datagrams import Exporter, Flow

LIMITED = [{"match": "198.51.100.0/24", "quota": {"rate": 1e-6, "burst": 25}}]
SENDERS = [f"198.51.{100 + i % 3}.{i // 3 + 1}" for i in range(600)]


def queued_bytes(port):
    """None until something listens there."""
    table = Path("/proc/net/udp").read_text()
    found = re.search(rf"0100007F:{port:04X} 0+:0000 07 \w+:(\w+)", table)
    return found and int(found[1], 16)


def is_asleep(process):
    return Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[0] == "S"


@contextmanager
def collecting(program, directory, port):
    directory.mkdir()
    with (directory.parent / "collector.log").open("w") as log:
        process = subprocess.Popen([PEERS / "bin" / program, "-b", "127.0.0.1", "-p", str(port),
                                    "-B", "4000000", "-w", directory], stdout=log, stderr=log)
    try:
        wait_until(lambda: queued_bytes(port) is not None, program)
        yield
        # Told to stop, it would drop a datagram that it has read and not yet stored.
        wait_until(lambda: queued_bytes(port) == 0 and is_asleep(process), f"{program} to be done")
    finally:
        process.terminate()
        process.wait(PATIENCE)


def stored(directory):
    """The records' sources, and the sequence errors."""
    listing = run(PEERS / "bin/nfdump", "-R", directory, "-q", "-o", "fmt:%sa").stdout
    summary = run(PEERS / "bin/nfdump", "-R", directory, "-I").stdout
    return listing.split(), int(re.search(r"Sequence failures: (\d+)", summary)[1])


def assert_only_the_limited_are_missing(directory):
    addresses, sequence_errors = stored(directory)
    unlimited = sorted(each for each in SENDERS if not each.startswith("198.51.100."))
    assert sorted(each for each in addresses if not each.startswith("198.51.100.")) == unlimited
    assert (len(addresses), sequence_errors) == (425, 0)


@pytest.mark.parametrize("version", [5, 9, 10])
def test_softflowd_to_nfcapd(site, tmp_path, version):
    packets = [(1790000000 + i / 100, udp(sender, struct.pack(">I", i), 53))
               for i, sender in enumerate(SENDERS)]
    write_capture(tmp_path / "packets.pcap", packets)
    port = free_port()
    with collecting("nfcapd", tmp_path / "stored", port):
        flows = site(sources=LIMITED, output={"to": f"udp://127.0.0.1:{port}"})
        exported = run(PEERS / "sbin/softflowd", "-d", "-r", "packets.pcap", "-v", version, "-n",
                       f"127.0.0.1:{flows.port}", "-c", "none", "-p", "pid", cwd=tmp_path)
        assert exported.returncode == 0, exported.stderr
        flows.relay.wait_for_received(600)
        flows.relay.stop()
    assert_only_the_limited_are_missing(tmp_path / "stored")


@pytest.mark.parametrize("protocol, program", [("sflow5", "sfcapd"), ("netflow5", "nfcapd"),
                                               ("netflow9", "nfcapd"), ("ipfix", "nfcapd")])
def test_two_exporters_to_one_collector(site, tmp_path, protocol, program):
    exporters = {"127.0.0.2": Exporter(protocol), "127.0.0.3": Exporter(protocol)}
    port = free_port()
    with collecting(program, tmp_path / "stored", port):
        flows = site(sources=LIMITED, output={"to": f"udp://127.0.0.1:{port}"})
        for at in range(0, len(SENDERS), 10):
            sender, exporter = list(exporters.items())[at // 10 % 2]
            flows.send((exporter.opening() if at < 20 else []) + [exporter.data(
                [Flow(each, "203.0.113.9") for each in SENDERS[at:at + 10]])], sender)
        flows.relay.wait_for_received(600)
        flows.relay.stop()
    assert_only_the_limited_are_missing(tmp_path / "stored")
