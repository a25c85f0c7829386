"""Graphs as rdflib reads them, with every literal left as it is spelled."""

import logging

import rdflib
from rdflib.compare import isomorphic
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID

rdflib.NORMALIZE_LITERALS = False
logging.getLogger("rdflib").setLevel(logging.ERROR)


def parse(text, syntax):
    """One graph that stands for a whole dataset, with a node for each quad in a named graph."""
    dataset = rdflib.Dataset()
    dataset.parse(data=text, format=syntax)
    graph = rdflib.Graph()
    for *triple, name in dataset.quads():
        if isinstance(triple[2], rdflib.Literal) and triple[2].datatype == rdflib.XSD.string:
            triple[2] = rdflib.Literal(str(triple[2]))
        if name == DATASET_DEFAULT_GRAPH_ID:
            graph.add(tuple(triple))
            continue
        quad = rdflib.BNode()
        for place, term in zip("spog", [*triple, name], strict=True):
            graph.add((quad, rdflib.URIRef(f"urn:place:{place}"), term))
    return graph


def same(text, syntax, other_text, other_syntax):
    return isomorphic(parse(text, syntax), parse(other_text, other_syntax))
