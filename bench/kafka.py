"""The Kafka rows, on librdkafka's mock cluster and beside the bare library (kafka_peer.c)."""

from pathlib import Path

from bench.logs import EVENTS, calm_syslog
from bench.rig import BUILD, Arrived, Bench, Contender, Load, Program, Row, weir

_PEER = str(BUILD / "bench/kafka_peer")
_GOAL = 0.67  # at most 1.5 times the bare library's CPU


def _cluster(bench: Bench, *command: str) -> list[str]:
    return [_PEER, "cluster", str(bench.directory / "brokers"), *command]


def _brokers(bench: Bench) -> str:
    return (bench.directory / "brokers").read_text()


def _written(path: Path) -> Path:
    path.write_bytes(b"".join(line + b"\n" for line in calm_syslog()))
    return path


def _load_in(path: Path) -> Load:
    return Load(
        _written(path), EVENTS,
        sender=lambda bench, rounds: [_PEER, "fill", _brokers(bench), str(path), str(rounds)],
        receiver=lambda bench: _cluster(bench, str(BUILD / "bench/sink"), "tcp",
                                        str(bench.port_out)))


def _load_out(path: Path) -> Load:
    return Load(_written(path), EVENTS, receiver=_cluster)


def _weir_in(bench: Bench) -> Program:
    """The TCP input only shows that weir has started."""
    return weir(bench, "tcp", "tcp", inputs=[{"from": f"kafka://{_brokers(bench)}/bench"},
                                             {"from": f"tcp://127.0.0.1:{bench.port_in}"}])


def _weir_out(bench: Bench) -> Program:
    return weir(bench, "tcp", "tcp", outputs=[{"to": f"kafka://{_brokers(bench)}/bench"}])


def _bare_in(bench: Bench) -> Program:
    return Program([_PEER, "consume", _brokers(bench), str(bench.port_in), str(bench.port_out)])


def _bare_out(bench: Bench) -> Program:
    return Program([_PEER, "produce", _brokers(bench), str(bench.port_in)])


def _all_arrived(bench: Bench, contender: Contender, arrived: Arrived) -> bool:
    return arrived.events == EVENTS * contender.rounds


ROWS = [
    Row("kafka-in", "Syslog from Kafka to TCP, 32 partitions", _GOAL, _load_in,
        [Contender("weir", _weir_in, 40), Contender("librdkafka", _bare_in, 40)], _all_arrived),
    Row("kafka-out", "Syslog from TCP to Kafka, 32 partitions", _GOAL, _load_out,
        [Contender("weir", _weir_out, 16), Contender("librdkafka", _bare_out, 16)], _all_arrived),
]
