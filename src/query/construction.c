/* From the rows of an answer to a graph. */
#include <inttypes.h>
#include <stdio.h>

#include "query/solve.h"

static bool is_rdf(const weir_quad_template *template, const weir_quad *quad)
{
    return quad->subject && !weir_term_is_literal(quad->subject) &&
           weir_term_is(quad->predicate, WEIR_IRI) && quad->object &&
           (weir_spot_is_absent(template->at[WEIR_GRAPH]) || weir_term_is(quad->graph, WEIR_IRI));
}

static weir_term fill(weir_spot spot, const weir_term *row, weir_solving *solving)
{
    if (!spot.term) return weir_spot_is_absent(spot) ? WEIR_NO_TERM : row[spot.variable];
    if (!weir_term_is(spot.term, WEIR_BLANK)) return spot.term;
    char scope[48];
    snprintf(scope, sizeof scope, "t%016" PRIx64 "_%" PRIu64 "_", solving->seed,
             solving->blank_count);
    return weir_term_joined(solving->arena, WEIR_BLANK, weir_slice_of(scope),
                            weir_node_text(spot.term));
}

weir_graph weir_instantiate(const weir_quad_templates *template, const weir_rows *rows,
                            weir_solving *solving)
{
    weir_quad_set made = {0};
    WEIR_EACH (row, rows) {
        solving->blank_count++;
        WEIR_EACH (each, template) {
            weir_quad quad;
            for (size_t place = 0; place < 4; place++) {
                quad.at[place] = fill(each->at[place], *row, solving);
            }
            if (!weir_spend(solving->budget, 1 + weir_quad_weight(&quad) / 256)) return made.quads;
            if (is_rdf(each, &quad)) weir_quad_set_add(solving->arena, &made, quad);
        }
    }
    return made.quads;
}

typedef struct {
    weir_arena *arena;
    weir_term_set subjects;
    weir_graph graph;
} description;

static bool describe(void *context, const weir_quad *triple)
{
    description *self = context;
    WEIR_ARENA_PUSH(self->arena, &self->graph,
                    weir_triple(triple->subject, triple->predicate, triple->object));
    if (weir_term_is(triple->object, WEIR_BLANK)) {
        weir_term_set_add(self->arena, &self->subjects, triple->object);
    }
    return true;
}

weir_graph weir_answer_graph(const weir_query *query, const weir_rows *rows, weir_solving *solving)
{
    if (query->form == WEIR_CONSTRUCT) return weir_instantiate(&query->template, rows, solving);
    description self = {.arena = solving->arena};
    WEIR_EACH (each, &query->template) {
        if (each->at[0].term) weir_term_set_add(self.arena, &self.subjects, each->at[0].term);
        for (size_t i = 0; !each->at[0].term && i < rows->count && weir_spend(solving->budget, 1);
             i++) {
            const weir_term value = rows->items[i][each->at[0].variable];
            if (value) weir_term_set_add(self.arena, &self.subjects, value);
        }
    }
    weir_view *view = solving->dataset->default_graph;
    for (size_t i = 0; i < self.subjects.terms.count; i++) {
        if (!view->scan(view, (weir_effort){self.arena, solving->budget},
                        weir_triple(self.subjects.terms.items[i], 0, 0),
                        (weir_visitor){describe, &self})) {
            break;
        }
    }
    return self.graph;
}
