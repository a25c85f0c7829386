#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/value.h"
#include "rdf/vocabulary.h"
#include "syntax/en.h"
#include "syntax/json.h"

enum { TEMPLATES_MAX = 1000, TEMPLATE_TRIPLES_MAX = 200, ID_DIGITS = 12 };

typedef struct {
    weir_buffer shape;  /* A template's body, or a complete packet's. */
    weir_buffer values; /* The short packet's. */
    bool has_placeholders;
    bool owns_blanks; /* It is a whole event, so they can be the template's own. */
    weir_terms blanks;
    unsigned position_count;
    /* The subjects that have a position already, since they may also be objects. */
    WEIR_VECTOR(struct placed {
        weir_term term;
        unsigned position;
    }) placed;
    weir_graph_index by_subject;
} packet;

static void put_iri(weir_buffer *out, weir_slice iri)
{
    const bool is_bare = weir_iri_is_evident(iri) && !memchr(iri.data, ']', iri.length) &&
                         !weir_slice_starts_with(iri, WEIR_SLICE(WEIR_EN_ID_PREFIX));
    if (!is_bare) weir_put_char(out, '<');
    weir_put(out, iri);
    if (!is_bare) weir_put_char(out, '>');
}

static void put_annotation(weir_buffer *out, weir_term literal)
{
    const weir_slice datatype = weir_term_datatype(literal);
    if (weir_term_is(literal, WEIR_LANGUAGE)) {
        weir_put_char(out, '@');
        weir_put(out, weir_term_language_tag(literal));
    } else if (weir_slice_starts_with(datatype, WEIR_SLICE(WEIR_XSD)) &&
               !memchr(datatype.data, ']', datatype.length) &&
               !weir_slice_starts_with(datatype, WEIR_SLICE(WEIR_XSD "//"))) {
        weir_put_text(out, "^^xsd:");
        weir_put(out, weir_slice_after(datatype, strlen(WEIR_XSD)));
    } else {
        weir_put_text(out, "^^<");
        weir_put(out, datatype);
        weir_put_char(out, '>');
    }
}

/* As it stands by itself, with nothing said of it in a template. */
static void put_term(weir_buffer *out, weir_term term)
{
    weir_spelling room;
    const weir_slice text = weir_term_text(term, &room);
    if (weir_term_is(term, WEIR_IRI)) {
        put_iri(out, text);
    } else if (weir_term_is(term, WEIR_BLANK) || weir_term_is_inline(term)) {
        if (weir_term_is(term, WEIR_BLANK)) weir_put_text(out, "_:");
        weir_put(out, text);
    } else {
        weir_put_json_string(out, text);
        if (!weir_term_is(term, WEIR_STRING)) put_annotation(out, term);
    }
}

static void put_value(weir_buffer *out, weir_slice text, bool must_quote)
{
    must_quote = must_quote || text.length == 0 || weir_iri_allowed_length(text) < text.length ||
                 memchr(text.data, ']', text.length) || weir_is_one_of(text.data[0], "[?") ||
                 weir_slice_is(text, "-") || weir_slice_is(text, "=");
    (must_quote ? weir_put_json_string : weir_put)(out, text);
}

/* The start of an IRI that its fellows are likely to share: up to the first step with a digit in
 * it, or else the last step. */
static size_t stem_length(weir_slice iri)
{
    size_t stem = weir_iri_scheme_length(iri) + 1;
    size_t at = stem;
    if (weir_slice_starts_with(weir_slice_after(iri, at), WEIR_SLICE("//"))) {
        for (at += 2; at < iri.length && iri.data[at] != '/';) at++;
    }
    for (; at < iri.length && !weir_is_digit(iri.data[at]); at++) {
        if (weir_is_one_of(iri.data[at], "/#:")) stem = at + 1;
    }
    return stem;
}

/* Gives the term a position, which takes its text, unless it has one. */
static unsigned position_of(packet *self, weir_term term, weir_slice text)
{
    WEIR_EACH (each, &self->placed) {
        if (weir_term_equal(each->term, term)) return each->position;
    }
    weir_put_char(&self->values, ' ');
    if (weir_term_is(term, WEIR_BLANK)) weir_put_text(&self->values, "_:");
    put_value(&self->values, text, weir_term_is_literal(term) && !weir_value_is_well_formed(term));
    self->position_count++;
    if (weir_graph_first(&self->by_subject, (weir_quad){.subject = term})) {
        WEIR_ARENA_PUSH(self->shape.arena, &self->placed,
                        (struct placed){term, self->position_count});
    }
    return self->position_count;
}

static size_t number_of_blank(packet *self, weir_term blank)
{
    size_t index = 0;
    while (index < self->blanks.count && !weir_term_equal(self->blanks.items[index], blank))
        index++;
    if (index == self->blanks.count) WEIR_ARENA_PUSH(self->shape.arena, &self->blanks, blank);
    return index + 1;
}

static void put_variable(packet *self, weir_term term)
{
    weir_buffer *shape = &self->shape;
    weir_spelling room;
    const weir_slice text = weir_term_text(term, &room);
    weir_put_char(shape, ' ');
    if (!self->has_placeholders) {
        put_term(shape, term);
    } else if (self->owns_blanks && weir_term_is(term, WEIR_BLANK)) {
        weir_put_text(shape, "_:b");
        weir_put_count(shape, number_of_blank(self, term));
    } else if (weir_term_is(term, WEIR_IRI)) {
        const size_t stem = stem_length(text);
        weir_put_char(shape, '<');
        weir_put(shape, (weir_slice){text.data, stem});
        weir_put_char(shape, '{');
        weir_put_count(shape, position_of(self, term, weir_slice_after(text, stem)));
        weir_put_text(shape, "}>");
    } else {
        weir_put_char(shape, '?');
        weir_put_count(shape, position_of(self, term, text));
        if (weir_term_is_literal(term)) put_annotation(shape, term);
    }
}

