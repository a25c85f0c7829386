"""For each limit: a load of the size that users bring, and how to get past the limit.

tests/system/test_limits.py checks memory and refusals with these, and bench/limits.py times them.
"""

import gzip
import http.client
import json
import resource
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from urllib.parse import quote

STREAM = "streams: {s: {key: id, time: ts, position: {x: x, y: y}}}\n"
EVENTS = "/streams/s/events"


@dataclass
class Request:
    method: str
    path: str
    body: str | bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    follows: bool = False  # Its connection stays open.
    stalls: bool = False  # Its body never comes.


@dataclass
class Case:
    limit: str
    usual: int
    requests: Callable[[int], Iterator[Request]]
    past: int  # A size that is past the limit,
    lowered: str = ""  # once that is lowered to this, if the default would take too long.
    config: str = STREAM


def post(body: str | bytes, path: str = EVENTS, **headers: str) -> Iterator[Request]:
    yield Request("POST", path, body, {k.replace("_", "-"): v for k, v in headers.items()})


def in_batches(count: int, line: Callable[[int], object], path: str = EVENTS) -> Iterator[Request]:
    for start in range(0, count, 1000):
        numbers = range(start, min(count, start + 1000))
        yield from post("\n".join(json.dumps(line(n)) for n in numbers), path)


def text(size: int) -> str:
    return '{"id": "a", "text": "' + "x" * size + '"}'


def zipped(size: int) -> Iterator[Request]:
    megabyte = gzip.compress(b"x" * (1 << 20))
    body = gzip.compress(b'{"text": "') + megabyte * (size >> 20) + gzip.compress(b'"}')
    return post(body, Content_Encoding="gzip")


def triples(count: int, subject: str = "<x:a>") -> str:
    return f"{subject} <x:p> " + ",".join(map(str, range(count))) + " .\n"


