"""RSP-QL: subscriptions with a `query` over windows."""

import json
import random
import subprocess
import time
from datetime import UTC, datetime

import pytest

from harness import PATIENCE, ROOT, wait_for
from sparql import short, update

START = 1_767_225_600  # 2026, in seconds


def config(query, more=""):
    return f"streams: {{s: {{key: id, time: ts}}, t: {{key: id, time: ts}}}}\nsubscriptions: {{q: {{query: {json.dumps(query)}}}{more}}}"


def over(window, head="SELECT ?v", pattern="?e :v ?v", tail=""):
    return f"{head} FROM NAMED WINDOW :w ON <s> [{window}] WHERE {{ WINDOW :w {{ {pattern} }} }} {tail}"


def readings(*times):
    return [{"id": "a", "ts": START + at, "v": at} for at in times]


def second(text):
    return round(datetime.fromisoformat(text).timestamp() - START, 3)


def summary(events):
    return [
        (
            second(event["window"]["from"]),
            second(event["time"]),
            [int(row["v"]["value"]) for row in event["bindings"]],
        )
        for event in events
    ]


def run_query(run, query, events, *words, **options):
    return run(config(query), events, "--into", "s", "--print", "q", *words, **options)


@pytest.mark.parametrize(
    "window", ["RANGE PT10S STEP PT5S", "RANGE 10000 STEP 5000", "range 10s step 5s"]
)
def test_every_window_is_reported_also_across_a_gap(run, window):
    done = run_query(run, over(window), readings(1, 5, 10, 11, 37))
    assert summary(done.events) == [
        (-5, 5, [1]),
        (0, 10, [1, 5]),
        (5, 15, [5, 10, 11]),
        (10, 20, [10, 11]),
        (15, 25, []),
        (20, 30, []),
        (25, 35, []),
    ]
    assert "--until" in done.err
    until = run_query(
        run, over(window), readings(1, 5, 10, 11, 37), "--until", "2026-01-01T00:00:45Z"
    )
    assert (summary(until.events)[7:], until.err) == ([(30, 40, [37]), (35, 45, [37])], "")


@pytest.mark.parametrize(
    ("head", "window", "expected"),
    [
        ("REGISTER IStream :o AS SELECT ?v", "RANGE PT4H STEP PT2H", [[1], [2, 3], [], [7]]),
        ("REGISTER DSTREAM :o AS SELECT ?v", "RANGE PT4H STEP PT2H", [[], [], [1], [2, 3]]),
        ("SELECT ?v", "RANGE PT1H STEP PT4H", [[3], [7]]),
        ("SELECT ?v", "ELEMENTS 2", [[1, 2], [3, 7]]),
        ("SELECT ?v", "ELEMENTS 3 STEP 1", [[1, 2, 3], [2, 3, 7], [3, 7, 8]]),
        ("SELECT ?v", "ELEMENTS 1 STEP 2", [[1], [3], [8]]),
    ],
    ids=range(6),
)  # fmt: skip
def test_operators_and_kinds_of_window_survive_restarts(serve, restart, head, window, expected):
    broker = serve(config(over(window, head)))
    for hour in (1, 2, 3, 7, 8):
        broker.publish("s", {"id": "a", "ts": START + hour * 3600, "v": hour})
        restart(broker)
    assert [rows for _, _, rows in summary(broker.read("q"))] == expected


def test_equal_readings_are_two_and_fields_stay_with_their_reading(run):
    query = over(
        "ELEMENTS 3",
        "SELECT ?e (SUM(?v * ?w) AS ?sum) (COUNT(*) AS ?n)",
        "?e :v ?v; :w ?w",
        "GROUP BY ?e",
    )
    events = [{"id": "a", "v": v, "w": w} for v, w in ((2, 1), (2, 1), ("3", 10))]
    assert run_query(run, query, events).events[0]["data"]["rows"] == [
        {"e": "urn:weir:data:a", "sum": 34, "n": 3}
    ]


def test_windows_join_one_another_and_the_knowledge_and_feed_subscriptions(serve):
    query = """SELECT ?depot (MAX(?v - ?u) AS ?gap)
        FROM NAMED WINDOW :a ON <s> [RANGE PT1H] FROM NAMED WINDOW :b ON STREAM <t> [RANGE PT2H STEP PT1H]
        { WINDOW :a { ?e :v ?v } WINDOW :b { ?e :limit ?u } ?e a :Car; :depot ?depot } GROUP BY ?depot"""
    broker = serve(config(query, ", wide: {from: q, if: 'rows.gap > 5'}"))
    update(
        broker,
        "INSERT DATA { :a a :Van; :depot :north . :Van rdfs:subClassOf :Car . :max rdfs:subPropertyOf :limit }",
    )
    broker.publish("t", {"id": "a", "ts": START, "max": 1})
    broker.publish("s", [*readings(3, 3600, 7200), {"id": "b", "ts": START + 10800}])
    assert [[short(row) for row in event["bindings"]] for event in broker.read("q")] == [
        [{"depot": "north", "gap": "2"}],
        [{"depot": "north", "gap": "3599"}],
        [],
    ]
    assert [second(event["time"]) for event in broker.read("wide")] == [7200]


def test_a_stream_that_falls_silent_has_its_windows_reported_once(serve, restart):
    broker = serve(config(over("RANGE 200ms", "SELECT (COUNT(*) AS ?v)")))
    broker.publish("s", readings(0, 0))
    wait_for(lambda: len(broker.read("q")) > 1)
    restart(broker)
    count = len(broker.read("q"))
    events = wait_for(lambda: len(seen := broker.read("q")) > count and seen)
    assert summary(events) == [(n / 5, (n + 1) / 5, [0 if n else 2]) for n in range(len(events))]


