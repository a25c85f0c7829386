#include "rdf/graph.h"

enum { SEARCHED_MAX = 24 };

uint64_t weir_quad_hash(const weir_quad *quad, weir_places places)
{
    uint64_t hash = places;
    for (unsigned place = 0; place < 4; place++) {
        if (places >> place & 1) hash = weir_hash_pair(hash, weir_term_hash(quad->at[place]));
    }
    return hash;
}

bool weir_quad_agrees(const weir_quad *a, const weir_quad *b, weir_places places)
{
    for (unsigned place = 0; place < 4; place++) {
        if (places >> place & 1 && !weir_term_equal(a->at[place], b->at[place])) return false;
    }
    return true;
}

weir_graph weir_graph_copy(weir_arena *arena, const weir_graph *graph)
{
    weir_graph copy = {weir_arena_allocate(arena, graph->count * sizeof *graph->items),
                       graph->count, graph->count};
    for (size_t i = 0; i < graph->count; i++) {
        for (size_t place = 0; place < 4; place++) {
            copy.items[i].at[place] = weir_term_copy(arena, graph->items[i].at[place]);
        }
    }
    return copy;
}

weir_term weir_graph_root(weir_arena *arena, const weir_graph *graph)
{
    size_t cleared = 0; /* Nearly always it is the first subject, which takes no index to tell. */
    while (cleared < graph->count &&
           !weir_term_equal(graph->items[cleared].object, graph->items[0].subject)) {
        cleared++;
    }
    if (cleared && cleared == graph->count) return graph->items[0].subject;
    const weir_graph_index by_object = weir_graph_index_create(arena, graph, WEIR_O);
    WEIR_EACH (quad, graph) {
        if (!weir_graph_first(&by_object, (weir_quad){.object = quad->subject})) {
            return quad->subject;
        }
    }
    return graph->count ? graph->items[0].subject : WEIR_NO_TERM;
}

void weir_graph_scope_blanks(weir_arena *arena, weir_graph *graph, weir_slice scope, weir_term root,
                             weir_term name)
{
    weir_term last = WEIR_NO_TERM; /* A subject usually repeats, and is renamed once. */
    weir_term renamed = WEIR_NO_TERM;
    WEIR_EACH (quad, graph) {
        if (!weir_term_is(quad->subject, WEIR_BLANK) && !weir_term_is(quad->object, WEIR_BLANK) &&
            !quad->graph) {
            continue;
        }
        for (weir_term *term = quad->at; term < quad->at + 4; term++) {
            if (!weir_term_is(*term, WEIR_BLANK)) continue;
            if (*term != last) {
                last = *term;
                renamed = name && weir_term_equal(last, root)
                              ? name
                              : weir_term_joined(arena, WEIR_BLANK, scope, weir_node_text(last));
            }
            *term = renamed;
        }
    }
}

static const weir_quad *find_first(const weir_graph_index *index, const weir_quad *like,
                                   uint64_t hash)
{
    weir_probe probe = weir_table_probe(&index->firsts, hash);
    const weir_quad *quad = weir_probe_next(&probe);
    while (quad && !weir_quad_agrees(quad, like, index->places)) quad = weir_probe_next(&probe);
    return quad;
}

weir_graph_index weir_graph_index_create(weir_arena *arena, const weir_graph *graph,
                                         weir_places places)
{
    weir_graph_index index = {.graph = graph, .places = places, .firsts = {.arena = arena}};
    if (graph->count <= SEARCHED_MAX) return index;
    index.next = weir_arena_zeroed(arena, graph->count, sizeof *index.next);
    size_t *last = weir_arena_allocate(arena, graph->count * sizeof *last); /* By first quad. */
    for (size_t i = 0; i < graph->count; i++) {
        weir_quad *quad = &graph->items[i];
        const uint64_t hash = weir_quad_hash(quad, places);
        const weir_quad *first = find_first(&index, quad, hash);
        if (first) {
            index.next[last[first - graph->items]] = quad;
        } else {
            weir_table_add(&index.firsts, hash, quad);
            first = quad;
        }
        last[first - graph->items] = i;
    }
    return index;
}

static const weir_quad *search(const weir_graph_index *index, size_t start, const weir_quad *like)
{
    for (size_t i = start; i < index->graph->count; i++) {
        const weir_quad *quad = &index->graph->items[i];
        if (weir_quad_agrees(quad, like, index->places)) return quad;
    }
    return NULL;
}

const weir_quad *weir_graph_first(const weir_graph_index *index, weir_quad like)
{
    if (!index->next) return search(index, 0, &like);
    return find_first(index, &like, weir_quad_hash(&like, index->places));
}

const weir_quad *weir_graph_next(const weir_graph_index *index, const weir_quad *quad)
{
    const size_t number = (size_t)(quad - index->graph->items);
    return index->next ? index->next[number] : search(index, number + 1, quad);
}

bool weir_term_set_has(const weir_term_set *set, weir_term term)
{
    if (set->terms.count <= SEARCHED_MAX) {
        WEIR_EACH (member, &set->terms) {
            if (weir_term_equal(*member, term)) return true;
        }
        return false;
    }
    weir_probe probe = weir_table_probe(&set->table, weir_term_hash(term));
    for (const weir_term *member; (member = weir_probe_next(&probe));) {
        if (weir_term_equal(*member, term)) return true;
    }
    return false;
}

