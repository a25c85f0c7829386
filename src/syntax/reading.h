/* What every reader is given for one message, and the count that holds it to the limits. */
#pragma once

#include "base/limits.h"
#include "rdf/event.h"

typedef struct {
    weir_arena *arena;
    const weir_limits *limits;
    weir_slice base; /* For relative IRIs; may be empty. */
    weir_error *error;
    struct weir_shapes *shapes;    /* May be NULL. See syntax/shapes.h. */
    uint64_t triple_count, weight; /* So far in this message; they start at 0. */
} weir_reading;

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

/* A blank node whose label no document can clash with: see weir_reading_labelled_blank. */
weir_term weir_reading_fresh_blank(weir_reading *reading, uint64_t number);
weir_term weir_reading_labelled_blank(weir_reading *reading, weir_slice label);
