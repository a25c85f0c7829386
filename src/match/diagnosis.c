/* The parser bounds the recursions. */
#include "match/diagnosis.h"

#include "match/filter.h"

enum { ROWS_MAX = 5 };

typedef struct {
    weir_arena *arena;
    size_t parts_left;
    const weir_pattern *last; /* NULL if there were fewer. */
} cutter;

/* The first parts of a pattern, without its tests. */
static weir_pattern *cut(cutter *self, weir_pattern *pattern)
{
    if (pattern->kind != WEIR_PATTERN_GROUP && pattern->kind != WEIR_PATTERN_GRAPH) {
        if (--self->parts_left == 0) self->last = pattern;
        return pattern;
    }
    weir_pattern *copy = weir_arena_duplicate(self->arena, pattern, sizeof *pattern);
    if (pattern->kind == WEIR_PATTERN_GRAPH) {
        copy->inner = cut(self, pattern->inner);
        return copy;
    }
    copy->group.parts = (weir_patterns){0};
    copy->group.tests = (weir_tests){0};
    for (size_t i = 0; i < pattern->group.parts.count && self->parts_left; i++) {
        WEIR_ARENA_PUSH(self->arena, &copy->group.parts, cut(self, pattern->group.parts.items[i]));
    }
    return copy;
}

weir_diagnosis weir_diagnose(const weir_query *where, weir_sample *sample, weir_budget *budget)
{
    weir_query probe = *where;
    probe.selection = (weir_selection){.where = where->selection.where, .limit = ROWS_MAX};
    for (weir_variable each = 0; each < where->variable_count; each++) {
        WEIR_ARENA_PUSH(sample->arena, &probe.selection.columns, each);
    }
    weir_diagnosis found = {.rows = weir_sample_solve(sample, &probe, budget)};
    found.holds = found.rows.count > 0;
    while (weir_spend(budget, found.parts.count)) {
        cutter cutting = {sample->arena, found.parts.count + 1, NULL};
        probe.selection.where = cut(&cutting, where->selection.where);
        if (!cutting.last) break;
        const weir_rows rows = found.holds ? found.rows : weir_sample_solve(sample, &probe, budget);
        if (rows.count == 0) {
            found.obstacle = cutting.last;
            break;
        }
        found.rows = rows;
        WEIR_ARENA_PUSH(sample->arena, &found.parts, cutting.last);
    }
    return found;
}
