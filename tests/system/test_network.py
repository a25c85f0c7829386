"""Subscriptions with `scope: network`, among real brokers."""

import itertools
import json

import pytest

from harness import fake_time, wait_for
from network import DATA, arrived, local_names
from sparql import update

PREFIXES = """
@prefix : <urn:weir:data:> . @prefix weir: <urn:weir:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""
PLACES = {"EB1": "seoul", "EB2": "seoul", "EB3": "busan", "EB4": "jeju-city", "EB5": "seogwipo", "EB6": "jeju"}  # fmt: skip
ARRIVALS = {"EB2": [1], "EB3": [1, 2], "EB4": [2], "EB5": [1, 2], "EB6": [5]}
ONTOLOGY = (
    PREFIXES
    + """
:korea rdfs:label "Korea" .
:seoul weir:locatedIn :korea . :busan rdfs:label "Busan"; weir:locatedIn :korea .
:jeju rdfs:label "Jeju area"; weir:locatedIn :korea .
:jeju-city weir:locatedIn :jeju . :seogwipo weir:locatedIn :jeju .
:arrival rdfs:label "arrival" . :storage rdfs:label "storage" .
:Truck rdfs:label "truck"; weir:tagFrom 1001; weir:tagTo 1999 .
"""
    + "".join(f":{broker} weir:locatedIn :{place} .\n" for broker, place in PLACES.items())
    + "".join(
        f':{broker} weir:hasReader :{broker}-R{n} . :{broker}-R{n} rdfs:label "R{n}"; '
        f"weir:action :{'arrival' if n in numbers else 'storage'} .\n"
        for broker, numbers in ARRIVALS.items()
        for n in range(1, 6)
    )
)
READS = "streams: {reads: {reader: reader, tag: tag}}\n"
TRUCKS = {"area": "Jeju area", "action": "arrival", "object": "truck"}


def load(broker, turtle):
    broker.request("POST", "/knowledge?default", turtle, Content_Type="text/turtle")


@pytest.fixture
def korea(network):
    """The paper's six brokers. EB1 reaches Jeju only by way of two that are not in it."""
    for name in PLACES:
        load(network.add(name, READS), ONTOLOGY)
    for near, far in ["12", "23", "43", "45", "46"]:
        network.link(f"EB{near}", f"EB{far}")
    network.join_up()
    return network


def line(network, *names, config="streams: {reads: {}}\n"):
    for name in names:
        network.add(name, config)
    for near, far in itertools.pairwise(names):
        network.link(near, far)
    network.join_up()
    return network.values()


def heard(broker, stream, count):
    events = arrived(broker, stream, count)
    return sorted(tuple(event["data"][key] for key in ("at", "reader", "tag")) for event in events)


def test_the_papers_example(korea):
    plan = korea.subscribe("EB1", "trucks", **TRUCKS)
    readers = ["EB4-R2", "EB5-R1", "EB5-R2", "EB6-R5"]
    assert local_names(plan["readers"]) == readers
    assert local_names(plan["brokers"]) == local_names(plan["forwarded"]) == ["EB4", "EB5", "EB6"]
    assert plan["tags"] == [{"from": 1001, "to": 1999}]
    assert plan["classes"] == [DATA + "Truck"]

    for name, broker in korea.items():
        tags = [7, 1000, 1001, 1500, 1999, 2000, 10010]
        reads = [{"at": name, "reader": f"R{n}", "tag": tag} for n in range(1, 6) for tag in tags]
        broker.publish("reads", reads)
    expected = [(*reader.split("-"), tag) for reader in readers for tag in (1001, 1500, 1999)]
    assert heard(korea["EB1"], "trucks", 12) == expected
    korea.fall_quiet()
    assert len(korea["EB1"].read("trucks")) == 12
    toward = {name: korea.view(name)["EB1"] for name in PLACES if name != "EB1"}
    assert {name: (each["subscriptions_held"], each["events_sent"]) for name, each in toward.items()} == {
        "EB2": (0, 0), "EB3": (0, 0), "EB4": (1, 3), "EB5": (1, 6), "EB6": (1, 3)
    }  # fmt: skip
    assert toward["EB5"]["hops"] == 4
    assert {event["data"]["at"] for event in korea["EB2"].read("reads")} == {"EB2"}

    added = PREFIXES + ':EB6 weir:hasReader :new . :new rdfs:label "R9"; weir:action :arrival .'
    for broker in korea.values():
        load(broker, added)
    korea["EB6"].publish("reads", {"at": "EB6", "reader": "r9", "tag": 1002})
    assert heard(korea["EB1"], "trucks", 13)[-1] == ("EB6", "r9", 1002)
    assert DATA + "new" in korea.plan("EB1", "trucks")["readers"]


