/* The order among rules that negation and counting need.
 *
 * A head whose predicate is a variable is left out of the reckoning, as are the included RDFS
 * rules. They could derive anything, so they would put every rule in one cycle, though what really
 * feeds what depends on the schema. The reasoner raises a stratum when it finds that out. */
#include "query/rules.h"

#include "rdf/value.h"

enum { FEEDS = 1, IS_READ_BY = 2 };

typedef struct {
    weir_arena arena;
    weir_rule *rules;
    size_t count;
    uint8_t *edges; /* From each rule, to each rule. */
} dependencies;

static bool may_match(const weir_rule_patterns *heads, const weir_rule_pattern *pattern)
{
    WEIR_EACH (head, heads) {
        bool agrees = head->at[WEIR_PREDICATE].constant != WEIR_NO_TERM;
        for (size_t place = 0; place < 3 && agrees; place++) {
            const weir_term a = head->at[place].constant;
            const weir_term b = pattern->at[place].constant;
            agrees = !a || !b || weir_value_equal(a, b);
        }
        if (agrees) return true;
    }
    return false;
}

static const weir_call *find_reader(const weir_rule *rule, const weir_rule_patterns *heads)
{
    const weir_calls *const lists[] = {&rule->calls, &rule->actions};
    for (size_t i = 0; i < WEIR_COUNT(lists); i++) {
        WEIR_EACH (call, lists[i]) {
            weir_rule_pattern read[2];
            for (size_t count = weir_call_reads(call, read); count-- > 0;) {
                if (!heads || may_match(heads, &read[count])) return call;
            }
        }
    }
    return NULL;
}

static void find_edges(dependencies *graph)
{
    graph->edges = weir_arena_zeroed(&graph->arena, graph->count, graph->count);
    for (size_t from = 0; from < graph->count; from++) {
        if (graph->rules[from].is_included) continue;
        const weir_rule_patterns heads = weir_rule_derives(&graph->arena, &graph->rules[from]);
        for (size_t to = 0; to < graph->count; to++) {
            uint8_t *edge = &graph->edges[from * graph->count + to];
            WEIR_EACH (pattern, &graph->rules[to].patterns) {
                if (!*edge && may_match(&heads, pattern)) *edge = FEEDS;
            }
            if (find_reader(&graph->rules[to], &heads)) *edge = IS_READ_BY;
        }
    }
}

/* Raises strata until they suit every edge. Returns a rule that passes the limit, if one does;
 * `raised_by` then leads back from it to the cause. */
static size_t raise_strata(dependencies *graph, size_t *raised_by)
{
    bool *is_queued = weir_arena_allocate(&graph->arena, graph->count);
    WEIR_VECTOR(size_t) queue = {0};
    for (size_t i = 0; i < graph->count; i++) {
        is_queued[i] = true;
        raised_by[i] = i;
        WEIR_ARENA_PUSH(&graph->arena, &queue, i);
    }
    for (size_t next = 0; next < queue.count; next++) {
        const size_t from = queue.items[next];
        is_queued[from] = false;
        for (size_t to = 0; to < graph->count; to++) {
            const uint8_t edge = graph->edges[from * graph->count + to];
            const unsigned least = graph->rules[from].stratum + (edge == IS_READ_BY);
            if (!edge || graph->rules[to].stratum >= least) continue;
            graph->rules[to].stratum = least;
            raised_by[to] = from;
            if (least >= WEIR_STRATA_MAX) return to;
            if (!is_queued[to]) WEIR_ARENA_PUSH(&graph->arena, &queue, to);
            is_queued[to] = true;
        }
    }
    return SIZE_MAX;
}

static weir_status refuse(dependencies *graph, size_t highest, const size_t *raised_by,
                          const weir_rule **culprit, weir_error *error)
{
    /* Walking back as many steps as there are rules ends inside the cycle, if there is one. */
    size_t at = highest;
    for (size_t i = 0; i < graph->count; i++) at = raised_by[at];
    for (size_t i = 0; i < graph->count; i++, at = raised_by[at]) {
        if (graph->edges[raised_by[at] * graph->count + at] != IS_READ_BY) continue;
        const weir_rule *feeder = &graph->rules[raised_by[at]];
        const weir_rule_patterns heads = weir_rule_derives(&graph->arena, feeder);
        *culprit = &graph->rules[at];
        const weir_call *call = find_reader(*culprit, &heads);
        return weir_fail_at(error, call->position, WEIR_BAD_INPUT,
                            "%s looks at triples that follow from this rule's own results (by the "
                            "rule on line %u), so the answer would depend on the order of firing; "
                            "derive another predicate or class, or drop the test, since a fact is "
                            "only ever added once",
                            call->builtin->name, feeder->position.line);
    }
    *culprit = &graph->rules[highest];
    return weir_fail_at(error, (*culprit)->position, WEIR_BAD_INPUT,
                        "negations may depend on one another %d levels deep", WEIR_STRATA_MAX - 1);
}

weir_status weir_rule_set_stratify(weir_rule_set *set, const weir_rule **culprit, weir_error *error)
{
    bool any_reads = false;
    WEIR_EACH (rule, &set->rules) {
        rule->stratum = find_reader(rule, NULL) != NULL;
        any_reads |= rule->stratum;
    }
    if (!any_reads) return WEIR_OK;

    dependencies graph = {.rules = set->rules.items, .count = set->rules.count};
    find_edges(&graph);
    size_t *raised_by = weir_arena_allocate(&graph.arena, graph.count * sizeof *raised_by);
    const size_t highest = raise_strata(&graph, raised_by);
    weir_status status = WEIR_OK;
    if (highest != SIZE_MAX) {
        status = refuse(&graph, highest, raised_by, culprit, error);
        weir_rule_blame(*culprit, error);
    }
    /* A rule that does not read the graph is never wrong to fire early. */
    WEIR_EACH (rule, &set->rules) {
        if (!find_reader(rule, NULL)) rule->stratum = 0;
    }
    weir_arena_free(&graph.arena);
    return status;
}
