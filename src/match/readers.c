#include "match/readers.h"

#include "rdf/iri.h"
#include "rdf/vocabulary.h"

static bool is_among(weir_term term, const weir_term *terms, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (weir_term_equal(term, terms[i])) return true;
    }
    return false;
}

weir_tag_read weir_read_completed(weir_arena *arena, const weir_event *event,
                                  const weir_graph *graph)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    weir_tag_read read = event->read;
    WEIR_EACH (quad, graph) {
        if (weir_term_is(quad->object, WEIR_BLANK)) continue;
        if (!event->read.readers.count &&
            is_among(quad->predicate, known->to_readers, WEIR_COUNT(known->to_readers))) {
            WEIR_ARENA_PUSH(arena, &read.readers, quad->object);
        }
        if (!event->read.tags.count &&
            is_among(quad->predicate, known->to_tags, WEIR_COUNT(known->to_tags))) {
            WEIR_ARENA_PUSH(arena, &read.tags, quad->object);
        }
    }
    return read;
}

/* ---- Readers */

void weir_expect_reader(weir_arena *arena, const weir_quad_store *store, weir_term reader)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    if (weir_term_is_literal(reader)) {
        const weir_slice text = weir_term_text_in(arena, reader);
        if (!weir_iri_is_evident(text)) return;
        reader = weir_term_iri(arena, text);
    }
    weir_quad_store_expect(store, weir_triple(0, known->has_reader, reader));
    weir_quad_store_expect(store, weir_triple(reader, known->located_in, 0));
    weir_quad_store_expect(store, weir_triple(reader, known->action, 0));
    weir_quad_store_expect(store, weir_triple(reader, known->type, 0));
    for (size_t i = 0; i < WEIR_COUNT(known->labels); i++) {
        weir_quad_store_expect(store, weir_triple(reader, known->labels[i], 0));
    }
}

bool weir_is_reader(const weir_ontology *ontology, weir_term thing)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    return weir_ontology_has(ontology, 0, known->has_reader, thing) ||
           weir_ontology_has(ontology, thing, known->action, 0) ||
           weir_ontology_has(ontology, thing, known->type, known->reader_class);
}

static bool is_named(const weir_ontology *ontology, weir_term reader, weir_slice name)
{
    weir_profile profile = {0};
    weir_term_set_add(ontology->effort.arena, &profile.kinds, reader);
    return weir_profile_fits(ontology, &profile, &(weir_target){.name = name});
}

/* It starts from the broker's readers or from the name's bearers, whichever are fewer. A reader
 * that no broker has is anybody's, if nothing else has its name. */
static weir_terms find_readers(const weir_ontology *ontology, weir_term broker, weir_slice name)
{
    enum { STRAYS_MAX = 64 };
    weir_arena *arena = ontology->effort.arena;
    weir_view *view = ontology->knowledge;
    const weir_term has_reader = weir_vocabulary->has_reader;
    const weir_terms spellings = weir_spellings_of(ontology, name);
    size_t bearer_count = 0;
    WEIR_EACH (each, &spellings) bearer_count += view->estimate(view, weir_triple(0, 0, *each));
    weir_terms own = {0};
    weir_terms strays = {0};
    if (broker && bearer_count > STRAYS_MAX &&
        view->estimate(view, weir_triple(broker, has_reader, 0)) < bearer_count) {
        const weir_terms all = weir_ontology_find(ontology, weir_triple(broker, has_reader, 0));
        WEIR_EACH (each, &all) {
            if (is_named(ontology, *each, name)) WEIR_ARENA_PUSH(arena, &own, *each);
        }
        return own;
    }
    if (!broker && bearer_count > STRAYS_MAX) return own;
    weir_term_set bearers = weir_labelled_with(ontology, &spellings);
    WEIR_EACH (each, &spellings) {
        if (!weir_term_is_literal(*each)) weir_term_set_add(arena, &bearers, *each);
    }
    WEIR_EACH (each, &bearers.terms) {
        if (broker && weir_ontology_has(ontology, broker, has_reader, *each)) {
            WEIR_ARENA_PUSH(arena, &own, *each);
        } else if (!broker || !weir_ontology_has(ontology, 0, has_reader, *each)) {
            if (weir_is_reader(ontology, *each) ||
                weir_ontology_has(ontology, *each, weir_vocabulary->located_in, 0)) {
                WEIR_ARENA_PUSH(arena, &strays, *each);
            }
        }
    }
    return own.count || strays.count != 1 || bearer_count > STRAYS_MAX ? own : strays;
}

static weir_terms readers_named(const weir_ontology *ontology, weir_term broker, weir_slice text)
{
    weir_arena *arena = ontology->effort.arena;
    const weir_slice name = weir_name_folded(arena, text);
    weir_buffer question = {.arena = arena};
    if (broker) weir_put(&question, weir_node_text(broker));
    weir_put_char(&question, ' ');
    weir_put(&question, name);
    const weir_terms *known = weir_lexicon_recall(ontology, weir_buffer_slice(&question));
    if (known) return *known;
    const weir_terms found = find_readers(ontology, broker, name);
    if (found.count) {
        weir_lexicon_remember(ontology, weir_buffer_slice(&question), &found);
    } else { /* No pattern stands for a name that is yet to come. */
        weir_reads_note(ontology->reads, (weir_quad){0});
    }
    return found;
}

