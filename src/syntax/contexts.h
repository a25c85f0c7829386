/* The JSON-LD contexts that weir has been given, by URL, and a cache of what it has made of them.
 * Nothing is ever fetched. */
#pragma once

#include "base/error.h"
#include "base/table.h"

typedef struct {
    weir_slice url;
    weir_slice text; /* A JSON document with an "@context". */
    bool is_from_config;
} weir_context_document;

typedef WEIR_VECTOR(weir_context_document) weir_context_documents;

enum { WEIR_CONTEXTS_MAX = 1000, WEIR_CONTEXTS_SIZE_MAX = 64 << 20 };

/* Starts zeroed. */
typedef struct weir_contexts {
    weir_table documents;
    uint64_t checksum; /* Of all of those. */
    /* The cache is syntax/jsonld_context.c's to fill. */
    weir_arena arena;
    weir_table cache;
    size_t cache_size;
} weir_contexts;

/* NULL if there is none. */
const weir_context_document *weir_contexts_find(const weir_contexts *contexts, weir_slice url);

/* Keeps a copy, in place of any that has that URL. An empty text only removes. */
void weir_contexts_set(weir_contexts *contexts, weir_context_document document);

/* All of them, in order of URL. They last until the next change. */
weir_context_documents weir_contexts_list(const weir_contexts *contexts, weir_arena *arena);

/* Whether it has the form of a context document. What it refers to is looked up only in use. */
weir_status weir_context_check(weir_context_document document, weir_error *error);

/* For between messages. It empties the cache only if it has grown large. */
void weir_contexts_trim(weir_contexts *contexts);

void weir_contexts_free(weir_contexts *contexts);
