"""Where events end: read and written, in files and across messages, and what if they never do."""

import gzip
import random

import pytest

import graphs
from harness import wait_for, weir

CUTTING = ["subject", "count:4", "header", "separator", "trailer"]
FORMATS = ["turtle", "trig", "n3", "ntriples", "nquads", "jsonld", "rdfxml", "en"]
END = "<urn:weir:end> true ."


def make_event(dice, number, size):
    """Triples, one a line, with nested blank nodes."""
    nodes, lines = [f"<x:e{number}>"], []
    for index in range(size):
        subject = dice.choice(nodes)
        value = dice.choice([f'"{number} ]\\n\\"é"', f'"{number}"^^<x:t>', '"a"@en', "<x:shared>"])
        if dice.random() < 0.3:
            nodes.append(value := f"_:b{number}x{index}")
        lines.append(f"{subject} <x:p{index}> {value} .")
    return lines


def make_events(boundary, count=30):
    dice = random.Random(boundary)
    return [
        make_event(dice, number, 4 if boundary == "count:4" else dice.randint(1, 8))
        for number in range(count)
    ]


def marked(lines, boundary):
    root = lines[0].split()[0]
    if boundary == "header":
        return [f"{root} <urn:weir:tripleCount> {len(lines)} .", *lines]
    return [*lines, f"{root} {END}"] if boundary in ("separator", "trailer") else [*lines]


def prints_of(text):
    """Of events as N-Triples, one a line."""
    return [graphs.fingerprint(line.replace(" . ", " .\n")) for line in text.split("\n") if line]


def expected_prints(events):
    return [graphs.fingerprint("\n".join(lines)) for lines in events]


def stream_prints(broker):
    return prints_of(broker.request("GET", "/streams/s/events?format=ntriples&boundary=line").text)


@pytest.mark.parametrize("boundary", CUTTING)
def test_events_cut_at_random_come_out_whole_across_restarts(serve, restart, boundary):
    broker = serve(f"streams: {{s: {{boundary: '{boundary}', timeout: 1h}}}}")
    events = make_events(boundary)
    waiting = [marked(lines, boundary) for lines in events]
    dice, lines = random.Random(1), []
    while waiting := [each for each in waiting if each]:
        lines.append(dice.choice(waiting[: 4 if boundary == "trailer" else 1]).pop(0))
    if boundary == "subject":
        lines.append("<x:last> <x:p> 1 .")
    while lines:
        size, key = dice.randint(1, 7), str(len(lines))
        broker.publish("s", lines[:size], Idempotency_Key=key)
        if dice.random() < 0.15:
            restart(broker)
            assert broker.publish("s", lines[:size], Idempotency_Key=key)["duplicates"] == 1
        del lines[:size]
    in_order = sorted if boundary == "trailer" else list
    assert in_order(stream_prints(broker)) == in_order(expected_prints(events))
    assert broker.read("rejects") == []
    assert broker.metric("pending", "s") == (boundary == "subject")


@pytest.mark.parametrize("boundary", [*CUTTING, "line", "message"])
@pytest.mark.parametrize("syntax", FORMATS)
def test_what_is_written_under_a_boundary_is_read_back(syntax, boundary):
    events = make_events(boundary)
    words = [
        "convert",
        "--boundary",
        "line",
        "--output",
        syntax,
        "--output-boundary",
        boundary,
        "-",
    ]
    text = [" ".join(lines) for lines in events]
    if boundary == "message" and syntax not in ("trig", "nquads", "jsonld", "en"):
        assert "cannot keep events apart" in weir(*words, stdin=text, status=2).err
        return
    written = weir(*words, stdin=text).out
    back = ["--output", "ntriples", "--output-boundary", "line", "-"]
    again = weir("convert", "--format", syntax, "--boundary", boundary, *back, stdin=written).out
    unstamped = [[quad for quad in each if "prov#" not in quad[1]] for each in prints_of(again)]
    assert unstamped == expected_prints(events)


