"""Quotas, priority and conservation, through the real program."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from support.logs import CRITICAL, MAJOR, line, lines, stream
from support.network import free_port, send_tcp, send_udp
from support.programs import wait_until

NO_REFILL = 0.0001


def start(relay, sink, **settings):
    port = free_port()
    inputs = [{"from": f"{scheme}://127.0.0.1:{port}"} for scheme in ("tcp", "udp")]
    return port, relay(to=sink.url, inputs=inputs, **settings)


def test_ten_of_a_hundred_pass_and_the_rest_are_kept(relay, collector):
    sink = collector()
    port, running = start(relay, sink, quota={"rate": 10, "burst": 10})
    before = time.time()
    send_tcp(port, stream(lines(100)))
    running.wait_for_received(100)
    stored = running.wait_for_spool(90)
    assert sink.wait_for(10) + [each["payload"].encode() for each in stored] == lines(100)
    assert (running.counted("admitted"), running.counted("rejected")) == (10, 90)
    first = stored[0]
    assert before - 1 < first.pop("time") < time.time() and first.pop("monotonic") > 0
    assert first == {
        "n": 1, "source": "127.0.0.1/web-1", "host": "web-1", "severity": "info",
        "kind": "app:request-served-seq", "disposition": "rejected", "reason": "BUCKET_EMPTY",
        "code": "ERR_RATELIMIT_001", "policy": "default", "pipeline": "logs",
        "sender": "127.0.0.1", "payload": line(10).decode()}


@pytest.mark.threaded
def test_limit_is_exact_across_workers(relay, collector):
    sink = collector()
    port, running = start(relay, sink, quota={"rate": NO_REFILL, "burst": 5000},
                          top_level={"workers": 4})
    with ThreadPoolExecutor(16) as pool:
        for i in range(8):
            pool.submit(send_tcp, port, stream(lines(5000, 10000 * i)))
            pool.submit(send_udp, port, lines(20, 10000 * i + 5000))
    running.wait_for_received(8 * 5020)
    running.stop()
    stored = [each["payload"].encode() for each in running.spool()]
    assert len(sink.wait_for(5000)) == 5000
    assert sorted(sink.events + stored) == sorted(
        event for i in range(8) for event in lines(5020, 10000 * i))


@pytest.mark.threaded
def test_a_burst_is_whole_though_other_workers_have_had_part_of_it(relay, collector):
    sink = collector()
    port, running = start(relay, sink, top_level={"workers": 4})
    sent = 12
    send_tcp(port, stream(lines(sent)))
    sink.wait_for(sent)
    running.ctl("accept", "127.0.0.1/web-1")  # so that it is known, and has a burst to spend
    with ExitStack() as stack:
        senders = [stack.enter_context(socket.create_connection(("127.0.0.1", port)))
                   for _ in range(4)]
        for sender, count in zip(senders + senders[:1], (100, 100, 100, 100, 1500)):
            sender.sendall(stream(lines(count, sent)))
            sent += count
            sink.wait_for(sent)  # a look at the metrics would settle the workers' leases
    assert sorted(sink.events) == sorted(lines(sent))


def test_priority_passes_outside_quota_and_budget(relay, collector):
    sink = collector()
    port, running = start(relay, sink, quota={"rate": NO_REFILL, "burst": 1},
                          budget={"rate": NO_REFILL, "burst": 2})
    urgent = lines(500, pri=CRITICAL) + lines(500, pri=MAJOR)
    send_tcp(port, stream(urgent + lines(10)))
    assert sink.wait_for(1001) == urgent + [line(0)]
    running.wait_for_received(1010)
    assert running.metric("weir_events_total", reason="PRIORITY_BYPASS") == 1000


def test_overrides_by_address_network_and_name(relay, collector):
    def burst(count):
        return {"rate": NO_REFILL, "burst": count}

    sink = collector()
    port, running = start(relay, sink, quota=burst(1), sources=[
        {"match": "127.0.0.2", "quota": burst(2)}, {"match": "127.0.1.0/24", "quota": burst(3)},
        {"match": ["x", "FW-*"], "quota": burst(4)}, {"match": "free", "quota": False},
        {"match": "bytes", "quota": {"rate": "0.001B", "burst": "300B"}}])
    cases = [("127.0.0.1", "a", 1), ("127.0.0.2", "b", 2), ("127.0.1.9", "c", 3),
             ("127.0.0.1", "fw-1", 4), ("127.0.0.1", "free", 10), ("127.0.0.1", "bytes", 5)]
    for sender, host, _ in cases:
        send_tcp(port, stream(lines(10, host=host)), sender=sender)
    running.wait_for_received(60)
    assert sorted(sink.wait_for(25)) == sorted(
        event for _, host, count in cases for event in lines(count, host=host))
    assert running.wait_for_spool(7, "--source", "c")[0]["policy"] == "127.0.1.0/24"


@pytest.mark.parametrize("settings, sources", [
    ({}, 4), ({"key": "sender"}, 2), ({"key": ["host"]}, 2), ({"relays": ["127.0.0.0/28"]}, 2),
    ({"sources": [{"match": "*", "group": "all"}]}, 1)])
def test_what_makes_one_source(relay, collector, settings, sources):
    port, running = start(relay, collector(), **settings)
    for sender in ("127.0.0.2", "127.0.0.3"):
        send_udp(port, [line(0, "a"), line(0, "b")], sender=sender)
    running.wait_for_received(4)
    assert running.metric("weir_sources") == sources


def test_table_is_bounded_and_idle_sources_leave(relay, collector):
    sink = collector()
    port, running = start(relay, sink, max_sources=50, max_idle="1s")
    send_tcp(port, stream(line(n, f"host-{n}") for n in range(500)))
    sink.wait_for(500)
    wait_until(lambda: running.metric("weir_sources_evicted_total") == 50)
    assert running.metric("weir_sources") == 0


def test_decision_log_is_sampled_and_bounded(relay, collector):
    port, running = start(relay, collector(), top_level={"log": {"sample_decisions": 10}})
    send_tcp(port, stream(lines(50)))
    wait_until(lambda: len(running.logged("rate_limit_decision")) == 5)
    assert running.logged("rate_limit_decision")[0].items() >= {
        "disposition": "admitted", "source": "127.0.0.1/web-1",
        "event_type": "app:request-served-seq"}.items()
    send_tcp(port, stream(lines(50000)))
    running.wait_for_received(50050)
    assert len(running.logged("rate_limit_decision")) < 500
