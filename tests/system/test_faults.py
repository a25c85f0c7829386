"""What the world does to a broker: kills, and a disk that fills."""

import contextlib
import http.client
import itertools
import os
import random
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from conftest import lack
from harness import PATIENCE, Broker, lines_of, wait_for, weir
from peers import free_port

CONFIG = """
streams: {s: {key: id, id: n}}
subscriptions:
  warm: {from: s, if: temp > 6}
  spells: {from: s, if: temp > 6, notify: changes}
reasoners:
  rises:
    from: s
    window: {size: 2, sliding: true}
    text: "[(?x step ?a) (?x step ?b) lessThan(?a, ?b) -> (?x rose ?b)]"
"""
KILL_COUNT, PUBLISHER_COUNT, BATCH = 200, 3, 4
LOST = (OSError, http.client.HTTPException)


class Load:
    """Publishers that send each batch until it is acknowledged, and a follower that resumes."""

    def __init__(self, broker):
        self.broker = broker
        self.is_over = False
        self.acknowledged = [[] for _ in range(PUBLISHER_COUNT)]
        self.retry_count = 0
        self.heard = []
        self.threads = [
            threading.Thread(target=self.publish, args=[n]) for n in range(PUBLISHER_COUNT)
        ]
        for thread in self.threads:
            thread.start()
        threading.Thread(target=self.follow, daemon=True).start()

    def publish(self, number):
        dice = random.Random(number)
        for start in itertools.takewhile(lambda _: not self.is_over, itertools.count(0, BATCH)):
            batch = [
                {
                    "id": f"{number}.{step % 3}",
                    "n": f"{number}.{step}",
                    "step": step,
                    "temp": dice.randrange(10),
                }
                for step in range(start, start + BATCH)
            ]
            while not (receipt := self.attempt(batch)):
                time.sleep(0.002)
            self.retry_count += receipt["duplicates"] > 0
            self.acknowledged[number] += batch

    def attempt(self, batch):
        with contextlib.suppress(*LOST):
            return self.broker.publish("s", batch)

    def follow(self):
        while self.broker.process.returncode is None or not self.is_over:
            after = f"?after={self.heard[-1]['cursor']}" if self.heard else ""
            with (
                contextlib.suppress(*LOST, ValueError),
                contextlib.closing(self.broker.follow("spells", after)) as feed,
            ):
                while event := feed.next():
                    self.heard.append(event)
            time.sleep(0.002)

    def finish(self):
        self.is_over = True
        for thread in self.threads:
            thread.join()


def by_key(events):
    ordered = sorted(events, key=lambda event: event["key"])
    return [
        (each["key"], each.get("change"), each["data"].get("n"), each["data"].get("rose"))
        for each in ordered
    ]


@pytest.mark.bulk
def test_200_kills_under_load_lose_no_event_and_double_no_notification(tmp_path, run):
    broker = Broker(tmp_path, CONFIG, port=free_port())
    broker.start()
    load = Load(broker)
    dice = random.Random(1)
    kill_count = 0
    try:
        while kill_count < KILL_COUNT:
            time.sleep(dice.uniform(0.005, 0.05))
            if dice.random() < 0.15:  # So that some fall in the writing of a snapshot.
                broker.process.terminate()
                time.sleep(dice.uniform(0, 0.05))
            broker.process.kill()
            kill_count += broker.process.wait() == -signal.SIGKILL
            broker.start()
    finally:
        if broker.process.poll() is not None:
            broker.start()
        load.finish()
    logged = {name: broker.read(name) for name in ("s", "warm", "spells", "rises")}
    wait_for(lambda: len(load.heard) >= len(logged["spells"]))
    broker.stop()
    weir("verify", broker.data)
    assert load.heard == logged["spells"]
    assert load.retry_count > 0  # Some kills came between a commit and its reply.
    sent = list(itertools.chain(*load.acknowledged))
    assert len(sent) > 10 * KILL_COUNT
    for name, events in logged.items():
        assert by_key(events) == by_key(run(CONFIG, sent, "--print", name).events), name


