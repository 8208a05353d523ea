"""A followed file, when it is rewritten, cannot be opened, or has nowhere to go."""

import resource
import time

import pytest
from support.logs import lines, stream
from support.network import free_port, send_tcp
from support.programs import wait_until


def test_a_truncated_file_that_has_grown_back_is_read_from_its_start(relay, collector, tmp_path):
    path, sink = tmp_path / "app.log", collector()
    path.write_bytes(stream(lines(2)))
    relay(f"file://{path}", sink.url)
    sink.wait_for(2)
    path.write_bytes(stream(lines(5, start=2)))
    assert sink.wait_for(7) == lines(7)


def test_a_file_that_cannot_be_opened_is_logged_and_tried_again(relay, collector, tmp_path):
    path, sink = tmp_path / "app.log", collector()
    running = relay(f"file://{path}", sink.url)
    path.symlink_to(path)  # root could open any other
    assert "cannot follow" in wait_until(lambda: running.logged("input_failed"))[0]["error"]
    path.unlink()
    path.write_bytes(stream(lines(1)))
    assert sink.wait_for(1) == lines(1)


@pytest.mark.parametrize("crashes", [False, pytest.param(True, marks=pytest.mark.soak)])
def test_what_waited_without_a_spool_is_read_again(relay, collector, tmp_path, crashes):
    path, sink = tmp_path / "app.log", collector(start=False)
    path.write_bytes(stream(lines(10)))
    running = relay(f"file://{path}", sink.url, spool=False)
    running.wait_for_received(10)
    if crashes:
        time.sleep(5)  # in which a bookmark would be written, twice over
        running.kill()
    else:
        running.stop(status=1)
    sink.start()
    running.start()
    assert sink.wait_for(10) == lines(10)


def test_standard_output_keeps_whole_lines_through_a_full_disk(relay, tmp_path):
    path, port, events = tmp_path / "out.log", free_port(), lines(100, text="x" * 1000)
    running = relay(f"tcp://127.0.0.1:{port}", "-", adaptive=False, spool=False, start=False)
    with path.open("wb") as out:
        running.start(stdout=out)
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (50000, resource.RLIM_INFINITY))
    send_tcp(port, stream(events))
    wait_until(lambda: running.logged("output_down"))
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_until(lambda: path.read_bytes().endswith(stream(events[-1:])))
    assert path.read_bytes() == stream(events)
