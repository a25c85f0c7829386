"""What is done for speed alone must change no result."""

import json
import random
import subprocess
import sys

import pytest

from harness import ROOT, wait_for, weir

CONFIG = """
streams:
  s: {key: k, time: t, id: i}
subscriptions:
  high: {from: s, if: n > 50}
  calm: {from: s, if: n < 30, notify: changes, for: 5s}
reasoners:
  r: {from: s, text: "[(?x :n ?n) lessThan(?n, 10) -> (?x :low ?n)]", window: {size: 7}}
"""
LAYOUTS = {
    "turtle": "<e{i}> <i> {i}; <k> 'k{k}'; <t> {t}; <n> {n}; <p{shape}> [ <q> \"{n}\" ] .",
    "json": '{{"i":{i},"k":"k{k}","t":{t},"n":{n}}}',
    "csv": "{i},k{k},{t},{n}",
    "en": "[urn:uuid:a{k} {i} k{k} {t} {n}]",
}


def template(k, extra):
    names = " ".join(f"urn:weir:data:{name} ?{at + 1}" for at, name in enumerate("iktn"))
    return f"[urn:uuid:a{k} = - <x:e{{1}}> {names} x:extra {extra}]"


def untidy_lines(syntax, count):
    """With repeats, bad times, broken lines, more shapes than are kept, and changing templates."""
    chance = random.Random(1)
    yield from {"csv": ["i,k,t,n"], "en": [template(k, 0) for k in range(5)]}.get(syntax, [])
    for number in range(count):
        k, luck = chance.randrange(5), chance.randrange(1500)
        line = LAYOUTS[syntax].format(
            i=number - (luck == 0),
            k=k,
            t="true" if luck == 1 else 1_700_000_000 + number,
            n=chance.randrange(100),
            shape=number // 3,
        )
        yield line[:-3] if luck == 2 else line
        if luck == 3 and syntax == "en":
            yield template(k, number)


@pytest.mark.parametrize("syntax", LAYOUTS)
@pytest.mark.threads
def test_a_second_thread_changes_nothing(tmp_path, syntax):
    (tmp_path / "weir.yaml").write_text(CONFIG)
    (tmp_path / "input").write_text("\n".join(untidy_lines(syntax, 12_000)))
    words = ["run", "-c", "weir.yaml", "--format", syntax, "--boundary", "line"]
    words += [word for name in ["high", "calm", "r", "rejects"] for word in ["--print", name]]
    one, two = (
        weir(*words, "--threads", count, "input", "input", cwd=tmp_path, status=1) for count in "12"
    )
    assert {event["stream"] for event in one.events} == {"high", "calm", "r", "rejects"}
    assert (one.out, one.err) == (two.out, two.err)


@pytest.mark.parametrize("count", ["0", "two", "-1"])
def test_threads_must_be_a_count(run, count):
    assert "--threads must be" in run("streams: {s: {}}", "", "--threads", count, status=2).err


@pytest.mark.parametrize("syntax", ["jsonld", "rdfxml"])
def test_the_sensors_give_the_same_facts_from_each_format(syntax):
    def facts(name):
        command = [sys.executable, ROOT / "bench" / "sensors.py", "--synthetic", "4000"]
        text = subprocess.run([*command, "--format", name], capture_output=True, check=True).stdout
        words = ["-c", ROOT / "bench" / "sensors.yaml", "--format", name, "--output", "ntriples"]
        return weir("run", *words, "-", stdin=text).out.splitlines()

    expected = facts("turtle")
    assert len({line.split()[2] for line in expected}) >= 7
    assert facts(syntax) == expected


def test_a_twin_that_came_by_its_shape_is_whole_also_after_a_restart(serve):
    broker = serve("streams: {s: {}}")
    for n in range(4):
        text = f'<t{n % 2}> <n> {n}; <label> "é{n}"@fr; <part> [ <of> <w{n}> ] .'
        broker.publish("s", text, content_type="text/turtle")
    query = "SELECT ?n ?label ?of { ?t :n ?n; :label ?label; :part [ :of ?of ] } ORDER BY ?n"
    for _ in range(2):
        reply = broker.request(
            "POST", "/sparql", query, content_type="application/sparql-query", accept="text/csv"
        )
        assert reply.text.split()[1:] == [f"{n},é{n},urn:weir:data:w{n}" for n in (2, 3)]
        broker.stop()
        broker.start()


