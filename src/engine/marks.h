/* Which of other brokers' events a stream has had, by their origin, however long ago.
 *
 * An event says how many sequence numbers before it began nothing on its stream, so those of one
 * broker join up into one run, unless a narrowed reflector has left some out. */
#pragma once

#include "base/codec.h"
#include "rdf/event.h"

/* Starts zeroed. */
typedef struct {
    weir_table by_broker;
} weir_marks;

bool weir_marks_have(const weir_marks *marks, weir_origin origin);

/* Past 100,000 runs of one broker, the older half are forgotten: a repeat is the lesser harm. */
void weir_marks_add(weir_marks *marks, weir_origin origin);

void weir_marks_free(weir_marks *marks);

/*     up to the end, for each run: broker:word last:count length less one:count */
void weir_marks_save(const weir_marks *marks, weir_buffer *out);
void weir_marks_load(weir_marks *marks, weir_decoder *in);

void weir_encode_origin(weir_buffer *out, weir_origin origin);
weir_origin weir_decode_origin(weir_decoder *in);
