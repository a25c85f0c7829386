/* One counted copy of each term that outlives its event. A term goes with its last reference. */
#pragma once

#include "base/table.h"
#include "rdf/term.h"

/* Starts zeroed. */
typedef struct {
    weir_table nodes;
} weir_dictionary;

weir_term weir_dictionary_hold_loose(weir_dictionary *dictionary, weir_term term);
void weir_dictionary_forget(weir_dictionary *dictionary, weir_node *node);

/* Returns the interned form of any term, with a reference that the caller must release. */
static inline weir_term weir_hold(weir_dictionary *dictionary, weir_term term)
{
    if (weir_term_tag(term) == WEIR_TAG_LOOSE) return weir_dictionary_hold_loose(dictionary, term);
    if (term && !weir_term_is_inline(term)) weir_term_node(term)->references++;
    return term;
}

static inline void weir_release(weir_dictionary *dictionary, weir_term term)
{
    if (term && weir_term_tag(term) == WEIR_TAG_INTERNED &&
        --weir_term_node(term)->references == 0) {
        weir_dictionary_forget(dictionary, weir_term_node(term));
    }
}

/* Every reference must have been released. */
void weir_dictionary_free(weir_dictionary *dictionary);
