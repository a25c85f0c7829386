/* Which of the parts that wait make an event, and that event. */
#include "rdf/vocabulary.h"
#include "syntax/assembly_pool.h"

static int compare_indexes(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

bool weir_is_marker(const weir_assembly *self, const weir_quad *triple)
{
    const weir_boundary_kind kind = self->boundary.kind;
    return kind >= WEIR_BOUNDARY_HEADER &&
           weir_term_equal(triple->predicate, kind == WEIR_BOUNDARY_HEADER
                                                  ? weir_vocabulary->triple_count
                                                  : weir_vocabulary->end);
}

/* Blank nodes are numbered within their event, so that it is the same however it was sent. */
static weir_term renamed(const weir_cutter *self, weir_term term, uint64_t naming)
{
    if (!weir_term_is(term, WEIR_BLANK)) return term;
    weir_pool_node *blank = weir_pool_find(self->assembly, term);
    if (blank->naming != naming) blank->name = weir_reading_new_blank(self->reading);
    blank->naming = naming;
    return blank->name;
}

void weir_cut_off(const weir_cutter *self, weir_part_list *chosen, weir_term root,
                  const char *fault)
{
    weir_assembly *assembly = self->assembly;
    weir_reading *reading = self->reading;
    weir_cut made = {.fault = fault};
    const uint64_t naming = ++assembly->stamp;
    reading->blank_count = 0;
    WEIR_SORT(chosen, compare_indexes);
    WEIR_EACH (index, chosen) {
        if (assembly->parts.items[*index].is_expired) {
            made.fault = "this is the rest of an event that has timed out";
        }
    }
    WEIR_EACH (index, chosen) {
        const weir_part *each = &assembly->parts.items[*index];
        made.has_earlier_parts |= *index < assembly->first_new;
        if (*index < assembly->first_new) {
            WEIR_ARENA_PUSH(reading->arena, &made.earlier_subjects, each->triple.subject);
        }
        if (self->positions && *index >= assembly->first_new && !made.event.position.line) {
            made.event.position = self->positions->items[*index - assembly->first_new];
        }
        if (each->is_expired || (!made.fault && weir_is_marker(assembly, &each->triple))) continue;
        const weir_term subject = renamed(self, each->triple.subject, naming);
        WEIR_ARENA_PUSH(reading->arena, &made.event.graph,
                        weir_triple(subject, each->triple.predicate,
                                    renamed(self, each->triple.object, naming)));
    }
    reading->triple_count += chosen->count;
    if (!made.fault && made.event.graph.count == 0) {
        made.fault = "this marks the end of an event, but no triple of one has come";
    }
    if (!made.fault && weir_reading_check_event(reading, made.event.graph.count) != WEIR_OK) {
        made.fault = "the event has more triples than `limits.triples`";
    }
    made.event.root =
        root ? renamed(self, root, naming) : weir_graph_root(reading->arena, &made.event.graph);
    WEIR_ARENA_PUSH(reading->arena, self->cuts, made);
}

void weir_cut_before(const weir_cutter *self, size_t end, const char *fault)
{
    weir_assembly *assembly = self->assembly;
    weir_part_list chosen = {0};
    for (; assembly->start < end; assembly->start++) {
        WEIR_ARENA_PUSH(self->reading->arena, &chosen, assembly->start);
        weir_pool_set_taken(assembly, assembly->start, true);
    }
    weir_cut_off(self, &chosen, WEIR_NO_TERM, fault);
}

/* Takes what is said about `about` before `end`. Under `subject`, a blank node with nothing there
 * may be described further on in the message, or be shared with the event before. */
static void take_description(const weir_cutter *self, weir_pool_node *about, size_t end,
                             weir_part_list *chosen)
{
    weir_assembly *assembly = self->assembly;
    const bool may_borrow = assembly->boundary.kind == WEIR_BOUNDARY_SUBJECT &&
                            (about->first == WEIR_NO_PART || about->first >= end);
    if (about->first != WEIR_NO_PART && (about->first < end || may_borrow)) {
        about->taken_from = about->first;
        while (about->first != WEIR_NO_PART && (about->first < end || may_borrow)) {
            about->first = assembly->parts.items[about->first].next;
        }
        about->taken_to = about->first;
    } else if (!may_borrow) {
        return;
    }
    for (size_t i = about->taken_from; i != WEIR_NO_PART && i != about->taken_to;
         i = assembly->parts.items[i].next) {
        if (assembly->parts.items[i].is_taken && !may_borrow) continue;
        WEIR_ARENA_PUSH(self->reading->arena, chosen, i);
        weir_pool_set_taken(assembly, i, true);
    }
}

static bool is_first_copy(const weir_quad *triple, weir_table *seen)
{
    weir_probe probe = weir_table_probe(seen, weir_quad_hash(triple, WEIR_SPO));
    for (const weir_quad *other; (other = weir_probe_next(&probe));) {
        if (weir_quad_agrees(other, triple, WEIR_SPO)) return false;
    }
    weir_table_add(seen, probe.hash, (weir_quad *)triple);
    return true;
}

/* Events that interleave may each say the same of a node that they share, such as their sensor. So
 * one takes a single copy of each triple, and leaves the rest to the others. */
static void take_one_copy(const weir_cutter *self, weir_pool_node *about, size_t end,
                          weir_part_list *chosen)
{
    weir_assembly *assembly = self->assembly;
    weir_table seen = {.arena = self->reading->arena};
    for (size_t *link = &about->first, kept = WEIR_NO_PART; *link < end;) {
        const size_t index = *link;
        weir_part *each = &assembly->parts.items[index];
        if (!is_first_copy(&each->triple, &seen)) {
            self->reading->triple_count++;
            kept = index;
            link = &each->next;
            continue;
        }
        WEIR_ARENA_PUSH(self->reading->arena, chosen, index);
        weir_pool_set_taken(assembly, index, true);
        *link = each->next;
        if (about->last == index) about->last = kept;
    }
}

weir_part_list weir_take_reach(const weir_cutter *self, weir_term root, size_t end)
{
    weir_assembly *assembly = self->assembly;
    const uint64_t visit = ++assembly->stamp;
    weir_part_list chosen = {0};
    weir_pool_node *first = weir_pool_find(assembly, root);
    first->visit = visit;
    take_description(self, first, end, &chosen);
    for (size_t i = 0; i < chosen.count; i++) {
        const weir_term object = assembly->parts.items[chosen.items[i]].triple.object;
        const bool is_followed =
            assembly->boundary.kind == WEIR_BOUNDARY_TRAILER || weir_term_is(object, WEIR_BLANK);
        weir_pool_node *reached = is_followed ? weir_pool_find(assembly, object) : NULL;
        if (!reached || reached->visit == visit) continue;
        reached->visit = visit;
        (assembly->boundary.kind == WEIR_BOUNDARY_TRAILER && weir_term_is(object, WEIR_IRI)
             ? take_one_copy
             : take_description)(self, reached, end, &chosen);
    }
    return chosen;
}

void weir_cut_reach(const weir_cutter *self, weir_term root, size_t end)
{
    weir_part_list chosen = weir_take_reach(self, root, end);
    weir_cut_off(self, &chosen, root, NULL);
}
