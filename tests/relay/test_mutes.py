"""`weir ctl mute`: what it holds, how it ends, and what survives a restart."""

import json
import socket
import threading
import time

import pytest
from support.logs import (CRITICAL, MAJOR, last_states, line, lines, link, of_host, stream,
                          without_announcements)
from support.network import free_port, send_tcp
from support.programs import wait_until, weir
from support.relay import stepped_clock


class Site:
    """A relay between a port and a collector."""

    def __init__(self, running, port, sink):
        self.running, self.port, self.sink = running, port, sink
        self.fences = 0

    def passed(self, events):
        """Sends them, and returns all that has arrived since the last call."""
        self.fences += 1
        fence = line(self.fences, "fence")
        send_tcp(self.port, stream([*events, fence]))
        wait_until(lambda: fence in self.sink.events)
        arrived = without_announcements(self.sink.events)
        start = arrived.index(line(self.fences - 1, "fence")) + 1 if self.fences > 1 else 0
        return arrived[start:arrived.index(fence)]

    def mute(self, *arguments):
        answer = self.running.ctl("mute", "--json", "--for", "1h", *arguments)
        return json.loads(answer)["mutes"][0]

    def mutes(self):
        return json.loads(self.running.ctl("mutes", "--json"))["mutes"]

    def announced(self, topic):
        return wait_until(lambda: [event.decode() for event in self.sink.events
                                   if f" weir - {topic} ".encode() in event], topic)


@pytest.fixture
def site(relay, collector):
    def make(**settings):
        port, sink = free_port(), collector()
        return Site(relay(f"tcp://127.0.0.1:{port}", sink.url, **settings), port, sink)
    return make


def test_muted_source_is_spooled_announced_and_replayed(site):
    here = site()
    running, noise, others = here.running, lines(500), lines(5, host="web-2")
    urgent = [line(1, pri=CRITICAL), line(2, pri=MAJOR)]
    assert running.ctl("mute", "web-1", "--for", "1h").startswith(
        "Mute 1 in logs holds back events from web-1 until 20")
    assert sorted(here.passed(noise + urgent + others)) == sorted(urgent + others)
    assert " id=1 " in here.announced("MUTE_START")[0]
    assert "So far: 500 events." in running.ctl("status")
    running.wait_for_received(508)
    assert running.metric("weir_events_total", disposition="rejected", reason="MUTED") == 500

    assert "It held back 500 of the events from web-1." in running.ctl("unmute", "1")
    (end,) = here.announced("MUTE_END")
    assert " id=1 " in end and " held=500 " in end
    assert running.ctl("mutes") == "Nothing is muted.\n"
    assert here.passed([line(500)]) == [line(500)]
    assert [each["id"] for topic in ("mute_added", "mute_removed")
            for each in running.logged(topic)] == [1, 1]
    running.wait_for_spool(500)
    running.replay("--reason", "MUTED")
    assert here.passed([]) == noise
    assert here.mute("web-1")["id"] == 2


def test_source_kind_and_text_must_all_match(site):
    here = site()
    here.mute("db-*", "--text", "DISK SLOW")
    here.mute("--kind", "%LINK-3-*")
    here.mute("10.9.0.0/16", "--text", "/seq=[12]$/")
    held = [line(0, "db-1", text="a disk slow again"), link("down", 4), line(1, "10.9.3.4")]
    spared = [line(0, "db-1"), line(0, text="disk slow"), line(3, "10.9.3.4"), line(1, "10.8.0.1")]
    assert here.passed(held + spared) == spared
    assert [mute["held"] for mute in here.mutes()] == [1, 1, 1]


def test_many_mutes_each_hold_their_own(site):
    here = site()
    texts = ["cache MISS", "slow query", "/retry \\d+ of/", "gc", "probe", "lease", "lost it"]
    ids = [here.mute("--text", text)["id"] for text in texts]
    here.mute("--kind", "app:disk*")
    here.mute("DB-*7")
    words = ("a Cache miss", "retry 2 of 3", "full gc", "we lost it", "disk is slow")
    muted = [line(1, text=text) for text in words] + [line(2, "db-17")]
    others = [line(3, text=text) for text in ("cache mist", "retry of")] + [line(4, "db-71")]
    assert here.passed(muted + others) == others
    here.running.ctl("unmute", str(ids[0]))
    assert here.passed(muted + others) == muted[:1] + others


