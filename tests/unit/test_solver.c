/* The evaluator against SPARQL's algebra, worked from the bottom up with no index and no planning.
 */
#include "query/solve.h"
#include "query/sparql.h"
#include "rdf/vocabulary.h"
#include "support.h"

enum { WIDTH = 64, ROWS_MAX = 3000 };

typedef struct {
    weir_term at[WIDTH];
} solution;

typedef WEIR_VECTOR(solution) solutions;

typedef struct {
    weir_evaluation evaluation; /* First, so that EXISTS leads back here. */
    weir_arena *arena;
    weir_graph quads;
    weir_term graph;    /* WEIR_NO_TERM for the union. */
    solution constants; /* What EXISTS has substituted. */
    bool is_too_large;
} naive;

static solutions evaluate(naive *self, const weir_pattern *pattern);

static void add(naive *self, solutions *all, const solution *one)
{
    self->is_too_large |= all->count >= ROWS_MAX;
    if (!self->is_too_large) WEIR_ARENA_PUSH(self->arena, all, *one);
}

static bool bind(solution *row, weir_spot spot, weir_term value)
{
    if (!spot.term && !row->at[spot.variable]) row->at[spot.variable] = value;
    return weir_term_equal(spot.term ? spot.term : row->at[spot.variable], value);
}

/* -1 if they disagree; else how many variables they share. */
static int merge(solution *into, const solution *other)
{
    int shared = 0;
    for (weir_variable i = 0; i < WIDTH; i++) {
        shared += into->at[i] && other->at[i];
        if (other->at[i] && !bind(into, (weir_spot){0, i}, other->at[i])) return -1;
    }
    return shared;
}

static bool exists(weir_evaluation *evaluation, const weir_pattern *pattern)
{
    naive inner = *(naive *)evaluation;
    memcpy(inner.constants.at, evaluation->row, sizeof inner.constants.at);
    const bool is_found = evaluate(&inner, pattern->inner).count > 0;
    ((naive *)evaluation)->is_too_large |= inner.is_too_large;
    return is_found;
}

static bool passes(naive *self, const weir_tests *tests, const solution *row)
{
    self->evaluation.row = row->at;
    WEIR_EACH (test, tests) {
        if (!weir_evaluate_truth(test->expression, &self->evaluation)) return false;
    }
    return true;
}

static weir_graph triples_of(naive *self)
{
    weir_quad_set triples = {0};
    WEIR_EACH (quad, &self->quads) {
        if (self->graph && !weir_term_equal(self->graph, quad->graph)) continue;
        weir_quad_set_add(self->arena, &triples,
                          weir_triple(quad->subject, quad->predicate, quad->object));
    }
    return triples.quads;
}

/* For a path of one step with `+` or `*`. */
static weir_graph closure_of(naive *self, const weir_pattern *pattern)
{
    const weir_path *path = pattern->triple.path;
    const weir_graph triples = triples_of(self);
    const bool may_stay = path->kind == WEIR_PATH_ZERO_OR_MORE;
    weir_quad_set pairs = {0};
    WEIR_EACH (triple, &triples) {
        for (size_t end = 0; may_stay && end < 3; end += 2) {
            weir_quad_set_add(self->arena, &pairs,
                              weir_triple(triple->at[end], 0, triple->at[end]));
        }
        if (weir_path_allows(path->parts.items[0], triple->predicate)) {
            weir_quad_set_add(self->arena, &pairs, weir_triple(triple->subject, 0, triple->object));
        }
    }
    for (size_t end = 0; may_stay && end < 3; end += 2) {
        const weir_term named = pattern->triple.at[end].term;
        if (named) weir_quad_set_add(self->arena, &pairs, weir_triple(named, 0, named));
    }
    for (size_t i = 0; i < pairs.quads.count; i++) {
        WEIR_EACH (step, &triples) {
            const weir_quad pair = pairs.quads.items[i];
            if (!weir_term_equal(pair.object, step->subject) ||
                !weir_path_allows(path->parts.items[0], step->predicate)) {
                continue;
            }
            weir_quad_set_add(self->arena, &pairs, weir_triple(pair.subject, 0, step->object));
        }
    }
    return pairs.quads;
}

