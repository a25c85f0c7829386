#include "engine/twins.h"

#include "engine/merge.h"
#include "rdf/encoding.h"
#include "rdf/vocabulary.h"
#include "syntax/json.h"

typedef struct {
    weir_slice key;
    weir_list_node in_order;
    weir_twin_times times;
    weir_lazy_graph state;
    weir_buffer last; /* See weir_twins_save_details. */
    uint64_t cascade; /* Of the results that it has gathered. */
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
        weir_buffer_free(&each->last);
    }
    weir_table_free_all(&twins->by_key);
    twins->by_silence = (weir_list){0};
    weir_twins_forget(twins, INT64_MAX);
}

bool weir_event_merges(const weir_stream_spec *spec, const weir_event *event)
{
    if (event->write) return event->write == WEIR_MERGES;
    return spec->state == WEIR_STATE_MERGE ||
           (spec->state != WEIR_STATE_REPLACE && event->is_record);
}

bool weir_twins_is_late(const weir_twins *twins, const weir_stream_spec *spec, weir_arena *arena,
                        const weir_event *event)
{
    const twin *found = weir_table_find_named(&twins->by_key, event->key);
    if (!found || event->time >= found->times.time || event->kind == WEIR_DELETE || event->write) {
        return false;
    }
    if (!weir_event_merges(spec, event)) return true;

    weir_focus focus = {.arena = arena, .graph = &event->graph, .root = event->root};
    weir_budget budget =
        weir_budget_of(INT64_MAX); /* Admission has followed these paths within its budget. */
    const weir_term excused[] = {weir_path_value(spec->time, &focus, &budget),
                                 weir_path_value(spec->id, &focus, &budget)};
    const weir_graph state = weir_lazy_graph_get(&found->state, arena);
    return weir_merge(arena, &state, found->times.time, event, excused).is_late;
}

static twin *create_twin(weir_twins *twins, weir_slice key, weir_time time, weir_instant now)
{
    twin *created = weir_table_create_named(&twins->by_key, key, sizeof *created);
    created->times = (weir_twin_times){time, now.clock, now};
    created->state.name = twins->graph_name;
    weir_list_append(&twins->by_silence, &created->in_order);
    return created;
}

static void hear(weir_twins *twins, twin *heard, weir_instant now)
{
    heard->times.heard = now;
    weir_list_move_to_end(&twins->by_silence, &heard->in_order);
}

weir_twin_state weir_twins_state_after(const weir_twins *twins, const weir_stream_spec *spec,
                                       weir_arena *arena, const weir_event *event)
{
    if (!weir_event_merges(spec, event)) return (weir_twin_state){.graph = event->graph};
    const twin *found = weir_table_find_named(&twins->by_key, event->key);
    const weir_graph old = found ? weir_lazy_graph_get(&found->state, arena) : (weir_graph){0};
    const weir_time time = found ? found->times.time : event->time;
    weir_event timed = *event;
    if (event->write && time > event->time) timed.time = time;
    return (weir_twin_state){weir_merge(arena, &old, time, &timed, (weir_term[2]){0}).state, true};
}

weir_graph weir_twin_triples(weir_arena *arena, const weir_graph *noted)
{
    weir_graph triples = {weir_arena_allocate(arena, noted->count * sizeof(weir_quad)), 0,
                          noted->count};
    WEIR_EACH (quad, noted) {
        if (quad->object) {
            triples.items[triples.count++] =
                weir_triple(quad->subject, quad->predicate, quad->object);
        }
    }
    return triples;
}

/* ---- What is kept of the last event */

static void note_last(twin *self, const weir_event *event)
{
    self->last.length = 0;
    weir_encode_location(&self->last, &event->location);
    const weir_slice texts[] = {event->id, event->source, event->via, event->json};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++) weir_encode_bytes(&self->last, texts[i]);
    weir_term_context context = {0};
    weir_encode_term(&self->last, &context, WEIR_SUBJECT, event->twin);
    weir_encode_term(&self->last, &context, WEIR_SUBJECT, event->root);
    if (!weir_read_is_empty(&event->read)) weir_encode_read(&self->last, &event->read);
}