def test_source_that_calls_itself_a_pattern_is_muted_alone(site):
    here = site(key="host")
    assert here.passed([line(0, "web-*")])
    here.mute("web-*")
    assert here.passed([line(1, "web-*"), line(1)]) == [line(1)]


def test_stack_trace_is_muted_whole_by_its_first_line(site):
    here = site()
    here.mute("--text", "Timeout")
    frames = [b"\tat com.example.Timeout.run(Pool.java:1)", b"\tat com.example.App.go(App.java:2)"]
    other = [line(1, text="java.io.IOException"), *frames]
    assert here.passed([line(0, text="java.net.Timeout"), *frames, *other]) == other


def test_a_rate_counts_a_stack_trace_once(site):
    here = site()
    here.mute("web-1", "--rate", "0.001")
    frames = [b"\tat com.example.Pool.run(Pool.java:1)", b"\tat com.example.App.go(App.java:2)"]
    first, second = ([line(n, text="java.io.IOException"), *frames] for n in range(2))
    assert here.passed(first + second) == first
    assert [(each["passed"], each["held"]) for each in here.mutes()] == [(1, 1)]


def test_rate_lets_so_many_pass(site):
    here = site()
    here.mute("web-1", "--rate", "20")
    here.mute("web-2", "--rate", "0.001")
    began = time.monotonic()
    passed = here.passed(lines(2000) + lines(100, host="web-2"))
    assert of_host("web-1", passed)[:20] == lines(20)
    count = len(of_host("web-1", passed))
    assert count <= 20 + 20 * (time.monotonic() - began)
    assert of_host("web-2", passed) == [line(0, "web-2")]
    assert [(each["passed"], each["held"]) for each in here.mutes()] == [(count, 2000 - count),
                                                                         (1, 99)]


def test_clear_of_a_forwarded_raise_passes_and_other_states_follow(site):
    here = site()
    assert here.passed([link("down", 4, 1)])
    here.mute("web-1")
    passing = [link("up", 4, 1), link("down", 2, 2), link("up", 4, 2)]
    assert sorted(here.passed([*passing, link("down", 4, 3), link("down", 4, 4),
                               link("down", 2, 4)])) == sorted([*passing, link("down", 2, 4)])
    here.running.ctl("unmute", "1")
    assert here.passed([]) == [link("down", 4, 3)]


FLAPS = [link(state, 2, port) for port, states in
         ((1, ("up", "down", "up")), (2, ("down", "up", "down")), (3, ("down", "up")))
         for state in states]
FINAL = {b"1": b"up", b"2": b"down", b"3": b"up"}


@pytest.mark.parametrize("how", ["running", "reloaded", "restarted", "killed"])
def test_last_states_follow_a_mute_of_priority_events(site, how):
    here = site()
    running = here.running
    assert here.passed([link("down", 2, 1)])
    before = here.mute("web-1", "--priority")
    assert here.passed([*FLAPS, line(0, pri=CRITICAL)]) == []
    running.wait_for_spool(len(FLAPS) + 1)
    if how == "reloaded":
        running.ctl("reload")
    elif how != "running":
        running.kill() if how == "killed" else running.stop()
        running.start()
    assert here.passed([line(1, pri=CRITICAL)]) == []
    (after,) = here.mutes()
    assert after["until"] == before["until"]
    assert how == "killed" or after["held"] == len(FLAPS) + 2
    assert "The last state of 3 alarms has followed." in running.ctl("unmute", "1")
    followed = here.passed([])
    assert len(followed) == 3 and last_states(followed) == FINAL
    assert len(here.announced("MUTE_START")) == 1