static solutions evaluate_triple(naive *self, const weir_pattern *pattern)
{
    const bool is_path = pattern->kind == WEIR_PATTERN_PATH;
    const weir_graph triples = is_path ? closure_of(self, pattern) : triples_of(self);
    const weir_spot *at = pattern->triple.at;
    solutions found = {0};
    WEIR_EACH (triple, &triples) {
        solution row = self->constants;
        if (bind(&row, at[0], triple->subject) && bind(&row, at[2], triple->object) &&
            (is_path || bind(&row, at[1], triple->predicate))) {
            add(self, &found, &row);
        }
    }
    return found;
}

static solutions apply(naive *self, solutions left, const weir_pattern *part)
{
    const weir_pattern_kind kind = part->kind;
    const solutions right =
        kind == WEIR_PATTERN_BIND
            ? (solutions){0}
            : evaluate(self, kind >= WEIR_PATTERN_OPTIONAL ? part->inner : part);
    solutions result = {0};
    WEIR_EACH (row, &left) {
        bool has_match = false;
        WEIR_EACH (other, &right) {
            solution both = *row;
            const int shared = merge(&both, other);
            if (shared < (kind == WEIR_PATTERN_MINUS) ||
                (kind == WEIR_PATTERN_OPTIONAL && !passes(self, &part->group.tests, &both))) {
                continue;
            }
            has_match = true;
            if (kind != WEIR_PATTERN_MINUS) add(self, &result, &both);
        }
        self->evaluation.row = row->at;
        if (kind == WEIR_PATTERN_BIND) {
            row->at[part->bind.variable] = weir_evaluate(part->bind.expression, &self->evaluation);
        }
        if (kind >= WEIR_PATTERN_OPTIONAL && !has_match) add(self, &result, row);
    }
    return result;
}

static solutions evaluate_graph(naive *self, const weir_pattern *pattern)
{
    const weir_term outer = self->graph;
    weir_term_set names = {0};
    solutions result = {0};
    WEIR_EACH (quad, &self->quads) {
        if (!weir_term_set_add(self->arena, &names, quad->graph)) continue;
        self->graph = quad->graph;
        const solutions inner = evaluate(self, pattern->inner);
        WEIR_EACH (row, &inner) {
            if (bind(row, pattern->graph.name, quad->graph)) add(self, &result, row);
        }
    }
    self->graph = outer;
    return result;
}

/* A subquery has one column, perhaps with DISTINCT. */
static solutions evaluate_table(naive *self, const weir_pattern *pattern)
{
    const bool is_values = pattern->kind == WEIR_PATTERN_VALUES;
    const weir_selection *selection = is_values ? NULL : pattern->select.selection;
    const solutions inner = is_values ? (solutions){0} : evaluate(self, selection->where);
    const weir_spot column = {
        0, (is_values ? pattern->values.columns : pattern->select.columns).items[0]};
    weir_term_set seen = {0};
    solutions result = {0};
    for (size_t i = 0; i < (is_values ? pattern->values.row_count : inner.count); i++) {
        const weir_term value = is_values ? pattern->values.cells.items[i]
                                          : inner.items[i].at[selection->columns.items[0]];
        solution row = self->constants;
        if (!is_values && selection->is_distinct && !weir_term_set_add(self->arena, &seen, value)) {
            continue;
        }
        if (!value || bind(&row, column, value)) add(self, &result, &row);
    }
    return result;
}

static solutions evaluate(naive *self, const weir_pattern *pattern)
{
    if (pattern->kind <= WEIR_PATTERN_PATH) return evaluate_triple(self, pattern);
    if (pattern->kind == WEIR_PATTERN_GRAPH) return evaluate_graph(self, pattern);
    if (pattern->kind >= WEIR_PATTERN_VALUES) return evaluate_table(self, pattern);
    const bool is_union = pattern->kind == WEIR_PATTERN_UNION;
    solutions all = {0};
    solutions passed = {0};
    if (!is_union) add(self, &all, &self->constants);
    WEIR_EACH (part, &pattern->group.parts) {
        const solutions more = is_union ? evaluate(self, *part) : apply(self, all, *part);
        if (!is_union) all = (solutions){0};
        WEIR_EACH (row, &more) add(self, &all, row);
    }
    WEIR_EACH (row, &all) {
        if (passes(self, &pattern->group.tests, row)) add(self, &passed, row);
    }
    return passed;
}

