#include "engine/definition.h"

#include "base/text.h"
#include "engine/fields.h"
#include "syntax/json.h"

enum { NAME_LENGTH_MAX = 128, TRIAL_ROOM = 16 << 10 };

const char *weir_kind_name(weir_kind kind)
{
    return kind == WEIR_STREAM ? "stream" : kind == WEIR_REASONER ? "reasoner" : "subscription";
}

const char *weir_kind_plural(weir_kind kind)
{
    return kind == WEIR_STREAM ? "streams" : kind == WEIR_REASONER ? "reasoners" : "subscriptions";
}

weir_kind weir_kind_of_plural(weir_slice word)
{
    weir_kind kind = 0;
    while (kind < WEIR_KIND_COUNT && !weir_slice_is(word, weir_kind_plural(kind))) kind++;
    return kind;
}

weir_status weir_check_name(const weir_tree *tree, weir_error *error)
{
    const weir_slice name = tree->name;
    bool is_valid = name.length > 0 && name.length <= NAME_LENGTH_MAX;
    for (size_t i = 0; i < name.length && is_valid; i++) {
        is_valid =
            weir_is_alphanumeric(name.data[i]) || weir_is_one_of(name.data[i], i ? "_-." : "_");
    }
    if (is_valid) return WEIR_OK;
    return weir_fail_at(error, tree->name_position, WEIR_BAD_INPUT,
                        "`%.*s` cannot be a name; use up to %d letters, digits, `_`, `-` and `.`",
                        WEIR_SHOW(name), NAME_LENGTH_MAX);
}

static weir_status read_sources(weir_fields *fields)
{
    weir_definition *definition = fields->definition;
    weir_tree *from = weir_tree_get(fields->tree, "from");
    if (!from) {
        return weir_tree_fail(fields->tree, fields->error,
                              "the %s `%s` needs `from`: the stream to read",
                              weir_kind_name(definition->kind), definition->name.data);
    }
    weir_trees names = {0};
    WEIR_TRY(weir_tree_scalars(fields->scratch, from, &names, fields->error));
    definition->from.items =
        weir_arena_allocate(&definition->arena, names.count * sizeof(weir_source_name));
    definition->from.capacity = names.count;
    WEIR_EACH (name, &names) {
        if (weir_name_is_own((*name)->text)) {
            return weir_tree_fail(*name, fields->error,
                                  "no stream that can be read has a `:` in its name; for other "
                                  "brokers' events, give a subscription `scope: network`");
        }
        WEIR_ARENA_PUSH(&definition->arena, &definition->from,
                        (weir_source_name){weir_arena_copy(&definition->arena, (*name)->text),
                                           (*name)->position});
    }
    for (size_t i = 0; weir_definition_is_network(definition) && i < names.count; i++) {
        const weir_source_name own = definition->from.items[i];
        WEIR_ARENA_PUSH(&definition->arena, &definition->from,
                        (weir_source_name){weir_arena_format(&definition->arena,
                                                             "%s" WEIR_FROM_NETWORK, own.name.data),
                                           own.position});
    }
    return WEIR_OK;
}

static void record_meaning(const weir_fields *fields)
{
    weir_definition *definition = fields->definition;
    weir_buffer text = {.arena = fields->scratch};
    weir_put_tree(&text, fields->tree->first ? fields->tree : &(weir_tree){.kind = WEIR_TREE_MAP});
    definition->text = weir_arena_copy(&definition->arena, weir_buffer_slice(&text));

    weir_tree used = {.kind = WEIR_TREE_MAP};
    WEIR_EACH (prefix, &fields->prefixes->all) {
        const weir_tree field = {.kind = WEIR_TREE_STRING,
                                 .name = (*prefix)->name,
                                 .text = (*prefix)->iri,
                                 .next = used.first};
        used.first = weir_arena_duplicate(fields->scratch, &field, sizeof field);
    }
    text.length = 0;
    weir_put_tree(&text, &used);
    definition->prefixes = weir_arena_copy(&definition->arena, weir_buffer_slice(&text));
}

