"""Neighbours, against a model that measures every pair."""

import csv
import functools
import gzip
import json
import math
import random
from datetime import datetime

import pytest

from harness import wait_for, weir

START = 1_772_359_200
ROBOTS = "streams: {s: {key: id, time: t, position: {x: x, y: y, frame: floor}}}\n"


def config(near, more="", streams=ROBOTS):
    return f"{streams}subscriptions:\n  n: {{from: s, near: {{{near}}}{more}}}\n"


def at(key, x, y, t=0, **more):
    return {"id": key, "x": x, "y": y, "t": START + t, **more}


def told(events):
    return [(event["watcher"], event["change"], event["key"]) for event in events]


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def chebyshev(a, b):
    return max(abs(a[0] - b[0]), abs(a[1] - b[1]))


@functools.lru_cache(4096)
def vector(point):
    x, y = map(math.radians, point)
    return math.cos(y) * math.cos(x), math.cos(y) * math.sin(x), math.sin(y)


def geodesic(a, b):
    """By the chord between two vectors, which is not how weir does it."""
    return 2 * 6_371_008.8 * math.asin(math.dist(vector(a), vector(b)) / 2)


class AllPairs:
    """Keeps the set of pairs, and compares every other twin with the one that has changed."""

    def __init__(self, measure, within, expire=None, watches=lambda key: True):
        self.measure, self.within, self.expire, self.watches = measure, within, expire, watches
        self.places, self.heard, self.pairs, self.sent = {}, {}, set(), []

    def judge(self, key, time):
        for other in self.places:
            if other == key:
                continue
            (a, frame), (b, other_frame) = self.places[key], self.places[other]
            distance = round(self.measure(a, b), 6)
            is_near = frame == other_frame and distance <= self.within
            if not is_near and (key, other) not in self.pairs and (other, key) not in self.pairs:
                continue
            for pair in (other, key), (key, other):
                holds = is_near and self.watches(pair[0]) and pair[1] in self.heard
                if holds != (pair in self.pairs):
                    self.pairs ^= {pair}
                    self.sent.append(
                        (time, *pair, "enter" if holds else "exit", distance if holds else 0)
                    )
                elif holds and pair[1] == key:
                    self.sent.append((time, *pair, "update", distance))

    def take(self, key, time, point, frame=None):
        self.advance(time, False)
        self.places[key], self.heard[key] = (point, frame), time
        self.judge(key, time)

    def advance(self, time, is_final):
        for key, heard in list(self.heard.items()) if self.expire else ():
            if heard + self.expire < time + is_final:
                del self.heard[key]
                self.judge(key, heard + self.expire)

    def check(self, events):
        got = sorted(
            (
                seconds(e["time"]),
                e["watcher"],
                e["key"],
                e["change"],
                0 if e["change"] == "exit" else e["distance"],
            )
            for e in events
        )
        wanted = sorted(self.sent)
        assert [row[:4] for row in got] == [row[:4] for row in wanted]
        assert max(abs(a[4] - b[4]) for a, b in zip(got, wanted, strict=True)) < 1e-4
        assert len({event["id"] for event in events}) == len(events)


def test_an_inner_robot_of_the_lattice_reaches_48_others(run):
    fleet = [at(f"r{x}-{y}", x, y) for x in range(0, 30, 2) for y in range(0, 30, 2)]
    near = config("each: all, within: 6, metric: chebyshev")
    events = [
        e for e in run(near, [*fleet, at("r14-14", 14, 14, 1)]).events if e["data"]["t"] > START
    ]
    assert len(events) == len({event["watcher"] for event in events}) == 48
    assert {(event["key"], event["change"]) for event in events} == {("r14-14", "update")}


