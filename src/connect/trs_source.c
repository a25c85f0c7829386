/* A client of a Tracked Resource Set, which keeps each member as a twin.
 *
 * Its memo `sync` is the IRI of the newest change event that the twins reflect, or rdf:nil for
 * "none yet". Without that memo, or if the log no longer has that event, it reads the base again.
 * So it does if the memo `resets` is not its stream's count of those, since they clear the twins.
 */
#include "connect/source.h"
#include "connect/trs_documents.h"
#include "rdf/vocabulary.h"

#define SYNC WEIR_SLICE("sync")
#define RESETS WEIR_SLICE("resets")

enum { CHANGES_MAX = 1 << 20, MEMBERS_MAX = 1 << 24 };

typedef struct {
    weir_buffer etag; /* Of the set, when all of it had been applied. */
    /* The rest is for one poll. */
    weir_arena arena;
    weir_slice new_etag, base;
    weir_term_set visited;    /* Segments and pages. */
    weir_trs_changes changes; /* First as they are read, then those to apply. A member of the base
                                 has no name. */
    size_t applied_count;
    bool is_applying, is_rebasing;
    weir_term cutoff;
    weir_term_set members;
    weir_slice next_page;
} client;

static void end_poll(client *self)
{
    weir_arena_free(&self->arena);
    *self = (client){.etag = self->etag};
}

static void stop(weir_connector *source)
{
    client *self = source->state;
    end_poll(self);
    weir_buffer_free(&self->etag);
}

static void rest(weir_connector *source)
{
    end_poll(source->state);
    weir_source_set_state(source, WEIR_SOURCE_CURRENT);
    weir_connector_wait(source, source->spec->poll);
}

static void visit(weir_connector *source, weir_slice url, weir_responder *respond)
{
    client *self = source->state;
    weir_error error;
    if (weir_term_set_add(&self->arena, &self->visited, weir_term_iri(&self->arena, url)) &&
        self->visited.terms.count <= CHANGES_MAX) {
        weir_http_get_rdf(source, url, respond);
        return;
    }
    weir_error_set(&error, WEIR_NOWHERE, WEIR_BAD_INPUT, "the set's pages have no end");
    weir_source_fail(source, &error);
}

/* ---- Members. Those that give a bool give false if they have failed or paused the source. */

/* NULL if the stream keeps none. */
static const weir_twins *twins_of(const weir_connector *source)
{
    const weir_stream *stream =
        weir_catalog_find(&weir_connector_engine(source)->catalog, source->spec->stream);
    const weir_stream_spec *spec = weir_stream_spec_of(stream);
    return spec && spec->state != WEIR_STATE_NONE ? &stream->state->twins : NULL;
}

static void address(weir_event *event, const weir_trs_change *change)
{
    weir_event_set_resource(event, change->changed);
    event->key = weir_node_text(change->changed);
    event->twin = change->changed;
    event->given_id = change->name;
    event->write = WEIR_REPLACES;
}

static bool delete_member(weir_connector *source, weir_arena *arena, const weir_trs_change *change)
{
    const weir_twins *twins = twins_of(source);
    if (twins && !weir_twins_times(twins, weir_node_text(change->changed))) return true;
    weir_event event = {.kind = WEIR_DELETE};
    address(&event, change);
    event.write = WEIR_PUBLISHED;
    weir_entry entry = {.kind = WEIR_ENTRY_PUBLISH,
                        .publish = {.message = {.events = {&event, 1, 1}}}};
    return weir_source_publish(source, arena, &(weir_arrival){.url = event.key}, &entry);
}

/* Blank nodes are labelled afresh each time, so a member that has one always counts as changed. */
static bool is_unchanged(const weir_connector *source, weir_arena *arena, const weir_event *event)
{
    const weir_twins *twins = twins_of(source);
    weir_graph state;
    if (!twins || !weir_twins_get(twins, event->key, arena, &state)) return false;
    weir_quad_set both = {0};
    WEIR_EACH (quad, &state) {
        weir_quad_set_add(arena, &both, weir_triple(quad->subject, quad->predicate, quad->object));
    }
    const size_t count = both.quads.count;
    WEIR_EACH (quad, &event->graph) weir_quad_set_add(arena, &both, *quad);
    return both.quads.count == count && weir_graph_arranged(arena, &event->graph).count == count;
}