@pytest.fixture
def small_disk(tmp_path):
    """A file system of 40 MB, in a mount namespace of its own that any user may make."""
    point = tmp_path / "disk"
    point.mkdir()
    script = 'mount -t tmpfs -o size=40m small "$0" && echo mounted && read -r _'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, point]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            lack("this kernel lets no user mount a file system")
        yield Path(f"/proc/{holder.pid}/root{point}")


def fill(disk):
    with (
        (disk / "ballast").open("ab", buffering=0) as ballast,
        pytest.raises(OSError, match="No space"),
    ):
        while True:
            ballast.write(bytes(1 << 16))
    assert os.statvfs(disk).f_bavail == 0


def test_on_a_full_disk_publishers_get_507_and_readers_go_on_until_there_is_room(
    tmp_path, small_disk
):
    broker = Broker(tmp_path, CONFIG)
    broker.data = small_disk / "data"
    broker.start()
    event = {"id": "a", "temp": 9, "padding": "x" * 9000}
    broker.publish("s", event | {"n": 1})
    for round_number in (2, 3):
        follower = broker.follow("warm", "?after=now")
        fill(small_disk)
        for _ in range(3):  # The first may fail in writing, and the others before.
            broker.publish("s", event | {"n": 0}, status=507)
        if round_number == 3:
            broker.kill()
            broker.config += (
                "limits: {triples: 50}\n" + "prefixes: {long: 'x:" + "y" * 5000 + "'}\n"
            )
            broker.config = broker.config.replace(
                "  spells", "  new: {from: s, type: 'long:a'}\n  spells"
            )
            broker.start()
            follower = broker.follow("warm", "?after=now")
            broker.publish("s", event | {"n": 0}, status=507)
        assert not broker.is_healthy()
        assert broker.values("warm") == list(range(1, round_number))
        assert broker.request("GET", "/sparql?query=ASK%7B:a%20:temp%209%7D").json["boolean"]
        broker.client("backup", tmp_path / "backup")
        (small_disk / "ballast").unlink()
        wait_for(broker.is_healthy)
        broker.publish("s", event | {"n": round_number})
        assert follower.next()["data"]["n"] == round_number
    broker.request("GET", "/subscriptions/new")
    broker.stop()
    weir("verify", broker.data)


def test_a_broker_that_fills_its_own_disk_goes_on_when_retention_is_lowered(tmp_path, small_disk):
    broker = Broker(tmp_path, CONFIG)
    broker.data = small_disk / "data"
    broker.start()
    event = {"id": "a", "padding": "x" * 100_000}
    count = 0
    for _ in range(3):  # A snapshot frees some of the room that is kept in hand.
        wait_for(broker.is_healthy)
        while "accepted" in broker.publish("s", event | {"n": count}, status=(200, 507)):
            count += 1
    assert broker.values("s") == list(range(count))
    broker.config += "retain: {size: 1MB}"
    broker.reload()
    wait_for(broker.is_healthy)
    broker.publish("s", event | {"n": count})
    broker.stop()


def test_a_clean_stop_answers_what_it_has_taken(serve):
    broker = serve(CONFIG)
    connections = [
        http.client.HTTPConnection("127.0.0.1", broker.port, PATIENCE) for _ in range(20)
    ]
    for n, connection in enumerate(connections):
        connection.request("POST", "/streams/s/events", f'{{"n": {n}}}')
        if n == 0:
            wait_for(lambda: broker.values("s"))
    broker.stop()
    answered = set()
    for n, connection in enumerate(connections):
        with contextlib.suppress(*LOST):
            answered |= (
                {n}
                if lines_of(connection.getresponse().read().decode())[0].get("accepted")
                else set()
            )
    broker.start()
    assert set(broker.values("s")) == answered >= {0}
    assert max(broker.data.glob("*.log")).stat().st_size < 1000  # The snapshot has the rest.
