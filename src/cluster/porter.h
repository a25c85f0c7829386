/* The thread that takes publishers' events to Kafka, a transaction at a time, so that a message
 * whose events have several partitions is taken whole or not at all. While one is under way the
 * next fills. It also finds out when Kafka is down, and when it is back. All these are for the
 * loop's thread. */
#pragma once

#include "cluster/mail.h"
#include "cluster/tap.h"

typedef struct weir_porter weir_porter;

/* `settled` is called on the loop for each load that has left, with NULL if Kafka has it. */
weir_status weir_porter_start(const weir_member *node, struct event_base *loop,
                              void (*settled)(void *context, const weir_error *fault),
                              void *context, weir_porter **porter, weir_error *error);

/* Set the node's `is_stopping` first. It may be NULL. */
void weir_porter_stop(weir_porter *porter);

/* Fails while Kafka is down. */
weir_status weir_porter_check(weir_porter *porter, weir_error *error);

/* The load that is filling. */
weir_mail *weir_porter_mail(weir_porter *porter);

/* Sends that off, unless the last has yet to settle, which gives false. */
bool weir_porter_send(weir_porter *porter);
