/* CloudEvents 1.0 over HTTP, in binary mode: the body is the data, and each attribute is a header.
 */
#include "base/text.h"
#include "server/request.h"
#include "syntax/json.h"

typedef struct {
    weir_request *request;
    weir_tree map;
    const char *bad_header;
} collector;

static enum MHD_Result collect(void *context, enum MHD_ValueKind kind, const char *header,
                               const char *value)
{
    (void)kind;
    collector *self = context;
    weir_arena *arena = &self->request->arena;
    if (strncasecmp(header, "ce-", 3) != 0) return MHD_YES;
    weir_buffer name = {.arena = arena};
    weir_buffer text = {.arena = arena};
    for (const char *at = header + 3; *at; at++) weir_put_char(&name, weir_to_lower(*at));
    const bool is_decoded = weir_put_percent_decoded(&text, weir_slice_trim(weir_slice_of(value)));
    const weir_tree field = {.kind = WEIR_TREE_STRING,
                             .name = weir_buffer_slice(&name),
                             /* Not every sender escapes a percent sign. */
                             .text = is_decoded ? weir_buffer_slice(&text) : weir_slice_of(value),
                             .next = self->map.first};
    if (weir_utf8_valid_length(field.text) < field.text.length ||
        field.text.length > WEIR_KEY_MAX || weir_tree_get(&self->map, weir_buffer_string(&name))) {
        self->bad_header = header;
    }
    self->map.first = weir_arena_duplicate(arena, &field, sizeof field);
    return MHD_YES;
}

static weir_slice attribute(const collector *self, const char *name)
{
    const weir_tree *field = weir_tree_get(&self->map, name);
    return field ? field->text : (weir_slice){0};
}

weir_status weir_request_cloud_event(weir_request *request, weir_delivery *delivery)
{
    collector self = {.request = request, .map = {.kind = WEIR_TREE_MAP}};
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, collect, &self);
    if (!self.map.first) return WEIR_OK;
    if (self.bad_header) {
        return weir_fail(&request->error, WEIR_BAD_INPUT,
                         "the header %.60s must be given once, with up to %d bytes of UTF-8",
                         self.bad_header, WEIR_KEY_MAX);
    }
    const weir_slice id = attribute(&self, "id");
    const weir_slice source = attribute(&self, "source");
    if (!id.length || !source.length) {
        return weir_fail(&request->error, WEIR_BAD_INPUT,
                         "a CloudEvent needs the headers ce-id and ce-source");
    }
    if (!delivery->idempotency_key.length) {
        delivery->idempotency_key = id;
        delivery->key_scope = source;
    }
    delivery->source = source;
    delivery->key = attribute(&self, "subject");
    delivery->time = attribute(&self, "time");
    weir_buffer json = {.arena = &request->arena};
    weir_put_tree(&json, &self.map);
    delivery->attributes = weir_buffer_slice(&json);
    return WEIR_OK;
}
