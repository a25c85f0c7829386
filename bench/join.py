"""Time one selective join as the knowledge base grows to 10,000,000 triples."""

import json
import random
import statistics
import sys
import time

from broker import Broker, running
from figures import Session

GROWTH_MAX = 1.5
TRIPLES_A_TRUCK = 20
TRUCKS_AT_ONCE = 5000
TRUCKS_A_DEPOT = 10
ANSWER_SIZE = 2 * TRUCKS_A_DEPOT

# The one selective pattern is the last.
QUERY = """SELECT ?truck ?pallet ?weight {
    ?pallet a :Pallet; :goods :Chilled; :weight ?weight .
    ?truck a :Truck; :carries ?pallet; :depot ?depot .
    ?depot :name "depot %d" }"""


def describe(truck: int) -> str:
    depot = truck // TRUCKS_A_DEPOT
    pallets = "".join(
        f"<t{truck}> <carries> <p{truck}-{n}> . <p{truck}-{n}> a <Pallet>; "
        f"<goods> <{'Chilled' if n % 2 else 'Dry'}>; <weight> {(truck + n) % 900} . "
        for n in range(4)
    )
    name = (
        f"<d{depot}> <name> 'depot {depot}'"
        if truck % TRUCKS_A_DEPOT == 0
        else f"<t{truck}> <axles> 2"
    )
    return f"<t{truck}> a <Truck>; <depot> <d{depot}>; <plate> 'P{truck}' . {name} . {pallets}\n"


def time_join(broker: Broker, trucks: int) -> float:
    chance = random.Random(1)
    times = []
    for _ in range(2000):
        query = QUERY % chance.randrange(trucks // TRUCKS_A_DEPOT)
        start = time.perf_counter()
        answer = broker.call("POST", "/sparql", query, "application/sparql-query")
        times.append(time.perf_counter() - start)
        if len(json.loads(answer)["results"]["bindings"]) != ANSWER_SIZE:
            sys.exit("An answer is wrong.")
    return statistics.median(times)


def main(session: Session) -> None:
    most = session.size(10_000_000, 500_000)
    print("\nA selective join over HTTP, against the same on a broker with 100,000 triples")
    with running("{}") as small, running("{}") as large:
        small.call(
            "POST",
            "/knowledge?default",
            "".join(map(describe, range(TRUCKS_AT_ONCE))),
            "text/turtle",
        )
        for start in range(0, most // TRIPLES_A_TRUCK, TRUCKS_AT_ONCE):
            text = "".join(map(describe, range(start, start + TRUCKS_AT_ONCE)))
            large.call("POST", "/knowledge?default", text, "text/turtle")
        small.connection.close()  # It has been idle for long.
        triples = json.loads(large.call("GET", "/status"))["knowledge_triples"]
        rounds = [
            (time_join(small, TRUCKS_AT_ONCE), time_join(large, most // TRIPLES_A_TRUCK))
            for _ in range(session.rounds)
        ]
        before, after = (statistics.median(side) for side in zip(*rounds, strict=True))
        growth = after / before
        size = large.resident_bytes() / triples
    print(f"{triples:,} triples, of {size:.0f} bytes each")
    print(f"{after * 1e6:.0f} µs, against {before * 1e6:.0f} µs")
    session.at_most("A selective join, among many triples", growth, GROWTH_MAX)
