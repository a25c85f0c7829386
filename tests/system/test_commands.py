"""The command line."""

import gzip
import os
import pty
import re
import subprocess

import pytest

import graphs
from harness import ENVIRONMENT, PATIENCE, ROOT, WEIR, lines_of, weir

CONFIG = "streams: {fleet: {key: id}}\nsubscriptions: {too-warm: {from: fleet, if: temp > 8}}"


def start(*words, **options):
    return subprocess.Popen([WEIR, *map(str, words)], env=ENVIRONMENT, text=True, **options)


@pytest.mark.parametrize("path", ["examples/traffic/weir.yaml", "bench/weir.yaml"])
def test_the_configs_in_the_repository_are_good(path):
    assert "is good: 1 stream" in weir("check", ROOT / path).out


@pytest.mark.parametrize(
    ("config", "position", "words"),
    [
        ("stream: {}", "1:1", "did you mean `streams`?"),
        ("streams:\n  s: {kye: id}", "2:7", "did you mean `key`?"),
        ("streams:\n  s: {}\n  s: {}", "3:3", "`s` is given twice"),
        ("streams: {s: }\nsubscriptions: {s: {from: s}}", "2:17", "already the name of a stream"),
        ("streams: {fleet: }\nsubscriptions: {x: {from: flet}}", "2:27", "did you mean `fleet`?"),
        ("subscriptions: {x: {from: y}, y: {from: x}}", "1:27", "cycle"),
        ("subscriptions: {x: {if: a}}", "1:20", "needs `from`"),
        ("subscriptions: {x: {from: rejects, scope: world}}", "1:43", "network"),
        ("subscriptions: {x: {from: rejects, type: 'u:T'}}", "1:42", "`u:` is not declared"),
        ("subscriptions: {x: {from: rejects, if: }}", "1:40", "must be given a value"),
        ("subscriptions: {x: {from: rejects, key: 'a*b'}}", "1:41", "`*` can only end"),
        ("streams: {s: {key: $.id}}", "1:20", "expected a property"),
        ("cluster: {}", "1:10", "a cluster needs `kafka`"),
        ("retain: {age: 7}", "1:15", "must be a duration"),
        ("limits: {body: 0}", "1:16", "a whole number from 1"),
        ("listen: 0.0.0.0:7480", "1:9", "serves only loopback"),
        ("knowledge: [absent.ttl]", "1:13", "absent.ttl: cannot open it"),
        ("reasoners: {r: {from: rejects, rules: absent.rules}}", "1:39", "absent.rules: cannot open it"),
        ("reasoners: {r: {from: rejects, text: '-> (s p o).', window: 5}}", "1:61", "`window` must be one of"),
        ("reasoners:\n  r:\n    from: rejects\n    text: |\n      -> (s p o).\n      [(s p) -> ]", "6:8", "three terms"),
        ("streams:\n  s: {key: id\n", "3:1", "check the indentation"),
    ],
)  # fmt: skip
def test_a_bad_config_is_refused_with_its_position(tmp_path, config, position, words):
    (tmp_path / "w.yaml").write_text(config)
    for command in (["check"], ["serve", "-c"]):
        refusal = weir(*command, "w.yaml", status=2, cwd=tmp_path).err
        assert refusal.startswith(f"w.yaml:{position}: ")
        assert words in refusal
    assert not (tmp_path / "weir-data").exists()


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("", "Usage: weir"),
        ("sevre", "did you mean `serve`?"),
        ("run --ouput x", "did you mean `output`?"),
        ("run -", "needs a config"),
        ("convert --output csv -", "does not write the format `csv`"),
        ("serve --listen 192.0.2.1:80", "only loopback"),
        ("tail", "needs STREAM"),
        ("sub add x", "needs --from"),
        ("demo other", "no demo `other`"),
    ],
)
def test_bad_usage(words, advice):
    assert advice in weir(*words.split(), status=2).err


def test_every_command_has_help_with_an_example():
    names = re.findall(r"^  ([\w-]+) ", weir("--help").out, re.MULTILINE)
    assert {"serve", "resend", "demo"} <= set(names)
    for name in names:
        assert f"weir {name}" in weir(name, "--help").out.partition("Example:")[2]


def test_convert_reads_several_files_and_keeps_their_blank_nodes_apart(tmp_path):
    (tmp_path / "a.ttl").write_text("@prefix t: <x:>. _:b t:p <rel> .")
    (tmp_path / "b.nt.gz").write_bytes(gzip.compress(b"_:b <x:p> ") + gzip.compress(b'"1" .'))
    (tmp_path / "c.json").write_text('{"a b": [1.50, true]}')
    out = weir(
        "convert",
        "--base",
        "http://h/d/",
        "--output",
        "turtle",
        "a.ttl",
        "b.nt.gz",
        "c.json",
        cwd=tmp_path,
    ).out
    expected = '[] <x:p> <http://h/d/rel> . [] <x:p> "1" . [] <urn:weir:data:a%20b> 1.50, true .'
    assert graphs.same(out, "turtle", expected, "turtle")


def test_convert_does_not_drop_graph_names():
    assert (
        "named graphs"
        in weir("convert", "--output", "turtle", "-", stdin="<x:g> {<x:a> <x:p> 1}", status=1).err
    )


def test_convert_by_line_writes_an_event_a_line():
    lines = ["@prefix t: <x:>. t:a t:p [t:q 'a\\nb'] .", "", "<x:b> <x:p> 2 ."]
    written = weir("convert", "--boundary", "line", "--output", "turtle", "-", stdin=lines).out
    events = weir("convert", "--boundary", "line", "--output", "ndjson", "-", stdin=written).events
    assert [event["key"] for event in events] == ["x:a", "x:b"]


