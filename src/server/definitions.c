/* The routes that list, make and remove streams, subscriptions and reasoners. */
#include <stdio.h>

#include "engine/advice.h"
#include "engine/plan.h"
#include "server/clustering.h"
#include "server/forks.h"
#include "server/guards.h"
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

void weir_put_definition(weir_buffer *out, weir_slice name, weir_slice fields)
{
    weir_put_char(out, '{');
    weir_put_json_text_field(out, "name", name);
    if (!weir_slice_is(fields, "{}")) weir_put_char(out, ',');
    weir_put(out, weir_slice_after(fields, 1));
    weir_put_char(out, '\n');
}

static weir_gazetteer gazetteer_for(weir_request *request)
{
    return weir_catalog_gazetteer(&weir_request_engine(request)->catalog, &request->arena);
}

void weir_print_warnings(weir_server *server)
{
    enum { DEFINITIONS_MAX = 10000 }; /* With more, this would hold up publishing. */
    const weir_catalog *catalog = &server->options.store->engine->catalog;
    const size_t mark = catalog->census.names.count + catalog->fences.unreadable_count + 1;
    if (mark == server->warning_mark || catalog->by_name.count > DEFINITIONS_MAX) return;
    server->warning_mark = mark;
    weir_arena arena = {0};
    const weir_slices warnings = weir_config_warnings(&arena, catalog);
    WEIR_EACH (warning, &warnings) {
        if (server->warnings.count == DEFINITIONS_MAX ||
            weir_table_find_named(&server->warnings, *warning)) {
            continue;
        }
        weir_table_create_named(&server->warnings, *warning, sizeof *warning);
        fprintf(stderr, "weir: warning: %s\n", warning->data);
    }
    weir_arena_free(&arena);
}

static weir_status reply_definition(weir_request *request, unsigned status)
{
    weir_stream *stream;
    WEIR_TRY(find(request, &stream));
    weir_buffer body = {0};
    weir_put_definition(&body, stream->name, stream->definition->text);
    if (stream->definition->kind == WEIR_SUBSCRIPTION && weir_slice_is(request->method, "PUT") &&
        weir_token_may_all(request->token, WEIR_TO_READ)) {
        body.length -= strlen("}\n");
        weir_gazetteer gazetteer = gazetteer_for(request);
        const weir_slices warnings = weir_subscription_warnings(
            &gazetteer, &weir_request_engine(request)->catalog, stream->definition);
        weir_put_warnings(&body, &warnings);
        weir_put_text(&body, "}\n");
    }
    return weir_reply(request, status, "application/json", &body);
}

weir_status weir_handle_get(weir_request *request)
{
    WEIR_TRY(reply_definition(request, MHD_HTTP_OK));
    weir_advertise_stream(request);
    return WEIR_OK;
}

weir_status weir_handle_list(weir_request *request)
{
    const weir_streams all = weir_catalog_list(&weir_request_engine(request)->catalog);
    weir_buffer body = {0};
    WEIR_EACH (stream, &all) {
        const weir_definition *definition = (*stream)->definition;
        if (definition && definition->kind == kind_of(request) &&
            weir_token_may(request->token, WEIR_TO_READ, definition->name)) {
            weir_put_definition(&body, definition->name, definition->text);
        }
    }
    free(all.items);
    return weir_reply(request, MHD_HTTP_OK, weir_format_media_type(WEIR_NDJSON), &body);
}

weir_status weir_handle_plan(weir_request *request)
{
    weir_stream *stream;
    WEIR_TRY(find(request, &stream));
    WEIR_TRY(weir_hub_load(request->server->hub, &request->error));
    const bool tells_all = weir_token_may_all(request->token, WEIR_TO_READ);
    weir_buffer body = {0};
    weir_put_char(&body, '{');
    weir_put_plan(&body, &request->arena, &weir_request_engine(request)->catalog, stream,
                  tells_all);
    if (tells_all && weir_definition_is_network(stream->definition)) {
        weir_put_forwarding(&body, weir_hub_network(request->server->hub), stream);
    }
    weir_put_text(&body, "}\n");
    return weir_reply(request, MHD_HTTP_OK, "application/json", &body);
}

