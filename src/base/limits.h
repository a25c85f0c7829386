/* The bounds on what users' input may cost. They are `limits` and `retain` in the config. */
#pragma once

#include <stdint.h>

/* They are stored in this order, so a new one goes last. */
typedef struct {
    uint64_t body;            /* Bytes in a message. */
    uint64_t events;          /* Events in a message. */
    uint64_t triples;         /* Triples in an event, or in a twin's state. */
    uint64_t message_triples; /* Triples in all the events of a message. */
    uint64_t nesting;         /* Levels of brackets in a message. */
    uint64_t work;            /* Steps that one definition may take for one published event. */
    uint64_t window_facts;    /* Facts in one group's window. */
    uint64_t retain_age;      /* Microseconds that the log keeps an event. */
    uint64_t retain_size;     /* Bytes that the log keeps. */
    uint64_t pending;       /* Bytes in a stream's parts that wait for the rest of their events. */
    uint64_t load;          /* Bytes in a document for the knowledge base. */
    uint64_t query_time;    /* Microseconds that a query or an update may run. */
    uint64_t query_memory;  /* Bytes that it may hold. */
    uint64_t empty_windows; /* Windows of a query that are reported for one gap. */
    uint64_t neighbours;    /* Twins that one may be near at once, in a subscription. */
    uint64_t keys;          /* Twins in a stream, or windows in a reasoner. */
    uint64_t subscriptions;
    uint64_t streams; /* And reasoners. */
    uint64_t connections;
    uint64_t request_time; /* Microseconds in which a request must have arrived. */
} weir_limits;

#define WEIR_DEFAULT_LIMITS                                                                        \
    ((weir_limits){.body = 16 << 20,                                                               \
                   .events = 100000,                                                               \
                   .triples = 100000,                                                              \
                   .message_triples = 2000000,                                                     \
                   .nesting = 64,                                                                  \
                   .work = 1000000,                                                                \
                   .window_facts = 5000000,                                                        \
                   .retain_age = UINT64_C(7) * 86400 * 1000000,                                    \
                   .retain_size = UINT64_MAX,                                                      \
                   .pending = 16 << 20,                                                            \
                   .load = 256 << 20,                                                              \
                   .query_time = 30000000,                                                         \
                   .query_memory = 512 << 20,                                                      \
                   .empty_windows = 10000,                                                         \
                   .neighbours = 10000,                                                            \
                   .keys = 20000000,                                                               \
                   .subscriptions = 5000000,                                                       \
                   .streams = 100000,                                                              \
                   .connections = 16000,                                                           \
                   .request_time = 300000000})

enum {
    WEIR_NESTING_MAX = 1000, /* The most that `nesting` may be: readers recurse that deep. */
    WEIR_EXPANSION_MAX = 16, /* Times `body` that a message may be with all its IRIs in full. */
    WEIR_BASE_MAX = 1024,    /* Bytes in a base IRI, each of which every relative one must pass. */
    WEIR_KEY_MAX = 4096,     /* Bytes in a key or an id. */
};

/* For the operator's own documents, such as knowledge files, where memory is the bound. */
#define WEIR_DOCUMENT_LIMITS                                                                       \
    ((weir_limits){.body = UINT64_C(1) << 32,                                                      \
                   .events = UINT32_MAX,                                                           \
                   .triples = UINT32_MAX - 1,                                                      \
                   .message_triples = UINT32_MAX - 1,                                              \
                   .nesting = WEIR_NESTING_MAX,                                                    \
                   .work = INT64_MAX,                                                              \
                   .pending = UINT64_MAX})
