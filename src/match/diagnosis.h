/* How far a `where` gets: its parts are tried in the order written, one more each time. */
#pragma once

#include "match/sample.h"
#include "query/solve.h"

typedef struct {
    /* Those that have a solution together, taken out of their groups and graphs. */
    WEIR_VECTOR(const weir_pattern *) parts;
    const weir_pattern *obstacle; /* The next, with which they have none; NULL if that is all. */
    bool holds;                   /* Then it is false only if a FILTER fails. */
    weir_rows rows;               /* A few of their solutions, with a column for each variable. */
} weir_diagnosis;

/* It means nothing if the budget runs out. */
weir_diagnosis weir_diagnose(const weir_query *where, weir_sample *sample, weir_budget *budget);