static bool take_member(weir_connector *source, weir_arena *arena, const weir_trs_change *change,
                        const weir_response *response)
{
    const weir_arrival arrival = {
        .bytes = response->body, .media_type = response->media_type, .url = response->url};
    weir_error error = response->error;
    weir_entry entry;
    if (response->status == 404 || response->status == 410) {
        return delete_member(source, arena, change);
    }
    if (error.status != WEIR_OK && !weir_response_is_final(response)) {
        weir_source_pause(source, &error);
        return false;
    }
    if (error.status != WEIR_OK ||
        weir_source_read(source, arena, &arrival, true, &entry, &error) != WEIR_OK) {
        return weir_source_reject(source, arena, &arrival, &error);
    }
    weir_event *event = entry.publish.message.events.items;
    address(event, change);
    return (!change->name && is_unchanged(source, arena, event)) ||
           weir_source_publish(source, arena, &arrival, &entry);
}

static void note_applied(weir_connector *source)
{
    client *self = source->state;
    const weir_term name = self->changes.items[self->applied_count++].name;
    if (name) weir_connector_remember(source, SYNC, weir_node_text(name));
    weir_connector_wait(source, 0);
}

static void on_member(weir_connector *source, const weir_response *response)
{
    const client *self = source->state;
    weir_arena arena = {0};
    if (take_member(source, &arena, &self->changes.items[self->applied_count], response)) {
        note_applied(source);
    }
    weir_arena_free(&arena);
}

/* ---- The base */

/* Twins that have come another way are not this source's to delete. */
static bool delete_strays(weir_connector *source)
{
    client *self = source->state;
    const weir_twins *twins = twins_of(source);
    weir_terms strays = {0};
    weir_arena scratch = {0};
    size_t cursor = 0;
    for (weir_slice key; twins && (key = weir_twins_next(twins, &cursor)).length;) {
        weir_portrait portrait;
        weir_arena_reset(&scratch);
        if (weir_term_set_has(&self->members, weir_term_iri(&scratch, key))) continue;
        weir_twins_portray(twins, key, &scratch, &portrait);
        if (weir_slice_equal(portrait.event.source, source->spec->name)) {
            WEIR_ARENA_PUSH(&self->arena, &strays, weir_term_iri(&self->arena, key));
        }
    }
    WEIR_SORT(&strays, weir_term_compare);
    bool is_good = true;
    for (size_t i = 0; is_good && i < strays.count; i++) {
        weir_arena_reset(&scratch);
        is_good = delete_member(source, &scratch, &(weir_trs_change){.changed = strays.items[i]});
    }
    weir_arena_free(&scratch);
    return is_good;
}

static void on_page(weir_connector *source, const weir_response *response)
{
    client *self = source->state;
    weir_arena scratch = {0};
    weir_graph graph;
    weir_error error;
    weir_status status = weir_response_graph(source, response, &scratch, &graph, &error);
    if (status == WEIR_OK) {
        const weir_trs_page page = weir_trs_read_page(&self->arena, response, &graph);
        if (!self->cutoff) self->cutoff = page.cutoff ? page.cutoff : weir_vocabulary->nil;
        self->next_page = page.next;
        self->changes.count = self->applied_count = 0;
        WEIR_EACH (member, &page.members) {
            if (weir_term_set_add(&self->arena, &self->members, *member)) {
                WEIR_ARENA_PUSH(&self->arena, &self->changes,
                                (weir_trs_change){.changed = *member});
            }
        }
        /* An empty document in its place would delete every twin. */
        if (graph.count == 0) {
            status = weir_fail(&error, WEIR_BAD_INPUT, "a page of the base is empty");
        }
        if (self->members.terms.count > MEMBERS_MAX) {
            status = weir_fail(&error, WEIR_TOO_LARGE, "the base has over %d members", MEMBERS_MAX);
        }
    }
    weir_arena_free(&scratch);
    if (status != WEIR_OK) {
        weir_source_fail(source, &error);
        return;
    }
    self->is_applying = true;
    weir_connector_wait(source, 0);
}

static void rebase(weir_connector *source)
{
    client *self = source->state;
    self->is_rebasing = true;
    self->etag.length = 0;
    weir_connector_remember(source, SYNC, (weir_slice){0});
    weir_source_set_state(source, WEIR_SOURCE_CATCHING_UP);
    visit(source, self->base, on_page);
}