static weir_status read_fields(weir_fields *fields)
{
    const weir_kind kind = fields->definition->kind;
    WEIR_TRY(kind == WEIR_STREAM     ? weir_read_stream_fields(fields)
             : kind == WEIR_REASONER ? weir_read_reasoner_fields(fields)
                                     : weir_read_subscription_fields(fields));
    if (kind != WEIR_STREAM && !weir_definition_query(fields->definition)) {
        WEIR_TRY(read_sources(fields));
    }
    record_meaning(fields);
    return WEIR_OK;
}

static weir_status compile(weir_kind kind, const weir_tree *tree, weir_prefixes *prefixes,
                           size_t room, weir_definition **result, weir_error *error)
{
    weir_arena arena = {0};
    weir_arena_extend(&arena, room);
    weir_definition *definition = WEIR_ARENA_NEW(&arena, weir_definition);
    definition->name = weir_arena_copy(&arena, tree->name);
    definition->arena = arena;
    definition->kind = kind;
    definition->position = tree->name_position;

    weir_arena scratch = {0};
    weir_prefixes used = {.arena = &scratch, .outer = prefixes};
    const weir_status status =
        read_fields(&(weir_fields){definition, tree, &used, &scratch, error});
    weir_arena_free(&scratch);
    if (status == WEIR_OK) {
        *result = definition;
    } else {
        weir_definition_free(definition);
    }
    return status;
}

/* There may be a million, so one that proves small is made again, in a block of just its size. */
weir_status weir_definition_compile(weir_kind kind, const weir_tree *tree, weir_prefixes *prefixes,
                                    weir_definition **result, weir_error *error)
{
    *result = NULL;
    WEIR_TRY(weir_check_name(tree, error));
    if (weir_name_is_reserved(tree->name)) {
        return weir_fail_at(error, tree->name_position, WEIR_CONFLICT,
                            "the name `%.*s` is weir's own; choose another", WEIR_SHOW(tree->name));
    }
    WEIR_TRY(compile(kind, tree, prefixes, TRIAL_ROOM, result, error));
    if (kind != WEIR_SUBSCRIPTION || weir_arena_size(&(*result)->arena) > TRIAL_ROOM) {
        return WEIR_OK;
    }
    const size_t size = TRIAL_ROOM - (*result)->arena.room;
    weir_definition_free(*result);
    *result = NULL;
    return compile(kind, tree, prefixes, size + 1, result, error);
}

weir_status weir_definition_plain_stream(weir_slice name, weir_definition **result,
                                         weir_error *error)
{
    return weir_definition_compile(WEIR_STREAM, &(weir_tree){.name = name}, NULL, result, error);
}

weir_status weir_definition_implied(weir_slice name, weir_definition **result, weir_error *error)
{
    weir_tree state = {
        .name = WEIR_SLICE("state"), .text = WEIR_SLICE("none"), .kind = WEIR_TREE_STRING};
    const weir_tree fields = {.name = name, .first = &state, .kind = WEIR_TREE_MAP};
    *result = NULL;
    WEIR_TRY(weir_check_name(&fields, error));
    return compile(WEIR_STREAM, &fields, NULL, TRIAL_ROOM, result, error);
}

weir_definition *weir_definition_own(weir_slice name, weir_state_mode state)
{
    static const char *const words[] = {"replace", "merge", "all", "none", NULL};
    weir_tree field = {
        .name = WEIR_SLICE("state"), .text = weir_slice_of(words[state]), .kind = WEIR_TREE_STRING};
    weir_definition *definition = NULL;
    compile(
        WEIR_STREAM,
        &(weir_tree){.name = name, .first = words[state] ? &field : NULL, .kind = WEIR_TREE_MAP},
        NULL, TRIAL_ROOM, &definition, &(weir_error){0});
    return definition;
}

