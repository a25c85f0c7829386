#include "syntax/stencil.h"

#include "base/codec.h"

/* A term among the quads, counting four to each, and the hole that it comes from. */
typedef struct {
    uint16_t term, hole;
} filler;

struct weir_stencil {
    weir_arena arena;
    size_t keeper_count, *account;
    bool is_released;
    weir_stencil_traits traits;
    WEIR_VECTOR(weir_recipe) recipes; /* By hole. */
    weir_graph quads;                 /* With the terms that are in gaps. */
    WEIR_VECTOR(filler) fillers;
    uint16_t *use_counts; /* By hole. */
    uint64_t weight;      /* Of all but the holes' terms. */
};

/* From 1; 0 if the term is in a gap. */
static size_t hole_of(const weir_outline *outline, size_t quad, size_t place)
{
    const weir_term term = outline->graph->items[quad].at[place];
    WEIR_EACH (hole, &outline->holes) {
        if (hole->term == term &&
            (!weir_term_is_inline(term) || (hole->quad == quad && place == WEIR_OBJECT))) {
            return (size_t)(hole - outline->holes.items) + 1;
        }
    }
    return 0;
}

static weir_stencil_traits find_traits(const weir_graph *graph)
{
    weir_stencil_traits traits = {.has_one_subject = true};
    WEIR_EACH (quad, graph) {
        traits.has_one_subject &= quad->subject == graph->items[0].subject;
        traits.has_blank |=
            weir_term_is(quad->subject, WEIR_BLANK) || weir_term_is(quad->object, WEIR_BLANK);
        traits.has_graph |= quad->graph != WEIR_NO_TERM;
    }
    return traits;
}

weir_stencil *weir_stencil_cut(const weir_outline *outline, uint64_t weight)
{
    weir_stencil *cut = WEIR_NEW(weir_stencil);
    weir_arena *arena = &cut->arena;
    WEIR_EACH (hole, &outline->holes) {
        weir_recipe recipe = hole->recipe;
        recipe.text = weir_arena_copy(arena, recipe.text);
        recipe.tail = weir_arena_copy(arena, recipe.tail);
        WEIR_ARENA_PUSH(arena, &cut->recipes, recipe);
    }
    const weir_quad *quads = outline->graph->items;
    const size_t count = outline->graph->count;
    cut->quads = (weir_graph){weir_arena_zeroed(arena, count, sizeof(weir_quad)), count, count};
    cut->use_counts = weir_arena_zeroed(arena, cut->recipes.count, sizeof *cut->use_counts);
    for (size_t i = 0; i < 4 * count; i++) {
        const size_t quad = i / 4;
        const size_t place = i % 4;
        const size_t hole = hole_of(outline, quad, place);
        if (hole) {
            WEIR_ARENA_PUSH(arena, &cut->fillers, (filler){(uint16_t)i, (uint16_t)(hole - 1)});
            cut->use_counts[hole - 1]++;
            weight -= weir_term_weight(quads[quad].at[place]);
            continue;
        }
        /* A term that repeats stays one word, which spares those who read the graph much work. */
        const weir_term above = quad && quads[quad - 1].at[place] == quads[quad].at[place]
                                    ? cut->quads.items[quad - 1].at[place]
                                    : WEIR_NO_TERM;
        cut->quads.items[quad].at[place] =
            above ? above : weir_term_copy(arena, quads[quad].at[place]);
    }
    cut->traits = find_traits(outline->graph);
    cut->weight = weight;
    return cut;
}

static void free_if_unused(weir_stencil *stencil)
{
    if (!stencil->is_released || stencil->keeper_count) return;
    weir_arena_free(&stencil->arena);
    free(stencil);
}

void weir_stencil_release(weir_stencil *stencil)
{
    stencil->is_released = true;
    free_if_unused(stencil);
}

bool weir_stencil_keep(weir_stencil *stencil, size_t *account)
{
    enum { ACCOUNT_MAX = 4 << 20 };
    if (stencil->keeper_count == 0 && *account + weir_stencil_size(stencil) <= ACCOUNT_MAX) {
        stencil->account = account;
        *account += weir_stencil_size(stencil);
    }
    stencil->keeper_count += stencil->account == account;
    return stencil->account == account;
}

