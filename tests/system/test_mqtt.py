"""MQTT sources and sinks, against Mosquitto."""

import json
import random
import socket
import subprocess
import threading
import time
from urllib.parse import unquote

import pytest
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

import graphs
from harness import wait_for, weir
from network import arrived
from peers import Mosquitto, Mqtt5Client, ReceiverProcess

VERSIONS = pytest.mark.parametrize("version", ["3.1.1", "5"])
PERSISTENT = (
    "allow_anonymous true\npersistence true\nautosave_interval 20\nautosave_on_changes true"
)
TRS = "@prefix trs: <http://open-services.net/ns/core/trs#> ."


def source(mqtt, stream="{key: id}", topic="in/#", more="", rest=""):
    return f"""
streams: {{fleet: {stream}}}
sources: {{field: {{type: mqtt, url: "{mqtt.url}", topic: {json.dumps(topic)}, into: fleet, {more}}}}}
{rest}
"""


def sink(mqtt, topic="out/{key}", more=""):
    return f"""
streams: {{fleet: {{key: id}}}}
sinks: {{out: {{type: mqtt, url: "{mqtt.url}", topic: "{topic}", from: fleet, {more}}}}}
"""


def listening(broker):
    wait_for(broker.is_healthy)
    return broker


# ---- Sources


@VERSIONS
def test_messages_in_any_format_arrive_and_bad_ones_are_rejected(serve, mosquitto, version):
    broker = listening(serve(source(mosquitto, more=f"version: {version}")))
    device = mosquitto.client()
    for body in [{"id": "a"}, '{"id": ', b"\xff\xfe\x00", "", '[] <id> "b" .', "id,n\nc,1\n"]:
        device.publish("in/1", body)
    assert [(event["key"], event["source"]) for event in arrived(broker, "fleet", 3)] == [
        (key, "field") for key in "abc"
    ]
    rejects = [event["data"] for event in broker.read("rejects")]
    assert [reject["topic"] for reject in rejects] == ["in/1"] * 3
    assert (rejects[0]["bytes"], rejects[0]["line"]) == ('{"id": ', 1)
    assert (broker.source("field")["messages"], broker.source("field")["rejected"]) == (6, 3)


def test_the_topic_fills_a_mapping_and_keeps_senders_parts_apart(serve, mosquitto):
    broker = listening(
        serve(
            source(mosquitto, '{mapping: {subject: "urn:truck:{topic.2}"}}', rest="")
            .replace("streams: {", "streams: {parts: {boundary: separator}, ")
            .replace(
                "sources: {",
                f'sources: {{split: {{type: mqtt, url: "{mosquitto.url}", topic: [p/1, p/2], into: parts}}, ',
            )
        )
    )
    device = mosquitto.client()
    device.publish("in/17", {"temp": 3})
    for topic, body in [
        ("p/1", "<a> <n> 1 ."),
        ("p/2", "<b> <n> 2; <urn:weir:end> true ."),
        ("p/1", "<a> <urn:weir:end> true ."),
    ]:
        device.publish(topic, body)
    assert arrived(broker, "fleet", 1)[0]["key"] == "urn:truck:17"
    assert [event["data"]["n"] for event in arrived(broker, "parts", 2)] == [2, 1]


def test_the_content_type_of_mqtt_5_counts(serve, mosquitto):
    broker = listening(serve(source(mosquitto, more="version: 5")))
    properties = Properties(PacketTypes.PUBLISH)
    properties.ContentType = "text/csv; charset=iso-8859-1"
    mosquitto.client(kind=Mqtt5Client).publish(
        "in/1", "id\nzo\xeb\n".encode("latin-1"), properties=properties
    )
    assert arrived(broker, "fleet", 1)[0]["key"] == "zoë"


