"""Reasoners as definitions: windows, groups, and the events that they publish."""

import pytest

STREAM = "streams: {s: {key: id, time: t}}\n"
WARM = "[(?x temp ?t) greaterThan(?t 8) -> (?x rdf:type Warm)]"
PAIRS = "[(?x n ?a) (?x n ?b) lessThan(?a ?b) strConcat(?a ?b ?c) -> (?x pair ?c)]"


def reasoner(rules, settings=""):
    return f"{STREAM}reasoners: {{r: {{from: s, text: '{rules}', {settings}}}}}\n"


def values(result, field):
    found = [event["data"][field] for event in result.events]
    return [value for each in found for value in (each if isinstance(each, list) else [each])]


@pytest.mark.parametrize(
    ("window", "pairs"),
    [
        ("all", "12 13 23 14 24 34"),
        ("{size: 2}", "12 34"),
        ("{size: 2, sliding: true}", "12 23 34"),
        ("{range: 1m}", "23"),
        ("{range: 1m, sliding: true}", "12 23 34"),
        ("{range: PT71S, sliding: true}", "12 13 23 34"),
        ("{gap: 50s}", "12 13 23"),
    ],
)
def test_windows(run, window, pairs):
    events = [{"id": "a", "n": n, "t": t} for n, t in enumerate([40, 60, 110, 165], 1)]
    assert values(run(reasoner(PAIRS, f"window: {window}"), events), "pair") == pairs.split()


def test_a_late_event_reaches_a_window_that_still_covers_it(run):
    events = [{"id": "a", "n": n, "t": t} for n, t in [(1, 4000), (2, 401), (3, 400)]]
    result = run(reasoner(PAIRS), events)
    assert values(result, "pair") == ["12"]
    assert "too old for their window: 1" in result.err


def test_a_fact_is_published_once_while_it_holds(run):
    events = [{"id": "a", "temp": 9, "t": t} for t in (0, 3000, 6000, 20000)]
    assert values(run(reasoner(WARM), events), "t") == [0, 20000]


