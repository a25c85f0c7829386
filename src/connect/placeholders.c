#include "connect/placeholders.h"

#include "base/text.h"

/* Control characters and non-characters make a broker hang up. */
static bool may_stand_in_topic(uint32_t c)
{
    return c >= ' ' && (c < 0x7F || c > 0x9F) && (c < 0xFDD0 || c > 0xFDEF) &&
           (c & 0xFFFE) != 0xFFFE && (c > 0x7F || !weir_is_one_of((int)c, "/#+%$"));
}

static void put_level(weir_buffer *out, weir_slice value)
{
    while (value.length) {
        uint32_t character;
        const size_t length = weir_utf8_decode(value, &character);
        const weir_slice bytes = {value.data, length ? length : 1};
        if (length && may_stand_in_topic(character)) {
            weir_put(out, bytes);
        } else {
            weir_put_percent_encoded(out, bytes);
        }
        value = weir_slice_after(value, bytes.length);
    }
}

static weir_status put_value(weir_buffer *out, weir_slice name, weir_setting setting,
                             const weir_event *event, weir_error *error)
{
    const bool is_key = weir_slice_is(name, "key");
    const weir_slice value = is_key ? event->key : weir_event_watcher(event);
    if (!is_key && !weir_slice_is(name, "watcher")) {
        return weir_fail(error, WEIR_BAD_INPUT,
                         "only {key} and {watcher} can stand in braces here");
    }
    if (value.length == 0) {
        return weir_fail(error, WEIR_BAD_INPUT, "the event has no %.*s to put in {%.*s}",
                         WEIR_SHOW(name), WEIR_SHOW(name));
    }
    if (setting == WEIR_IN_TOPIC) {
        put_level(out, value);
    } else if (weir_slice_is(value, ".") || weir_slice_is(value, "..")) {
        return weir_fail(error, WEIR_BAD_INPUT,
                         "in a URL, the %.*s `%.*s` would name another place", WEIR_SHOW(name),
                         WEIR_SHOW(value));
    } else {
        weir_put_percent_encoded(out, value);
    }
    return WEIR_OK;
}

weir_status weir_fill_placeholders(weir_arena *arena, weir_slice text, weir_setting setting,
                                   const weir_event *event, weir_slice *filled, weir_error *error)
{
    weir_buffer out = {.arena = arena};
    while (weir_has_placeholders(text)) {
        weir_put(&out, weir_slice_split(&text, '{'));
        const bool is_closed = weir_slice_find(text, WEIR_SLICE("}")) != SIZE_MAX;
        const weir_slice name = weir_slice_split(&text, '}');
        WEIR_TRY(put_value(&out, is_closed ? name : (weir_slice){0}, setting, event, error));
    }
    weir_put(&out, text);
    weir_buffer_string(&out);
    *filled = weir_buffer_slice(&out);
    return WEIR_OK;
}

weir_status weir_try_placeholders(weir_arena *arena, weir_slice text, weir_slice *filled,
                                  weir_error *error)
{
    const weir_event event = {.key = WEIR_SLICE("x"),
                              .notices = {&(weir_notice){.watcher = WEIR_SLICE("x")}, 1, 1}};
    return weir_fill_placeholders(arena, text, WEIR_IN_URL, &event, filled, error);
}
