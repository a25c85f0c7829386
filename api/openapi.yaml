# The routes. weir serves this as /openapi.json, with its version, and with the definitions of
# config.schema.yaml among its schemas. The schema of application/x-ndjson is that of each line.
openapi: 3.1.0
info:
  title: weir
  version: ""
  summary: A semantic event broker for IoT and digital twins
  description: >-
    Any body may be gzipped. After any error, nothing has changed. A schema under
    application/x-ndjson is that of each line.
  license: {name: Apache License 2.0, identifier: Apache-2.0}
security: [{}, {token: []}]

paths:
  /streams/{name}/events:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: publish
      summary: Publish a message, all or nothing. The answer comes once it is on disk
      parameters:
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/boundary"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/dates"
        - $ref: "#/components/parameters/context"
        - {name: direction, in: query, schema: {enum: [i18n-datatype, compound-literal]}}
        - {name: separator, in: query, description: "CSV's", schema: {type: string}}
        - {name: decimal, in: query, description: "CSV's", schema: {type: string}}
        - {name: columns, in: query, description: For CSV that has no header, schema: {type: string}}
        - {name: topic, in: query, description: "What a mapping's {topic} is", schema: {type: string}}
        - {name: Idempotency-Key, in: header, description: Makes a retry safe, schema: {type: string}}
      requestBody: {$ref: "#/components/requestBodies/data"}
      responses: {"200": {$ref: "#/components/responses/receipt"}, default: {$ref: "#/components/responses/problem"}}
    get:
      operationId: read
      summary: Read a page of a stream, subscription or reasoner; or follow it, as text/event-stream
      parameters:
        - {name: after, in: query, description: "A cursor, or `now`", schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/boundary"
        - $ref: "#/components/parameters/watcher"
        - {name: present, in: query, description: "Starts now, with all that is open", schema: {type: boolean}}
        - {name: Last-Event-ID, in: header, description: Resumes following, schema: {type: string}}
      responses:
        "200":
          description: Events
          headers:
            Weir-Cursor: {required: true, description: Where to read on from, schema: {type: string}}
            Weir-Remaining: {description: "What is left of `limit`, if the page has stopped early", schema: {type: integer}}
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/event"}}, text/event-stream: {}, "*/*": {}}
        default: {$ref: "#/components/responses/problem"}
  /streams/{name}/events/{id}/why:
    parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/id"}]
    get:
      operationId: why
      summary: The rules, facts and events behind an event
      responses:
        "200": {description: Steps back to what was published, content: {application/json: {schema: {$ref: "#/components/schemas/why"}}}}
        default: {$ref: "#/components/responses/problem"}

  /streams/{name}/twins:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: listTwins
      summary: The twins that were heard last, and where they are
      parameters: [{$ref: "#/components/parameters/limit"}]
      responses:
        "200":
          description: Twins
          headers: {Weir-Total: {$ref: "#/components/headers/total"}}
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/twin"}}}
        default: {$ref: "#/components/responses/problem"}
  /streams/{name}/twins/{key}:
    parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/key"}]
    get:
      operationId: getTwin
      summary: "A twin's state"
      parameters: [{$ref: "#/components/parameters/format"}]
      responses:
        "200": {$ref: "#/components/responses/rdf"}
        "304": {description: It is as If-None-Match has it}
        default: {$ref: "#/components/responses/problem"}
    options:
      operationId: describeTwin
      summary: What the twin allows
      responses: {"204": {$ref: "#/components/responses/done"}, default: {$ref: "#/components/responses/problem"}}
    put:
      operationId: putTwin
      summary: Replace its state, or create it
      parameters:
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/dates"
        - $ref: "#/components/parameters/context"
      requestBody: {$ref: "#/components/requestBodies/data"}
      responses:
        "200": {$ref: "#/components/responses/receipt"}
        "201": {$ref: "#/components/responses/receipt"}
        default: {$ref: "#/components/responses/problem"}
    patch:
      operationId: patchTwin
      summary: Change a part of its state
      requestBody: {required: true, content: {application/merge-patch+json: {}, application/sparql-update: {}}}
      responses: {"200": {$ref: "#/components/responses/receipt"}, default: {$ref: "#/components/responses/problem"}}
    delete:
      operationId: deleteTwin
      summary: End it
      responses: {"200": {$ref: "#/components/responses/receipt"}, default: {$ref: "#/components/responses/problem"}}
  /streams/{name}/twins/{key}/inbox:
    parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/key"}]
    get:
      operationId: listCommands
      summary: "The twin's commands"
      parameters: [{$ref: "#/components/parameters/format"}]
      responses: {"200": {$ref: "#/components/responses/rdf"}, default: {$ref: "#/components/responses/problem"}}
    options:
      operationId: describeCommands
      summary: What its inbox takes
      responses: {"204": {$ref: "#/components/responses/done"}, default: {$ref: "#/components/responses/problem"}}
    post:
      operationId: sendCommand
      summary: Send it a command
      parameters:
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/dates"
        - $ref: "#/components/parameters/context"
      requestBody: {$ref: "#/components/requestBodies/data"}
      responses: {2XX: {$ref: "#/components/responses/receipt"}, default: {$ref: "#/components/responses/problem"}}
  /streams/{name}/twins/{key}/inbox/{id}:
    parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/key"}, {$ref: "#/components/parameters/id"}]
    get:
      operationId: getCommand
      summary: One command
      parameters: [{$ref: "#/components/parameters/format"}]
      responses: {"200": {$ref: "#/components/responses/rdf"}, default: {$ref: "#/components/responses/problem"}}

  /streams/{name}/inbox:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: listNotifications
      summary: The stream as an inbox of Linked Data Notifications
      parameters:
        - $ref: "#/components/parameters/format"
        - {name: before, in: query, description: "A cursor, for an older page", schema: {type: string}}
      responses: {"200": {$ref: "#/components/responses/rdf"}, default: {$ref: "#/components/responses/problem"}}
    options:
      operationId: describeInbox
      summary: What the inbox takes
      responses: {"204": {$ref: "#/components/responses/done"}, default: {$ref: "#/components/responses/problem"}}
    post:
      operationId: notify
      summary: Publish a notification
      parameters:
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/dates"
        - $ref: "#/components/parameters/context"
      requestBody: {$ref: "#/components/requestBodies/data"}
      responses: {2XX: {$ref: "#/components/responses/receipt"}, default: {$ref: "#/components/responses/problem"}}
  /streams/{name}/inbox/{id}:
    parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/id"}]
    get:
      operationId: getNotification
      summary: One notification
      parameters: [{$ref: "#/components/parameters/format"}]
      responses: {"200": {$ref: "#/components/responses/rdf"}, default: {$ref: "#/components/responses/problem"}}
  /streams/{name}/trs:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getTrs
      summary: The stream as a Tracked Resource Set
      parameters: [{$ref: "#/components/parameters/format"}]
      responses: {"200": {$ref: "#/components/responses/rdf"}, 3XX: {$ref: "#/components/responses/done"}, default: {$ref: "#/components/responses/problem"}}
  /streams/{name}/trs/base:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getTrsBase
      summary: Its members
      parameters: [{$ref: "#/components/parameters/format"}]
      responses: {"200": {$ref: "#/components/responses/rdf"}, 3XX: {$ref: "#/components/responses/done"}, default: {$ref: "#/components/responses/problem"}}
  /streams/{name}/trs/base/{id}:
    parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/id"}]
    get:
      operationId: getTrsBasePage
      summary: A page of those
      parameters: [{$ref: "#/components/parameters/format"}]
      responses: {"200": {$ref: "#/components/responses/rdf"}, default: {$ref: "#/components/responses/problem"}}
  /streams/{name}/trs/log/{id}:
    parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/id"}]
    get:
      operationId: getTrsLogPage
      summary: A page of its changes
      parameters: [{$ref: "#/components/parameters/format"}]
      responses: {"200": {$ref: "#/components/responses/rdf"}, default: {$ref: "#/components/responses/problem"}}

  /streams:
    get:
      operationId: listStreams
      summary: All streams
      responses: {"200": {$ref: "#/components/responses/definitions"}, default: {$ref: "#/components/responses/problem"}}
  /streams/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getStream
      summary: A stream's definition
      responses: {"200": {$ref: "#/components/responses/definition"}, default: {$ref: "#/components/responses/problem"}}
    put:
      operationId: putStream
      summary: Make or change it. A change resets its state and keeps its events
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/stream"}}, application/yaml: {}}}
      responses: {2XX: {$ref: "#/components/responses/definition"}, default: {$ref: "#/components/responses/problem"}}
    delete:
      operationId: deleteStream
      summary: Remove it
      responses: {"204": {$ref: "#/components/responses/done"}, default: {$ref: "#/components/responses/problem"}}

  /subscriptions:
    get:
      operationId: listSubscriptions
      summary: All subscriptions
      responses: {"200": {$ref: "#/components/responses/definitions"}, default: {$ref: "#/components/responses/problem"}}
    post:
      operationId: putSubscriptions
      summary: Make many, all or nothing
      requestBody: {required: true, content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/named"}}}}
      responses:
        "200":
          description: How many
          content: {application/json: {schema: {required: [accepted], additionalProperties: false, properties: {accepted: {type: integer}}}}}
        default: {$ref: "#/components/responses/problem"}
  /subscriptions/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getSubscription
      summary: A subscription's definition
      responses: {"200": {$ref: "#/components/responses/definition"}, default: {$ref: "#/components/responses/problem"}}
    put:
      operationId: putSubscription
      summary: Make or change it, or try it on the newest of the log
      parameters: [{name: dry_run, in: query, description: Changes nothing, schema: {type: boolean}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/subscription"}}, application/yaml: {}}}
      responses:
        2XX:
          description: Its fields and any warnings. A dry run gives its plan, with `tried` and `last`
          content: {application/json: {schema: {$ref: "#/components/schemas/outcome"}}}
        default: {$ref: "#/components/responses/problem"}
    delete:
      operationId: deleteSubscription
      summary: Remove it
      responses: {"204": {$ref: "#/components/responses/done"}, default: {$ref: "#/components/responses/problem"}}
  /subscriptions/{name}/plan:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getPlan
      summary: How it is indexed, and what its names stand for
      responses:
        "200": {description: Its plan, content: {application/json: {schema: {$ref: "#/components/schemas/plan"}}}}
        default: {$ref: "#/components/responses/problem"}
  /subscriptions/{name}/standings:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: listStandings
      summary: Its open alerts and running timers
      parameters: [{$ref: "#/components/parameters/limit"}]
      responses:
        "200":
          description: Standings, in order of key
          headers: {Weir-Total: {$ref: "#/components/headers/total"}}
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/standing", required: [key]}}}
        default: {$ref: "#/components/responses/problem"}
  /subscriptions/{name}/why-not/{key}:
    parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/key"}]
    get:
      operationId: whyNot
      summary: How a key stands with it
      parameters: [{$ref: "#/components/parameters/watcher"}]
      responses:
        "200": {description: The conditions up to the first that fails, content: {application/json: {schema: {$ref: "#/components/schemas/why_not"}}}}
        default: {$ref: "#/components/responses/problem"}
  /backtest:
    post:
      operationId: backtest
      summary: What another config would have changed
      parameters:
        - {name: since, in: query, description: "`start`, or a time", schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - {name: knowledge, in: query, schema: {enum: [then, now]}}
      requestBody: {required: true, description: A config that names no file, content: {application/yaml: {}, application/json: {}}}
      responses:
        "200": {description: The differences, content: {application/json: {schema: {$ref: "#/components/schemas/backtest"}}}}
        default: {$ref: "#/components/responses/problem"}

  /reasoners:
    get:
      operationId: listReasoners
      summary: All reasoners
      responses: {"200": {$ref: "#/components/responses/definitions"}, default: {$ref: "#/components/responses/problem"}}
  /reasoners/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getReasoner
      summary: A reasoner's definition
      responses: {"200": {$ref: "#/components/responses/definition"}, default: {$ref: "#/components/responses/problem"}}
    put:
      operationId: putReasoner
      summary: Make or change it
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/reasoner"}}, application/yaml: {}}}
      responses: {2XX: {$ref: "#/components/responses/definition"}, default: {$ref: "#/components/responses/problem"}}
    delete:
      operationId: deleteReasoner
      summary: Remove it
      responses: {"204": {$ref: "#/components/responses/done"}, default: {$ref: "#/components/responses/problem"}}

  /sources:
    get:
      operationId: listSources
      summary: All sources
      responses: {"200": {$ref: "#/components/responses/definitions"}, default: {$ref: "#/components/responses/problem"}}
  /sources/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getSource
      summary: A source's definition
      responses: {"200": {$ref: "#/components/responses/definition"}, default: {$ref: "#/components/responses/problem"}}
    put:
      operationId: putSource
      summary: Make or change it
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/source"}}, application/yaml: {}}}
      responses: {2XX: {$ref: "#/components/responses/definition"}, default: {$ref: "#/components/responses/problem"}}
    delete:
      operationId: deleteSource
      summary: Remove it
      responses: {"204": {$ref: "#/components/responses/done"}, default: {$ref: "#/components/responses/problem"}}
  /sources/{name}/status:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getSourceStatus
      summary: Its figures, and its problem if it has one
      responses: {"200": {$ref: "#/components/responses/connector"}, default: {$ref: "#/components/responses/problem"}}

  /sinks:
    get:
      operationId: listSinks
      summary: All sinks
      responses: {"200": {$ref: "#/components/responses/definitions"}, default: {$ref: "#/components/responses/problem"}}
  /sinks/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getSink
      summary: A sink's definition
      responses: {"200": {$ref: "#/components/responses/definition"}, default: {$ref: "#/components/responses/problem"}}
    put:
      operationId: putSink
      summary: Make or change it
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/sink"}}, application/yaml: {}}}
      responses: {2XX: {$ref: "#/components/responses/definition"}, default: {$ref: "#/components/responses/problem"}}
    delete:
      operationId: deleteSink
      summary: Remove it
      responses: {"204": {$ref: "#/components/responses/done"}, default: {$ref: "#/components/responses/problem"}}
  /sinks/{name}/status:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getSinkStatus
      summary: Its figures, and its problem if it has one
      responses: {"200": {$ref: "#/components/responses/connector"}, default: {$ref: "#/components/responses/problem"}}
  /sinks/{name}/resend:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: resend
      summary: Queue its dead letters again
      responses:
        "200":
          description: With `more`, ask again
          content: {application/json: {schema: {required: [queued, more], additionalProperties: false, properties: {queued: {type: integer}, more: {type: boolean}}}}}
        default: {$ref: "#/components/responses/problem"}

  /peers:
    get:
      operationId: listPeers
      summary: All peers
      responses: {"200": {$ref: "#/components/responses/definitions"}, default: {$ref: "#/components/responses/problem"}}
  /peers/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getPeer
      summary: A peer's definition
      responses: {"200": {$ref: "#/components/responses/definition"}, default: {$ref: "#/components/responses/problem"}}
    put:
      operationId: putPeer
      summary: Make or change it
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/peer"}}, application/yaml: {}}}
      responses: {2XX: {$ref: "#/components/responses/definition"}, default: {$ref: "#/components/responses/problem"}}
    delete:
      operationId: deletePeer
      summary: Remove it
      responses: {"204": {$ref: "#/components/responses/done"}, default: {$ref: "#/components/responses/problem"}}
  /peers/{name}/status:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getPeerStatus
      summary: Its figures, and its problem if it has one
      responses: {"200": {$ref: "#/components/responses/connector"}, default: {$ref: "#/components/responses/problem"}}
  /links/{id}:
    parameters: [{$ref: "#/components/parameters/id"}, {name: wait, in: query, schema: {type: string}}]
    get:
      operationId: pollLink
      summary: For other brokers alone
      responses: {2XX: {description: Frames, content: {application/octet-stream: {}}}, default: {$ref: "#/components/responses/problem"}}
    post:
      operationId: pushLink
      summary: For other brokers alone
      responses: {2XX: {description: Frames, content: {application/octet-stream: {}}}, default: {$ref: "#/components/responses/problem"}}

  /sparql:
    parameters:
      - {name: infer, in: query, description: Honours the axioms, schema: {type: boolean}}
      - {name: union, in: query, description: Whether the default graph is the union of all, schema: {type: boolean, default: true}}
      - {name: format, in: query, description: Overrides Accept, schema: {type: string}}
      - {name: default-graph-uri, in: query, schema: {type: array, items: {type: string}}}
      - {name: named-graph-uri, in: query, schema: {type: array, items: {type: string}}}
    get:
      operationId: query
      summary: A query, by the SPARQL 1.1 Protocol
      parameters: [{name: query, in: query, required: true, schema: {type: string}}]
      responses: {"200": {$ref: "#/components/responses/answer"}, default: {$ref: "#/components/responses/problem"}}
    post:
      operationId: queryOrUpdate
      summary: A query or an update
      parameters:
        - {name: using-graph-uri, in: query, schema: {type: array, items: {type: string}}}
        - {name: using-named-graph-uri, in: query, schema: {type: array, items: {type: string}}}
      requestBody: {required: true, content: {application/sparql-query: {}, application/sparql-update: {}, application/x-www-form-urlencoded: {}}}
      responses: {"200": {$ref: "#/components/responses/answer"}, default: {$ref: "#/components/responses/problem"}}
  /knowledge:
    description: The Graph Store Protocol. A longer path names a graph by its own URL
    parameters:
      - {name: graph, in: query, description: Its IRI, schema: {type: string}}
      - {name: default, in: query, description: The default graph, allowEmptyValue: true, schema: {type: string}}
      - $ref: "#/components/parameters/format"
    get:
      operationId: getGraph
      summary: A graph, or the whole dataset
      responses: {"200": {$ref: "#/components/responses/rdf"}, default: {$ref: "#/components/responses/problem"}}
    put:
      operationId: putGraph
      summary: Replace it
      requestBody: {$ref: "#/components/requestBodies/data"}
      responses: {2XX: {$ref: "#/components/responses/change"}, default: {$ref: "#/components/responses/problem"}}
    post:
      operationId: addToGraph
      summary: Add to it
      requestBody: {$ref: "#/components/requestBodies/data"}
      responses: {2XX: {$ref: "#/components/responses/change"}, default: {$ref: "#/components/responses/problem"}}
    delete:
      operationId: deleteGraph
      summary: Remove it
      responses: {"200": {$ref: "#/components/responses/change"}, default: {$ref: "#/components/responses/problem"}}
  /prefixes:
    get:
      operationId: getPrefixes
      summary: "The config's prefixes"
      responses:
        "200": {description: Each with its IRI, content: {application/json: {schema: {type: object, additionalProperties: {type: string}}}}}
        default: {$ref: "#/components/responses/problem"}
  /contexts:
    get:
      operationId: listContexts
      summary: The JSON-LD contexts that it has
      responses:
        "200":
          description: Contexts
          content: {application/x-ndjson: {schema: {required: [url, bytes], additionalProperties: false, properties: {url: {type: string}, bytes: {type: integer}}}}}
        default: {$ref: "#/components/responses/problem"}
  /contexts/{url}:
    parameters: [{name: url, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getContext
      summary: One of them
      responses: {"200": {description: As it was given, content: {application/ld+json: {}}}, default: {$ref: "#/components/responses/problem"}}
    put:
      operationId: putContext
      summary: Give it one
      requestBody: {required: true, content: {application/ld+json: {}}}
      responses: {2XX: {$ref: "#/components/responses/done"}, default: {$ref: "#/components/responses/problem"}}
    delete:
      operationId: deleteContext
      summary: Remove it
      responses: {"204": {$ref: "#/components/responses/done"}, default: {$ref: "#/components/responses/problem"}}

  /backup:
    get:
      operationId: backup
      summary: All that is committed, as one tar file
      responses: {"200": {description: A backup, content: {application/x-tar: {}}}, default: {$ref: "#/components/responses/problem"}}
  /status:
    get:
      operationId: getStatus
      summary: All counters
      responses:
        "200": {description: Counters, content: {application/json: {schema: {$ref: "#/components/schemas/status"}}}}
        default: {$ref: "#/components/responses/problem"}
  /metrics:
    get:
      operationId: getMetrics
      summary: The same, for Prometheus
      responses: {"200": {description: Metrics, content: {text/plain: {}}}, default: {$ref: "#/components/responses/problem"}}
  /healthz:
    get:
      operationId: getHealth
      summary: Whether it can take events, and every source is receiving
      security: []
      responses:
        "200": {description: It is well, content: {application/json: {schema: {const: {status: ok}}}}}
        default: {$ref: "#/components/responses/problem"}
  /:
    get:
      operationId: getConsole
      summary: The console
      security: []
      responses: {"200": {description: A page, content: {text/html: {}}}, default: {$ref: "#/components/responses/problem"}}
  /console/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getConsoleFile
      summary: A file of the console
      security: []
      responses: {"200": {description: The file, content: {"*/*": {}}}, default: {$ref: "#/components/responses/problem"}}
  /openapi.json:
    get:
      operationId: getApiDescription
      summary: This description
      security: []
      responses: {"200": {description: OpenAPI, content: {application/json: {}}}, default: {$ref: "#/components/responses/problem"}}
  /config.schema.json:
    get:
      operationId: getConfigSchema
      summary: The JSON Schema of a config
      security: []
      responses: {"200": {description: JSON Schema, content: {application/schema+json: {}}}, default: {$ref: "#/components/responses/problem"}}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: Needed if the broker has any}

  parameters:
    name: {name: name, in: path, required: true, schema: {type: string}}
    key: {name: key, in: path, required: true, schema: {type: string}}
    id: {name: id, in: path, required: true, schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, default: 1000}}
    format: {name: format, in: query, description: Overrides Content-Type or Accept, schema: {$ref: "#/components/schemas/format"}}
    boundary: {name: boundary, in: query, schema: {$ref: "#/components/schemas/boundary"}}
    encoding: {name: encoding, in: query, description: Such as windows-1252, schema: {type: string}}
    dates: {name: dates, in: query, schema: {enum: [dmy, mdy, spreadsheet, epoch]}}
    context: {name: context, in: query, description: A JSON-LD context to apply, schema: {type: string}}
    watcher: {name: watcher, in: query, description: The key that is told, schema: {type: string}}

  headers:
    total: {required: true, description: "How many there are, with those past `limit`", schema: {type: integer}}

  requestBodies:
    data:
      required: true
      content:
        {application/json: {}, application/x-ndjson: {}, text/csv: {}, text/turtle: {}, application/trig: {}, text/n3: {},
         application/n-triples: {}, application/n-quads: {}, application/ld+json: {}, application/rdf+xml: {}, text/x-entity-notation: {}}

  responses:
    done: {description: No content}
    problem: {description: An error, content: {application/problem+json: {schema: {$ref: "#/components/schemas/problem"}}}}
    receipt: {description: It is on disk, content: {application/json: {schema: {$ref: "#/components/schemas/receipt"}}}}
    change: {description: It is on disk, content: {application/json: {schema: {$ref: "#/components/schemas/change"}}}}
    definition: {description: "Its fields, as in a config", content: {application/json: {schema: {$ref: "#/components/schemas/named"}}}}
    definitions: {description: Their fields, content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/named"}}}}
    connector: {description: Its figures, content: {application/json: {schema: {$ref: "#/components/schemas/connector"}}}}
    rdf:
      description: RDF
      content:
        {text/turtle: {}, application/trig: {}, text/n3: {}, application/n-triples: {}, application/n-quads: {},
         application/ld+json: {}, application/rdf+xml: {}, text/x-entity-notation: {}}
    answer:
      description: Solutions or a graph; for an update, what it changed
      content:
        application/sparql-results+json: {schema: {required: [head], oneOf: [{required: [results]}, {required: [boolean]}]}}
        application/json: {schema: {anyOf: [{$ref: "#/components/schemas/change"}, {required: [head]}]}}
        "*/*": {}

  schemas:
    strings: {type: array, items: {type: string}}
    events: {type: array, items: {$ref: "#/components/schemas/event"}}
    named: {type: object, required: [name], properties: {name: {type: string}}}
    problem:
      type: object
      required: [title, status, detail]
      additionalProperties: false
      properties: {title: {type: string}, status: {type: integer}, detail: {type: string}, line: {type: integer}, column: {type: integer}}
    receipt:
      type: object
      required: [accepted, duplicates]
      additionalProperties: false
      properties:
        accepted: {type: integer}
        duplicates: {type: integer}
        rejected: {type: integer}
        pending: {type: integer, description: Triples that wait for the rest of their event}
        ignored: {type: integer}
        first_ignored: {type: string}
        cursor: {type: string}
    change:
      type: object
      required: [added, removed]
      additionalProperties: false
      properties:
        added: {type: integer}
        removed: {type: integer}
        unused_axioms: {type: object, additionalProperties: {type: integer}}
    event:
      type: object
      required: [stream, id, time, kind, source, data]
      additionalProperties: false
      properties:
        cursor: {type: string, description: Read on from here}
        stream: {type: string}
        id: {type: string}
        time: {type: string, format: date-time}
        key: {type: string}
        kind: {enum: [update, delete]}
        source: {type: string}
        late: {const: true}
        cause: {type: string, description: The id of the event that it follows from}
        change: {enum: [enter, update, exit]}
        watcher: {type: string}
        distance: {type: number}
        zone: {type: string}
        area: {type: string}
        areas: {$ref: "#/components/schemas/strings"}
        bindings: {type: array, items: {type: object}}
        partial: {const: true}
        window: {type: object}
        attributes: {type: object, description: "A CloudEvent's"}
        sink: {type: string, description: "A dead letter's"}
        reason: {type: string, description: Why it is one}
        raw: {type: string}
        raw_base64: {type: string}
        data: {description: "The original JSON, or else the graph as JSON-LD"}
    twin:
      type: object
      required: [key, time]
      additionalProperties: false
      properties:
        key: {type: string}
        time: {type: string, format: date-time}
        lat: {type: number}
        lon: {type: number}
        x: {type: number}
        "y": {type: number}
        frame: {type: string}
    standing:
      type: object
      required: [phase]
      additionalProperties: false
      properties:
        key: {type: string}
        phase: {enum: [pending, entered, clearing]}
        area: {type: string}
        watcher: {type: string}
        since: {type: string, format: date-time}
        deadline: {type: string, format: date-time, description: "When its timer ends, in the key's time"}
        due: {type: string, format: date-time, description: "The same, by the broker's clock"}
    plan:
      type: object
      required: [class, indexed_by]
      properties:
        class: {type: string}
        indexed_by: {type: string}
        events: {type: integer}
        open: {type: integer}
        timers: {type: integer}
        warnings: {$ref: "#/components/schemas/strings"}
    outcome:
      $ref: "#/components/schemas/named"
      dependentRequired: {tried: [class, indexed_by, events, last]}
      properties:
        warnings: {$ref: "#/components/schemas/strings"}
        tried: {type: integer}
        last: {$ref: "#/components/schemas/events"}
    conditions:
      type: array
      items:
        type: object
        required: [subscription, condition, text, holds, detail]
        additionalProperties: false
        properties:
          subscription: {type: string}
          condition: {type: string}
          text: {type: string}
          holds: {type: boolean}
          detail: {type: string}
          values: {type: object}
          facts: {$ref: "#/components/schemas/strings"}
    why:
      type: object
      required: [steps]
      properties:
        steps:
          type: array
          items:
            type: object
            required: [reason]
            properties:
              event: {$ref: "#/components/schemas/event"}
              reason: {type: string}
              conditions: {$ref: "#/components/schemas/conditions"}
              derivation:
                type: array
                items:
                  type: object
                  required: [number, fact]
                  properties:
                    number: {type: integer}
                    fact: {type: string}
                    rule: {type: string}
                    from: {type: array, items: {type: integer}}
                    tests: {$ref: "#/components/schemas/strings"}
    why_not:
      type: object
      required: [subscription, key, holds, reason]
      properties:
        subscription: {type: string}
        key: {type: string}
        holds: {type: boolean}
        reason: {type: string}
        conditions: {$ref: "#/components/schemas/conditions"}
        standings: {type: array, items: {$ref: "#/components/schemas/standing"}}
    backtest:
      type: object
      required: [events, refused, streams, gained, lost]
      additionalProperties: false
      properties:
        events: {type: integer}
        refused: {type: integer}
        streams:
          type: array
          items: {$ref: "#/components/schemas/named", required: [gained, lost, kept]}
        gained: {$ref: "#/components/schemas/events"}
        lost: {$ref: "#/components/schemas/events"}
        truncated: {const: true}
        warnings: {$ref: "#/components/schemas/strings"}
    connector:
      type: object
      description: All other fields are counters
      required: [name, type, up, failures]
      additionalProperties: {type: integer}
      properties:
        name: {type: string}
        type: {type: string}
        into: {type: string}
        from: {type: string}
        cursor: {type: string}
        problem: {type: string}
    status:
      type: object
      description: All other fields are counters, here and in the items
      required: [version, streams, sources, sinks, peers, brokers]
      additionalProperties: {type: integer}
      properties:
        version: {type: string}
        name: {type: string}
        cursor: {type: string}
        cluster: {type: object, required: [name, partitions, own]}
        streams:
          type: array
          items:
            required: [name, kind, from, events]
            additionalProperties: {type: integer}
            properties:
              name: {type: string}
              kind: {enum: [stream, subscription, reasoner]}
              from: {$ref: "#/components/schemas/strings"}
              to: {type: string}
        sources: {type: array, items: {$ref: "#/components/schemas/connector"}}
        sinks: {type: array, items: {$ref: "#/components/schemas/connector"}}
        peers: {type: array, items: {$ref: "#/components/schemas/connector"}}
        brokers:
          type: array
          items:
            required: [name, up, hops]
            additionalProperties: {type: integer}
            properties: {name: {type: string}, problem: {type: string}}
