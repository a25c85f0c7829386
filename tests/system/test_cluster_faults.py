"""A cluster whose nodes die, come and stall, and whose Kafka stops."""

import random
import signal
import time
from collections import Counter
from contextlib import closing

import pytest
from kafka import KafkaProducer

from cluster import neighbours_after, read_all
from harness import ROOT, wait_for, weir
from test_cluster import PLAIN, arrived, numbered, numbers, seconds_of
from test_traffic import BATCHES, checksum, expected, generate

pytestmark = pytest.mark.kafka


def publish_through_trouble(nodes, kafka, stream, batches):
    """A node is killed while it has work in hand, one is added, and Kafka is killed and started."""

    def restart_kafka():
        kafka.kill()
        kafka.start()

    quarter = len(batches) // 4
    troubles = {quarter: nodes.nodes[2].kill, 2 * quarter: nodes.add, 3 * quarter: restart_kafka}
    for number, batch in enumerate(batches):
        nodes.insist(nodes.nodes[number % len(nodes.nodes)], stream, batch, f"b{number}")
        troubles.get(number, lambda: None)()


def wait_for_count(nodes, stream, count):
    """Committed ones, which /status does not tell from the rest."""
    nodes.settle()
    wait_for(lambda: nodes.total("events", stream) >= count and nodes.is_idle())
    assert nodes.total("events", stream) == count


def test_three_nodes_give_the_single_brokers_traffic_checksum(cluster, kafka, run):
    config = f"""
prefixes: {{t: "https://example.org/traffic#"}}
streams: {{gps: {{key: t:vehicle, time: t:time, format: turtle, boundary: line}}}}
reasoners:
  traffic: {{from: gps, rules: "{ROOT}/examples/traffic/traffic.rules", hide: ["h:"], inherit: false, {BATCHES}}}
"""
    text = generate(
        "--synthetic", "100000", "--vehicles", "100", "--seed", "1", "--format", "turtle"
    )
    lines = text.splitlines(keepends=True)
    nodes = cluster(config, 3)
    batches = [b"".join(lines[first : first + 1000]) for first in range(0, len(lines), 1000)]
    publish_through_trouble(nodes, kafka, "gps", batches)
    wait_for_count(nodes, "gps", len(lines))

    path = "/streams/traffic/events?format=ntriples&limit=1000000"
    facts = nodes.nodes[-1].request("GET", path).text.splitlines()
    assert checksum(facts) == expected("simulation", BATCHES)
    alone = run(config, text).events
    together = nodes.results("traffic")
    assert len({event["id"] for event in together}) == len(together)
    for events in alone, together:  # Each key's are the same, in the same order.
        events[:] = [(each["key"], each["data"]) for each in events]
        events.sort(key=lambda each: each[0])
    assert together == alone
    assert sum(node.metric("snapshots_total") for node in nodes.nodes) > 0


def warehouse(steps):
    """Robots on two floors, each of which is several tiles wide."""
    dice = random.Random(8)
    robots = {f"robot{n}": [dice.randrange(-45, 45), dice.randrange(-20, 20)] for n in range(300)}
    for _ in range(steps):
        for place in robots.values():
            place[dice.randrange(2)] += dice.choice([-3, -1, 0, 1, 3])
        yield [
            {"id": key, "floor": int(key[-1]) % 2, "x": x, "y": y, "cell": f"{x}/{y}", "waypoints": [f"{x + 1}/{y}", f"{x + 2}/{y}"]}
            for key, (x, y) in robots.items()
        ]  # fmt: skip


def test_three_nodes_give_the_single_brokers_neighbours(cluster, kafka, run):
    config = (ROOT / "examples" / "warehouse" / "weir.yaml").read_text()
    config = config.replace("expire: 1500ms", "")  # Nobody would be left once the input stops.
    batches = list(warehouse(40))
    alone = run(config, [report for batch in batches for report in batch]).events
    nodes = cluster(config, 3)
    publish_through_trouble(nodes, kafka, "robots", batches)
    wait_for_count(nodes, "robots", 300 * 40)
    for stream in "nearby", "in-the-way":
        wanted = neighbours_after(event for event in alone if event["stream"] == stream)
        assert len(wanted) > (500 if stream == "nearby" else 20)
        events = nodes.results(stream)
        assert len({event["id"] for event in events}) == len(events)
        assert neighbours_after(events) == wanted
        assert neighbours_after(read_all(nodes.nodes[0], stream)) == wanted


