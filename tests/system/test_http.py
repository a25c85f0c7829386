"""Reading, following and defining over HTTP."""

import threading

import pytest

import graphs
from harness import lines_of, wait_for

CONFIG = "streams: {s: {key: id}}\nsubscriptions: {big: {from: s, if: n > 1}}"


def numbered(numbers):
    return [{"id": "a", "n": n} for n in numbers]


def test_pages_follow_the_cursor(serve):
    broker = serve(CONFIG)
    receipt = broker.publish("s", numbered(range(1200)))
    first = broker.read("big", "")
    rest = broker.read("big", f"?after={first[-1]['cursor']}&limit=500")
    assert [event["data"]["n"] for event in first + rest] == list(range(2, 1200))
    assert len(first) == 1000
    assert rest[-1]["cursor"] == receipt["cursor"]
    assert broker.read("big", f"?after={receipt['cursor']}") == []


@pytest.mark.parametrize(
    ("accept", "syntax"),
    [("text/turtle", "turtle"), ("text/html, application/n-triples;q=0.9, */*;q=0.1", "nt")],
)
def test_rdf_by_accept(serve, accept, syntax):
    broker = serve(CONFIG)
    broker.publish("s", numbered([1, 2]))
    text = broker.request("GET", "/streams/s/events", Accept=accept).text
    assert graphs.same(text, syntax, '@prefix : <urn:weir:data:>. :a :id "a"; :n 1, 2 .', "turtle")


def test_requests_that_make_no_sense(serve):
    broker = serve(CONFIG)
    cursor = broker.publish("s", {})["cursor"]
    cases = [
        ("GET", "/streams/bog/events", 404, "did you mean `big`?"),
        ("POST", "/streams/nowhere/events", 404, "no stream `nowhere`"),
        ("POST", "/streams/big/events", 409, "publish to the stream that it reads"),
        ("POST", "/streams/rejects/events", 409, "only weir itself"),
        ("POST", "/streams/s/events?boundary=page", 400, "use message, line"),
        ("GET", "/streams/s/events?after=nonsense", 400, "not a cursor"),
        ("GET", f"/streams/s/events?after={cursor[:-1]}9", 410, "past the end"),
        (
            "GET",
            f"/streams/s/events?after={int(cursor[0] == '0')}{cursor[1:]}",
            410,
            "another data folder",
        ),
        ("GET", "/streams/s/events?limit=0", 400, "`limit`"),
        ("GET", "/streams/s/events?limt=1", 400, "did you mean `limit`?"),
        ("GET", "/streams/s/events?watcher=a", 400, "has no watchers"),
        ("PATCH", "/streams/s/events", 405, "POST, GET"),
        ("GET", "/streams/big", 404, "under /subscriptions"),
        ("GET", "/no/such/route/at/all", 404, "no such route"),
    ]
    for method, path, status, words in cases:
        assert (
            words
            in broker.request(method, path, "{}" if method == "POST" else None, status).json[
                "detail"
            ]
        )
    broker.request("GET", "/streams/s/events", status=406, Accept="image/png")


def test_pages_from_elsewhere_are_kept_out(serve):
    broker = serve(CONFIG)
    broker.request("GET", "/healthz", status=403, Host="rebound.example:7480")
    broker.publish("s", {}, status=403, Origin="https://page.example")
    assert broker.request("GET", "/healthz", Host="localhost", Origin="http://localhost").json == {
        "status": "ok"
    }


def test_a_follower_gets_the_past_then_the_present_and_can_resume(serve, restart):
    broker = serve(CONFIG)
    broker.publish("s", numbered([1, 2]))
    follower = broker.follow("big")
    assert follower.next()["data"]["n"] == 2
    broker.publish("s", numbered([0, 3]))
    assert follower.next()["cursor"] == follower.last_id
    broker.publish("s", numbered([4]))
    restart(broker)
    follower.close()

    resumed = broker.follow("big", "?after=now", **{"Last-Event-ID": follower.last_id})
    fresh = broker.follow("big", "?after=now&limit=1")
    broker.publish("s", numbered([5]))
    assert [resumed.next()["data"]["n"] for _ in range(2)] == [4, 5]
    assert fresh.next()["data"]["n"] == 5
    assert fresh.next() is None
    resumed.close()
    wait_for(lambda: broker.metric("followers") == 0)


