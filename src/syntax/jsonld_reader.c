#include "syntax/jsonld_reader.h"

#include <math.h>

#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"
#include "syntax/json.h"
#include "syntax/jsonld_expansion.h"
#include "syntax/outline.h"
#include "syntax/scanner.h"

/* The JSON parser has bounded the document's depth, and so the recursion here. */
typedef struct {
    weir_reading *reading;
    weir_direction direction;
    weir_graph *out;
    weir_term graph;
} emitter;

/* WEIR_NO_TERM, and counted as ignored, if RDF does not allow it. */
static weir_term resource_named(const emitter *self, weir_slice id)
{
    if (weir_ld_is_blank(id)) {
        return weir_reading_labelled_blank(self->reading, weir_slice_after(id, 2));
    }
    if (weir_iri_is_valid(id)) return weir_term_iri(self->reading->arena, id);
    weir_reading_ignore(self->reading, id);
    return WEIR_NO_TERM;
}

static weir_status emit(const emitter *self, weir_quad quad, weir_position position)
{
    if (!quad.subject || !quad.predicate || !quad.object) return WEIR_OK;
    quad.graph = self->graph;
    return weir_reading_emit(self->reading, self->out, quad, position);
}

/* ---- Values */

static weir_slice spell_double(weir_arena *arena, double value)
{
    if (isinf(value)) return weir_slice_of(value < 0 ? "-INF" : "INF");
    weir_slice exponent = weir_arena_format(arena, "%.15E", value);
    weir_slice digits = weir_slice_split(&exponent, 'E');
    while (digits.data[digits.length - 1] == '0' && digits.data[digits.length - 2] != '.') {
        digits.length--;
    }
    return weir_arena_format(arena, "%.*sE%ld", WEIR_SHOW(digits), strtol(exponent.data, NULL, 10));
}

static weir_term number_literal(weir_arena *arena, weir_slice text, weir_slice datatype)
{
    enum { WHOLE_DIGITS_MAX = 21 };
    bool is_double = weir_slice_is(datatype, WEIR_XSD "double");
    const weir_slice digits = weir_slice_after(text, text.data[0] == '-');
    const size_t count = weir_slice_digits(digits).length;
    if (is_double || count < digits.length || count > WHOLE_DIGITS_MAX ||
        weir_slice_is(text, "-0")) {
        const double value = strtod(weir_arena_copy(arena, text).data, NULL);
        is_double = is_double || value != trunc(value) || fabs(value) >= pow(10, WHOLE_DIGITS_MAX);
        text =
            is_double ? spell_double(arena, value) : weir_arena_format(arena, "%.0f", value + 0.0);
    }
    if (datatype.length) return weir_term_typed(arena, text, datatype);
    return weir_term_of_family(arena, text, is_double ? WEIR_FAMILY_DOUBLE : WEIR_FAMILY_INTEGER);
}

static weir_term literal_of(const emitter *self, const weir_ld_object *object)
{
    weir_arena *arena = self->reading->arena;
    const weir_tree *value = object->value;
    const weir_slice datatype = object->types.count ? object->types.items[0] : (weir_slice){0};
    if (weir_ld_keyword(datatype) == WEIR_LD_JSON) {
        weir_buffer json = {.arena = arena};
        weir_put_canonical_json(&json, value);
        return weir_term_typed(arena, weir_buffer_slice(&json), WEIR_SLICE(WEIR_RDF "JSON"));
    }
    if (datatype.length ? !weir_iri_is_valid(datatype)
                        : object->language.data && !weir_is_language_tag(object->language)) {
        weir_reading_ignore(self->reading, datatype.length ? datatype : object->language);
        return WEIR_NO_TERM;
    }
    if (value->kind == WEIR_TREE_NUMBER) return number_literal(arena, value->text, datatype);
    if (datatype.length) return weir_term_typed(arena, value->text, datatype);
    if (value->kind == WEIR_TREE_BOOLEAN) return weir_term_boolean(value->text.data[0] == 't');
    return object->language.data ? weir_term_language(arena, value->text, object->language)
                                 : weir_term_string(arena, value->text);
}

static weir_slice lowered(weir_arena *arena, weir_slice text)
{
    weir_buffer lower = {.arena = arena};
    for (size_t i = 0; i < text.length; i++) weir_put_char(&lower, weir_to_lower(text.data[i]));
    return weir_buffer_slice(&lower);
}

