"""Compare many subscriptions with few, at one match an event."""

import json
import random
from collections import Counter
from collections.abc import Callable

from broker import BATCH, running
from figures import Session, print_table, require

CONDITIONS: dict[str, Callable[[int], dict[str, str]]] = {
    "if: n = 7": lambda n: {"if": f"n = {n}"},
    "if: n >= 7 && n < 8": lambda n: {"if": f"n >= {n} && n < {n + 1}"},
    "type: K7": lambda n: {"type": f"K{n}"},
    "where: ?root :n 7": lambda n: {"where": f"?root :n {n}"},
}


def measure(name: str, count: int, events: int) -> tuple[float, float]:
    """Events a CPU-second, and bytes a subscription."""
    chance = random.Random(1)
    due: Counter[int] = Counter()
    with running("streams: {s: {}}") as broker:
        resident = broker.resident_bytes()
        broker.subscribe(
            {"name": f"s{n}", "from": "s", **CONDITIONS[name](n)} for n in range(count)
        )
        size = (broker.resident_bytes() - resident) / count
        seconds = broker.cpu_seconds()
        for _ in range(events // BATCH):
            chosen = [chance.randrange(count) for _ in range(BATCH)]
            due.update(chosen)
            lines = (
                f"<t{n % 100}> a <K{n}>; <n> {n}; <temp> 21.5; <door> 'shut' ." for n in chosen
            )
            broker.call("POST", "/streams/s/events?boundary=line", "\n".join(lines), "text/turtle")
        seconds = broker.cpu_seconds() - seconds
        streams = json.loads(broker.call("GET", "/status"))["streams"]
        sent = (each for each in streams if each["kind"] == "subscription")
        found = Counter({int(each["name"][1:]): each["events"] for each in sent})
        require(found == due, "An event did not match just its own subscription.")
    return events / seconds, size


def compare(session: Session, few: int, many: int, size_max: int) -> None:
    events = session.size(500_000, 20_000)
    cases = [(name, count) for name in CONDITIONS for count in (few, many)]
    figures = session.medians(cases, lambda case: measure(*case, events))
    rows = []
    for name in CONDITIONS:
        few_rate, (rate, size) = figures[name, few][0], figures[name, many]
        rows.append(
            [name, f"{few_rate:,.0f}", f"{rate:,.0f}", f"{rate / few_rate:.2f}", f"{size:,.0f}"]
        )
        session.at_least(f"{many:,} of `{name}`, against {few:,}", rate / few_rate, 0.5)
        session.at_most("Bytes for each of those", size, size_max)
    heads = ["", f"With {few:,}", f"With {many:,}", "Ratio", "Bytes each"]
    print_table("Events a CPU-second, by the number of subscriptions", heads, rows)


def main(session: Session) -> None:
    if not session.is_quick:
        compare(session, 100, 100_000, 2048)
    compare(session, 1000, session.size(1_000_000, 20_000), 1024)
