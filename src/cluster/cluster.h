/* A node of a cluster, as its server sees it.
 *
 *     publisher -> porter -> NAME.in.STREAM -> worker -> NAME.log -----> shelf -> reader
 *                                              |    ^    NAME.results -> any Kafka consumer
 *                                        NAME.exchange   NAME.twins ---> replicas
 *
 * The server's store has an engine that has no key of its own. That engine holds the definitions,
 * the knowledge and the replicas, and admits publishers' events, which it then hands to their
 * partitions.
 */
#pragma once

#include "cluster/perusal.h"
#include "cluster/worker.h"
#include "store/store.h"

typedef struct weir_cluster weir_cluster;

/* Makes the topics and reads the decrees. What it is given must outlive it. */
weir_status weir_cluster_open(const weir_cluster_spec *spec, const weir_limits *limits,
                              const weir_prefixes *prefixes, weir_time (*clock)(void),
                              weir_cluster **cluster, weir_error *error);

/* It may be NULL. */
void weir_cluster_close(weir_cluster *cluster);

/* Applying a decree to it waits until that holds for the whole cluster. Applying a message only
 * loads its events, for weir_cluster_send. */
weir_store *weir_cluster_store(const weir_cluster *cluster);
const weir_member *weir_cluster_node(const weir_cluster *cluster);

typedef struct {
    weir_shelf_handlers shelf; /* Its `turns_over` is also called when a stream may have gone. */
    void (*settled)(void *context, const weir_error *fault); /* See cluster/porter.h. */
} weir_cluster_handlers;

/* Starts the threads. It must be detached, whatever is returned, before the loop is freed. */
weir_status weir_cluster_attach(weir_cluster *cluster, struct event_base *loop,
                                weir_cluster_handlers handlers, weir_error *error);
void weir_cluster_detach(weir_cluster *cluster);

/* A few times a second. Fails if the node cannot go on, and must be started again. */
weir_status weir_cluster_tick(weir_cluster *cluster, weir_error *error);

/* Fails while Kafka is down. */
weir_status weir_cluster_check(weir_cluster *cluster, weir_error *error);

/* Applies all that any node has acknowledged, unless Kafka is down. */
void weir_cluster_catch_up(weir_cluster *cluster);

/* From the first call on, the engine has all twins. Fails while they are still being loaded. */
weir_status weir_cluster_view_twins(weir_cluster *cluster, weir_error *error);

/* Whether anything is loaded; and see weir_porter_send. */
bool weir_cluster_is_loaded(weir_cluster *cluster);
bool weir_cluster_send(weir_cluster *cluster);

weir_shelf *weir_cluster_shelf(const weir_cluster *cluster);
weir_worker *weir_cluster_worker(const weir_cluster *cluster);

/* Loads a question of what is present in the perusal's stream, and marks those who are to answer.
 * Returns its number. */
uint64_t weir_cluster_ask(weir_cluster *cluster, weir_perusal *perusal, weir_slice watcher);
