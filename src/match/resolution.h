/* The subscription helper: turns `area`, `action` and `object` into the brokers, readers and tags
 * that they now stand for, at a cost that follows the answer. */
#pragma once

#include "match/gazetteer.h"

typedef struct {
    bool has_area, has_action; /* With neither, any reader will do. */
    bool is_vast;              /* The search was given up, so none of these is listed. */
    bool has_step;             /* An action is one that an EPCIS event says of itself. */
    /* All that is in the area. With an action it may be incomplete, and only `readers` counts. */
    weir_term_set within;
    weir_terms readers, brokers; /* Each in order. */
    weir_terms strays;           /* Those of the readers that no broker has. */

    bool has_object;
    weir_terms classes; /* In order. */
    weir_tag_patterns patterns;
    weir_terms tags;  /* Those that the knowledge names one by one; in order. */
    weir_error fault; /* Unless its status is WEIR_OK, a class's tags that cannot be read. */
} weir_resolution;

/* It lives in the gazetteer's arena. The search for readers may take about that many steps. */
weir_resolution weir_resolve_within(weir_gazetteer *gazetteer, const weir_filter *filter,
                                    uint64_t steps_max);

static inline weir_resolution weir_resolve_targets(weir_gazetteer *gazetteer,
                                                   const weir_filter *filter)
{
    return weir_resolve_within(gazetteer, filter, UINT64_MAX);
}
