# Two games hand a player back and forth. Each has its own JSON and its own MQTT broker, and knows
# nothing of weir or of the other. This side has the translators, and the link to the other side.
#   mosquitto -p 1883 &                          mosquitto -p 1884 &
#   weir serve -c examples/games/maze.yaml &     weir serve -c examples/games/blocks.yaml &
#   python3 examples/games/blocks.py 1884 &      python3 examples/games/maze.py 1883

listen: 127.0.0.1:7480
data: maze-data
knowledge: [items.ttl]

streams:
  ipsme: {raw: true, state: none}
sources:
  hear: {type: mqtt, url: "mqtt://127.0.0.1:1883", topic: IPSME, into: ipsme}
sinks:
  say: {type: mqtt, url: "mqtt://127.0.0.1:1883", topic: IPSME, from: ipsme}
peers:
  blocks: {url: "http://127.0.0.1:7481", reflect: [ipsme]}

subscriptions:
  maze-to-blocks:
    from: ipsme
    where: |
      ?root :event "teleport" ; :serial ?serial ; :player ?player .
      ?player :name ?name ; :health ?health .
      BIND(xsd:integer(?health / 10) AS ?hearts)
      OPTIONAL { ?player :items ?item GRAPH weir:knowledge { [] :inMaze ?item ; :inBlocks ?block } }
    shape:
      type: travel
      trip: "?serial"
      profile: {username: "?name", hearts: "?hearts", slots: [{block: "?block"}]}
    to: ipsme
    inverse: blocks-to-maze

  blocks-to-maze:
    from: ipsme
    where: |
      ?root :type "travel" ; :trip ?trip ; :profile ?profile .
      ?profile :username ?name ; :hearts ?hearts .
      BIND(?hearts * 10 AS ?health)
      OPTIONAL {
        ?profile :slots [ :block ?block ]
        GRAPH weir:knowledge { [] :inMaze ?item ; :inBlocks ?block }
      }
    shape:
      event: teleport
      serial: "?trip"
      player: {name: "?name", health: "?health", items: ["?item"]}
    to: ipsme
