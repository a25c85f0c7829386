/* A consumer of Linked Data Notifications: it polls an inbox, and takes each notification once.
 *
 * It has the memo `seen/DIGEST` for each that it has taken and that the inbox still lists. Pages
 * are followed onward to the end, and back until one lists a notification that has been seen. */
#include "connect/discovery.h"
#include "connect/source.h"
#include "rdf/vocabulary.h"

enum { LISTED_MAX = 1 << 22 };

typedef struct {
    weir_buffer etag; /* Of the inbox, when all that it listed had been taken. */
    /* The rest is for one poll. */
    weir_arena arena;
    weir_slice new_etag;
    weir_table pages, listed; /* Their URLs; the notifications' memos. */
    weir_slice earlier_page;
    bool is_going_back;
    weir_slices unseen; /* Oldest first. */
    size_t taken_count;
} consumer;

static void end_poll(consumer *self)
{
    weir_arena_free(&self->arena);
    *self = (consumer){.etag = self->etag};
}

static void stop(weir_connector *source)
{
    consumer *self = source->state;
    end_poll(self);
    weir_buffer_free(&self->etag);
}

static weir_slice memo_part(weir_arena *arena, weir_slice url)
{
    const weir_digest digest = weir_digest_of(url);
    weir_buffer part = {.arena = arena};
    weir_put_text(&part, "seen/");
    weir_put_hex(&part, digest.high, 16);
    weir_put_hex(&part, digest.low, 16);
    return weir_buffer_slice(&part);
}

static bool add_once(consumer *self, weir_table *set, weir_slice text)
{
    if (weir_table_find_named(set, text)) return false;
    const weir_slice copy = weir_arena_copy(&self->arena, text);
    set->arena = &self->arena;
    weir_table_add_named(set, weir_arena_duplicate(&self->arena, &copy, sizeof copy));
    return true;
}

static void rest(weir_connector *source)
{
    end_poll(source->state);
    weir_source_set_state(source, WEIR_SOURCE_CURRENT);
    weir_connector_wait(source, source->spec->poll);
}

/* ---- Taking */

static void forget_unlisted(weir_connector *source)
{
    consumer *self = source->state;
    const weir_slice own = weir_connector_memo_name(source, &self->arena, WEIR_SLICE(""));
    const weir_memos memos =
        weir_ledger_list(&weir_connector_engine(source)->ledger, &self->arena, own);
    WEIR_EACH (memo, &memos) {
        if (weir_table_find_named(&self->listed, weir_slice_after(memo->name, own.length))) {
            continue;
        }
        weir_hub_remember(source->hub, memo->name, (weir_slice){0});
    }
}

static void on_notification(weir_connector *source, const weir_response *response);

static void note_taken(weir_connector *source)
{
    consumer *self = source->state;
    weir_connector_remember(
        source, memo_part(&self->arena, self->unseen.items[self->taken_count++]), WEIR_SLICE("1"));
    weir_connector_wait(source, 0);
}

static void take_next(weir_connector *source)
{
    consumer *self = source->state;
    if (self->taken_count < self->unseen.count) {
        weir_http_get_rdf(source, self->unseen.items[self->taken_count], on_notification);
        return;
    }
    /* An inbox that is empty for a moment must not make all of it new. */
    if (self->listed.count) forget_unlisted(source);
    self->etag.length = 0;
    weir_put(&self->etag, self->new_etag);
    rest(source);
}

static void on_notification(weir_connector *source, const weir_response *response)
{
    consumer *self = source->state;
    const weir_slice url = self->unseen.items[self->taken_count];
    const weir_arrival arrival = {.bytes = response->body,
                                  .media_type = response->media_type,
                                  .url = response->url,
                                  .id = url};
    if (response->error.status == WEIR_OK) {
        weir_source_take(source, &arrival, note_taken);
    } else if (!weir_response_is_final(response) && !weir_source_gives_up(source)) {
        weir_source_fail(source, &response->error); /* The next attempt needs a listing first. */
    } else if (weir_source_reject(source, &self->arena, &arrival, &response->error)) {
        source->inflow->attempt_count = 0;
        note_taken(source);
    }
}

