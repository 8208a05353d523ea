"""curl and syslog-ng's http() in front of weir."""

import gzip
import json
import os
import socket
import subprocess

import pytest
from support.logs import lines, stream
from support.network import free_port
from support.programs import PEERS, run, wait_until
from support.web import ndjson
from transport.spooled import rejected


def curl(url, *options):
    """Returns the status, which is 0 if none came."""
    result = run("curl", "--disable", "--silent", "--noproxy", "*", "--output", os.devnull,
                 "--write-out", "%{http_code}", *options, url)
    return int(result.stdout)


def test_curl(relay, collector, tmp_path):
    url, out, sent = f"http://127.0.0.1:{free_port()}", collector(), ndjson([{"n": 1}] * 150000)
    relay(url, out.url, format="json", adaptive=False)
    (tmp_path / "plain").write_bytes(sent)  # large enough for Expect: 100-continue
    (tmp_path / "packed").write_bytes(gzip.compress(b'[{"n": 2}]'))
    assert curl(url, "--data-binary", f"@{tmp_path}/plain") == 200
    assert curl(url, "--data-binary", f"@{tmp_path}/packed", "-H", "Content-Encoding: gzip",
                "-H", "Transfer-Encoding: chunked") == 200
    assert curl(f"{url}/services/collector", "--http1.0", "-d", '{"event": "x"}') == 200
    assert curl(f"{url}/services/collector/health", "--head") == 200
    out.wait_for(150002)
    assert out.raw == sent + b'{"n": 2}\n{"event": "x"}\n'


@pytest.mark.threaded
def test_curl_over_https_through_a_renewal(relay, collector, authority, other_authority, server):
    url = f"https://127.0.0.1:{free_port()}"
    keys = {"from": url, "max_body_size": "1KiB",
            "tls": {**server, "ca_file": authority.ca_file, "sender": "certificate"}}
    running = relay(inputs=[keys], to=collector().url, format="json", key=["sender"],
                    quota={"rate": 0.001, "burst": 1}, adaptive=False)

    def send(trusted, identity, *options, body="{}{}"):
        own = ["--cert", identity["cert_file"], "--key", identity["key_file"]] if identity else []
        return curl(url, "--cacert", trusted.ca_file, *own, *options, "-d", body)

    client = authority.issue("app-7")
    assert send(authority, client) == 200
    assert [each["source"] for each in rejected(running)] == ["app-7"]
    assert send(authority, None) == send(authority, other_authority.issue("stranger")) == 0
    assert send(authority, client, "-H", "Transfer-Encoding: chunked", body="{}" * 999) == 413
    keys["tls"].update(other_authority.issue("renewed"))
    running.config.write_text(json.dumps(running.settings))
    running.ctl("reload")
    assert (send(authority, client), send(other_authority, client)) == (0, 200)
    running.wait_for_received(4)


def test_failed_handshakes_are_counted_and_logged(relay, collector, authority, other_authority,
                                                  server):
    port = free_port()
    url, trust = f"https://127.0.0.1:{port}", ["--cacert", authority.ca_file]
    running = relay(inputs=[{"from": url, "tls": {**server, "ca_file": authority.ca_file}}],
                    to=collector().url)
    known, stranger = authority.issue("app-7"), other_authority.issue("stranger")
    with authority.client(known).wrap_socket(socket.create_connection(("127.0.0.1", port)),
                                             server_hostname="localhost") as without_a_request:
        without_a_request.unwrap()
    for identity, status in [(known, 200), (stranger, 0)]:
        assert curl(url, *trust, "--cert", identity["cert_file"], "--key", identity["key_file"],
                    "-d", "x") == status
    wait_until(lambda: running.logged("sender_refused"), "a refusal")
    assert "certificate is not accepted" in running.logged("sender_refused")[0]["why"]
    assert curl(url, *trust, "-d", "x") == curl(f"http://127.0.0.1:{port}", "-d", "x") == 0
    wait_until(lambda: running.metric("weir_input_refused_total") >= 3, "three refusals")
    running.stop()
    assert len(running.logged("sender_refused")) == 3


@pytest.mark.parametrize("path, body", [
    ("/", 'body("$MSG")'),
    ("/services/collector/event", """body('{"host":"edge","event":"$MSG"}')""")])
def test_syslog_ng(relay, collector, tmp_path, path, body):
    url, out, sent = f"http://127.0.0.1:{free_port()}", collector(), lines(3000)
    (tmp_path / "token").write_text("secret")
    (tmp_path / "log").write_bytes(stream(sent))
    running = relay(inputs=[{"from": url, "tokens": {"edge": {"file": str(tmp_path / "token")}}}],
                    to=out.url, format="syslog", adaptive=False, quota={"rate": 1, "burst": 1000})
    (tmp_path / "conf").write_text(f"""@version: 3.38
        log {{ source {{ file("{tmp_path}/log" flags(no-parse) log-iw-size(1000)); }};
               destination {{ http(url("{url}{path}") method("POST") {body} batch-lines(250)
                                   batch-timeout(50) headers("Authorization: Splunk secret")); }};
               flags(flow-control); }};""")
    libraries = PEERS / "lib/syslog-ng"
    with subprocess.Popen(
            [PEERS / "sbin/syslog-ng", "-F", "--no-caps", "--module-path", libraries / "3.38",
             "-f", tmp_path / "conf", "-R", tmp_path / "persist", "-p", tmp_path / "pid",
             "-c", "control"], cwd=tmp_path, env={"LD_LIBRARY_PATH": str(libraries)}) as peer:
        try:
            running.wait_for_received(len(sent))
        finally:
            peer.terminate()
    stored = rejected(running, running.counted("rejected"))
    arrived = out.wait_for(len(sent) - len(stored))
    assert len(stored) > 1900
    assert sorted(arrived + [each["payload"].encode() for each in stored]) == sorted(sent)
