"""What systemd is told."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.logs import line, stream
from support.network import free_port, send_tcp
from support.programs import PATIENCE, wait_until


def test_readiness_reloads_and_the_stop(relay, collector, tmp_path):
    port, sink = free_port(), collector()
    running = relay(f"tcp://127.0.0.1:{port}", sink.url, start=False)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(PATIENCE)

        def told():
            return dict(each.split("=") for each in manager.recv(1000).decode().splitlines())

        running.start(prefix=["env", f"NOTIFY_SOCKET={tmp_path / 'notify'}"])
        assert told() == {"READY": "1"}
        send_tcp(port, stream([line(0)]))
        assert sink.wait_for(1) == [line(0)]

        good = running.config.read_text()
        running.config.write_text("pipelines: [")
        running.process.send_signal(signal.SIGHUP)
        assert told().keys() == {"RELOADING", "MONOTONIC_USEC"}
        outcome = told()
        assert outcome["READY"] == "1" and "failed" in outcome["STATUS"]

        running.config.write_text(good)
        running.ctl("reload")
        assert told()["RELOADING"] == "1" and told() == {"READY": "1", "STATUS": ""}
        running.stop()
        assert told() == {"STOPPING": "1"}


@pytest.mark.threaded
def test_a_stop_at_the_moment_of_readiness_is_heard(relay, collector, tmp_path):
    running = relay(f"tcp://127.0.0.1:{free_port()}", collector().url, start=False)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, ThreadPoolExecutor() as pool:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(PATIENCE)
        for _ in range(10):
            start = pool.submit(running.start, ["env", f"NOTIFY_SOCKET={tmp_path / 'notify'}"])
            assert manager.recv(1000) == b"READY=1"
            wait_until(lambda: running.process).terminate()
            start.result()
            assert manager.recv(1000) == b"STOPPING=1"
            assert running.process.wait(PATIENCE) == 0
            running.process = None
