"""Subscriptions with `where`, under axioms, and what they make and send on."""

import gzip
import json
import random

import pytest
import rdflib

from harness import wait_for, weir
from sparql import column, short, update

FLEET = "streams: {fleet: {key: id, time: ts}, out: {}}\n"


def subscribe(broker, name="s", status=None, **fields):
    return broker.request("PUT", f"/subscriptions/{name}", {"from": "fleet", **fields}, status).json


def bindings(broker, name="s"):
    return [[short(row) for row in event["bindings"]] for event in broker.read(name)]


def test_a_filter_sees_the_knowledge_as_it_was_at_its_event(serve, restart):
    broker = serve(FLEET)
    subscribe(
        broker,
        where="?root :temp ?t GRAPH weir:knowledge { ?twin :carries [:max ?max] } FILTER(?t > ?max)",
    )
    update(broker, "INSERT DATA { :t1 :carries [:max 8], [:max 4] }")
    broker.publish(
        "fleet", [{"id": "t1", "temp": 5}, {"id": "t2", "temp": 9}, {"id": "t1", "temp": "9"}]
    )
    update(broker, "DELETE WHERE { ?c :max 4 }")
    broker.publish("fleet", {"id": "t1", "temp": 5})
    restart(broker)
    assert [[row["max"] for row in rows] for rows in bindings(broker)] == [["4"], ["4", "8"]]
    assert "bindings" not in broker.read("fleet")[0]


def test_it_sees_other_twins_as_they_were_within_a_batch(serve):
    broker = serve(FLEET)
    subscribe(
        broker, where="?root :at ?p GRAPH weir:knowledge { ?other :at ?p } FILTER(?other != ?twin)"
    )
    broker.publish("fleet", [{"id": key, "at": at} for key, at in ("a1", "b1", "a2", "c1")])
    assert [rows[0]["other"] for rows in bindings(broker)] == ["a", "b"]


def test_an_event_without_a_twin_matches_no_twin(serve):
    broker = serve(FLEET)
    subscribe(broker, where="GRAPH weir:knowledge { ?twin :temp ?t }")
    broker.publish("fleet", [{"id": "a", "temp": 1}, {"temp": 2}])
    assert len(broker.read("s")) == 1


@pytest.mark.parametrize(
    ("axioms", "facts", "event", "fields"),
    [
        (":Van rdfs:subClassOf [rdfs:subClassOf :Car]", "", "<a> a <Van>", {"where": "?root a :Car"}),
        (":Car owl:equivalentClass :Van", "", "<a> a <Van>", {"type": ":Car"}),
        (":Van owl:sameAs :Car", ":a a :Van", "<a> <n> 1", {"type": ":Car"}),
        (":air rdfs:subPropertyOf :temp", "", "<a> <air> 9", {"if": "temp > 8"}),
        (":temp owl:equivalentProperty :air", "", "<a> <air> 9", {"where": "?root :temp 9"}),
        (":holds owl:inverseOf :in", "", "<a> <in> <b>", {"where": ":b :holds ?root"}),
        (":holds owl:inverseOf :in", ":b :holds :a", "<a> <n> 1", {"where": "GRAPH weir:knowledge { ?twin :in :b }"}),
        (":in a owl:TransitiveProperty", ":b :in :c", "<a> <in> <b>", {"where": "GRAPH weir:knowledge { ?twin :in :c }"}),
        (":on rdfs:subPropertyOf :in . :in a owl:TransitiveProperty", "", "<a> <on> <b> . <b> <in> <c>", {"where": "?root :in :c"}),
        (":x owl:sameAs :a", ":x :depot :north", "<a> <n> 1", {"where": "GRAPH weir:knowledge { ?twin :depot :north }"}),
        (":x owl:sameAs :b", "", "<a> <near> <b>", {"if": "near = :x"}),
    ],
    ids=range(11),
)  # fmt: skip
def test_axioms_count_for_as_long_as_they_are_there(serve, axioms, facts, event, fields):
    broker = serve("streams: {fleet: {}}")
    subscribe(broker, **fields)
    update(broker, f"INSERT DATA {{ {facts} }}")
    counts = []
    for change in ("", f"INSERT DATA {{ GRAPH :o {{ {axioms} }} }}", "DROP GRAPH :o"):
        update(broker, change)
        broker.publish("fleet", f"{event} .")
        counts.append(len(broker.read("s")))
    assert counts == [0, 1, 1]