@VERSIONS
def test_the_session_outlasts_weir_and_a_retained_message_comes_once(
    serve, mosquitto, restart, version
):
    device = mosquitto.client()
    device.publish("in/kept", {"n": 0}, retain=True)
    broker = listening(serve(source(mosquitto, more=f"version: {version}")))
    arrived(broker, "fleet", 1)
    commits = broker.metric("commits_total")
    wait_for(lambda: broker.metric("commits_total") > commits)  # It has caught up.
    broker.start = lambda start=broker.start: (device.publish("in/1", {"n": 1}), start())
    restart(broker)
    listening(broker)
    device.publish("in/1", {"n": 2})
    assert [event["data"]["n"] for event in arrived(broker, "fleet", 3)] == [0, 1, 2]
    assert broker.source("field")["repeated"] == 1


def test_a_topic_that_has_left_the_config_is_unsubscribed(serve, mosquitto):
    broker = listening(serve(source(mosquitto, topic=["a", "b"])))
    commits = broker.metric("commits_total")
    wait_for(lambda: broker.metric("commits_total") > commits)
    broker.stop()
    broker.config = source(mosquitto, topic=["b"])
    broker.start()
    listening(broker)
    device = mosquitto.client()
    device.publish("a", {"n": 1})
    device.publish("b", {"n": 2})
    assert [event["data"]["n"] for event in arrived(broker, "fleet", 1)] == [2]


@VERSIONS
def test_case_10_a_broker_that_forgets_the_session_is_subscribed_to_again(
    serve, mosquitto, version
):
    broker = listening(serve(source(mosquitto, more=f"version: {version}")))
    mosquitto.kill()
    wait_for(lambda: not broker.is_healthy())
    assert "`field` is not receiving" in broker.request("GET", "/healthz", status=503).text
    mosquitto.start()
    listening(broker)
    mosquitto.client().publish("in/1", {"n": 1})
    assert arrived(broker, "fleet", 1)[0]["data"] == {"n": 1}


class Tap:
    """Stands between weir and a broker. `watch` sees each packet, and may hold it."""

    def __init__(self, port, watch):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self.listener.getsockname()[1]}"
        self.watch = watch
        threading.Thread(target=self.connect, args=[port], daemon=True).start()

    def connect(self, port):
        with (
            self.listener,
            self.listener.accept()[0] as near,
            socket.create_connection(("127.0.0.1", port)) as far,
        ):
            threading.Thread(target=self.pump, args=[far, near], daemon=True).start()
            self.pump(near, far)

    def pump(self, inlet, outlet):
        with inlet.makefile("rb") as packets:
            while len(head := packets.read(2)) == 2:  # All are short here.
                packet = head + packets.read(head[1])
                self.watch({4: "PUBACK", 9: "SUBACK"}.get(head[0] >> 4))
                outlet.sendall(packet)


def test_case_10_it_is_not_healthy_until_the_subscription_is_confirmed(serve, mosquitto):
    asked, confirm = threading.Event(), threading.Event()
    broker = serve(
        source(Tap(mosquitto.port, lambda kind: kind == "SUBACK" and (asked.set(), confirm.wait())))
    )
    wait_for(asked.is_set)
    assert not broker.is_healthy()
    confirm.set()
    listening(broker)


def test_a_message_is_acknowledged_only_once_it_is_in_the_log(serve, mosquitto, tmp_path):
    logged = []

    def watch(kind):
        if kind == "PUBACK":
            logged.append(
                b"mark%d." % len(logged)
                in b"".join(path.read_bytes() for path in (tmp_path / "data").glob("*.log"))
            )

    listening(serve(source(Tap(mosquitto.port, watch))))
    device = mosquitto.client()
    for n in range(200):
        device.client.publish("in/1", json.dumps({"text": f"mark{n}."}), 1)
    wait_for(lambda: len(logged) == 200)
    assert all(logged)


def test_what_a_failed_write_has_lost_is_not_acknowledged(serve, mosquitto):
    broker = listening(serve(source(mosquitto, "{id: n}")))
    size = max(path.stat().st_size for path in broker.data.glob("*.log"))
    limit = ["prlimit", f"--pid={broker.process.pid}"]
    subprocess.run([*limit, f"--fsize={size + 4000}:"], check=True)
    device = mosquitto.client()
    for n in range(20):
        device.publish("in/1", {"n": n, "text": "x" * 1000})
    wait_for(lambda: broker.metric("disk_failures_total"))
    subprocess.run([*limit, "--fsize=unlimited:"], check=True)
    assert [event["data"]["n"] for event in arrived(broker, "fleet", 20)] == list(range(20))


