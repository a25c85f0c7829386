/* The SPARQL 1.1 Graph Store Protocol, with the whole dataset at the bare route. */
#include <inttypes.h>

#include "base/text.h"
#include "knowledge/unused_axioms.h"
#include "query/update.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"
#include "server/jobs.h"
#include "server/multipart.h"
#include "syntax/geojson.h"
#include "syntax/json.h"
#include "syntax/names.h"

typedef struct {
    weir_job job;   /* First, so that its callbacks lead back here. */
    weir_term name; /* WEIR_NO_TERM for the whole dataset. */
    weir_graph quads;
    weir_asking asking;
    weir_slice if_match, if_none_match;
    bool has_existed, is_named_here;
} graph_job;

void weir_reply_change(weir_request *request, unsigned status, const weir_change *change,
                       const weir_graph *sent)
{
    const weir_unused_axioms unused = weir_find_unused_axioms(&request->arena, sent);
    weir_buffer body = {0};
    weir_put_char(&body, '{');
    weir_put_json_count_field(&body, "added", change->added.count);
    weir_put_json_count_field(&body, "removed", change->removed.count);
    if (unused.count) weir_put_text(&body, ",\"unused_axioms\":{");
    WEIR_EACH (axiom, &unused) weir_put_json_count_field(&body, axiom->name, axiom->count);
    weir_put_text(&body, unused.count ? "}}\n" : "}\n");
    weir_reply(request, status, "application/json", &body);
}

/* ---- On the job's thread */

static weir_status look_for_graph(graph_job *self, bool must_exist)
{
    weir_job *job = &self->job;
    weir_stored_view graph = weir_draft_view(&job->draft, self->name);
    self->has_existed =
        !graph.name || weir_term_equal(self->name, weir_vocabulary->default_graph) ||
        weir_view_has(&graph.view, (weir_effort){job->solving.arena, &job->budget}, (weir_quad){0});
    if (self->has_existed || !must_exist) return WEIR_OK;
    return weir_fail(&job->request->error, WEIR_NOT_FOUND, "there is no graph <%.*s>",
                     WEIR_SHOW(weir_node_text(self->name)));
}

static bool keeps_graph_names(const graph_job *self)
{
    return !self->name && weir_format_has_graphs(self->asking.graph_format);
}

static bool add_quad(void *context, const weir_quad *quad)
{
    graph_job *self = context;
    WEIR_ARENA_PUSH(self->job.solving.arena, &self->quads, *quad);
    if (!keeps_graph_names(self) || weir_term_equal(quad->graph, weir_vocabulary->default_graph)) {
        self->quads.items[self->quads.count - 1].graph = WEIR_NO_TERM;
    }
    return weir_spend(&self->job.budget, 1);
}

static weir_status run_read(weir_job *job)
{
    graph_job *self = (graph_job *)job;
    WEIR_TRY(look_for_graph(self, true));
    if (!weir_draft_scan(&job->draft, &job->budget,
                         (weir_quad){.graph = weir_draft_view(&job->draft, self->name).name},
                         !keeps_graph_names(self), (weir_visitor){add_quad, self})) {
        return WEIR_OK;
    }
    return weir_answer_write_graph(&self->quads, &self->asking, job->solving.arena, &job->output,
                                   &job->request->error);
}

static weir_status run_write(weir_job *job)
{
    graph_job *self = (graph_job *)job;
    weir_request *request = job->request;
    WEIR_TRY(look_for_graph(self, weir_slice_is(request->method, "DELETE")));
    if ((self->if_match.length && !(self->has_existed && weir_slice_is(self->if_match, "*"))) ||
        (self->has_existed && weir_slice_is(self->if_none_match, "*"))) {
        return weir_fail(
            &request->error, WEIR_OUTDATED,
            "the precondition does not hold; a graph has no ETag, so only `*` can match it");
    }
    if (!weir_slice_is(request->method, "POST")) {
        WEIR_TRY(weir_update_clear(self->name, &job->draft, &job->solving, &request->error));
    }
    WEIR_EACH (quad, &self->quads) {
        if (!weir_spend(&job->budget, 1)) break;
        WEIR_TRY(weir_draft_set(&job->draft, quad, true, &request->error));
    }
    return WEIR_OK;
}

/* ---- On the loop's */

static void reply_to_read(weir_job *job)
{
    weir_reply(job->request, MHD_HTTP_OK,
               weir_format_media_type(((graph_job *)job)->asking.graph_format), &job->output);
    weir_reply_header(job->request, "Vary", "Accept");
}

static void reply_to_write(weir_job *job)
{
    const graph_job *self = (graph_job *)job;
    weir_request *request = job->request;
    weir_reply_change(request, self->has_existed ? MHD_HTTP_OK : MHD_HTTP_CREATED, &job->change,
                      &self->quads);
    if (self->is_named_here) {
        weir_reply_header(request, "Location",
                          weir_arena_copy(&request->arena, weir_node_text(self->name)).data);
    }
}

weir_term weir_request_graph_name(weir_request *request, weir_slice text)
{
    const weir_term expanded =
        weir_iri_is_evident(text)
            ? WEIR_NO_TERM
            : weir_expand_prefixed(&request->arena, request->settings->prefixes, text);
    if (expanded) text = weir_node_text(expanded);
    return weir_iri_is_valid(text) ? weir_term_iri(&request->arena, text) : WEIR_NO_TERM;
}

