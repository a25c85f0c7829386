/* The keys in and around one engine's tiles, and what each move there changes for whom. */
#include "engine/tiling.h"

typedef struct {
    weir_slice key;
    uint64_t stay, stamp;
    bool is_seen, watches;
    weir_location location;
    weir_slice portrait;
    weir_buffer bytes; /* What those two point into. */
    weir_grid_member as_watcher, as_seen;
} resident;

typedef struct {
    weir_motive motive;
    weir_slice key, portrait, report;
    uint64_t stamp, flags;
    weir_location location;
} move;

static const weir_location nowhere;

static void settle(weir_tiling *tiling, resident *self, const move *last, bool is_seen,
                   bool watches)
{
    weir_buffer bytes = {0};
    weir_put(&bytes, last->portrait);
    weir_put(&bytes, last->location.frame);
    weir_buffer_free(&self->bytes);
    self->bytes = bytes;
    self->portrait = (weir_slice){bytes.data, last->portrait.length};
    self->location = last->location;
    self->location.frame = weir_slice_after(weir_buffer_slice(&bytes), last->portrait.length);
    self->stamp = last->stamp;
    self->is_seen = is_seen;
    self->watches = watches;
    weir_grid_place(&tiling->seen, &self->as_seen, self->key, is_seen ? &self->location : &nowhere);
    weir_grid_place(&tiling->watching, &self->as_watcher, self->key,
                    watches ? &self->location : &nowhere);
    if (is_seen || watches) return;
    weir_table_remove_named(&tiling->residents, self);
    weir_buffer_free(&self->bytes);
    free(self);
}

static resident *resident_named(weir_tiling *tiling, weir_slice key)
{
    return weir_table_open_named(&tiling->residents, key, sizeof(resident));
}

/* ---- Moves */

static void tell_watchers(weir_flow *flow, const weir_monitor *monitor, const move *made,
                          const weir_encounters *told)
{
    const uint32_t count = flow->engine->share.count;
    weir_buffer *errands = weir_arena_zeroed(flow->arena, count, sizeof *errands);
    WEIR_EACH (met, told) {
        const resident *watcher = weir_table_find_named(&monitor->tiling->residents, met->key);
        weir_buffer *errand = &errands[weir_share_of(met->key, count)];
        weir_neighbour sighted = {met->key, made->key, {0}, watcher->stay, made->stamp, met->after};
        if (!errand->length) {
            errand->arena = flow->arena;
            weir_sightings_begin(errand, monitor, &made->motive, (weir_slice){0}, 0);
            sighted.payload = made->report.length ? made->report : made->portrait;
        }
        weir_encode_neighbour(errand, &sighted);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (errands[i].length) weir_flow_hand(flow, i, &errands[i]);
    }
}

static void tell_mover(weir_flow *flow, const weir_monitor *monitor, const move *made,
                       uint64_t stay, const weir_encounters *found)
{
    const bool opens = stay == made->stamp;
    if (!opens && !found->count) return;
    weir_buffer errand = {.arena = flow->arena};
    weir_sightings_begin(&errand, monitor, &made->motive, opens ? made->key : (weir_slice){0},
                         stay);
    WEIR_EACH (met, found) {
        const resident *other = weir_table_find_named(&monitor->tiling->residents, met->key);
        weir_encode_neighbour(&errand, &(weir_neighbour){made->key, met->key, other->portrait, stay,
                                                         other->stamp, met->after});
    }
    weir_flow_hand(flow, weir_share_of(made->key, flow->engine->share.count), &errand);
}

static bool is_within_border(const weir_monitor *monitor, weir_share share, const weir_location *at)
{
    const weir_tiles tiles = weir_grid_tiles(&monitor->seen, at);
    for (size_t i = 0; i < tiles.count; i++) {
        if (tiles.items[i] % share.count == share.index) return true;
    }
    return false;
}