@pytest.mark.parametrize(
    ("by", "pairs"), [("", []), ("by: site", ["12"]), ("by: none", ["12", "13", "23"])]
)
def test_groups(run, by, pairs):
    rules = PAIRS.replace("(?x n ?b)", "(?y n ?b)").replace("(?x pair", "(:all pair")
    events = [{"id": n, "n": n, "site": n // 3} for n in (1, 2, 3)]
    assert values(run(reasoner(rules, by), events), "pair") == pairs


def test_a_result_has_its_causes_time_key_and_triples(run):
    event = {"id": "a", "t": 60, "temp": 9, "at": {"bay": 4}}
    cause, result = run(reasoner(WARM), event, "--print", "s", "--print", "r").events
    assert (result["time"], result["key"], result["cause"]) == (cause["time"], "a", cause["id"])
    assert (result["stream"], result["source"]) == ("r", "r")
    twin, place = result["data"]["@graph"]
    assert (twin["@id"], twin["@type"], twin["temp"], place["bay"]) == (
        "urn:weir:data:a",
        "Warm",
        9,
        4,
    )


def test_key_and_inherit(run):
    [result] = run(
        reasoner(WARM, "inherit: false, key: site"), {"id": "a", "temp": 9, "site": "north"}
    ).events
    assert result["key"] == "north"
    assert set(result["data"]) == {"@context", "@id", "@type"}


def test_hidden_facts_feed_rules_and_are_not_published(run):
    rules = "@prefix h: <urn:h:>. [(?x temp ?t) -> (?x h:seen ?t) (?x rdf:type h:C)] [(?x h:seen ?t) -> (?x was ?t)]"
    [result] = run(reasoner(rules, "hide: ['h:'], inherit: false"), {"id": "a", "temp": 9}).events
    assert set(result["data"]) == {"@context", "@id", "was"}


def test_a_results_id_follows_from_its_cause(serve):
    ids = []
    for earlier_count in (0, 3):
        broker = serve(reasoner(WARM))
        broker.publish("s", [{"id": "other"}] * (earlier_count + 1))
        broker.publish("s", {"id": "a", "temp": 9}, Idempotency_Key="same")
        ids += [event["id"] for event in broker.read("r")]
    assert ids[0] == ids[1]


def test_reasoners_feed_reasoners_through_subscriptions(run):
    config = f"""{STREAM}
reasoners:
  fleet: {{from: hot, by: none, inherit: false, text: '[(?x rdf:type Warm) countLiteralValues(?any id ?n) -> (:fleet hot ?n)]'}}
  warm: {{from: s, text: '{WARM}'}}
subscriptions:
  hot: {{from: warm, type: Warm, if: temp > 20}}
"""
    events = [{"id": name, "temp": temp} for name, temp in [("a", 30), ("b", 10), ("c", 25)]]
    assert values(run(config, events), "hot") == [1, 2]


def test_blank_nodes_of_different_events_stay_apart(run):
    rules = "[(?b p ?x) (?b q ?y) -> (:found it ?x)]"
    events = ["<x:a> <x:has> _:b . _:b <p> 1 .", "<x:a> <x:has> _:b . _:b <q> 2 ."]
    assert run(reasoner(rules), events, "--boundary", "line").out == ""
    assert run(reasoner(rules), events).out != ""


@pytest.mark.parametrize(("state", "expected"), [("window", [2]), ("all", [2, 4]), ("none", [])])
def test_the_knowledge_base_holds_derived_facts_as_state_says(run, state, expected):
    config = reasoner(WARM, f"state: {state}, window: {{size: 2, sliding: true}}")
    config += "subscriptions: {x: {from: s, type: Warm, if: 'n IN (2, 4)'}}"
    events = [{"id": "a", "n": n, "temp": 9 if n == 1 else 0} for n in (1, 2, 3, 4)]
    assert values(run(config, events, "--print", "x"), "n") == expected


def test_a_window_survives_a_restart_and_ends_with_its_twin(serve, restart):
    broker = serve(reasoner(PAIRS, "inherit: false"))
    broker.publish("s", {"id": "a", "n": 1})
    restart(broker)
    broker.publish("s", {"id": "a", "n": 2})
    broker.request("DELETE", "/streams/s/twins/a")
    restart(broker)
    broker.publish("s", {"id": "a", "n": 3})
    assert broker.values("r", "pair") == ["12"]


def test_windows_meet_changed_knowledge(serve, restart, tmp_path):
    rules = "[(?x temp ?t) (:limit is ?l) greaterThan(?t ?l) -> (?x over ?l)]"
    (tmp_path / "limit.ttl").write_text("<limit> <is> 20 .")
    broker = serve(reasoner(rules) + "knowledge: limit.ttl")
    broker.publish("s", {"id": "a", "temp": 9})
    (tmp_path / "limit.ttl").write_text("<limit> <is> 8 .")
    restart(broker)
    restart(broker)
    broker.publish("s", [{"id": "a", "temp": 0}, {"id": "a", "temp": 10}])
    assert broker.values("r", "over") == [8]


@pytest.mark.parametrize(
    ("rules", "settings", "event"),
    [
        ("[(?cell rdf:first ?v) -> (?cell has ?v)]", "", f"<x:a> <list> ({' 1' * 500}) ."),
        ("[(?x site ?s) -> (?x at ?s)]", "by: site", {"id": "a", "site": list(range(500))}),
    ],
)
def test_results_and_groups_draw_on_the_budget(run, rules, settings, event):
    config = "limits: {work: 20000}\n" + reasoner(rules, settings)
    assert len(run(config, event, "--print", "rejects", status=1).events) == 1


def test_a_key_from_the_cause_costs_little_for_each_result(run):
    event = {"id": "a", "site": {"name": "north"}, "parts": [{"v": n} for n in range(1000)]}
    result = run(reasoner("[(?p v ?v) -> (?p w ?v)]", "key: site.name"), event)
    assert [each["key"] for each in result.events] == ["north"] * 1000
