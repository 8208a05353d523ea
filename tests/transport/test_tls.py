"""TLS in and out, against Python's ssl, rsyslog and weir itself."""

import socket
import ssl
import subprocess
import sysconfig
from pathlib import Path

import pytest
from support.logs import line, lines, stream
from support.network import free_port, send_tcp
from support.programs import PATIENCE, PEERS, wait_until, weir


def connect(port, context):
    return context.wrap_socket(socket.create_connection(("127.0.0.1", port)),
                               server_hostname="localhost")


def tls_input(port, **tls):
    return [{"from": f"tls://127.0.0.1:{port}", "tls": tls}]


def tls_output(port, **tls):
    return [{"to": f"tls://127.0.0.1:{port}", "framing": "octet-counted", "tls": tls}]


def refusals(running, count):
    wait_until(lambda: len(running.logged("sender_refused")) >= count, "a refusal")
    return [each["why"] for each in running.logged("sender_refused")]


@pytest.fixture
def rsyslog(tmp_path, authority):
    """Starts rsyslog with a certificate, an input's module and an action; returns its port."""
    started = []

    def start(identity, module, action):
        port = free_port()
        config = tmp_path / f"rsyslog{port}.conf"
        config.write_text(f"""
            global(net.enableDNS="off" workDirectory="{tmp_path}"
                   defaultNetstreamDriverCAFile="{authority.ca_file}"
                   defaultNetstreamDriverCertFile="{identity['cert_file']}"
                   defaultNetstreamDriverKeyFile="{identity['key_file']}")
            module(load="imtcp" {module})
            template(name="raw" type="string" string="%rawmsg%\\n")
            ruleset(name="only") {{ {action} }}
            input(type="imtcp" address="127.0.0.1" port="{port}" ruleset="only")""")
        modules = PEERS / "lib" / sysconfig.get_config_var("MULTIARCH") / "rsyslog"
        started.append(subprocess.Popen([PEERS / "sbin/rsyslogd", "-n", "-iNONE", "-M", modules,
                                         "-f", config]))
        listening = f"0100007F:{port:04X} 00000000:0000 0A"
        wait_until(lambda: listening in Path("/proc/net/tcp").read_text())
        return port

    yield start
    for process in started:
        process.terminate()
        process.wait()


def test_between_two_rsyslogs(relay, rsyslog, authority, server, tmp_path):
    path, port, trust = tmp_path / "siem.log", free_port(), {"ca_file": authority.ca_file}
    path.touch()
    siem = rsyslog(server, 'streamDriver.name="ossl" streamDriver.mode="1" '
                   'streamDriver.authMode="x509/name" permittedPeer="relay"',
                   f'action(type="omfile" file="{path}" template="raw")')
    running = relay(inputs=tls_input(port, **server, **trust, sender="certificate"),
                    outputs=tls_output(siem, **authority.issue("relay", "DNS:relay"), **trust))
    front = rsyslog(authority.issue("branch-7"), "",
                    f'action(type="omfwd" target="127.0.0.1" port="{port}" protocol="tcp" '
                    'TCP_Framing="octet-counted" streamDriver="ossl" streamDriverMode="1" '
                    'streamDriverAuthMode="x509/name" streamDriverPermittedPeers="localhost")')
    send_tcp(front, stream(lines(1000)))
    wait_until(lambda: path.read_bytes().count(b"\n") >= 1000)
    assert sorted(path.read_bytes().splitlines()) == sorted(lines(1000))
    wait_until(lambda: "branch-7/web-1" in running.ctl("sources"))


@pytest.mark.threaded
def test_a_long_stream_survives_being_pushed_back(relay, collector, authority, server):
    sink, first, second = collector(), free_port(), free_port()
    events = lines(3000, text="x" * 3000)
    relay(inputs=tls_input(second, **server), adaptive=False,
          outputs=[{"to": sink.url, "max_queue_size": "64KiB"}])
    relay(inputs=tls_input(first, **server), adaptive=False,
          outputs=tls_output(second, ca_file=authority.ca_file))
    with socket.create_connection(("127.0.0.1", first)) as stalled:
        stalled.sendall(b"\x16\x03\x01")
        with connect(first, authority.client()) as client:
            client.sendall(stream(events))
    assert sink.wait_for(len(events)) == events


