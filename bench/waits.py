"""What is measured by the clock on the wall: latency, an idle relay, and restarts."""

import re
import socket
import time
from pathlib import Path

from bench.driver import ALL_CPUS, Relay, flood_bench, started
from bench.rig import LOAD_CPUS, RELAY_CPU, cpu_seconds, running


def _p99_of_decisions(relay: Relay) -> float:
    total = relay.metric("weir_decision_seconds_count")
    return next(bound for bound in (1e-5, 2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 1)
                if relay.metric(rf'weir_decision_seconds_bucket\S*le="{bound:g}"') >= 0.99 * total)


def _probe(port: int, collector: socket.socket, count: int) -> list[float]:
    """The collector reads everything, and the clock stops when it sees the critical event."""
    times = []
    with socket.create_connection(("127.0.0.1", port)) as sender:
        sender.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for _ in range(count):
            began, seen = time.perf_counter(), b""
            sender.sendall(b"<25>May  6 07:08:09 core-1 power: PROBE\n")
            while b"PROBE" not in seen:
                seen = seen[-5:] + collector.recv(1 << 20)
            times.append(time.perf_counter() - began)
            time.sleep(0.002)
    return sorted(times)


def print_latency() -> None:
    with flood_bench() as (bench, load), started(bench, [RELAY_CPU]) as relay:
        relay.take(load, 10, rate=100000)
        print(f"Read to hand-over in a storm of 100,000/s: p99 within "
              f"{1000 * _p99_of_decisions(relay):g} ms")
        capacity = relay.take(load, 100)
    with flood_bench() as (bench, load), \
            socket.create_server(("127.0.0.1", bench.port_out)) as server:
        outputs = [{"to": f"tcp://127.0.0.1:{bench.port_out}"}]
        with started(bench, [RELAY_CPU], outputs=outputs) as relay, server.accept()[0] as collector:
            with running(relay.sender(load, 10000, capacity / 2), LOAD_CPUS, bench.directory / "s"):
                times = _probe(bench.port_in, collector, 1500)
    print(f"A critical event, sender to collector, while spooling {capacity / 2e6:.1f}M/s, half "
          f"the capacity: median {1000 * times[750]:.2f} ms, p99 {1000 * times[1485]:.2f} ms")


def _wake_ups(pid: int) -> int:
    return sum(int(count) for status in Path(f"/proc/{pid}/task").glob("*/status")
               for count in re.findall(r"ctxt_switches:\s+(\d+)", status.read_text()))


def print_idle() -> None:
    with flood_bench() as (bench, _), started(bench, ALL_CPUS) as relay:
        time.sleep(1)
        woken, used = _wake_ups(relay.pid), cpu_seconds(relay.pid)
        time.sleep(5)
        memory = re.findall(r"Anonymous:\s+(\d+)", Path(f"/proc/{relay.pid}/smaps_rollup")
                            .read_text())
        print(f"Idle: {int(memory[0]) / 1000:.1f} MB of private memory, "
              f"{(_wake_ups(relay.pid) - woken) / 5:.1f} wake-ups and "
              f"{200 * (cpu_seconds(relay.pid) - used):.2f} ms of CPU a second")


def print_restarts() -> None:
    for sources in (100000, 1000000):
        with flood_bench() as (bench, load):
            load.write_bytes(b"".join(b"<30>May  6 07:08:09 host-%d app[7]: served\n" % n
                                      for n in range(sources)))
            with started(bench, ALL_CPUS) as relay:
                relay.command("ctl", "learn", "1m")
                relay.take(load, 1)
                time.sleep(1.1)  # a source is learned when its window closes
                relay.take(load, 1)
                reload, _ = relay.command("ctl", "reload")
            with started(bench, ALL_CPUS) as again:
                if again.metric(r"weir_sources\{") != sources:
                    raise RuntimeError("baselines were lost")
                print(f"With {sources:,} sources: start {1000 * again.start_seconds:.0f} ms "
                      f"({1000 * relay.start_seconds:.0f} with none), "
                      f"reload {1000 * reload:.0f} ms")


REPORTS = {"latency": print_latency, "idle": print_idle,
           "restarts": print_restarts}
