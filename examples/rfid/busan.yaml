# A site with two readers. It also passes on what goes between Seoul and Jeju.

name: ":busan"
listen: 127.0.0.1:7481
data: busan-data
knowledge: [korea.ttl]

peers:
  jeju: {url: "http://127.0.0.1:7482"}

streams:
  reads: # {"reader": "R1", "tag": 1234}
    format: json
    boundary: line
    state: none
    mapping:
      properties: {"weir:reader": {iri: ":busan-{reader}"}, "weir:tag": "{tag}"}
