"""What all sinks do, shown with webhooks: cursors, retries, dead letters and spill files."""

import base64
import json
import socket
import ssl
import subprocess
import threading
import time
from urllib.parse import unquote

import pytest

from harness import PATIENCE, ROOT, fake_time, wait_for, weir
from peers import free_port

SECRET = "whsec_" + base64.b64encode(b"twenty-four bytes of key").decode()


def config(url, more="", top=""):
    return f"""
streams: {{fleet: {{key: id}}, other: {{}}}}
sinks: {{hook: {{type: webhook, url: "{url}", from: fleet, {more}}}}}
{top}
"""


def numbered(numbers, **fields):
    return [{"id": "a", "n": n, **fields} for n in numbers]


def test_a_webhook_gets_each_event_as_its_line(serve, receive):
    hook = receive()
    broker = serve(config(f"{hook.url}/in?x=1"))
    broker.publish("fleet", numbered(range(3)))
    broker.request("DELETE", "/streams/fleet/twins/a")
    status = broker.drained("hook")
    assert [request.json for request in hook.posts] == broker.read("fleet")
    assert {(request.path, request.headers["Content-Type"]) for request in hook.posts} == {
        ("/in?x=1", "application/json")
    }
    assert (status["delivered"], status["cursor"]) == (4, broker.read("fleet")[-1]["cursor"])
    assert 'weir_sink_delivered_total{sink="hook"} 4\n' in broker.request("GET", "/metrics").text
    assert (
        "sink hook (webhook): up  from: fleet  matched: 4  delivered: 4"
        in broker.client("status").out
    )


@pytest.mark.parametrize("name", ["turtle", "nquads", "jsonld", "rdfxml", "json"])
def test_formats_and_a_delete_that_they_cannot_carry(serve, receive, name):
    hook = receive()
    broker = serve(config(hook.url, f"format: {name}"))
    broker.publish("fleet", {"id": "a", "n": 1})
    broker.request("DELETE", "/streams/fleet/twins/a")
    assert (broker.drained("hook")["skipped"], len(hook.posts)) == (1, 1)
    media_type = hook.posts[0].headers["Content-Type"]
    broker.publish("other", hook.posts[0].text, Content_Type=media_type)
    back = broker.request("GET", "/streams/other/events?format=ntriples").text
    assert '<urn:weir:data:n> "1"^^' in back


@pytest.mark.parametrize("more", ["", "batch: 2"])
def test_standardwebhooks_verifies_the_signatures(serve, receive, more):
    hook = receive()
    broker = serve(config(hook.url, f"secret: {{env: KEY}}, {more}"), env={"KEY": SECRET})
    broker.publish("fleet", numbered(range(3), text="é.\n"))
    broker.drained("hook")
    requests = [{"headers": dict(request.headers), "body": request.text} for request in hook.posts]
    forged = {**requests[0], "body": requests[0]["body"].replace('"a"', '"b"')}
    peer = subprocess.run(
        ["node", ROOT / "tests/peers/webhooks.js", ROOT / "build/node"],
        input=json.dumps({"secret": SECRET, "requests": [*requests, forged]}), capture_output=True, text=True, timeout=PATIENCE, check=True,
    )  # fmt: skip
    assert json.loads(peer.stdout) == [True] * (2 if more else 3) + [False]
    assert len({request.headers["webhook-id"] for request in hook.posts}) == len(requests)


def test_retries_back_off_keep_their_id_and_keep_the_order(serve, receive):
    answers = iter([500, 400, 503, (429, {"Retry-After": "2"})])
    hook = receive(answer=lambda _: next(answers, 204))
    broker = serve(config(hook.url))
    broker.publish("fleet", numbered(range(3)))
    assert broker.drained("hook")["failures"] == 4
    assert [request.json["data"]["n"] for request in hook.posts] == [0, 0, 0, 0, 0, 1, 2]
    assert len({request.headers["webhook-id"] for request in hook.posts[:5]}) == 1
    waits = [
        later.time - earlier.time
        for earlier, later in zip(hook.posts[:4], hook.posts[1:5], strict=True)
    ]
    assert all(wait >= least for wait, least in zip(waits, [0.06, 0.14, 0.29, 1.99], strict=True))
    assert broker.messages.count("is failing") == broker.messages.count("works again") == 1


