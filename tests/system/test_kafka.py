"""Sources and sinks on a real Kafka broker."""

import json
import random
import time

import pytest
from kafka import TopicPartition

from harness import wait_for
from network import arrived

pytestmark = pytest.mark.kafka


def connector(kafka, role, topic, **fields):
    stream = {"sources": {"into": "s"}, "sinks": {"from": "s"}}[role]
    definition = {"type": "kafka", "url": kafka.url, "topic": topic, **stream, **fields}
    return f"{role}: {json.dumps({'k': definition})}\n"


def headers_of(record):
    return dict(zip(record["headers"][::2], record["headers"][1::2], strict=True))


def test_a_sink_writes_keys_ids_and_tombstones(serve, kafka):
    topic = kafka.topic()
    broker = serve("streams: {s: {key: id}}\n" + connector(kafka, "sinks", topic, format="json"))
    broker.publish("s", [{"id": f"t{n % 7}", "n": n} for n in range(2500)])
    broker.request("DELETE", "/streams/s/twins/t0")
    assert broker.drained("k")["delivered"] == 2501
    records = sorted(kafka.records(topic), key=lambda record: record["key"])
    events = sorted(broker.read("s"), key=lambda event: event["key"])
    assert [(each["key"], json.loads(each["payload"] or "{}"), headers_of(each)["weir-id"]) for each in records] == [
        (each["key"], each.get("data"), each["id"]) for each in events
    ]  # fmt: skip
    assert [each["key"] for each in records if each["payload"] is None] == ["t0"]
    assert headers_of(records[0])["content-type"] == "application/json"
    assert len({each["partition"] for each in records}) > 1


@pytest.mark.threads
def test_a_source_reads_keys_ids_formats_and_tombstones(serve, kafka):
    topic = kafka.topic(1)
    kafka.produce(topic, 't1|{"n": 1}\n', "-K", "|")
    broker = serve("streams: {s: {}}\n" + connector(kafka, "sources", topic, group=topic))
    for _ in range(2):
        kafka.produce(topic, "t2|n;m\\2;3", "-K", "|", "-H", "weir-id=x", "-H", "content-type=application/json")  # fmt: skip
        kafka.produce(topic, "[] <n> 2 .", "-H", "weir-id=y", "-H", "content-type=text/turtle")
    kafka.produce(topic, "t1|\n", "-K", "|", "-Z")
    events = arrived(broker, "s", 3)
    assert [(each.get("key"), each["kind"]) for each in events] == [("t1", "update"), (None, "update"), ("t1", "delete")]  # fmt: skip
    assert (events[1]["id"], events[1]["source"]) == ("y", "k")
    broker.request("GET", "/streams/s/twins/t1", status=404)
    assert [each["data"]["topic"] for each in broker.read("rejects")] == [topic] * 2
    wait_for(lambda: kafka.committed(topic) == 6)
    assert (broker.source("k")["rejected"], broker.source("k")["repeated"]) == (2, 1)


def test_kills_lose_and_double_nothing_even_with_no_ids(serve, kafka):
    topic, dice = kafka.topic(), random.Random(1)
    broker = serve(
        "streams: {s: {dedupe: none}}\n" + connector(kafka, "sources", topic, group=topic)
    )
    for first in range(0, 12000, 2000):
        lines = "".join(f't{n % 9}|{{"n": {n}}}\n' for n in range(first, first + 2000))
        kafka.produce(topic, lines, "-K", "|")
        goal = first + dice.randrange(2000)
        wait_for(lambda goal=goal: broker.metric("events_total", "s") > goal)
        broker.kill()
        committed = kafka.committed(topic)
        broker.start()
        assert committed <= broker.metric("events_total", "s")
    wait_for(lambda: kafka.committed(topic) == 12000)
    numbers = broker.values("s")
    assert sorted(numbers, key=lambda n: n % 9) == sorted(range(12000), key=lambda n: n % 9)


def test_both_ride_out_a_restart_of_kafka(serve, kafka):
    topic = kafka.topic()
    broker = serve(
        "streams: {s: {key: id}, back: {key: id}}\n"
        + connector(kafka, "sinks", topic, format="json")
        + connector(kafka, "sources", topic, into="back")
    )
    broker.publish("s", [{"id": "t", "n": n} for n in range(100)])
    arrived(broker, "back", 100)
    kafka.kill()
    broker.publish("s", [{"id": "t", "n": n} for n in range(100, 200)])
    wait_for(
        lambda: not broker.is_healthy() and kafka.address in broker.sink("k").get("problem", "")
    )
    kafka.start()
    arrived(broker, "back", 200)
    assert broker.values("back") == list(range(200))
    assert [each["id"] for each in broker.read("back")] == [each["id"] for each in broker.read("s")]
    wait_for(broker.is_healthy)


def test_what_came_from_a_topic_does_not_go_back_to_it(serve, kafka):
    topic = kafka.topic(1)
    broker = serve("streams: {s: {}}\n" + connector(kafka, "sinks", topic) + connector(kafka, "sources", topic))  # fmt: skip
    kafka.produce(topic, {"n": 1})
    wait_for(lambda: broker.sink("k")["skipped"] == 1)
    assert len(kafka.records(topic)) == 1


