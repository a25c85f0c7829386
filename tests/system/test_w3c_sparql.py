"""The W3C's SPARQL 1.0 and 1.1 suites, from their manifests, against a broker."""

import csv
import http.client
import re
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote, unquote, urlparse

import pytest
import rdflib
from rdflib import RDF, RDFS
from rdflib.collection import Collection

import graphs
import sparql
from harness import PATIENCE, unpack

MF = rdflib.Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
QT = rdflib.Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-query#")
RS = rdflib.Namespace("http://www.w3.org/2001/sw/DataAccess/tests/result-set#")
UT = rdflib.Namespace("http://www.w3.org/2009/sparql/tests/test-update#")
HT = rdflib.Namespace("http://www.w3.org/2011/http#")
CNT = rdflib.Namespace("http://www.w3.org/2011/content#")

# Entailment and federation; a description that weir does not offer; and tests that their manifest
# calls deprecated in favour of graph-store-protocol.
LEFT_OUT = {"entailment", "service", "syntax-fed", "service-description", "http-rdf-update"}

FAILURES = {
    "sparql10/expr-builtin/dawg-lang-3": "terms keep their spelling, so in a triple pattern @EN is not @en",
}  # fmt: skip


def path_of(iri):
    return Path(unquote(urlparse(str(iri)).path))


def read_graph(iri):
    path = path_of(iri)
    return rdflib.Graph().parse(
        path, format="xml" if path.suffix == ".rdf" else "turtle", publicID=str(iri)
    )


