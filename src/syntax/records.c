#include "syntax/records.h"

#include "syntax/json.h"
#include "syntax/mapping.h"
#include "syntax/names.h"

typedef struct {
    weir_reading *reading;
    weir_event event;
    uint64_t blank_count;
} builder;

static weir_term literal_of(weir_arena *arena, const weir_tree *scalar)
{
    if (scalar->kind == WEIR_TREE_STRING) return weir_term_string(arena, scalar->text);
    if (scalar->kind == WEIR_TREE_BOOLEAN) return weir_term_boolean(scalar->text.length == 4);
    return weir_json_number(arena, scalar->text);
}

static weir_status add(builder *self, weir_graph *graph, weir_quad quad, const weir_tree *source)
{
    return weir_reading_locate(self->reading, weir_reading_add_quad(self->reading, graph, quad),
                               source->position);
}

/* The parser has bounded the tree's depth, and so the recursions here. */
static bool is_used_up(const weir_tree *field)
{
    if (field->is_used || !field->first) return field->is_used;
    WEIR_EACH_CHILD (child, field) {
        if (!is_used_up(child)) return false;
    }
    return true;
}

static weir_status add_fields(builder *self, weir_term subject, const weir_tree *object,
                              bool skips_used);

static weir_status add_value(builder *self, weir_quad quad, const weir_tree *value, bool skips_used)
{
    if (value->kind == WEIR_TREE_NULL || (skips_used && is_used_up(value))) return WEIR_OK;
    if (value->kind == WEIR_TREE_LIST) {
        WEIR_EACH_CHILD (item, value) WEIR_TRY(add_value(self, quad, item, skips_used));
        return WEIR_OK;
    }
    const bool is_object = value->kind == WEIR_TREE_MAP;
    quad.object = is_object ? weir_reading_fresh_blank(self->reading, ++self->blank_count)
                            : literal_of(self->reading->arena, value);
    WEIR_TRY(add(self, &self->event.graph, quad, value));
    return is_object ? add_fields(self, quad.object, value, skips_used) : WEIR_OK;
}

static weir_status clear_if_replacing(builder *self, weir_quad quad, const weir_tree *field)
{
    if (field->kind != WEIR_TREE_NULL && field->kind != WEIR_TREE_LIST) return WEIR_OK;
    return add(self, &self->event.cleared, weir_triple(quad.subject, quad.predicate, WEIR_NO_TERM),
               field);
}

static weir_status add_fields(builder *self, weir_term subject, const weir_tree *object,
                              bool skips_used)
{
    WEIR_EACH_CHILD (field, object) {
        if (skips_used && is_used_up(field)) continue;
        const weir_quad quad = {.subject = subject,
                                .predicate = weir_json_property(self->reading->arena, field->name)};
        WEIR_TRY(clear_if_replacing(self, quad, field));
        WEIR_TRY(add_value(self, quad, field, skips_used));
    }
    return WEIR_OK;
}

static weir_status add_mapped(builder *self, const weir_framing *framing, weir_tree *record)
{
    weir_mapped_values values = {0};
    WEIR_TRY(weir_mapping_apply(self->reading, framing, record, &self->event.root, &values));
    WEIR_EACH (value, &values) {
        const weir_quad quad = weir_triple(self->event.root, value->predicate, value->object);
        if (value->field) WEIR_TRY(clear_if_replacing(self, quad, value->field));
        if (value->object) {
            WEIR_TRY(add(self, &self->event.graph, quad, record));
        } else if (value->field && value->is_plain) {
            WEIR_TRY(add_value(self, quad, value->field, false));
        }
    }
    return WEIR_OK;
}

weir_status weir_record_read(weir_reading *reading, const weir_framing *framing, weir_tree *record,
                             weir_slice bytes, bool is_json, weir_events *events)
{
    builder self = {.reading = reading,
                    .event = {.bytes = bytes,
                              .json = is_json ? bytes : (weir_slice){0},
                              .is_record = true,
                              .position = record->position,
                              .root = weir_reading_fresh_blank(reading, 0)}};
    if (reading->mapping) WEIR_TRY(add_mapped(&self, framing, record));
    WEIR_TRY(add_fields(&self, self.event.root, record, reading->mapping != NULL));
    WEIR_TRY(weir_reading_locate(reading, weir_reading_check_event(reading, self.event.graph.count),
                                 record->position));
    return weir_reading_locate(reading, weir_reading_add_event(reading, events, &self.event),
                               record->position);
}
