/* The routes that list, make and remove streams, subscriptions and reasoners. */
#include "server/request.h"
#include "syntax/json.h"
#include "syntax/yaml.h"

static weir_kind kind_of(const weir_request *request)
{
    return weir_kind_of_plural(request->segments[0]);
}

static weir_status find(weir_request *request, weir_stream **stream)
{
    const weir_slice name = request->segments[1];
    *stream = weir_catalog_find(&weir_request_engine(request)->catalog, name);
    if (!*stream) {
        return weir_fail(&request->error, WEIR_NOT_FOUND, "there is no %s `%.*s`",
                         weir_kind_name(kind_of(request)), WEIR_SHOW(name));
    }
    const weir_kind kind = (*stream)->definition->kind;
    if (kind == kind_of(request)) return WEIR_OK;
    return weir_fail(&request->error, WEIR_NOT_FOUND, "`%.*s` is a %s; it is under /%s",
                     WEIR_SHOW(name), weir_kind_name(kind), weir_kind_plural(kind));
}

/* One line, which can be sent back as it is. */
static void put_definition(weir_buffer *out, const weir_definition *definition)
{
    weir_put_char(out, '{');
    weir_put_json_text_field(out, "name", definition->name);
    if (!weir_slice_is(definition->text, "{}")) weir_put_char(out, ',');
    weir_put(out, weir_slice_after(definition->text, 1));
    weir_put_char(out, '\n');
}

static weir_status reply_definition(weir_request *request, unsigned status)
{
    weir_stream *stream;
    WEIR_TRY(find(request, &stream));
    weir_buffer body = {0};
    put_definition(&body, stream->definition);
    return weir_reply(request, status, "application/json", &body);
}

weir_status weir_handle_get(weir_request *request)
{
    return reply_definition(request, MHD_HTTP_OK);
}

weir_status weir_handle_list(weir_request *request)
{
    const weir_streams all = weir_catalog_list(&weir_request_engine(request)->catalog);
    weir_buffer body = {0};
    WEIR_EACH (stream, &all) {
        const weir_definition *definition = (*stream)->definition;
        if (definition && definition->kind == kind_of(request)) put_definition(&body, definition);
    }
    free(all.items);
    return weir_reply(request, MHD_HTTP_OK, weir_format_media_type(WEIR_NDJSON), &body);
}

weir_status weir_handle_plan(weir_request *request)
{
    weir_stream *stream;
    WEIR_TRY(find(request, &stream));
    weir_buffer body = {0};
    weir_put_char(&body, '{');
    weir_put_json_text_field(&body, "indexed_by",
                             weir_slice_of(weir_index_entry_describe(stream->entries[0])));
    weir_put_json_count_field(&body, "events", stream->counters[WEIR_COUNT_EVENTS]);
    weir_put_text(&body, "}\n");
    return weir_reply(request, MHD_HTTP_OK, "application/json", &body);
}

/* Compiles a definition, which is named by the route or else by its own `name`, into the entry. */
static weir_status add_to_entry(weir_request *request, weir_tree *tree, weir_entry *entry)
{
    weir_error *error = &request->error;
    const bool is_routed = request->segment_count > 1;
    WEIR_TRY(weir_tree_check_map(tree, error));
    const weir_tree *name = weir_tree_detach(tree, "name");
    tree->name = is_routed ? request->segments[1] : (weir_slice){0};
    tree->name_position = name ? name->position : WEIR_NOWHERE;
    if (!name && !is_routed) {
        return weir_tree_fail(tree, error, "each subscription needs its `name`");
    }
    if (name && is_routed && !weir_slice_equal(name->text, tree->name)) {
        return weir_tree_fail(name, error, "`name` differs from the name in the route");
    }
    WEIR_TRY(weir_tree_text(name, &tree->name, error));
    weir_definition *definition;
    WEIR_TRY(weir_definition_compile(kind_of(request), tree, request->server->options.prefixes,
                                     &definition, error));
    WEIR_PUSH(&entry->define.definitions, definition);
    return WEIR_OK;
}

/* Applies the entry if `status` is good so far, and frees it either way. */
static weir_status finish_entry(weir_request *request, weir_entry *entry, weir_status status)
{
    if (status == WEIR_OK) status = weir_request_apply(request, entry, NULL);
    weir_definitions_free(&entry->define.definitions);
    return status;
}

weir_status weir_handle_put(weir_request *request)
{
    const bool existed =
        weir_catalog_find(&weir_request_engine(request)->catalog, request->segments[1]);
    weir_tree *tree;
    WEIR_TRY(weir_yaml_parse(&request->arena, weir_buffer_slice(&request->body), &tree,
                             &request->error));
    weir_entry entry = {.kind = WEIR_ENTRY_DEFINE, .define = {.is_config = false}};
    WEIR_TRY(finish_entry(request, &entry, add_to_entry(request, tree, &entry)));
    return reply_definition(request, existed ? MHD_HTTP_OK : MHD_HTTP_CREATED);
}

static weir_status add_all_to_entry(weir_request *request, weir_entry *entry)
{
    weir_reading reading = {.arena = &request->arena,
                            .limits = &weir_request_engine(request)->limits,
                            .error = &request->error};
    weir_json_parser parser;
    WEIR_TRY(weir_json_start(&parser, &reading, weir_buffer_slice(&request->body),
                             (weir_position){1, 1}));
    do {
        weir_tree *tree;
        WEIR_TRY(weir_json_next(&parser, &tree));
        WEIR_TRY(add_to_entry(request, tree, entry));
    } while (weir_json_peek(&parser) >= 0);
    return WEIR_OK;
}

weir_status weir_handle_post_many(weir_request *request)
{
    weir_entry entry = {.kind = WEIR_ENTRY_DEFINE, .define = {.is_config = false}};
    const weir_status status = add_all_to_entry(request, &entry);
    const size_t count = entry.define.definitions.count;
    WEIR_TRY(finish_entry(request, &entry, status));
    weir_buffer body = {0};
    weir_put_format(&body, "{\"accepted\":%zu}\n", count);
    return weir_reply(request, MHD_HTTP_OK, "application/json", &body);
}

weir_status weir_handle_delete(weir_request *request)
{
    weir_stream *stream;
    WEIR_TRY(find(request, &stream));
    const weir_stream_id id = stream->id;
    WEIR_TRY(weir_request_apply(
        request, &(weir_entry){.kind = WEIR_ENTRY_REMOVE, .removed = request->segments[1]}, NULL));
    weir_feeds_wake(request->server, id);
    return weir_reply(request, MHD_HTTP_NO_CONTENT, NULL, NULL);
}
