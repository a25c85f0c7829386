/* One connection to an MQTT broker, through libmosquitto, on the event loop.
 *
 * libmosquitto acknowledges each message as it reads it. Told that it is used from threads, it only
 * queues what it has to send, until it is asked to write. So a source reads, lets the commit
 * happen, and writes then; and if it cannot take a message, it closes without having written. */
#pragma once

#include <mosquitto.h>

#include "connect/connector.h"

/* In MQTT 5, the user property by which a message that is sent again can be known. */
#define WEIR_MQTT_ID "idempotency-key"

typedef struct weir_mqtt_link weir_mqtt_link;

/* None is called from within libmosquitto, so any may close the link. Those that are NULL are not
 * called. */
typedef struct {
    void (*connected)(weir_connector *connector, bool has_session);
    void (*subscribed)(weir_connector *connector, const int *grants, size_t count);
    void (*message)(weir_connector *connector, const struct mosquitto_message *message,
                    const mosquitto_property *properties);
    void (*published)(weir_connector *connector, int message_id, int reason);
    void (*tick)(weir_connector *connector); /* Four times a second, once it is connected. */
    /* It must close the link. */
    void (*lost)(weir_connector *connector, const weir_error *error);
} weir_mqtt_handlers;

/* A source has a persistent session, and a sink none. No handler is called before this returns. */
weir_status weir_mqtt_open(weir_connector *connector, const weir_mqtt_handlers *handlers,
                           weir_mqtt_link **link, weir_error *error);

/* What is yet to be written never is. It may be given NULL. */
void weir_mqtt_close(weir_mqtt_link *link);

/* To subscribe and publish with, once it is connected. */
struct mosquitto *weir_mqtt_client(const weir_mqtt_link *link);

/* Writes soon what is queued. For a source, that is once all that has been applied is committed. */
void weir_mqtt_flush(weir_mqtt_link *link);

/* While it is held, it neither reads nor writes. */
void weir_mqtt_hold(weir_mqtt_link *link, bool is_held);
