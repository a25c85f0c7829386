"""EPCIS documents and EPCs."""

import csv
import json
import re

import pytest

from harness import unpack, weir
from sparql import update

CONFIG = "streams: {epcis: {format: epcis}}\n"
PALLET, OTHER_PALLET = (f"urn:epc:id:sscc:9521234.300000004{n}" for n in (2, 3))
TRUCK = "urn:epc:id:giai:9521234.501"
LAPTOP, OTHER_LAPTOP = (f"urn:epc:id:sgtin:9521234.012345.{n}" for n in (77, 78))


@pytest.fixture(scope="module")
def examples(test_data, tmp_path_factory):
    folder = unpack(test_data / "epcis/examples.tar.gz", tmp_path_factory.mktemp("epcis"))
    paths = sorted(folder.rglob("*.jsonld"))
    assert len(paths) == 47
    return paths


def events_in(path):
    top = json.loads(path.read_text())
    body = top.get("epcisBody")
    return body.get("queryResults", {}).get("resultsBody", body)["eventList"] if body else [top]


def places_of(event):
    return {event[name]["id"] for name in ("readPoint", "bizLocation") if name in event}


def products_of(event):
    """GTINs, from any of their spellings."""
    lists = ["epcList", "childEPCs", "inputEPCList", "outputEPCList"]
    tags = [tag for name in lists for tag in event.get(name, [])] + [event.get("parentID", "")]
    for name in ("quantityList", "childQuantityList", "inputQuantityList", "outputQuantityList"):
        tags += [each["epcClass"] for each in event.get(name, [])]
    found = set()
    for tag in tags:
        if urn := re.match(r"urn:epc:(?:id|idpat|class):[sl]gtin:(\d+)\.(\d)(\d*)\.", tag):
            found.add(urn[2] + urn[1] + urn[3])
        elif link := re.search(r"/01/(\d{13})\d\b", tag):
            found.add(link[1])
    return found


def test_gs1s_examples_can_be_filtered_by_step_place_and_product(serve, examples):
    events = [event for path in examples for event in events_in(path)]
    questions = [
        *(({"action": step if ":" not in step else f"<{step}>"}, lambda e, step=step: e.get("bizStep") == step) for step in sorted({e["bizStep"] for e in events if "bizStep" in e})),
        *(({"area": f"<{place}>"}, lambda e, place=place: place in places_of(e)) for place in sorted(set().union(*map(places_of, events)))),
        *(({"object": f"urn:epc:idpat:sgtin:{key[1:8]}.{key[0]}{key[8:]}.*"}, lambda e, key=key: key in products_of(e)) for key in sorted(set().union(*map(products_of, events)))),
    ]  # fmt: skip
    assert (len(events), len(questions) > 40) == (56, True)
    # The examples use some ids over again, for other events.
    broker = serve("streams: {epcis: {format: epcis, dedupe: none}}")
    definitions = [
        {"name": f"s{n}", "from": "epcis", **each[0]} for n, each in enumerate(questions)
    ]
    broker.request("POST", "/subscriptions", definitions)
    for path in examples:
        assert broker.publish("epcis", path.read_bytes())["accepted"] == len(events_in(path))
    stored = broker.read("epcis")
    for event, kept in zip(events, stored, strict=True):
        assert kept["id"].removesuffix("#error") == event.get("eventID", kept["id"])
    cursors = [each["cursor"] for each in stored]
    for number, (fields, holds) in enumerate(questions):
        heard = [cursors.index(each["cursor"]) for each in broker.read(f"s{number}")]
        assert heard == [n for n, event in enumerate(events) if holds(event)], fields


def triples(*words):
    out = weir("convert", "--output", "ntriples", *words).out
    return sorted(re.sub(r"_:\w+", "_:b", out).splitlines())


def test_with_no_context_given_an_event_is_what_gs1s_context_makes_of_it(
    examples, test_data, tmp_path
):
    urls = ["https://ref.gs1.org/standards/epcis/2.0.0/epcis-context.jsonld", "https://gs1.github.io/EPCIS/epcis-context.jsonld"]  # fmt: skip
    theirs = {url: str(test_data / "epcis/epcis-context.jsonld") for url in urls}
    (tmp_path / "theirs.yaml").write_text(json.dumps({"contexts": theirs}))
    # That one redefines a protected term, which only the EPCIS reader lets pass.
    valid = [each for each in examples if each.stem != "transformation_event_all_possible_fields"]
    expected = triples("-c", tmp_path / "theirs.yaml", "--format", "jsonld", *valid)
    assert triples("--format", "jsonld", *valid) == expected

    for number, path in enumerate(valid):
        alone = {"@context": json.loads(path.read_text())["@context"], "@graph": events_in(path)}
        (tmp_path / f"{number}.jsonld").write_text(json.dumps(alone))
    expected = triples("-c", tmp_path / "theirs.yaml", *tmp_path.glob("*.jsonld"))
    assert triples("--format", "epcis", *valid) == expected
    assert len(expected) > 1500