@pytest.mark.bulk
@VERSIONS
def test_kills_at_random_moments_lose_nothing_that_the_broker_kept(serve, start_peer, version):
    """A second session is the witness of what Mosquitto has kept through its own kills."""
    chance = random.Random(version)
    mqtt, hook = start_peer(Mosquitto, PERSISTENT), start_peer(ReceiverProcess)
    rest = f'sinks: {{hook: {{type: webhook, url: "http://127.0.0.1:{hook.port}/", from: fleet, batch: 50}}}}'
    mqtt.client("in/#", name="witness").close()
    broker = listening(
        serve(source(mqtt, "{key: id, id: n}", more=f"version: {version}", rest=rest))
    )
    mqtt.stop()  # Both sessions are now on its disk.
    mqtt.start()
    device, done = mqtt.client(), threading.Event()

    def publish():
        for n in range(10**6):
            device.client.publish("in/1", json.dumps({"id": f"t{n % 7}", "n": n}), 1)
            if done.wait(0.002):
                return

    publisher = threading.Thread(target=publish)
    publisher.start()
    for victim in chance.sample([broker, mqtt, hook] * 6, 18):
        time.sleep(chance.uniform(0.05, 0.5))
        victim.kill()
        victim.start()
    done.set()
    publisher.join()
    wait_for(device.client.is_connected)
    device.publish("in/1", {"n": -1})
    witness, kept = mqtt.client("in/#", name="witness"), set()
    while -1 not in kept:
        kept.add(json.loads(witness.next().payload)["n"])
    assert len(kept) > 500
    taken = wait_for(lambda: kept <= set(values := broker.values("fleet")) and values)
    assert len(taken) == len(set(taken))
    assert broker.drained("hook")["dead"] == 0
    sent = [event["data"]["n"] for body in hook.bodies for event in json.loads(body)]
    assert list(dict.fromkeys(sent))[: len(taken)] == taken


def test_a_source_that_is_down_is_not_silence_and_holds_a_timer(serve, mosquitto):
    rest = """
subscriptions:
  quiet: {from: fleet, silent: 2s}
  warm: {from: fleet, if: temp > 8, for: 2s}
  apart: {from: depot, silent: 3s}
"""
    broker = listening(
        serve(source(mosquitto, rest=rest).replace("streams: {", "streams: {depot: {key: id}, "))
    )
    mosquitto.client().publish("in/1", {"id": "a", "temp": 9})
    arrived(broker, "fleet", 1)
    mosquitto.kill()
    broker.publish("depot", {"id": "d"})
    arrived(broker, "apart", 1)
    assert broker.read("quiet") == broker.read("warm") == []
    broker.kill()
    broker.start()
    assert broker.read("quiet") == broker.read("warm") == []
    mosquitto.start()
    warm, quiet = (arrived(broker, name, 1) for name in ("warm", "quiet"))
    assert [event["change"] for event in warm + quiet] == ["enter", "enter"]
    assert warm[0]["time"] < broker.read("apart")[0]["time"] < quiet[0]["time"]


# ---- Sinks


@VERSIONS
def test_case_12_a_burst_arrives_whole_and_in_order(serve, mosquitto, version):
    listener = mosquitto.client("out/#")
    broker = serve(sink(mosquitto, more=f"version: {version}"))
    broker.publish("fleet", [{"id": f"t{n % 3}", "n": n} for n in range(1500)])
    got = [listener.next() for _ in range(1500)]
    assert [json.loads(message.payload) for message in got] == broker.read("fleet")
    assert [message.topic for message in got[:3]] == ["out/t0", "out/t1", "out/t2"]
    assert broker.drained("out")["delivered"] == 1500


