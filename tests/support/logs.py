"""Numbered syslog events, so that both ends of a relay can be compared."""

INFO, MINOR, MAJOR, CRITICAL = 30, 28, 26, 25


def line(n, host="web-1", pri=INFO, text="request served"):
    return f"<{pri}>May  6 07:08:09 {host} app[7]: {text} seq={n}".encode()


def lines(count, start=0, **options):
    return [line(n, **options) for n in range(start, start + count)]


def stream(events):
    return b"".join(event + b"\n" for event in events)


def without_announcements(events):
    return [event for event in events if b" weir - " not in event]
