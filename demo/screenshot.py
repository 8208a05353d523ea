"""The picture of the dashboard for the manual."""

import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

WIDTH, HEIGHT = 1280, 900


def _take(link: str, path: Path) -> None:
    browsers = import_module("support.browser")
    with browsers.chromium() as browser:
        browser.resize(WIDTH, HEIGHT)
        browser.open(link)
        browser.wait_for("#sources tbody tr")
        picture = import_module("PIL.Image").open(io.BytesIO(browser.screenshot()))
    picture.convert("RGB").quantize(256, method=2, dither=0).save(path, optimize=True)


def take_during(play: Callable[[float], bool], when: float, link: str, path: Path) -> None:
    """The fleet keeps sending while the browser starts."""
    if not play(when):
        return
    with ThreadPoolExecutor() as pool:
        taking = pool.submit(_take, link, path)
        while not taking.done() and play(when := when + 0.1):
            pass
        taking.result()
