"""Real documents: each gives the graph that rdflib or PyLD gives, and survives every writer."""

import csv
import gzip
import json
import re
import tarfile
from urllib.parse import urljoin

import pytest
import rdflib
from pyld import jsonld

import graphs
from harness import unpack, weir

BASE = "https://example.org/base/document"
WRITERS = ["turtle", "trig", "n3", "ntriples", "nquads", "jsonld", "rdfxml", "en"]
RDFLIB_NAMES = {".ttl": "turtle", ".rdf": "xml"}
SETS = {  # Where they are, how many are valid, and how many are not.
    "epcis/examples.tar.gz": (93, 1),
    "epcis": (3, 0),
    "twins/ngsi-ld.tar.gz": (46, 0),
    "twins/sosa-ssn.tar.gz": (24, 4),
    "twins/ldn.tar.gz": (17, 0),
    "twins/oslc": (3, 0),
    "twins/brick": (2, 0),
}


@pytest.fixture
def contexts(test_data):
    with (test_data / "contexts" / "index.tsv").open() as index:
        rows = csv.DictReader(index, delimiter="\t")
        return {row["url"]: test_data / "contexts" / row["file"] for row in rows}


def by_pyld(document, contexts):
    def load(url, _options):
        return {
            "contextUrl": None,
            "documentUrl": url,
            "document": json.loads(contexts[url].read_text()),
        }

    options = {"base": BASE, "format": "application/n-quads", "documentLoader": load}
    return jsonld.to_rdf(document, options)


def by_rdflib(text, syntax):
    return rdflib.Graph().parse(data=text, format=syntax, publicID=BASE).serialize(format="nt")


def reference(path, contexts):
    """N-Quads, or None if the document is not valid."""
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    try:
        if path.suffix == ".jsonld":
            document = json.loads(text)
            if path.name == "WeatherForecast.jsonld":
                # PyLD drops a node whose relative id has a colon. weir resolves it, as rdflib does.
                document["id"] = urljoin(BASE, f"./{document['id']}")
            return by_pyld(document, contexts)
        return by_rdflib(
            text.decode(), RDFLIB_NAMES[path.suffixes[-2 if path.suffix == ".gz" else -1]]
        )
    except (SyntaxError, jsonld.JsonLdError):
        return None


def documents_in(path, scratch):
    folder = path if path.is_dir() else unpack(path, scratch)
    patterns = ["*.ttl", "*.ttl.gz", "*.rdf", "*.jsonld"]
    found = sorted(each for pattern in patterns for each in folder.rglob(pattern))
    return [each for each in found if each.name != "epcis-context.jsonld"]


def with_plain_doubles(quads):
    """PyLD respells an xsd:double even if it is given as a string."""
    double = rf'"([^"]*)"(?=\^\^<{rdflib.XSD.double}>)'
    return graphs.fingerprint(re.sub(double, lambda found: f'"{float(found[1]):.14e}"', quads))


def check_writers(documents):
    """They go through as one, with their blank nodes apart, to save starting weir for each."""
    quads = "".join(
        graphs.TERM.sub(lambda term, n=n: re.sub("^_:", f"_:d{n}x", term[0]), text)
        for n, text in enumerate(documents)
    )
    expected = graphs.fingerprint(quads)
    for syntax in WRITERS:
        written = weir("convert", "--format", "nquads", "--output", syntax, "-", stdin=quads).out
        again = weir("convert", "--format", syntax, "-", stdin=written).out
        assert graphs.fingerprint(again) == expected, syntax
        if syntax == "rdfxml":
            assert graphs.fingerprint(by_rdflib(written, "xml")) == expected
        if syntax == "jsonld" and len(expected) < 10_000:  # PyLD is slow.
            assert with_plain_doubles(by_pyld(json.loads(written), {})) == with_plain_doubles(quads)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.bulk] * ("brick" in name)) for name in SETS]
)
def test_examples(test_data, contexts, tmp_path, name):
    config = tmp_path / "weir.json"
    config.write_text(json.dumps({"contexts": {url: str(at) for url, at in contexts.items()}}))
    plain = tmp_path / "plain.json"
    plain.write_text("{}")
    counts = [0, 0]
    read = []
    for path in documents_in(test_data / name, tmp_path / "examples"):
        expected = reference(path, contexts)
        counts[expected is None] += 1
        words = ["convert", "-c", config if path.suffix == ".jsonld" else plain, "--base", BASE]
        done = weir(*words, path, status=int(expected is None))
        if expected is not None:
            assert graphs.fingerprint(done.out) == graphs.fingerprint(expected), path.name
            read.append(done.out)
    assert tuple(counts) == SETS[name]
    check_writers(read)


def test_senml_is_read_as_the_json_that_it_is(test_data):
    with tarfile.open(test_data / "twins" / "senml.tar.gz") as archive:
        packs = [
            archive.extractfile(each).read() for each in archive if each.name.endswith(".json")
        ]
    assert len(packs) == 25
    for pack in packs:
        events = weir("convert", "--output", "ndjson", "-", stdin=pack).events
        assert [event["data"] for event in events] == json.loads(pack)
    check_writers([weir("convert", "--output", "ntriples", "-", stdin=b"".join(packs)).out])
