"""Which events a subscription matches."""

import json

import pytest

from harness import weir

EVENT = {
    "id": "truck17",
    "temp": 9.10,
    "big": 1e3,
    "on": True,
    "name": "Käse-Laster",
    "pos": {"lat": 48.2, "lon": 16.4},
    "tags": ["cold", "slow"],
    "dist": 90,
    "secs": 4,
    "battery-level": 15,
    "ts": "2026-01-05T06:00:00.000000001+02:00",
    "epoch": 1767585600,
    "gone": None,
}


def subscription(fields, top=""):
    return f"{top}\nstreams: {{s: {{key: id}}}}\nsubscriptions: {{x: {{from: s, {fields}}}}}"


TRUE = """
temp > 8 && temp <= 9.1
8 < temp
temp = 9.1e0
temp + 0.2 = 9.3
-temp * 2 < -18
big = 1000
on
!BOUND(gone) && !BOUND(missing)
missing > 1 || temp > 1
pos.lat > 48 && pos/lon < 17 && :pos/:lat = 48.2
dist / secs = 22.5 && dist/secs > 22 && dist*2 = 180
`battery-level` < 20 && :battery-level = 15
tags = "cold"
tags != "cold"
id IN ("a", 'truck17') && id NOT IN ("b")
id != 5
(temp - 32) / 1.7 * (dist / 7) * (dist / 11) < 0 && dist/xsd:decimal(secs) > 22
xsd:decimal(1e-20) > 0
ts > "2026-01-05T04:00:00Z"^^xsd:dateTime
epoch = "2026-01-05T04:00:00Z"^^xsd:dateTime
HOURS(ts) = 6 && TZ(ts) = "+02:00" && YEAR(epoch) = 2026 && NOW() < ts
STRSTARTS(id, "truck") && STRENDS(id, "17") && CONTAINS(name, "äse")
REGEX(name, "^käse", "i") && REPLACE(id, "(\\\\d+)", "<$1>") = "truck<17>"
STRLEN(name) = 11 && SUBSTR(name, 2, 3) = "äse" && UCASE(name) = "KÄSE-LASTER"
xsd:integer(STRAFTER(id, "k")) = 17 && CONCAT(STRBEFORE(id, "1"), STR(secs)) = "truck4"
ENCODE_FOR_URI(name) = "K%C3%A4se-Laster" && xsd:decimal(big) = 1000 && xsd:boolean("1")
ABS(-temp) = 9.1 && FLOOR(temp) = 9 && CEIL(temp) = 10 && ROUND(-2.5) = -2
IF(on, temp, missing) > 9 && COALESCE(missing, secs) = 4
isNumeric(temp) && isLiteral(id) && isBlank(pos) && !isIRI(id) && DATATYPE(temp) = xsd:decimal
sameTerm(secs, 4) && !sameTerm(secs, 4.0) && STRDT("4", xsd:int) = secs
LANGMATCHES(LANG(STRLANG(id, "en-GB")), "en") && isIRI(IRI("x:y"))
pos|tags = "slow" && pos?.lat = 48.2
"""
FALSE = """
temp > 9.1
missing > 1
!(missing > 1)
missing != 1
id > 5
tags = "hot"
tags = "cold" && tags = "slow"
ts <= "2026-01-05T06:00:00+02:00"^^xsd:dateTime
name > "2026-01-05T04:00:00Z"^^xsd:dateTime
secs / 0 > 1
id IN ()
"""


@pytest.mark.parametrize(("conditions", "count"), [(TRUE, 1), (FALSE, 0)], ids=["true", "false"])
def test_conditions(run, conditions, count):
    named = {f"c{n}": text for n, text in enumerate(conditions.strip().splitlines())}
    config = {
        "streams": {"s": {}},
        "subscriptions": {name: {"from": "s", "if": text} for name, text in named.items()},
    }
    streams = [event["stream"] for event in run(json.dumps(config), EVENT).events]
    assert [text for name, text in named.items() if streams.count(name) != count] == []


@pytest.mark.parametrize(
    ("condition", "matches"),
    [("t:sensor = t:gps", True), ("t:sensor != t:gps", False), ("t:sensor IN (t:a, <x:gps>)", True),
     ("t:a = t:b", True), ("t:a != t:absent", False), ("rdf:type = t:Fix", True), ("t:next+/t:a = 7", True)],
)  # fmt: skip
def test_prefixed_names_are_paths_or_else_iris(run, condition, matches):
    event = "@prefix t: <x:>. t:o a t:Fix; t:sensor t:gps; t:a 1; t:b 1.0; t:next [t:next [t:a 7]]."
    assert (
        bool(run(subscription(f"if: '{condition}'", "prefixes: {t: 'x:'}"), event).out) == matches
    )


