/* Which of each broker's readers and fences a subscription's `area` and `action` stand for, by this
 * broker's knowledge. Wherever that is in doubt the answer is wider: what comes is judged again. */
#pragma once

#include "network/node.h"
#include "syntax/tree.h"

/* A longer list would cost the other more to try than it costs to send what it keeps out. */
enum { WEIR_LISTED_MAX = 1000, WEIR_LISTED_BYTES_MAX = 256 << 10 };

/* Texts as a subscription's fields would have them. One that is too long stands for anything. */
typedef struct {
    weir_slices texts;
    size_t size;
    bool is_too_long;
} weir_listing;

void weir_list_text(weir_arena *arena, weir_listing *self, weir_slice text);
void weir_list_iri(weir_arena *arena, weir_listing *self, weir_term term);

/* One for each of the network's remotes, sorted. `fields` are the subscription's. The answer serves
 * all that ask the same, until it is forgotten. */
const weir_listing *weir_sites_of(weir_network *network, weir_gazetteer *gazetteer,
                                  const weir_stream *subscription, const weir_tree *fields);

/* For when the knowledge or the remotes have changed. */
void weir_sites_forget(weir_network *network);
