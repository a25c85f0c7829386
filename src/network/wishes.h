/* What this broker's subscriptions with `scope: network` ask of each of the others. */
#pragma once

#include "network/node.h"
#include "syntax/tree.h"

/* What is the same in all the wishes of one subscription. */
typedef struct {
    weir_stream_id subscription;
    weir_tree *fields; /* Its own. */
    weir_slice prefixes;
    weir_slice
        rest; /* The conditions that travel as they are, as JSON members, each after a comma. */
    uint64_t verdict; /* See engine/interests.h. */
    bool takes_any_tag;
    weir_tag_patterns patterns;
    weir_slices tags; /* In order, as `object` would have them; without the patterns. */
} weir_demand;

/* One stream of one subscription, at one broker. */
struct weir_wish {
    const weir_demand *demand;
    weir_slice stream;
    bool takes_any_place;
    weir_slices places; /* Readers and fences, in order, as `area` would have them. */
    weir_wish *cover;   /* Another that brings all that this would; or NULL. */
    /* Only for one that has no cover. */
    weir_slice interest;
    uint64_t id;
};

/* Works them out again if the definitions, the knowledge or the brokers have changed, and says if
 * so.
 */
bool weir_wishes_renew(weir_network *network);

/* ---- covering.c */

/* Gives each of a broker's wishes its cover or its interest, and the broker its digest. Of two that
 * cover one another the earlier stands, so what has been sent is not sent again. */
void weir_wishes_settle(weir_arena *arena, weir_remote *remote);
