#include "query/shape.h"

#include <assert.h>

#include "query/result_writer.h"
#include "syntax/json.h"

typedef enum { JSON_TEXT, VALUE, TEXT_OF_VALUE, REPEAT, COMMA } piece_kind;

typedef struct {
    piece_kind kind;
    weir_slice text;
    weir_variable column;
    const weir_shape_template *item;
} piece;

/* The whole, or an item of an array. The readers of trees bound their depth, and so the recursions.
 */
struct weir_shape_template {
    WEIR_VECTOR(piece) pieces;
    weir_variables columns; /* Those that it uses outside its own items. */
    bool has_items;
    /* For an item that has variables and no items: the columns that only the other such use. */
    bool is_leaf;
    weir_variables rival_columns;
};

typedef struct {
    weir_arena *arena;
    const weir_slices *names;
    weir_error *error;
    WEIR_VECTOR(weir_shape_template *) leaves;
} compiler;

static void add_text(compiler *self, weir_shape_template *into, weir_slice text)
{
    WEIR_ARENA_PUSH(self->arena, &into->pieces, (piece){.kind = JSON_TEXT, .text = text});
}

static void add_string(compiler *self, weir_shape_template *into, weir_slice text, bool has_quotes)
{
    weir_buffer json = {.arena = self->arena};
    weir_put_json_string(&json, text);
    add_text(self, into,
             has_quotes ? weir_buffer_slice(&json) : (weir_slice){json.data + 1, json.length - 2});
}

static weir_status add_variable(compiler *self, weir_shape_template *into, const weir_tree *tree,
                                weir_slice name, piece_kind kind)
{
    weir_suggestion suggestion = {.typed = name};
    for (weir_variable column = 0; column < self->names->count; column++) {
        weir_suggestion_offer(&suggestion, self->names->items[column]);
        if (!weir_slice_equal(self->names->items[column], name)) continue;
        WEIR_ARENA_PUSH(self->arena, &into->pieces, (piece){.kind = kind, .column = column});
        WEIR_ARENA_PUSH(self->arena, &into->columns, column);
        return WEIR_OK;
    }
    return weir_tree_fail(tree, self->error, "`where` gives ?%.*s no value%s", WEIR_SHOW(name),
                          weir_suggestion_phrase(&suggestion));
}

/* The length of the {v} or {?v} that `text` starts with, or 0. */
static size_t measure_hole(weir_slice text, weir_slice *name)
{
    if (!weir_slice_starts_with(text, WEIR_SLICE("{"))) return 0;
    const size_t start = weir_slice_starts_with(text, WEIR_SLICE("{?")) ? 2 : 1;
    *name = weir_variable_name_in(weir_slice_after(text, start));
    const size_t end = start + name->length;
    return name->length && end < text.length && text.data[end] == '}' ? end + 1 : 0;
}

static weir_status compile_string(compiler *self, weir_shape_template *into, const weir_tree *tree)
{
    const weir_slice text = tree->text;
    weir_slice name =
        text.length > 1 ? weir_variable_name_in(weir_slice_after(text, 1)) : (weir_slice){0};
    if (text.length > 1 && ((text.data[0] == '?' && name.length == text.length - 1) ||
                            measure_hole(text, &name) == text.length)) {
        return add_variable(self, into, tree, name, VALUE);
    }
    add_text(self, into, WEIR_SLICE("\""));
    size_t start = 0;
    for (size_t at = 0; at < text.length;) {
        const size_t length = measure_hole(weir_slice_after(text, at), &name);
        if (length) {
            add_string(self, into, (weir_slice){text.data + start, at - start}, false);
            WEIR_TRY(add_variable(self, into, tree, name, TEXT_OF_VALUE));
            start = at + length;
        }
        at += length ? length : 1;
    }
    add_string(self, into, weir_slice_after(text, start), false);
    add_text(self, into, WEIR_SLICE("\""));
    return WEIR_OK;
}

