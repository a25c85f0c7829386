/* The pages of the partitions' logs that a node's readers share. It is on the loop's thread.
 *
 * While anyone reads, it follows the end of every partition. What lies further back it fetches when
 * that is asked for. The pages that came first make room for more. */
#pragma once

#include "cluster/page.h"
#include "cluster/tap.h"

typedef struct weir_shelf weir_shelf;

/* Readers that wait for a fetch are woken by this, in place of a track. */
#define WEIR_FETCHED UINT64_C(0)

typedef struct {
    void (*grew)(void *context, uint64_t track);
    /* Readers that are asleep should move up now, before what they have yet to pass is dropped. */
    void (*turns_over)(void *context);
    void (*stirred)(void *context); /* After any of those, or any other news. */
    void *context;
} weir_shelf_handlers;

weir_shelf *weir_shelf_create(const weir_member *node, struct event_base *loop,
                              weir_shelf_handlers handlers);
void weir_shelf_destroy(weir_shelf *shelf);

/* Each reader holds it. It stops following a while after the last has let go, at a tick. */
weir_status weir_shelf_hold(weir_shelf *shelf, weir_error *error);
void weir_shelf_release(weir_shelf *shelf);
void weir_shelf_tick(weir_shelf *shelf);

/* Whether it has found the end of every partition. Nothing below may be called before. */
bool weir_shelf_is_ready(const weir_shelf *shelf);

int64_t weir_shelf_oldest(const weir_shelf *shelf, uint32_t partition);
int64_t weir_shelf_end(const weir_shelf *shelf, uint32_t partition);

/* For an offset between those two. NULL if it is being fetched. It lasts until the loop next runs.
 */
const weir_page *weir_shelf_page(weir_shelf *shelf, uint32_t partition, int64_t offset);
