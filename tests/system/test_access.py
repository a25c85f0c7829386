"""Tokens and their rights, TLS, and what a definition made over HTTP may reach."""

import http.client
import json
import re
import ssl
from urllib.parse import quote

import pytest

from harness import PATIENCE, lines_of, wait_for, weir
from routes import ROUTE_ROWS

CONFIG = """
streams:
  robots: {key: id, position: {x: x, y: y}}
  payroll: {key: id}
  team-in: {key: id}
subscriptions:
  near: {from: robots, near: {each: all, within: 5}}
  low: {from: robots, if: battery < 20, notify: changes}
  paid: {from: payroll, if: pay > 100}
access:
  tokens:
    root: {secret: {env: ROOT}, admin: "*"}
    auditor: {secret: {env: AUDITOR}, read: "*"}
    sensor: {secret: {env: SENSOR}, write: robots}
    team: {secret: {env: TEAM}, read: [robots, paid], admin: "team-*"}
    curator: {secret: {env: CURATOR}, admin: /knowledge}
    r1: {secret: {env: R1}, key: r1, read: [near, low, robots, robots.commands], write: robots}
"""
SECRETS = {
    name: f"secret-of-{name}-0123456789"
    for name in ["ROOT", "AUDITOR", "SENSOR", "TEAM", "CURATOR", "R1"]
}


class User:
    def __init__(self, broker, name):
        self.broker = broker
        self.headers = {"Authorization": f"Bearer {SECRETS[name]}"}

    def __call__(self, method, path, body=None, **options):
        return self.broker.request(method, path, body, **options, **self.headers)

    def read(self, stream, query=""):
        return lines_of(self("GET", f"/streams/{stream}/events{query}").text)

    def select(self, query):
        rows = self("GET", f"/sparql?query={quote(query)}").json["results"]["bindings"]
        return sorted(value["value"] for row in rows for value in row.values())


@pytest.fixture
def user(serve):
    broker = serve(CONFIG, env=SECRETS)
    root = User(broker, "ROOT")
    root(
        "POST",
        "/streams/robots/events",
        [{"id": f"r{n}", "x": n, "y": 0, "battery": 10} for n in (1, 2, 3)],
    )
    root("POST", "/streams/payroll/events", [{"id": "boss", "pay": 999}, {"id": "r1", "pay": 7}])
    root(
        "PUT", "/knowledge?graph=urn:x:g", "<urn:x:a> <urn:x:pay> 55 .", Content_Type="text/turtle"
    )
    return lambda name: User(broker, name)


ROUTES = sorted(
    (method, path.replace("*", "payroll", 1).replace("*", "boss")) for method, path in ROUTE_ROWS
)
PUBLIC = {
    "/healthz": 200,
    "/": 200,
    "/console/payroll": 404,
    "/openapi.json": 200,
    "/config.schema.json": 200,
}


def test_every_route_refuses_no_token_and_a_wrong_one(user):
    root = user("ROOT")
    broker, before = root.broker, root("GET", "/status").json["cursor"]
    wrong = [
        "",
        "Bearer",
        "Bearer ",
        f"Bearer {SECRETS['ROOT'][:-1]}",
        f"Bearer {SECRETS['ROOT']}x",
        f"Basic {SECRETS['ROOT']}",
        SECRETS["ROOT"],
    ]
    for method, path in [
        *ROUTES,
        ("GET", "/no/such/route"),
        ("TRACE", "/status"),
        ("POST", "/healthz"),
    ]:
        for headers in [{}, *({"Authorization": value} for value in wrong)]:
            if method == "GET" and path in PUBLIC:
                broker.request(method, path, status=PUBLIC[path], **headers)
                continue
            reply = broker.request(method, path, {"id": "boss"}, status=401, **headers)
            assert reply.headers["WWW-Authenticate"].startswith("Bearer")
    assert root("GET", "/status").json["cursor"] == before
    assert root("GET", "/status").json["denied_requests"] > len(ROUTES)


OPEN_TO_ALL = {*PUBLIC, "/prefixes", "/contexts", "/contexts/payroll"}
FILTERED = {"/sparql", "/knowledge", "/streams", "/subscriptions", "/reasoners"}


