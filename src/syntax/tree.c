#include "syntax/tree.h"

#include <inttypes.h>

#include "base/table.h"
#include "base/text.h"
#include "syntax/json.h"

weir_tree *weir_tree_get(const weir_tree *map, const char *name)
{
    WEIR_EACH_CHILD (field, map) {
        if (weir_slice_is(field->name, name)) return field;
    }
    return NULL;
}

weir_tree *weir_tree_detach(weir_tree *map, const char *name)
{
    for (weir_tree **link = &map->first; *link; link = &(*link)->next) {
        weir_tree *field = *link;
        if (!weir_slice_is(field->name, name)) continue;
        *link = field->next;
        return field;
    }
    return NULL;
}

/* The parsers bound a tree's depth, and so this recursion. */
bool weir_tree_drop_repeats(weir_tree *tree, void (*dropped)(void *context, weir_slice name),
                            void *context)
{
    weir_table firsts = {0};
    bool has_dropped = false;
    const bool may_repeat = tree->kind == WEIR_TREE_MAP && tree->first && tree->first->next;
    for (weir_tree **link = &tree->first; *link;) {
        weir_tree *field = *link;
        weir_tree *same = may_repeat ? weir_table_find_named(&firsts, field->name) : NULL;
        if (field->first) has_dropped |= weir_tree_drop_repeats(field, dropped, context);
        if (!same) {
            if (may_repeat) weir_table_add_named(&firsts, field);
            link = &field->next;
            continue;
        }
        if (dropped && !weir_slice_equal(same->text, field->text)) dropped(context, field->name);
        *link = field->next;
        field->next = same->next;
        *same = *field;
        has_dropped = true;
    }
    weir_table_free(&firsts);
    return has_dropped;
}

int weir_tree_compare_names(const void *a, const void *b)
{
    return weir_slice_compare((*(weir_tree *const *)a)->name, (*(weir_tree *const *)b)->name);
}

/* The parsers bound a tree's depth, and so this recursion. */
void weir_put_tree_as(weir_buffer *out, const weir_tree *tree, const weir_json_style *style)
{
    if (tree->kind < WEIR_TREE_LIST) {
        if (tree->kind == WEIR_TREE_STRING) {
            weir_put_json_string(out, tree->text);
        } else if (tree->kind == WEIR_TREE_NUMBER) {
            style->put_number(out, tree->text);
        } else {
            weir_put(out, tree->kind == WEIR_TREE_NULL ? WEIR_SLICE("null") : tree->text);
        }
        return;
    }
    const bool is_map = tree->kind == WEIR_TREE_MAP;
    weir_trees children = {0};
    WEIR_EACH_CHILD (child, tree) WEIR_PUSH(&children, child);
    if (is_map) WEIR_SORT(&children, style->compare_fields);
    weir_put_char(out, is_map ? '{' : '[');
    WEIR_EACH (child, &children) {
        if (is_map) {
            weir_put_json_name(out, (*child)->name);
        } else {
            weir_put_json_comma(out);
        }
        weir_put_tree_as(out, *child, style);
    }
    weir_put_char(out, is_map ? '}' : ']');
    free(children.items);
}

void weir_put_tree(weir_buffer *out, const weir_tree *tree)
{
    weir_put_tree_as(out, tree, &(weir_json_style){weir_tree_compare_names, weir_put});
}

weir_status weir_tree_locate(const weir_tree *scalar, weir_status status, weir_error *error)
{
    if (status == WEIR_OK) return status;
    const weir_position inner = error->position;
    const weir_position start = scalar->text_position;
    error->file = scalar->file;
    if (inner.line == 0) {
        error->position = scalar->position;
    } else if (inner.line == 1 || scalar->file || start.line > scalar->position.line) {
        error->position =
            (weir_position){start.line + inner.line - 1, start.column + inner.column - 1};
    } else { /* Its line breaks were written as escapes, so the document has no such line. */
        error->position = scalar->position;
        weir_error_prefix(error, "line %u, column %u of `%.*s`", inner.line, inner.column,
                          WEIR_SHOW(scalar->name));
    }
    return status;
}

static weir_status expected(const weir_tree *field, const char *what, weir_error *error)
{
    if (field->name.length == 0) return weir_tree_fail(field, error, "expected %s", what);
    return weir_tree_fail(field, error, "`%.*s` must be %s", WEIR_SHOW(field->name), what);
}

weir_status weir_tree_check_map(const weir_tree *tree, weir_error *error)
{
    if (!tree || tree->kind == WEIR_TREE_NULL) return WEIR_OK;
    if (tree->kind != WEIR_TREE_MAP) return expected(tree, "a map, as in {name: value}", error);
    weir_table seen = {0};
    weir_tree *field = tree->first;
    for (; field && !weir_table_find_named(&seen, field->name); field = field->next) {
        weir_table_add_named(&seen, field);
    }
    weir_table_free(&seen);
    if (!field) return WEIR_OK;
    return weir_fail_at(error, field->name_position, WEIR_BAD_INPUT,
                        "`%.*s` is given twice; keep one", WEIR_SHOW(field->name));
}

