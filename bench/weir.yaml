# The traffic rules as the Jena baseline runs them: over batches of 100 fixes from one vehicle.

prefixes:
  t: "https://example.org/traffic#"

streams:
  gps: {key: t:vehicle, time: t:time, format: turtle, boundary: line}

reasoners:
  traffic:
    from: gps
    rules: ../examples/traffic/traffic.rules
    window: {size: 100}
    hide: ["h:"]
    inherit: false
