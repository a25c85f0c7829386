# Taxis send GPS fixes, rules find jams, turns and stops, and subscribers hear what concerns them.
# `weir demo traffic` runs this config.

prefixes:
  t: "https://example.org/traffic#"

streams:
  gps:
    key: t:vehicle
    time: t:time
    format: turtle
    boundary: line
    position: {lat: t:latitude, lon: t:longitude}

reasoners:
  # Each taxi has its own window, of the last hour. A result carries its fix with it.
  traffic:
    from: gps
    rules: traffic.rules
    hide: ["h:"]

  # Every fix in a jam is a t:Jam. A fact is published once while it holds, so this gives one
  # alert for each taxi and place.
  jam-alerts:
    from: jammed
    window: {gap: 2m}
    text: |
      [stuck: (?fix t:vehicle ?taxi) (?fix t:cell ?cell) -> (?taxi t:stuckIn ?cell)]

subscriptions:
  jammed: {from: traffic, type: t:Jam}
  reckless: {from: traffic, type: t:Speeding, if: "t:velocity > 105"}
