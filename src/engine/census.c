#include "engine/census.h"

#include "base/text.h"
#include "knowledge/schema.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"

enum { NAME_LENGTH_MAX = 512 };

void weir_census_free(weir_census *census)
{
    weir_table_free(&census->by_hash);
    weir_table_free(&census->by_local_name);
    weir_arena_free(&census->arena);
}

static uint64_t hash_local_name(weir_term name)
{
    const weir_slice local = weir_iri_local_name(weir_node_text(name));
    uint64_t hash = 0;
    for (size_t i = 0; i < local.length; i++) {
        hash = weir_hash_pair(hash, (uint8_t)weir_to_lower(local.data[i]));
    }
    return hash;
}

static weir_term first_with_hash(const weir_census *census, uint64_t hash)
{
    weir_probe probe = weir_table_probe(&census->by_local_name, hash);
    const weir_term *found = weir_probe_next(&probe);
    return found ? *found : WEIR_NO_TERM;
}

static bool is_full(const weir_census *census)
{
    return census->names.count >= WEIR_CENSUS_MAX;
}

/* By hash alone: a clash would cost no more than one warning. */
static bool has_met(const weir_census *census, weir_term name)
{
    weir_probe probe = weir_table_probe(&census->by_hash, weir_term_hash(name));
    return weir_probe_next(&probe) != NULL;
}

static void note(weir_census *census, weir_term name)
{
    if (!weir_term_is(name, WEIR_IRI) || weir_node_text(name).length > NAME_LENGTH_MAX ||
        is_full(census) || has_met(census, name)) {
        return;
    }
    name = weir_term_copy(&census->arena, name);
    WEIR_ARENA_PUSH(&census->arena, &census->names, name);
    weir_table_add(&census->by_hash, weir_term_hash(name), census);
    const uint64_t hash = hash_local_name(name);
    if (first_with_hash(census, hash)) return;
    weir_table_add(&census->by_local_name, hash,
                   weir_arena_duplicate(&census->arena, &name, sizeof name));
}

void weir_census_note_event(weir_census *census, const weir_graph *graph)
{
    const uint64_t type = weir_term_hash(weir_vocabulary->type);
    for (size_t i = 0, count = graph->count; i < count; i++) {
        const weir_quad *quad = &graph->items[i];
        const uint64_t property = weir_term_node(quad->predicate)->hash;
        const uint64_t hash = property == type ? ~weir_term_hash(quad->object) : property;
        /* In pairs, or two names of one message could put each other out for ever. */
        uint64_t *recent = &census->recent[hash % (WEIR_CENSUS_RECENT_COUNT / 2) * 2];
        if (recent[0] == hash || recent[1] == hash) continue;
        recent[1] = recent[0];
        recent[0] = hash;
        census->has_met_axiom |= weir_is_axiom(quad);
        note(census, quad->predicate);
        if (property == type) note(census, quad->object);
    }
}

static bool declares_a_name(weir_term class)
{
    const weir_slice iri = weir_term_is(class, WEIR_IRI) ? weir_node_text(class) : (weir_slice){0};
    return weir_slice_starts_with(iri, WEIR_SLICE("http://www.w3.org/")) &&
           (weir_slice_ends_with(iri, WEIR_SLICE("Class")) ||
            weir_slice_ends_with(iri, WEIR_SLICE("Property")));
}

void weir_census_note_knowledge(weir_census *census, const weir_graph *graph)
{
    WEIR_EACH (quad, graph) {
        const bool is_type = weir_term_equal(quad->predicate, weir_vocabulary->type);
        const bool relates_names =
            !weir_term_equal(quad->predicate, weir_vocabulary->same_as) && weir_is_axiom(quad);
        note(census, quad->predicate);
        if (is_type || relates_names) note(census, quad->object);
        if (relates_names || (is_type && declares_a_name(quad->object))) {
            note(census, quad->subject);
        }
    }
}

weir_term weir_census_find_namesake(const weir_census *census, weir_term name)
{
    if (!weir_term_is(name, WEIR_IRI) || is_full(census) || has_met(census, name)) {
        return WEIR_NO_TERM;
    }
    return first_with_hash(census, hash_local_name(name));
}

void weir_census_save(const weir_census *census, weir_buffer *out)
{
    weir_encode_count(out, census->has_met_axiom);
    weir_encode_count(out, census->names.count);
    WEIR_EACH (name, &census->names) weir_encode_bytes(out, weir_node_text(*name));
}

void weir_census_load(weir_census *census, weir_decoder *in)
{
    weir_arena arena = {0};
    weir_census_free(census);
    *census = (weir_census){.has_met_axiom = weir_decode_count(in)};
    for (size_t count = weir_decode_length(in); count > 0; count--) {
        note(census, weir_term_iri(&arena, weir_decode_bytes(in)));
    }
    weir_arena_free(&arena);
}