def test_a_follower_that_stalls_holds_nobody_up_and_loses_nothing(serve):
    broker = serve(CONFIG)
    stalled, lively = broker.follow("s"), broker.follow("s")
    for n in range(100):
        broker.publish("s", {"n": n, "padding": "x" * 200_000})
        assert lively.next()["data"]["n"] == n
    assert [stalled.next()["data"]["n"] for _ in range(100)] == list(range(100))


def test_publishers_at_once_keep_their_order(serve):
    broker = serve(CONFIG)
    follower = broker.follow("s")

    def publish(key):
        for n in range(50):
            broker.publish("s", {"id": key, "n": n})

    publishers = [threading.Thread(target=publish, args=(key,)) for key in "abcdefgh"]
    for publisher in publishers:
        publisher.start()
    events = [follower.next() for _ in range(400)]
    for publisher in publishers:
        publisher.join()
    for key in "abcdefgh":
        assert [event["data"]["n"] for event in events if event["key"] == key] == list(range(50))


def test_definitions_made_over_http_are_durable(serve, restart):
    broker = serve()
    broker.request("PUT", "/streams/s", "key: id", 201)
    broker.request("PUT", "/reasoners/r", {"from": "s", "text": "[(?x n ?n) -> (?x m ?n)]"}, 201)
    made = broker.request("PUT", "/subscriptions/x", "from: r\nif: m > 1", 201).json
    restart(broker)
    broker.publish("s", numbered([1, 2]))
    assert broker.values("x") == [2]
    assert (
        broker.request("GET", "/subscriptions/x").json
        == made
        == {"name": "x", "from": "r", "if": "m > 1"}
    )
    assert broker.request("GET", "/subscriptions/x/plan").json["indexed_by"] == "a range in `if`"


def test_redefining_keeps_cursors_and_removing_does_not(serve, restart):
    broker = serve(CONFIG)
    broker.request("PUT", "/subscriptions/x", {"from": "s", "if": "n = 1"})
    follower = broker.follow("x")
    broker.publish("s", numbered([1, 2]))
    broker.request("PUT", "/subscriptions/x", {"from": "s", "if": "n = 2"}, 200)
    broker.publish("s", numbered([1, 2]))
    assert [follower.next()["data"]["n"] for _ in range(2)] == [1, 2]
    broker.request("DELETE", "/subscriptions/x", status=204)
    assert follower.next()["status"] == 404
    restart(broker)
    broker.request("PUT", "/subscriptions/x", {"from": "s"}, 201)
    assert broker.read("x") == []


def test_many_subscriptions_are_all_or_nothing(serve, restart):
    broker = serve(CONFIG)
    many = [{"name": f"s{n}", "from": "s", "if": f"n = {n}"} for n in range(5000)]
    refusal = broker.request(
        "POST", "/subscriptions", [*many, {"name": "bad", "from": "lost"}], 400
    ).json
    assert refusal["line"] == 5001
    assert len(lines_of(broker.request("GET", "/subscriptions").text)) == 1
    assert broker.request(
        "POST", "/subscriptions", [{"name": "first", "from": "s7"}, *many]
    ).json == {"accepted": 5001}
    restart(broker)
    broker.publish("s", numbered([7, 8]))
    assert broker.values("first") == [7]


def test_definitions_that_are_refused(serve):
    broker = serve(CONFIG)
    broker.request("PUT", "/subscriptions/a", {"from": "s"})
    broker.request("PUT", "/subscriptions/b", {"from": "a"})
    cases = [
        ("PUT", "/subscriptions/big", {"from": "s"}, 409, "comes from the config file"),
        ("DELETE", "/subscriptions/big", None, 409, "comes from the config file"),
        ("DELETE", "/subscriptions/a", None, 409, "`b` reads `a`"),
        ("DELETE", "/streams/rejects", None, 409, "weir's own"),
        ("PUT", "/streams/a", "", 409, "already the name of a subscription"),
        ("PUT", "/subscriptions/a", {"from": "b"}, 400, "cycle"),
        ("PUT", "/subscriptions/c", {"from": "s", "scope": "world"}, 400, "network"),
        ("PUT", "/subscriptions/c%22", {"from": "s"}, 400, "cannot be a name"),
        (
            "PUT",
            "/reasoners/c",
            {"from": "s", "rules": "weir.yaml"},
            400,
            "only the config file may name files",
        ),
    ]
    for method, path, body, status, words in cases:
        assert words in broker.request(method, path, body, status).json["detail"]
    broker.publish("s", numbered([1]))
    assert broker.values("b") == [1]
