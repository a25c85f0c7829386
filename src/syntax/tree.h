/* A JSON or YAML document in an arena, with the position of every part, and typed reading of its
 * fields with errors that point at the part to mend. */
#pragma once

#include "base/calendar.h"
#include "base/error.h"

typedef enum {
    WEIR_TREE_NULL,
    WEIR_TREE_BOOLEAN,
    WEIR_TREE_NUMBER,
    WEIR_TREE_STRING,
    WEIR_TREE_LIST,
    WEIR_TREE_MAP,
} weir_tree_kind;

typedef struct weir_tree {
    weir_slice name; /* Within a map. */
    /* A scalar as spelled, without quotes or escapes. A JSON map or list has all its source. */
    weir_slice text;
    struct weir_tree *first, *next;
    const char *file; /* Set for a scalar that was read from a file of its own. */
    weir_position name_position, position;
    weir_position text_position; /* Of the first character of `text`. */
    weir_tree_kind kind;
    /* For the fields of a record. */
    bool is_used;              /* By a mapping. */
    bool may_count_days;       /* See weir_time_read. */
    const weir_slice *written; /* The cell, if `text` is a tidier spelling of it; else NULL. */
} weir_tree;

#define WEIR_EACH_CHILD(child, tree)                                                               \
    for (weir_tree *child = (tree) ? (tree)->first : NULL; child; child = child->next)

/* Each item of a list, or else the value itself, which may be NULL. */
#define WEIR_EACH_ITEM(item, value)                                                                \
    for (__typeof__(*(value)) *item = (value) && (value)->kind == WEIR_TREE_LIST ? (value)->first  \
                                                                                 : (value);        \
         item; item = item == (value) ? NULL : item->next)

/* The field of a map, or NULL. `map` may be NULL. */
weir_tree *weir_tree_get(const weir_tree *map, const char *name);

/* Takes the field out of the map, and returns it or NULL. */
weir_tree *weir_tree_detach(weir_tree *map, const char *name);

/* Of a map's fields that have one name it keeps the last, as most readers of JSON do, at any depth.
 * Calls `dropped`, unless that is NULL, for each that had another value. False if it dropped none.
 */
bool weir_tree_drop_repeats(weir_tree *tree, void (*dropped)(void *context, weir_slice name),
                            void *context);

/* For sorting pointers to fields. */
int weir_tree_compare_names(const void *a, const void *b);

/* Appends the tree as JSON on one line, with each map's fields in order of name. */
void weir_put_tree(weir_buffer *out, const weir_tree *tree);

/* The same, with another order of fields and spelling of numbers. */
typedef struct {
    int (*compare_fields)(const void *, const void *); /* Of two pointers to trees. */
    void (*put_number)(weir_buffer *out, weir_slice text);
} weir_json_style;

void weir_put_tree_as(weir_buffer *out, const weir_tree *tree, const weir_json_style *style);

/* Fails at `tree` with WEIR_BAD_INPUT. */
#define weir_tree_fail(tree, error, ...)                                                           \
    weir_fail_at(error, (tree)->position, WEIR_BAD_INPUT, __VA_ARGS__)

/* Takes a status from parsing the text of `scalar`, and moves an error's position from within
 * that text to within the document. An error that had none gets the scalar's. */
weir_status weir_tree_locate(const weir_tree *scalar, weir_status status, weir_error *error);

/* Checks that `tree` is a map, or null, and that no field is repeated. */
weir_status weir_tree_check_map(const weir_tree *tree, weir_error *error);

/* The same, and that it has only the `known` fields, which are separated by spaces. */
weir_status weir_tree_check_fields(const weir_tree *tree, const char *known, weir_error *error);

/* Each of these leaves its result as it was if `field` is NULL. */
weir_status weir_tree_text(const weir_tree *field, weir_slice *text, weir_error *error);
weir_status weir_tree_boolean(const weir_tree *field, bool *value, weir_error *error);
weir_status weir_tree_duration(const weir_tree *field, weir_time *duration, weir_error *error);

/* A whole number from 1 to `greatest`, which may have a unit of size: 64KB, 16MB, 2GB. */
weir_status weir_tree_count(const weir_tree *field, uint64_t greatest, uint64_t *count,
                            weir_error *error);

/* The index of the field's text among `choices`, which are separated by spaces. */
weir_status weir_tree_choice(const weir_tree *field, const char *choices, unsigned *index,
                             weir_error *error);

/* One scalar, or a list of them that is not empty. */
typedef WEIR_VECTOR(weir_tree *) weir_trees;
weir_status weir_tree_scalars(weir_arena *arena, weir_tree *field, weir_trees *scalars,
                              weir_error *error);
