/* The values of HTTP's headers: links (RFC 8288), parameters and entity tags. */
#pragma once

#include "base/slice.h"

/* Gives the target, which may be relative, of the next link that has the relation. False if none is
 * left. Several headers may be joined with commas. */
bool weir_links_next(weir_slice *rest, const char *relation, weir_slice *target);

/* The value of a parameter in a header such as `text/csv; charset="utf-8"`, or an empty slice. */
weir_slice weir_header_parameter(weir_slice header, const char *name);

/* Whether an If-Match or an If-None-Match takes in a resource with that strong tag. */
bool weir_tags_name(weir_slice tags, weir_slice own, bool may_be_weak);
