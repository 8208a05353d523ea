"""Level words and key=value pairs in lines that have no PRI."""

from support.reading import NOW, SECONDS, check, read, times_of

DAY = "2026-09-21 14:13:20"

LEVELS = {
    "critical": [
        "FATAL disk gone", f"{DAY}.084 FATAL [w-2] a.Pay - gone",
        f"{DAY},084 [main] FATAL a.Pay - x",
        f"{DAY},084 - shop - CRITICAL - gone", "CRITICAL:root:gone", "panic: runtime error",
        "fatal error: all goroutines are asleep", "F0921 14:13:20.123456 1 main.go:7] gone",
        "2026/09/21 14:13:20 [emerg] 1#1: bind failed", "level=crit msg=gone",
        "[Mon Sep 21 14:13:20.123456 2026] [core:crit] [pid 7] gone", "[14:13:20 FTL] gone",
        f"F, [{NOW} #7] FATAL -- : gone", f"[{DAY}] production.CRITICAL: gone", "FATA[0000] gone",
        f"{NOW}\tfatal\tpay/main.go:7\tgone", "crit: Shop.Pay[0]", f"{DAY}|FATAL|a.Pay|gone",
        f"{DAY} UTC [77] PANIC:  could not write", "\033[31mFATAL\033[0m gone",
        "[21-Sep-2026 14:13:20 UTC] PHP Fatal error:  gone", f"{DAY} FATAL: gone",
        "May  6 07:08:09 web-1 pay[7]: FATAL gone", f"{NOW} fatal gone", f"{DAY} CRITICAL gone",
        f'time="{NOW}" level=fatal msg="gone"'],
    "minor": [
        "[error] no such file", "E0102 15:04:05.123456 1 a.go:7] x", f"[{NOW}][WARN ][o.e.Node] x",
        f"{NOW} 0 [Warning] [MY-010068] x", "Error: no such file", "fail: Shop.Pay[0]",
        f"{DAY}.123  WARN 7 --- [main] a.B : x", "WARNING FATAL is a word", "ERROR: FATAL: x"],
    "info": [
        "the disk had a FATAL error", "Fatal flaws were not found", "Critical section entered",
        "3 FATAL errors were ignored", f"{DAY} INFO [main] FATAL is a word", "[Critical Path] x",
        f"{DAY} [alert] INFO sent", "GET /panic HTTP/1.1", "\tFATAL in a trace", "Alert sent",
        "Suricata: Alert - TLS invalid", "May  6 07:08:09 h Alert: scan", "alert: port scan",
        f"{DAY} critical section entered", f"{DAY} Error rate is low",
        'level=info msg="level=fatal FATAL"', "user=bob searched=FATAL", "F0921 is a part number",
        "<14>May  6 07:08:09 h app: FATAL gone", "<14>May  6 07:08:09 h app: level=fatal msg=x",
        "May  6 07:08:09 h app: user said: FATAL", "high load", "Clear skies: none",
        "May  6 07:08:09 h app: critical battery check passed", f"{DAY} INFO - FATAL - x",
        '192.0.2.1 - - [21/Sep/2026:14:13:20 +0000] "GET /FATAL" 200',
        '192.0.2.1 - FATAL [21/Sep/2026:14:13:20 +0000] "GET /" 401'],
}


def test_a_level_word_counts_only_before_the_message(tmp_path):
    cases = [(line, severity) for severity, lines in LEVELS.items() for line in lines]
    alone = [case for case in cases if not case[0].startswith("<")]
    for format, lines in [("syslog", cases), ("json", [({"log": a}, b) for a, b in alone])]:
        spaced = [each for line, _ in lines for each in ("<14>May  6 07:08:09 h a: x", line)]
        decisions = read(tmp_path, spaced, format=format)[1::2]
        assert [(line, decision["severity"])
                for (line, severity), decision in zip(lines, decisions, strict=True)
                if decision["severity"] != severity] == []


def test_a_kind_is_made_of_values(tmp_path):
    head = "<14>May  6 07:08:09 h app: "
    check(tmp_path, [(head + text, "h", "app" + kind, severity) for text, kind, severity in [
        ('level=info msg="cache 7 is warm" pod=cart', ":cache-is-warm", "info"),
        ("src=192.0.2.1 dst=192.0.2.2 user=ada action=deny", ":deny", "info"),
        ("src=192.0.2.1, user=bob, action=Log In, severity=High", ":Log In", "major"),
        ("id=7|type=ips|signature='Port scan'", ":Port scan:ips", "info"),
        ('action=save msg="said \\"hi\\" twice" x=1', ":save:said-hi-twice", "info"),
        ("pid=7 uid=0 connection was lost", ":connection-was-lost", "info"),
        ("cpu=7 memory=12", "", "info"),
        *[(f"{'k' * size}=1 severity=critical msg=full", ":full", "critical")
          for size in (31, 32, 33, 47)],
        ("zone=a is the only pair", ":zone-a-is-the-only-pair", "info")]])


def test_time(tmp_path):
    lines = [f"level=info ts={NOW} msg=x", f"level=info msg=x time={NOW}", f"{NOW} stdout F x",
             f"{NOW}\tINFO\tx", f"[{DAY}] app.INFO: x", f"{DAY}|INFO|x", f"INFO [{DAY},000] x",
             "I0921 14:13:20.000000 1 a.go:7] x", f"I, [{NOW} #7]  INFO -- : x",
             '192.0.2.1 - - [21/Sep/2026:14:13:20 +0000] "GET /" 200']
    assert [line for line, time in zip(lines, times_of(tmp_path, lines), strict=True)
            if time != SECONDS] == []