@pytest.mark.parametrize(
    ("boundary", "text", "reason"),
    [
        ("count:2", "<x:a> <x:p> 1 .", "another number of triples"),
        ("subject", "<x:a> <x:p> <x:b> . <x:b> <x:p> 1 .", "more than one subject"),
        ("subject", "<x:a> <x:p> 1 .\n<x:a> <x:p> 2 .", "same subject"),
        ("trailer", "<x:a> <x:p> 1 . <x:b> <x:p> 1 .", "does not reach"),
        ("separator", f"<x:a> {END}", "taken for a marker"),
    ],
)
def test_an_event_that_a_boundary_would_change_is_not_written(boundary, text, reason):
    words = ["convert", "--boundary", "line", "--output-boundary", boundary, "-"]
    assert reason in weir(*words, stdin=text, status=1).err


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("<x:a> <x:p> [ <x:q> [ <x:r> 1 ] ] . <x:b> <x:p> [ <x:q> 2 ] .", [3, 2]),
        ("[] <x:p> 1 . [] <x:p> 2; <x:q> (1) .", [1, 4]),
        ("<x:a> <x:p> _:s . <x:b> <x:p> _:s . _:s <x:q> 1, 2 .", [3, 3]),
        ("<x:a> <x:p> 1 . <x:b> <x:p> 1 . <x:a> <x:p> 2, 3 .", [1, 1, 2]),
        ("_:x <x:p> _:y . _:y <x:p> _:x . <x:a> <x:p> 1 .", [2, 1]),
    ],
)
def test_a_subject_takes_its_blank_nodes_wherever_they_are(text, sizes):
    words = ["--boundary", "subject", "--output", "ntriples", "--output-boundary", "line", "-"]
    found = prints_of(weir("convert", *words, stdin=text).out)
    assert sorted(map(len, found)) == sorted(sizes)


@pytest.mark.parametrize("boundary", CUTTING[1:])
def test_an_incomplete_event_times_out_and_its_rest_is_no_event(serve, restart, boundary):
    broker = serve(f"streams: {{s: {{boundary: '{boundary}', timeout: 1s}}}}")
    whole = marked([f"<x:a> <x:p{n}> {n} ." for n in range(4)], boundary)
    assert broker.publish("s", whole[:2])["pending"] == 2
    (reject,) = wait_for(lambda: broker.read("rejects"))
    assert "incomplete" in reject["data"]["reason"]
    assert "<x:p0>" in reject["data"]["bytes"]
    assert broker.metric("pending", "s") == 0
    restart(broker)

    assert broker.publish("s", whole[2:])["rejected"] == 1
    assert "timed out" in broker.read("rejects")[1]["data"]["reason"]
    broker.publish("s", whole[:2])
    wait_for(lambda: len(broker.read("rejects")) == 3)
    assert broker.publish("s", whole)["accepted"] == 1  # It starts over.
    assert [len(each) for each in stream_prints(broker)] == [4]


def test_the_last_subject_is_complete_after_a_pause(serve):
    broker = serve("streams: {s: {boundary: subject, timeout: 100ms}}")
    receipt = broker.publish("s", "<x:a> <x:p> 1 . <x:b> <x:p> 2, 3 .")
    assert (receipt["accepted"], receipt["pending"]) == (1, 2)
    wait_for(lambda: len(broker.read("s")) == 2)
    broker.kill()
    broker.start()
    assert [event["key"] for event in broker.read("s")] == ["x:a", "x:b"]
    assert broker.metric("pending", "s") == 0


def test_events_that_interleave_each_keep_what_they_say_of_a_shared_node(serve):
    broker = serve("streams: {s: {boundary: trailer}}")
    events = [[f"<x:e{n}> <x:by> <x:sensor> .", "<x:sensor> <x:in> <x:room> ."] for n in range(3)]
    ends = [f"<x:e{n}> {END}" for n in range(3)]
    assert "pending" not in broker.publish("s", [line for each in events for line in each] + ends)
    assert stream_prints(broker) == expected_prints(events)


