#include "engine/lazy_graph.h"

#include "rdf/encoding.h"

static weir_buffer *start_afresh(weir_lazy_graphs *all, weir_lazy_graph *lazy, weir_stencil *stencil)
{
    if (stencil != lazy->stencil) {
        weir_stencil_hold(stencil);
        weir_stencil_release(lazy->stencil);
        lazy->stencil = stencil;
    }
    if (all && !lazy->stale_place) {
        WEIR_PUSH(&all->stale, lazy);
        lazy->stale_place = all->stale.count;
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

void weir_lazy_graph_set_values(weir_lazy_graphs *all, weir_lazy_graph *lazy, weir_stencil *stencil,
                                weir_slice values)
{
    weir_put(start_afresh(all, lazy, stencil), values);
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
        if (quad->object) change(all->store, WEIR_LIVE, quad);
    }
}

void weir_lazy_graph_drop(weir_lazy_graphs *all, weir_lazy_graph *lazy)
{
    if (lazy->stale_place) {
        weir_lazy_graph *last = all->stale.items[--all->stale.count];
        all->stale.items[lazy->stale_place - 1] = last;
        last->stale_place = lazy->stale_place;
    }
    weir_arena arena = {0};
    change_store(all, lazy, decode(&lazy->indexed, &arena), weir_quad_store_remove);
    weir_arena_free(&arena);
    weir_stencil_release(lazy->stencil);
    weir_buffer_free(&lazy->content);
    weir_buffer_free(&lazy->indexed);
}

void weir_lazy_graphs_flush(weir_lazy_graphs *all)
{
    weir_arena arena = {0};
    while (all->stale.count) {
        weir_lazy_graph *lazy = all->stale.items[--all->stale.count];
        const weir_graph old = decode(&lazy->indexed, &arena);
        const weir_graph new = weir_lazy_graph_get(lazy, &arena);
        lazy->indexed.length = lazy->stale_place = 0;
        if (lazy->stencil) {
            weir_encode_graph(&lazy->indexed, &new);
        } else {
            weir_put(&lazy->indexed, weir_buffer_slice(&lazy->content));
        }
        /* Adding first leaves the triples that did not change where they are. */
        change_store(all, lazy, new, weir_quad_store_add);
        change_store(all, lazy, old, weir_quad_store_remove);
        weir_arena_reset(&arena);
    }
    weir_arena_free(&arena);
}