def test_last_state_waits_for_the_last_mute_and_is_sent_once(site):
    here = site()
    here.mute("web-1", "--priority")
    assert here.passed(FLAPS) == []
    here.mute("--text", "Gi0/2", "--priority")
    here.running.ctl("unmute", "1")
    assert last_states(here.passed([])) == {b"1": b"up", b"3": b"up"}
    here.running.stop()
    here.running.start()
    here.running.ctl("unmute", "2")
    assert here.passed([]) == [link("down", 2, 2)]


def test_folds_and_a_mute_leave_the_true_state(site):
    here = site(fold={"window": "60s"})
    here.passed([link("down", 2, 1), link("down", 2, 2), link("up", 2, 2), link("down", 2, 2)])
    here.mute("web-1", "--priority")
    assert here.passed([link("up", 2, 1), link("up", 2, 2)]) == []
    here.running.ctl("unmute", "1")
    here.passed([link("down", 2, 1)])
    here.running.ctl("reload")  # which closes the folds
    here.passed([])
    assert last_states(here.sink.events) == {b"1": b"down", b"2": b"up"}


def test_without_a_spool_last_states_leave_at_a_stop(site):
    here = site(spool=False)
    assert "has no spool" in here.running.ctl("mute", "web-1", "--priority", "--for", "1h")
    assert here.passed(FLAPS) == []
    here.running.stop()
    wait_until(lambda: last_states(here.sink.events) == FINAL)


def test_window_opens_on_time_and_ends_while_the_relay_is_down(site, tmp_path):
    prefix, step = stepped_clock(tmp_path)
    here = site(start=False)
    running = here.running.start(prefix)
    assert not here.mute("web-1", "--from", "2h", "--priority")["active"]
    assert "will hold back" in running.ctl("mutes")
    assert here.passed([line(0)]) == [line(0)] and not running.logged("mute_start")
    step(2.5 * 3600)
    assert here.passed(FLAPS) == []
    here.announced("MUTE_START")
    running.stop()
    step(3.1 * 3600)
    running.start(prefix)
    assert " last_states=3" in here.announced("MUTE_END")[0]
    assert last_states(here.passed([])) == FINAL and here.mutes() == []


def test_muted_flood_teaches_nothing_and_is_no_storm(site):
    here = site(adaptive={"newcomer_rate": 0, "min_burst": 100, "window": "200ms"})
    here.mute("--text", "flood")
    assert here.passed(lines(5000, text="flood") + lines(5)) == lines(5)
    (source,) = json.loads(here.running.ctl("sources", "--json", "web-1"))["sources"]
    assert (source["admitted"], source["rejected"]) == (5, 0) and source["baseline"] <= 25
    assert here.running.metric("weir_storms_total") == 0


def test_learning_does_not_lift_a_mute_and_what_it_holds_counts_as_saved(site):
    here = site()
    here.mute("web-1")
    assert "taken as normal until 20" in here.running.ctl("learn", "1h")
    assert here.passed(lines(20)) == []
    assert "has ended" in here.running.ctl("learn", "0")
    wait_until(lambda: here.running.metric("weir_held_bytes_total") == sum(map(len, lines(20))))


def test_shadow_mode_only_counts(site):
    here = site(mode="shadow")
    assert "still pass" in here.running.ctl("mute", "web-1", "--priority", "--for", "1h")
    assert here.passed(FLAPS) == FLAPS
    assert f"would have held back {len(FLAPS)} " in here.running.ctl("unmute", "1")
    assert here.passed([]) == []


def test_text_is_only_for_the_holder_of_the_key(site):
    here = site()
    running = here.running
    key = json.loads(running.ctl("dashboard", "--json"))["key"]
    keyed = {"Authorization": f"Bearer {key}"}
    ask = "/api/mute?text=hunter2%1b&kind=sesame&duration=1h"
    assert running.get(ask, data=b"")[0] == 403
    assert running.get(ask, keyed, b"")[0] == 200
    for page in ("/api/mutes", "/api/status"):
        assert "hunter2\\\\x1b" in running.get(page, keyed)[1]
        shown = running.get(page)[1]
        assert "(hidden)" in shown and "hunter2" not in shown and "sesame" not in shown
    assert running.get("/api/unmute?id=1", data=b"")[0] == 403
    assert running.get("/api/unmute?id=1", keyed, b"")[0] == 200
    here.announced("MUTE_END")
    assert b"hunter2" not in here.sink.raw and "hunter2" not in running.log_path.read_text()


