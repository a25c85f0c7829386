#!/usr/bin/env python3
"""Give an instrumented weir the work from which `make tuned` takes its profile.

It shares no vocabulary, rules or messages with what is measured. What it does little of is compiled
for size, so it gives each of the busy paths a turn.
"""

import json
import random
import subprocess
import tempfile
from pathlib import Path

from broker import Broker, publish, running
from paths import BENCH, WEIR, WORK
from wire import JsonFollower

CONFIG = BENCH / "training.yaml"
NAMES = "@prefix p: <https://example.org/parcels#>. @prefix x: <http://www.w3.org/2001/XMLSchema#>."
SITE = "https://example.org/parcels/"
SCANNERS, ROUTES, VANS = 40, 500, 300
QUERY = """PREFIX p: <https://example.org/parcels#>
    SELECT ?k (COUNT(*) AS ?n) { ?s p:route <%sroute/%d>; p:scanner ?k; p:grams ?g FILTER(?g > 99) }
    GROUP BY ?k ORDER BY ?n"""


def scan(index: int, chance: random.Random) -> str:
    number, scanner = divmod(index, SCANNERS)
    damage = f"; p:damage [ p:depth {chance.uniform(0, 10):.1f} ]" * (chance.random() < 0.2)
    return (
        f"{NAMES} <{SITE}scan/{index}> a p:Scan; p:scanner <{SITE}scanner/{scanner}>; "
        f'p:number {number}; p:at "2026-03-01T10:{number // 60:02}:{number % 60:02}Z"^^x:dateTime; '
        f"p:route <{SITE}route/{chance.randrange(ROUTES)}>; p:grams {chance.randrange(5000)}; "
        f'p:label "to door {chance.randrange(99)}"{damage} .'
    )


def report(index: int, chance: random.Random) -> dict[str, str | int]:
    readings = {name: chance.randrange(100) for name in ["load", "charge"]}
    place = {axis: chance.randrange(300) for axis in "xy"}
    return {"id": f"van{index % VANS}", "ts": 1_772_359_200 + index // VANS, **place, **readings}


def weir(*words: str | Path) -> bytes:
    return subprocess.run([WEIR, *words], check=True, capture_output=True).stdout


def run_files(folder: Path, scans: list[str], reports: list[dict[str, str | int]]) -> None:
    """As events, which are read by their shapes, and as documents, which are parsed in full."""
    turtle, rows = folder / "scans.ttl", folder / "vans.csv"
    turtle.write_text("\n".join(scans))
    for syntax in ["turtle", "ntriples", "jsonld", "rdfxml", "en"]:
        path = folder / syntax
        by_line = ["--boundary", "line", "--output-boundary", "line"]
        path.write_bytes(weir("convert", *by_line, "--output", syntax, turtle))
        options = ["--into", "scans", "--format", syntax, "--output", "ntriples", "--threads", "1"]
        weir("run", "-c", CONFIG, *options, "--print", "sorting", path)
        weir("convert", "--format", syntax, path)
    table = [list(reports[0]), *([str(cell) for cell in each.values()] for each in reports)]
    rows.write_text("\n".join(",".join(row) for row in table))
    weir("run", "-c", CONFIG, "--into", "vans", "--format", "csv", rows)


def serve_scans(broker: Broker, scans: list[str]) -> None:
    broker.subscribe(
        {
            "name": f"route{n}",
            "from": "scans",
            "if": f"p:route = <{SITE}route/{n}> && p:grams < 900",
        }
        for n in range(ROUTES)
    )
    broker.subscribe(
        {"name": f"pile{n}", "from": "sorting", "key": f"{SITE}scanner/{n}", "type": "p:Pile"}
        for n in range(SCANNERS)
    )
    publish(broker, "scans", scans, "text/turtle")
    broker.call("PUT", "/knowledge/past", "\n".join(scans), "text/turtle")
    for route in range(ROUTES):
        broker.call("POST", "/sparql", QUERY % (SITE, route), "application/sparql-query")


def serve_vans(broker: Broker, lines: list[str]) -> None:
    publish(broker, "vans", lines[1000:])
    followers = [JsonFollower(broker.port, "/streams/vans/events?after=now") for _ in range(8)]
    for line in lines[:1000]:
        publish(broker, "vans", [line])
        for follower in followers:
            while not follower.receive():
                pass


def main() -> None:
    chance = random.Random(1)
    scans = [scan(index, chance) for index in range(40_000)]
    reports = [report(index, chance) for index in range(30_000)]
    with running(CONFIG.read_text()) as broker:
        serve_scans(broker, scans)
        serve_vans(broker, [json.dumps(each) for each in reports])
        broker.stop()  # The profile is written at a clean exit.
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        run_files(Path(folder), scans, reports)
        for demo in ["coldchain", "rfid"]:
            weir("demo", demo, "--seconds", "3", "--folder", f"{folder}/{demo}")


if __name__ == "__main__":
    main()
