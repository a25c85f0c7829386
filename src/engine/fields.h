/* Reads the fields of each kind of definition. */
#pragma once

#include "engine/definition.h"

typedef struct {
    weir_definition *definition;
    const weir_tree *tree;
    weir_prefixes *prefixes;
    weir_arena *scratch;
    weir_error *error;
} weir_fields;

weir_arena *weir_fields_arena(const weir_fields *fields);

/* NULL if the definition lacks it. */
weir_tree *weir_fields_get(const weir_fields *fields, const char *name);
weir_status weir_fields_scalars(weir_fields *fields, const char *name, weir_trees *scalars);
weir_status weir_fields_iri(weir_fields *fields, const weir_tree *field, weir_slice text,
                            weir_term *iri);

/* Reads those of WEIR_FRAMING_OPTIONS that `map` has, into `arena`. */
weir_status weir_read_framing(weir_arena *arena, const weir_tree *map, weir_framing *framing,
                              weir_error *error);

/* Parts of a subscription. Each does nothing if its field is NULL. */
weir_status weir_read_metadata(weir_fields *fields, weir_tree *field, weir_metadata which,
                               weir_filter *filter);
weir_status weir_read_classes(weir_fields *fields, weir_tree *field, weir_filter *filter);
weir_status weir_read_condition(weir_fields *fields, const weir_tree *field,
                                weir_condition *condition);

/* Leaves `result` as it is for a subscription that is no monitor. */
weir_status weir_read_monitor_fields(weir_fields *fields, const weir_monitor_spec **result);

weir_status weir_read_stream_fields(weir_fields *fields);
weir_status weir_read_subscription_fields(weir_fields *fields);
weir_status weir_read_reasoner_fields(weir_fields *fields);
