"""The W3C suites, from their manifests. What is read must also survive being written."""

import json
import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
import rdflib
from rdflib.collection import Collection

import graphs
from harness import unpack, weir

MF = rdflib.Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
RDFT = rdflib.Namespace("http://www.w3.org/ns/rdftest#")
SUITES = [
    ("rdf-turtle", "turtle", 313),
    ("rdf-trig", "trig", 356),
    ("rdf-n-triples", "ntriples", 70),
    ("rdf-n-quads", "nquads", 87),
    ("rdf-xml", "rdfxml", 166),
]


def entries_of(path):
    """The base IRI, and each entry's kind, action, result and approval."""
    manifest = rdflib.Graph().parse(path)
    top = manifest.value(predicate=rdflib.RDF.type, object=MF.Manifest)
    entries = [
        (
            manifest.value(entry, rdflib.RDF.type),
            *(
                Path(unquote(urlparse(str(manifest.value(entry, part))).path))
                for part in (MF.action, MF.result)
            ),
            manifest.value(entry, RDFT.approval),
        )
        for entry in Collection(manifest, manifest.value(top, MF.entries))
    ]
    return str(manifest.value(top, MF.assumedTestBase) or "http://example.org/"), entries


def check(kind, action, result, syntax, base):
    words = ["convert", "--format", syntax, "--base", base, action]
    if "Negative" in kind:
        refusal = weir(*words, status=1)
        assert refusal.out == ""
        assert refusal.err.startswith(f"{action}:")
        return
    quads = weir(*words).out
    written = weir(*words, "--output", syntax).out
    assert graphs.same(
        weir("convert", "--format", syntax, "-", stdin=written).out, "nquads", quads, "nquads"
    )
    if "Eval" in kind:
        assert graphs.same(quads, "nquads", result.read_bytes(), "nquads")


@pytest.mark.parametrize(
    ("suite", "syntax"),
    [*(each[:2] for each in SUITES), ("n3-parser", "n3"), ("json-ld-toRdf", "jsonld")],
)
def test_no_file_of_a_suite_trips_a_sanitizer(test_data, tmp_path, suite, syntax):
    """All in one process, since a sanitized one is slow to start."""
    folder = unpack(test_data / "w3c" / f"{suite}.tar.gz", tmp_path) / suite
    (tmp_path / "weir.yaml").write_text("streams: {s: {}}")
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    options = ["--format", syntax, "--output", syntax, "--print", "s"]
    done = weir("run", "-c", tmp_path / "weir.yaml", *options, *files, status=1)
    assert len(done.out) > 1000
    assert len({line.split(":")[0] for line in done.err.splitlines()}) > 20


@pytest.mark.bulk
@pytest.mark.parametrize(("suite", "syntax", "count"), SUITES)
def test_suite_passes_in_full(test_data, tmp_path, suite, syntax, count):
    folder = unpack(test_data / "w3c" / f"{suite}.tar.gz", tmp_path) / suite
    base, entries = entries_of(folder / "manifest.ttl")
    failures = []
    for kind, action, result, _ in entries:
        try:
            check(kind, action, result, syntax, f"{base}{action.relative_to(folder)}")
        except AssertionError as failure:
            failures.append(f"{action.name}: {str(failure)[:200]}")
    assert failures == []
    assert len(entries) == count


# ---- N3

N3_FAILURES = {
    "lstring.n3": "parsed, but its result has a literal as a subject, which RDF cannot hold",
    "numbers.n3": "likewise",
    "path2.n3": "parsed, but its result has a blank node as a predicate",
    "too-nested.n3": "1080 levels deep, and weir's limit is 1000",
    "bad_prefix2.n3": "wants a prefix that is declared twice refused; its own suite has rejected it",
}


def n3_outcome(kind, action, result):
    base = f"https://w3c.github.io/N3/tests/N3Tests/{action.parent.name}/{action.name}"
    done = weir("convert", "--format", "n3", "--base", base, action, status=None)
    is_parsed = done.status == 0 or "this is good N3" in done.err
    if "Negative" in kind:
        return "failed" if is_parsed else "refused"
    if done.status:
        return "parsed" if is_parsed and "Eval" not in kind else "failed"
    if "Eval" not in kind:
        return "read"
    expected = rdflib.Graph().parse(result, format="n3", publicID=base).serialize(format="nt")
    return "read" if graphs.same(done.out, "nquads", expected, "nquads") else "failed"