def many_triples(count: int) -> Iterator[Request]:
    lines = "".join(triples(100, f"<x:{n}>") for n in range(count // 100))
    return post(lines, f"{EVENTS}?boundary=line")


def nested(depth: int) -> Iterator[Request]:
    return post(('{"a":' * depth + "1" + "}" * depth + "\n") * 2000)


def parts(count: int) -> Iterator[Request]:
    for start in range(0, count, 1000):
        body = "".join(f"<x:{n}> <x:p> 1 .\n" for n in range(start, start + 1000))
        yield from post(body, f"{EVENTS}?boundary=trailer")


def document(size: int) -> Iterator[Request]:
    line = '<x:{}> <x:p> "' + "x" * 1000 + '{}" .\n'
    body = "".join(line.format(n, n) for n in range(size // 1024))
    return post(body, "/knowledge?default", Content_Type="text/turtle")


def query(sparql: str) -> Callable[[int], Iterator[Request]]:
    """Over a number of pairs."""

    def requests(count: int) -> Iterator[Request]:
        yield from post(triples(1000) + triples(count // 1000, "<x:b>"), "/knowledge?default")
        yield Request("GET", f"/sparql?query={quote(sparql)}")

    return requests


def arrays(length: int) -> Iterator[Request]:
    return in_batches(5, lambda _: {"n": list(range(length)), "m": list(range(20))})


def words(length: int) -> Iterator[Request]:
    return in_batches(50, lambda _: {"text": "ab " * (length // 3)})


def gaps(seconds: int) -> Iterator[Request]:
    return in_batches(10, lambda n: {"id": "a", "ts": 1_500_000_000 + n * seconds})


def crowd(count: int) -> Iterator[Request]:
    """A hundred watchers come among so many."""
    yield from in_batches(count, lambda n: {"id": f"t{n}", "x": 0, "y": 0})
    yield from in_batches(100, lambda n: {"id": f"w{n}", "x": 1, "y": 0})


def watcher(key: str) -> str:
    return f"{key}: {{from: s, near: {{of: {key}, within: 5}}}}"


def streams(count: int) -> Iterator[Request]:
    for n in range(count):
        yield from post('{"id": "a"}', f"/streams/s{n}/events")


def followers(count: int) -> Iterator[Request]:
    for _ in range(count):
        yield Request("GET", EVENTS, headers={"Accept": "text/event-stream"}, follows=True)
    yield from post('{"id": "a"}')


def stallers(count: int) -> Iterator[Request]:
    for _ in range(count):
        yield Request("POST", EVENTS, headers={"Content-Length": "9"}, stalls=True)
    yield from post('{"id": "a"}')


def with_subscription(fields: str) -> str:
    return f"{STREAM}subscriptions: {{x: {{{fields}}}}}\n"


PAIRS = "<x:a> ?p ?a . <x:b> ?p ?b"
WINDOW = "SELECT * FROM NAMED WINDOW :w ON <s> [RANGE 1s] { WINDOW :w { ?s :id ?o } }"
RULE = "reasoners: {r: {from: s, by: none, window: all, text: '[(?x n ?n) (?x m ?n) -> (?x o 1)]'}}"

CASES = {
    "body": Case("body", 1 << 20, lambda size: post(text(size)), 16 << 20),
    "unzipped body": Case("body", 1 << 20, zipped, 4 << 30),
    "events": Case("events", 10_000, lambda count: post('{"n": 1}\n' * count), 100_001),
    "triples": Case("triples", 9000, lambda count: post(triples(count)), 100_001),
    "message_triples": Case("message_triples", 190_000, many_triples, 2_000_100),
    "nesting": Case("nesting", 6, nested, 65),
    "pending": Case("pending", 5000, parts, 500_000),
    "load": Case("load", 4 << 20, document, 9 << 20, "8MB"),
    "query_time": Case(
        "query_time",
        200_000,
        query(f"SELECT (COUNT(*) AS ?n) {{ {PAIRS} FILTER(?a + ?b < 0) }}"),
        90_000_000,
        "50ms",
    ),
    "query_memory": Case(
        "query_memory", 30_000, query(f"SELECT * {{ {PAIRS} }} ORDER BY ?b"), 90_000_000
    ),
    "work": Case(
        "work",
        500,
        arrays,
        90_000,
        config=with_subscription("from: s, where: '?root :n ?a; :m ?b FILTER(?a + ?b < 0)'"),
    ),
    "regex work": Case(
        "work",
        1000,
        words,
        300_000,
        config=with_subscription("""from: s, if: 'REGEX(text, "(a|b| ){9}[cd]")'"""),
    ),
    "window_facts": Case(
        "window_facts",
        20_000,
        lambda count: in_batches(count, lambda n: {"id": "a", "n": n}),
        30_000,
        "25000",
        STREAM + RULE + "\n",
    ),
    "empty_windows": Case(
        "empty_windows", 900, gaps, 1_000_000, config=with_subscription(f"query: '{WINDOW}'")
    ),
    "neighbours": Case(
        "neighbours",
        100,
        crowd,
        10_100,
        config=f"{STREAM}subscriptions: {{{', '.join(watcher(f'w{n}') for n in range(100))}}}\n",
    ),
    "keys": Case(
        "keys",
        30_000,
        lambda count: in_batches(count, lambda n: {"id": f"k{n}"}),
        50_001,
        "50000",
    ),
    "subscriptions": Case(
        "subscriptions",
        10_000,
        lambda count: in_batches(
            count, lambda n: {"name": f"x{n}", "from": "s", "key": f"k{n}"}, "/subscriptions"
        ),
        20_001,
        "20000",
    ),
    "streams": Case("streams", 200, streams, 201, "200", "auto_create: true\n"),
    "connections": Case("connections", 1000, followers, 2000, "2000"),
    "request_time": Case("request_time", 200, stallers, 200, "500ms"),
}


def play(port: int, requests: Iterator[Request], stack: ExitStack) -> str | None:
    """The first refusal, if there is one. Connections that stay open are left on the stack."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    for request in requests:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        stack.enter_context(closing(connection))
        connection.request(request.method, request.path, request.body, request.headers)
        if request.stalls:
            continue
        reply = stack.enter_context(connection.getresponse())
        if reply.status >= 400:
            return reply.read().decode()
        if not request.follows:
            reply.read()
            connection.close()
    return None
