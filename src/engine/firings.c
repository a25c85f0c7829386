/* Which `early` subscriptions have fired on the open events of a channel. */
#include "engine/inlet.h"
#include "rdf/encoding.h"

typedef struct {
    uint64_t subscription;
    uint64_t node[]; /* The root's. */
} firing;

static weir_term root_of(const firing *fired)
{
    return (weir_term)(uintptr_t)fired->node | WEIR_TAG_LOOSE;
}

/* A `subscription` of 0 is any. */
static firing *find_firing(const weir_channel *channel, uint64_t subscription, weir_term root)
{
    weir_probe probe = weir_table_probe(&channel->firings, weir_term_hash(root));
    firing *found = weir_probe_next(&probe);
    while (found && ((subscription && found->subscription != subscription) ||
                     !weir_term_equal(root_of(found), root))) {
        found = weir_probe_next(&probe);
    }
    return found;
}

/* But for `trailer`, a channel has one open event, whatever its root is taken to be so far. */
bool weir_channel_has_fired(const weir_channel *channel, uint64_t subscription, weir_term root)
{
    if (channel->name.boundary.kind == WEIR_BOUNDARY_TRAILER) {
        return find_firing(channel, subscription, root) != NULL;
    }
    size_t cursor = 0;
    const firing *each = weir_table_next(&channel->firings, &cursor);
    while (each && each->subscription != subscription) {
        each = weir_table_next(&channel->firings, &cursor);
    }
    return each != NULL;
}

void weir_channel_note_firing(weir_channel *channel, uint64_t subscription, weir_term root)
{
    const size_t size = weir_node_size(weir_term_node(root));
    firing *added = weir_allocate(sizeof *added + sizeof(weir_node) + size);
    added->subscription = subscription;
    memcpy(added->node, weir_term_node(root), size);
    weir_table_add(&channel->firings, weir_term_hash(root), added);
}

void weir_channel_take_firings(weir_channel *channel, weir_arena *arena, const weir_cuts *cuts,
                               weir_event *events)
{
    for (size_t i = 0; channel->firings.count && i < cuts->count; i++) {
        WEIR_EACH (subject, &cuts->items[i].earlier_subjects) {
            for (firing *found; (found = find_firing(channel, 0, *subject));) {
                if (events) WEIR_ARENA_PUSH(arena, &events[i].fired_early, found->subscription);
                weir_table_remove(&channel->firings, weir_term_hash(*subject), found);
                free(found);
            }
        }
    }
}

void weir_inlet_save_firings(const weir_inlet *inlet, weir_buffer *out)
{
    size_t channel_cursor = 0;
    for (const weir_channel *channel;
         (channel = weir_table_next(&inlet->channels, &channel_cursor));) {
        size_t cursor = 0;
        for (const firing *each; (each = weir_table_next(&channel->firings, &cursor));) {
            weir_put(out, channel->key);
            weir_encode_count(out, each->subscription);
            weir_encode_term(out, &(weir_term_context){0}, WEIR_SUBJECT, root_of(each));
        }
    }
}

void weir_inlet_load_firings(weir_inlet *inlet, weir_decoder *in)
{
    weir_arena arena = {0};
    while (!in->failed && in->rest.length) {
        weir_channel *channel = weir_inlet_channel(inlet, weir_decode_channel_name(in));
        const uint64_t subscription = weir_decode_count(in);
        const weir_term root = weir_decode_term(in, &arena, &(weir_term_context){0}, WEIR_SUBJECT);
        if (!root || weir_term_is_literal(root)) weir_decoder_fail(in);
        if (!in->failed) weir_channel_note_firing(channel, subscription, root);
        weir_inlet_settle(inlet, channel, true);
    }
    weir_arena_free(&arena);
}
