"""weir as a consumer, alone in its group."""

import json
import random
import resource
import time

import pytest
from confluent_kafka import KafkaError
from support.kafka import OFFSET_COMMIT, held_by
from support.logs import line, lines, stream, without_announcements
from support.network import free_port, send_tcp
from support.programs import wait_until
from transport.spooled import rejected


def test_records_of_every_shape(cluster, relay, collector):
    topic, sink = cluster.topic(), collector()
    topic.kcat("-P", "-z", "lz4", input=stream(lines(3)).decode())
    for value in [b"\xef\xbb\xbf" + line(3) + b"\r\n", None, b"", b"\n", line(4) + b"\nmore",
                  line(5, text="x" * 500)]:
        topic.add(value)
    for n, junk in enumerate([None, b"", b"\xff\n", b"9" * 16, b"9" * 40, b"-1"], start=6):
        topic.add(line(n), key=junk, headers={"weir.sender": junk, "weir.arrival": junk})
    topic.add(b"<30>app: no host", headers={"weir.sender": "2001:db8::7"})
    topic.flush()
    running = relay(to=sink.url, inputs=[{**topic.input, "max_event_size": 200}])
    *events, last = sink.wait_for(12)
    assert events == [*lines(4), line(4) + b"#012more", *lines(6, start=6)]
    assert last.endswith(b" 2001:db8::7 app: no host")
    assert [each["reason"] for each in rejected(running, 1)] == ["OVERSIZE"]
    wait_until(lambda: topic.committed() == 16)
    wait_until(lambda: running.metric("weir_kafka_partitions") == 1)
    wait_until(lambda: running.metric("weir_kafka_lag") == 0)


def test_the_edges_sender_and_arrival_reach_the_limiter(cluster, relay, collector):
    topics, sink, port = [cluster.topic(3), cluster.topic()], collector(), free_port()
    relay(f"tcp://127.0.0.1:{port}", topics[0].url, format="json", key=["sender", "host"])
    events = [json.dumps({"host": {"name": "web-1"}, "n": n}).encode() for n in range(5)]
    began = time.time()
    send_tcp(port, stream(events), sender="127.0.0.7")
    topics[0].wait_for(5)
    arrived = time.time()
    topics[1].kcat("-P", input='{"n": "from the other topic"}\n')
    running = relay(to=sink.url, format="json", key=["sender", "host"],
                    inputs=[{**topics[0].input, "from": f"{topics[0].url},{topics[1].name}"}],
                    quota={"rate": 0.001, "burst": 3})
    assert sorted(sink.wait_for(4)) == [*events[:3], b'{"n": "from the other topic"}']
    for stored in rejected(running, 2):
        assert stored["source"] == "127.0.0.7/web-1" and began - 0.01 < stored["time"] < arrived


def test_no_offset_is_stored_before_delivery_without_a_spool(cluster, relay, collector):
    topic, sink = cluster.topic(), collector()
    events = [line(n, text="x" * 1000) for n in range(3000)]
    for event in events:
        topic.add(event)
    topic.flush()
    sink.reading.clear()
    running = relay(to=sink.url, inputs=[topic.input], adaptive=False, spool=False)
    wait_until(lambda: running.metric("weir_received_total") == 3000)
    time.sleep(1.5)  # longer than from one checkpoint to the next
    committed = topic.committed()
    wait_until(lambda: committed <= running.metric("weir_output_sent_total") < 3000)
    sink.reading.set()
    wait_until(lambda: topic.committed() == 3000)
    assert sink.wait_for(3000) == events


def test_what_is_before_a_stored_offset_survives_a_kill(cluster, relay, collector):
    topic, sink = cluster.topic(), collector(start=False)
    topic.kcat("-P", input=stream(lines(500)).decode())
    running = relay(to=sink.url, inputs=[topic.input], quota={"rate": 0.001, "burst": 200})
    wait_until(lambda: topic.committed() == 500)
    running.kill()
    sink.start()
    running.settings["pipelines"]["logs"]["inputs"] = [{"from": f"udp://127.0.0.1:{free_port()}"}]
    running.start()
    assert sink.wait_for(200) == lines(200)
    stored = running.spool("--reason", "BUCKET_EMPTY")
    assert [each["payload"].encode() for each in stored] == lines(300, start=200)


def test_what_the_disk_did_not_take_is_read_again(cluster, relay, collector):
    topic, sink, rng = cluster.topic(), collector(), random.Random(1)
    events = [line(n, text=rng.randbytes(100).hex()) for n in range(1000)]
    topic.kcat("-P", input=stream(events).decode())
    running = relay(to=sink.url, inputs=[topic.input], quota={"rate": 0.001, "burst": 1},
                    start=False).start(["prlimit", "--fsize=20000:unlimited"])
    wait_until(lambda: running.logged("input_rewound"))
    assert topic.committed() < 1000
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_until(lambda: topic.committed() == 1000)
    assert sink.wait_for(1)[0] == events[0]
    assert {each["payload"].encode() for each in rejected(running)} | {events[0]} == {*events}


@pytest.mark.threaded
def test_a_failed_commit_a_reload_and_a_stop_repeat_nothing(cluster, mock, relay, collector):
    topic, sink = cluster.topic(2), collector()
    mock.fail_next(OFFSET_COMMIT, KafkaError.GROUP_AUTHORIZATION_FAILED)
    topic.kcat("-P", "-p", 0, input=stream(lines(10)).decode())
    running = relay(to=sink.url, inputs=[topic.input])
    wait_until(lambda: topic.committed() == 10)
    wait_until(lambda: running.logged("commit_failed"))
    running.ctl("reload")
    topic.kcat("-P", "-p", 0, input=stream(lines(10, start=10)).decode())
    sink.wait_for(20)
    assert len(running.logged("partitions_assigned")) == 1 and held_by(running) == [0, 1]

    topic.input["kafka"]["client.id"] = "changed"
    running.config.write_text(json.dumps(running.settings))
    running.ctl("reload")
    topic.kcat("-P", "-p", 0, input=stream(lines(10, start=20)).decode())
    sink.wait_for(30)
    assert len(running.logged("partitions_assigned")) == 2
    running.stop()
    assert topic.committed() == 30 and without_announcements(sink.events) == lines(30)


def test_brokers_that_are_away_are_logged(relay):
    url = f"kafka://127.0.0.1:{free_port()}/logs"
    running = relay(url, url + "-out")
    wait_until(lambda: running.logged("input_failed") and running.logged("output_down"))
    assert "refused" in running.logged("output_down")[0]["error"]


@pytest.mark.soak
def test_a_commit_that_is_never_answered_holds_up_no_stop(cluster, mock, relay, collector):
    topic, sink = cluster.topic(), collector()
    topic.kcat("-P", input=stream(lines(1)).decode())
    running = relay(topic.url, sink.url)  # librdkafka would wait for its 45 s session
    sink.wait_for(1)
    mock.set_up(False)
    running.stop()
    mock.set_up(True)
