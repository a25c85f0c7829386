/* The geometries in the loaded knowledge, by where they are. Whose they are is left to the
 * knowledge base, so nothing here is touched when a place changes its class or its name. */
#pragma once

#include "knowledge/quad_store.h"
#include "space/geometry.h"

typedef struct {
    weir_term node, text;    /* Which the store holds. */
    weir_geometry *geometry; /* NULL if it cannot be read. */
    size_t quad_count;
} weir_fence;

/* Starts zeroed, and stays empty until it is started. */
typedef struct {
    bool has_started;
    weir_table all;
    weir_boxes boxes; /* Of fences. */
    size_t unreadable_count;
    WEIR_VECTOR(weir_box) changes; /* Where fences have come or gone. The owner empties it. */
} weir_fences;

void weir_fences_start(weir_fences *fences, const weir_quad_store *store);
void weir_fences_free(weir_fences *fences);

/* Takes each change of the loaded layer. */
void weir_fences_hear(weir_fences *fences, const weir_quad *quad, bool is_added);

/* The first by its node of those that cannot be read, and why; NULL if there is none. */
const weir_fence *weir_fences_find_unreadable(const weir_fences *fences, weir_error *why);
