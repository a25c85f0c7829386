#!/usr/bin/env python3
"""Keep a broker busy with ever new keys and subscriptions, and fail unless it stays level."""

import argparse
import http.client
import itertools
import json
import os
import signal
import statistics
import tempfile
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from broker import Broker, running_in
from figures import print_table, require
from paths import WORK

CONFIG = """
retain: {age: 60s}
streams:
  fleet: {key: id, id: n, position: {x: x, y: y}, dedupe: {for: 30s}, expire: 30s}
  out: {key: id, state: all, expire: 30s, dedupe: {for: 30s}}
reasoners:
  rises:
    from: fleet
    window: {size: 3, sliding: true}
    text: "[(?t temp ?a) (?t temp ?b) lessThan(?a, ?b) -> (?t rose ?b)]"
  zones: {from: fleet, by: zone, expire: 30s, text: "[(?t temp 9) -> (?t rdf:type Hot)]"}
subscriptions:
  warm: {from: fleet, if: temp > 7, for: 1s}
  quiet: {from: fleet, silent: 10s}
  rising: {from: rises, notify: changes}
  close: {from: fleet, near: {each: all, within: 2, expire: 2s}}
  sent: {from: fleet, if: temp = 0, to: out}
  means:
    query: |
      SELECT (AVG(?v) AS ?mean) FROM NAMED WINDOW :w ON <fleet> [RANGE 5s]
      WHERE { WINDOW :w { ?t :temp ?v } }
"""
ROUNDS_A_SECOND, EVENTS_A_ROUND, EVENTS_A_KEY, VISITORS = 10, 200, 4, 100
GROWTH_MAX = 1.1


class Sample(NamedTuple):
    memory: float
    descriptors: float
    disk: float


def sample(broker: Broker, data: Path) -> Sample:
    size = 0
    for path in data.iterdir():
        with suppress(FileNotFoundError):
            size += path.stat().st_size
    return Sample(broker.resident_bytes() / 1e6, len(os.listdir(broker.folder / "fd")), size / 1e6)


def readings(number: int) -> str:
    """Each key speaks in a few rounds, and never again."""
    first = number // EVENTS_A_KEY * EVENTS_A_ROUND
    return "\n".join(
        json.dumps(
            {"id": f"k{key}", "n": f"{number}.{key}", "zone": f"z{key // 50}"}
            | {"temp": (key + number) % 10, "x": key % 997, "y": key % 13}
        )
        for key in range(first, first + EVENTS_A_ROUND)
    )


def visit(broker: Broker, number: int) -> http.client.HTTPConnection:
    """A subscription of its own, a fact of its own, and a follower."""
    key = number // EVENTS_A_KEY * EVENTS_A_ROUND
    kinds: list[dict[str, object]] = [
        {"key": f"k{key}", "notify": "changes"},
        {"if": f"x = {number % 997} && temp > {number % 7}"},
        {"type": f":Kind{number}"},
        {"near": {"of": f"k{key}", "within": 3}},
        {"where": f"?root :zone 'z{key // 50}'; :temp ?t", "shape": {"t": "?t"}},
    ]
    broker.call(
        "PUT", f"/subscriptions/v{number}", json.dumps({"from": "fleet"} | kinds[number % 5])
    )
    broker.call("PUT", f"/knowledge?graph=x:{number}", f"<urn:weir:data:k{key}> <x:p> {number} .")
    follower = http.client.HTTPConnection("127.0.0.1", broker.port)
    follower.request("GET", f"/streams/v{number}/events", None, {"Accept": "text/event-stream"})
    return follower


def soak(broker: Broker, data: Path, seconds: int) -> list[Sample]:
    followers: deque[http.client.HTTPConnection] = deque()
    samples = []
    start = time.monotonic()
    for number in itertools.takewhile(
        lambda _: time.monotonic() < start + seconds, itertools.count()
    ):
        time.sleep(max(0, start + number / ROUNDS_A_SECOND - time.monotonic()))
        broker.call("POST", "/streams/fleet/events", readings(number), "application/json")
        followers.append(visit(broker, number))
        if len(followers) > VISITORS:
            followers.popleft().close()
            broker.call("DELETE", f"/subscriptions/v{number - VISITORS}")
            broker.call("DELETE", f"/knowledge?graph=x:{number - VISITORS}")
        if number % ROUNDS_A_SECOND == 0:
            broker.call("POST", "/sparql", "ASK { ?t :temp 9 }", "application/sparql-query")
            samples.append(sample(broker, data))
        if number % (30 * ROUNDS_A_SECOND) == 0:
            os.kill(broker.process_id, signal.SIGHUP)
            with open(os.devnull, "wb") as nowhere:
                broker.save(nowhere, "/backup")
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20)
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        Path(folder, "weir.yaml").write_text(CONFIG)
        with running_in(Path(folder)) as broker:
            samples = soak(broker, Path(folder, "weir-data"), 60 * parser.parse_args().minutes)
            status = json.loads(broker.call("GET", "/status"))
    counts = {each["name"]: each["events"] for each in status["streams"]}
    print({name: count for name, count in counts.items() if not name.startswith("v")})
    length = len(samples) // 5
    fifths = [
        Sample(*map(statistics.mean, zip(*samples[n * length : (n + 1) * length], strict=True)))
        for n in range(5)
    ]
    print_table(
        "Means, in each fifth of the time",
        ["", "Memory, MB", "Descriptors", "Disk, MB"],
        ([str(n), *(f"{mean:.1f}" for mean in fifth)] for n, fifth in enumerate(fifths, 1)),
    )
    require(counts["rejects"] == status["failed_reloads"] == 0, "Something was refused.")
    for name, early, late in zip(Sample._fields, fifths[1], fifths[4], strict=True):
        require(late <= GROWTH_MAX * early, f"The {name} grew, from the second fifth to the last.")


if __name__ == "__main__":
    main()
