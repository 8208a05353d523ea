"""weir check on Kafka's addresses and properties."""

import json

import pytest
from support.programs import weir

URL = "kafka://127.0.0.1:9092/logs"


def check(tmp_path, status, source=None, to=None, more_inputs=(), **pipeline):
    (tmp_path / "weir.yaml").write_text(json.dumps({"pipelines": {"logs": {
        "inputs": [{"from": URL, **(source or {})}, *more_inputs],
        "outputs": [{"to": URL + "-out", **(to or {})}], **pipeline}}}))
    return weir("check", "-c", tmp_path / "weir.yaml", status=status).stderr


@pytest.mark.parametrize("settings, words", [
    ({"source": {"from": "kafka://k1:9092"}}, "needs brokers and a topic"),
    ({"source": {"from": "kafka://k1:99999/logs"}}, "needs brokers and a topic"),
    ({"source": {"from": "kafka://k1,/logs"}}, "needs brokers and a topic"),
    ({"source": {"from": "kafka://k1/my logs"}}, "needs brokers and a topic"),
    ({"source": {"from": "kafka://me:hunter2@k1/logs"}}, "sasl.password"),
    ({"to": {"to": URL + ",more"}}, "one topic"),
    ({"source": {"kafka": {"sesion.timeout.ms": 1}}}, "no such property"),
    ({"source": {"kafka": {"security.protocol": "tls"}}}, 'Invalid value "tls"'),
    ({"source": {"kafka": {"enable.auto.commit": True}}}, "weir stores an offset"),
    ({"source": {"kafka": {"sasl.password": "hunter2"}}}, "{file: PATH}"),
    ({"source": {"kafka": {"sasl.password": {"env": "WEIR_UNSET"}}}}, "WEIR_UNSET"),
    ({"source": {"tls": {"verify": False}}}, "security.protocol"),
    ({"to": {"kafka": {"acks": 1}}}, "idempotence"),
    ({"to": {"kafka": {"security.protocol": "ssl", "ssl.ca.location": "/nonexistent"}}},
     "ssl.ca.location"),
    ({"format": "snmp", "to": {"format": "json"}}, "format: json"),
    ({"format": "flow", "source": {"from": "udp://127.0.0.1:2055"}}, "format: json"),
    ({"more_inputs": [{"from": URL + "2"}]}, "kafka://BROKERS/TOPIC,TOPIC"),
    ({"more_inputs": [{"from": "udp://127.0.0.1:514"}], "budget": {"rate": 5}}, "budget"),
])
def test_a_problem_is_named(tmp_path, settings, words):
    told = check(tmp_path, 2, **settings)
    assert words in told and "hunter2" not in told


@pytest.mark.parametrize("settings", [
    {"source": {"from": "KAFKA://k1,[::1]:9093/a,b.c", "kafka": {"group.id": "limiters"}}},
    {"more_inputs": [{"from": "udp://127.0.0.1:514"}]},
    {"format": "snmp", "source": {"from": "udp://127.0.0.1:162"}, "to": {"format": "json"}},
])
def test_what_is_right_passes(tmp_path, settings):
    check(tmp_path, 0, **settings)
