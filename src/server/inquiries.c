/* The routes for why, why not, and what if. */
#include "engine/settings.h"
#include "rdf/encoding.h"
#include "rdf/value.h"
#include "rdf/vocabulary.h"
#include "server/forks.h"
#include "syntax/turtle_reader.h"
#include "syntax/yaml.h"

enum { DEFAULT_SHOWN = 1000, SHOWN_MAX = 1000000 };

static weir_status answer_why(weir_request *request, const weir_inquiry *inquiry)
{
    return weir_why(inquiry, request->segments[1], request->segments[3]);
}

weir_status weir_handle_why(weir_request *request)
{
    return weir_fork_submit(request, answer_why, true);
}

static weir_status answer_why_not(weir_request *request, const weir_inquiry *inquiry)
{
    return weir_why_not(inquiry, request->segments[1], request->segments[3],
                        weir_request_parameter(request, "watcher"));
}

weir_status weir_handle_why_not(weir_request *request)
{
    return weir_fork_submit(request, answer_why_not, true);
}

/* ---- Backtests */

static weir_status read_options(weir_request *request, weir_proposal *proposal)
{
    const weir_slice since = weir_request_parameter(request, "since");
    const weir_slice limit = weir_request_parameter(request, "limit");
    const weir_slice knowledge = weir_request_parameter(request, "knowledge");
    if (since.length && !weir_slice_is(since, "start") &&
        !weir_value_time(weir_term_string(&request->arena, since), &proposal->since)) {
        return weir_fail(&request->error, WEIR_BAD_INPUT,
                         "`since` must be start, or a time such as 2026-03-01T10:00:00Z");
    }
    if (limit.length &&
        (!weir_slice_to_count(limit, &proposal->shown_max) || proposal->shown_max > SHOWN_MAX)) {
        return weir_fail(&request->error, WEIR_BAD_INPUT, "`limit` must be a whole number up to %d",
                         SHOWN_MAX);
    }
    proposal->uses_present_knowledge = weir_slice_is(knowledge, "now");
    if (!knowledge.length || proposal->uses_present_knowledge || weir_slice_is(knowledge, "then")) {
        return WEIR_OK;
    }
    return weir_fail(&request->error, WEIR_BAD_INPUT, "`knowledge` must be then or now");
}

static weir_status read_knowledge(weir_request *request, weir_tree *field, weir_prefixes *prefixes,
                                  weir_proposal *proposal)
{
    weir_arena *arena = &request->arena;
    if (!field) return WEIR_OK;
    const weir_tree *text = field->kind == WEIR_TREE_MAP ? weir_tree_get(field, "text") : NULL;
    if (!text || field->first->next) {
        return weir_tree_fail(field, &request->error,
                              "only a config file may name files; give `knowledge: {text: TRIG}`, "
                              "or leave it out to keep the broker's, or use `weir backtest`");
    }
    weir_graph graph = {0};
    weir_reading reading = {
        .arena = arena, .limits = &WEIR_DOCUMENT_LIMITS, .error = &request->error};
    WEIR_TRY(weir_tree_locate(
        text,
        weir_turtle_read(&reading, WEIR_TRIG, text->text, (weir_position){1, 1},
                         &(weir_prefixes){.arena = arena, .outer = prefixes}, &graph),
        &request->error));
    WEIR_EACH (quad, &graph) {
        if (!quad->graph) quad->graph = weir_vocabulary->default_graph;
    }
    weir_buffer encoded = {.arena = arena};
    if (graph.count) weir_encode_graph(&encoded, &graph);
    proposal->has_knowledge = true;
    proposal->knowledge = weir_buffer_slice(&encoded);
    return WEIR_OK;
}

static weir_status answer_backtest(weir_request *request, const weir_inquiry *inquiry)
{
    weir_error *error = &request->error;
    weir_proposal proposal = {.defining = {.is_config = true},
                              .limits = weir_request_engine(request)->limits,
                              .since = WEIR_TIME_MIN,
                              .now = weir_wall_clock(),
                              .shown_max = DEFAULT_SHOWN};
    WEIR_TRY(read_options(request, &proposal));
    weir_tree *top;
    WEIR_TRY(weir_yaml_parse(&request->arena, request->text, &top, error));
    WEIR_TRY(weir_tree_check_fields(top, WEIR_CONFIG_FIELDS, error));
    weir_prefixes prefixes = {.arena = &request->arena, .outer = inquiry->prefixes};
    WEIR_TRY(weir_read_prefixes(&prefixes, weir_tree_get(top, "prefixes"), error));
    WEIR_TRY(weir_read_limits(&proposal.limits, weir_tree_get(top, "limits"), error));
    WEIR_TRY(read_knowledge(request, weir_tree_get(top, "knowledge"), &prefixes, &proposal));
    for (weir_kind kind = 0; kind < WEIR_KIND_COUNT; kind++) {
        const weir_tree *map = weir_tree_get(top, weir_kind_plural(kind));
        WEIR_TRY(weir_tree_check_map(map, error));
        WEIR_EACH_CHILD (fields, map) {
            weir_definition *definition;
            WEIR_TRY(weir_definition_compile(kind, fields, &prefixes, &definition, error));
            WEIR_PUSH(&proposal.defining.definitions, definition);
        }
    }
    return weir_backtest(inquiry, &proposal);
}

weir_status weir_handle_backtest(weir_request *request)
{
    return weir_fork_submit(request, answer_backtest, false);
}
