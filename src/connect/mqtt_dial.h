/* Makes a libmosquitto client and connects its socket. That blocks, in the look-up of the name if
 * nowhere else, so it has a thread of its own. */
#pragma once

#include <mosquitto.h>

#include "connect/connector.h"

typedef struct weir_dial weir_dial;

weir_status weir_dial_start(const weir_connector *connector, weir_dial **dial, weir_error *error);

/* It becomes readable when the thread is done. */
int weir_dial_signal(const weir_dial *dial);

/* Then this hands over the client, whose CONNECT is queued. */
weir_status weir_dial_finish(weir_dial *dial, struct mosquitto **client, weir_error *error);

/* At any time. A thread that is still running is cleaned up after later. */
void weir_dial_free(weir_dial *dial);

/* The first error that libmosquitto has logged, which says more than its result. */
typedef struct {
    char text[160];
} weir_mqtt_detail;

void weir_mqtt_note(weir_mqtt_detail *detail, int level, const char *text);

/* `failure` is errno as the call left it. */
const char *weir_mqtt_explain(int result, int failure);
