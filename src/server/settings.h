/* What the server takes from the config. A reload brings new ones, and each request sees its own
 * through to the end. */
#pragma once

#include "server/access.h"

typedef struct weir_settings {
    weir_prefixes *prefixes; /* For definitions, and to shorten what is written. */
    weir_slice name;         /* The broker's IRI; may be empty. */
    bool auto_create;
    const weir_access *access;
    /* Called when nothing holds them any more. May be NULL. */
    void (*release)(struct weir_settings *settings);
    size_t holder_count;
} weir_settings;

static inline weir_settings *weir_settings_hold(weir_settings *settings)
{
    settings->holder_count++;
    return settings;
}

/* Leaves NULL in their place, which may be there already. */
static inline void weir_settings_drop(weir_settings **held)
{
    weir_settings *settings = *held;
    *held = NULL;
    if (settings && --settings->holder_count == 0 && settings->release) settings->release(settings);
}
