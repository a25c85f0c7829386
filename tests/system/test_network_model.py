"""Random networks against one central broker, and that against a plain model of the ontology.
WEIR_SEEDS=FIRST:COUNT tries other seeds."""

import os
import random

import pytest

from harness import wait_for
from network import DATA, local_names
from sparql import update

FIRST, COUNT = map(int, os.environ.get("WEIR_SEEDS", "0:12").split(":"))
CONFIG = "streams: {reads: {reader: reader, tag: tag, key: id}}\n"


class World:
    """Edges point up: from a reader to its broker, a place to what holds it, and so on."""

    def __init__(self, dice):
        self.dice = dice
        self.brokers = [f"b{n}" for n in range(dice.randint(2, 7))]
        self.places = [f"place{n}" for n in range(dice.randint(2, 9))]
        self.actions = [f"action{n}" for n in range(4)]
        self.classes = [f"Class{n}" for n in range(5)]
        self.readers = []
        self.facts = set()
        self.ranges = {}
        for names, upward in [(self.places, "weir:locatedIn"), (self.actions, "skos:broader"), (self.classes, "rdfs:subClassOf")]:  # fmt: skip
            for at, name in enumerate(names):
                self.facts.add((name, "rdfs:label", f'"{name.upper()} name"'))
                for above in dice.sample(names[:at], min(at, dice.choice([0, 1, 1, 2]))):
                    self.facts.add((name, upward, above))
        self.facts |= {(action, "a", "weir:Action") for action in self.actions}
        for name in self.classes:
            low = dice.randrange(90)
            self.ranges[name] = range(low, low + dice.randint(1, 30))
            self.facts |= {(name, "weir:tagFrom", str(low)), (name, "weir:tagTo", str(self.ranges[name][-1]))}  # fmt: skip
        for broker in self.brokers:
            self.facts.add((broker, "weir:locatedIn", dice.choice(self.places)))
            for _ in range(dice.randint(1, 3)):
                self.add_reader(broker)

    def add_reader(self, broker):
        name = f"R{sum(each.startswith(broker) for each in self.readers)}"
        reader = f"{broker}-{name}"
        self.readers.append(reader)
        self.facts |= {(broker, "weir:hasReader", reader), (reader, "rdfs:label", f'"{name}"')}
        for action in self.dice.sample(self.actions, self.dice.randint(0, 2)):
            self.facts.add((reader, "weir:action", action))
        if self.dice.random() < 0.3:
            self.facts.add((reader, "weir:locatedIn", self.dice.choice(self.places)))

    def change(self):
        moved = self.dice.choice(self.brokers + self.places)
        self.facts -= {fact for fact in self.facts if fact[:2] == (moved, "weir:locatedIn")}
        self.facts.add((moved, "weir:locatedIn", self.dice.choice(self.places)))
        self.add_reader(self.dice.choice(self.brokers))

    def above(self, things, *predicates):
        found = set(things)
        while more := {o for s, p, o in self.facts if s in found and p in predicates} - found:
            found |= more
        return found

    def has_reader(self, fields, reader):
        places = self.above([reader, reader.split("-")[0]], "weir:locatedIn")
        actions = self.above([reader], "weir:action", "skos:broader")
        return all(
            found & meant(fields[name])
            for name, found in [("area", places), ("action", actions)]
            if name in fields
        )

    def matches(self, fields, read):
        classes = [name for name, tags in self.ranges.items() if read["tag"] in tags]
        return (
            self.has_reader(fields, read["iri"])
            and ("object" not in fields or self.above(classes, "rdfs:subClassOf") & meant(fields["object"]))
            and ("if" not in fields or read["level"] > int(fields["if"].split()[-1]))
            and read["id"].endswith(fields.get("key", "")[-1:])
            and read["id"].startswith(fields.get("key", "")[:-1])
        )  # fmt: skip

    def subscription(self):
        dice, fields = self.dice, {}
        for name, pool in [("area", self.places), ("action", self.actions), ("object", self.classes)]:  # fmt: skip
            if dice.random() < 0.6:
                chosen = dice.sample(pool, dice.choice([1, 1, 2]))
                fields[name] = [dice.choice([f":{each}", f"{each} Name"]) for each in chosen]
        if dice.random() < 0.25:
            fields["if"] = f"level > {dice.choice([2, 5])}"
        if dice.random() < 0.1:
            fields["key"] = f"{dice.choice(self.brokers)}-1"
        if dice.random() < 0.15:
            fields |= {"where": "?root :n ?n; :id ?id", "shape": {"n": "?n", "id": "?id"}}
        return fields


