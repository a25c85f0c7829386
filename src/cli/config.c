#include "cli/config.h"

#include "cli/input.h"
#include "cli/knowledge.h"
#include "engine/defining.h"
#include "rdf/iri.h"
#include "server/server.h"
#include "syntax/scanner.h"
#include "syntax/yaml.h"

/* Paths are relative to the config file. */
static weir_slice resolve(weir_config *config, weir_slice path)
{
    const char *slash = strrchr(config->path, '/');
    const int folder_length = slash && !weir_slice_starts_with(path, WEIR_SLICE("/"))
                                  ? (int)(slash + 1 - config->path)
                                  : 0;
    return weir_arena_format(&config->arena, "%.*s%.*s", folder_length, config->path,
                             (int)path.length, path.data);
}

static weir_status read_prefixes(weir_config *config, const weir_tree *map, weir_error *error)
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
        weir_prefixes_set(&config->prefixes, name, iri);
    }
    return WEIR_OK;
}

static weir_status read_limits(weir_limits *limits, const weir_tree *map, weir_error *error)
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
    };
    WEIR_TRY(weir_tree_check_fields(
        map, "body events triples message_triples nesting work window_facts", "", error));
    for (size_t i = 0; i < WEIR_COUNT(fields); i++) {
        WEIR_TRY(weir_tree_count(weir_tree_get(map, fields[i].name), fields[i].greatest,
                                 fields[i].value, error));
    }
    return WEIR_OK;
}

static weir_status read_settings(weir_config *config, const weir_tree *top, weir_error *error)
{
    const weir_tree *listen = weir_tree_get(top, "listen");
    const weir_tree *data = weir_tree_get(top, "data");
    const weir_tree *retain = weir_tree_get(top, "retain");
    WEIR_TRY(weir_tree_text(weir_tree_get(top, "name"), &config->name, error));
    WEIR_TRY(weir_tree_text(listen, &config->listen, error));
    if (listen) WEIR_TRY(weir_tree_locate(listen, weir_listen_check(config->listen, error), error));
    WEIR_TRY(weir_tree_text(data, &config->data, error));
    if (data) config->data = resolve(config, config->data);
    WEIR_TRY(weir_tree_check_fields(retain, "age size", "", error));
    weir_time age = (weir_time)config->limits.retain_age;
    WEIR_TRY(weir_tree_duration(weir_tree_get(retain, "age"), &age, error));
    config->limits.retain_age = (uint64_t)age;
    WEIR_TRY(weir_tree_count(weir_tree_get(retain, "size"), INT64_MAX, &config->limits.retain_size,
                             error));
    WEIR_TRY(weir_tree_boolean(weir_tree_get(top, "auto_create"), &config->auto_create, error));
    WEIR_TRY(read_limits(&config->limits, weir_tree_get(top, "limits"), error));
    return read_prefixes(config, weir_tree_get(top, "prefixes"), error);
}

/* Replaces a scalar that names a file with that file's text. */
static weir_status read_named_file(weir_config *config, weir_tree *scalar, weir_error *error)
{
    const char *path = resolve(config, scalar->text).data;
    WEIR_TRY(weir_tree_locate(scalar, weir_read_file(&config->arena, path, &scalar->text, error),
                              error));
    scalar->kind = WEIR_TREE_STRING;
    scalar->file = path;
    scalar->text_position = (weir_position){1, 1};
    return WEIR_OK;
}

/* A definition holds its rules, never the name of a file, so that the log is complete. */
static weir_status inline_rules(weir_config *config, weir_tree *reasoner, weir_error *error)
{
    WEIR_TRY(weir_tree_check_map(reasoner, error));
    weir_tree *rules = weir_tree_get(reasoner, "rules");
    if (!rules) return WEIR_OK;
    if (weir_tree_get(reasoner, "text")) {
        return weir_tree_fail(rules, error, "give a reasoner `rules` or `text`, not both");
    }
    weir_trees files = {0};
    WEIR_TRY(weir_tree_scalars(&config->arena, rules, &files, error));
    WEIR_EACH (file, &files) WEIR_TRY(read_named_file(config, *file, error));
    rules->name = WEIR_SLICE("text");
    return WEIR_OK;
}

static weir_status read_definitions(weir_config *config, weir_kind kind, const weir_tree *map,
                                    weir_error *error)
{
    WEIR_TRY(weir_tree_check_map(map, error));
    WEIR_EACH_CHILD (fields, map) {
        weir_definition *definition;
        if (kind == WEIR_REASONER) WEIR_TRY(inline_rules(config, fields, error));
        WEIR_TRY(weir_definition_compile(kind, fields, &config->prefixes, &definition, error));
        WEIR_PUSH(&config->definitions, definition);
    }
    return WEIR_OK;
}

