#include <inttypes.h>

#include "connect/outlet.h"
#include "connect/payload.h"
#include "engine/rejects.h"
#include "rdf/encoding.h"

enum { READ_AT_ONCE = 1024, BATCH_BYTES = 1 << 20, SHORTEST_WAIT = 50000 };

static size_t full_batch_size(const weir_connector *sink)
{
    return sink->spec->batch ? sink->spec->batch : sink->driver->batch_size;
}

/* Moves the cursor past an event, and counts it. */
static void pass(weir_outlet *outlet, const weir_event *event, uint64_t *counter)
{
    ++*counter;
    outlet->progress.after[outlet->lane] = event->sequence;
    outlet->is_unsaved = true;
    if (outlet->lane == WEIR_OWN_LANE) weir_latest_forget(&outlet->latest, event);
}

/* The letter and the cursor are one commit. What follows from a dead letter makes no other. */
static weir_status bury(weir_connector *sink, const weir_event *event, const char *reason,
                        weir_error *error)
{
    const weir_hub_options *options = &sink->hub->options;
    if (!weir_follows_from_dead_letter(event)) {
        weir_entry entry = {.kind = WEIR_ENTRY_DEAD_LETTER,
                            .dead_letter = {event, sink->spec->name, reason}};
        WEIR_TRY(weir_store_imply(options->store, WEIR_SLICE(WEIR_DEAD_LETTERS), error));
        WEIR_TRY(options->apply(options->context, &entry, NULL, error));
    }
    pass(sink->outlet, event, &sink->outlet->progress.dead_count);
    weir_sink_save(sink);
    return WEIR_OK;
}

static weir_time waits_since(const weir_outlet *outlet, const weir_event *event)
{
    return event->arrival > outlet->failing_since ? event->arrival : outlet->failing_since;
}

/* ---- Gathering a batch */

typedef struct {
    weir_connector *sink;
    weir_time now, steady_now;
    size_t read_count, size;
    uint64_t skipped_count; /* Since the last parcel. */
    bool must_wait;
    weir_error error; /* That ends it, if its status is not WEIR_OK. */
} gathering;

static bool is_needless(const gathering *self, const weir_event *event)
{
    const weir_connector *sink = self->sink;
    const weir_connector_spec *spec = sink->spec;
    return (spec->expire && self->now - event->arrival > spec->expire) ||
           (spec->sends_latest && sink->outlet->lane == WEIR_OWN_LANE &&
            weir_latest_supersedes(&sink->outlet->latest, event)) ||
           !(sink->driver->takes_deletes || weir_payload_can_carry(spec, event) ||
             (sink->driver->has_tombstones && event->kind == WEIR_DELETE));
}

static bool skip(gathering *self, const weir_event *event)
{
    weir_outlet *outlet = self->sink->outlet;
    if (outlet->parcels.count) {
        self->skipped_count++;
    } else {
        pass(outlet, event, &outlet->progress.skipped_count);
    }
    return true;
}

/* In a raw stream, what a translator has made of a message is another message, for those who did
 * not understand the first. */
static bool would_return(const weir_connector *sink, const weir_parcel *parcel)
{
    if (parcel->event.is_raw && weir_event_is_made(&parcel->event)) return false;
    return weir_slice_find(parcel->event.via, WEIR_SLICE("@")) != SIZE_MAX &&
           weir_slice_find(parcel->event.via, weir_connector_link(sink, &sink->outlet->arena,
                                                                  parcel->address)) != SIZE_MAX;
}

static bool gather(void *context, const weir_event *event)
{
    gathering *self = context;
    weir_connector *sink = self->sink;
    weir_outlet *outlet = sink->outlet;
    self->read_count++;
    if (is_needless(self, event)) return skip(self, event);
    const bool is_first = outlet->parcels.count == 0;
    if (is_first && waits_since(outlet, event) <= outlet->hopeless_until) {
        return bury(sink, event, sink->problem.message, &self->error) == WEIR_OK;
    }
    self->must_wait = self->steady_now < outlet->next_attempt;
    if (self->must_wait) return false;
    if (is_first) weir_arena_reset(&outlet->arena);
    weir_error fault;
    weir_parcel parcel = {.event = weir_event_copy(&outlet->arena, event),
                          .skipped_count = self->skipped_count};
    if (sink->driver->pack(sink, &outlet->arena, &parcel, &fault) != WEIR_OK) {
        return is_first && bury(sink, event, fault.message, &self->error) == WEIR_OK;
    }
    if (would_return(sink, &parcel)) return skip(self, event);
    WEIR_ARENA_PUSH(&outlet->arena, &outlet->parcels, parcel);
    self->skipped_count = 0;
    self->size += parcel.body.length;
    return outlet->parcels.count < outlet->batch_size && self->size < BATCH_BYTES;
}

static bool has_resent_letters(const weir_outlet *outlet)
{
    const weir_backlog *lane = &outlet->lanes[WEIR_RESENT_LANE];
    return lane->files.count &&
           lane->files.items[lane->files.count - 1].last > outlet->progress.after[WEIR_RESENT_LANE];
}

