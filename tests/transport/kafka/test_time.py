"""Backlogs are judged by their records' times, whatever the lags and the clocks."""

import json
import time
from collections import Counter
from datetime import datetime

from support.logs import line, lines, without_announcements
from support.programs import wait_until


def steady(host, rate, first, last, **options):
    """(second, event) for one source."""
    return [(first + n / rate, line(n, host, **options)) for n in range(int((last - first) * rate))]


def add_all(topic, partition, timed, start, clock=lambda event, at: at):
    for second, event in sorted(timed):
        topic.add(event, partition, clock(event, start + second))
    topic.flush()
    return len(timed)


def by_host(running, sink, received):
    running.wait_for_received(received)
    admitted = running.counted("admitted")
    wait_until(lambda: len(without_announcements(sink.events)) >= admitted)
    return Counter(event.split()[3].decode() for event in without_announcements(sink.events))


def test_catching_up_is_no_storm_but_a_storm_in_the_backlog_is(cluster, relay, collector):
    topic, sink, start = cluster.topic(3), collector(), time.time() - 3600
    flood = steady("db-1", 2000, 100, 110, text="connection lost")
    count = add_all(topic, 0, steady("web-1", 100, 0, 200), start)
    count += add_all(topic, 1, steady("db-1", 5, 0, 200) + flood, start)
    count += add_all(topic, 2, steady("web-2", 50, 3400, 3590), start)
    running = relay(to=sink.url, inputs=[topic.input], quota={"rate": 500},
                    budget={"rate": 3000})
    passed = by_host(running, sink, count)
    assert (passed["web-1"], passed["web-2"]) == (20000, 9500)
    assert set(lines(1000, host="db-1")) <= set(sink.events)
    assert 3000 <= passed["db-1"] < 3200
    [storm] = wait_until(lambda: running.logged("storm_start"))
    assert storm["source"] == "db-1"
    assert 100 < datetime.fromisoformat(storm["started"]).timestamp() - start < 102


def test_the_budget_is_shared_by_record_time_however_skewed_the_partitions(cluster, relay,
                                                                           collector):
    topic, sink, start = cluster.topic(4), collector(), time.time() - 200
    count = add_all(topic, 0, steady("busy", 150, 0, 100) + steady("hog", 400, 60, 100), start)
    for partition in (1, 2):
        count += add_all(topic, partition, steady(f"quiet-{partition}", 5, 0, 100), start)
    topic.input["kafka"]["max.partition.fetch.bytes"] = 50000
    running = relay(to=sink.url, inputs=[topic.input], adaptive=False, budget={"rate": 200})
    passed = by_host(running, sink, count)
    assert passed["quiet-1"] == passed["quiet-2"] == 500
    assert passed["busy"] > 60 * 150 + 40 * 80
    assert 60 * 160 + 40 * 195 <= sum(passed.values()) <= 60 * 160 + 41 * 200


def test_wrong_clocks_neither_lose_events_nor_win_quota(cluster, relay, collector):
    topic, sink, start = cluster.topic(), collector(), time.time() - 100
    clocks = {"right": lambda at: at, "behind": lambda at: at - 7200, "ahead": lambda at: at + 7200,
              "stopped": lambda at: 86400, "coarse": int,
              "racing": lambda at: at + 1000 * (at - start) + 200,
              "reset": lambda at: at - 5000 * (at > start + 30)}
    timed = [each for name in clocks for host, rate in ((name, 8), (f"{name}-flood", 50))
             for each in steady(host, rate, 0, 60)]
    count = add_all(topic, 0, timed + steady("right-first", 1, -1, 0), start,
                    lambda event, at: clocks[event.split()[3].decode().split("-")[0]](at))
    running = relay(to=sink.url, inputs=[topic.input], quota={"rate": 10, "burst": 30})
    passed = by_host(running, sink, count)
    for name in clocks:
        assert passed[name] == 8 * 60, name
        assert 10 * 57 <= passed[f"{name}-flood"] <= 10 * 60 + 30, name


def test_an_edges_backlog_among_live_records_is_judged_by_its_arrival(cluster, relay, collector):
    topic, sink = cluster.topic(), collector()
    running = relay(to=sink.url, inputs=[topic.input], quota={"rate": 20})
    topic.add(line(0, "live"))
    topic.flush()
    sink.wait_for(1)
    start = time.time() - 400
    for second, event in sorted(steady("calm", 15, 0, 300) + steady("loud", 40, 0, 300)):
        topic.add(event, headers={"weir.arrival": str(int(1e6 * (start + second)))})
    topic.flush()
    passed = by_host(running, sink, 1 + 55 * 300)
    assert passed["calm"] == 15 * 300
    assert 20 * 300 <= passed["loud"] <= 20 * 305
    assert not json.loads(running.ctl("status", "--json"))["pipelines"][0]["storms"]


def test_deferring_gives_no_time_twice(cluster, relay, collector):
    topic, sink = cluster.topic(), collector()
    running = relay(to=sink.url, inputs=[topic.input], adaptive=False, on_limit="defer",
                    quota={"rate": 100, "burst": 10})
    wait_until(lambda: running.logged("partitions_assigned"))
    began, sent = time.monotonic(), 0
    while len(sink.events) < 150:
        topic.add(line(sent))
        topic.flush()
        sent += 1
        assert len(sink.events) <= 100 * (time.monotonic() - began) + 20
    assert sink.events[:150] == lines(150)
