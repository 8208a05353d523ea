"""rsyslog's omkafka in front of weir, and TLS and SASL between weir and a broker."""

import socket
import ssl
import struct
import threading

import pytest
from support.kafka import QUICK_GROUP, REAL_BROKERS, Cluster
from support.logs import lines, stream
from support.network import free_port, send_tcp
from support.programs import wait_until

SASL_HANDSHAKE, API_VERSIONS = 17, 18


def test_omkafka_in_and_kcat_out(cluster, rsyslog, relay):
    raw, limited = cluster.topic(3), cluster.topic()
    port = rsyslog(f'''action(type="omkafka" broker="{cluster.brokers}" topic="{raw.name}"
                       partitions.auto="on" dynaKey="on" key="host" template="raw")''',
                   '''module(load="omkafka")
                   template(name="host" type="string" string="%hostname%")
                   template(name="raw" type="string" string="%rawmsg%\\n")''')
    running = relay(to=limited.url, inputs=[raw.input],
                    sources=[{"match": "noisy", "quota": {"rate": 0.001, "burst": 10}}])
    send_tcp(port, stream(lines(300, host="noisy") + lines(300, host="quiet")))
    running.wait_for_received(600)
    wait_until(lambda: running.metric("weir_output_sent_total") == 310)
    passed = limited.kcat("-C", "-e").encode().splitlines()
    assert [each for each in passed if b"noisy" in each] == lines(10, host="noisy")
    assert [each for each in passed if b"quiet" in each] == lines(300, host="quiet")


def read_frame(connection):
    data = b""
    while len(data) < (wanted := 4 + int.from_bytes(data[:4]) * (len(data) >= 4)):
        if not (more := connection.recv(wanted - len(data))):
            raise ConnectionError
        data += more
    return data[4:]


def write_frame(connection, frame):
    connection.sendall(len(frame).to_bytes(4) + frame)


class Guard:
    """Stands before one mock broker, which knows neither TLS nor SASL, and asks for both."""

    def __init__(self, broker, context, credentials):
        self.broker, self.context, self.credentials = broker, context, credentials
        self.server = socket.create_server(("127.0.0.1", free_port()))
        self.port = self.server.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        try:
            while client := self.server.accept()[0]:
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()
        except OSError:
            self.server.close()

    def _serve(self, plain):
        try:
            with plain, self.context.wrap_socket(plain, server_side=True) as client, \
                    socket.create_connection(("127.0.0.1", self.broker)) as broker:
                is_known = False
                while request := read_frame(client):
                    key, version = struct.unpack(">hh", request[:4])
                    if key == SASL_HANDSHAKE:
                        write_frame(client, request[4:8] + struct.pack(">hih", 0, 1, 5) + b"PLAIN")
                        is_known = read_frame(client) == self.credentials
                    if not is_known and key != API_VERSIONS:
                        return
                    write_frame(client, b"" if key == SASL_HANDSHAKE
                                else self._ask(broker, request, key, version))
        except OSError:
            pass

    def _ask(self, broker, request, key, version):
        write_frame(broker, request)
        reply = read_frame(broker)
        if (key, version) == (API_VERSIONS, 0):
            return (reply[:6] + (int.from_bytes(reply[6:10]) + 1).to_bytes(4) + reply[10:] +
                    struct.pack(">hhh", SASL_HANDSHAKE, 0, 0))
        hidden, shown = (b"127.0.0.1" + port.to_bytes(4) for port in (self.broker, self.port))
        return reply.replace(hidden, shown)


@pytest.fixture
def guarded(authority, server):
    """A topic, and its address behind a guard."""
    if REAL_BROKERS:
        pytest.skip("the guard stands before the mock cluster")
    cluster = Cluster(brokers=1)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority.ca_file)
    context.load_cert_chain(server["cert_file"], server["key_file"])
    context.verify_mode = ssl.CERT_REQUIRED
    guard = Guard(int(cluster.brokers.split(":")[1]), context, b"\0weir\0correct horse")
    yield f"kafka://127.0.0.1:{guard.port}/{cluster.topic().name}"
    guard.server.shutdown(socket.SHUT_RDWR)
    cluster.close()


def test_tls_and_sasl_both_ways(guarded, relay, collector, authority, other_authority, tmp_path):
    identity, sink, port = authority.issue("weir"), collector(), free_port()
    (tmp_path / "right").write_text("correct horse\r\n")
    (tmp_path / "wrong").write_text("battery staple\n")
    good = {"security.protocol": "sasl_ssl", "ssl.ca.location": authority.ca_file,
            "ssl.certificate.location": identity["cert_file"],
            "ssl.key.location": identity["key_file"], "sasl.mechanism": "PLAIN",
            "sasl.username": "weir", "sasl.password": {"file": str(tmp_path / "right")}}
    changes = {"good": {}, "password": {"sasl.password": {"file": str(tmp_path / "wrong")}},
               "authority": {"ssl.ca.location": other_authority.ca_file}}
    running = relay(pipelines={
        "edge": {"inputs": [{"from": f"tcp://127.0.0.1:{port}"}],
                 "outputs": [{"to": guarded, "name": name, "kafka": {**good, **change}}
                             for name, change in changes.items()]},
        "limiter": {"inputs": [{"from": guarded, "kafka": {**good, **QUICK_GROUP}}],
                    "outputs": [{"to": sink.url}]}})
    send_tcp(port, stream(lines(100)))
    assert sink.wait_for(100) == lines(100)
    wait_until(lambda: {"password", "authority"} <=
               {each["subject"] for each in running.logged("output_down")})
    down = {each["subject"]: each["error"] for each in running.logged("output_down")}
    assert "SASL" in down["password"] and "certificate verify failed" in down["authority"]
    told = running.log_path.read_text() + running.get("/metrics")[1] + running.ctl("status")
    assert "horse" not in told and "staple" not in told
