"""Write tests/data/format-N: a data folder by the weir at hand, and what must come of opening it.

Run it once for each new format. A folder that is there is never written again.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from harness import ROOT, Broker, lines_of, wait_for
from receiver import Receiver

# Times are in 1980 and timers run for decades, so that only the sequel's events set them off.
CONFIG = """
name: ":kept"
retain: {age: 36500d}
prefixes: {e: "http://example.org/"}
knowledge: [things.ttl]
streams:
  fleet: {key: id, time: ts, id: n, position: {x: x, y: y}, dedupe: {for: 36500d}, expire: 36500d}
  meters: {key: id, time: ts, state: all}
  parts: {format: turtle, boundary: "count:3", timeout: 36500d}
  packets: {format: en}
  reads: {format: epcis}
  bytes: {raw: true}
  bulk: {state: none}
reasoners:
  rise:
    from: fleet
    window: {size: 5, sliding: true}
    text: "[(?t temp ?a) (?t temp ?b) lessThan(?a, ?b) noValue(?t off 1) -> (?t rose ?b)]"
subscriptions:
  trucks: {from: fleet, type: "e:Vehicle", where: "?root :temp ?temp"}
  warm: {from: fleet, if: temp > 8, for: 15000d}
  quiet: {from: fleet, silent: 36500d}
  inside: {from: fleet, area: Yard, notify: changes}
  close: {from: fleet, near: {each: all, within: 3}}
  rising: {from: rise, notify: changes}
  sums:
    query: "SELECT (SUM(?v) AS ?sum) FROM NAMED WINDOW :w ON <meters> [RANGE 1000d] { WINDOW :w { ?m :v ?v } }"
sinks:
  hook: {type: webhook, from: bulk, url: "HOOK", retry: 36500d}
