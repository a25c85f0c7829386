#include "engine/settings.h"

#include "rdf/iri.h"
#include "syntax/scanner.h"

weir_status weir_read_prefixes(weir_prefixes *prefixes, const weir_tree *map, weir_error *error)
{
    WEIR_TRY(weir_tree_check_map(map, error));
    WEIR_EACH_CHILD (field, map) {
        weir_slice name = field->name;
        weir_slice iri;
        name.length -= weir_slice_ends_with(name, WEIR_SLICE(":"));
        const weir_scanner in = {.at = name.data, .end = name.data + name.length};
        if (name.length == 0 || weir_scan_peek_name(&in).length < name.length) {
            return weir_fail_at(error, field->name_position, WEIR_BAD_INPUT,
                                "`%.*s` cannot be a prefix; use a word that starts with a letter",
                                WEIR_SHOW(name));
        }
        WEIR_TRY(weir_tree_text(field, &iri, error));
        if (!weir_iri_is_valid(iri)) {
            return weir_tree_fail(
                field, error,
                "a prefix stands for an absolute IRI, such as https://example.org/ns#");
        }
        weir_prefixes_set(prefixes, name, iri);
    }
    return WEIR_OK;
}

static weir_status read_duration(const weir_tree *field, uint64_t *limit, weir_error *error)
{
    weir_time duration = (weir_time)*limit;
    WEIR_TRY(weir_tree_duration(field, &duration, error));
    *limit = (uint64_t)duration;
    return WEIR_OK;
}

weir_status weir_read_retention(weir_limits *limits, const weir_tree *map, weir_error *error)
{
    WEIR_TRY(weir_tree_check_fields(map, "age size", error));
    WEIR_TRY(read_duration(weir_tree_get(map, "age"), &limits->retain_age, error));
    return weir_tree_count(weir_tree_get(map, "size"), INT64_MAX, &limits->retain_size, error);
}

weir_status weir_read_limits(weir_limits *limits, const weir_tree *map, weir_error *error)
{
    const struct {
        const char *name;
        uint64_t *value, greatest;
    } fields[] = {
        {"body", &limits->body, 256 << 20},
        {"events", &limits->events, 100000000},
        {"triples", &limits->triples, 100000000},
        {"message_triples", &limits->message_triples, 100000000},
        {"nesting", &limits->nesting, WEIR_NESTING_MAX},
        {"work", &limits->work, 1000000000},
        {"window_facts", &limits->window_facts, 100000000},
        {"pending", &limits->pending, 1 << 30},
        {"empty_windows", &limits->empty_windows, 100000000},
        {"neighbours", &limits->neighbours, 100000000},
        {"load", &limits->load, 1 << 30},
        {"query_memory", &limits->query_memory, UINT64_C(1) << 40},
        {"keys", &limits->keys, 1000000000},
        {"subscriptions", &limits->subscriptions, 100000000},
        {"streams", &limits->streams, 100000000},
        {"connections", &limits->connections, 1000000},
    };
    WEIR_TRY(weir_tree_check_fields(
        map,
        "body events triples message_triples nesting work window_facts pending load "
        "query_time query_memory empty_windows neighbours keys subscriptions streams connections "
        "request_time",
        error));
    WEIR_TRY(read_duration(weir_tree_get(map, "query_time"), &limits->query_time, error));
    WEIR_TRY(read_duration(weir_tree_get(map, "request_time"), &limits->request_time, error));
    for (size_t i = 0; i < WEIR_COUNT(fields); i++) {
        WEIR_TRY(weir_tree_count(weir_tree_get(map, fields[i].name), fields[i].greatest,
                                 fields[i].value, error));
    }
    return WEIR_OK;
}
