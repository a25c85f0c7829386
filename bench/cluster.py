"""Run the traffic workload on clusters of 1, 2, 4 and 8 nodes, on a real Kafka broker."""

import hashlib
import http.client
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from broker import BATCH, Broker, Process, running, sent_by
from figures import Session
from paths import BENCH, ROOT, WORK
from servers import free_port, is_listening, wait_for
from workloads import TRAFFIC, run_weir, simulate

PARTITIONS, PUBLISHERS = 16, 8
STEADY_SECONDS = 10
RATIO_MAX = 1.5


class Kafka(NamedTuple):
    port: int
    process: Process
    folder: Path


class Load(NamedTuple):
    rate: int  # events a second
    batch: int

    @property
    def batch_count(self) -> int:
        return self.rate * STEADY_SECONDS // self.batch


LIGHT, BUSY = Load(2000, 20), Load(20_000, 1000)  # Under the latter, nodes let input gather.
Steadies = dict[tuple[Load, int], list[tuple[float, float, float]]]


class Flood(NamedTuple):
    seconds: float
    cpu: float  # microseconds an event, of all nodes
    kafka_cpu: float
    kafka_bytes: float  # an event, on its disk
    shares: list[float]  # of the events
    cpu_shares: list[float]


@contextmanager
def running_kafka() -> Iterator[Kafka]:
    port = free_port()
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        command = [sys.executable, str(ROOT / "scripts" / "kafka.py"), "--folder", folder]
        command += ["--port", str(port), "--controller-port", str(free_port()), "--optimise"]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as java:
            try:
                wait_for(lambda: is_listening(port))
                yield Kafka(port, Process(java.pid, port), Path(folder))
            finally:
                java.kill()


def is_shared_out(nodes: list[Broker]) -> bool:
    shares = [json.loads(node.call("GET", "/status"))["cluster"] for node in nodes]
    own = sorted(each for share in shares for each in share["own"])
    return own == list(range(PARTITIONS)) and all(s["own"] and "problem" not in s for s in shares)


@contextmanager
def running_cluster(kafka: Kafka, count: int) -> Iterator[list[Broker]]:
    config = (BENCH / "weir.yaml").read_text().replace("../examples", str(ROOT / "examples"))
    fields = {
        "kafka": f"127.0.0.1:{kafka.port}",
        "name": uuid.uuid4().hex,
        "partitions": PARTITIONS,
    }
    with ExitStack() as stack:
        config += f"cluster: {json.dumps(fields | {'timeout': '30s'})}\n"
        nodes = [stack.enter_context(running(config)) for _ in range(count)]
        wait_for(lambda: is_shared_out(nodes))
        yield nodes


def disk_bytes(kafka: Kafka) -> int:
    return sum(path.stat().st_size for path in kafka.folder.glob("data/*/*.log"))


def split_by_taxi(lines: list[str]) -> list[list[str]]:
    """Batches for each publisher. A taxi keeps to one, so that its fixes stay in order."""
    numbers: dict[str, int] = {}
    parts: list[list[str]] = [[] for _ in range(PUBLISHERS)]
    for line in lines:
        taxi = line.split("t:vehicle ")[1].split()[0]
        parts[numbers.setdefault(taxi, len(numbers)) % PUBLISHERS].append(line)
    return [["".join(part[n : n + BATCH]) for n in range(0, len(part), BATCH)] for part in parts]


def flood(kafka: Kafka, nodes: list[Broker], parts: list[list[str]], count: int) -> Flood:
    def publish(number: int) -> None:
        own = nodes[number % len(nodes)].connected_anew()
        for body in parts[number]:
            own.call("POST", "/streams/gps/events", body)

    before = [each.cpu_seconds() for each in [*nodes, kafka.process]]
    size, start = disk_bytes(kafka), time.monotonic()
    with ThreadPoolExecutor(PUBLISHERS) as pool:
        list(pool.map(publish, range(PUBLISHERS)))
    wait_for(lambda: sum(sent_by(node, "gps") for node in nodes) == count)
    seconds = time.monotonic() - start
    time.sleep(0.5)  # The last transactions count too.
    after = [each.cpu_seconds() for each in [*nodes, kafka.process]]
    *spent, by_kafka = (late - early for late, early in zip(after, before, strict=True))
    return Flood(
        seconds,
        1e6 * sum(spent) / count,
        1e6 * by_kafka / count,
        (disk_bytes(kafka) - size) / count,
        [sent_by(node, "gps") / count for node in nodes],
        [each / sum(spent) for each in spent],
    )


def checksum(node: Broker) -> str:
    facts: set[str] = set()
    after = ""
    while True:
        node.connection.request(
            "GET", f"/streams/traffic/events?format=ntriples&limit=99999{after}"
        )
        reply = node.connection.getresponse()
        lines = reply.read().decode().splitlines(keepends=True)
        if not lines:
            return hashlib.sha256("".join(sorted(facts)).encode()).hexdigest()
        facts.update(lines)
        after = f"&after={reply.headers['Weir-Cursor']}"