@pytest.mark.bulk
def test_n3_suite(test_data, tmp_path):
    folder = unpack(test_data / "w3c" / "n3-parser.tar.gz", tmp_path) / "n3-parser"
    _, entries = entries_of(folder / "manifest-parser.ttl")
    outcomes = [(entry[1].name, n3_outcome(*entry[:3])) for entry in entries]
    assert {name for name, outcome in outcomes if outcome == "failed"} == set(N3_FAILURES)
    assert Counter(outcome for _, outcome in outcomes) == {
        "read": 74,
        "parsed": 122,
        "refused": 23,
        "failed": 5,
    }


# ---- JSON-LD

JSONLD_FAILURES = {
    **dict.fromkeys(
        ["#tc029", "#tep02", "#ter21", "#ter42", "#tpi01", "#ttn01"],
        "wants a feature of 1.1 refused in the processing mode json-ld-1.0, which weir lacks",
    ),
    "#te075": "wants that mode, and generalised RDF: a blank node as a predicate",
}


def jsonld_config(folder, base, path):
    """A config with each context that the input may lead to."""
    found, waiting = set(), [path]
    while waiting:
        source = waiting.pop()
        for name in re.findall(r'"([^"]+\.jsonld)"', source.read_text()):
            named = (source.parent / name.replace(base, f"{folder}/")).resolve()
            if named not in found and named.is_file() and '"@context"' in named.read_text():
                found.add(named)
                waiting.append(named)
    usable = [each for each in found if isinstance(json.loads(each.read_text()), dict)]
    contexts = {f"{base}{each.relative_to(folder)}": str(each) for each in usable}
    (folder / "weir.json").write_text(json.dumps({"contexts": contexts}))
    return folder / "weir.json"


def check_jsonld(folder, base, test):
    options = test.get("option", {})
    path = folder / test["input"]
    words = ["--format", "jsonld", "--base", options.get("base", base + test["input"])]
    config = jsonld_config(folder, base, path)
    if "expandContext" in options:
        url = base + options["expandContext"]
        config.write_text(json.dumps({"contexts": {url: options["expandContext"]}}))
        words += ["--context", url]
    if "rdfDirection" in options:
        words += ["--direction", options["rdfDirection"]]
    if code := test.get("expectErrorCode"):
        refusal = weir("convert", "-c", config, *words, path, status=1)
        is_missing = "remote context" in code and "does not have this" in refusal.err
        assert code in refusal.err or is_missing, refusal.err
        return
    quads = weir("convert", "-c", config, *words, path).out
    written = weir("convert", "--format", "nquads", "--output", "jsonld", "-", stdin=quads).out
    again = weir("convert", "--format", "jsonld", "-", stdin=written).out
    assert graphs.fingerprint(again) == graphs.fingerprint(quads)
    if "expect" in test:
        expected = (folder / test["expect"]).read_bytes().decode()
        assert graphs.fingerprint(quads) == graphs.fingerprint(expected)


@pytest.mark.bulk
def test_jsonld_to_rdf_suite(test_data, tmp_path):
    folder = unpack(test_data / "w3c" / "json-ld-toRdf.tar.gz", tmp_path) / "json-ld-toRdf"
    manifest = json.loads((folder / "toRdf-manifest.jsonld").read_text())
    tests = [
        test
        for test in manifest["sequence"]
        if test.get("option", {}).get("specVersion") != "json-ld-1.0"
    ]
    failures = {}
    for test in tests:
        try:
            check_jsonld(folder, manifest["baseIri"], test)
        except AssertionError as failure:
            failures[test["@id"]] = f"{test.get('option')} {str(failure)[:300]}"
    assert set(failures) == set(JSONLD_FAILURES), json.dumps(failures, indent=1)
    assert len(tests) == 456