static weir_term value_term(const emitter *self, const weir_ld_object *object)
{
    weir_arena *arena = self->reading->arena;
    const weir_term literal = literal_of(self, object);
    if (!literal || !object->direction.data || object->value->kind != WEIR_TREE_STRING) {
        return literal;
    }
    if (self->direction == WEIR_DIRECTION_NODE) return weir_reading_new_blank(self->reading);
    if (self->direction == WEIR_DIRECTION_DROPPED) {
        weir_reading_ignore(self->reading, WEIR_SLICE("@direction"));
        return literal;
    }
    const weir_slice language = lowered(arena, object->language);
    return weir_term_typed(arena, object->value->text,
                           weir_arena_format(arena, "https://www.w3.org/ns/i18n#%.*s_%.*s",
                                             WEIR_SHOW(language), WEIR_SHOW(object->direction)));
}

static weir_status describe_directed_text(const emitter *self, const weir_ld_object *object,
                                          weir_term node)
{
    weir_arena *arena = self->reading->arena;
    const char *const properties[] = {WEIR_RDF "value", WEIR_RDF "language", WEIR_RDF "direction"};
    const weir_slice texts[] = {object->value->text, lowered(arena, object->language),
                                object->direction};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++) {
        if (!texts[i].data) continue;
        WEIR_TRY(emit(self,
                      weir_triple(node, weir_term_iri(arena, weir_slice_of(properties[i])),
                                  weir_term_string(arena, texts[i])),
                      object->position));
    }
    return WEIR_OK;
}

/* ---- Noting where the values are */

static weir_term make_word(weir_arena *arena, const weir_recipe *recipe, weir_slice run)
{
    const weir_term number = recipe->text.length ? WEIR_NO_TERM : weir_term_inline_number(run);
    if (weir_term_tag(number) == WEIR_TAG_INTEGER) return number;
    if (weir_json_is_number(run)) return number_literal(arena, run, recipe->text);
    return !recipe->text.length && (weir_slice_is(run, "true") || weir_slice_is(run, "false"))
               ? weir_term_boolean(run.data[0] == 't')
               : WEIR_NO_TERM;
}

/* A key may stand for a value, but has other meanings too. */
static bool is_key(const weir_outline *outline, weir_slice string)
{
    const weir_slice after = weir_outline_after(outline, string);
    return after.length &&
           weir_slice_starts_with(weir_slice_trim(weir_slice_after(after, 1)), WEIR_SLICE(":"));
}

static void note_value(weir_outline *outline, const weir_ld_object *object, weir_term term)
{
    const weir_slice datatype = object->types.count ? object->types.items[0] : (weir_slice){0};
    const weir_slice text = object->value->text;
    if (object->direction.data || weir_ld_keyword(datatype) || is_key(outline, text)) return;
    if (object->value->kind == WEIR_TREE_STRING) {
        weir_outline_literal(outline, term, text, WEIR_RUN_QUOTED);
    } else {
        weir_outline_note(outline, term, text, WEIR_RUN_WORD,
                          (weir_recipe){.make = make_word, .text = datatype});
    }
}

/* An id with no colon might be the alias of a keyword. */
static void note_id(weir_outline *outline, weir_slice written, weir_term term)
{
    if (weir_slice_find(written, WEIR_SLICE(":")) != SIZE_MAX && !is_key(outline, written)) {
        weir_outline_iri(outline, term, written, WEIR_RUN_IRI);
    }
}

/* ---- Nodes and lists */

static weir_term term_for(const emitter *self, const weir_ld_object *object)
{
    weir_outline *outline = self->reading->outline;
    if (object->keywords & WEIR_LD_VALUE) {
        const weir_term value = value_term(self, object);
        if (outline && value) note_value(outline, object, value);
        return value;
    }
    if (object->keywords & WEIR_LD_LIST && object->members.count == 0) return weir_vocabulary->nil;
    if (!(object->keywords & WEIR_LD_ID)) return weir_reading_new_blank(self->reading);
    const weir_term node = resource_named(self, object->id);
    if (outline) note_id(outline, object->written_id, node);
    return node;
}

static weir_status describe(const emitter *self, const weir_ld_object *object, weir_term term);

