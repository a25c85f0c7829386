/* weir query: SPARQL on a broker, or on files. */
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/knowledge.h"
#include "query/answer.h"
#include "query/sparql.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"
#include "server/server.h"

typedef struct {
    weir_arguments *arguments;
    weir_arena *arena;
    const char *file; /* What an error in the query is said to be in. */
    weir_slice text, base;
    weir_asking asking;
    weir_error error;
} task;

static weir_status answer_from(task *self, const weir_quad_store *store, const weir_query *query)
{
    weir_budget budget = weir_budget_of(INT64_MAX);
    weir_solving solving = {
        .arena = self->arena, .budget = &budget, .now = weir_wall_clock(), .is_standard = true};
    arc4random_buf(&solving.seed, sizeof solving.seed);
    weir_buffer out = {0};
    weir_status status =
        weir_answer(query, &self->asking, &(weir_draft){.store = store, .commit = WEIR_PRESENT},
                    &solving, &out, &self->error);
    if (status == WEIR_OK) status = weir_solving_check(&solving, &self->error);
    if (status == WEIR_OK && !weir_output(weir_buffer_slice(&out))) {
        status = weir_fail(&self->error, WEIR_IO_FAILED, "the answer was cut short");
    }
    weir_buffer_free(&out);
    return status;
}

static weir_status ask_files(task *self)
{
    weir_prefixes prefixes = {.arena = self->arena};
    const weir_query *query;
    weir_prefixes_add_usual(&prefixes);
    self->asking.prefixes = &prefixes;
    if (weir_sparql_is_update(self->text)) {
        return weir_fail(&self->error, WEIR_BAD_INPUT,
                         "an update needs a broker; --data is only read");
    }
    WEIR_TRY(
        weir_query_parse(&(weir_sparql_options){self->arena, &prefixes, self->base, &self->error},
                         self->text, &query));
    if (query->unknown_function) {
        fprintf(stderr, "warning: weir has no function <%.*s>, so each call of it gives no value\n",
                WEIR_SHOW(weir_node_text(query->unknown_function)));
    }
    weir_slices paths = {0};
    WEIR_EACH (given, &self->arguments->flags) {
        if (strcmp(given->flag->name, "data") == 0) {
            WEIR_ARENA_PUSH(self->arena, &paths, given->value);
        }
    }
    weir_knowledge_loader loader = {.base = self->base,
                                    .graph_name = weir_vocabulary->default_graph};
    weir_status status = weir_knowledge_add_files(&loader, &paths, &self->error);
    weir_quad_store *store = weir_quad_store_create(NULL);
    for (size_t i = 0; status == WEIR_OK && i < loader.graph.count; i++) {
        weir_quad_store_set(store, WEIR_LOADED, &loader.graph.items[i], true);
    }
    if (status == WEIR_OK) status = answer_from(self, store, query);
    weir_quad_store_destroy(store);
    weir_arena_free(&loader.arena);
    return status;
}

static weir_status ask_broker(task *self, weir_client *client)
{
    const bool is_update = weir_sparql_is_update(self->text);
    const char *output = weir_flag_value(self->arguments, "output");
    weir_buffer body = {.arena = self->arena};
    if (self->base.length) weir_put_format(&body, "BASE <%s> ", self->base.data);
    weir_put(&body, self->text);
    const weir_call_options call = {
        .method = "POST",
        .path = weir_arena_format(self->arena, "/sparql?union=%s%s",
                                  self->asking.graphs.defaults.count ? "false" : "true",
                                  self->asking.infers ? "&infer=true" : "")
                    .data,
        .headers = {is_update ? "Content-Type: application/sparql-update"
                              : "Content-Type: application/sparql-query",
                    weir_arena_format(self->arena, "Accept: %s, %s",
                                      !output || self->asking.results_format <
                                                     WEIR_RESULTS_FORMAT_COUNT
                                          ? weir_results_media_type(self->asking.results_format)
                                          : "",
                                      self->asking.graph_format
                                          ? weir_format_media_type(self->asking.graph_format)
                                          : "")
                        .data},
        .body = {weir_buffer_string(&body), body.length},
    };
    WEIR_TRY(weir_client_call(client, &call, &self->error));
    struct curl_header *warning;
    for (size_t i = 0;
         curl_easy_header(client->curl, "Weir-Warning", i, CURLH_HEADER, -1, &warning) == CURLHE_OK;
         i++) {
        fprintf(stderr, "warning: %s\n", warning->value);
    }
    if (is_update) return weir_print_change(weir_buffer_slice(&client->reply), &self->error);
    return weir_output(weir_buffer_slice(&client->reply))
               ? WEIR_OK
               : weir_fail(&self->error, WEIR_IO_FAILED, "the answer was cut short");
}

