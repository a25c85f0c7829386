/* Cuts a sequence of triples into whole events, by one of the boundaries that work across messages.
 *
 * Triples wait here until their event is complete. A change stays open until it is committed or
 * rolled back, and the cuts that it gave last until then.
 *
 * Triples that time out are reported, but kept a while longer: what then looks like the rest of
 * their event is faulty too. Under `subject` a timeout completes the event instead. */
#pragma once

#include "base/codec.h"
#include "syntax/boundary.h"
#include "syntax/reading.h"

/* The triples of one message. */
typedef struct {
    weir_graph triples;
    weir_positions positions; /* One for each, or none. */
} weir_parts;

typedef struct {
    weir_event event;
    const char *fault;           /* NULL if the event is whole. */
    bool has_earlier_parts;      /* It has triples from an earlier message. */
    weir_terms earlier_subjects; /* Theirs, as weir_assembly_open_events names them. */
} weir_cut;

typedef WEIR_VECTOR(weir_cut) weir_cuts;

typedef struct weir_assembly weir_assembly;

weir_assembly *weir_assembly_create(weir_boundary boundary);
void weir_assembly_destroy(weir_assembly *assembly);

/* Appends to `cuts`, in the reading's arena. It fails only past a limit on the message. */
weir_status weir_assembly_add(weir_assembly *assembly, weir_reading *reading,
                              const weir_parts *parts, weir_time arrival, weir_cuts *cuts);

/* Those that the open change has added to and not completed. Each has only a graph and a root. */
weir_events weir_assembly_open_events(const weir_assembly *assembly, weir_arena *arena,
                                      const weir_limits *limits);

/* The first moment at which weir_assembly_expire has something to do; INT64_MAX if it is empty. */
weir_time weir_assembly_deadline(const weir_assembly *assembly, weir_time timeout);

/* Gives up on what has waited for `timeout`. Under `subject`, that completes the event. */
void weir_assembly_expire(weir_assembly *assembly, weir_reading *reading, weir_time now,
                          weir_time timeout, weir_cuts *cuts);

/* Drops what has timed out. */
void weir_assembly_forget(weir_assembly *assembly);

void weir_assembly_commit(weir_assembly *assembly);
void weir_assembly_roll_back(weir_assembly *assembly);

/* Lets everything wait afresh, as after a time in which nothing could arrive. */
void weir_assembly_restart(weir_assembly *assembly, weir_time now);

typedef struct {
    size_t count, weight; /* Of the triples that wait. */
    size_t expired_weight;
} weir_assembly_load;

weir_assembly_load weir_assembly_measure(const weir_assembly *assembly);

/*     messages:count subject:term graph, then for each triple: arrival:signed is_expired:count */
void weir_assembly_save(const weir_assembly *assembly, weir_buffer *out);
void weir_assembly_restore(weir_assembly *assembly, weir_decoder *in);
