#include "match/localities.h"

#include "match/gazetteer.h"
#include "rdf/vocabulary.h"

/* One that is kept has copies of its terms beside it, so that using it reads nothing else. */
typedef struct locality {
    weir_term held; /* The knowledge's own term, whose address names it; 0 unless this is kept. */
    weir_profile profile;
    size_t alias_count; /* The first of its kinds are itself, by each of its names. */
    weir_terms outer;
    struct locality *then; /* The kept one that the last walk went on to: a good guess. */
} locality;

static void expect(const locality *kept)
{
    enum { USUAL_PARTS_SIZE = 160 };
    if (kept) weir_prefetch(kept, sizeof *kept + USUAL_PARTS_SIZE);
}

static locality *look_into(const weir_ontology *ontology, weir_term term)
{
    weir_arena *arena = ontology->effort.arena;
    locality *self = WEIR_ARENA_NEW(arena, locality);
    weir_term_set *kinds = &self->profile.kinds;
    self->profile.term = term;
    weir_term_set_add(arena, kinds, term);
    if (weir_term_is_literal(term)) return self;
    const weir_terms outer =
        weir_ontology_find(ontology, weir_triple(term, weir_vocabulary->located_in, 0));
    WEIR_EACH (each, &outer) {
        if (!weir_term_is_literal(*each)) WEIR_ARENA_PUSH(arena, &self->outer, *each);
    }
    if (weir_schema_has_aliases(ontology->schema)) {
        const weir_relatives aliases =
            weir_schema_kin(ontology->schema, ontology->effort, WEIR_ALIASES, term);
        WEIR_EACH (alias, &aliases) weir_term_set_add(arena, kinds, alias->term);
        self->alias_count = kinds->terms.count;
    }
    weir_ontology_collect(ontology, weir_triple(term, weir_vocabulary->type, 0), kinds);
    return self;
}

static locality *copy_of(weir_arena *arena, const locality *whole)
{
    const weir_profile *profile = &whole->profile;
    locality *copy = WEIR_ARENA_NEW(arena, locality);
    copy->profile.term = weir_term_copy(arena, profile->term);
    copy->profile.knows_names = true;
    copy->alias_count = whole->alias_count;
    WEIR_EACH (outer, &whole->outer) {
        WEIR_ARENA_PUSH(arena, &copy->outer, weir_term_keep(arena, *outer));
    }
    WEIR_EACH (kind, &profile->kinds.terms) {
        weir_term_set_add(arena, &copy->profile.kinds,
                          *kind == profile->term ? copy->profile.term
                                                 : weir_term_keep(arena, *kind));
    }
    WEIR_EACH (name, &profile->names) {
        WEIR_ARENA_PUSH(arena, &copy->profile.names, weir_arena_copy(arena, *name));
    }
    return copy;
}

static locality *find_kept(const weir_table *kept, weir_term term)
{
    weir_probe probe = weir_table_probe(kept, weir_hash_word(term));
    for (locality *known; (known = weir_probe_next(&probe));) {
        expect(known);
        if (known->held == term) return known;
    }
    return NULL;
}

/* It draws on nothing of the event's, neither its steps nor what its schema has worked out, so that
 * the event runs out at the same place whatever was kept. The size of the knowledge bounds it. */
static locality *learn(const weir_ontology *asker, weir_table *kept, weir_term term)
{
    weir_arena scratch = {0};
    weir_gazetteer apart = {.arena = &scratch, .store = weir_lexicon_store(asker->lexicon)};
    const weir_ontology *ontology = weir_gazetteer_ontology(&apart);
    locality *whole = look_into(ontology, term);
    weir_profile_names(ontology, &whole->profile);
    const bool has_room = weir_arena_size(kept->arena) < WEIR_LOCALITY_BYTES_MAX;
    locality *copy = copy_of(has_room ? kept->arena : asker->effort.arena, whole);
    weir_arena_free(&scratch);
    if (has_room) {
        copy->held = term;
        weir_table_add(kept, weir_hash_word(term), copy);
    }
    return copy;
}

static locality *recall(const weir_ontology *ontology, weir_table *kept, weir_term term,
                        locality *guess)
{
    locality *known = guess && guess->held == term ? guess : find_kept(kept, term);
    if (!known) known = learn(ontology, kept, term);
    expect(known->then);
    weir_spend(ontology->effort.budget, known->outer.count + known->profile.kinds.terms.count);
    return known;
}

/* Whether one of the others is the same place, by a name that comes earlier. */
static bool is_repeat(const locality *self, const weir_term_set *others)
{
    for (size_t i = 1; i < self->alias_count; i++) {
        const weir_term alias = self->profile.kinds.terms.items[i];
        if (weir_term_order(alias, self->profile.term) < 0 && weir_term_set_has(others, alias)) {
            return true;
        }
    }
    return false;
}

weir_profiles weir_localities_around(const weir_ontology *ontology, weir_term_set *things,
                                     size_t named_count)
{
    weir_arena *arena = ontology->effort.arena;
    weir_table *kept = weir_lexicon_localities(ontology);
    /* Apart from `things`, since comparing with an event's terms would wait to read each place's.
     */
    weir_term_set queued = {0};
    weir_term_set seen = {0};
    WEIR_VECTOR(const locality *) all = {0};
    weir_terms *due = &things->terms;
    locality *last = &(locality){0};
    for (size_t i = 0; i < due->count && weir_spend(ontology->effort.budget, 1); i++) {
        const weir_term term = due->items[i];
        const bool is_held = i >= named_count && weir_term_tag(term) == WEIR_TAG_INTERNED;
        locality *next =
            kept && is_held ? recall(ontology, kept, term, last->then) : look_into(ontology, term);
        if (next->held) last->then = next;
        last = next;
        if (!weir_term_set_add(arena, &seen, next->profile.term)) continue;
        WEIR_ARENA_PUSH(arena, &all, next);
        WEIR_EACH (outer, &next->outer) {
            if (weir_term_set_add(arena, &queued, *outer)) WEIR_ARENA_PUSH(arena, due, *outer);
        }
    }
    weir_profiles found = {weir_arena_allocate(arena, all.count * sizeof(weir_profile)), 0,
                           all.count};
    WEIR_EACH (each, &all) {
        if (!is_repeat(*each, &seen)) found.items[found.count++] = (*each)->profile;
    }
    return found;
}
