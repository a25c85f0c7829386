/* What each boundary does with a new triple, and as time passes. */
#include <inttypes.h>

#include "rdf/value.h"
#include "rdf/vocabulary.h"
#include "syntax/assembly_pool.h"

enum { TIMEOUTS_REMEMBERED = 10 };

#define TOO_MUCH_SHARED                                                                            \
    "with the nodes that they share, these events have over `limits.message_triples` triples"

/* ---- The boundaries. Each takes one new part. */

static void step_subject(const weir_cutter *self, size_t index)
{
    weir_assembly *assembly = self->assembly;
    const weir_part *next = &assembly->parts.items[index];
    const weir_term subject = next->triple.subject;
    if (next->is_taken || subject == assembly->subject ||
        (weir_term_is(subject, WEIR_BLANK) && weir_pool_find(assembly, subject)->is_object)) {
        return;
    }
    if (assembly->subject) weir_cut_reach(self, assembly->subject, index);
    assembly->subject = subject;
    assembly->start = index;
}

/* Blank nodes that only reach one another belong to no run, and make events of their own. */
static void cut_cycles(const weir_cutter *self, size_t end)
{
    weir_part_list rest = {0};
    for (size_t i = 0; i < end; i++) {
        const weir_part *each = &self->assembly->parts.items[i];
        if (each->is_taken) continue;
        if (self->reading->triple_count <= self->reading->limits->message_triples) {
            weir_cut_reach(self, each->triple.subject, WEIR_NO_PART);
        } else {
            WEIR_ARENA_PUSH(self->reading->arena, &rest, i);
            weir_pool_set_taken(self->assembly, i, true);
        }
    }
    if (rest.count) weir_cut_off(self, &rest, WEIR_NO_TERM, TOO_MUCH_SHARED);
}

/* The open run keeps the blank nodes that it shares with those that were cut. */
static void settle_run(const weir_cutter *self)
{
    weir_assembly *assembly = self->assembly;
    if (assembly->taken.count == 0) return;
    const weir_part_list kept = weir_take_reach(self, assembly->subject, WEIR_NO_PART);
    cut_cycles(self, assembly->start);
    WEIR_EACH (index, &kept) weir_pool_set_taken(assembly, *index, false);
}

/* 0 if the part is no header, or does not have a good number. */
static int64_t announced_count(const weir_assembly *self, size_t index)
{
    const weir_quad *triple = &self->parts.items[index].triple;
    weir_number number;
    return weir_is_marker(self, triple) &&
                   weir_number_parse(weir_term_text(triple->object, &(weir_spelling){0}),
                                     WEIR_FAMILY_INTEGER, &number) &&
                   number.family == WEIR_FAMILY_INTEGER && number.digits > 0 &&
                   number.digits <= UINT32_MAX
               ? (int64_t)number.digits
               : 0;
}

static void cut_unfinished(const weir_cutter *self, size_t end)
{
    const weir_assembly *assembly = self->assembly;
    if (assembly->start == end) return;
    weir_cut_before(
        self, end,
        announced_count(assembly, assembly->start)
            ? "the next header came before all the triples that this one announced"
        : weir_is_marker(assembly, &assembly->parts.items[assembly->start].triple)
            ? "weir:tripleCount must be a whole number above zero"
            : "no `<e> weir:tripleCount N` announced this triple; is a header missing, or "
              "its count too low?");
}

static void step_trailer(const weir_cutter *self, size_t index)
{
    weir_assembly *assembly = self->assembly;
    const weir_part *parts = assembly->parts.items;
    const weir_quad triple = parts[index].triple;
    weir_pool_node *subject = weir_pool_find(assembly, triple.subject);
    /* Starting over, a sender says again what it first said. */
    if (parts[subject->first].is_expired &&
        weir_term_equal(parts[subject->first].triple.predicate, triple.predicate)) {
        for (; parts[subject->first].is_expired; subject->first = parts[subject->first].next) {
            weir_pool_set_taken(assembly, subject->first, true);
        }
    }
    bool is_true = false;
    if (!weir_is_marker(assembly, &triple)) return;
    weir_value_boolean(weir_term_typed(self->reading->arena,
                                       weir_term_text(triple.object, &(weir_spelling){0}),
                                       WEIR_SLICE(WEIR_XSD "boolean")),
                       &is_true);
    weir_part_list chosen = weir_take_reach(self, triple.subject, index + 1);
    weir_cut_off(self, &chosen, triple.subject,
                 is_true ? NULL : "a trailer is `<e> weir:end true`");
}

