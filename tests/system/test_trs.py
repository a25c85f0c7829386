"""Tracked Resource Sets: served to a client of 3.0 and to Eclipse Lyo's, and mirrored."""

import random
import re
import subprocess
from urllib.parse import quote

import pytest
import rdflib
from rdflib import RDF, URIRef

import graphs
from harness import PATIENCE, ROOT, wait_for
from peers import JAVA

TRS = rdflib.Namespace("http://open-services.net/ns/core/trs#")
LDP = rdflib.Namespace("http://www.w3.org/ns/ldp#")
PREFIXES = f"@prefix trs: <{TRS}> . @prefix ldp: <{LDP}> . @prefix rdf: <{RDF}> . @prefix rdfs: <{rdflib.RDFS}> ."
FLEET = "streams: {fleet: {key: id}, other: {}}\n"


def get(broker, url, **options):
    reply = broker.request("GET", str(url).removeprefix(broker.url), **options)
    return reply, rdflib.Graph().parse(data=reply.text, format="turtle")


def read_base(broker, stream, between_pages=lambda: None):
    base = URIRef(f"{broker.url}/streams/{stream}/trs/base")
    url, members, pages = base, set(), []
    while url:
        reply, graph = get(broker, url)
        assert (base, RDF.type, LDP.DirectContainer) in graph
        assert f'<{LDP.Page}>; rel="type"' in reply.headers["Link"]
        members |= set(map(str, graph.objects(base, graph.value(base, LDP.hasMemberRelation))))
        pages.append(graph)
        url = (found := re.search(r'<([^>]*)>; rel="next"', reply.headers["Link"])) and found[1]
        between_pages()
    return members, pages[0].value(base, TRS.cutoffEvent), len(pages)


def read_log(broker, stream):
    """Every change event, oldest first, as (order, IRI, kind, member)."""
    url = URIRef(f"{broker.url}/streams/{stream}/trs")
    graph = get(broker, url)[1]
    assert (url, RDF.type, TRS.TrackedResourceSet) in graph
    log, changes = graph.value(url, TRS.changeLog), []
    while True:
        assert list(graph.subjects(RDF.type, TRS.ChangeLog)) == [log]
        segment = sorted(
            (int(graph.value(event, TRS.order)), event, graph.value(event, RDF.type).fragment, str(graph.value(event, TRS.changed)))
            for event in graph.objects(log, TRS.change)
        )  # fmt: skip
        assert not changes or segment[-1][0] < changes[0][0]
        changes = segment + changes
        if not (log := graph.value(log, TRS.previous)):
            return changes
        graph = get(broker, log)[1]


def members_of(broker, stream, between_pages=lambda: None):
    members, cutoff, _ = read_base(broker, stream, between_pages)
    changes = read_log(broker, stream)
    for _, _, kind, member in changes[[change[1] for change in changes].index(cutoff) + 1 :]:
        (members.discard if kind == "Deletion" else members.add)(member)
    return members


def twin_url(broker, key, stream="fleet"):
    return f"{broker.url}/streams/{stream}/twins/{quote(key, safe='')}"


def truncate(broker, stream="fleet"):
    wait_for(
        lambda: (
            broker.publish("other", {"text": "x" * 30000}) and not broker.read(stream, "?limit=1")
        )
    )


# ---- The server


def test_the_base_and_the_log_give_the_twins_even_while_those_change(serve):
    broker = serve(FLEET)
    chance, keys = random.Random(1), {f"t{n}" for n in range(2500)} | {'a/b#"c\n'}
    broker.publish("fleet", [{"id": key} for key in keys])
    broker.stop()  # Part of the log is then in an index file.
    broker.start()

    def churn():
        for key in chance.sample(sorted(keys), 5):
            broker.request("DELETE", twin_url(broker, key).removeprefix(broker.url))
            keys.remove(key)
        keys.update(new := {f"n{chance.random()}" for _ in range(300)})
        broker.publish("fleet", [{"id": key} for key in new])

    assert members_of(broker, "fleet", churn) == {twin_url(broker, key) for key in keys}
    assert read_base(broker, "fleet")[2] == 4
    changes = read_log(broker, "fleet")
    assert len({change[1] for change in changes}) == len(changes) == 1 + len(broker.read("fleet"))


