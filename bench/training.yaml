# A parcel service, on which `make tuned` takes its profile. See training.py.

prefixes:
  p: "https://example.org/parcels#"

streams:
  scans: {key: p:scanner, time: p:at, format: turtle, boundary: line}
  vans: {key: id, time: ts, format: json, boundary: line, position: {x: x, y: y}}

reasoners:
  sorting:
    from: scans
    window: {size: 150}
    text: |
      [heavy: (?s p:grams ?g) greaterThan(?g, 4000) -> (?s rdf:type p:Heavy)]
      [follows: (?a p:scanner ?k) (?a p:number ?i) sum(?i, 1, ?j) (?b p:scanner ?k) (?b p:number ?j)
          -> (?a p:before ?b)]
      [pile: (?a rdf:type p:Heavy) (?a p:before ?b) (?b rdf:type p:Heavy) -> (?b rdf:type p:Pile)]
      [jolt: (?a p:before ?b) (?a p:grams ?g) (?b p:grams ?h) difference(?g, ?h, ?d)
          greaterThan(?d, 4500) -> (?b rdf:type p:Jolt)]
      [broken: (?s p:damage ?d) (?d p:depth ?mm) ge(?mm, 7.5) -> (?s rdf:type p:Broken)]
      [blame: (?s rdf:type p:Broken) (?s p:route ?r) -> (?r rdf:type p:Rough)]
  driving:
    from: vans
    text: |
      [flat: (?v :charge ?c) lessThan(?c, 3) -> (?v rdf:type p:Flat)]

subscriptions:
  nearby: {from: vans, near: {each: all, within: 9}}
  loaded: {from: vans, if: "load > 80", notify: changes}
  in-yard: {from: vans, area: "POLYGON((0 0, 90 0, 90 60, 0 60, 0 0))"}
  dented: {from: scans, where: "?root p:damage [ p:depth ?mm ] FILTER(?mm > 9)"}
