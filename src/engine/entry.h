/* All that can happen to the engine. Entries go in, and the entries that come out are the log.
 *
 *     entry       kind:count clock:signed, then by kind
 *     1 start     broker:word count, then that many limits as counts, in the order of weir_limits;
 *                 [name:bytes]
 *     2 define    is_config:count count, then that many definitions
 *     3 remove    name:bytes
 *     4 knowledge graph:bytes
 *     5 forget    before:signed
 *     6 event     count, that many stream ids as counts, the event, [notes:bytes for each stream]
 *     7 contexts  is_config:count count, then for each: is_from_config:count url:bytes text:bytes
 *     8 templates stream:count templates:bytes
 *     9 parts     stream:count channel graph is_remembered:count [identity:word,word content:word]
 *     10 expiry
 *     11 change   removed:graph added:graph
 *     12 closing  stream:count time:signed closes:count
 *     13 progress stream:count sequence:count is_done:count
 *     14 firing   stream:count subscription:count channel root:term
 *     15 standing stream:count key:bytes stand
 *     16 pulse    downtime:signed
 *     17 memo     name:bytes value:bytes
 *     18 outage   duration:signed streams:bytes
 *     19 interests a change (engine/interests.h), as bytes
 *     20 passing  stream:count broker:word sequence:count gap:count
 *     21 errand   an errand (engine/errands.h), as bytes
 *     22 leap     sequence:count
 */
#pragma once

#include "engine/admission.h"
#include "engine/defining.h"
#include "engine/ledger.h"
#include "syntax/contexts.h"
#include "syntax/message.h"

typedef enum {
    /* These come out as they went in, unless they would change nothing. */
    WEIR_ENTRY_START = 1,
    WEIR_ENTRY_DEFINE,
    WEIR_ENTRY_REMOVE,
    WEIR_ENTRY_KNOWLEDGE,
    WEIR_ENTRY_FORGET,
    WEIR_ENTRY_CONTEXTS = 7,
    WEIR_ENTRY_CHANGE = 11,
    WEIR_ENTRY_PROGRESS = 13,
    WEIR_ENTRY_PULSE = 16,
    WEIR_ENTRY_MEMO,
    WEIR_ENTRY_OUTAGE,
    WEIR_ENTRY_INTERESTS,
    WEIR_ENTRY_ERRAND = 21,
    WEIR_ENTRY_LEAP,
    /* These come out, and go in only to be replayed. */
    WEIR_ENTRY_EVENT = 6,
    WEIR_ENTRY_TEMPLATES = 8,
    WEIR_ENTRY_PARTS,
    WEIR_ENTRY_EXPIRY,
    WEIR_ENTRY_CLOSING = 12,
    WEIR_ENTRY_FIRING = 14,
    WEIR_ENTRY_STANDING,
    WEIR_ENTRY_PASSING = 20,
    /* These go in, and come out as those. */
    WEIR_ENTRY_PUBLISH = 100,
    WEIR_ENTRY_REJECT,
    WEIR_ENTRY_TICK,
    WEIR_ENTRY_REVISIT,
    WEIR_ENTRY_REPEAT,
    WEIR_ENTRY_DEAD_LETTER,
    WEIR_ENTRY_ARRIVAL,
} weir_entry_kind;

typedef WEIR_VECTOR(weir_stream_id) weir_stream_ids;

