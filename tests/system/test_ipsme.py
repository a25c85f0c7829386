"""Raw streams, reflectors and translators."""

import base64
import itertools
import json
import shutil
import subprocess
import sys

import pytest

import peers
from harness import PATIENCE, ROOT, wait_for
from network import arrived
from sparql import update

RAW = "streams: {all: {raw: true}}\n"
ODD_MESSAGES = [b'{ "b":1,\n"a" : 2 }\n', b"\xff\x00\xfe", b"{broken", "안녕".encode(), b"\x1f\x8b\x08", b"{}{}"]  # fmt: skip
SHAPES = {
    "ring": [(n, (n + 1) % 5) for n in range(5)],
    "mesh": list(itertools.combinations(range(5), 2)),
}


def bytes_of(events):
    return [
        event["raw"].encode() if "raw" in event else base64.b64decode(event["raw_base64"])
        for event in events
    ]


def on_topic(mqtt):
    remote = f"type: mqtt, url: '{mqtt.url}', topic: IPSME"
    return (
        RAW
        + f"sources: {{hear: {{{remote}, into: all}}}}\nsinks: {{say: {{{remote}, from: all}}}}\n"
    )


def test_a_raw_stream_keeps_any_bytes_and_drops_repeats(serve, restart):
    broker = serve(RAW + "subscriptions: {understood: {from: all, if: 'a = 2'}}")
    for message in ODD_MESSAGES:
        assert broker.publish("all", message)["accepted"] == 1
    assert broker.metric("unread_total", "all") == 5
    restart(broker)
    assert [broker.publish("all", message)["duplicates"] for message in ODD_MESSAGES] == [1] * 6
    assert bytes_of(broker.read("all")) == ODD_MESSAGES
    assert bytes_of(broker.read("understood")) == ODD_MESSAGES[:1]
    assert broker.read("rejects") == []


@pytest.mark.parametrize("shape", SHAPES)
def test_each_message_is_applied_once_at_each_of_five_brokers(network, shape):
    """With no memory of content, so that only a message's origin can stop it."""
    brokers = [network.add(f"b{n}", "streams: {all: {raw: true, dedupe: none}}") for n in range(5)]
    for near, far in SHAPES[shape]:
        network.link(f"b{near}", f"b{far}", reflect="all", timeout="5s")
    network.join_up()
    said = []

    def say():
        for name, broker in network.running().items():
            for _ in range(5):
                said.append(f"{name} {len(said):04}".encode() + b"\xff")
                broker.publish("all", said[-1])

    def settle():
        for broker in network.running().values():
            arrived(broker, "all", len(said))
        network.fall_quiet()
        for broker in network.running().values():
            assert sorted(bytes_of(broker.read("all")), key=lambda text: text[:2]) == sorted(said)

    say()
    settle()
    network.cables["b0", "b1"].cut()
    say()
    settle()
    network.cables["b2", "b3"].cut()  # The ring is now in two.
    say()
    for cable in network.cables.values():
        cable.heal()
    say()
    settle()
    say()
    brokers[2].kill()
    say()
    brokers[2].start()
    say()
    settle()
    assert (
        len({tuple(sorted(each["id"] for each in broker.read("all"))) for broker in brokers}) == 1
    )
    assert network.total("events_repeated") > 0


def test_reflectors_join_two_mqtt_topics_without_echo(network, start_peer):
    sides = [start_peer(peers.Mosquitto) for _ in range(2)]
    for name, mqtt in zip("ab", sides, strict=True):
        broker = network.add(name, on_topic(mqtt))
        wait_for(broker.is_healthy)
    network.link("a", "b", reflect="all")
    clients = [mqtt.client("IPSME") for mqtt in sides]
    for number, message in enumerate(ODD_MESSAGES):
        clients[number % 2].publish("IPSME", message)
        assert [client.next().payload for client in clients] == [message] * 2
    network.fall_quiet()
    assert all(client.received.empty() for client in clients)
    assert [bytes_of(broker.read("all")) for broker in network.values()] == [ODD_MESSAGES] * 2


