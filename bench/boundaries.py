"""The event boundaries of Keskisärkkä and Blomqvist (2013), by latency and by bytes.

A sensor comes up with a triple every 2 ms, and begins an event every 50. It sends each triple at
once, unless the message is the boundary. Latency is from an event's first triple to its delivery.
"""

import re
import select
import subprocess
import tempfile
import time
from pathlib import Path

import plot
from broker import running
from figures import Session, percentile, print_table, require
from paths import WEIR, WORK
from wire import Follower, Publisher
from workloads import TRAFFIC, simulate

TRIPLE_SECONDS, EVENT_SECONDS = 0.002, 0.05
KINDS = ["message", "subject", "count:13", "header", "separator", "trailer", "early", "ordered"]
CONFIG = """
prefixes: {{t: "https://example.org/traffic#"}}
streams: {{gps: {{key: t:vehicle, format: ntriples, boundary: "{boundary}", timeout: 200ms}}}}
subscriptions: {{moving: {{from: gps, if: t:velocity >= 0, early: {early}}}}}
"""
OBSERVATION = re.compile(rb"<[^>]*/observation/[^>]*>")


def write_events(kind: str, config: str, count: int) -> list[list[bytes]]:
    """The lines of each, markers included, as weir writes them."""
    boundary = {"message": "subject", "early": "trailer", "ordered": "trailer"}.get(kind, kind)
    command = [WEIR, "convert", "--format", "turtle", "--boundary", "line", "--output", "ntriples"]
    with tempfile.NamedTemporaryFile("w", dir=WORK, suffix=".yaml") as file:
        Path(file.name).write_text(config)
        command += ["-c", file.name, "--order-for", "moving"] if kind == "ordered" else []
        command += ["--output-boundary", boundary, str(simulate(TRAFFIC, count))]
        lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines(True)
    size = len(lines) // count
    return [lines[start : start + size] for start in range(0, len(lines), size)]


def schedule(kind: str, events: list[list[bytes]]) -> list[tuple[float, bytes]]:
    """When to send what. A marker takes no time of its own."""
    plan = []
    for number, lines in enumerate(events):
        if len(lines) > 13:
            at = 0 if kind == "header" else 12
            lines = [*lines[:at], lines[at] + lines[at + 1], *lines[at + 2 :]]
        times = [number * EVENT_SECONDS + index * TRIPLE_SECONDS for index in range(len(lines))]
        whole = [(times[-1], b"".join(lines))]
        plan += whole if kind == "message" else list(zip(times, lines, strict=True))
    return plan


def measure(kind: str, count: int) -> tuple[float, float]:
    """The median latency in milliseconds, and the bytes of an event."""
    is_early = kind in {"early", "ordered"}
    config = CONFIG.format(boundary="trailer" if is_early else kind, early=str(is_early).lower())
    events = write_events(kind, config, count)
    plan = schedule(kind, events)[::-1]
    delays: list[float] = []
    with running(config) as broker:
        follower = Follower(broker.port, "/streams/moving/events?after=now&format=turtle")
        publisher = Publisher(broker.port, "/streams/gps/events")
        is_idle, start = True, time.perf_counter()
        while len(delays) < count:
            now = time.perf_counter() - start
            require(now < count * EVENT_SECONDS + 30, f"Events are missing under {kind}.")
            if plan and is_idle and now >= plan[-1][0]:
                publisher.send(plan.pop()[1])
                is_idle = False
            ready = select.select([follower.socket, publisher.socket], [], [], 0)[0]
            is_idle |= publisher.socket in ready and bool(publisher.receive())
            for text in follower.receive() if follower.socket in ready else []:
                due = OBSERVATION.findall(events[len(delays)][0])[0]
                require(due in text, f"An event is out of place under {kind}.")
                delays.append(1000 * (time.perf_counter() - start - len(delays) * EVENT_SECONDS))
    return percentile(delays, 0.5), sum(len(line) for lines in events for line in lines) / count


def main(session: Session) -> None:
    figures = session.medians(KINDS, lambda kind: measure(kind, session.size(40, 5)))
    title = "Milliseconds from an event's first triple to its delivery"
    rows = ([kind, f"{delay:.1f}", f"{size:,.0f}"] for kind, (delay, size) in figures.items())
    print_table(title, ["Boundary", "Latency", "Bytes"], rows)
    plot.bars("boundaries", title, KINDS, {"": [delay for delay, _ in figures.values()]})