def walk(seed, count, steps):
    chance = random.Random(seed)
    places = {f"r{n}": [chance.randrange(30), chance.randrange(30), 0] for n in range(count)}
    for step in range(steps):
        key = chance.choice(list(places))
        place = places[key]
        place[chance.randrange(2)] += chance.choice([-1, 0, 1, 0.5, chance.randrange(-9, 9)])
        place[2] ^= chance.random() < 0.05
        yield at(key, *place[:2], step // 3, floor=place[2])


@pytest.mark.parametrize("seed", range(8))
def test_random_walks_equal_all_pairs(run, tmp_path, seed):
    metric, measure = [("chebyshev", chebyshev), ("euclidean", math.dist)][seed % 2]
    expire = 20 if seed & 2 else None
    (tmp_path / "k.ttl").write_text("".join(f"<r{n}> a <Robot> ." for n in range(0, 40, 2)))
    model = AllPairs(measure, 6, expire, lambda key: not seed & 4 or int(key[1:]) % 2 == 0)
    moves = list(walk(seed, 40, 1200))
    for move in moves:
        model.take(move["id"], move["t"], (move["x"], move["y"]), move["floor"])
    model.advance(moves[-1]["t"], True)
    near = f"each: {'Robot' if seed & 4 else 'all'}, within: 6, metric: {metric}"
    near += ", expire: 20s" if expire else ""
    model.check(run("knowledge: k.ttl\n" + config(near), moves).events)


@pytest.mark.bulk
def test_the_austin_buses_equal_all_pairs(run, test_data):
    text = gzip.decompress((test_data / "gps" / "austin-fixes.csv.gz").read_bytes()).decode()
    model = AllPairs(geodesic, 200, 300)
    for row in csv.DictReader(text.splitlines()):
        model.take(row["vehicle"], seconds(row["time"]), (float(row["lon"]), float(row["lat"])))
    model.advance(seconds(row["time"]), True)
    streams = (
        "streams: {s: {key: vehicle, time: time, format: csv, position: {lat: lat, lon: lon}}}\n"
    )
    model.check(run(config("each: all, within: 200m, expire: 5m", streams=streams), text).events)
    assert len(model.sent) > 50_000


def test_shared_and_single_notifications_are_the_same(run):
    """A reader of the subscription makes each notification an event of its own."""
    crowd = [at(f"r{n}", n % 3, 0, n) for n in range(70)] + [at("r0", 1, 1, 99)]
    near = config("each: all, zones: {red: 1, yellow: 6}")
    shared = run(near, crowd).events
    assert shared == run(near + "  copy: {from: n}", crowd, "--print", "n").events
    assert len(shared) == 70 * 69 + 69


def test_zones_frames_and_a_parked_robot(run):
    moves = [
        at("parked", 0, 0),
        at("a", 9, 0, 1),
        at("a", 6, 0, 2),
        at("a", 1, 0, 3),
        {"id": "a", "floor": 2, "t": START + 4},
    ]
    near = "of: a, metric: chebyshev, zones: {yellow: 6, red: 1}"
    events = run(config(near), moves).events
    assert [(e["change"], e.get("zone"), e.get("distance")) for e in events] == [
        ("enter", "yellow", 6),
        ("exit", None, None),
    ]
    assert events[0]["data"] == moves[0]
    zones = [event.get("zone") for event in run(config(near + ", rezone: true"), moves).events]
    assert zones == ["yellow", "red", None]


def test_conditions_say_who_is_seen_and_changes_leave_updates_out(run):
    moves = [at("a", 0, 0), at("b", 1, 0, 1, on=1), at("b", 2, 0, 2), at("b", 2, 0, 3, on=0)]
    events = run(config("each: all, within: 6", ", if: on = 1, notify: changes"), moves).events
    assert told(events) == [("a", "enter", "b"), ("a", "exit", "b")]


def test_a_crowd_past_the_limit_is_reported(run):
    result = run(
        "limits: {neighbours: 2}\n" + config("each: all, within: 6"),
        [at(k, 0, 0) for k in "abcd"],
        status=1,
    )
    assert "d" not in {event["key"] for event in result.events}
    assert "limits.neighbours" in result.err


def test_a_deleted_twin_exits_and_a_restart_repeats_nothing(serve, restart):
    broker = serve(config("each: all, within: 6"))
    broker.publish("s", [at("a", 0, 0), at("b", 1, 0), at("c", 2, 0)])
    before = broker.read("n")
    restart(broker)
    assert broker.read("n") == before
    broker.request("DELETE", "/streams/s/twins/b")
    after = broker.read("n", f"?after={before[-1]['cursor']}")
    assert sorted(told(after)) == [
        ("a", "exit", "b"),
        ("b", "exit", "a"),
        ("b", "exit", "c"),
        ("c", "exit", "b"),
    ]


def test_a_watchers_feed_is_its_part_of_the_stream(serve, restart):
    broker = serve(config("each: all, within: 6") + "  exits: {from: n, if: x > 10}")
    plain = serve(config("each: all, within: 6"))
    for each in broker, plain:
        each.publish("s", list(walk(1, 20, 300)))
        restart(each)
    for each, stream in (broker, "n"), (broker, "exits"), (plain, "n"):
        own = [event for event in each.read(stream) if event["watcher"] == "r3"]
        assert len(own) > 6
        assert each.read(stream, "?watcher=r3") == own
        assert each.read(stream, f"?watcher=r3&limit=3&after={own[2]['cursor']}") == own[3:6]
    assert "no watchers" in plain.request("GET", "/streams/s/events?watcher=r3", status=400).text


def test_a_follower_starts_with_its_present_neighbours(serve):
    broker = serve(config("each: all, within: 6"))
    broker.publish(
        "s", [at("a", 0, 0), at("b", 1, 0), at("c", 2, 0), at("c", 20, 0, 1), at("d", 3, 4)]
    )
    follower = broker.follow("n", "?watcher=a&present=true")
    broker.publish("s", [at("c", 21, 0, 2), at("b", 9, 0, 2)])
    assert told([follower.next() for _ in range(3)]) == [
        ("a", "enter", "b"),
        ("a", "enter", "d"),
        ("a", "exit", "b"),
    ]
    follower.close()
    present = broker.client("tail", "n", "--watcher", "a", "--present", "--no-follow").events
    assert [(event["key"], event["distance"]) for event in present] == [("d", 5)]
    assert (
        "needs the `watcher`"
        in broker.request("GET", "/streams/n/events?present=true", status=400).text
    )


def test_a_silent_twin_expires_in_the_broker(serve):
    broker = serve(config("of: a, within: 6, expire: 300ms"))
    broker.publish("s", [{"id": key, "x": 0, "y": 0} for key in "ab"])
    wait_for(lambda: len(broker.read("n")) == 2)
    broker.publish("s", {"id": "b"})
    assert [event["change"] for event in broker.read("n")][:3] == ["enter", "exit", "enter"]


def test_a_geodesic_radius_agrees_with_sparql(serve):
    """One is 125 m due west at latitude 52.8, one is outside, and one has no position."""
    west = 125 / (6_371_008.8 * math.cos(math.radians(52.8))) * 180 / math.pi
    streams = "streams: {s: {key: id, position: {lat: lat, lon: lon}}}\n"
    broker = serve(config("of: home, within: 200, metric: geodesic", streams=streams))
    twins = {"home": 0, "near": west, "far": 2 * west}
    broker.publish(
        "s", [{"id": k, "lat": 52.8, "lon": 4 - d} for k, d in twins.items()] + [{"id": "lost"}]
    )
    (event,) = broker.read("n")
    assert (event["key"], round(event["distance"], 3)) == ("near", 125)
    query = """SELECT ?id ?d { ?t :id ?id OPTIONAL { ?t :lat ?lat; :lon ?lon }
        BIND (geof:distance(weir:point(?lon, ?lat), "POINT(4 52.8)"^^geo:wktLiteral, uom:metre) AS ?d)
        FILTER (?d <= 200 && ?id != "home") }"""
    (row,) = broker.request("POST", "/sparql", query, Content_Type="application/sparql-query").json[
        "results"
    ]["bindings"]
    assert (row["id"]["value"], float(row["d"]["value"])) == ("near", event["distance"])


def test_robots_hear_of_others_on_their_waypoints(serve):
    where = (
        "?root :cell ?c . GRAPH weir:knowledge { ?other :waypoints ?c } FILTER (?other != ?twin)"
    )
    broker = serve(
        json.dumps(
            {
                "streams": {"s": {"key": "id"}},
                "subscriptions": {"n": {"from": "s", "where": where, "watcher": "?other"}},
            }
        )
    )
    broker.publish(
        "s",
        [
            {"id": "b", "cell": 5},
            {"id": "a", "cell": 1, "waypoints": [4, 5]},
            {"id": "a", "waypoints": [7]},
            {"id": "b", "cell": 7},
        ],
    )
    assert told(broker.read("n", "?watcher=a")) == [
        ("a", "enter", "b"),
        ("a", "exit", "b"),
        ("a", "enter", "b"),
    ]


@pytest.mark.parametrize(
    ("near", "more", "message"),
    [
        ("within: 6", "", "who is told"),
        ("each: all", "", "needs `within`"),
        ("each: all, within: -1", "", "must be a distance"),
        ("each: all, within: 6, zones: {red: 7}", "", "beyond `within`"),
        ("each: all, within: 6, metric: geodesic", "", "in degrees"),
        ("each: all, withn: 6", "", "did you mean `within`"),
        ("each: all, within: 6", ", for: 1s", "cannot go with `near`"),
        ("each: all, within: 6", ", since: start", "backtest"),
    ],
)
def test_a_bad_near_is_refused_with_its_place(tmp_path, near, more, message):
    (tmp_path / "c.yaml").write_text(config(near, more))
    error = weir("check", "c.yaml", status=2, cwd=tmp_path).err
    assert error.startswith("c.yaml:3:") and message in error


def test_what_cannot_be_asked_of_its_notifications_is_said(run):
    near = config("each: all, zones: {red: 1}")
    assert "about pairs" in run(near + "  long: {from: n, for: 1s}", "", status=2).err
    assert "conditions cannot read" in run(near + "  red: {from: n, if: zone = 'red'}", "").err
