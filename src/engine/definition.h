/* Streams, subscriptions and reasoners as users define them: checked, compiled, and immutable. */
#pragma once

#include "match/filter.h"
#include "reason/reasoner.h"
#include "syntax/format.h"
#include "syntax/tree.h"

typedef enum { WEIR_STREAM, WEIR_SUBSCRIPTION, WEIR_REASONER, WEIR_KIND_COUNT } weir_kind;

/* "stream", and "streams" as in the config and the routes. */
const char *weir_kind_name(weir_kind kind);
const char *weir_kind_plural(weir_kind kind);

/* WEIR_KIND_COUNT for any other word. */
weir_kind weir_kind_of_plural(weir_slice word);

#define WEIR_REJECTS "rejects"

/* What the knowledge base keeps of a stream's events. */
typedef enum {
    WEIR_STATE_REPLACE,
    WEIR_STATE_MERGE,
    WEIR_STATE_ALL,
    WEIR_STATE_NONE,
    WEIR_STATE_BY_FORMAT, /* RDF replaces, and JSON merges. */
} weir_state_mode;

typedef enum { WEIR_DEDUPE_ID, WEIR_DEDUPE_CONTENT, WEIR_DEDUPE_NONE } weir_dedupe_mode;

typedef struct {
    weir_slice before, after; /* The key goes between, percent-encoded. */
} weir_twin_template;

#define WEIR_DEFAULT_TWIN ((weir_twin_template){WEIR_SLICE("urn:weir:data:"), {0}})

typedef struct {
    const weir_path *key, *time, *id; /* Each may be NULL. */
    weir_twin_template twin;
    weir_state_mode state;
    weir_dedupe_mode dedupe;
    weir_time dedupe_for;
    weir_framing framing;
} weir_stream_spec;

typedef struct {
    weir_reasoner_spec core;
    const weir_path *by, *key; /* Each may be NULL. */
    bool has_one_group, inherits, keeps_all;
} weir_reasoning_spec;

typedef struct {
    weir_slice name;
    weir_position position;
} weir_source_name;

typedef struct {
    weir_slice name; /* Followed by a NUL. */
    weir_arena arena;
    weir_kind kind;
    weir_position position; /* Of its name, in the text that defined it. */
    /* All that it means, as two JSON objects: its fields, and the prefixes that they use. */
    weir_slice text, prefixes;
    WEIR_VECTOR(weir_source_name) from;
    union {
        weir_stream_spec *stream;
        weir_filter *filter;
        weir_reasoning_spec *reasoning;
    };
} weir_definition;

typedef WEIR_VECTOR(weir_definition *) weir_definitions;

/* Compiles the fields in `tree`, which is named after the definition. A reasoner's rules must be
 * in `text`. The result keeps nothing of the arguments, and is NULL after a failure. */
weir_status weir_definition_compile(weir_kind kind, const weir_tree *tree, weir_prefixes *prefixes,
                                    weir_definition **result, weir_error *error);

/* A stream with every field at its default. */
weir_status weir_definition_plain_stream(weir_slice name, weir_definition **result,
                                         weir_error *error);

void weir_definition_free(weir_definition *definition);

/* Frees each of them, and leaves the vector empty. */
void weir_definitions_free(weir_definitions *definitions);

bool weir_definition_equal(const weir_definition *a, const weir_definition *b);

/*     kind:count name:bytes text:bytes prefixes:bytes */
void weir_encode_definition(weir_buffer *out, const weir_definition *definition);
weir_status weir_decode_definition(weir_decoder *in, weir_definition **result, weir_error *error);
