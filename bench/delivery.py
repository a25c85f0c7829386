"""weir's server-sent events against Mosquitto's MQTT: the cost of fanning out, and latency."""

import json
import os
import random
import re
import select
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import plot
from broker import Process, running
from figures import Session, percentile, print_table, require
from paths import WORK
from servers import free_port, is_listening, wait_for
from wire import JsonFollower, Mqtt, Publisher

SUBSCRIBERS = 48
BURSTS = [100, 10, 1]
RATE = 2000
PUBLISHERS = 64  # Of HTTP, which waits for each reply.
MOSQUITTO = """
listener {port} 127.0.0.1
allow_anonymous true
set_tcp_nodelay {is_eager}
max_inflight_messages 0
max_queued_messages 1000000
log_dest none
"""
NUMBER = re.compile(rb'"n":(\d+)')


class Contender(NamedTuple):
    process: Process
    publisher: Callable[[], Publisher | Mqtt]
    subscriber: Callable[[], JsonFollower | Mqtt]


@contextmanager
def weir(_: int) -> Iterator[Contender]:
    with running("streams: {s: {key: id, format: json, boundary: line}}") as broker:
        yield Contender(
            broker,
            lambda: Publisher(broker.port, "/streams/s/events"),
            lambda: JsonFollower(broker.port, "/streams/s/events?after=now"),
        )


@contextmanager
def mosquitto(quality: int) -> Iterator[Contender]:
    """It is spared Nagle's delay where latency is measured, and gets its savings elsewhere."""
    port = free_port()
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        config = Path(folder, "mosquitto.conf")
        config.write_text(MOSQUITTO.format(port=port, is_eager=str(quality > 0).lower()))
        with subprocess.Popen(["/usr/sbin/mosquitto", "-c", config], text=True) as process:
            try:
                wait_for(lambda: process.poll() is not None or is_listening(port))
                require(process.returncode is None, "Mosquitto did not start.")
                yield Contender(
                    Process(process.pid, port),
                    lambda: Mqtt(port, quality, subscribes=False),
                    lambda: Mqtt(port, quality, subscribes=True),
                )
            finally:
                process.kill()


CONTENDERS = {"weir": weir, "Mosquitto": mosquitto}


def reports(count: int) -> list[bytes]:
    chance = random.Random(1)
    events = (
        {"id": f"robot{n % 100}", "n": n, "x": chance.randrange(999), "y": chance.randrange(999)}
        | {"heading": chance.randrange(360), "battery": chance.randrange(100), "state": "moving"}
        for n in range(count)
    )
    return [json.dumps(event, separators=(",", ":")).encode() for event in events]


def fan_out(name: str, burst: int, count: int) -> tuple[float]:
    """Deliveries a CPU-second. Each burst is sent at once, when all have had the last."""
    events = reports(count)
    with CONTENDERS[name](0) as contender:
        publisher = contender.publisher()
        subscribers = [contender.subscriber() for _ in range(SUBSCRIBERS)]
        seconds = contender.process.cpu_seconds()
        for start in range(0, count, burst):
            sent = events[start : start + burst]
            publisher.send(b"\n".join(sent))
            for subscriber in subscribers:
                heard: list[bytes] = []
                while len(heard) < len(sent):
                    heard += subscriber.receive()
                require(heard == sent, f"A subscriber of {name} got other than what was sent.")
            while isinstance(publisher, Publisher) and not publisher.receive():
                pass
        return (count * SUBSCRIBERS / (contender.process.cpu_seconds() - seconds),)


def time_deliveries(name: str, count: int) -> tuple[float, float]:
    """p50 and p99 in milliseconds. An event that finds no idle publisher counts its wait."""
    events = reports(count)
    sent_at: list[float] = []
    delays: dict[int, float] = {}
    with CONTENDERS[name](1) as contender, select.epoll() as poll:
        subscriber = contender.subscriber()
        publishers = [contender.publisher() for _ in range(PUBLISHERS if name == "weir" else 1)]
        idle = publishers * (PUBLISHERS // len(publishers))
        clients = {client.socket.fileno(): client for client in publishers}
        for descriptor in [*clients, subscriber.socket.fileno()]:
            poll.register(descriptor, select.EPOLLIN)
        sent_count, start = 0, time.perf_counter()
        while len(delays) < count:
            now = time.perf_counter()
            require(now < start + count / RATE + 30, f"{name} has not delivered everything.")
            if len(sent_at) < count and now >= start + len(sent_at) / RATE:
                sent_at.append(now)
            if idle and sent_count < len(sent_at):
                idle.pop().send(events[sent_count])
                sent_count += 1
            for descriptor, _ in poll.poll(0):
                if descriptor in clients:
                    idle += [clients[descriptor] for _ in clients[descriptor].receive()]
                    continue
                for payload in subscriber.receive():
                    number = int(NUMBER.findall(payload)[0])
                    delays[number] = 1000 * (time.perf_counter() - sent_at[number])
                    require(payload == events[number], f"{name} has changed an event.")
    return percentile(delays.values(), 0.5), percentile(delays.values(), 0.99)


def time_syncs(count: int) -> tuple[float, float]:
    """What the disk alone takes, to append an event and sync it."""
    delays = []
    with tempfile.TemporaryFile(dir=WORK, buffering=0) as file:
        for event in reports(count):
            start = time.perf_counter()
            file.write(event)
            os.fdatasync(file.fileno())
            delays.append(1000 * (time.perf_counter() - start))
    return percentile(delays, 0.5), percentile(delays, 0.99)


def compare_fan_out(session: Session) -> None:
    bursts = session.size(500, 40)
    cases = [(name, burst) for burst in BURSTS for name in CONTENDERS]
    figures = session.medians(cases, lambda case: fan_out(*case, bursts * max(case[1], 10)))
    rates = {name: [figures[name, burst][0] for burst in BURSTS] for name in CONTENDERS}
    print_table(
        f"Deliveries a CPU-second, to {SUBSCRIBERS} subscribers",
        ["Events at once", *CONTENDERS, "Ratio"],
        (
            [str(burst), f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}"]
            for burst, ours, theirs in zip(BURSTS, *rates.values(), strict=True)
        ),
    )
    for burst, ours, theirs in zip(BURSTS, *rates.values(), strict=True):
        session.at_least(f"Fan-out of {burst} at once, against Mosquitto", ours / theirs, 5)
    groups = [f"{burst} at once" for burst in BURSTS]
    plot.bars("fan-out", f"Deliveries a CPU-second, to {SUBSCRIBERS} subscribers", groups, rates)


def compare_latency(session: Session) -> None:
    count = RATE * session.size(10, 1)
    figures = session.medians(
        [*CONTENDERS, "A sync alone"],
        lambda name: (
            time_deliveries(name, count) if name in CONTENDERS else time_syncs(count // 10)
        ),
    )
    print_table(
        f"Milliseconds from publishing to delivery, at {RATE:,} events a second",
        ["", "p50", "p99"],
        ([name, *(f"{delay:.3f}" for delay in delays)] for name, delays in figures.items()),
    )
    for index, name in enumerate(["p50", "p99"]):
        ratio = figures["weir"][index] / figures["Mosquitto"][index]
        session.at_most(f"Latency at {name}, against Mosquitto", ratio, 3)


def main(session: Session) -> None:
    compare_fan_out(session)
    compare_latency(session)