static bool choose_output(task *self)
{
    const weir_slice name = weir_slice_of(weir_flag_value(self->arguments, "output"));
    self->asking.results_format = name.data ? weir_results_format_named(name) : WEIR_RESULTS_TSV;
    self->asking.graph_format = self->asking.results_format == WEIR_RESULTS_JSON  ? WEIR_JSONLD
                                : self->asking.results_format == WEIR_RESULTS_XML ? WEIR_RDFXML
                                : name.data ? WEIR_FORMAT_UNKNOWN
                                            : WEIR_TURTLE;
    return self->asking.results_format < WEIR_RESULTS_FORMAT_COUNT ||
           (weir_output_format_named(name, &self->asking.graph_format, &self->error) == WEIR_OK &&
            self->asking.graph_format != WEIR_NDJSON);
}

/* No query is without white space or braces, so such an operand can only be a file's name. */
static weir_status find_text(task *self)
{
    const weir_slices *operands = &self->arguments->operands;
    const char *file = weir_flag_value(self->arguments, "file");
    self->file = "query";
    if (operands->count &&
        (strpbrk(operands->items[0].data, " \n{<") && access(operands->items[0].data, F_OK) != 0)) {
        self->text = operands->items[0];
        return WEIR_OK;
    }
    const char *path = operands->count ? operands->items[0].data : file ? file : "-";
    if (strcmp(path, "-") != 0) self->file = path;
    return weir_read_file(self->arena, path, &self->text, &self->error);
}

static int query(weir_arguments *arguments)
{
    task self = {.arguments = arguments,
                 .arena = &arguments->arena,
                 .base = weir_slice_of(weir_flag_value(arguments, "base")),
                 .asking = {.infers = weir_flag_value(arguments, "infer")}};
    const bool is_local = weir_flag_value(arguments, "data");
    if (is_local && weir_flag_value(arguments, "url")) {
        return weir_usage_error(arguments, "give --data or --url, not both");
    }
    if (arguments->operands.count && weir_flag_value(arguments, "file")) {
        return weir_usage_error(arguments, "give a query or --file, not both");
    }
    if (self.base.data && !weir_iri_is_valid(self.base)) {
        return weir_usage_error(arguments, "--base must be an absolute IRI");
    }
    if (!choose_output(&self)) {
        return weir_usage_error(
            arguments, "--output must be tsv, csv, json or xml, or for a graph " WEIR_RDF_FORMATS);
    }
    if (weir_flag_value(arguments, "no-union")) {
        WEIR_ARENA_PUSH(self.arena, &self.asking.graphs.defaults, weir_vocabulary->default_graph);
    }
    weir_status status = find_text(&self);
    if (status == WEIR_OK && is_local) {
        status = ask_files(&self);
    } else if (status == WEIR_OK) {
        weir_client client = weir_client_open(weir_flag_value(arguments, "url"));
        status = ask_broker(&self, &client);
        weir_client_close(&client);
    }
    return status == WEIR_OK ? WEIR_EXIT_OK
                             : weir_report(self.error.position.line ? self.file : NULL, &self.error,
                                           WEIR_EXIT_FAILED);
}

const weir_command weir_query_command = {
    .name = "query",
    .operands = "[SPARQL]",
    .summary = "Run a SPARQL query or update on the knowledge base, or a query on files",
    .example = "weir query 'SELECT ?truck ?temp { ?truck :temp ?temp }'",
    .flags =
        (const weir_flag[]){
            WEIR_URL_FLAG,
            {"file", "FILE", "where the query is (default: standard input)", 'f', false},
            {"data", "FILE", "what to query, with no broker; may be repeated", 0, true},
            {"output", "F",
             "tsv (default), csv, json or xml; for a graph, turtle (default) or other RDF", 0,
             false},
            {"infer", NULL, "honour the axioms, as subscriptions do", 0, false},
            {"no-union", NULL, "keep the named graphs out of the default graph", 0, false},
            {"base", "IRI", "what relative IRIs are resolved against", 0, false},
            {0},
        },
    .most_operands = 1,
    .run = query,
};