static weir_status compile(compiler *self, weir_shape_template *into, const weir_tree *tree);

static weir_status compile_array(compiler *self, weir_shape_template *into, const weir_tree *tree)
{
    add_text(self, into, WEIR_SLICE("["));
    WEIR_EACH_CHILD (child, tree) {
        weir_shape_template *item = WEIR_ARENA_NEW(self->arena, weir_shape_template);
        WEIR_ARENA_PUSH(self->arena, &item->pieces, (piece){.kind = COMMA});
        WEIR_TRY(compile(self, item, child));
        WEIR_ARENA_PUSH(self->arena, &into->pieces, (piece){.kind = REPEAT, .item = item});
        into->has_items |= item->has_items || item->columns.count;
        if (item->columns.count && !item->has_items) {
            WEIR_ARENA_PUSH(self->arena, &self->leaves, item);
        }
    }
    add_text(self, into, WEIR_SLICE("]"));
    return WEIR_OK;
}

static weir_status compile(compiler *self, weir_shape_template *into, const weir_tree *tree)
{
    if (tree->kind == WEIR_TREE_STRING) return compile_string(self, into, tree);
    if (tree->kind == WEIR_TREE_LIST) return compile_array(self, into, tree);
    if (tree->kind != WEIR_TREE_MAP) {
        weir_buffer json = {.arena = self->arena};
        weir_put_tree(&json, tree);
        add_text(self, into, weir_buffer_slice(&json));
        return WEIR_OK;
    }
    WEIR_TRY(weir_tree_check_map(tree, self->error));
    /* In order of name, as the definition is stored, so that a restart changes nothing. */
    weir_trees fields = {0};
    WEIR_EACH_CHILD (field, tree) WEIR_ARENA_PUSH(self->arena, &fields, field);
    WEIR_SORT(&fields, weir_tree_compare_names);
    add_text(self, into, WEIR_SLICE("{"));
    WEIR_EACH (field, &fields) {
        if (weir_slice_starts_with((*field)->name, WEIR_SLICE("?")) ||
            weir_slice_starts_with((*field)->name, WEIR_SLICE("{"))) {
            return weir_fail_at(self->error, (*field)->name_position, WEIR_BAD_INPUT,
                                "a field's name cannot be a variable");
        }
        if (field > fields.items) add_text(self, into, WEIR_SLICE(","));
        add_string(self, into, (*field)->name, true);
        add_text(self, into, WEIR_SLICE(":"));
        if ((*field)->kind == WEIR_TREE_MAP && (*field)->first && !(*field)->first->next &&
            (*field)->first->kind == WEIR_TREE_NULL && !(*field)->first->text.length) {
            return weir_tree_fail(*field, self->error,
                                  "YAML takes this for a map; put it in quotes");
        }
        WEIR_TRY(compile(self, into, *field));
    }
    add_text(self, into, WEIR_SLICE("}"));
    return WEIR_OK;
}

static void note_rivals(const compiler *self, weir_shape_template *leaf)
{
    leaf->is_leaf = true;
    WEIR_EACH (other, &self->leaves) {
        WEIR_EACH (column, &(*other)->columns) {
            bool is_known = false;
            WEIR_EACH (own, &leaf->columns) is_known |= *own == *column;
            WEIR_EACH (rival, &leaf->rival_columns) is_known |= *rival == *column;
            if (!is_known) WEIR_ARENA_PUSH(self->arena, &leaf->rival_columns, *column);
        }
    }
}

weir_status weir_shape_template_compile(weir_arena *arena, const weir_tree *tree,
                                        const weir_query *where,
                                        const weir_shape_template **template, weir_error *error)
{
    compiler self = {.arena = arena, .names = &where->selection.names, .error = error};
    weir_shape_template *whole = WEIR_ARENA_NEW(arena, weir_shape_template);
    if (tree->kind != WEIR_TREE_MAP) {
        return weir_tree_fail(tree, error,
                              "`shape` must be a JSON object, such as {\"truck\": \"?twin\"}");
    }
    WEIR_TRY(compile(&self, whole, tree));
    WEIR_EACH (leaf, &self.leaves) note_rivals(&self, *leaf);
    *template = whole;
    return WEIR_OK;
}

