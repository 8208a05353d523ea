"""DDoS attacks on an edge router's flows, played through `weir simulate`."""

import random
from collections import Counter, namedtuple

import pytest
from support.captures import udp, write_capture
from support.programs import weir

from flow.datagrams import NOW, Exporter, Flow

NORMAL = 100
VICTIM = "203.0.113.9"
KNOWN = [f"100.{64 + i // 256}.{i % 256}.1" for i in range(1000)]

Seen = namedtuple("Seen", "second flow is_attack admitted")


def anywhere(rng):
    bits = rng.getrandbits(32)
    return f"{11 + (bits >> 16) % 80}.{bits >> 8 & 255}.{bits & 255}.1"


def ordinary(rng):
    """Half come from strangers. A few local networks get most; the rest go out to anywhere."""
    source = rng.choice(KNOWN) if rng.random() < 0.5 else anywhere(rng)
    return Flow(source, rng.choices([VICTIM, "198.18.0.1", f"198.19.{rng.randrange(40)}.1",
                                     anywhere(rng)], [1, 4, 3, 2])[0])


def play(directory, seconds, attack_rate, attack, normal=NORMAL, settings=""):
    """Returns each record with its verdict."""
    rng = random.Random(1)
    exporter = Exporter("netflow9")
    packets, sent = [(NOW, udp("192.0.2.1", exporter.template()))], []
    for second in range(seconds):
        count = round(rng.gauss(normal, normal ** 0.5 / 2))
        flows = ([(ordinary(rng), False) for _ in range(count)]
                 + [(attack(rng), True) for _ in range(attack_rate(second))])
        rng.shuffle(flows)
        datagrams = exporter.export([flow for flow, _ in flows], 30)
        packets += [(NOW + second + i / len(datagrams), udp("192.0.2.1", datagram))
                    for i, datagram in enumerate(datagrams)]
        sent += [(second, *each) for each in flows]
    config = directory / "weir.yaml"
    config.write_text(f"pipelines: {{flows: {{format: flow, {settings}}}}}")
    lines = weir("simulate", "-c", config, "--decisions", "-",
                 write_capture(directory / "flows.pcap", packets)).stdout.splitlines()
    assert len(lines) == len(sent)
    return [Seen(*each, '"admitted"' in line) for each, line in zip(sent, lines)]


def per_second(seen):
    return Counter(each.second for each in seen if each.admitted)


def kept(seen):
    verdicts = [each.admitted for each in seen]
    return sum(verdicts) / len(verdicts)


def hundredfold(second):
    return 100 * NORMAL if 70 <= second < 85 else 0


ATTACKS = {
    "few": lambda rng: Flow(rng.choices(KNOWN[:3], [6, 3, 1])[0], VICTIM),
    "known": lambda rng: Flow(rng.choice(KNOWN), VICTIM),
    "spoofed": lambda rng: Flow(anywhere(rng), VICTIM),
    "carpet": lambda rng: Flow(anywhere(rng), f"203.0.{rng.randrange(256)}.9"),
}


@pytest.mark.parametrize("attack", ATTACKS)
def test_a_hundredfold_flood_is_held_to_normal_and_spares_other_destinations(tmp_path, attack):
    seen = play(tmp_path, 100, hundredfold, ATTACKS[attack])
    passed = per_second(seen)
    samples = per_second(each for each in seen if each.is_attack)
    assert sum(passed[second] for second in range(72, 85)) <= 1.25 * NORMAL * 13
    assert max(passed[second] for second in range(72, 85)) <= 1.4 * NORMAL
    assert all(4 <= samples[second] <= 0.3 * NORMAL for second in range(72, 85)), samples
    assert kept(each for each in seen if 70 <= each.second < 85
                and not each.flow.destination.startswith("203.0.")) >= 0.99
    assert kept(each for each in seen if not 70 <= each.second < 90) == 1


