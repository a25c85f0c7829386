/* What the demos share: calls to their brokers, and ways to print. */
#include <stdio.h>

#include "cli/demo.h"

weir_slice weir_last_part(weir_slice text, char separator)
{
    weir_slice part = {0};
    while (text.length) part = weir_slice_split(&text, separator);
    return part;
}

void weir_print_clock(const weir_tree *event)
{
    enum { CLOCK_AT = sizeof "2026-03-01T" - 1, CLOCK_LENGTH = sizeof "10:00:00" - 1 };
    printf("%.*s  ", CLOCK_LENGTH, weir_field_text(event, "time").data + CLOCK_AT);
}

weir_status weir_stage_publish(weir_stage *stage, const char *stream, weir_slice lines)
{
    const char *path = weir_client_path(&stage->arena, "streams", weir_slice_of(stream), "/events");
    const weir_call_options post = {.method = "POST", .path = path, .body = lines};
    return weir_client_call(&stage->client, &post, &stage->error);
}

static weir_status get(weir_stage *stage, const char *path)
{
    return weir_client_call(&stage->client, &(weir_call_options){.method = "GET", .path = path},
                            &stage->error);
}

weir_status weir_stage_get(weir_stage *stage, const char *path, weir_tree **answer)
{
    return weir_client_fetch(&stage->client, &(weir_call_options){.method = "GET", .path = path},
                             &stage->arena, answer, &stage->error);
}

void weir_stage_turn_to(weir_stage *stage, size_t broker)
{
    stage->client.url = weir_slice_of(stage->urls[broker]);
}

weir_status weir_stage_read(weir_stage *stage, weir_stage_feed *feed,
                            void (*show)(void *state, const weir_tree *event), void *state)
{
    weir_buffer path = {.arena = &stage->arena};
    weir_put_format(&path, "/streams/%s/events?", feed->stream);
    if (feed->watcher) weir_put_format(&path, "watcher=%s&", feed->watcher);
    if (feed->cursor.length) weir_put_format(&path, "after=%s&", weir_buffer_string(&feed->cursor));
    path.length--; /* The last `?` or `&`. */
    WEIR_TRY(get(stage, weir_buffer_string(&path)));
    feed->cursor.arena = &stage->state_arena;
    for (weir_slice lines = weir_buffer_slice(&stage->client.reply); lines.length; feed->count++) {
        const weir_slice line = weir_slice_split(&lines, '\n');
        weir_tree *event;
        WEIR_TRY(weir_client_parse(&stage->arena, line, &event, &stage->error));
        show(state, event);
        feed->cursor.length = 0;
        weir_put(&feed->cursor, weir_field_text(event, "cursor"));
    }
    return WEIR_OK;
}

weir_status weir_stage_count(weir_stage *stage, const char *stream, uint64_t *count)
{
    weir_tree *status;
    WEIR_TRY(weir_stage_get(stage, "/status", &status));
    const weir_tree *streams = weir_tree_get(status, "streams");
    WEIR_EACH_CHILD (each, streams) {
        if (weir_slice_is(weir_field_text(each, "name"), stream) &&
            weir_slice_to_count(weir_field_text(each, "events"), count)) {
            return WEIR_OK;
        }
    }
    return weir_fail(&stage->error, WEIR_NOT_FOUND, "the broker has no count for `%s`", stream);
}
