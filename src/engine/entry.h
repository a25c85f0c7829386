/* All that can happen to the engine. Entries go in, and the entries that come out are the log.
 *
 *     entry       kind:count clock:signed, then by kind
 *     1 start     broker:word count, then that many limits as counts, in the order of weir_limits
 *     2 define    is_config:count count, then that many definitions
 *     3 remove    name:bytes
 *     4 knowledge graph:bytes
 *     5 forget    before:signed
 *     6 event     count, that many stream ids as counts, then the event
 */
#pragma once

#include "engine/catalog.h"

typedef enum {
    /* These come out as they went in, unless they would change nothing. */
    WEIR_ENTRY_START = 1,
    WEIR_ENTRY_DEFINE,
    WEIR_ENTRY_REMOVE,
    WEIR_ENTRY_KNOWLEDGE,
    WEIR_ENTRY_FORGET,
    /* This comes out, once for each event, and goes in only to be replayed. */
    WEIR_ENTRY_EVENT,
    /* These go in, and come out as events. */
    WEIR_ENTRY_PUBLISH,
    WEIR_ENTRY_REJECT,
} weir_entry_kind;

typedef WEIR_VECTOR(weir_stream_id) weir_stream_ids;

typedef struct {
    weir_entry_kind kind;
    weir_time clock; /* The engine's own never goes back. */
    union {
        struct {
            uint64_t broker;
            weir_limits limits;
        } start;
        struct {
            weir_definitions definitions; /* On the heap. The step frees them, whatever happens. */
            bool is_config;
        } define;
        weir_slice removed;
        weir_slice knowledge;    /* All that the config loads: see weir_encode_graph. */
        weir_time forget_before; /* Retention has dropped the events that arrived before this. */
        struct {
            weir_event *event;
            weir_stream_ids streams; /* Its own, then the subscriptions that it matched. */
        } logged;
        struct {
            weir_slice stream, source, idempotency_key;
            weir_event *events; /* The step uses them up. */
            size_t count;
            bool may_create;
            bool is_historic; /* Their times move the clock, and none is too far ahead. */
        } publish;
        struct {
            weir_slice stream, source, bytes;
            const weir_error *why;
        } reject;
    };
} weir_entry;

/* For the kinds that come out. */
void weir_encode_entry(weir_buffer *out, const weir_entry *entry);

/* The entry points into `arena` and `bytes`. Fails with WEIR_DAMAGED. */
weir_status weir_decode_entry(weir_slice bytes, weir_arena *arena, weir_entry *entry,
                              weir_error *error);

void weir_encode_limits(weir_buffer *out, const weir_limits *limits);
weir_limits weir_decode_limits(weir_decoder *in);
