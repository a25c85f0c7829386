/* Pulls events from other brokers. Each feed's cursor is the memo `network/BROKER/FEED`, so it is
 * committed with the events that it covers.
 *
 *     memo   cursor:count is_held:count
 */
#include <inttypes.h>
#include <stdio.h>

#include "network/envelope.h"
#include "network/node.h"
#include "network/wishes.h"

enum { FEEDS_MAX = 4096, INTEREST_BYTES_AT_ONCE = 1 << 20, MEMO_NAME_SIZE = 48 };

/* Only a frame that was dropped for want of room can make this pull needed. */
#define PATIENCE WEIR_MINUTE

static weir_slice memo_name(const weir_remote *remote, uint64_t key, char room[MEMO_NAME_SIZE])
{
    snprintf(room, MEMO_NAME_SIZE, "network/%016" PRIx64 "/%" PRIx64, remote->id, key);
    return weir_slice_of(room);
}

static weir_slice recall(const weir_network *network, const weir_remote *remote, uint64_t key)
{
    char room[MEMO_NAME_SIZE];
    return weir_ledger_get(&network->engine->ledger, memo_name(remote, key, room));
}

/* With no feed, it forgets that of the outbox. */
static void remember(weir_network *network, const weir_remote *remote, const weir_feed *feed)
{
    char room[MEMO_NAME_SIZE];
    char value[2 * WEIR_COUNT_SIZE_MAX];
    const weir_memo memo = {
        memo_name(remote, feed ? feed->key : 0, room),
        weir_slice_between(
            value,
            feed ? weir_write_count(weir_write_count(value, feed->cursor), feed->is_held) : value)};
    if (weir_slice_equal(weir_ledger_get(&network->engine->ledger, memo.name), memo.value)) return;
    network->options.apply(network->options.context,
                           &(weir_entry){.kind = WEIR_ENTRY_MEMO, .memo = memo}, NULL,
                           &(weir_error){0});
}

static void complain(const weir_network *network, const weir_remote *remote, weir_feed *feed,
                     const weir_error *problem)
{
    if (feed->problem.status == WEIR_OK) {
        fprintf(stderr, "weir: cannot take events from <%s>: %s\n", remote->name.data,
                problem->message);
    }
    feed->problem = *problem;
    feed->is_confirmed = false;
    feed->ask_at =
        weir_network_now(network) + (problem->status == WEIR_NOT_FOUND ? PATIENCE : WEIR_SECOND);
}

static weir_status report_gap(weir_network *network, weir_remote *remote, weir_slice stream,
                              const char *reason, weir_error *error)
{
    weir_error why;
    weir_error_set(&why, WEIR_NOWHERE, WEIR_GONE, "events from <%.*s> have been missed: %s",
                   WEIR_SHOW(remote->name), reason);
    WEIR_TRY(network->options.apply(
        network->options.context,
        &(weir_entry){.kind = WEIR_ENTRY_REJECT,
                      .reject = {.stream = stream, .source = remote->name, .why = &why}},
        NULL, error));
    fprintf(stderr, "weir: %s\n", why.message);
    remote->figures[WEIR_GAPS]++;
    return WEIR_OK;
}

/* ---- Which feeds there are */

weir_feed *weir_feed_find(const weir_remote *remote, uint64_t key)
{
    WEIR_EACH (feed, &remote->feeds) {
        if (feed->key == key) return feed;
    }
    return NULL;
}

static weir_feed *want(const weir_network *network, weir_remote *remote, uint64_t key,
                       weir_slice reflection)
{
    weir_feed *feed = weir_feed_find(remote, key);
    if (!feed) {
        WEIR_PUSH(&remote->feeds, (weir_feed){.key = key});
        feed = &remote->feeds.items[remote->feeds.count - 1];
        weir_decoder memo = {.rest = recall(network, remote, key)};
        feed->cursor = weir_decode_count(&memo);
        feed->is_held = weir_decode_count(&memo);
        weir_put(&feed->reflection, reflection);
    }
    feed->is_wanted = true;
    return feed;
}

