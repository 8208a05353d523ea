"""Source, kind, severity and time of JSON events."""

import json
from datetime import datetime, timezone

import pytest
from support.programs import DATA, decide, json_lines, needs_data, summarise


def decide_one(tmp_path, event, **settings):
    (tmp_path / "sensor").write_text(event if isinstance(event, str) else json.dumps(event))
    (tmp_path / "config").write_text(json.dumps({"pipelines": {"p": {"format": "json",
                                                                     **settings}}}))
    decision, = decide(tmp_path / "sensor", options=["-c", tmp_path / "config"])
    return decision


@pytest.mark.parametrize("event, expected", [
    ({"source": {"ip": "10.0.0.1"}, "host.name": "h", "asset_id": "a"}, {"source": "a"}),
    ({"source": {"ip": "10.0.0.1"}, "asset_id": ""}, {"source": "10.0.0.1"}),
    ({"message": "took 5 ms"}, {"source": "sensor", "host": None, "kind": "took-ms"}),
    ({"inner": {"asset_id": "no"}, "list": [{"asset_id": "no"}]}, {"host": None}),
    (r'{"\u0061sset_id":"caf\u00e9"}', {"source": "café"}),
    ({"event": {"code": 4, "action": "x"}, "vendor_alarm_code": "LOS"}, {"kind": "LOS"}),
    ({"log": {"logger": "x"}, "log.level": "Warning"}, {"severity": "minor"}),
    ({"severity": "CLEARED", "log.level": "error"}, {"severity": "cleared"}),
    ({"severity": "odd", "log": {"syslog.severity": {"code": "2"}}}, {"severity": "major"}),
    ({"event.severity": 6}, {"severity": "minor"}),
    ({"event.severity": "7"}, {"severity": "major"}),
    ({"event.severity": 47}, {"severity": "minor"}),
    ({"event.severity": 73}, {"severity": "major"}),
    ({"level": 60, "hostname": "h", "msg": "x"}, {"severity": "critical", "host": "h"}),
    ({"event_time": 1790000000.25}, {"time": 1790000000.25}),
    ({"@timestamp": "2026-09-21T16:13:20.25+02:00"}, {"time": 1790000000.25}),
    ({"flow_id": 1, "host": "ids-1", "src_ip": "1.2.3.4"}, {"source": "ids-1"}),
    ({"_path": "http", "id.orig_h": "1.2.3.4", "host": "example.net", "ts": 1790000000},
     {"host": None, "kind": "http", "time": 1790000000}),
    ({"agent": {"name": "w"}, "rule": {"level": 12, "id": "5712"}},
     {"source": "w", "kind": "5712", "severity": "major"}),
    ({"winlog": {"event_id": 1102, "channel": "Security", "computer_name": "dc"}},
     {"source": "dc", "kind": "security:1102", "severity": "major"}),
    ('{"severity":"critical","asset_id":"a","message":"cut sho',
     {"source": "sensor", "severity": "critical", "disposition": "admitted"}),
    ("[" * 100000, {"source": "sensor", "disposition": "admitted"}),
], ids=lambda value: str(value)[:50])
def test_fields(tmp_path, event, expected):
    assert decide_one(tmp_path, event).items() >= expected.items()


def test_own_fields_and_floor(tmp_path):
    event = {"asset_id": "a", "dev": {"id": "d"}, "code": "C", "prio": 1, "at": 1790000000}
    fields = {"host": "dev.id", "kind": ["nothing", "code"], "time": "at", "severity": "prio",
              "severity_scale": "syslog"}
    assert decide_one(tmp_path, event, fields=fields).items() >= {
        "source": "d", "kind": "C", "severity": "critical", "time": 1790000000}.items()
    assert decide_one(tmp_path, {"event.severity": 5}, priority_floor=5)["severity"] == "major"


@pytest.mark.parametrize("event", [
    {"event": {"category": ["network", "authentication"]}},
    {"EventID": 4625, "Channel": "Security"},
    {"_HOSTNAME": "h", "SYSLOG_FACILITY": "10"}, {"event.action": "logon-failed"}], ids=str)
def test_authentication_is_protected(tmp_path, event):
    (tmp_path / "log.json").write_text("".join(
        json.dumps({**event, "@timestamp": 1790000000 + when}) + "\n"
        for when in [*range(70), *(70 + n / 500 for n in range(5000))]))
    summary = summarise(tmp_path / "log.json")
    assert summary["rejected"] == 0 and summary["reasons"]["PROTECTED"] > 4000


def seconds(stamp):
    when = datetime.fromisoformat(stamp)
    return (when if when.tzinfo else when.replace(tzinfo=timezone.utc)).timestamp()


def expected_of(event):
    """Host, start of the kind, severity and time, by each producer's own documentation."""
    if "__CURSOR" in event:
        severity = ["critical"] * 2 + ["major"] + ["minor"] * 2 + ["info"] * 3
        return (event["_HOSTNAME"], event.get("SYSLOG_IDENTIFIER", event.get("_COMM", "")),
                severity[int(event.get("PRIORITY", 6))], int(event["__REALTIME_TIMESTAMP"]) / 1e6)
    if "EventID" in event:
        return (event["Hostname"], f"{event['Channel'].lower()}:{event['EventID']}",
                "major" if event["EventID"] == 1102 else "info", seconds(event["@timestamp"]))
    alert = event.get("alert")
    return (event.get("host"), f"alert:{alert['signature_id']}" if alert else event["event_type"],
            {1: "major", 2: "minor"}.get(alert and alert["severity"], "info"),
            seconds(event["timestamp"]))


@needs_data
def test_real_files():
    for path in sorted(DATA.glob("json/*.ndjson")):
        for event, decision in zip(json_lines(path.read_text()), decide(path), strict=True):
            host, kind, severity, time = expected_of(event)
            assert (decision["host"], decision["source"], decision["severity"]) == \
                (host, host or path.name, severity), event
            assert decision["kind"].startswith(kind) if "__CURSOR" in event else \
                decision["kind"] == kind, event
            assert decision["time"] == pytest.approx(time, abs=1e-5), event