static weir_event recall_last(const twin *self, weir_arena *arena)
{
    weir_decoder in = {.rest = weir_arena_copy(arena, weir_buffer_slice(&self->last))};
    weir_event event = {.time = self->times.time, .location = weir_decode_location(&in)};
    weir_slice *const texts[] = {&event.id, &event.source, &event.via, &event.json};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++) *texts[i] = weir_decode_bytes(&in);
    weir_term_context context = {0};
    event.twin = weir_decode_term(&in, arena, &context, WEIR_SUBJECT);
    event.root = weir_decode_term(&in, arena, &context, WEIR_SUBJECT);
    if (in.rest.length) event.read = weir_decode_read(&in, arena);
    return event;
}

static twin *visit(weir_twins *twins, const weir_event *event, weir_instant now)
{
    twin *found = weir_table_find_named(&twins->by_key, event->key);
    if (!found) return create_twin(twins, event->key, event->time, now);
    /* Not for an equal one, or a clock that is stuck would hold up every timer. */
    if (event->time > found->times.time) {
        /* When it was last heard stays the same in its own time. */
        found->times.heard.clock +=
            (found->times.time - found->times.arrival) - (event->time - now.clock);
        found->times.time = event->time;
        found->times.arrival = now.clock;
    }
    return found;
}

void weir_twins_set(weir_twins *twins, weir_arena *arena, const weir_event *event,
                    const weir_twin_state *state, weir_instant now)
{
    twin *found = visit(twins, event, now);
    hear(twins, found, now);
    if (event->stencil && !state->is_merged) {
        weir_lazy_graph_set_event(twins->graphs, &found->state, event);
    } else {
        weir_lazy_graph_set(twins->graphs, &found->state, &state->graph);
    }
    size_t count = 0;
    for (size_t i = 0; state->is_merged && i < state->graph.count; i++) {
        count += state->graph.items[i].object != WEIR_NO_TERM;
    }
    const bool has_more = count > event->graph.count && event->json.length;
    if (!has_more && event->location.surface != WEIR_MISLOCATED) {
        note_last(found, event);
        return;
    }
    const weir_event before = recall_last(found, arena);
    weir_event last = *event;
    if (has_more) {
        last.json = weir_json_merge(arena, before.json, event->json);
        if (!last.read.readers.count) last.read.readers = before.read.readers;
        if (!last.read.tags.count) last.read.tags = before.read.tags;
    }
    if (event->location.surface == WEIR_MISLOCATED) last.location = before.location;
    note_last(found, &last);
}

/* Each result is a graph of its own in the content, after a note of its root. */
void weir_twins_gather(weir_twins *twins, const weir_event *event, uint64_t cascade,
                       weir_instant now)
{
    twin *found = visit(twins, event, now);
    if (found->cascade != cascade) found->state.content.length = 0;
    if (found->cascade != cascade || event->graph.count) note_last(found, event);
    found->cascade = cascade;
    if (event->graph.count == 0) return;
    hear(twins, found, now);
    weir_encode_graph(
        &found->state.content,
        &(weir_graph){&(weir_quad){.subject = event->root, .predicate = weir_vocabulary->end}, 1,
                      1});
    weir_encode_graph(&found->state.content, &event->graph);
}

/* ---- Reading */

const weir_twin_times *weir_twins_times(const weir_twins *twins, weir_slice key)
{
    const twin *found = weir_table_find_named(&twins->by_key, key);
    return found ? &found->times : NULL;
}

weir_slice weir_twins_next(const weir_twins *twins, size_t *cursor)
{
    const twin *next = weir_table_next(&twins->by_key, cursor);
    return next ? next->key : (weir_slice){0};
}

weir_location weir_twins_location(const weir_twins *twins, weir_slice key)
{
    const twin *found = weir_table_find_named(&twins->by_key, key);
    return weir_decode_location(
        &(weir_decoder){.rest = found ? weir_buffer_slice(&found->last) : (weir_slice){0}});
}

bool weir_twins_portray(const weir_twins *twins, weir_slice key, weir_arena *arena,
                        weir_portrait *portrait)
{
    const twin *found = weir_table_find_named(&twins->by_key, key);
    if (!found) return false;
    const weir_graph noted = weir_lazy_graph_get(&found->state, arena);
    *portrait = (weir_portrait){.event = recall_last(found, arena), .times = found->times};
    weir_event *event = &portrait->event;
    event->key = key;
    event->graph = weir_twin_triples(arena, &noted);
    if (!found->last.length) event->twin = event->root = weir_graph_root(arena, &event->graph);
    weir_term_set roots = {0};
    WEIR_EACH (quad, &noted) {
        if (!quad->object && weir_term_equal(quad->predicate, weir_vocabulary->end)) {
            weir_term_set_add(arena, &roots, quad->subject);
        }
    }
    portrait->roots = roots.terms;
    if (!portrait->roots.count && event->root) {
        WEIR_ARENA_PUSH(arena, &portrait->roots, event->root);
    }
    return true;
}

