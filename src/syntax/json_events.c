#include "syntax/json_events.h"

#include "rdf/iri.h"
#include "rdf/vocabulary.h"
#include "syntax/json.h"

typedef struct {
    weir_reading *reading;
    weir_event event;
    uint64_t blank_count;
} builder;

weir_term weir_json_property(weir_arena *arena, weir_slice name)
{
    /* Encoding '%' too keeps different names apart. The others have a meaning in an IRI. */
    weir_buffer local = {.arena = arena};
    size_t copied = 0;
    for (size_t i = 0; i < name.length; i++) {
        const uint8_t c = (uint8_t)name.data[i];
        if (!weir_iri_forbids[c] && c != '%' && c != '#' && c != '[' && c != ']') continue;
        weir_put(&local, (weir_slice){name.data + copied, i - copied});
        weir_put_format(&local, "%%%02X", c);
        copied = i + 1;
    }
    if (copied) weir_put(&local, weir_slice_after(name, copied));
    return weir_term_joined(arena, WEIR_IRI, WEIR_SLICE(WEIR_DATA),
                            copied ? weir_buffer_slice(&local) : name);
}

static weir_term literal_of(weir_arena *arena, const weir_tree *scalar)
{
    if (scalar->kind == WEIR_TREE_STRING) return weir_term_string(arena, scalar->text);
    if (scalar->kind == WEIR_TREE_BOOLEAN) return weir_term_boolean(scalar->text.data[0] == 't');
    weir_family family = WEIR_FAMILY_INTEGER;
    for (size_t i = 0; i < scalar->text.length; i++) {
        if (scalar->text.data[i] == '.') family = WEIR_FAMILY_DECIMAL;
        if ((scalar->text.data[i] | 0x20) == 'e') family = WEIR_FAMILY_DOUBLE;
    }
    return weir_term_of_family(arena, scalar->text, family);
}

static weir_status add(builder *self, weir_graph *graph, weir_quad quad, const weir_tree *source)
{
    const weir_status status = weir_reading_add_quad(self->reading, graph, quad);
    if (status != WEIR_OK) self->reading->error->position = source->position;
    return status;
}

/* The parser has bounded the tree's depth, and so the recursion between these two. */
static weir_status add_fields(builder *self, weir_term subject, const weir_tree *object);

static weir_status add_value(builder *self, weir_quad quad, const weir_tree *value)
{
    if (value->kind == WEIR_TREE_NULL) return WEIR_OK;
    if (value->kind == WEIR_TREE_LIST) {
        WEIR_EACH_CHILD (item, value) WEIR_TRY(add_value(self, quad, item));
        return WEIR_OK;
    }
    const bool is_object = value->kind == WEIR_TREE_MAP;
    quad.object = is_object ? weir_reading_fresh_blank(self->reading, ++self->blank_count)
                            : literal_of(self->reading->arena, value);
    WEIR_TRY(add(self, &self->event.graph, quad, value));
    return is_object ? add_fields(self, quad.object, value) : WEIR_OK;
}

static weir_status add_fields(builder *self, weir_term subject, const weir_tree *object)
{
    WEIR_EACH_CHILD (field, object) {
        const weir_quad quad = {.subject = subject,
                                .predicate = weir_json_property(self->reading->arena, field->name)};
        if (field->kind == WEIR_TREE_NULL || field->kind == WEIR_TREE_LIST) {
            WEIR_TRY(add(self, &self->event.cleared, quad, field));
        }
        WEIR_TRY(add_value(self, quad, field));
    }
    return WEIR_OK;
}

static weir_status read_event(weir_json_parser *parser, weir_events *events)
{
    if (weir_json_peek(parser) != '{') return weir_json_expected(parser, "a JSON object");
    const char *start = parser->at;
    weir_tree *object;
    WEIR_TRY(weir_json_next(parser, &object));

    builder self = {.reading = parser->reading};
    self.event.json = self.event.bytes = weir_slice_between(start, parser->at);
    self.event.position = object->position;
    self.event.root = weir_reading_fresh_blank(self.reading, 0);
    WEIR_TRY(add_fields(&self, self.event.root, object));
    const weir_status status = weir_reading_add_event(self.reading, events, &self.event);
    if (status != WEIR_OK) self.reading->error->position = object->position;
    return status;
}

weir_status weir_json_events_read(weir_reading *reading, weir_slice text, weir_position origin,
                                  weir_events *events)
{
    weir_json_parser parser;
    WEIR_TRY(weir_json_start(&parser, reading, text, origin));
    while (weir_json_peek(&parser) >= 0) {
        if (!weir_json_take(&parser, '[')) {
            WEIR_TRY(read_event(&parser, events));
        } else if (!weir_json_take(&parser, ']')) {
            do {
                WEIR_TRY(read_event(&parser, events));
            } while (weir_json_take(&parser, ','));
            if (!weir_json_take(&parser, ']')) return weir_json_expected(&parser, "`,` or `]`");
        }
    }
    return WEIR_OK;
}
