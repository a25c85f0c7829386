/* Every stream as a Tracked Resource Set, for clients of TRS 3.0 and for Eclipse Lyo's.
 *
 * The change log is the stream's own events, in the order of their sequence numbers. The base is
 * the present, so its cutoff is the newest of them. Lyo cannot start from rdf:nil, so the log
 * always begins with one more event, a deletion of what never was a member. That is the cutoff of a
 * stream with no events, and it gets a new name whenever retention drops some. All get new
 * names when a new definition clears the twins, so that clients read the base again. */
#include <inttypes.h>

#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"
#include "server/resources.h"
#include "server/roster.h"
#include "syntax/trs.h"

enum { SEGMENT_SIZE = 250, PAGE_SIZE = 1000, PAGES_MAX = 256 };

typedef struct {
    weir_request *request;
    weir_arena *arena;
    weir_stream *stream;
    weir_slice twins_url;
    uint64_t scope;    /* Of its change events' names. */
    bool tracks_twins; /* Else each event is a member. */
    bool is_mirror;    /* A TRS source feeds it. */
    weir_graph graph;
} tracked_set;

static weir_status open_set(weir_request *request, tracked_set *self)
{
    const weir_catalog *catalog = &weir_request_engine(request)->catalog;
    *self = (tracked_set){.request = request, .arena = &request->arena};
    WEIR_TRY(weir_request_stream(request, &self->stream));
    WEIR_TRY(weir_hub_load(request->server->hub, &request->error));
    self->twins_url = weir_stream_url(request, "/twins/");
    self->tracks_twins = weir_stream_tracks_twins(catalog, self->stream);
    const weir_streams upstream = weir_stream_ancestry(catalog, self->arena, self->stream);
    bool translates = false;
    self->scope = weir_request_engine(request)->broker;
    WEIR_EACH (each, &upstream) {
        self->scope += (*each)->reset_count;
        translates |= weir_definition_translates((*each)->definition);
        WEIR_EACH (source, weir_hub_list(request->server->hub, WEIR_SOURCE_ROLE)) {
            const weir_connector_spec *spec = weir_connector_spec_of(*source);
            self->is_mirror |=
                spec->protocol == WEIR_OVER_TRS && weir_slice_equal(spec->stream, (*each)->name);
        }
    }
    self->is_mirror &= !translates;
    return WEIR_OK;
}

static void relate(tracked_set *self, weir_term subject, const char *predicate, weir_slice object)
{
    weir_graph_link(self->arena, &self->graph, subject, predicate, object);
}

static weir_slice twin_member(const tracked_set *self, weir_slice key)
{
    if (self->is_mirror && weir_iri_is_evident(key)) return key;
    weir_buffer url = {.arena = self->arena};
    weir_put(&url, self->twins_url);
    if (weir_slice_is(key, ".") || weir_slice_is(key, "..")) { /* A client would resolve those. */
        weir_put_text(&url, key.length == 1 ? "%2E" : "%2E%2E");
    } else {
        weir_put_percent_encoded(&url, key);
    }
    return weir_buffer_slice(&url);
}

static weir_slice event_member(const tracked_set *self, uint64_t sequence)
{
    return weir_notification_url(self->request, weir_stream_url(self->request, "/inbox"), sequence);
}

/* ---- The change log */

static weir_trs_change first_change(const tracked_set *self)
{
    const weir_store *store = self->request->server->options.store;
    const uint64_t order = weir_tracks_last_dropped(&store->log.tracks, self->stream->id);
    const weir_slice name =
        weir_arena_format(self->arena, WEIR_OWN "change:%016" PRIx64 ":%" PRIu64 ":after:%" PRIu64,
                          self->scope, self->stream->id, order);
    return (weir_trs_change){weir_term_iri(self->arena, name),
                             weir_term_iri(self->arena, WEIR_SLICE(WEIR_OWN "nothing")), order,
                             true};
}

static weir_status read_change(const tracked_set *self, weir_log_place place,
                               weir_trs_change *change)
{
    weir_store *store = self->request->server->options.store;
    weir_arena scratch = {0};
    const weir_event *event;
    const weir_status status =
        weir_log_read(&store->log, place, 0, &scratch, &event, &self->request->error);
    if (status == WEIR_OK) {
        const bool is_of_twin = self->tracks_twins && event->key.length;
        *change = weir_trs_change_of(self->arena, self->scope, event);
        change->is_deletion &= is_of_twin;
        change->changed =
            weir_term_iri(self->arena, is_of_twin ? twin_member(self, event->key)
                                                  : event_member(self, event->sequence));
    }
    weir_arena_free(&scratch);
    return status;
}

