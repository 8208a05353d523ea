"""Draws docs/storm.svg from a run of `weir simulate`: plot_storm.py WEIR OUTPUT."""

import json
import math
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

START, SECONDS, FLOOD_FROM, FLOOD_FOR = 1790000000, 240, 90, 90
LEFT, TOP, WIDTH, HEIGHT = 64, 44, 640, 220
ROUTINE = ["query finished", "cache refreshed", "session opened", "session closed"]


def story() -> list[tuple[float, str]]:
    """A host at 12 events a second that sends 250,000 repeats in 90 seconds."""
    rng = random.Random(1)
    events = [(rng.uniform(0, SECONDS), f"app: {rng.choice(ROUTINE)}") for _ in range(12 * SECONDS)]
    events += [(FLOOD_FROM + rng.uniform(0, FLOOD_FOR), "agent: restarting") for _ in range(250000)]
    return sorted(events)


def line_for(when: float, text: str) -> str:
    stamp = time.strftime("%FT%T", time.gmtime(START + int(when)))
    return f"<30>{stamp}.{int(when % 1 * 1e6):06}Z db-1 {text}\n"


def count(weir: str) -> dict[str, Counter[int]]:
    output = subprocess.run([weir, "simulate", "--decisions", "-", "-"], check=True, text=True,
                            input="".join(line_for(*each) for each in story()),
                            stdout=subprocess.PIPE).stdout
    series: dict[str, Counter[int]] = {name: Counter() for name in ("offered", "passed", "flood")}
    for decision in map(json.loads, output.splitlines()):
        second, passed = int(decision["time"] - START), decision["disposition"] == "admitted"
        series["offered"][second] += 1
        series["passed"][second] += passed
        series["flood"][second] += passed and decision["kind"].startswith("agent")
    print(f"{sum(series['flood'].values())} of the flood passed; "
          f"{sum(series['passed'].values()) - sum(series['flood'].values())} routine events passed")
    return series


def x_of(second: float) -> float:
    return LEFT + WIDTH * second / SECONDS


def y_of(rate: float) -> float:
    return TOP + HEIGHT * (1 - math.log10(max(rate, 1)) / 4)


def label(x: float, y: float, text: object, anchor: str, colour: str = "#555") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{text}</text>'


def curve(counts: Counter[int], colour: str) -> str:
    points = " ".join(f"{x_of(each):.1f},{y_of(counts[each]):.1f}" for each in range(SECONDS))
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.8"/>'


def draw(series: dict[str, Counter[int]]) -> str:
    parts = ['<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 730 310" '
             'font-family="sans-serif" font-size="13">',
             '<rect width="730" height="310" fill="#fff"/>',
             label(LEFT, 24, "Events a second from one host (log scale)", "start", "#222")]
    for rate in (1, 10, 100, 1000, 10000):
        parts += [f'<path d="M{LEFT} {y_of(rate):.0f}h{WIDTH}" stroke="#ddd"/>',
                  label(LEFT - 8, y_of(rate) + 4, f"{rate:,}", "end")]
    parts += [label(x_of(second), TOP + HEIGHT + 22, f"{second} s", "middle")
              for second in range(0, SECONDS + 1, 30)]
    middle = x_of(FLOOD_FROM + FLOOD_FOR / 2)
    parts += [curve(series["offered"], "#d1495b"), curve(series["passed"], "#00798c"),
              label(middle, y_of(3000) - 8, "offered", "middle", "#d1495b"),
              label(middle, y_of(32), "forwarded", "middle", "#00798c"), "</svg>"]
    return "\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(draw(count(sys.argv[1])))