static bool is_typing(const weir_quad *quad)
{
    return weir_term_equal(quad->predicate, weir_vocabulary->type) &&
           weir_term_is(quad->object, WEIR_IRI);
}

/* `self` comes with just its flags. */
static packet lay_out(weir_arena *scratch, const weir_graph *arranged, packet self)
{
    self.shape.arena = self.values.arena = scratch;
    self.by_subject = weir_graph_index_create(scratch, arranged, WEIR_S);
    WEIR_EACH (quad, arranged) {
        if (quad == arranged->items || !weir_term_equal(quad->subject, quad[-1].subject)) {
            if (quad > arranged->items) weir_put_text(&self.shape, " ; ");
            if (is_typing(quad)) put_term(&self.shape, quad->object);
            if (!is_typing(quad)) weir_put_char(&self.shape, '-');
            put_variable(&self, quad->subject);
            if (is_typing(quad)) continue;
        }
        weir_put_char(&self.shape, ' ');
        put_term(&self.shape, quad->predicate);
        put_variable(&self, quad->object);
    }
    return self;
}

static void put_id(weir_buffer *out, weir_slice shape)
{
    weir_put_text(out, "[" WEIR_EN_ID_PREFIX);
    weir_put_hex(out, weir_digest_of(shape).low, ID_DIGITS);
}

/* False if it has no template, and may not have a new one. */
static bool write_short(weir_en_writer *writer, weir_buffer *out, const packet *laid,
                        size_t triple_count)
{
    const weir_slice shape = weir_buffer_slice(&laid->shape);
    if (!weir_table_find_named(&writer->written, shape)) {
        const size_t weight = weir_template_weight(shape.length, 4 * triple_count);
        if (writer->written.count == TEMPLATES_MAX ||
            writer->weight + weight > WEIR_TEMPLATES_WEIGHT_MAX / 4) {
            return false;
        }
        writer->weight += weight;
        weir_table_create_named(&writer->written, shape, sizeof(weir_slice));
        put_id(out, shape);
        weir_put_text(out, " = ");
        weir_put(out, shape);
        weir_put_text(out, "]\n");
    }
    put_id(out, shape);
    weir_put(out, weir_buffer_slice(&laid->values));
    weir_put_text(out, "]\n");
    return true;
}

void weir_en_write(weir_en_writer *writer, weir_buffer *out, weir_arena *scratch,
                   const weir_graph *graph, bool is_whole)
{
    const weir_graph arranged = weir_graph_arranged(scratch, graph);
    if (arranged.count == 0) return;
    if (arranged.count <= TEMPLATE_TRIPLES_MAX) {
        const packet laid = lay_out(scratch, &arranged,
                                    (packet){.has_placeholders = true, .owns_blanks = is_whole});
        if (write_short(writer, out, &laid, arranged.count)) return;
    }
    const packet complete = lay_out(scratch, &arranged, (packet){0});
    weir_put_char(out, '[');
    weir_put(out, weir_buffer_slice(&complete.shape));
    weir_put_text(out, "]\n");
}

/* A blank node goes with the first subject that reaches it. */
static weir_graph describe_once(weir_arena *arena, weir_arena *scratch,
                                const weir_graph_index *by_subject, weir_term subject,
                                weir_term_set *done)
{
    weir_graph part = {0};
    size_t next = done->terms.count;
    for (weir_term_set_add(scratch, done, subject); next < done->terms.count; next++) {
        for (const weir_quad *quad =
                 weir_graph_first(by_subject, (weir_quad){.subject = done->terms.items[next]});
             quad; quad = weir_graph_next(by_subject, quad)) {
            WEIR_ARENA_PUSH(arena, &part, *quad);
            if (weir_term_is(quad->object, WEIR_BLANK)) {
                weir_term_set_add(scratch, done, quad->object);
            }
        }
    }
    return part;
}

void weir_en_write_document(weir_en_writer *writer, weir_buffer *out, weir_arena *scratch,
                            const weir_graph *graph)
{
    const weir_graph_index by_subject = weir_graph_index_create(scratch, graph, WEIR_S);
    const weir_graph_index by_object = weir_graph_index_create(scratch, graph, WEIR_O);
    weir_term_set done = {0};
    weir_arena arena = {0};
    /* The second pass finds blank nodes that only reach one another. */
    for (int pass = 0; pass < 2; pass++) {
        WEIR_EACH (quad, graph) {
            const bool is_owned =
                weir_term_is(quad->subject, WEIR_BLANK) &&
                weir_graph_first(&by_object, (weir_quad){.object = quad->subject});
            if (is_owned && pass == 0) continue;
            const weir_graph part =
                describe_once(&arena, scratch, &by_subject, quad->subject, &done);
            weir_en_write(writer, out, &arena, &part, false);
            weir_arena_reset(&arena);
        }
    }
    weir_arena_free(&arena);
}

void weir_en_writer_free(weir_en_writer *writer)
{
    weir_table_free_all(&writer->written);
}
