#!/usr/bin/env python3
"""Fail if a file under src/ includes one from a layer above or beside its own."""

import re
import sys
from pathlib import Path

# From the bottom up, as in docs/architecture.md. Folders on one line do not include each other.
LAYERS = [
    ["base"],
    ["space"],
    ["rdf"],
    ["syntax"],
    ["knowledge"],
    ["query"],
    ["match", "reason"],
    ["engine"],
    ["store"],
    ["network"],
    ["inquiry", "connect"],
    ["cluster"],
    ["server"],
    ["cli"],
]
RANKS = {folder: rank for rank, folders in enumerate(LAYERS) for folder in folders}

# The engine is a pure step, and so is all that it stands on.
IMPURE = re.compile(r"#include <(time|unistd|fcntl|signal|pthread|sys/(socket|stat|time))\.h>")
EXEMPT = {"lock.h"}  # It lets queries read beside the engine, and changes none of its results.


def faults(path: Path) -> list[str]:
    own = path.parent.name
    if own not in RANKS:
        return [f"{path}: the folder `{own}` has no place among the layers"]
    found = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        included = re.match(r'#include "([^/"]*)', line)
        if included and included[1] != own and RANKS.get(included[1], len(LAYERS)) >= RANKS[own]:
            found.append(f"{path}:{number}: `{own}` may not include `{included[1]}`")
        if IMPURE.match(line) and RANKS[own] <= RANKS["engine"] and path.name not in EXEMPT:
            found.append(f"{path}:{number}: `{own}` may not use files, sockets or clocks")
    return found


if __name__ == "__main__":
    source = Path(sys.argv[1])
    problems = [fault for path in sorted(source.rglob("*.[ch]")) for fault in faults(path)]
    sys.exit("\n".join(problems) or None)
