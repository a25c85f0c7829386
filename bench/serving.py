"""`weir serve` with the traffic rules and 10,000 subscriptions, checked against a model."""

import functools
import itertools
import json
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from broker import BATCH, Broker, running
from figures import require
from paths import WORK
from workloads import TRAFFIC, Run, checksum_of

SITE = "https://example.org/traffic/"
CLASSES = [
    *["LowSpeed", "Jam", "LongStop", "Speeding", "LeftTurn", "RightTurn", "UTurn"],
    *["HighAcceleration", "HighDeceleration"],
]
VEHICLES = [f"taxi{number}" for number in range(1, 101)]
CELL_COUNT = 10_000 - len(VEHICLES) * (1 + len(CLASSES))
SPEED_LIMIT = 30
FIX = re.compile(rb"vehicle/(\w+)>.* t:velocity (\d+);.*/cell/([\d_-]+)>")
FACT = re.compile(rb"<[^>]*/observation/(\w+)/\d+> <[^>]*> <[^>]*#(\w+)>")


def traffic_config(window: str = "{size: 100}") -> str:
    config = TRAFFIC.config.read_text().replace("{size: 100}", window)
    return config.replace("../examples/traffic/traffic.rules", str(TRAFFIC.rules))


@functools.cache
def survey(messages: Path) -> tuple[list[str], Counter[str]]:
    """The busiest cells, and how many fixes the subscription of each cell and vehicle is due."""
    visits: Counter[str] = Counter()
    due: Counter[str] = Counter()
    with messages.open("rb") as file:
        for line in file:
            found = FIX.search(line)
            assert found is not None
            vehicle, velocity, cell = (group.decode() for group in found.groups())
            visits[cell] += 1
            due[vehicle] += 1
            due[f"cell{cell}"] += int(velocity) > SPEED_LIMIT
    unvisited = (f"0_{number}" for number in itertools.count())
    cells = itertools.chain((cell for cell, _ in visits.most_common()), unvisited)
    return list(itertools.islice(cells, CELL_COUNT)), due


def subscriptions(cells: list[str], by_type: bool) -> Iterator[dict[str, str]]:
    for cell in cells:
        condition = f"t:cell = <{SITE}cell/{cell}> && t:velocity > {SPEED_LIMIT}"
        yield {"name": f"cell{cell}", "from": "gps", "if": condition}
    for vehicle in VEHICLES:
        key = f"{SITE}vehicle/{vehicle}"
        yield {"name": vehicle, "from": "gps", "key": key}
        for kind in CLASSES:
            test = {"type": f"t:{kind}"} if by_type else {"if": f"rdf:type = t:{kind}"}
            yield {"name": f"{vehicle}{kind}", "from": "traffic", "key": key, **test}


def save_facts(broker: Broker, path: Path) -> None:
    with path.open("wb") as file:
        broker.save(file, "/streams/traffic/events?format=ntriples&limit=1000000000")


def check_subscriptions(broker: Broker, due: Counter[str], facts: Path) -> None:
    with facts.open("rb") as file:
        found = (FACT.match(line) for line in file)
        due = due + Counter((fact[1] + fact[2]).decode() for fact in found if fact)
    for each in json.loads(broker.call("GET", "/status"))["streams"]:
        if each["kind"] == "subscription":
            name = each["name"]
            require(each["events"] == due[name], f"{name} has {each['events']}, not {due[name]}.")


def measure_serving(messages: Path, count: int, by_type: bool) -> Run:
    """`type` also asks the knowledge base, which must then keep every twin's classes indexed."""
    cells, due = survey(messages)
    with running(traffic_config()) as broker, tempfile.TemporaryDirectory(dir=WORK) as folder:
        broker.subscribe(subscriptions(cells, by_type))
        cpu_seconds, start = broker.cpu_seconds(), time.perf_counter()
        with messages.open("rb") as file:
            for _ in range(count // BATCH):
                broker.call("POST", "/streams/gps/events", b"".join(itertools.islice(file, BATCH)))
        cpu_seconds, seconds = broker.cpu_seconds() - cpu_seconds, time.perf_counter() - start
        megabytes = broker.resident_bytes() / 2**20
        facts = Path(folder, "facts")
        save_facts(broker, facts)
        checksum = checksum_of(facts)
        check_subscriptions(broker, due, facts)
    return Run(cpu_seconds, seconds, megabytes, checksum)
