"""weir as a producer."""

import json
import struct
import time

import pytest
from confluent_kafka import KafkaError
from snmp.traps import NOISE, trap
from support.kafka import INIT_PRODUCER_ID, PRODUCE
from support.logs import line, lines, stream
from support.network import free_port, send_tcp, send_udp
from support.programs import wait_until


def edge(relay, topic, **output):
    port = free_port()
    return port, relay(f"tcp://127.0.0.1:{port}", adaptive=False,
                       outputs=[{"to": topic.url, **output}])


def values(records):
    return [record.value() for record in records]


@pytest.mark.threaded
def test_kcat_reads_events_keyed_by_source_with_sender_and_arrival(cluster, relay):
    topic = cluster.topic(4)
    port, running = edge(relay, topic)
    hosts, began = [f"web-{n}" for n in range(20)], time.time()
    send_tcp(port, stream(line(n, host) for n in range(50) for host in hosts), sender="127.0.0.9")
    wait_until(lambda: running.metric("weir_output_sent_total") == 1000)

    records = [json.loads(row) for row in topic.kcat("-C", "-e", "-J").splitlines()]
    assert len({record["partition"] for record in records}) == 4
    for host in hosts:
        own = [record for record in records if record["key"] == f"127.0.0.9/{host}"]
        assert [record["payload"].encode() for record in own] == lines(50, host=host)
        assert len({record["partition"] for record in own}) == 1
    for record in records:
        headers = dict(zip(record["headers"][::2], record["headers"][1::2]))
        assert began <= int(headers.pop("weir.arrival")) / 1e6 <= time.time()
        assert headers == {"weir.sender": "127.0.0.9"}


@pytest.mark.parametrize("name, packet, count", [
    ("snmp", trap(NOISE), 1), ("flow", struct.pack(">HH20x", 5, 3) + bytes(range(48)) * 3, 3)],
    ids=["snmp", "flow"])
def test_packets_become_one_json_record_for_each_event(cluster, relay, name, packet, count):
    topic, port = cluster.topic(), free_port()
    relay(f"udp://127.0.0.1:{port}", format=name, outputs=[{"to": topic.url, "format": "json"}])
    send_udp(port, [packet])
    for record in topic.wait_for(count):
        assert "127.0.0.1" in json.dumps(json.loads(record.value())) and record.key()


def test_a_topic_for_rejected_events(cluster, relay):
    admitted, rejected, port = cluster.topic(), cluster.topic(), free_port()
    relay(f"tcp://127.0.0.1:{port}", adaptive=False, quota={"rate": 0.001, "burst": 10},
          outputs=[{"to": admitted.url}, {"to": rejected.url, "stream": "rejected"}])
    send_tcp(port, stream(lines(30)))
    assert values(admitted.wait_for(10)) == lines(10)
    assert values(rejected.wait_for(20)) == lines(20, start=10)
    assert {dict(each.headers())["weir.reason"] for each in rejected.records()} == {b"BUCKET_EMPTY"}


def test_an_event_that_is_too_large_goes_to_the_spool_alone(cluster, relay):
    topic = cluster.topic()
    port, running = edge(relay, topic, kafka={"message.max.bytes": 2000})
    large = line(5, text="x" * 3000)
    send_tcp(port, stream([*lines(5), large, *lines(5, start=6)]))
    assert values(topic.wait_for(10)) == lines(5) + lines(5, start=6)
    [stored] = running.wait_for_spool(1, "--reason", "REFUSED_DOWNSTREAM")
    assert stored["payload"].encode() == large and "too large" in stored["refusal"]


def test_a_refused_batch_is_narrowed_down_to_one_record(cluster, mock, relay):
    topic = cluster.topic()
    port, running = edge(relay, topic, kafka={"linger.ms": 10000})  # only a flush ends a batch
    mock.fail_next(PRODUCE, *[KafkaError.MSG_SIZE_TOO_LARGE] * 4)  # for 8, 4, 2 and 1 of them
    send_tcp(port, stream(lines(8)))
    assert values(topic.wait_for(7)) == lines(7, start=1)
    stored = running.wait_for_spool(1, "--reason", "REFUSED_DOWNSTREAM")
    assert [each["payload"].encode() for each in stored] == [line(0)]


def test_retries_and_an_outage_neither_lose_nor_repeat(cluster, mock, relay):
    topic = cluster.topic()
    port, running = edge(relay, topic, kafka={"reconnect.backoff.max.ms": 200})
    mock.fail_next(PRODUCE, KafkaError.NOT_LEADER_FOR_PARTITION, KafkaError.NOT_ENOUGH_REPLICAS)
    send_tcp(port, stream(lines(1000)))
    wait_until(lambda: running.metric("weir_output_sent_total") == 1000)
    mock.set_up(False)
    send_tcp(port, stream(lines(5000, start=1000)))
    wait_until(lambda: running.logged("output_down") and running.metric("weir_backlog_depth"))
    mock.set_up(True)
    wait_until(lambda: running.metric("weir_output_sent_total") == 6000)
    assert values(topic.wait_for(6000)) == lines(6000)


def test_the_producer_is_idempotent_and_outlives_a_fatal_error(cluster, mock, relay):
    topic = cluster.topic()
    mock.fail_next(INIT_PRODUCER_ID, KafkaError.CLUSTER_AUTHORIZATION_FAILED)
    port, running = edge(relay, topic)
    send_tcp(port, stream(lines(10)))
    assert values(topic.wait_for(10)) == lines(10)
    wait_until(lambda: "authorization failed" in str(running.logged("output_down")))


def test_what_the_brokers_never_confirmed_is_sent_after_a_restart(cluster, mock, relay):
    topic = cluster.topic()
    port, running = edge(relay, topic)
    wait_until(lambda: running.logged("output_connected"))
    mock.set_up(False)
    send_tcp(port, stream(lines(100)))
    running.wait_for_received(100)
    running.stop()
    mock.set_up(True)
    running.start()
    assert values(topic.wait_for(100)) == lines(100)