void weir_twins_delete(weir_twins *twins, weir_slice key)
{
    twin *found = weir_table_find_named(&twins->by_key, key);
    if (!found) return;
    weir_table_remove_named(&twins->by_key, found);
    weir_list_remove(&twins->by_silence, &found->in_order);
    weir_lazy_graph_drop(twins->graphs, &found->state);
    weir_buffer_free(&found->last);
    free(found);
}

weir_slice weir_twins_quietest(const weir_twins *twins)
{
    const twin *first = WEIR_LISTED(twins->by_silence.first, twin, in_order);
    return first ? first->key : (weir_slice){0};
}

weir_slices weir_twins_latest(const weir_twins *twins, weir_arena *arena, size_t count)
{
    weir_slices keys = {0};
    for (weir_list_node *node = twins->by_silence.last; node && keys.count < count;
         node = node->previous) {
        WEIR_ARENA_PUSH(arena, &keys, WEIR_LISTED(node, twin, in_order)->key);
    }
    return keys;
}

void weir_twins_renew(weir_twins *twins, weir_slice key, weir_instant now)
{
    hear(twins, weir_table_find_named(&twins->by_key, key), now);
}

bool weir_twins_get(const weir_twins *twins, weir_slice key, weir_arena *arena, weir_graph *state)
{
    const twin *found = weir_table_find_named(&twins->by_key, key);
    if (!found) return false;
    const weir_graph noted = weir_lazy_graph_get(&found->state, arena);
    *state = weir_twin_triples(arena, &noted);
    return true;
}

bool weir_twins_export(const weir_twins *twins, weir_slice key, weir_buffer *out)
{
    const twin *found = weir_table_find_named(&twins->by_key, key);
    if (found) weir_lazy_graph_encode(&found->state, out);
    return found;
}

void weir_twins_import(weir_twins *twins, weir_slice key, weir_slice triples)
{
    twin *found = weir_table_find_named(&twins->by_key, key);
    if (!found) found = create_twin(twins, key, 0, (weir_instant){0});
    weir_lazy_graph_set_encoded(twins->graphs, &found->state, triples);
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
    weir_buffer state = {0};
    for (weir_list_node *node = twins->by_silence.first; node; node = node->next) {
        const twin *each = WEIR_LISTED(node, twin, in_order);
        weir_encode_bytes(out, each->key);
        weir_encode_signed(out, each->times.time);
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

void weir_twins_load(weir_twins *twins, weir_decoder *in, weir_time clock)
{
    for (size_t count = weir_decode_length(in); count > 0 && !in->failed; count--) {
        const weir_slice key = weir_decode_bytes(in);
        twin *loaded =
            create_twin(twins, key, weir_decode_time(in), (weir_instant){.clock = clock});
        weir_lazy_graph_set_encoded(twins->graphs, &loaded->state, weir_decode_bytes(in));
    }
    for (size_t count = weir_decode_length(in); count > 0 && !in->failed; count--) {
        weir_lazy_graph *graph = add_past_event(twins, weir_decode_time(in));
        weir_lazy_graph_set_encoded(twins->graphs, graph, weir_decode_bytes(in));
    }
}

void weir_twins_save_details(const weir_twins *twins, weir_buffer *out)
{
    size_t cursor = 0;
    for (const twin *each; (each = weir_table_next(&twins->by_key, &cursor));) {
        weir_encode_bytes(out, each->key);
        weir_encode_signed(out, each->times.arrival);
        weir_encode_signed(out, each->times.heard.clock);
        weir_encode_signed(out, each->times.heard.downtime);
        weir_encode_bytes(out, weir_buffer_slice(&each->last));
    }
}

void weir_twins_load_details(weir_twins *twins, weir_decoder *in)
{
    while (in->rest.length && !in->failed) {
        twin *found = weir_table_find_named(&twins->by_key, weir_decode_bytes(in));
        if (!found) {
            weir_decoder_fail(in);
            return;
        }
        found->times.arrival = weir_decode_time(in);
        found->times.heard.clock = weir_decode_time(in);
        found->times.heard.downtime = weir_decode_time(in);
        weir_put(&found->last, weir_decode_bytes(in));
    }
}
