"""A pipeline's own rules."""

import json

import pytest
from support.programs import decide

HEAD = "<30>May  6 07:08:09 dev-1 "


def run_rules(tmp_path, rules, events, **settings):
    (tmp_path / "log").write_text("\n".join(events))
    (tmp_path / "config").write_text(json.dumps({"pipelines": {"p": {"rules": rules, **settings}}}))
    return decide(tmp_path / "log", options=["-c", tmp_path / "config"])


def test_matching_and_precedence(tmp_path):
    rules = [{"match": {"kind": "%asa-2-106001"}, "severity": "critical"},
             {"match": {"kind": "app:*", "text": "OUT OF MEMORY"}, "severity": "major"},
             {"match": {"field": {"app": "app", "zone": "dmz-?"}}, "kind": "dmz"},
             {"match": {"text": r"/code \d{3}$/"}, "severity": "minor", "kind": "coded"}]
    decisions = run_rules(tmp_path, rules, [HEAD + text for text in [
        "%ASA-2-106001: denied", "app: out of memory code 137", "other: out of memory",
        "app: zone=dmz-1 code 500", "app: zone=dmz-12"]])
    assert [(each["kind"], each["severity"]) for each in decisions] == [
        ("ASA-2-106001", "critical"), ("coded", "major"), ("other:out-of-memory", "info"),
        ("dmz", "minor"), ("app:zone", "info")]


def test_pairing_lets_only_the_matching_clear_through(tmp_path):
    pair = {"alarm": "fan", "instance": {"field": "fan.slot"}}
    rules = [{"match": {"kind": "FAN_FAIL"}, "severity": "major", **pair},
             {"match": {"field": {"event.code": "FAN_OK"}}, "severity": "cleared", **pair}]

    def event(code, slot):
        return json.dumps({"event": {"code": code}, "fan": {"slot": slot}})

    doubted = [event("FAN_OK", slot) for slot in range(100, 400)]
    clears = [event("FAN_OK", slot) for slot in (2, 1, 1)]
    decisions = run_rules(tmp_path, rules, [*doubted, event("FAN_FAIL", 1), *clears],
                          format="json", quota={"rate": 0.001, "burst": 1})
    assert [each["reason"] for each in decisions[-4:]] == [
        "PRIORITY_BYPASS", "BUCKET_EMPTY", "ALARM_CLEAR", "BUCKET_EMPTY"]


def test_a_thousand_text_rules_keep_their_order(tmp_path):
    rules = [{"match": {"text": [f"Needle {n} x", f"<{n}>!"]}, "kind": f"k{n}"}
             for n in range(1000)]
    rules.insert(500, {"match": {"text": "/needle 9\\d\\d/"}, "kind": "expression"})
    decisions = run_rules(tmp_path, rules, [HEAD + text for text in [
        "NEEDLE 700 X and needle 64 x", "needle 999 x", "needle 1000 x", "at the end <899>!"]])
    assert [each["kind"] for each in decisions] == ["k64", "expression", "needle-x", "k899"]


@pytest.mark.parametrize("format, head", [("json", ""), ("syslog", HEAD + "app: ")])
def test_a_field_with_escapes_is_matched_whole_by_any_number_of_rules(tmp_path, format, head):
    rules = [{"match": {"field": {"note": f"*\\tool-{n}.exe"}}, "kind": f"k{n}"}
             for n in range(400)]
    notes = ["C:\\Users\\Public\\Documents\\Shared Files\\tool-399.exe",
             "Subject:\r\n" * 300 + "C:\\tool-0.exe"]
    decisions = run_rules(tmp_path, rules, [head + json.dumps({"note": note}) for note in notes],
                          format=format)
    assert [each["kind"] for each in decisions] == ["k399", "k0"]


@pytest.mark.parametrize("event, kind", [
    ({"message": "а" * 20 + " " + "б" * 20}, "а" * 20 + "-" + "б" * 11),
    ({"message": "故" * 30}, "故" * 8),
    ({"message": "故" * 22}, "?"),
    ({"flow_id": 1, "event_type": "故" * 30, "event.code": "x"}, "故" * 26 + ":x"),
])
def test_a_kind_is_cut_between_characters_and_matches_as_shown(tmp_path, event, kind):
    rules = [{"match": {"kind": kind}, "severity": "major"}]
    decision, = run_rules(tmp_path, rules, [json.dumps(event)], format="json")
    assert (decision["kind"], decision["severity"]) == (kind, "major")


@pytest.mark.parametrize("kind", ["%ASA-6-302013", "%ASA-6-3020*", ["%ASA-6-302013", "BGP-*"]])
def test_a_kind_may_be_written_with_its_percent_sign(tmp_path, kind):
    events = [HEAD + "%ASA-6-302013: built", HEAD + json.dumps({"event.code": "%ASA-6-302013"})]
    decisions = run_rules(tmp_path, [{"match": {"kind": kind}, "kind": "seen"}], events)
    assert [each["kind"] for each in decisions] == ["seen", "seen"]


@pytest.mark.parametrize("text", [[r"/lost (\w+)/", r"/(\w+) is back/"],
                                  r"/lost (\w+)|(\w+) is back/"])
def test_an_instance_is_the_group_of_whichever_pattern_matched(tmp_path, text):
    rules = [{"match": {"text": "is back"}, "severity": "cleared"},
             {"match": {"kind": "ups:*"}, "severity": "major", "alarm": "power",
              "instance": {"text": text}}]
    doubted = [f"u{n} is back" for n in range(300)]
    events = [HEAD + "ups: " + each for each in [*doubted, "lost a1", "a2 is back", "a1 is back"]]
    decisions = run_rules(tmp_path, rules, events, quota={"rate": 0.001, "burst": 1})
    assert [each["reason"] for each in decisions[-2:]] == ["BUCKET_EMPTY", "ALARM_CLEAR"]
