"""Runs the C unit tests, so that one command and one report cover everything."""

import pytest
from support.programs import ROOT, run

SOURCES = sorted((ROOT / "tests/unit").rglob("*.c"))


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_unit(source):
    folder = source.parent.relative_to(ROOT)
    result = run(ROOT / "build/asan" / folder / f"test_{source.stem}")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "[  PASSED  ] 0" not in result.stderr
