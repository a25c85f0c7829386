# Trucks send positions and temperatures as separate messages of plain JSON. What kind of truck each
# is, what it carries and where the places are is knowledge, which no message has to repeat.
# `weir demo coldchain` runs this config, and so does
#   weir run -c examples/coldchain/weir.yaml examples/coldchain/day.jsonl

knowledge:
  - fleet.ttl
  - places.geojson
  - file: cargo.csv
    mapping:
      subject: ":{pallet}"
      type: ":{goods}"
      properties: {":on": {iri: ":{truck}"}}

streams:
  fleet:
    key: id
    time: ts
    format: json
    boundary: line
    position: {lat: lat, lon: lon}

subscriptions:
  # Any kind of truck, carrying any chilled goods, anywhere in the region, over 8 °C for 5 minutes.
  too-warm:
    from: fleet
    type: Truck
    where: "GRAPH weir:knowledge { ?pallet :on ?twin; a :ChilledGoods }"
    area: North Region
    if: "temp > 8"
    for: 5m

  # One subscription covers every depot, and its notifications say which.
  at-depot: {from: fleet, area: Depot, notify: changes}

  gone-quiet: {from: fleet, type: Truck, silent: 10m}
