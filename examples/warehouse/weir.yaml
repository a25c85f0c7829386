# Robots say where they are and where they mean to go, and each hears only of those that matter to
# it. `weir demo warehouse` runs this config. A report is plain JSON:
#   {"id": "robot7", "floor": 1, "x": 4, "y": 9, "cell": "1/4/9", "waypoints": ["1/5/9", "1/6/9"]}

streams:
  robots:
    key: id
    format: json
    boundary: line
    position: {x: x, y: y, frame: floor} # Robots on different floors are never near each other.

subscriptions:
  # One declaration serves every robot. Each reads its own part:
  #   GET /streams/nearby/events?watcher=robot7
  nearby:
    from: robots
    near:
      each: all
      metric: chebyshev
      zones: {red: 1, yellow: 4}
      rezone: true # The watcher's own move can change a neighbour's zone, too.
      expire: 1500ms # Three missed reports.

  # Tells each robot of any other that stands on one of its waypoints, however far ahead.
  in-the-way:
    from: robots
    where: |
      ?root :cell ?cell .
      GRAPH weir:knowledge { ?other :waypoints ?cell }
      FILTER(?other != ?twin)
    watcher: "?other"