def test_a_key_stays_text_in_a_url_and_a_header(serve, receive):
    keys = ["a/b", "../x", "#?&=", "+ ", "\"'<>", "two\r\nX-Evil: 1", "%2F", "{key}", "é\0"]
    hook = receive()
    broker = serve(config(f"{hook.url}/t/{{key}}?k={{key}}", 'headers: {X-Key: "is {key}"}'))
    broker.publish("fleet", [{"id": key} for key in [*keys, ".."]])
    assert broker.drained("hook")["dead"] == 1
    for key, request in zip(keys, hook.posts, strict=True):
        level, query = request.path.removeprefix("/t/").split("?k=")
        assert not set(level) & set("/?#&+") and "X-Evil" not in request.headers
        assert unquote(level) == unquote(query) == unquote(request.headers["X-Key"][3:]) == key


def test_https_is_verified_and_credentials_are_sent(serve, receive, certificates):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates / "server.pem", certificates / "server.key")
    hook = receive(tls=context)
    common = f"type: webhook, from: fleet, tls: {{ca: {certificates}/server.pem}}"
    broker = serve(f"""
streams: {{fleet: {{}}}}
sinks:
  bearer: {{{common}, url: "{hook.url}/bearer", token: {{env: T}}}}
  basic: {{{common}, url: "{hook.url}/basic", username: u, password: {{env: T}}}}
  distrustful: {{type: webhook, from: fleet, url: "{hook.url}/no"}}
""", env={"T": "hush"})  # fmt: skip
    broker.publish("fleet", {"n": 1})
    broker.drained("bearer"), broker.drained("basic")
    assert "certificate" in wait_for(lambda: broker.sink("distrustful").get("problem"))
    assert {request.path: request.headers["Authorization"] for request in hook.posts} == {
        "/bearer": "Bearer hush",
        "/basic": "Basic dTpodXNo",
    }


# ---- Slow and dead receivers


def test_case_8_a_webhook_that_never_answers_delays_no_other(serve, receive):
    hooks = [receive() for _ in range(3)]
    hooks[1].answer = hooks[1].never
    sinks = ", ".join(
        f'h{i}: {{type: webhook, url: "{hook.url}", from: fleet, timeout: 1h}}'
        for i, hook in enumerate(hooks)
    )
    broker = serve(f"streams: {{fleet: {{}}}}\nsinks: {{{sinks}}}")
    for n in range(20):
        broker.publish("fleet", {"n": n})
        wait_for(lambda n=n: len(hooks[0].accepted) == len(hooks[2].accepted) == n + 1)
    assert (broker.sink("h1")["waiting"], len(hooks[1].posts)) == (20, 1)
    wait_for(lambda: broker.sink("h1")["lag_seconds"] >= 1)
    hooks[1].closing.set()


@pytest.mark.bulk
def test_a_stalled_webhook_and_a_stalled_follower_cost_bounded_memory(serve, receive):
    stalled, live = receive(), receive()
    stalled.answer = stalled.never
    broker = serve(
        config(stalled.url, "batch: 1000, timeout: 1h").replace(
            "sinks: {",
            f'sinks: {{live: {{type: webhook, url: "{live.url}", from: fleet, batch: 1000}}, ',
        )
    )
    follower = broker.follow("fleet")
    with socket.create_connection(("127.0.0.1", broker.port)) as deaf:
        deaf.sendall(
            b"GET /streams/fleet/events HTTP/1.1\r\nHost: localhost\r\nAccept: text/event-stream\r\n\r\n"
        )
        sizes = []
        for start in range(0, 15000, 100):  # 150 MB
            broker.publish("fleet", numbered(range(start, start + 100), text="x" * 10000))
            assert [follower.next()["data"]["n"] for _ in range(100)] == list(
                range(start, start + 100)
            )
            live.requests.clear()
            sizes.append(broker.resident_megabytes())
    assert (broker.drained("live")["delivered"], broker.sink("hook")["waiting"]) == (15000, 15000)
    assert max(sizes) - sizes[10] < 15
    stalled.closing.set()


