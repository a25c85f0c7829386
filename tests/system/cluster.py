"""Nodes of one cluster, on a real Kafka broker."""

import http.client
import json
import time
import uuid
from itertools import chain

from harness import PATIENCE, Broker, wait_for


class Cluster:
    def __init__(self, folder, kafka, config, partitions=6, **fields):
        self.folder, self.kafka, self.partitions = folder, kafka, partitions
        self.name = f"c{uuid.uuid4().hex[:12]}"
        self.fields = {"kafka": kafka.address, "name": self.name, "partitions": partitions, "timeout": "6s"} | fields  # fmt: skip
        self.config = config
        self.started = []

    @property
    def nodes(self):
        return [node for node in self.started if node.process.returncode is None]

    def prepare(self, env=None):
        folder = self.folder / f"{self.name}-{uuid.uuid4().hex[:6]}"
        folder.mkdir()
        return Broker(folder, f"cluster: {json.dumps(self.fields)}\n{self.config}", env)

    def add(self, env=None):
        self.started.append(self.prepare(env))
        self.started[-1].start()
        return self.started[-1]

    def shares(self):
        return [node.request("GET", "/status").json["cluster"]["own"] for node in self.nodes]

    def settle(self):
        """Wait until each partition has one node, and each node has some."""
        everything = list(range(self.partitions))
        wait_for(lambda: all(own := self.shares()) and sorted(chain(*own)) == everything)
        wait_for(lambda: all(node.is_healthy() for node in self.nodes))

    def total(self, figure, stream):
        streams = [each for node in self.nodes for each in node.request("GET", "/status").json["streams"]]  # fmt: skip
        return sum(each[figure] for each in streams if each["name"] == stream)

    def is_idle(self):
        """Whether all that the nodes have taken is committed, and has led to nothing more."""

        def figures():
            return [node.metric(name) for node in self.nodes for name in ("records_total", "kafka_failures_total")]  # fmt: skip

        before = figures()
        time.sleep(1)
        return figures() == before and all(node.is_healthy() for node in self.nodes)

    def insist(self, node, stream, body, key, query=""):
        """Publish as a careful device does: again and again, under one key, until it is acknowledged."""

        def is_taken():
            try:
                path = f"/streams/{stream}/events{query}"
                return node.request("POST", path, body, (200, 503), Idempotency_Key=key).status == 200  # fmt: skip
            except (ConnectionError, http.client.HTTPException):
                return False

        wait_for(is_taken)

    def topic(self, name):
        return f"{self.name}.{name}"

    def results(self, stream):
        """As kcat reads them, in each partition's order."""
        events = [json.loads(each["payload"]) for each in self.kafka.records(self.topic("results"))]
        return [event for event in events if event["stream"] == stream]

    def close(self):
        running = self.nodes
        for node in running:
            node.process.terminate()
        try:
            for node in running:
                assert node.process.wait(PATIENCE) == 0, node.messages
        finally:
            for node in running:
                node.process.kill()


def read_all(node, stream, query=""):
    """Every page of it."""
    events, after = [], ""
    while True:
        reply = node.request("GET", f"/streams/{stream}/events?limit=50000{query}{after}")
        events += map(json.loads, reply.text.splitlines())
        after = f"&after={reply.headers['Weir-Cursor']}"
        if not reply.text:
            return events


def neighbours_after(events):
    """The pairs that are left, with their zones, from notifications that must come in turn."""
    pairs = {}
    for event in events:
        pair = event["watcher"], event["key"]
        assert (pair in pairs) == (event["change"] != "enter"), event
        pairs[pair] = event.get("zone")
        if event["change"] == "exit":
            del pairs[pair]
    return pairs
