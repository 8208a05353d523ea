"""The picture of the dashboard for the manual."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

WIDTH, HEIGHT = 1280, 966


def _take(link: str, path: Path) -> None:
    browsers = import_module("support.browser")
    with browsers.chromium() as browser:
        browser.resize(WIDTH, HEIGHT)
        browser.open(link)
        browser.wait_for("#sources tbody tr")
        path.write_bytes(browser.screenshot())


def take_during(play: Callable[[float], bool], when: float, link: str, path: Path) -> None:
    """The fleet keeps sending while the browser starts."""
    if not play(when):
        return
    with ThreadPoolExecutor() as pool:
        taking = pool.submit(_take, link, path)
        while not taking.done() and play(when := when + 0.1):
            pass
        taking.result()
