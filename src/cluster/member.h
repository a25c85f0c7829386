/* What all the threads of a node share. Only `is_stopping` changes. */
#pragma once

#include <stdatomic.h>

#include "cluster/spec.h"

/* Their names follow the cluster's and a dot. A stream's is "in." and its own. */
typedef enum {
    WEIR_CONTROL_TOPIC,   /* cluster/control.h */
    WEIR_EXCHANGE_TOPIC,  /* Parcels from one partition to another: cluster/mail.h */
    WEIR_LOG_TOPIC,       /* Parcels of what each partition's engine has put out. */
    WEIR_RESULTS_TOPIC,   /* The same for other programs, as ndjson. */
    WEIR_SNAPSHOTS_TOPIC, /* cluster/snapshots.c */
    WEIR_TWINS_TOPIC,     /* cluster/replicas.h */
    WEIR_CLASSES_TOPIC,   /* Likewise. */
    WEIR_TOPIC_COUNT
} weir_topic;

typedef struct {
    const weir_cluster_spec *spec;
    const weir_prefixes *prefixes; /* To shorten results. */
    weir_time (*clock)(void);
    uint64_t id; /* Drawn at each start. */
    weir_slice topics[WEIR_TOPIC_COUNT];
    atomic_bool is_stopping;
} weir_member;

static inline weir_slice weir_stream_topic(weir_arena *arena, const weir_member *node,
                                           weir_slice stream)
{
    return weir_arena_format(arena, "%s.in.%.*s", node->spec->name.data, (int)stream.length,
                             stream.data);
}

/* How long to wait for one answer from Kafka. */
static inline weir_time weir_member_patience(const weir_member *node)
{
    return node->spec->kafka->timeout / 2;
}

/* Long enough for Kafka to have ended the transaction of a node that has died. */
static inline weir_time weir_member_longest_wait(const weir_member *node)
{
    return node->spec->kafka->timeout + 20 * WEIR_SECOND;
}
