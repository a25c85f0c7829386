"""Another game. A visitor loses a heart, finds a torch and leaves. It ends after three visits."""

import itertools
import sys
import uuid

from environment import Environment

with Environment(sys.argv[1]) as environment:
    print("The world is open.", flush=True)
    travels = (each for each in environment.hear() if each.get("type") == "travel")
    for travel in itertools.islice(travels, 3):
        profile = travel["profile"]
        blocks = [slot["block"] for slot in profile["slots"]]
        print(f"{profile['username']} comes with {profile['hearts']} hearts:", *blocks, flush=True)
        profile["hearts"] -= 1
        profile["slots"].append({"block": "torch"})
        environment.say({"type": "travel", "trip": str(uuid.uuid4()), "profile": profile})
