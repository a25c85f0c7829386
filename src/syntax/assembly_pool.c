#include "syntax/assembly_pool.h"

#include "rdf/encoding.h"

weir_assembly *weir_assembly_create(weir_boundary boundary)
{
    weir_assembly *assembly = WEIR_NEW(weir_assembly);
    assembly->boundary = boundary;
    return assembly;
}

void weir_assembly_destroy(weir_assembly *assembly)
{
    if (!assembly) return;
    weir_arena_free(&assembly->arena);
    weir_table_free(&assembly->nodes);
    free(assembly->parts.items);
    free(assembly->taken.items);
    free(assembly);
}

weir_assembly_load weir_assembly_measure(const weir_assembly *assembly)
{
    return assembly->load;
}

weir_pool_node *weir_pool_find(const weir_assembly *self, weir_term term)
{
    if (weir_term_is_literal(term)) return NULL;
    weir_probe probe = weir_table_probe(&self->nodes, weir_term_hash(term));
    weir_pool_node *found = weir_probe_next(&probe);
    while (found && !weir_term_equal(found->term, term)) found = weir_probe_next(&probe);
    return found;
}

static weir_pool_node *add_node(weir_assembly *self, weir_term term)
{
    weir_pool_node *found = weir_pool_find(self, term);
    if (found) return found;
    found = WEIR_ARENA_NEW(&self->arena, weir_pool_node);
    *found = (weir_pool_node){.term = weir_term_copy(&self->arena, term),
                              .first = WEIR_NO_PART,
                              .taken_from = WEIR_NO_PART};
    weir_table_add(&self->nodes, weir_term_hash(term), found);
    return found;
}

static size_t weight_of(const weir_part *weighed)
{
    return sizeof *weighed + weir_quad_weight(&weighed->triple);
}

static void count_load(weir_assembly *self, const weir_part *counted, bool adds)
{
    const size_t sign = adds ? 1 : SIZE_MAX;
    *(counted->is_expired ? &self->load.expired_weight : &self->load.weight) +=
        sign * weight_of(counted);
    self->load.count += sign * !counted->is_expired;
}

void weir_pool_append(weir_assembly *self, weir_part added)
{
    weir_quad *triple = &added.triple;
    weir_pool_node *subject = add_node(self, triple->subject);
    weir_pool_node *object =
        weir_term_is_literal(triple->object) ? NULL : add_node(self, triple->object);
    *triple = weir_triple(subject->term, weir_term_copy(&self->arena, triple->predicate),
                          object ? object->term : weir_term_copy(&self->arena, triple->object));
    if (object) object->is_object = true;
    *(subject->first == WEIR_NO_PART ? &subject->first : &self->parts.items[subject->last].next) =
        self->parts.count;
    subject->last = self->parts.count;
    added.next = WEIR_NO_PART;
    WEIR_PUSH(&self->parts, added);
    count_load(self, &added, true);
}

void weir_pool_set_taken(weir_assembly *self, size_t index, bool is_taken)
{
    weir_part *changed = &self->parts.items[index];
    if (changed->is_taken == is_taken) return;
    changed->is_taken = is_taken;
    self->taken_weight += is_taken ? weight_of(changed) : -weight_of(changed);
    count_load(self, changed, !is_taken);
    if (is_taken) WEIR_PUSH(&self->taken, index);
}

void weir_pool_set_expired(weir_assembly *self, size_t index)
{
    weir_part *expired = &self->parts.items[index];
    count_load(self, expired, false);
    expired->is_expired = true;
    count_load(self, expired, true);
}

/* Drops what is taken, and indexes the first `count` parts anew. */
static void rebuild(weir_assembly *self, size_t count)
{
    weir_assembly old = *self;
    *self = (weir_assembly){
        .boundary = old.boundary, .message_count = old.message_count, .taken = old.taken};
    for (size_t i = 0; i < count; i++) {
        if (!old.parts.items[i].is_taken) weir_pool_append(self, old.parts.items[i]);
    }
    if (old.subject) self->subject = add_node(self, old.subject)->term;
    weir_arena_free(&old.arena);
    weir_table_free(&old.nodes);
    free(old.parts.items);
}

static void close_change(weir_assembly *self)
{
    self->taken.count = 0;
    self->first_new = self->parts.count;
    self->old_subject = self->subject;
}

void weir_assembly_commit(weir_assembly *assembly)
{
    /* Under the other boundaries, a cut leaves only what came with the same message. */
    const bool is_pool = assembly->boundary.kind == WEIR_BOUNDARY_TRAILER;
    if (assembly->is_stale ||
        (is_pool ? assembly->taken_weight > assembly->load.weight + assembly->load.expired_weight
                 : assembly->taken.count > 0)) {
        rebuild(assembly, assembly->parts.count);
    }
    close_change(assembly);
}

void weir_assembly_roll_back(weir_assembly *assembly)
{
    WEIR_EACH (index, &assembly->taken) assembly->parts.items[*index].is_taken = false;
    assembly->subject = assembly->old_subject;
    assembly->message_count--;
    rebuild(assembly, assembly->first_new);
    close_change(assembly);
}

/* ---- Snapshots */

void weir_assembly_save(const weir_assembly *assembly, weir_buffer *out)
{
    weir_graph triples = {0};
    WEIR_EACH (each, &assembly->parts) {
        if (!each->is_taken) WEIR_PUSH(&triples, each->triple);
    }
    weir_encode_count(out, assembly->message_count);
    weir_encode_term(out, &(weir_term_context){0}, WEIR_SUBJECT, assembly->subject);
    weir_encode_graph(out, &triples);
    WEIR_EACH (each, &assembly->parts) {
        if (each->is_taken) continue;
        weir_encode_signed(out, each->arrival);
        weir_encode_count(out, each->is_expired);
    }
    free(triples.items);
}

void weir_assembly_restore(weir_assembly *assembly, weir_decoder *in)
{
    weir_arena arena = {0};
    assembly->message_count = weir_decode_count(in);
    const weir_term subject = weir_decode_term(in, &arena, &(weir_term_context){0}, WEIR_SUBJECT);
    const weir_graph triples = weir_decode_graph_with(in, &arena, WEIR_SPO);
    WEIR_EACH (triple, &triples) {
        const weir_time arrival = weir_decode_time(in);
        weir_pool_append(assembly, (weir_part){.triple = *triple,
                                               .arrival = arrival,
                                               .is_expired = weir_decode_count(in)});
    }
    if (subject) assembly->subject = add_node(assembly, subject)->term;
    close_change(assembly);
    weir_arena_free(&arena);
}