def test_what_misses_its_window_or_is_past_a_limit_is_told(run):
    done = run_query(run, over("RANGE 10s STEP 5s"), readings(1, 12, 9, 2, 20))
    assert summary(done.events)[2] == (5, 15, [9, 12])
    assert "too old for their window: 2" in done.err
    done = run(
        config(over("RANGE 1s")) + "\nlimits: {empty_windows: 50}",
        readings(0, 1000, 1001),
        "--into",
        "s",
        "--print",
        "q",
        status=1,
    )
    assert summary(done.events) == [(0, 1, [0]), (1, 2, []), (1000, 1001, [1000])]
    assert "998 more empty windows" in done.err


def test_a_window_waits_for_its_lateness(run):
    text = config(over("RANGE 10s")).replace("{query:", "{lateness: 5s, query:")
    done = run(text, readings(1, 12, 9, 15, 8), "--into", "s", "--print", "q")
    assert summary(done.events) == [(0, 10, [1, 9])]
    assert "too old for their window: 1" in done.err


def test_a_fast_clock_closes_no_window_ahead_of_time(serve):
    broker = serve(config(over("RANGE 20m STEP 1s", tail="ORDER BY ?v")))
    now = round(time.time()) - START
    broker.publish("s", [*readings(now + 3000), {"id": "b", "v": 1}])
    wait_for(lambda: any(rows == [1] for _, _, rows in summary(broker.read("q"))))
    assert summary(broker.read("q"))[-1][1] < now + 3000


def test_a_window_sees_the_twins_as_they_were_before_the_event_that_closes_it(run):
    query = "SELECT ?v FROM NAMED WINDOW :w ON <s> [RANGE 10s] { WINDOW :w { ?e :id [] } ?e :v ?v }"
    assert summary(run_query(run, query, readings(1, 11)).events) == [(0, 10, [1])]


def test_more_windows_than_one_step_may_close_are_all_reported(serve, restart):
    broker = serve(config(over("RANGE 1h")) + "\nlimits: {work: 2000}")
    broker.publish("s", readings(0, 200 * 3600))
    restart(broker)
    events = wait_for(lambda: len(seen := broker.read("q")) >= 200 and seen)
    assert [to for _, to, _ in summary(events)] == [3600 * n for n in range(1, 201)]


def test_numbers_in_quotes_are_ordered_as_numbers_and_lists_are_sorted(run):
    events = [{"id": "a", "v": v} for v in ("9", "10", "8")]
    ordered = run_query(run, over("ELEMENTS 3", tail="ORDER BY DESC(?v)"), events).events
    assert summary(ordered)[0][2] == [10, 9, 8]
    query = over("ELEMENTS 3", "SELECT (GROUP_CONCAT(?v) AS ?all)")
    listed = run_query(run, query, [{"id": "a", "v": v} for v in "bca"]).events
    assert listed[0]["data"]["rows"] == [{"all": "a b c"}]


def test_construct_makes_a_graph_of_each_window(run):
    events = run_query(
        run, over("ELEMENTS 2", "CONSTRUCT { ?e :had ?v }"), readings(1, 2), "--output", "ntriples"
    ).out
    assert sorted(line.split('"')[1] for line in events.splitlines()) == ["1", "2"]


@pytest.mark.parametrize(
    ("head", "pattern", "tail"),
    [
        ("?o ?robot", "?o x:robot ?robot", ""),
        ("?robot (AVG(?v) AS ?mean) (COUNT(?o) AS ?n) (MAX(?v) AS ?top)", "?o x:robot ?robot ; x:speed ?v", "GROUP BY ?robot"),
        ("?a ?b", "?a x:robot ?r ; x:speed ?v . ?b x:robot ?r ; x:speed ?w FILTER(?v > ?w + 5)", ""),
    ],
    ids=["rows", "aggregates", "join"],
)  # fmt: skip
@pytest.mark.parametrize(("size", "step"), [(10000, 5000), (4000, 4000)])
def test_results_equal_those_of_rsp_js(tmp_path, run, head, pattern, tail, size, step):
    query = f"PREFIX x: <urn:x:>\nREGISTER RStream <urn:x:out> AS\nSELECT {head}\nFROM NAMED WINDOW x:w ON STREAM x:s [RANGE {size} STEP {step}]\nWHERE {{\nWINDOW x:w {{ {pattern} }}\n}} {tail}"
    chance = random.Random(size)
    events = [
        {
            "time": START * 1000 + 700 * n + 1,
            "n": n,
            "robot": chance.randrange(3),
            "speed": chance.randrange(10),
        }
        for n in range(60)
    ]
    peer = subprocess.run(
        ["node", ROOT / "tests" / "peers" / "rsp.js", ROOT / "build" / "node"],
        input=json.dumps({"query": query, "events": events}), capture_output=True, text=True, timeout=PATIENCE, check=True, cwd=tmp_path,
    )  # fmt: skip
    lines = [
        f'<urn:x:o{each["n"]}> <urn:x:robot> <urn:x:r{each["robot"]}>; <urn:x:speed> {each["speed"]}; <ts> "{datetime.fromtimestamp(each["time"] / 1000, UTC).isoformat()}" .'
        for each in events
    ]
    ours = [
        [short(row) for row in event["bindings"]]
        for event in run_query(run, query, lines, "--boundary", "line").events
    ]

    def comparable(windows):
        def value(text):
            return text if text.startswith("urn:") else f"{float(text):.9g}"

        return [
            sorted(sorted((name, value(text)) for name, text in row.items()) for row in rows)
            for rows in windows
        ]

    assert comparable(ours) == comparable(json.loads(peer.stdout.splitlines()[-1]))
    assert sum(map(bool, ours)) > 4
