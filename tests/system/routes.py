"""The routes, from the server's own table, so that a new one cannot be left out of a test."""

import re

from harness import ROOT

NAMES = {"KINDS": ["streams", "subscriptions", "reasoners"], "ROLES": ["sources", "sinks", "peers"]}

# Pairs of a method and a path, in which * is any segment.
ROUTE_ROWS = {
    (method, f"/{name}{rest}".replace("/**", ""))
    for method, first, rest in re.findall(
        r'\{"([A-Z]+)", "([^"/]*)([^"]*)"', (ROOT / "src/server/routes.c").read_text()
    )
    for name in NAMES.get(first, [first])
}
assert len(ROUTE_ROWS) >= 70