def meant(targets):
    return {target.removeprefix(":").removesuffix(" Name") for target in targets}


def as_update(verb, facts):
    def term(text):
        return text if text[0] in '"0123456789' or ":" in text else f":{text}"

    return (
        f"{verb} DATA {{ {' '.join(f'{term(s)} {p} {term(o)} .' for s, p, o in sorted(facts))} }}"
    )


class Trial:
    def __init__(self, seed, network, central):
        self.dice = random.Random(seed)
        self.world = World(self.dice)
        self.network, self.central = network, central
        self.known, self.subscriptions, self.expected = set(), {}, {}
        self.count = 0
        names = self.world.brokers
        for at, name in enumerate(names):
            network.add(name, CONFIG)
            for other in self.dice.sample(names[:at], min(at, self.dice.choice([1, 1, 2, 3]))):
                network.link(*self.dice.sample([name, other], 2), timeout="3s")
        network.join_up()

    def teach(self):
        facts = self.world.facts
        text = (
            f"{as_update('DELETE', self.known - facts)}; {as_update('INSERT', facts - self.known)}"
        )
        for broker in [self.central, *self.network.values()]:
            update(broker, text)
        self.known = set(facts)

    def resubscribe(self):
        for name in [name for name in self.subscriptions if self.dice.random() < 0.3]:
            for broker in (self.central, self.network[self.subscriptions.pop(name)[0]]):
                broker.request("DELETE", f"/subscriptions/{name}")
        for _ in range(self.dice.randint(3, 8)):
            name, fields = f"s{len(self.expected)}", self.world.subscription()
            home = self.dice.choice(self.world.brokers[:3])
            self.subscriptions[name], self.expected[name] = (home, fields), []
            self.central.request("PUT", f"/subscriptions/{name}", {"from": "reads", **fields})
            self.network.subscribe(home, name, **fields)
        for name, (home, fields) in self.subscriptions.items():
            plan = self.network.plan(home, name)
            if "area" in fields or "action" in fields:
                readers = [each for each in self.world.readers if self.world.has_reader(fields, each)]  # fmt: skip
                assert local_names(plan["readers"]) == sorted(readers), fields
                reached = plan["forwarded"] + [each["broker"] for each in plan["covered"]]
                assert set(local_names(reached)) == {each[:2] for each in readers} - {home}, fields

    def publish(self):
        reader = self.dice.choice(self.world.readers)
        site, name = reader.split("-")
        reads = [
            {"n": self.count + n, "id": f"{site}-{n % 3}", "iri": reader, "tag": self.dice.randrange(120), "level": self.dice.randrange(9)}
            for n in range(self.dice.randint(1, 8))
        ]  # fmt: skip
        self.count += len(reads)
        given = self.dice.choice([name, DATA + reader])
        self.network[site].publish("reads", [{**read, "reader": given} for read in reads])
        self.central.publish("reads", [{**read, "reader": DATA + reader} for read in reads])
        for each, (_, fields) in self.subscriptions.items():
            self.expected[each] += [read["n"] for read in reads if self.world.matches(fields, read)]

    def run_with_faults(self):
        for _ in range(25):
            self.publish()
            roll = self.dice.random()
            if roll < 0.06:
                self.dice.choice(list(self.network.cables.values())).cut()
            elif roll < 0.09:
                victim = self.network[self.dice.choice(self.world.brokers)]
                victim.kill()
                victim.start()
        for cable in self.network.cables.values():
            cable.heal()
        self.network.join_up()

    def compare(self):
        def by_origin(events):
            pairs = [(event["data"]["id"][:2], event["data"]["n"]) for event in events]
            return sorted(pairs, key=lambda pair: pair[0])

        for name, (home, fields) in self.subscriptions.items():
            assert self.central.values(name) == self.expected[name], fields
            central, broker = by_origin(self.central.read(name)), self.network[home]
            wait_for(lambda: len(broker.read(name)) >= len(central))  # noqa: B023
            assert by_origin(broker.read(name)) == central, fields


@pytest.mark.bulk
@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_a_network_notifies_as_one_broker_does(seed, network, serve):
    trial = Trial(seed, network, serve(CONFIG))
    for _ in range(3):
        trial.teach()
        trial.resubscribe()
        trial.run_with_faults()
        trial.compare()
        network.fall_quiet(0.1)
        trial.compare()
        trial.world.change()
    assert any(trial.expected.values())
