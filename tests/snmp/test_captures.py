"""`weir simulate` over packet captures."""

import random

import pytest
from support.captures import ACK, FIN, LINKS, SYN, tcp, udp, udp_fragments, write_capture
from support.programs import DATA, decide, needs_data, summarise, weir

START = 1790000000
SENDERS = ["10.0.0.5", "2001:db8::5"]


def line(number, padding=0):
    return b"<14>Sep 21 14:13:20 host%d app: hello%s" % (number, b" x" * padding)


def at_once(packets):
    return [(START, packet) for packet in packets]


def hosts(path):
    return [int(decision["host"].removeprefix("host")) for decision in decide(path)]


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("name", ["a.pcap", "a.pcapng.gz"])
def test_each_link_gives_sender_and_time(tmp_path, link, name):
    packets = [(START + n / 4, udp(sender, line(n))) for n, sender in enumerate(SENDERS)]
    decisions = decide(write_capture(tmp_path / name, packets, link))
    assert [each["time"] for each in decisions] == [START, START + 0.25]
    assert [each["host"] for each in decisions] == ["host0", "host1"]
    assert all(sender in each["source"] for sender, each in zip(SENDERS, decisions))


@pytest.mark.parametrize("sender", SENDERS)
def test_fragments_are_joined_in_any_order(tmp_path, sender):
    packets = [part for n in range(20) for part in udp_fragments(sender, line(n, 999), 512, n)]
    lost = packets.pop(1)
    random.Random(1).shuffle(packets)
    summary = summarise(write_capture(tmp_path / "a.pcap", at_once(packets)))
    assert (summary["received"], summary["incomplete"]) == (19, 1)
    assert summary["received_bytes"] == sum(len(line(n, 999)) for n in range(1, 20))
    assert len(hosts(write_capture(tmp_path / "b.pcap", at_once([*packets, lost])))) == 20


def test_a_stream_is_read_once_and_in_order(tmp_path):
    first = 2**32 - 500
    data = b"\n".join(line(n) for n in range(300))
    segments = [tcp("10.0.0.5", first + at, data[at:at + 150]) for at in range(0, len(data), 100)]
    segments += segments[::3]
    random.Random(2).shuffle(segments)
    packets = [tcp("10.0.0.5", first - 1, flags=SYN), tcp("10.0.0.9", 7, flags=SYN | ACK),
               tcp("10.0.0.9", 8, b"a server's answer\n"), *segments,
               tcp("10.0.0.5", first + len(data), flags=FIN), segments[0]]
    assert hosts(write_capture(tmp_path / "a.pcap", at_once(packets))) == list(range(300))


def test_a_gap_in_a_stream_is_skipped_and_counted(tmp_path):
    size = len(line(0)) + 1
    packets = [(START + n, tcp("10.0.0.5", n * size, line(n) + b"\n")) for n in range(9) if n != 2]
    path = write_capture(tmp_path / "a.pcap", packets)
    assert hosts(path) == [0, 1, 3, 4, 5, 6, 7, 8]
    assert summarise(path)["incomplete"] == 1


def test_a_capture_that_was_cut_short_is_read_up_to_the_cut(tmp_path):
    path = write_capture(tmp_path / "a.pcap", at_once(udp("10.0.0.5", line(n)) for n in range(3)))
    path.write_bytes(path.read_bytes()[:-5])
    summary = summarise(path)
    assert (summary["received"], summary["incomplete"]) == (2, 1)


def test_an_unknown_link_is_named(tmp_path):
    path = write_capture(tmp_path / "a.pcap", [])
    path.write_bytes(path.read_bytes()[:20] + bytes([105, 0, 0, 0]))
    assert "802.11" in weir("simulate", path, status=1).stderr


def test_damaged_headers_leave_the_rest_readable(tmp_path):
    chance = random.Random(3)
    samples = [packet for sender in SENDERS for packet in (
        udp(sender, line(1)), tcp(sender, 5, line(2)), *udp_fragments(sender, line(3), 16))]
    packets = []
    for _ in range(20000):
        packet = bytearray(chance.choice(samples))
        packet[chance.randrange(min(len(packet), 60))] = chance.randrange(256)
        packets.append(bytes(packet[:chance.randrange(1, 200)]))
    path = write_capture(tmp_path / "a.pcap", at_once([*packets, udp("10.9.9.9", line(777))]))
    assert "host777" in [each["host"] for each in decide(path)]


@needs_data
def test_public_captures_hold_what_the_manifest_says():
    rows = [row.split("\t") for row in (DATA / "MANIFEST.tsv").read_text().splitlines()]
    expected = {row[0]: int(row[-1]) for row in rows if row[0].startswith("syslog/pcap/")}
    assert expected
    assert {name: summarise(DATA / name)["received"] for name in expected} == expected
