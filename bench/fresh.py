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

FLOODER = "ns2.ams.example.org"

_WORDS = ("atlas basket catalog delivery fleet gateway invoice media notify pricing review "
          "ticket vault").split()
_NAMES = "admin deploy monitor nobody puppet redis rundeck zabbix".split()

# A facility and level, a program, and a text.
_LINES = [
    (166, "asa", "%ASA-6-302014: Teardown TCP connection {big} for outside:{ip}/{port} to "
     "inside:{ip}/443 duration 0:0{digit}:{two} bytes {big} TCP FINs"),
    (14, "srx", "RT_FLOW_SESSION_CLOSE: session closed idle Timeout: {ip}/{port}->{ip}/123 "
     "junos-ntp {ip}/{port}->{ip}/123 17 trust-out trust untrust {big} 1({two}) 1({two}) {two}"),
    (78, "CRON", "({name}) CMD (/usr/local/sbin/{word}-rotate --keep {digit} >/dev/null 2>&1)"),
    (30, "dhcpd", "DHCPACK on {ip} to {mac} ({word}-{two}) via vlan{two}"),
    (30, "chronyd", "Selected source {ip} (time{digit}.example.org), offset 0.000{port} seconds"),
    (22, "dovecot", "imap({name})<{port}><{hex}>: Disconnected: Connection closed (IDLE running "
     "for 0.{two} + waiting input for {port}.{two} secs) in={port} out={big}"),
    (134, "squid", "{big}.{two}0 {port} {ip} TCP_TUNNEL/200 {big} CONNECT {word}.example.com:443 - "
     "HIER_DIRECT/{ip} -"),
    (30, "kubelet", 'I0214 09:{two}:{two}.{port} {port} reconciler.go:{two}] "Volume detached for '
     'volume" volumeName="{word}-data" pod="{word}/{word}-{hex}" podUID="{uuid}"'),
    (30, "traefik", "level=info entryPoint=web router={word}@file status=200 took={two}ms "
     "client={ip} request={uuid}"),
    (134, "tomcat", "INFO [http-nio-8080-exec-{two}] org.example.{word}.Controller - Saved {word} "
     "{big} for customer {big} in {two} ms"),
    (29, "redis-server", "{port}:M Background saving terminated with success"),
    (30, "rabbitmq", "accepting AMQP connection <0.{port}.{digit}> ({ip}:{port} -> {ip}:5672)"),
    (85, "sudo", "{name} : PWD=/srv/{word} ; USER=root ; COMMAND=/bin/systemctl reload {word}"),
    (6, "kernel", "XFS (dm-{digit}): Ending clean mount"),
    (28, "multipathd", "mpath{digit}: sd{hex} - tur checker timed out after {port} ms, {big} I/Os"),
    (27, "php-fpm", "[pool {word}] child {port} exited on signal 11 after {big}.{two} seconds"),
]
# A warning that comes round with each loop of the corpus would be one that repeats.
_FLOOD_LINES = [line for line in _LINES if line[0] % 8 > 4]


def _fill(rng: random.Random, text: str) -> str:
    makers: dict[str, Callable[[], object]] = {
        "big": lambda: rng.randrange(10 ** rng.randrange(3, 11)),
        "digit": lambda: rng.randrange(10), "two": lambda: rng.randrange(10, 60),
        "port": lambda: rng.randrange(1024, 65536), "hex": lambda: rng.randbytes(4).hex(),
        "ip": lambda: "100." + ".".join(str(rng.randrange(64, 128)) for _ in range(3)),
        "mac": lambda: rng.randbytes(6).hex(":"), "uuid": lambda: rng.randbytes(16).hex("-", 4),
        "name": lambda: rng.choice(_NAMES), "word": lambda: rng.choice(_WORDS)}
    return re.sub(r"{(\w+)}", lambda found: str(makers[found[1]]()), text)


def _host(rng: random.Random) -> str:
    number = rng.randrange(HOSTS)
    word = _WORDS[number % len(_WORDS)]
    return (f"{word}-{number}", f"{word}{number}.ams.example.org",
            f"ip-10-40-{number // 200}-{number % 200}")[number % 3]


def _line(rng: random.Random, host: str, priority: int, program: str, text: str) -> bytes:
    """About half the hosts write the older header."""
    header = (f"Feb 14 09:{{two}}:{{two}} {host} {program}[{{port}}]: " if len(host) % 2 else
              f"1 2027-02-14T09:{{two}}:{{two}}.{{two}}{{two}}{{two}}-05:00 {host} {program} "
              "{port} - - ")
    return _fill(rng, f"<{priority}>{header}{text}").encode()


@cache
def _syslog(flood: bool) -> list[bytes]:
    rng = random.Random(3)
    return [_line(rng, FLOODER, *rng.choice(_FLOOD_LINES)) if flood and i % 20 else
            _line(rng, _host(rng), *rng.choice(_LINES)) for i in range(EVENTS)]


@cache
def _random_names() -> list[bytes]:
    """One client asks a name server for names that do not exist."""
    rng = random.Random(3)
    lines = _syslog(True).copy()
    for i in (i for i in range(EVENTS) if i % 20):
        client = "{ip}" if i % VISITOR_ONE_IN == 1 else "203.0.113.58"
        lines[i] = _line(rng, FLOODER, 30, "named", f"client @0x7f{{hex}} {client}#{{port}}: view "
                         "external: query: x{big}.shop.example.org IN A +E(0)K (192.0.2.53)")
    return lines


def _event(rng: random.Random) -> dict[str, object]:
    fill = partial(_fill, rng)
    host, text = _host(rng), fill(rng.choice(_LINES)[2])
    time = fill("2027-02-14T14:{two}:{two}.{two}{two}{two}Z")
    shapes: list[dict[str, object]] = [
        {"level": 30, "time": 1802614000000 + rng.randrange(10 ** 6), "pid": rng.randrange(32768),
         "hostname": host, "reqId": fill("{uuid}"), "responseTime": rng.random() * 100,
         "req": {"method": "GET", "url": fill("/{word}/{big}"), "remoteAddress": fill("{ip}")},
         "res": {"statusCode": 200}, "msg": "request completed"},
        {"__REALTIME_TIMESTAMP": fill("18026140{port}{port}"), "_BOOT_ID": fill("{hex}" * 4),
         "PRIORITY": "6", "SYSLOG_FACILITY": "3", "SYSLOG_IDENTIFIER": fill("{word}"),
         "_PID": fill("{port}"), "_SYSTEMD_UNIT": fill("{word}.service"), "_HOSTNAME": host,
         "MESSAGE": text},
        {"timestamp": time, "flow_id": rng.randrange(10 ** 15), "event_type": "dns", "host": host,
         "src_ip": fill("{ip}"), "src_port": rng.randrange(65536), "dest_ip": fill("{ip}"),
         "dest_port": 53, "proto": "UDP", "community_id": fill("1:{hex}{hex}{hex}="),
         "dns": {"type": "query", "id": rng.randrange(65536), "rrtype": rng.choice(["A", "AAAA"]),
                 "rrname": fill("{word}.{word}.example.com"), "tx_id": 0}}]
    return rng.choice(shapes)


@cache
def _json() -> list[bytes]:
    rng = random.Random(3)
    return [json.dumps(_event(rng), separators=(",", ":")).encode() for _ in range(EVENTS)]


_CORPUS = Corpus(partial(_syslog, False), partial(_syslog, True), _random_names, _json, FLOODER)

ROWS = [replace(row, name=f"fresh-{row.name}", title=f"Second corpus: {row.title}",
                contenders=row.contenders[:2]) for row in headline_rows(_CORPUS)]
