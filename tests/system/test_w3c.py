"""The W3C suites, from their manifests. What is read must also survive being written."""

import tarfile

import pytest
import rdflib
from rdflib.collection import Collection

import graphs
from harness import weir

MF = rdflib.Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
SUITES = [
    ("rdf-turtle", "turtle", 313),
    ("rdf-trig", "trig", 356),
    ("rdf-n-triples", "ntriples", 70),
    ("rdf-n-quads", "nquads", 87),
]


def check(kind, action, result, syntax, base):
    words = ["convert", "--format", syntax, "--base", base + action.name, action]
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


@pytest.mark.parametrize(("suite", "syntax", "count"), SUITES)
def test_suite_passes_in_full(test_data, tmp_path, suite, syntax, count):
    with tarfile.open(test_data / "w3c" / f"{suite}.tar.gz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (tmp_path / member.name.rpartition("/")[2]).write_bytes(
                archive.extractfile(member).read()
            )
    manifest = rdflib.Graph().parse(tmp_path / "manifest.ttl")
    top = manifest.value(predicate=rdflib.RDF.type, object=MF.Manifest)
    base = str(manifest.value(top, MF.assumedTestBase) or "http://example.org/")
    entries = list(Collection(manifest, manifest.value(top, MF.entries)))

    failures = []
    for entry in entries:
        action, result = (
            tmp_path / str(manifest.value(entry, part)).rpartition("/")[2]
            for part in (MF.action, MF.result)
        )
        try:
            check(manifest.value(entry, rdflib.RDF.type), action, result, syntax, base)
        except AssertionError as failure:
            failures.append(f"{action.name}: {str(failure)[:200]}")
    assert failures == []
    assert len(entries) == count