/* ---- Random queries */

static const char *const variables[] = {"?a", "?b", "?c", "?d"};
static const char *const nodes[] = {"?a", "?b", "?c", "?d", "?a", "?b", ":n0", ":n1", "[]"};
static const char *const predicates[] = {":p0",      ":p1",     ":p0",  "?d",
                                         ":p0|^:p1", ":p1/:p0", ":p0+", ":p1*"};

/* Within EXISTS, the standard leaves open what the forms from 9 on would mean. */
static void put_group(dice *random, weir_buffer *out, unsigned depth, bool is_in_exists)
{
    static const char *const openings[] = {"",          "OPTIONAL",          "GRAPH ?c",
                                           "GRAPH :n0", "FILTER NOT EXISTS", "MINUS"};
    weir_put_text(out, "{ ");
    for (unsigned count = roll(random, 4); count > 0; count--) {
        const unsigned form = one_in(random, 3) ? 0
                                                : roll(random, !depth         ? 3
                                                               : is_in_exists ? 9
                                                                              : 12);
        const char *const a = PICK(random, variables);
        const char *const b = PICK(random, variables);
        if (form == 0) {
            weir_put_format(out, "%s ", PICK(random, nodes));
            weir_put_format(out, "%s ",
                            predicates[roll(random, WEIR_COUNT(predicates) - is_in_exists)]);
            weir_put_format(out, "%s . ", PICK(random, nodes));
        } else if (form == 1) {
            weir_put_format(
                out, one_in(random, 2) ? "FILTER(%s != %s) " : "FILTER(!BOUND(%s) || %s = :n1) ", a,
                b);
        } else if (form == 2) {
            weir_put_format(out, "VALUES %s { :n0 :n2 %s } ", a, one_in(random, 2) ? "UNDEF" : "7");
        } else if (form == 10) {
            weir_put_format(out, "BIND(%s AS %s) ", a, b);
        } else {
            if (form == 11) {
                weir_put_format(out, "{ SELECT %s %s ", one_in(random, 2) ? "DISTINCT" : "", a);
            }
            if (form > 3 && form < 10) weir_put_format(out, "%s ", openings[form - 4]);
            put_group(random, out, depth - 1, is_in_exists || form == 8);
            weir_put_text(out, form == 3 ? "UNION " : form == 11 ? "} " : "");
            if (form == 3) put_group(random, out, depth - 1, is_in_exists);
        }
    }
    weir_put_text(out, "} ");
}

static weir_term numbered(weir_arena *arena, char letter, unsigned number)
{
    return weir_term_iri(arena, weir_arena_format(arena, WEIR_DATA "%c%u", letter, number));
}

static weir_graph random_quads(dice *random, weir_arena *arena, weir_quad_store *store)
{
    weir_graph quads = {0};
    for (unsigned count = 4 + roll(random, 8); count > 0; count--) {
        weir_quad quad;
        for (size_t place = 0; place < 4; place++) {
            quad.at[place] =
                numbered(arena, place == 1 ? 'p' : 'n', roll(random, place % 2 ? 2 : 3));
        }
        WEIR_ARENA_PUSH(arena, &quads, quad);
        const bool is_loaded = weir_term_equal(quad.graph, numbered(arena, 'n', 0));
        weir_quad_store_add(store, is_loaded ? WEIR_LOADED : WEIR_LIVE, &quad);
    }
    return quads;
}

static bool agree(weir_arena *arena, const weir_selection *selection, weir_rows rows,
                  solutions expected)
{
    const size_t width = selection->columns.count;
    weir_rows others = {0};
    WEIR_EACH (each, &expected) {
        weir_term *row = weir_arena_allocate(arena, width * sizeof *row);
        for (size_t i = 0; i < width; i++) row[i] = each->at[selection->columns.items[i]];
        WEIR_ARENA_PUSH(arena, &others, row);
    }
    weir_rows_sort(&rows, width);
    weir_rows_sort(&others, width);
    for (size_t i = 0; i < rows.count * width && rows.count == others.count; i++) {
        if (!weir_term_equal(rows.items[i / width][i % width],
                             others.items[i / width][i % width])) {
            return false;
        }
    }
    return rows.count == others.count;
}

