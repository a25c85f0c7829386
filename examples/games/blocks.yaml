# The other side: a reflector for the MQTT topic IPSME, and no more. See maze.yaml.

listen: 127.0.0.1:7481
data: blocks-data

streams:
  ipsme: {raw: true, state: none}
sources:
  hear: {type: mqtt, url: "mqtt://127.0.0.1:1884", topic: IPSME, into: ipsme}
sinks:
  say: {type: mqtt, url: "mqtt://127.0.0.1:1884", topic: IPSME, from: ipsme}
