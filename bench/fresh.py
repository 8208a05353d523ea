"""The headline rows on a second corpus, to which no code was tuned.

It has both forms of header, host names of several forms, lines of many sizes, vendors' formats,
and three shapes of JSON in one stream. Do not profile with it, or it stops being a check.
"""

import json
import random
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from bench.logs import EVENTS, HOSTS, VISITOR_ONE_IN, Corpus, headline_rows

FLOODER = "mx1.osl.example.net"

_WORDS = ("archive booking census dispatch export ledger member payroll quote roster sensor "
          "tariff voucher warehouse").split()
_NAMES = "ansible backup gitlab grafana jenkins oracle nagios www-data".split()

# A facility and level, a program, and a text.
_LINES = [
    (189, "ios", "{port}: %SEC-6-IPACCESSLOGP: list edge-in permitted tcp {ip}({port}) -> "
     "{ip}(22), {digit} packets"),
    (134, "filterlog", "{two},,,{big},igb{digit},match,pass,in,4,0x0,,{two},{port},0,DF,6,tcp,60,"
     "{ip},{ip},{port},443,0,S,{big},,65535,,mss;sackOK;TS"),
    (190, "fortigate", 'date=2027-03-09 time=11:{two}:{two} devname="fw-{word}" logid="0000000013" '
     'type="traffic" subtype="forward" level="notice" srcip={ip} dstip={ip} action="accept"'),
    (30, "dnsmasq", "reply {word}.example.net is {ip}"),
    (29, "openvpn", "{name}/{ip}:{port} Data Channel: using negotiated cipher 'AES-256-GCM'"),
    (22, "exim", "{hex}-000{two}x-Qa <= {name}@example.net H=({word}) [{ip}] P=esmtps S={big}"),
    (86, "sshd", "pam_unix(sshd:session): session opened for user {name}(uid={port}) by (uid=0)"),
    (30, "etcd", "store.index: compact {big}, took {two}.{port}ms"),
    (30, "hostapd", "wlan{digit}: STA {mac} WPA: pairwise key handshake completed (RSN)"),
    (134, "gunicorn", '{ip} - {name} [09/Mar/2027:11:{two}:{two} +0100] "POST /{word}/{uuid} '
     'HTTP/1.1" 201 {port} "-" "python-requests/2.31"'),
    (30, "mariadbd", "{big} [Note] InnoDB: Buffer pool(s) dump completed, {port} pages"),
    (30, "celery", "Task {word}.tasks.refresh[{uuid}] succeeded in 0.{big}s: None"),
    (30, "smartd", "Device: /dev/sd{hex} [SAT], SMART Usage Attribute: 194 changed from {two} to "
     "{two}"),
    (6, "kernel", "br-{hex}: port {two}(veth{hex}) entered forwarding state"),
    (28, "keepalived", "({word}_{digit}) advert from {ip} came {port} ms late, number {big}"),
    (27, "sssd", "Could not renew the ticket {hex} of {name}: no answer from {ip} in {port} ms"),
]
# A warning that comes round with each loop of the corpus would be one that repeats.
_FLOOD_LINES = [line for line in _LINES if line[0] % 8 > 4]


def _fill(rng: random.Random, text: str) -> str:
    makers: dict[str, Callable[[], object]] = {
        "big": lambda: rng.randrange(10 ** rng.randrange(3, 11)),
        "digit": lambda: rng.randrange(10), "two": lambda: rng.randrange(10, 60),
        "port": lambda: rng.randrange(1024, 65536), "hex": lambda: rng.randbytes(4).hex(),
        "ip": lambda: "10." + ".".join(str(rng.randrange(256)) for _ in range(3)),
        "mac": lambda: rng.randbytes(6).hex(":"), "uuid": lambda: rng.randbytes(16).hex("-", 4),
        "name": lambda: rng.choice(_NAMES), "word": lambda: rng.choice(_WORDS)}
    return re.sub(r"{(\w+)}", lambda found: str(makers[found[1]]()), text)


def _host(rng: random.Random) -> str:
    number = rng.randrange(HOSTS)
    word = _WORDS[number % len(_WORDS)]
    return (f"{word[:3]}{number:03}", f"{word}-{number}.osl.example.net",
            f"prod-{word}-node{number}", f"10.60.{number // 250}.{number % 250}")[number % 4]


def _line(rng: random.Random, host: str, priority: int, program: str, text: str) -> bytes:
    """About half the hosts write the older header."""
    header = (f"Mar  9 11:{{two}}:{{two}} {host} {program}[{{port}}]: " if len(host) % 2 else
              f"1 2027-03-09T10:{{two}}:{{two}}.{{two}}0Z {host} {program} "
              "{port} - - ")
    return _fill(rng, f"<{priority}>{header}{text}").encode()


@cache
def _syslog(flood: bool) -> list[bytes]:
    rng = random.Random(3)
    return [_line(rng, FLOODER, *rng.choice(_FLOOD_LINES)) if flood and i % 20 else
            _line(rng, _host(rng), *rng.choice(_LINES)) for i in range(EVENTS)]


@cache
def _guessed_recipients() -> list[bytes]:
    """One client tries addresses on a mail server."""
    rng = random.Random(3)
    lines = _syslog(True).copy()
    for i in (i for i in range(EVENTS) if i % 20):
        client = "{ip}" if i % VISITOR_ONE_IN == 1 else "198.51.100.23"
        lines[i] = _line(rng, FLOODER, 22, "postfix/smtpd", "NOQUEUE: reject: RCPT from unknown "
                         f"{client} 550 5.1.1 User unknown in local table; "
                         "from=<offers@example.com> to=<u{big}@example.net> proto=ESMTP")
    return lines


def _event(rng: random.Random) -> dict[str, object]:
    fill = partial(_fill, rng)
    host, text = _host(rng), fill(rng.choice(_LINES)[2])
    time = fill("2027-03-09T10:{two}:{two}.{two}0Z")
    shapes: list[dict[str, object]] = [
        {"@timestamp": time, "@version": "1", "message": text, "HOSTNAME": host, "level": "INFO",
         "logger_name": fill("net.example.{word}.Service"), "thread_name": fill("pool-2-{two}"),
         "level_value": 20000, "traceId": fill("{hex}" * 4)},
        {"version": "1.1", "host": host, "short_message": text, "level": 6,
         "timestamp": 1804588000 + rng.random() * 1000, "_container_id": fill("{hex}" * 8),
         "_container_name": fill("{word}_{digit}"), "_image_name": fill("{word}:2.{two}")},
        {"@timestamp": time, "host": {"name": host, "ip": [fill("{ip}")]},
         "event": {"dataset": "system.process", "action": "process_started", "kind": "event"},
         "process": {"pid": rng.randrange(32768), "name": fill("{word}"),
                     "args": [fill("/opt/{word}/run"), "--id", fill("{uuid}")]},
         "user": {"name": fill("{name}")}, "ecs": {"version": "8.11.0"}}]
    return rng.choice(shapes)


@cache
def _json() -> list[bytes]:
    rng = random.Random(3)
    return [json.dumps(_event(rng), separators=(",", ":")).encode() for _ in range(EVENTS)]


_CORPUS = Corpus(partial(_syslog, False), partial(_syslog, True), _guessed_recipients, _json,
                 FLOODER)

ROWS = [replace(row, name=f"fresh-{row.name}", title=f"Second corpus: {row.title}",
                contenders=row.contenders[:2]) for row in headline_rows(_CORPUS)]
