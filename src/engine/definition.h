/* Streams, subscriptions and reasoners as users define them: checked, compiled, and immutable. */
#pragma once

#include "match/filter.h"
#include "query/shape.h"
#include "reason/reasoner.h"
#include "syntax/framing.h"
#include "syntax/mapping.h"
#include "syntax/templates.h"
#include "syntax/tree.h"

typedef enum { WEIR_STREAM, WEIR_SUBSCRIPTION, WEIR_REASONER, WEIR_KIND_COUNT } weir_kind;

/* "stream", and "streams" as in the config and the routes. */
const char *weir_kind_name(weir_kind kind);
const char *weir_kind_plural(weir_kind kind);

/* WEIR_KIND_COUNT for any other word. */
weir_kind weir_kind_of_plural(weir_slice word);

#define WEIR_REJECTS "rejects"
#define WEIR_DEAD_LETTERS "dead-letters"
#define WEIR_COMMANDS ".commands" /* After a stream's name: that of the commands to its twins. */

/* Streams that weir keeps for the network: after a name, what other brokers have sent of theirs;
 * and before a broker's id, what waits for it. No user's name has a colon. */
#define WEIR_FROM_NETWORK ":network"
#define WEIR_OUTBOX ":outbox:"

static inline bool weir_name_is_own(weir_slice name)
{
    return name.length && memchr(name.data, ':', name.length);
}

static inline bool weir_name_is_reserved(weir_slice name)
{
    return weir_slice_is(name, WEIR_REJECTS) || weir_slice_is(name, WEIR_DEAD_LETTERS);
}

static inline bool weir_name_is_users(weir_slice name)
{
    return !weir_name_is_own(name) && !weir_name_is_reserved(name);
}

/* Fails unless the tree's own name is fit for a route, a metric and an IRI. */
weir_status weir_check_name(const weir_tree *tree, weir_error *error);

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

typedef enum {
    WEIR_POSITION_X,
    WEIR_POSITION_Y,
    WEIR_POSITION_WKT,
    WEIR_POSITION_FRAME,
    WEIR_POSITION_PART_COUNT
} weir_position_part;

typedef struct {
    const weir_path
        *paths[WEIR_POSITION_PART_COUNT]; /* The first two or the third, and perhaps the last. */
    weir_surface surface;
} weir_position_spec;

typedef struct {
    const weir_position_spec *position;              /* May be NULL. */
    const weir_path *key, *time, *id, *reader, *tag; /* Each may be NULL. */
    bool is_raw;
    weir_twin_template twin;
    weir_state_mode state;
    weir_dedupe_mode dedupe;
    weir_time dedupe_for;
    weir_framing framing;
    const weir_mapping *mapping; /* May be NULL. */
    weir_templates templates;
    weir_time timeout; /* For the rest of an event; 0 for the boundary's default. */
    weir_time expire;  /* 0 if its twins stay. */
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
    weir_slice name;
    weir_distance radius;
} weir_zone;

typedef struct {
    weir_filter watchers;
    weir_distance within;
    weir_metric metric;
    WEIR_VECTOR(weir_zone) zones; /* From the innermost. */
    bool has_metric, sends_updates, rezones;
    weir_position position;
} weir_near_spec;

/* Of a subscription that follows each key's state: see engine/monitors.h. A duration may be 0. */
typedef struct {
    weir_time hold, clear_hold; /* `for`, and that of `clear`. */
    weir_time silence;          /* `silent`, or the `expire` of `near`. */
    weir_condition clear;
    weir_near_spec *near; /* May be NULL. */
    bool has_watcher;
    size_t watcher_column;
} weir_monitor_spec;

static inline bool weir_monitor_is_silence(const weir_monitor_spec *spec)
{
    return spec->silence && !spec->near;
}

/* What a subscription does beyond passing on the events that match from now on. */
typedef struct {
    weir_quad_templates construct;
    const weir_shape_template *shape;
    uint64_t verdict; /* Stands for the conditions that only the origin can judge. */
    const weir_query *query;
    const weir_monitor_spec *monitor;
    weir_source_name to;
    weir_slices inverses;
    /* With `scope: network`: its filter without what only the event's own broker can judge. */
    const weir_filter *home_filter;
    bool is_early, has_since;
    weir_time since, lateness;
} weir_output_spec;

typedef struct {
    weir_slice name;  /* Followed by a NUL. */
    weir_arena arena; /* It lives there itself. */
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
    weir_output_spec *output; /* NULL but for a subscription that has any of those fields. */
} weir_definition;

/* Its RSP-QL, or NULL. */
static inline const weir_query *weir_definition_query(const weir_definition *definition)
{
    return definition->output ? definition->output->query : NULL;
}

static inline const weir_monitor_spec *weir_definition_monitor(const weir_definition *definition)
{
    return definition->output ? definition->output->monitor : NULL;
}

static inline bool weir_definition_translates(const weir_definition *definition)
{
    return definition->output && (definition->output->construct.count || definition->output->shape);
}

/* Its `area`, or NULL. */
static inline const weir_targets *weir_definition_areas(const weir_definition *definition)
{
    return definition->kind == WEIR_SUBSCRIPTION && definition->filter ? definition->filter->areas
                                                                       : NULL;
}

static inline bool weir_definition_is_early(const weir_definition *definition)
{
    return definition->output && definition->output->is_early;
}

static inline bool weir_definition_is_network(const weir_definition *definition)
{
    return definition->output && definition->output->home_filter;
}

/* What other brokers' verdicts for it go by; 0 if it needs none. See engine/interests.h. */
uint64_t weir_definition_verdict(const weir_definition *definition);

bool weir_definition_reads(const weir_definition *definition, weir_slice stream);

typedef WEIR_VECTOR(weir_definition *) weir_definitions;

/* Compiles the fields in `tree`, which is named after the definition. A reasoner's rules must be
 * in `text`. The result keeps nothing of the arguments, and is NULL after a failure. */
weir_status weir_definition_compile(weir_kind kind, const weir_tree *tree, weir_prefixes *prefixes,
                                    weir_definition **result, weir_error *error);

/* A stream with every field at its default. */
weir_status weir_definition_plain_stream(weir_slice name, weir_definition **result,
                                         weir_error *error);

/* One that is there as soon as something names it: `dead-letters`, or another's commands. It keeps
 * no state, since neither says anything of its key. */
weir_status weir_definition_implied(weir_slice name, weir_definition **result, weir_error *error);

/* One whose name weir_name_is_own. */
weir_definition *weir_definition_own(weir_slice name, weir_state_mode state);

/* It has no positions, but for those in its stored text. */
weir_status weir_definition_copy(const weir_definition *definition, weir_definition **result,
                                 weir_error *error);

void weir_definition_free(weir_definition *definition);

/* Frees each of them, and leaves the vector empty. */
void weir_definitions_free(weir_definitions *definitions);

/* A definition's `text` or `prefixes`, parsed. It points into that. */
weir_tree *weir_stored_tree(weir_arena *arena, weir_slice json);

bool weir_definition_equal(const weir_definition *a, const weir_definition *b);

/*     kind:count name:bytes text:bytes prefixes:bytes */
void weir_encode_definition(weir_buffer *out, const weir_definition *definition);
weir_status weir_decode_definition(weir_decoder *in, weir_definition **result, weir_error *error);

/* 0 if it has none. */
static inline weir_time weir_definition_expire(const weir_definition *definition)
{
    return definition->kind == WEIR_STREAM     ? definition->stream->expire
           : definition->kind == WEIR_REASONER ? definition->reasoning->core.expire
                                               : 0;
}