"""
KNOWLEDGE = """
@prefix e: <http://example.org/> . @prefix : <urn:weir:data:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix geo: <http://www.opengis.net/ont/geosparql#> .
e:Truck rdfs:subClassOf e:Vehicle . :a a e:Truck .
e:yard rdfs:label "Yard"; geo:hasGeometry [geo:asWKT "POLYGON((0 0,5 0,5 5,0 5,0 0))"^^geo:wktLiteral] .
"""
PACKED = {
    "@context": "https://ref.gs1.org/standards/epcis/epcis-context.jsonld",
    "type": "AggregationEvent",
    "eventTime": "1980-01-01T00:00:00Z",
    "eventTimeZoneOffset": "+00:00",
    "action": "ADD",
    "parentID": "urn:epc:id:sscc:0614141.1234567890",
    "childEPCs": ["urn:epc:id:sgtin:0614141.107346.2017"],
}


def fix(key, n, temp, x, year=1980):
    reading = {"id": key, "n": n, "ts": f"{year}-01-01T00:00:{n:02}Z", "temp": temp, "x": x, "y": 1}
    return ["POST", "/streams/fleet/events", reading]


def meter(value, year):
    return ["POST", "/streams/meters/events", {"id": "m", "ts": f"{year}-01-01", "v": value}]


BEFORE_SNAPSHOT = [
    fix("a", 1, 9, 1),
    fix("b", 2, 1, 2),
    fix("a", 3, 10, 2),
    fix("gone", 4, 1, 9),
    ["DELETE", "/streams/fleet/twins/gone", None],
    meter(1.50, 1980),
    ["POST", "/streams/parts/events", '<x:a> <x:p> "één"@nl, "01"^^<x:t>, _:b, 4 .'],
    ["POST", "/streams/packets/events", "[urn:uuid:7 = <x:Meter> <x:m{1}> <x:v> ?2]"],
    ["POST", "/streams/reads/events", PACKED],
    ["POST", "/streams/bytes/events", "\0 not JSON"],
    ["POST", "/streams/fleet/twins/a/inbox", {"do": "stop"}],
    [
        "PUT",
        "/subscriptions/first",
        {"from": "fleet", "shape": {"who": "?i"}, "where": "?root :id ?i"},
    ],
    ["PUT", "/contexts/x%3Acontext", {"@context": {"@vocab": "x:"}}],
    ["POST", "/knowledge", "<urn:weir:data:b> a <http://example.org/Truck> ."],
]
AFTER_SNAPSHOT = [
    fix("c", 5, 9, 8),
    fix("b", 6, 2, 3),
    meter(2, 1980),
    ["POST", "/streams/parts/events", "<x:a> <x:p> 5 ."],
    ["PUT", "/subscriptions/second", {"from": "fleet", "key": "b", "since": "start"}],
    ["PUT", "/subscriptions/third", {"from": "fleet"}],
    ["DELETE", "/subscriptions/third", None],
    ["POST", "/knowledge", "<urn:weir:data:c> a <http://example.org/Truck> ."],
]
SEQUEL = [
    fix("a", 1, 9, 1),  # a repeat
    fix("b", 7, 5, 7),
    fix("a", 8, 11, 7, 2025),
    fix("c", 9, 9, 8, 2025),
    meter(4, 1983),
    ["POST", "/streams/parts/events", "<x:a> <x:p> 6 ."],
    ["POST", "/streams/packets/events", "[urn:uuid:7 1 3]"],
]
FOLLOWED = [
    "fleet",
    "rise",
    "trucks",
    "warm",
    "quiet",
    "inside",
    "close",
    "rising",
    "sums",
    "first",
    "second",
    "parts",
    "packets",
]
UNFOLLOWED = ["meters", "reads", "bytes", "bulk", "fleet.commands", "rejects"]
ALL_QUADS = "/sparql?query=SELECT%20*%7BGRAPH%3Fg%7B%3Fs%3Fp%3Fo%7D%7D"


def read(broker, path):
    reply = broker.request("GET", path)
    if path.startswith("/sparql"):
        rows = reply.json["results"]["bindings"]
        return sorted(rows, key=lambda row: json.dumps(row, sort_keys=True))
    return lines_of(reply.text)


def play(broker, requests):
    for method, path, body in requests:
        broker.request(method, path, body)


def results_of(broker, requests, streams):
    """What the requests lead to, less all that hangs on when they are made."""
    cursor = broker.request("GET", "/status").json["cursor"]
    play(broker, requests)
    steady = ("key", "kind", "change", "watcher", "bindings", "window")
    return {
        stream: [
            {name: event[name] for name in steady if name in event}
            | ({} if stream == "parts" else {"data": event["data"]})
            for event in broker.read(stream, f"?after={cursor}")
        ]
        for stream in streams
    }


def fill(broker, hook):
    """Leave a file of every kind, and a log that goes on after the snapshot."""
    config = CONFIG.replace("HOOK", hook)
    broker.config = config.replace("age: 36500d", "size: 1KB")
    broker.start()
    for n in range(2):
        broker.publish("bulk", {"n": n, "padding": "x" * 2200})
        wait_for(lambda: broker.metric("log_bytes") < 4096 or broker.metric("log_segments") > 1)
    wait_for(lambda: list(broker.data.glob("*.spill")))
    broker.stop()
    broker.config = config
    broker.start()
    play(broker, BEFORE_SNAPSHOT)
    broker.stop()
    broker.start()
    play(broker, AFTER_SNAPSHOT)
    broker.kill()


def main():
    target = ROOT / "tests" / "data" / f"format-{sys.argv[1]}"
    receiver = Receiver(lambda _: 503)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "things.ttl").write_text(KNOWLEDGE)
        broker = Broker(Path(folder), None)
        fill(broker, receiver.url)
        shutil.copytree(broker.data, target / "data")
        broker.start()
        paths = [f"/streams/{name}/events" for name in FOLLOWED + UNFOLLOWED]
        paths += ["/streams", "/subscriptions", "/reasoners", "/contexts/x%3Acontext", ALL_QUADS]
        expected = {
            "replies": {path: read(broker, path) for path in paths},
            "undelivered": [0, 1],
            "sequel": SEQUEL,
            "results": results_of(broker, SEQUEL, FOLLOWED),
        }
        broker.stop()
    receiver.close()
    (target / "weir.yaml").write_text(CONFIG.lstrip())
    (target / "things.ttl").write_text(KNOWLEDGE)
    (target / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
