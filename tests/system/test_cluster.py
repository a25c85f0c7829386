"""What a cluster serves, on any of its nodes."""

import json
import time
from datetime import datetime

import pytest

from cluster import neighbours_after, read_all
from harness import wait_for, weir

pytestmark = pytest.mark.kafka

PLAIN = "streams: {s: {key: id}}\nsubscriptions: {big: {from: s, if: n >= 10}}\n"
CONTAINS = "urn:weir:contains"


def arrived(node, stream, count, query=""):
    events = wait_for(lambda: len(got := read_all(node, stream, query)) >= count and got)
    assert len(events) == count
    return events


def numbered(count, first=0):
    return [{"id": f"t{n % 7}", "n": n} for n in range(first, first + count)]


def numbers(events):
    return sorted(event["data"]["n"] for event in events)


def seconds_of(event):
    return datetime.fromisoformat(event["time"]).timestamp()


@pytest.mark.threads
def test_any_node_takes_events_and_any_gives_them_with_the_same_cursors(cluster):
    nodes = cluster(PLAIN)
    a, b = nodes.nodes
    assert a.publish("s", numbered(20)) == {"accepted": 20, "duplicates": 0}
    follower = b.follow("big")
    assert numbers(follower.next() for _ in range(10)) == list(range(10, 20))
    events = arrived(a, "big", 10)
    assert b.read("big") == events
    for key in {event["key"] for event in events}:
        own = [event["data"]["n"] for event in events if event["key"] == key]
        assert own == sorted(own)
    for index, event in enumerate(events):
        assert b.read("big", f"?after={event['cursor']}") == events[index + 1 :]

    follower.close()
    now = a.follow("big", "?after=now")
    b.client("pub", "s", stdin=numbered(5, 20))
    resumed = a.follow("big", **{"Last-Event-ID": follower.last_id})
    for each in now, resumed:
        assert numbers(each.next() for _ in range(5)) == list(range(20, 25))
        each.close()
    assert len({event["id"] for event in arrived(b, "s", 25)}) == 25
    assert nodes.total("events", "big") == 15
    assert ":n 24" in a.request("GET", "/streams/big/events?format=turtle").text
    assert len(a.client("tail", "big", "--no-follow").events) == 15
    assert "this node has 3 of 6 partitions" in a.client("status").out
    a.request("GET", "/streams/big/events?after=nonsense", status=400)
    a.request("GET", f"/streams/big/events?after={'0' * 20}", status=410)


def test_results_are_on_one_topic_for_any_kafka_consumer(cluster, kafka):
    nodes = cluster(PLAIN.replace("big:", "all: {from: s}, big:"), 1)
    nodes.nodes[0].publish("s", numbered(20))
    wait_for(lambda: len(nodes.results("all")) == 20)
    wanted = [{k: v for k, v in each.items() if k != "cursor"} for each in nodes.nodes[0].read("big")]  # fmt: skip
    assert sorted(nodes.results("big"), key=str) == sorted(wanted, key=str)
    records = kafka.records(nodes.topic("results"))
    first = json.loads(records[0]["payload"])
    assert records[0]["headers"] == ["weir-stream", first["stream"], "weir-id", first["id"]]

    # A key is where Kafka's Java producer would put it.
    keys = ["a", "ab", "abc", "abcd", "abcde", "röbot-é", "x" * 99]
    nodes.nodes[0].publish("s", [{"id": key, "n": 0} for key in keys])
    topic = kafka.topic(6)
    kafka.produce(topic, "".join(f"{key}|x\n" for key in keys), "-K|", "-X", "partitioner=murmur2")
    wait_for(lambda: len(nodes.results("all")) == 27)
    places = {(each["key"], each["partition"]) for each in kafka.records(nodes.topic("results"))}
    assert {(each["key"], each["partition"]) for each in kafka.records(topic)} <= places


