"""Events on disk outlast a moment in which weir can open no file."""

import contextlib
import json
import resource
import time

import pytest
from support.logs import lines, stream
from support.network import free_port, send_tcp
from support.programs import wait_until


@contextlib.contextmanager
def no_descriptors(running):
    usual = resource.prlimit(running.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(running.process.pid, resource.RLIMIT_NOFILE, (3, usual[1]))
    try:
        yield
    finally:
        resource.prlimit(running.process.pid, resource.RLIMIT_NOFILE, usual)


def test_a_backlog_waits(relay, collector, tmp_path):
    port, sink = free_port(), collector("unix", path=tmp_path / "sink", start=False)
    running = relay(f"tcp://127.0.0.1:{port}", adaptive=False,
                    outputs=[{"to": sink.url, "max_queue_size": "1KiB", "drain_rate": 1e9}])
    send_tcp(port, stream(lines(20000)))
    wait_until(lambda: running.metric("weir_backlog_depth") == 20000)
    sink.reading.clear()
    sink.start()
    wait_until(lambda: running.logged("output_connected"))
    with no_descriptors(running):
        sink.reading.set()
        wait_until(lambda: running.logged("backlog_failed") or running.logged("backlog_damaged"))
    assert not running.logged("backlog_damaged")
    assert sink.wait_for(20000) == lines(20000)


@pytest.mark.soak
def test_deferred_events_wait(relay, collector):
    port, sink = free_port(), collector()
    running = relay(f"tcp://127.0.0.1:{port}", outputs=[{"to": sink.url, "announcements": False}],
                    on_limit="defer", adaptive=False, quota={"rate": 2000, "burst": 100})
    send_tcp(port, stream(lines(30000)))
    running.wait_for_received(30000)
    with no_descriptors(running):
        time.sleep(2)  # the quota allows more than two blocks in that time
    running.settings["pipelines"]["logs"]["quota"] = {"rate": 1e6, "burst": 1e6}
    running.config.write_text(json.dumps(running.settings))
    running.ctl("reload")
    assert not running.logged("backlog_damaged")
    assert sink.wait_for(30000) == lines(30000)