def test_clients_need_a_usable_certificate(relay, collector, authority, other_authority, server):
    sink, port = collector(), free_port()
    running = relay(to=sink.url, inputs=tls_input(port, **server, ca_file=authority.ca_file,
                                                  sender="certificate"))
    nameless = authority.issue("two words", "IP:127.0.0.1")
    for n, (identity, why) in enumerate([(None, "did not return a certificate"),
                                         (other_authority.issue("stranger"), "not accepted"),
                                         (nameless, "needs a common name")]):
        with connect(port, authority.client(identity)):
            assert why in refusals(running, n + 1)[n]
    send_tcp(port, stream(lines(1)))
    assert "handshake failed" in refusals(running, 4)[3]
    context = authority.client(authority.issue("two words", "DNS:edge.example"))
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    with connect(port, context) as client:
        client.sendall(line(7))
    assert sink.wait_for(1) == [line(7)]
    wait_until(lambda: "edge.example/web-1" in running.ctl("sources"))


def test_servers_are_verified(relay, collector, authority):
    sink, port, front = collector(), free_port(), free_port()
    trust = {"ca_file": authority.ca_file}
    relay(to=sink.url, inputs=tls_input(port, **authority.issue("siem", "DNS:siem.example")))
    cases = {"system": {}, "address": trust, "name": {**trust, "server_name": "other.example"},
             "right": {**trust, "server_name": "siem.example"}, "blind": {"verify": False}}
    running = relay(f"tcp://127.0.0.1:{front}", outputs=[
        {**tls_output(port, **tls)[0], "name": name} for name, tls in cases.items()])
    send_tcp(front, stream(lines(1)))
    for why in "unable to get local issuer", "IP address mismatch", "hostname mismatch":
        wait_until(lambda: why in str(running.logged("output_down")), why)
    assert sink.wait_for(2) == lines(1) * 2


def test_events_wait_while_the_server_refuses_weir(relay, collector, authority, server):
    sink, port, front = collector(), free_port(), free_port()
    strict = relay(to=sink.url, inputs=tls_input(port, **server, ca_file=authority.ca_file))
    running = relay(f"tcp://127.0.0.1:{front}", outputs=tls_output(port, ca_file=authority.ca_file))
    send_tcp(front, stream(lines(10)))
    running.wait_for_received(10)
    refusals(strict, 3)
    strict.stop()
    relay(to=sink.url, inputs=tls_input(port, **server))
    assert sink.wait_for(10) == lines(10)


def test_what_a_server_leaves_unread_after_its_goodbye_comes_again(relay, authority, server):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(server["cert_file"], server["key_file"])
    port, siem, count = free_port(), free_port(), 5000
    with socket.create_server(("127.0.0.1", siem)) as listener:
        listener.settimeout(PATIENCE)
        running = relay(f"tcp://127.0.0.1:{port}", adaptive=False,
                        outputs=[{**tls_output(siem, ca_file=authority.ca_file)[0],
                                  "framing": "lf"}])
        with context.wrap_socket(listener.accept()[0], server_side=True) as first:
            send_tcp(port, stream(lines(count)))
            wait_until(lambda: running.metric("weir_output_sent_total") == count, "writing")
            first.setblocking(False)
            with pytest.raises(ssl.SSLError):  # it says goodbye, and finds events for an answer
                first.unwrap()
            send_tcp(port, stream([line(count)]))
        with context.wrap_socket(listener.accept()[0], server_side=True) as second:
            second.settimeout(PATIENCE)
            assert second.makefile("rb").readline() == stream([line(0)])
            running.stop()


def test_mistakes_in_the_configuration(tmp_path, authority, server):
    other_key = authority.issue("other")["key_file"]
    config = tmp_path / "weir.yaml"
    config.write_text(f"""pipelines:
      logs:
        outputs: [{{to: "tcp://127.0.0.1:1", tls: {{verify: true}}}}]
        inputs:
        - from: tls://127.0.0.1:2
        - from: tls://127.0.0.1:3
          tls: {{cert_file: {tmp_path}/absent, key_file: {other_key}, sender: certificate}}
        - from: tls://127.0.0.1:4
          tls: {{cert_file: {server["cert_file"]}, key_file: {other_key}}}""")
    problems = weir("check", "-c", config, status=2).stderr
    for expected in ("3: tls: the address is not encrypted", "5: tls: give both", "add ca_file",
                     "as cert_file: No such file", "as key_file: key values mismatch"):
        assert expected in problems