def test_any_producer_may_write_to_a_stream_and_what_is_unreadable_blocks_nothing(cluster, kafka):
    nodes = cluster(PLAIN)
    node, topic = nodes.nodes[0], nodes.topic("in.s")
    for partition in "012":
        kafka.produce(topic, b'{"id": "t1", "n": \n\xff\xfe\x00\n', "-p", partition)
    kafka.produce(topic, "\x01\x03abc\n\x09junk\n", "-p0", "-H", "weir-parcel=1")
    kafka.produce(topic, "future\n", "-p0", "-H", "weir-parcel=2")
    kafka.produce(nodes.topic("exchange"), "{}\n")
    for name in "control", "log", "snapshots", "twins":
        kafka.produce(nodes.topic(name), "a|stray\n", "-p0", "-K|")
    kafka.produce(topic, [{"id": f"t{n}", "n": n} for n in range(12)], "-p0")
    assert numbers(arrived(node, "s", 12)) == list(range(12))
    rejects = [each["data"] for each in arrived(node, "rejects", 10)]
    assert sum(each["bytes"] == '{"id": "t1", "n": ' and each["line"] == 1 for each in rejects) == 3
    assert all(each["topic"].startswith(nodes.name) for each in rejects)

    assert ":n 5" in node.request("GET", "/streams/s/twins/t5").text
    kafka.produce(topic, "t5|\n", "-K|", "-Z")
    wait_for(lambda: node.request("GET", "/streams/s/twins/t5", status=(200, 404)).status == 404)
    nodes.nodes[1].kill()
    nodes.settle()
    assert nodes.total("events", "s") == 13


def test_a_bad_message_is_refused_whole_and_repeats_are_dropped(cluster):
    nodes = cluster("streams: {s: {key: id, id: n}}\n")
    a, b = nodes.nodes
    problem = a.publish("s", '{"id": "t1", "n": 1}\n{"id": "t2", "n": }', status=400)
    assert problem["line"] == 2
    a.publish("nowhere", {"n": 1}, status=404)
    assert "`boundary`" in a.publish("s", "<a> <b> 1 .", "?boundary=subject", status=400)["detail"]
    for node in a, b:
        node.publish("s", numbered(14))
    b.publish("s", {"id": "t0", "n": 0, "other": "content"})
    assert "already used" in arrived(a, "rejects", 1)[0]["data"]["reason"]
    wait_for(lambda: nodes.total("duplicates", "s") == 14)
    assert numbers(a.read("s")) == list(range(14))


@pytest.mark.threads
def test_definitions_and_knowledge_hold_everywhere_once_acknowledged(cluster):
    nodes = cluster("auto_create: true\n")
    a, b = nodes.nodes
    a.request("PUT", "/streams/s", {"key": "id"})
    for n in range(8):
        here, there = (a, b) if n % 2 else (b, a)
        triples = f"<urn:weir:data:t{n}> a <urn:weir:data:K{n}> ."
        here.request("POST", "/knowledge?default", triples, Content_Type="text/turtle")
        here.request("PUT", f"/subscriptions/k{n}", {"from": "s", "type": f"K{n}"}, 201)
        there.publish("s", [{"id": f"t{k}", "n": n} for k in range(8)])
        assert arrived(there, f"k{n}", 1)[0]["key"] == f"t{n}"
        there.request("DELETE", f"/subscriptions/k{n}")
        here.request("GET", f"/subscriptions/k{n}", status=404)

    a.request("PUT", "/subscriptions/all", {"from": "s"})
    b.request("DELETE", "/streams/s", status=409)
    follower = b.follow("all")
    a.request("DELETE", "/subscriptions/all")
    assert follower.next()["status"] == 404
    b.publish("made", {"n": 1})
    arrived(a, "made", 1)
    late = nodes.add()
    assert late.request("GET", "/streams").text == a.request("GET", "/streams").text
    assert late.metric("knowledge_triples") == 8


def test_a_changed_stream_holds_at_once_and_a_removed_one_loses_nothing_unseen(cluster, kafka):
    nodes = cluster("")
    a, b = nodes.nodes
    for n in range(30):
        a.request("PUT", "/streams/s", {"key": f"k{n % 2}"})
        b.publish("s", {"k0": f"even{n}", "k1": f"odd{n}", "n": n})
    for event in arrived(a, "s", 30):
        assert event["key"] == event["data"][f"k{event['data']['n'] % 2}"]

    a.request("DELETE", "/streams/s")
    kafka.produce(nodes.topic("in.s"), {"k1": "late"})
    assert arrived(a, "rejects", 1)[0]["data"]["bytes"] == '{"k1": "late"}'


