/* The SPARQL 1.1 Protocol. */
#include "query/sparql.h"
#include "base/text.h"
#include "query/update.h"

#include "rdf/vocabulary.h"
#include "server/guards.h"
#include "server/jobs.h"

typedef struct {
    weir_job job; /* First, so that its callbacks lead back here. */
    weir_slice text;
    weir_asking asking;
    const weir_query *query;
} sparql_job;

static weir_sparql_options options_of(weir_request *request)
{
    return (weir_sparql_options){.arena = &request->arena,
                                 .prefixes = request->settings->prefixes,
                                 .error = &request->error};
}

static weir_status run_query(weir_job *job)
{
    sparql_job *self = (sparql_job *)job;
    const weir_sparql_options options = options_of(job->request);
    WEIR_TRY(weir_query_parse(&options, self->text, &self->query));
    return weir_answer(self->query, &self->asking, &job->draft, &job->solving, &job->output,
                       options.error);
}

static void reply_to_query(weir_job *job)
{
    const sparql_job *self = (sparql_job *)job;
    weir_request *request = job->request;
    weir_reply(request, MHD_HTTP_OK, weir_answer_media_type(self->query, &self->asking),
               &job->output);
    weir_reply_header(request, "Vary", "Accept");
    if (!self->query->unknown_function) return;
    weir_reply_header(
        request, "Weir-Warning",
        weir_arena_format(&request->arena,
                          "weir has no function <%.*s>, so each call of it gives no value",
                          WEIR_SHOW(weir_node_text(self->query->unknown_function)))
            .data);
}

static weir_status run_update(weir_job *job)
{
    sparql_job *self = (sparql_job *)job;
    const weir_sparql_options options = options_of(job->request);
    enum { PLAIN_OPERATIONS_MAX = 16 };
    weir_update update;
    WEIR_TRY(weir_update_parse(&options, self->text, &update));
    job->is_unmetered = true;
    WEIR_EACH (operation, &update) {
        job->is_unmetered &= !operation->where && operation->kind <= WEIR_OPERATION_CLEAR &&
                             update.count <= PLAIN_OPERATIONS_MAX;
        if (!operation->where || !operation->where->unknown_function) continue;
        return weir_fail_at(options.error, operation->position, WEIR_BAD_INPUT,
                            "weir has no function <%.*s>",
                            WEIR_SHOW(weir_node_text(operation->where->unknown_function)));
    }
    return weir_update_run(&update, self->asking.graphs, &job->draft, &job->solving, options.error);
}

static void reply_to_update(weir_job *job)
{
    weir_reply_change(job->request, MHD_HTTP_OK, &job->change, &job->change.added);
}

/* ---- Parameters */

static weir_status read_switch(weir_request *request, const weir_parameter *parameter, bool *value)
{
    *value = weir_slice_is(parameter->value, "true");
    if (*value || weir_slice_is(parameter->value, "false")) return WEIR_OK;
    return weir_fail(&request->error, WEIR_BAD_INPUT, "`%.*s` must be true or false",
                     WEIR_SHOW(parameter->name));
}

static weir_status add_graph(sparql_job *self, const weir_parameter *parameter, bool is_named)
{
    weir_request *request = self->job.request;
    weir_graph_choice *graphs = &self->asking.graphs;
    const weir_term name = weir_request_graph_name(request, parameter->value);
    if (!name) {
        return weir_fail(&request->error, WEIR_BAD_INPUT, "`%.*s` must be an absolute IRI",
                         WEIR_SHOW(parameter->name));
    }
    graphs->is_listed = true;
    WEIR_ARENA_PUSH(&request->arena, is_named ? &graphs->named : &graphs->defaults, name);
    return WEIR_OK;
}

/* Clients give a format under several names at once, some of which only other servers know. They
 * send Accept as well, so a name that is not known here is left to that. */
static void read_format(sparql_job *self, weir_slice name)
{
    const weir_results_format results = weir_results_format_named(name);
    weir_format graph;
    if (results < WEIR_RESULTS_FORMAT_COUNT) self->asking.results_format = results;
    if (weir_output_format_named(name, &graph, &(weir_error){0}) == WEIR_OK &&
        graph != WEIR_NDJSON) {
        self->asking.graph_format = graph;
    }
}

