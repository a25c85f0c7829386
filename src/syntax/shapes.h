/* A device repeats the shape of its messages: the same prefixes, predicates and punctuation around
 * new values. So the readers of RDF note where the values of a small document were
 * (syntax/outline.h). A later document that has the same bytes between its values needs only those
 * values read, whatever its syntax.
 *
 *     @prefix t: <x:>. <x:a1> t:speed 23; t:cell t:c7 .
 *     --------------------..----------..-----------..--      gaps, and holes
 *
 * Shapes that start alike share that start, as a tree, so many cost little more than one.
 *
 * The result is that of a full parse, but that the reading's weight is only about the same. */
#pragma once

#include "base/table.h"
#include "syntax/framing.h"
#include "syntax/reading.h"
#include "syntax/stencil.h"

/* Starts zeroed. The readings that share one must have the same base and limits. */
typedef struct weir_shapes {
    weir_arena arena;
    weir_table trees; /* One for each way of reading, and each template. */
    WEIR_VECTOR(weir_stencil *) stencils;
    size_t stencils_size;
    int credit; /* Rises with each fit and falls with each miss. In debt, none is learned. */
    uint64_t fit_count;
} weir_shapes;

bool weir_shapes_are_full(const weir_shapes *shapes);

/* Events point into the shapes. Call this when none is in use, so that there is room for more. */
void weir_shapes_trim(weir_shapes *shapes);
void weir_shapes_free(weir_shapes *shapes);

typedef enum { WEIR_SHAPE_FITS, WEIR_SHAPE_WANTED, WEIR_SHAPE_NOT_WANTED } weir_shape_result;

/* If a known shape fits the next document of `text` and the limits allow, it takes that and gives
 * the event its graph. Otherwise it changes nothing, and says whether an outline is wanted. */
weir_shape_result weir_shapes_read(weir_reading *reading, const weir_framing *framing,
                                   weir_slice *text, weir_event *event);

/* The outline's text must by now be just the document, whose reading came to that weight. */
void weir_shapes_learn(weir_reading *reading, const weir_framing *framing, weir_outline *outline,
                       uint64_t weight);
