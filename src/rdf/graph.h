/* Small graphs that live in an arena: an event's, a twin's, a document's. */
#pragma once

#include "base/table.h"
#include "rdf/term.h"

typedef enum { WEIR_SUBJECT, WEIR_PREDICATE, WEIR_OBJECT, WEIR_GRAPH } weir_place;

typedef union {
    struct {
        weir_term subject, predicate, object;
        weir_term graph; /* WEIR_NO_TERM in the default graph. */
    };
    weir_term at[4]; /* By weir_place. */
} weir_quad;

/* In the order they were written. */
typedef WEIR_VECTOR(weir_quad) weir_graph;

static inline weir_quad weir_triple(weir_term subject, weir_term predicate, weir_term object)
{
    return (weir_quad){{subject, predicate, object, WEIR_NO_TERM}};
}

static inline size_t weir_quad_weight(const weir_quad *quad)
{
    return weir_term_weight(quad->subject) + weir_term_weight(quad->predicate) +
           weir_term_weight(quad->object) + weir_term_weight(quad->graph);
}

/* A set of places, as bits. */
typedef unsigned weir_places;
enum { WEIR_S = 1, WEIR_P = 2, WEIR_O = 4, WEIR_G = 8, WEIR_SPO = 7, WEIR_SPOG = 15 };

/* The places that have a term. */
weir_places weir_quad_places(const weir_quad *like);

uint64_t weir_quad_hash(const weir_quad *quad, weir_places places);
bool weir_quad_agrees(const weir_quad *a, const weir_quad *b, weir_places places);

/* With loose copies of its terms. */
weir_graph weir_graph_copy(weir_arena *arena, const weir_graph *graph);

/* The first subject that is not an object, else the first subject, else WEIR_NO_TERM. */
weir_term weir_graph_root(weir_arena *arena, const weir_graph *graph);

/* For the documents of protocols. The first appends a triple whose object is an IRI. The second
 * searches for the first object, of any subject if that is WEIR_NO_TERM. */
void weir_graph_link(weir_arena *arena, weir_graph *graph, weir_term subject, const char *predicate,
                     weir_slice object);
weir_term weir_graph_object(const weir_graph *graph, weir_term subject, const char *predicate);

/* Puts `scope` before every blank node's label, and replaces the blank node `root` with `name`
 * unless that is WEIR_NO_TERM. */
void weir_graph_scope_blanks(weir_arena *arena, weir_graph *graph, weir_slice scope, weir_term root,
                             weir_term name);

/* Finds the quads that agree with a given one in some places. The graph must not change. */
typedef struct {
    const weir_graph *graph;
    weir_places places;
    const weir_quad **next; /* NULL when the graph is small enough to search. */
    weir_table firsts;
} weir_graph_index;

weir_graph_index weir_graph_index_create(weir_arena *arena, const weir_graph *graph,
                                         weir_places places);

/* These two give the agreeing quads in the graph's order, then NULL. */
const weir_quad *weir_graph_first(const weir_graph_index *index, weir_quad like);
const weir_quad *weir_graph_next(const weir_graph_index *index, const weir_quad *quad);

/* A set of terms that keeps the order of insertion. Starts zeroed. */
typedef struct {
    weir_terms terms;
    weir_table table; /* Used once there are too many to search. */
} weir_term_set;

bool weir_term_set_has(const weir_term_set *set, weir_term term);

/* False if it was there already. */
bool weir_term_set_add(weir_arena *arena, weir_term_set *set, weir_term term);

/* The same for quads. */
typedef struct {
    weir_graph quads;
    weir_table table;
} weir_quad_set;

bool weir_quad_set_add(weir_arena *arena, weir_quad_set *set, weir_quad quad);

/* Appends to `out` the quads about `subjects` and about the blank nodes that they reach, which
 * join `subjects`. The index is by WEIR_S. */
void weir_graph_describe(weir_arena *arena, const weir_graph_index *by_subject,
                         weir_term_set *subjects, weir_graph *out);

/* The same from one root; with `follows_iris`, by way of those too. */
weir_graph weir_graph_reach(weir_arena *arena, const weir_graph_index *by_subject, weir_term root,
                            bool follows_iris);

/* The quads without repeats, arranged by graph, then subject, then predicate, each in the order
 * of its first appearance. Writers want this. */
weir_graph weir_graph_arranged(weir_arena *arena, const weir_graph *graph);
