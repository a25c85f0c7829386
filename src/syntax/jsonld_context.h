/* JSON-LD's active contexts: section 4 of JSON-LD 1.1 Processing Algorithms and API, whose steps
 * the comments cite. An error's message starts with its code from there.
 *
 * A context holds only what it changes, and points at the one it was made from. All of them live in
 * the cache, so one that repeats from message to message is processed once. A slice whose data is
 * NULL stands for null. */
#pragma once

#include "syntax/contexts.h"
#include "syntax/reading.h"
#include "syntax/tree.h"

/* Each is a bit, so that a set of them is a word. */
typedef enum {
    WEIR_LD_ID = 1 << 0,
    WEIR_LD_TYPE = 1 << 1,
    WEIR_LD_VALUE = 1 << 2,
    WEIR_LD_CONTEXT = 1 << 3,
    WEIR_LD_GRAPH = 1 << 4,
    WEIR_LD_LANGUAGE = 1 << 5,
    WEIR_LD_LIST = 1 << 6,
    WEIR_LD_SET = 1 << 7,
    WEIR_LD_INDEX = 1 << 8,
    WEIR_LD_REVERSE = 1 << 9,
    WEIR_LD_DIRECTION = 1 << 10,
    WEIR_LD_INCLUDED = 1 << 11,
    WEIR_LD_NEST = 1 << 12,
    WEIR_LD_JSON = 1 << 13,
    WEIR_LD_NONE = 1 << 14,
    WEIR_LD_VOCAB = 1 << 15,
    WEIR_LD_BASE = 1 << 16,
    WEIR_LD_IMPORT = 1 << 17,
    WEIR_LD_PROPAGATE = 1 << 18,
    WEIR_LD_PROTECTED = 1 << 19,
    WEIR_LD_VERSION = 1 << 20,
    WEIR_LD_CONTAINER = 1 << 21,
    WEIR_LD_PREFIX = 1 << 22,
} weir_ld_keywords;

/* 0 if it is none. */
unsigned weir_ld_keyword(weir_slice text);

/* "@" and letters: a keyword, or reserved to become one. */
bool weir_ld_looks_like_keyword(weir_slice text);

static inline bool weir_ld_is_blank(weir_slice id)
{
    return weir_slice_starts_with(id, WEIR_SLICE("_:"));
}

typedef struct {
    weir_slice name, iri, type, index, nest;
    weir_slice language, direction; /* They count only if among `overrides`. */
    unsigned container, overrides;
    const weir_tree *context; /* The scoped one, or NULL. */
    weir_slice base_url;
    bool is_prefix, is_protected, is_reverse;
    bool is_removed; /* It only hides a definition further up. */
} weir_ld_term;

typedef struct weir_ld_context {
    const struct weir_ld_context *parent;
    const struct weir_ld_context *previous; /* To go back to in a nested node; may be NULL. */
    size_t ancestor_count, protected_count;
    weir_table terms;
    weir_slice base, vocab, language, direction;
    bool has_null_base; /* Otherwise an empty base is as in weir_resolve. */
} weir_ld_context;

/* NULL if it is not defined. */
const weir_ld_term *weir_ld_find(const weir_ld_context *context, weir_slice name);

enum { WEIR_LD_BY_VOCAB = 1, WEIR_LD_BY_BASE = 2 };

/* 5.2. The result is in `arena`, in the context or in `value`. */
weir_slice weir_ld_expand_iri(weir_arena *arena, const weir_ld_context *context, weir_slice value,
                              unsigned relative);

const weir_ld_context *weir_ld_initial_context(weir_reading *reading);

/* Moves `*context` on by an "@context" in the document. */
weir_status weir_ld_apply(weir_reading *reading, const weir_ld_context **context,
                          const weir_tree *local);

typedef enum { WEIR_LD_FOR_PROPERTY, WEIR_LD_FOR_TYPE, WEIR_LD_FOR_TYPE_MAP } weir_ld_scope;

/* The same by the scoped context of a term that is used at `use`, if there is such a term and it
 * has one. */
weir_status weir_ld_apply_scoped(weir_reading *reading, const weir_ld_context **context,
                                 const weir_ld_term *term, weir_ld_scope scope,
                                 const weir_tree *use);

/* ---- Between syntax/jsonld_context.c and syntax/jsonld_terms.c */

typedef struct weir_ld_loading {
    weir_slice url;
    const struct weir_ld_loading *outer;
} weir_ld_loading;

/* How a local context is to be processed. */
typedef struct {
    weir_reading *reading;
    weir_slice base_url;
    const weir_ld_loading *loading; /* The remote contexts that it is within. */
    unsigned depth;
    bool overrides_protected, stops_at_nodes, is_trial;
} weir_ld_processing;

weir_status weir_ld_process(weir_ld_processing how, const weir_ld_context **context,
                            const weir_tree *local);

/* Bounds the recursion, and by way of the cache's size also the work. */
weir_status weir_ld_charge(const weir_ld_processing *how, size_t size, const weir_tree *at);

/* 4.2, for each of the entries, whose names differ. */
weir_status weir_ld_define_terms(weir_ld_processing how, weir_ld_context *context,
                                 const weir_trees *entries, bool is_protected);

/* "ltr", "rtl" or null. */
weir_status weir_ld_read_direction(const weir_tree *value, weir_slice *direction,
                                   weir_error *error);

static inline weir_slice weir_ld_string(const weir_tree *value)
{
    return value->kind == WEIR_TREE_STRING ? value->text : (weir_slice){0};
}

static inline bool weir_ld_is_string_or_null(const weir_tree *value)
{
    return value->kind == WEIR_TREE_STRING || value->kind == WEIR_TREE_NULL;
}
