"""Twins and windows that `expire`."""

import time

from harness import wait_for

CONFIG = """
streams: {s: {key: id, time: ts, expire: 60s}}
subscriptions: {warm: {from: s, if: temp > 8, notify: changes}}
"""
COUNTER = "reasoners: {r: {from: s, window: all, text: '[(?x ts ?t) countLiteralValues(?x ts ?c) -> (?x count ?c)]'%s}}"


def at(second, key="a", **fields):
    return {"id": key, "ts": 1_500_000_000 + second, **fields}


def test_a_silent_twin_is_deleted_on_time_and_ends_its_alerts(run):
    events = [at(0, temp=9), at(1, "b", temp=9), at(50), at(100, "c"), at(200, temp=1)]
    printed = run(CONFIG, events, "--print", "s", "--print", "warm").events
    assert [
        (e["stream"], e["key"], e.get("change", e["kind"]), e["time"][14:19]) for e in printed[5:]
    ] == [
        ("s", "b", "delete", "41:01"),
        ("warm", "b", "exit", "41:01"),
        ("s", "c", "update", "41:40"),
        ("s", "a", "delete", "41:50"),
        ("warm", "a", "exit", "41:50"),
        ("s", "c", "delete", "42:40"),
        ("s", "a", "update", "43:20"),
    ]


def test_an_idle_window_is_dropped(run):
    events = [at(0), at(50), at(100), at(161)]
    counts = run("streams: {s: {key: id, time: ts}}\n" + COUNTER % ", expire: 60s", events).events
    assert [event["data"]["count"] for event in counts] == [1, 2, 3, 1]


def test_a_broker_explains_it_and_does_not_count_its_downtime(serve, restart):
    broker = serve(CONFIG.replace("60s", "2s") + COUNTER % "")
    broker.publish("s", at(0, temp=9))
    restart(broker, pause=lambda: time.sleep(2.5))
    assert broker.metric("twins", "s") == 1
    wait_for(lambda: broker.metric("twins", "s") == broker.metric("windows", "r") == 0)
    ending = broker.read("s")[-1]
    assert (ending["kind"], ending["source"]) == ("delete", "s")
    assert "`expire`" in broker.client("why", "s", ending["id"]).out
    outcome = broker.client("backtest", "-c", broker.folder / "weir.yaml").out
    assert "gained" not in outcome or "0 gained" in outcome, outcome