typedef struct {
    weir_entry_kind kind;
    weir_time clock; /* The engine's own never goes back. */
    union {
        struct {
            uint64_t broker;
            weir_limits limits;
            weir_slice name; /* An IRI; may be empty. */
        } start;
        weir_defining define; /* They are on the heap, and the step frees them, whatever happens. */
        weir_slice removed;
        uint64_t leap_to;        /* The sequence number that the next event is to follow. */
        weir_slice knowledge;    /* All that the config loads: see weir_encode_graph. */
        weir_time forget_before; /* Retention has dropped the events that arrived before this. */
        struct {
            weir_event *event;
            weir_stream_ids streams; /* Its own, then the subscriptions that it matched. */
            weir_slices notes;       /* By stream, or none: see weir_event. */
        } logged;
        weir_change change; /* To the loaded knowledge. */
        weir_time downtime; /* A pulse shows that the broker is up, and has just been down for this
                               long. */
        weir_memo memo;     /* One with no value is removed. */
        struct {
            /* Those that are cut off from a source from now on, each followed by a space. */
            weir_slice streams;
            weir_time duration; /* To be added to their outage. */
        } outage;
        struct {
            const weir_event *event;
            weir_slice sink;
            const char *reason;
        } dead_letter;
        weir_slice interests, errand;
        struct {
            weir_slice stream;
            const weir_event *event;
            uint64_t sender; /* The broker that it was pulled from. */
        } arrival;
        struct { /* Another broker's event was dropped as a repeat by its id or its content. */
            weir_stream_id stream;
            weir_origin origin;
        } passing;
        struct {           /* Of a tick. */
            bool is_final; /* See weir_monitors_advance. */
            weir_time lag; /* Input from so long before its clock may still be unread. */
        };
        struct {
            weir_stream_id stream;
            weir_slice key;
            weir_stand stand;
        } standing;
        struct {
            weir_stream_id stream;
            weir_time time;
            uint64_t count;
        } closing;
        struct {
            weir_stream_id stream;
            const weir_event *event; /* A past one. NULL for progress, which has the other two. */
            uint64_t sequence;
            bool is_done;
        } revisit;
        struct { /* An event that another engine has logged as published. */
            weir_stream_id stream;
            const weir_event *event;
            bool readmits,
                remaps; /* The stream's paths, or its mapping, are not those that it had there. */
        } repeat;
        struct {
            weir_stream_id stream, subscription;
            weir_channel_name channel;
            weir_term root;
        } firing;
        struct {
            weir_context_documents documents; /* One with no text is removed. */
            bool is_config;                   /* Then they are all that the config has. */
        } contexts;
        struct {
            weir_stream_id stream;
            weir_slice encoded; /* See weir_encode_templates. */
        } templates;
        struct {
            weir_stream_id stream;
            weir_channel_name channel;
            weir_graph triples;
            bool is_remembered; /* The message, as an event would be. */
            weir_digest identity;
            uint64_t content;
        } parts;
        struct {
            weir_slice stream, topic;
            weir_message message; /* The step uses its events up. */
            weir_boundary boundary;
            const weir_templates *templates; /* Those that it brought. May be NULL. */
            uint64_t ignored_count;
            weir_slice first_ignored;
            weir_delivery delivery; /* The step sets its times and its work. */
            bool may_create;
            bool is_historic; /* Their times move the clock, and none is too far ahead. */
        } publish;
        struct {
            weir_slice stream, source, bytes;
            const weir_error *why;
            weir_slice link;       /* See weir_delivery. */
            weir_slice topic, url; /* Where it came from; either may be empty. */
        } reject;
    };
} weir_entry;

/* A logged event as the readers of one of its streams get it. */
weir_event weir_entry_event_on(const weir_entry *entry, size_t stream_index);

/* For the kinds that come out. */
void weir_encode_entry(weir_buffer *out, const weir_entry *entry);

/* The entry points into `arena` and `bytes`. Fails with WEIR_DAMAGED. */
weir_status weir_decode_entry(weir_slice bytes, weir_arena *arena, weir_entry *entry,
                              weir_error *error);

void weir_encode_contexts(weir_buffer *out, const weir_context_documents *documents);
weir_context_documents weir_decode_contexts(weir_decoder *in, weir_arena *arena);

void weir_encode_limits(weir_buffer *out, const weir_limits *limits);
weir_limits weir_decode_limits(weir_decoder *in);
