"""weir simulate --report, and progress."""

import json
import subprocess

import pytest
from support.programs import summarise, wait_until, weir
from support.terminal import Terminal

EPOCH, DAY = 1790000000, 86400
MARKUP = "</script><img src=x onerror=document.title='run'><!--"


def event(time, host="web-1", **fields):
    return json.dumps({"@timestamp": EPOCH + time, "asset_id": host, **fields}) + "\n"


@pytest.fixture
def week(tmp_path):
    """Two minutes of calm, a storm of ten seconds, and one event a week later."""
    path = tmp_path / "week.json"
    path.write_text("".join([event(n, MARKUP) for n in range(120)]
                            + [event(120 + n / 1000, MARKUP, message="fire") for n in range(10000)]
                            + [event(7 * DAY)]))
    return path


def test_report_stands_alone_and_shows_the_summary(week, tmp_path, browser):
    page = tmp_path / "report.html"
    summary = summarise(week, options=("--report", page))
    history = summary.pop("history")
    assert summary.pop("top_sources")[0]["rejected"] == summary["rejected"] > 7000
    assert summary == summarise(week) and str(tmp_path) not in page.read_text()
    assert len(history["offered"]) <= 16384 and history["step"] == 64
    for rates, total in (("offered", 10120), ("forwarded", summary["admitted"] - 1)):
        assert sum(history[rates][:3]) * 64 == pytest.approx(total, rel=1e-3)
        assert not any(history[rates][3:-1]) and history[rates][-1]

    browser.open(page.as_uri())
    share = round(100 * summary["suppressed_bytes"] / summary["received_bytes"])
    assert f"{share}% of the volume" in browser.wait_for(".headline")[0]
    assert browser.texts("td.name") == [MARKUP, MARKUP]
    assert f"{summary['rejected']:,}" in browser.texts("td") and "fire" in browser.texts("td")
    browser.click("td button")
    browser.wait_for(".when", "21 Sep")
    assert "Permission is hereby granted" in browser.run("return document.body.textContent")
    assert browser.run("return document.images.length") == 0 and browser.complaints() == []
    assert browser.run("return performance.getEntriesByType('resource')") == []

    for lines, headline in (("", "no events"), (event(0), "Everything would have passed")):
        weir("simulate", "--format", "json", "--report", page, "-", input=lines)
        browser.open(page.as_uri())
        browser.wait_for(".headline", headline)
        assert browser.complaints() == []


def test_report_that_cannot_be_written(week, tmp_path):
    assert "overwrite the input" in weir("simulate", "--report", week, week, status=2).stderr
    assert "file's name" in weir("simulate", "--report", tmp_path, week, status=2).stderr
    early = weir("simulate", "--report", tmp_path / "none/report.html", week, status=1)
    assert "cannot write" in early.stderr and not early.stdout
    assert "No space" in weir("simulate", "--report", "/dev/full", week, status=1).stderr


def test_progress_shows_on_a_terminal_and_leaves_no_trace(week):
    with Terminal("simulate", "--format", "json", "-", stdin=subprocess.PIPE) as terminal:
        def feed_until_shown():
            terminal.process.stdin.write(event(0).encode() * 500)
            return "events, up to 2026-09-21T" in terminal.text()

        wait_until(feed_until_shown)
        terminal.process.stdin.close()
        assert terminal.exit_status() == 0
        assert "events received" in terminal.text() and "events, up to" not in terminal.text()
    assert weir("simulate", week).stderr == ""