def follow(reply: http.client.HTTPResponse, count: int, delays: list[float]) -> None:
    while len(delays) < count and (line := reply.readline()):
        if line.startswith(b"data: "):
            delays.append(time.monotonic() - json.loads(line[6:])["data"]["sent"])


def steady(nodes: list[Broker], load: Load) -> tuple[float, float, float]:
    """Milliseconds from sending to a subscriber's hearing, p50 and p99; and CPU as in a flood."""
    nodes[0].call("PUT", "/streams/probes", "{key: id}")
    nodes[0].call("PUT", "/subscriptions/heard", "{from: probes, if: n = 0}")
    reader = http.client.HTTPConnection("127.0.0.1", nodes[-1].connection.port, timeout=60)
    reader.request("GET", "/streams/heard/events?after=now", None, {"Accept": "text/event-stream"})
    delays: list[float] = []
    follower = threading.Thread(
        target=follow, args=(reader.getresponse(), load.batch_count, delays)
    )
    follower.start()
    time.sleep(2)

    def send(number: int, due: float) -> None:
        keys = [f"k{(number * 7 + n) % 1000}" for n in range(load.batch)]
        body = "".join(f'{{"id":"{key}","n":{n},"sent":{due}}}\n' for n, key in enumerate(keys))
        own = nodes[number % len(nodes)].connected_anew()
        own.call("POST", "/streams/probes/events", body, "application/json")

    before, start = sum(node.cpu_seconds() for node in nodes), time.monotonic()
    with ThreadPoolExecutor(64) as pool:
        for number in range(load.batch_count):
            due = start + number * load.batch / load.rate
            time.sleep(max(0, due - time.monotonic()))
            pool.submit(send, number, due)
    follower.join()
    reader.close()
    if len(delays) != load.batch_count:
        sys.exit("Some events were not heard.")
    cuts = statistics.quantiles(delays, n=100)
    spent = sum(node.cpu_seconds() for node in nodes) - before
    return 1e3 * cuts[49], 1e3 * cuts[98], 1e6 * spent / (load.rate * STEADY_SECONDS)


def spread(shares: list[float]) -> str:
    return f"{100 * min(shares):3.0f} to {100 * max(shares):3.0f}%"


def report(floods: dict[int, list[Flood]], steadies: Steadies) -> float:
    print("\nNodes  Seconds  Share of events  Share of CPU  CPU/event  Ratio  Kafka's  Its disk")
    middles = {
        n: sorted(runs, key=lambda run: run.cpu)[len(runs) // 2] for n, runs in floods.items()
    }
    for count, run in middles.items():
        print(
            f"{count:5}  {run.seconds:7.1f}  {spread(run.shares):>15}  "
            f"{spread(run.cpu_shares):>12}  {run.cpu:6.1f} us  {run.cpu / middles[1].cpu:5.2f}  "
            f"{run.kafka_cpu:4.1f} us  {run.kafka_bytes:6.0f} B"
        )
    print("\nEvents/s  Nodes     p50     p99  CPU/event")
    for (load, count), runs in steadies.items():
        p50, p99, cpu = (statistics.median(each) for each in zip(*runs, strict=True))
        print(f"{load.rate:8,}  {count:5}  {p50:3.0f} ms  {p99:3.0f} ms  {cpu:6.0f} us")
    return max(run.cpu for run in middles.values()) / middles[1].cpu


def main(session: Session) -> None:
    size = session.size(500_000, 50_000)
    path = simulate(TRAFFIC, size)
    wanted = run_weir(TRAFFIC.config, path).checksum
    with path.open() as file:
        parts = split_by_taxi(list(file))
    floods: dict[int, list[Flood]] = {count: [] for count in (1, 2, 4, 8)}
    steadies: Steadies = {(load, count): [] for load in (LIGHT, BUSY) for count in floods}
    with running_kafka() as kafka:
        with running_cluster(kafka, 2) as nodes:  # This warms Java up.
            flood(kafka, nodes, parts, size)
            for _ in range(6):
                steady(nodes, LIGHT)
        for number in range(1, session.rounds + 1):
            print(f"Round {number} of {session.rounds}", flush=True)
            for count in floods:
                with running_cluster(kafka, count) as nodes:
                    floods[count].append(flood(kafka, nodes, parts, size))
                    for load in LIGHT, BUSY:
                        steadies[load, count].append(steady(nodes, load))
                    if checksum(nodes[0]) != wanted:
                        sys.exit(f"The output of {count} nodes differs from that of `weir run`.")
    session.at_most("CPU time an event, with more nodes", report(floods, steadies), RATIO_MAX)