static void create_stream(weir_network *network, weir_slice name)
{
    weir_definition *definition;
    weir_entry entry = {.kind = WEIR_ENTRY_DEFINE};
    if (weir_definition_plain_stream(name, &definition, &(weir_error){0}) != WEIR_OK) return;
    WEIR_PUSH(&entry.define.definitions, definition);
    network->options.apply(network->options.context, &entry, NULL, &(weir_error){0});
    weir_definitions_free(&entry.define.definitions);
}

/* Where this broker's stream of that name is one that only weir makes, reflection goes one way. */
static void want_reflections(weir_network *network, weir_remote *remote, weir_slice wanted)
{
    const weir_catalog *catalog = &network->engine->catalog;
    for (weir_decoder in = {.rest = wanted}; in.rest.length && remote->feeds.count < FEEDS_MAX;) {
        const char *start = in.rest.data;
        const weir_slice name = weir_decode_bytes(&in);
        weir_decode_bytes(&in);
        if (in.failed) return;
        const weir_slice reflection = weir_slice_between(start, in.rest.data);
        if (!weir_catalog_find(catalog, name) && network->options.may_create) {
            create_stream(network, name);
        }
        const weir_stream *stream = weir_catalog_find(catalog, name);
        if (stream && weir_stream_check_publishable(stream, &(weir_error){0}) != WEIR_OK) continue;
        weir_feed *feed = want(network, remote,
                               weir_checksum(reflection, stream ? stream->id : 0) | 1, reflection);
        if (stream && feed->problem.status == WEIR_NOT_FOUND) feed->ask_at = 0;
    }
}

/* The outbox's feed lasts until the other has confirmed that it holds nothing for this one. */
void weir_feeds_list(weir_network *network)
{
    network->must_list_feeds = false;
    WEIR_EACH (each, &network->remotes) {
        weir_remote *remote = *each;
        WEIR_EACH (feed, &remote->feeds) feed->is_wanted = false;
        if (remote->wishes.count || recall(network, remote, 0).length) {
            weir_feed *feed = want(network, remote, 0, (weir_slice){0});
            if (feed->confirmed_digest != remote->digest) feed->ask_at = 0;
        }
        WEIR_EACH (link, &network->links) {
            if ((*link)->broker != remote->id) continue;
            want_reflections(network, remote, weir_buffer_slice(&(*link)->wanted));
        }
        for (size_t i = remote->feeds.count; i-- > 0;) {
            if (remote->feeds.items[i].is_wanted) continue;
            weir_buffer_free(&remote->feeds.items[i].reflection);
            remote->feeds.items[i] = remote->feeds.items[--remote->feeds.count];
        }
    }
}

void weir_feeds_ask(weir_network *network, weir_remote *remote)
{
    const weir_time now = weir_network_now(network);
    WEIR_EACH (feed, &remote->feeds) {
        if (!remote->way || (now < feed->ask_at && feed->ask_at <= now + PATIENCE)) continue;
        weir_buffer content = {0};
        weir_encode_word(&content, feed->key);
        weir_encode_count(&content, feed->cursor);
        weir_encode_count(&content, !feed->is_confirmed ||
                                        (!feed->key && feed->confirmed_digest != remote->digest));
        if (!feed->key) weir_encode_word(&content, remote->digest);
        weir_put(&content, weir_buffer_slice(&feed->reflection));
        weir_remote_send(network, remote, WEIR_FRAME_PULL, weir_buffer_slice(&content));
        weir_buffer_free(&content);
        feed->ask_at = now + PATIENCE;
    }
}

/* ---- Interests */

