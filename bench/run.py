#!/usr/bin/env python3
"""Run the benchmark, or some of its parts, and say which targets were reached.

A wrong result stops it. A missed target does not, since that may be the host's doing.
"""

import argparse
import importlib

from figures import Session, print_table
from paths import WORK

QUICK_PARTS = ["rules", "subscriptions", "delivery", "startup", "papers", "boundaries"]
PARTS = [*QUICK_PARTS, "join", "places", "rfid", "limits", "network", "cluster", "console"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small sizes, and one round")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    options = parser.parse_args()
    if not set(options.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    WORK.mkdir(parents=True, exist_ok=True)
    session = Session(options.quick)
    for part in options.parts or (QUICK_PARTS if options.quick else PARTS):
        print(f"\n==== {part}", flush=True)
        importlib.import_module(part).main(session)
    print_table(
        "Targets, which these small sizes cannot settle" if options.quick else "Targets",
        ["", "Figure", "To reach", ""],
        ([*texts, "" if is_met else "missed"] for *texts, is_met in session.verdicts),
    )
    print(f"\nThe charts are in {WORK / 'plots'}")


if __name__ == "__main__":
    main()