@pytest.mark.parametrize("name", ["SENSOR", "TEAM", "R1"])
def test_every_route_refuses_a_token_for_other_streams(user, name):
    for method, path in ROUTES:
        is_filtered = (
            name != "R1" and path in FILTERED and (method == "GET" or path != "/knowledge")
        )
        if not is_filtered and (method != "GET" or path not in OPEN_TO_ALL):
            user(name)(method, path, {"id": "boss"}, status=403)


def test_reading_all_changes_nothing(user):
    for method, path in ROUTES:
        if method not in ("GET", "OPTIONS") and path not in ("/sparql", "/backtest"):
            user("AUDITOR")(method, path, {"name": "x", "from": "robots"}, status=403)
    user("AUDITOR")(
        "POST", "/sparql", "CLEAR ALL", status=403, Content_Type="application/sparql-update"
    )
    assert len(user("AUDITOR").read("payroll")) == 2


def test_a_writer_cannot_read_and_the_commands_take_a_token(user):
    sensor = user("SENSOR")
    sensor("GET", "/streams/robots/events", status=403)
    sensor("POST", "/streams/robots/twins/r1/inbox", {"go": 1}, status=403)
    twin, merge = "/streams/robots/twins/r1", {"Content_Type": "application/json"}
    sensor(
        "PATCH",
        twin,
        "DELETE WHERE { ?s :x 1 }",
        status=403,
        Content_Type="application/sparql-update",
    )
    sensor("PATCH", twin, {"x": 1}, status=403, If_Match='"0"', **merge)
    assert "ETag" not in sensor("PATCH", twin, {"x": 1}, If_Match="*", **merge).headers
    sensor.broker.client("pub", "robots", stdin={"id": "r9"}, env={"WEIR_TOKEN": SECRETS["SENSOR"]})
    assert "WEIR_TOKEN" in sensor.broker.client("status", status=1).err


# ---- By key


def test_a_robot_reads_only_its_own(user):
    robot = user("R1")
    assert {(event["watcher"], event["key"]) for event in robot.read("near")} == {
        ("r1", "r2"),
        ("r1", "r3"),
    }
    assert {event["watcher"] for event in robot.read("near", "?present=true")} == {"r1"}
    for stream, query in [("robots", ""), ("low", ""), ("low", "?present=true")]:
        assert [event["key"] for event in robot.read(stream, query)] == ["r1"]
    assert "r2" not in robot("GET", "/streams/robots/events?format=turtle").text
    follower = robot.broker.follow("robots.commands", "?limit=1", **robot.headers)
    user("ROOT")("POST", "/streams/robots.commands/events", [{"n": n} for n in range(5000)])
    for key in ("r2", "r1"):
        user("ROOT")("POST", f"/streams/robots/twins/{key}/inbox", {"to": key})
    assert (follower.next()["data"], follower.next()) == ({"to": "r1"}, None)
    robot("GET", "/streams/robots/twins/r1"), robot("GET", "/streams/robots/twins/r1/inbox")
    for path in [
        "near/events?watcher=r2",
        "near/trs",
        "near/inbox",
        "robots/inbox/2",
        "robots/twins/r2",
        "low/twins/r2",
        "robots/twins/r2/inbox",
    ]:
        robot("GET", f"/streams/{path}", status=403)


def test_a_robots_page_finds_its_few_events_among_many(user):
    for n in range(3):
        others = [{"id": "r2"}] * 6000
        user("ROOT")("POST", "/streams/payroll/events", [*others, {"id": "r1", "n": n}])
    broker = user("ROOT").broker
    broker.stop()
    broker.config = CONFIG.replace("read: [near,", "read: [payroll, near,")
    broker.start()
    env = {"WEIR_TOKEN": SECRETS["R1"]}
    for flags, expected in [([], [None, 0, 1, 2]), (["-n", "3"], [None, 0, 1])]:
        events = broker.client("tail", "payroll", "--no-follow", *flags, env=env).events
        assert [event["data"].get("n") for event in events] == expected


def test_a_prefix_gives_no_rejects_and_keys_do_not_repeat_one_another(serve):
    tokens = ", ".join(
        f'{name}: {{secret: {{env: {name}}}, key: {name}, write: s, read: "r*"}}'
        for name in ("R1", "TEAM")
    )
    broker = serve(
        f"streams: {{s: {{dedupe: {{by: content}}}}}}\naccess: {{tokens: {{{tokens}}}}}",
        env=SECRETS,
    )
    for name in ("R1", "TEAM"):
        beat = {"ce_id": "1", "ce_source": "x", "ce_subject": name}
        replies = [User(broker, name)("POST", "/streams/s/events", {"ok": 1}, **beat) for _ in "12"]
        assert [reply.json["accepted"] for reply in replies] == [1, 0]
    User(broker, "R1")("GET", "/streams/rejects/events", status=403)