def test_one_message_that_leads_to_very_much_takes_several_transactions(cluster, kafka):
    nodes = cluster("streams: {s: {key: id}}\n", 1, partitions=1)
    node = nodes.nodes[0]
    node.request("POST", "/subscriptions", [{"name": f"u{n}", "from": "s"} for n in range(50)])
    events = [{"id": "t", "n": n, "text": "x" * 1000} for n in range(300)]
    node.publish("s", events[:100])  # One parcel, and then one record of another producer's.
    kafka.produce(nodes.topic("in.s"), json.dumps(events[100:]))
    kafka.produce(
        nodes.topic("in.s"), json.dumps([{**each, "n": 300 + each["n"]} for each in events])
    )
    wait_for(lambda: node.metric("events_total", "s") > 300)
    node.kill()
    node = nodes.add()
    assert [each["data"]["n"] for each in arrived(node, "u49", 600)] == list(range(600))
    assert kafka.kcat("-C", "-t", nodes.topic("results"), "-e", "-f", "x").count(b"x") == 50 * 600


def test_containing_looks_through_other_partitions_twins(cluster):
    nodes = cluster(
        """
streams: {things: {format: turtle}, reads: {key: tag, tag: tag}}
subscriptions: {gold: {from: reads, containing: Gold}}
""",
        0,
    )
    nodes.config += f"knowledge: [{nodes.folder}/k.ttl]\n"
    (nodes.folder / "k.ttl").write_text("<urn:x:ring> a <urn:weir:data:Gold> .")
    node = nodes.add()
    for n in range(12):
        node.publish("things", f"<urn:x:pallet{n}> <{CONTAINS}> <urn:x:case{n}> .")
        node.publish("things", f"<urn:x:case{n}> <{CONTAINS}> <urn:x:ring> .")
    wait_for(lambda: nodes.total("events", "things") == 24 and nodes.is_idle())
    node.publish("reads", [{"tag": f"urn:x:pallet{n}"} for n in range(12)])
    arrived(node, "gold", 12)


def test_a_config_that_fails_changes_nothing_for_the_others(cluster):
    nodes = cluster(PLAIN, 1)
    nodes.config = "streams: {s: {key: id}}\nsubscriptions: {other: {from: s, area: Nowhere}}\n"
    assert "Nowhere" in weir(*nodes.prepare().command(), status=2).err
    nodes.config, nodes.fields["partitions"] = PLAIN, 4
    assert "has 6 partitions" in weir(*nodes.prepare().command(), status=1).err
    nodes.nodes[0].request("GET", "/subscriptions/big")
    nodes.nodes[0].request("GET", "/subscriptions/other", status=404)


@pytest.mark.threads
def test_twins_are_read_written_and_queried_on_any_node(cluster):
    nodes = cluster(PLAIN + "reasoners: {r: {from: s, text: '(?a :n 1) -> (?a :is :one).'}}\n")
    a, b = nodes.nodes
    a.publish("s", numbered(7))
    merge = {"Content_Type": "application/merge-patch+json"}
    a.request("PATCH", "/streams/s/twins/t1", {"more": 1}, **merge)
    b.request("DELETE", "/streams/s/twins/t2")
    query = {"body": "SELECT (SUM(?n) AS ?sum) { ?t :n ?n }", "Content_Type": "application/sparql-query", "Accept": "text/csv"}  # fmt: skip
    for node in a, b:
        wait_for(lambda node=node: node.request("POST", "/sparql", **query).text.split()[1] == "19")
        wait_for(lambda node=node: ":more 1" in node.request("GET", "/streams/s/twins/t1").text)
    assert "do not see the facts of r" in a.client("query", "ASK {}").err
    assert nodes.total("twins", "s") == 6
    a.request("PATCH", "/streams/s/twins/t1", {"n": 2}, 501, If_Match="*", **merge)
    for path in "/streams/s/trs", "/streams/s/inbox", "/streams/big/twins/t1", "/streams/s/events/x/why":  # fmt: skip
        assert "a cluster does not serve" in a.request("GET", path, status=501).json["detail"]
    problem = a.request("PUT", "/subscriptions/old", {"from": "s", "since": "start"}, 400).json
    assert "`old` cannot run in a cluster: `since`" in problem["detail"]

    a.request("PUT", "/streams/t", {"key": "id"})
    a.publish("t", numbered(1))
    wait_for(lambda: b.request("GET", "/streams/t/twins/t0", status=(200, 404)).status == 200)
    a.request("PUT", "/streams/t", {"key": "n"})
    nodes.add().request("GET", "/streams/t/twins/t0", status=404)


