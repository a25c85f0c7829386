/* weir load: adds files to a broker's knowledge base, all or nothing. */
#include "base/text.h"
#include "cli/client.h"
#include "cli/flags.h"
#include "cli/knowledge.h"
#include "rdf/iri.h"
#include "syntax/turtle_writer.h"

static weir_status send_graph(weir_arguments *arguments, weir_knowledge_loader *loader,
                              weir_error *error)
{
    const char *graph = weir_flag_value(arguments, "graph");
    weir_buffer path = {.arena = &arguments->arena};
    weir_put_text(&path, graph ? "/knowledge?graph=" : "/knowledge");
    weir_put_percent_encoded(&path, weir_slice_of(graph));
    weir_buffer body = {0};
    weir_turtle_write(&body, &loader->arena, WEIR_TRIG, &loader->graph, &loader->prefixes, true);
    const weir_call_options call = {.method =
                                        weir_flag_value(arguments, "replace") ? "PUT" : "POST",
                                    .path = weir_buffer_string(&path),
                                    .headers = {"Content-Type: application/trig"},
                                    .body = {weir_buffer_string(&body), body.length}};
    weir_client client = weir_client_open(weir_flag_value(arguments, "url"));
    weir_status status = weir_client_call(&client, &call, error);
    if (status == WEIR_OK) status = weir_print_change(weir_buffer_slice(&client.reply), error);
    weir_client_close(&client);
    weir_buffer_free(&body);
    return status;
}

/* A broker that cannot be reached is reported later, after any fault in the files. */
static void fetch_prefixes(weir_arguments *arguments, weir_prefixes *prefixes)
{
    weir_client client = weir_client_open(weir_flag_value(arguments, "url"));
    weir_error error;
    weir_tree *map = NULL;
    weir_client_fetch(&client, &(weir_call_options){.method = "GET", .path = "/prefixes"},
                      &arguments->arena, &map, &error);
    weir_prefixes_add_usual(prefixes);
    WEIR_EACH_CHILD (prefix, map) weir_prefixes_set(prefixes, prefix->name, prefix->text);
    weir_client_close(&client);
}

static int load(weir_arguments *arguments)
{
    const weir_slice graph = weir_slice_of(weir_flag_value(arguments, "graph"));
    weir_knowledge_loader loader = {.base = weir_slice_of(weir_flag_value(arguments, "base")),
                                    .keeps_default_graph = true};
    if ((graph.data && !memchr(graph.data, ':', graph.length)) ||
        (loader.base.data && !weir_iri_is_valid(loader.base))) {
        return weir_usage_error(arguments, "--graph and --base must be absolute IRIs");
    }
    if (!graph.data && weir_flag_value(arguments, "replace")) {
        return weir_usage_error(arguments, "--replace needs the --graph to replace");
    }
    if (!weir_framing_flags(arguments, &loader.framing)) return WEIR_EXIT_USAGE;
    weir_prefixes prefixes = {.arena = &arguments->arena};
    fetch_prefixes(arguments, loader.known_prefixes = &prefixes);
    weir_error error;
    weir_status status = weir_knowledge_add_files(&loader, &arguments->operands, &error);
    if (status == WEIR_OK) status = send_graph(arguments, &loader, &error);
    weir_arena_free(&loader.arena);
    return status == WEIR_OK ? WEIR_EXIT_OK : weir_report(NULL, &error, WEIR_EXIT_FAILED);
}

const weir_command weir_load_command = {
    .name = "load",
    .operands = "FILE...",
    .summary = "Add files to the knowledge base",
    .example = "weir load --graph urn:site --replace site.ttl",
    .flags =
        (const weir_flag[]){
            WEIR_URL_FLAG,
            {"graph", "IRI", "the graph to add to (default: the default graph, or the file's own)",
             0, false},
            {"replace", NULL, "first remove what that graph has", 0, false},
            {"base", "IRI", "what relative IRIs are resolved against", 0, false},
            WEIR_FRAMING_FLAGS,
            {0},
        },
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = load,
};