static void step(const weir_cutter *self, size_t index)
{
    const weir_assembly *assembly = self->assembly;
    const bool is_marked = weir_is_marker(assembly, &assembly->parts.items[index].triple);
    switch (assembly->boundary.kind) {
    case WEIR_BOUNDARY_SUBJECT: step_subject(self, index); break;
    case WEIR_BOUNDARY_TRAILER: step_trailer(self, index); break;
    case WEIR_BOUNDARY_HEADER:
        if (is_marked) {
            cut_unfinished(self, index);
        } else if (index > assembly->start && (int64_t)(index - assembly->start) ==
                                                  announced_count(assembly, assembly->start)) {
            weir_cut_before(self, index + 1, NULL);
        }
        break;
    default:
        if (is_marked || index + 1 - assembly->start == assembly->boundary.count) {
            weir_cut_before(self, index + 1, NULL);
        }
        break;
    }
}

/* Whether a message looks like the rest of the event that has timed out, and not like a new start.
 */
static bool continues_expired(const weir_assembly *self, const weir_graph *triples)
{
    /* What is said within brackets comes before the triple that has them. */
    const weir_quad *triple = triples->items;
    while (weir_blank_is_fresh(triple->subject) && !weir_is_marker(self, triple) &&
           triple + 1 < triples->items + triples->count) {
        triple++;
    }
    const weir_part *first = self->parts.items;
    while (weir_term_is(first->triple.subject, WEIR_BLANK) &&
           !weir_term_is(triple->subject, WEIR_BLANK) &&
           first + 1 < self->parts.items + self->parts.count) {
        first++;
    }
    const weir_boundary_kind kind = self->boundary.kind;
    if (weir_is_marker(self, triple) && triple == triples->items) {
        return kind != WEIR_BOUNDARY_HEADER;
    }
    return weir_pool_find(self, triple->subject) &&
           (kind == WEIR_BOUNDARY_HEADER
                ? !weir_is_marker(self, triple)
                : !weir_quad_agrees(triple, &first->triple, WEIR_S | WEIR_P));
}

/* A label stays the same from message to message. A node without one belongs to its message. */
static weir_term scoped(const weir_assembly *self, weir_arena *arena, weir_term term)
{
    if (!weir_blank_is_fresh(term)) return term;
    return weir_term_joined(arena, WEIR_BLANK,
                            weir_arena_format(arena, "nm%" PRIu64, self->message_count),
                            weir_node_text(term));
}

weir_status weir_assembly_add(weir_assembly *assembly, weir_reading *reading,
                              const weir_parts *parts, weir_time arrival, weir_cuts *cuts)
{
    const weir_boundary_kind kind = assembly->boundary.kind;
    const size_t waiting_count = assembly->load.count;
    assembly->message_count++;
    if (kind != WEIR_BOUNDARY_TRAILER && parts->triples.count && waiting_count == 0 &&
        assembly->parts.count && !continues_expired(assembly, &parts->triples)) {
        for (; assembly->start < assembly->parts.count; assembly->start++) {
            weir_pool_set_taken(assembly, assembly->start, true);
        }
    }
    WEIR_EACH (triple, &parts->triples) {
        weir_pool_append(
            assembly,
            (weir_part){.triple = weir_triple(scoped(assembly, reading->arena, triple->subject),
                                              triple->predicate,
                                              scoped(assembly, reading->arena, triple->object)),
                        .arrival = arrival});
    }
    /* Shared blank nodes count once for each event. */
    weir_limits limits = *reading->limits;
    limits.message_triples += waiting_count;
    weir_reading counting = {.arena = reading->arena, .limits = &limits, .error = reading->error};
    const weir_cutter counted = {assembly, &counting,
                                 parts->positions.count ? &parts->positions : NULL, cuts};
    for (size_t i = assembly->first_new;
         i < assembly->parts.count && counting.triple_count <= limits.message_triples; i++) {
        step(&counted, i);
    }
    if (kind == WEIR_BOUNDARY_SUBJECT) settle_run(&counted);
    if (kind == WEIR_BOUNDARY_HEADER && assembly->start < assembly->parts.count &&
        !announced_count(assembly, assembly->start)) {
        cut_unfinished(&counted, assembly->parts.count);
    }
    if (counting.triple_count <= limits.message_triples) return WEIR_OK;
    return weir_fail(reading->error, WEIR_TOO_LARGE, TOO_MUCH_SHARED);
}

