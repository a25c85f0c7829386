"""From each protocol to each other, and into an outside RDF store."""

import collections
import itertools
import json
import re
import subprocess
from urllib.parse import quote

import pytest

import graphs
from harness import PATIENCE, wait_for
from peers import ActiveMq, Fuseki, Mosquitto
from test_traffic import BATCHES, checksum, config, expected, generate

PROTOCOLS = ["mqtt", "trs", "ldn"]


def report(n, temp):
    return f"""<urn:x:r{n}> a <urn:x:Report>; <urn:x:temp> {temp}; <urn:x:note> "é \\"q\\"\\n"@fr, "01"^^<urn:x:code>;
        <urn:x:at> [ <urn:x:n> 4.50; <urn:x:next> <urn:x:w#5> ] ."""


@pytest.mark.parametrize(("inward", "outward"), list(itertools.product(PROTOCOLS, PROTOCOLS)))
def test_an_event_goes_in_by_one_is_filtered_and_comes_out_of_another(
    serve, mosquitto, receive, inward, outward
):
    origin, inbox = (
        serve("streams: {s: {}}") if inward == "trs" else None,
        receive(answer=lambda _: 201),
    )
    sources = {
        "mqtt": f'{{in: {{type: mqtt, url: "{mosquitto.url}", topic: in, into: s}}}}',
        "trs": origin
        and f'{{in: {{type: trs, url: "{origin.url}/streams/s/trs", poll: 50ms, into: s}}}}',
    }
    sinks = {
        "mqtt": f'{{out: {{type: mqtt, url: "{mosquitto.url}", topic: out, format: turtle, from: warm}}}}',
        "ldn": f'{{out: {{type: ldn, inbox: "{inbox.url}", from: warm}}}}',
    }
    bridge = serve(f"""
streams: {{s: {{}}}}
subscriptions: {{warm: {{from: s, if: "<urn:x:temp> > 8"}}}}
sources: {sources.get(inward, "{}")}
sinks: {sinks.get(outward, "{}")}
""")
    device = mosquitto.client("out")
    wait_for(bridge.is_healthy)
    for text in [report(1, 3), report(2, 9)]:
        if inward == "mqtt":
            device.publish("in", text)
        else:
            (origin or bridge).request("POST", "/streams/s/inbox", text, Content_Type="text/turtle")
    wait_for(lambda: len(bridge.read("s")) == 2)
    if outward == "trs":
        hosts = f'access: {{hosts: ["127.0.0.1:{origin.port}"]}}' if origin else ""
        reader = serve(
            f'streams: {{s: {{}}}}\nsources: {{in: {{type: trs, url: "{bridge.url}/streams/warm/trs", into: s}}}}\n{hosts}'
        )
        (event,) = wait_for(lambda: reader.read("s"))
        assert event["key"].startswith((origin or bridge).url)
        got = json.dumps(event["data"]), "json-ld"
    else:
        assert bridge.drained("out")["delivered"] == 1
        got = (
            (device.next().payload.decode(), "turtle")
            if outward == "mqtt"
            else (inbox.posts[0].text, "json-ld")
        )
    assert graphs.same(*got, report(2, 9), "turtle")


