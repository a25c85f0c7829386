"""The traffic workload, against the checksums that Apache Jena gave."""

import functools
import hashlib
import http.client
import json
import random
import re
import subprocess
import sys
import threading

import pytest

from harness import ROOT, weir

pytestmark = pytest.mark.bulk

EXPECTED = json.loads((ROOT / "bench" / "expected.json").read_text())
RECORDINGS = {"chicago": "fixes.csv.gz", "austin": "austin-fixes.csv.gz"}
INPUTS = ["simulation", *RECORDINGS]
BATCHES = "window: {size: 100}"
HISTORY = "window: all"


def config(settings):
    return f"""
prefixes: {{t: "https://example.org/traffic#"}}
streams:
  gps: {{key: t:vehicle, time: t:time, boundary: line}}
reasoners:
  traffic: {{from: gps, rules: "{ROOT}/examples/traffic/traffic.rules", hide: ["h:"], inherit: false, {settings}}}
subscriptions:
  results: {{from: traffic, source: traffic}}
"""


@functools.cache
def generate(*words):
    command = [sys.executable, ROOT / "bench" / "observations.py", *words]
    return subprocess.run(command, capture_output=True, check=True).stdout


@pytest.fixture
def messages(request):
    def messages_of(name, syntax="turtle"):
        source = ["--synthetic", "100000", "--vehicles", "100", "--seed", "1"]
        if name != "simulation":
            source = [request.getfixturevalue("test_data") / "gps" / RECORDINGS[name]]
        return generate(*source, "--format", syntax)

    return messages_of


@pytest.fixture
def facts(run, messages):
    def facts_of(name, settings):
        return run(config(settings), messages(name), "--output", "ntriples").out.splitlines()

    return facts_of


def checksum(lines):
    return hashlib.sha256("".join(f"{line}\n" for line in sorted(set(lines))).encode()).hexdigest()


def expected(name, settings):
    return EXPECTED[2 * INPUTS.index(name) + (settings == HISTORY)]["sha256"]


@pytest.mark.parametrize("settings", [BATCHES, HISTORY])
@pytest.mark.parametrize("name", INPUTS)
def test_checksum_is_jenas(facts, name, settings):
    assert checksum(facts(name, settings)) == expected(name, settings)


@pytest.mark.parametrize(("settings", "count"), [(HISTORY, 161), (f"{HISTORY}, by: none", 892)])
def test_areas_by_vehicle_and_across_vehicles(facts, settings, count):
    assert sum("#JamArea>" in fact for fact in set(facts("austin", settings))) == count


@pytest.mark.parametrize(
    ("name", "lost"),
    [("simulation", {}), ("chicago", {}), ("austin", {"Jam": 110, "LongStop": 59})],
)
def test_what_the_default_window_loses_about_observations(facts, name, lost):
    whole, sliding = (
        [fact for fact in facts(name, settings) if "/observation/" in fact]
        for settings in (HISTORY, "")
    )
    assert len(sliding) == len(set(sliding))
    assert set(sliding) <= set(whole)
    classes = [re.search(r"#(\w+)> \.$", fact)[1] for fact in set(whole) - set(sliding)]
    assert {name: classes.count(name) for name in classes} == lost


@pytest.mark.parametrize(
    ("name", "settings"), [("chicago", BATCHES), ("austin", HISTORY), ("austin", "")]
)
def test_kills_at_random_moments_lose_and_double_nothing(serve, messages, facts, name, settings):
    chance = random.Random(f"{name} {settings}")
    lines = messages(name).splitlines(keepends=True)
    broker = serve(config(settings))
    heard, cursor, kill_count = [], "", 0

    def listen():
        nonlocal cursor
        path = f"/streams/results/events?limit=1000000{cursor}"
        page = broker.request("GET", path, Accept="application/n-triples")
        heard.extend(page.text.splitlines())
        cursor = f"&after={page.headers['Weir-Cursor']}"

    size = len(lines) // 100
    for start in range(0, len(lines), size):
        batch = lines[start : start + size]
        send = functools.partial(
            broker.publish, "gps", b"".join(batch), Idempotency_Key=f"batch-{start}"
        )
        if chance.random() < 0.12:
            killer = threading.Timer(chance.uniform(0, 0.04), broker.process.kill)
            killer.start()
            try:
                send()
                listen()
            except (OSError, http.client.HTTPException):
                pass
            killer.join()
            broker.kill()
            broker.start()
            kill_count += 1
        elif chance.random() < 0.04:
            broker.stop()
            broker.start()
        receipt = send()
        assert sorted((receipt["accepted"], receipt["duplicates"])) == [0, len(batch)]
    listen()

    assert kill_count >= 6
    assert broker.metric("events_total", "gps") == len(lines)
    assert heard == facts(name, settings)
    if settings:
        assert checksum(heard) == expected(name, settings)


@pytest.mark.parametrize("syntax", ["n3", "jsonld", "rdfxml", "en"])
def test_every_format_gives_the_same_checksum(run, messages, syntax):
    text = messages("austin", syntax if syntax in ("jsonld", "rdfxml") else "turtle")
    if syntax == "en":
        text = weir("convert", "--boundary", "line", "--output", "en", "-", stdin=text).out
    result = run(config(BATCHES), text, "--format", syntax, "--output", "ntriples")
    assert checksum(result.out.splitlines()) == expected("austin", BATCHES)


def in_n3(rules):
    """Jena's rules, for the few builtins that these use."""
    names = {
        "le": "notGreaterThan",
        "ge": "notLessThan",
        "equal": "equalTo",
        "notEqual": "notEqualTo",
    }

    def clause(found):
        name, terms = found[1], found[2].replace(",", " ").split()
        if not name:
            return " ".join(terms) + " ."
        subject = terms[0] if len(terms) == 2 else f"({terms[0]} {terms[1]})"
        builtin = {"quotient": "integerQuotient", **names}.get(name, name)
        return f"{subject} math:{builtin} {terms[-1]} ."

    text = re.sub(r"(?m)^\s*#.*| # .*", "", rules)
    text = re.sub(r"(\w*)\(([^()]*)\),?", clause, text)
    return re.sub(r"\[\w+:", "{", text).replace("->", "} => {").replace("]", "} .")


def test_the_rules_in_n3_give_the_same_checksum(run, messages, tmp_path):
    source = ROOT / "examples" / "traffic" / "traffic.rules"
    (tmp_path / "traffic.n3").write_text(in_n3(source.read_text()))
    settings = config(BATCHES).replace(str(source), "traffic.n3")
    result = run(settings, messages("simulation"), "--output", "ntriples")
    assert checksum(result.out.splitlines()) == expected("simulation", BATCHES)
