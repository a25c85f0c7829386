"""Why, why not, dry runs and backtests."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import wait_for

START = 1_772_359_200
CONFIG = """
knowledge: k.ttl
streams:
  s: {key: id, time: t, id: n, position: {x: x, y: y}}
  out: {}
reasoners:
  r:
    from: s
    window: all
    inherit: false
    text: |
      [warm: (?x :temp ?v) (?x :limit ?l) greaterThan(?v, ?l) -> (?x rdf:type :Warm)]
      [risk: (?x rdf:type :Warm) (?x :door "open") -> (?x rdf:type :Risk)]
subscriptions:
  warm: {from: s, type: Truck, if: temp > 8, where: "GRAPH weir:knowledge { ?twin :carries ?p . ?p a :Chilled }", for: 5m}
  both: {from: s, if: "temp > 8 && door = 'open'"}
  risks: {from: r, type: Risk, to: out}
  near: {from: s, near: {each: all, within: 6}}
"""
KNOWLEDGE = "<a> a <Truck>; <limit> 8; <carries> <p> . <p> a <Chilled> . <b> a <Truck>; <carries> <q> . <c> a <Truck>; <carries> <p> ."
EVENTS = [
    {"n": "e1", "id": "a", "t": START, "temp": 9, "x": 0, "y": 0},
    {"n": "e2", "id": "b", "t": START + 1, "temp": 9, "x": 3, "y": 4},
    {"n": "e3", "id": "c", "t": START + 2, "temp": 12, "x": 30, "y": 0},
    {"n": "e4", "id": "d", "t": START + 3, "temp": 9},
    {"n": "e5", "id": "a", "t": START + 200, "door": "open"},
    {"n": "e6", "id": "a", "t": START + 400, "speed": 1},
]


@pytest.fixture
def broker(serve, tmp_path):
    (tmp_path / "k.ttl").write_text(KNOWLEDGE)
    broker = serve(CONFIG)
    broker.publish("s", EVENTS)
    return broker


def why(broker, stream, index=0):
    event = broker.read(stream)[index]
    return broker.request("GET", f"/streams/{stream}/events/{event['id']}/why").json["steps"]


def test_why_a_change_is_told_as_things_stood(broker, restart):
    broker.client("query", "DELETE DATA { :a :carries :p }")
    restart(broker)
    enter, *events = why(broker, "warm")
    assert "held since 2026-03-01T10:00:00Z" in enter["reason"]
    assert [each["holds"] for each in enter["conditions"]] == [True] * 3
    assert enter["conditions"][2]["facts"] == [":a :carries :p", ":p a :Chilled"]
    assert [step["event"]["id"] for step in events] == ["e5", "e1"]
    assert why(broker, "warm", 1)[0]["reason"] == "the knowledge lost :a :carries :p"


def test_why_follows_rules_back_to_events_and_knowledge(broker):
    steps = why(broker, "out")
    assert [step["event"]["stream"] for step in steps] == ["out", "risks", "r", "s", "s"]
    assert [
        (fact["fact"], fact.get("rule") or fact.get("event") or fact["knowledge"])
        for fact in steps[2]["derivation"]
    ] == [
        (":a a :Risk", "risk"),
        (":a a :Warm", "warm"),
        (':a :door "open"', "e5"),
        (":a :temp 9", "e1"),
        (":a :limit 8", True),
    ]
    text = broker.client("why", "out", steps[0]["event"]["id"]).out
    assert "by the rule warm, from 4, 5, with greaterThan(9, 8)" in text


def test_why_looks_further_back_until_the_result_follows(broker):
    broker.client("query", "INSERT DATA { :d :limit 1 }")
    broker.publish("s", [{"n": n, "id": "other"} for n in range(3000)])
    broker.publish("s", {"n": "last", "id": "d", "door": "open"})
    assert {"e4", "last"} == {
        fact["event"] for fact in why(broker, "r", -1)[0]["derivation"] if "event" in fact
    }
    broker.client("query", "DELETE DATA { :d :limit 1 }")
    assert "do not do so again" in why(broker, "r", -1)[0]["reason"]


def test_why_a_neighbour_and_an_unknown_id(broker):
    assert " was 5 from " in why(broker, "near")[0]["reason"]
    assert "no event with" in broker.client("why", "warm", "nothing", status=1).err


@pytest.mark.parametrize(
    ("subscription", "key", "reason"),
    [
        ("warm", "d", "`type` of `warm` fails: :d has no class"),
        ("warm", "b", "nothing fits ?p a :Chilled; ?twin is :b; ?p is :q"),
        ("warm", "c", "the timer of `for` runs until 2026-03-01T10:05:02Z"),
        ("warm", "a", "entered at 2026-03-01T10:05:00Z"),
        ("warm", "zzzz", "no event with this key"),
        ("both", "c", "temp is 12; door has no value"),
        ("both", "a", "its whole state does match"),
        ("near", "d", "it has no position"),
        ("near", "c", "near 0 watchers"),
    ],
)
def test_why_not(broker, subscription, key, reason):
    assert (
        reason
        in broker.request("GET", f"/subscriptions/{subscription}/why-not/{key}").json["reason"]
    )
    assert reason in broker.client("why-not", subscription, key).out


def test_why_not_for_one_watcher(broker):
    assert (
        "distance of 30, and `within` is 6"
        in broker.client("why-not", "near", "c", "--watcher", "a").out
    )
    assert "is a reasoner" in broker.client("why-not", "r", "a", status=1).err


def test_why_not_takes_a_key_that_looks_like_a_path(broker):
    broker.publish("s", {"n": "dots", "id": "..", "t": START, "temp": 1})
    assert broker.client("why-not", "both", "..").out.startswith("..: `if` of `both` fails")


def test_a_backtest_takes_every_part_that_a_config_has(broker):
    parts = broker.request("GET", "/config.schema.json").json["properties"]
    config = {name: {} for name in parts if name != "knowledge"}
    assert {"peers", "cluster"} < set(config)
    assert broker.request("POST", "/backtest", config).json["events"] == len(EVENTS)


def test_a_dry_run_stores_nothing(broker):
    cursor = broker.request("GET", "/status").json["cursor"]
    answer = broker.request(
        "PUT",
        "/subscriptions/new?dry_run=true",
        {"from": "both", "if": "temp > 10", "notify": "changes"},
    ).json
    assert (answer["tried"], answer["events"]) == (6, 0)
    text = broker.client("sub", "add", "new", "--from", "s", "--if", "temp > 10", "--dry-run").out
    assert "it would have sent 1" in text and '"n":"e3"' in text
    assert (
        "--if"
        in broker.client(
            "sub", "add", "new", "--from", "s", "--if", "temp >", "--dry-run", status=1
        ).err
    )
    assert (
        "sent 4"
        in broker.client("sub", "add", "both", "--from", "s", "--if", "temp > 1", "--dry-run").out
    )
    broker.request("GET", "/subscriptions/new", status=404)
    assert broker.request("GET", "/status").json["cursor"] == cursor


def backtest(broker, config, *words):
    (broker.folder / "other.yaml").write_text(config)
    return json.loads(
        broker.client("backtest", "-c", broker.folder / "other.yaml", "--json", *words).out
    )


def test_the_same_config_keeps_just_what_was_sent(broker, restart):
    broker.client("query", "DELETE DATA { :a :carries :p }")
    restart(broker)
    report = backtest(broker, CONFIG)
    assert (report["events"], report["gained"], report["lost"]) == (6, [], [])
    assert {each["name"]: each["kept"] for each in report["streams"]} == {
        name: len(broker.read(name)) for name in ("warm", "r", "risks", "out", "near")
    }


def test_a_backtest_shows_what_is_gained_and_lost(broker):
    shorter = CONFIG.replace("for: 5m", "for: 1m").replace("within: 6", "within: 4")
    report = backtest(broker, shorter)
    assert [(each["stream"], each["time"]) for each in report["gained"]] == [
        ("warm", "2026-03-01T10:01:00Z")
    ]
    assert {each["stream"] for each in report["lost"]} == {"warm", "near"}
    assert backtest(broker, shorter, "--since", "2026-03-01T10:02:00Z")["gained"] == []
    assert backtest(broker, shorter, "--limit", "1")["truncated"]
    assert (
        "warm: 1 gained, 1 lost"
        in broker.client("backtest", "-c", broker.folder / "other.yaml").out
    )
    assert len(broker.read("warm")) == 1


def test_a_backtest_takes_other_knowledge_and_other_keys(broker):
    (broker.folder / "other.ttl").write_text(KNOWLEDGE.replace("<limit> 8", "<limit> 20"))
    assert {
        each["stream"] for each in backtest(broker, CONFIG.replace("k.ttl", "other.ttl"))["lost"]
    } == {"r", "risks", "out"}
    report = broker.request(
        "POST", "/backtest", "streams: {s: {key: n}}\nsubscriptions: {one: {from: s, key: e2}}"
    ).json
    assert [each["key"] for each in report["gained"]] == ["e2"]
    assert "name files" in broker.request("POST", "/backtest", CONFIG, status=400).text


def test_a_search_past_the_time_limit_is_stopped(serve):
    broker = serve("limits: {query_time: 1ms}\nstreams: {s: {}}")
    broker.publish("s", [{"n": n} for n in range(50_000)])
    assert "query_time" in broker.request("GET", "/streams/s/events/none/why", status=413).text


def test_a_copy_that_dies_is_answered_for_and_counted(serve):
    broker = serve("streams: {s: {}}")
    broker.publish("s", [{"n": n} for n in range(50_000)])
    children = Path(f"/proc/{broker.process.pid}/task/{broker.process.pid}/children")
    slow = {"streams": {"s": {}}, "subscriptions": {f"u{n}": {"from": "s"} for n in range(200)}}
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(broker.request, "POST", "/backtest", slow, 503)
        os.kill(int(wait_for(children.read_text)), signal.SIGKILL)
        assert "no answer" in asking.result().json["detail"]
    assert broker.metric("lost_inquiries_total") == 1
