#include "engine/definition.h"

#include "base/text.h"
#include "engine/fields.h"
#include "syntax/json.h"

enum { NAME_LENGTH_MAX = 128 };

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

/* Names go into routes, metrics and IRIs, and are kept to what needs no escape in any of them. */
static weir_status check_name(const weir_tree *tree, weir_error *error)
{
    const weir_slice name = tree->name;
    bool is_valid = name.length > 0 && name.length <= NAME_LENGTH_MAX;
    for (size_t i = 0; i < name.length && is_valid; i++) {
        is_valid =
            weir_is_alphanumeric(name.data[i]) || weir_is_one_of(name.data[i], i ? "_-." : "_");
    }
    if (!is_valid) {
        return weir_fail_at(
            error, tree->name_position, WEIR_BAD_INPUT,
            "`%.*s` cannot be a name; use up to %d letters, digits, `_`, `-` and `.`",
            WEIR_SHOW(name), NAME_LENGTH_MAX);
    }
    if (!weir_slice_is(name, WEIR_REJECTS) && !weir_slice_is(name, "dead-letters")) return WEIR_OK;
    return weir_fail_at(error, tree->name_position, WEIR_CONFLICT,
                        "the name `%.*s` is weir's own; choose another", WEIR_SHOW(name));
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
    WEIR_EACH (name, &names) {
        WEIR_ARENA_PUSH(&definition->arena, &definition->from,
                        (weir_source_name){weir_arena_copy(&definition->arena, (*name)->text),
                                           (*name)->position});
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
    if (kind != WEIR_STREAM) WEIR_TRY(read_sources(fields));
    record_meaning(fields);
    return WEIR_OK;
}

weir_status weir_definition_compile(weir_kind kind, const weir_tree *tree, weir_prefixes *prefixes,
                                    weir_definition **result, weir_error *error)
{
    *result = NULL;
    WEIR_TRY(check_name(tree, error));
    weir_definition *definition = WEIR_NEW(weir_definition);
    definition->name = weir_arena_copy(&definition->arena, tree->name);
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

weir_status weir_definition_plain_stream(weir_slice name, weir_definition **result,
                                         weir_error *error)
{
    return weir_definition_compile(WEIR_STREAM, &(weir_tree){.name = name}, NULL, result, error);
}

void weir_definition_free(weir_definition *definition)
{
    if (!definition) return;
    weir_arena_free(&definition->arena);
    free(definition);
}

void weir_definitions_free(weir_definitions *definitions)
{
    WEIR_EACH (definition, definitions) weir_definition_free(*definition);
    free(definitions->items);
    *definitions = (weir_definitions){0};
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
    weir_prefixes prefixes = {.arena = scratch};
    WEIR_EACH_CHILD (prefix, declared) weir_prefixes_set(&prefixes, prefix->name, prefix->text);
    fields->name = name;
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
