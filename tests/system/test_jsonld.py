"""JSON-LD as it is published, and where its contexts come from."""

import http.server
import json
import random
import threading
from urllib.parse import quote

import pytest

import graphs
from harness import weir

URL = "https://example.org/context.jsonld"
ROUTE = f"/contexts/{quote(URL, safe='')}"
CONTEXT = {"@context": {"id": "@id", "temp": "https://example.org/temp"}}
DOCUMENT = {"@context": URL, "id": "urn:t1", "temp": 9}
LD = "application/ld+json"


@pytest.fixture
def context_file(tmp_path):
    (tmp_path / "context.jsonld").write_text(json.dumps(CONTEXT))
    return tmp_path / "context.jsonld"


@pytest.fixture
def web():
    """A server of the context, which notes what it is asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(CONTEXT).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/context", asked
        server.shutdown()


def test_only_the_command_that_the_error_names_fetches_a_context(serve, restart, web, tmp_path):
    url, asked = web
    broker = serve("streams: {s: {}}")
    document = DOCUMENT | {"@context": url}
    refusal = broker.request("POST", "/streams/s/events", document, 400, Content_Type=LD).json
    assert f"weir context add '{url}'" in refusal["detail"]
    assert (refusal["column"], asked) == (14, [])

    saved = {"WEIR_CONTEXTS": str(tmp_path / "saved" / "contexts")}
    broker.client("context", "add", url, env=saved)
    restart(broker)
    broker.publish("s", document, Content_Type=LD)
    assert broker.values("s", "https://example.org/temp") == [9]
    assert "example.org/temp" in weir("convert", "-", stdin=document, env=saved).out
    assert broker.client("context", "ls", env=saved).out.split() == ["broker", url, "local", url]
    assert asked == ["/context"]

    broker.client("context", "rm", url, env=saved)
    broker.request("POST", "/streams/s/events", document, 400)
    weir("convert", "-", stdin=document, env=saved, status=1)


def test_a_context_from_the_config_is_changed_only_there(serve, restart, context_file):
    broker = serve(f"contexts: {{'{URL}': context.jsonld}}\nstreams: {{s: {{}}}}")
    broker.publish("s", DOCUMENT)
    broker.request("PUT", ROUTE, {"@context": {}}, 409)
    broker.config = None
    restart(broker)
    assert broker.request("GET", ROUTE).json == CONTEXT
    broker.config = "streams: {s: {}}"
    restart(broker)
    broker.request("GET", ROUTE, status=404)


def test_a_changed_context_takes_effect_at_once(serve):
    broker = serve()
    for name in "ab":
        broker.request("PUT", ROUTE, {"@context": {"id": "@id", "temp": f"x:{name}"}})
        broker.publish("s", DOCUMENT)
        assert broker.read("s")[-1]["data"] == {"@id": "urn:t1", f"x:{name}": 9}
    assert "@context" in broker.request("PUT", ROUTE, {"temp": "x:a"}, 400).text


def test_a_link_header_or_the_stream_gives_plain_json_its_context(serve, context_file):
    broker = serve(
        f"contexts: {{'{URL}': context.jsonld}}\nstreams: {{s: {{}}, t: {{context: '{URL}'}}}}"
    )
    link = (
        f'<x:other>; rel="next", <{URL}>; rel="http://www.w3.org/ns/json-ld#context"; type="{LD}"'
    )
    body = {"id": "urn:t1", "temp": 9, "unmapped": 1}
    assert broker.publish("s", body, Content_Type="application/json", Link=link)["ignored"] == 1
    broker.publish("t", body)
    for stream in "st":
        assert broker.read(stream)[0]["data"] == {"@id": "urn:t1", "https://example.org/temp": 9}
        assert broker.metric("ignored_total", stream) == 1


def test_the_streams_context_applies_after_a_linked_one(serve, context_file):
    """As NGSI-LD's core context does."""
    broker = serve(f"contexts: {{'{URL}': context.jsonld}}\nstreams: {{s: {{context: '{URL}'}}}}")
    broker.request("PUT", "/contexts/x%3Aown", {"@context": {"temp": "x:temp", "rpm": "x:rpm"}})
    link = '<x:own>; rel="http://www.w3.org/ns/json-ld#context"'
    assert broker.publish("s", {"id": "x:a", "temp": 9, "rpm": 1, "odd": 1}, Link=link)["first_ignored"] == "odd"  # fmt: skip
    assert broker.read("s")[0]["data"] == {"@id": "x:a", "https://example.org/temp": 9, "x:rpm": 1}


