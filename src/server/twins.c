/* Twins as LDP resources. Each write is an event. */
#include "server/twins.h"

#include <inttypes.h>

#include "base/text.h"
#include "query/sparql.h"
#include "query/update.h"
#include "rdf/encoding.h"
#include "rdf/vocabulary.h"
#include "server/clustering.h"
#include "server/guards.h"
#include "server/roster.h"

#define PATCH_TYPES "application/sparql-update, application/merge-patch+json"

weir_status weir_request_twin(weir_request *request, weir_addressed_twin *twin)
{
    *twin = (weir_addressed_twin){.key = request->segments[3]};
    const weir_status found =
        weir_catalog_get(&weir_request_engine(request)->catalog, request->segments[1],
                         &twin->stream, &request->error);
    if (!request->settings->auto_create || !weir_slice_is(request->method, "PUT")) {
        WEIR_TRY(found);
    }
    if (weir_utf8_valid_length(twin->key) < twin->key.length) {
        return weir_fail(&request->error, WEIR_BAD_INPUT, "a key must be UTF-8");
    }
    const weir_stream_spec *spec = weir_stream_spec_of(twin->stream);
    weir_event keyed = {0};
    weir_set_key(&request->arena, spec ? spec->twin : WEIR_DEFAULT_TWIN,
                 weir_term_string(&request->arena, twin->key), &keyed);
    twin->iri = keyed.twin;
    twin->exists = spec && weir_twins_get(&twin->stream->state->twins, twin->key, &request->arena,
                                          &twin->state);
    WEIR_EACH (quad, &twin->state) {
        if (weir_term_is(quad->subject, WEIR_IRI) &&
            weir_slice_equal(weir_node_text(quad->subject), twin->key)) {
            twin->iri = quad->subject;
        }
    }
    return WEIR_OK;
}

static weir_status check_exists(weir_request *request, const weir_addressed_twin *twin)
{
    if (twin->exists) return WEIR_OK;
    return weir_fail(&request->error, WEIR_NOT_FOUND, "`%.*s` has no twin with the key `%.*s`",
                     WEIR_SHOW(request->segments[1]), WEIR_SHOW(twin->key));
}

/* ---- Entity tags */

static weir_slice tag_of(weir_request *request, const weir_addressed_twin *twin)
{
    uint64_t sum = 0;
    weir_buffer bytes = {.arena = &request->arena};
    const weir_graph distinct = weir_graph_arranged(&request->arena, &twin->state);
    WEIR_EACH (quad, &distinct) {
        bytes.length = 0;
        for (size_t place = 0; place < 3; place++) weir_put_term_identity(&bytes, quad->at[place]);
        sum += weir_checksum(weir_buffer_slice(&bytes), 0);
    }
    return weir_arena_format(&request->arena, "\"%016" PRIx64 "\"", sum);
}

static bool names_state(weir_request *request, const weir_addressed_twin *twin, weir_slice tags,
                        bool may_be_weak)
{
    return twin->exists && tags.length && weir_tags_name(tags, tag_of(request, twin), may_be_weak);
}

static weir_status check_match(weir_request *request, const weir_addressed_twin *twin)
{
    const weir_slice wanted = weir_request_header(request, "If-Match");
    if (!wanted.length || names_state(request, twin, wanted, false)) return WEIR_OK;
    return weir_fail(&request->error, WEIR_OUTDATED,
                     "the twin is not as If-Match has it; GET it again");
}

static bool is_known_to_client(weir_request *request, const weir_addressed_twin *twin)
{
    return names_state(request, twin, weir_request_header(request, "If-None-Match"), true);
}

static void describe(weir_request *request, const weir_addressed_twin *twin)
{
    const weir_slice url = weir_request_url(request, 4);
    if (twin->exists && weir_token_may(request->token, WEIR_TO_READ, request->segments[1])) {
        weir_reply_header(request, "ETag", tag_of(request, twin).data);
    }
    weir_reply_link(request, WEIR_SLICE(WEIR_LDP "Resource"), "type");
    weir_reply_link(request, WEIR_SLICE(WEIR_LDP "RDFSource"), "type");
    if (!weir_stream_spec_of(twin->stream)) {
        weir_reply_header(request, "Allow", "GET, HEAD, OPTIONS");
        return;
    }
    if (!request->server->options.cluster) {
        weir_reply_link(request, weir_arena_format(&request->arena, "%s/inbox", url.data),
                        WEIR_LDP "inbox");
    }
    weir_reply_header(request, "Allow", "GET, HEAD, OPTIONS, PUT, PATCH, DELETE");
    weir_reply_header(request, "Accept-Patch", PATCH_TYPES);
}

/* ---- Reading */