weir_status weir_request_name_definition(weir_request *request, weir_tree *tree)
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
    return weir_tree_text(name, &tree->name, error);
}

static weir_status add_to_entry(weir_request *request, weir_tree *tree, weir_entry *entry)
{
    weir_error *error = &request->error;
    WEIR_TRY(weir_request_name_definition(request, tree));
    weir_definition *definition;
    WEIR_TRY(weir_definition_compile(kind_of(request), tree, request->settings->prefixes,
                                     &definition, error));
    WEIR_PUSH(&entry->define.definitions, definition);
    return weir_check_definer(request, definition);
}

static weir_status check_names(weir_request *request, const weir_entry *entry)
{
    weir_gazetteer gazetteer = gazetteer_for(request);
    WEIR_EACH (definition, &entry->define.definitions) {
        WEIR_TRY(weir_check_target_names(&gazetteer, *definition, &request->error));
    }
    return WEIR_OK;
}

/* Applies the entry if `status` is good so far, and frees it either way. */
static weir_status finish_entry(weir_request *request, weir_entry *entry, weir_status status)
{
    if (status == WEIR_OK) status = check_names(request, entry);
    if (status == WEIR_OK) status = weir_request_apply(request, entry, NULL);
    weir_definitions_free(&entry->define.definitions);
    return status;
}

static weir_status answer_dry_run(weir_request *request, const weir_inquiry *inquiry)
{
    weir_tree *tree;
    weir_entry entry = {.kind = WEIR_ENTRY_DEFINE, .define = {.is_config = false}};
    WEIR_TRY(weir_yaml_parse(&request->arena, request->text, &tree, &request->error));
    WEIR_TRY(add_to_entry(request, tree, &entry));
    WEIR_TRY(check_names(request, &entry));
    return weir_dry_run(inquiry, &(weir_proposal){.defining = entry.define,
                                                  .limits = weir_request_engine(request)->limits,
                                                  .now = weir_wall_clock()});
}

weir_status weir_handle_put_subscription(weir_request *request)
{
    bool is_dry;
    WEIR_TRY(weir_request_switch(request, "dry_run", &is_dry));
    if (is_dry) WEIR_TRY(weir_for_readers_of_all(request));
    if (is_dry) {
        WEIR_TRY(weir_refuse_in_cluster(request, "dry runs, which need the past in one log"));
    }
    return is_dry ? weir_fork_submit(request, answer_dry_run, false) : weir_handle_put(request);
}

weir_status weir_handle_put(weir_request *request)
{
    const bool existed =
        weir_catalog_find(&weir_request_engine(request)->catalog, request->segments[1]);
    weir_tree *tree;
    WEIR_TRY(weir_yaml_parse(&request->arena, request->text, &tree, &request->error));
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
    WEIR_TRY(weir_json_start(&parser, &reading, request->text, (weir_position){1, 1}));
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
    WEIR_TRY(weir_check_unconnected(request, stream->name));
    const weir_stream_id id = stream->id;
    const bool may_have_watchers =
        weir_stream_may_have_watchers(&weir_request_engine(request)->catalog, stream);
    WEIR_TRY(weir_request_apply(
        request, &(weir_entry){.kind = WEIR_ENTRY_REMOVE, .removed = request->segments[1]}, NULL));
    weir_feeds_wake(request->server, id);
    if (may_have_watchers) weir_feeds_wake_all(request->server, false);
    return weir_reply(request, MHD_HTTP_NO_CONTENT, NULL, NULL);
}

weir_status weir_handle_prefixes(weir_request *request)
{
    weir_buffer body = {0};
    weir_put_char(&body, '{');
    WEIR_EACH (prefix, &request->settings->prefixes->all) {
        weir_put_json_name(&body, (*prefix)->name);
        weir_put_json_string(&body, (*prefix)->iri);
    }
    weir_put_text(&body, "}\n");
    return weir_reply(request, MHD_HTTP_OK, "application/json", &body);
}
