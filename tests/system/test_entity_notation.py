"""Entity Notation: complete packets, templates and short packets."""

import pytest

import graphs
from harness import weir

TEMPLATE = "[urn:uuid:7 = x:Fix <x:taxi/{1}> x:speed ?2^^xsd:int x:note ?3]"


def triples(text, *words):
    return graphs.fingerprint(weir("convert", "--output", "ntriples", *words, "-", stdin=text).out)


@pytest.mark.parametrize(
    ("packets", "turtle"),
    [
        ("[x:T x:a x:p 1 x:p 1.50 x:p 007 x:p true x:p word]", '<x:a> a <x:T>; <x:p> 1, 1.50, "007", true, "word" .'),
        ('[- x:a\n x:p "a ]\\"" x:p "b"@en x:p "1"^^<x:t> x:p "1"]', '<x:a> <x:p> "a ]\\"", "b"@en, "1"^^<x:t>, "1" .'),
        ("[- x:a x:p http://e/b x:p <x:b> x:p aa:bb:cc]", '<x:a> <x:p> <http://e/b>, <x:b>, "aa:bb:cc" .'),
        ("[- x:a x:p ?1@-]", '<x:a> <x:p> "?1@-" .'),
        ("[- x:a x:p _:b ; x:T _:b x:q 1]", "<x:a> <x:p> [ a <x:T>; <x:q> 1 ] ."),
        ("# note\n[sosa:Sensor probe temp 2013-04-05T13:02:00]", '<probe> a <http://www.w3.org/ns/sosa/Sensor>; <temp> "2013-04-05T13:02:00"^^<http://www.w3.org/2001/XMLSchema#dateTime> .'),
        (f'{TEMPLATE}\n[urn:uuid:7 "a b>" 5 -]', '<x:taxi/a%20b%3E> a <x:Fix>; <x:speed> "5"^^<http://www.w3.org/2001/XMLSchema#int> .'),
        # As its authors write them: the id ends the entity, and a position may be left out.
        ("[x:T http://e/ns#7bcf39 x:p ?1 x:q ?3]\n[urn:uuid:7bcf39 1  3] [urn:uuid:7bcf39 4 5 6]", "[] a <x:T>; <x:p> 1; <x:q> 3 . [] a <x:T>; <x:p> 4; <x:q> 6 ."),
        ("[x:T http://e/ns#probe4 x:p ?1]\n[urn:uuid:5d1c 21.5]", "<http://e/ns#probe4> a <x:T>; <x:p> 21.5 ."),
    ],
)  # fmt: skip
def test_packets(packets, turtle):
    assert triples(packets) == triples(turtle)
    assert triples(packets, "--boundary", "message") == triples(turtle)


@pytest.mark.parametrize(
    ("text", "place", "reason"),
    [
        ("[urn:uuid:9 1]", "2:1", "no template `9`; the one above has the id `7`"),
        ("[urn:uuid:7 a 5]", "2:1", "has 2 values, and its template takes 3"),
        ("[urn:uuid:7 a fast -]", "2:15", "`fast` is not one"),
        ("[x:T x:a x:p]", "2:10", "pairs of a property and a value"),
        ("[x:T x:a x:p 1", "2:1", "no `]`"),
        ("[x:T x:a x:p ?1]", "2:1", "needs an id"),
        ("[urn:uuid:8 = x:T x:a ?1 ?2]", "2:23", "cannot be a placeholder"),
    ],
)
def test_bad_packets(text, place, reason):
    error = weir("convert", "-", stdin=f"{TEMPLATE}\n{text}", status=1).err
    assert error.startswith(f"<stdin>:{place}: ")
    assert reason in error


def test_run_goes_on_after_a_packet_that_is_cut_short(run):
    packets = [TEMPLATE, "[urn:uuid:7 a 1", '[urn:uuid:7 b 2 "x', "[urn:uuid:7 c\n3 -]"]
    result = run("streams: {s: {}}", packets, status=1)
    assert [event["key"] for event in result.events] == ["x:taxi/c"]


