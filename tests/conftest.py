import pytest
from support.network import Collector
from support.programs import BUILDS
from support.relay import Relay


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("threaded"):
        metafunc.parametrize("build", BUILDS)


@pytest.fixture
def build():
    return "asan"


@pytest.fixture
def collector():
    """Makes collectors, and stops them afterwards."""
    made = []

    def make(*arguments, **options):
        made.append(Collector(*arguments, **options))
        return made[-1]

    yield make
    for each in made:
        each.stop()


@pytest.fixture
def relay(build, tmp_path, collector):
    """Makes relays from one pipeline's settings, or from `pipelines`. Each must end cleanly."""
    made = []

    def make(source=None, to=None, *, pipelines=None, top_level=None, start=True, **settings):
        if source:
            settings["inputs"] = [{"from": source}]
        if to:
            settings["outputs"] = [{"to": to}]
        made.append(Relay(BUILDS[build], tmp_path / f"relay{len(made)}",
                          pipelines or {"logs": settings}, **(top_level or {})))
        return made[-1].start() if start else made[-1]

    yield make
    try:
        for each in made:
            if each.process and each.process.returncode is None:
                each.stop()
    finally:
        for each in made:
            if each.process:
                each.kill()
