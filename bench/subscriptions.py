#!/usr/bin/env python3
"""Compare a broker that has 100,000 subscriptions with one that has 100, at one match an event."""

import argparse
import json
import random
import statistics
import sys
from collections.abc import Callable

from broker import running

FEW, MANY = 100, 100_000
BATCH = 1000
RATIO_MIN = 0.5
BYTES_MAX = 2048

CONDITIONS: dict[str, Callable[[int], dict[str, str]]] = {
    "equality": lambda n: {"if": f"n = {n}"},
    "range": lambda n: {"if": f"n >= {n} && n < {n + 1}"},
    "class": lambda n: {"type": f"K{n}"},
    "equality in where": lambda n: {"where": f"?root :n {n}"},
}


def measure(
    condition: Callable[[int], dict[str, str]], count: int, events: int
) -> tuple[float, float]:
    """Events a CPU-second, and bytes a subscription."""
    chance = random.Random(1)
    with running("streams: {s: {}}") as broker:
        resident = broker.resident_bytes()
        for start in range(0, count, BATCH):
            numbers = range(start, min(start + BATCH, count))
            lines = (json.dumps({"name": f"s{n}", "from": "s", **condition(n)}) for n in numbers)
            broker.call("POST", "/subscriptions", "\n".join(lines))
        size = (broker.resident_bytes() - resident) / count
        seconds = broker.cpu_seconds()
        for _ in range(events // BATCH):
            chosen = (chance.randrange(count) for _ in range(BATCH))
            lines = (
                f"<t{n % 100}> a <K{n}>; <n> {n}; <temp> 21.5; <door> 'shut' ." for n in chosen
            )
            broker.call("POST", "/streams/s/events?boundary=line", "\n".join(lines), "text/turtle")
        seconds = broker.cpu_seconds() - seconds
        streams = json.loads(broker.call("GET", "/status"))["streams"]
        if sum(each["events"] for each in streams if each["kind"] == "subscription") != events:
            sys.exit("An event did not match exactly one subscription.")
    return events / seconds, size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=300_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(f"\nEvents a CPU-second, with {FEW} and with {MANY:,} subscriptions")
    is_met = True
    for name, condition in CONDITIONS.items():
        rounds = [
            [measure(condition, count, options.events) for count in (FEW, MANY)]
            for _ in range(options.rounds)
        ]
        few, many = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
        size = max(each[1][1] for each in rounds)
        print(
            f"{name:18} {few:9,.0f} {many:9,.0f}  ratio {many / few:.2f}  {size:,.0f} bytes each",
            flush=True,
        )
        is_met &= many / few >= RATIO_MIN and size < BYTES_MAX
    print(f"To reach: a ratio of {RATIO_MIN}, at under {BYTES_MAX:,} bytes")
    if not is_met:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