def test_wrong_calls_mute_nothing(site):
    here = site()
    for call, status, complaint in (
            ("mute web-1", 2, "needs an end"), ("mute web-1 --for 0", 2, "needs an end"),
            ("mute web-1 --for 400d", 2, "at most 366d"), ("mute --for 1h", 2, "what to mute"),
            ("mute a --for 1h --from soon", 2, "give a time"),
            ("mute a --for 1h --from 2020-01-01", 2, "over already"),
            ("mute a --for 1h --rate many", 2, "events a second"),
            ("mute a --for 1h --rate nan", 2, "events a second"),
            ("mute --text /(/ --for 1h", 2, "regular expression"),
            ("mute --text= --for 1h", 2, "is empty"), ("mute a b --for 1h", 2, "one source"),
            ("accept a --for 1h", 2, "go with mute"), ("unmute 7", 1, "no mute 7")):
        assert complaint in weir("ctl", "-c", here.running.config, *call.split(),
                                 status=status).stderr
    assert here.mutes() == []


def test_mute_has_one_number_in_all_pipelines_and_their_count_is_bounded(relay, collector):
    running = relay(pipelines={name: {
        "format": name, "inputs": [{"from": f"udp://127.0.0.1:{free_port()}"}],
        "outputs": [{"to": collector("udp").url}]} for name in ("syslog", "json", "snmp", "flow")})
    keyed = {"Authorization": "Bearer " + json.loads(running.ctl("dashboard", "--json"))["key"]}
    statuses = [running.get("/api/mute?source=a&duration=1h&pipeline=json", keyed, b"")[0]
                for _ in range(65)]
    assert statuses == [200] * 64 + [409]
    running.ctl("unmute", "3")
    added = json.loads(running.ctl("mute", "b", "--for", "1h", "--json"))["mutes"]
    assert [mute["id"] for mute in added] == [65] * 4
    assert running.ctl("unmute", "65").count("has ended") == 4


def test_every_command_is_logged_however_many(site):
    running = site().running
    keyed = {"Authorization": "Bearer " + json.loads(running.ctl("dashboard", "--json"))["key"]}
    for _ in range(200):
        running.get("/api/accept?all=1", keyed, b"")
    assert len(running.logged("learning")) == 200


@pytest.mark.parametrize("stored, complaint", [('{"version": 2}', "newer"), ("{", "damaged")])
def test_unreadable_file_mutes_nothing(site, stored, complaint):
    here = site(start=False)
    folder = here.running.state_dir / "pipelines/logs"
    folder.mkdir(parents=True)
    (folder / "mutes").write_text(stored)
    assert complaint in here.running.start().logged("mutes_not_read")[0]["error"]
    assert here.passed([line(0)]) == [line(0)]


@pytest.mark.threaded
def test_mutes_come_and_go_under_traffic(site):
    here = site(adaptive=False)
    flaps = [link("down", 2, port) for port in range(10)]
    done, sent = threading.Event(), []

    def send():
        with socket.create_connection(("127.0.0.1", here.port)) as connection:
            for turn in range(5000):
                sent.extend(each.replace(b"down", b"up") if turn % 2 else each for each in flaps)
                connection.sendall(stream(sent[-10:]))
                if done.wait(0.005):
                    return

    sender = threading.Thread(target=send)
    sender.start()
    for _ in range(4):
        mute = here.mute("web-1", "--priority")
        wait_until(lambda: here.mutes()[0]["held"])
        here.running.ctl("unmute", str(mute["id"]))
    done.set()
    sender.join()
    here.running.wait_for_received(len(sent))
    here.running.stop()
    wait_until(lambda: last_states(here.sink.events) == last_states(sent))
    assert len(here.running.spool("--reason", "MUTED")) == sum(
        each["held"] for each in here.running.logged("mute_end"))
