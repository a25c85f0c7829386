/* What each of one engine's watchers has been told, and the notifications that sightings lead to.
 */
#include "engine/tiling.h"
#include "rdf/encoding.h"

/* One that some watcher here knows of, as it was last told. */
typedef struct {
    weir_slice key;
    uint64_t stamp;
    weir_buffer payload;
    size_t watcher_count;
} acquaintance;

typedef struct {
    acquaintance *other;
    uint64_t stamp;
    weir_distance distance;
    bool is_confirmed; /* By the sightings at hand. */
} pair;

typedef struct {
    weir_slice key;
    uint64_t stay;
    WEIR_VECTOR(pair) pairs;
} watcher;

typedef struct {
    weir_slice payload;
    weir_notice notice;
} news;

typedef struct {
    weir_flow *flow;
    weir_monitor *monitor;
    weir_tiling *tiling;
    weir_motive motive;
    WEIR_VECTOR(news) all_news;
} teller;

/* ---- Notifications */

static void add_news(teller *self, const watcher *told, weir_transition change, weir_slice payload,
                     weir_distance distance)
{
    weir_arena *arena = self->flow->arena;
    const weir_notice notice =
        weir_near_notice(self->monitor, change, weir_arena_copy(arena, told->key), distance);
    WEIR_ARENA_PUSH(arena, &self->all_news, (news){payload, notice});
}

static void notify(const teller *self, weir_slice payload, weir_notices notices)
{
    const weir_motive *motive = &self->motive;
    const weir_event cause = {.id = motive->id, .via = motive->via, .late = motive->is_late};
    const weir_event about = weir_decode_event(&(weir_decoder){.rest = payload}, self->flow->arena);
    weir_review review = {.flow = self->flow,
                          .panel = self->monitor->panel,
                          .occasion = motive->occasion,
                          .event = &cause};
    weir_review_notify(&review, &(weir_alert){.monitor = self->monitor,
                                              .notices = notices,
                                              .time = motive->id.length ? motive->time : about.time,
                                              .about = &about});
}

/* Those in a row that share a payload go as one bundle. */
static void send_news(const teller *self, bool wants_exits)
{
    weir_notices notices = {0};
    weir_slice payload = {0};
    WEIR_EACH (each, &self->all_news) {
        if ((each->notice.change == WEIR_EXITS) != wants_exits) continue;
        if (notices.count &&
            (each->payload.data != payload.data || notices.count == WEIR_BUNDLE_MAX)) {
            notify(self, payload, notices);
            notices = (weir_notices){0};
        }
        payload = each->payload;
        WEIR_ARENA_PUSH(self->flow->arena, &notices, each->notice);
    }
    if (notices.count) notify(self, payload, notices);
}

/* ---- Pairs */

static pair *add_pair(weir_tiling *tiling, watcher *self, weir_slice key)
{
    acquaintance *other = weir_table_open_named(&tiling->acquaintances, key, sizeof *other);
    other->watcher_count++;
    WEIR_PUSH(&self->pairs, (pair){.other = other});
    return &self->pairs.items[self->pairs.count - 1];
}

static void drop_pair(weir_tiling *tiling, watcher *self, pair *dropped)
{
    acquaintance *other = dropped->other;
    *dropped = self->pairs.items[--self->pairs.count];
    if (--other->watcher_count) return;
    weir_table_remove_named(&tiling->acquaintances, other);
    weir_buffer_free(&other->payload);
    free(other);
}

static pair *find_pair(const weir_tiling *tiling, const watcher *self, weir_slice key)
{
    const acquaintance *other = weir_table_find_named(&tiling->acquaintances, key);
    WEIR_EACH (each, &self->pairs) {
        if (each->other == other) return each;
    }
    return NULL;
}

static void take_sighting(teller *self, watcher *told, const weir_neighbour *sighted)
{
    const weir_near_spec *near = self->monitor->spec->near;
    pair *known = find_pair(self->tiling, told, sighted->other);
    if (sighted->distance > near->within) {
        if (!known) return;
        add_news(self, told, WEIR_EXITS, sighted->payload, sighted->distance);
        drop_pair(self->tiling, told, known);
        return;
    }
    if (!known) {
        add_news(self, told, WEIR_ENTERS, sighted->payload, sighted->distance);
        known = add_pair(self->tiling, told, sighted->other);
    } else if ((near->sends_updates && sighted->stamp > known->stamp) ||
               weir_near_rezones(near, known->distance, sighted->distance)) {
        add_news(self, told, WEIR_UPDATES, sighted->payload, sighted->distance);
    }
    if (sighted->stamp > known->stamp) known->stamp = sighted->stamp;
    known->distance = sighted->distance;
    known->is_confirmed = true;
    if (sighted->stamp <= known->other->stamp) return;
    known->other->stamp = sighted->stamp;
    known->other->payload.length = 0;
    weir_put(&known->other->payload, sighted->payload);
}

/* ---- Stays */

static bool is_watching(const weir_monitor *monitor, weir_slice key)
{
    const weir_standings own = weir_monitor_standings(monitor, key);
    return own.count && own.items[0]->stand.watches;
}

/* NULL if a later one has begun, or the key has since stopped watching and has been told so. */
static watcher *open_stay(const teller *self, weir_slice key, uint64_t stay)
{
    watcher *opener = weir_table_find_named(&self->tiling->watchers, key);
    if (!key.length || (opener ? opener->stay >= stay : !is_watching(self->monitor, key))) {
        return NULL;
    }
    opener = weir_table_open_named(&self->tiling->watchers, key, sizeof *opener);
    opener->stay = stay;
    WEIR_EACH (each, &opener->pairs) each->is_confirmed = false;
    return opener;
}