@pytest.mark.threads
def test_a_sink_waits_for_its_broker(serve, mosquitto):
    broker = serve(sink(mosquitto, more="retain: true, format: json"))
    broker.publish("fleet", {"id": "a", "n": 1})
    broker.drained("out")
    mosquitto.kill()
    broker.publish("fleet", {"id": "a", "n": 2})
    assert str(mosquitto.port) in wait_for(lambda: broker.sink("out").get("problem"))
    mosquitto.start()
    assert broker.drained("out")["up"] == 1
    assert json.loads(mosquitto.client("out/#").next().payload) == {"id": "a", "n": 2}


def test_a_key_stays_one_level_of_a_topic(serve, mosquitto):
    keys = ["a/b", "#", "+", "$SYS", "q\"'", "two\r\nlines", "%2F", "nul\0", "é \x85\ufffe", ".."]
    listener = mosquitto.client("+/out")
    broker = serve(sink(mosquitto, "{key}/out"))
    broker.publish("fleet", [*({"id": key} for key in keys), {"n": "no key"}])
    assert [unquote(listener.next().topic.split("/")[0]) for _ in keys] == keys
    assert broker.drained("out")["dead"] == 1
    assert "no key" in broker.read("dead-letters")[0]["reason"]


def test_each_watcher_has_its_topic(serve, mosquitto):
    listener = mosquitto.client("robots/b/near")
    broker = serve(f"""
streams: {{robots: {{key: id, position: {{x: x, y: y}}}}}}
subscriptions: {{near: {{from: robots, near: {{each: all, within: 2}}}}}}
sinks: {{out: {{type: mqtt, url: "{mosquitto.url}", topic: "robots/{{watcher}}/near", from: near}}}}
""")
    broker.publish("robots", [{"id": "a", "x": 0, "y": 0}, {"id": "b", "x": 1, "y": 0}])
    told = json.loads(listener.next().payload)
    assert (told["watcher"], told["key"], told["change"]) == ("b", "a", "enter")


def test_a_message_that_the_broker_refuses_is_a_dead_letter_alone(serve, start_peer):
    mqtt = start_peer(Mosquitto, "allow_anonymous true\nmax_packet_size 1000")
    listener = mqtt.client("out/#")
    broker = serve(sink(mqtt, more="version: 5"))
    broker.publish("fleet", [{"id": "a", "n": n, "text": "x" * 2000 * (n == 2)} for n in range(5)])
    assert [json.loads(listener.next().payload)["data"]["n"] for _ in range(4)] == [0, 1, 3, 4]
    assert broker.values("dead-letters") == [2]


def test_an_event_never_goes_back_to_the_topic_that_it_came_from(serve, mosquitto):
    rest = f'sinks: {{out: {{type: mqtt, url: "{mosquitto.url}", topic: "in/{{key}}", from: fleet, format: json}}}}'
    broker = listening(serve(source(mosquitto, rest=rest)))
    mosquitto.client().publish("in/a", {"id": "a"})
    arrived(broker, "fleet", 1)
    assert broker.drained("out")["skipped"] == 1
    broker.publish("fleet", {"id": "b"})
    assert [event["source"] for event in arrived(broker, "fleet", 3)] == ["field", "http", "field"]
    assert (broker.drained("out")["skipped"], broker.sink("out")["delivered"]) == (2, 1)


# ---- TRS over MQTT


