"""Subscriptions by area, action and object, on one broker."""

import pytest
import rdflib

from harness import ROOT, weir
from network import DATA, local_names
from sparql import update

KNOWLEDGE = """
@prefix : <urn:weir:data:> . @prefix weir: <urn:weir:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:inRegion rdfs:subPropertyOf weir:locatedIn .
:site rdfs:label "Main site"; :inRegion :jeju . :jeju rdfs:label "Jeju area"; skos:altLabel "제주"@ko .
:here :inRegion :site; weir:hasReader :gate, :dock . :elsewhere weir:hasReader :far-gate .
:gate rdfs:label "R1"; weir:action :arrival; weir:locatedIn :entrance . :entrance rdfs:label "main gate" .
:dock rdfs:label "R2"; weir:action :loading . :far-gate rdfs:label "R1"; weir:action :loading .
:arrival rdfs:label "arrival"; skos:broader :movement . :movement skos:prefLabel "movement" .
:loading rdfs:label "loading" .
:Truck rdfs:label "truck"; rdfs:subClassOf :Vehicle; weir:tagFrom 1001; weir:tagTo 1999 .
:Computer rdfs:label "computer" . :Laptop rdfs:subClassOf :Computer;
    weir:tagPattern "urn:epc:idpat:sgtin:9521234.012345.*" .
:Sample weir:tagPattern "urn:epc:pat:sgtin-96:*.9521234.012345.[70-79]" .
:bicycle7 a :Vehicle .
"""
LAPTOP = "urn:epc:id:sgtin:9521234.012345.77"
READS = [
    ("R1", 1001),
    ("r2", "1999"),
    ("R1", 2000),
    ("R2", "30364521480C0E400000004D"),
    ("R1", "urn:epc:id:sgtin:9521234.012345.80"),
    ("R2", "https://id.gs1.org/01/09521234123453/21/7"),
    (DATA + "far-gate", DATA + "bicycle7"),
    ("R7", 1500),
]


@pytest.fixture
def broker(serve, tmp_path):
    (tmp_path / "site.ttl").write_text(KNOWLEDGE)
    return serve(
        "name: ':here'\nknowledge: [site.ttl]\nstreams: {reads: {reader: antenna, tag: epc}}"
    )


def subscribe(broker, name="s", **fields):
    status = fields.pop("status", None)
    return broker.request("PUT", f"/subscriptions/{name}", {"from": "reads", **fields}, status)


def read(broker, reads):
    broker.publish("reads", [{"n": n, "antenna": r, "epc": t} for n, (r, t) in enumerate(reads)])


def test_none_or_any_of_area_action_and_object(broker, restart):
    cases = [
        ({}, [0, 1, 2, 3, 4, 5, 6, 7]),
        ({"area": "JEJU AREA"}, [0, 1, 2, 3, 4, 5, 7]),
        ({"area": "제주", "action": "arrival"}, [0, 2, 4]),
        ({"area": "main gate"}, [0, 2, 4]),
        ({"action": "movement", "object": "truck"}, [0]),
        ({"action": ":loading"}, [1, 3, 5, 6]),
        ({"area": ":jeju", "action": ["loading", "arrival"], "object": ":Vehicle"}, [0, 1]),
        ({"object": ":Vehicle"}, [0, 1, 6, 7]),
        ({"object": "computer"}, [3, 4, 5]),
        ({"object": "Sample"}, [3]),
        ({"object": ["1999-2000", LAPTOP]}, [1, 2, 3]),
    ]
    for number, (fields, _) in enumerate(cases):
        subscribe(broker, f"s{number}", **fields)
    restart(broker)
    read(broker, READS)
    assert [(fields, broker.values(f"s{n}")) for n, (fields, _) in enumerate(cases)] == cases
    assert broker.metric("unknown_readers_total", "reads") == 1


def test_the_plan_and_the_matches_follow_the_ontology(broker):
    subscribe(broker, area="Jeju area", action="arrival", object="truck")

    def plan():
        found = broker.request("GET", "/subscriptions/s/plan").json
        return local_names(found["brokers"]), local_names(found["readers"]), found["tags"]

    assert plan() == (["here"], ["gate"], [{"from": 1001, "to": 1999}])
    reads = [("R1", 1001), ("R7", 1001), ("R1", 2500)]
    read(broker, reads)
    update(
        broker,
        """INSERT DATA { :Lorry rdfs:subClassOf :Truck; weir:tagFrom 2400; weir:tagTo 2999 .
        :here weir:hasReader :new . :new rdfs:label "R7"; weir:action :arrival }""",
    )
    assert broker.values("s") == [0]
    read(broker, reads)
    assert broker.values("s") == [0, 0, 1, 2]
    assert plan() == (
        ["here"],
        ["gate", "new"],
        [{"from": 2400, "to": 2999}, {"from": 1001, "to": 1999}],
    )
    assert "new" in broker.client("sub", "show", "s").out


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"area": "Jeju aera"}, "did you mean `Jeju area`"),
        ({"area": "main"}, "`Main site` or `main gate`"),
        ({"action": "arival"}, "did you mean `arrival`"),
        ({"action": "truck"}, "no action is named `truck`"),
        ({"object": "trucks"}, "did you mean `Truck`"),
        ({"containing": "computr"}, "did you mean `Computer`"),
        ({"area": "R1"}, "is a name of both"),
        ({"object": "urn:epc:idpat:sgtin:9521234.*.7"}, "*"),
        ({"object": "20-10"}, "20"),
        ({"object": "urn:epc:pat:sgtin-198:*.*.*.*"}, "-96"),
    ],
    ids=range(10),
)
def test_a_name_that_is_unknown_or_ambiguous_is_refused(broker, fields, message):
    reply = subscribe(broker, status=400, **fields).json
    assert message in reply["detail"]
    assert reply["column"] > 1