def test_a_rest_that_starts_with_brackets_is_no_event_either(serve):
    broker = serve("streams: {s: {boundary: separator, timeout: 1s}}")
    broker.publish("s", "<x:e> <x:a> [ <x:b> 1 ] .")
    wait_for(lambda: broker.read("rejects"))
    assert broker.publish("s", f"<x:e> <x:c> [ <x:d> 1 ]; {END}")["rejected"] == 1


def test_the_last_subject_keeps_the_options_of_its_message(serve):
    broker = serve("streams: {s: {boundary: subject, time: <x:t>, timeout: 100ms}}")
    broker.publish("s", '<x:a> <x:t> "01/02/2026" .', "?dates=dmy")
    assert wait_for(lambda: broker.read("s"))[0]["time"] == "2026-02-01T00:00:00Z"
    broker.request("POST", "/streams/s/events", "<x:a> <x:p> 1 .", 400, ce_id="1", ce_source="/a")


def test_what_cycles_of_blank_nodes_share_is_bounded_at_the_timeout_too(serve):
    broker = serve(
        "limits: {message_triples: 3000}\nstreams: {s: {boundary: subject, timeout: 100ms}}"
    )
    cycles = [f"_:a{n} <x:p> _:a{n}, _:z ." for n in range(500)]
    broker.publish("s", cycles + [f"_:z <x:q> {n} ." for n in range(1000)])
    assert "limits.message_triples" in wait_for(lambda: broker.read("rejects"))[0]["data"]["reason"]
    assert broker.metric("events_total", "s") < 10


def test_a_file_that_breaks_off_gives_no_part_of_an_event(tmp_path):
    lines = [f'<x:e{n // 7}> <x:p> "{random.Random(n).random()}" .\n' for n in range(70_000)]
    (tmp_path / "cut.nt.gz").write_bytes(gzip.compress("".join(lines).encode())[:-1000])
    (tmp_path / "good.nt").write_text("".join(lines[:7]))
    (tmp_path / "bad.nt").write_text("<x:a>")
    for files in (["cut.nt.gz"], ["good.nt", "bad.nt"], ["good.nt", "missing.nt", "good.nt"]):
        words = ["--boundary", "subject", "--output", "ndjson", *files]
        events = weir("convert", *words, cwd=tmp_path, status=1).events
        assert {len(event["data"]["x:p"]) for event in events} == {7}


def test_each_message_may_use_the_same_label(serve):
    broker = serve("streams: {s: {boundary: subject, timeout: 1h}}")
    messages = [[f"<x:e{n}> <x:p> _:b .", f'_:b <x:q> "{n}" .'] for n in range(3)]
    for lines in messages:
        broker.publish("s", lines)
    assert stream_prints(broker) == expected_prints(messages[:2])


def test_a_refused_message_leaves_the_parts_as_they_were(serve):
    broker = serve("streams: {s: {boundary: separator, time: <x:t>, timeout: 1h}}")
    broker.publish("s", "<x:a> <x:p> 1 .")
    bad = f'<x:a> <x:p> 2; {END}\n<x:b> <x:t> "never"; {END}'
    assert broker.request("POST", "/streams/s/events", bad, 400).json["line"] == 2
    broker.publish("s", f"<x:a> <x:p> 3; {END}")
    assert broker.values("s", "x:p") == [[1, 3]]


def test_a_bad_part_that_was_acknowledged_holds_nothing_up(serve):
    broker = serve("streams: {s: {boundary: subject, time: <x:t>, timeout: 1h}}")
    broker.publish("s", '<x:a> <x:t> "never" .')
    receipt = broker.publish("s", "<x:b> <x:t> 1 . <x:c> <x:t> 2 .")
    assert (receipt["accepted"], receipt["rejected"]) == (1, 1)
    assert "`never`" in broker.read("rejects")[0]["data"]["reason"]