def test_a_subscription_follows_a_broker_that_the_ontology_moves(korea):
    korea.subscribe("EB1", "trucks", **TRUCKS)
    for broker in korea.values():
        update(
            broker,
            "DELETE DATA { :EB5 weir:locatedIn :seogwipo }; INSERT DATA { :busan weir:locatedIn :jeju }",
        )
    assert local_names(korea.plan("EB1", "trucks")["forwarded"]) == ["EB3", "EB4", "EB6"]
    wait_for(lambda: korea.view("EB5")["EB1"]["subscriptions_held"] == 0)
    for name in ("EB5", "EB3"):
        korea[name].publish("reads", {"at": name, "reader": "R1", "tag": 1001})
    assert heard(korea["EB1"], "trucks", 1) == [("EB3", "R1", 1001)]
    assert korea.view("EB5")["EB1"]["events_sent"] == 0


def test_one_that_is_covered_is_sent_only_when_its_cover_is_withdrawn(korea):
    home = korea["EB1"]
    korea.subscribe("EB1", "everywhere", area="Korea")
    sent = korea.total("subscriptions_sent")
    plan = korea.subscribe("EB1", "trucks", **TRUCKS)
    assert plan["forwarded"] == []
    assert plan["covered"] == [{"broker": f"{DATA}EB{n}", "by": "everywhere"} for n in (4, 5, 6)]
    korea["EB4"].publish("reads", [{"at": "EB4", "reader": "R2", "tag": tag} for tag in (1, 1001)])
    assert len(arrived(home, "everywhere", 2)) == 2
    assert (korea.total("subscriptions_sent"), korea.total("events_sent")) == (sent, 2)

    home.request("DELETE", "/subscriptions/everywhere")
    korea["EB4"].publish("reads", {"at": "EB4", "reader": "R2", "tag": 1002})
    assert local_names(korea.plan("EB1", "trucks")["forwarded"]) == ["EB4", "EB5", "EB6"]
    assert [tag for _, _, tag in heard(home, "trucks", 2)] == [1001, 1002]
    wait_for(lambda: korea.total("subscriptions_held") == 3)
    home.request("DELETE", "/subscriptions/trucks")
    wait_for(lambda: korea.total("subscriptions_held") == 0)


def test_only_the_subscribers_broker_needs_the_ontology(network):
    home, site = line(network, "EB1", "EB5", config=READS)
    load(home, ONTOLOGY)
    plan = network.subscribe("EB1", "trucks", **TRUCKS)
    assert local_names(plan["unreachable"]) == ["EB4", "EB6"]
    reads = [("R3", 1001), ("R1", 7), (DATA + "EB5-R2", 1001), ("R1", "01002")]
    site.publish("reads", [{"at": "EB5", "reader": reader, "tag": tag} for reader, tag in reads])
    assert heard(home, "trucks", 2) == [("EB5", "R1", "01002"), ("EB5", DATA + "EB5-R2", 1001)]
    assert network.total("events_sent") == 2


