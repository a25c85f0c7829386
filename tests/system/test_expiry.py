"""Twins and windows that `expire`."""

import signal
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
    assert "warm: 0 gained, 0 lost, 2 the same" in outcome


def test_a_stall_is_not_silence(serve):
    broker = serve(CONFIG.replace("60s", "4s"))
    broker.publish("s", at(0))
    time.sleep(0.5)
    broker.process.send_signal(signal.SIGSTOP)
    time.sleep(4.5)
    broker.process.send_signal(signal.SIGCONT)
    broker.publish("s", at(0, "b"))
    assert [event["kind"] for event in broker.read("s")] == ["update", "update"]


def test_the_keys_that_a_reasoner_gives_end_too(serve, restart):
    broker = serve("""
        limits: {keys: 2}
        streams: {s: {state: none}}
        reasoners:
          r: {from: s, by: g, key: g, expire: 1s, text: "[(?x g ?g) -> (?x hot true)]"}
        subscriptions: {hot: {from: r, if: hot, notify: changes}}
    """)
    for groups in ["ab", "cd"]:
        broker.publish("s", [{"g": group} for group in groups], "?boundary=line")
        wait_for(lambda: broker.request("GET", "/subscriptions/hot/plan").json["open"] == 0)
        restart(broker)
    assert [(event["key"], event["change"]) for event in broker.read("hot")] == [
        (key, change) for keys in ["ab", "cd"] for change in ["enter", "exit"] for key in keys
    ]
    assert broker.read("rejects") == []
    ending = broker.read("r")[-1]
    assert ending["kind"] == "delete"
    assert "`expire`" in broker.client("why", "r", ending["id"]).out