/* ---- Listing */

/* Gives whether any had been seen. */
static bool note_listed(weir_connector *source, const weir_graph *graph)
{
    consumer *self = source->state;
    weir_slices unseen = self->is_going_back ? (weir_slices){0} : self->unseen;
    bool has_seen = false;
    WEIR_EACH (quad, graph) {
        if (!weir_term_is_named(quad->predicate, WEIR_LDP "contains") ||
            !weir_term_is(quad->object, WEIR_IRI)) {
            continue;
        }
        const weir_slice part = memo_part(&self->arena, weir_node_text(quad->object));
        const bool is_seen = weir_connector_recall(source, part).length;
        has_seen |= is_seen;
        if (add_once(self, &self->listed, part) && !is_seen) {
            WEIR_ARENA_PUSH(&self->arena, &unseen,
                            weir_arena_copy(&self->arena, weir_node_text(quad->object)));
        }
    }
    for (size_t i = 0; self->is_going_back && i < self->unseen.count; i++) {
        WEIR_ARENA_PUSH(&self->arena, &unseen, self->unseen.items[i]);
    }
    self->unseen = unseen;
    return has_seen;
}

static weir_status read_page(weir_connector *source, const weir_response *response,
                             weir_slice *next, weir_error *error)
{
    consumer *self = source->state;
    weir_arena scratch = {0};
    weir_graph graph;
    const weir_status status = weir_response_graph(source, response, &scratch, &graph, error);
    const bool has_seen = status == WEIR_OK && note_listed(source, &graph);
    weir_arena_free(&scratch);
    WEIR_TRY(status);
    const bool is_first = self->pages.count == 0;
    add_once(self, &self->pages, response->url);
    if ((is_first || self->is_going_back) && !has_seen) {
        self->earlier_page = weir_response_link(response, &self->arena, "prev");
    }
    *next =
        self->is_going_back ? (weir_slice){0} : weir_response_link(response, &self->arena, "next");
    /* The first page's tag says nothing of those that come after it. */
    if (is_first && !next->length) self->new_etag = weir_arena_copy(&self->arena, response->etag);
    if (!next->length) {
        *next = self->earlier_page;
        self->earlier_page = (weir_slice){0};
        self->is_going_back = true;
    }
    if (next->length && !add_once(self, &self->pages, *next)) next->length = 0;
    if (self->listed.count + self->pages.count <= LISTED_MAX) return WEIR_OK;
    return weir_fail(error, WEIR_TOO_LARGE, "the inbox lists over %d notifications", LISTED_MAX);
}

static void on_page(weir_connector *source, const weir_response *response)
{
    const consumer *self = source->state;
    weir_slice next;
    weir_error error;
    if (response->status == 304) {
        rest(source);
    } else if (read_page(source, response, &next, &error) != WEIR_OK) {
        weir_source_fail(source, &error);
    } else if (next.length) {
        weir_http_get_rdf(source, next, on_page);
    } else {
        if (self->unseen.count && source->inflow->state == WEIR_SOURCE_DOWN) {
            weir_source_set_state(source, WEIR_SOURCE_CATCHING_UP);
        }
        take_next(source);
    }
}

static void list(weir_connector *source)
{
    consumer *self = source->state;
    weir_http_poll(source, weir_buffer_slice(&source->inbox), weir_buffer_slice(&self->etag),
                   on_page);
}

static void on_target(weir_connector *source, const weir_response *response)
{
    weir_error error;
    if (weir_discover_inbox(source, response, &error) == WEIR_OK) {
        list(source);
    } else {
        weir_source_fail(source, &error);
    }
}

static void start(weir_connector *source)
{
    const consumer *self = source->state;
    if (self->unseen.count) {
        take_next(source);
    } else if (weir_knows_inbox(source)) {
        list(source);
    } else {
        weir_http_get_rdf(source, source->spec->url, on_target);
    }
}

const weir_driver weir_ldn_source = {.state_size = sizeof(consumer), .stop = stop, .start = start};
