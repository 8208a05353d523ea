"""Outputs that are absent, slow or dead."""

import threading

import pytest
from support.logs import CRITICAL, MINOR, line, lines, stream
from support.network import free_port, send_tcp, send_udp
from support.programs import wait_until


def start(relay, sink, scheme="tcp", output=(), **settings):
    port = free_port()
    return port, relay(f"{scheme}://127.0.0.1:{port}", outputs=[{"to": sink.url, **dict(output)}],
                       adaptive=False, **settings)


@pytest.mark.threaded
def test_outage_is_bridged_on_disk_in_order(relay, collector):
    sink = collector(start=False)
    port, running = start(relay, sink, output={"max_queue_size": "64KiB"})
    send_tcp(port, stream(lines(30000)))
    running.wait_for_received(30000)
    assert running.counted("deferred") > 25000 and running.counted("rejected") == 0
    assert '"degraded"' in running.get("/healthz")[1]
    sink.start()
    send_tcp(port, stream(lines(1000, 30000)))
    assert sink.wait_for(31000) == lines(31000)
    wait_until(lambda: running.metric("weir_spool_bytes") == 0)
    wait_until(lambda: running.metric("weir_queue_depth") == 0)


@pytest.mark.parametrize("crash", [False, True])
def test_waiting_events_survive_a_restart(relay, collector, crash):
    sink = collector(start=False)
    port, running = start(relay, sink)
    send_tcp(port, stream(lines(5000)))
    running.wait_for_received(5000)
    if crash:
        wait_until(lambda: running.metric("weir_backlog_depth") == 5000)
        running.kill()
    else:
        running.stop()
    assert len(running.spool()) == 5000
    sink.start()
    running.start()
    assert sink.wait_for(5000) == lines(5000)


def test_backlog_is_paced_but_priority_is_not(relay, collector):
    sink = collector(start=False)
    port, running = start(relay, sink, output={"drain_rate": 1})
    send_tcp(port, stream(lines(20000)))
    wait_until(lambda: running.metric("weir_backlog_depth") == 20000)
    sink.start()
    sink.wait_for(1)
    send_tcp(port, stream([line(0, pri=CRITICAL)]))
    wait_until(lambda: line(0, pri=CRITICAL) in sink.events)
    assert len(sink.events) < 3000
    running.kill()


def test_priority_overtakes_the_backlog_but_a_clear_stays_behind_its_raise(relay, collector):
    sink = collector(start=False)
    port, running = start(relay, sink)
    down, up = (b"<%d>May  6 07:08:09 r1 %%LINK-3-UPDOWN: Interface Gi1, changed state to %s"
                % (MINOR, state) for state in (b"down", b"up"))
    urgent = line(0, pri=CRITICAL)
    send_tcp(port, stream(lines(100) + [down, up, urgent]))
    running.wait_for_received(103)
    sink.start()
    assert sink.wait_for(103) == [urgent, *lines(100), down, up]


@pytest.mark.threaded
def test_first_event_after_a_collector_restart_is_not_lost(relay, collector):
    sink = collector()
    port, _ = start(relay, sink)
    for n in range(5):
        send_tcp(port, stream([line(n)]))
        sink.wait_for(n + 1)
        sink.stop()
        sink.start()
    assert sink.events == lines(5)


@pytest.mark.threaded
@pytest.mark.parametrize("spool", [True, False])
def test_stalled_collector_loses_nothing_from_a_stream(relay, collector, spool):
    sink = collector()
    sink.reading.clear()
    port, running = start(relay, sink, output={"max_queue_size": "256KiB"}, spool=spool)
    events = lines(40000, text="x" * 300)
    sending = threading.Thread(target=send_tcp, args=(port, stream(events)))
    sending.start()
    wait_until(lambda: running.metric("weir_backlog_depth" if spool else "weir_queue_depth"))
    sink.reading.set()
    sending.join()
    assert sink.wait_for(len(events)) == events


def test_without_a_spool_datagrams_are_dropped_and_counted_priority_last(relay, collector):
    sink = collector(start=False)
    port, running = start(relay, sink, "udp", {"max_queue_size": "8KiB"}, spool=False)
    send_udp(port, lines(150) + lines(10, pri=CRITICAL))
    running.wait_for_received(160)
    dropped = running.metric("weir_events_total", reason="OUTPUT_FULL")
    assert dropped == running.metric("weir_output_dropped_total") > 0
    assert running.get("/healthz")[0] == 503
    sink.start()
    assert sink.wait_for(160 - dropped) == lines(10, pri=CRITICAL) + lines(150 - int(dropped))


def test_dead_output_does_not_hold_up_another(relay, collector):
    port, dead, alive = free_port(), collector(start=False), collector()
    relay(f"tcp://127.0.0.1:{port}", adaptive=False,
          outputs=[{"to": dead.url, "max_queue_size": "64KiB"}, {"to": alive.url}])
    send_tcp(port, stream(lines(50000)))
    assert alive.wait_for(50000) == lines(50000)


def test_addresses_fail_over_and_back(relay, collector):
    port, first, second = free_port(), collector(start=False), collector()
    running = relay(f"tcp://127.0.0.1:{port}", [first.url, second.url])
    send_tcp(port, stream([line(0)]))
    second.wait_for(1)
    assert f"{first.url}: up, failed over to {second.url}, " in running.ctl("status")
    first.start()
    wait_until(lambda: running.logged("output_connected")[-1]["to"] == first.url)
    send_tcp(port, stream([line(1)]))
    assert (first.wait_for(1), second.events) == ([line(1)], [line(0)])
    assert "failed over" not in running.ctl("status")


@pytest.mark.threaded
def test_sigterm_delivers_what_has_arrived(relay, collector):
    sink = collector()
    port, running = start(relay, sink)
    send_tcp(port, stream(lines(30000))[:-1])
    running.stop()
    assert sink.wait_for(30000) == lines(30000)


def test_backlog_of_an_output_that_is_gone_is_pointed_out(relay, collector):
    port, running = start(relay, collector(start=False))
    send_tcp(port, stream(lines(5)))
    running.stop()
    running.settings["pipelines"]["logs"]["outputs"] = [{"to": collector().url}]
    assert "rename that directory" in running.start().logged("backlog_orphaned")[0]["error"]