@pytest.mark.bulk
def test_an_rdf_store_is_kept_current_with_twins(serve, start_peer):
    keys = [
        "a/b",
        "#+",
        "> } ; DROP ALL ; #",
        "q\"'",
        "two\r\nlines",
        "\\u0022 \\",
        "urn:x:whole",
        "\\\\U0000003E\x01",
    ]
    store = start_peer(Fuseki)
    broker = serve("streams: {fleet: {key: id}}")
    broker.publish("fleet", [{"id": key, "n": 1, "at": {"x": 1}} for key in [*keys, "gone"]])
    broker.stop()
    broker.config += f"""
subscriptions: {{warm: {{from: fleet, if: n > 1, notify: changes}}}}
sinks:
  all: {{type: sparql, url: "{store.url}", from: fleet}}
  some: {{type: sparql, url: "{store.url}", from: warm, graph: "urn:x:warm:{{key}}"}}
"""
    broker.start()

    def stored(start):
        broker.drained("all"), broker.drained("some")
        pattern = "?s <urn:weir:data:id> ?id; <urn:weir:data:n> ?n; <urn:weir:data:at> [ <urn:weir:data:x> ?x ]"
        return store.select(
            f'SELECT ?id ?n ?x {{ GRAPH ?g {{ {pattern} }} FILTER STRSTARTS(STR(?g), "{start}") }}'
        )

    assert stored("urn:weir:stream:fleet:") == sorted((key, "1", "1") for key in [*keys, "gone"])
    broker.publish("fleet", [{"id": key, "n": n} for key in keys for n in (2, 3)])
    broker.request("DELETE", "/streams/fleet/twins/gone")
    assert stored("urn:weir:stream:fleet:") == sorted((key, "3", "1") for key in keys)
    assert [row[0] for row in stored("urn:x:warm:")] == sorted(keys)
    broker.publish("fleet", {"id": keys[0], "n": 0})
    assert [row[0] for row in stored("urn:x:warm:")] == sorted(keys[1:])
    graph = f"urn:weir:stream:fleet:{quote(keys[2], safe='')}"
    assert store.select(f"SELECT (COUNT(*) AS ?n) {{ GRAPH <{graph}> {{ ?s ?p ?o }} }}") == [("4",)]
    assert broker.read("dead-letters") == []


def test_facts_are_added_in_batches_that_can_be_sent_twice(serve, receive):
    """The store is a second weir, which is sent each update twice."""
    store = serve()

    def relay(request):
        for _ in range(2):
            store.request(
                "POST", "/sparql", request.text, Content_Type=request.headers["Content-Type"]
            )
        return 204

    endpoint = receive(answer=relay)
    broker = serve(f"""
streams: {{fleet: {{key: id}}}}
reasoners: {{facts: {{from: fleet, inherit: false, text: "[(?x :at ?p), (?p :x ?n) -> (?p :seen ?n)]"}}}}
sinks: {{store: {{type: sparql, url: "{endpoint.url}", from: facts, batch: 40}}}}
""")
    broker.publish("fleet", [{"id": "a", "at": {"x": n}} for n in range(100)])
    assert (broker.drained("store")["delivered"], len(endpoint.posts)) == (100, 3)
    assert store.metric("knowledge_triples") == 100


@pytest.mark.bulk
@pytest.mark.parametrize("kind", [Mosquitto, ActiveMq])
def test_the_traffic_experiment_from_100_publishers_to_fuseki(serve, start_peer, tmp_path, kind):
    mqtt, store = start_peer(kind), start_peer(Fuseki)
    broker = serve(f"""{config(BATCHES)}
sources: {{taxis: {{type: mqtt, url: "{mqtt.url}", topic: "gps/+", into: gps}}}}
sinks: {{store: {{type: sparql, url: "{store.url}", from: traffic}}}}
""")
    by_taxi = collections.defaultdict(list)
    for line in generate(
        "--synthetic", "100000", "--vehicles", "100", "--seed", "1", "--format", "turtle"
    ).splitlines(keepends=True):
        by_taxi[re.search(rb"t:vehicle (\S+)", line)[1]].append(line)
    assert len(by_taxi) == 100
    wait_for(broker.is_healthy)
    publishers = []
    for number, lines in enumerate(by_taxi.values()):
        (tmp_path / f"taxi{number}").write_bytes(b"".join(lines))
        with (tmp_path / f"taxi{number}").open() as fixes:
            command = (
                f"mosquitto_pub -h 127.0.0.1 -p {mqtt.port} -i taxi{number} -t gps/{number} -q 1 -l"
            )
            publishers.append(subprocess.Popen(command.split(), stdin=fixes))
    assert [publisher.wait(PATIENCE) for publisher in publishers] == [0] * 100
    for count in range(20000, 100001, 20000):
        wait_for(lambda count=count: broker.source("taxis")["messages"] >= count)
    assert (broker.drained("store")["dead"], broker.metric("events_total", "gps")) == (0, 100000)
    facts = store.ask("CONSTRUCT WHERE { ?s ?p ?o }", "application/n-triples").splitlines()
    assert checksum(facts) == expected("simulation", BATCHES)
