/* weir backtest: sends a config to a broker, with the files that it names read in. */
#include <stdio.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/config.h"
#include "cli/reports.h"
#include "rdf/encoding.h"
#include "syntax/json.h"
#include "syntax/turtle_writer.h"

static void put_config(weir_buffer *out, weir_config *config)
{
    weir_put_text(out, "{\"prefixes\":{");
    WEIR_EACH (prefix, &config->prefixes.all) {
        if ((*prefix)->name.length == 0) continue;
        weir_put_json_name(out, (*prefix)->name);
        weir_put_json_string(out, (*prefix)->iri);
    }
    for (weir_kind kind = 0; kind < WEIR_KIND_COUNT; kind++) {
        weir_put_format(out, "},\"%s\":{", weir_kind_plural(kind));
        WEIR_EACH (definition, &config->definitions) {
            if ((*definition)->kind != kind || weir_name_is_reserved((*definition)->name) ||
                weir_name_is_own((*definition)->name)) {
                continue;
            }
            weir_put_json_name(out, (*definition)->name);
            weir_put(out, (*definition)->text);
        }
    }
    weir_put_text(out, "},\"limits\":");
    weir_put_tree(out, config->limit_fields ? config->limit_fields
                                            : &(weir_tree){.kind = WEIR_TREE_MAP});
    const weir_graph graph = weir_decode_graph(
        &(weir_decoder){.rest = weir_buffer_slice(&config->knowledge)}, &config->arena);
    weir_buffer text = {0};
    weir_turtle_write(&text, &config->arena, WEIR_TRIG, &graph, &config->prefixes, true);
    weir_put_text(out, ",\"knowledge\":{\"text\":");
    weir_put_json_string(out, weir_buffer_slice(&text));
    weir_put_text(out, "}}");
    weir_buffer_free(&text);
}

static void print_report(const weir_tree *report)
{
    static const char *const sides[][2] = {{"lost", "- "}, {"gained", "+ "}};
    bool differs = false;
    for (size_t i = 0; i < WEIR_COUNT(sides); i++) {
        const weir_tree *events = weir_tree_get(report, sides[i][0]);
        WEIR_EACH_CHILD (event, events) weir_print_event(sides[i][1], event);
        differs |= events && events->first;
    }
    if (weir_tree_get(report, "truncated")) puts("... and more; raise --limit to see them.");
    printf("%sReplayed %.*s events.\n", differs ? "\n" : "",
           WEIR_SHOW(weir_field_text(report, "events")));
    const weir_slice refused = weir_field_text(report, "refused");
    if (!weir_slice_is(refused, "0")) {
        printf("The config would have refused %.*s of them.\n", WEIR_SHOW(refused));
    }
    const weir_tree *streams = weir_tree_get(report, "streams");
    WEIR_EACH_CHILD (stream, streams) {
        printf("%.*s: %.*s gained, %.*s lost, %.*s the same\n",
               WEIR_SHOW(weir_field_text(stream, "name")),
               WEIR_SHOW(weir_field_text(stream, "gained")),
               WEIR_SHOW(weir_field_text(stream, "lost")),
               WEIR_SHOW(weir_field_text(stream, "kept")));
    }
    if (!streams || !streams->first) puts("Neither config sends anything.");
    weir_print_warnings_in(report);
}

static int send_config(weir_arguments *arguments, weir_config *config)
{
    static const char *const options[] = {"since", "limit", "knowledge"};
    weir_buffer path = {.arena = &arguments->arena};
    weir_put_text(&path, "/backtest");
    for (size_t i = 0; i < WEIR_COUNT(options); i++) {
        const char *value = weir_flag_value(arguments, options[i]);
        if (value) {
            weir_put_format(&path, "%c%s=", memchr(path.data, '?', path.length) ? '&' : '?',
                            options[i]);
        }
        weir_put_percent_encoded(&path, weir_slice_of(value));
    }
    weir_buffer body = {0};
    put_config(&body, config);
    weir_client client = weir_client_open(weir_flag_value(arguments, "url"));
    const weir_call_options call = {.method = "POST",
                                    .path = weir_buffer_string(&path),
                                    .headers = {"Content-Type: application/json"},
                                    .body = weir_buffer_slice(&body)};
    weir_error error;
    weir_tree *report;
    const weir_status status =
        weir_client_fetch(&client, &call, &arguments->arena, &report, &error);
    if (status == WEIR_OK && weir_flag_value(arguments, "json")) {
        weir_output(weir_buffer_slice(&client.reply));
    } else if (status == WEIR_OK) {
        print_report(report);
    }
    weir_client_close(&client);
    weir_buffer_free(&body);
    error.position = WEIR_NOWHERE; /* It would be in what was sent, not in the file. */
    return status == WEIR_OK ? WEIR_EXIT_OK : weir_report(NULL, &error, WEIR_EXIT_FAILED);
}

static int backtest(weir_arguments *arguments)
{
    const char *path = weir_flag_value(arguments, "config");
    if (!path) return weir_usage_error(arguments, "it needs the config to try: -c FILE");
    weir_config config;
    weir_error error;
    const int status = weir_config_load(&config, path, &error) == WEIR_OK
                           ? send_config(arguments, &config)
                           : weir_report(path, &error, WEIR_EXIT_USAGE);
    weir_config_free(&config);
    return status;
}

const weir_command weir_backtest_command = {
    .name = "backtest",
    .operands = "",
    .summary = "Replay a broker's log under another config, and show what is gained and lost",
    .example = "weir backtest -c stricter.yaml --since 2026-03-01T00:00:00Z",
    .flags =
        (const weir_flag[]){
            {"config", "FILE", "the config to try", 'c', false},
            {"since", "TIME", "count only the notifications from this time on", 0, false},
            {"knowledge", "WHEN",
             "`then` replays its changes too (default); `now` takes it as it is", 0, false},
            {"limit", "N", "show N differences at most (default 1000); all are counted", 'n',
             false},
            WEIR_URL_FLAG,
            WEIR_JSON_FLAG,
            {0},
        },
    .run = backtest,
};
