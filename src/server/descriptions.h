/* The files of api/, as JSON. */
#pragma once

#include "base/buffer.h"

/* Appends the JSON Schema of the config. */
void weir_put_config_schema(weir_buffer *out);

/* Appends the OpenAPI description of the routes, with that schema's definitions among its own. */
void weir_put_api_description(weir_buffer *out);
