"""SIGHUP."""

import shutil
import ssl
import threading

import pytest

from harness import wait_for

CONFIG = """
streams: {s: {key: id}}
subscriptions:
  warm: {from: s, if: temp > 8, notify: changes}
"""


def test_a_reload_applies_the_changes_and_keeps_all_else(serve, receive, restart):
    receiver = receive()
    broker = serve(CONFIG + "  old: {from: s}\n")
    broker.request("PUT", "/subscriptions/mine", {"from": "s"})
    broker.publish("s", {"id": "a", "temp": 9})
    warm, old = broker.follow("warm", "?after=now"), broker.follow("old", "?after=now")
    (broker.folder / "k.ttl").write_text("<urn:weir:data:a> a <x:Truck> .")
    broker.config = (
        CONFIG + "  trucks: {from: s, type: 'e:Truck'}\nprefixes: {e: 'x:'}\nknowledge: [k.ttl]\n"
    )
    broker.config += f"limits: {{triples: 3}}\nauto_create: true\nsinks: {{h: {{type: webhook, from: trucks, url: '{receiver.url}'}}}}"
    assert "no longer has the subscription `old`" in broker.reload()
    broker.publish("s", {"id": "a", "temp": 1, "n": 2})
    broker.publish("s", {"n": [1, 2, 3, 4]}, status=413)
    broker.publish("other", {})
    assert warm.next()["change"] == "exit"
    assert old.next()["status"] == 404
    assert wait_for(receiver.values) == [2]
    assert (broker.metric("reloads_total"), broker.metric("events_total", "mine")) == (1, 2)
    restart(broker)
    assert "afresh" not in broker.messages
    assert broker.values("trucks") == [2]


@pytest.mark.parametrize(
    ("ending", "complaint"),
    [
        ("  bad: {from: s, if: 'temp >'}", "weir.yaml:6:"),
        ("  bad: {from: s, area: Nowhere}", "weir.yaml:6:"),
        ("knowledge: [absent.ttl]", "absent.ttl"),
        ("sinks: {h: {type: webhook, from: absent, url: 'http://127.0.0.1:1'}}", "weir.yaml:6:"),
        (
            "sinks: {h: {type: webhook, from: s, url: 'http://127.0.0.1:1', token: {env: ABSENT}}}",
            "ABSENT",
        ),
        ("access: {tokens: {t: {secret: {env: ABSENT}, read: s}}}", "ABSENT"),
        ("listen: 127.0.0.1:1", "weir.yaml:6:1: this change of `listen` needs a restart"),
        ("name: other", "`name` needs a restart"),
        ("limits: {subscriptions: 1}", "`limits.subscriptions`"),
    ],
)
def test_a_bad_config_leaves_the_old_one_running(serve, ending, complaint):
    broker = serve(CONFIG)
    broker.publish("s", {"id": "a", "temp": 9})
    follower = broker.follow("warm", "?after=now")
    broker.config = CONFIG.replace("8", "0") + "  new: {from: s}\n" + ending
    told = broker.reload(succeeds=False)
    assert complaint in told
    assert "afresh" not in told
    broker.request("GET", "/subscriptions/new", status=404)
    broker.publish("s", {"id": "a", "temp": 1})
    assert follower.next()["change"] == "exit"
    assert (broker.metric("failed_reloads_total"), broker.metric("events_total", "s")) == (1, 2)


def test_with_no_config_it_says_so(serve):
    assert "no config" in serve().reload(succeeds=False)