def test_a_refusal_that_repeats_a_secret_path_is_not_quoted(serve, receive):
    site = receive()
    site.reply_to = lambda request: (422, {}, f"Cannot POST {request.path}")
    sinks = ", ".join(
        f'{name}: {{type: webhook, from: s, url: "{site.url}/{name}"}}'
        for name in ("in", "hush-hush")
    )
    broker = serve(f"streams: {{s: {{}}}}\nsinks: {{{sinks}}}")
    broker.publish("s", {"n": 1})
    wait_for(lambda: len(broker.read("dead-letters")) == 2)
    quotes = {each["sink"]: "Cannot POST" in each["reason"] for each in broker.read("dead-letters")}
    assert quotes == {"in": True, "hush-hush": False}


TRESPASSES = [
    ("POST", "events", [{"id": "r1"}, {"id": "r2"}]),
    ("POST", "events", {"no": "key"}),
    ("POST", "inbox", {"id": "r2"}),
    ("POST", "events", '<r2> <id> "r1"; <battery> 0 .'),
    ("POST", "events", '<r1> <id> "r1"; <http://www.w3.org/2002/07/owl#sameAs> <r2> .'),
    ("POST", "events", '<r1> <id> "r1"; <sees> <unborn> . <unborn> <battery> 0 .'),
    ("POST", "events", '<r1> <id> "r1"; <sees> <r11> . <r11> <battery> 0 .'),
    ("POST", "events", '<http://example.org/2> <id> "r1" .'),
    ("POST", "events?boundary=separator", '<r1> <id> "r1" .'),
    ("PUT", "twins/r2", {"id": "r2"}),
    (
        "PUT",
        "twins/r1",
        '<> <urn:weir:data:id> "r1" . <urn:weir:data:r2> <urn:weir:data:battery> 0 .',
    ),
    ("DELETE", "twins/r2", None),
    ("POST", "twins/r2/inbox", {"go": 1}),
]


def test_a_robot_writes_only_its_own_twin(user):
    robot = user("R1")
    for method, path, body in TRESPASSES:
        robot(method, f"/streams/robots/{path}", body, status=403)
    assert len(user("ROOT").read("robots")) == 3
    robot(
        "POST", "/streams/robots/events", {"id": "r1", "sees": {"id": "r2"}}, Idempotency_Key="next"
    )
    robot("POST", "/streams/robots/events", '<r1> <id> "r1"; <arm> <r1#arm> . <r1#arm> <load> 1 .')
    robot("PATCH", "/streams/robots/twins/r1", {"battery": 90}, Content_Type="application/json")
    assert (
        user("SENSOR")("POST", "/streams/robots/events", {"id": "r2"}, Idempotency_Key="next").json[
            "accepted"
        ]
        == 1
    )


# ---- No way around


def test_sparql_sees_only_what_the_token_may_read(user):
    team, curator = user("TEAM"), user("CURATOR")
    user("ROOT")(
        "POST",
        "/streams/payroll/events",
        '<r1> <id> "twin"; <x> 1; <http://www.w3.org/2002/07/owl#sameAs> <hidden> .',
    )
    graph = "<urn:weir:stream:payroll>"
    for query in ["{ ?s ?p ?o }", "{ GRAPH ?g { ?s ?p ?o } }", "{ GRAPH ?g {} }", f"{{ GRAPH {graph} {{ ?s ?p ?o }} }}", f"FROM {graph} {{ ?s ?p ?o }}",
                  "{ GRAPH weir:knowledge { ?s ?p ?o } }", "{ ?s (!:no)* ?o }", "{ ?s :battery ?o }"]:  # fmt: skip
        assert not re.search(
            "pay|999|55|hidden|urn:x:g", " ".join(team.select(f"SELECT * {query}"))
        )
    assert team.select("SELECT ?x { :r1 :x ?x }") == ["1"]  # It is in both graphs.
    assert "999" not in team("GET", f"/sparql?query={quote('DESCRIBE :boss')}").text
    team("GET", "/knowledge?graph=urn:weir:stream:payroll", status=404)
    assert "999" in user("AUDITOR").select("SELECT * { ?s ?p ?o }")
    update = {"Content_Type": "application/sparql-update"}
    team("POST", "/sparql", "CLEAR ALL", status=403, **update)
    curator(
        "POST",
        "/sparql",
        f"INSERT {{ ?s :copy ?o }} WHERE {{ ?s ?p ?o }}; ADD SILENT {graph} TO <urn:x:h>",
        **update,
    )
    assert curator.select("SELECT DISTINCT ?o { ?s ?p ?o }") == ["55"]