static void add_change(tracked_set *self, weir_term log, const weir_trs_change *change)
{
    relate(self, log, WEIR_TRS "change", weir_node_text(change->name));
    weir_trs_describe(self->arena, change, &self->graph);
}

/* A segment has the last events before a sequence number, so none ever moves to a newer one. */
static weir_status reply_segment(tracked_set *self, weir_term log, uint64_t before)
{
    weir_request *request = self->request;
    weir_log_places places;
    WEIR_TRY(weir_request_places(request, self->stream, before, SEGMENT_SIZE + 1, &places));
    const bool has_previous = places.count > SEGMENT_SIZE;
    relate(self, log, WEIR_RDF "type", WEIR_SLICE(WEIR_TRS "ChangeLog"));
    if (has_previous) {
        relate(self, log, WEIR_TRS "previous",
               weir_stream_url(request, "/trs/log/%" PRIu64, places.items[1].sequence));
    }
    weir_trs_change change;
    for (size_t i = places.count; i-- > has_previous;) {
        WEIR_TRY(read_change(self, places.items[i], &change));
        add_change(self, log, &change);
    }
    change = first_change(self);
    if (change.order >= before) {
        return weir_fail(&request->error, WEIR_NOT_FOUND,
                         "retention has dropped this part of the change log");
    }
    if (!has_previous) add_change(self, log, &change);
    return weir_reply_tagged_graph(request, WEIR_TURTLE, &self->graph);
}

weir_status weir_handle_trs(weir_request *request)
{
    tracked_set self;
    WEIR_TRY(open_set(request, &self));
    const weir_term set = weir_term_iri(self.arena, weir_stream_url(request, "/trs"));
    const weir_slice log = weir_stream_url(request, "/trs#log");
    relate(&self, set, WEIR_RDF "type", WEIR_SLICE(WEIR_TRS "TrackedResourceSet"));
    relate(&self, set, WEIR_TRS "base", weir_stream_url(request, "/trs/base"));
    relate(&self, set, WEIR_TRS "changeLog", log);
    return reply_segment(&self, weir_term_iri(self.arena, log), UINT64_MAX);
}

weir_status weir_handle_trs_log(weir_request *request)
{
    tracked_set self;
    uint64_t before;
    WEIR_TRY(open_set(request, &self));
    if (!weir_slice_to_count(request->segments[4], &before) ||
        before > weir_request_engine(request)->sequence) {
        return weir_fail(&request->error, WEIR_NOT_FOUND, "the change log has no such segment");
    }
    return reply_segment(
        &self, weir_term_iri(self.arena, weir_stream_url(request, "/trs/log/%" PRIu64, before)),
        before);
}

/* ---- The base */

/* Its address is CUTOFF-COUNT-INDEX. Twins are dealt among COUNT pages by a hash of their keys, so
 * none can slip between two pages while a client reads. Events are in order, from after the number
 * INDEX. */
typedef struct {
    uint64_t cutoff, count, index;
} page;

static weir_slice page_url(const tracked_set *self, page at)
{
    return weir_stream_url(self->request, "/trs/base/%" PRIu64 "-%" PRIu64 "-%" PRIu64, at.cutoff,
                           at.count, at.index);
}

/* A subscription's twins are in a roster. */
static weir_slice next_key(const tracked_set *self, const weir_roster *roster, size_t *cursor)
{
    return roster ? weir_roster_next(roster, cursor)
                  : weir_twins_next(&self->stream->state->twins, cursor);
}

/* These two leave `next` as the index of the next page, or 0. */
static weir_status list_twins(const tracked_set *self, page *at, weir_slices *members,
                              uint64_t *next)
{
    weir_roster *roster = NULL;
    if (!weir_stream_spec_of(self->stream)) {
        WEIR_TRY(weir_roster_open(self->request, self->stream, &roster));
    }
    if (at->count == 0) {
        uint64_t count = 0;
        for (size_t cursor = 0; next_key(self, roster, &cursor).length;) count++;
        at->count = count / PAGE_SIZE < PAGES_MAX ? count / PAGE_SIZE + 1 : PAGES_MAX;
    }
    size_t cursor = 0;
    for (weir_slice key; (key = next_key(self, roster, &cursor)).length;) {
        if (weir_checksum(key, 0) % at->count == at->index) {
            WEIR_ARENA_PUSH(self->arena, members, twin_member(self, key));
        }
    }
    WEIR_SORT(members, weir_slice_order);
    *next = at->index + 1 < at->count ? at->index + 1 : 0;
    return WEIR_OK;
}

