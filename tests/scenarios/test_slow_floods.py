"""Floods that a source's rate does not show: repeats and swollen events. And honest look-alikes."""

from support.story import CRASH, EPOCH, MINOR, ROUTINE, templates
from support.texts import asa, netfilter

HEALTH_CHECK = ['nginx: 10.0.0.2 - - [{time} +0000] "GET /healthz HTTP/1.1" 200 2']


def test_quiet_host_repeats_a_line_for_an_hour(story):
    story.send("routine", "db-1", 0.2, 0, 3900)
    story.send("flood", "db-1", 15, 300, 3900, ["agent[{n}]: {time} no route to manager"])
    outcome = story.run()
    assert outcome.share("flood") <= 0.06 and outcome.lost("routine") == 0
    minutes = {(EPOCH + when) // 60 for when in outcome.times("flood")}
    assert len(minutes) == max(minutes) - min(minutes) + 1 >= 60
    end, = outcome.announced("storm_end")
    assert end["normal_rate"] < 1
    assert abs(end["admitted_total"] + end["rejected_total"] - 15 * 3600) < 1500


def test_installed_during_a_crash_loop(any_story):
    story = any_story
    story.send("routine", "db-1", 5, 0, 70)
    story.send("flood", "db-1", 500, 0, 70, CRASH, MINOR)
    outcome = story.run()
    assert outcome.share("flood", since=20) <= 0.02
    assert outcome.lost("routine") == 0


def test_busy_from_the_start_with_lines_that_are_much_alike(story):
    story.send("checks", "lb-1", 400, 0, 70, HEALTH_CHECK)
    story.send("denials", "fw-1", 400, 0, 70, asa("192.0.2.9", 443), 164)
    assert story.run().summary["rejected"] == 0


def test_a_warning_that_stays_under_the_cap_is_no_storm_with_a_small_burst(story):
    story.send("routine", "web-1", 820, 0, 240)
    story.send("warning", "web-1", 180, 0, 240, ["app: cache is cold"], MINOR)
    assert not story.run(adaptive={"min_burst": 200}).announced("storm_start")


def test_new_service_on_a_quiet_host(story):
    story.send("routine", "db-1", 0.1, 0, 900)
    story.send("service", "db-1", 20, 300, 900, templates(3, "shop"))
    assert story.run().summary["rejected"] == 0


def test_events_swell(story):
    story.send("routine", "db-1", 4, 0, 70)
    story.send("swollen", "db-1", 4, 70, 190, [text + " x1" * 13333 for text in ROUTINE])
    story.send("small", "db-1", 1, 70, 190)
    outcome = story.run()
    assert 0 < outcome.share("swollen", since=130) <= 0.1
    assert outcome.lost("small") == 0
    assert outcome.announced("storm_end")[0]["signature"] == "events of up to 40 kB"


def test_events_that_have_always_been_large(story):
    story.send("large", "db-1", 4, 0, 130, [text + " x1" * 13333 for text in ROUTINE])
    assert story.run().summary["rejected"] == 0


def test_silent_standby_takes_over(any_story):
    story = any_story
    story.fleet(30, 2, 0, 85)
    story.send("pair", "fw-a", 300, 0, 70, netfilter(), MINOR)
    story.at("pair", "fw-b", range(0, 70, 10))
    story.send("pair", "fw-b", 300, 70, 85, netfilter(), MINOR)
    summary = story.run().summary
    assert (summary["rejected"], summary["storms"]) == (0, 0)


def test_a_branch_that_floods_inherits_nothing_from_one_that_is_down(story):
    story.send("branches", [f"fw-{i}" for i in range(2, 100)], 98, 0, 90, netfilter())
    story.send("branches", "fw-0", 30, 0, 65, netfilter())
    story.send("branches", "fw-1", 1, 0, 90, netfilter())
    story.send("flood", "fw-1", 500, 70, 90, netfilter("192.0.2.9"))
    outcome = story.run()
    assert outcome.share("flood", since=78) <= 0.02
    assert outcome.announced("storm_end")[0]["normal_rate"] < 3


def test_a_pause_between_batches_is_no_failover(story):
    for start in range(0, 120, 10):
        story.burst("batches", "fw-a", 1500, start, text=netfilter())
    story.send("routine", "fw-b", 1, 0, 120, netfilter())
    story.send("flood", "fw-b", 250, 70, 120, netfilter("192.0.2.9"))
    outcome = story.run()
    assert outcome.share("flood", since=100) <= 0.02 and outcome.lost("batches") == 0


def test_a_backlog_of_one_warning_is_no_crash_loop(story):
    story.send("warnings", "db-1", 20, 0, 70, CRASH, MINOR)
    story.burst("warnings", "db-1", 8000, 470, 8, CRASH, MINOR)
    assert story.run().lost("warnings") == 0