static void apply_next(weir_connector *source)
{
    client *self = source->state;
    if (self->applied_count < self->changes.count) {
        const weir_trs_change *change = &self->changes.items[self->applied_count];
        if (!change->is_deletion) {
            weir_http_get_rdf(source, weir_node_text(change->changed), on_member);
        } else if (delete_member(source, &self->arena, change)) {
            note_applied(source);
        }
    } else if (!self->is_rebasing) {
        self->etag.length = 0;
        weir_put(&self->etag, self->new_etag);
        rest(source);
    } else if (self->next_page.length) {
        visit(source, self->next_page, on_page);
    } else if (delete_strays(source)) {
        weir_connector_remember(source, SYNC, weir_node_text(self->cutoff));
        rest(source);
    }
}

/* ---- The change log */

static void on_segment(weir_connector *source, const weir_response *response);

/* Goes on from the segment whose changes start at `first`. */
static void follow_log(weir_connector *source, size_t first, weir_slice previous)
{
    client *self = source->state;
    const weir_slice sync = weir_connector_recall(source, SYNC);
    weir_trs_change known = {0};
    for (size_t i = first; i < self->changes.count; i++) {
        if (weir_slice_equal(weir_node_text(self->changes.items[i].name), sync)) {
            known = self->changes.items[i];
        }
    }
    if (known.name || (!previous.length && weir_slice_is(sync, WEIR_RDF "nil"))) {
        self->changes =
            weir_trs_last_changes(&self->arena, &self->changes, known.name ? &known : NULL);
        self->is_applying = true;
        if (source->inflow->state == WEIR_SOURCE_DOWN) {
            weir_source_set_state(source, WEIR_SOURCE_CATCHING_UP);
        }
        apply_next(source);
    } else if (sync.length && previous.length && self->changes.count < CHANGES_MAX) {
        visit(source, previous, on_segment);
    } else {
        rebase(source);
    }
}

static weir_status read_segment(weir_connector *source, const weir_response *response,
                                weir_slice *previous, weir_error *error)
{
    client *self = source->state;
    weir_arena scratch = {0};
    weir_graph graph;
    weir_status status = weir_response_graph(source, response, &scratch, &graph, error);
    if (status == WEIR_OK && !self->base.length) {
        const weir_term base = weir_graph_object(&graph, WEIR_NO_TERM, WEIR_TRS "base");
        if (weir_term_is(base, WEIR_IRI)) {
            self->base = weir_arena_copy(&self->arena, weir_node_text(base));
            self->new_etag = weir_graph_object(&graph, WEIR_NO_TERM, WEIR_TRS "change")
                                 ? weir_arena_copy(&self->arena, response->etag)
                                 : (weir_slice){0};
        } else {
            status = weir_fail(error, WEIR_BAD_INPUT,
                               "this is no Tracked Resource Set, since it has no trs:base");
        }
    }
    if (status == WEIR_OK) {
        status = weir_trs_read_segment(&self->arena, &graph, &self->changes, previous, error);
    }
    weir_arena_free(&scratch);
    return status;
}

static void on_segment(weir_connector *source, const weir_response *response)
{
    const client *self = source->state;
    const size_t first = self->changes.count;
    const bool is_truncated =
        self->base.length && (response->status == 404 || response->status == 410);
    weir_slice previous = {0};
    weir_error error;
    if (response->status == 304) {
        rest(source);
    } else if (is_truncated || read_segment(source, response, &previous, &error) == WEIR_OK) {
        follow_log(source, first, previous);
    } else {
        weir_source_fail(source, &error);
    }
}

static void notice_reset(weir_connector *source)
{
    const weir_stream *stream =
        weir_catalog_find(&weir_connector_engine(source)->catalog, source->spec->stream);
    weir_buffer count = {0};
    weir_encode_count(&count, stream->reset_count);
    if (!weir_slice_equal(weir_connector_recall(source, RESETS), weir_buffer_slice(&count))) {
        stop(source);
        weir_connector_remember(source, SYNC, (weir_slice){0});
        weir_connector_remember(source, RESETS, weir_buffer_slice(&count));
    }
    weir_buffer_free(&count);
}

static void start(weir_connector *source)
{
    const client *self = source->state;
    notice_reset(source);
    if (self->is_applying) {
        apply_next(source);
    } else {
        weir_http_poll(source, source->spec->url, weir_buffer_slice(&self->etag), on_segment);
    }
}

const weir_driver weir_trs_source = {.state_size = sizeof(client), .stop = stop, .start = start};
