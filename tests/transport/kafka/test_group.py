"""Several weirs as one consumer group."""

import threading
import time
from collections import Counter

import pytest
from support.kafka import held_by
from support.logs import CRITICAL, line, stream, without_announcements
from support.network import free_port, send_tcp
from support.programs import wait_until
from transport.spooled import rejected


def start_group(relay, topic, sinks, **settings):
    members = [relay(to=sink.url, inputs=[topic.input], **settings) for sink in sinks]
    wait_until(lambda: all(map(held_by, members)) and
               sorted(sum(map(held_by, members), [])) == list(range(topic.partitions)),
               "the assignment")
    return members


def events_at(sinks):
    return [event for sink in sinks for event in without_announcements(sink.events)]


class Fleet(threading.Thread):
    """Thirty calm hosts, and one that floods and now and then raises a critical."""

    def __init__(self, port):
        super().__init__()
        self.port, self.calm, self.flood = port, [], []
        self.is_done = threading.Event()
        self.progress = []  # (time, events sent by then)

    def time_of(self, count):
        return next((at for at, sent in self.progress if sent > count), time.monotonic())

    def run(self):
        for turn in range(1200):  # a minute at most
            calm = [line(turn, f"web-{n}") for n in range(turn % 3, 30, 3)]
            calm.append(line(turn, "db-1", CRITICAL))
            flood = [line(len(self.flood) + n, "db-1") for n in range(60)]
            send_tcp(self.port, stream(calm + flood))
            self.calm += calm
            self.flood += flood
            self.progress.append((time.monotonic(), len(self.calm) + len(self.flood)))
            if self.is_done.wait(0.05):
                return


@pytest.mark.threaded
def test_one_of_three_is_killed_in_a_storm(cluster, relay, collector):
    topic, sinks, port = cluster.topic(6), [collector() for _ in range(3)], free_port()
    rate, burst = 50, 50
    relay(f"tcp://127.0.0.1:{port}", topic.url, adaptive=False)
    members = start_group(relay, topic, sinks, quota={"rate": rate, "burst": burst})
    fleet, began = Fleet(port), time.monotonic()
    fleet.start()
    try:
        [victim] = wait_until(lambda: [each for each in members if each.counted("rejected") > 1800])
        stored_until = fleet.time_of(topic.committed())
        victim.kill()
        unstored = time.monotonic() - stored_until  # a second or so, unless the machine is busy
        others = [each for each in members if each is not victim]
        wait_until(lambda: sum(each.counted("rejected") for each in others) > 4000, "a new owner")
    finally:
        fleet.is_done.set()
        fleet.join()
    seconds = time.monotonic() - began
    wait_until(lambda: topic.committed() == len(fleet.calm) + len(fleet.flood), "the offsets")

    held_back = {row["payload"].encode() for each in members for row in rejected(each)}
    stored = held_back | {row["payload"].encode() for row in victim.spool()}
    wait_until(lambda: set(events_at(sinks)) | stored >= {*fleet.calm, *fleet.flood}, "each event")
    assert not held_back & set(fleet.calm)
    passed = set(events_at(sinks)) & set(fleet.flood)
    # The new owner has a burst of its own, and judges again what lay beyond the stored offsets.
    assert 0.8 * rate * seconds <= len(passed) <= rate * (seconds + unstored + 2) + 2 * burst
    repeated = len(events_at(sinks)) - len(set(events_at(sinks)))
    assert repeated <= (unstored + 3) * (220 + rate)  # seconds' worth


def test_the_budget_is_divided_by_the_partitions_held(cluster, relay, collector):
    topic, sinks = cluster.topic(3), [collector(), collector()]
    members = start_group(relay, topic, sinks, adaptive=False,
                          budget={"rate": 0.001, "burst": 300})
    for n in range(3000):
        topic.add(line(n, f"web-{n % 30}"), n % 3)
    topic.flush()
    for member in members:
        member.wait_for_received(1000 * len(held_by(member)))
        assert 90 <= member.counted("admitted") / len(held_by(member)) <= 100


def test_a_lagging_partition_that_is_taken_over_is_no_storm(cluster, relay, collector):
    topic, sinks = cluster.topic(2), [collector(), collector()]
    old, new = start_group(relay, topic, sinks, quota={"rate": 60}, budget={"rate": 200})
    [lagging], [live] = held_by(old), held_by(new)
    topic.add(line(0, "live"), live)
    topic.flush()
    sinks[1].wait_for(1)
    old.stop()
    start = time.time() - 100
    for n in range(5000):
        for host in ("web-1", "web-2", "web-3")[:1 if n < 2500 else 3]:
            topic.add(line(n, host), lagging, start + n / 50)
    topic.flush()
    new.wait_for_received(10001)
    # Within the partition's half of the budget for 50 seconds, and then above it.
    assert 2500 + 50 * 95 <= new.counted("admitted") <= 2500 + 50 * 100 + 2 * 200
    assert {row["reason"] for row in rejected(new, 1)} == {"BUDGET_EXHAUSTED"}


@pytest.mark.soak
def test_more_storms_than_a_note_can_name_allow_no_cold_start(cluster, relay, collector):
    topic, sinks, start = cluster.topic(2), [collector(), collector()], time.time() - 1000
    hosts = [f"{n}-" + "x" * 150 for n in range(30)]

    def add(rate, first, last):
        for n in range(rate * first, rate * last):
            for host in hosts:
                topic.add(line(n, host), partition, start + n / rate)
        topic.flush()
        return len(hosts) * rate * (last - first)

    old, new = start_group(relay, topic, sinks,
                           adaptive={"min_burst": 10, "min_rate": 5, "newcomer_rate": 10})
    [partition] = held_by(old)
    topic.add(line(0, "live"), 1 - partition, start)
    old.wait_for_received(add(1, 0, 10) + add(50, 10, 12))
    assert old.metric("weir_storming_sources") == 30
    old.stop()
    new.wait_for_received(1 + add(50, 12, 16))
    assert new.metric("weir_storming_sources") == 30


@pytest.mark.parametrize("strategy, crashes", [
    ("range", True), pytest.param("cooperative-sticky", False, marks=pytest.mark.soak)])
def test_a_storm_is_not_learned_by_its_new_owner(cluster, relay, collector, strategy, crashes):
    topic, sinks, start = cluster.topic(2), [collector(), collector()], time.time() - 1000
    topic.input["kafka"]["partition.assignment.strategy"] = strategy

    def add(host, rate, first, last, partition):
        for n in range(int(rate * first), int(rate * last)):
            topic.add(line(n, host, text=f"at {rate} a second" if rate < 10 else "failed"),
                      partition, start + n / rate)
        topic.flush()
        return int(rate * (last - first))

    old, new = start_group(relay, topic, sinks)
    [partition] = held_by(old)
    count = add("db-1", 2, 0, 70, partition) + add("db-1", 1000, 70, 75, partition)
    old.wait_for_received(count)
    assert old.counted("rejected") > 2000
    if crashes:
        wait_until(lambda: topic.committed() == count)
    (old.kill if crashes else old.stop)()
    assert topic.committed() == count

    # Alike but for their past: one floods under the newcomers' ceiling, one is always this busy.
    count = add("db-1", 1000, 75, 85, partition) + add("fw-1", 3000, 75, 85, partition)
    new.wait_for_received(count)
    stored = Counter(row["source"] for row in rejected(new, new.counted("rejected")))
    assert list(stored) == ["db-1"] and stored["db-1"] > 9800
    assert wait_until(lambda: new.logged("storm_start"))[0]["normal_rate"] < 5
