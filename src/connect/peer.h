/* The end of a link that dials. It carries the link's frames over HTTP, on two calls at once: a
 * POST to /links/SESSION takes what is to go, and a GET there waits for what is to come. If either
 * fails, it starts a new session. */
#pragma once

#include "connect/connector.h"

void weir_peer_turn(weir_connector *peer);
void weir_peer_describe(weir_connector *peer, weir_connector_report *report);
