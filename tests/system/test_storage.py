"""The data folder: restarts, changes of config, retention and damage."""

import resource

import pytest

from harness import wait_for, weir

CONFIG = "streams: {s: {key: id}}\n"
COUNTER = "reasoners: {r: {from: s, text: '[(?x n ?any) countLiteralValues(?x n ?c) -> (?x count ?c)]'}}\n"


def last_segment(broker):
    return max(broker.data.glob("*.log"))


def refusal_to_start(broker):
    return weir(*broker.command(), status=1).err


def test_a_restart_changes_nothing_that_a_reader_sees(serve, restart):
    broker = serve(CONFIG + COUNTER)
    broker.publish("s", [{"id": "a", "n": 1.50}, {"id": "é", "n": 2}])
    before = broker.read("s"), broker.read("r")
    restart(broker)
    assert (broker.read("s"), broker.read("r")) == before


def test_only_a_change_of_meaning_resets_a_reasoner(serve, restart):
    broker = serve(CONFIG + COUNTER)
    for n, config in enumerate(
        [f"# new\nprefixes: {{u: 'x:'}}\n{COUNTER}{CONFIG}", CONFIG + COUNTER.replace("?any", "?v")]
    ):
        broker.publish("s", {"id": "a", "n": n})
        broker.config = config
        restart(broker)
    broker.publish("s", {"id": "a", "n": 9})
    assert broker.values("r", "count") == [1, 2, 1]
    assert "changes the reasoner `r`; its windows start afresh" in broker.messages


def test_what_leaves_the_config_stops_and_can_come_back(serve, restart):
    whole = CONFIG + "subscriptions: {a: {from: s}, b: {from: s}}"
    broker = serve(whole)
    broker.request("PUT", "/subscriptions/mine", {"from": "b"})
    broker.publish("s", {"n": 1})
    broker.config = CONFIG
    restart(broker)
    broker.request("GET", "/streams/a/events", status=404)
    broker.publish("s", {"n": 2})
    restart(broker)
    broker.config = whole
    restart(broker)
    broker.publish("s", {"n": 3})
    assert (broker.values("a"), broker.values("mine")) == ([1, 3], [1, 2, 3])


def test_starting_without_the_config_keeps_its_definitions_and_limits(serve, restart):
    broker = serve(CONFIG + COUNTER + "retain: {age: 1s}\nlimits: {triples: 2}")
    broker.config = None
    restart(broker)
    broker.publish("s", {"id": "a", "n": [1, 2]}, status=413)
    broker.publish("s", {"id": "a", "n": 1})
    assert broker.metric("events_total", "r") == 1
    wait_for(lambda: broker.read("s") == [])


def test_retention_by_size(serve, restart):
    broker = serve(f"retain: {{size: 64KB}}\nstreams: {{s: {{key: id}}, quiet: }}\n{COUNTER}")
    quiet = broker.publish("quiet", {"n": 0})["cursor"]
    early = broker.publish("s", {"id": "a", "n": 0})["cursor"]
    for n in range(1, 4):
        segments = last_segment(broker)
        broker.publish("s", {"id": "a", "n": n, "padding": "x" * 30_000})
        wait_for(lambda: last_segment(broker) > segments)  # noqa: B023
    wait_for(lambda: broker.values("s") == [3])
    assert broker.metric("expired_events_total") == 7
    restart(broker)
    assert (
        "retention"
        in broker.request("GET", f"/streams/s/events?after={early}", status=410).json["detail"]
    )
    assert broker.read("quiet", f"?after={quiet}") == []
    broker.publish("s", {"id": "a", "n": 4})
    assert broker.read("r")[-1]["data"]["count"] == 5


def test_retention_by_age_also_ends_state_all(serve):
    broker = serve(
        "retain: {age: 1s}\nstreams: {s: {state: all}, t: }\nsubscriptions: {x: {from: t, type: T}}"
    )
    broker.publish("s", ["<x:a> a <T> .", "<x:a> <n> 0 ."], "?boundary=line")
    wait_for(lambda: broker.read("s") == [])
    broker.publish("t", "<x:a> <n> 1 .")
    assert broker.metric("events_total", "s") == 2
    assert broker.request("GET", "/subscriptions/x/plan").json["events"] == 0


