#include "engine/rejects.h"

#include <assert.h>

#include "syntax/json.h"
#include "syntax/json_events.h"

enum { QUOTED_BYTES_MAX = 64 * 1024 };

#define VIA WEIR_SLICE(WEIR_REJECTS " ")

static weir_event event_of(weir_arena *arena, weir_buffer *json, weir_slice source, weir_time time)
{
    weir_error error;
    weir_reading reading = {.arena = arena, .limits = &WEIR_DOCUMENT_LIMITS, .error = &error};
    weir_events events = {0};
    weir_put_char(json, '}');
    weir_json_events_read(&reading, weir_buffer_slice(json), WEIR_NOWHERE, &events);
    assert(events.count == 1);
    weir_event event = events.items[0];
    event.source = source;
    event.time = time;
    event.via = VIA;
    return event;
}

weir_event weir_reject_input(weir_arena *arena, const weir_entry *entry)
{
    const weir_error *why = entry->reject.why;
    weir_slice bytes = entry->reject.bytes;
    weir_buffer json = {.arena = arena};
    weir_put_char(&json, '{');
    weir_put_json_text_field(&json, "reason", weir_slice_of(why->message));
    weir_put_json_text_field(&json, "stream", entry->reject.stream);
    if (why->file) weir_put_json_text_field(&json, "file", weir_slice_of(why->file));
    if (why->position.line) {
        weir_put_json_count_field(&json, "line", why->position.line);
        weir_put_json_count_field(&json, "column", why->position.column);
    }
    if (bytes.length > QUOTED_BYTES_MAX) {
        weir_put_text(&json, ",\"truncated\":true");
        bytes.length = QUOTED_BYTES_MAX;
    }
    weir_put_json_text_field(&json, "bytes", bytes);
    return event_of(arena, &json, entry->reject.source, entry->clock);
}

weir_event weir_reject_work(weir_arena *arena, const weir_stream *stream, const weir_event *cause,
                            const weir_rule *rule, const char *reason)
{
    weir_buffer json = {.arena = arena};
    weir_put_char(&json, '{');
    weir_put_json_text_field(&json, "reason", weir_slice_of(reason));
    weir_put_json_text_field(&json, weir_kind_name(stream->definition->kind), stream->name);
    if (rule && rule->name.length) weir_put_json_text_field(&json, "rule", rule->name);
    if (rule && !rule->is_included) weir_put_json_count_field(&json, "line", rule->position.line);
    weir_event event = event_of(arena, &json, stream->name, cause->time);
    event.key = cause->key;
    event.cause = cause->id;
    return event;
}

bool weir_follows_from_reject(const weir_event *event)
{
    return weir_slice_starts_with(event->via, VIA);
}