@pytest.mark.bulk
def test_case_9_concurrent_updates_give_one_notification_each_in_order(serve, receive, tmp_path):
    """libfaketime steps the broker's wall clock back an hour, half way."""
    env = fake_time(tmp_path / "clock")
    hook = receive()
    broker = serve(config(hook.url, "batch: 20"), env=env)

    def publish(first):
        for n in range(6):
            if (first, n) == (0, 3):
                (tmp_path / "later").write_text("-1h")
                (tmp_path / "later").rename(tmp_path / "clock")
            for twin in range(first, 100, 5):
                broker.publish("fleet", {"id": f"t{twin}", "n": n})

    publishers = [threading.Thread(target=publish, args=[first]) for first in range(5)]
    for publisher in publishers:
        publisher.start()
    for publisher in publishers:
        publisher.join()
    broker.drained("hook")
    told = [event for request in hook.posts for event in request.json]
    assert int(hook.posts[-1].headers["webhook-timestamp"]) < time.time() - 3000
    assert not any("late" in event for event in told)
    for twin in range(100):
        assert [event["data"]["n"] for event in told if event["key"] == f"t{twin}"] == list(
            range(6)
        )


def test_case_11_a_webhook_made_over_http_is_the_same_after_a_restart(serve, receive, restart):
    hook = receive()
    broker = serve(
        f'streams: {{fleet: {{}}}}\naccess: {{hosts: ["{hook.host}"]}}',
        env={"WEIR_SECRET_K": "hush"},
    )
    broker.request("PUT", "/subscriptions/even", {"from": "fleet", "if": "n IN (0, 2, 4)"})
    broker.publish("fleet", {"n": 0})
    fields = {
        "type": "webhook",
        "from": "even",
        "url": hook.url,
        "headers": {"X-Team": "blue", "X-Key": {"env": "WEIR_SECRET_K"}},
    }
    broker.request("PUT", "/sinks/pager", fields, status=201)
    broker.publish("fleet", numbered([1, 2]))
    cursor = broker.drained("pager")["cursor"]
    hook.answer = lambda _: 503
    broker.publish("fleet", numbered([3, 4]))
    wait_for(lambda: broker.sink("pager")["failures"] > 2)  # Its progress has been saved by now.
    restart(broker)
    assert broker.request("GET", "/sinks/pager").json == {"name": "pager", **fields}
    assert broker.sink("pager")["cursor"] == cursor
    hook.answer = lambda _: 200
    broker.drained("pager")
    assert hook.values() == [2, 4]
    assert (hook.posts[-1].headers["X-Team"], hook.posts[-1].headers["X-Key"]) == ("blue", "hush")
    broker.request("DELETE", "/subscriptions/even", status=409)
    broker.request("DELETE", "/sinks/pager")
    restart(broker)
    assert broker.request("GET", "/sinks").text == ""


def test_case_12_the_cursor_never_passes_an_event_that_has_not_arrived(serve, receive):
    hook = receive(answer=lambda _: time.sleep(0.01) or 200)
    broker = serve(config(hook.url, "batch: 100"))
    broker.publish("fleet", numbered(range(6000), text="x" * 900))  # A batch holds 1 MB at most.
    cursors = [event["cursor"] for event in broker.read("fleet")]

    def is_done():
        status = broker.sink("hook")
        assert sum(cursor <= status["cursor"] for cursor in cursors) <= 100 * len(hook.posts)
        return status["waiting"] == 0

    wait_for(is_done)
    assert [event["data"]["n"] for request in hook.posts for event in request.json] == list(
        range(6000)
    )


def test_a_clean_stop_sends_nothing_twice(serve, receive):
    hook = receive(answer=lambda _: time.sleep(0.01) or 200)
    broker = serve(config(hook.url))
    broker.publish("fleet", numbered(range(60)))
    wait_for(lambda: hook.posts)
    broker.stop()
    broker.start()
    broker.drained("hook")
    assert hook.values() == list(range(60))


# ---- Skipping


def test_expire_skips_what_is_stale(serve, receive):
    hook = receive(answer=lambda _: 503)
    broker = serve(config(hook.url, "expire: 1s"))
    broker.publish("fleet", numbered(range(2000)))
    assert broker.drained("hook")["skipped"] == 2000


