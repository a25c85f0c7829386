/* Derives a reasoner's result again from the log, to show how it follows. */
#pragma once

#include "inquiry/history.h"
#include "inquiry/inquiry.h"

typedef WEIR_VECTOR(weir_sighted) weir_witnesses;

/* Appends the members `reason` and `derivation`, and adds the events that it rests on. */
weir_status weir_put_derivation(const weir_inquiry *inquiry, const weir_stream *reasoner,
                                const weir_event *result, weir_sighted cause,
                                weir_witnesses *witnesses);
