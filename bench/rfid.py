"""Show that a vast ontology makes neither a subscription nor a read much dearer."""

import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from broker import Broker, publish, running, sent_by
from figures import Session
from paths import WORK

FAN_OUT = 10  # Parts of a place, and readers in one.
FEW_PLACES = 10
RATIO_MAX = 2.0
REGIONS = range(1, FEW_PLACES)
CONFIG = "knowledge: [{path}]\nstreams: {{reads: {{reader: reader, tag: tag, state: none}}}}"
HEAD = """
@prefix : <urn:weir:data:> . @prefix weir: <urn:weir:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:arrival skos:broader :movement . :movement rdfs:label "movement" .
:Truck rdfs:label "truck"; weir:tagFrom 1001; weir:tagTo 1999 .
"""


def parent(place: int) -> int:
    return (place - 1) // FAN_OUT


def region_of(place: int) -> int:
    while place > FAN_OUT:
        place = parent(place)
    return place


def describe(place: int) -> Iterator[str]:
    """Each has a broker, and every other reader is for arrivals."""
    yield f':p{place} rdfs:label "Place {place}" . :b{place} weir:locatedIn :p{place} .\n'
    if place:
        yield f":p{place} weir:locatedIn :p{parent(place)} .\n"
    for reader in range(place * FAN_OUT, (place + 1) * FAN_OUT):
        action = "storage" if reader % 2 else "arrival"
        yield f":b{place} weir:hasReader :r{reader} . :r{reader} weir:action :{action} .\n"


def subscribe(broker: Broker, name: str, place: int) -> None:
    fields = {"from": "reads", "area": f"Place {place}", "action": "movement", "object": "truck"}
    broker.call("PUT", f"/subscriptions/{name}", json.dumps(fields))


@contextmanager
def knowing(places: int) -> Iterator[Broker]:
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        path = Path(folder, "world.ttl")
        with path.open("w") as file:
            file.write(HEAD)
            file.writelines(line for place in range(places) for line in describe(place))
        with running(CONFIG.format(path=json.dumps(str(path)))) as broker:
            for region in REGIONS:
                subscribe(broker, f"region{region}", region)
            yield broker


def count_within(place: int, places: int) -> int:
    first = place * FAN_OUT + 1
    return 1 + sum(
        count_within(part, places) for part in range(first, min(first + FAN_OUT, places))
    )


def resolving_cost(broker: Broker, place: int, places: int) -> tuple[int, float]:
    """The readers in the plan, and the CPU seconds that it takes."""
    subscribe(broker, "probe", place)
    readers = len(json.loads(broker.call("GET", "/subscriptions/probe/plan"))["readers"])
    if readers != count_within(place, places) * FAN_OUT // 2:
        sys.exit(f"The plan for place {place} has {readers:,} readers, which is wrong.")
    started, deadline, count = broker.cpu_seconds(), time.monotonic() + 2, 0
    while time.monotonic() < deadline:
        broker.call("GET", "/subscriptions/probe/plan")
        count += 1
    seconds = (broker.cpu_seconds() - started) / count
    broker.call("DELETE", "/subscriptions/probe")
    return readers, seconds


def judge_resolving(session: Session, small: Broker, large: Broker, places: int) -> None:
    """A plan may cost what the smallest does in the small world, for as many readers."""
    print(f"\nResolving a subscription\n{'places':>9} {'readers':>9} {'µs':>10} {'a reader':>9}")
    probes = [(small, FEW_PLACES - 1, FEW_PLACES), (large, places - 1, places)]
    while probes[-1][1]:
        probes.append((large, parent(probes[-1][1] - FAN_OUT * (len(probes) == 2)), places))
    each = []
    for broker, place, count in probes:
        readers, seconds = resolving_cost(broker, place, count)
        each.append(seconds / readers)
        print(f"{count:9,} {readers:9,} {seconds * 1e6:10,.0f} {each[-1] * 1e6:9.1f}", flush=True)
    session.at_most("A reader in a plan, among many", max(each[1:]) / each[0], RATIO_MAX)


def reading_cost(broker: Broker, places: int, events: int, chance: random.Random) -> float:
    """Any reader may be next, so nothing that is cached helps much."""

    def matched() -> int:
        return sum(sent_by(broker, f"region{region}") for region in REGIONS)

    reads = [(chance.randrange(places * FAN_OUT), chance.randrange(4000)) for _ in range(events)]
    due = matched() + sum(
        reader % 2 == 0 and 1001 <= tag <= 1999 and region_of(reader // FAN_OUT) in REGIONS
        for reader, tag in reads
    )
    lines = [f'{{"reader":"urn:weir:data:r{reader}","tag":{tag}}}' for reader, tag in reads]
    seconds = publish(broker, "reads", lines)
    if matched() != due:
        sys.exit(f"Among {places:,} places {matched():,} reads matched, but {due:,} were due.")
    return seconds / events


def judge_reading(session: Session, small: Broker, large: Broker, most: int) -> None:
    print("\nThe broker's CPU time for a read, by the number of readers", flush=True)
    chance = random.Random(1)
    worlds = [(small, FEW_PLACES), (large, most)]
    events = session.size(200_000, 10_000)
    rounds = [
        [reading_cost(broker, places, events, chance) for broker, places in worlds]
        for _ in range(session.rounds)
    ]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for (_, places), seconds in zip(worlds, medians, strict=True):
        print(f"{places * FAN_OUT:9,} {seconds * 1e6:7.1f} µs")
    session.at_most("A read among many readers, against few", medians[1] / medians[0], RATIO_MAX)


def main(session: Session) -> None:
    places = session.size(100_000, 1000)
    with knowing(FEW_PLACES) as small, knowing(places) as large:
        print(f"The larger broker takes {large.resident_bytes() >> 20:,} MB.")
        judge_reading(session, small, large, places)
        judge_resolving(session, small, large, places)