def test_an_event_keeps_its_id_key_time_and_data(network):
    config = "streams: {reads: {key: id, time: ts}}\n"
    home, _, far = line(network, "a", "b", "c", config=config)
    network.subscribe("a", "warm", **{"if": "temp > 8"})
    far.publish("reads", [{"id": "t", "ts": 1.7e9 + n, "temp": n, "more": [1, 1]} for n in (8, 9)])
    home.publish("reads", {"id": "own", "temp": 10})
    by_key = {event["key"]: event for event in arrived(home, "warm", 2)}
    fields = ["id", "key", "time", "kind", "data"]
    assert [by_key["t"][name] for name in fields] == [far.read("reads")[1][name] for name in fields]
    assert [event["key"] for event in home.read("reads")] == ["own"]
    assert network.total("events_sent") == 1


def test_a_pattern_is_judged_where_the_twins_are(network):
    home, far = line(network, "a", "b", config="streams: {reads: {}, rooms: {key: id}}\n")
    where = "?root :room ?name GRAPH weir:knowledge { ?room :id ?name; :temp ?t FILTER(?t > 20) }"
    network.subscribe("a", "enriched", where=where, shape={"in": "?name", "temp": "?t"})
    network.subscribe("a", "all")
    far.publish("rooms", [{"id": "hot", "temp": 30}, {"id": "cool", "temp": 10}])
    far.publish("reads", [{"room": "cool"}, {"room": "hot"}])
    arrived(home, "all", 2)
    assert [event["data"] for event in home.read("enriched")] == [{"in": "hot", "temp": 30}]
    assert network.total("events_sent") == 2


def test_timers_and_changes_run_at_home(network):
    home, far = line(network, "a", "b", config="streams: {reads: {key: id}}\n")
    network.subscribe("a", "warm", **{"if": "temp > 8", "for": "200ms", "key": "t*"})
    far.publish("reads", [{"id": "t", "temp": 9}, {"id": "other", "temp": 9}])
    arrived(home, "warm", 1)
    far.publish("reads", {"id": "t", "temp": 1})
    assert [(each["key"], each["change"]) for each in arrived(home, "warm", 2)] == [("t", "enter"), ("t", "exit")]  # fmt: skip
    assert network.total("events_sent") == 2


def test_a_fence_travels(network):
    home, far = line(network, "a", "b", config="streams: {reads: {position: {x: x, y: y}}}\n")
    square = "POLYGON((0 0,4 0,4 4,0 4,0 0))"
    load(home, PREFIXES + f':yard rdfs:label "Yard"; <http://www.opengis.net/ont/geosparql#asWKT> "{square}" .')  # fmt: skip
    network.subscribe("a", "inside", area="yard")
    far.publish("reads", [{"x": x, "y": 1} for x in (9, 1)])
    (event,) = arrived(home, "inside", 1)
    assert (event["data"]["x"], event["area"], network.total("events_sent")) == (
        1,
        DATA + "yard",
        1,
    )


@pytest.mark.parametrize("victim", ["a", "b", "c", "cable"])
def test_nothing_is_lost_or_doubled_by_an_outage(network, victim, restart):
    home, _, far = line(network, "a", "b", "c")
    network.subscribe("a", "odd", **{"if": "odd"})
    numbers = itertools.count()

    def publish(count):
        far.publish(
            "reads", [{"n": n, "odd": n % 2 == 1} for n in itertools.islice(numbers, count)]
        )

    publish(3000)
    if victim == "cable":
        network.cables["b", "c"].cut()
        wait_for(lambda: network.plan("a", "odd")["unreachable"] == [DATA + "c"])
        publish(10)
        restart(home)
        network.cables["b", "c"].heal()
    else:
        restart(network[victim])
        publish(10)
    publish(10)
    arrived(home, "odd", 1510)
    assert home.values("odd") == list(range(1, 3020, 2))


