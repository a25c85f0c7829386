/* An event as a sink sends it. */
#pragma once

#include "connect/connector.h"

/* False if the format has no way to say it, as plain RDF has none for a delete. */
bool weir_payload_can_carry(const weir_connector_spec *spec, const weir_event *event);

weir_status weir_payload_write(const weir_connector *sink, weir_arena *arena,
                               const weir_event *event, weir_slice *body, weir_error *error);

const char *weir_payload_media_type(const weir_connector_spec *spec, const weir_event *event);