def test_change_events_carry_their_resource_both_ways(serve, mosquitto):
    rest = f'sinks: {{out: {{type: mqtt, url: "{mosquitto.url}", topic: out, from: fleet, format: trs}}}}'
    broker = listening(serve(source(mosquitto, "{}", more="format: trs", rest=rest)))
    device = mosquitto.client("out")
    report = "<urn:x:r9> a <urn:x:Report>; <urn:x:at> [ <urn:x:n> 4 ] ."
    for body in [
        *[f"{TRS} <urn:x:e1> a trs:Creation; trs:changed <urn:x:r9>; trs:order 9 . {report}"] * 2,
        f"{TRS} <urn:x:e2> a trs:Modification; trs:changed <urn:x:r9>; trs:order 10 .",
        report,
        f"{TRS} <urn:x:e3> a trs:Deletion; trs:changed <urn:x:r9>; trs:order 11 .",
    ]:
        device.publish("in/1", body)
    assert [
        (event["id"], event["key"], event["kind"]) for event in arrived(broker, "fleet", 2)
    ] == [
        ("urn:x:e1", "urn:x:r9", "update"),
        ("urn:x:e3", "urn:x:r9", "delete"),
    ]
    reasons = broker.values("rejects", "reason")
    assert "only links to" in reasons[0] and "needs a trs:Creation" in reasons[1]
    for kind, rest in [("Modification", report), ("Deletion", "")]:
        text = device.next().payload.decode()
        ((name, order),) = graphs.parse(text, "turtle").query(
            "SELECT ?e ?n { ?e <http://open-services.net/ns/core/trs#order> ?n }"
        )
        assert graphs.same(
            text,
            "turtle",
            f"{TRS} <{name}> a trs:{kind}; trs:changed <urn:x:r9>; trs:order {order} . {rest}",
            "turtle",
        )


def test_a_resource_that_is_only_linked_is_fetched_from_allowed_hosts(serve, mosquitto, receive):
    site, other = receive(), receive()
    site.turtle("/r1", "<> <urn:x:n> 1 .")
    rest = f'access: {{hosts: ["{site.host}"]}}'
    broker = listening(serve(source(mosquitto, "{}", more="format: trs, fetch: true", rest=rest)))
    device = mosquitto.client()
    for n, url in enumerate([f"{other.url}/r1", f"{site.url}/gone", f"{site.url}/r1"]):
        device.publish(
            "in/1", f"{TRS} <urn:x:e{n}> a trs:Creation; trs:changed <{url}>; trs:order {n} ."
        )
    assert arrived(broker, "fleet", 1)[0]["data"] == {"@id": f"{site.url}/r1", "urn:x:n": 1}
    reasons = broker.values("rejects", "reason")
    assert "access.hosts" in reasons[0] and "answered 404" in reasons[1]
    assert other.requests == []


# ---- TLS and passwords


@pytest.mark.threads
def test_a_broker_stops_cleanly_while_its_connections_are_being_made(serve, mosquitto):
    remote = f'type: mqtt, url: "mqtts://127.0.0.1:{mosquitto.port}", into: s'
    sources = ", ".join(f"m{n}: {{{remote}, topic: t{n}}}" for n in range(6))
    broker = serve(f"streams: {{s: {{}}}}\nsources: {{{sources}}}")
    for _ in range(3):
        broker.stop()
        broker.start()


@VERSIONS
def test_tls_with_a_password_and_a_client_certificate(
    serve, start_peer, certificates, tmp_path, version
):
    subprocess.run(
        ["mosquitto_passwd", "-b", "-c", tmp_path / "users", "weir", "open sesame"], check=True
    )
    mqtt = start_peer(
        Mosquitto,
        f"password_file {tmp_path}/users\ncertfile {certificates}/server.pem\nkeyfile {certificates}/server.key\ncafile {certificates}/client.pem\nrequire_certificate true",
    )
    (tmp_path / "password").write_text("open sesame\n")

    def remote(password="{file: password}", ca="server", host="127.0.0.1"):
        tls = f"{{ca: {certificates}/{ca}.pem, cert: {certificates}/client.pem, key: {certificates}/client.key}}"
        return f'type: mqtt, url: "mqtts://{host}:{mqtt.port}", topic: t, version: {version}, username: weir, password: {password}, tls: {tls}'

    broker = serve(f"""
streams: {{sent: {{}}, back: {{}}}}
sinks: {{out: {{{remote()}, from: sent, format: json}}}}
sources:
  good: {{{remote()}, into: back}}
  wrong: {{{remote("{env: WRONG}")}, into: back}}
  distrustful: {{{remote(ca="stranger")}, into: back}}
  misnamed: {{{remote(host="localhost")}, into: back}}
""", env={"WRONG": "guesswork"})  # fmt: skip
    wait_for(lambda: broker.source("good")["up"])
    broker.publish("sent", [{"n": n, "text": "x" * 40000 * (n % 50 == 0)} for n in range(300)])
    assert [event["data"]["n"] for event in arrived(broker, "back", 300)] == list(range(300))
    problems = [
        wait_for(lambda name=name: broker.source(name).get("problem"))
        for name in ("wrong", "distrustful", "misnamed")
    ]
    assert (
        "not authori" in problems[0].lower()
        and "verify failed" in problems[1]
        and "host name" in problems[2]
    )
    shown = broker.messages + "".join(
        broker.request("GET", path).text for path in ("/sources", "/status")
    )
    stored = b"".join(path.read_bytes() for path in broker.data.iterdir())
    assert "sesame" not in shown and "guesswork" not in shown and b"sesame" not in stored