@pytest.mark.parametrize("cut", [1, 19, 21, 60])
def test_a_torn_tail_is_cut_and_said_so(serve, cut):
    broker = serve(CONFIG)
    broker.publish("s", {"n": 1})
    broker.publish("s", [{"n": 2}, {"n": 3}])
    broker.kill()
    last_segment(broker).write_bytes(last_segment(broker).read_bytes()[:-cut])
    broker.start()
    broker.publish("s", {"n": 4})
    assert "unfinished write" in broker.messages
    assert len(list(broker.data.glob("*.torn"))) == 1
    assert broker.values("s") == [1, 4]


def test_damage_before_the_tail_stops_the_start_and_is_left_alone(serve):
    broker = serve(CONFIG)
    broker.publish("s", {"n": "first"})
    broker.publish("s", {"n": "second"})
    broker.kill()
    damaged = last_segment(broker).read_bytes().replace(b"first", b"fjrst", 1)
    last_segment(broker).write_bytes(damaged)
    assert "00000001.log is damaged" in refusal_to_start(broker)
    assert last_segment(broker).read_bytes() == damaged


def test_damage_in_an_old_segment_is_never_served(serve):
    broker = serve(CONFIG)
    broker.publish("s", {"n": "first"})
    broker.stop()
    segment = broker.data / "00000001.log"
    segment.write_bytes(segment.read_bytes().replace(b"first", b"fjrst", 1))
    broker.start()
    assert (
        "00000001.log is damaged"
        in broker.request("GET", "/streams/s/events", status=500).json["detail"]
    )


@pytest.mark.parametrize("cut", ["at a commit", "within one"])
def test_an_old_segment_that_has_lost_its_end_is_not_taken_for_whole(serve, tmp_path, cut):
    broker = serve(CONFIG)
    segment = broker.data / "00000001.log"
    broker.publish("s", {"id": "a", "n": 1})
    after = f"/streams/s/events?after={broker.read('s')[0]['cursor']}"
    size = segment.stat().st_size + (cut == "within one")
    broker.publish("s", {"id": "a", "n": 2})
    broker.stop()
    segment.write_bytes(segment.read_bytes()[:size])
    complaint = f"00000001.log is damaged: it has only {size} of its"
    copy = broker.data.rename(tmp_path / "copy")
    assert complaint in weir("restore", copy, "--data", broker.data, status=1).err
    weir("restore", copy, "--data", broker.data, "--force")

    broker.start()
    assert "00000001.log is damaged" in broker.request("GET", after, status=500).text
    broker.stop()
    assert complaint in weir("verify", broker.data, status=1).err
    (broker.data / "snapshot").unlink()
    assert complaint in refusal_to_start(broker)


@pytest.mark.parametrize("name", ["00000001.index", "snapshot"])
def test_an_index_or_a_snapshot_can_be_made_again(serve, name):
    broker = serve(CONFIG + COUNTER)
    broker.publish("s", {"id": "a", "n": 1})
    broker.stop()
    (broker.data / name).unlink()
    broker.start()
    broker.publish("s", {"id": "a", "n": 2})
    assert broker.values("r", "count") == [1, 2]


def test_a_missing_segment_is_named(serve):
    broker = serve(CONFIG)
    broker.stop()
    (broker.data / "00000001.log").unlink()
    assert "00000001.log is missing" in refusal_to_start(broker)


def test_a_data_folder_has_one_broker(serve):
    broker = serve(CONFIG)
    assert (
        "another weir"
        in weir("serve", "--data", broker.data, "--listen", "127.0.0.1:0", status=1).err
    )


def test_a_failed_write_is_refused_and_leaves_no_trace(serve):
    broker = serve(CONFIG + COUNTER)
    broker.publish("s", {"id": "a", "n": 1})
    follower = broker.follow("r", "?after=now")
    resource.prlimit(broker.process.pid, resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))
    broker.publish("s", {"id": "a", "n": 2, "padding": "x" * 30_000}, status=503)
    broker.publish("s", {"id": "a", "n": 3})
    assert follower.next()["data"]["count"] == 2
    assert broker.values("s") == [1, 3]


def test_an_index_that_is_cut_short_is_made_again(serve):
    broker = serve(CONFIG)
    broker.publish("s", [{"n": 1}, {"n": 2}])
    broker.stop()
    index = broker.data / "00000001.index"
    index.write_bytes(index.read_bytes()[:-5])
    broker.start()
    assert broker.values("s") == [1, 2]
