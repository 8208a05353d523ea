"""./dev demo, with short storms."""

import re
import subprocess
import sys

from support.programs import BUILDS, ENVIRONMENT, PATIENCE, ROOT


def test_demo_holds_back_the_floods_and_nothing_else():
    result = subprocess.run(
        [sys.executable, "-m", "demo", "--seconds", "3", "--program", BUILDS["asan"]],
        env={**ENVIRONMENT, "PYTHONPATH": f"{ROOT}:{ROOT / 'tests'}"}, capture_output=True,
        text=True, timeout=4 * PATIENCE)
    assert result.returncode == 0, result.stderr
    assert re.match(r"Dashboard: +http://127.0.0.1:\d+/#key=\w{32}\n", result.stdout)
    rows = re.findall(r"^(?:logs|traps|flows) +(.+?) +(\d+) +\d+ +(\d+)$",
                      result.stdout.replace(",", ""), re.MULTILINE)
    floods = [(int(sent), int(held)) for title, sent, held in rows
              if re.search("crash loop|card's errors|forged", title)]
    assert len(rows) == 11 and len(floods) == 3, result.stdout
    assert all(held > sent / 3 for sent, held in floods), result.stdout
    if "The kernel dropped" not in result.stdout:  # as it may on a machine that is far too busy
        held = sum(held for _, held in floods)
        assert held == sum(int(row[2]) for row in rows), result.stdout
        assert f"weir put {held:,} events in its spool" in result.stdout