def test_the_epc_vectors_decode(serve, test_data):
    with (test_data / "epcis/epc-tds-vectors.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len({row["scheme"] for row in rows}) == 5
    broker = serve("streams: {reads: {tag: epc}}")
    decoded = {"where": "?root :epc ?epc BIND(weir:tagIri(?epc) AS ?iri)", "shape": {"n": "?iri"}}
    definitions = [{"name": "decoded", **decoded}]
    for number, row in enumerate(rows):
        pattern = row["tag_uri"].replace(":tag:", ":pat:")
        definitions += [{"name": f"id{number}", "object": row["id_uri"]}, {"name": f"pat{number}", "object": pattern}]  # fmt: skip
    broker.request("POST", "/subscriptions", [{"from": "reads", **each} for each in definitions])
    broker.publish("reads", [{"n": n, "epc": row["hex"]} for n, row in enumerate(rows)])
    assert broker.values("decoded") == [row["id_uri"] for row in rows]
    for number, row in enumerate(rows):
        same = [n for n, other in enumerate(rows) if other["id_uri"] == row["id_uri"]]
        assert (broker.values(f"id{number}"), broker.values(f"pat{number}")) == (same, [number])


def event(kind, **fields):
    return {"type": f"{kind}Event", "eventTime": "2026-03-01T09:00:00+01:00", "eventTimeZoneOffset": "+01:00", **fields}  # fmt: skip


def packing(action, parent, *children, **fields):
    return event("Aggregation", action=action, parentID=parent, childEPCs=children, **fields)


def document(*events):
    return {"type": "EPCISDocument", "schemaVersion": "2.0", "epcisBody": {"eventList": events}}


def test_aggregation_events_keep_the_contents_current(serve, restart):
    broker = serve(CONFIG)
    facts = (
        ':Computer rdfs:label "computer"; weir:tagPattern "urn:epc:idpat:sgtin:9521234.012345.*"'
    )
    update(broker, f"INSERT DATA {{ {facts} }}")
    fields = {"from": "epcis", "action": "arriving", "object": TRUCK, "containing": "computer"}
    broker.request("PUT", "/subscriptions/loaded", fields)
    withdrawn = {"errorDeclaration": {"declarationTime": "2026-03-01T10:00:00Z"}}
    steps = [
        (packing("ADD", PALLET, LAPTOP, OTHER_LAPTOP), False),
        (packing("ADD", TRUCK, PALLET), True),
        (packing("DELETE", PALLET, LAPTOP), True),
        (packing("ADD", OTHER_PALLET, OTHER_LAPTOP), False),
        (packing("ADD", TRUCK, OTHER_PALLET), True),
        (packing("OBSERVE", TRUCK, PALLET), True),
        (packing("DELETE", TRUCK), False),
        (packing("ADD", TRUCK, LAPTOP, eventID="urn:x:wrong"), True),
        (packing("ADD", TRUCK, LAPTOP, eventID="urn:x:wrong", **withdrawn), False),
    ]
    for number, (step, _) in enumerate(steps):
        arrival = event("Object", eventID=f"urn:x:{number}", action="OBSERVE", bizStep="arriving", epcList=[TRUCK])  # fmt: skip
        assert broker.publish("epcis", document(step, arrival))["accepted"] == 2
        if number == 3:
            restart(broker)
    loaded = [f"urn:x:{number}" for number, (_, is_loaded) in enumerate(steps) if is_loaded]
    assert [each["id"] for each in broker.read("loaded")] == loaded
    held = broker.client("query", "SELECT ?a ?b { ?a weir:contains ?b }", "--output", "csv").out
    assert held.split()[1:] == [f"{OTHER_PALLET},{OTHER_LAPTOP}"]


def test_an_error_declaration_is_no_duplicate_but_a_resent_event_is(serve):
    broker = serve(CONFIG)
    first = event("Object", eventID="urn:x:1", action="OBSERVE", epcList=[LAPTOP])
    declared = first | {"errorDeclaration": {"declarationTime": "2026-03-01T10:00:00Z"}}
    assert broker.publish("epcis", document(first, declared))["accepted"] == 2
    assert broker.publish("epcis", document(declared, first))["duplicates"] == 2
    assert {each["time"] for each in broker.read("epcis")} == {"2026-03-01T08:00:00Z"}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (document(event("Object"), {"type": "ObjectEvent"}), "an `eventTime`"),
        ({"epcisBody": {}}, "`eventList`"),
        (document(event("Object", eventTime="noon")), "noon"),
        (document(event("Object")) | {"@context": ["https://example.org/c"]}, "weir context add"),
        (document(event("Object") | {"type": "OBJECTEVENT"}), "`type` must be ObjectEvent"),
    ],
    ids=range(5),
)
def test_a_bad_document_is_refused_whole_with_its_place(serve, body, message):
    broker = serve(CONFIG)
    problem = broker.publish("epcis", body, status=400)
    assert message in problem["detail"] and problem["column"] > 1
    assert broker.read("epcis") == []
