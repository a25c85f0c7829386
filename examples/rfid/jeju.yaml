# A site with three readers and two thermometers. It knows nothing of Seoul's subscription.

name: ":jeju"
listen: 127.0.0.1:7482
data: jeju-data
knowledge: [korea.ttl]

streams:
  reads: # {"reader": "R1", "tag": 1234}
    format: json
    boundary: line
    state: none
    mapping:
      properties: {"weir:reader": {iri: ":jeju-{reader}"}, "weir:tag": "{tag}"}

  thermometers: # {"place": "cold-store", "celsius": 3.5}
    format: json
    boundary: line
    key: place