/* ---- Filling */

typedef WEIR_VECTOR(weir_rows) row_groups;

static bool has_any(const weir_variables *columns, const weir_term *row)
{
    WEIR_EACH (column, columns) {
        if (row[*column]) return true;
    }
    return false;
}

/* Lists that come from one product of solutions would each repeat for every item of the others. */
static bool takes_each_row(const weir_shape_template *item, const weir_rows *rows)
{
    for (size_t i = 0; item->rival_columns.count && i < rows->count; i++) {
        if (has_any(&item->columns, rows->items[i]) &&
            has_any(&item->rival_columns, rows->items[i])) {
            return false;
        }
    }
    return item->is_leaf;
}

/* Puts together the rows that agree in the template's own columns. */
static row_groups partition(const weir_shape_template *template, const weir_rows *rows,
                            weir_effort effort)
{
    const size_t width = template->columns.count;
    weir_row_set keys = {.width = width}; /* Each is followed by the number of its group. */
    row_groups groups = {0};
    const bool keeps_repeats = takes_each_row(template, rows);
    for (size_t i = 0; i < rows->count && weir_spend(effort.budget, 1 + width); i++) {
        weir_term *key = weir_arena_allocate(effort.arena, (width + 1) * sizeof *key);
        for (size_t k = 0; k < width; k++) key[k] = rows->items[i][template->columns.items[k]];
        const weir_term *known = keeps_repeats ? NULL : weir_row_set_find(&keys, key);
        key[width] = known ? known[width] : groups.count;
        if (!known) WEIR_ARENA_PUSH(effort.arena, &groups, (weir_rows){0});
        if (!known && !keeps_repeats) weir_row_set_add(effort.arena, &keys, key);
        assert(key[width] < groups.count);
        WEIR_ARENA_PUSH(effort.arena, &groups.items[key[width]], rows->items[i]);
    }
    return groups;
}

static void fill(const weir_shape_template *template, const weir_rows *rows, weir_effort effort,
                 weir_buffer *out)
{
    WEIR_EACH (each, &template->pieces) {
        const weir_term value =
            each->kind == VALUE || each->kind == TEXT_OF_VALUE ? rows->items[0][each->column] : 0;
        if (!weir_spend(effort.budget, 1) ||
            !weir_spend_on_text(effort.budget, each->text.length + weir_term_weight(value))) {
            return;
        }
        weir_put(out, each->text);
        if (each->kind == COMMA) weir_put_json_comma(out);
        if (each->kind == VALUE) weir_put_plain_json(out, value);
        if (each->kind == TEXT_OF_VALUE && value) {
            weir_buffer quoted = {.arena = effort.arena};
            weir_put_json_string(&quoted, weir_term_text_in(effort.arena, value));
            weir_put(out, (weir_slice){quoted.data + 1, quoted.length - 2});
        }
        const row_groups groups =
            each->item ? partition(each->item, rows, effort) : (row_groups){0};
        WEIR_EACH (group, &groups) {
            if (!each->item->columns.count || has_any(&each->item->columns, group->items[0])) {
                fill(each->item, group, effort, out);
            }
        }
    }
}

weir_slices weir_shape_template_fill(const weir_shape_template *template, const weir_rows *rows,
                                     weir_effort effort)
{
    weir_slices documents = {0};
    const row_groups groups = partition(template, rows, effort);
    WEIR_EACH (group, &groups) {
        weir_buffer out = {.arena = effort.arena};
        fill(template, group, effort, &out);
        WEIR_ARENA_PUSH(effort.arena, &documents, weir_buffer_slice(&out));
    }
    return documents;
}