class Trial:
    """One entry of a manifest."""

    def __init__(self, broker, manifest, entry):
        self.broker, self.manifest, self.entry = broker, manifest, entry
        self.action, self.result = (manifest.value(entry, part) for part in (MF.action, MF.result))

    def text(self, iri):
        return f"BASE <{iri}> ".encode() + path_of(iri).read_bytes()

    def load(self, iri, name=None):
        where = f"graph={quote(str(name), safe='')}" if name else "default"
        path = path_of(iri)
        if path.suffix == ".rdf":
            text = re.sub(
                rb"<rdf:RDF", f'<rdf:RDF xml:base="{iri}"'.encode(), path.read_bytes(), count=1
            )
        else:
            text = f"@base <{iri}> .\n".encode() + path.read_bytes()
        self.broker.request("POST", f"/knowledge?{where}", text)

    def dataset(self, node):
        """Each graph's name, which is None for the default one, and its file."""
        value = self.manifest.value
        return [(None, data) for data in self.manifest.objects(node, UT.data)] + [
            (str(value(named, RDFS.label)), value(named, UT.graph))
            for named in self.manifest.objects(node, UT.graphData)
        ]

    def check_syntax(self, kind):
        is_update = "Update" in kind or str(self.action).endswith(".ru")
        send = sparql.update if is_update else sparql.ask
        try:
            send(self.broker, self.text(self.action), 400 if "Negative" in kind else 200)
        except AssertionError as refusal:
            # It was read, and then not run.
            assert "Positive" in kind and re.search(
                "so it has no LOAD|there is no graph", str(refusal)
            ), refusal

    def expected_rows(self):
        path = path_of(self.result)
        if path.suffix in (".srx", ".srj", ".tsv"):
            return sparql.parse(
                path.read_bytes(), {".srx": "xml", ".srj": "json", ".tsv": "tsv"}[path.suffix]
            )
        graph = read_graph(self.result)
        for truth in graph.objects(None, RS.boolean):
            return truth.toPython()
        solutions = sorted(
            graph.objects(None, RS.solution),
            key=lambda each: int(graph.value(each, RS["index"]) or 0),
        )
        return [
            {
                str(graph.value(cell, RS.variable)): graph.value(cell, RS.value)
                for cell in graph.objects(each, RS.binding)
            }
            for each in solutions
        ]

    def check_query(self):
        query = self.manifest.value(self.action, QT.query)
        text = self.text(query)
        for data in self.manifest.objects(self.action, QT.data):
            self.load(data)
        named = set(self.manifest.objects(self.action, QT.graphData))
        chosen = re.findall(rb"FROM\s+(?:NAMED\s+)?<([^>]*)>", text, re.IGNORECASE)
        for data in named | {rdflib.URIRef(name.decode(), base=str(query)) for name in chosen}:
            self.load(data, data)
        suffix = path_of(self.result).suffix
        syntax = {".srj": "json", ".tsv": "tsv", ".csv": "csv"}.get(suffix, "xml")
        reply = sparql.ask(self.broker, text, union="false", format=syntax)
        if reply.headers["Content-Type"].startswith("text/turtle"):
            assert graphs.same(
                reply.text, "turtle", read_graph(self.result).serialize(format="nt"), "nt"
            ), reply.text
        elif syntax == "csv":
            cells = [
                list(csv.reader(re.sub(r"_:\w+", "_:", each).splitlines()))
                for each in (reply.text, path_of(self.result).read_text())
            ]
            assert cells[0] == cells[1]
        else:
            self.compare(sparql.parse(reply.text, syntax), self.expected_rows(), text.upper())

    def compare(self, ours, theirs, query):
        if isinstance(theirs, bool):
            assert ours == theirs
            return
        if self.manifest.value(self.entry, MF.resultCardinality) == MF.LaxCardinality:
            ours, theirs = (
                [
                    dict(row)
                    for row in {
                        frozenset((name, sparql.by_value(term)) for name, term in row.items())
                        for row in rows
                    }
                ]
                for rows in (ours, theirs)
            )
        is_ordered = b"ORDER BY" in query.rsplit(b"}", 1)[-1]
        assert sparql.same_rows(ours, theirs, is_ordered=is_ordered), (ours, theirs)

    def check_update(self):
        for name, data in self.dataset(self.action):
            self.load(data, name)
        sparql.update(
            self.broker, self.text(self.manifest.value(self.action, UT.request)), union="false"
        )
        expected = rdflib.Dataset()
        for name, data in self.dataset(self.result):
            graph = expected.graph(rdflib.URIRef(name)) if name else expected.default_graph
            graph += read_graph(data)
        ours = self.broker.request("GET", "/knowledge", Accept="application/n-quads").text
        assert graphs.same(ours, "nquads", expected.serialize(format="nquads"), "nquads"), ours

    def headers_of(self, node):
        value = self.manifest.value
        listed = Collection(self.manifest, value(node, HT.headers) or RDF.nil)
        return {
            str(value(each, HT.fieldName)).lower(): str(value(each, HT.fieldValue))
            for each in listed
        }

    def check_response(self, response, reply, text):
        value = self.manifest.value
        allowed = [
            str(each).split("#")[1] for each in self.manifest.objects(response, MF.expectedStatus)
        ]
        assert (
            HTTPStatus(reply.status).phrase.replace(" ", "") in allowed
            or f"StatusCode{reply.status // 100}xx" in allowed
        ), text
        media_type = reply.headers.get_content_type()
        kinds = {
            "boolean": "application/sparql-results+json",
            "tabular": "application/sparql-results+json",
            "RDF": "text/turtle",
        }
        if value(response, MF.expectedFormat):
            assert media_type == kinds[str(value(response, MF.expectedFormat))]
        if value(response, MF.expectedBoolean) is not None:
            assert sparql.parse(text, "json") == value(response, MF.expectedBoolean).toPython()
        if value(response, HT.body):
            assert media_type == self.headers_of(response)["content-type"].split(";")[0]
            assert graphs.same(
                text, "turtle", self.localised(value(value(response, HT.body), CNT.chars)), "turtle"
            ), text

    def localised(self, text):
        text = str(text)
        for placeholder, location in self.locations.items():
            text = text.replace(placeholder, location)
        home = f"{self.broker.url}/knowledge"
        return text.replace("http://www.example/gsp", home).replace(
            quote("http://www.example/gsp", safe=""), quote(home, safe="")
        )

    def check_requests(self):
        value = self.manifest.value
        self.locations = {}
        for name, data in self.dataset(self.entry):
            self.load(data, name)
        for request in Collection(self.manifest, value(self.action, HT.requests)):
            path = re.sub("^/gsp", "/knowledge", self.localised(value(request, HT.absolutePath)))
            body = value(request, HT.body)
            content = body and self.localised(value(body, CNT.chars)).encode(
                str(value(body, CNT.characterEncoding))
            )
            connection = http.client.HTTPConnection("127.0.0.1", self.broker.port, timeout=PATIENCE)
            connection.request(
                str(value(request, HT.methodName)), path, content, self.headers_of(request)
            )
            reply = connection.getresponse()
            text = reply.read().decode()
            connection.close()
            response = value(request, HT.resp)
            if value(response, MF.expectedLocation):
                self.locations[str(value(response, MF.expectedLocation))] = reply.headers[
                    "Location"
                ]
            self.check_response(response, reply, text)

    def run(self):
        kind = str(self.manifest.value(self.entry, RDF.type)).split("#")[1]
        sparql.update(self.broker, "DROP ALL")
        if "Syntax" in kind:
            self.check_syntax(kind)
        elif "Protocol" in kind:
            self.check_requests()
        else:
            self.check_update() if kind == "UpdateEvaluationTest" else self.check_query()


@pytest.mark.parametrize(("suite", "count"), [("sparql10", 482), ("sparql11", 542)])
def test_suite_passes_but_for_the_listed_failures(test_data, tmp_path, serve, suite, count):
    folder = unpack(test_data / "w3c" / f"{suite}.tar.gz", tmp_path / "suite") / suite
    broker = serve()
    names, failures = [], {}
    for path in sorted(folder.glob("*/manifest*.ttl")):
        if path.parent.name in LEFT_OUT:
            continue
        manifest = rdflib.Graph().parse(path)
        for listed in manifest.objects(None, MF.entries):
            for entry in Collection(manifest, listed):
                names.append(f"{suite}/{path.parent.name}/{str(entry).split('#')[-1]}")
                try:
                    Trial(broker, manifest, entry).run()
                except AssertionError as failure:
                    failures[names[-1]] = str(failure)[:1500]
    assert {name: why for name, why in failures.items() if name not in FAILURES} == {}
    assert set(failures) == {name for name in FAILURES if name.startswith(suite)}
    assert len(names) == count
