/* The quads that all documents of one shape have, with holes for their values. A graph is then a
 * stencil and those values, which are small and quick to keep:
 *
 *     values   for each hole, a count and that many bytes; or 0 and an inline term's word
 *              then each scope that the blank nodes have been given, as bytes */
#pragma once

#include "syntax/outline.h"

enum { WEIR_HOLES_MAX = 256, WEIR_STENCIL_QUADS_MAX = 1024 };

typedef struct weir_stencil weir_stencil;

/* From an outline within those bounds, whose reading came to `weight`. */
weir_stencil *weir_stencil_cut(const weir_outline *outline, uint64_t weight);

/* It goes once its maker has released it, and all who keep it have dropped it. */
void weir_stencil_release(weir_stencil *stencil);

/* While it has keepers, its size counts once in their `account`. False if that would pass a bound,
 * since each twin could otherwise come to keep a stencil of its own. */
bool weir_stencil_keep(weir_stencil *stencil, size_t *account);
void weir_stencil_drop(weir_stencil *stencil);

/* What holds for every graph that it makes. */
typedef struct {
    bool has_one_subject, has_blank, has_graph;
} weir_stencil_traits;

weir_stencil_traits weir_stencil_traits_of(const weir_stencil *stencil);

/* The bytes that it takes. */
size_t weir_stencil_size(const weir_stencil *stencil);

typedef struct {
    weir_graph graph; /* It points into the stencil. */
    weir_slice values;
    uint64_t weight;
} weir_filling;

/* Takes a run for each hole, in the order of the text. False if one makes no term. */
bool weir_stencil_fill(const weir_stencil *stencil, weir_arena *arena, const weir_slice *runs,
                       weir_filling *filling);

/* The values of the same graph after weir_graph_scope_blanks, with no root. */
weir_slice weir_stencil_scope(weir_arena *arena, weir_slice values, weir_slice scope);

/* The graph again, from those values. All of it is in the arena. */
weir_graph weir_stencil_restore(const weir_stencil *stencil, weir_arena *arena, weir_slice values);
