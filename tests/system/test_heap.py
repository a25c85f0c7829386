"""How a broker's heap grows."""

import re
import resource
from pathlib import Path

import pytest

MEGABYTE = 1 << 20


def heap_sizes(broker):
    """What it has reserved, and what it has touched."""
    text = Path(f"/proc/{broker.process.pid}/smaps").read_text()
    parts = re.findall(r"\[heap\]\nSize: +(\d+) kB.*?\nRss: +(\d+) kB", text, re.DOTALL)
    return [1024 * sum(map(int, column)) for column in zip(*parts, strict=True)]


@pytest.mark.bulk
@pytest.mark.parametrize("limit", [resource.RLIMIT_DATA, resource.RLIMIT_AS])
def test_a_capped_broker_reserves_little_that_it_does_not_use(serve, limit):
    broker = serve("streams: {s: {}}")
    resource.prlimit(broker.process.pid, limit, (4096 * MEGABYTE,) * 2)
    for start in range(0, 40_000, 1000):
        numbers = range(start, start + 1000)
        definitions = [{"name": f"s{n}", "from": "s", "if": f"n = {n}"} for n in numbers]
        broker.request("POST", "/subscriptions", definitions)
        reserved, touched = heap_sizes(broker)
        assert reserved - touched < 12 * MEGABYTE
    assert reserved > 48 * MEGABYTE
