#include "cli/config.h"

#include <stdio.h>

#include "cli/context_folder.h"
#include "cli/input.h"
#include "cli/knowledge.h"
#include "cluster/fitness.h"
#include "engine/advice.h"
#include "engine/settings.h"
#include "syntax/names.h"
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

static weir_status read_settings(weir_config *config, const weir_tree *top, weir_error *error)
{
    const weir_tree *listen = weir_tree_get(top, "listen");
    const weir_tree *data = weir_tree_get(top, "data");
    WEIR_TRY(weir_tree_text(weir_tree_get(top, "name"), &config->name, error));
    WEIR_TRY(weir_tree_text(listen, &config->listen, error));
    if (listen) {
        WEIR_TRY(weir_tree_locate(listen, weir_listen_check(config->listen, &config->access, error),
                                  error));
    }
    WEIR_TRY(weir_tree_text(data, &config->data, error));
    if (data) config->data = resolve(config, config->data);
    WEIR_TRY(weir_read_retention(&config->limits, weir_tree_get(top, "retain"), error));
    WEIR_TRY(weir_tree_boolean(weir_tree_get(top, "auto_create"), &config->auto_create, error));
    config->limit_fields = weir_tree_get(top, "limits");
    WEIR_TRY(weir_read_limits(&config->limits, config->limit_fields, error));
    return weir_read_prefixes(&config->prefixes, weir_tree_get(top, "prefixes"), error);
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

/* The same for templates. A text that has no packet in it is the name of a file. */
static weir_status inline_templates(weir_config *config, const weir_tree *stream, weir_error *error)
{
    weir_tree *field = weir_tree_get(stream, "templates");
    WEIR_EACH_ITEM (item, field) {
        if (item->kind == WEIR_TREE_STRING && !memchr(item->text.data, '[', item->text.length) &&
            !memchr(item->text.data, '?', item->text.length)) {
            WEIR_TRY(read_named_file(config, item, error));
        }
    }
    return WEIR_OK;
}

static weir_status read_contexts(weir_config *config, const weir_tree *map, weir_error *error)
{
    WEIR_TRY(weir_tree_check_map(map, error));
    WEIR_EACH_CHILD (field, map) {
        WEIR_TRY(weir_tree_text(field, &(weir_slice){0}, error));
        WEIR_TRY(read_named_file(config, field, error));
        const weir_context_document document = {field->name, field->text, true};
        if (weir_context_check(document, error) != WEIR_OK) {
            if (error->position.line) error->file = field->file;
            if (!error->position.line) error->position = field->name_position;
            return error->status;
        }
        weir_contexts_set(&config->contexts, document);
    }
    return WEIR_OK;
}

static weir_status read_definitions(weir_config *config, weir_kind kind, const weir_tree *map,
                                    weir_error *error)
{
    WEIR_TRY(weir_tree_check_map(map, error));
    WEIR_EACH_CHILD (fields, map) {
        weir_definition *definition;
        if (kind == WEIR_REASONER) WEIR_TRY(inline_rules(config, fields, error));
        if (kind == WEIR_STREAM) WEIR_TRY(inline_templates(config, fields, error));
        WEIR_TRY(weir_definition_compile(kind, fields, &config->prefixes, &definition, error));
        WEIR_PUSH(&config->definitions, definition);
    }
    return WEIR_OK;
}

/* In full, since a source or a sink keeps its files' names in the log. */
static const char *folder_of(weir_config *config)
{
    char *full = realpath(resolve(config, WEIR_SLICE(".")).data, NULL);
    const char *folder = weir_arena_copy(&config->arena, weir_slice_of(full ? full : ".")).data;
    free(full);
    return folder;
}

static weir_status read_connectors(weir_config *config, const weir_provenance *from,
                                   const weir_tree *top)
{
    for (weir_role role = 0; role < WEIR_ROLE_COUNT; role++) {
        const weir_tree *map = weir_tree_get(top, weir_role_plural(role));
        WEIR_TRY(weir_tree_check_map(map, from->error));
        WEIR_EACH_CHILD (fields, map) {
            weir_connector_spec *spec;
            WEIR_TRY(weir_connector_compile(role, fields, from->folder, &config->prefixes, &spec,
                                            from->error));
            WEIR_PUSH(&config->connectors, spec);
            for (size_t i = 0; spec->client_id.length && i + 1 < config->connectors.count; i++) {
                WEIR_TRY(
                    weir_connector_check_rival(spec, config->connectors.items[i], from->error));
            }
        }
    }
    return WEIR_OK;
}

/* A file's name, or {file, ...} with those fields of a stream that say how to read it. */
static weir_status add_knowledge(weir_config *config, weir_knowledge_loader *loader,
                                 weir_tree *item, weir_error *error)
{
    weir_tree fields = {.name = WEIR_SLICE("knowledge"), .kind = WEIR_TREE_MAP};
    const weir_tree *file = item;
    if (item->kind == WEIR_TREE_MAP) {
        WEIR_TRY(weir_tree_check_fields(item,
                                        "file mapping key twin format encoding dates context "
                                        "direction separator decimal columns",
                                        error));
        file = weir_tree_detach(item, "file");
        fields.first = item->first;
    }
    weir_slice name;
    weir_definition *reading;
    if (!file) return weir_tree_fail(item, error, "this needs its `file`");
    WEIR_TRY(weir_tree_text(file, &name, error));
    WEIR_TRY(weir_definition_compile(WEIR_STREAM, &fields, &config->prefixes, &reading, error));
    const weir_status status =
        weir_knowledge_add_file(loader, resolve(config, name).data, name, reading->stream, error);
    weir_definition_free(reading);
    if (status != WEIR_OK && !error->file) error->position = file->position;
    return status;
}

static weir_status read_knowledge(weir_config *config, weir_tree *list, weir_error *error)
{
    if (!list || list->kind == WEIR_TREE_NULL) return WEIR_OK;
    weir_knowledge_loader loader = {.contexts = &config->contexts,
                                    .known_prefixes = &config->prefixes};
    weir_status status = WEIR_OK;
    WEIR_EACH_ITEM (item, list) {
        if (status == WEIR_OK) status = add_knowledge(config, &loader, item, error);
    }
    config->unused_axioms = weir_find_unused_axioms(&config->arena, &loader.graph);
    weir_knowledge_finish(&loader, &config->knowledge);
    return status;
}

static weir_status check_definitions(weir_config *config, const weir_tree *top, weir_error *error)
{
    bool ignored;
    weir_catalog empty;
    weir_catalog_init(&empty);
    weir_defining defining = {.definitions = config->definitions, .is_config = true};
    weir_status status = weir_define_check(&empty, &defining, &ignored, error);
    if (status == WEIR_OK && config->cluster.kafka) {
        status = weir_check_fit_for_cluster(&empty, &defining, error);
    }
    config->definitions = defining.definitions;
    weir_catalog_free(&empty);
    if (status != WEIR_OK || !config->cluster.kafka || !config->connectors.count) return status;
    const weir_connector_spec *first = config->connectors.items[0];
    const weir_tree *field =
        weir_tree_get(weir_tree_get(top, weir_role_plural(first->role)), first->name.data);
    return weir_fail_at(
        error, field->name_position, WEIR_BAD_INPUT,
        "the %s `%s` cannot run in a cluster: its place is kept in one broker's log; "
        "give it to a single broker that bridges to the cluster's topics",
        weir_role_name(first->role), first->name.data);
}

weir_status weir_config_load(weir_config *config, const char *path, weir_error *error)
{
    return weir_config_load_edited(config, path, NULL, error);
}

weir_status weir_config_load_edited(weir_config *config, const char *path,
                                    const weir_config_edit *edit, weir_error *error)
{
    *config = (weir_config){.path = path,
                            .listen = WEIR_SLICE("127.0.0.1:7480"),
                            .data = WEIR_SLICE(WEIR_DEFAULT_DATA),
                            .limits = WEIR_DEFAULT_LIMITS,
                            .auto_create = !path,
                            .prefixes = {.arena = &config->arena}};
    weir_prefixes_add_usual(&config->prefixes);
    if (weir_context_folder_read(&config->contexts, error) != WEIR_OK) {
        error->file = "weir";
        return error->status;
    }
    if (!path) return WEIR_OK;

    weir_slice text;
    weir_tree *top;
    if (weir_read_file(&config->arena, path, &text, error) != WEIR_OK) {
        error->file = "weir";
        return error->status;
    }
    if (edit) text = edit->apply(edit->context, &config->arena, text);
    WEIR_TRY(weir_yaml_parse(&config->arena, text, &top, error));
    WEIR_TRY(weir_tree_check_fields(top, WEIR_CONFIG_FIELDS, error));
    config->top = top;
    const weir_provenance from = {&config->arena, folder_of(config), error};
    WEIR_TRY(weir_access_read(&from, top, &config->access));
    WEIR_TRY(read_settings(config, top, error));
    WEIR_TRY(read_contexts(config, weir_tree_get(top, "contexts"), error));
    for (weir_kind kind = 0; kind < WEIR_KIND_COUNT; kind++) {
        WEIR_TRY(read_definitions(config, kind, weir_tree_get(top, weir_kind_plural(kind)), error));
    }
    WEIR_TRY(read_connectors(config, &from, top));
    WEIR_TRY(weir_cluster_spec_read(&from, weir_tree_get(top, "cluster"), &config->cluster));
    if (config->cluster.kafka && weir_tree_get(top, "data")) {
        return weir_tree_fail(weir_tree_get(top, "data"), error,
                              "a cluster's node keeps no `data`");
    }
    WEIR_TRY(check_definitions(config, top, error));
    return read_knowledge(config, weir_tree_get(top, "knowledge"), error);
}

void weir_config_free(weir_config *config)
{
    weir_definitions_free(&config->definitions);
    weir_connector_specs_free(&config->connectors);
    weir_cluster_spec_free(&config->cluster);
    weir_contexts_free(&config->contexts);
    weir_buffer_free(&config->knowledge);
    weir_arena_free(&config->arena);
}

/* What is no IRI, in full or by a prefix, is a word in the empty prefix. */
static weir_slice name_iri(weir_config *config)
{
    weir_term iri;
    if (config->name.length == 0) return config->name;
    if (weir_name_read(&config->arena, &config->prefixes, config->name, &iri, &(weir_error){0}) !=
        WEIR_OK) {
        iri = weir_json_property(&config->arena, config->name);
    }
    return weir_node_text(iri);
}

weir_config_entries weir_config_take_entries(weir_config *config, uint64_t broker, weir_time clock)
{
    const weir_context_documents all = weir_contexts_list(&config->contexts, &config->arena);
    weir_context_documents own = {0};
    WEIR_EACH (document, &all) {
        if (document->is_from_config) WEIR_ARENA_PUSH(&config->arena, &own, *document);
    }
    const weir_config_entries entries = {
        .items = {{.kind = WEIR_ENTRY_START,
                   .clock = clock,
                   .start = {broker, config->limits, name_iri(config)}},
                  {.kind = WEIR_ENTRY_DEFINE,
                   .clock = clock,
                   .define = {.definitions = config->definitions, .is_config = true}},
                  {.kind = WEIR_ENTRY_KNOWLEDGE,
                   .clock = clock,
                   .knowledge = weir_buffer_slice(&config->knowledge)},
                  {.kind = WEIR_ENTRY_CONTEXTS, .clock = clock, .contexts = {own, true}}},
        .count = config->path ? 4 : 1,
    };
    config->definitions = (weir_definitions){0};
    return entries;
}

weir_status weir_config_start_engine(weir_config *config, weir_engine **engine, weir_error *error)
{
    *engine = weir_engine_create();
    weir_config_entries entries = weir_config_take_entries(config, 0, 0);
    WEIR_EACH (entry, &entries) WEIR_TRY(weir_engine_step(*engine, entry, NULL, NULL, error));
    WEIR_EACH (spec, &config->connectors) {
        WEIR_TRY(weir_connector_check_stream(*spec, &(*engine)->catalog, error));
    }
    return weir_config_check_names(config, *engine, NULL, error);
}

weir_status weir_config_check_names(const weir_config *config, const weir_engine *engine,
                                    const weir_table *exempt, weir_error *error)
{
    weir_arena arena = {0};
    weir_gazetteer gazetteer = weir_catalog_gazetteer(&engine->catalog, &arena);
    const weir_streams all = weir_catalog_list(&engine->catalog);
    weir_status status = WEIR_OK;
    WEIR_EACH (stream, &all) {
        if (status != WEIR_OK || !(*stream)->is_from_config ||
            (exempt && weir_table_find_named(exempt, (*stream)->name))) {
            continue;
        }
        status = weir_check_target_names(&gazetteer, (*stream)->definition, error);
    }
    if (status != WEIR_OK) error->file = config->path;
    weir_arena_free(&arena);
    free(all.items);
    return status;
}

void weir_config_print_warnings(const weir_engine *engine)
{
    weir_arena arena = {0};
    const weir_slices warnings = weir_config_warnings(&arena, &engine->catalog);
    WEIR_EACH (warning, &warnings) fprintf(stderr, "warning: %s\n", warning->data);
    weir_arena_free(&arena);
}

weir_status weir_config_pick_stream(const weir_engine *engine, const char *name,
                                    weir_stream **stream, weir_error *error)
{
    const weir_catalog *catalog = &engine->catalog;
    if (name) {
        WEIR_TRY(weir_catalog_get(catalog, weir_slice_of(name), stream, error));
        return weir_stream_check_publishable(*stream, error);
    }
    size_t count = 0;
    for (int takes_fed = 0; takes_fed < 2 && count == 0; takes_fed++) {
        size_t cursor = 0;
        for (weir_stream *each; (each = weir_table_next(&catalog->by_name, &cursor));) {
            const bool is_fed =
                each->sender_count || weir_slice_ends_with(each->name, WEIR_SLICE(WEIR_COMMANDS));
            if (!weir_name_is_users(each->name) || each->definition->kind != WEIR_STREAM ||
                (is_fed && !takes_fed)) {
                continue;
            }
            *stream = each;
            count++;
        }
    }
    if (count == 1) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT, "the config has %s",
                     count ? "several streams; choose one with --into" : "no `streams`");
}