def test_a_link_that_keeps_failing_doubles_nothing_and_is_given_up(serve, mosquitto, receive):
    site = receive()
    site.turtle("/ok", "<> <urn:x:n> 1 .")
    site.pages["/bad"] = 500
    allowed = f'access: {{hosts: ["{site.host}"]}}'
    broker = listening(serve(source(mosquitto, "{}", more='fetch: ":href"', rest=allowed)))
    broker.stop()
    device = mosquitto.client()
    for path in ("ok", "gone", "bad", "ok"):
        device.publish("in/1", {"href": f"{site.url}/{path}"})
    broker.start()
    wait_for(lambda: broker.source("field")["messages"] >= 4)
    assert [each.path for each in site.requests] == ["/ok", "/gone", *["/bad"] * 8, "/ok"]
    assert (len(broker.read("fleet")), len(broker.read("rejects"))) == (2, 2)


def test_a_source_that_is_made_again_leaves_its_old_topic(serve, mosquitto):
    broker = serve(
        f'streams: {{a: {{}}, b: {{}}}}\naccess: {{hosts: ["127.0.0.1:{mosquitto.port}"]}}'
    )
    device = mosquitto.client()
    for name in "ab":
        fields = {"type": "mqtt", "url": mosquitto.url, "topic": name, "into": name}
        broker.request("PUT", "/sources/field", fields)
        listening(broker)
        time.sleep(1)  # It notes its topics once it has caught up.
        for topic in "ab":
            device.publish(topic, {"n": topic})
        wait_for(lambda name=name: name in broker.values(name))
        assert broker.values(name) == [name]
        broker.request("DELETE", "/sources/field")


def test_two_cannot_share_a_client_id(tmp_path):
    shared = 'type: mqtt, url: "mqtt://127.0.0.1:1", topic: t, client_id: weir'
    (tmp_path / "weir.yaml").write_text(
        f"streams: {{s: {{}}}}\nsources: {{a: {{{shared}, into: s}}}}\nsinks: {{b: {{{shared}, from: s}}}}"
    )
    assert "same `client_id`" in weir("check", tmp_path / "weir.yaml", status=2).err


@pytest.mark.parametrize("more", ["", ", state: all"])
def test_change_events_keep_a_keyed_copy_whole(serve, mosquitto, more):
    copy = listening(serve(source(mosquitto, topic="out/#", more="format: trs")))
    origin = serve(
        sink(mosquitto, more="format: trs").replace("key: id", f"key: id, time: ts{more}")
    )
    origin.publish(
        "fleet",
        [{"id": "t", "ts": 5, "a": 1}, {"id": "t", "ts": 6, "b": 2}, {"id": "t", "ts": 1, "b": 0}],
    )
    assert origin.drained("out")["skipped"] == 1
    arrived(copy, "fleet", 2)
    state = [
        graphs.fingerprint(
            each.request("GET", "/streams/fleet/twins/t", Accept="application/n-triples").text
        )
        for each in (origin, copy)
    ]
    assert state[0] == state[1]
    origin.request("DELETE", "/streams/fleet/twins/t")
    arrived(copy, "fleet", 3)
    copy.request("GET", "/streams/fleet/twins/t", status=404)