def test_an_empty_set_has_a_cutoff_and_tags_save_a_transfer(serve):
    broker = serve(FLEET)
    assert members_of(broker, "fleet") == set()
    for path in ["/streams/fleet/trs", "/streams/fleet/trs/base"]:
        tag = broker.request("GET", path).headers["ETag"]
        broker.publish("other", {"n": 1})
        assert broker.request("GET", path, If_None_Match=tag, status=304).text == ""
        broker.publish("fleet", {"id": "a"})
        broker.request("GET", path, If_None_Match=tag, status=200)
    for path in ["base/9-1-0", "base/x", "base/0-0-0", "log/x", "log/99"]:
        broker.request("GET", f"/streams/fleet/trs/{path}", status=404)


def test_truncation_keeps_the_base_whole_and_ends_the_log(serve):
    broker = serve(FLEET + "retain: {size: 20KB}")
    broker.publish("fleet", [{"id": f"t{n % 3}"} for n in range(300)])
    before = read_log(broker, "fleet")
    previous = next(get(broker, "/streams/fleet/trs")[1].objects(None, TRS.previous))
    truncate(broker)
    broker.request("GET", previous.removeprefix(broker.url), status=404)
    assert members_of(broker, "fleet") == {twin_url(broker, f"t{n}") for n in range(3)}
    assert not {change[1] for change in before} & {
        change[1] for change in read_log(broker, "fleet")
    }


def test_a_subscription_tracks_its_keys_and_a_reasoner_its_events(serve):
    broker = serve(FLEET + """
subscriptions: {warm: {from: fleet, if: temp > 8, notify: changes}}
reasoners: {facts: {from: fleet, text: "[(?x :temp ?t) -> (?x :seen ?t)]"}}
""")  # fmt: skip
    broker.publish(
        "fleet", [{"id": "a", "temp": 9}, {"id": "b", "temp": 10}, {"id": "c", "temp": 1}]
    )
    assert members_of(broker, "warm") == {twin_url(broker, key, "warm") for key in "ab"}
    broker.publish("fleet", {"id": "a", "temp": 2})
    assert members_of(broker, "warm") == {twin_url(broker, "b", "warm")}
    assert read_log(broker, "warm")[-1][2:] == ("Deletion", twin_url(broker, "a", "warm"))
    assert (
        broker.request("GET", "/streams/warm/twins/b").text
        == broker.request("GET", "/streams/fleet/twins/b").text
    )
    broker.request("GET", "/streams/warm/twins/a", status=404)
    seen = [
        int(value)
        for member in members_of(broker, "facts")
        for value in get(broker, member, Accept="text/turtle")[1].objects(
            None, URIRef("urn:weir:data:seen")
        )
    ]
    assert sorted(seen) == [1, 2, 9, 10]


