#include "engine/merge.h"

typedef struct {
    weir_term in_state, in_event;
} subject_pair;

typedef struct {
    weir_arena *arena;
    weir_graph old, new; /* With times. The new ones are the event's. */
    weir_graph_index old_by_property, new_by_property, new_by_subject;
    bool *is_replaced; /* By old quad. */
    weir_graph added;
    WEIR_VECTOR(subject_pair) pairs; /* Those to merge. */
    weir_term_set paired;            /* The event's subjects among them. */
    const weir_term *excused;
    bool has_newer, has_conflict;
} merger;

static void pair_up(merger *self, weir_term in_state, weir_term in_event)
{
    if (!weir_term_set_add(self->arena, &self->paired, in_event)) return;
    WEIR_ARENA_PUSH(self->arena, &self->pairs, (subject_pair){in_state, in_event});
}

static bool is_lone_blank(const weir_graph_index *index, const weir_quad *first)
{
    return first && weir_term_is(first->object, WEIR_BLANK) && !weir_graph_next(index, first);
}

static bool would_change(const merger *self, const weir_quad *old, const weir_quad *new)
{
    if (new->object && (new->object == self->excused[0] || new->object == self->excused[1])) {
        return false;
    }
    while (old && new &&weir_term_equal(old->object, new->object)) {
        old = weir_graph_next(&self->old_by_property, old);
        new = weir_graph_next(&self->new_by_property, new);
    }
    return old || new;
}

/* `new` is the first of the event's quads for one property. */
static void merge_property(merger *self, weir_term subject, const weir_quad *new)
{
    const weir_quad *old =
        weir_graph_first(&self->old_by_property, weir_triple(subject, new->predicate, 0));
    if (is_lone_blank(&self->old_by_property, old) && is_lone_blank(&self->new_by_property, new)) {
        pair_up(self, old->object, new->object);
        /* A nested object is as new as the newest thing in it. */
        if (weir_inline_value(old->graph) < weir_inline_value(new->graph)) {
            self->old.items[old - self->old.items].graph = new->graph;
        }
        return;
    }
    if (old && weir_inline_value(old->graph) > weir_inline_value(new->graph)) {
        self->has_conflict |= would_change(self, old, new);
        return;
    }
    self->has_newer = true;
    for (; old; old = weir_graph_next(&self->old_by_property, old)) {
        self->is_replaced[old - self->old.items] = true;
    }
    for (; new; new = weir_graph_next(&self->new_by_property, new)) {
        WEIR_ARENA_PUSH(self->arena, &self->added,
                        (weir_quad){{subject, new->predicate, new->object, new->graph}});
    }
}

static void append_timed(weir_arena *arena, weir_graph *out, const weir_graph *graph,
                         weir_time time)
{
    WEIR_EACH (quad, graph) {
        WEIR_ARENA_PUSH(arena, out, *quad);
        if (!quad->graph) out->items[out->count - 1].graph = weir_term_integer(time);
    }
}

/* What is left of the old, what was added, and the event's nested objects: as far as any of it can
 * still be reached from a named subject. */
static weir_graph collect(merger *self)
{
    weir_graph all = {0};
    WEIR_EACH (quad, &self->old) {
        if (!self->is_replaced[quad - self->old.items]) WEIR_ARENA_PUSH(self->arena, &all, *quad);
    }
    WEIR_EACH (quad, &self->added) WEIR_ARENA_PUSH(self->arena, &all, *quad);
    WEIR_EACH (quad, &self->new) {
        if (weir_term_is(quad->subject, WEIR_BLANK)) WEIR_ARENA_PUSH(self->arena, &all, *quad);
    }
    weir_term_set subjects = {0};
    WEIR_EACH (quad, &all) {
        if (weir_term_is(quad->subject, WEIR_IRI)) {
            weir_term_set_add(self->arena, &subjects, quad->subject);
        }
    }
    const weir_graph_index by_subject = weir_graph_index_create(self->arena, &all, WEIR_S);
    weir_graph reached = {0};
    weir_graph_describe(self->arena, &by_subject, &subjects, &reached);
    return reached;
}

weir_merged weir_merge(weir_arena *arena, const weir_graph *state, weir_time state_time,
                       const weir_event *event, const weir_term excused[2])
{
    merger self = {.arena = arena, .excused = excused};
    append_timed(arena, &self.old, state, state_time);
    append_timed(arena, &self.new, &event->cleared, event->time);
    append_timed(arena, &self.new, &event->graph, event->time);
    self.old_by_property = weir_graph_index_create(arena, &self.old, WEIR_S | WEIR_P);
    self.new_by_property = weir_graph_index_create(arena, &self.new, WEIR_S | WEIR_P);
    self.new_by_subject = weir_graph_index_create(arena, &self.new, WEIR_S);
    self.is_replaced = weir_arena_zeroed(arena, state->count, sizeof(bool));

    WEIR_EACH (quad, &self.new) {
        if (weir_term_is(quad->subject, WEIR_IRI)) pair_up(&self, quad->subject, quad->subject);
    }
    for (size_t i = 0; i < self.pairs.count; i++) {
        const subject_pair pair = self.pairs.items[i];
        for (const weir_quad *quad =
                 weir_graph_first(&self.new_by_subject, weir_triple(pair.in_event, 0, 0));
             quad; quad = weir_graph_next(&self.new_by_subject, quad)) {
            if (weir_graph_first(&self.new_by_property, *quad) == quad) {
                merge_property(&self, pair.in_state, quad);
            }
        }
    }
    return (weir_merged){collect(&self),
                         self.has_conflict || (!self.has_newer && event->time < state_time)};
}
