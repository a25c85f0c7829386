name: ":kept"
retain: {age: 36500d}
prefixes: {e: "http://example.org/"}
knowledge: [things.ttl]
streams:
  fleet: {key: id, time: ts, id: n, position: {x: x, y: y}, dedupe: {for: 36500d}, expire: 36500d}
  meters: {key: id, time: ts, state: all}
  parts: {format: turtle, boundary: "count:3", timeout: 36500d}
  packets: {format: en}
  reads: {format: epcis}
  bytes: {raw: true}
  bulk: {state: none}
reasoners:
  rise:
    from: fleet
    window: {size: 5, sliding: true}
    text: "[(?t temp ?a) (?t temp ?b) lessThan(?a, ?b) noValue(?t off 1) -> (?t rose ?b)]"
subscriptions:
  trucks: {from: fleet, type: "e:Vehicle", where: "?root :temp ?temp"}
  warm: {from: fleet, if: temp > 8, for: 15000d}
  quiet: {from: fleet, silent: 36500d}
  inside: {from: fleet, area: Yard, notify: changes}
  close: {from: fleet, near: {each: all, within: 3}}
  rising: {from: rise, notify: changes}
  sums:
    query: "SELECT (SUM(?v) AS ?sum) FROM NAMED WINDOW :w ON <meters> [RANGE 1000d] { WINDOW :w { ?m :v ?v } }"
sinks:
  hook: {type: webhook, from: bulk, url: "HOOK", retry: 36500d}
