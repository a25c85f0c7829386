"""A bad message gets a position and a reason, and changes nothing."""

import gzip
import http.client
import random

import pytest

from harness import weir

CONFIG = "streams: {s: {key: id, time: ts}}"
TURTLE, JSON, LINES = "text/turtle", "application/json", "application/x-ndjson"


def assert_refused(broker, body, status, **options):
    before = [(path.name, path.read_bytes()) for path in sorted(broker.data.iterdir())]
    problem = broker.publish("s", body, status=status, **options)
    assert [(path.name, path.read_bytes()) for path in sorted(broker.data.iterdir())] == before
    assert broker.metric("twins", "s") == broker.metric("events_total", "s") == 0
    return problem


def test_malformed_messages(serve):
    broker = serve(CONFIG)
    cases = [
        (
            TURTLE,
            "<x:gate> <x:level> 3 .\n<x:gate> <x:level>\n  .",
            3,
            3,
            "expected an object, found `.`",
        ),
        (TURTLE, '<x:é> <x:é> "é" é', 1, 17, "expected `.`"),
        (TURTLE, "<x:a> u:p 1 .", 1, 7, "the prefix `u:` is not declared"),
        (TURTLE, '<x:a> <x:p> "open .', 1, 13, "no closing quote"),
        (TURTLE, "<x:a b> <x:p> 1 .", 1, 5, "write it as %20"),
        (TURTLE, b'<x:a> <x:p> "\xe9" .', 1, 14, "not UTF-8"),
        (TURTLE, "# nothing", 1, 1, "holds no event"),
        (JSON, "", 1, 1, "holds no event"),
        (JSON, '{"id": "a",\n "temp": 9,}', 2, 12, "a name in double quotes"),
        (JSON, '{"temp": NaN}', 1, 10, "a JSON value, found `NaN}`"),
        (JSON, '{"a": "\\ud800"}', 1, 8, "surrogate"),
        (JSON, "[1, 2]", 1, 2, "a JSON object"),
        (JSON, '{"ts": "202603011000"}', 1, 9, "cannot be read"),
        (LINES, '{"id": "a"}\n{"id": "b"}\n{"id": "c"\n', 3, 11, "found the end"),
        (LINES, '{"id": "a"}\n{"id": "b", "ts": "noon"}', 2, 20, "the time `noon` cannot be read"),
        (
            LINES,
            '{"id": "a"}\n{"id": "b", "ts": "2999-01-01T00:00:00Z"}',
            2,
            20,
            "more than an hour ahead",
        ),
    ]
    for media_type, body, line, column, words in cases:
        problem = assert_refused(broker, body, 400, Content_Type=media_type)
        assert (problem["line"], problem["column"]) == (line, column), body
        assert words in problem["detail"]
    assert broker.metric("refused_messages_total") == len(cases)


def test_a_bad_message_creates_no_stream(serve):
    broker = serve()
    broker.publish("new", '{"a": ', status=400)
    broker.publish(
        "new", '<x:g> {<x:g> <http://www.w3.org/ns/prov#generatedAtTime> "soon"}', status=400
    )
    broker.request("GET", "/streams/new", status=404)


def test_formats_that_weir_does_not_read_are_refused(serve):
    broker = serve(CONFIG)
    assert_refused(broker, "{}", 415, Content_Type="application/json; charset=klingon")
    assert_refused(broker, gzip.compress(b"{}"), 415, Content_Encoding="br")


def test_default_limits(serve):
    broker = serve(CONFIG)
    cases = [
        ('{"a": "' + "x" * (16 << 20) + '"}', "limits.body"),
        ('{"a":' * 1_000_000, "limits.nesting"),
        ("<x:a> <x:p> " + "[ <x:p> " * 1_000_000, "limits.nesting"),
        ("<x:a> <x:p> " + "(" * 1_000_000, "limits.nesting"),
        ("<x:a> <x:p> " + "1," * 1_000_000 + "1 .", "limits.triples"),
        ('{"a": [' + "1," * 1_000_000 + "1]}", "limits.triples"),
        ("{}" * 100_001, "limits.events"),
        (
            f"@prefix p: <x:{'y' * 1_000_000}>. p:a p:b {'p:c,' * 90_000} 1 .",
            "16 times `limits.body`",
        ),
        ({"id": "k" * 4097}, "key is over 4096 bytes"),
    ]
    for body, words in cases:
        assert words in assert_refused(broker, body, 413)["detail"]


