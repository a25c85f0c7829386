"""The lists of twins and of standings."""

import time
from datetime import datetime

import pytest

from harness import lines_of

CONFIG = """
streams:
  robots: {key: id, position: {x: x, y: y, frame: floor}}
  fleet: {key: id, time: ts, position: {lat: lat, lon: lon}}
subscriptions:
  warm: {from: fleet, if: temp > 8, for: 1h, clear: {for: 2h}}
  plain: {from: fleet}
  nearby: {from: robots, near: {each: all, within: 2}}
"""


def listed(broker, path):
    reply = broker.request("GET", path)
    return lines_of(reply.text), int(reply.headers["Weir-Total"])


def test_twins_are_listed_from_the_last_heard_with_their_positions(serve, restart):
    broker = serve(CONFIG)
    for event in [
        {"id": "a", "x": 1, "y": 2.5, "floor": 3},
        {"id": 'b"'},
        {"id": "c"},
        {"id": "a"},
    ]:
        broker.publish("robots", event)
    broker.request("DELETE", "/streams/robots/twins/c")
    broker.publish("fleet", {"id": "t", "ts": "2020-01-01T00:00:00Z", "lat": 65.1, "lon": -25.4})
    restart(broker)
    twins, total = listed(broker, "/streams/robots/twins")
    assert [twin.pop("time") and twin for twin in twins] == [
        {"key": "a", "x": 1, "y": 2.5, "frame": "3"},
        {"key": 'b"'},
    ]
    assert (total, listed(broker, "/streams/robots/twins?limit=1")[1]) == (2, 2)
    assert listed(broker, "/streams/fleet/twins")[0] == [
        {"key": "t", "time": "2020-01-01T00:00:00Z", "lat": 65.1, "lon": -25.4}
    ]


def test_standings_have_their_timers_and_the_open_ones_are_kept_first(serve, restart):
    broker = serve(CONFIG)
    for key, hour, temp in [("c", 0, 9), ("c", 2, 9), ("b", 0, 9), ("b", 2, 1), ("a", 0, 9), ("d", 0, 1)]:  # fmt: skip
        broker.publish("fleet", {"id": key, "ts": f"2020-01-01T0{hour}:00:00Z", "temp": temp})
    restart(broker)
    standings, total = listed(broker, "/subscriptions/warm/standings")
    assert [(each["key"], each["phase"], each.get("deadline")) for each in standings] == [
        ("a", "pending", "2020-01-01T01:00:00Z"),
        ("b", "clearing", "2020-01-01T04:00:00Z"),
        ("c", "entered", None),
    ]
    hours = [(datetime.fromisoformat(each["due"]).timestamp() - time.time()) / 3600 for each in standings[:2]]  # fmt: skip
    assert (total, hours) == (3, pytest.approx([1, 2], abs=0.1))
    assert listed(broker, "/subscriptions/warm/standings?limit=2") == (standings[1:], 3)


def test_the_timers_that_end_first_are_kept(serve):
    broker = serve("{streams: {s: {key: id}}, subscriptions: {quiet: {from: s, silent: 1h}}}")
    for keys in [["early", "again"], [f"k{i}" for i in range(30)], ["again"]]:
        broker.publish("s", [{"id": key} for key in keys])
        time.sleep(0.01)
    first, total = listed(broker, "/subscriptions/quiet/standings?limit=1")
    assert ([each["key"] for each in first], total) == (["early"], 32)
    most = listed(broker, "/subscriptions/quiet/standings?limit=31")[0]
    assert "again" not in [each["key"] for each in most]


def test_a_reader_of_the_subscription_learns_only_what_its_events_told(serve):
    tokens = """access:
      tokens: {all: {secret: {env: ALL}, admin: "*"}, some: {secret: {env: SOME}, read: warm}}
    """
    broker = serve(CONFIG + tokens, env={"ALL": "a" * 16, "SOME": "s" * 16})
    for key, hour, temp in [("b", 0, 9), ("b", 2, 1), ("a", 0, 9)]:
        event = {"id": key, "ts": f"2020-01-01T0{hour}:00:00Z", "temp": temp}
        broker.publish("fleet", event, Authorization="Bearer " + "a" * 16)
    reply = broker.request(
        "GET", "/subscriptions/warm/standings", Authorization="Bearer " + "s" * 16
    )
    assert (lines_of(reply.text), reply.headers["Weir-Total"]) == ([{"key": "b", "phase": "entered"}], "1")  # fmt: skip


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/streams/plain/twins", 400, "only a stream"),
        ("/streams/fleet/twins?limit=50001", 400, "from 1 to 50000"),
        ("/streams/flet/twins", 404, "did you mean `fleet`"),
        ("/subscriptions/plain/standings", 400, "sends no changes"),
        ("/subscriptions/nearby/standings", 400, "present=true"),
        ("/console/..%2Fapi%2Fopenapi.yaml", 404, "no such file"),
        ("/%zz", 404, "no such route"),
    ],
)
def test_mistakes(serve, path, status, words):
    assert words in serve(CONFIG).request("GET", path, status=status).json["detail"]
