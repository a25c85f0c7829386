/* What a stream remembers between messages: the templates that it has been sent, and the parts of
 * events that are not yet whole. It was acknowledged, so it outlasts a change of definition. */
#pragma once

#include "base/dates.h"
#include "syntax/assembly.h"
#include "syntax/templates.h"

/* Parts are put together only with others that came the same way. */
typedef struct {
    weir_boundary boundary;
    weir_slice source, topic;
    weir_date_order dates;
} weir_channel_name;

typedef struct {
    weir_slice key;
    weir_channel_name name;
    weir_assembly *assembly;
    weir_assembly_load load; /* As the inlet has counted it. */
    weir_table firings; /* By root: the `early` subscriptions that have fired on an open event. */
} weir_channel;

typedef WEIR_VECTOR(weir_channel *) weir_channels;

/* Starts zeroed. */
typedef struct {
    weir_templates templates;
    weir_table channels;
    weir_assembly_load load; /* Of all channels. */
} weir_inlet;

void weir_inlet_free(weir_inlet *inlet);

/* Finds the channel, or makes it. Change its assembly, and then call weir_inlet_recount. */
weir_channel *weir_inlet_channel(weir_inlet *inlet, weir_channel_name name);
void weir_inlet_recount(weir_inlet *inlet, weir_channel *channel);

/* Commits or rolls back the change. A channel that is left empty is removed. */
void weir_inlet_settle(weir_inlet *inlet, weir_channel *channel, bool commits);

bool weir_channel_has_fired(const weir_channel *channel, uint64_t subscription, weir_term root);
void weir_channel_note_firing(weir_channel *channel, uint64_t subscription, weir_term root);

/* Forgets the firings on what has been cut, and lists them in `events`: one for each cut, or NULL.
 */
void weir_channel_take_firings(weir_channel *channel, weir_arena *arena, const weir_cuts *cuts,
                               weir_event *events);

/*     for each, up to the end: channel subscription:count root:term */
void weir_inlet_save_firings(const weir_inlet *inlet, weir_buffer *out);
void weir_inlet_load_firings(weir_inlet *inlet, weir_decoder *in);

/* In order of name. The caller frees the items. */
weir_channels weir_inlet_list(const weir_inlet *inlet);

/*     kind:count count:count source:bytes topic:bytes dates:count */
void weir_encode_channel_name(weir_buffer *out, weir_channel_name name);
weir_channel_name weir_decode_channel_name(weir_decoder *in);

/*     count, then for each: id:bytes text:bytes */
void weir_encode_templates(weir_buffer *out, const weir_templates *templates);
void weir_inlet_learn(weir_inlet *inlet, weir_decoder *in);

/*     templates, count, then for each channel: its name and its assembly */
void weir_inlet_save(const weir_inlet *inlet, weir_buffer *out);
void weir_inlet_load(weir_inlet *inlet, weir_decoder *in);
