/* One event: a whole graph, and what weir knows about it. It points into an arena, and into the
 * message or record that it was read from. */
#pragma once

#include "base/error.h"
#include "rdf/graph.h"
#include "space/location.h"

#define WEIR_ELSEWHERE '^'

typedef enum { WEIR_UPDATE, WEIR_DELETE } weir_event_kind;

/* How an event that was written to a twin changes it, whatever its stream's `state` and its time.
 */
typedef enum { WEIR_PUBLISHED, WEIR_REPLACES, WEIR_MERGES } weir_write;

/* Where an event first entered a log. A broker's id is drawn when its data folder is made. */
typedef struct {
    uint64_t broker, sequence;
    uint64_t gap; /* So many sequence numbers just before it began no event on that stream there. */
} weir_origin;

/* What a stream's paths `reader` and `tag` have found. */
typedef struct {
    weir_terms readers, tags;
    weir_term broker; /* The name of the one that heard it, if that is another. */
} weir_tag_read;

typedef enum { WEIR_ENTERS, WEIR_UPDATES, WEIR_EXITS } weir_transition;

/* What a notification says of its key. Any of the texts may be empty. */
typedef struct {
    weir_transition change;
    weir_slice watcher, area, zone;
    weir_distance distance;
} weir_notice;

typedef WEIR_VECTOR(weir_notice) weir_notices;

typedef struct {
    /* Set by the reader. */
    weir_graph graph;
    weir_graph cleared; /* Subjects and predicates that JSON set to null or to an array. */
    weir_slice json;    /* The original, if the event came as plain JSON. */
    bool is_record;     /* It came as JSON or CSV, and so merges into its twin by default. */
    weir_term root;     /* WEIR_NO_TERM if there are no triples. */
    weir_event_kind kind;
    weir_write write;
    bool is_epcis;
    bool is_raw; /* It is a message to a raw stream, and `raw` is all of that, as it came. */
    weir_slice raw;

    /* Also set by the reader, but not stored. */
    weir_slice bytes; /* Its part of the message. Named graphs share theirs, and parts have none. */
    weir_position position; /* Where `bytes` starts. */
    /* If set, its graph is just what that makes of `values`: see syntax/stencil.h. */
    struct weir_stencil *stencil;
    weir_slice values;
    bool may_count_days;    /* It is a row with a column of numbers that could all be dates. */
    weir_term graph_name;   /* The named graph that it was. */
    weir_term generated_at; /* That graph's prov:generatedAtTime. */
    /* What a protocol's envelope calls it, and the resource that it is about. Either may be absent.
     */
    weir_term given_id, resource;

    /* Set by the engine. */
    uint64_t sequence; /* From 1, across all of this broker's streams. */
    weir_origin origin;
    weir_slice id, source;
    weir_slice key;   /* Empty if it has none. */
    weir_term twin;   /* WEIR_NO_TERM if it has no key. */
    weir_slice cause; /* The id of the event that it follows from; empty if it was published. */
    /* The link that it came in by, if any, which starts with `@`; then the definitions that made
     * it. Each is followed by a space, and those of other brokers start with WEIR_ELSEWHERE. */
    weir_slice via;
    weir_slice attributes;  /* Its CloudEvents attributes, as a JSON object; or empty. */
    weir_location location; /* Its own, or else its twin's. */
    weir_tag_read read;
    /* With several, it stands for a notification for each, numbered on from its own sequence
     * number, so that they share one copy of their payload: see weir_event_unbundle. */
    weir_notices notices;
    weir_slice account; /* Why a change was sent, as a JSON object; or empty. */
    weir_time time;
    bool late;
    bool leads; /* It has a cause, but one from long before: budgets start afresh with it. */
    bool lacks_key, lacks_time; /* Its stream has such a path, which found nothing. Not stored. */

    /* What its stream remembers it by, if `is_remembered`, to know a repeat. */
    bool is_remembered;
    weir_digest identity;
    uint64_t content;

    /* What it has on one stream, as JSON members that each follow a comma. Stored with the entry.
     */
    weir_slice notes;
    /* If it was read from the log: the id of its first stream, and the clock when it was logged. */
    uint64_t home;
    weir_time arrival;

    /* Not stored: another broker has taken it in already; and see engine/interests.h. */
    bool is_relayed;
    weir_slice verdicts;

    /* For `early`, and not stored: it is not whole; these subscriptions have had a part of it. */
    bool is_partial;
    WEIR_VECTOR(uint64_t) fired_early;
} weir_event;

typedef WEIR_VECTOR(weir_event) weir_events;

static inline weir_slice weir_event_kind_name(weir_event_kind kind)
{
    return kind == WEIR_DELETE ? WEIR_SLICE("delete") : WEIR_SLICE("update");
}

static inline const char *weir_transition_name(weir_transition change)
{
    return change == WEIR_ENTERS ? "enter" : change == WEIR_EXITS ? "exit" : "update";
}

static inline bool weir_read_is_empty(const weir_tag_read *read)
{
    return !read->readers.count && !read->tags.count && !read->broker;
}

/* Whether weir made it, rather than took it in. */
static inline bool weir_event_is_made(const weir_event *event)
{
    weir_slice rest = event->via;
    if (weir_slice_starts_with(rest, WEIR_SLICE("@"))) weir_slice_split(&rest, ' ');
    return rest.length > 0;
}

/* Whether it says that its key is gone, from the stream or from a change. */
static inline bool weir_event_is_ending(const weir_event *event)
{
    return event->kind == WEIR_DELETE ||
           (event->notices.count && event->notices.items[0].change == WEIR_EXITS);
}

/* Empty if it has none. */
static inline weir_slice weir_event_watcher(const weir_event *event)
{
    return event->notices.count ? event->notices.items[0].watcher : (weir_slice){0};
}

/* How many sequence numbers it takes. */
static inline size_t weir_event_span(const weir_event *event)
{
    return event->notices.count > 1 ? event->notices.count : 1;
}

/* The notification for one of its notices, with an id of its own. */
weir_event weir_event_unbundle(weir_arena *arena, const weir_event *bundle, size_t index);

/* One of the events that it stands for, below weir_event_span. */
static inline weir_event weir_event_part(weir_arena *arena, const weir_event *event, size_t index)
{
    return event->notices.count > 1 ? weir_event_unbundle(arena, event, index) : *event;
}

/* 32 digits. The same cause, delivered again or to another broker, gives the same id. */
weir_slice weir_derived_id(weir_arena *arena, const weir_slice *parts, size_t count);
