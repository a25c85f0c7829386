/* A device repeats the shape of its messages: the same prefixes, predicates and punctuation around
 * new values. The Turtle reader notes where the values of a small document were. A later document
 * that has the same bytes between its values needs only those values read.
 *
 *     @prefix t: <x:>. <a1> t:speed 23; t:cell t:c7 .
 *     -----------------....---------..---------....--      gaps, and holes
 *
 * A hole follows white space, or starts the text, and is read by the same scanner as ever. So its
 * neighbours cannot run into it, and the result is that of a full parse. */
#pragma once

#include "syntax/format.h"
#include "syntax/reading.h"
#include "syntax/scanner.h"

enum { WEIR_SHAPE_COUNT = 8 };

/* Starts zeroed. The readings that share one must have the same base and limits. */
typedef struct weir_shapes {
    weir_arena arena;
    size_t size;
    const struct weir_shape *known[WEIR_SHAPE_COUNT]; /* The last to fit comes first. */
    int credit; /* Rises with each fit and falls with each miss. In debt, shapes are not tried. */
} weir_shapes;

/* Events point into the shapes. Call this when none is in use, to keep them from growing. */
void weir_shapes_trim(weir_shapes *shapes);
void weir_shapes_free(weir_shapes *shapes);

/* ---- For the Turtle reader */

typedef struct {
    const char *start, *end;
    bool is_object; /* Then a literal may fill it too. */
} weir_hole;

/* What a full parse found. It is void if a hole names a graph, or comes before a declaration. */
typedef struct {
    WEIR_VECTOR(weir_hole) holes;
    /* For each quad, the holes of its subject and object, from 1; 0 for a term that is in a gap. */
    WEIR_VECTOR(uint16_t) fillers;
    bool is_void;
} weir_outline;

typedef enum { WEIR_SHAPE_FITS, WEIR_SHAPE_WANTED, WEIR_SHAPE_NOT_WANTED } weir_shape_result;

/* Appends the quads of the scanner's text if a known shape fits it and the limits allow. Otherwise
 * it changes nothing, and says whether an outline is wanted. */
weir_shape_result weir_shapes_read(weir_reading *reading, weir_format format,
                                   const weir_scanner *start, weir_graph *graph);

/* `end` is the scanner after the full parse, and `quads` are what that appended. */
void weir_shapes_learn(weir_shapes *shapes, weir_format format, const weir_scanner *end,
                       const weir_outline *outline, const weir_graph *quads);
