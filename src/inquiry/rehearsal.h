/* An engine of its own that is given the log's input again: the events that were published, the
 * changes of the knowledge, and the times that the broker was down. */
#pragma once

#include "inquiry/inquiry.h"

/* Starts zeroed but for `sink`. */
typedef struct {
    weir_sink sink;
    weir_engine *engine;
    weir_table routes;      /* How each of the broker's streams is fed to it. */
    uint64_t refused_count; /* Events that its definition of their stream would not take. */
} weir_rehearsal;

/* With the broker's definitions, or with `is_lean` only those that can bear on others. Unless
 * `proposal` uses the present knowledge, it has that of the log's start. */
weir_status weir_rehearsal_start(weir_rehearsal *rehearsal, const weir_inquiry *inquiry,
                                 const weir_proposal *proposal, bool is_lean);

/* Makes the proposal's changes, as a restart with it would. */
weir_status weir_rehearsal_adopt(weir_rehearsal *rehearsal, weir_proposal *proposal,
                                 weir_error *error);

/* The kinds of entry that are input, as bits. */
unsigned weir_rehearsal_kinds(const weir_proposal *proposal);

/* False for an event that is no input, since weir made it. */
bool weir_rehearsal_take(weir_rehearsal *rehearsal, const weir_engine *broker,
                         const weir_entry *entry);
void weir_rehearsal_advance(weir_rehearsal *rehearsal, weir_time clock);

void weir_rehearsal_free(weir_rehearsal *rehearsal);
