/* Reads a message as its stream says to, whichever protocol brought it. */
#pragma once

#include "engine/engine.h"
#include "syntax/shapes.h"

typedef struct {
    weir_arena *arena;
    weir_shapes *shapes;
    const weir_stream *stream; /* NULL if it is yet to be made. */
    weir_framing framing; /* What the sender has said. The stream and the text fill in the rest. */
    weir_slice text;      /* Unzipped, and in UTF-8; but for a raw stream, as it came. */
    weir_slice base;      /* For relative IRIs; may be empty. */
    bool is_resource;     /* It is no change event, even if the stream takes those. */
    bool is_whole;        /* No boundary applies. */
} weir_reception;

/* Makes a publishing entry, which lacks only its stream's name and what the sender adds to its
 * delivery. It changes no state. The entry points into the shapes, and so lasts only until those
 * receive another message that is not a resource. */
weir_status weir_receive(weir_engine *engine, const weir_reception *reception, weir_entry *entry,
                         weir_error *error);