WAYS_AROUND = [
    ("subscriptions/team-x", {"from": ["robots", "payroll"]}),
    ("subscriptions/team-x", {"from": "robots", "where": "GRAPH weir:knowledge { ?s :pay ?o }"}),
    ("subscriptions/team-x", {"from": "robots", "where": "FILTER EXISTS { { SELECT * { GRAPH ?g { ?s :pay 999 } } } }"}),
    ("subscriptions/team-x", {"from": "robots", "type": ":Boss"}),
    ("subscriptions/team-x", {"from": "paid", "if": "pay > 0", "notify": "changes"}),
    ("subscriptions/team-x", {"from": "paid"}),
    ("subscriptions/team-x", {"from": "team-in", "silent": "1s"}),
    ("subscriptions/team-x", {"from": "robots", "area": "Depot"}),
    ("subscriptions/team-x", {"from": "team-in", "to": "payroll"}),
    ("subscriptions/team-x", {"query": "SELECT * FROM NAMED WINDOW :w ON <robots> [RANGE PT1S STEP PT1S] WHERE { WINDOW :w { ?a :id ?b } ?s :pay ?o }"}),
    ("subscriptions/team-x?dry_run=true", {"from": "robots"}),
    ("subscriptions/paid", {"from": "robots"}),
    ("reasoners/team-x", {"from": "robots", "text": "[(?a <urn:x:pay> ?b) -> (?a :copy ?b)]"}),
]  # fmt: skip


def test_a_definition_is_no_way_around_the_rights(user):
    team = user("TEAM")
    for path, fields in WAYS_AROUND:
        team("PUT", f"/{path}", fields, status=403)
    team(
        "POST",
        "/subscriptions",
        [{"name": "team-y", "from": "robots"}, {"name": "z", "from": "robots"}],
        status=403,
    )
    team(
        "PUT",
        "/subscriptions/team-x",
        {"from": "robots", "if": "Pay > 1", "to": "team-in", "area": "POLYGON((0 0,1 0,1 1,0 0))"},
        status=201,
    )
    assert "warnings" not in team("GET", "/subscriptions/team-x/plan").json
    assert [each["name"] for each in lines_of(team("GET", "/subscriptions").text)] == [
        "paid",
        "team-x",
    ]


def test_a_definition_over_http_names_no_file_and_reaches_only_allowed_hosts(serve, receive):
    site, other = receive(), receive()
    broker = serve(
        f'streams: {{s: {{}}}}\naccess: {{hosts: ["{site.host}", "*.invalid"]}}',
        env={"HOME_SECRET": "hush"},
    )
    hook = {"type": "webhook", "from": "s", "url": site.url}
    for more, status, reason in [
        ({"url": other.url}, 403, "access.hosts"),
        ({"url": f"http://localhost:{site.server.server_port}"}, 403, "access.hosts"),
        ({"url": "http://notinvalid/"}, 403, "access.hosts"),
        ({"url": f"{site.url}@{other.host}"}, 400, "must not hold a user"),
        ({"token": {"file": "/etc/hostname"}}, 400, "only the config file"),
        ({"tls": {"ca": "/etc/hostname"}}, 400, "only the config file"),
        ({"headers": {"X": {"env": "HOME_SECRET"}}}, 400, "WEIR_SECRET_"),
        ({"token": {"env": "WEIR_SECRET_ABSENT"}}, 400, "is not set"),
    ]:
        assert reason in broker.request("PUT", "/sinks/x", hook | more, status=status).text
    broker.request(
        "PUT",
        "/sources/x",
        {"type": "mqtt", "url": f"mqtt://{other.host}", "topic": "t", "into": "s"},
        status=403,
    )
    broker.request("PUT", "/reasoners/x", {"from": "s", "rules": "/etc/hostname"}, status=400)
    broker.request("PUT", "/sinks/x", hook, status=201)
    broker.stop()
    broker.config = "streams: {s: {}}"
    broker.start()
    broker.publish("s", {"n": 1})
    assert "access.hosts" in wait_for(lambda: broker.sink("x").get("problem"))
    assert site.requests == other.requests == []