uint64_t weir_definition_verdict(const weir_definition *definition)
{
    if (!weir_definition_is_network(definition) || weir_definition_monitor(definition) ||
        !weir_filter_reads_knowledge(definition->filter)) {
        return 0;
    }
    return weir_checksum(definition->prefixes, definition->output->verdict) | 1;
}

bool weir_definition_reads(const weir_definition *definition, weir_slice stream)
{
    WEIR_EACH (source, &definition->from) {
        if (weir_slice_equal(source->name, stream)) return true;
    }
    return false;
}

void weir_definition_free(weir_definition *definition)
{
    if (!definition) return;
    const weir_targets *areas = weir_definition_areas(definition);
    for (size_t i = 0; areas && i < areas->count; i++) weir_geometry_free(areas->items[i].geometry);
    weir_arena arena = definition->arena;
    weir_arena_free(&arena);
}

void weir_definitions_free(weir_definitions *definitions)
{
    WEIR_EACH (definition, definitions) weir_definition_free(*definition);
    free(definitions->items);
    *definitions = (weir_definitions){0};
}

weir_tree *weir_stored_tree(weir_arena *arena, weir_slice json)
{
    weir_reading reading = {
        .arena = arena, .limits = &WEIR_DOCUMENT_LIMITS, .error = &(weir_error){0}};
    weir_tree *tree;
    return weir_json_parse(&reading, json, &tree) == WEIR_OK ? tree : NULL;
}

bool weir_definition_equal(const weir_definition *a, const weir_definition *b)
{
    return a->kind == b->kind && weir_slice_equal(a->text, b->text) &&
           weir_slice_equal(a->prefixes, b->prefixes);
}

void weir_encode_definition(weir_buffer *out, const weir_definition *definition)
{
    weir_encode_count(out, definition->kind);
    weir_encode_bytes(out, definition->name);
    weir_encode_bytes(out, definition->text);
    weir_encode_bytes(out, definition->prefixes);
}

static weir_status decode(weir_decoder *in, weir_arena *scratch, weir_definition **result,
                          weir_error *error)
{
    const uint64_t kind = weir_decode_count(in);
    const weir_slice name = weir_decode_bytes(in);
    weir_reading reading = {.arena = scratch, .limits = &WEIR_DOCUMENT_LIMITS, .error = error};
    weir_tree *fields;
    weir_tree *declared;
    WEIR_TRY(weir_json_parse(&reading, weir_decode_bytes(in), &fields));
    WEIR_TRY(weir_json_parse(&reading, weir_decode_bytes(in), &declared));
    if (kind >= WEIR_KIND_COUNT) return weir_fail(error, WEIR_DAMAGED, "unknown kind");
    if (weir_slice_is(name, WEIR_DEAD_LETTERS)) return weir_definition_implied(name, result, error);
    weir_prefixes prefixes = {.arena = scratch};
    WEIR_EACH_CHILD (prefix, declared) weir_prefixes_set(&prefixes, prefix->name, prefix->text);
    fields->name = name;
    if (kind == WEIR_STREAM && weir_name_is_own(name)) {
        return compile(WEIR_STREAM, fields, &prefixes, TRIAL_ROOM, result, error);
    }
    return weir_definition_compile((weir_kind)kind, fields, &prefixes, result, error);
}

weir_status weir_decode_definition(weir_decoder *in, weir_definition **result, weir_error *error)
{
    weir_arena scratch = {0};
    *result = NULL;
    const weir_status status = decode(in, &scratch, result, error);
    weir_arena_free(&scratch);
    if (status == WEIR_OK) return status;
    weir_error_prefix(error, "a stored definition cannot be read");
    error->position = WEIR_NOWHERE;
    return error->status = WEIR_DAMAGED;
}

weir_status weir_definition_copy(const weir_definition *definition, weir_definition **result,
                                 weir_error *error)
{
    weir_buffer bytes = {0};
    weir_encode_definition(&bytes, definition);
    const weir_status status =
        weir_decode_definition(&(weir_decoder){.rest = weir_buffer_slice(&bytes)}, result, error);
    weir_buffer_free(&bytes);
    return status;
}