def test_with_kafka_down_publishers_are_told_and_nothing_acknowledged_is_lost(cluster, kafka):
    nodes = cluster(PLAIN.replace("key: id", "key: id, dedupe: none"))
    a, b = nodes.nodes
    follower = b.follow("s")
    b.process.send_signal(signal.SIGSTOP)  # So that some are still unread when Kafka goes.
    a.publish("s", numbered(14))
    kafka.kill()
    b.process.send_signal(signal.SIGCONT)
    for _ in range(2):  # Before it has noticed, and after.
        reply = a.request("POST", "/streams/s/events", numbered(7, 100), 503)
        assert kafka.address in reply.json["detail"] and reply.headers["Retry-After"]
    assert "Kafka" in a.request("GET", "/healthz", status=503).json["detail"]
    assert a.metric("kafka_up") == 0
    a.request("PUT", "/subscriptions/new", {"from": "s"}, 503)
    assert kafka.address in weir(*nodes.prepare().command(), status=1).err
    a.stop()

    kafka.start()
    nodes.insist(b, "s", numbered(7, 14), "later")
    assert numbers(follower.next() for _ in range(21)) == list(range(21))
    follower.close()
    assert numbers(b.read("s")) == list(range(21))


def test_a_node_that_stalls_in_its_work_and_wakes_doubles_nothing(cluster):
    nodes = cluster(PLAIN)
    a, b = nodes.nodes
    count = 0
    while not b.metric("kafka_failures_total"):  # Until Kafka has refused it a commit.
        assert count < 200000, "it never stalled with work in hand"
        nodes.settle()
        before = b.metric("records_total")
        nodes.insist(a, "s", numbered(10000, count), str(count))
        wait_for(lambda before=before: b.metric("records_total") > before)
        b.process.send_signal(signal.SIGSTOP)
        count += 10000
        try:
            wait_for(lambda count=count: a.metric("events_total", "s") == count)
        finally:
            b.process.send_signal(signal.SIGCONT)
        wait_for_count(nodes, "s", count)
    assert numbers(nodes.results("big")) == list(range(10, count))


def test_a_node_that_was_away_while_changes_were_revoked_still_has_them(cluster, kafka):
    nodes = cluster(PLAIN)
    a, b = nodes.nodes
    b.process.send_signal(signal.SIGSTOP)
    try:
        a.request("PUT", "/streams/x", {})
        a.request("PUT", "/knowledge?default", f'<urn:x:a> <urn:x:b> "{"c" * 1200000}" .', Content_Type="text/turtle")  # fmt: skip
        wait_for(lambda: b"\n-1\n" in kafka.kcat("-C", "-t", nodes.topic("control"), "-e", "-f", "%S\n"))  # fmt: skip
    finally:
        b.process.send_signal(signal.SIGCONT)
    a.request("PUT", "/streams/y", {})
    wait_for(lambda: b.request("GET", "/streams").text == a.request("GET", "/streams").text)
    nodes.insist(b, "y", {"n": 1}, "k")
    arrived(a, "y", 1)
    assert (a.read("x"), b.metric("knowledge_triples")) == ([], 1)


def test_timers_move_with_their_partition_and_count_no_time_without_a_node(cluster):
    nodes = cluster("""
streams: {s: {key: id}, beats: {key: id}}
subscriptions:
  hot: {from: s, if: n >= 0, for: 3s}
  quiet: {from: beats, silent: 5s}
""")
    a, b = nodes.nodes
    keys = [{"id": f"t{n}", "n": n} for n in range(12)]
    a.publish("s", keys)
    a.publish("beats", keys)
    wait_for(lambda: nodes.total("timers", "quiet") == 12 and nodes.is_idle())
    b.kill()  # It is missed only after 6 s, in which the keys go on speaking.

    def beat_until_all_is_taken_over():
        nodes.insist(a, "beats", keys, str(time.time()))
        time.sleep(0.3)
        return len(a.read("hot")) == 12

    wait_for(beat_until_all_is_taken_over)
    assert a.read("quiet") == []
    assert Counter(each["key"] for each in arrived(a, "quiet", 12)) == Counter(
        each["key"] for each in a.read("hot")
    )


