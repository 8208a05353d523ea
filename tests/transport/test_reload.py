"""What a reload changes for inputs that stay open."""

import json
import shutil
import socket

import pytest
from support.logs import line
from support.network import free_port, send_udp
from support.programs import PATIENCE, wait_until


def reload(running):
    running.config.write_text(json.dumps(running.settings))
    running.ctl("reload")


@pytest.mark.threaded
def test_new_certificates_keep_old_connections(relay, collector, authority, tmp_path):
    def install(name):
        for key, path in authority.issue(name).items():
            shutil.copy(path, files[key])

    def connect():
        return authority.client().wrap_socket(socket.create_connection(("127.0.0.1", port)),
                                              server_hostname="localhost")

    sink, port = collector(), free_port()
    files = {key: str(tmp_path / key) for key in ("cert_file", "key_file")}
    install("old")
    running = relay(to=sink.url, inputs=[{"from": f"tls://127.0.0.1:{port}", "tls": files}])
    with connect() as old:
        old.sendall(line(0)[:20])
        install("new")
        reload(running)
        with connect() as new:
            assert new.getpeercert()["subject"] == ((("commonName", "new"),),)
        old.sendall(line(0)[20:] + b"\n")
        assert sink.wait_for(1) == [line(0)]


@pytest.mark.threaded
def test_a_narrower_allow_list_applies_at_once(relay, collector):
    def connect(sender):
        return socket.create_connection(("127.0.0.1", port), PATIENCE, (sender, 0))

    sink, port = collector(), free_port()
    inputs = [{"from": f"{scheme}://127.0.0.1:{port}"} for scheme in ("tcp", "udp")]
    running = relay(to=sink.url, inputs=inputs)
    with connect("127.0.1.1") as kept, connect("127.0.2.1") as dropped:
        dropped.sendall(line(0) + b"\n")
        sink.wait_for(1)
        for each in inputs:
            each["allow"] = "127.0.1.0/24"
        reload(running)
        assert dropped.recv(1) == b""
        send_udp(port, [line(1)], sender="127.0.2.1")
        wait_until(lambda: len(running.logged("sender_refused")) == 2)
        kept.sendall(line(2) + b"\n")
        assert sink.wait_for(2) == [line(0), line(2)]
