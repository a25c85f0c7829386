/* Events on their way into one stream: all judged first, and then all delivered. */
#pragma once

#include "engine/engine.h"

/* Starts zeroed but for the fields above the line. */
typedef struct {
    weir_engine *engine;
    const weir_sink *sink;
    weir_stream *stream;          /* May be NULL until delivery. */
    const weir_stream_spec *spec; /* NULL if the stream has left the config. */
    weir_delivery delivery;
    bool is_historic;
    weir_error *error;
    /* ---- */
    weir_events events;
    struct weir_judgement *verdicts;
} weir_batch;

/* These change no state. A cut that has parts from earlier messages may be bad without failing
 * them. */
weir_status weir_batch_judge(weir_batch *self, weir_events events);
weir_status weir_batch_judge_cuts(weir_batch *self, const weir_cuts *cuts);

/* Repeats are counted, and cuts that are bad go to `rejects`. */
void weir_batch_deliver(const weir_batch *self, weir_receipt *receipt);

/* What the stream remembers by that identity, or NULL; and the error if that had other content. */
const weir_sighting *weir_batch_find_sighting(const weir_batch *self, weir_digest identity);
weir_status weir_batch_refuse_reuse(const weir_batch *self, weir_slice id, weir_position position);
