"""Subscriptions that follow each key's state: changes, timers and silence."""

import json
import random
import resource
import signal
import time
from datetime import UTC, datetime

import pytest

from harness import wait_for

START = 1_772_359_200


def config(fields, streams="s: {key: id, time: t}"):
    return f"streams: {{{streams}}}\nsubscriptions:\n  x: {{from: s, {fields}}}\n"


def reading(t, key="a", **fields):
    return {"id": key, "t": START + t, **fields}


def seconds(event):
    return datetime.fromisoformat(event["time"]).timestamp()


def story(events):
    """As in "+5 -9": an enter at 5 s, and an exit at 9."""
    return " ".join(
        f"{'+' if e['change'] == 'enter' else '-'}{seconds(e) - START:g}" for e in events
    )


def changes(broker, stream="x"):
    return [(event["change"], event["key"]) for event in broker.read(stream)]


@pytest.mark.parametrize(
    ("fields", "temps", "wanted"),
    [
        ("notify: changes", "0:9 1:10 2:5 3:9", "+0 -2 +3"),
        ("for: 5s", "0:9 4:5 6:9 20:5", "+11 -20"),
        ("for: 5s", "0:9 5:5", "+5 -5"),
        ("for: 5s", "9:9 2:5 20:9", "+14"),
        ("clear: {if: temp < 6}", "0:9 1:7 2:9 3:7 4:5 5:7", "+0 -4"),
        ("clear: {for: 5s}", "0:9 1:7 3:9 4:7 30:7", "+0 -9"),
        ("for: 2s, clear: {if: temp < 6, for: 5s}", "0:9 3:5 5:7 6:5 30:9 40:9", "+2 -11 +32"),
        ("silent: 5s", "0:9 5:9 20:9 21:5 40:5", "+10 -20"),
    ],
)
def test_timers_on_a_file(run, fields, temps, wanted):
    pairs = (map(int, pair.split(":")) for pair in temps.split())
    assert (
        story(
            run(
                config(f"if: temp > 8, {fields}"), [reading(t, temp=temp) for t, temp in pairs]
            ).events
        )
        == wanted
    )


def test_until_lets_timers_end_in_order_and_alerts_escalate(run):
    escalating = config("if: temp > 8, for: 5s") + "  y: {from: x, for: 10s}"
    readings = [
        reading(0, temp=9),
        reading(1, "b", temp=9),
        reading(2, "c", temp=9),
        reading(9, "c", temp=1),
    ]
    events = run(
        escalating, readings, "--print", "x", "--print", "y", "--until", "2026-03-01T11:00:00Z"
    ).events
    assert story(events) == "+5 +6 +7 -9 +15 +16"
    assert "give --until" in run(escalating, readings).err


def test_the_state_is_judged_and_is_the_data(run):
    readings = [
        reading(0, temp=9, box={"a": 1}),
        reading(1, door="open", box={"b": 2}),
        reading(2, temp=None),
    ]
    enter, leave = run(
        config("if: \"temp > 8 && door = 'open'\", notify: changes"), readings
    ).events
    assert enter["data"] == reading(1, temp=9, door="open", box={"a": 1, "b": 2})
    assert "temp" not in leave["data"]


def test_twins_on_several_streams_are_one(serve):
    streams = "s: {key: id}, doors: {key: truck, twin: 'urn:door:{key}'}"
    broker = serve(
        f"streams: {{{streams}}}\nsubscriptions: {{x: {{from: [s, doors], if: temp > 8 && open, notify: changes}}}}"
    )
    broker.publish("s", {"id": "a", "temp": 9})
    broker.publish("doors", {"truck": "a", "open": True})
    broker.request("DELETE", "/streams/doors/twins/a")
    assert changes(broker) == [("enter", "a"), ("exit", "a")]


def test_a_plain_subscription_that_it_reads_is_one_more_condition(run):
    chain = config("if: temp > 8") + "  y: {from: x, for: 5s}\n  z: {from: x, silent: 5s}"
    readings = [
        reading(t, temp=temp)
        for t, temp in [(0, 9), (2, 5), (4, 5), (8, 5), (10, 9), (14, 9), (16, 5)]
    ]
    assert story(run(chain, readings, "--print", "y").events) == "+15 -16"
    assert story(run(chain, readings, "--print", "z").events) == "+5 -10"


