/* What every reader is given for one message, and the count that holds it to the limits. */
#pragma once

#include "base/limits.h"
#include "rdf/event.h"

typedef WEIR_VECTOR(weir_position) weir_positions;

typedef struct {
    weir_arena *arena;
    const weir_limits *limits;
    weir_slice base; /* For relative IRIs; may be empty. */
    weir_error *error;

    /* What outlasts a message. Only the formats that use one need it. */
    struct weir_shapes *shapes; /* May always be NULL. See syntax/shapes.h. */
    struct weir_contexts *contexts;
    struct weir_templates *templates;
    const struct weir_mapping *mapping; /* NULL if there is none. */

    struct weir_outline *outline; /* Set while a shape is being learned. */

    /* If set, it gets the position of each quad, and the quads are not held to `limits.triples`:
     * they are yet to be cut into events. */
    weir_positions *positions;

    /* So far in this message; they start at 0. */
    uint64_t triple_count, weight, blank_count;
    uint64_t ignored_count;   /* Values that the format gives no meaning. */
    weir_slice first_ignored; /* The name of the first, in `arena`. */
} weir_reading;

/* What is left of a text that may hold several documents. It has been checked to be UTF-8. */
typedef struct {
    weir_slice rest;
    weir_locator locator;
} weir_source;

/* Each of these fails with WEIR_TOO_LARGE and no position, which is the reader's to add. */
weir_status weir_reading_check_size(weir_reading *reading, uint64_t byte_count);
weir_status weir_reading_check_event(weir_reading *reading, size_t triple_count);
weir_status weir_reading_check_depth(weir_reading *reading, size_t depth);
weir_status weir_reading_weigh(weir_reading *reading, size_t byte_count);
weir_status weir_reading_add_quad(weir_reading *reading, weir_graph *graph, weir_quad quad);
weir_status weir_reading_add_event(weir_reading *reading, weir_events *events,
                                   const weir_event *event);

/* Counts the triples of one event all at once. False, with nothing counted, past a limit. */
bool weir_reading_take_room(weir_reading *reading, size_t triple_count, size_t weight);

/* Adds a quad that was written at `position`, within the limits on a message. */
weir_status weir_reading_emit(weir_reading *reading, weir_graph *graph, weir_quad quad,
                              weir_position position);

/* Gives a failure that has no position this one. */
weir_status weir_reading_locate(weir_reading *reading, weir_status status, weir_position position);

void weir_reading_ignore(weir_reading *reading, weir_slice name);

/* A reference in full. Without a base, a relative one is a name in the empty prefix's namespace. */
weir_slice weir_resolve(weir_arena *arena, weir_slice base, weir_slice reference);

/* A blank node whose label no document can clash with. */
weir_term weir_reading_fresh_blank(weir_reading *reading, uint64_t number);
weir_term weir_reading_labelled_blank(weir_reading *reading, weir_slice label);
bool weir_blank_is_fresh(weir_term term);

static inline weir_term weir_reading_new_blank(weir_reading *reading)
{
    return weir_reading_fresh_blank(reading, ++reading->blank_count);
}