@pytest.mark.parametrize("alias", [":a", ":z"])
def test_a_place_with_an_alias_is_still_that_place(broker, alias):
    update(broker, f"INSERT DATA {{ :jeju owl:sameAs {alias} }}")
    for number, area in enumerate(["Jeju area", ":jeju", alias]):
        subscribe(broker, f"s{number}", area=area)
    read(broker, READS[:1])
    assert [broker.values(f"s{number}") for number in range(3)] == [[0]] * 3


def test_a_name_that_has_become_ambiguous_and_a_reader_that_is_unknown_are_told_of(broker):
    subscribe(broker, area="Jeju area", object="truck")
    update(broker, 'INSERT DATA { :Toy rdfs:label "truck"; weir:tagFrom 1; weir:tagTo 9 }')
    assert "is a name of both" in broker.client("sub", "show", "s").out
    read(broker, [("urn:x:new-door", 1001)])
    assert broker.metric("unknown_readers_total", "reads") == 1


def test_a_stream_that_lacks_its_paths_is_warned_of(serve):
    broker = serve("streams: {reads: {}}")
    subscribe(broker, action=":arrival", object="1-9")
    broker.publish("reads", {"reader": "R1", "tag": 5})
    shown = broker.client("sub", "show", "s")
    for name in ("reader", "tag"):
        assert f"<urn:weir:{name}> has never been seen, but <{DATA}{name}>" in shown.out + shown.err


def test_a_truck_loaded_with_computers_passes_the_main_gate(broker):
    broker.client("sub", "add", "s", "--from", "reads", "--area", "main gate", "--object", "truck", "--containing", "computer")  # fmt: skip
    truck = "urn:epc:id:giai:9521234.501"
    update(broker, f"INSERT DATA {{ <{truck}> a :Truck; weir:contains :pallet }}")
    passing = [("R1", "3416452148000000000001F5")]
    read(broker, passing)
    update(broker, f"INSERT DATA {{ :pallet weir:contains <{LAPTOP}>, <{truck}> }}")
    read(broker, [("R2", truck), *passing])
    assert broker.values("s") == [1]


def test_why_not_names_the_part_that_fails(serve, tmp_path):
    (tmp_path / "site.ttl").write_text(KNOWLEDGE)
    broker = serve("knowledge: [site.ttl]\nstreams: {reads: {key: epc, reader: antenna, tag: epc}}")
    subscribe(broker, action="arrival", object="truck")
    read(broker, [("R2", 1001), (DATA + "gate", 7)])
    assert "action" in broker.client("why-not", "s", "1001").out
    assert "object" in broker.client("why-not", "s", "7").out


def test_the_shipped_ontology_describes_every_term_and_loads_cleanly(broker):
    path = ROOT / "ontology" / "weir.ttl"
    graph = rdflib.Graph().parse(path)
    described = {term.removeprefix("urn:weir:") for term in graph.subjects(rdflib.RDFS.comment)}
    assert described == {term.removeprefix("urn:weir:") for term in graph.subjects()}
    assert described >= {"Area", "Broker", "Reader", "Action", "locatedIn", "hasReader", "action", "tagFrom", "tagTo", "tagPattern", "contains"}  # fmt: skip
    done = broker.client("load", path)
    assert "not used" not in done.out + done.err
    subscribe(broker, area="Jeju area", action="arrival")
    read(broker, READS)
    assert broker.values("s") == [0, 2, 4]


def test_run_matches_reads_in_a_file(tmp_path):
    (tmp_path / "site.ttl").write_text(KNOWLEDGE)
    (tmp_path / "weir.yaml").write_text(
        "name: ':here'\nknowledge: [site.ttl]\nstreams: {reads: {}}\n"
        "subscriptions: {s: {from: reads, area: Jeju area, action: arrival, object: truck}}"
    )
    turtle = "".join(f'[] <urn:weir:reader> "R1"; <urn:weir:tag> {tag} .\n' for tag in (5, 1005))
    words = ["run", "-c", tmp_path / "weir.yaml", "--format", "turtle", "--boundary", "line", "-"]
    (event,) = weir(*words, stdin=turtle).events
    assert event["data"]["weir:tag"] == 1005


@pytest.mark.parametrize("fields", [{}, {"notify": "changes"}])
def test_a_place_is_looked_into_once_however_many_ways_lead_to_it(serve, fields):
    broker = serve("streams: {reads: {key: tag, reader: reader, tag: tag}}")
    chain = " ".join(f":p{n} weir:locatedIn :p{n + 1} ." for n in range(110))
    axiom = "weir:locatedIn a <http://www.w3.org/2002/07/owl#TransitiveProperty>"
    update(broker, f"INSERT DATA {{ :r a weir:Reader; weir:locatedIn :p0 . {chain} {axiom} }}")
    subscribe(broker, area=":p110", **fields)
    broker.publish("reads", {"reader": "urn:weir:data:r", "tag": 1})
    assert (len(broker.read("s")), broker.read("rejects")) == (1, [])
