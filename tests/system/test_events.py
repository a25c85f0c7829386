"""What weir makes of a message: its events, their metadata, repeats, and twins."""

import json
import time
from urllib.parse import quote

import pytest

import graphs

FLEET = "streams: {s: {key: id, time: ts, id: n}}"


def test_json_comes_back_as_it_was_sent(run):
    original = (
        '{"id": "truck17", "ts": "2026-03-01T12:00:00+02:00", "n": 7, "temp": 9.10, "é": [1e2]}'
    )
    line = run(FLEET, original).out
    assert line == (
        '{"cursor":"00000000000000000001","stream":"s","id":"7","time":"2026-03-01T10:00:00Z",'
        f'"key":"truck17","kind":"update","source":"file","data":{original}}}\n'
    )


@pytest.mark.parametrize(
    "ts",
    [
        1772359200.5,
        1772359200500,
        1772359200500000,
        1772359200500000000,
        "1772359200.5",
        "2026-03-01 10:00:00.5",
    ],
)
def test_times(run, ts):
    assert run(FLEET, {"ts": ts}).events[0]["time"] == "2026-03-01T10:00:00.500Z"


@pytest.mark.parametrize(
    "text",
    [
        '[{"n": 1},\n {"n": 2}]',
        '{"n": 1}\r\n\r\n{"n": 2}',
        '\ufeff{\n "n": 1\n}\n{\n "n": 2\n}\n',
        '{"n": 1}{"n": 2}',
    ],
)
def test_several_objects_are_several_events(run, serve, text):
    broker = serve(FLEET)
    broker.publish("s", text)
    assert broker.values("s") == [event["data"]["n"] for event in run(FLEET, text).events] == [1, 2]


@pytest.mark.parametrize(
    ("stream", "event", "twin"),
    [
        ("{key: id}", {"id": "a/b c"}, "urn:weir:data:a%2Fb%20c"),
        ("{key: id}", {"id": "urn:dev:7"}, "urn:dev:7"),
        ("{key: id}", {"id": "aa:bb:cc"}, "urn:weir:data:aa%3Abb%3Acc"),
        (
            "{key: dev.serial-no, twin: 'sosa:{key}'}",
            {"dev": {"serial-no": 7}},
            "http://www.w3.org/ns/sosa/7",
        ),
        ("{key: '`Device ID`', twin: '<x:{key}#it>'}", {"Device ID": "d"}, "x:d#it"),
    ],
)
def test_a_blank_root_takes_the_twins_iri(run, stream, event, twin):
    assert run(f"streams: {{s: {stream}}}", event, "--output", "ntriples").out.startswith(
        f"<{twin}> "
    )


def test_the_root_is_the_first_subject_that_is_no_object(run):
    [event] = run("streams: {s: }", "<x:part> <x:p> 1 . <x:whole> <x:has> <x:part> .").events
    assert event["key"] == event["data"]["@graph"][0]["@id"] == "x:whole"


def test_each_named_graph_is_an_event(run):
    trig = """PREFIX prov: <http://www.w3.org/ns/prov#>
        <urn:e:1> { <x:a> <x:p> 1 } <urn:e:2> { <x:b> <x:p> 2 } <x:c> <x:p> 3 .
        <urn:e:1> prov:generatedAtTime "2026-03-01T10:00:00Z"^^<http://www.w3.org/2001/XMLSchema#dateTime> ."""
    events = run("streams: {s: }", trig).events
    assert [event["key"] for event in events] == ["x:a", "x:b", "x:c"]
    assert (events[0]["id"], events[0]["time"]) == ("urn:e:1", "2026-03-01T10:00:00Z")
    again = run("streams: {s: }", run("streams: {s: }", trig, "--output", "nquads").out).events
    assert [(event["key"], event["time"]) for event in again] == [
        (event["key"], event["time"]) for event in events
    ]


def test_json_ld_out_is_the_same_graph(run):
    from pyld import jsonld

    turtle = """@prefix t: <x:t#>. @prefix xsd: <http://www.w3.org/2001/XMLSchema#>. @prefix : <urn:weir:data:>.
        t:a a t:C, "odd"; t:n 1, 01, 2.50, 99999999999999999, true; t:s "a\\"b\\n", "hi"@en;
            :plain [ t:in t:a ]; :t "t"; <urn:weir:data:a:b> 1; <y:u_v> 2;
            <http://www.opengis.net/ont/geosparql#p> <geo:48.2,16.4> ."""
    [event] = run("prefixes: {t: 'x:t#', u: 'y:u_'}\nstreams: {s: }", turtle).events
    assert "t:n" in json.dumps(event["data"])
    quads = jsonld.to_rdf(event["data"], {"format": "application/n-quads"})
    assert graphs.same(
        quads, "nquads", run("streams: {s: }", turtle, "--output", "ntriples").out, "nquads"
    )


def test_a_repeat_is_dropped_and_other_content_is_refused(serve, restart):
    broker = serve(FLEET)
    assert broker.publish("s", [{"n": 1, "a": [1, 2], "b": 0}] * 2)["duplicates"] == 1
    restart(broker)
    receipt = broker.publish("s", [{"b": 0, "n": 1, "a": [1, 2]}, {"n": 2}])
    assert (receipt["accepted"], receipt["duplicates"]) == (1, 1)
    refusal = broker.publish("s", [{"n": 3}, {"n": 1, "a": [2, 1], "b": 0}], status=409)
    assert refusal["line"] == 2
    assert broker.values("s") == [1, 2]
    assert broker.metric("duplicates_total", "s") == 1


def test_idempotency_key_names_the_events(serve):
    broker = serve()
    for _ in range(2):
        broker.publish("s", {"a": 1}, Idempotency_Key="one")
        broker.publish("s", [{"a": 1}, {"a": 1}], Idempotency_Key="two")
    assert [event["id"] for event in broker.read("s")] == ["one", "two#1", "two#2"]


