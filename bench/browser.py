"""Debian's Chromium, and a fleet for its map: for the console's tests and its benchmark."""

import json
import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

CROWD_CONFIG = "streams: {robots: {key: id, boundary: line, position: {x: x, y: y}}}"


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            chromium_sandbox=False,
            args=["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )


def crowd(count: int, step: int) -> bytes:
    """That many robots, each on a circle of its own."""
    places = ((n, 100 * math.sqrt((n + 1) / count), n * 2.4 + step / 20) for n in range(count))
    return "".join(
        json.dumps({"id": f"robot{n}", "x": far * math.cos(angle), "y": far * math.sin(angle)})
        + "\n"
        for n, far, angle in places
    ).encode()