JAMS = """
streams: {s: {key: id, time: t}}
reasoners:
  r:
    from: s
    window: {size: 1}
    text: "[(?x :speed ?v) lessThan(?v, 5) -> (?x rdf:type :Jam) (:road rdf:type :Slow)]"
subscriptions: {x: {from: r, type: Jam, notify: changes}}
"""


def test_a_jam_has_one_start_and_one_end(serve, restart):
    broker = serve(JAMS)
    broker.publish("s", [reading(t, speed=speed) for t, speed in enumerate([50, 1, 2])])
    restart(broker)
    broker.publish("s", [reading(3 + t, speed=speed) for t, speed in enumerate([3, 60, 70])])
    assert story(broker.read("x")) == "+1 -4"


def test_an_exit_has_the_bindings_and_the_shape_of_its_enter(serve, restart):
    broker = serve(
        config(
            "where: '?root :temp ?v FILTER (?v > 8)', shape: {peak: '?v'}, notify: changes, to: out",
            "s: {key: id}, out: {}",
        )
    )
    broker.publish("s", {"id": "a", "temp": 9})
    restart(broker)
    assert [event["data"] for event in broker.read("x", "?present=true")] == [{"peak": 9}]
    broker.request("DELETE", "/streams/s/twins/a")
    assert [(e["change"], e["data"]) for e in broker.read("out")] == [
        ("enter", {"peak": 9}),
        ("exit", {"peak": 9}),
    ]
    assert broker.read("x", "?present=true") == []


# ---- Knowledge

COLDCHAIN = """
knowledge:
  - kinds.ttl
  - regions.geojson
  - {file: cargo.csv, mapping: {subject: ":{pallet}", type: ":{goods}", properties: {":on": {iri: ":{truck}"}}}}
streams: {s: {key: id, time: t, position: {lat: lat, lon: lon}}}
subscriptions:
  x:
    from: s
    type: Truck
    area: Bavaria
    if: temp > 8
    where: "GRAPH weir:knowledge { ?pallet :on ?twin; a :Chilled }"
    for: 5m
"""


@pytest.fixture
def coldchain(tmp_path):
    (tmp_path / "kinds.ttl").write_text(
        """PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
        <Reefer> rdfs:subClassOf <Truck> . <Milk> rdfs:subClassOf <Dairy> . <Dairy> rdfs:subClassOf <Chilled> .
        <hot> a <Reefer> . <hot2> a <Truck> . <dry> a <Truck> . <away> a <Truck> . <cool> a <Truck> . <van> a <Van> ."""
    )
    geometry = {"type": "Polygon", "coordinates": [[[9, 47], [14, 47], [14, 51], [9, 51], [9, 47]]]}
    (tmp_path / "regions.geojson").write_text(
        json.dumps(
            {"type": "Feature", "id": "by", "properties": {"name": "Bavaria"}, "geometry": geometry}
        )
    )
    keys = ["hot", "hot2", "dry", "away", "cool", "van"]
    (tmp_path / "cargo.csv").write_text(
        "pallet,goods,truck\n"
        + "".join(f"p-{k},{'Bricks' if k == 'dry' else 'Milk'},{k}\n" for k in keys)
    )
    return [
        message
        for t in range(0, 420, 60)
        for key in keys
        for message in (
            reading(t, key, lat=48, lon=2 if key == "away" else 11),
            reading(t, key, temp=4 if key == "cool" else 9),
        )
    ]


def test_warm_chilled_goods_in_a_region_on_a_file(run, coldchain):
    events = run(COLDCHAIN, coldchain).events
    assert [event["key"] for event in events] == ["hot", "hot2"]
    assert story(events) == "+300 +300"
    assert (events[0]["area"], events[0]["data"]["temp"], events[0]["data"]["lat"]) == (
        "urn:weir:data:by",
        9,
        48,
    )


def test_unloading_clears_the_alert_and_judges_no_other_key(serve, coldchain, restart):
    broker = serve(COLDCHAIN)
    broker.publish("s", coldchain)
    restart(broker)
    broker.client("query", "DELETE DATA { :p-hot :on :hot }")
    assert changes(broker) == [("enter", "hot"), ("enter", "hot2"), ("exit", "hot")]
    assert broker.metric("rejudged_total", "x") == 1
    broker.client("query", "INSERT DATA { :Bricks rdfs:subClassOf :Chilled }")
    assert broker.request("GET", "/subscriptions/x/plan").json["timers"] == 1


