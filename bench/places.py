"""Show that neither a large fleet nor many fences make an event much dearer."""

import json
import math
import random
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import plot
from broker import BATCH, Broker, publish, running, sent_by
from figures import Session
from paths import WORK

RATIO_MAX = 2.0

DENSITY = 0.1  # Robots a cell.
REACH = 6
BAND = 2 * REACH + 2  # Rows in the model's buckets, of which a move touches two at most.
FEW_ROBOTS = 1000
DEVIATIONS_MAX = 3
ROBOTS = f"""
streams:
  robots: {{key: id, position: {{x: x, y: y}}}}
subscriptions:
  nearby: {{from: robots, near: {{each: all, within: {REACH}, metric: chebyshev}}}}
"""

FEW_FENCES = 100
VEHICLES = 1000
PLOT, FENCE = 100, 50  # Sides in steps, so a quarter of the ground is fenced.
STEPS_A_DEGREE = 10_000
FENCES = """
knowledge: [{path}]
streams:
  vehicles: {{key: id, position: {{lat: lat, lon: lon}}}}
subscriptions:
  crossings: {{from: vehicles, area: Yard, notify: changes}}
"""

Cell = tuple[int, int]


# ---- Neighbours


def side_for(count: int) -> int:
    return round(math.sqrt(count / DENSITY))