/* The link comes before the description, so that the first subject is the outermost. */
static weir_status emit_link(const emitter *self, weir_quad quad, bool is_reverse,
                             const weir_ld_object *object)
{
    const weir_term term = quad.object = term_for(self, object);
    WEIR_TRY(emit(self, is_reverse ? weir_triple(term, quad.predicate, quad.subject) : quad,
                  object->position));
    return describe(self, object, term);
}

static weir_status describe_all(const emitter *self, const weir_ld_objects *nodes)
{
    WEIR_EACH (node, nodes) {
        if ((*node)->keywords & (WEIR_LD_VALUE | WEIR_LD_LIST)) {
            weir_reading_ignore(self->reading, WEIR_SLICE("@value"));
        } else {
            WEIR_TRY(describe(self, *node, term_for(self, *node)));
        }
    }
    return WEIR_OK;
}

static weir_status describe_list(const emitter *self, const weir_ld_objects *members,
                                 weir_term cell)
{
    WEIR_EACH (member, members) {
        const bool is_last = member + 1 == members->items + members->count;
        WEIR_TRY(emit_link(self, weir_triple(cell, weir_vocabulary->first, 0), false, *member));
        const weir_term next =
            is_last ? weir_vocabulary->nil : weir_reading_new_blank(self->reading);
        WEIR_TRY(emit(self, weir_triple(cell, weir_vocabulary->rest, next), (*member)->position));
        cell = next;
    }
    return WEIR_OK;
}

static weir_status describe(const emitter *self, const weir_ld_object *object, weir_term term)
{
    if (object->keywords & WEIR_LD_VALUE) {
        return weir_term_is(term, WEIR_BLANK) ? describe_directed_text(self, object, term)
                                              : WEIR_OK;
    }
    if (object->keywords & WEIR_LD_LIST) return describe_list(self, &object->members, term);
    WEIR_EACH (type, &object->types) {
        WEIR_TRY(emit(self, weir_triple(term, weir_vocabulary->type, resource_named(self, *type)),
                      object->position));
    }
    WEIR_EACH (property, &object->properties) {
        const bool is_blank = weir_ld_is_blank(property->iri);
        if (is_blank) weir_reading_ignore(self->reading, property->iri);
        const weir_quad link =
            weir_triple(term, is_blank ? 0 : resource_named(self, property->iri), 0);
        WEIR_EACH (value, &property->values) {
            if ((link.subject && link.predicate) || !((*value)->keywords & WEIR_LD_LIST)) {
                WEIR_TRY(emit_link(self, link, property->is_reverse, *value));
            }
        }
    }
    emitter inner = *self;
    inner.graph = term;
    if (term) WEIR_TRY(describe_all(&inner, &object->graph));
    return describe_all(self, &object->included);
}

static void ignore(void *reading, weir_slice name)
{
    weir_reading_ignore(reading, name);
}

weir_status weir_jsonld_read(weir_reading *reading, const weir_framing *framing,
                             weir_tree *document, weir_graph *graph)
{
    return weir_jsonld_read_part(reading, framing, NULL, document, graph);
}

weir_status weir_jsonld_read_part(weir_reading *reading, const weir_framing *framing,
                                  const weir_tree *outer_context, weir_tree *document,
                                  weir_graph *graph)
{
    if (document->kind < WEIR_TREE_LIST) {
        return weir_tree_fail(document, reading->error,
                              "a JSON-LD document is an object or a list");
    }
    if (weir_tree_drop_repeats(document, ignore, reading) && reading->outline) {
        reading->outline->is_void = true;
    }
    const weir_ld_context *context = weir_ld_initial_context(reading);
    const weir_slice urls[] = {framing->linked_context, framing->context};
    for (size_t i = 0; i < WEIR_COUNT(urls); i++) {
        const weir_tree url = {
            .kind = WEIR_TREE_STRING, .text = urls[i], .position = document->position};
        if (url.text.length) WEIR_TRY(weir_ld_apply(reading, &context, &url));
    }
    if (outer_context) WEIR_TRY(weir_ld_apply(reading, &context, outer_context));
    weir_ld_objects nodes = {0};
    WEIR_TRY(weir_ld_expand(reading, context, document, &nodes));
    return describe_all(&(emitter){reading, framing->direction, graph, WEIR_NO_TERM}, &nodes);
}