@pytest.mark.threads
def test_a_reasoner_with_by_brings_keys_together(cluster, run):
    config = """
streams: {s: {key: id}}
reasoners:
  met:
    from: s
    by: room
    window: all
    inherit: false
    text: "[(?a :room ?r) (?b :room ?r) notEqual(?a, ?b) -> (?a :met ?b)]"
"""
    visits = [{"id": f"p{n % 23}", "room": f"m{n * n % 31}"} for n in range(300)]
    wanted = set(run(config, visits, "--output", "ntriples").out.splitlines())
    nodes = cluster(config)
    a, b = nodes.nodes
    a.publish("s", visits[:150])
    wait_for(lambda: nodes.total("events", "s") == 150)
    b.kill()
    nodes.insist(a, "s", visits[150:], "rest")
    path = "/streams/met/events?format=ntriples&limit=100000"
    wait_for(lambda: set(a.request("GET", path).text.splitlines()) == wanted)
    assert len(wanted) > 100


def test_a_filter_sees_twins_of_other_partitions_and_present_gives_what_is_open(cluster):
    nodes = cluster("""
streams: {s: {key: id, position: {x: x, y: y}}}
subscriptions:
  n: {from: s, near: {each: all, within: 2}}
  blocks:
    from: s
    where: "?root :x ?x . GRAPH weir:knowledge { ?other :goal ?x } FILTER(?other != ?twin)"
    watcher: "?other"
""")
    a, b = nodes.nodes
    a.publish("s", [{"id": f"r{n}", "x": n, "y": 0, "goal": (n + 1) % 12} for n in range(12)])
    wanted = {(f"r{n}", f"r{(n + 1) % 12}") for n in range(12)}
    assert set(neighbours_after(arrived(b, "blocks", 12))) == wanted
    wait_for(lambda: len(neighbours_after(a.read("n"))) == 42)

    b.stop()
    b = nodes.add()
    nodes.settle()
    assert set(neighbours_after(b.read("blocks", "?present=true"))) == wanted
    follower = b.follow("n", "?watcher=r5&present=true")
    assert [follower.next()["key"] for _ in range(4)] == ["r3", "r4", "r6", "r7"]
    a.publish("s", {"id": "r6", "x": 100, "y": 0})
    event = follower.next()
    assert (event["key"], event["change"]) == ("r6", "exit")
    follower.close()
    assert set(neighbours_after(arrived(a, "blocks", 13))) == wanted - {("r5", "r6")}


def test_a_single_broker_bridges_to_a_cluster_and_back(cluster, kafka, serve, receive):
    nodes, hook = cluster(PLAIN, 1), receive()
    bridge = serve(f"""
streams: {{in: {{key: id}}, out: {{}}}}
subscriptions: {{big: {{from: out, if: 'stream = "big"'}}}}
sources:
  results: {{type: kafka, url: {kafka.url}, topic: {nodes.topic("results")}, group: {nodes.name}-out, into: out}}
sinks:
  cluster: {{type: kafka, url: {kafka.url}, topic: {nodes.topic("in.s")}, from: in, format: json}}
  hook: {{type: webhook, url: {hook.url}, from: big, format: json}}
""")
    bridge.publish("in", numbered(15))
    wait_for(lambda: bridge.sink("hook")["delivered"] == 5)
    assert sorted(each["data"]["data"]["n"] for each in bridge.read("big")) == list(range(10, 15))


