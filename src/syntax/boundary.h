/* The ways to say where one event ends and the next begins. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Their numbers are stored. */
typedef enum {
    WEIR_BOUNDARY_UNKNOWN,
    WEIR_BOUNDARY_MESSAGE,
    WEIR_BOUNDARY_LINE,
    /* These cut a sequence of triples, which may run across messages. */
    WEIR_BOUNDARY_SUBJECT,
    WEIR_BOUNDARY_COUNT,
    WEIR_BOUNDARY_HEADER,
    WEIR_BOUNDARY_SEPARATOR,
    WEIR_BOUNDARY_TRAILER,
} weir_boundary_kind;

typedef struct {
    weir_boundary_kind kind;
    uint32_t count; /* The N of count:N. */
} weir_boundary;

#define WEIR_BOUNDARIES "message, line, subject, count:N, header, separator or trailer"

static inline bool weir_boundary_cuts_triples(weir_boundary boundary)
{
    return boundary.kind >= WEIR_BOUNDARY_SUBJECT;
}

weir_status weir_boundary_named(weir_slice name, weir_boundary *boundary, weir_error *error);
weir_slice weir_boundary_name(weir_arena *arena, weir_boundary boundary);
