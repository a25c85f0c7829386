"""Compare the start of a broker on a log of 10,000,000 events with that on 1,000,000."""

import tempfile
import time
from pathlib import Path

from broker import BATCH, Broker, running_in, sent_by
from figures import Session, print_table, require
from paths import WORK

TWINS = 10_000
CONFIG = """
retain: {size: 100GB}
streams: {s: {format: turtle, boundary: line}}
subscriptions: {warm: {from: s, if: temp > 25}}
"""
BATCHES = [
    "\n".join(
        f"<t{n}> <temp> {n % 30}; <door> 'shut' ." for n in range(first, first + BATCH)
    ).encode()
    for first in range(0, TWINS, BATCH)
]


def fill(broker: Broker, count: int) -> None:
    for number in range(count // BATCH):
        broker.call("POST", "/streams/s/events", BATCHES[number % len(BATCHES)])


def time_starts(folder: Path, totals: dict[Path, int], tail: int) -> tuple[float, float]:
    """Milliseconds until it answers: after a stop, and after being killed `tail` events on."""
    delays = []
    for is_clean in [True, False]:
        start = time.perf_counter()
        with running_in(folder) as broker:
            twin = broker.call("GET", "/streams/s/twins/urn:weir:data:t59?format=ntriples")
            delays.append(1000 * (time.perf_counter() - start))
            require('"29"' in twin and sent_by(broker, "s") == totals[folder], "Events were lost.")
            if is_clean:
                fill(broker, tail)
                totals[folder] += tail
            else:
                broker.stop()
    return delays[0], delays[1]


def main(session: Session) -> None:
    few = session.size(1_000_000, 100_000)
    counts = [few, 10 * few]
    with tempfile.TemporaryDirectory(dir=WORK) as root:
        folders = {count: Path(root, str(count)) for count in counts}
        totals = {folder: count for count, folder in folders.items()}
        for count, folder in folders.items():
            folder.mkdir()
            (folder / "weir.yaml").write_text(CONFIG)
            with running_in(folder) as broker:
                fill(broker, count)
                broker.stop()
        figures = session.medians(
            counts, lambda count: time_starts(folders[count], totals, few // 10)
        )
    print_table(
        f"Milliseconds to start, with {TWINS:,} twins",
        ["Events in the log", "After a stop", f"Killed {few // 10:,} events after a snapshot"],
        ([f"{count:,}", *(f"{delay:.0f}" for delay in figures[count])] for count in counts),
    )
    for index, name in enumerate(["a stop", "a crash"]):
        ratio = figures[counts[1]][index] / figures[few][index]
        session.at_most(f"Start after {name}, with ten times the log", ratio, 2)
