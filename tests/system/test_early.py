"""Subscriptions that fire on a part of an event, and the order that lets them fire soon."""

import pytest

import graphs
from harness import weir

CONFIG = """
streams: {s: {boundary: %s}}
subscriptions:
  soon: {from: s, where: "?root :alarm [:level ?n] FILTER(?n > 2)", early: true}
  whole: {from: s, where: "?root :alarm [:level ?n] FILTER(?n > 2)"}
  unchecked: {from: s, where: "?root :alarm [] FILTER NOT EXISTS { ?root :checked true }"}
"""
END = "<urn:weir:end> true ."
PIECES = {
    "header": ("<e> <urn:weir:tripleCount> 4 .", ""),
    "count:4": ("", ""),
    "separator": ("", f"<e> {END}"),
    "trailer": ("", f"<e> {END}"),
}


def marks(broker, name):
    return [event.get("partial", False) for event in broker.read(name)]


@pytest.mark.parametrize("boundary", PIECES)
def test_it_fires_once_as_soon_as_it_matches(serve, restart, boundary):
    broker = serve(CONFIG % repr(boundary))
    first, last = PIECES[boundary]
    for round_number in (1, 2):
        broker.publish("s", f"{first} <e> <alarm> _:a .")
        assert len(broker.read("soon")) == round_number - 1
        broker.publish("s", "_:a <level> 3 .")
        assert marks(broker, "soon") == [True] * round_number
        if round_number == 1:
            restart(broker)
        broker.publish("s", "<e> <note> 1 .")
        broker.publish("s", f"<e> <checked> true . {last}")
    assert (marks(broker, "soon"), marks(broker, "whole"), marks(broker, "unchecked")) == (
        [True] * 2,
        [False] * 2,
        [],
    )
    broker.publish("s", f"{first} <e> <alarm> [<level> 3]; <note> 1, 2 . {last}")
    assert marks(broker, "soon") == [True, True, False]


def test_events_that_interleave_fire_each_by_itself(serve):
    broker = serve(CONFIG % "trailer")
    for text in (
        "<e> <alarm> _:a . <f> <alarm> _:b .",
        "_:b <level> 5 .",
        f"<f> {END} _:a <level> 4 .",
        f"<e> {END}",
    ):
        broker.publish("s", text)
    assert [(event["key"][-1], event["partial"]) for event in broker.read("soon")] == [
        ("f", True),
        ("e", True),
    ]


def test_nothing_else_can_see_a_part(serve):
    broker = serve(CONFIG % "trailer")
    assert "is `early`" in broker.request("PUT", "/subscriptions/x", {"from": "soon"}, 400).text
    assert (
        "plain stream"
        in broker.request("PUT", "/subscriptions/x", {"from": "whole", "early": True}, 400).text
    )


@pytest.mark.parametrize("syntax", ["ntriples", "turtle"])
def test_convert_puts_first_what_a_subscription_needs(tmp_path, serve, syntax):
    broker = serve(CONFIG % "header")
    event = "<e> <a> 1; <b> [<c> 2]; <d> 3; <alarm> [<note> 4; <level> 5] ."
    words = [
        "-c",
        tmp_path / "weir.yaml",
        "--boundary",
        "message",
        "--output",
        syntax,
        "--output-boundary",
        "header",
    ]
    lines = weir("convert", *words, "--order-for", "soon", "-", stdin=event).out.splitlines()
    needed = 3 if syntax == "ntriples" else 2
    for count, line in enumerate(lines, 1):
        broker.publish("s", line)
        assert marks(broker, "soon") == [True] * (count >= needed)
    whole = broker.request("GET", "/streams/s/events?format=ntriples").text
    assert graphs.same(
        whole, "nt", weir("convert", "--output", "ntriples", "-", stdin=event).out, "nt"
    )