static weir_status read_parameter(sparql_job *self, const weir_parameter *parameter, bool *is_union)
{
    weir_request *request = self->job.request;
    const weir_slice name = parameter->name;
    const bool writes = self->job.writes;
    if (weir_slice_is(name, "query") || weir_slice_is(name, "update")) return WEIR_OK;
    if (weir_slice_is(name, writes ? "using-graph-uri" : "default-graph-uri")) {
        return add_graph(self, parameter, false);
    }
    if (weir_slice_is(name, writes ? "using-named-graph-uri" : "named-graph-uri")) {
        return add_graph(self, parameter, true);
    }
    if (weir_slice_is(name, "union")) return read_switch(request, parameter, is_union);
    if (weir_slice_is(name, "infer") && !writes) {
        return read_switch(request, parameter, &self->asking.infers);
    }
    if (weir_slice_is(name, "format") || weir_slice_is(name, "output") ||
        weir_slice_is(name, "results")) {
        read_format(self, parameter->value);
        return WEIR_OK;
    }
    return weir_fail(
        &request->error, WEIR_BAD_INPUT, "`%.*s` is not a parameter of %s", WEIR_SHOW(name),
        writes ? "an update; they are update, using-graph-uri, using-named-graph-uri and union"
               : "a query; they are query, default-graph-uri, named-graph-uri, union, infer and "
                 "format");
}

static weir_status find_text(sparql_job *self, weir_parameters *parameters)
{
    weir_request *request = self->job.request;
    weir_error *error = &request->error;
    const bool is_post = weir_slice_is(request->method, "POST");
    const weir_slice charset =
        weir_header_parameter(weir_request_header(request, "Content-Type"), "charset");
    size_t count = 0;
    if (charset.length && !weir_slice_is_folded(charset, "utf-8")) {
        return weir_fail(error, WEIR_UNSUPPORTED, "SPARQL must be sent as UTF-8");
    }
    self->job.writes = is_post && weir_request_has_type(request, "application/sparql-update");
    if (self->job.writes ||
        (is_post && weir_request_has_type(request, "application/sparql-query"))) {
        self->text = request->text;
        count++;
    } else if (is_post && !weir_request_has_type(request, "application/x-www-form-urlencoded")) {
        return weir_fail(error, WEIR_UNSUPPORTED,
                         "send application/sparql-query, application/sparql-update, or a form");
    } else if (is_post) {
        WEIR_TRY(weir_request_add_form(request, parameters));
    }
    WEIR_EACH (parameter, parameters) {
        if (!weir_slice_is(parameter->name, "query") && !weir_slice_is(parameter->name, "update")) {
            continue;
        }
        self->job.writes = weir_slice_is(parameter->name, "update");
        self->text = parameter->value;
        count++;
    }
    if (count != 1) {
        return weir_fail(error, WEIR_BAD_INPUT,
                         "give one `query` or one `update`, as in /sparql?query=ASK%%7B%%7D");
    }
    return is_post || !self->job.writes
               ? WEIR_OK
               : weir_fail(error, WEIR_BAD_INPUT, "an update must be sent with POST");
}

static int results_format_of(weir_slice type)
{
    const weir_results_format format = weir_results_format_of_media_type(type);
    return format < WEIR_RESULTS_FORMAT_COUNT ? (int)format : -1;
}

weir_status weir_handle_sparql(weir_request *request)
{
    sparql_job *self = WEIR_ARENA_NEW(&request->arena, sparql_job);
    self->job.request = request;
    const int results = weir_request_negotiate(request, results_format_of, WEIR_RESULTS_JSON);
    self->asking = (weir_asking){.results_format = results < 0 ? WEIR_RESULTS_FORMAT_COUNT
                                                               : (weir_results_format)results,
                                 .graph_format = weir_request_graph_format(request, WEIR_TURTLE),
                                 .prefixes = request->settings->prefixes};
    weir_parameters parameters = weir_request_parameters(request);
    bool is_union = true;
    WEIR_TRY(find_text(self, &parameters));
    if (self->job.writes) WEIR_TRY(weir_for_loaders(request));
    WEIR_EACH (parameter, &parameters) WEIR_TRY(read_parameter(self, parameter, &is_union));
    if (!is_union && !self->asking.graphs.is_listed) {
        WEIR_ARENA_PUSH(&request->arena, &self->asking.graphs.defaults,
                        weir_vocabulary->default_graph);
    }
    self->job.run = self->job.writes ? run_update : run_query;
    self->job.reply = self->job.writes ? reply_to_update : reply_to_query;
    return weir_job_submit(&self->job);
}