def test_a_subscription_narrows_a_reflector_both_ways(network):
    config = "streams: {all: {key: id}}\n"
    near = network.add("a", config + "subscriptions: {public: {from: all, if: public}}")
    far = network.add("b", config)
    for name, broker in network.items():
        broker.publish("all", [{"id": name, "n": f"{name}{n}", "public": n == 1} for n in range(3)])
    network.link("a", "b", reflect="public")
    for broker in (near, far):
        arrived(broker, "all", 4)
    network.fall_quiet()
    assert near.values("all") == ["a0", "a1", "a2", "b1"]
    assert far.values("all") == ["b0", "b1", "b2", "a1"]
    assert far.request("GET", "/streams/all/twins/a").status == 200


def test_a_reflected_stream_that_the_other_lacks_is_a_problem_until_it_has_it(network):
    near, far = network.add("a", RAW), network.add("b", "streams: {other: {}}")
    near.publish("all", "early")
    network.link("a", "b", reflect="all")
    assert "no stream `all`" in wait_for(lambda: network.status("a")["peers"][0].get("problem"))
    far.request("PUT", "/streams/all", {"raw": True})
    assert bytes_of(arrived(far, "all", 1)) == [b"early"]
    wait_for(lambda: "problem" not in network.status("a")["peers"][0])


def test_narrowings_of_one_stream_keep_its_order_and_pass_deletes(network):
    config = "streams: {all: {key: id}}\nlimits: {load: 1KB}\n"
    near = network.add("a", config + "subscriptions: {hot: {from: all, if: 'n > 2'}, cold: {from: all, if: 'n < 0'}}")  # fmt: skip
    far = network.add("b", config)
    near.publish("all", [{"id": "t", "n": n, "text": "x" * 1000} for n in (15, -1, 1, 16, -2)])
    near.request("DELETE", "/streams/all/twins/t")
    network.link("a", "b", reflect=["hot", "cold"])
    assert [event["data"]["n"] for event in arrived(far, "all", 5)[:4]] == [15, -1, 16, -2]
    far.request("GET", "/streams/all/twins/t", status=404)


def test_a_subscription_over_two_reflected_streams_loses_nothing_further_on(network):
    streams = "streams: {x: {}, y: {}}\n"
    origin = network.add("a", streams)
    network.add("b", streams + "subscriptions: {both: {from: [x, y]}}")
    last = network.add("c", "streams: {both: {}}")
    for n in range(20):
        origin.publish("xy"[n % 2], {"n": n})
    network.link("b", "c", reflect="both")
    network.link("a", "b", reflect=["x", "y"])
    assert sorted(event["data"]["n"] for event in arrived(last, "both", 20)) == list(range(20))


def test_a_loop_of_reasoners_through_two_brokers_stops(network):
    for name, (source, target) in zip("ab", ["xy", "yx"], strict=True):
        rule = f"[(?s :{source} ?n) sum(?n, 1, ?m) -> (?s :{target} ?m)]"
        network.add(name, f"streams: {{{source}: {{}}}}\nreasoners: {{{target}: {{from: {source}, text: '{rule}', inherit: false}}}}")  # fmt: skip
    network.link("a", "b", reflect="y")
    network.link("b", "a", reflect="x")
    network["a"].publish("x", "<s> <x> 1 .", Content_Type="text/turtle")
    arrived(network["a"], "x", 2)
    network.fall_quiet()
    assert [len(broker.read(name)) for broker in network.values() for name in "xy"] == [2, 1, 1, 1]
    assert network["a"].metric("loops_total", "y") == 1


def test_subscriptions_of_one_name_at_two_brokers_make_no_loop(network):
    for name, (source, target) in zip("ab", ["xy", "yz"], strict=True):
        network.add(name, f"streams: {{x: {{}}, y: {{}}, z: {{}}}}\nsubscriptions: {{on: {{from: {source}, to: {target}}}}}")  # fmt: skip
    network.link("a", "b", reflect="y")
    network["a"].publish("x", {"n": 1})
    assert len(arrived(network["b"], "z", 1)) == 1