static bool is_described(const weir_ontology *ontology, weir_term reader)
{
    return weir_is_reader(ontology, reader) ||
           weir_ontology_has(ontology, reader, weir_vocabulary->located_in, 0);
}

bool weir_add_readers(const weir_ontology *ontology, const weir_tag_read *read,
                      weir_term_set *readers)
{
    weir_arena *arena = ontology->effort.arena;
    bool knows_all = true;
    WEIR_EACH (reader, &read->readers) {
        const weir_slice text = weir_term_text_in(arena, *reader);
        weir_term_set_add(arena, readers, *reader);
        if (!weir_term_is_literal(*reader)) {
            knows_all &= is_described(ontology, *reader);
            continue;
        }
        const weir_terms named = readers_named(ontology, read->broker, text);
        WEIR_EACH (each, &named) weir_term_set_add(arena, readers, *each);
        if (named.count == 0 && weir_iri_is_evident(text)) {
            const weir_term iri = weir_term_iri(arena, text);
            weir_term_set_add(arena, readers, iri);
            knows_all &= is_described(ontology, iri);
        } else {
            knows_all &= named.count > 0;
        }
    }
    return knows_all;
}

size_t weir_add_brokers(const weir_ontology *ontology, weir_term broker, weir_term_set *readers)
{
    weir_arena *arena = ontology->effort.arena;
    const size_t count = readers->terms.count;
    for (size_t i = 0; broker && i < count; i++) {
        const weir_term reader = readers->terms.items[i];
        if (weir_term_is_literal(reader) &&
            !weir_iri_is_evident(weir_term_text_in(arena, reader))) {
            weir_term_set_add(arena, readers, broker);
        }
    }
    const size_t named_count = readers->terms.count;
    for (size_t i = 0; i < count; i++) {
        const weir_term reader = readers->terms.items[i];
        if (weir_term_is_literal(reader)) continue;
        weir_ontology_collect(ontology, weir_triple(0, weir_vocabulary->has_reader, reader),
                              readers);
    }
    return named_count;
}

weir_profile weir_actions_of(const weir_ontology *ontology, const weir_terms *readers,
                             const weir_terms *steps)
{
    weir_profile actions = {0};
    weir_term_set *all = &actions.kinds;
    WEIR_EACH (step, steps) weir_term_set_add(ontology->effort.arena, all, *step);
    WEIR_EACH (reader, readers) {
        if (weir_term_is_literal(*reader)) continue;
        weir_ontology_collect(ontology, weir_triple(*reader, weir_vocabulary->action, 0), all);
    }
    for (size_t i = 0; i < all->terms.count && weir_spend(ontology->effort.budget, 1); i++) {
        const weir_term action = all->terms.items[i];
        if (weir_term_is_literal(action)) continue;
        weir_ontology_collect(ontology, weir_triple(action, weir_vocabulary->broader, 0), all);
    }
    return actions;
}

/* ---- Tags */

static void add_kin(const weir_ontology *ontology, weir_kinship kinship, weir_term term,
                    weir_term_set *terms)
{
    const weir_relatives kin = weir_schema_kin(ontology->schema, ontology->effort, kinship, term);
    WEIR_EACH (each, &kin) weir_term_set_add(ontology->effort.arena, terms, each->term);
}

void weir_profile_add_tag(const weir_ontology *ontology, weir_view *types, weir_term term,
                          weir_profile *profile)
{
    weir_arena *arena = ontology->effort.arena;
    if (!weir_spend(ontology->effort.budget, 1)) return;
    const weir_rfid_tag tag = weir_term_is(term, WEIR_BLANK) ? (weir_rfid_tag){.iri = term}
                                                             : weir_rfid_tag_of(arena, term);
    weir_term_set classes = {0};
    WEIR_ARENA_PUSH(arena, &profile->tags, tag);
    weir_term_set_add(arena, &profile->kinds, tag.iri);
    if (weir_schema_has_aliases(ontology->schema)) {
        add_kin(ontology, WEIR_ALIASES, tag.iri, &profile->kinds);
    }
    weir_view_collect(types, ontology->effort, weir_triple(tag.iri, weir_vocabulary->type, 0),
                      WEIR_OBJECT, &profile->kinds);
    weir_add_tag_classes(ontology, &tag, &classes);
    WEIR_EACH (class, &classes.terms) add_kin(ontology, WEIR_SUPERCLASSES, *class, &profile->kinds);
}

weir_profile weir_contents_of(const weir_ontology *ontology, weir_view *const views[2],
                              const weir_terms *holders)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    weir_profile contents = {0};
    weir_term_set held = {0};
    for (size_t i = 0; i < holders->count + held.terms.count; i++) {
        weir_term holder;
        if (i < holders->count) {
            holder = holders->items[i];
        } else {
            weir_profile_add_tag(ontology, views[1], held.terms.items[i - holders->count],
                                 &contents);
            if (weir_budget_overrun(ontology->effort.budget) || !contents.tags.count) break;
            holder = contents.tags.items[contents.tags.count - 1].iri;
            weir_view_collect(views[0], ontology->effort, weir_triple(holder, known->type, 0),
                              WEIR_OBJECT, &contents.kinds);
        }
        for (size_t k = 0; k < 2; k++) {
            weir_view_collect(views[k], ontology->effort, weir_triple(holder, known->contains, 0),
                              WEIR_OBJECT, &held);
        }
    }
    return contents;
}