static weir_status list_events(const tracked_set *self, const page *at, weir_slices *members,
                               uint64_t *next)
{
    weir_log_places places = {0};
    const weir_status status =
        weir_tracks_find(&self->request->server->options.store->log.tracks, self->stream->id,
                         at->index, PAGE_SIZE, &places, &self->request->error);
    *next = 0;
    WEIR_EACH (place, &places) {
        if (place->sequence > at->cutoff) break;
        WEIR_ARENA_PUSH(self->arena, members, event_member(self, place->sequence));
        *next = place->sequence < at->cutoff ? place->sequence : 0;
    }
    free(places.items);
    return status;
}

static weir_status find_page(const tracked_set *self, page *at, weir_trs_change *cutoff)
{
    weir_request *request = self->request;
    const bool is_first = request->segment_count == 4;
    weir_slice address = request->segments[4];
    bool exists = is_first || (weir_slice_to_count(weir_slice_split(&address, '-'), &at->cutoff) &&
                               weir_slice_to_count(weir_slice_split(&address, '-'), &at->count) &&
                               weir_slice_to_count(address, &at->index) &&
                               (self->tracks_twins ? at->index < at->count : at->count == 0));
    weir_log_places places;
    WEIR_TRY(weir_request_places(request, self->stream, is_first ? UINT64_MAX : at->cutoff + 1, 1,
                                 &places));
    *cutoff = first_change(self);
    if (places.count) WEIR_TRY(read_change(self, places.items[0], cutoff));
    exists &= is_first || cutoff->order == at->cutoff;
    at->cutoff = cutoff->order;
    return exists
               ? WEIR_OK
               : weir_fail(&request->error, WEIR_NOT_FOUND,
                           "the base has no such page, or no longer; start again from its first");
}

weir_status weir_handle_trs_base(weir_request *request)
{
    tracked_set self;
    page at = {0};
    weir_trs_change cutoff;
    weir_slices members = {0};
    uint64_t next = 0;
    WEIR_TRY(open_set(request, &self));
    WEIR_TRY(find_page(&self, &at, &cutoff));
    WEIR_TRY(self.tracks_twins ? list_twins(&self, &at, &members, &next)
                               : list_events(&self, &at, &members, &next));
    const weir_term base = weir_term_iri(self.arena, weir_stream_url(request, "/trs/base"));
    const weir_term own = weir_term_iri(self.arena, page_url(&self, at));
    const weir_slice next_url =
        next ? page_url(&self, (page){at.cutoff, at.count, next}) : WEIR_SLICE(WEIR_RDF "nil");
    relate(&self, base, WEIR_RDF "type", WEIR_SLICE(WEIR_LDP "DirectContainer"));
    relate(&self, base, WEIR_RDF "type", WEIR_SLICE(WEIR_LDP "Container"));
    relate(&self, base, WEIR_LDP "membershipResource", weir_node_text(base));
    relate(&self, base, WEIR_LDP "hasMemberRelation", WEIR_SLICE(WEIR_LDP "member"));
    relate(&self, base, WEIR_TRS "cutoffEvent", weir_node_text(cutoff.name));
    WEIR_EACH (member, &members) relate(&self, base, WEIR_LDP "member", *member);
    WEIR_EACH (member, &members) relate(&self, base, WEIR_RDFS "member", *member);
    relate(&self, own, WEIR_RDF "type", WEIR_SLICE(WEIR_LDP "Page"));
    relate(&self, own, WEIR_LDP "pageOf", weir_node_text(base));
    relate(&self, own, WEIR_LDP "nextPage", next_url);
    WEIR_TRY(weir_reply_tagged_graph(request, WEIR_TURTLE, &self.graph));
    weir_reply_link(request, WEIR_SLICE(WEIR_LDP "Page"), "type");
    if (next) weir_reply_link(request, next_url, "next");
    return WEIR_OK;
}