def test_the_sample_is_unbiased(tmp_path):
    seen = play(tmp_path, 30, lambda second: 12000 * (second >= 10), ATTACKS["few"], normal=1000)
    sample = Counter(each.flow.source for each in seen
                     if each.is_attack and each.admitted and each.second >= 15)
    shares = [sample[source] / sample.total() for source in KNOWN[:3]]
    assert sample.total() > 1000
    assert shares == pytest.approx([0.6, 0.3, 0.1], abs=0.03)


@pytest.mark.parametrize("destination", [
    anywhere, lambda rng: f"203.{rng.randrange(16)}.{rng.randrange(256)}.1"], ids=["all", "a /12"])
def test_a_thinly_spread_flood_is_held_and_spares_the_usual_destinations(tmp_path, destination):
    seen = play(tmp_path, 85, hundredfold, lambda rng: Flow(anywhere(rng), destination(rng)))
    passed = per_second(seen)
    assert sum(passed[second] for second in range(73, 85)) <= 1.25 * NORMAL * 12
    assert kept(each for each in seen if each.second >= 70
                and each.flow.destination.startswith("198.1")) >= 0.99


def test_one_prefix_is_held_to_its_own_normal_while_the_whole_is_calm(tmp_path):
    seen = play(tmp_path, 100, lambda second: 5 if second < 70 else 500,
                lambda rng: Flow(KNOWN[0], VICTIM))
    assert kept(each for each in seen if each.is_attack and each.second >= 80) < 0.03
    assert kept(each for each in seen if each.flow.destination != VICTIM) >= 0.999


def test_the_long_tail_is_not_shed_however_long_it_is(tmp_path):
    """More strangers than the table holds, and faster than a pool of log sources allows."""
    seen = play(tmp_path, 75, lambda second: 0, None, normal=3000, settings="max_sources: 20000")
    assert kept(seen) == 1


@pytest.mark.parametrize("interval", [5, 60])
def test_an_exporter_that_sends_in_batches_loses_nothing(tmp_path, interval):
    seen = play(tmp_path, 181, lambda second: 200 * interval * (second % interval == 0), ordinary,
                normal=0)
    assert kept(seen) == 1


def test_a_train_of_pulses_does_not_raise_what_passes(tmp_path):
    seen = play(tmp_path, 190, lambda second: 100 * NORMAL * (second >= 70 and second % 20 < 3),
                ATTACKS["spoofed"])
    passed = per_second(seen)
    assert passed[180] <= passed[80]
    assert passed[181] + passed[182] <= 2.5 * NORMAL


def test_a_stray_datagram_does_not_use_up_the_cold_start(tmp_path):
    seen = play(tmp_path, 25, lambda second: 30 if not second else 8000 * (second >= 20), ordinary,
                normal=0)
    assert kept(seen) == 1


def test_a_source_without_learned_limits_is_outside_the_pool(tmp_path):
    seen = play(tmp_path, 75, hundredfold, ATTACKS["few"],
                settings="sources: [{match: 100.64.2.0/24, adaptive: false}]")
    attack = [each for each in seen if each.is_attack and each.second >= 72]
    assert kept(each for each in attack if each.flow.source == KNOWN[2]) == 1
    assert kept(each for each in attack if each.flow.source != KNOWN[2]) < 0.01


def alarms(counts, seconds):
    """The seconds in which an EWMA detector sees three times its baseline."""
    baseline = NORMAL
    for second in range(seconds):
        if counts[second] > 3 * baseline:
            yield second
        baseline += 0.02 * (counts[second] - baseline)


def test_only_behind_weir_is_a_later_fivefold_attack_detected(tmp_path):
    later = range(130, 140)
    seen = play(tmp_path, 140, lambda second: hundredfold(second) + 4 * NORMAL * (second in later),
                ATTACKS["spoofed"])
    without = set(alarms(Counter(each.second for each in seen), 140))
    behind = set(alarms(per_second(seen), 140))
    assert 70 in without and not without & set(later)
    assert 70 in behind and len(behind & set(later)) >= 5