class Fleet:
    """Robots on random walks."""

    def __init__(self, count: int) -> None:
        self.chance = random.Random(1)
        self.side = side_for(count)
        self.cells = [
            (self.chance.randrange(self.side), self.chance.randrange(self.side))
            for _ in range(count)
        ]

    def steps(self, count: int) -> Iterator[tuple[int, Cell, Cell]]:
        """A robot, its old cell and its new one. Each round has them all, in a new order."""
        order: list[int] = []
        for _ in range(count):
            order = order or self.chance.sample(range(len(self.cells)), len(self.cells))
            robot = order.pop()
            x, y = old = self.cells[robot]
            dx, dy = self.chance.choice(((1, 0), (-1, 0), (0, 1), (0, -1)))
            if 0 <= x + dx < self.side and 0 <= y + dy < self.side:
                self.cells[robot] = (x + dx, y + dy)
            yield robot, old, self.cells[robot]

    def reports(self, count: int) -> list[str]:
        return [report(robot, cell) for robot, _, cell in self.steps(count)]

    def modelled_round(self) -> tuple[list[str], int]:
        """A report from each robot, and how many deliveries are due for them."""
        columns: defaultdict[Cell, Counter[int]] = defaultdict(Counter)
        for x, y in self.cells:
            columns[x, y // BAND][y] += 1
        lines, due = [], 0
        for robot, (x0, y0), (x1, y1) in self.steps(len(self.cells)):
            columns[x0, y0 // BAND][y0] -= 1
            bands = {(min(y0, y1) - REACH) // BAND, (max(y0, y1) + REACH) // BAND}
            for x in range(min(x0, x1) - REACH, max(x0, x1) + REACH + 1):
                for y, count in (each for band in bands for each in columns[x, band].items()):
                    was = max(abs(x - x0), abs(y - y0)) <= REACH
                    now = max(abs(x - x1), abs(y - y1)) <= REACH
                    # The other hears of any report in reach; the mover, only of a change.
                    due += count * ((was or now) + (was != now))
            columns[x1, y1 // BAND][y1] += 1
            lines.append(report(robot, (x1, y1)))
        return lines, due


def report(robot: int, cell: Cell) -> str:
    return f'{{"id":"r{robot}","x":{cell[0]},"y":{cell[1]}}}'


def count_deliveries(count: int) -> int:
    """For one round, in a fleet that the broker already knows."""
    fleet = Fleet(count)
    with running(ROBOTS) as broker:
        publish(broker, "robots", fleet.reports(count))
        before = sent_by(broker, "nearby")
        lines, due = fleet.modelled_round()
        publish(broker, "robots", lines)
        deliveries = sent_by(broker, "nearby") - before
    if deliveries != due:
        sys.exit(f"{count:,} robots got {deliveries:,} deliveries, but {due:,} were due.")
    return deliveries


def judge_deliveries(session: Session, largest: int) -> None:
    """Walls only take neighbours away, so no fleet should exceed the rate on an endless grid."""
    width = 2 * REACH + 1
    # A step is told to a square and the strip it leaves; the mover hears of that strip and another.
    endless = DENSITY * (width * width + 3 * width)
    print("\nDeliveries when every robot reports once")
    print(f"{'robots':>9} {'weir':>11} {'broadcast':>15} {'a robot':>8}")
    deliveries, excess = {}, 0.0
    for size in (*(10**power for power in range(2, 9) if 10**power < largest), largest):
        count = deliveries[size] = count_deliveries(size)
        print(f"{size:9,} {count:11,} {size * (size - 1):15,} {count / size:8.2f}", flush=True)
        # Pairs in reach are about Poisson in number, and each makes about two deliveries.
        excess = max(excess, (count - endless * size) / math.sqrt(2 * endless * size))
    session.at_most(f"Deviations above {endless:.1f} deliveries a robot", excess, DEVIATIONS_MAX)
    broadcast = {size: size * (size - 1) for size in deliveries}
    plot.lines(
        "deliveries",
        "Deliveries when every robot reports once",
        f"Robots, at {DENSITY} a cell; reach {REACH} cells",
        {"weir, counted": deliveries, "broadcast, n(n-1)": broadcast},
    )


def robot_cost(count: int, events: int) -> tuple[float, float]:
    """CPU seconds and notifications an event."""
    fleet = Fleet(count)
    with running(ROBOTS) as broker:
        publish(broker, "robots", fleet.reports(count) + fleet.reports(events // 5))
        before = sent_by(broker, "nearby")
        seconds = publish(broker, "robots", fleet.reports(events))
        return seconds / events, (sent_by(broker, "nearby") - before) / events


# ---- Fences


class Land:
    """Plots in rows, each with a square fence somewhere in it."""

    def __init__(self, count: int) -> None:
        self.chance = random.Random(1)
        columns = math.isqrt(count)
        self.plots = [(n % columns * PLOT, n // columns * PLOT) for n in range(count)]
        self.corners = [
            (x + self.chance.randrange(PLOT - FENCE), y + self.chance.randrange(PLOT - FENCE))
            for x, y in self.plots
        ]
        self.inside: dict[int, int | None] = {}
        self.due: list[tuple[str, str, str]] = []

    def geojson(self) -> str:
        square = ((0, 0), (FENCE, 0), (FENCE, FENCE), (0, FENCE), (0, 0))
        features = [
            {
                "type": "Feature",
                "id": f"yard{n}",
                "properties": {"class": "Yard"},
                "geometry": {
                    "type": "Polygon",
                    "coordinates": [
                        [[(x + a) / STEPS_A_DEGREE, (y + b) / STEPS_A_DEGREE] for a, b in square]
                    ],
                },
            }
            for n, (x, y) in enumerate(self.corners)
        ]
        return json.dumps({"type": "FeatureCollection", "features": features})

    def fix(self) -> str:
        """A vehicle jumps anywhere, so no cache of the last fence helps. It is never on an edge."""
        vehicle, plot = self.chance.randrange(VEHICLES), self.chance.randrange(len(self.plots))
        x, y = (start + self.chance.randrange(PLOT) + 0.5 for start in self.plots[plot])
        left, bottom = self.corners[plot]
        new = plot if 0 < x - left < FENCE and 0 < y - bottom < FENCE else None
        old = self.inside.get(vehicle)
        self.inside[vehicle] = new
        for change, fence in (("exit", old), ("enter", new)):
            if old != new and fence is not None:
                self.due.append((f"v{vehicle}", change, f"urn:weir:data:yard{fence}"))
        return f'{{"id":"v{vehicle}","lon":{x / STEPS_A_DEGREE},"lat":{y / STEPS_A_DEGREE}}}'


def read_crossings(broker: Broker) -> Iterator[tuple[str, str, str]]:
    after = ""
    while text := broker.call("GET", f"/streams/crossings/events?limit={10 * BATCH}{after}"):
        for event in map(json.loads, text.splitlines()):
            yield event["key"], event["change"], event["area"]
        after = f"&after={event['cursor']}"


def fence_cost(count: int, events: int) -> tuple[float, float]:
    """CPU seconds and notifications an event."""
    land = Land(count)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        path = Path(folder, "yards.geojson")
        path.write_text(land.geojson())
        with running(FENCES.format(path=json.dumps(str(path)))) as broker:
            publish(broker, "vehicles", [land.fix() for _ in range(events // 5)])
            before = len(land.due)
            seconds = publish(broker, "vehicles", [land.fix() for _ in range(events)])
            # Order is promised only for each key, and sorting keeps that.
            found = sorted(read_crossings(broker), key=lambda crossing: crossing[0])
    if found != sorted(land.due, key=lambda crossing: crossing[0]):
        sys.exit(f"The crossings of {count:,} fences are not those that were due.")
    return seconds / events, (len(land.due) - before) / events


def judge_cost(
    session: Session,
    things: str,
    cost: Callable[[int, int], tuple[float, float]],
    counts: tuple[int, int],
) -> None:
    print(f"\nThe broker's CPU time for an event, by the number of {things}", flush=True)
    rounds = [
        [cost(count, session.size(100_000, 10_000)) for count in counts]
        for _ in range(session.rounds)
    ]
    medians: list[float] = []
    for count, results in zip(counts, zip(*rounds, strict=True), strict=True):
        times = [seconds * 1e6 for seconds, _ in results]
        medians.append(statistics.median(times))
        print(
            f"{count:9,} {medians[-1]:7.1f} µs  ({min(times):.1f} to {max(times):.1f})"
            f"  {results[0][1]:.2f} notifications an event"
        )
    session.at_most(
        f"An event among many {things}, against few", medians[1] / medians[0], RATIO_MAX
    )


def main(session: Session) -> None:
    robots = session.size(100_000, 10_000)
    judge_deliveries(session, robots)
    judge_cost(session, "robots", robot_cost, (FEW_ROBOTS, robots))
    judge_cost(session, "fences", fence_cost, (FEW_FENCES, session.size(20_000, 2000)))