def test_a_thing_with_two_names_is_one_solution(serve):
    broker = serve(FLEET)
    update(broker, "INSERT DATA { :t1 :at :north . :north owl:sameAs :n . :n :boss :ann }")
    subscribe(broker, where="GRAPH weir:knowledge { ?twin :at ?d . ?d :boss ?b } FILTER(?d = :n)")
    broker.publish("fleet", {"id": "t1"})
    assert [[row["b"] for row in rows] for rows in bindings(broker)] == [["ann"]]


@pytest.mark.parametrize(
    ("condition", "value"),
    [("v = 'a'@EN", "'a'@en"), ("v = 'PT1H'^^xsd:duration", "'PT60M'^^xsd:dayTimeDuration")],
)
def test_the_index_finds_equal_values_that_are_spelled_otherwise(serve, condition, value):
    broker = serve(FLEET)
    subscribe(broker, **{"if": condition})
    broker.publish("fleet", f"PREFIX xsd: <{rdflib.XSD}> <t1> <v> {value} .")
    assert len(broker.read("s")) == 1


def test_an_axiom_in_a_twin_counts_too(serve, restart):
    broker = serve(FLEET)
    subscribe(broker, **{"if": "temp > 8"})
    broker.publish("out", "<air> <http://www.w3.org/2000/01/rdf-schema#subPropertyOf> <temp> .")
    restart(broker)
    broker.publish("fleet", {"id": "a", "air": 9})
    assert len(broker.read("s")) == 1


def test_temperature_sensors_fed_by_an_air_handler_in_soda_hall(test_data, serve):
    files = [test_data / "twins" / "brick" / name for name in ("Brick.ttl.gz", "soda_brick.ttl.gz")]
    model = rdflib.Graph()
    for file in files:
        model.parse(data=gzip.decompress(file.read_bytes()))
    brick = rdflib.Namespace("https://brickschema.org/schema/1.1/Brick#")
    points = sorted(set(model.objects(None, brick.hasPoint)) | set(model.subjects(brick.isPointOf)))
    broker = serve(
        f"prefixes: {{brick: '{brick}'}}\nstreams: {{fleet: {{key: sosa:madeBySensor, state: none}}}}"
    )
    broker.client("load", *files)
    handlers = sorted(model.subjects(rdflib.RDF.type, brick.AHU))
    for number, handler in enumerate(handlers):
        subscribe(
            broker,
            f"s{number}",
            where=f"GRAPH weir:knowledge {{ ?twin a brick:Temperature_Sensor; brick:isPointOf/brick:isFedBy+ <{handler}> }}",
        )
    readings = [
        f"[] <{rdflib.SOSA.madeBySensor}> <{point}>; <{rdflib.SOSA.hasSimpleResult}> 21 ."
        for point in points
    ]
    broker.publish("fleet", readings, "?boundary=line")
    expected = """SELECT DISTINCT ?point { ?handler (brick:feeds|^brick:isFedBy)+/(brick:hasPoint|^brick:isPointOf) ?point .
        ?point a/(rdfs:subClassOf|owl:equivalentClass|^owl:equivalentClass)* brick:Temperature_Sensor }"""
    counts = []
    for number, handler in enumerate(handlers):
        rows = model.query(
            expected,
            initNs={"brick": brick, "owl": rdflib.OWL, "rdfs": rdflib.RDFS},
            initBindings={"handler": handler},
        )
        assert sorted(event["key"] for event in broker.read(f"s{number}")) == sorted(
            str(row.point) for row in rows
        )
        counts.append(len(rows))
    assert 200 < sum(counts) < len(points) / 2


