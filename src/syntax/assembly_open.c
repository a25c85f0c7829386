/* The events that are not yet whole, as far as they have come. */
#include "syntax/assembly_pool.h"

static bool is_waiting(const weir_assembly *self, const weir_part *part)
{
    return !part->is_taken && !part->is_expired && !weir_is_marker(self, &part->triple);
}

/* Under `trailer`, each subject that is no object may be the root of an event, with what it
 * reaches. */
static void add_pooled(const weir_assembly *self, weir_arena *arena, const weir_graph *all,
                       const weir_limits *limits, weir_events *events)
{
    const weir_graph_index by_subject = weir_graph_index_create(arena, all, WEIR_S);
    const weir_graph_index by_object = weir_graph_index_create(arena, all, WEIR_O);
    weir_term_set touched = {0};
    for (size_t i = self->first_new; i < self->parts.count; i++) {
        if (is_waiting(self, &self->parts.items[i])) {
            weir_term_set_add(arena, &touched, self->parts.items[i].triple.subject);
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < touched.terms.count && count <= limits->message_triples; i++) {
        weir_event event = {.root = touched.terms.items[i]};
        const weir_quad *mention = weir_graph_first(&by_object, (weir_quad){.object = event.root});
        for (const weir_quad *each = mention; each; each = weir_graph_next(&by_object, each)) {
            weir_term_set_add(arena, &touched, each->subject);
        }
        if (mention) continue;
        event.graph = weir_graph_reach(arena, &by_subject, event.root, true);
        count += event.graph.count;
        if (event.graph.count <= limits->triples) WEIR_ARENA_PUSH(arena, events, event);
    }
}

weir_events weir_assembly_open_events(const weir_assembly *assembly, weir_arena *arena,
                                      const weir_limits *limits)
{
    weir_graph all = {0};
    weir_events events = {0};
    WEIR_EACH (part, &assembly->parts) {
        if (is_waiting(assembly, part)) WEIR_ARENA_PUSH(arena, &all, part->triple);
    }
    if (assembly->boundary.kind == WEIR_BOUNDARY_TRAILER) {
        add_pooled(assembly, arena, &all, limits, &events);
    } else if (all.count && all.count <= limits->triples && assembly->load.expired_weight == 0) {
        const weir_term root = assembly->subject ? assembly->subject : weir_graph_root(arena, &all);
        WEIR_ARENA_PUSH(arena, &events, (weir_event){.graph = all, .root = root});
    }
    return events;
}