bool weir_term_set_add(weir_arena *arena, weir_term_set *set, weir_term term)
{
    if (weir_term_set_has(set, term)) return false;
    WEIR_ARENA_PUSH(arena, &set->terms, term);
    /* An arena keeps the vector's earlier copies, so the table may point into any of them. */
    set->table.arena = arena;
    while (set->terms.count > SEARCHED_MAX && set->table.count < set->terms.count) {
        weir_term *member = &set->terms.items[set->table.count];
        weir_table_add(&set->table, weir_term_hash(*member), member);
    }
    return true;
}

bool weir_quad_set_add(weir_arena *arena, weir_quad_set *set, weir_quad quad)
{
    weir_probe probe = weir_table_probe(&set->table, weir_quad_hash(&quad, WEIR_SPOG));
    for (const weir_quad *member; (member = weir_probe_next(&probe));) {
        if (weir_quad_agrees(member, &quad, WEIR_SPOG)) return false;
    }
    WEIR_ARENA_PUSH(arena, &set->quads, quad);
    set->table.arena = arena;
    weir_table_add(&set->table, probe.hash, &set->quads.items[set->quads.count - 1]);
    return true;
}

weir_places weir_quad_places(const weir_quad *like)
{
    weir_places places = 0;
    for (unsigned place = 0; place < 4; place++) places |= like->at[place] ? 1U << place : 0;
    return places;
}

static void walk(weir_arena *arena, const weir_graph_index *by_subject, weir_term_set *subjects,
                 bool follows_iris, weir_graph *out)
{
    for (size_t i = 0; i < subjects->terms.count; i++) {
        const weir_quad like = {.subject = subjects->terms.items[i]};
        for (const weir_quad *quad = weir_graph_first(by_subject, like); quad;
             quad = weir_graph_next(by_subject, quad)) {
            WEIR_ARENA_PUSH(arena, out, *quad);
            if (weir_term_is(quad->object, WEIR_BLANK) ||
                (follows_iris && weir_term_is(quad->object, WEIR_IRI))) {
                weir_term_set_add(arena, subjects, quad->object);
            }
        }
    }
}

void weir_graph_describe(weir_arena *arena, const weir_graph_index *by_subject,
                         weir_term_set *subjects, weir_graph *out)
{
    walk(arena, by_subject, subjects, false, out);
}

weir_graph weir_graph_reach(weir_arena *arena, const weir_graph_index *by_subject, weir_term root,
                            bool follows_iris)
{
    weir_term_set subjects = {0};
    weir_graph reached = {0};
    weir_term_set_add(arena, &subjects, root);
    walk(arena, by_subject, &subjects, follows_iris, &reached);
    return reached;
}

typedef struct {
    const weir_quad *first[4]; /* Of its graph, of its subject, of its predicate; itself. */
} ranked_quad;

static int compare_ranks(const void *left, const void *right)
{
    const ranked_quad *a = left;
    const ranked_quad *b = right;
    for (size_t i = 0; i < 4; i++) {
        if (a->first[i] != b->first[i]) return a->first[i] < b->first[i] ? -1 : 1;
    }
    return 0;
}

weir_graph weir_graph_arranged(weir_arena *arena, const weir_graph *graph)
{
    static const weir_places levels[] = {WEIR_G, WEIR_G | WEIR_S, WEIR_G | WEIR_S | WEIR_P,
                                         WEIR_SPOG};
    ranked_quad *ranked = weir_arena_allocate(arena, graph->count * sizeof *ranked);
    for (size_t level = 0; level < WEIR_COUNT(levels); level++) {
        const weir_graph_index index = weir_graph_index_create(arena, graph, levels[level]);
        for (size_t i = 0; i < graph->count; i++) {
            ranked[i].first[level] = weir_graph_first(&index, graph->items[i]);
        }
    }
    weir_sort(ranked, graph->count, sizeof *ranked, compare_ranks);
    weir_graph arranged = {0};
    for (size_t i = 0; i < graph->count; i++) {
        if (i > 0 && ranked[i].first[3] == ranked[i - 1].first[3]) continue;
        WEIR_ARENA_PUSH(arena, &arranged, *ranked[i].first[3]);
    }
    return arranged;
}

void weir_graph_link(weir_arena *arena, weir_graph *graph, weir_term subject, const char *predicate,
                     weir_slice object)
{
    WEIR_ARENA_PUSH(arena, graph,
                    weir_triple(subject, weir_term_iri(arena, weir_slice_of(predicate)),
                                weir_term_iri(arena, object)));
}

weir_term weir_graph_object(const weir_graph *graph, weir_term subject, const char *predicate)
{
    WEIR_EACH (quad, graph) {
        if ((!subject || weir_term_equal(quad->subject, subject)) &&
            weir_term_is_named(quad->predicate, predicate)) {
            return quad->object;
        }
    }
    return WEIR_NO_TERM;
}
