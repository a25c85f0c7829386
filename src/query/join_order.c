/* The planner. It chooses each next pattern with the values at hand, by the lengths of the store's
 * chains, so a join follows the selective side for every row, however skewed the data is. */
#include "query/solver.h"

weir_quad weir_solver_triple(const weir_solver *solver, const weir_pattern *pattern)
{
    const weir_spot *at = pattern->triple.at;
    return weir_triple(weir_spot_value(solver, at[0]), weir_spot_value(solver, at[1]),
                       weir_spot_value(solver, at[2]));
}

static bool is_joined(const weir_pattern *pattern)
{
    return pattern->kind < WEIR_PATTERN_OPTIONAL;
}

/* `within` is the GRAPH pattern around it, or NULL for the graph at hand. */
static size_t estimate_triple(weir_solver *solver, weir_quad like, const weir_pattern *within)
{
    weir_spend(solver->solving->budget, 1);
    if (!within) return solver->graph->estimate(solver->graph, like);
    weir_dataset *dataset = weir_dataset_for(solver, within);
    return dataset->estimate(dataset, weir_spot_value(solver, within->graph.name), like);
}

static size_t estimate_path(weir_solver *solver, const weir_pattern *pattern,
                            const weir_pattern *within)
{
    enum { REACHED_A_STEP = 8 };
    const weir_term subject = weir_spot_value(solver, pattern->triple.at[0]);
    const weir_term object = weir_spot_value(solver, pattern->triple.at[2]);
    if (subject && object) return 1;
    const weir_term step = subject || object ? pattern->triple.path->parts.items[0]->predicate : 0;
    return REACHED_A_STEP *
           (1 + estimate_triple(solver, weir_triple(subject, step, object), within));
}

static size_t estimate(weir_solver *solver, const weir_pattern *pattern, const weir_pattern *within)
{
    size_t count = 0;
    switch (pattern->kind) {
    case WEIR_PATTERN_TRIPLE:
        return estimate_triple(solver, weir_solver_triple(solver, pattern), within);
    case WEIR_PATTERN_PATH: return estimate_path(solver, pattern, within);
    case WEIR_PATTERN_GRAPH: return estimate(solver, pattern->inner, pattern);
    case WEIR_PATTERN_VALUES:
        WEIR_EACH (column, &pattern->values.columns) {
            if (solver->row[*column]) return 1;
        }
        return pattern->values.row_count;
    case WEIR_PATTERN_UNION:
        WEIR_EACH (branch, &pattern->group.parts) count += estimate(solver, *branch, within);
        return count;
    case WEIR_PATTERN_GROUP:
        count = SIZE_MAX;
        WEIR_EACH (part, &pattern->group.parts) {
            if (!is_joined(*part)) break;
            const size_t own = estimate(solver, *part, within);
            if (own < count) count = own;
        }
        return count == SIZE_MAX ? 1 : count;
    default: return 2; /* A subquery is worked out in full anyway, so it may as well lead. */
    }
}

void weir_choose_next(weir_solver *solver, const weir_pattern **parts, size_t count)
{
    if (count < 2 || !is_joined(parts[0]) || !is_joined(parts[1])) return;
    size_t best = 0;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count && is_joined(parts[i]) && least > 1; i++) {
        const size_t own = estimate(solver, parts[i], NULL);
        if (own >= least) continue;
        least = own;
        best = i;
    }
    const weir_pattern *chosen = parts[best];
    parts[best] = parts[0];
    parts[0] = chosen;
}

weir_quad weir_choose_hint(weir_solver *solver, const weir_pattern *graph)
{
    weir_quad hint = {0};
    size_t least = SIZE_MAX;
    WEIR_EACH (part, &graph->inner->group.parts) {
        if (!is_joined(*part)) break;
        const size_t own =
            (*part)->kind == WEIR_PATTERN_TRIPLE ? estimate(solver, *part, graph) : SIZE_MAX;
        if (own >= least) continue;
        least = own;
        hint = weir_solver_triple(solver, *part);
    }
    return hint;
}