static weir_status find_in_subscription(weir_request *request, weir_addressed_twin *twin)
{
    if (weir_stream_spec_of(twin->stream) ||
        !weir_stream_tracks_twins(&weir_request_engine(request)->catalog, twin->stream)) {
        return WEIR_OK;
    }
    WEIR_TRY(
        weir_refuse_in_cluster(request, "a subscription's twins; ask the stream that it reads"));
    weir_roster *roster;
    const weir_event *event;
    WEIR_TRY(weir_roster_open(request, twin->stream, &roster));
    WEIR_TRY(weir_roster_read(request, roster, twin->key, &event));
    twin->exists = event && event->graph.count;
    if (event) twin->state = event->graph;
    return WEIR_OK;
}

weir_status weir_handle_get_twin(weir_request *request)
{
    weir_addressed_twin twin;
    WEIR_TRY(weir_request_twin(request, &twin));
    WEIR_TRY(find_in_subscription(request, &twin));
    if (weir_slice_is(request->method, "OPTIONS")) {
        weir_reply(request, MHD_HTTP_NO_CONTENT, NULL, NULL);
    } else {
        WEIR_TRY(check_exists(request, &twin));
        WEIR_TRY(check_match(request, &twin));
        WEIR_TRY(is_known_to_client(request, &twin)
                     ? weir_reply(request, MHD_HTTP_NOT_MODIFIED, NULL, NULL)
                     : weir_reply_graph(request, WEIR_TURTLE, &twin.state));
    }
    describe(request, &twin);
    return WEIR_OK;
}

/* ---- Writing */

static bool names_tags(const weir_request *request, const char *header)
{
    const weir_slice tags = weir_request_header(request, header);
    return tags.length && !weir_slice_is(tags, "*");
}

static weir_status begin_write(weir_request *request, weir_addressed_twin *twin, bool must_exist)
{
    WEIR_TRY(weir_request_twin(request, twin));
    if (twin->stream) {
        WEIR_TRY(weir_stream_check_publishable(twin->stream, &request->error));
    }
    const bool has_state =
        !twin->stream || twin->stream->definition->stream->state != WEIR_STATE_NONE;
    if (!has_state && !weir_slice_is(request->method, "DELETE")) {
        return weir_fail(&request->error, WEIR_CONFLICT,
                         "`%s` has `state: none`, and so no twins to write to",
                         twin->stream->name.data);
    }
    if (weir_request_has_type(request, "application/sparql-update") ||
        weir_request_header(request, "If-Match").length ||
        weir_request_header(request, "If-None-Match").length) {
        WEIR_TRY(weir_refuse_in_cluster(
            request, "writes that depend on a twin's state, which may be about to change"));
    }
    if (weir_request_has_type(request, "application/sparql-update") ||
        names_tags(request, "If-Match") || names_tags(request, "If-None-Match")) {
        WEIR_TRY(weir_for_readers(request)); /* The answer tells of the twin's state. */
    }
    if (must_exist && has_state && !request->server->options.cluster) {
        WEIR_TRY(check_exists(request, twin));
    }
    WEIR_TRY(check_match(request, twin));
    if (!is_known_to_client(request, twin)) return WEIR_OK;
    return weir_fail(&request->error, WEIR_OUTDATED,
                     "the twin is as If-None-Match says that it must not be");
}

static weir_status finish_write(weir_request *request, weir_entry *entry, bool has_existed)
{
    weir_addressed_twin twin;
    WEIR_TRY(weir_request_publish(request, request->segments[1], entry, &(weir_receipt){0}));
    if (request->server->options.cluster) return WEIR_OK; /* It has yet to be applied. */
    WEIR_TRY(weir_request_twin(request, &twin));
    describe(request, &twin);
    if (has_existed || !twin.exists) return WEIR_OK;
    request->status = MHD_HTTP_CREATED;
    weir_reply_header(request, "Location", weir_request_url(request, 4).data);
    return WEIR_OK;
}

weir_status weir_request_event(weir_request *request, const weir_addressed_twin *twin,
                               const weir_stream *stream, weir_slice base, weir_entry *entry)
{
    WEIR_TRY(weir_request_read_message(request, stream, base, true, entry));
    const weir_events *events = &entry->publish.message.events;
    if (events->count != 1) {
        return weir_fail(&request->error, WEIR_BAD_INPUT, "the body must be one event, and has %zu",
                         events->count);
    }
    if (!twin) return WEIR_OK;
    events->items[0].key = twin->key;
    events->items[0].twin = twin->iri;
    return WEIR_OK;
}

static weir_status write_body(weir_request *request, const weir_addressed_twin *twin,
                              weir_write write)
{
    weir_entry entry;
    WEIR_TRY(weir_request_event(request, twin, twin->stream, weir_node_text(twin->iri), &entry));
    entry.publish.message.events.items[0].write = write;
    return finish_write(request, &entry, twin->exists);
}

weir_status weir_handle_put_twin(weir_request *request)
{
    weir_addressed_twin twin;
    WEIR_TRY(begin_write(request, &twin, false));
    return write_body(request, &twin, WEIR_REPLACES);
}