def test_a_raw_stream_takes_lines_apart_when_asked_and_in_run(serve, run):
    broker, lines = serve(RAW), b'{ "q": 3 } \n\xff\n'
    assert broker.publish("all", lines, "?boundary=line")["accepted"] == 2
    broker.publish("all", lines, "?boundary=subject", status=400)
    events = run(RAW, lines, "--print", "all", "--boundary", "line").events
    for each in (events, broker.read("all")):
        assert (bytes_of(each), each[0]["data"]) == (lines.split(b"\n")[:2], {"q": 3})


def test_lists_from_a_union_each_keep_their_repeats(run):
    fields = {"from": "all", "where": "{?root :a ?a} UNION {?root :b ?b}", "shape": {"a": ["?a"], "b": ["?b"]}}  # fmt: skip
    message = {"a": list("xyx"), "b": list("cc")}
    (event,) = run(
        f"streams: {{all: {{}}}}\nsubscriptions: {{s: {json.dumps(fields)}}}", message
    ).events
    assert event["data"] == message


def test_the_receiving_streams_paths_give_what_an_event_lacks(network):
    near = network.add("a", "streams: {all: {}}")
    far = network.add("b", "streams: {all: {key: id, time: ts, tag: epc}}\nsubscriptions: {s: {from: all, object: 1-9}}")  # fmt: skip
    network.link("a", "b", reflect="all")
    near.publish(
        "all", [{"id": "t", "ts": "2026-01-01T00:00:00Z", "epc": 5}, {"ts": "noon", "epc": 6}]
    )
    events = arrived(far, "s", 2)
    assert [(each.get("key"), each["time"]) for each in events] == [("t", "2026-01-01T00:00:00Z"), (None, near.read("all")[1]["time"])]  # fmt: skip
    assert far.metric("no_time_total", "all") == 1
    assert far.client("query", "ASK { :t :epc 5 }", "--output", "csv").out.split()[-1] == "true"


def test_one_translator_on_both_sides_of_a_reflector_makes_one_result(network):
    fields = json.dumps(translator("n", "m", to="out"))
    for name in "ab":
        network.add(name, f"streams: {{all: {{}}, out: {{}}}}\nsubscriptions: {{t: {fields}}}")
    network.link("a", "b", reflect=["all", "out"])
    network.join_up()
    for name, broker in network.items():
        broker.publish("all", {"n": name})
    wait_for(lambda: all(len(broker.read("all")) == 2 for broker in network.values()))
    network.fall_quiet()
    assert [sorted(broker.values("out", "m")) for broker in network.values()] == [["a", "b"]] * 2


def translator(source, target, **fields):
    return {"from": "all", "where": f"?root :{source} ?x", "shape": {target: "?x"}, "to": "all", **fields}  # fmt: skip


@pytest.mark.parametrize("other", ["a", "b"], ids=["together", "apart"])
def test_translators_that_invert_each_other_send_nothing_back(network, other):
    near, far = network.add("a", RAW), network.add("b", RAW)
    network[other].request("PUT", "/subscriptions/back", translator("finnish", "english"))
    near.request("PUT", "/subscriptions/forth", translator("english", "finnish", inverse="back"))
    network.link("a", "b", reflect="all")
    far.publish("all", '{ "english": 1 }')
    near.publish("all", '{ "finnish": 2 }')
    for broker in (near, far):
        arrived(broker, "all", 4)
    network.fall_quiet()
    for broker in (near, far):
        told = sorted(pair for event in broker.read("all") for pair in event["data"].items())
        assert told == [("english", 1), ("english", 2), ("finnish", 1), ("finnish", 2)]


def test_translators_can_be_chained_across_brokers(network):
    for name, (source, target) in zip("abc", ["xy", "yz", "zx"], strict=True):
        definitions = {f"{source}-{target}": translator(source, target)}
        network.add(name, RAW + f"subscriptions: {json.dumps(definitions)}")
    network.link("a", "b", reflect="all")
    network.link("b", "c", reflect="all")
    network["c"].publish("all", '{ "x": 1 }')
    arrived(network["a"], "all", 4)
    network.fall_quiet()
    assert [list(event["data"]) for event in network["a"].read("all")] == [
        ["x"],
        ["y"],
        ["z"],
        ["x"],
    ]