SUBSCRIPTIONS = [
    {"type": "Truck", "if": "temp > 5"},
    {"where": "GRAPH weir:knowledge { ?twin :carries/a :Chilled }"},
    {"if": "temp < 5", "where": "FILTER NOT EXISTS { GRAPH weir:knowledge { ?twin :carries [] } }"},
    {"where": "?root :temp ?t GRAPH weir:knowledge { ?other :temp ?t FILTER (?other != ?twin) }"},
    {"if": "heat > 5"},
    {"area": ":Depot", "key": ["k0", "k1"]},
    {"where": "GRAPH ?g { ?twin :carries :p0 }"},
]
FACTS = [
    *(f":k{n} a :{kind}" for n in range(4) for kind in ("Truck", "Reefer")),
    *(f":k{n} :{verb} :p{m}" for n in range(4) for m in range(2) for verb in ("carries", "hauls")),
    ":p0 a :Milk", ":p1 a :Chilled", ":Milk rdfs:subClassOf :Chilled", ":Reefer rdfs:subClassOf :Truck",
    ":hauls rdfs:subPropertyOf :carries", ":temp rdfs:subPropertyOf :heat", ":p0 owl:sameAs :p1",
    ":d a :Depot", ":d geo:hasGeometry :g", ":g geo:asWKT 'POLYGON((0 0, 5 0, 5 5, 0 5, 0 0))'^^geo:wktLiteral",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(4))
def test_what_is_open_equals_judging_every_key_afresh(serve, seed):
    """After each step, `fresh` is made anew, which judges every key with nothing remembered."""
    chance = random.Random(seed)
    definitions = {
        f"x{n}": {"from": "s", "notify": "changes", **each} for n, each in enumerate(SUBSCRIPTIONS)
    }
    streams = {"s": {"key": "id", "position": {"x": "x", "y": "y"}}}
    broker = serve(json.dumps({"streams": streams, "subscriptions": definitions}))
    fresh = serve(json.dumps({"streams": streams}))
    for step in range(70):
        key, choice = f"k{chance.randrange(4)}", chance.random()
        if choice < 0.3:
            fields = chance.choice(
                [{"temp": chance.choice([3, 7, None])}, {"x": chance.randrange(9), "y": 1}]
            )
            request = ("POST", "/streams/s/events", {"id": key, **fields}, {})
        else:
            facts = " . ".join(chance.sample(FACTS, 3))
            update = (
                f"INSERT DATA {{ GRAPH :g{step % 2} {{ {facts} }} }}"
                if choice < 0.65
                else f"DELETE DATA {{ {facts} }}"
            )
            request = ("POST", "/sparql", update, {"Content_Type": "application/sparql-update"})
        for each in broker, fresh:
            each.request(*request[:3], **request[3])
        if step % 25 == 24:
            chance.choice([broker.kill, broker.stop])()
            broker.start()
        source = [["s"], "s"][step % 2]
        fresh.request(
            "POST",
            "/subscriptions",
            [{**each, "name": name, "from": source} for name, each in definitions.items()],
        )
        for name in definitions:
            is_open = set()
            for change, key in changes(broker, name):
                assert (change == "exit") == (key in is_open)
                is_open ^= {key}
            assert is_open == {event["key"] for event in fresh.read(name, "?present=true")}, (
                step,
                name,
            )


def test_changes_that_undo_each_other_are_stopped_and_reported(serve):
    def flip(negation, flag):
        where = f"FILTER {negation} EXISTS {{ GRAPH ?g {{ ?any :flag true }} }}"
        return {
            "from": "s",
            "where": where,
            "notify": "changes",
            "shape": {"id": "f", "flag": flag},
            "to": "flags",
        }

    streams = {"s": {"key": "id"}, "flags": {"key": "id"}}
    broker = serve(
        json.dumps(
            {"streams": streams, "subscriptions": {"on": flip("NOT", True), "off": flip("", False)}}
        )
    )
    broker.publish("s", {"id": "a"})
    count = len(broker.read("flags"))
    broker.publish("flags", {"id": "other"})
    assert len(broker.read("flags")) == count + 1
    assert "undo each other" in broker.read("rejects")[0]["data"]["reason"]


def test_the_state_that_its_own_alert_leaves_is_judged(serve):
    broker = serve(
        config("if: temp > 8, notify: changes")
        + "  cool: {from: x, shape: {id: a, temp: 0}, to: s}"
    )
    broker.publish("s", {"id": "a", "temp": 9})
    assert changes(broker) == [("enter", "a"), ("exit", "a")]