typedef struct {
    weir_arena *arena;
    weir_graph graph;
    bool has_strayed;
} patched_state;

/* A blank node is renamed with each event, and its old name is cut short so as not to grow. */
static weir_term shortened(weir_arena *arena, weir_term term)
{
    if (!weir_term_is(term, WEIR_BLANK)) return term;
    return weir_term_blank(
        arena, weir_arena_format(arena, "p%016" PRIx64, weir_checksum(weir_node_text(term), 0)));
}

static bool keep_triple(void *context, const weir_quad *quad)
{
    patched_state *self = context;
    self->has_strayed |= !weir_term_equal(quad->graph, weir_vocabulary->default_graph);
    WEIR_ARENA_PUSH(self->arena, &self->graph,
                    weir_triple(shortened(self->arena, quad->subject), quad->predicate,
                                shortened(self->arena, quad->object)));
    return true;
}

static weir_status run_patch(weir_request *request, const weir_addressed_twin *twin,
                             const weir_update *update, patched_state *result)
{
    const weir_limits *limits = &weir_request_engine(request)->limits;
    weir_quad_store *store = weir_quad_store_create(NULL);
    weir_draft draft = {.store = store, .commit = WEIR_PRESENT};
    weir_budget budget = weir_budget_of(limits->work + twin->state.count);
    weir_solving solving = {
        .arena = &request->arena, .budget = &budget, .now = weir_wall_clock(), .is_standard = true};
    arc4random_buf(&solving.seed, sizeof solving.seed);
    WEIR_EACH (quad, &twin->state) {
        weir_quad_store_set(store, WEIR_LOADED,
                            &(weir_quad){{quad->subject, quad->predicate, quad->object,
                                          weir_vocabulary->default_graph}},
                            true);
    }
    const weir_status status =
        weir_update_run(update, (weir_graph_choice){0}, &draft, &solving, &request->error);
    weir_draft_scan(&draft, &budget, (weir_quad){0}, false, (weir_visitor){keep_triple, result});
    weir_draft_free(&draft);
    weir_quad_store_destroy(store);
    if (status != WEIR_OK ||
        (!weir_budget_overrun(&budget) && result->graph.count <= limits->triples)) {
        return status;
    }
    return weir_fail(&request->error, WEIR_TOO_LARGE,
                     "the patch goes past `limits.work` or `limits.triples`");
}

static weir_status patch_by_sparql(weir_request *request, const weir_addressed_twin *twin)
{
    const weir_sparql_options options = {&request->arena, request->settings->prefixes,
                                         weir_node_text(twin->iri), &request->error};
    weir_update update;
    patched_state result = {.arena = &request->arena};
    WEIR_TRY(weir_update_parse(&options, request->text, &update));
    WEIR_TRY(run_patch(request, twin, &update, &result));
    if (result.has_strayed || result.graph.count == 0) {
        return weir_fail(&request->error, WEIR_CONFLICT, "%s",
                         result.has_strayed
                             ? "a twin is one graph, so its patch cannot write to others"
                             : "the patch would leave no triple; DELETE the twin instead");
    }
    weir_event event = {.graph = result.graph,
                        .root = weir_graph_root(&request->arena, &result.graph),
                        .write = WEIR_REPLACES,
                        .key = twin->key,
                        .twin = twin->iri};
    WEIR_EACH (quad, &result.graph) {
        if (weir_term_is(event.root, WEIR_BLANK) && weir_term_equal(quad->subject, twin->iri)) {
            event.root = twin->iri;
        }
    }
    return finish_write(request, &(weir_entry){.publish = {.message = {.events = {&event, 1, 1}}}},
                        true);
}

weir_status weir_handle_patch_twin(weir_request *request)
{
    weir_addressed_twin twin;
    WEIR_TRY(begin_write(request, &twin, true));
    if (weir_request_has_type(request, "application/sparql-update")) {
        return patch_by_sparql(request, &twin);
    }
    if (weir_request_has_type(request, "application/merge-patch+json") ||
        weir_request_has_type(request, "application/json")) {
        return write_body(request, &twin, WEIR_MERGES);
    }
    weir_error_set(&request->error, WEIR_NOWHERE, WEIR_UNSUPPORTED,
                   "a patch must be one of " PATCH_TYPES);
    weir_reply_problem(request, 0);
    describe(request, &twin);
    return WEIR_OK;
}

weir_status weir_handle_delete_twin(weir_request *request)
{
    weir_addressed_twin twin;
    /* A retry must be known for one. A stream without state still has windows to drop. */
    WEIR_TRY(begin_write(request, &twin, !weir_request_header(request, "Idempotency-Key").length));
    weir_event event = {.kind = WEIR_DELETE, .key = twin.key, .twin = twin.iri};
    return finish_write(request, &(weir_entry){.publish = {.message = {.events = {&event, 1, 1}}}},
                        true);
}