static weir_status find_name(graph_job *self)
{
    weir_request *request = self->job.request;
    const weir_parameters parameters = weir_request_parameters(request);
    size_t count = request->segment_count > 1;
    weir_slice iri = count ? weir_request_url(request, request->segment_count) : (weir_slice){0};
    WEIR_EACH (parameter, &parameters) {
        const bool is_default = weir_slice_is(parameter->name, "default");
        if (weir_slice_is(parameter->name, "format")) continue;
        if (!is_default && !weir_slice_is(parameter->name, "graph")) {
            return weir_fail(&request->error, WEIR_BAD_INPUT,
                             "`%.*s` is not a parameter here; they are graph, default and format",
                             WEIR_SHOW(parameter->name));
        }
        iri = is_default ? weir_node_text(weir_vocabulary->default_graph) : parameter->value;
        count++;
    }
    if (count == 0 &&
        (weir_slice_is(request->method, "GET") || weir_slice_is(request->method, "POST"))) {
        return WEIR_OK;
    }
    self->name = weir_request_graph_name(request, iri);
    if (count != 1 || !self->name) {
        return weir_fail(&request->error, WEIR_BAD_INPUT,
                         "name one graph, as ?graph=IRI with an absolute IRI, or as ?default");
    }
    return self->job.writes ? weir_graph_check_writable(self->name, &request->error) : WEIR_OK;
}

/* Triples that are sent to no graph get a new one. */
static void name_new_graph(graph_job *self)
{
    weir_request *request = self->job.request;
    uint64_t bits;
    arc4random_buf(&bits, sizeof bits);
    self->name = weir_term_joined(&request->arena, WEIR_IRI, weir_request_url(request, 1),
                                  weir_arena_format(&request->arena, "/%016" PRIx64, bits));
    self->is_named_here = true;
}

/* Blank nodes are named after their document, so that sending it again adds nothing. */
static weir_status read_document(graph_job *self, weir_part_of_body part)
{
    weir_request *request = self->job.request;
    weir_engine *engine = weir_request_engine(request);
    weir_arena *arena = &request->arena;
    weir_framing framing = {0};
    const weir_slice format = weir_request_parameter(request, "format");
    if (format.length) {
        WEIR_TRY(weir_framing_set(&framing, WEIR_SLICE("format"), format, &request->error));
    }
    weir_framing_from_hint(&framing, weir_format_of_media_type(part.media_type));
    weir_framing_from_hint(&framing, weir_format_of_file_name(part.file_name));
    weir_framing_from_text(&framing, part.text);
    framing.format = weir_message_format(&framing, part.text);
    const bool is_geojson =
        weir_slice_starts_with(part.media_type, WEIR_SLICE("application/geo+json")) ||
        weir_looks_like_geojson(part.text);
    if (is_geojson) framing.format = WEIR_TURTLE; /* Like that, it names no graph. */
    if (framing.format >= WEIR_JSON) {
        return weir_fail(&request->error, WEIR_UNSUPPORTED,
                         "a graph must be RDF or GeoJSON; for plain JSON or CSV, use `weir load`");
    }
    if (!self->name && !weir_format_has_graphs(framing.format)) name_new_graph(self);
    const weir_term name = self->name ? self->name : weir_vocabulary->default_graph;
    weir_limits limits = WEIR_DOCUMENT_LIMITS;
    limits.body = engine->limits.load;
    weir_reading reading = {.arena = arena,
                            .limits = &limits,
                            .error = &request->error,
                            .contexts = &engine->contexts,
                            .templates = &(weir_templates){.arena = arena}};
    if (weir_slice_starts_with(weir_node_text(name), WEIR_SLICE("http"))) {
        reading.base = weir_node_text(name);
    }
    weir_graph quads = {0};
    WEIR_TRY(is_geojson
                 ? weir_geojson_read(&reading, request->settings->prefixes, part.text, &quads)
                 : weir_document_read(&reading, &framing, part.text,
                                      &(weir_prefixes){.arena = arena}, &quads));
    const uint64_t scope = weir_checksum(part.text, weir_checksum(weir_node_text(name), 0));
    weir_graph_scope_blanks(arena, &quads, weir_arena_format(arena, "g%016" PRIx64, scope),
                            WEIR_NO_TERM, WEIR_NO_TERM);
    WEIR_EACH (quad, &quads) {
        if (quad->graph && self->name && !weir_term_equal(quad->graph, name)) {
            return weir_fail(&request->error, WEIR_BAD_INPUT,
                             "the document has named graphs of its own; POST it to /knowledge "
                             "without naming one");
        }
        if (!quad->graph) quad->graph = name;
        WEIR_ARENA_PUSH(arena, &self->quads, *quad);
    }
    return WEIR_OK;
}

weir_status weir_handle_graph(weir_request *request)
{
    graph_job *self = WEIR_ARENA_NEW(&request->arena, graph_job);
    weir_job *job = &self->job;
    job->request = request;
    job->writes = !weir_slice_is(request->method, "GET");
    job->is_unmetered = true;
    self->if_match = weir_request_header(request, "If-Match");
    self->if_none_match = weir_request_header(request, "If-None-Match");
    job->run = job->writes ? run_write : run_read;
    job->reply = job->writes ? reply_to_write : reply_to_read;
    WEIR_TRY(find_name(self));
    self->asking.prefixes = request->settings->prefixes;
    if (!job->writes) {
        WEIR_TRY(weir_request_document_format(request, self->name ? WEIR_TURTLE : WEIR_TRIG,
                                              &self->asking.graph_format));
    } else if (!weir_slice_is(request->method, "DELETE")) {
        weir_parts_of_body parts;
        WEIR_TRY(weir_request_parts(request, &parts));
        WEIR_EACH (part, &parts) WEIR_TRY(read_document(self, *part));
    }
    return weir_job_submit(job);
}
