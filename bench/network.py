"""Count what crosses the links of a network of real brokers, against what flooding would send."""

import json
import random
import time
from contextlib import ExitStack
from functools import partial
from typing import Any

from broker import Broker, publish, running, sent_by
from figures import Session
from servers import wait_for

BROKERS, REGIONS, READERS, ACTIONS, CLASSES = 24, 6, 8, 4, 10
SUBSCRIBERS, SUBSCRIPTIONS, READS = 4, 100, 48_000
TAGS_A_CLASS = 1000
CONFIG = """
name: ":b{number}"
access: {{hosts: [127.0.0.1]}}
streams: {{reads: {{reader: reader, tag: tag, state: none}}}}
"""

Wish = tuple[set[int], int | None, int]  # Brokers, an action or any, and a class.


def ontology() -> str:
    facts = [
        f":C{n} weir:tagFrom {n * TAGS_A_CLASS}; weir:tagTo {(n + 1) * TAGS_A_CLASS - 1}"
        for n in range(CLASSES)
    ]
    for n in range(BROKERS):
        facts.append(
            f":b{n} weir:locatedIn :site{n} . :site{n} weir:locatedIn :region{n % REGIONS}"
        )
        facts += [
            f":b{n} weir:hasReader :b{n}r{k} . :b{n}r{k} weir:action :action{k % ACTIONS}"
            for k in range(READERS)
        ]
    return f"INSERT DATA {{ {' . '.join(facts)} }}"


def others(broker: Broker) -> list[dict[str, Any]]:
    return list(json.loads(broker.call("GET", "/status"))["brokers"])


def link(brokers: list[Broker], chance: random.Random) -> int:
    """A ring, and half as many links again across it."""
    links = {(n, (n + 1) % BROKERS) for n in range(BROKERS)}
    while len(links) < BROKERS * 3 // 2:
        near, far = chance.sample(range(BROKERS), 2)
        if (far, near) not in links:
            links.add((near, far))
    for near, far in sorted(links):
        peer = {"url": f"http://127.0.0.1:{brokers[far].connection.port}"}
        brokers[near].call("PUT", f"/peers/b{far}", json.dumps(peer))
    wait_for(lambda: all(sum(x["up"] for x in others(each)) == BROKERS - 1 for each in brokers))
    time.sleep(1)  # The last links may yet shorten a way.
    return len(links)


def is_confirmed(home: Broker, name: str) -> bool:
    return not json.loads(home.call("GET", f"/subscriptions/{name}/plan"))["pending"]


def subscribe(home: Broker, name: str, chance: random.Random) -> Wish:
    """Half are for a region and half for a site, and two in three have an action."""
    site, kind = chance.randrange(BROKERS), chance.randrange(CLASSES)
    is_wide = chance.random() < 1 / 2
    action = chance.randrange(ACTIONS) if chance.random() < 2 / 3 else None
    area = f":region{site % REGIONS}" if is_wide else f":site{site}"
    fields = {"from": "reads", "scope": "network", "area": area, "object": f":C{kind}"}
    if action is not None:
        fields["action"] = f":action{action}"
    home.call("PUT", f"/subscriptions/{name}", json.dumps(fields))
    wait_for(partial(is_confirmed, home, name))
    return set(range(site % REGIONS, BROKERS, REGIONS)) if is_wide else {site}, action, kind


def play(brokers: list[Broker], chance: random.Random) -> int:
    """Gives the number of notifications, each of which was due."""
    wishes = [subscribe(brokers[n % SUBSCRIBERS], f"s{n}", chance) for n in range(SUBSCRIPTIONS)]
    due = [0] * SUBSCRIPTIONS
    for site, broker in enumerate(brokers):
        reads = [
            (chance.randrange(READERS), chance.randrange(CLASSES * TAGS_A_CLASS))
            for _ in range(READS // BROKERS)
        ]
        lines = [f'{{"reader":"urn:weir:data:b{site}r{k}","tag":{tag}}}' for k, tag in reads]
        publish(broker, "reads", lines)
        for n, (sites, action, kind) in enumerate(wishes):
            due[n] += sum(
                site in sites and action in (None, k % ACTIONS) and tag // TAGS_A_CLASS == kind
                for k, tag in reads
            )
    wait_for(lambda: [sent_by(brokers[n % SUBSCRIBERS], f"s{n}") for n in range(len(due))] == due)
    return sum(due)


def main(_: Session) -> None:
    chance = random.Random(1)
    with ExitStack() as stack:
        brokers = [stack.enter_context(running(CONFIG.format(number=n))) for n in range(BROKERS)]
        for broker in brokers:
            broker.call("POST", "/sparql", ontology(), "application/sparql-update")
        links = link(brokers, chance)
        notifications = play(brokers, chance)
        figures = [other for broker in brokers for other in others(broker)]
    print(f"\n{BROKERS} brokers and {links} links; {notifications:,} notifications")
    print(f"{'':14} {'made':>7} {'sent':>7} {'links crossed':>14} {'by flooding':>12} {'ratio':>6}")
    for name, made in (("subscriptions", SUBSCRIPTIONS), ("events", READS)):
        sent = sum(each[f"{name}_sent"] for each in figures)
        crossed = sum(each[f"{name}_sent"] * each["hops"] for each in figures)
        flooded = made * (BROKERS - 1)  # At its best, along a spanning tree.
        print(f"{name:14} {made:7,} {sent:7,} {crossed:14,} {flooded:12,} {crossed / flooded:6.2f}")
