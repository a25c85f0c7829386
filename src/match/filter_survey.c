/* What can be told of a filter without an event. The parsers bound the recursions. */
#include "match/filter.h"
#include "rdf/vocabulary.h"

/* ---- Names */

typedef struct {
    weir_arena *arena;
    weir_filter_names names;
    bool is_in_event;
    weir_terms constants; /* Outside triples. They are taken for classes if a variable is one. */
    bool has_class_variable;
} lister;

static void add_name(lister *self, weir_term term, bool is_class)
{
    WEIR_ARENA_PUSH(self->arena, &self->names,
                    (weir_filter_name){term, is_class, self->is_in_event});
}

static void list_path(lister *self, const weir_path *path)
{
    if (path->kind <= WEIR_PATH_OTHER_THAN) add_name(self, path->predicate, false);
    WEIR_EACH (part, &path->parts) list_path(self, *part);
}

static void list_pattern(lister *self, const weir_pattern *pattern);

static void list_expression(lister *self, const weir_expression *expression)
{
    if (expression->kind == WEIR_EXPRESSION_CONSTANT) {
        WEIR_ARENA_PUSH(self->arena, &self->constants, expression->term);
    }
    if (expression->kind == WEIR_EXPRESSION_EXISTS) list_pattern(self, expression->pattern);
    WEIR_EACH (argument, &expression->arguments) list_expression(self, *argument);
}

static void list_pattern(lister *self, const weir_pattern *pattern)
{
    const bool was_in_event = self->is_in_event;
    const weir_spot *at = pattern->triple.at;
    switch (pattern->kind) {
    case WEIR_PATTERN_TRIPLE:
        add_name(self, at[1].term, false);
        self->has_class_variable |=
            !at[2].term && weir_term_equal(at[1].term, weir_vocabulary->type);
        if (weir_term_equal(at[1].term, weir_vocabulary->type) &&
            weir_term_is(at[2].term, WEIR_IRI)) {
            add_name(self, at[2].term, true);
        }
        break;
    case WEIR_PATTERN_PATH:
        list_path(self, pattern->triple.path);
        WEIR_ARENA_PUSH(self->arena, &self->constants, at[2].term);
        break;
    case WEIR_PATTERN_VALUES:
        WEIR_EACH (cell, &pattern->values.cells) {
            WEIR_ARENA_PUSH(self->arena, &self->constants, *cell);
        }
        break;
    case WEIR_PATTERN_GROUP:
    case WEIR_PATTERN_UNION:
    case WEIR_PATTERN_OPTIONAL:
        WEIR_EACH (part, &pattern->group.parts) list_pattern(self, *part);
        WEIR_EACH (test, &pattern->group.tests) list_expression(self, test->expression);
        break;
    case WEIR_PATTERN_GRAPH: self->is_in_event = false; break;
    case WEIR_PATTERN_SELECT: list_pattern(self, pattern->select.selection->where); break;
    case WEIR_PATTERN_BIND: list_expression(self, pattern->bind.expression); break;
    default: break;
    }
    if (pattern->inner) list_pattern(self, pattern->inner);
    self->is_in_event = was_in_event;
}

weir_filter_names weir_filter_list_names(weir_arena *arena, const weir_filter *filter)
{
    lister self = {.arena = arena, .is_in_event = true};
    if (filter->types.count) add_name(&self, weir_vocabulary->type, false);
    WEIR_EACH (type, &filter->types) add_name(&self, *type, true);
    WEIR_EACH (slot, &filter->condition.slots) list_path(&self, slot->path);
    if (filter->where) list_pattern(&self, filter->where->selection.where);
    WEIR_EACH (constant, &self.constants) {
        if (self.has_class_variable && weir_term_is(*constant, WEIR_IRI)) {
            add_name(&self, *constant, true);
        }
    }
    return self.names;
}

/* ---- Negation */

static const char *negation_in_pattern(const weir_pattern *pattern);

/* `is_wanted` says that the filter can only gain by the expression's being true. */
static const char *negation_in_expression(const weir_expression *expression, bool is_wanted)
{
    const weir_expression_kind kind = expression->kind;
    if (kind == WEIR_EXPRESSION_COALESCE) return "COALESCE";
    if (kind == WEIR_EXPRESSION_BOUND && !is_wanted) return "!BOUND";
    if (kind == WEIR_EXPRESSION_EXISTS) {
        return is_wanted ? negation_in_pattern(expression->pattern->inner) : "NOT EXISTS";
    }
    const char *found = NULL;
    for (size_t i = 0; !found && i < expression->arguments.count; i++) {
        const weir_expression *argument = expression->arguments.items[i];
        found = negation_in_expression(
            argument, is_wanted && (kind == WEIR_EXPRESSION_AND || kind == WEIR_EXPRESSION_OR));
    }
    return found;
}

static const char *negation_in_pattern(const weir_pattern *pattern)
{
    const char *found = NULL;
    switch (pattern->kind) {
    case WEIR_PATTERN_OPTIONAL: return "OPTIONAL";
    case WEIR_PATTERN_MINUS: return "MINUS";
    case WEIR_PATTERN_SELECT: return "a subquery";
    case WEIR_PATTERN_BIND: return negation_in_expression(pattern->bind.expression, false);
    case WEIR_PATTERN_GRAPH: return negation_in_pattern(pattern->inner);
    case WEIR_PATTERN_GROUP:
    case WEIR_PATTERN_UNION:
        for (size_t i = 0; !found && i < pattern->group.parts.count; i++) {
            found = negation_in_pattern(pattern->group.parts.items[i]);
        }
        for (size_t i = 0; !found && i < pattern->group.tests.count; i++) {
            found = negation_in_expression(pattern->group.tests.items[i].expression, true);
        }
        return found;
    default: return NULL;
    }
}

const char *weir_filter_find_negation(const weir_filter *filter)
{
    const char *found = filter->condition.expression
                            ? negation_in_expression(filter->condition.expression, true)
                            : NULL;
    return found || !filter->where ? found : negation_in_pattern(filter->where->selection.where);
}