static weir_status read_knowledge(weir_config *config, weir_tree *list, weir_error *error)
{
    weir_trees files = {0};
    if (list && (list->kind == WEIR_TREE_NULL || (list->kind == WEIR_TREE_LIST && !list->first))) {
        return WEIR_OK;
    }
    WEIR_EACH_CHILD (item, list) {
        if (item->kind == WEIR_TREE_MAP) {
            return weir_tree_fail(item, error,
                                  "this version of weir loads only RDF files, by name");
        }
    }
    WEIR_TRY(weir_tree_scalars(&config->arena, list, &files, error));
    weir_knowledge_loader loader = {0};
    weir_status status = WEIR_OK;
    for (size_t i = 0; i < files.count && status == WEIR_OK; i++) {
        const char *path = resolve(config, files.items[i]->text).data;
        status = weir_knowledge_add_file(&loader, path, files.items[i]->text, error);
        if (status != WEIR_OK && !error->file) error->position = files.items[i]->position;
    }
    weir_knowledge_finish(&loader, &config->knowledge);
    return status;
}

weir_status weir_config_load(weir_config *config, const char *path, weir_error *error)
{
    *config = (weir_config){.path = path,
                            .listen = WEIR_SLICE("127.0.0.1:7480"),
                            .data = WEIR_SLICE("weir-data"),

                            .limits = WEIR_DEFAULT_LIMITS,
                            .auto_create = !path,
                            .prefixes = {.arena = &config->arena}};
    weir_prefixes_add_usual(&config->prefixes);
    if (!path) return WEIR_OK;

    weir_slice text;
    weir_tree *top;
    if (weir_read_file(&config->arena, path, &text, error) != WEIR_OK) {
        error->file = "weir";
        return error->status;
    }
    WEIR_TRY(weir_yaml_parse(&config->arena, text, &top, error));
    WEIR_TRY(weir_tree_check_fields(top,
                                    "name listen data retain limits auto_create prefixes knowledge "
                                    "streams subscriptions reasoners",
                                    "tls access contexts cluster sources sinks peers", error));
    WEIR_TRY(read_settings(config, top, error));
    for (weir_kind kind = 0; kind < WEIR_KIND_COUNT; kind++) {
        WEIR_TRY(read_definitions(config, kind, weir_tree_get(top, weir_kind_plural(kind)), error));
    }
    bool ignored;
    weir_catalog empty;
    weir_catalog_init(&empty);
    const weir_status status =
        weir_define_check(&empty, &config->definitions, true, &ignored, error);
    weir_catalog_free(&empty);
    WEIR_TRY(status);
    return read_knowledge(config, weir_tree_get(top, "knowledge"), error);
}

void weir_config_free(weir_config *config)
{
    weir_definitions_free(&config->definitions);
    weir_buffer_free(&config->knowledge);
    weir_arena_free(&config->arena);
}

weir_config_entries weir_config_take_entries(weir_config *config, uint64_t broker, weir_time clock)
{
    const weir_config_entries entries = {
        .items = {{.kind = WEIR_ENTRY_START, .clock = clock, .start = {broker, config->limits}},
                  {.kind = WEIR_ENTRY_DEFINE,
                   .clock = clock,
                   .define = {config->definitions, true}},
                  {.kind = WEIR_ENTRY_KNOWLEDGE,
                   .clock = clock,
                   .knowledge = weir_buffer_slice(&config->knowledge)}},
        .count = config->path ? 3 : 1,
    };
    config->definitions = (weir_definitions){0};
    return entries;
}

weir_status weir_config_start_engine(weir_config *config, weir_engine **engine, weir_error *error)
{
    *engine = weir_engine_create();
    weir_config_entries entries = weir_config_take_entries(config, 0, 0);
    WEIR_EACH (entry, &entries) WEIR_TRY(weir_engine_step(*engine, entry, NULL, NULL, error));
    return WEIR_OK;
}

weir_status weir_config_pick_stream(const weir_engine *engine, const char *name,
                                    weir_stream **stream, weir_error *error)
{
    const weir_catalog *catalog = &engine->catalog;
    if (name) {
        WEIR_TRY(weir_catalog_get(catalog, weir_slice_of(name), stream, error));
        return weir_stream_check_publishable(catalog, *stream, error);
    }
    size_t count = 0;
    size_t cursor = 0;
    for (weir_stream *each; (each = weir_table_next(&catalog->by_name, &cursor));) {
        if (each == catalog->rejects || each->definition->kind != WEIR_STREAM) continue;
        *stream = each;
        count++;
    }
    if (count == 1) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT, "the config has %s",
                     count ? "several streams; choose one with --into" : "no `streams`");
}