@pytest.mark.bulk
def test_lyo_reads_the_base_follows_the_log_and_rebases(serve):
    broker = serve(FLEET + "retain: {size: 600KB}")
    broker.publish("fleet", [{"id": f"t{n}", "n": n} for n in range(1100)])
    command = [
        *JAVA,
        "-cp",
        f"{ROOT}/build/java/lyo/*",
        ROOT / "tests/peers/LyoClient.java",
        f"{broker.url}/streams/fleet/trs",
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as lyo:

        def poll():
            print(file=lyo.stdin, flush=True)
            lines = []
            while (line := lyo.stdout.readline()) != "done\n":
                assert line, "Lyo has stopped"
                lines.append(line.strip())
            return sorted(lines)

        assert poll() == sorted(f"Member {twin_url(broker, f't{n}')} 2" for n in range(1100))
        assert poll() == []
        broker.publish("fleet", [{"id": f"t{n % 2}", "more": n} for n in range(600)])
        broker.request("DELETE", "/streams/fleet/twins/t2")
        assert poll() == [
            f"Deletion {twin_url(broker, 't2')} 0",
            *(f"Modification {twin_url(broker, f't{n}')} 3" for n in range(2)),
        ]
        broker.publish("fleet", {"id": "new"})
        truncate(broker)
        told = poll() + poll()
        assert "rebase" in told and sum(line.startswith("Member") for line in told) == 1100
        lyo.stdin.close()
        assert lyo.wait(PATIENCE) == 0


# ---- The source


def mirror_of(url, rest=""):
    return f'streams: {{copy: {{}}}}\nsources: {{origin: {{type: trs, url: "{url}", into: copy, poll: 50ms}}}}\n{rest}'


def triples(broker, stream):
    query = quote(f"CONSTRUCT {{?s ?p ?o}} {{GRAPH <urn:weir:stream:{stream}> {{?s ?p ?o}}}}")
    return graphs.fingerprint(
        broker.request("GET", f"/sparql?query={query}", Accept="application/n-triples").text
    )


def test_a_mirror_converges_through_kills_and_truncation(serve):
    chance = random.Random(2)
    origin = serve(FLEET + "retain: {size: 100KB}")

    def change(count):
        origin.publish(
            "fleet",
            [{"id": f"t/{chance.randrange(60)}", "n": chance.random()} for _ in range(count)],
        )
        for _ in range(5):
            origin.request(
                "DELETE", f"/streams/fleet/twins/t%2F{chance.randrange(60)}", status=(200, 404)
            )

    def converge():
        wait_for(
            lambda: triples(mirror, "copy") == triples(origin, "fleet") and mirror.is_healthy()
        )

    change(50)
    mirror = serve(mirror_of(f"{origin.url}/streams/fleet/trs"))
    converge()
    for count in [300, 5, 40]:
        change(count)
        mirror.kill()
        mirror.start()
    converge()
    assert members_of(mirror, "copy") == members_of(origin, "fleet")

    origin.publish("fleet", {"id": "still", "n": 1})
    converge()
    mirror.stop()
    change(20)
    truncate(origin)
    mirror.start()
    converge()
    assert [event["key"] for event in mirror.read("copy")].count(twin_url(origin, "still")) == 1
    origin.kill()
    wait_for(lambda: not mirror.is_healthy())
    origin.start(keep_port=True)
    change(5)
    converge()
    assert mirror.read("rejects") == []


def test_a_mirror_does_not_delete_twins_that_came_another_way(serve):
    origin = serve(FLEET + "retain: {size: 20KB}")
    origin.publish("fleet", {"id": "a"})
    mirror = serve(mirror_of(f"{origin.url}/streams/fleet/trs"))
    wait_for(lambda: mirror.read("copy"))
    mirror.publish("copy", "<urn:x:own> <urn:x:n> 1 .")
    mirror.stop()
    origin.request("DELETE", "/streams/fleet/twins/a")
    truncate(origin)
    mirror.start()
    wait_for(
        lambda: (
            triples(mirror, "copy")
            == graphs.fingerprint(f'<urn:x:own> <urn:x:n> "1"^^<{rdflib.XSD.integer}> .')
        )
    )


def change(order, kind, member):
    return f"<urn:x:e{order}> a trs:{kind}; trs:changed <{member}>; trs:order {order} ."


def test_a_set_in_lyos_dialect_with_a_nil_cutoff(serve, receive):
    site = receive()
    site.pages["/base"] = ({"Location": "/base/1"}, "")
    site.turtle(
        "/base/1",
        f"{PREFIXES} </base> a ldp:Container; trs:cutoffEvent rdf:nil; rdfs:member </a> . <> a ldp:Page; ldp:nextPage <2> .",
    )
    site.turtle(
        "/base/2",
        f"{PREFIXES} </base> rdfs:member </b>, </gone>, </bad> .",
        Link=f'<{RDF.nil}>; rel="next"',
    )
    site.turtle(
        "/old",
        f"{PREFIXES} <> a trs:ChangeLog; trs:previous </older> . {change(1, 'Creation', '/c')} {change(2, 'Creation', '/d')}",
    )
    site.turtle(
        "/trs",
        f"{PREFIXES} <> trs:base </base>; trs:changeLog [ trs:previous </old> ] . {change(10, 'Deletion', '/b')} {change(3, 'Deletion', '/d')}",
    )
    for name in "abcd":
        site.turtle(f"/{name}", f'<> <urn:x:name> "{name}" .')
    site.turtle("/bad", "<> <urn:x:name>")
    mirror = serve(mirror_of(f"{site.url}/trs"))
    told = wait_for(lambda: len(found := mirror.read("copy")) == 4 and found)
    assert [(event["key"][-1], event["kind"]) for event in told] == [
        ("a", "update"),
        ("b", "update"),
        ("c", "update"),
        ("b", "delete"),
    ]
    assert [event["id"] for event in told[2:]] == ["urn:x:e1", "urn:x:e10"]
    assert mirror.values("rejects", "url") == [f"{site.url}/bad"]


@pytest.mark.parametrize(
    ("page", "problem"),
    [
        ("<> a <urn:x:Other> .", "no trs:base"),
        ("<> trs:base", "line 1"),
        ("<> trs:base </trs>; ldp:nextPage </trs> .", "no end"),
        ("<> trs:base </trs> . <urn:x:e> a trs:Creation .", "needs an IRI, a trs:changed"),
        ("<> trs:base </trs>; ldp:member <OTHER/a> .", "access.hosts"),
        ("<> trs:base </moved> .", "access.hosts"),
    ],
)
def test_a_set_that_cannot_be_followed_says_why(serve, receive, page, problem):
    site, other = receive(), receive()
    site.turtle("/trs", PREFIXES + page.replace("OTHER", other.url))
    site.pages["/moved"] = ({"Location": other.url}, "")
    mirror = serve(mirror_of(f"{site.url}/trs"))
    assert problem in wait_for(lambda: mirror.source("origin").get("problem"))
    assert other.requests == []


def test_credentials_go_only_to_the_sets_own_site(serve, receive):
    site, other = receive(), receive()
    site.turtle("/trs", f"{PREFIXES} <> trs:base </trs>; ldp:member <{other.url}/a> .")
    other.turtle("/a", "<> <urn:x:n> 1 .")
    config = mirror_of(f"{site.url}/trs", f'access: {{hosts: ["{other.host}"]}}')
    mirror = serve(config.replace("poll:", "token: {env: T}, poll:"), env={"T": "hush"})
    wait_for(lambda: mirror.read("copy"))
    assert (
        site.requests[0].headers["Authorization"],
        other.requests[0].headers["Authorization"],
    ) == ("Bearer hush", None)


def test_the_format_trs_in_a_file(run):
    text = f"{PREFIXES} {change(1, 'Creation', 'urn:x:a')} <urn:x:a> <urn:x:n> 1 .\n{PREFIXES} {change(2, 'Deletion', 'urn:x:a')}\n"
    told = run("streams: {s: {format: trs, boundary: line}}", text, "--print", "s").events
    assert [(event["id"], event["key"], event["kind"]) for event in told] == [
        ("urn:x:e1", "urn:x:a", "update"),
        ("urn:x:e2", "urn:x:a", "delete"),
    ]


@pytest.mark.parametrize("side", ["origin", "mirror"])
def test_a_mirror_converges_after_either_stream_is_redefined(serve, side, restart):
    origin = serve(FLEET)
    origin.publish("fleet", [{"id": key} for key in ("a", ".", "..")])
    mirror = serve(mirror_of(f"{origin.url}/streams/fleet/trs"))
    wait_for(lambda: len(mirror.read("copy")) == 3)
    assert triples(mirror, "copy") == triples(origin, "fleet")
    changed = origin if side == "origin" else mirror
    changed.stop()
    changed.config = changed.config.replace("{key: id", "{state: replace, key: id").replace(
        "copy: {}", "copy: {state: replace}"
    )
    changed.start(keep_port=True)
    origin.publish("fleet", {"id": "b"})
    wait_for(lambda: len(members_of(mirror, "copy")) == (1 if side == "origin" else 4))
    wait_for(lambda: triples(mirror, "copy") == triples(origin, "fleet"))
    restart(mirror)
    wait_for(mirror.is_healthy)
    assert triples(mirror, "copy") == triples(origin, "fleet")


def test_a_member_that_fails_does_not_bring_the_others_again(serve, receive):
    site = receive()
    site.turtle("/trs", f"{PREFIXES} <> trs:base </base> .")
    site.turtle("/base", f"{PREFIXES} <> trs:cutoffEvent rdf:nil; ldp:member </a>, </b> .")
    site.turtle("/a", "<> <urn:x:has> [] .")
    site.pages["/b"] = 403
    mirror = serve(mirror_of(f"{site.url}/trs"))
    wait_for(lambda: [each.path for each in site.requests].count("/b") >= 3)
    site.turtle("/b", "<> <urn:x:n> 1 .")
    wait_for(mirror.is_healthy)
    wait_for(lambda: len(mirror.read("copy")) >= 2)
    assert [event["key"][-2:] for event in mirror.read("copy")] == ["/a", "/b"]