static int compare_words(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

typedef WEIR_VECTOR(uint64_t) words;

static bool has_word(const words *sorted, uint64_t word)
{
    return sorted->count &&
           bsearch(&word, sorted->items, sorted->count, sizeof word, compare_words);
}

/* Nothing is removed until all that is to take its place has gone, so no event falls between. */
bool weir_take_held(weir_network *network, weir_remote *remote, weir_decoder *in)
{
    weir_feed *feed = weir_feed_find(remote, 0);
    if (!feed || network->must_plan) return true;
    weir_arena arena = {0};
    words held = {0};
    words wanted = {0};
    while (in->rest.length && !in->failed) WEIR_ARENA_PUSH(&arena, &held, weir_decode_word(in));
    WEIR_SORT(&held, compare_words);
    if (feed->is_held && !held.count) {
        report_gap(network, remote, (weir_slice){0}, "it had dropped this broker's subscriptions",
                   &(weir_error){0});
    }
    feed->is_held &= held.count && remote->wishes.count;
    weir_buffer added = {.arena = &arena};
    weir_buffer removed = {.arena = &arena};
    bool is_whole = true;
    WEIR_EACH (each, &remote->wishes) {
        const weir_wish *wish = *each;
        if (wish->cover) continue;
        WEIR_ARENA_PUSH(&arena, &wanted, wish->id);
        if (has_word(&held, wish->id)) continue;
        is_whole = added.length < INTEREST_BYTES_AT_ONCE;
        if (!is_whole) break;
        weir_encode_bytes(&added, wish->interest);
        remote->figures[WEIR_SUBSCRIPTIONS_SENT]++;
    }
    WEIR_SORT(&wanted, compare_words);
    WEIR_EACH (id, &held) {
        if (is_whole && !has_word(&wanted, *id)) weir_encode_word(&removed, *id);
    }
    weir_buffer change = {.arena = &arena};
    weir_encode_count(&change, removed.length / sizeof(uint64_t));
    weir_put(&change, weir_buffer_slice(&removed));
    weir_put(&change, weir_buffer_slice(&added));
    remember(network, remote, feed);
    if (added.length || removed.length) {
        weir_remote_send(network, remote, WEIR_FRAME_INTERESTS, weir_buffer_slice(&change));
    }
    weir_arena_free(&arena);
    feed->is_confirmed = false;
    feed->ask_at =
        feed->problem.status == WEIR_OK ? 0 : weir_network_now(network) + 5 * WEIR_SECOND;
    return !in->failed;
}

bool weir_take_problem(weir_network *network, weir_remote *remote, weir_decoder *in)
{
    weir_feed *feed = weir_feed_find(remote, weir_decode_word(in));
    const weir_slice text = weir_decode_bytes(in);
    weir_error problem;
    weir_error_set(
        &problem, WEIR_NOWHERE, WEIR_NOT_FOUND, "%.*s",
        (int)(text.length < sizeof problem.message ? text.length : sizeof problem.message),
        text.length ? text.data : "");
    for (char *at = problem.message; *at; at++) *at = (char)((uint8_t)*at < ' ' ? ' ' : *at);
    if (feed && !in->failed) complain(network, remote, feed, &problem);
    return !in->failed;
}

/* ---- Events */

typedef struct {
    weir_network *network;
    weir_remote *remote;
    weir_slice stream; /* Of a reflection; else empty. */
    weir_arena arena;
    weir_error error;
} intake;

static weir_status apply(intake *self, weir_entry *entry, weir_receipt *receipt)
{
    const weir_network_options *options = &self->network->options;
    return options->apply(options->context, entry, receipt, &self->error);
}

static weir_status reject(intake *self, weir_slice bytes, weir_error why)
{
    return apply(self,
                 &(weir_entry){.kind = WEIR_ENTRY_REJECT,
                               .reject = {.stream = self->stream,
                                          .source = self->remote->name,
                                          .bytes = bytes,
                                          .why = &why}},
                 NULL);
}

static weir_status arrive(intake *self, weir_slice stream, const weir_event *event)
{
    weir_receipt receipt = {0};
    WEIR_TRY(apply(
        self,
        &(weir_entry){.kind = WEIR_ENTRY_ARRIVAL, .arrival = {stream, event, self->remote->id}},
        &receipt));
    self->remote->figures[WEIR_EVENTS_REPEATED] += receipt.duplicates;
    return WEIR_OK;
}

/* The streams that an event of the outbox is for, as far as some subscription here still reads
 * them.
 */
static weir_slices streams_for(intake *self, weir_slice verdicts)
{
    weir_slices streams = {0};
    for (weir_decoder in = {.rest = verdicts}; in.rest.length && !in.failed;) {
        weir_buffer name = {.arena = &self->arena};
        weir_put(&name, weir_decode_bytes(&in));
        weir_put_text(&name, WEIR_FROM_NETWORK);
        weir_decode_word(&in);
        weir_decode_bytes(&in);
        const weir_stream *stream =
            weir_catalog_find(&self->network->engine->catalog, weir_buffer_slice(&name));
        if (stream && stream->reader_count && !weir_slices_have(&streams, stream->name)) {
            WEIR_ARENA_PUSH(&self->arena, &streams, stream->name);
        }
    }
    return streams;
}

/* It fails only for want of room or of the stream. `sequence` gets the event's, if it is sound. */
static weir_status take_event(intake *self, weir_slice note, weir_slice bytes, uint64_t *sequence)
{
    weir_event event;
    weir_error fault;
    weir_arena_reset(&self->arena);
    if (weir_envelope_open(&self->arena, note, bytes, &event, &fault) != WEIR_OK) {
        return reject(self, bytes, fault);
    }
    if (self->stream.length) {
        WEIR_TRY(arrive(self, self->stream, &event));
    } else {
        event.verdicts = weir_verdicts_of_note(&self->arena, note);
        event.notes = (weir_slice){0};
        const weir_slices streams = streams_for(self, event.verdicts);
        WEIR_EACH (stream, &streams) WEIR_TRY(arrive(self, *stream, &event));
    }
    *sequence = event.sequence;
    return WEIR_OK;
}

/* An answer to any pull but the last is a repeat, or is overtaken. */
bool weir_take_events(weir_network *network, weir_remote *remote, weir_decoder *in)
{
    weir_feed *feed = weir_feed_find(remote, weir_decode_word(in));
    const uint64_t after = weir_decode_count(in);
    const uint64_t until = weir_decode_count(in);
    const uint64_t digest = weir_decode_word(in);
    const bool has_gap = weir_decode_count(in);
    const uint64_t waiting_count = weir_decode_count(in);
    if (in->failed || !feed || after != feed->cursor) return !in->failed;
    intake self = {
        .network = network,
        .remote = remote,
        .stream = weir_decode_bytes(&(weir_decoder){.rest = weir_buffer_slice(&feed->reflection)})};
    weir_status status =
        has_gap ? report_gap(network, remote, self.stream,
                             "its retention dropped them, or it was put back to an older copy",
                             &self.error)
                : WEIR_OK;
    while (status == WEIR_OK && in->rest.length && !in->failed) {
        const weir_slice note = weir_decode_bytes(in);
        status = take_event(&self, note, weir_decode_bytes(in), &feed->cursor);
        remote->figures[WEIR_EVENTS_RECEIVED] += status == WEIR_OK;
    }
    weir_arena_free(&self.arena);
    if (status == WEIR_OK) {
        feed->cursor = until;
        feed->waiting_count = waiting_count;
        feed->confirmed_digest = digest;
        feed->is_confirmed = true;
        feed->is_held = !feed->key && digest && remote->wishes.count;
        feed->problem.status = WEIR_OK;
        feed->ask_at = 0;
    } else {
        complain(network, remote, feed, &self.error);
    }
    const bool has_ended = status == WEIR_OK && !feed->key && !digest && !remote->wishes.count;
    remember(network, remote, has_ended ? NULL : feed);
    network->must_list_feeds |= has_ended;
    return !in->failed;
}
