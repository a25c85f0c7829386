/* What the routes for twins and for their inboxes share. */
#pragma once

#include "server/resources.h"

typedef struct {
    weir_stream *stream;
    weir_slice key;
    weir_term iri;
    bool exists;
    weir_graph state;
} weir_addressed_twin;

/* The twin in the route, which need not exist. Its stream is NULL only for a PUT that is to make
 * it. */
weir_status weir_request_twin(weir_request *request, weir_addressed_twin *twin);

/* Reads the body as one event that is addressed to the twin, unless that is NULL. `stream` says
 * how. */
weir_status weir_request_event(weir_request *request, const weir_addressed_twin *twin,
                               const weir_stream *stream, weir_slice base, weir_entry *entry);
