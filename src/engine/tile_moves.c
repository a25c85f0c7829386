/* Sends a key's move to the engines of the tiles that it concerns. */
#include "engine/tiling.h"
#include "rdf/encoding.h"

/* Only what a notification shows of it. */
static weir_slice payload_of(weir_arena *arena, const weir_event *event)
{
    weir_buffer bytes = {.arena = arena};
    weir_encode_event(&bytes, &(weir_event){.kind = event->kind,
                                            .key = event->key,
                                            .twin = event->twin,
                                            .time = event->time,
                                            .location = event->location,
                                            .read = event->read,
                                            .graph = event->graph,
                                            .root = event->root,
                                            .json = event->json,
                                            .is_record = event->is_record});
    return weir_buffer_slice(&bytes);
}

static void mark_engines(const weir_monitor *monitor, weir_share share, const weir_stand *stand,
                         bool *is_concerned)
{
    if (stand->phase != WEIR_ENTERED && !stand->watches) return;
    const weir_tiles tiles = weir_grid_tiles(&monitor->seen, &stand->location);
    for (size_t i = 0; i < tiles.count && (i == 0 || stand->phase == WEIR_ENTERED); i++) {
        is_concerned[tiles.items[i] % share.count] = true;
    }
}

void weir_review_send_move(weir_review *review, const weir_monitor *monitor, const weir_stand *old,
                           const weir_stand *new, weir_time time)
{
    weir_flow *flow = review->flow;
    const weir_share share = flow->engine->share;
    const weir_event *state = &review->portrait.event;
    const weir_event *cause = review->event ? review->event : state;
    const weir_motive motive = {cause->id, cause->via, cause->late, review->occasion, time};
    const uint64_t stamp = flow->engine->sequence + flow->engine->standing_count;
    const weir_slice portrait = payload_of(flow->arena, state);
    const weir_slice report = payload_of(flow->arena, cause);
    weir_buffer errand = {.arena = flow->arena};
    weir_errand_begin(&errand, WEIR_ERRAND_MOVE, monitor->stream);
    weir_encode_motive(&errand, &motive);
    weir_encode_bytes(&errand, state->key);
    weir_encode_count(&errand, stamp);
    weir_encode_count(&errand, (new->phase == WEIR_ENTERED ? WEIR_MOVE_IS_SEEN : 0U) |
                                   (new->watches ? WEIR_MOVE_WATCHES : 0U) |
                                   (review->has_spoken ? WEIR_MOVE_HAS_SPOKEN : 0U));
    weir_encode_location(&errand, &new->location);
    weir_encode_bytes(&errand, portrait);
    weir_encode_bytes(&errand, weir_slice_equal(report, portrait) ? (weir_slice){0} : report);

    bool *is_concerned = weir_arena_zeroed(flow->arena, share.count, sizeof *is_concerned);
    mark_engines(monitor, share, old, is_concerned);
    mark_engines(monitor, share, new, is_concerned);
    for (uint32_t i = 0; i < share.count; i++) {
        if (is_concerned[i]) weir_flow_hand(flow, i, &errand);
    }
    if (!old->watches || new->watches) return;
    errand.length = 0; /* No tile has it now, so it begins a stay in which it sees nothing. */
    weir_sightings_begin(&errand, monitor, &motive, state->key, stamp);
    weir_flow_hand(flow, share.index, &errand);
}
