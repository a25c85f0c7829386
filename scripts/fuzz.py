"""Run libFuzzer's targets, each of which has its seeds in tests/fuzz/seeds.

A target with no program of its own in tests/fuzz is one of those in fuzz_readers.c.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build" / "fuzz"
SEEDS = ROOT / "tests" / "fuzz" / "seeds"
TARGETS = sorted({seed.stem for seed in SEEDS.iterdir()})
COSTS = {"http": 5, "peers": 5, "segment": 10, "snapshot": 10}  # Each input starts a broker.


def write_dictionary(seeds: list[Path], path: Path) -> None:
    """The seeds' own words, which mutation would be slow to find."""
    text = b" ".join(seed.read_bytes() for seed in seeds)
    words = sorted(set(re.findall(rb'"?[@?]?[A-Za-z][\w:]{1,30}"?', text)))
    lines = ("".join(f"\\x{byte:02x}" for byte in word) for word in words)
    path.write_text("".join(f'"{line}"\n' for line in lines))


def fuzz(target: str, options: argparse.Namespace) -> bool:
    """A timed run builds on the inputs that earlier ones found. A counted one starts afresh."""
    corpus = BUILD / ("short" if options.runs else "corpus") / target
    if options.runs:
        shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = [seed for seed in SEEDS.iterdir() if seed.stem == target]
    for seed in seeds:
        shutil.copy(seed, corpus)
    write_dictionary(seeds, corpus.with_suffix(".dict"))
    length = [f"-runs={options.runs // COSTS.get(target, 1)}", "-seed=1"] if options.runs else []
    program = BUILD / f"fuzz_{target}"
    longest = max(seed.stat().st_size for seed in seeds)
    done = subprocess.run(
        [
            program if program.exists() else BUILD / "fuzz_readers",
            *(length or [f"-max_total_time={options.seconds}"]),
            f"-max_len={max(4096, 2 * longest)}",
            "-timeout=30",
            f"-dict={corpus.with_suffix('.dict')}",
            f"-artifact_prefix={BUILD}/{target}-",
            corpus,
        ],
        env=os.environ | {"WEIR_FUZZ_TARGET": target},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    lines = [line for line in done.stderr.splitlines() if not line.startswith(("#", '"', "\tNEW"))]
    print(f"{target}: " + "\n".join(lines[-60:] if done.returncode else lines[-1:]), flush=True)
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"default: all of {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=300, help="for each target")
    parser.add_argument("--runs", type=int, help="so many inputs from a fixed seed; fewer if slow")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda target: fuzz(target, options), options.targets or TARGETS))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
