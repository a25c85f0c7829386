/* Finds a resource's LDN inbox: by its Link header, or else in its RDF. */
#pragma once

#include "connect/http.h"

/* Fills in the connector's `inbox` from the response to a GET of its URL. A resource that names
 * no inbox and is a container is taken for one. */
weir_status weir_discover_inbox(weir_connector *connector, const weir_response *response,
                                weir_error *error);

/* False if that has to be done first. */
bool weir_knows_inbox(weir_connector *connector);