def test_it_reaches_kafka_by_tls_and_sasl(cluster, kafka, certificates):
    fields = {"username": "weir", "password": {"env": "PASSWORD"}, "tls": {"ca": str(certificates / "server.pem")}}  # fmt: skip
    nodes = cluster(PLAIN, 0, **fields)
    nodes.fields["kafka"] = f"127.0.0.1:{kafka.secure_port}"
    wrong = weir(*nodes.prepare().command(), status=1, env={"PASSWORD": "wrong"})
    assert "Invalid username or password" in wrong.err
    node = nodes.add({"PASSWORD": "open-sesame"})
    node.publish("s", numbered(11))
    arrived(node, "big", 1)


def test_type_sees_a_class_that_another_keys_event_states(cluster):
    nodes = cluster("streams: {s: {key: id}, registry: {}}\nsubscriptions: {trucks: {from: s, type: Truck}}\n")  # fmt: skip
    a, b = nodes.nodes
    for n in range(20):
        a.publish("registry", f"<urn:x:depot{n}> <urn:x:has> <t{n}> . <t{n}> a <Truck> .", "?format=turtle")  # fmt: skip
    a.request("DELETE", "/streams/registry/twins/urn:x:depot0")
    wait_for(lambda: nodes.total("events", "registry") == 21 and nodes.is_idle())
    b.publish("s", [{"id": f"t{n}", "n": n} for n in range(30)])
    assert numbers(arrived(a, "trucks", 19)) == list(range(1, 20))


def test_an_event_meets_the_definitions_and_knowledge_of_its_own_time(cluster):
    nodes = cluster("streams: {t: {key: id}}\n")
    a, b = nodes.nodes
    a.request("PUT", "/streams/s", {"key": "id"})
    b.kill()  # Its partitions get to all of this only afterwards.
    for n in range(6):
        a.request(
            "PUT", "/subscriptions/h", {"from": ["s", "t"], "if": f"round = {n}", "type": "K"}
        )
        triples = "".join(
            f"<urn:weir:data:t{k}> a <urn:weir:data:K> ." for k in range(n % 2, 20, 2)
        )
        a.request("PUT", "/knowledge?default", triples, Content_Type="text/turtle")
        for stream in "st":
            a.publish(stream, [{"id": f"t{k}", "round": n, "n": 100 * n + k} for k in range(20)])
    a.request("PUT", "/streams/s", {"key": "n"})
    wanted = [100 * n + k for n in range(6) for k in range(n % 2, 20, 2)]
    assert numbers(arrived(a, "h", 120)) == sorted(2 * wanted)
    wait_for(lambda: nodes.total("twins", "s") == 0)


CROSSING = """
streams: {s: {key: id, time: t}, zones: {key: zone}, sites: {key: site}}
reasoners:
  pairs:
    from: s
    by: zone
    window: {range: 1m, sliding: true}
    inherit: false
    text: "[(?a :hot true) (?b :hot true) notEqual(?a, ?b) -> (?a :hotWith ?b)]"
subscriptions:
  by-zone: {from: s, where: "?root :n ?n; :zone ?z", shape: {zone: "?z", n: "?n"}, to: zones}
  by-site: {from: zones, where: "?root :n ?n", shape: {site: all, n: "?n"}, to: sites}
  alarm: {from: zones, if: "n / 10 - FLOOR(n / 10) > 0.75", notify: changes}
"""


