"""Twins as LDP resources, and their inboxes."""

import pytest
import rdflib

import graphs
from sparql import UPDATE, column

CONFIG = "streams: {fleet: {key: id, time: ts}}\nsubscriptions: {stops: {from: fleet.commands, if: 'do = \"stop\"'}}"
TWIN = "/streams/fleet/twins/t1"
MERGE = {"Content_Type": "application/merge-patch+json"}
LDP = rdflib.Namespace("http://www.w3.org/ns/ldp#")


def has_state(broker, turtle):
    return graphs.same(
        broker.request("GET", TWIN).text,
        "turtle",
        f"@prefix : <urn:weir:data:>. {turtle}",
        "turtle",
    )


def test_each_write_is_an_event_and_its_state_lasts(serve, restart):
    broker = serve(CONFIG)
    created = broker.request("PUT", TWIN, {"a": 1, "b": {"c": 2}}, 201)
    assert created.headers["Location"] == broker.url + TWIN
    broker.request("PATCH", TWIN, {"a": None, "b": {"d": 3}}, 200, **MERGE)
    assert has_state(broker, ":t1 :b [:c 2; :d 3] .")
    broker.request(
        "PATCH",
        TWIN,
        "DELETE { ?b :c ?c } INSERT { <> :c ?c } WHERE { <> :b ?b . ?b :c ?c }",
        **UPDATE,
    )
    tag = broker.request("GET", TWIN).headers["ETag"]
    restart(broker)
    assert has_state(broker, ":t1 :c 2; :b [:d 3] .")
    replaced = broker.request("PUT", TWIN, {"e": 4}, 200, If_Match=tag)
    assert replaced.headers["ETag"] == broker.request("HEAD", TWIN).headers["ETag"] != tag
    restart(broker)
    assert has_state(broker, ":t1 :e 4 .")
    broker.request("PUT", TWIN, "<> <urn:weir:data:f> 5 .", Content_Type="text/turtle")
    assert column(broker, "SELECT * { :t1 ?p ?o }") == ["5", "f"]
    broker.request("DELETE", TWIN)
    assert [(event["key"], event["kind"]) for event in broker.read("fleet")] == [
        ("t1", "update")
    ] * 5 + [("t1", "delete")]


def test_a_write_is_never_late(serve):
    broker = serve(CONFIG)
    broker.publish("fleet", {"id": "t1", "ts": "2026-01-02T00:00:00Z", "a": 1})
    broker.request("PATCH", TWIN, {"ts": "2026-01-01T00:00:00Z", "a": 2}, **MERGE)
    assert column(broker, "SELECT ?a { :t1 :a ?a }") == ["2"]


@pytest.mark.parametrize(
    ("method", "body", "headers", "status"),
    [
        ("PUT", {"a": 2}, {"If_Match": '"0"'}, 412),
        ("PUT", {"a": 2}, {"If_None_Match": "*"}, 412),
        ("PATCH", {"a": 2}, {"If_Match": '"0"', **MERGE}, 412),
        ("DELETE", None, {"If_Match": '"0"'}, 412),
        ("PUT", {"id": "t2"}, {}, 409),
        ("PUT", [{"a": 1}, {"a": 2}], {}, 400),
        ("PATCH", "<a> <b> 1 .", {"Content_Type": "text/turtle"}, 415),
        ("PATCH", "INSERT DATA { <> :a }", UPDATE, 400),
        ("PATCH", "INSERT DATA { GRAPH :g { <> :a 2 } }", UPDATE, 409),
        ("PATCH", "CLEAR ALL", UPDATE, 409),
    ],
    ids=range(10),
)  # fmt: skip
def test_a_refused_write_changes_nothing(serve, method, body, headers, status):
    broker = serve(CONFIG)
    tag = broker.request("PUT", TWIN, {"a": 1}, If_None_Match="*").headers["ETag"]
    broker.request(method, TWIN, body, status, **headers)
    broker.request("GET", TWIN, status=304, If_None_Match=tag)
    assert len(broker.read("fleet")) == 1


def test_a_twin_says_what_it_is(serve):
    broker = serve()
    broker.request("PUT", TWIN, {"a": 1}, 201)
    for method in ("GET", "OPTIONS"):
        headers = broker.request(method, TWIN).headers
        assert f'<{LDP.Resource}>; rel="type"' in headers["Link"]
        assert f'<{broker.url}{TWIN}/inbox>; rel="{LDP.inbox}"' in headers["Link"]
        assert ("PATCH" in headers["Allow"], "sparql-update" in headers["Accept-Patch"]) == (
            True,
            True,
        )


def test_commands_go_through_the_inbox_and_leave_the_state_alone(serve, restart):
    broker = serve(CONFIG)
    broker.request("PUT", TWIN, {"a": 1})
    stop = broker.request(
        "POST", f"{TWIN}/inbox", {"do": "stop"}, 201, Idempotency_Key="k"
    ).headers["Location"]
    broker.request("POST", f"{TWIN}/inbox", {"do": "stop"}, 202, Idempotency_Key="k")
    broker.request("POST", "/streams/fleet/twins/t2/inbox", {"do": "go"}, 201)
    linked = {"@id": "", "urn:x:do": "wait"}
    wait = broker.request(
        "POST", f"{TWIN}/inbox", linked, 201, Content_Type="application/ld+json"
    ).headers["Location"]
    listing = rdflib.Graph().parse(
        data=broker.request("GET", f"{TWIN}/inbox").text, format="json-ld"
    )
    assert set(
        map(str, listing.objects(rdflib.URIRef(f"{broker.url}{TWIN}/inbox"), LDP.contains))
    ) == {stop, wait}
    assert broker.request("GET", wait.removeprefix(broker.url)).json["@id"] == wait
    broker.request("GET", wait.removeprefix(broker.url).replace("t1", "t2"), status=404)
    restart(broker)
    assert [event["key"] for event in broker.read("fleet.commands")] == ["t1", "t2", "t1"]
    assert broker.values("stops", "do") == ["stop"]
    assert column(broker, "SELECT ?p { ?s ?p ?o }") == ["a"]