/* `has_more` says that it has not been able to look at all that it should have. */
static weir_status gather_batch(gathering *self, bool *has_more)
{
    weir_connector *sink = self->sink;
    weir_outlet *outlet = sink->outlet;
    WEIR_TRY(weir_sink_reckon(sink, &self->error));
    outlet->lane = has_resent_letters(outlet) ? WEIR_RESENT_LANE : WEIR_OWN_LANE;
    weir_backlog *lane = &outlet->lanes[outlet->lane];
    const uint64_t after = outlet->progress.after[outlet->lane];
    if (sink->spec->sends_latest && outlet->lane == WEIR_OWN_LANE) {
        WEIR_TRY(weir_latest_scan(&outlet->latest, lane, after, has_more, &self->error));
        if (*has_more) return WEIR_OK;
    }
    if (outlet->batch_size == 0) outlet->batch_size = full_batch_size(sink);
    /* Finding places has its price, so one that is keeping up asks for few. */
    const size_t count = outlet->batch_size + (outlet->has_passed_over ? READ_AT_ONCE : 0);
    weir_error fault;
    if (weir_backlog_read(lane, after, count, gather, self, &fault) != WEIR_OK &&
        outlet->parcels.count == 0) {
        self->error = fault;
    }
    outlet->has_passed_over = self->read_count > outlet->parcels.count + self->must_wait;
    *has_more = self->read_count && !self->must_wait;
    return self->error.status;
}

void weir_sink_turn(weir_connector *sink)
{
    weir_outlet *outlet = sink->outlet;
    if (outlet->is_sending) return;
    if (weir_store_has_pending(weir_connector_store(sink))) {
        /* A driver may read the twins, so it goes just after the commit that is due. */
        sink->hub->options.commit_soon(sink->hub->options.context);
        event_active(sink->timer, EV_TIMEOUT, 0);
        return;
    }
    gathering self = {
        .sink = sink, .now = weir_connector_now(sink), .steady_now = weir_steady_clock()};
    bool has_more = false;
    outlet->parcels = (weir_parcels){0};
    if (gather_batch(&self, &has_more) != WEIR_OK) {
        weir_connector_wait(sink, weir_connector_complain(sink, &self.error));
    } else if (outlet->parcels.count) {
        outlet->is_sending = true;
        sink->driver->send(sink, &outlet->parcels);
    } else if (has_more || self.must_wait) {
        weir_connector_wait(sink, has_more ? 0 : outlet->next_attempt - self.steady_now);
    } else {
        weir_arena_free(&outlet->arena);
    }
}

/* ---- The outcome */

static void take_failure(weir_connector *sink, const weir_outcome *outcome)
{
    weir_outlet *outlet = sink->outlet;
    const weir_parcel *first = &outlet->parcels.items[outcome->delivered_count];
    const bool is_alone = outcome->delivered_count + 1 == outlet->parcels.count;
    const weir_time now = weir_connector_now(sink);
    if (outcome->fate != WEIR_UNREACHABLE) outlet->batch_size = 1;
    if (outcome->fate == WEIR_REFUSED && !is_alone) return;
    weir_time wait = weir_connector_complain(sink, outcome->error);
    if (outcome->fate != WEIR_REFUSED && !outlet->failing_since) outlet->failing_since = now;
    const weir_time left = waits_since(outlet, &first->event) + sink->spec->retry - now;
    if (outcome->fate == WEIR_UNREACHABLE) {
        outlet->hopeless_until = now - sink->spec->retry;
    } else if (is_alone && first->skipped_count == 0 &&
               (outcome->fate == WEIR_REFUSED || left <= 0) &&
               bury(sink, &first->event, outcome->error->message, &(weir_error){0}) == WEIR_OK) {
        outlet->next_attempt = weir_steady_clock() + outcome->wait;
        return;
    }
    if (left > 0 && wait > left) wait = left > SHORTEST_WAIT ? left : SHORTEST_WAIT;
    outlet->next_attempt = weir_steady_clock() + (outcome->wait > wait ? outcome->wait : wait);
}

void weir_sink_conclude(weir_connector *sink, weir_outcome outcome)
{
    weir_outlet *outlet = sink->outlet;
    for (size_t i = 0; i < outcome.delivered_count; i++) {
        outlet->progress.skipped_count += outlet->parcels.items[i].skipped_count;
        pass(outlet, &outlet->parcels.items[i].event, &outlet->progress.delivered_count);
    }
    if (outcome.delivered_count) outlet->failing_since = 0;
    outlet->hopeless_until = 0;
    if (outcome.fate == WEIR_DELIVERED) {
        weir_connector_recover(sink);
        outlet->batch_size = outlet->batch_size < full_batch_size(sink) / 2 ? 2 * outlet->batch_size
                                                                            : full_batch_size(sink);
    } else {
        take_failure(sink, &outcome);
    }
    outlet->is_sending = false;
    weir_connector_wait(sink, 0);
}

/* A 400 is what many webhooks answer to a bad signature, which is no fault of the event. */
void weir_sink_conclude_http(weir_connector *sink, const weir_response *response)
{
    const long status = response->status;
    const bool is_refused = status == 413 || status == 422 ||
                            (status == 400 && sink->spec->protocol != WEIR_OVER_WEBHOOK);
    const weir_fate fate = response->error.status == WEIR_OK              ? WEIR_DELIVERED
                           : is_refused                                   ? WEIR_REFUSED
                           : status == 0 || status == 429 || status > 501 ? WEIR_UNREACHABLE
                                                                          : WEIR_DECLINED;
    weir_sink_conclude(sink,
                       (weir_outcome){fate == WEIR_DELIVERED ? sink->outlet->parcels.count : 0,
                                      fate, &response->error, response->retry_after});
}

weir_slice weir_sink_batch_id(const weir_connector *sink, weir_arena *arena,
                              const weir_parcels *parcels)
{
    uint64_t sum = sink->outlet->progress.id;
    WEIR_EACH (parcel, parcels) {
        sum = weir_checksum(parcel->event.id,
                            sum + parcel->event.sequence + (uint64_t)parcel->event.arrival);
    }
    return weir_arena_format(arena, "msg_%016" PRIx64 "%012" PRIx64, sum,
                             parcels->items[0].event.sequence);
}
