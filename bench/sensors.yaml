# The building's rules as the Jena baseline runs them: over batches of 100 readings from one sensor.

prefixes:
  sosa: "http://www.w3.org/ns/sosa/"

streams:
  readings: {key: sosa:madeBySensor, time: sosa:resultTime, format: turtle, boundary: line}

reasoners:
  building:
    from: readings
    rules: sensors.rules
    window: {size: 100}
    hide: ["h:"]
    inherit: false
