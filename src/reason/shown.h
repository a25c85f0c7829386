/* Keeps a window's published facts in the knowledge base for as long as they hold. */
#pragma once

#include "knowledge/quad_store.h"
#include "reason/facts.h"

/* Where published facts go. They are only marked until there is a store: most brokers never ask. */
typedef struct {
    weir_quad_store *store;
    weir_term graph;
} weir_showcase;

typedef struct {
    weir_stamp stamp; /* The fact's, when it was last looked at. It can only have risen since. */
    size_t fact;
} weir_shown_fact;

/* A heap, earliest stamp first. Starts zeroed. */
typedef WEIR_VECTOR(weir_shown_fact) weir_shown;

void weir_shown_add(weir_shown *shown, const weir_showcase *showcase, weir_facts *facts,
                    size_t fact);

/* Withdraws the facts that have expired. */
void weir_shown_expire(weir_shown *shown, const weir_showcase *showcase, weir_facts *facts,
                       weir_stamp horizon);

/* Finds the shown facts again, after they have moved or their stamps may have fallen. */
void weir_shown_rebuild(weir_shown *shown, const weir_facts *facts);

/* Adds the marked facts to the store that the showcase has just been given. */
void weir_shown_stock(const weir_shown *shown, const weir_showcase *showcase,
                      const weir_facts *facts);
