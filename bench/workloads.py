"""The two workloads, and runs of weir and of Jena over a file of either."""

import functools
import hashlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import jena
from figures import require
from paths import BENCH, ROOT, WEIR, WORK


class Workload(NamedTuple):
    name: str
    simulation: Path
    config: Path
    rules: Path
    key: str  # The property that names a message's device.
    namespace: str  # Of the classes that are its results.


TRAFFIC = Workload(
    "traffic",
    BENCH / "observations.py",
    BENCH / "weir.yaml",
    ROOT / "examples" / "traffic" / "traffic.rules",
    "https://example.org/traffic#vehicle",
    "https://example.org/traffic#",
)
SENSORS = Workload(
    "sensors",
    BENCH / "sensors.py",
    BENCH / "sensors.yaml",
    BENCH / "sensors.rules",
    "http://www.w3.org/ns/sosa/madeBySensor",
    "https://example.org/building#",
)


class Run(NamedTuple):
    cpu_seconds: float  # User and system, of all threads.
    seconds: float
    peak_megabytes: float
    checksum: str


def simulate(workload: Workload, count: int, syntax: str = "turtle") -> Path:
    """A file with one message a line, which is kept for the next time."""
    path = WORK / f"{workload.name}-{count}.{syntax}"
    makers = [workload.simulation, *[Path(WEIR)] * (syntax == "en")]
    if path.exists() and all(path.stat().st_mtime > maker.stat().st_mtime for maker in makers):
        return path
    command = [sys.executable, str(workload.simulation), "--synthetic", str(count)]
    command += ["--format", syntax]
    if syntax == "en":
        source = str(simulate(workload, count))
        command = [WEIR, "convert", "--format", "turtle", "--boundary", "line", "--output", "en"]
        command.append(source)
    WORK.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    with draft.open("wb") as file:
        subprocess.run(command, stdout=file, check=True)
    return draft.rename(path)


def checksum_of(facts: Path) -> str:
    """Of its distinct lines, sorted, which it leaves there."""
    subprocess.run(["sort", "-u", "-o", facts, facts], env={"LC_ALL": "C"}, check=True)
    with facts.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def measure(command: list[str], messages: Path) -> Run:
    with messages.open("rb") as file:  # So that nobody pays for the disk.
        while file.read(1 << 20):
            pass
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        output, peak = Path(folder, "output"), Path(folder, "peak")
        # A child of Python starts with Python's own peak, so a small program stands between.
        command = ["time", "-f", "%M", "-o", str(peak), *command, str(messages)]
        with output.open("wb") as sink:
            start = time.perf_counter()
            with subprocess.Popen(command, stdout=sink, stderr=subprocess.PIPE) as process:
                assert process.stderr is not None
                complaints = process.stderr.read().decode()
                _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        require(status == 0, f"{' '.join(command)} failed:\n{complaints}")
        megabytes = int(peak.read_text()) / 1024
        return Run(usage.ru_utime + usage.ru_stime, seconds, megabytes, checksum_of(output))


def run_weir(config: Path, messages: Path, threads: int = 1) -> Run:
    options = ["--format", messages.suffix[1:], "--output", "ntriples", "--threads", str(threads)]
    return measure([WEIR, "run", "-c", str(config), *options], messages)


@functools.cache
def jena_command() -> list[str]:
    return jena.prepare()


def run_jena(workload: Workload, messages: Path) -> Run:
    options = [str(workload.rules), workload.key, workload.namespace, messages.suffix[1:], "100"]
    run = measure([*jena_command(), *options, "1"], messages)
    require(run.checksum != hashlib.sha256().hexdigest(), "Jena derived nothing.")
    return run
