#!/usr/bin/env python3
"""Simulate the sensors of a building, as SOSA observations of many shapes, one a line."""

import argparse
import json
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

PREFIXES = {
    "sosa": "http://www.w3.org/ns/sosa/",
    "qudt": "http://qudt.org/schema/qudt/",
    "unit": "http://qudt.org/vocab/unit/",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "b": "https://example.org/building#",
}
SITE = "https://example.org/building/"
DEVICES = 200
START = 1_700_000_000
NOTES = ["recalibrated", "window open", "Außentür offen", "read twice; first was 0"]

# For each property: its unit, the usual value, the size of a step, and the digits after the point.
QUANTITIES = [
    ("temperature", "DEG_C", 22.0, 0.9, 1),
    ("temperature", "DEG_F", 72.0, 1.6, 2),
    ("humidity", "PERCENT", 50.0, 3.0, 1),
    ("co2", "PPM", 800.0, 70.0, 0),
]


class Term(NamedTuple):
    kind: str  # "iri", "name" for a prefixed one, "string", or an XSD type
    text: str


Node = list[tuple[str, "Term | Node"]]


@dataclass
class Device:
    number: int
    value: float
    count: int = 0


def read_device(device: Device, chance: random.Random) -> Node:
    """The result, in the form that this kind of device has."""
    if device.number % 5 == len(QUANTITIES):
        is_occupied = Term("boolean", str(chance.random() < 0.4).lower())
        return [
            ("sosa:observedProperty", Term("name", "b:occupancy")),
            ("sosa:hasSimpleResult", is_occupied),
        ]
    name, unit, usual, step, digits = QUANTITIES[device.number % 5]
    device.value = 0.95 * device.value + chance.gauss(0, step)
    value = Term("decimal" if digits else "integer", f"{usual + device.value:.{digits}f}")
    result: Node = [("qudt:numericValue", value), ("qudt:unit", Term("name", f"unit:{unit}"))]
    if chance.random() < 0.25:
        result.append(
            ("b:quality", [("b:confidence", Term("integer", str(chance.randrange(100))))])
        )
    return [("sosa:observedProperty", Term("name", f"b:{name}")), ("sosa:hasResult", result)]


def observe(device: Device, second: int, chance: random.Random) -> tuple[str, Node]:
    device.count += 1
    own = f"{SITE}sensor/{device.number}"
    time = datetime.fromtimestamp(second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    node: Node = [
        ("sosa:madeBySensor", Term("iri", own)),
        ("sosa:hasFeatureOfInterest", Term("iri", f"{SITE}room/{device.number // 5}")),
        ("sosa:resultTime", Term("dateTime", time)),
        *read_device(device, chance),
    ]
    if device.count > 1:
        node.append(("b:follows", Term("iri", f"{own}/{device.count - 1}")))
    if chance.random() < 0.2:
        level = Term("integer", str(chance.randrange(101)))
        is_charging = Term("boolean", str(chance.random() < 0.5).lower())
        node.append(("b:battery", [("b:level", level), ("b:charging", is_charging)]))
    if chance.random() < 0.05:
        node.append(("b:note", Term("string", chance.choice(NOTES))))
    turn = device.number % 3  # Each make of device has its own order.
    return f"{own}/{device.count}", node[turn:] + node[:turn]


def observations(count: int) -> Iterator[tuple[str, Node]]:
    chance = random.Random(1)
    devices = [Device(number, 0) for number in range(DEVICES)]
    for index in range(count):
        yield observe(chance.choice(devices), START + index // 10, chance)


def in_full(name: str) -> str:
    prefix, local = name.split(":")
    return PREFIXES[prefix] + local


def turtle_of(node: Node) -> str:
    forms = {"iri": "<{}>", "string": '"{}"', "dateTime": '"{}"^^xsd:dateTime'}
    return "; ".join(
        f"{name} {forms.get(value.kind, '{}').format(value.text)}"
        if isinstance(value, Term)
        else f"{name} [ {turtle_of(value)} ]"
        for name, value in node
    )


def json_of(value: Term | Node) -> object:
    if not isinstance(value, Term):
        return {name: json_of(inner) for name, inner in value}
    if value.kind in {"iri", "name"}:
        return {"@id": value.text}
    if value.kind in {"decimal", "dateTime"}:
        return {"@value": value.text, "@type": f"xsd:{value.kind}"}
    return value.text if value.kind == "string" else json.loads(value.text)


def element_of(name: str, value: Term | Node) -> str:
    if not isinstance(value, Term):
        inner = "".join(element_of(*each) for each in value)
        return f'<{name} rdf:parseType="Resource">{inner}</{name}>'
    if value.kind in {"iri", "name"}:
        iri = in_full(value.text) if value.kind == "name" else value.text
        return f'<{name} rdf:resource="{iri}"/>'
    datatype = "" if value.kind == "string" else f' rdf:datatype="{PREFIXES["xsd"]}{value.kind}"'
    return f"<{name}{datatype}>{value.text}</{name}>"


def turtle(subject: str, node: Node) -> str:
    head = "".join(f"@prefix {name}: <{iri}>. " for name, iri in PREFIXES.items())
    return f"{head}<{subject}> a sosa:Observation; {turtle_of(node)} ."


def jsonld(subject: str, node: Node) -> str:
    head = {"@context": PREFIXES, "@id": subject, "@type": "sosa:Observation"}
    fields = {name: json_of(value) for name, value in node}
    return json.dumps(head | fields, separators=(",", ":"), ensure_ascii=False)


def rdfxml(subject: str, node: Node) -> str:
    names = "".join(f' xmlns:{name}="{PREFIXES[name]}"' for name in ["sosa", "qudt", "b"])
    body = "".join(element_of(*each) for each in node)
    return (
        f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"{names}>'
        f'<sosa:Observation rdf:about="{subject}">{body}</sosa:Observation></rdf:RDF>'
    )


def main() -> None:
    writers = {"turtle": turtle, "jsonld": jsonld, "rdfxml": rdfxml}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--synthetic", type=int, required=True, metavar="N")
    parser.add_argument("--format", choices=writers, default="turtle")
    options = parser.parse_args()
    for subject, node in observations(options.synthetic):
        sys.stdout.buffer.write(writers[options.format](subject, node).encode() + b"\n")


if __name__ == "__main__":
    main()
