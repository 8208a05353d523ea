"""weir spool list, on spools of many segments and many sources."""

import random

import pytest
from support.logs import stream
from support.network import free_port, send_tcp
from support.programs import json_lines, run


def listed(relay, collector, batches, noise=0, **settings):
    """The rows of a spool that holds all of each batch of hosts, which never pass the budget."""
    port = free_port()
    running = relay(f"tcp://127.0.0.1:{port}", collector().url, format="json", adaptive=False,
                    budget={"rate": 0.0001, "burst": 1}, **settings)
    sent = 0
    for hosts in (["takes the burst"], *batches):
        send_tcp(port, stream([b'{"asset_id": "%s", "noise": "%s"}' % (
            host.encode(), random.randbytes(noise).hex().encode()) for host in hosts]))
        sent += len(hosts)
        running.wait_for_received(sent)
    running.stop()
    result = run(running.binary, "spool", "list", "--json", "-c", running.config)
    assert result.returncode == 0, result.stderr
    return running, {row["source"]: row["events"] for row in json_lines(result.stdout)}


@pytest.mark.threaded
def test_each_segment_counts_once(relay, collector):
    hosts = ["a"] * 400 + ["b", "c", "c"] * 500
    running, rows = listed(relay, collector, [hosts], noise=500, spool={"max_size": "4MiB"})
    assert len(list(running.state_dir.rglob("*.seg"))) > 2
    assert list(rows.items()) == [("c", 1000), ("b", 500), ("a", 400)]


def test_crowd_hides_neither_an_earlier_source_nor_a_later_flood(relay, collector):
    crowd = [f"h{n}" for n in range(120000)]
    _, rows = listed(relay, collector, [["early"] * 3, crowd, ["early"] * 4 + ["flood"] * 2000],
                     max_sources=1000)
    assert (rows["early"], rows["flood"]) == (7, 2000)
    assert len(rows) == 100002 and sum(rows.values()) == 122007
