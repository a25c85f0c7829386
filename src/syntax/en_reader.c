#include <inttypes.h>

#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/value.h"
#include "syntax/en.h"
#include "syntax/outline.h"

typedef struct {
    weir_reading *reading;
    const weir_template *template;
    const weir_en_token *values; /* NULL for a complete packet. */
    bool omits_unused;
    uint64_t number; /* Sets the template's blank nodes apart from other packets'. */
} filler;

static weir_status fill_iri(const filler *self, const weir_slot_term *slot,
                            const weir_en_token *value, weir_term *term)
{
    if (!slot->before.length && !slot->after.length) {
        return weir_en_name(self->reading, NULL, value, true, term);
    }
    weir_buffer rest = {.arena = self->reading->arena};
    weir_put(&rest, slot->before);
    weir_put_iri_safe(&rest, value->text);
    weir_put(&rest, slot->after);
    *term = weir_term_iri(rest.arena,
                          weir_resolve(rest.arena, (weir_slice){0}, weir_buffer_slice(&rest)));
    return WEIR_OK;
}

static const weir_en_token *value_for(const filler *self, const weir_slot_term *slot)
{
    return &self->values[(self->omits_unused ? self->template->ranks[slot->position]
                                             : slot->position) -
                         1];
}

static weir_status fill(const filler *self, const weir_slot_term *slot, weir_term *term)
{
    weir_reading *reading = self->reading;
    *term = slot->constant;
    if (!self->values) return WEIR_OK;
    if (!slot->position) {
        if (weir_term_is(*term, WEIR_BLANK)) {
            const weir_slice scope =
                weir_arena_format(reading->arena, "n%" PRIu64 "_", self->number);
            *term = weir_term_joined(reading->arena, WEIR_BLANK, scope, weir_node_text(*term));
        }
        return WEIR_OK;
    }
    const weir_en_token *value = value_for(self, slot);
    const bool is_bare = value->form == WEIR_EN_BARE;
    *term = WEIR_NO_TERM;
    if (is_bare && weir_slice_is(value->text, "-")) return WEIR_OK;
    if (slot->is_in_iri) return fill_iri(self, slot, value, term);
    if (!slot->constant || value->datatype.length || value->language.length) {
        return weir_en_value(reading, NULL, value, term);
    }
    *term = weir_term_is(slot->constant, WEIR_LANGUAGE)
                ? weir_term_language(reading->arena, value->text,
                                     weir_term_language_tag(slot->constant))
                : weir_term_typed(reading->arena, value->text, weir_term_datatype(slot->constant));
    if (!is_bare || weir_value_is_well_formed(*term)) return WEIR_OK;
    return weir_fail_at(reading->error, value->position, WEIR_BAD_INPUT,
                        "the template has a <%.*s> here, and `%.*s` is not one",
                        WEIR_SHOW(weir_term_datatype(*term)), WEIR_SHOW(value->text));
}

/* ---- Noting where the values are */

static bool is_missing(weir_slice run)
{
    return run.length == 1 && run.data[0] == '-';
}

static weir_term make_iri(weir_arena *arena, const weir_recipe *recipe, weir_slice run)
{
    if (is_missing(run)) return WEIR_NO_TERM;
    if (!recipe->tail.length) return weir_term_joined(arena, WEIR_IRI, recipe->text, run);
    weir_buffer rest = {.arena = arena};
    weir_put(&rest, run);
    weir_put(&rest, recipe->tail);
    return weir_term_joined(arena, WEIR_IRI, recipe->text, weir_buffer_slice(&rest));
}

/* The recipe is weir_recipe_like's, for a typed literal or a plain string. */
static weir_term make_bare(weir_arena *arena, const weir_recipe *recipe, weir_slice run)
{
    const weir_term term = recipe->family        ? weir_term_of_family(arena, run, recipe->family)
                           : recipe->text.length ? weir_term_typed(arena, run, recipe->text)
                                                 : weir_term_string(arena, run);
    return weir_term_is_inline(term) || (!is_missing(run) && weir_value_is_well_formed(term))
               ? term
               : WEIR_NO_TERM;
}

static weir_term make_untyped(weir_arena *arena, const weir_recipe *recipe, weir_slice run)
{
    (void)recipe;
    weir_error error;
    weir_term term;
    return !is_missing(run) && run.data[0] != '_' &&
                   weir_en_value(&(weir_reading){.arena = arena, .error = &error}, NULL,
                                 &(weir_en_token){.text = run}, &term) == WEIR_OK
               ? term
               : WEIR_NO_TERM;
}

/* A value that fills two slots makes two holes in one place, and then no shape is learned. So one
 * that is not noted for some slot must not be noted for another. */