def test_what_retention_took_during_an_outage_is_reported(network):
    home = network.add("a", "streams: {reads: {}}\n")
    far = network.add("b", "streams: {reads: {}}\nretain: {size: 1MB}\n")
    cable = network.link("a", "b")
    network.join_up()
    network.subscribe("a", "all")
    cable.cut()
    wait_for(lambda: not network.view("b")["a"]["up"])
    for n in range(40):
        far.publish("reads", {"n": n, "text": "x" * 100000})
        if n == 19:  # Retention drops whole segments.
            wait_for(lambda: far.metric("log_segments") > 1)
    wait_for(lambda: far.metric("expired_events_total"))
    cable.heal()
    wait_for(lambda: home.values("all")[-1:] == [39])
    assert network.view("a")["b"]["gaps"] == 1
    assert "have been missed" in json.dumps(home.read("rejects"))


def test_a_link_needs_a_token_with_all_rights(network):
    tokens = "{peer: {secret: {env: WEIR_SECRET_P}, read: '*', write: '*'}, narrow: {secret: {env: WEIR_SECRET_N}, read: reads, write: reads}}"
    secrets = {"WEIR_SECRET_P": "p" * 20, "WEIR_SECRET_N": "n" * 20}
    network.add("a", "streams: {reads: {}}\n", env=secrets)
    network.add("b", "streams: {reads: {}}\n", tokens, secrets)
    for token in [{}, {"token": {"env": "WEIR_SECRET_N"}}]:
        network.link("a", "b", **token)
        problem = wait_for(lambda: network.status("a")["peers"][0].get("problem"))
        assert ("403" if token else "401") in problem
        assert network.view("a") == {}
        network["a"].request("DELETE", "/peers/b")
        network.cables["a", "b"].close()
    network.link("a", "b", token={"env": "WEIR_SECRET_P"})
    wait_for(lambda: network.view("a").get("b", {}).get("up"))


def test_a_peer_that_is_no_other_weir_is_a_problem_that_is_shown(network, receive):
    broker = network.add("a")
    broker.request("PUT", "/peers/self", {"url": broker.url})
    broker.request("PUT", "/peers/web", {"url": receive().url})

    def problems():
        found = {each["name"]: each.get("problem") for each in network.status("a")["peers"]}
        return all(found.values()) and found

    assert "this broker itself" in wait_for(problems)["self"]
    assert "self" in broker.client("status").out
    broker.request("POST", "/links/x?wait=1", b"\x07\xff", status=400)
    broker.request("GET", "/links/x", status=404)


@pytest.mark.parametrize(
    "fields",
    [{"since": "start"}, {"early": True, "where": "?s ?p ?o"}],
    ids=["since", "early"],
)
def test_what_cannot_travel_is_refused(serve, fields):
    definition = {"from": "reads", "scope": "network", **fields}
    reply = serve(READS).request("PUT", "/subscriptions/x", definition, status=400)
    assert "scope" in reply.text


def test_an_event_that_was_on_two_streams_counts_once(network):
    config = "streams: {reads: {}}\nsubscriptions: {hot: {from: reads, if: 'n > 2'}}"
    home, far = line(network, "a", "b", config=config)
    network.subscribe("a", "both", **{"from": ["reads", "hot"]})
    network.subscribe("a", "only", **{"from": "hot"})
    far.publish("reads", [{"n": 5}, {"n": 1}])
    arrived(home, "both", 2)
    assert (home.values("both"), home.values("only")) == ([5, 1], [5])