def test_run_answers_a_pipe_at_once(tmp_path):
    (tmp_path / "w.yaml").write_text(CONFIG)
    with start(
        "run", "-c", tmp_path / "w.yaml", "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        for temp in (9, 10):
            print(f'{{"temp": {temp}}}', file=process.stdin, flush=True)
            assert lines_of(process.stdout.readline())[0]["data"] == {"temp": temp}
    assert process.returncode == 0


def test_a_long_run_shows_progress_on_a_terminal(tmp_path):
    (tmp_path / "w.yaml").write_text(CONFIG)
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    with start(
        "run", "-c", tmp_path / "w.yaml", "-", stdin=subprocess.PIPE, stderr=terminal
    ) as process:
        shown = None
        with os.fdopen(screen, "rb", 0) as output:
            while not shown:
                process.stdin.write('{"temp": 1}\n' * 10_000)
                shown = output.read(1000)
            process.communicate()
    os.close(terminal)
    assert re.search(rb"\d+ events, \d+ a second", shown)


def test_pub_sub_tail_and_status(serve):
    broker = serve(CONFIG)
    assert (
        "Added"
        in broker.client(
            "sub", "add", "mine", "--from", "too-warm", "--key", "a", "--key", "b*"
        ).out
    )
    events = [{"id": key, "temp": temp} for key, temp in [("a", 9), ("a", 1), ("c", 9), ("b2", 10)]]
    assert broker.client("pub", "fleet", stdin=events).events[0]["accepted"] == 4
    first, second = broker.client("tail", "mine", "-n2").events
    assert (first["key"], second["key"]) == ("a", "b2")
    assert broker.client("tail", "mine", "--no-follow", "--after", first["cursor"]).events == [
        second
    ]
    assert broker.client("tail", "mine", "-n", "1", "--output", "ntriples").out.count("\n") == 2
    assert re.search(
        r"^mine +subscription +2 +from too-warm$", broker.client("status").out, re.MULTILINE
    )

    shown = broker.client("sub", "show", "mine").out
    assert "Replaced" in broker.client("sub", "add", "mine", "-f", "-", stdin=shown).out
    assert re.findall(r"^\S+", broker.client("sub", "ls").out, re.MULTILINE) == ["too-warm", "mine"]
    broker.client("sub", "rm", "mine")
    assert "no stream `mine`" in broker.client("tail", "mine", status=1).err
    assert (
        "--if: at character 7"
        in broker.client("sub", "add", "x", "--from", "fleet", "--if", "temp >", status=1).err
    )


def test_pub_says_where_it_stopped_and_can_be_run_again(serve):
    broker = serve(CONFIG)
    words = ["pub", "fleet", "--batch", "2", "--idempotency-key", "k"]
    lines = [{"n": 1}, {"n": 2}, {"n": 3}, "{oops"]
    assert broker.client(*words, stdin=lines, status=1).err.startswith(
        "<stdin>:4:2: stopped, having sent all before line 3"
    )
    assert broker.client(*words, stdin=[*lines[:3], {"n": 4}]).events[0]["duplicates"] == 2
    assert broker.values("fleet") == [1, 2, 3, 4]


def test_pub_and_tail_ride_out_a_restart(serve):
    broker = serve(CONFIG)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        start("tail", "fleet", "-n", "2", "--url", broker.url, **pipes) as tail,
        start("pub", "fleet", "--retry", "2m", "--url", broker.url, **pipes) as pub,
    ):
        print('{"n": 1}', file=pub.stdin, flush=True)
        heard = tail.stdout.readline()
        broker.kill()
        print('{"n": 2}', file=pub.stdin, flush=True)
        broker.start(keep_port=True)
        pub.communicate(timeout=PATIENCE)
        heard += tail.communicate(timeout=PATIENCE)[0]
    assert [event["data"]["n"] for event in lines_of(heard)] == [1, 2]
    assert (pub.returncode, tail.returncode) == (0, 0)


def test_a_client_says_when_there_is_no_broker(serve):
    broker = serve()
    broker.stop()
    assert "start one with `weir serve`" in broker.client("status", status=1).err


RULE = "text: '(?a :n 1) -> (?a rdf:type :One) (?a :is :one).'"


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("streams: {x: {state: all}}", "stream `x` cannot run in a cluster: with `state: all`"),
        ("streams: {x: {boundary: subject}}", "`boundary`"),
        ("streams: {x: {format: epcis}}", "`format: epcis`"),
        ("subscriptions: {x: {from: rejects, since: start}}", "`since`"),
        ("subscriptions: {x: {from: rejects, early: true, if: n > 1}}", "`early`"),
        ("sinks: {x: {type: webhook, from: rejects, url: 'http://127.0.0.1:1'}}", "sink `x` cannot"),
        (f"reasoners: {{r: {{from: rejects, by: n, {RULE}}}}}\nsubscriptions: {{x: {{from: r, for: 1s}}}}", "follows the keys of `r`"),
        (f"reasoners: {{r: {{from: rejects, by: n, {RULE}}}}}\nsubscriptions: {{x: {{from: rejects, type: One}}}}", "what `r` derives"),
        (f"reasoners: {{r: {{from: rejects, {RULE}}}}}\nsubscriptions: {{x: {{from: rejects, where: 'GRAPH ?g {{ ?t :is ?v }}'}}}}", "what `r` derives"),
    ],
    ids=range(9),
)  # fmt: skip
def test_what_a_cluster_cannot_do_right_is_refused_by_name(tmp_path, more, message):
    path = tmp_path / "weir.yaml"
    path.write_text(more)
    weir("check", path)
    path.write_text(f"{more}\ncluster: {{kafka: '127.0.0.1:1'}}")
    assert re.search(
        rf"weir.yaml:\d:\d+: .*{re.escape(message)}", weir("check", path, status=2).err
    )