@pytest.mark.parametrize(
    ("fields", "kind", "index"),
    [
        ({"key": "a"}, "metadata", "key"),
        ({"if": "n > 1"}, "resource", "a range in `if`"),
        ({"where": "?x :n ?n FILTER(?n < 3)"}, "resource", "a range of <urn:weir:data:n> in `where`"),
        ({"where": "GRAPH weir:knowledge { ?twin :depot :d }"}, "knowledge", "a value of <urn:weir:data:depot> in `where`, in the knowledge base"),
        ({"query": "ASK FROM NAMED WINDOW :w ON <fleet> [RANGE 1s] { WINDOW :w {} }"}, "window", "nothing, since its windows take every event"),
    ],
    ids=range(5),
)  # fmt: skip
def test_show_names_the_class_and_the_index(serve, fields, kind, index):
    broker = serve(FLEET)
    subscribe(broker, **fields)
    assert f'# class: "{kind}"\n# indexed_by: "{index}"\n' in broker.client("sub", "show", "s").out


@pytest.mark.parametrize(
    ("field", "mark", "reason"),
    [
        ("where: '?root :a'", "'\n", "expected a variable"),
        ("where: '?root :a \"x\"^^xsd:integer'", '"x"', "not a valid"),
        ("where: '?root :a ?temp FILTER(?tmp > 1)'", "(?tmp", "?tmp has no value here"),
        ("where: '?root :a ?t GRAPH weir:knowledge { ?twin :max ?m FILTER(?t > ?m) }'", "(?t >", "sees only what its own"),
        ("where: 'FILTER EXISTS { ?root :a ?temp FILTER(?tmp) }'", "?tmp", "did you mean `temp`"),
        ("where: 'GRAPH weir:knowlege { ?a ?b ?c }'", "weir:", "no such graph"),
        ("where: 'FILTER <x:f>(1)'", "<x:f>", "no function"),
        ("where: 'BIND(1 AS ?twin)'", "?twin", "already has a value"),
        ("where: '?root :a ?b } LIMIT 1'", "} L", "expected the end"),
        ("construct: '?twin :a ?b'", "?b", "gives ?b no value"),
        ("shape: {a: [x, 'at {b}']}", "'at", "gives ?b no value"),
        ("shape: {a: {twin}}", "{twin}", "put it in quotes"),
        ("shape: [1]", "[1]", "JSON object"),
        ("to: nowhere", "nowhere", "no stream"),
        ("to: rejects", "rejects", "can be published to"),
        ("since: yesterday", "yesterday", "must be start"),
        ("early: true\nwhere: 'FILTER NOT EXISTS { ?root :a 1 }'", "true", "NOT EXISTS"),
        ("early: true\nwhere: '?root :a 1 MINUS { ?root :b 1 }'", "true", "MINUS"),
        ("early: true\nif: '!BOUND(a)'", "true", "!BOUND"),
        ("key: a\nquery: 'ASK FROM NAMED WINDOW :w ON <fleet> [RANGE 1] { WINDOW :w {} }'", "key", "cannot go with `query`"),
        ("query: 'ASK FROM NAMED WINDOW :w ON <fleet> [RANGE P1M] { WINDOW :w {} }'", "P1M", "a duration"),
        ("query: 'ASK FROM NAMED WINDOW :w ON <fleet> [RANGE 1] { WINDOW :v {} }'", ":v", "declares"),
        ("query: 'ASK FROM NAMED WINDOW :w ON <fleet> [RANGE 1] { ?a ?b ?c }'", "<fleet>", "no WINDOW"),
    ],
    ids=range(23),
)  # fmt: skip
def test_a_mistake_is_refused_where_it_stands(serve, field, mark, reason):
    broker = serve(FLEET)
    refusal = broker.request("PUT", "/subscriptions/s", f"{field}\nfrom: fleet", 400).json
    assert reason in refusal["detail"]
    assert (refusal["line"], refusal["column"]) == (1, f"{field}\n".index(mark) + 1)


