# The shape of a config, for editors. `weir describe config` prints it as JSON.
$schema: https://json-schema.org/draft/2020-12/schema
title: A weir config
description: "`weir check` also reads the conditions, the rules and the files that a config names."
type: [object, "null"]
additionalProperties: false
properties:
  name: {type: string, description: "This broker's IRI"}
  listen: {type: string, description: "HOST:PORT. Without tokens, a loopback one", default: "127.0.0.1:7480"}
  data: {type: string, description: The data folder, default: ./weir-data}
  retain:
    description: How much of the log is kept. By default, seven days
    type: [object, "null"]
    additionalProperties: false
    properties: {age: {$ref: "#/$defs/duration"}, size: {$ref: "#/$defs/count"}}
  limits: {$ref: "#/$defs/limits"}
  auto_create: {type: boolean, description: Whether publishing to an unknown stream creates it}
  prefixes: {type: [object, "null"], description: Names for namespaces, additionalProperties: {type: string}}
  contexts: {type: [object, "null"], description: "JSON-LD contexts, as URL: file", additionalProperties: {type: string}}
  knowledge:
    description: Files for the knowledge base
    anyOf: [{$ref: "#/$defs/knowledge_file"}, {type: [array, "null"], items: {$ref: "#/$defs/knowledge_file"}}]
  streams: {type: [object, "null"], additionalProperties: {$ref: "#/$defs/stream"}}
  subscriptions: {type: [object, "null"], additionalProperties: {$ref: "#/$defs/subscription"}}
  reasoners: {type: [object, "null"], additionalProperties: {$ref: "#/$defs/reasoner"}}
  sources: {type: [object, "null"], additionalProperties: {$ref: "#/$defs/source"}}
  sinks: {type: [object, "null"], additionalProperties: {$ref: "#/$defs/sink"}}
  peers: {type: [object, "null"], additionalProperties: {$ref: "#/$defs/peer"}}
  cluster: {$ref: "#/$defs/cluster"}
  tls:
    description: PEM files. With them the broker speaks only HTTPS
    type: object
    required: [cert, key]
    additionalProperties: false
    properties: {cert: {type: string}, key: {type: string}}
  access:
    type: [object, "null"]
    additionalProperties: false
    properties:
      hosts: {$ref: "#/$defs/texts", description: "Other hosts that sources, sinks and peers may reach"}
      tokens: {type: [object, "null"], additionalProperties: {$ref: "#/$defs/token"}}

