"""Host, kind and severity of syslog as devices send it."""

import re
from collections import defaultdict

import pytest
from support.programs import DATA, decide, needs_data

HEAD = "May  6 07:08:09 dev-1 "
PAN = "1,2026/05/06 07:08:09,0071,THREAT,spyware," + "x," * 26 + '"a,""b""",Zeus(13),any,'


@pytest.mark.parametrize("message, kind, severity", [
    (f"<8>{HEAD}app[1]: disk 3 failed", "app:disk-failed", "critical"),
    (f"<10>{HEAD}app: x", "app:x", "major"),
    (f"<12>{HEAD}app: x", "app:x", "minor"),
    ("<13>1 - dev-1 app 1 LOGIN - anything", "app:LOGIN", "info"),
    ("<190>17: 16: May  6 07:08:09.306: %SEC-6-X: y", "SEC-6-X", "info"),
    (f"<190>{HEAD}%ENV-1-FAN_FAILED: tray 2", "ENV-1-FAN_FAILED", "critical"),
    (f"<162>{HEAD}: %ASA-2-106001: Inbound TCP connection denied", "ASA-2-106001", "minor"),
    (f"<161>{HEAD}: %ASA-1-105005: Lost Failover communications", "ASA-1-105005", "critical"),
    (f"<190>{HEAD}%%01SRM/2/FAN(l)[7]:x", "SRM/2/FAN", "major"),
    (f"<14>{HEAD}CEF:0|A\\|B|IPS|1|77|Worm|8|src=1", "A\\|B:IPS:77", "major"),
    (f"<14>{HEAD}CEF:0|A|IPS|1|77|Worm|Very-High|", "A:IPS:77", "critical"),
    (f"<14>{HEAD}LEEF:2.0|A|IPS|1|77|^|a=1^sev=9^b=2", "A:IPS:77", "critical"),
    ('<189>date=2026-05-06 time=07:08:09 logid="0419016384" level="alert"',
     "fortinet:0419016384", "critical"),
    (f"<14>{HEAD}{PAN}high,x", "pan:THREAT:spyware:Zeus(13)", "major"),
    (f"<14>{HEAD}{PAN}low,x", "pan:THREAT:spyware:Zeus(13)", "info"),
    (f"<14>{HEAD}RT_IDP: IDP_ATTACK_LOG_EVENT: threat-severity=HIGH",
     "RT_IDP:IDP_ATTACK_LOG_EVENT", "major"),
    (f'<14>{HEAD}suricata[1]: {{"flow_id":1,"event_type":"alert",'
     '"alert":{"signature_id":9,"severity":1}}', "suricata:alert:9", "major"),
    (f'<14>{HEAD}nxlog: {{"EventID":1102,"Channel":"Security"}}', "nxlog:Security:1102", "major"),
    (f"<187>{HEAD}%LINK-3-UPDOWN: Interface Gi1, changed state to up", "LINK-3-UPDOWN", "cleared"),
])
def test_kind_and_severity(tmp_path, message, kind, severity):
    (tmp_path / "log").write_text(message)
    decision, = decide(tmp_path / "log")
    assert (decision["kind"], decision["severity"]) == (kind, severity)


# An independent reading of the headers that the two RFCs define.
NAME = r"([A-Za-z0-9][\w.-]*)"
BSD = r"[A-Z][a-z]{2} [ \d]?\d \d\d:\d\d:\d\d"
ISO = r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)"
WELL_FORMED = re.compile(rf"(?:<\d+>)?(?:1 {ISO}| ?{BSD}(?! \d{{4}} )|{ISO}) +{NAME} ")

# Model-labelled: the hosts of all other lines, in order, for each file that has such lines.
OTHER_HOSTS = {
    "fortinet.log": {"napalm": ["fw01"] * 2, "sc4s": ["Nosey", None]},
    "huawei.log": ["my-awesome-huawei-switch"] * 2,
    "ios.log": ["router1", "NetAuto_CSRv-03", "test-switch1", "NetAuto_CSRv-03", "test-switch1",
                "router1", "router1", "test-ztp", "test-ztp", "test-ztp"],
    "iosxr.log": ["vmx01", "vmx01", "xrv", "gw2.acy1", "gw1.dev1", "gw1.acy1", "gw3.frc1",
                  "device3"],
    "nxos.log": ["nexus-switch", "sw01.test", "nexus-switch", "nexus-switch", "nexus-switch",
                 "switch01", "sw01.pdx01"],
    "opengear.log": ["ztp-tankstelle_1-ts"] * 5,
    "checkpoint.log": [None],
    "checkpoint_logexporter.log": [None, "xxxx-xxxx", "abc", "gw-8be69c", "gw-02bd87",
                                   *["gw-313a04"] * 6, *["nevis2-backup-mlm"] * 2],
    "cisco.log": [None, "hostname", "devicename", None],
    "cisco_asa.log": [None, None],
    "cisco_ios.log": ["xxxxx", None, "apic1", "HOST_NAME"],
    "cisco_ucm.log": [None, None, "cucm-pub", None],
    "citrix.log": ["netscaler", None, "DC-NS02", None, "Citrix"],
    "hpe.log": [None, "host"],
    "juniper.log": [None] * 4,
    "netapp.log": ["host", "cluster-01"],
    "other-vendors.log": ["AirWatch", None, "192.168.1.1", None, None, None, "xxyy1234/xxyy1234",
                          None],
    "palo_alto.log": [None],
    "pfsense.log": [None, None],
    "prisma.log": ["172.20.75.186"],
    "spectracom.log": [None] * 3,
    "symantec.log": [None, None],
    "ubiquiti.log": ["US8P60,18e8294876c3,v4.0.66.10832", "US24P250,f09fc26f4419,v4.0.54.10625",
                     "U7PG2,788a2056b181,v4.0.66.10832"],
    "unifi-cef.log": [None, None],
}


@needs_data
def test_no_real_line_loses_its_host_or_gains_one():
    for path in sorted(DATA.glob("syslog/**/*.log")):
        lines = [line for line in path.read_text().split("\n") if line.strip()]
        others = []
        for line, decision in zip(lines, decide(path), strict=True):
            match = WELL_FORMED.match(line)
            if not match:
                others.append(decision["host"])
            elif match[1] != "user.info":  # BusyBox's facility and level, before the host
                assert decision["host"] == match[1], line
        expected = OTHER_HOSTS.get(path.name, [])
        assert others == (expected[path.parent.name] if isinstance(expected, dict) else expected), \
            path


@needs_data
def test_one_template_is_one_kind_and_no_two_merge():
    templates = [
        r"Invalid user (?!user )\S+ from", r"Failed password for (?!invalid)\S+ from",
        r"Failed password for invalid user (?!user )\S+ from", r"Accepted password for",
        r"Accepted publickey for", r"Connection closed by .* \[preauth", r"New session \d+ of",
        r"Removed session", r"pam_unix\(cron:session\): session opened",
        r"pam_unix\(cron:session\): session closed", r"pam_unix\(sshd:session\): session opened",
        r"pam_unix\(sshd:auth\): authentication failure", r"Did not receive identification"]
    path = DATA / "syslog/elastic-auth.log"
    kinds = defaultdict(set)
    for line, decision in zip(path.read_text().splitlines(), decide(path), strict=True):
        for template in templates:
            if re.match(template, line.split(": ", 1)[1]):
                kinds[template].add(decision["kind"])
    assert [len(kinds[template]) for template in templates] == [1] * len(templates)
    assert len(set.union(*kinds.values())) == len(templates)
