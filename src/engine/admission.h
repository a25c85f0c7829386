/* Gives a published event its key, time and id, by its stream's definition. Nothing here reads or
 * changes any state. */
#pragma once

#include "engine/definition.h"

typedef struct {
    weir_time arrival;
    weir_time latest;           /* A later time is refused. */
    weir_slice source;          /* Such as "http". */
    weir_slice link;            /* The start of its events' `via`. May be empty. */
    weir_slice only_key;        /* Unless it is empty, the one key that the sender may use. */
    weir_slice address;         /* What `<>` stood for, if that is new at each retry; else empty. */
    weir_slice idempotency_key; /* May be empty. */
    weir_slice key_scope;       /* Equal keys from different scopes are no repeats. May be empty. */
    weir_date_order dates;      /* Overrides the stream's. */
    /* What an envelope says, such as CloudEvents'. The first two count where a path finds nothing.
     */
    weir_slice key, time, attributes;
    uint64_t work; /* The steps that following the paths may take. */
} weir_delivery;

/* Admits event `index` of the `count` in one message. An error has the position of the fault. */
weir_status weir_admit(weir_arena *arena, const weir_stream_spec *spec,
                       const weir_delivery *delivery, size_t index, size_t count, weir_event *event,
                       weir_error *error);

/* For one that another broker has admitted, which cannot be refused: this stream's paths give it a
 * time, and the key, readers and tags that it lacks. */
void weir_admit_relayed(weir_arena *arena, const weir_stream_spec *spec,
                        const weir_delivery *delivery, weir_event *event);

/* An event that is only a raw stream's bytes, of which nothing is understood. */
static inline weir_event weir_event_unread(weir_slice bytes)
{
    return (weir_event){.is_raw = true, .raw = bytes, .position = {1, 1}};
}

/* What a message with an idempotency key is known by as a whole. */
weir_digest weir_message_identity(weir_arena *arena, const weir_delivery *delivery);

/* Sets the key and the twin from a term, unless it is absent, blank or empty. */
void weir_set_key(weir_arena *arena, weir_twin_template twin, weir_term key, weir_event *event);

/* The other way: the key that the template makes this twin of, or else the term's own text. */
weir_slice weir_key_of_twin(weir_arena *arena, weir_twin_template template, weir_term twin);

/* The last step before the log: makes an id if there is none, names a blank root after the twin,
 * and sets the other blank nodes apart from every other event's. */
void weir_seal(weir_arena *arena, weir_origin origin, weir_event *event);

/* The last two of those, with `scope` before each label. */
void weir_scope_blanks(weir_arena *arena, weir_slice scope, weir_event *event);
