#!/usr/bin/env python3
"""Run weir and Apache Jena on the same Turtle messages, check their outputs, and compare costs."""

import argparse
import hashlib
import itertools
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import jena
from jena import BENCH, ROOT, WORK

SPEED_RATIO_MIN = 10
MEMORY_GROWTH_MAX = 1.25  # for four times the messages


class Run(NamedTuple):
    cpu_seconds: float  # user and system, of all threads
    peak_megabytes: float
    checksum: str  # of the output's distinct lines, sorted


def measure(command: list[str]) -> Run:
    output = WORK / "output.nt"
    with output.open("wb") as sink:
        process = subprocess.Popen(command, stdout=sink, stderr=subprocess.PIPE)
        assert process.stderr is not None
        complaints = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed:\n{complaints}")
    subprocess.run(["sort", "-u", "-o", output, output], env={"LC_ALL": "C"}, check=True)
    if output.stat().st_size == 0:
        sys.exit(f"{command[0]} derived nothing")
    with output.open("rb") as facts:
        checksum = hashlib.file_digest(facts, "sha256").hexdigest()
    return Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, checksum)


def simulate(count: int) -> Path:
    path = WORK / f"messages-{count}.txt"
    if not path.exists():
        print(f"Simulating {count:,} messages", flush=True)
        draft = path.with_suffix(".part")
        with draft.open("wb") as file:
            command = [sys.executable, str(BENCH / "observations.py"), "--synthetic", str(count)]
            subprocess.run(command, stdout=file, check=True)
        draft.rename(path)
    return path


def first_lines(path: Path, count: int) -> Path:
    start = WORK / "start.txt"
    with path.open("rb") as source, start.open("wb") as sink:
        sink.writelines(itertools.islice(source, count))
    return start


def run_weir(messages: Path) -> Run:
    weir = str(ROOT / "build" / "weir")
    return measure(
        [weir, "run", "-c", str(BENCH / "weir.yaml"), "--output", "ntriples", str(messages)]
    )


def report(name: str, runs: list[Run], count: int) -> float:
    seconds = statistics.median(run.cpu_seconds for run in runs)
    each = ", ".join(f"{run.cpu_seconds:.1f}" for run in runs)
    peak = max(run.peak_megabytes for run in runs)
    rate = f"{count / seconds:9,.0f} messages a CPU-second"
    print(f"{name:9} {rate}  {peak:5.0f} MB  ({each} CPU-seconds)")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3, help="of each, taken in turn")
    options = parser.parse_args()

    WORK.mkdir(parents=True, exist_ok=True)
    messages = simulate(options.messages)
    rules = ROOT / "examples" / "traffic" / "traffic.rules"
    baseline = [*jena.prepare(), str(rules), "turtle", "100", "1", str(messages)]
    ours, theirs = [], []
    for number in range(1, options.rounds + 1):
        print(f"Round {number} of {options.rounds}", flush=True)
        ours.append(run_weir(messages))
        theirs.append(measure(baseline))
    if len({run.checksum for run in ours + theirs}) != 1:
        sys.exit("The outputs differ.")
    quarter = run_weir(first_lines(messages, options.messages // 4))

    print(f"\n{options.messages:,} Turtle messages. The outputs are equal: {ours[0].checksum[:16]}")
    ratio = report("Jena 5.6", theirs, options.messages) / report("weir", ours, options.messages)
    growth = max(run.peak_megabytes for run in ours) / quarter.peak_megabytes
    print(f"\nSpeed:  {ratio:.1f}x Jena (to reach: {SPEED_RATIO_MIN}x)")
    print(
        f"Memory: {growth:.2f}x the peak on a quarter of the file (at most: {MEMORY_GROWTH_MAX}x)"
    )
    if ratio < SPEED_RATIO_MIN or growth > MEMORY_GROWTH_MAX:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
