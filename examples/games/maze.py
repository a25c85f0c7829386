"""One game. Its player sets out three times, and finds a medkit each time she is back."""

import sys
import uuid

from environment import Environment

player = {"name": "Ada", "health": 80, "items": ["medkit", "shotgun", "medkit"]}
with Environment(sys.argv[1]) as environment:
    teleports = (each for each in environment.hear() if each.get("event") == "teleport")
    for _ in range(3):
        environment.say({"event": "teleport", "serial": str(uuid.uuid4()), "player": player})
        back = next(teleports)["player"]
        print(f"{back['name']} is back with health {back['health']}:", *back["items"], flush=True)
        player = back | {"items": [*back["items"], "medkit"]}
