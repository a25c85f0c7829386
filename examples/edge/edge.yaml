# A broker beside the pumps. Their readings stay here; only what the rules derive leaves.
#   weir serve -c examples/edge/cloud.yaml &
#   weir serve -c examples/edge/edge.yaml &
#   weir pub pumps examples/edge/readings.jsonl --url http://127.0.0.1:7481
#   weir tail faults

name: ":edge"
listen: 127.0.0.1:7481
data: edge-data

streams:
  pumps: {key: pump, time: ts}

reasoners:
  # A fact is published once while it holds, so a fault that lasts is one event.
  faults:
    from: pumps
    window: {gap: 10m}
    text: |
      [worn: (?pump :vibration ?v) greaterThan(?v, 7) (?pump :celsius ?c) greaterThan(?c, 80)
          -> (?pump :fault "worn bearing")]
      [dry: (?pump :flow ?f) lessThan(?f, 1) -> (?pump :fault "running dry")]

# The edge dials, so it needs no open port. While the link is down, the faults wait in its log.
peers:
  cloud: {url: "http://127.0.0.1:7480", reflect: [faults]}