@pytest.mark.parametrize("source", ["inside", "[inside, other]"])
def test_behind_an_open_alert_the_present_state_is_judged(run, source):
    chain = f"""
streams: {{s: {{key: id, time: t}}, other: {{}}}}
subscriptions:
  x: {{from: {source}, if: temp > 8, for: 5s}}
  inside: {{from: s, if: inside, for: 2s}}
"""
    readings = [
        reading(0, inside=True, temp=1),
        reading(10, temp=9),
        reading(20, temp=1),
        reading(30, temp=9),
        reading(40, inside=False),
    ]
    assert story(run(chain, readings, "--into", "s").events) == "+15 -20 +35 -40"


def test_an_escalation_that_comes_later_has_the_open_alerts(serve, tmp_path):
    (tmp_path / "k.ttl").write_text("<never> a <Truck> .")
    broker = serve("knowledge: k.ttl\n" + config("type: Truck, silent: 1ms"))
    wait_for(lambda: broker.read("x"))
    broker.request("PUT", "/subscriptions/y", {"from": "x", "for": "1ms"})
    assert wait_for(lambda: changes(broker, "y")) == [("enter", "never")]


@pytest.mark.parametrize("window", ["{size: 1}", "{range: 1h, sliding: true}"])
def test_a_fact_that_follows_again_keeps_its_alert_open(serve, restart, window):
    rules = "[(?x :temp ?v) greaterThan(?v, 8) -> (?x rdf:type :Warm)]"
    broker = serve(
        config("").replace("from: s,", "from: r, type: Warm, if: temp > 8, for: 2s")
        + f"reasoners: {{r: {{from: s, window: {window}, text: '{rules}'}}}}"
    )
    broker.publish("s", [reading(0, temp=9), reading(1, temp=10)])
    restart(broker)
    broker.publish("s", [reading(3, temp=10), reading(4, temp=3)])
    assert story(broker.read("x")) == "+2 -4"
    assert broker.read("x")[0]["data"]["temp"] == 10


def test_a_clock_that_is_stuck_holds_up_no_timer(serve):
    broker = serve(config("if: temp > 8, for: 500ms"))
    assert (
        story(wait_for(lambda: broker.publish("s", reading(0, temp=9)) and broker.read("x")))
        == "+0.5"
    )


def test_a_twin_that_is_deleted_behind_a_filter_is_not_silent(serve, restart):
    broker = serve(config("if: temp > 8") + "  y: {from: x, silent: 1h}")
    broker.publish("s", {"id": "a", "temp": 9})
    assert broker.request("GET", "/subscriptions/y/plan").json["timers"] == 1
    broker.request("DELETE", "/streams/s/twins/a")
    restart(broker)
    assert broker.request("GET", "/subscriptions/y/plan").json["timers"] == 0


