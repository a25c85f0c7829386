/* The parser bounds the recursion. */
#include "syntax/json.h"

static void put_member(weir_buffer *out, const weir_tree *field)
{
    weir_put_json_name(out, field->name);
    if (field->kind == WEIR_TREE_STRING) {
        weir_put_json_string(out, field->text);
    } else {
        weir_put(out, field->text);
    }
}

static void put_merged(weir_buffer *out, const weir_tree *old, const weir_tree *new)
{
    weir_table changes = {.arena = out->arena};
    WEIR_EACH_CHILD (field, new) weir_table_add_named(&changes, field);
    weir_put_char(out, '{');
    WEIR_EACH_CHILD (field, old) {
        weir_tree *change = weir_table_find_named(&changes, field->name);
        if (change) change->is_used = true;
        if (change && change->kind == WEIR_TREE_MAP && field->kind == WEIR_TREE_MAP) {
            weir_put_json_name(out, field->name);
            put_merged(out, field, change);
        } else if ((change ? change : field)->kind != WEIR_TREE_NULL) {
            put_member(out, change ? change : field);
        }
    }
    WEIR_EACH_CHILD (field, new) {
        if (!field->is_used && field->kind != WEIR_TREE_NULL) put_member(out, field);
    }
    weir_put_char(out, '}');
}

weir_slice weir_json_merge(weir_arena *arena, weir_slice old, weir_slice new)
{
    weir_reading reading = {
        .arena = arena, .limits = &WEIR_DOCUMENT_LIMITS, .error = &(weir_error){0}};
    const weir_slice texts[] = {old, new};
    weir_tree *trees[2];
    for (size_t i = 0; i < WEIR_COUNT(trees); i++) {
        if (!texts[i].length || weir_json_parse(&reading, texts[i], &trees[i]) != WEIR_OK ||
            trees[i]->kind != WEIR_TREE_MAP) {
            return (weir_slice){0};
        }
        weir_tree_drop_repeats(trees[i], NULL, NULL);
    }
    weir_buffer merged = {.arena = arena};
    weir_buffer_reserve(&merged, old.length + new.length);
    put_merged(&merged, trees[0], trees[1]);
    return weir_buffer_slice(&merged);
}
