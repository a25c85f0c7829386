# The head office. It has no readers, and a link only to Busan, which has one to Jeju.
# `weir demo rfid` runs all three. So do three terminals, each with `weir serve -c` and one config.

name: ":seoul"
listen: 127.0.0.1:7480
data: seoul-data
knowledge: [korea.ttl]

peers:
  busan: {url: "http://127.0.0.1:7481"}

streams:
  reads: {state: none}

subscriptions:
  # It names no broker, reader or tag. The pattern is judged in Jeju, where the temperatures are.
  trucks-arriving:
    from: reads
    scope: network
    area: Jeju area
    action: arrival
    object: truck
    where: |
      ?root weir:reader ?reader ; weir:tag ?truck .
      GRAPH weir:knowledge {
        ?reader weir:locatedIn ?place . ?place rdfs:label ?name ; :celsius ?celsius
      }
    shape: {truck: "?truck", place: "?name", celsius: "?celsius"}
