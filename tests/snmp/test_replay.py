"""Held-back traps, sent on later."""

from support.network import free_port, send_udp
from support.programs import DATA, needs_data, weir


@needs_data
def test_replayed_trap_is_what_would_have_been_forwarded(relay, collector):
    port, sink = free_port(), collector("udp")
    running = relay(f"udp://127.0.0.1:{port}", format="snmp",
                    outputs=[{"to": sink.url, "announcements": False}],
                    quota={"rate": 0.0001, "burst": 1})
    send_udp(port, [(DATA / "snmp/puresnmp-v2c-1.bin").read_bytes()] * 5, sender="127.0.0.7")
    running.wait_for_received(5)
    assert running.counted("rejected") == 4
    running.ctl("reload")
    weir("spool", "replay", "-c", running.config)
    assert sink.wait_for(5) == sink.events[:1] * 5
    assert sink.events[0].endswith(bytes([127, 0, 0, 7]))
