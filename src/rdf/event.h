/* One event: a whole graph, and what weir knows about it. It points into an arena, and into the
 * message or record that it was read from. */
#pragma once

#include "base/error.h"
#include "rdf/graph.h"

typedef enum { WEIR_UPDATE, WEIR_DELETE } weir_event_kind;

/* Where an event first entered a log. A broker's id is drawn when its data folder is made. */
typedef struct {
    uint64_t broker, sequence;
} weir_origin;

typedef struct {
    /* Set by the reader. */
    weir_graph graph;
    weir_graph cleared; /* Subjects and predicates that JSON set to null or to an array. */
    weir_slice json;    /* The original, if the event came as plain JSON. */
    weir_term root;     /* WEIR_NO_TERM if there are no triples. */
    weir_event_kind kind;

    /* Also set by the reader, but not stored. */
    weir_slice bytes;       /* Its part of the message. Named graphs share theirs. */
    weir_position position; /* Where `bytes` starts. */
    bool is_whole_document; /* Read by itself as TriG, `bytes` gives just its graph. */
    weir_term graph_name;   /* The named graph that it was. */
    weir_term generated_at; /* That graph's prov:generatedAtTime. */

    /* Set by the engine. */
    uint64_t sequence; /* From 1, across all of this broker's streams. */
    weir_origin origin;
    weir_slice id, source;
    weir_slice key;   /* Empty if it has none. */
    weir_term twin;   /* WEIR_NO_TERM if it has no key. */
    weir_slice cause; /* The id of the event that it follows from; empty if it was published. */
    weir_slice via;   /* The definitions that made it, each followed by a space. */
    weir_time time;
    bool late;
    bool lacks_key, lacks_time; /* Its stream has such a path, which found nothing. Not stored. */

    /* What its stream remembers it by, if `is_remembered`, to know a repeat. */
    bool is_remembered;
    weir_digest identity;
    uint64_t content;
} weir_event;

typedef WEIR_VECTOR(weir_event) weir_events;

static inline weir_slice weir_event_kind_name(weir_event_kind kind)
{
    return kind == WEIR_DELETE ? WEIR_SLICE("delete") : WEIR_SLICE("update");
}
