#include "engine/loading.h"

#include "rdf/encoding.h"

/* A large change is stored in pieces, which one commit holds together. */
enum { PIECE_WEIGHT = 4 << 20 };

static void set_all(weir_engine *engine, const weir_graph *graph, bool is_present)
{
    WEIR_EACH (quad, graph) {
        weir_quad_store_set(engine->catalog.knowledge, WEIR_LOADED, quad, is_present);
    }
    if (is_present) weir_census_note_knowledge(&engine->catalog.census, graph);
}

static weir_graph subtract(weir_arena *arena, const weir_graph *graph, const weir_graph *other)
{
    if (other->count == 0) return *graph;
    const weir_graph_index index = weir_graph_index_create(arena, other, WEIR_SPOG);
    weir_graph left = {0};
    WEIR_EACH (quad, graph) {
        if (!weir_graph_first(&index, *quad)) WEIR_ARENA_PUSH(arena, &left, *quad);
    }
    return left;
}

weir_status weir_load_from_config(weir_engine *engine, weir_entry *entry, const weir_sink *sink,
                                  weir_error *error)
{
    weir_arena *arena = &engine->scratch;
    weir_decoder old_bytes = {.rest = weir_buffer_slice(&engine->knowledge)};
    weir_decoder new_bytes = {.rest = entry->knowledge};
    if (weir_slice_equal(old_bytes.rest, new_bytes.rest)) return WEIR_OK;
    const weir_graph old = weir_decode_graph(&old_bytes, arena);
    const weir_graph new = weir_decode_graph_with(&new_bytes, arena, WEIR_SPOG);
    if (new_bytes.failed && entry->knowledge.length) {
        return weir_fail(error, WEIR_DAMAGED, "the stored knowledge cannot be read");
    }
    weir_engine_accept(engine, entry, sink);
    const weir_change change = {subtract(arena, &old, &new), subtract(arena, &new, &old)};
    set_all(engine, &change.added, true);
    set_all(engine, &change.removed, false);
    engine->knowledge.length = 0;
    weir_put(&engine->knowledge, entry->knowledge);
    return WEIR_OK;
}

static weir_graph take_piece(weir_graph *rest)
{
    weir_graph piece = {.items = rest->items};
    for (size_t weight = 0; piece.count < rest->count && weight < PIECE_WEIGHT; piece.count++) {
        weight += weir_quad_weight(&rest->items[piece.count]);
    }
    if (piece.count) *rest = (weir_graph){rest->items + piece.count, rest->count - piece.count, 0};
    return piece;
}

void weir_load_change(weir_engine *engine, const weir_entry *entry, const weir_sink *sink)
{
    for (weir_change rest = entry->change; rest.removed.count || rest.added.count;) {
        const weir_entry piece = {.kind = WEIR_ENTRY_CHANGE,
                                  .clock = entry->clock,
                                  .change = {take_piece(&rest.removed), take_piece(&rest.added)}};
        weir_engine_accept(engine, &piece, sink);
        engine->is_knowledge_changed = true;
        set_all(engine, &piece.change.added, true);
        set_all(engine, &piece.change.removed, false);
    }
}

static weir_quad_search find_loaded(const weir_engine *engine)
{
    return weir_quad_store_find(engine->catalog.knowledge, WEIR_LOADED, WEIR_PRESENT,
                                (weir_quad){0});
}

void weir_loaded_save(const weir_engine *engine, weir_buffer *out)
{
    enum { AT_ONCE = 256 };
    weir_quad quads[AT_ONCE];
    for (weir_quad_search search = find_loaded(engine); search.next;) {
        weir_graph piece = {quads, 0, AT_ONCE};
        for (const weir_quad *quad;
             piece.count < AT_ONCE && (quad = weir_quad_search_next(&search));) {
            quads[piece.count++] = *quad;
        }
        weir_encode_graph(out, &piece);
    }
}

void weir_loaded_restore(weir_engine *engine, weir_decoder *in)
{
    const weir_graph of_config = weir_decode_graph(
        &(weir_decoder){.rest = weir_buffer_slice(&engine->knowledge)}, &engine->scratch);
    set_all(engine, &of_config, false);
    engine->is_knowledge_changed = true;
    while (!in->failed && in->rest.length) {
        const weir_graph piece = weir_decode_graph_with(in, &engine->scratch, WEIR_SPOG);
        set_all(engine, &piece, true);
        weir_arena_reset(&engine->scratch);
    }
}