static void note(const filler *self, const weir_slot_term *slot, weir_term term)
{
    weir_outline *outline = self->reading->outline;
    const weir_en_token *value = value_for(self, slot);
    const size_t count = outline->holes.count;
    const bool is_bare = value->form == WEIR_EN_BARE;
    const weir_run_kind kind = is_bare                         ? WEIR_RUN_EN
                               : value->form == WEIR_EN_QUOTED ? WEIR_RUN_QUOTED
                                                               : WEIR_RUN_IRI;
    if (!term) return; /* It is missing in every slot. */
    if (slot->before.length && kind != WEIR_RUN_QUOTED) {
        weir_outline_note(
            outline, term, value->text, kind,
            (weir_recipe){.make = make_iri, .text = slot->before, .tail = slot->after});
    } else if (slot->is_in_iri || (!slot->constant && kind == WEIR_RUN_IRI)) {
        if (!slot->after.length && !slot->before.length && kind != WEIR_RUN_QUOTED) {
            weir_outline_iri(outline, term, value->text, kind);
        }
    } else if (!is_bare) {
        weir_outline_literal(outline, term, value->text, kind);
    } else if (!weir_term_is(slot->constant, WEIR_LANGUAGE)) {
        weir_recipe recipe = slot->constant ? weir_recipe_like(term) : (weir_recipe){0};
        recipe.make = slot->constant ? make_bare : make_untyped;
        weir_outline_note(outline, term, value->text, kind, recipe);
    }
    outline->is_void |= outline->holes.count == count;
}

/* ---- Packets */

static bool is_same_slot(const weir_slot_term *a, const weir_slot_term *b)
{
    return a->position == b->position && a->constant == b->constant &&
           a->is_in_iri == b->is_in_iri && weir_slice_equal(a->before, b->before) &&
           weir_slice_equal(a->after, b->after);
}

static weir_status emit_rows(const filler *self, const weir_en_packet *packet, weir_graph *graph)
{
    weir_outline *outline = self->reading->outline;
    if (outline && !self->values) outline->is_void = true;
    weir_quad quad = {0};
    WEIR_EACH (row, &self->template->rows) {
        const bool has_same_subject = quad.subject && is_same_slot(row->at, row[-1].at);
        for (size_t place = has_same_subject; place < 3; place++) {
            const weir_slot_term *slot = &row->at[place];
            WEIR_TRY(fill(self, slot, &quad.at[place]));
            if (outline && self->values && slot->position) note(self, slot, quad.at[place]);
        }
        if (!quad.object) { /* It has cost as much as a triple. */
            WEIR_TRY(weir_reading_locate(
                self->reading,
                weir_reading_weigh(self->reading, sizeof *row + weir_quad_weight(&quad)),
                packet->position));
            continue;
        }
        if (!quad.subject) {
            return weir_fail_at(self->reading->error, packet->position, WEIR_BAD_INPUT,
                                "the value that names the entity cannot be `-`");
        }
        WEIR_TRY(weir_reading_emit(self->reading, graph, quad,
                                   self->values ? packet->position : row->position));
    }
    return WEIR_OK;
}

static weir_status read_short_packet(weir_reading *reading, const weir_en_packet *packet,
                                     weir_graph *graph)
{
    const weir_slice id = weir_en_id(packet->tokens.items);
    const weir_template *template = weir_templates_find(reading->templates, id);
    const size_t count = packet->tokens.count - 1;
    if (!template && reading->templates->all.count) {
        const weir_template *last =
            reading->templates->all.items[reading->templates->all.count - 1];
        return weir_fail_at(reading->error, packet->position, WEIR_BAD_INPUT,
                            "there is no template `%.*s`; the one above has the id `%.*s`",
                            WEIR_SHOW(id), WEIR_SHOW(last->id));
    }
    if (!template) {
        return weir_fail_at(
            reading->error, packet->position, WEIR_BAD_INPUT,
            "there is no template `%.*s`; send it first, or add it to the stream's `templates`",
            WEIR_SHOW(id));
    }
    if (count != template->greatest_position && count != template->used_count) {
        return weir_fail_at(
            reading->error, packet->position, WEIR_BAD_INPUT,
            "this packet has %zu values, and its template takes %u; write `-` for one that is "
            "missing, and put one that has spaces in quotes",
            count, template->greatest_position);
    }
    for (size_t unused = count - template->used_count; unused > 0; unused--) {
        weir_reading_ignore(reading, WEIR_SLICE("a position that the template does not use"));
    }
    const filler self = {reading, template, packet->tokens.items + 1,
                         count < template->greatest_position, ++reading->blank_count};
    return emit_rows(&self, packet, graph);
}

static bool is_short(const weir_en_packet *packet)
{
    const weir_en_token *tokens = packet->tokens.items;
    return packet->tokens.count && weir_en_id(tokens).length &&
           !(packet->tokens.count > 2 && tokens[1].form == WEIR_EN_BARE &&
             weir_slice_is(tokens[1].text, "="));
}

weir_status weir_en_read(weir_reading *reading, weir_source *source, weir_graph *graph,
                         weir_en_packet *packet)
{
    WEIR_TRY(weir_en_scan(reading, source, packet));
    if (packet->bytes.length == 0) return WEIR_OK;
    if (is_short(packet)) return read_short_packet(reading, packet, graph);
    weir_template template = {0};
    WEIR_TRY(weir_template_compile(reading, NULL, packet, false, &template));
    if (!template.id.length && !template.greatest_position) {
        return emit_rows(&(filler){.reading = reading, .template = &template}, packet, graph);
    }
    if (!template.id.length) {
        weir_source ahead = *source;
        weir_en_packet next;
        WEIR_TRY(weir_en_scan(reading, &ahead, &next));
        if (!is_short(&next)) {
            return weir_fail_at(reading->error, packet->position, WEIR_BAD_INPUT,
                                "this template needs an id; start it with `" WEIR_EN_ID_PREFIX
                                "ID =`, or follow it with a short packet");
        }
        template.id = weir_en_id(next.tokens.items);
    }
    return weir_reading_locate(reading,
                               weir_templates_add(reading->templates, &template, reading->error),
                               packet->position);
}