void weir_stencil_drop(weir_stencil *stencil)
{
    if (--stencil->keeper_count) return;
    *stencil->account -= weir_stencil_size(stencil);
    stencil->account = NULL;
    free_if_unused(stencil);
}

weir_stencil_traits weir_stencil_traits_of(const weir_stencil *stencil)
{
    return stencil->traits;
}

size_t weir_stencil_size(const weir_stencil *stencil)
{
    return sizeof *stencil + weir_arena_size(&stencil->arena);
}

static void put_terms(const weir_stencil *stencil, const weir_term *terms, weir_graph *graph)
{
    const filler *fillers = stencil->fillers.items;
    for (size_t i = 0, count = stencil->fillers.count; i < count; i++) {
        const filler *each = &fillers[i];
        memcpy((char *)graph->items + each->term * sizeof *terms, &terms[each->hole],
               sizeof *terms);
    }
}

bool weir_stencil_fill(const weir_stencil *stencil, weir_arena *arena, const weir_slice *runs,
                       weir_filling *filling)
{
    const size_t hole_count = stencil->recipes.count;
    weir_term terms[WEIR_HOLES_MAX];
    uint64_t weight = stencil->weight;
    size_t size = (WEIR_COUNT_SIZE_MAX + sizeof *terms) * hole_count;
    if (hole_count) {
        size += (size_t)(runs[hole_count - 1].data - runs[0].data) + runs[hole_count - 1].length;
    }
    char *const values = weir_arena_allocate(arena, size);
    char *out = values;
    for (size_t i = 0; i < hole_count; i++) {
        const weir_recipe *recipe = &stencil->recipes.items[i];
        const weir_term term = terms[i] = recipe->make(arena, recipe, runs[i]);
        if (!term) return false;
        weight += stencil->use_counts[i] * weir_term_weight(term);
        if (weir_term_is_inline(term)) {
            *out++ = 0;
            out = (char *)memcpy(out, &term, sizeof term) + sizeof term;
        } else {
            out = weir_write_count(out, runs[i].length);
            out = (char *)memcpy(out, runs[i].data, runs[i].length) + runs[i].length;
        }
    }
    const size_t count = stencil->quads.count;
    *filling = (weir_filling){
        {weir_arena_duplicate(arena, stencil->quads.items, count * sizeof(weir_quad)), count,
         count},
        weir_slice_between(values, out),
        weight};
    put_terms(stencil, terms, &filling->graph);
    return true;
}

weir_slice weir_stencil_scope(weir_arena *arena, weir_slice values, weir_slice scope)
{
    weir_buffer scoped = {.arena = arena};
    weir_buffer_reserve(&scoped, values.length + WEIR_COUNT_SIZE_MAX + scope.length);
    weir_put(&scoped, values);
    weir_encode_bytes(&scoped, scope);
    return weir_buffer_slice(&scoped);
}

weir_graph weir_stencil_restore(const weir_stencil *stencil, weir_arena *arena, weir_slice values)
{
    weir_term terms[WEIR_HOLES_MAX];
    weir_decoder in = {.rest = values};
    for (size_t i = 0; i < stencil->recipes.count; i++) {
        const weir_slice run = weir_decode_bytes(&in);
        if (run.length) {
            terms[i] = stencil->recipes.items[i].make(arena, &stencil->recipes.items[i], run);
        } else {
            memcpy(&terms[i], in.rest.data, sizeof *terms);
            in.rest = weir_slice_after(in.rest, sizeof *terms);
        }
    }
    weir_graph graph = weir_graph_copy(arena, &stencil->quads);
    put_terms(stencil, terms, &graph);
    while (in.rest.length) {
        weir_graph_scope_blanks(arena, &graph, weir_decode_bytes(&in), WEIR_NO_TERM, WEIR_NO_TERM);
    }
    return graph;
}