def test_latest_skips_to_the_newest_for_each_key(serve, receive):
    hook = receive(answer=lambda _: 503)
    broker = serve(config(hook.url, "mode: latest"))
    broker.publish(
        "fleet", [{"n": -1}, *({"id": f"t{n % 3}", "n": n} for n in range(9000)), {"n": -2}]
    )
    hook.answer = lambda _: 200
    assert broker.drained("hook")["skipped"] == 8997
    assert hook.values() == [-1, 8997, 8998, 8999, -2]


@pytest.mark.parametrize(("more", "sent"), [("", [2]), ("since: start", [1, 2])])
def test_a_new_sink_starts_now_unless_told(serve, receive, more, sent):
    hook = receive()
    broker = serve("streams: {fleet: {key: id}}")
    broker.publish("fleet", {"n": 1})
    broker.stop()
    broker.config = config(hook.url, more)
    broker.start()
    broker.publish("fleet", {"n": 2})
    broker.drained("hook")
    assert hook.values() == sent


def test_a_changed_sink_goes_on_and_a_removed_one_says_what_it_drops(serve, receive):
    hook = receive()
    broker = serve(config(f"http://127.0.0.1:{free_port()}/"))
    broker.publish("fleet", numbered(range(3)))
    broker.request("DELETE", "/sinks/hook", status=409)
    for broker.config in [config(hook.url), None]:
        broker.stop()
        broker.start()
        assert broker.drained("hook")["delivered"] == 3
    hook.answer = lambda _: 503
    broker.publish("fleet", numbered([3]))
    broker.stop()
    broker.config = "streams: {fleet: {key: id}}"
    broker.start()
    assert "drops the 1 events" in broker.messages


# ---- Dead letters


def test_dead_letters_can_be_sent_again(serve, receive, restart):
    port = free_port()
    top = (
        "subscriptions: {rows: {from: fleet, where: '?root :n ?sink'}, lost: {from: dead-letters}}"
    )
    sinks = f'sinks: {{second: {{type: webhook, url: "http://127.0.0.1:{port}/2", from: fleet, retry: 300ms}}, '
    broker = serve(
        config(f"http://127.0.0.1:{port}/", "retry: 300ms", top)
        .replace("from: fleet, retry", "from: rows, retry")
        .replace("sinks: {", sinks)
    )
    broker.publish("fleet", numbered(range(50)))
    assert broker.drained("hook")["dead"] == broker.drained("second")["dead"] == 50
    restart(broker)
    letters = [letter for letter in broker.read("dead-letters") if letter["sink"] == "hook"]
    assert len(broker.read("lost")) == 100 and str(port) in letters[0]["reason"]
    hook = receive(port=port)
    assert broker.client("resend", "hook").out == "50 dead letters are queued again.\n"
    assert broker.client("resend", "hook").out == "0 dead letters are queued again.\n"
    status = broker.drained("hook")
    assert (status["dead"], status["delivered"], broker.sink("second")["dead"]) == (0, 50, 50)
    assert [request.json | {"cursor": ""} for request in hook.posts] == [
        event | {"cursor": ""} for event in broker.read("rows")
    ]
    broker.request("POST", "/streams/dead-letters/events", {"n": 1}, status=409)
    wait_for(lambda: not list(broker.data.glob("*.spill")))


@pytest.mark.parametrize(("status", "more"), [(422, ""), (500, "retry: 200ms")])
def test_one_bad_event_in_a_batch_dies_alone(serve, receive, status, more):
    hook = receive(answer=lambda request: status if '"n": 37' in request.text else 200)
    broker = serve(config(hook.url, f"batch: 64, {more}"))
    broker.publish("fleet", numbered(range(100)))
    assert broker.drained("hook")["dead"] == 1
    assert broker.values("dead-letters") == [37]
    assert [event["data"]["n"] for request in hook.accepted for event in request.json] == [
        n for n in range(100) if n != 37
    ]