def test_many_followers_get_what_a_lone_one_does(serve):
    broker = serve("streams: {s: {}}\nsubscriptions: {odd: {from: s, where: '?root :odd ?n'}}")
    events = [{"n": n} | ({"odd": n} if n % 2 else {}) for n in range(40)]
    broker.publish("s", json.dumps(events))
    feeds = [("s", ""), ("odd", ""), ("s", "?format=turtle"), ("s", "?format=en")]

    def hear(follower):
        heard = [follower.response.readline() for _ in range(60)]
        follower.close()
        return heard

    def follower_count():
        return broker.metric("followers")

    alone = []
    for feed in feeds:
        wait_for(lambda: follower_count() == 0)
        alone.append(hear(broker.follow(*feed)))
    together = [broker.follow(*feed) for feed in feeds * 3]
    assert [hear(follower) for follower in together] == alone * 3


AXIOMS = [
    "",
    ":K1 rdfs:subClassOf :K0",
    ":kind rdfs:subPropertyOf rdf:type",
    ":has owl:inverseOf rdf:type",
    ":t0 owl:sameAs :t1",
    ":t0 :kind :K0 . :kind owl:inverseOf :has",
]


@pytest.mark.parametrize("axiom", AXIOMS)
def test_type_is_the_same_whether_or_not_all_the_knowledge_is_indexed(run, tmp_path, axiom):
    """A subscription that reads the whole knowledge base has all of it indexed at each event."""
    chance = random.Random(1)
    statements = [
        "<t{}> a <K{}> .",
        "<t{}> <kind> <K{}> .",
        "<t{}> <n> {} .",
        "<K{1}> <has> <t{0}> .",
    ]
    lines = [
        f"<t{chance.randrange(4)}> <n> 0 . "
        + chance.choice(statements).format(chance.randrange(4), chance.randrange(2))
        for _ in range(400)
    ]
    prefixes = "PREFIX : <urn:weir:data:> PREFIX owl: <http://www.w3.org/2002/07/owl#>"
    prefixes += " PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>"
    prefixes += " PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>"
    (tmp_path / "axioms.ttl").write_text(f"{prefixes} :a :b :c . {axiom}{axiom and ' .'}")
    config = f"""
knowledge: [{tmp_path / "axioms.ttl"}]
streams: {{s: {{format: turtle, boundary: line}}}}
subscriptions:
  typed: {{from: s, type: K0}}
"""
    reader = "  all: {from: s, where: 'GRAPH weir:knowledge { ?root :never ?x }'}"
    quick, full = (
        [event["id"] for event in run(text, "\n".join(lines), "--print", "typed").events]
        for text in [config, config + reader]
    )
    assert quick == full
    assert 40 < len(quick) < 360


def many_shapes(count):
    """Enough to fill the room for shapes, each twice so that the second is read by its shape."""
    return "".join(f"<t{n % 9}> <p{n // 2}> {n} .\n" for n in range(2 * count))


def test_shapes_that_fill_up_within_a_raw_message_spoil_none_of_its_lines(serve):
    broker = serve("streams: {s: {raw: true}}")
    reply = broker.publish("s", many_shapes(4900), "?boundary=line", content_type="text/turtle")
    assert reply["accepted"] == len(broker.read("s")) == 9800


def test_shapes_that_fill_up_before_a_fetch_spoil_none_of_its_message(serve, mosquitto, receive):
    site = receive()
    site.turtle("/r", "<> <urn:x:n> 1 .")
    remote = f'type: mqtt, url: "{mosquitto.url}", topic: in, into: s, fetch: ":href"'
    broker = serve(f"""
streams: {{s: {{format: turtle, boundary: line}}}}
sources: {{field: {{{remote}}}}}
access: {{hosts: ["{site.host}"]}}
""")
    wait_for(broker.is_healthy)
    mosquitto.client().publish("in", f"{many_shapes(4900)}<t0> <href> <{site.url}/r> .")
    wait_for(lambda: broker.metric("events_total", "s") == 9801)
