"""The admin address, and how the relay starts."""

import json
import re
import socket

import pytest
from support.logs import line, stream
from support.network import free_port, send_tcp
from support.programs import ROOT, weir


@pytest.fixture
def simple(relay, collector):
    def make(**options):
        port = free_port()
        return port, relay(f"tcp://127.0.0.1:{port}", collector().url, **options)
    return make


def test_metrics_are_well_formed_bounded_and_documented(simple):
    port, running = simple(format="json")
    hosts = ['a"} 1\nweir_fake{x="', "b\\", "\x1b[2J"] + [f"host-{n}" for n in range(500)]
    send_tcp(port, stream(json.dumps({"asset_id": host}).encode() for host in hosts))
    running.wait_for_received(len(hosts))
    text = running.get("/metrics")[1]
    label = r'\w+="(?:[^"\\\n]|\\["\\])*"'
    for sample in (each for each in text.splitlines() if not each.startswith("#")):
        assert re.fullmatch(rf"weir_\w+\{{{label}(,{label})*\}} [\d.e+-]+", sample)
    assert text.count("weir_source_baseline_rate{") == 20 and "\x1b" not in text
    assert running.metric("weir_decision_seconds_count") == len(hosts)
    reference = (ROOT / "docs/monitoring.md").read_text()
    for name in re.findall(r"# TYPE (\w+)", text) + re.findall(r'reason="(\w+)"', text):
        assert f"`{name}`" in reference


def test_network_side_takes_no_commands_and_no_foreign_names(simple):
    port, running = simple()
    send_tcp(port, stream([line(0)]))
    running.wait_for_received(1)
    assert running.get("/healthz")[0] == 200 and running.get("/nothing")[0] == 404
    assert json.loads(running.get("/api/status")[1])["pipelines"][0]["received"] == 1
    assert running.get("/api/forget?source=web-1", data=b"")[0] == 403
    assert running.get("/api/sources", {"Host": "rebound.example"})[0] == 403


def test_a_foreign_page_cannot_probe_the_api(simple):
    """A browser hides the answer, but not whether it is an error, or how long it takes."""
    _, running = simple()
    for site, status in {"cross-site": 403, "same-site": 403, "same-origin": 200,
                         "none": 200}.items():
        headers = {"Sec-Fetch-Site": site}
        assert running.get("/api/sources?search=db", headers)[0] == status
        assert running.get("/", headers)[0] == 200


def test_token(simple, tmp_path):
    (tmp_path / "token").write_text("0123456789abcdef\r\n")
    _, running = simple(start=False)
    running.settings["admin"] = {"listen": running.settings["admin"],
                                 "token_file": str(tmp_path / "token")}
    running.start()
    assert running.get("/metrics")[0] == running.get("/metrics", {"Authorization": "Bearer x"})[0] \
        == 401
    assert running.get("/metrics", {"Authorization": "Bearer 0123456789abcdef"})[0] == 200


@pytest.mark.parametrize("scheme", ["tcp", "udp", "admin"])
def test_port_in_use_is_named(relay, tmp_path, scheme):
    port = free_port()
    config = tmp_path / "weir.yaml"
    config.write_text(json.dumps({
        "state_dir": str(tmp_path / "state"),
        "admin": f"127.0.0.1:{port if scheme == 'admin' else free_port()}",
        "pipelines": {"logs": {
            "inputs": [{"from": "-" if scheme == "admin" else f"{scheme}://127.0.0.1:{port}"}],
            "outputs": [{"to": "-"}]}}}))
    with socket.socket(type=socket.SOCK_DGRAM if scheme == "udp" else socket.SOCK_STREAM) as other:
        other.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        other.bind(("127.0.0.1", port))
        if scheme != "udp":
            other.listen()
        error = weir("run", "-c", config, status=1, input="").stderr
    assert f"127.0.0.1:{port}: Address already in use" in error