def test_topics_keep_senders_apart_and_parts_outlast_a_new_definition(serve):
    broker = serve()
    for number in (1, 2):
        for topic in "ab":
            broker.publish("s", f"[] <x:{topic}> {number} .", f"?boundary=count:2&topic={topic}")
        broker.request("PUT", "/streams/s", {"timeout": f"{number}h"})
    assert [{quad[1] for quad in each} for each in stream_prints(broker)] == [{"<x:a>"}, {"<x:b>"}]
    assert [len({quad[0] for quad in each}) for each in stream_prints(broker)] == [2, 2]


def test_waiting_parts_are_bounded(serve):
    broker = serve("limits: {pending: 20KB}\nstreams: {s: {boundary: trailer, timeout: 1h}}")
    broker.publish("s", [f"<x:a> <x:p> {n} ." for n in range(60)])
    refusal = broker.request(
        "POST", "/streams/s/events", [f"<x:b> <x:p> {n} ." for n in range(200)], 413
    )
    assert "limits.pending" in refusal.text
    assert broker.publish("s", f"<x:a> {END}")["accepted"] == 1


@pytest.mark.parametrize(
    ("boundary", "text", "line", "reason"),
    [
        ("header", "<x:a> <urn:weir:tripleCount> 1; <x:p> 1 .\n<x:a> <x:p> 2 .", 2, "no `<e> weir:tripleCount N`"),
        ("header", "\n<x:a> <urn:weir:tripleCount> 2; <x:p> 1 .\n<x:b> <urn:weir:tripleCount> 1; <x:p> 1 .", 2, "next header"),
        ("header", "<x:a> <urn:weir:tripleCount> 'many'; <x:p> 1 .", 1, "whole number"),
        ("trailer", f"\n\n<x:a> {END}", 3, "no triple of one"),
        ("trailer", "<x:a> <x:p> 1; <urn:weir:end> false .", 1, "weir:end true"),
        ("subject", "<x:g> { <x:a> <x:p> 1 }", 1, "graph's name"),
        ("count:1", '{"a": 1}', 1, "each object or row"),
    ],
)  # fmt: skip
def test_bad_framing_is_an_error_with_its_line(serve, boundary, text, line, reason):
    refusal = serve().request("POST", f"/streams/s/events?boundary={boundary}", text, 400).json
    assert reason in refusal["detail"]
    assert refusal["line"] == line
    in_file = weir("convert", "--boundary", boundary, "-", stdin=text, status=1).err
    assert f"<stdin>:{line}:" in in_file
    assert reason in in_file


def test_run_joins_parts_across_files_and_rejects_what_is_left(tmp_path):
    (tmp_path / "weir.yaml").write_text("streams: {s: {boundary: 'count:2'}}")
    (tmp_path / "1.nt").write_text('<x:a> <x:p> "1" .\n')
    (tmp_path / "2.ttl").write_text("<x:a> <x:p> 2 . <x:b> <x:p> 3 .")
    words = ["run", "-c", "weir.yaml", "--print", "s", "--print", "rejects", "1.nt", "2.ttl"]
    event, reject = weir(*words, cwd=tmp_path, status=1).events
    assert event["data"]["x:p"] == ["1", 2]
    assert reject["data"]["bytes"].startswith("<x:b>")


def test_pub_and_tail_carry_a_boundary(serve):
    broker = serve("streams: {s: {timeout: 1h}}")
    events = make_events("trailer")
    lines = [line.replace("true", '"true"') for each in events for line in marked(each, "trailer")]
    broker.client(
        "pub", "s", "--format", "ntriples", "--boundary", "trailer", "--batch", 3, stdin=lines
    )
    for words in (["--no-follow"], ["-n", len(events)]):
        text = broker.client(
            "tail", "s", *words, "--output", "en", "--output-boundary", "header"
        ).out
        back = ["--boundary", "header", "--output", "ntriples", "--output-boundary", "line", "-"]
        assert prints_of(weir("convert", *back, stdin=text).out) == expected_prints(events)