# ---- The config, and TLS


@pytest.mark.parametrize(
    ("access", "reason"),
    [
        ("{tokens: {a: hush}}", "needs its `secret`"),
        ("{tokens: {a: {secret: hush, read: s}}}", "{env: VARIABLE}"),
        ("{tokens: {a: {secret: {env: ROOT}}}}", "has no right"),
        ("{tokens: {a: {secret: {env: ROOT}, admin: true}}}", "a right is on a name"),
        ("{tokens: {a: {secret: {env: ROOT}, admin: s, key: k}}}", "cannot have `admin`"),
        ("{tokens: {a: {secret: {env: SHORT}, read: s}}}", "16 characters"),
        ("{tokens: {a: {secret: {env: ABSENT}, read: s}}}", "is not set"),
        (
            "{tokens: {a: {secret: {env: ROOT}, read: s}, b: {secret: {env: ROOT}, read: t}}}",
            "same secret",
        ),
        ('{hosts: ["http://example.org"]}', "write a host"),
        ('{tokens: {}}\nlisten: "0.0.0.0:0"', "only loopback"),
        ("{}\ntls: {cert: weir.yaml, key: weir.yaml}", "PEM"),
    ],
)
def test_bad_access_stops_the_start(tmp_path, access, reason):
    (tmp_path / "weir.yaml").write_text(f"access: {access}")
    error = weir(
        "serve",
        "-c",
        "weir.yaml",
        "--listen",
        "127.0.0.1:0",
        cwd=tmp_path,
        env=SECRETS | {"SHORT": "hush"},
        status=2,
    ).err
    assert reason in error and "hush" not in error and SECRETS["ROOT"] not in error


def test_with_tokens_any_address_and_host_will_do(user, tmp_path):
    user("ROOT")("GET", "/status", Host="weir.example.org", Origin="https://app.example.org")
    (tmp_path / "open.yaml").write_text(f'{CONFIG}listen: "0.0.0.0:7480"')
    weir("check", tmp_path / "open.yaml")


def test_tls_serves_requests_followers_the_commands_and_a_mirror(serve, certificates):
    broker = serve(
        f"{CONFIG}tls: {{cert: {certificates}/server.pem, key: {certificates}/server.key}}",
        env=SECRETS,
    )
    url, env = f"https://127.0.0.1:{broker.port}", {"WEIR_TOKEN": SECRETS["ROOT"]}
    assert "WEIR_CA_FILE" in weir("status", "--url", url, env=env, status=1).err
    trust = ssl.create_default_context(cafile=certificates / "server.pem")
    connection = http.client.HTTPSConnection(
        "127.0.0.1", broker.port, context=trust, timeout=PATIENCE
    )
    connection.request(
        "GET",
        "/streams/payroll/events",
        headers={"Accept": "text/event-stream", **User(broker, "ROOT").headers},
    )
    follower = connection.getresponse()
    env["WEIR_CA_FILE"] = str(certificates / "server.pem")
    for n in range(3):
        weir(
            "pub", "payroll", "--url", url, stdin={"id": "a", "n": n, "text": "x" * 100000}, env=env
        )
        assert (
            json.loads(next(line for line in follower if line.startswith(b"data: "))[6:])["data"][
                "n"
            ]
            == n
        )
    source = f'{{type: trs, url: "{url}/streams/payroll/trs", into: s, token: {{env: AUDITOR}}, tls: {{ca: {certificates}/server.pem}}}}'
    mirror = serve(f"streams: {{s: {{}}}}\nsources: {{x: {source}}}", env=SECRETS)
    assert wait_for(lambda: mirror.read("s"))[0]["key"] == f"{url}/streams/payroll/twins/a"
    stored = broker.messages.encode() + b"".join(
        path.read_bytes() for each in (broker, mirror) for path in each.data.iterdir()
    )
    assert b"secret-of" not in stored