/* ---- Time */

/* Under `trailer` each triple waits by itself. Otherwise all wait for as long as more keep coming.
 */
static weir_time deadline_of(const weir_assembly *self, const weir_part *each, weir_time timeout)
{
    const weir_part *timed = self->boundary.kind == WEIR_BOUNDARY_TRAILER
                                 ? each
                                 : &self->parts.items[self->parts.count - 1];
    return timed->arrival + timeout * (timed->is_expired ? TIMEOUTS_REMEMBERED : 1);
}

weir_time weir_assembly_deadline(const weir_assembly *assembly, weir_time timeout)
{
    weir_time first = INT64_MAX;
    WEIR_EACH (each, &assembly->parts) {
        const weir_time deadline =
            each->is_taken ? INT64_MAX : deadline_of(assembly, each, timeout);
        if (deadline < first) first = deadline;
        if (!each->is_taken && !each->is_expired) break;
    }
    return first;
}

void weir_assembly_expire(weir_assembly *assembly, weir_reading *reading, weir_time now,
                          weir_time timeout, weir_cuts *cuts)
{
    static const char *const faults[] = {
        [WEIR_BOUNDARY_COUNT] =
            "the event is incomplete: it has fewer triples than the boundary `count` says",
        [WEIR_BOUNDARY_HEADER] =
            "the event is incomplete: it has fewer triples than its header announced",
        [WEIR_BOUNDARY_SEPARATOR] =
            "the event is incomplete: no triple with the predicate weir:end came",
        [WEIR_BOUNDARY_TRAILER] =
            "the event is incomplete: no `<e> weir:end true` came that reaches these triples",
    };
    weir_limits limits = *reading->limits;
    limits.message_triples += assembly->load.count;
    weir_reading counting = {.arena = reading->arena, .limits = &limits, .error = reading->error};
    const weir_cutter self = {assembly, &counting, NULL, cuts};
    if (weir_assembly_deadline(assembly, timeout) > now) return;
    if (assembly->boundary.kind == WEIR_BOUNDARY_SUBJECT) {
        if (assembly->subject) weir_cut_reach(&self, assembly->subject, WEIR_NO_PART);
        cut_cycles(&self, assembly->parts.count);
        assembly->subject = WEIR_NO_TERM;
        return;
    }
    weir_part_list overdue = {0};
    for (size_t i = 0; i < assembly->parts.count; i++) {
        const weir_part *each = &assembly->parts.items[i];
        if (each->is_taken || deadline_of(assembly, each, timeout) > now) continue;
        if (!each->is_expired) WEIR_ARENA_PUSH(reading->arena, &overdue, i);
        if (each->is_expired &&
            (assembly->boundary.kind == WEIR_BOUNDARY_TRAILER || !assembly->load.count)) {
            weir_pool_set_taken(assembly, i, true);
        }
    }
    if (overdue.count) weir_cut_off(&self, &overdue, WEIR_NO_TERM, faults[assembly->boundary.kind]);
    WEIR_EACH (index, &overdue) weir_pool_set_expired(assembly, *index);
    assembly->is_stale = true;
}

void weir_assembly_forget(weir_assembly *assembly)
{
    for (size_t i = 0; i < assembly->parts.count; i++) {
        if (assembly->parts.items[i].is_expired) weir_pool_set_taken(assembly, i, true);
    }
    assembly->is_stale = true;
}

void weir_assembly_restart(weir_assembly *assembly, weir_time now)
{
    WEIR_EACH (each, &assembly->parts) each->arrival = now;
}
