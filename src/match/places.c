#include "match/places.h"

#include "rdf/json_number.h"
#include "rdf/vocabulary.h"
#include "syntax/epcis.h"

static weir_terms objects_of(const weir_ontology *ontology, weir_term subject, weir_term predicate)
{
    return weir_ontology_find(ontology, weir_triple(subject, predicate, 0));
}

static bool is_in_frame(const weir_ontology *ontology, weir_term place, weir_slice frame)
{
    const weir_terms frames = objects_of(ontology, place, weir_vocabulary->frame);
    WEIR_EACH (each, &frames) {
        if (weir_slice_equal(weir_frame_of(ontology->effort.arena, *each), frame)) return true;
    }
    return frames.count == 0;
}

/* A geometry that is no feature's is a place itself. */
static void add_owners(const weir_ontology *ontology, const weir_fence *fence, weir_slice frame,
                       weir_term_set *places)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    if (!weir_view_has(ontology->knowledge, ontology->effort,
                       weir_triple(fence->node, known->as_wkt, fence->text))) {
        return;
    }
    const weir_term links[] = {known->has_geometry, known->has_default_geometry};
    weir_term_set owners = {0};
    for (size_t i = 0; i < WEIR_COUNT(links); i++) {
        weir_view_collect(ontology->knowledge, ontology->effort,
                          weir_triple(0, links[i], fence->node), WEIR_SUBJECT, &owners);
    }
    if (owners.terms.count == 0) weir_term_set_add(ontology->effort.arena, &owners, fence->node);
    WEIR_EACH (owner, &owners.terms) {
        if (is_in_frame(ontology, *owner, frame)) {
            weir_term_set_add(ontology->effort.arena, places, *owner);
        }
    }
}

void weir_add_fenced_places(const weir_ontology *ontology, const weir_fences *fences,
                            const weir_location *location, weir_term_set *places)
{
    const weir_box_owners near =
        weir_boxes_find(&fences->boxes, ontology->effort.arena, location->at);
    WEIR_EACH (each, &near) {
        const weir_fence *fence = *each;
        if (weir_geometry_covers(fence->geometry, location)) {
            add_owners(ontology, fence, location->frame, places);
        }
    }
}

static void add_name(weir_arena *arena, weir_slice name, weir_profile *profile)
{
    if (name.length) WEIR_ARENA_PUSH(arena, &profile->names, weir_name_folded(arena, name));
}

const weir_slices *weir_profile_names(const weir_ontology *ontology, weir_profile *profile)
{
    weir_arena *arena = ontology->effort.arena;
    for (size_t i = 0; !profile->knows_names && i < profile->kinds.terms.count; i++) {
        const weir_term kind = profile->kinds.terms.items[i];
        if (weir_term_is_literal(kind)) {
            add_name(arena, weir_term_text_in(arena, kind), profile);
            continue;
        }
        if (kind != profile->term) add_name(arena, weir_word_of(arena, kind), profile);
        add_name(arena, weir_step_word(kind), profile);
        for (size_t k = 0; k < WEIR_COUNT(weir_vocabulary->labels); k++) {
            const weir_terms labels = objects_of(ontology, kind, weir_vocabulary->labels[k]);
            WEIR_EACH (label, &labels) add_name(arena, weir_term_text_in(arena, *label), profile);
        }
    }
    profile->knows_names = true;
    return &profile->names;
}

bool weir_profile_fits(const weir_ontology *ontology, weir_profile *profile,
                       const weir_target *target)
{
    for (size_t i = 0; target->pattern && i < profile->tags.count; i++) {
        if (weir_tag_pattern_fits(target->pattern, &profile->tags.items[i])) return true;
    }
    if (target->iri && weir_term_set_has(&profile->kinds, target->iri)) return true;
    return target->name.length &&
           weir_slices_have(weir_profile_names(ontology, profile), target->name);
}

weir_slice weir_place_name(weir_arena *arena, weir_term place)
{
    if (!place) return (weir_slice){0};
    const weir_slice text = weir_term_text_in(arena, place);
    return weir_arena_format(arena, "%s%.*s", weir_term_is(place, WEIR_BLANK) ? "_:" : "",
                             (int)text.length, text.data);
}

weir_slice weir_frame_of(weir_arena *arena, weir_term value)
{
    weir_slice text = weir_term_text_in(arena, value);
    if (weir_term_tag(weir_term_unquoted(arena, value)) != WEIR_TAG_DECIMAL) return text;
    while (text.data[text.length - 1] == '0') text.length--;
    text.length -= text.data[text.length - 1] == '.';
    return text;
}
