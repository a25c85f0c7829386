/* The bounds on what users' input may cost. They are `limits` and `retain` in the config. */
#pragma once

#include <stdint.h>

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
                   .retain_size = UINT64_MAX})

enum {
    WEIR_NESTING_MAX = 1000, /* The most that `nesting` may be: readers recurse that deep. */
    WEIR_EXPANSION_MAX = 16, /* Times `body` that a message may be with all its IRIs in full. */
    WEIR_KEY_MAX = 4096,     /* Bytes in a key or an id. */
};

/* For the operator's own documents, such as knowledge files, where memory is the bound. */
#define WEIR_DOCUMENT_LIMITS                                                                       \
    ((weir_limits){.body = UINT64_C(1) << 32,                                                      \
                   .events = UINT32_MAX,                                                           \
                   .triples = UINT32_MAX - 1,                                                      \
                   .message_triples = UINT32_MAX - 1,                                              \
                   .nesting = WEIR_NESTING_MAX})