TEST(solutions_equal_the_algebra)
{
    weir_arena arena = {0};
    size_t answered_count = 0;
    for (unsigned seed = 0; seed < 15000; seed++, weir_arena_reset(&arena)) {
        dice random = dice_for(seed);
        weir_buffer text = {.arena = &arena};
        weir_prefixes prefixes = {.arena = &arena};
        const weir_query *query;
        weir_prefixes_add_usual(&prefixes);
        weir_put_text(&text, "SELECT * ");
        put_group(&random, &text, 3, false);
        const weir_sparql_options options = {
            .arena = &arena, .prefixes = &prefixes, .error = &(weir_error){0}};
        if (weir_query_parse(&options, weir_buffer_slice(&text), &query) != WEIR_OK ||
            query->variable_count > WIDTH) {
            continue;
        }
        weir_quad_store *store = weir_quad_store_create(NULL);
        weir_budget budget = weir_budget_of(INT64_MAX);
        naive model = {.evaluation = {.arena = &arena,
                                      .budget = &budget,
                                      .is_standard = true,
                                      .exists = exists},
                       .arena = &arena,
                       .quads = random_quads(&random, &arena, store)};
        const solutions expected = evaluate(&model, query->selection.where);
        const weir_draft draft = {.store = store, .commit = WEIR_PRESENT};
        weir_solving solving = {.arena = &arena,
                                .budget = &budget,
                                .is_standard = true,
                                .dataset =
                                    weir_draft_dataset(&draft, &arena, (weir_graph_choice){0})};
        if (!model.is_too_large &&
            !agree(&arena, &query->selection, weir_solve(query, &solving), expected)) {
            fail_msg("seed %u: %s", seed, weir_buffer_string(&text));
        }
        answered_count += !model.is_too_large && expected.count > 1;
        weir_quad_store_destroy(store);
    }
    assert_true(answered_count > 3000);
    weir_arena_free(&arena);
}

static int64_t steps_to_join(unsigned size)
{
    weir_arena arena = {0};
    weir_prefixes prefixes = {.arena = &arena};
    weir_quad_store *store = weir_quad_store_create(NULL);
    const weir_query *query;
    weir_prefixes_add_usual(&prefixes);
    for (unsigned i = 0; i < 3 * size; i++) {
        const unsigned objects[] = {0, i / 3 / 5, i / 3};
        weir_quad_store_add(
            store, WEIR_LOADED,
            &(weir_quad){{numbered(&arena, 'n', i / 3), numbered(&arena, 'p', i % 3),
                          numbered(&arena, 'n', objects[i % 3]), weir_vocabulary->default_graph}});
    }
    assert_int_equal(weir_query_parse(
                         &(weir_sparql_options){
                             .arena = &arena, .prefixes = &prefixes, .error = &(weir_error){0}},
                         WEIR_SLICE("SELECT * { ?a :p0 :n0; :p1 ?b . ?b :p0 ?c; :p2 :n7 }"),
                         &query),
                     WEIR_OK);
    weir_budget budget = weir_budget_of(INT64_MAX);
    const weir_draft draft = {.store = store, .commit = WEIR_PRESENT};
    weir_solving solving = {.arena = &arena,
                            .budget = &budget,
                            .dataset = weir_draft_dataset(&draft, &arena, (weir_graph_choice){0})};
    assert_int_equal(weir_solve(query, &solving).count, 5);
    weir_quad_store_destroy(store);
    weir_arena_free(&arena);
    return INT64_MAX - budget.steps_left;
}

TEST(a_selective_join_does_not_grow_with_the_store)
{
    assert_int_equal(steps_to_join(100), steps_to_join(10000));
}

RUN_TESTS(CASE(solutions_equal_the_algebra), CASE(a_selective_join_does_not_grow_with_the_store))
