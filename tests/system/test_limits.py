"""Each limit, on a broker whose memory is capped. bench/limits.py has their times."""

import http.client
import json
import re
import resource
import socket
import ssl
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import PATIENCE, wait_for
from limit_cases import CASES, EVENTS, STREAM, followers, play

CAP = 1 << 30


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))


def peak_megabytes(broker):
    return (
        int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{broker.process.pid}/status").read_text())[1])
        / 1024
    )


def reasons(broker):
    return [event["data"]["reason"] for event in broker.read("rejects")]


def test_every_limit_has_its_case(run):
    refusal = run("limits: {zzzzzzzz: 1}", "", status=2).err
    known = set(re.findall(r"\w+", refusal.partition("body")[2])) - {"and", "or"}
    assert known | {"body"} == {case.limit for case in CASES.values()}


@pytest.mark.bulk
@pytest.mark.parametrize("name", CASES)
def test_ten_times_the_usual_size_is_taken_with_memory_in_proportion(serve, name):
    case = CASES[name]
    growth = []
    for size in (case.usual, 10 * case.usual):
        broker = serve(case.config, preexec_fn=cap_memory)
        broker.read("rejects")
        before = peak_megabytes(broker)
        with ExitStack() as stack:
            assert play(broker.port, case.requests(size), stack) is None
            growth.append(peak_megabytes(broker) - before)
        assert reasons(broker) == []
        broker.kill()
    assert growth[1] <= 15 * growth[0] + 8, growth


@pytest.mark.bulk
@pytest.mark.parametrize("name", CASES)
def test_past_it_the_refusal_names_the_limit_and_the_broker_goes_on(serve, name):
    case = CASES[name]
    lowered = f"limits: {{{case.limit}: {case.lowered}}}" if case.lowered else ""
    broker = serve(case.config + lowered, preexec_fn=cap_memory)
    with ExitStack() as stack:
        refusal = play(broker.port, case.requests(case.past), stack)
        if name == "request_time":
            wait_for(lambda: broker.metric("slow_requests_total") == case.past)
            refusal = stall(broker, b"GET /status HTTP/1.1\r\n")
    assert f"`limits.{case.limit}`" in (refusal or reasons(broker)[0])
    wait_for(lambda: broker.request("GET", "/healthz", status=(200, 429)).status == 200)


def stall(broker, start, tls=None):
    with socket.create_connection(("127.0.0.1", broker.port), PATIENCE) as plain:
        connection = tls.wrap_socket(plain, server_hostname="127.0.0.1") if tls else plain
        connection.sendall(start)
        with http.client.HTTPResponse(connection) as reply:
            reply.begin()
            assert reply.status == 408
            return json.loads(reply.read())["detail"]


@pytest.mark.parametrize("has_tls", [False, True])
def test_a_slow_request_is_cut_off_and_a_follower_is_not(serve, certificates, has_tls):
    tls = ssl.create_default_context(cafile=certificates / "server.pem") if has_tls else None
    keys = f"tls: {{cert: {certificates}/server.pem, key: {certificates}/server.key}}"
    broker = serve(f"{STREAM}limits: {{request_time: 1s}}\n{keys if tls else ''}")
    follower = None if tls else broker.follow("s")
    start = f"POST {EVENTS} HTTP/1.1\r\nContent-Length: 99\r\n\r\n{{}}".encode()
    assert "`limits.request_time`" in stall(broker, start, tls)
    if follower:
        broker.publish("s", {"n": 1})
        assert follower.next()["data"] == {"n": 1}
        assert broker.metric("slow_requests_total") == 1


@pytest.mark.bulk
def test_10000_idle_followers_are_held_and_all_hear(serve):
    broker = serve(STREAM, preexec_fn=cap_memory)
    request = f"GET {EVENTS} HTTP/1.1\r\nAccept: text/event-stream\r\n\r\n".encode()
    with ExitStack() as stack:
        assert play(broker.port, followers(0), stack) is None  # It allows this process the sockets.
        clients = []
        for _ in range(10_000):
            clients.append(
                stack.enter_context(socket.create_connection(("127.0.0.1", broker.port)))
            )
            clients[-1].sendall(request)
        wait_for(lambda: broker.metric("followers") == 10_000)
        broker.publish("s", {"n": "news"})
        for client in clients:
            heard = b""
            while b"news" not in heard:
                heard += client.recv(4096) or pytest.fail("a follower was dropped")
    wait_for(lambda: broker.metric("followers") == 0)


def test_a_connection_too_many_is_told_and_let_in_once_there_is_room(serve):
    broker = serve(STREAM + "limits: {connections: 2}")
    held = [broker.follow("s") for _ in range(2)]
    assert broker.request("GET", "/status", status=429).headers["Retry-After"] == "1"
    with socket.create_connection(("127.0.0.1", broker.port), PATIENCE) as mute:
        assert b"`limits.connections`" in mute.recv(4096)
    held.pop().close()
    wait_for(lambda: broker.request("GET", "/healthz", status=(200, 429)).status == 200)
    wait_for(
        lambda: (
            broker.request("GET", "/status", status=(200, 429)).json.get("refused_connections", 0)
            >= 2
        )
    )


@pytest.mark.bulk
def test_overload_is_answered_with_429_and_nothing_of_it_is_applied(serve):
    broker = serve(STREAM, preexec_fn=cap_memory)
    body = json.dumps({"text": "x" * (15 << 20)}).encode()
    senders = [http.client.HTTPConnection("127.0.0.1", broker.port, PATIENCE) for _ in range(24)]
    for sender in senders:
        sender.request("POST", EVENTS, body[:-1], {"Content-Length": len(body)})
    for sender in senders:
        sender.send(body[-1:])
    statuses = [sender.getresponse().status for sender in senders]
    assert set(statuses) == {200, 429}
    assert broker.metric("events_total", "s") == statuses.count(200)
    assert broker.metric("refused_messages_total") == statuses.count(429)


def test_a_key_too_many_is_refused_whole_and_known_keys_go_on(serve):
    broker = serve("limits: {keys: 2}\nstreams: {s: {key: id}, free: {key: id, state: none}}")
    broker.publish("s", [{"id": "a"}, {"id": "a"}])
    assert broker.publish("s", [{"id": key} for key in "abbc"], status=413)["line"] == 4
    broker.publish("s", [{"id": "a"}, {"id": "b"}, {"no": "key"}])
    broker.request("DELETE", "/streams/s/twins/a")
    broker.publish("s", {"id": "c"})
    broker.publish("free", [{"id": key} for key in "abc"])
    assert broker.metric("twins", "s") == 2


@pytest.mark.parametrize(
    ("definitions", "culprit"),
    [
        ("reasoners: {r: {from: s, by: id, text: '[(?x id ?i) -> (?x n 1)]'}}", "reasoner"),
        ("subscriptions: {r: {from: s, notify: changes}}", "stream"),
        ("subscriptions: {r: {from: s, to: t}}", "stream"),
    ],
)
def test_a_key_too_many_that_is_past_refusing_is_reported(serve, restart, definitions, culprit):
    broker = serve(
        "limits: {keys: 2}\nstreams: {s: {key: id, state: none}, t: {key: id}}\n" + definitions
    )
    status = 413 if "changes" in definitions else 200
    broker.publish("s", [{"id": key} for key in "abc"], status=status)
    restart(broker)
    reports = broker.read("rejects")
    assert [(each["key"], culprit in each["data"]) for each in reports] == [("c", True)] * (
        status == 200
    )
    assert all("`limits.keys`" in each["data"]["reason"] for each in reports)
