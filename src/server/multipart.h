/* The documents in a body: itself, or the parts of multipart/form-data. */
#pragma once

#include "server/request.h"

typedef struct {
    weir_slice text, media_type, file_name; /* The last two may be empty. */
} weir_part_of_body;

typedef WEIR_VECTOR(weir_part_of_body) weir_parts_of_body;

weir_status weir_request_parts(weir_request *request, weir_parts_of_body *parts);
