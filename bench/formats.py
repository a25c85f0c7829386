#!/usr/bin/env python3
"""Run the traffic workload from each format, check the results, and compare sizes and costs."""

import gzip
import json
import statistics
import subprocess
import sys
from pathlib import Path

from jena import BENCH, ROOT, WORK
from traffic import measure

COUNT = 100_000
ROUNDS = 3
WEIR = str(ROOT / "build" / "weir")
FORMATS = ["turtle", "n3", "ntriples", "jsonld", "rdfxml", "en"]


def write_messages(syntax: str) -> Path:
    path = WORK / f"formats-{syntax}.txt"
    command = [sys.executable, str(BENCH / "observations.py"), "--synthetic", str(COUNT)]
    if syntax == "en":
        source = str(WORK / "formats-turtle.txt")
        command = [WEIR, "convert", "--boundary", "line", "--output", "en", source]
    elif syntax != "n3":  # Turtle is N3.
        command += ["--format", syntax]
    with path.open("wb") as file:
        subprocess.run(command, stdout=file, check=True)
    return path


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    expected = json.loads((BENCH / "expected.json").read_text())[0]["sha256"]
    paths = {syntax: write_messages(syntax) for syntax in FORMATS}
    seconds: dict[str, list[float]] = {syntax: [] for syntax in FORMATS}
    command = [WEIR, "run", "-c", str(BENCH / "weir.yaml"), "--output", "ntriples", "--format"]
    for syntax in FORMATS * ROUNDS:
        run = measure([*command, syntax, str(paths[syntax])])
        if run.checksum != expected:
            sys.exit(f"The results from {syntax} are not Jena's.")
        seconds[syntax].append(run.cpu_seconds)

    print(f"\n{COUNT:,} messages in each format. All give Jena's checksum: {expected[:16]}")
    print(f"{'':9} {'bytes':>6} {'gzipped':>8} {'CPU, of Turtle':>15}")
    for syntax, path in paths.items():
        lines = path.read_bytes().splitlines()
        size = sum(map(len, lines)) / COUNT
        packed = sum(len(gzip.compress(line)) for line in lines) / COUNT
        ratio = statistics.median(seconds[syntax]) / statistics.median(seconds["turtle"])
        print(f"{syntax:9} {size:6.0f} {packed:8.0f} {ratio:14.1f}x")


if __name__ == "__main__":
    main()