@pytest.mark.parametrize(
    ("condition", "column", "words"),
    [
        ("temp >", 7, "expected a value"),
        ("temp > 8 AND on", 10, "expected an operator"),
        ("?temp > 8", 1, "no variables"),
        ("$temp > 8", 1, "no variables"),
        ("door != null", 9, "there is no `null`"),
        ("'temp > 8'", 1, "not a condition"),
        ("u:temp > 8", 1, "the prefix `u:` is not declared"),
        ("battery-level < 20", 8, "ambiguous"),
        ("STRSTART(id, 'a')", 1, "did you mean `STRSTARTS`?"),
        ("RANDOM() < 0.5", 1, "has no function `RANDOM`"),
        ("ABS(a, b)", 1, "ABS takes 1 argument, not 2"),
        ("REGEX(id, '(')", 1, "bad regular expression"),
        ("ts > '2026-13-05T04:00:00Z'^^xsd:dateTime", 6, "is not a valid"),
        ("(" * 100, 65, "may nest 64 levels"),
    ],
)
def test_a_bad_condition_is_refused_with_its_position(tmp_path, condition, column, words):
    (tmp_path / "w.yaml").write_text(
        f'streams: {{s: }}\nsubscriptions:\n  x:\n    from: s\n    if: "{condition}"'
    )
    refusal = weir("check", "w.yaml", status=2, cwd=tmp_path).err
    assert refusal.startswith(f"w.yaml:5:{9 + column}: ")
    assert words in refusal


@pytest.mark.parametrize("condition", ["temp > 8", "temp = 9", "temp IN (9, 10)", "temp = warm"])
def test_a_value_of_the_wrong_type_is_counted(run, condition):
    result = run(subscription(f"if: '{condition}'"), [{"temp": "09"}, {"other": 1}])
    assert result.out == ""
    assert "such as text for a number: 1" in result.err


@pytest.mark.parametrize(
    "condition", ["a > 198 || b > 198 || c > 198", "a > 198 && b > 198 && c > 198"]
)
def test_arrays_that_are_tested_apart_are_searched_apart(run, condition):
    event = {name: list(range(200)) for name in "abc"}
    assert run(subscription(f"if: '{condition}'", "limits: {work: 5000}"), event).out != ""


def test_a_condition_that_runs_away_is_reported(run):
    event = {name: list(range(200)) for name in "abc"}
    assert (
        "`if` ran past its work budget"
        in run(subscription("if: a + b + c < 0"), event, status=1).err
    )


@pytest.mark.parametrize(
    ("fields", "keys"),
    [
        ("key: truck1", "truck1"),
        ("key: truck1*", "truck1 truck17"),
        ("key: [007, 8]", "007 8"),
        ("key: 'v:bus'", "urn:v:bus"),
        ("key: 'truck*', if: n > 0, source: file, kind: update", "truck17"),
        ("source: http", ""),
        ("kind: delete", ""),
    ],
)
def test_metadata(run, fields, keys):
    events = [
        {"id": key, "n": n} for n, key in enumerate(["truck1", "truck17", "007", 7, 8, "urn:v:bus"])
    ]
    result = run(subscription(fields, "prefixes: {v: 'urn:v:'}"), events)
    assert [event["key"] for event in result.events] == keys.split()


def test_type_follows_subclasses_in_the_knowledge_and_other_twins(serve, tmp_path):
    (tmp_path / "k.ttl").write_text("""PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
        <Reefer> rdfs:subClassOf <Truck> . <Truck> rdfs:subClassOf <Vehicle>, <Reefer> .
        <t1> a <Reefer> . <t2> a <Forklift> .""")
    broker = serve("""
knowledge: [k.ttl]
streams: {s: {key: id}, registry: }
subscriptions: {x: {from: s, type: Vehicle}}""")
    broker.publish("s", [{"id": f"t{n}", "n": n} for n in (1, 2, 3)])
    broker.publish("registry", "<t3> a <Truck> .")
    broker.publish("s", {"id": "t3", "n": 4})
    broker.publish("registry", "<t3> a <Scrap> .")
    broker.publish("s", {"id": "t3", "n": 5})
    broker.publish("s", "<x:reading> a <Reefer>; <n> 6 .")
    assert broker.values("x") == [1, 4, 6]


def test_subscriptions_compose_and_see_an_event_once(run):
    config = """
streams: {s: }
subscriptions:
  either: {from: [small, even]}
  both: {from: small, if: n / 2 = FLOOR(n / 2)}
  small: {from: s, if: n < 3}
  even: {from: s, if: n / 2 = FLOOR(n / 2)}
"""
    events = run(config, [{"n": n} for n in range(1, 6)]).events
    assert [event["data"]["n"] for event in events if event["stream"] == "either"] == [1, 2, 4]
    assert [event["data"]["n"] for event in events if event["stream"] == "both"] == [2]


@pytest.mark.bulk
def test_a_subscription_to_a_range_takes_under_two_kilobytes(serve):
    broker, count = serve("streams: {s: {}}"), 100_000
    before = broker.resident_megabytes()
    for start in range(0, count, 1000):
        lines = (
            json.dumps({"name": f"s{n}", "from": "s", "if": f"n >= {n} && n < {n + 1}"})
            for n in range(start, start + 1000)
        )
        assert broker.request("POST", "/subscriptions", "\n".join(lines)).status < 300
    assert (broker.resident_megabytes() - before) * 1024 / count < 2