def test_dedupe_by_content_forgets_in_time(run):
    events = [{"a": 1}, {"a": 1}, {"ts": 29}, {"a": 1}, {"ts": 30}, {"a": 1}]
    result = run("streams: {s: {time: ts, dedupe: {by: content}}}", events)
    assert [event["data"] for event in result.events] == [
        {"a": 1},
        {"ts": 29},
        {"ts": 30},
        {"a": 1},
    ]


def state(broker, key):
    text = broker.request("GET", f"/streams/s/twins/{quote(key, safe='')}").text
    return graphs.parse(text, "turtle")


def is_state(broker, key, turtle):
    return graphs.isomorphic(
        state(broker, key), graphs.parse(f"@prefix : <urn:weir:data:>. {turtle}", "turtle")
    )


def test_json_merges_into_a_twin(serve, restart):
    broker = serve("streams: {s: {key: id}}")
    broker.publish("s", {"id": "a", "x": 1, "y": 2, "in": {"p": 1, "q": 2}, "list": [{"u": 1}]})
    restart(broker)
    broker.publish(
        "s", {"id": "a", "x": 3, "y": None, "in": {"q": None, "r": 4}, "list": [{"v": 2}]}
    )
    assert is_state(broker, "a", ':a :id "a"; :x 3; :in [:p 1; :r 4]; :list [:v 2].')


def test_rdf_replaces_a_twin_until_it_is_deleted(serve, restart):
    broker = serve("streams: {s: }\nsubscriptions: {ends: {from: s, kind: delete, type: T}}")
    broker.publish("s", "<x:a/b> <p> 1; <q> 2 .")
    broker.publish("s", "<x:a/b> a <T> .")
    assert is_state(broker, "x:a/b", "<x:a/b> a :T .")
    broker.publish("s", "<urn:c> a <T> .")
    broker.request("DELETE", "/streams/s/twins/urn:c")
    restart(broker)
    broker.request("GET", "/streams/s/twins/urn:c", status=404)
    assert [event["key"] for event in broker.read("ends")] == ["urn:c"]


def test_a_late_event_is_marked_and_moves_no_state(serve, restart):
    broker = serve("streams: {s: {key: id, time: ts}}\nsubscriptions: {x: {from: s, key: a}}")
    broker.publish("s", {"id": "a", "ts": 20, "temp": 9, "door": None})
    restart(broker)
    broker.publish("s", {"id": "a", "ts": 10, "temp": 5, "fuel": 1})
    broker.publish("s", {"id": "a", "ts": 11, "door": "open"})
    broker.publish("s", {"id": "a", "ts": 12, "speed": 80})
    restart(broker)
    assert [event.get("late", False) for event in broker.read("x")] == [False, True, True, False]
    assert is_state(broker, "a", ':a :id "a"; :ts 20; :temp 9; :speed 80 .')


def test_a_twin_that_grows_without_end_is_reported(run):
    events = [{"id": "a", f"field{n}": n} for n in range(6)]
    assert (
        "merged state passed 5"
        in run("limits: {triples: 5}\nstreams: {s: {key: id}}", events, status=1).err
    )


def test_other_content_is_never_taken_for_a_repeat(serve):
    broker = serve(FLEET)
    broker.publish("s", {"id": "a", "n": 1, "in": {"c": 1}, "out": {"c": 2}})
    broker.publish("s", {"id": "a", "n": 1, "in": {"c": 2}, "out": {"c": 1}}, status=409)
    broker.request("DELETE", "/streams/s/twins/a", Idempotency_Key="k")
    broker.request("DELETE", "/streams/s/twins/b", status=409, Idempotency_Key="k")


@pytest.mark.parametrize("dedupe", ["none", "{by: id}", "{by: content}"])
def test_a_retry_is_known_whatever_the_dedupe(serve, dedupe):
    broker = serve(f"streams: {{s: {{dedupe: {dedupe}}}}}")
    for body in ([{"n": 1}], [{"n": 1}], [{"n": 1}, {"n": 2}]):
        broker.publish("s", body, Idempotency_Key="k")
    assert broker.values("s") == [1, 2]


def test_a_twin_whose_clock_is_ahead_can_be_deleted(serve):
    broker = serve(FLEET)
    broker.publish("s", {"id": "a", "ts": int(time.time()) + 1800})
    broker.request("DELETE", "/streams/s/twins/a")
    broker.request("GET", "/streams/s/twins/a", status=404)


def test_paths_that_find_nothing_are_counted(run):
    notes = run(FLEET, [{"ID": "a", "ts": 1}, {"id": "a"}, {"id": "a"}]).err
    assert "`key` or `by` found nothing: 1" in notes
    assert "`time` found nothing: 2" in notes


def test_a_state_kept_as_text_equals_the_one_that_the_log_gives(serve, restart):
    broker = serve("streams: {s: }")
    broker.publish(
        "s",
        '@base <x:/>. PREFIX p: <a#> <t> p:n 120 , 07 , 123456789012345678 , 1234567890123456789 ; p:s "é \\"q\\"".',
    )
    broker.publish(
        "s", '<x:u> <x:p> "1"^^<x:type> . <x:u> <x:p> "b"@en .', Content_Type="application/n-quads"
    )
    before = [broker.request("GET", f"/streams/s/twins/{key}").text for key in ("x:%2Ft", "x:u")]
    assert all(
        spelling in before[0]
        for spelling in ("120,", '"07"', "123456789012345678,", '"1234567890123456789"')
    )
    restart(broker)
    assert [
        broker.request("GET", f"/streams/s/twins/{key}").text for key in ("x:%2Ft", "x:u")
    ] == before