def test_only_those_whose_token_has_changed_are_cut_off(serve):
    secrets = {name: f"{name}-0123456789abcdef" for name in ("KEPT", "GONE", "NARROWED")}
    tokens = "".join(
        f"    {name}: {{secret: {{env: {name}}}, read: '*', write: s}}\n" for name in secrets
    )
    broker = serve(f"{CONFIG}access:\n  tokens:\n{tokens}", env=secrets)
    as_ = {name: {"Authorization": f"Bearer {secret}"} for name, secret in secrets.items()}
    followers = {name: broker.follow("s", **headers) for name, headers in as_.items()}
    broker.config = broker.config.replace("NARROWED}, read: '*'", "NARROWED}, read: warm")
    broker.config = "\n".join(line for line in broker.config.split("\n") if "GONE" not in line)
    broker.reload()
    broker.publish("s", {"n": 0}, status=401, **as_["GONE"])
    broker.publish("s", {"n": 1}, **as_["NARROWED"])
    assert followers.pop("KEPT").next()["data"] == {"n": 1}
    assert [follower.next() for follower in followers.values()] == [None, None]


def test_a_host_that_leaves_the_list_is_left_at_once(serve, mosquitto):
    broker = serve(CONFIG + "access: {hosts: [127.0.0.1]}")
    broker.request(
        "PUT", "/sources/m", {"type": "mqtt", "url": mosquitto.url, "topic": "t", "into": "s"}
    )
    wait_for(lambda: broker.source("m")["up"])
    broker.config = CONFIG
    broker.reload()
    wait_for(lambda: "access.hosts" in broker.source("m").get("problem", ""))


def test_a_new_certificate_is_served_and_a_bad_one_is_not(serve, certificates, tmp_path):
    def install(certificate, key):
        shutil.copy(certificates / f"{certificate}.pem", tmp_path / "pem")
        shutil.copy(certificates / f"{key}.key", tmp_path / "key")

    def served():
        return ssl.get_server_certificate(("127.0.0.1", broker.port))

    install("server", "server")
    broker = serve(CONFIG + "tls: {cert: pem, key: key}")
    install("stranger", "server")
    assert "cannot serve TLS" in broker.reload(succeeds=False)
    assert served() == (certificates / "server.pem").read_text()
    install("stranger", "stranger")
    broker.reload()
    assert served() == (certificates / "stranger.pem").read_text()


@pytest.mark.threads
def test_queries_and_followers_go_on_through_reloads(serve):
    broker = serve(CONFIG + "prefixes: {e: 'x:0/'}")
    followers = [broker.follow("s") for _ in range(2)]
    broker.request(
        "POST", "/knowledge?default", "<x:a> <x:p> " + ",".join(map(str, range(200))) + " ."
    )
    is_done = threading.Event()
    answers = []

    def ask():
        while not is_done.is_set():
            query = "CONSTRUCT { e:a e:b 1 } WHERE { ?s ?p ?a, ?b }"
            answers.append(
                broker.request("POST", "/sparql", query, Content_Type="application/sparql-query")
            )

    asker = threading.Thread(target=ask)
    asker.start()
    for n in range(1, 10):
        broker.config = broker.config.replace(f"x:{n - 1}/", f"x:{n}/")
        broker.reload()
        broker.publish("s", f"<x:{n}/a> <x:p> 1 .")
        assert [follower.next()["data"]["@id"] for follower in followers] == ["e:a", "e:a"]
    is_done.set()
    asker.join()
    assert answers


@pytest.mark.parametrize(("config", "complaint"), [("", "is empty"), (CONFIG, "keep some tokens")])
def test_a_config_that_is_cut_short_opens_nothing(serve, config, complaint):
    access = "access: {tokens: {a: {secret: {env: TOKEN}, read: '*'}}}"
    broker = serve(CONFIG + access, env={"TOKEN": "t" * 16})
    broker.config = config
    assert complaint in broker.reload(succeeds=False)
    broker.request("GET", "/status", status=401)


def test_a_definition_that_outlives_the_config_is_said_to(serve):
    broker = serve(CONFIG + "  used: {from: s}\n  unused: {from: s}\n")
    broker.request("PUT", "/subscriptions/mine", {"from": "used"})
    broker.config = CONFIG
    said = broker.reload()
    assert "`used` stays" in said
    assert "`unused` stays" not in said