$defs:
  text: {type: [string, number, boolean]}
  texts: {type: [string, number, boolean, array], items: {$ref: "#/$defs/text"}}
  duration: {type: string, description: "Such as 500ms, 90s, 1h30m, 7d or PT5M", pattern: "^([0-9.]+ ?[a-z]|P)"}
  count: {type: [integer, string], description: "A whole number, which may have KB, MB, GB or TB", minimum: 1, pattern: "^[0-9]"}
  distance: {type: [number, string], description: "Such as 6, 200m or 1.5km", minimum: 0}
  path: {type: string, description: "A field such as pos.lat, or a SPARQL property path"}
  format: {enum: [json, csv, turtle, trig, n3, ntriples, nquads, jsonld, rdfxml, en, epcis, trs, ndjson]}
  secret:
    description: Where the secret is. It is never written here
    type: object
    minProperties: 1
    maxProperties: 1
    additionalProperties: false
    properties: {env: {type: string}, file: {type: string}}

  reading:
    properties:
      format: {$ref: "#/$defs/format"}
      encoding: {type: string, description: Such as windows-1252}
      dates: {enum: [dmy, mdy, spreadsheet, epoch]}
      context: {type: string, description: A JSON-LD context to apply to JSON}
      direction: {enum: [i18n-datatype, compound-literal]}
      separator: {type: string, description: "CSV's: comma, semicolon, tab or bar"}
      decimal: {type: string, description: "CSV's: point or comma"}
      columns: {$ref: "#/$defs/texts", description: For CSV that has no header}
  boundary: {type: string, description: Where one event ends, pattern: "^(message|line|subject|count:[0-9]+|header|separator|trailer)$"}

  mapping:
    description: "What the fields of JSON or CSV mean. {field} stands for a value"
    type: object
    additionalProperties: false
    properties:
      subject: {type: string}
      type: {$ref: "#/$defs/texts"}
      properties:
        type: object
        additionalProperties:
          anyOf: [{$ref: "#/$defs/mapped_value"}, {type: array, items: {$ref: "#/$defs/mapped_value"}}]
  mapped_value:
    type: [string, number, boolean, object]
    additionalProperties: false
    properties: {value: {$ref: "#/$defs/text"}, type: {type: string}, lang: {type: string}, iri: {type: string}}

  knowledge_file:
    type: [string, object]
    required: [file]
    $ref: "#/$defs/reading"
    unevaluatedProperties: false
    properties:
      file: {type: string}
      mapping: {$ref: "#/$defs/mapping"}
      key: {$ref: "#/$defs/path"}
      twin: {type: string}

  stream:
    type: [object, "null"]
    $ref: "#/$defs/reading"
    unevaluatedProperties: false
    properties:
      key: {$ref: "#/$defs/path", description: Where an event names its twin}
      time: {$ref: "#/$defs/path", description: Where it has its time}
      id: {$ref: "#/$defs/path", description: "Where it has its id, by which repeats are known"}
      twin: {type: string, description: "The twin's IRI", default: ":{key}"}
      position:
        description: "{lat, lon}, {x, y} or {wkt}, and perhaps a frame such as a floor"
        type: object
        additionalProperties: false
        properties:
          lat: {$ref: "#/$defs/path"}
          lon: {$ref: "#/$defs/path"}
          x: {$ref: "#/$defs/path"}
          "y": {$ref: "#/$defs/path"}
          wkt: {$ref: "#/$defs/path"}
          frame: {$ref: "#/$defs/path"}
          planar: {type: boolean}
      state: {enum: [replace, merge, all, none], description: What the knowledge base keeps}
      dedupe:
        anyOf:
          - {enum: [none, false]}
          - type: object
            additionalProperties: false
            properties: {by: {enum: [id, content, none]}, for: {$ref: "#/$defs/duration"}}
      expire: {$ref: "#/$defs/duration", description: How long a silent twin stays}
      mapping: {$ref: "#/$defs/mapping"}
      templates: {type: [string, array, object], description: "Entity Notation's"}
      boundary: {$ref: "#/$defs/boundary"}
      timeout: {$ref: "#/$defs/duration", description: How long to wait for the rest of an event}
      reader: {$ref: "#/$defs/path", description: Where an RFID read names its reader}
      tag: {$ref: "#/$defs/path", description: Where it has its tags}
      raw: {type: boolean, description: Keeps any bytes unchanged}

  subscription:
    type: object
    anyOf: [{required: [from]}, {required: [query]}]
    additionalProperties: false
    properties:
      from: {$ref: "#/$defs/texts", description: "Streams, subscriptions or reasoners"}
      key: {$ref: "#/$defs/texts", description: A last * stands for any ending}
      source: {$ref: "#/$defs/texts"}
      kind: {$ref: "#/$defs/texts", description: update or delete}
      type: {$ref: "#/$defs/texts", description: "A class, with its subclasses"}
      area: {$ref: "#/$defs/texts", description: "A place, a class of places, or WKT"}
      action: {$ref: "#/$defs/texts", description: What an RFID reader stands for}
      object: {$ref: "#/$defs/texts", description: "A class of tagged things, or a pattern of tags"}
      containing: {$ref: "#/$defs/texts", description: What the thing holds}
      if: {$ref: "#/$defs/texts", description: "A SPARQL expression, such as temp > 8"}
      where: {$ref: "#/$defs/texts", description: A SPARQL pattern}
      notify: {enum: [matches, changes]}
      for: {$ref: "#/$defs/duration", description: How long the conditions must hold}
      clear:
        description: When an alert ends
        type: object
        additionalProperties: false
        properties: {if: {$ref: "#/$defs/texts"}, for: {$ref: "#/$defs/duration"}}
      silent: {$ref: "#/$defs/duration", description: Alerts when a twin has sent nothing this long}
      watcher: {type: string, description: "A variable of `where`, whose values are each told"}
      near:
        description: Tells twins of their neighbours
        type: object
        additionalProperties: false
        properties:
          each: {$ref: "#/$defs/texts", description: "The class of those that watch, or all"}
          of: {$ref: "#/$defs/texts", description: The key that watches}
          within: {$ref: "#/$defs/distance"}
          metric: {enum: [chebyshev, euclidean, geodesic]}
          zones: {type: object, additionalProperties: {$ref: "#/$defs/distance"}}
          rezone: {type: boolean}
          expire: {$ref: "#/$defs/duration"}
      construct: {type: string, description: A SPARQL template for the event to send}
      shape: {description: JSON for the event to send}
      to: {type: string, description: A stream to send results on to}
      inverse: {type: string, description: The subscription that translates the other way}
      query: {type: string, description: "RSP-QL, in place of all conditions"}
      lateness: {$ref: "#/$defs/duration"}
      early: {type: boolean, description: Fires on a part of an event}
      since: {type: [string, number], description: "start, or a time"}
      scope: {enum: [local, network]}

  reasoner:
    type: object
    required: [from]
    additionalProperties: false
    properties:
      from: {$ref: "#/$defs/texts"}
      rules: {$ref: "#/$defs/texts", description: "Files, in Jena's syntax or N3"}
      text: {$ref: "#/$defs/texts", description: The rules themselves}
      by: {$ref: "#/$defs/path", description: "What groups events, or none. By default the key"}
      window:
        anyOf:
          - {const: all}
          - type: object
            additionalProperties: false
            properties:
              size: {$ref: "#/$defs/count"}
              range: {$ref: "#/$defs/duration"}
              gap: {$ref: "#/$defs/duration"}
              sliding: {type: boolean}
      expire: {$ref: "#/$defs/duration", description: How long an idle group stays}
      hide: {$ref: "#/$defs/texts", description: Namespaces not to publish}
      inherit: {type: boolean, default: true}
      key: {$ref: "#/$defs/path"}
      state: {enum: [window, all, none]}

  client_tls:
    description: PEM files of whom to trust, and of a client certificate
    type: object
    additionalProperties: false
    properties: {ca: {type: string}, cert: {type: string}, key: {type: string}}
  headers: {type: object, additionalProperties: {anyOf: [{$ref: "#/$defs/text"}, {$ref: "#/$defs/secret"}]}}
  sasl: {enum: [plain, scram-sha-256, scram-sha-512]}
  remote:
    properties:
      url: {$ref: "#/$defs/texts"}
      username: {$ref: "#/$defs/text"}
      password: {$ref: "#/$defs/secret"}
      tls: {$ref: "#/$defs/client_tls"}
      timeout: {$ref: "#/$defs/duration"}
      token: {$ref: "#/$defs/secret", description: For HTTP}
      headers: {$ref: "#/$defs/headers", description: For HTTP}
      topic: {$ref: "#/$defs/texts", description: For MQTT and Kafka}
      client_id: {$ref: "#/$defs/text", description: For MQTT and Kafka}
      version: {enum: ["3.1.1", "5", 5], description: "MQTT's"}
      sasl: {$ref: "#/$defs/sasl", description: For Kafka}
      inbox: {type: string, description: "For LDN, in place of `url`"}

  source:
    type: object
    required: [type, into]
    allOf: [{$ref: "#/$defs/remote"}, {$ref: "#/$defs/reading"}]
    unevaluatedProperties: false
    properties:
      type: {enum: [mqtt, kafka, trs, ldn]}
      into: {$ref: "#/$defs/texts", description: The stream}
      boundary: {$ref: "#/$defs/boundary"}
      fetch: {type: [boolean, string], description: Gets the resource that a message names}
      poll: {$ref: "#/$defs/duration", description: For TRS and LDN}
      group: {$ref: "#/$defs/text", description: "Kafka's consumer group"}

  sink:
    type: object
    required: [type, from]
    $ref: "#/$defs/remote"
    unevaluatedProperties: false
    properties:
      type: {enum: [mqtt, kafka, webhook, ldn, sparql]}
      from: {$ref: "#/$defs/texts", description: "One stream, subscription or reasoner"}
      format: {$ref: "#/$defs/format"}
      since: {enum: [now, start]}
      retry: {$ref: "#/$defs/duration", description: How long before an event is a dead letter}
      expire: {$ref: "#/$defs/duration", description: An older event is skipped}
      mode: {enum: [all, latest]}
      spill: {$ref: "#/$defs/count"}
      qos: {enum: [0, 1, "0", "1"], description: For MQTT}
      retain: {type: boolean, description: For MQTT}
      batch: {$ref: "#/$defs/count", description: For webhooks and SPARQL}
      secret: {$ref: "#/$defs/secret", description: Signs a webhook}
      graph: {type: string, description: "For SPARQL: an IRI, which may hold {key}, or default"}

  peer:
    type: object
    required: [url]
    additionalProperties: false
    properties:
      url: {type: string}
      tls: {$ref: "#/$defs/client_tls"}
      timeout: {$ref: "#/$defs/duration"}
      token: {$ref: "#/$defs/secret"}
      headers: {$ref: "#/$defs/headers"}
      reflect: {$ref: "#/$defs/texts", description: What is to be copied to and from it}

  cluster:
    type: object
    required: [kafka]
    additionalProperties: false
    properties:
      kafka: {$ref: "#/$defs/texts", description: "Brokers, as HOST:PORT"}
      name: {type: string, default: weir}
      partitions: {type: integer, minimum: 1, maximum: 256, default: 12}
      timeout: {$ref: "#/$defs/duration"}
      username: {$ref: "#/$defs/text"}
      password: {$ref: "#/$defs/secret"}
      sasl: {$ref: "#/$defs/sasl"}
      tls: {anyOf: [{type: boolean}, {$ref: "#/$defs/client_tls"}]}

  token:
    type: object
    required: [secret]
    additionalProperties: false
    properties:
      secret: {$ref: "#/$defs/secret"}
      read: {$ref: "#/$defs/texts"}
      write: {$ref: "#/$defs/texts"}
      admin: {$ref: "#/$defs/texts"}
      key: {$ref: "#/$defs/text", description: The one key that its rights are for}

  limits:
    type: [object, "null"]
    additionalProperties: false
    properties:
      body: {$ref: "#/$defs/count", description: Bytes in a message}
      events: {$ref: "#/$defs/count", description: Events in a message}
      triples: {$ref: "#/$defs/count", description: Triples in an event or a twin}
      message_triples: {$ref: "#/$defs/count", description: Triples in a message}
      nesting: {$ref: "#/$defs/count", description: Levels of brackets}
      pending: {$ref: "#/$defs/count", description: Memory for parts of events}
      load: {$ref: "#/$defs/count", description: Bytes in a document}
      query_time: {$ref: "#/$defs/duration"}
      query_memory: {$ref: "#/$defs/count"}
      connections: {$ref: "#/$defs/count"}
      request_time: {$ref: "#/$defs/duration"}
      subscriptions: {$ref: "#/$defs/count"}
      streams: {$ref: "#/$defs/count", description: Streams and reasoners}
      keys: {$ref: "#/$defs/count", description: "Twins in a stream, and windows in a reasoner"}
      work: {$ref: "#/$defs/count", description: Steps for one definition and event}
      window_facts: {$ref: "#/$defs/count"}
      empty_windows: {$ref: "#/$defs/count"}
      neighbours: {$ref: "#/$defs/count"}
