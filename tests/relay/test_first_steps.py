"""What a newcomer meets: commands without -c, shadow mode, and the usual mistakes."""

import gzip
import json
import socket

import pytest
from support.logs import line, lines, stream
from support.network import free_port, send_tcp
from support.programs import ENVIRONMENT, json_lines, weir

FIRST_ONLY = {"adaptive": False, "quota": {"rate": 0.0001, "burst": 1}}


@pytest.fixture
def usual_state(tmp_path, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "XDG_STATE_HOME", str(tmp_path))
    return tmp_path / "weir"


@pytest.fixture
def at_usual_place(relay, collector, usual_state):
    """A relay that commands find without -c, which has rejected 9 of 10 events."""
    def make(name):
        port, sink = free_port(), collector()
        running = relay(top_level={"state_dir": str(usual_state)}, pipelines={name: {
            "inputs": [{"from": f"tcp://127.0.0.1:{port}"}], "outputs": [{"to": sink.url}],
            **FIRST_ONLY}})
        send_tcp(port, stream(lines(10)))
        running.wait_for_spool(9)
        return running, sink
    return make


def test_commands_without_a_configuration_find_every_pipeline(at_usual_place, usual_state):
    _, sink = at_usual_place("firewalls")
    for stale in ("logs", "lost+found"):
        (usual_state / "pipelines" / stale).mkdir()
    (row,) = json_lines(weir("spool", "list", "--json").stdout)
    assert (row["pipeline"], row["events"]) == ("firewalls", 9)
    assert "Replayed 9 events" in weir("ctl", "accept", "--replay", "web-1").stderr
    assert sink.wait_for(10) == lines(10)


def test_replay_does_not_spend_events_on_the_terminal(at_usual_place):
    running, sink = at_usual_place("logs")
    running.stop()
    refused = weir("spool", "replay", status=1)
    assert "-c FILE" in refused.stderr and not refused.stdout
    weir("spool", "replay", "-c", running.config)
    assert sink.wait_for(10) == lines(10)


def test_spool_says_when_it_looks_in_the_wrong_place(usual_state):
    assert f"no relay has run with state_dir {usual_state}" in weir("spool", "list").stderr


def test_status_in_shadow_mode_says_what_enforcing_would_do(relay, collector):
    port = free_port()
    running = relay(f"tcp://127.0.0.1:{port}", collector().url, mode="shadow", **FIRST_ONLY)
    send_tcp(port, stream(lines(10)))
    running.wait_for_received(10)
    status = running.ctl("status")
    assert "shadow mode let 9 pass" in status and "mode: enforce" in status
    assert "would be held back; 1 source, 0 storms" in status


def refusal(tmp_path, source):
    (tmp_path / "weir.yaml").write_text(json.dumps({
        "state_dir": str(tmp_path / "state"), "admin": False,
        "pipelines": {"logs": {"inputs": [{"from": source}], "outputs": [{"to": "-"}]}}}))
    return weir("run", "-c", tmp_path / "weir.yaml", status=1).stderr


def test_port_in_use_comes_with_the_fix(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "ss -lntup" in refusal(tmp_path, f"tcp://127.0.0.1:{taken.getsockname()[1]}")


@pytest.mark.parametrize("data, words", [(line(1).decode().encode("utf-16"), "is UTF-16"),
                                         (gzip.compress(line(1), mtime=0), "is gzip")],
                         ids=["utf-16", "gzip"])
def test_file_that_is_not_text_is_not_followed(tmp_path, data, words):
    (tmp_path / "app.log").write_bytes(data)
    assert words in refusal(tmp_path, f"file://{tmp_path}/app.log")