def test_a_failover_fires_no_timer_that_unread_events_would_stop(cluster):
    nodes = cluster("""
streams: {s: {key: id}, other: {key: id}}
subscriptions:
  held: {from: s, if: n > 0, for: 3s}
  renamed: {from: s, where: "?root :id ?id", shape: {id: "x{id}"}, to: other}
  quiet: {from: other, silent: 3s}
""")
    a, b = nodes.nodes
    count, taken_over_at = 0, None
    while not taken_over_at or count < taken_over_at + 20:
        count += 1
        nodes.insist(a, "s", [{"id": f"t{n}", "n": (n + count) % 2} for n in range(24)], str(count))
        time.sleep(0.1)
        if count == 20:
            b.kill()
        if not taken_over_at and a.metric("partitions") == nodes.partitions:
            taken_over_at = count
    assert a.read("held") == a.read("quiet") == []
    assert {each["change"] for each in arrived(a, "quiet", 24)} == {"enter"}
    arrived(a, "held", 12)


def oldest(kafka, topic, partition):
    return int(kafka.kcat("-Q", "-t", f"{topic}:{partition}:-2").split()[-1])


def test_retention_trims_the_topics_and_the_state_outlives_it(cluster, kafka):
    nodes = cluster(PLAIN + "retain: {size: 200KB}\n", 1, partitions=2)
    node = nodes.nodes[0]
    node.publish("s", {"id": "first", "n": 10})
    cursor = arrived(node, "big", 1)[0]["cursor"]

    def is_trimmed():
        node.publish("s", [{**each, "text": "x" * 1000} for each in numbered(50)])
        return all(oldest(kafka, nodes.topic(name), n) for name in ("log", "in.s", "snapshots") for n in (0, 1))  # fmt: skip

    wait_for(is_trimmed)
    node.kill()
    node = nodes.add()
    nodes.settle()
    node.request("GET", f"/streams/big/events?after={cursor}", status=410)
    node.publish("s", {"id": "last", "n": 99})
    wait_for(lambda: 99 in numbers(node.read("big")))
    assert "first" not in {event["key"] for event in node.read("big")}
    assert nodes.total("twins", "s") == 9


def test_the_control_topic_is_compacted_and_a_new_node_needs_only_what_is_left(cluster, kafka):
    nodes = cluster(PLAIN)
    a, topic = nodes.nodes[0], nodes.topic("control")
    kafka.configure(topic, {"segment.ms": "200", "min.cleanable.dirty.ratio": "0"})
    a.request("PUT", "/subscriptions/kept", {"from": "s", "type": "Kept"})
    for n in range(12):
        triples = f'<urn:weir:data:t{n}> a <urn:weir:data:Kept>; <urn:x:is> "{n:0100000}" .'
        a.request("PUT", "/knowledge?default", triples, Content_Type="text/turtle")

    def is_compacted():
        a.request("PUT", "/subscriptions/busy", {"from": "s", "if": f"n = {time.time()}"})
        time.sleep(0.3)
        return len(kafka.kcat("-C", "-t", topic, "-e")) < 400000

    wait_for(is_compacted)
    a.stop()
    nodes.nodes[0].kill()
    late = nodes.add()
    late.publish("s", [{"id": f"t{n}", "n": n} for n in range(12)])
    assert [event["key"] for event in arrived(late, "kept", 1)] == ["t11"]


def test_a_twin_does_not_expire_while_its_events_wait_to_be_read(cluster, kafka):
    nodes = cluster("streams: {s: {key: id, expire: 3s}}\n", 1, partitions=1)
    node = nodes.nodes[0]
    with closing(
        KafkaProducer(bootstrap_servers=kafka.address, transactional_id=nodes.name)
    ) as other:
        other.init_transactions()
        other.begin_transaction()
        other.partitions_for(nodes.topic("in.s"))
        node.publish("s", {"id": "live"})
        hindrance = other.send(nodes.topic("in.s"), b'{"id": "other"}')  # For all that follows it.
        count, held_count = 1, 0
        while held_count < 9:
            held_count += hindrance.is_done
            count += node.publish("s", {"id": "live"})["accepted"]
            time.sleep(0.5)
        other.abort_transaction()
    kinds = [each["kind"] for each in arrived(node, "s", count + 1)]
    assert kinds == ["update"] * count + ["delete"]


@pytest.mark.parametrize("stops", [True, False], ids=["a restart", "new limits"])
def test_the_wait_of_expire_does_not_begin_again(cluster, stops):
    nodes = cluster("streams: {s: {key: id, expire: 15s}}\n", 1, partitions=1)
    node = nodes.nodes[0]
    node.publish("s", {"id": "a"})
    time.sleep(11)
    began = time.monotonic()
    if stops:
        node.stop()
        node = nodes.add()
        nodes.settle()
    else:
        node.config += "limits: {keys: 99}\n"
        node.reload()
    downtime = time.monotonic() - began
    born, ended = (seconds_of(each) for each in arrived(node, "s", 2))
    assert 14.9 < ended - born < 15 + downtime + 9
