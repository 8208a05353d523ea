"""Many sources at once: the budget, and keys that are made up."""

import pytest


def anywhere(rng):
    return f"{rng.randrange(1, 224)}.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(256)}"


def many_networks(rng):
    return f"11.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(256)}"


def one_network(rng):
    return f"172.20.{rng.randrange(256)}.{rng.randrange(256)}"


@pytest.mark.parametrize("start", [0, 70], ids=["from-the-start", "later"])
def test_demand_exceeds_the_budget(any_story, start):
    story = any_story
    story.fleet(50, 4, 0, start + 40, label="quiet")
    for i, rate in enumerate([700, 1000, 1500, 2000]):
        story.send("heavy", f"fw-{i}", lambda now: rate if now >= start else 300, 0, start + 40)
    outcome = story.run(budget={"rate": 2000})
    assert outcome.lost("quiet") == 0
    assert 0.95 * 2000 <= outcome.rate(start + 10, start + 40)
    assert outcome.rate(start, start + 40) <= 2000 + 2000 / 40
    shares = outcome.by_host("heavy", since=start + 10).values()
    assert sum(shares) ** 2 / (4 * sum(share ** 2 for share in shares)) >= 0.98


@pytest.mark.parametrize("spoof", [anywhere, many_networks, one_network])
@pytest.mark.parametrize("settings", [{}, {"budget": {"rate": 1000}}, {"max_sources": 500},
                                      {"budget": {"rate": 1000}, "max_sources": 500}], ids=str)
def test_spoofed_keys(story, spoof, settings):
    story.fleet(50, 4, 0, 140, name="10.1.0.{}")
    story.send("spoofed", spoof, 4000, 80, 140)
    story.send("newcomer", "10.9.0.1", 30, 95, 140)
    outcome = story.run(**settings)
    assert outcome.lost("fleet") == 0
    assert outcome.share("newcomer") >= 0.99 or spoof is many_networks  # it looks like them
    assert outcome.rate(80, 140) <= (1000 if "budget" in settings else 3 * 200)
    assert outcome.summary["sources"] <= settings.get("max_sources", 1000000)


def test_rotating_keys_win_no_quota_once_the_table_is_full(story):
    story.send("rotating", anywhere, 2000, 0, 20)
    outcome = story.run(quota={"rate": 10, "burst": 10}, max_sources=100, adaptive=False)
    assert outcome.rate(1, 20) <= 10.5