def test_a_pattern_past_its_budget_is_reported(run):
    config = (
        FLEET + "limits: {work: 2000}\nsubscriptions: {s: {from: fleet, where: '?r :n ?a, ?b, ?c'}}"
    )
    done = run(
        config, [{"n": list(range(30))}, {"n": 1}], "--into", "fleet", "--print", "s", status=1
    )
    assert [event["data"] for event in done.events] == [{"n": 1}]
    assert "`where` ran past its work budget" in done.err


def test_construct_replaces_the_event_and_to_sends_it_on(serve, restart):
    broker = serve(FLEET)
    subscribe(
        broker,
        where="?root :temp ?c BIND(?c * 1.8 + 32 AS ?f)",
        construct="?twin :fahrenheit ?f",
        to="out",
    )
    subscribe(broker, "hot", **{"from": "s", "if": "fahrenheit > 50"})
    broker.publish(
        "fleet", [{"id": "t1", "ts": "2026-01-01T00:00:00Z", "temp": temp} for temp in (5, 20)]
    )
    restart(broker)
    cause, (made,), sent = broker.read("fleet")[1], broker.read("hot"), broker.read("out")[1]
    assert (made["cause"], made["key"], made["time"], made["source"]) == (
        cause["id"],
        "t1",
        cause["time"],
        "s",
    )
    assert (sent["key"], sent["time"], sent["data"]) == ("t1", cause["time"], made["data"])
    assert column(broker, "SELECT ?f { :t1 :fahrenheit ?f }") == ["68.0"]


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ({"n": "?n", "text": 'is "{n}"', "none": "?absent", "fixed": [1, None]}, [{"n": 7, "text": 'is "7"', "none": None, "fixed": [1, None]}]),
        ({"kinds": ["?kind"]}, [{"kinds": ["y", "x", "x"]}]),
        ({"by": [{"kind": "?kind", "ids": ["{id}"]}]}, [{"by": [{"kind": "y", "ids": [3]}, {"kind": "x", "ids": [1, 2]}]}]),
        ({"kinds": ["?kind"], "ids": ["?id"], "none": ["?absent"]}, [{"kinds": ["y", "x"], "ids": [3, 1, 2], "none": []}]),
        ('{"kind": "?kind"}', [{"kind": "y"}, {"kind": "x"}]),
    ],
    ids=range(5),
)  # fmt: skip
def test_shape_makes_json_of_the_solutions(run, shape, expected):
    where = "?root :n ?n; :load [:no ?id; :kind ?kind] OPTIONAL { ?root :absent ?absent }"
    config = (
        FLEET
        + f"subscriptions: {json.dumps({'s': {'from': 'fleet', 'where': where, 'shape': shape}})}"
    )
    event = {
        "id": "t",
        "n": 7,
        "load": [{"no": no, "kind": kind} for no, kind in ((3, "y"), (1, "x"), (2, "x"))],
    }
    made = run(config, event, "--into", "fleet", "--print", "s").events
    assert [each["data"] for each in made] == expected
    assert len({each["id"] for each in made}) == len(made)


def test_no_event_passes_a_definition_twice_or_one_and_its_inverse(serve):
    broker = serve(FLEET)
    subscribe(broker, "there", where="?root :c ?c", shape={"f": "?c"}, to="out")
    subscribe(
        broker,
        "back",
        **{"from": "out"},
        where="?root :f ?f",
        shape={"id": "?twin", "c": "?f"},
        to="fleet",
        inverse="there",
    )
    broker.publish("fleet", {"id": "a", "c": 1})
    broker.publish("out", {"f": 2})
    assert (broker.values("fleet", "c"), broker.values("out", "f")) == ([1, 2], [1, 2])
    broker.request("DELETE", "/streams/out", status=409)
    subscribe(broker, "any")
    subscribe(broker, "echo", **{"from": "any"}, to="fleet")
    broker.publish("fleet", {"id": "b", "n": 3})
    assert [len(broker.read(name)) for name in ("fleet", "any", "echo")] == [4, 1, 1]
    assert broker.metric("loops_total", "any") == 1