def test_a_twin_that_moves_between_brokers_has_one_state(network, restart):
    home, far = line(network, "a", "b", config="streams: {reads: {key: id}}\n")
    network.subscribe("a", "warm", **{"if": "temp > 8 && door != 'gone'", "notify": "changes"})
    steps = [(home, {"temp": 2, "door": "shut"}), (far, {"temp": 9}), (home, {"door": "open"}), (far, {"door": "shut"}), (home, {"temp": 3})]  # fmt: skip
    for number, (broker, fields) in enumerate(steps):
        broker.publish("reads", {"id": "t", **fields})
        if broker is far:
            arrived(home, "reads:network", (number + 1) // 2)
        if number == 2:
            restart(home)
    told = [(each["change"], each["data"]["temp"]) for each in home.read("warm")]
    assert told == [("enter", 9), ("exit", 3)]
    assert home.client("query", "SELECT ?t { :t :temp ?t }", "--output", "csv").out.split() == [
        "t",
        "3",
    ]


def test_containing_needs_no_ontology_at_the_origin(network):
    home, far = line(network, "a", "b")
    load(home, PREFIXES + ":Laptop rdfs:subClassOf :Computer; weir:tagFrom 1; weir:tagTo 9 .")
    network.subscribe("a", "loaded", containing="computer")
    for tag in (10, 9):
        far.publish("reads", PREFIXES + f":truck weir:contains {tag} .", Content_Type="text/turtle")
    (event,) = arrived(home, "loaded", 1)
    assert event["data"]["weir:contains"] == 9
    assert "where it began" in home.client("why", "loaded", event["id"]).out


@pytest.mark.parametrize("change", ["edited", "stream removed"])
def test_events_that_wait_outlast_a_change_of_definitions(network, change):
    home, far = line(network, "a", "b", config="streams: {out: {}}\n")
    for broker in (home, far):
        broker.request("PUT", "/streams/reads", {})
    wait_for(lambda: network.subscribe("a", "trucks", type=":Truck")["forwarded"])
    network.cables["a", "b"].cut()
    wait_for(lambda: not network.view("b")["a"]["up"])
    far.publish("reads", "[] a <Truck> .\n" * 2500, "?boundary=line", Content_Type="text/turtle")
    if change == "edited":
        network.subscribe("a", "trucks", type=":Truck", to="out")
    else:
        far.request("DELETE", "/streams/reads")
    network.cables["a", "b"].heal()
    assert len(arrived(home, "trucks", 2500)) == 2500
    if change != "edited":
        wait_for(lambda: network.total("subscriptions_held") == 0)
        assert network.plan("a", "trucks")["lacking"] == [DATA + "b"]
    assert home.read("rejects") == []


def test_a_stream_that_publishing_makes_loses_no_first_event(network):
    home, far = network.add("a", "streams: {reads: {}}"), network.add("b", "auto_create: true")
    network.link("a", "b")
    network.join_up()
    network.subscribe("a", "all")
    far.publish("reads", {"n": 1})
    assert len(arrived(home, "all", 1)) == 1


def test_only_the_origins_stream_needs_a_position(network):
    home = network.add("a", "streams: {reads: {}}")
    far = network.add("b", "streams: {reads: {position: {x: x, y: y}}}")
    network.link("a", "b")
    network.join_up()
    load(home, PREFIXES + ':yard <http://www.opengis.net/ont/geosparql#asWKT> "POLYGON((0 0,4 0,4 4,0 0))" . :b weir:locatedIn :town .')  # fmt: skip
    network.subscribe("a", "inside", area=":yard")
    far.publish("reads", {"x": 3, "y": 1})
    assert len(arrived(home, "inside", 1)) == 1


@pytest.mark.bulk
def test_subscriptions_that_were_dropped_in_a_long_outage_are_reported(network):
    home, far = line(network, "a", "b")
    network.subscribe("a", "all")
    home.stop()
    far.stop()
    far.env |= fake_time(far.folder / "clock")
    far.start()
    (far.folder / "later").write_text("+8d")
    (far.folder / "later").rename(far.folder / "clock")
    wait_for(lambda: "subscriptions here are dropped" in far.messages)
    home.start()
    assert "have been missed" in json.dumps(arrived(home, "rejects", 1))
    network.plan("a", "all")
    far.publish("reads", {"n": 1})
    assert len(arrived(home, "all", 1)) == 1


def test_a_backtest_runs_beside_a_network_subscription(network):
    broker = network.add(
        "a", "streams: {reads: {}}\nsubscriptions: {x: {from: reads, scope: network}}"
    )
    broker.publish("reads", {"n": 1})
    (broker.folder / "next.yaml").write_text("streams: {reads: {}}\nsubscriptions: {x: {from: reads, scope: network, if: 'n > 1'}}")  # fmt: skip
    assert "lost" in broker.client("backtest", "-c", broker.folder / "next.yaml").out