def test_a_record_that_is_too_large_is_a_dead_letter_and_blocks_nothing(serve, kafka):
    topic = kafka.topic(1, **{"max.message.bytes": "2000"})
    broker = serve("streams: {s: {}}\n" + connector(kafka, "sinks", topic, format="json"))
    broker.publish("s", [{"n": n, "text": "x" * 3000 * (n == 1)} for n in range(3)])
    assert broker.drained("k")["dead"] == 1
    assert [json.loads(each["payload"])["n"] for each in kafka.records(topic)] == [0, 2]
    assert "too large" in json.dumps(broker.read("dead-letters"))


def test_records_that_kafka_dropped_before_they_were_read_are_reported(serve, kafka):
    topic = kafka.topic(1)
    broker = serve("streams: {s: {}}\n" + connector(kafka, "sources", topic, group=topic))
    kafka.produce(topic, [{"n": 0}])
    wait_for(lambda: kafka.committed(topic) == 1)
    broker.stop()
    kafka.produce(topic, [{"n": n} for n in range(1, 5)])
    kafka.administer(lambda admin: admin.delete_records({TopicPartition(topic, 0): 4}))
    broker.start()
    arrived(broker, "s", 2)
    assert broker.values("s") == [0, 4]
    assert "may have been missed" in json.dumps(broker.read("rejects"))


@pytest.mark.parametrize("sasl", ["plain", "scram-sha-512"])
def test_tls_and_sasl(serve, kafka, certificates, sasl):
    topic = kafka.topic(1)

    def remote(password="GOOD", ca="server", host="127.0.0.1"):
        url = f"kafkas://{host}:{kafka.secure_port}"
        return f"type: kafka, url: '{url}', topic: {topic}, sasl: {sasl}, username: weir, password: {{env: {password}}}, tls: {{ca: {certificates}/{ca}.pem}}"

    broker = serve(f"""
streams: {{s: {{}}, back: {{}}}}
sinks: {{out: {{{remote()}, from: s, format: json}}}}
sources:
  good: {{{remote()}, into: back}}
  wrong: {{{remote("WRONG")}, into: back}}
  distrustful: {{{remote(ca="stranger")}, into: back}}
  misnamed: {{{remote(host="localhost")}, into: back}}
""", env={"GOOD": "open-sesame", "WRONG": "guesswork"})  # fmt: skip
    broker.publish("s", {"n": 1})
    if wait_for(lambda: broker.read("back") or broker.source("good").get("problem")) != broker.read(
        "back"
    ):
        assert sasl != "plain" and "only from librdkafka 2.6.1" in broker.source("good")["problem"]
        return
    for name, reason in [("wrong", "uthentication"), ("distrustful", "verify failed"), ("misnamed", "verify failed")]:  # fmt: skip
        wait_for(lambda name=name, reason=reason: reason in broker.source(name).get("problem", ""))
    assert broker.values("back") == [1]
    assert "sesame" not in broker.messages and "guesswork" not in broker.messages


@pytest.mark.threads
def test_one_made_over_http_reaches_only_the_brokers_that_are_allowed(serve, kafka):
    """Kafka is found as localhost, and then names itself 127.0.0.1."""
    topic = kafka.topic(1)
    broker = serve("streams: {s: {}}\naccess: {hosts: [localhost]}")
    sink = {"type": "kafka", "url": f"kafka://localhost:{kafka.port}", "topic": topic, "from": "s"}
    broker.request("PUT", "/sinks/k", sink)
    broker.publish("s", {"n": 1})
    assert f"may not reach {kafka.address};" in wait_for(lambda: broker.sink("k").get("problem"))
    assert kafka.records(topic) == []


def test_a_topic_that_is_missing_is_a_problem_until_it_is_there(serve, kafka):
    topic = f"late{time.time_ns()}"
    broker = serve("streams: {s: {}}\n" + connector(kafka, "sources", topic, url=["kafka://" + kafka.address] * 2))  # fmt: skip
    assert topic in wait_for(lambda: broker.source("k").get("problem"))
    kafka.produce(topic, {"n": 1})
    assert len(arrived(broker, "s", 1)) == 1


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"topic": "a/b"}, "a Kafka topic has"),
        ({"url": "mqtt://127.0.0.1:1"}, "kafka:// or kafkas://"),
        ({"url": ["kafka://127.0.0.1:1", "kafkas://127.0.0.1:2"]}, "must start alike"),
        ({"sasl": "plain"}, "needs a `username`"),
        ({"timeout": "1s"}, "from 6s"),
    ],
    ids=range(5),
)
def test_a_bad_definition_is_refused(serve, fields, message):
    source = {"type": "kafka", "url": "kafka://127.0.0.1:1", "topic": "t", "into": "s", **fields}
    assert (
        message in serve("streams: {s: {}}").request("PUT", "/sources/k", source, status=400).text
    )