static move decode_move(weir_decoder *in)
{
    move made = {.motive = weir_decode_motive(in)};
    made.key = weir_decode_bytes(in);
    made.stamp = weir_decode_count(in);
    made.flags = weir_decode_count(in);
    made.location = weir_decode_location(in);
    made.portrait = weir_decode_bytes(in);
    made.report = weir_decode_bytes(in);
    if (in->rest.length || !made.portrait.length) weir_decoder_fail(in);
    return made;
}

void weir_tiles_take(weir_flow *flow, weir_monitor *monitor, const weir_entry *entry,
                     weir_decoder *in)
{
    const move made = decode_move(in);
    if (in->failed) return;
    if (flow->sink) weir_engine_accept(flow->engine, entry, flow->sink);
    const weir_share share = flow->engine->share;
    weir_tiling *tiling = weir_monitor_tiling(monitor);
    resident *self = resident_named(tiling, made.key);
    const bool watches = made.flags & WEIR_MOVE_WATCHES && weir_location_is_known(&made.location) &&
                         weir_tiling_owner(monitor, share, &made.location) == share.index;
    weir_near_move step = {.watchers = {&tiling->watching, &self->as_watcher,
                                        self->is_seen ? &self->location : &nowhere,
                                        made.flags & WEIR_MOVE_IS_SEEN ? &made.location : &nowhere},
                           .seen = {&tiling->seen, &self->as_seen,
                                    self->watches && watches ? &self->location : &nowhere,
                                    watches ? &made.location : &nowhere},
                           .has_spoken = made.flags & WEIR_MOVE_HAS_SPOKEN};
    const weir_event cause = {
        .id = made.motive.id, .key = made.key, .time = made.motive.time, .via = made.motive.via};
    const bool has_room = weir_near_look_around(flow, monitor, &cause, &step);
    if (!self->watches) self->stay = made.stamp;
    tell_watchers(flow, monitor, &made, &step.told);
    if (watches) tell_mover(flow, monitor, &made, self->stay, &step.found);
    settle(tiling, self, &made,
           has_room && made.flags & WEIR_MOVE_IS_SEEN &&
               is_within_border(monitor, share, &made.location),
           has_room && watches);
}

/* ---- Snapshots */

void weir_tiles_save(const weir_tiling *tiling, weir_buffer *out)
{
    weir_encode_count(out, tiling->residents.count);
    size_t cursor = 0;
    for (const resident *each; (each = weir_table_next(&tiling->residents, &cursor));) {
        weir_encode_bytes(out, each->key);
        weir_encode_count(out, each->stay);
        weir_encode_count(out, each->stamp);
        weir_encode_count(out, (each->is_seen ? WEIR_MOVE_IS_SEEN : 0U) |
                                   (each->watches ? WEIR_MOVE_WATCHES : 0U));
        weir_encode_location(out, &each->location);
        weir_encode_bytes(out, each->portrait);
    }
}

void weir_tiles_load(weir_tiling *tiling, weir_decoder *in)
{
    for (size_t count = weir_decode_length(in); count > 0 && !in->failed; count--) {
        resident *loaded = resident_named(tiling, weir_decode_bytes(in));
        loaded->stay = weir_decode_count(in);
        move last = {.stamp = weir_decode_count(in)};
        last.flags = weir_decode_count(in);
        last.location = weir_decode_location(in);
        last.portrait = weir_decode_bytes(in);
        settle(tiling, loaded, &last, last.flags & WEIR_MOVE_IS_SEEN,
               last.flags & WEIR_MOVE_WATCHES);
    }
}

void weir_tiles_free(weir_tiling *tiling)
{
    size_t cursor = 0;
    for (resident *each; (each = weir_table_next(&tiling->residents, &cursor));) {
        weir_grid_place(&tiling->seen, &each->as_seen, each->key, &nowhere);
        weir_grid_place(&tiling->watching, &each->as_watcher, each->key, &nowhere);
        weir_buffer_free(&each->bytes);
    }
    weir_table_free_all(&tiling->residents);
    weir_grid_free(&tiling->seen);
    weir_grid_free(&tiling->watching);
}
