"""Graphs as rdflib reads them, with every literal left as it is spelled."""

import logging
import re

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


TERM = re.compile(r'<[^>]*>|_:\S+|"(?:[^"\\]|\\.)*"(?:\^\^<[^>]*>|@[\w-]+)?')
ESCAPE = re.compile(r"\\(?:u(\w{4})|U(\w{8})|(.))")
LETTERS = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f"}


def plain(term):
    def character(found):
        digits = found[1] or found[2]
        return chr(int(digits, 16)) if digits else LETTERS.get(found[3], found[3])

    term = ESCAPE.sub(character, term.removesuffix(f"^^<{rdflib.XSD.string}>"))
    return re.sub(r'"@[\w-]+$', lambda tag: tag[0].lower(), term)


def fingerprint(nquads):
    """The quads, with each blank node named after its surroundings.

    It is far quicker than a test of isomorphism, and tells apart all but graphs made to fool it.
    """
    quads = {tuple(map(plain, TERM.findall(line))) for line in nquads.split("\n")} - {()}
    names = {term: "_" for quad in quads for term in quad if term.startswith("_:")}
    while True:
        seen = {blank: [] for blank in names}
        for quad in quads:
            for place, term in enumerate(quad):
                if term in seen:
                    seen[term].append((place, [names.get(other, other) for other in quad]))
        finer = {
            blank: f"_{hash(str((names[blank], sorted(near))))}" for blank, near in seen.items()
        }
        if len(set(finer.values())) == len(set(names.values())):
            return sorted(tuple(finer.get(term, term) for term in quad) for quad in quads)
        names = finer
