/* Reads places from GeoJSON (RFC 7946), as GeoSPARQL describes them. */
#pragma once

#include "rdf/prefixes.h"
#include "syntax/reading.h"

/* Whether the start of a text shows it to be a Feature or a FeatureCollection. */
bool weir_looks_like_geojson(weir_slice start);

/* Appends the triples of each feature, none with a blank node. `prefixes` are for ids and classes.
 */
weir_status weir_geojson_read(weir_reading *reading, weir_prefixes *prefixes, weir_slice text,
                              weir_graph *graph);
