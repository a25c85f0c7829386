/* `{key}` and `{watcher}` in a topic, a URL, a header or a graph's name. */
#pragma once

#include "base/buffer.h"
#include "rdf/event.h"

typedef enum {
    WEIR_IN_URL,   /* All but letters, digits and "-._~" is percent-encoded. */
    WEIR_IN_TOPIC, /* Only what MQTT reserves or forbids is, and `%`. */
} weir_setting;

static inline bool weir_has_placeholders(weir_slice text)
{
    return text.length && memchr(text.data, '{', text.length);
}

/* The result is followed by a NUL. Fails for an event that lacks what is asked for, and for any
 * other `{`. */
weir_status weir_fill_placeholders(weir_arena *arena, weir_slice text, weir_setting setting,
                                   const weir_event *event, weir_slice *filled, weir_error *error);

/* The same with a made-up event, to check a definition. */
weir_status weir_try_placeholders(weir_arena *arena, weir_slice text, weir_slice *filled,
                                  weir_error *error);