def test_failing_writes_are_not_silence(serve):
    broker = serve(config("silent: 1h"))
    broker.publish("s", {"id": "a"})
    first = deadline(broker)
    resource.prlimit(broker.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    for _ in range(8):
        broker.request("POST", "/streams/s/events", {"id": "a"}, status=503)
        time.sleep(0.25)
    resource.prlimit(broker.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    broker.publish("s", {"id": "b"})
    assert deadline(broker) > first + 1.5


def test_a_judgement_past_its_budget_is_reported(run):
    slow = "limits: {work: 50}\n" + config(
        "where: '?root :v ?a, ?b, ?c FILTER (?a + ?b + ?c < 0)', for: 1s"
    )
    assert "stands as it did" in run(slow, [reading(0, v=list(range(9)))], status=1).err


# ---- Silence


def test_a_twin_that_is_listed_and_never_reports_is_silent(run, tmp_path):
    (tmp_path / "k.ttl").write_text(
        "<a> a <Truck> . <never> a <Truck> . <late%20one> a <Truck> . <shed> a <Depot> ."
    )
    readings = [reading(t) for t in range(0, 30, 5)] + [reading(26, "late one")]
    events = run("knowledge: k.ttl\n" + config("type: Truck, silent: 10s"), readings).events
    assert [event["key"] for event in events] == ["late one", "never", "late one"]
    assert story(events) == "+10 +10 -26"


@pytest.mark.parametrize(
    ("stream", "event"),
    [
        ("{}", "<urn:t:a> <v> 1 ."),
        ("{key: by}", "[] <by> <urn:t:a> ."),
        ("{key: n}", "<urn:t:a> <n> 7 ."),
    ],
)
def test_a_listed_twin_is_known_by_whatever_key_it_reports(serve, stream, event):
    broker = serve(config("type: Truck, silent: 1h", f"s: {stream}"))
    broker.client("query", "INSERT DATA { <urn:t:a> a :Truck }")
    assert broker.metric("timers", "x") == 1
    broker.publish("s", event, Content_Type="text/turtle")
    assert broker.metric("timers", "x") == 1


def standing(broker, key="a"):
    (found,) = broker.request("GET", f"/subscriptions/x/why-not/{key}").json["standings"]
    return found


def deadline(broker, key="a"):
    return datetime.fromisoformat(standing(broker, key)["deadline"]).timestamp()


def test_a_kill_keeps_a_deadline_and_nothing_is_raised_twice(serve, restart):
    broker = serve(config("if: temp > 8, for: 2s") + "  slow: {from: s, if: temp > 8, for: 1h}")
    broker.publish("s", reading(0, temp=9))
    restart(broker)
    assert story(wait_for(lambda: broker.read("x"))) == "+2"
    restart(broker)
    broker.publish("s", reading(3600, temp=9))
    assert (story(broker.read("x")), story(broker.read("slow"))) == ("+2", "+3600")


def test_an_overdue_deadline_fires_once_at_the_start(serve):
    broker = serve(config("if: temp > 8, for: 1s"))
    broker.publish("s", reading(0, temp=9))
    broker.kill()
    time.sleep(1)
    broker.start()
    assert story(broker.read("x")) == "+1"


def test_downtime_is_not_silence(serve, restart):
    broker = serve(config("silent: 1h"))
    broker.publish("s", {"id": "a"})
    first = deadline(broker)
    broker.process.send_signal(signal.SIGSTOP)
    time.sleep(1.5)
    broker.process.send_signal(signal.SIGCONT)
    wait_for(lambda: deadline(broker) > first + 1)
    second = deadline(broker)
    start = broker.start
    broker.start = lambda: (time.sleep(1), start())
    restart(broker)
    assert deadline(broker) > second + 1


def test_a_clock_that_is_ahead_moves_no_other_key(serve):
    broker = serve(config("silent: 10m") + "  warm: {from: s, if: temp > 8, for: 10m}")
    now = datetime.now(UTC).timestamp()
    broker.publish(
        "s",
        [
            {"id": key, "t": round(now + lead), "temp": 9}
            for key, lead in [("a", 0), ("fast", 3000), ("a", 1), ("b", 2)]
        ],
    )
    assert not any(event.get("late") for event in broker.read("s"))
    assert broker.read("x") == broker.read("warm") == []
    assert deadline(broker) >= round(now + 1) + 600


def test_redefining_drops_the_old_deadlines(serve):
    broker = serve("streams: {s: {key: id, time: t}}")
    broker.request("PUT", "/subscriptions/x", {"from": "s", "silent": "10m"})
    broker.publish("s", reading(0))
    broker.client("sub", "add", "x", "--from", "s", "--silent", "1h")
    broker.publish("s", reading(1800))
    assert broker.read("x") == []
    assert deadline(broker) >= START + 1800 + 3600


def test_a_silent_twin_exits_when_it_speaks_or_is_deleted(serve):
    broker = serve(config("silent: 200ms"))
    broker.publish("s", {"id": "a"})
    wait_for(lambda: broker.read("x"))
    broker.publish("s", {"id": "a"})
    wait_for(lambda: len(broker.read("x")) == 3)
    broker.request("DELETE", "/streams/s/twins/a")
    assert [(e["change"], e["kind"]) for e in broker.read("x")] == [
        ("enter", "update"),
        ("exit", "update"),
        ("enter", "update"),
        ("exit", "delete"),
    ]


def test_an_instant_is_the_same_however_it_is_written(run):
    times = [
        "2026-01-05T03:59:59Z",
        "2026-01-05T06:00:00.000000000+02:00",
        "2026-01-05T04:00:00.001Z",
        "soon",
    ]
    readings = [{"id": n, "at": text} for n, text in enumerate(times)]
    for bound in "2026-01-05T04:00:00Z", "2026-01-05T06:00:00.000000000+02:00":
        assert [
            e["key"]
            for e in run(
                config(f"if: 'at > \"{bound}\"^^xsd:dateTime', notify: changes"), readings
            ).events
        ] == ["2"]
    assert (
        "not a valid"
        in run(config("if: 'at > \"2026-13-05T04:00:00Z\"^^xsd:dateTime'"), "", status=2).err
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("for: 5", "a duration"),
        ("for: 5s, notify: matches", "sends changes"),
        ("silent: 5s, for: 5s", "cannot go with `silent`"),
        ("notify: changes, kind: delete", "not single events"),
        ("clear: 5s", "takes `if`, `for` or both"),
        ("clear: {if: temp <}", "expected"),
        ("watcher: '?who'", "a variable of `where`"),
    ],
)
def test_a_bad_timer_is_refused_with_its_place(run, fields, message):
    error = run(config(fields), "", status=2).err
    assert error.startswith("weir.yaml:3:") and message in error


def test_since_gives_the_changes_that_it_would_have_sent(serve):
    chance = random.Random(1)
    fields = {"from": "f", "if": "temp > 8 && open", "notify": "changes"}
    broker = serve(
        config("if: temp > 8 && open, notify: changes").replace("from: s", "from: f")
        + "  f: {from: s, key: 'k*'}"
    )
    readings = [
        reading(
            t,
            f"k{chance.randrange(9)}",
            **chance.choice([{"temp": chance.randrange(14)}, {"open": chance.random() < 0.7}]),
        )
        for t in range(20_000)
    ]
    broker.publish("s", readings[:19_000])
    broker.request("DELETE", "/streams/s/twins/k0")
    broker.request("PUT", "/subscriptions/y", {**fields, "since": "start"})
    broker.kill()
    broker.start()
    broker.publish("s", readings[19_000:])
    wait_for(lambda: "catching_up" not in broker.request("GET", "/subscriptions/y/plan").json)
    broker.publish("s", [reading(30_000, "k1", temp=0), reading(30_001, "k1", temp=9, open=True)])
    live, past = (
        [(e["change"], e["key"], e["time"], e["data"]) for e in broker.read(name)] for name in "xy"
    )
    assert past == live and len(live) > 1000
    assert (
        "backtest"
        in broker.request(
            "PUT", "/subscriptions/z", {**fields, "from": "x", "since": "start"}, status=400
        ).text
    )


TWO_GATES = """
streams: {s1: {key: id, time: t}, s: {key: id, time: t}}
subscriptions:
  u1: {from: s1, if: a > 5, notify: changes}
  u2: {from: s, if: a > 5, %s}
  x: {from: [u1, u2], %s}
"""


@pytest.mark.parametrize(
    ("gate", "fields", "wanted"),
    [
        ("notify: changes", "if: b > 5, notify: changes", ""),
        ("notify: changes, since: start", "if: b > 5, notify: changes", ""),
        ("for: 30s", "for: 60s", "+90 -300"),
    ],
)
def test_a_gate_moves_before_what_is_behind_it(serve, gate, fields, wanted):
    broker = serve(TWO_GATES % (gate, fields))
    broker.publish("s", [reading(0, a=7, b=0), reading(200, a=7), reading(300, a=0, b=7)])
    assert story(broker.read("x")) == wanted


def test_changing_what_it_reads_keeps_enter_and_exit_in_turn(serve, restart):
    broker = serve("streams: {s: {key: id}, s2: {key: id}}")
    gate = {"if": "a > 5", "notify": "changes"}
    broker.request("PUT", "/subscriptions/up", {"from": "s", **gate})
    broker.request("PUT", "/subscriptions/x", {"from": "up", "notify": "changes"})
    broker.publish("s", {"id": "k", "a": 7})
    broker.request("PUT", "/subscriptions/up", {"from": ["s", "s2"], **gate})
    restart(broker)
    assert changes(broker) == [("enter", "k")]
    broker.request("PUT", "/subscriptions/up", {"from": "s2", **gate})
    assert changes(broker) == [("enter", "k"), ("exit", "k")]


def test_silence_on_a_reasoner_and_a_delete_behind_two(serve):
    second = "  r2: {from: r, text: '[(?x rdf:type :Jam) -> (?x rdf:type :Bad)]'}\nsubscriptions: {bad: {from: r2, notify: changes}, x: {from: r, silent: 100s}}"
    broker = serve(JAMS.partition("subscriptions")[0] + second)
    broker.publish("s", [reading(t, speed=1 if t in (0, 300) else 50) for t in range(0, 301, 60)])
    assert story(broker.read("x")) == "+100 -300"
    broker.request("DELETE", "/streams/s/twins/a")
    assert changes(broker, "bad") == [("enter", "a"), ("exit", "a")]