def test_templates_survive_a_restart_and_a_new_definition(serve, restart):
    broker = serve()
    assert broker.publish("s", TEMPLATE)["accepted"] == 0
    restart(broker)
    broker.request("PUT", "/streams/s", {"state": "none"})
    renewed = TEMPLATE.replace("speed", "pace")
    broker.publish("s", ["[urn:uuid:7 a 1 -]", renewed, "[urn:uuid:7 a 2 -]"])
    restart(broker)
    broker.publish("s", "[urn:uuid:7 a 3 -]")
    assert ["x:pace" in event["data"] for event in broker.read("s")] == [False, True, True]
    broker.request("POST", "/streams/other/events", "[urn:uuid:7 a 1 -]", 400)


def test_a_refused_message_teaches_no_template(serve):
    broker = serve()
    broker.request("POST", "/streams/s/events", [TEMPLATE, "[urn:uuid:7 a]"], 400)
    assert (
        "no template" in broker.request("POST", "/streams/s/events", "[urn:uuid:7 a 1 -]", 400).text
    )


@pytest.mark.parametrize(
    "templates",
    [
        "fixes.en",
        "[fixes.en]",
        "'[urn:uuid:7 = t:Fix t:{1} t:n ?2]'",
        "{7: '[t:Fix t:{1} t:n ?2]'}",
    ],
)
def test_templates_from_the_config(serve, restart, tmp_path, templates):
    (tmp_path / "fixes.en").write_text("[urn:uuid:7 = t:Fix t:{1} t:n ?2]\n")
    broker = serve(f"prefixes: {{t: 'x:/'}}\nstreams: {{s: {{templates: {templates}}}}}")
    restart(broker)
    broker.publish("s", ["[urn:uuid:7 = x:/Fix <x:/{1}> x:/n ?2]", "[urn:uuid:7 a 1]"])
    assert broker.values("s", "t:n") == [1]
    broker.request("POST", "/streams/s/events", TEMPLATE, 409)


def test_an_old_meaning_of_a_template_does_not_come_back(serve, run):
    old, new = (f"[urn:uuid:1 = - x {unit} ?1] " for unit in ("celsius", "kelvin"))
    broker = serve()
    for message, key in [(old + "[urn:uuid:1 5]", "a"), (new, "b"), (old + "[urn:uuid:1 5]", "a"), ("[urn:uuid:1 280]", "c")]:  # fmt: skip
        broker.publish("s", message, Idempotency_Key=key)
    assert broker.read("s")[-1]["data"]["kelvin"] == 280
    lines = [old, new + "[urn:uuid:1 1 2]", "[urn:uuid:1 280]"]
    assert run("streams: {s: {}}", lines, status=1).events[-1]["data"]["kelvin"] == 280


def test_what_a_large_template_costs_is_bounded(serve):
    broker = serve("limits: {body: 2MB}\nstreams: {s: {}}")
    broker.publish("s", "[urn:uuid:a = - _:b" + " p ?1" * 20_000 + "]")
    broker.request("POST", "/streams/s/events", "[urn:uuid:a -]" * 5000, 413)
    assert "64 MB" in broker.request("POST", "/streams/s/events", "[urn:uuid:b = - x" + " p ?1" * 60_000 + "]", 413).text  # fmt: skip


def test_templates_are_bounded(serve):
    packets = [f"[urn:uuid:{n} = x:T ?1]" for n in range(10_001)]
    broker = serve()
    broker.publish("s", packets[:-1])
    assert "10000 templates" in broker.request("POST", "/streams/s/events", packets[-1], 413).text


def test_convert_writes_each_template_once():
    lines = [f'<http://e/taxi/t{n}> a <x:Fix>; <x:speed> {n}; <x:note> "a b" .' for n in range(3)]
    for words in ([], ["--boundary", "line"]):
        template, *packets = weir(
            "convert", "--output", "en", *words, "-", stdin=lines
        ).out.splitlines()
        name = template.split()[0]
        assert "<http://e/taxi/{1}>" in template
        assert packets == [f'{name} t{n} {n} "a b"]' for n in range(3)]


def test_an_events_blank_nodes_are_its_templates_own():
    lines = [f"<x:s{n}> <x:has> _:a, _:b . _:a <x:n> {n}; <x:near> _:b ." for n in range(3)]
    written = weir("convert", "--output", "en", "--boundary", "line", "-", stdin=lines).out
    packets = written.splitlines()[1:]
    assert [packet.split()[1:] for packet in packets] == [[f"s{n}", f"{n}]"] for n in range(3)]
    by_line = ["--boundary", "line"]
    assert triples(written, *by_line) == triples(lines, *by_line)