/* What it knew of and has not been shown again is out of its reach. */
static void finish_opening(teller *self, watcher *opener)
{
    for (size_t i = opener->pairs.count; i-- > 0;) {
        pair *each = &opener->pairs.items[i];
        if (each->is_confirmed) continue;
        add_news(self, opener, WEIR_EXITS,
                 weir_arena_copy(self->flow->arena, weir_buffer_slice(&each->other->payload)),
                 WEIR_NO_DISTANCE);
        drop_pair(self->tiling, opener, each);
    }
    if (opener->pairs.count || is_watching(self->monitor, opener->key)) return;
    weir_table_remove_named(&self->tiling->watchers, opener);
    free(opener->pairs.items);
    free(opener);
}

void weir_watch_take(weir_flow *flow, weir_monitor *monitor, const weir_entry *entry,
                     weir_decoder *in)
{
    teller self = {flow, monitor, weir_monitor_tiling(monitor), weir_decode_motive(in), {0}};
    const weir_slice opener_key = weir_decode_bytes(in);
    const uint64_t stay = weir_decode_count(in);
    WEIR_VECTOR(weir_neighbour) all = {0};
    while (in->rest.length && !in->failed) {
        weir_neighbour sighted = weir_decode_neighbour(in);
        if (!sighted.payload.length && !all.count) weir_decoder_fail(in);
        if (!sighted.payload.length && all.count) {
            sighted.payload = all.items[all.count - 1].payload;
        }
        WEIR_ARENA_PUSH(flow->arena, &all, sighted);
    }
    if (in->failed) return;
    if (flow->sink) weir_engine_accept(flow->engine, entry, flow->sink);
    watcher *opener = open_stay(&self, opener_key, stay);
    WEIR_EACH (sighted, &all) {
        watcher *told = weir_table_find_named(&self.tiling->watchers, sighted->watcher);
        if (told && told->stay == sighted->stay) take_sighting(&self, told, sighted);
    }
    if (opener) finish_opening(&self, opener);
    if (!flow->sink) return;
    send_news(&self, true);
    send_news(&self, false);
}

static int compare_pairs(const void *a, const void *b)
{
    return weir_slice_compare(((const pair *)a)->other->key, ((const pair *)b)->other->key);
}

void weir_watch_list(weir_flow *flow, weir_monitor *monitor, weir_slice key)
{
    teller self = {.flow = flow, .monitor = monitor, .tiling = weir_monitor_tiling(monitor)};
    watcher *asker = weir_table_find_named(&self.tiling->watchers, key);
    if (!asker) return;
    WEIR_SORT(&asker->pairs, compare_pairs);
    WEIR_EACH (each, &asker->pairs) {
        add_news(&self, asker, WEIR_ENTERS, weir_buffer_slice(&each->other->payload),
                 each->distance);
    }
    send_news(&self, false);
}

/* ---- Snapshots */

void weir_watch_save(const weir_tiling *tiling, weir_buffer *out)
{
    weir_encode_count(out, tiling->acquaintances.count);
    size_t cursor = 0;
    for (const acquaintance *each; (each = weir_table_next(&tiling->acquaintances, &cursor));) {
        weir_encode_bytes(out, each->key);
        weir_encode_count(out, each->stamp);
        weir_encode_bytes(out, weir_buffer_slice(&each->payload));
    }
    weir_encode_count(out, tiling->watchers.count);
    cursor = 0;
    for (const watcher *each; (each = weir_table_next(&tiling->watchers, &cursor));) {
        weir_encode_bytes(out, each->key);
        weir_encode_count(out, each->stay);
        weir_encode_count(out, each->pairs.count);
        WEIR_EACH (known, &each->pairs) {
            weir_encode_bytes(out, known->other->key);
            weir_encode_count(out, known->stamp);
            weir_encode_count(out, (uint64_t)known->distance);
        }
    }
}

void weir_watch_load(weir_tiling *tiling, weir_decoder *in)
{
    for (size_t count = weir_decode_length(in); count > 0 && !in->failed; count--) {
        acquaintance *other =
            weir_table_open_named(&tiling->acquaintances, weir_decode_bytes(in), sizeof *other);
        other->stamp = weir_decode_count(in);
        weir_put(&other->payload, weir_decode_bytes(in));
    }
    for (size_t count = weir_decode_length(in); count > 0 && !in->failed; count--) {
        watcher *loaded =
            weir_table_open_named(&tiling->watchers, weir_decode_bytes(in), sizeof *loaded);
        loaded->stay = weir_decode_count(in);
        for (size_t left = weir_decode_length(in); left > 0 && !in->failed; left--) {
            pair *known = add_pair(tiling, loaded, weir_decode_bytes(in));
            known->stamp = weir_decode_count(in);
            known->distance = (weir_distance)weir_decode_count(in);
        }
    }
}

void weir_watch_free(weir_tiling *tiling)
{
    size_t cursor = 0;
    for (watcher *each; (each = weir_table_next(&tiling->watchers, &cursor));) {
        free(each->pairs.items);
    }
    cursor = 0;
    for (acquaintance *each; (each = weir_table_next(&tiling->acquaintances, &cursor));) {
        weir_buffer_free(&each->payload);
    }
    weir_table_free_all(&tiling->watchers);
    weir_table_free_all(&tiling->acquaintances);
}
