"""A client of /sparql, and answers in a form that can be compared."""

import json
from decimal import Decimal
from io import BytesIO
from urllib.parse import urlencode

import rdflib
from rdflib import XSD
from rdflib.compare import isomorphic
from rdflib.query import Result

import graphs  # noqa: F401 (It keeps rdflib from changing how literals are spelled.)

QUERY = {"Content_Type": "application/sparql-query"}
UPDATE = {"Content_Type": "application/sparql-update"}
NUMBERS = {XSD.integer, XSD.decimal, XSD.float, XSD.double}


def route(parameters):
    return f"/sparql?{urlencode(parameters, doseq=True)}" if parameters else "/sparql"


def ask(broker, query, status=None, accept="*/*", **parameters):
    return broker.request("POST", route(parameters), query, status, Accept=accept, **QUERY)


def update(broker, text, status=None, **parameters):
    return broker.request("POST", route(parameters), text, status, **UPDATE).json


def short(row):
    return {name: cell["value"].removeprefix("urn:weir:data:") for name, cell in row.items()}


def select(broker, query, **parameters):
    """The rows, with each value as its text, and without the empty prefix's namespace."""
    return [short(row) for row in ask(broker, query, **parameters).json["results"]["bindings"]]


def column(broker, query, **parameters):
    return sorted(value for row in select(broker, query, **parameters) for value in row.values())


def parse(text, syntax):
    """A truth, or rows of rdflib's terms."""
    if syntax == "json" and "boolean" in json.loads(text):
        return json.loads(text)["boolean"]
    result = Result.parse(BytesIO(text.encode() if isinstance(text, str) else text), format=syntax)
    if result.type == "ASK":
        return result.askAnswer
    return [
        {str(name): term for name, term in row.items() if term is not None}
        for row in result.bindings
    ]


def by_value(term):
    """SPARQL does not say how a number that it computes is to be spelled."""
    if not isinstance(term, rdflib.Literal):
        return term
    if term.datatype in NUMBERS and not term.ill_typed:
        value = Decimal(str(term).replace("INF", "Infinity"))
        return rdflib.Literal(f"{float(value) + 0:.12g}", datatype=term.datatype)
    if term.datatype == XSD.string or term.language:
        return rdflib.Literal(str(term), lang=term.language and term.language.lower())
    return term


def same_rows(ours, theirs, *, is_ordered=False, exact=False):
    def as_graph(rows):
        graph = rdflib.Graph()
        for number, row in enumerate(rows):
            node = rdflib.BNode()
            graph.add((node, rdflib.RDF.value, rdflib.Literal(number if is_ordered else 0)))
            for name, term in row.items():
                graph.add(
                    (node, rdflib.URIRef(f"urn:column:{name}"), term if exact else by_value(term))
                )
        return graph

    def as_list(rows):
        listed = [
            sorted((name, (term if exact else by_value(term)).n3()) for name, term in row.items())
            for row in rows
        ]
        return listed if is_ordered else sorted(listed)

    if any(isinstance(term, rdflib.BNode) for row in theirs for term in row.values()):
        return len(ours) == len(theirs) and isomorphic(as_graph(ours), as_graph(theirs))
    return as_list(ours) == as_list(theirs)