def test_a_dead_letter_that_dies_makes_no_other(serve, receive):
    hook = receive(answer=lambda _: 422)
    broker = serve(
        config(hook.url).replace(
            "sinks: {",
            f'sinks: {{morgue: {{type: webhook, url: "{hook.url}", from: dead-letters}}, ',
        )
    )
    broker.publish("fleet", {"n": 1})
    wait_for(lambda: broker.sink("morgue")["dead"])
    assert broker.values("dead-letters") == [1]


# ---- Retention


def test_a_dead_sink_does_not_hold_up_retention_and_loses_nothing(serve, receive, restart):
    hook = receive(answer=lambda _: 503)
    broker = serve(config(hook.url, "batch: 70", "retain: {size: 40KB}"))
    for start in range(0, 900, 300):
        broker.publish("fleet", numbered(range(start, start + 300), text="x" * 2000))
        wait_for(
            lambda: (
                broker.publish("other", {"text": "x" * 50000})
                and not broker.read("fleet", "?limit=1")
            )
        )
        assert broker.sink("hook")["waiting"] == start + 300
    broker.publish("fleet", numbered([900]))
    restart(broker)
    assert broker.sink("hook")["spilled_bytes"] > 900 * 2000
    answers = iter([200] * 5)
    hook.answer = lambda _: next(answers, 503)
    failures = wait_for(lambda: (status := broker.sink("hook"))["delivered"] > 70 and status)[
        "failures"
    ]
    wait_for(lambda: broker.sink("hook")["failures"] > failures + 2)
    restart(broker)
    hook.answer = lambda _: 200
    broker.drained("hook")
    assert [event["data"]["n"] for request in hook.accepted for event in request.json] == list(
        range(901)
    )
    wait_for(lambda: not list(broker.data.glob("*.spill")))


def test_publishers_are_refused_only_while_the_spill_is_full(serve, receive):
    hook = receive(answer=lambda _: 503)
    top = "retain: {size: 10KB}\nsubscriptions: {copy: {from: far, to: fleet}}"
    broker = serve(config(hook.url, "spill: 20KB", top).replace("other: {}", "other: {}, far: {}"))
    taken = []

    def offer(stream="fleet"):
        reply = broker.request(
            "POST",
            f"/streams/{stream}/events",
            {"n": len(taken), "text": "x" * 3000},
            status=(200, 507),
        )
        taken.extend([len(taken)] * (reply.status == 200))
        return reply

    assert "`hook`" in wait_for(lambda: (reply := offer()).status == 507 and reply).text
    assert offer("far").status == 507
    broker.publish("other", {"n": 1})
    hook.answer = lambda _: 200
    wait_for(lambda: offer().status == 200)
    broker.drained("hook")
    assert hook.values() == taken


def test_a_damaged_spill_file_is_reported_and_a_missing_one_counted(serve, receive):
    hook = receive(answer=lambda _: 503)
    broker = serve(config(hook.url, top="retain: {size: 5KB}"))
    broker.publish("fleet", numbered(range(5)))
    spill = wait_for(
        lambda: broker.publish("other", {"text": "x" * 9000}) and list(broker.data.glob("*.spill"))
    )[0]
    broker.stop()
    spill.write_bytes(spill.read_bytes().replace(b"urn:weir", b"urn:woir"))
    hook.answer = lambda _: 200
    broker.start()
    assert spill.name in wait_for(
        lambda: broker.request("GET", "/sinks/hook/status").json.get("problem")
    )
    assert (hook.accepted, broker.sink("hook")["waiting"]) == ([], 5)

    broker.stop()
    spill.unlink()
    broker.start()
    broker.publish("fleet", numbered([5]))
    wait_for(lambda: broker.request("GET", "/sinks/hook/status").json["delivered"])
    assert "`hook` has lost 5 events" in broker.messages
    broker.stop()
    broker.start()
    status = broker.request("GET", "/sinks/hook/status").json
    assert (status["matched"], status["lost"], hook.values()) == (6, 5, [5])
    assert "has lost" not in broker.messages


# ---- Definitions