/* The place of `suggestion->typed` among the words, or -1. */
static int find_word(const char *words, weir_suggestion *suggestion)
{
    weir_slice rest = weir_slice_of(words);
    for (int index = 0; rest.length; index++) {
        const weir_slice word = weir_slice_split(&rest, ' ');
        if (weir_slice_equal(word, suggestion->typed)) return index;
    }
    return -1;
}

static const char *suggest(const char *words, weir_suggestion *suggestion)
{
    for (weir_slice rest = weir_slice_of(words); rest.length;) {
        weir_suggestion_offer(suggestion, weir_slice_split(&rest, ' '));
    }
    return weir_suggestion_phrase(suggestion);
}

weir_status weir_tree_check_fields(const weir_tree *tree, const char *known, weir_error *error)
{
    WEIR_TRY(weir_tree_check_map(tree, error));
    WEIR_EACH_CHILD (field, tree) {
        weir_suggestion suggestion = {.typed = field->name};
        if (find_word(known, &suggestion) >= 0) continue;
        const char *phrase = suggest(known, &suggestion);
        return weir_fail_at(error, field->name_position, WEIR_BAD_INPUT, "unknown field `%.*s`%s%s",
                            WEIR_SHOW(field->name),
                            *phrase ? phrase : "; the fields here are: ", *phrase ? "" : known);
    }
    return WEIR_OK;
}

weir_status weir_tree_text(const weir_tree *field, weir_slice *text, weir_error *error)
{
    if (!field) return WEIR_OK;
    if (field->kind >= WEIR_TREE_LIST) return expected(field, "text; put it in quotes", error);
    if (field->kind == WEIR_TREE_NULL) return expected(field, "given a value", error);
    *text = field->text;
    return WEIR_OK;
}

weir_status weir_tree_boolean(const weir_tree *field, bool *value, weir_error *error)
{
    if (!field) return WEIR_OK;
    if (field->kind != WEIR_TREE_BOOLEAN) return expected(field, "true or false", error);
    *value = weir_slice_is(field->text, "true");
    return WEIR_OK;
}

weir_status weir_tree_duration(const weir_tree *field, weir_time *duration, weir_error *error)
{
    if (!field || (weir_duration_parse(field->text, duration) && *duration > 0)) return WEIR_OK;
    return expected(
        field,
        "a duration above zero and up to 1,000 years, such as 500ms, 90s, 5m, 2h, 7d or PT5M",
        error);
}

weir_status weir_tree_count(const weir_tree *field, uint64_t greatest, uint64_t *count,
                            weir_error *error)
{
    static const char *const units[][3] = {
        {"", "B", "B"},     {"K", "KB", "KiB"}, {"M", "MB", "MiB"},
        {"G", "GB", "GiB"}, {"T", "TB", "TiB"},
    };
    if (!field) return WEIR_OK;
    const weir_slice digits = weir_slice_digits(field->text);
    const weir_slice unit = weir_slice_trim(weir_slice_after(field->text, digits.length));
    for (size_t i = 0; i < 3 * WEIR_COUNT(units); i++) {
        const size_t shift = 10 * (i / 3);
        if (weir_slice_is_folded(unit, units[i / 3][i % 3]) && weir_slice_to_count(digits, count) &&
            *count >= 1 && *count <= greatest >> shift && !weir_slice_is(unit, "m")) {
            *count <<= shift;
            return WEIR_OK;
        }
    }
    return weir_tree_fail(field, error, "`%.*s` must be a whole number from 1 to %" PRIu64,
                          WEIR_SHOW(field->name), greatest);
}

weir_status weir_tree_choice(const weir_tree *field, const char *choices, unsigned *index,
                             weir_error *error)
{
    if (!field) return WEIR_OK;
    weir_suggestion suggestion = {.typed = field->text};
    const int found = find_word(choices, &suggestion);
    if (found < 0) {
        return weir_tree_fail(field, error, "`%.*s` must be one of: %s%s", WEIR_SHOW(field->name),
                              choices, suggest(choices, &suggestion));
    }
    *index = (unsigned)found;
    return WEIR_OK;
}

weir_status weir_tree_scalars(weir_arena *arena, weir_tree *field, weir_trees *scalars,
                              weir_error *error)
{
    weir_slice text;
    if (!field) return WEIR_OK;
    if (field->kind != WEIR_TREE_LIST) {
        WEIR_ARENA_PUSH(arena, scalars, field);
        return weir_tree_text(field, &text, error);
    }
    WEIR_EACH_CHILD (item, field) {
        item->name = field->name;
        WEIR_TRY(weir_tree_text(item, &text, error));
        WEIR_ARENA_PUSH(arena, scalars, item);
    }
    return field->first ? WEIR_OK : expected(field, "a value, or a list of at least one", error);
}