def test_subscriptions_that_feed_one_another_are_cut_short(run):
    config = "limits: {events: 500}\nstreams: {s: {}}\nsubscriptions:\n" + "".join(
        f"  e{n}: {{from: s, to: s}}\n" for n in range(12)
    )
    done = run(config, {"n": 1}, "--print", "s", status=1)
    assert len(done.events) == 501
    assert done.err.count("limits.events") == 1


def test_since_works_through_the_past_by_todays_knowledge(serve):
    broker = serve(FLEET)
    broker.publish(
        "fleet", [{"id": f"t{n % 2}", "ts": f"2026-01-0{n}T00:00:00Z", "n": n} for n in range(1, 7)]
    )
    update(broker, "INSERT DATA { :t1 a :Van }")
    subscribe(broker, "all", type=":Van", since="start")
    subscribe(broker, "some", type=":Van", since="2026-01-03T00:00:00Z")
    assert (broker.values("all"), broker.values("some")) == ([1, 3, 5], [3, 5])
    assert broker.read("all")[0]["id"] == broker.read("fleet")[0]["id"]


def test_since_leaves_out_live_events_from_before_its_time(serve):
    broker = serve(FLEET)
    subscribe(broker, since="2026-01-02T00:00:00Z")
    broker.publish("fleet", [{"id": n, "n": n, "ts": f"2026-01-0{n}T00:00:00Z"} for n in (1, 2)])
    assert wait_for(lambda: broker.values("s")) == [2]


def test_to_cannot_put_a_time_from_the_future_in_a_stream(serve):
    broker = serve("streams: {fleet: {key: id}, out: {key: id, time: due}}")
    subscribe(broker, to="out")
    broker.publish("fleet", {"id": "t1", "due": "2999-01-01T00:00:00Z"})
    assert (broker.read("out"), len(broker.read("rejects"))) == ([], 1)


def test_since_goes_live_with_no_gap_and_no_repeat_whatever_happens(serve, restart):
    broker = serve(FLEET)
    chance = random.Random(1)
    count = 0

    def publish(size):
        nonlocal count
        broker.publish(
            chance.choice(["fleet", "out"]),
            [{"id": "t", "n": n} for n in range(count, count + size)],
        )
        count += size

    for _ in range(10):
        publish(3000)
    subscribe(broker, **{"from": ["fleet", "out"]}, since="start")
    for step in range(20):
        publish(7)
        if step in (0, 5):
            restart(broker)
    wait_for(lambda: "catching_up" not in broker.request("GET", "/subscriptions/s/plan").json)
    publish(1)
    assert broker.values("s") == list(range(count))


def test_a_name_in_the_wrong_namespace_is_pointed_out(tmp_path, serve, restart, run):
    broker = serve(FLEET + "subscriptions: {c: {from: fleet, if: 'speed > 1'}}")
    event = "<x:a> a <https://f.example/Truck>; <https://f.example/speed> 3 ."
    broker.publish("fleet", event)
    wait_for(
        lambda: "in `c`, the property <urn:weir:data:speed> has never been seen" in broker.messages
    )
    restart(broker)
    warning = (
        "the class <http://f.example/Truck> has never been seen, but <https://f.example/Truck> has"
    )
    assert (
        warning
        in broker.client(
            "sub", "add", "s", "--from", "fleet", "--where", "?x a <http://f.example/Truck>"
        ).err
    )
    assert warning in broker.client("sub", "show", "s").out
    assert "warnings" not in subscribe(
        broker, "fine", type="https://f.example/Truck", where="?x :unheard ?y"
    )
    assert (
        warning
        in run(
            "streams: {s: {}}\nsubscriptions: {t: {from: s, type: 'http://f.example/Truck'}}", event
        ).err
    )
    (tmp_path / "o.ttl").write_text(event)
    (tmp_path / "c.yaml").write_text(
        "knowledge: o.ttl\nstreams: {s: {}}\nsubscriptions: {t: {from: s, type: 'http://f.example/Truck'}}"
    )
    assert warning in weir("check", tmp_path / "c.yaml").err
