#include "engine/lazy_graph.h"

#include "rdf/encoding.h"
#include "rdf/vocabulary.h"

static weir_buffer *start_afresh(weir_lazy_graphs *all, weir_lazy_graph *lazy,
                                 weir_stencil *stencil)
{
    if (lazy->stencil && stencil != lazy->stencil) weir_stencil_drop(lazy->stencil);
    lazy->stencil = stencil;
    for (size_t part = 0; all && part < WEIR_GRAPH_PART_COUNT; part++) {
        if (lazy->parts[part].stale_place) continue;
        WEIR_PUSH(&all->stale[part], lazy);
        lazy->parts[part].stale_place = all->stale[part].count;
    }
    lazy->content.length = 0;
    return &lazy->content;
}

void weir_lazy_graph_set(weir_lazy_graphs *all, weir_lazy_graph *lazy, const weir_graph *graph)
{
    weir_encode_graph(start_afresh(all, lazy, NULL), graph);
}

void weir_lazy_graph_set_encoded(weir_lazy_graphs *all, weir_lazy_graph *lazy, weir_slice content)
{
    weir_put(start_afresh(all, lazy, NULL), content);
}

void weir_lazy_graph_set_event(weir_lazy_graphs *all, weir_lazy_graph *lazy,
                               const weir_event *event)
{
    weir_stencil *stencil = all ? event->stencil : NULL;
    if (stencil && (stencil == lazy->stencil || weir_stencil_keep(stencil, &all->stencils_size))) {
        weir_put(start_afresh(all, lazy, stencil), event->values);
    } else {
        weir_lazy_graph_set(all, lazy, &event->graph);
    }
}

static weir_graph decode(const weir_buffer *bytes, weir_arena *arena)
{
    if (bytes->length == 0) return (weir_graph){0};
    weir_decoder in = {.rest = weir_buffer_slice(bytes)};
    weir_graph graph = weir_decode_graph(&in, arena);
    while (in.rest.length && !in.failed) {
        const weir_graph more = weir_decode_graph(&in, arena);
        WEIR_EACH (quad, &more) WEIR_ARENA_PUSH(arena, &graph, *quad);
    }
    return graph;
}

weir_graph weir_lazy_graph_get(const weir_lazy_graph *lazy, weir_arena *arena)
{
    if (!lazy->stencil) return decode(&lazy->content, arena);
    return weir_stencil_restore(lazy->stencil, arena, weir_buffer_slice(&lazy->content));
}

void weir_lazy_graph_encode(const weir_lazy_graph *lazy, weir_buffer *out)
{
    if (!lazy->stencil) {
        weir_put(out, weir_buffer_slice(&lazy->content));
        return;
    }
    weir_arena arena = {0};
    const weir_graph graph = weir_lazy_graph_get(lazy, &arena);
    weir_encode_graph(out, &graph);
    weir_arena_free(&arena);
}

static void change_store(weir_lazy_graphs *all, const weir_lazy_graph *lazy, weir_graph graph,
                         void (*change)(weir_quad_store *, weir_layer, const weir_quad *))
{
    WEIR_EACH (quad, &graph) {
        quad->graph = lazy->name;
        change(all->store, WEIR_LIVE, quad);
    }
}

static void unlist(weir_lazy_graphs *all, weir_lazy_graph *lazy, size_t part)
{
    const size_t place = lazy->parts[part].stale_place;
    if (!place) return;
    weir_lazy_graph *last = all->stale[part].items[--all->stale[part].count];
    all->stale[part].items[place - 1] = last;
    last->parts[part].stale_place = place;
    lazy->parts[part].stale_place = 0;
}

void weir_lazy_graph_drop(weir_lazy_graphs *all, weir_lazy_graph *lazy)
{
    weir_arena arena = {0};
    for (size_t part = 0; part < WEIR_GRAPH_PART_COUNT; part++) {
        unlist(all, lazy, part);
        change_store(all, lazy, decode(&lazy->parts[part].indexed, &arena), weir_quad_store_remove);
        weir_buffer_free(&lazy->parts[part].indexed);
    }
    weir_arena_free(&arena);
    if (lazy->stencil) weir_stencil_drop(lazy->stencil);
    weir_buffer_free(&lazy->content);
}

static void flush_part(weir_lazy_graphs *all, weir_lazy_graph *lazy, const weir_graph *whole,
                       size_t part)
{
    weir_arena *arena = &all->scratch;
    weir_graph new = {weir_arena_allocate(arena, whole->count * sizeof(weir_quad)), 0,
                      whole->count};
    WEIR_EACH (quad, whole) {
        if (quad->object &&
            weir_term_equal(quad->predicate, weir_vocabulary->type) == (part == WEIR_CLASSES)) {
            new.items[new.count++] = weir_triple(quad->subject, quad->predicate, quad->object);
        }
    }
    weir_buffer encoded = {.arena = arena};
    if (new.count) weir_encode_graph(&encoded, &new);
    weir_buffer *indexed = &lazy->parts[part].indexed;
    unlist(all, lazy, part);
    if (weir_slice_equal(weir_buffer_slice(&encoded), weir_buffer_slice(indexed))) return;
    /* Adding first leaves the triples that did not change where they are. */
    change_store(all, lazy, new, weir_quad_store_add);
    change_store(all, lazy, decode(indexed, arena), weir_quad_store_remove);
    indexed->length = 0;
    weir_put(indexed, weir_buffer_slice(&encoded));
}

void weir_lazy_graphs_flush(weir_lazy_graphs *all, bool only_classes)
{
    /* A graph whose classes are stale is stale in the rest too. */
    const size_t last = only_classes ? WEIR_CLASSES : WEIR_OTHER_TRIPLES;
    while (all->stale[last].count) {
        weir_lazy_graph *lazy = all->stale[last].items[all->stale[last].count - 1];
        const weir_graph whole = weir_lazy_graph_get(lazy, &all->scratch);
        for (size_t part = 0; part <= last; part++) {
            if (lazy->parts[part].stale_place) flush_part(all, lazy, &whole, part);
        }
        weir_arena_reset(&all->scratch);
    }
}

void weir_lazy_graphs_free(weir_lazy_graphs *all)
{
    for (size_t part = 0; part < WEIR_GRAPH_PART_COUNT; part++) free(all->stale[part].items);
    weir_arena_free(&all->scratch);
}
