#include "engine/twins.h"

#include "engine/merge.h"

typedef struct {
    weir_slice key;
    weir_time time; /* The greatest of its events'. */
    weir_lazy_graph state;
} twin;

typedef struct weir_past_event {
    weir_time arrival;
    weir_lazy_graph graph;
    struct weir_past_event *next;
} past_event;

void weir_twins_free(weir_twins *twins)
{
    size_t cursor = 0;
    for (twin *each; (each = weir_table_next(&twins->by_key, &cursor));) {
        weir_lazy_graph_drop(twins->graphs, &each->state);
    }
    weir_table_free_all(&twins->by_key);
    weir_twins_forget(twins, INT64_MAX);
}

static bool merges(const weir_stream_spec *spec, const weir_event *event)
{
    return spec->state == WEIR_STATE_MERGE ||
           (spec->state != WEIR_STATE_REPLACE && event->json.length);
}

bool weir_twins_is_late(const weir_twins *twins, const weir_stream_spec *spec, weir_arena *arena,
                        const weir_event *event)
{
    const twin *found = weir_table_find_named(&twins->by_key, event->key);
    if (!found || event->time >= found->time || event->kind == WEIR_DELETE) return false;
    if (!merges(spec, event)) return true;

    weir_focus focus = {.arena = arena, .graph = &event->graph, .root = event->root};
    weir_budget budget = {INT64_MAX}; /* Admission has followed these paths within its budget. */
    const weir_term excused[] = {weir_path_value(spec->time, &focus, &budget),
                                 weir_path_value(spec->id, &focus, &budget)};
    const weir_graph state = weir_lazy_graph_get(&found->state, arena);
    return weir_merge(arena, &state, found->time, event, excused).is_late;
}

static twin *create_twin(weir_twins *twins, weir_slice key, weir_time time)
{
    twin *created = weir_table_create_named(&twins->by_key, key, sizeof *created);
    created->time = time;
    created->state.name = twins->graph_name;
    return created;
}

bool weir_twins_update(weir_twins *twins, const weir_stream_spec *spec, weir_arena *arena,
                       const weir_event *event, uint64_t triple_count_max)
{
    twin *found = weir_table_find_named(&twins->by_key, event->key);
    if (!found) found = create_twin(twins, event->key, event->time);
    weir_graph state = event->graph;
    if (merges(spec, event)) {
        const weir_graph old = weir_lazy_graph_get(&found->state, arena);
        state = weir_merge(arena, &old, found->time, event, (weir_term[2]){0}).state;
    }
    const bool fits = state.count <= triple_count_max;
    if (event->is_whole_document && !merges(spec, event)) {
        weir_lazy_graph_set_text(twins->graphs, &found->state, event->bytes);
    } else {
        weir_lazy_graph_set(twins->graphs, &found->state, fits ? &state : &event->graph);
    }
    if (event->time > found->time) found->time = event->time;
    return fits;
}

void weir_twins_delete(weir_twins *twins, weir_slice key)
{
    twin *found = weir_table_find_named(&twins->by_key, key);
    if (!found) return;
    weir_table_remove_named(&twins->by_key, found);
    weir_lazy_graph_drop(twins->graphs, &found->state);
    free(found);
}

bool weir_twins_get(const weir_twins *twins, weir_slice key, weir_arena *arena, weir_graph *state)
{
    const twin *found = weir_table_find_named(&twins->by_key, key);
    if (!found) return false;
    const weir_graph noted = weir_lazy_graph_get(&found->state, arena);
    *state = (weir_graph){0};
    WEIR_EACH (quad, &noted) {
        if (quad->object) {
            WEIR_ARENA_PUSH(arena, state,
                            weir_triple(quad->subject, quad->predicate, quad->object));
        }
    }
    return true;
}

static weir_lazy_graph *add_past_event(weir_twins *twins, weir_time arrival)
{
    past_event *added = WEIR_NEW(past_event);
    added->arrival = arrival;
    added->graph.name = twins->graph_name;
    *(twins->oldest ? &twins->newest->next : &twins->oldest) = added;
    twins->newest = added;
    twins->past_count++;
    return &added->graph;
}

void weir_twins_keep(weir_twins *twins, const weir_graph *graph, weir_time arrival)
{
    weir_lazy_graph_set(twins->graphs, add_past_event(twins, arrival), graph);
}

void weir_twins_forget(weir_twins *twins, weir_time arrived_before)
{
    while (twins->oldest && twins->oldest->arrival < arrived_before) {
        past_event *forgotten = twins->oldest;
        twins->oldest = forgotten->next;
        twins->past_count--;
        weir_lazy_graph_drop(twins->graphs, &forgotten->graph);
        free(forgotten);
    }
}

void weir_twins_save(const weir_twins *twins, weir_buffer *out)
{
    weir_encode_count(out, twins->by_key.count);
    size_t cursor = 0;
    weir_buffer state = {0};
    for (const twin *each; (each = weir_table_next(&twins->by_key, &cursor));) {
        weir_encode_bytes(out, each->key);
        weir_encode_signed(out, each->time);
        state.length = 0;
        weir_lazy_graph_encode(&each->state, &state);
        weir_encode_bytes(out, weir_buffer_slice(&state));
    }
    weir_buffer_free(&state);
    weir_encode_count(out, twins->past_count);
    for (const past_event *each = twins->oldest; each; each = each->next) {
        weir_encode_signed(out, each->arrival);
        weir_encode_bytes(out, weir_buffer_slice(&each->graph.content));
    }
}

void weir_twins_load(weir_twins *twins, weir_decoder *in)
{
    for (size_t count = weir_decode_length(in); count > 0 && !in->failed; count--) {
        const weir_slice key = weir_decode_bytes(in);
        twin *loaded = create_twin(twins, key, weir_decode_signed(in));
        weir_lazy_graph_set_encoded(twins->graphs, &loaded->state, weir_decode_bytes(in));
    }
    for (size_t count = weir_decode_length(in); count > 0 && !in->failed; count--) {
        weir_lazy_graph *graph = add_past_event(twins, weir_decode_signed(in));
        weir_lazy_graph_set_encoded(twins->graphs, graph, weir_decode_bytes(in));
    }
}