def test_work_across_keys_keeps_the_order_in_which_events_were_published(cluster, run):
    events = [{"id": f"k{n % 11}", "zone": f"z{n % 3}", "n": n, "t": 1_700_000_000 + 7 * n, "hot": n % 5 < 2} for n in range(900)]  # fmt: skip
    alone = run(CROSSING, events, "--into", "s").events
    nodes = cluster(CROSSING)
    a, b = nodes.nodes
    for n, event in enumerate(events[:60]):
        nodes.nodes[n % 2].publish("s", event)
    a.publish("s", events[60:400])
    wait_for(lambda: nodes.total("events", "s") == 400)
    b.kill()  # With errands held.
    nodes.insist(a, "s", events[400:], "rest")
    assert [each["data"]["n"] for each in arrived(a, "sites", 900)] == list(range(900))
    assert nodes.total("late", "zones") == nodes.total("missed_window", "pairs") == 0
    for stream in "pairs", "alarm":
        wanted = sorted(json.dumps(each["data"]) for each in alone if each["stream"] == stream)
        assert len(wanted) > 100
        assert (
            sorted(json.dumps(each["data"]) for each in arrived(a, stream, len(wanted))) == wanted
        )


def test_a_reload_on_one_node_changes_all_and_a_bad_one_none(cluster):
    nodes = cluster(PLAIN)
    a, b = nodes.nodes
    a.publish("s", numbered(12))
    arrived(b, "big", 2)
    good = a.config.replace("big:", "small: {from: s, if: n < 3}, big:")
    for bad in (
        good.replace("if: n < 3", "area: Nowhere"),
        good.replace("if: n < 3", "since: start"),
    ):
        a.config = bad
        a.reload(succeeds=False)
        b.request("GET", "/subscriptions/small", status=404)

    for old, new in ('"partitions": 6', '"partitions": 4'), (nodes.name, "other"):
        a.config = good.replace(old, new)
        assert "`cluster` needs a restart" in a.reload(succeeds=False)

    a.config = b.config = good
    a.reload()
    b.publish("s", numbered(12))
    b.reload()
    a.publish("s", numbered(12))
    assert numbers(arrived(b, "small", 6)) == [0, 0, 1, 1, 2, 2]
    arrived(a, "big", 6)
    assert nodes.total("twins", "s") == 7


def test_a_silent_twin_expires_once_though_it_has_replicas_and_its_partition_moves(cluster):
    nodes = cluster("""
streams: {s: {key: id, expire: 4s}}
subscriptions:
  seen: {from: s, where: "GRAPH weir:knowledge { ?twin :n ?n }", notify: changes}
""")
    a, b = nodes.nodes
    a.publish("s", numbered(7))
    wait_for(lambda: nodes.total("events", "seen") >= 7)
    b.stop()
    keys = [f"t{n}" for n in range(7)]
    assert sorted(each["key"] for each in arrived(a, "s", 14) if each["kind"] == "delete") == keys
    assert (
        sorted(each["key"] for each in arrived(a, "seen", 14) if each["change"] == "exit") == keys
    )
    wait_for(lambda: a.request("GET", "/streams/s/twins/t1", status=(200, 404)).status == 404)


def test_input_that_a_busy_node_lets_gather_needs_no_more_to_follow_it(cluster):
    nodes = cluster(PLAIN, 1)
    node = nodes.nodes[0]
    follower = node.follow("big", "?after=now")
    for n in range(10, 15):
        node.publish("s", [{"id": "bulk", "n": 0, "text": "x" * 1000}] * 100)
        node.publish("s", {"id": "t", "n": n})
        assert follower.next()["data"]["n"] == n
    follower.close()
    arrived(node, "s", 505)


def test_what_another_partitions_twin_sets_off_is_no_older_than_its_cause(cluster):
    nodes = cluster(
        """
streams: {s: {key: id}, marks: {key: id}}
subscriptions: {marked: {from: s, where: "GRAPH ?g { ?other :mark ?m }", notify: changes}}
""",
        1,
    )
    node = nodes.nodes[0]
    node.publish("s", numbered(7))
    arrived(node, "s", 7)
    time.sleep(2)
    node.publish("marks", {"id": "m", "mark": 1})
    cause = seconds_of(arrived(node, "marks", 1)[0])
    first = max(seconds_of(each) for each in node.read("s"))
    # A key's own time runs behind the clock by as long as its event took to be read.
    assert min(seconds_of(each) for each in arrived(node, "marked", 7)) > (first + cause) / 2
