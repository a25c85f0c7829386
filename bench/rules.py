"""weir against Apache Jena: each workload and format, two threads, serving, and memory."""

import gzip
import itertools
import statistics
from pathlib import Path

import plot
from figures import Session, print_table, require
from serving import measure_serving
from workloads import SENSORS, TRAFFIC, Run, Workload, run_jena, run_weir, simulate

FORMATS = {"turtle": "Turtle", "jsonld": "JSON-LD", "rdfxml": "RDF/XML", "en": "Entity Notation"}
TARGETS = {"turtle": 25, "jsonld": 25, "rdfxml": 8}
PAPER_SIZE = 5_543_348

Runs = dict[str, list[Run]]


def median(runs: list[Run], figure: str = "cpu_seconds") -> float:
    return float(statistics.median(getattr(run, figure) for run in runs))


def take_turns(session: Session, workload: Workload, files: dict[str, Path], count: int) -> Runs:
    """Each of weir's runs is so short that it sees the host in just one of its moods. So all of
    them are made again after each of Jena's."""
    runs: Runs = {}
    for _, syntax in itertools.product(range(session.rounds), TARGETS):
        turn = {f"Jena {syntax}": run_jena(workload, files[syntax])}
        turn |= {name: run_weir(workload.config, path) for name, path in files.items()}
        turn["threads"] = run_weir(workload.config, files["turtle"], threads=2)
        if workload == TRAFFIC:
            turn["serve"] = measure_serving(files["turtle"], count, by_type=False)
        if workload == TRAFFIC and syntax == "turtle":
            turn["serve by type"] = measure_serving(files["turtle"], count, by_type=True)
        for name, run in turn.items():
            runs.setdefault(name, []).append(run)
    checksums = {run.checksum for each in runs.values() for run in each}
    require(len(checksums) == 1, f"The results of the {workload.name} workload differ.")
    return runs


def sizes_of(path: Path, count: int) -> list[str]:
    with path.open("rb") as file:
        sample = list(itertools.islice(file, count // 10))
    packed = sum(len(gzip.compress(line.rstrip())) for line in sample) / len(sample)
    return [f"{path.stat().st_size / count - 1:,.0f}", f"{packed:.0f}"]


def compare(session: Session, workload: Workload, count: int) -> Runs:
    files = {syntax: simulate(workload, count, syntax) for syntax in FORMATS}
    runs = take_turns(session, workload, files, count)
    rows = []
    for syntax, name in FORMATS.items():
        row = [
            name,
            *sizes_of(files[syntax], count),
            f"{count / median(runs[syntax]):,.0f}",
            "",
            "",
        ]
        if syntax in TARGETS:
            theirs = median(runs[f"Jena {syntax}"])
            row[-2:] = [f"{count / theirs:,.0f}", f"{theirs / median(runs[syntax]):.1f}"]
            what = f"{workload.name}: {name}, against Jena"
            session.at_least(what, theirs / median(runs[syntax]), TARGETS[syntax])
        rows.append(row)
    print_table(
        f"{count:,} {workload.name} messages, in messages a CPU-second. "
        f"All give the checksum {runs['turtle'][0].checksum[:16]}.",
        ["", "Bytes", "Gzipped", "weir", "Jena", "Ratio"],
        rows,
    )
    notation = median(runs["turtle"]) / median(runs["en"])
    session.at_least(f"{workload.name}: Entity Notation, against Turtle", notation, 1)
    threads = median(runs["turtle"], "seconds") / median(runs["threads"], "seconds")
    session.at_least(f"{workload.name}: two threads, against one", threads, 1.6)
    return runs


def compare_serving(session: Session, runs: Runs, count: int) -> None:
    theirs = median(runs["Jena turtle"])
    print_table(
        "weir serve, with the rules and 10,000 subscriptions",
        ["Facts are told by", "Events a CPU-second", "A second", "Against Jena"],
        (
            [
                field,
                f"{count / median(own):,.0f}",
                f"{count / median(own, 'seconds'):,.0f}",
                f"{theirs / median(own):.1f}",
            ]
            for field, own in [("if", runs["serve"]), ("type", runs["serve by type"])]
        ),
    )
    for field, name in [("if", "serve"), ("type", "serve by type")]:
        session.at_least(f"weir serve with `{field}`, against Jena", theirs / median(runs[name]), 8)


def compare_memory(session: Session, runs: Runs, count: int) -> None:
    size = session.size(PAPER_SIZE, 4 * count)
    messages = simulate(TRAFFIC, size)
    full = [run_weir(TRAFFIC.config, messages) for _ in range(session.rounds)]
    require(len({run.checksum for run in full}) == 1, "The results of the full size differ.")
    ours, smaller, theirs = (
        median(each, "peak_megabytes") for each in [full, runs["turtle"], runs["Jena turtle"]]
    )
    print_table(
        "Peak memory",
        ["", "Messages", "MB", "Seconds"],
        [
            [
                "Jena",
                f"{count:,}",
                f"{theirs:.0f}",
                f"{median(runs['Jena turtle'], 'seconds'):.1f}",
            ],
            ["weir", f"{count:,}", f"{smaller:.0f}", f"{median(runs['turtle'], 'seconds'):.1f}"],
            ["weir", f"{size:,}", f"{ours:.0f}", f"{median(full, 'seconds'):.1f}"],
        ],
    )
    session.at_most("Memory at full size, against Jena's", ours / theirs, 0.2)
    session.at_most("Memory at full size, against weir's on fewer", ours / smaller, 1.25)


def main(session: Session) -> None:
    counts = {TRAFFIC: session.size(1_000_000, 20_000), SENSORS: session.size(300_000, 10_000)}
    runs = {workload: compare(session, workload, count) for workload, count in counts.items()}
    compare_serving(session, runs[TRAFFIC], counts[TRAFFIC])
    compare_memory(session, runs[TRAFFIC], counts[TRAFFIC])
    rates = {
        f"{program}, {workload.name}": [
            count / median(runs[workload][f"{prefix}{syntax}"]) for syntax in TARGETS
        ]
        for program, prefix in [("weir", ""), ("Jena", "Jena ")]
        for workload, count in counts.items()
    }
    plot.bars("formats", "Messages a CPU-second", [FORMATS[each] for each in TARGETS], rates)