@pytest.mark.parametrize("axiom", ["", ":t owl:sameAs :u ."], ids=["plain", "aliases"])
def test_an_inventory_keeps_its_repeats_and_its_order(serve, axiom):
    broker = serve("streams: {all: {key: id}}")
    facts = f'[] :old "b"; :new "B" . [] :old "a"; :new "A" . [] :old "a"; :new "A" . {axiom}'
    update(broker, f"INSERT DATA {{ {facts} }}")
    looked_up = "GRAPH weir:knowledge { [] :old ?old; :new ?item }"
    cases = [
        ("?root :plain ?item", ["b", "a", "b"]),
        (f"{looked_up} ?root :plain ?old", ["B", "A", "B"]),
        (f"?root :id ?id OPTIONAL {{ ?root :slots [:of ?old] {looked_up} }}", ["B", "B", "A", "B"]),
        ("?root :slots/:of ?item", ["b", "b", "a", "b"]),
    ]
    for number, (where, _) in enumerate(cases):
        fields = {"from": "all", "where": where, "shape": {"n": ["?item"]}}
        broker.request("PUT", f"/subscriptions/s{number}", fields)
    broker.publish("all", {"id": "t", "plain": list("bab"), "slots": [{"of": x} for x in "bbab"]})
    assert [(where, *broker.values(f"s{n}")) for n, (where, _) in enumerate(cases)] == cases


def adapted(example, name, folder, replacements):
    """An example's config with other ports, and with the files that it names."""
    shutil.copytree(ROOT / "examples" / example, folder, dirs_exist_ok=True)
    text = (folder / name).read_text().replace("[items.ttl]", f"[{folder}/items.ttl]")
    for old, new in replacements.items():
        text = text.replace(f"127.0.0.1:{old}", f"127.0.0.1:{new}")
    return text


def test_two_games_hand_a_player_back_and_forth(serve, start_peer, tmp_path):
    maze, blocks = (start_peer(peers.Mosquitto) for _ in range(2))
    folder = tmp_path / "games"
    far = serve(adapted("games", "blocks.yaml", folder, {1884: blocks.port}))
    near = serve(adapted("games", "maze.yaml", folder, {1883: maze.port, 7481: far.port}))
    wait_for(lambda: near.is_healthy() and far.is_healthy())
    options = {"stdout": subprocess.PIPE, "text": True, "cwd": folder}
    with subprocess.Popen([sys.executable, "blocks.py", str(blocks.port)], **options) as world:
        try:
            world.stdout.readline()
            home = subprocess.run([sys.executable, "maze.py", str(maze.port)], timeout=PATIENCE, **options)  # fmt: skip
            visits = world.communicate(timeout=PATIENCE)[0]
        finally:
            world.kill()
    assert home.stdout.splitlines() == [
        "Ada is back with health 70: medkit shotgun medkit flashlight",
        "Ada is back with health 60: medkit shotgun medkit flashlight medkit flashlight",
        "Ada is back with health 50: medkit shotgun medkit flashlight medkit flashlight medkit flashlight",
    ]
    assert visits.splitlines()[0] == "Ada comes with 8 hearts: golden_apple crossbow golden_apple"
    assert len(near.read("ipsme")) == len(arrived(far, "ipsme", 12)) == 12
    assert near.metric("loops_total", "blocks-to-maze") >= 3


def test_an_edge_broker_forwards_only_what_it_derives(serve, tmp_path):
    folder = tmp_path / "edge"
    cloud = serve(adapted("edge", "cloud.yaml", folder, {}))
    edge = serve(adapted("edge", "edge.yaml", folder, {7480: cloud.port}))
    edge.client("pub", "pumps", folder / "readings.jsonl")
    faults = [(each["key"], each["data"]["fault"]) for each in arrived(cloud, "faults", 2)]
    assert faults == [("pump2", "worn bearing"), ("pump3", "running dry")]
    assert [each["id"] for each in cloud.read("faults")] == [each["id"] for each in edge.read("faults")]  # fmt: skip
    assert len(edge.read("pumps")) == 30
    assert edge.request("GET", "/status").json["brokers"][0]["events_sent"] == 2