@pytest.mark.parametrize(
    ("limit", "within", "past"),
    [
        ("body: 1KB", " " * 1022 + "{}", " " * 1023 + "{}"),
        ("nesting: 2", '{"a": [1]}', '{"a": [[1]]}'),
        ("nesting: 1", "<a> <p> [<p> 1] .", "<a> <p> [<p> []] ."),
        ("triples: 2", '{"a": 1, "b": 2}', '{"a": 1, "b": 2, "c": 3}'),
        (
            "triples: 2",
            "<g> {<a> <p> 1, 2} <h> {<a> <p> 3}",
            "<g> {<a> <p> 1, 2} <h> {<a> <p> 3} <g> {<a> <p> 4}",
        ),
        ("events: 2", "[{}, {}]", "[{}, {}, {}]"),
        ("message_triples: 2", '{"a": 1} {"a": 2}', '{"a": 1} {"a": 2, "b": 3}'),
    ],
)
def test_limits_are_exact(serve, limit, within, past):
    broker = serve(f"limits: {{{limit}}}\n{CONFIG}")
    assert f"limits.{limit.split(':')[0]}" in assert_refused(broker, past, 413)["detail"]
    assert broker.publish("s", within)["accepted"] > 0


def test_a_huge_body_is_refused_before_it_is_sent(serve):
    connection = http.client.HTTPConnection("127.0.0.1", serve(CONFIG).port, timeout=30)
    connection.request("POST", "/streams/s/events", headers={"Content-Length": str(1 << 40)})
    assert connection.getresponse().status == 413
    connection.close()


def test_a_body_in_chunks_is_held_to_the_limit(serve):
    broker = serve(f"limits: {{body: 1KB}}\n{CONFIG}")
    assert_refused(broker, iter([b"{}" * 100] * 100), 413)


def test_run_reports_a_bad_event_and_goes_on(run):
    lines = [
        '{"n": 1}',
        '{"n": }',
        '{"n": 3, "ts": []}',
        '{"n": 4, "ts": true}',
        " " * 500_000,
        '{"n": 6}',
    ]
    result = run(
        f"limits: {{body: 1KB}}\n{CONFIG}", lines, "--print", "s", "--print", "rejects", status=1
    )
    assert [line.split(" ")[0] for line in result.err.splitlines()[:3]] == [
        "<stdin>:2:7:",
        "<stdin>:4:16:",
        "<stdin>:5:1:",
    ]
    assert [event["data"]["n"] for event in result.events if event["stream"] == "s"] == [1, 3, 6]
    reject = next(event["data"] for event in result.events if event["stream"] == "rejects")
    assert (reject["bytes"], reject["line"], reject["column"]) == ('{"n": }', 2, 7)


def test_a_cut_gzip_file_is_an_error(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b'{"n": 1}\n' * 1000)[:-20])
    assert "cut short" in weir("convert", tmp_path / "a.jsonl.gz", status=1).err


def test_mangled_messages_and_definitions_never_harm_the_broker(serve):
    samples = [
        ("POST", "/streams/s/events", '{"id": "a", "ts": 1.5e9, "b": [true, null, {"c": "\\u00e9\\n"}]}'),
        ("POST", "/streams/s/events", "@base <x:/>. PREFIX p: <a#> p:g { p:a a p:T; p:b ( 1.0 'é'@en ), [ p:c '''x'''^^p:t ] }"),
        ("PUT", "/subscriptions/x", "from: s\nkey: [a*, ':b']\nif: \"b.c|^(a/b)* != 'x' || ts/2 IN (1, -2e3) && REGEX(id, 'a+')\""),
        ("PUT", "/reasoners/r", "from: s\nby: '!(a|^b)+'\ntext: |\n [r: (?a ?p f(?b)) sum(?b 1 ?c) noValue(?a q) -> print(?c)]\n -> (s p 'c')."),
    ]  # fmt: skip
    broker = serve(CONFIG)
    chance = random.Random(1)
    statuses = set()
    connection = http.client.HTTPConnection("127.0.0.1", broker.port, timeout=30)
    for _ in range(3000):
        method, path, sample = chance.choice(samples)
        body = bytearray(sample.encode())
        for _ in range(chance.randrange(3)):
            at, source = chance.randrange(len(body)), chance.randrange(len(body))
            body[at : at + chance.randrange(4)] = body[source : source + chance.randrange(4)]
        connection.request(method, path, bytes(body))
        response = connection.getresponse()
        response.read()
        statuses.add(response.status)
    connection.close()
    assert statuses == {200, 201, 400}
    assert len(broker.read("s")) > 300
