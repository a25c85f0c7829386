#include "engine/rejects.h"

#include <assert.h>

#include "syntax/json.h"

enum { QUOTED_BYTES_MAX = 64 * 1024 };

#define VIA WEIR_SLICE(WEIR_REJECTS " ")

#define DEAD_VIA WEIR_SLICE(WEIR_DEAD_LETTERS " ")

static weir_slice joined(weir_arena *arena, weir_slice head, weir_slice tail)
{
    weir_buffer both = {.arena = arena};
    weir_put(&both, head);
    weir_put(&both, tail);
    return weir_buffer_slice(&both);
}

static weir_event event_of(weir_arena *arena, weir_buffer *json, weir_slice source, weir_time time)
{
    weir_error error;
    weir_reading reading = {.arena = arena, .limits = &WEIR_DOCUMENT_LIMITS, .error = &error};
    weir_message message = {0};
    weir_put_char(json, '}');
    weir_message_read(&reading, &(weir_framing){.format = WEIR_JSON}, weir_buffer_slice(json), 1,
                      &message);
    assert(message.events.count == 1);
    weir_event event = message.events.items[0];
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
    if (entry->reject.topic.length) weir_put_json_text_field(&json, "topic", entry->reject.topic);
    if (entry->reject.url.length) weir_put_json_text_field(&json, "url", entry->reject.url);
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
    weir_event event = event_of(arena, &json, entry->reject.source, entry->clock);
    event.via = joined(arena, VIA, entry->reject.link);
    return event;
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

/* ---- Dead letters */

static weir_slice sink_note(weir_arena *arena, weir_slice sink)
{
    return weir_arena_format(arena, ",\"sink\":\"%.*s\",\"reason\":", (int)sink.length, sink.data);
}

weir_event weir_dead_letter(weir_arena *arena, const weir_entry *entry)
{
    weir_event letter = *entry->dead_letter.event;
    weir_buffer notes = {.arena = arena};
    weir_put(&notes, letter.notes);
    weir_put(&notes, sink_note(arena, entry->dead_letter.sink));
    weir_put_json_string(&notes, weir_slice_of(entry->dead_letter.reason));
    letter.notes = weir_buffer_slice(&notes);
    letter.via = joined(arena, DEAD_VIA, letter.via);
    letter.graph = weir_graph_copy(arena, &letter.graph);
    letter.cleared = weir_graph_copy(arena, &letter.cleared);
    letter.account = (weir_slice){0};
    letter.is_remembered = false;
    return letter;
}

bool weir_follows_from_dead_letter(const weir_event *event)
{
    return weir_slice_starts_with(event->via, DEAD_VIA);
}

bool weir_dead_letter_open(weir_arena *arena, weir_slice sink, weir_event *letter)
{
    /* It is sought from the end, since bindings before it may be called anything. */
    const weir_slice note = sink_note(arena, sink);
    for (size_t at = letter->notes.length; at-- > 0;) {
        const weir_slice rest = weir_slice_after(letter->notes, at);
        if (!weir_slice_starts_with(rest, WEIR_SLICE(",\"sink\":\""))) continue;
        if (!weir_slice_starts_with(rest, note)) return false;
        letter->notes.length = at;
        letter->via = weir_slice_after(letter->via, DEAD_VIA.length);
        return true;
    }
    return false;
}