@pytest.mark.parametrize(
    "context",
    [{"k" * 200_000: "x:p"}, {"k" * 200_000: {"@id": "x:p", "@type": "x: " + "t" * 200_000}}],
    ids=["name", "type"],
)
def test_a_long_name_counts_for_each_of_its_values(serve, context):
    document = {"@context": context, "k" * 200_000: [""] * 50_000}
    serve().request("POST", "/streams/s/events", document, 413)


def test_json_with_a_context_is_json_ld_unless_told_otherwise(serve):
    broker = serve()
    body = {"@id": "x:a", "n": 1, "@context": {"@vocab": "x:"}}
    broker.publish("s", body, Content_Type="application/json")
    broker.publish("s", body, "?format=json")
    nested = {"note": '"@context":', "inner": {"@context": URL}}
    broker.publish("s", nested)
    assert [event["data"] for event in broker.read("s")] == [{"@id": "x:a", "x:n": 1}, body, nested]


def test_a_document_of_which_nothing_is_understood_is_refused():
    result = weir(
        "convert", "--format", "jsonld", "--output", "ndjson", "-", stdin={"temp": 9}, status=1
    )
    assert "no meaning to such as `temp`" in result.err


def test_each_named_graph_is_an_event_and_a_page_is_one_document(serve):
    broker = serve()
    stamp = "http://www.w3.org/ns/prov#generatedAtTime"
    named = [
        {"@id": f"urn:g{n}", stamp: f"2026-01-0{n}T00:00:00Z", "@graph": {"@id": "x:a", "x:n": n}}
        for n in (1, 2)
    ]
    broker.publish("s", json.dumps(named), Content_Type=LD)
    assert [(event["id"], event["time"][:10]) for event in broker.read("s")] == [("urn:g1", "2026-01-01"), ("urn:g2", "2026-01-02")]  # fmt: skip

    def page(accept, query=""):
        return broker.request("GET", f"/streams/s/events{query}", Accept=accept).text

    assert graphs.same(page(LD), "json-ld", page("application/n-quads"), "nquads")
    assert graphs.same(page("application/rdf+xml"), "xml", page("text/turtle"), "turtle")
    assert json.loads(page(LD, "?after=now")) == []
    assert len(graphs.parse(page("application/rdf+xml", "?after=now"), "xml")) == 0


def test_the_cache_of_contexts_changes_nothing():
    """Many documents in one run, against each in a run of its own."""
    dice = random.Random(1)

    def context(depth):
        terms = {name: {"@id": f"x:{name}{dice.randint(1, 2)}"} for name in dice.sample("abT", 2)}
        if depth and dice.random() < 0.7:
            terms[dice.choice(list(terms))]["@context"] = context(depth - 1)
        return dice.choice([terms, terms, [None, terms], terms | {"@propagate": False}])

    contexts = [context(2) for _ in range(4)]

    def node(depth):
        made = {"@type": "T", "x:k": 1} | {name: node(depth - 1) for name in "ab" if depth}
        return made | ({"@context": dice.choice(contexts)} if dice.random() < 0.6 else {})

    documents = [node(2) | {"@id": f"x:{n}"} for n in range(40)]
    words = ["convert", "--format", "jsonld", "--boundary", "line", "--output", "ntriples", "-"]
    alone = [graphs.fingerprint(weir(*words, stdin=each).out) for each in documents]
    together = graphs.fingerprint(weir(*words, stdin=documents).out)
    assert sorted(quad[1] for each in alone for quad in each) == sorted(
        quad[1] for quad in together
    )


@pytest.mark.parametrize(
    "context",
    [
        [{"a": "x:a"}] * 300,
        {f"t{n}": f"t{n + 1}:a/" for n in range(5000)},
        {"t0": "x:" + "a" * 100_000 + "/"} | {f"t{n}": "t0:b" for n in range(1, 5000)},
    ],
    ids=["many", "deep", "large"],
)
def test_contexts_are_bounded(serve, context):
    refusal = serve().request("POST", "/streams/s/events", {"@context": context, "x:p": 1}, 413)
    assert "context overflow" in refusal.text