MQTT = 'type: mqtt, url: "mqtt://h"'
HOOK = 'type: webhook, from: s, url: "http://h/'
BAD_DEFINITIONS = [
    ("sinks", "{from: s}", "`type` must be mqtt, kafka, webhook, ldn or sparql"),
    ("sources", "{type: webhook}", "`type` must be mqtt, kafka, trs or ldn"),
    ("sinks", "{type: webhook, from: s}", "needs a `url`"),
    ("sinks", f'{{{HOOK}", retyr: 1h}}', "did you mean `retry`"),
    ("sinks", f'{{{HOOK}", topic: t}}', "`topic`"),
    ("sinks", '{type: webhook, from: [s, k], url: "http://h"}', "make a subscription"),
    ("sinks", '{type: webhook, from: z, url: "http://h"}', "no stream `z`"),
    ("sinks", '{type: webhook, from: s, url: "file:///etc/passwd"}', "starts with http://"),
    ("sinks", '{type: webhook, from: s, url: "http://u:hush@h/"}', "must not hold a user"),
    ("sinks", '{type: webhook, from: s, url: "http://{key}.h/"}', "only the path"),
    ("sinks", f'{{{HOOK}{{id}}"}}', "only {key} and {watcher}"),
    ("sinks", f'{{{HOOK}{{watcher}}"}}', "has no watchers"),
    ("sinks", f'{{{HOOK}{{key}}", batch: 5}}', "many keys"),
    ("sinks", f'{{{HOOK}", batch: 5, format: turtle}}', "keeps events apart"),
    ("sinks", f'{{{HOOK}", secret: hush}}', "{env: VARIABLE}"),
    ("sinks", f'{{{HOOK}", headers: {{authorization: hush}}}}', "{env: VARIABLE}"),
    ("sinks", f'{{{HOOK}", headers: {{Host: x}}}}', "not a header that can be set"),
    ("sinks", f'{{{HOOK}", headers: {{A: "x\\ny"}}}}', "line break"),
    ("sinks", f'{{{HOOK}", tls: {{ca: x}}}}', "starts with https://"),
    ("sinks", '{type: ldn, from: s, url: "http://h", format: json}', "takes RDF"),
    ("sinks", '{type: sparql, from: s, url: "http://h", graph: "a> b"}', "an IRI in full"),
    ("sinks", f'{{{MQTT}, from: s, topic: "a/#"}}', "cannot have `+` or `#`"),
    ("sinks", f"{{{MQTT}, from: s}}", "needs a `topic`"),
    ("sources", f'{{{MQTT}, into: s, topic: "a/#/b"}}', "no topic filter"),
    ("sources", f"{{{MQTT}, into: s, topic: t, version: 4}}", "3.1.1"),
    ("sources", f"{{{MQTT}, into: rejects, topic: t}}", "only weir itself"),
    ("sources", '{type: trs, into: k, url: "http://h"}', "cannot have `key`"),
]  # fmt: skip


@pytest.mark.parametrize(("role", "fields", "reason"), BAD_DEFINITIONS)
def test_a_bad_definition_is_refused_with_its_place(tmp_path, role, fields, reason):
    (tmp_path / "weir.yaml").write_text(
        f"streams: {{s: {{}}, k: {{key: id}}}}\n{role}:\n  x: {fields}\n"
    )
    error = weir("check", "weir.yaml", cwd=tmp_path, status=2).err
    assert error.startswith("weir.yaml:3:") and reason in error and "hush" not in error


def test_a_missing_secret_stops_the_start_but_not_a_run(tmp_path, run):
    text = config("http://h/", "secret: {env: ABSENT}")
    assert len(run(text, {"n": 1}, "--into", "fleet", "--print", "fleet").events) == 1
    assert (
        "ABSENT is not set"
        in weir("serve", "-c", "weir.yaml", "--listen", "127.0.0.1:0", cwd=tmp_path, status=2).err
    )


def test_a_late_event_leaves_a_stores_graph_alone(serve, receive):
    site = receive()
    broker = serve(
        f"""
streams: {{s: {{time: ts}}}}
subscriptions: {{all: {{from: s}}}}
sinks: {{store: {{type: sparql, from: all, url: "{site.url}"}}}}
"""
    )
    for second, word in [(9, "fresh"), (1, "stale")]:
        broker.publish("s", f'<t> <ts> {second}; <is> "{word}" .')
        broker.drained("store")
    assert [word in "".join(post.text for post in site.posts) for word in ("fresh", "stale")] == [
        True,
        False,
    ]
