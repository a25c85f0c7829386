#include "syntax/turtle_reader.h"

#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"
#include "syntax/shapes.h"

typedef struct {
    weir_scanner in;
    weir_reading *reading;
    weir_format format;
    weir_graph *out;
    weir_term graph;  /* The one being read. */
    size_t run_start; /* Where in `out` the quads of that graph began. */
    size_t depth;
    weir_locator locator;
    weir_outline *outline; /* NULL unless one is wanted. */
} reader;

/* A subject or an object, and the hole that it was read from, counting from 1; or 0. */
typedef struct {
    weir_term term;
    uint16_t hole;
} node;

#define NO_NODE ((node){0})

/* Gives a failed check of the limits its position. */
static bool within_limits(reader *self, weir_status status)
{
    if (status == WEIR_OK) return true;
    self->in.error->position = weir_scanner_position(&self->in, self->in.at);
    return false;
}

static bool emit(reader *self, node subject, weir_term predicate, node object)
{
    weir_graph *out = self->out;
    if (out->count && !weir_term_equal(out->items[out->count - 1].graph, self->graph)) {
        self->run_start = out->count;
    }
    if (self->outline) {
        WEIR_ARENA_PUSH(self->in.arena, &self->outline->fillers, subject.hole);
        WEIR_ARENA_PUSH(self->in.arena, &self->outline->fillers, object.hole);
    }
    const weir_quad quad = {{subject.term, predicate, object.term, self->graph}};
    if (self->reading->positions) {
        return weir_reading_emit(self->reading, out, quad,
                                 weir_locate(&self->locator, self->in.at)) == WEIR_OK;
    }
    return within_limits(self, weir_reading_add_quad(self->reading, out, quad)) &&
           within_limits(self,
                         weir_reading_check_event(self->reading, out->count - self->run_start));
}

static bool expect(reader *self, char mark, const char *what)
{
    return weir_scan_take(&self->in, mark) || weir_scan_expected(&self->in, what);
}

static weir_term read_labelled_blank(reader *self)
{
    weir_slice label;
    if (!weir_scan_blank_label(&self->in, &label)) return WEIR_NO_TERM;
    return weir_reading_labelled_blank(self->reading, label);
}

/* ---- Turtle. The recursion through read_node is bounded by `limits.nesting`. */

static node read_node(reader *self, bool is_object, const char *what);

static weir_term read_verb(reader *self)
{
    if (weir_scan_peek(&self->in) == 'a' && weir_slice_is(weir_scan_peek_keyword(&self->in), "a")) {
        self->in.at++;
        return weir_vocabulary->type;
    }
    return weir_scan_iri_as(&self->in, "a predicate");
}

static bool read_predicates_and_objects(reader *self, node subject)
{
    for (;;) {
        const weir_term predicate = read_verb(self);
        if (!predicate) return false;
        do {
            const node object = read_node(self, true, "an object");
            if (!object.term || !emit(self, subject, predicate, object)) return false;
        } while (weir_scan_take(&self->in, ','));

        if (!weir_scan_take(&self->in, ';')) return true;
        while (weir_scan_take(&self->in, ';')) continue;
        const int next = weir_scan_peek(&self->in);
        if (next == '.' || next == ']' || next == '}') return true;
    }
}

static node read_bracketed_blank(reader *self)
{
    const node blank = {weir_reading_new_blank(self->reading), 0};
    if (weir_scan_take(&self->in, ']')) return blank;
    return read_predicates_and_objects(self, blank) && expect(self, ']', "`;`, `,` or `]`")
               ? blank
               : NO_NODE;
}

static node read_collection(reader *self)
{
    const node nil = {weir_vocabulary->nil, 0};
    if (weir_scan_take(&self->in, ')')) return nil;
    const node head = {weir_reading_new_blank(self->reading), 0};
    for (node cell = head; cell.term != nil.term;) {
        const node member = read_node(self, true, "an object or `)`");
        if (!member.term || !emit(self, cell, weir_vocabulary->first, member)) return NO_NODE;
        const node next =
            weir_scan_take(&self->in, ')') ? nil : (node){weir_reading_new_blank(self->reading), 0};
        if (!emit(self, cell, weir_vocabulary->rest, next)) return NO_NODE;
        cell = next;
    }
    return head;
}

/* An IRI, or for an object also a literal. */
static node read_value(reader *self, bool is_object, const char *what)
{
    const char *const start = self->in.at;
    const weir_term term =
        is_object ? weir_scan_value(&self->in, what) : weir_scan_iri_as(&self->in, what);
    if (!self->outline || (start > self->in.start && !weir_is_space(start[-1]))) {
        return (node){term, 0};
    }
    WEIR_ARENA_PUSH(self->in.arena, &self->outline->holes,
                    (weir_hole){start, self->in.at, is_object});
    return (node){term, (uint16_t)self->outline->holes.count};
}

static node read_node(reader *self, bool is_object, const char *what)
{
    const int next = weir_scan_peek(&self->in);
    if (next == '_') return (node){read_labelled_blank(self), 0};
    if (next != '[' && next != '(') return read_value(self, is_object, what);
    if (!within_limits(self, weir_reading_check_depth(self->reading, ++self->depth))) {
        return NO_NODE;
    }
    self->in.at++;
    const node nested = next == '[' ? read_bracketed_blank(self) : read_collection(self);
    self->depth--;
    return nested;
}

typedef enum { SUBJECT_NAME, SUBJECT_DESCRIBED, SUBJECT_COLLECTION } subject_form;

static node read_subject(reader *self, const char *what, subject_form *form)
{
    const int opening = weir_scan_peek(&self->in);
    const size_t count_before = self->out->count;
    const node subject = read_node(self, false, what);
    *form = opening == '('                    ? SUBJECT_COLLECTION
            : self->out->count > count_before ? SUBJECT_DESCRIBED
                                              : SUBJECT_NAME;
    return subject;
}

static bool read_after_subject(reader *self, node subject, subject_form form)
{
    const int next = weir_scan_peek(&self->in);
    if (form == SUBJECT_DESCRIBED && (next == '.' || next == '}')) return true;
    return read_predicates_and_objects(self, subject);
}

/* Reads on from just after the opening brace. */
static bool read_graph(reader *self, node name)
{
    if (name.hole) self->outline->is_void = true;
    self->graph = name.term;
    while (!weir_scan_take(&self->in, '}')) {
        subject_form form;
        const node subject = read_subject(self, "a subject or `}`", &form);
        if (!subject.term || !read_after_subject(self, subject, form)) return false;
        if (weir_scan_peek(&self->in) != '}' && !expect(self, '.', "`.`, `;`, `,` or `}`")) {
            return false;
        }
    }
    self->graph = WEIR_NO_TERM;
    return true;
}

static bool read_directive(reader *self, bool is_prefix, bool needs_dot)
{
    weir_slice iri;
    if (self->outline && self->outline->holes.count) self->outline->is_void = true;
    return weir_scan_declaration(&self->in, is_prefix, &iri) &&
           within_limits(self, weir_reading_weigh(self->reading, iri.length)) &&
           (!needs_dot || expect(self, '.', "`.` after the declaration"));
}

static bool read_block(reader *self, bool must_be_graph)
{
    const bool is_trig = self->format == WEIR_TRIG;
    if (is_trig && !must_be_graph && weir_scan_take(&self->in, '{')) {
        return read_graph(self, NO_NODE);
    }
    subject_form form;
    const node subject = read_subject(self, must_be_graph ? "a graph's name" : "a subject", &form);
    if (!subject.term) return false;
    if (is_trig && form == SUBJECT_NAME && weir_scan_take(&self->in, '{')) {
        return read_graph(self, subject);
    }
    if (must_be_graph) return weir_scan_expected(&self->in, "a graph's name and `{`");
    return read_after_subject(self, subject, form) && expect(self, '.', "`.`, `;` or `,`");
}

static bool read_statement(reader *self)
{
    if (*self->in.at == '@') {
        if (weir_scan_take_text(&self->in, "@prefix")) {
            if (!weir_is_letter(weir_scan_byte(&self->in, 0))) {
                return read_directive(self, true, true);
            }
        } else if (weir_scan_take_text(&self->in, "@base")) {
            return read_directive(self, false, true);
        }
        return weir_scan_expected(&self->in, "`@prefix` or `@base`");
    }
    const weir_slice word = weir_scan_peek_keyword(&self->in);
    const bool is_prefix = weir_slice_is_folded(word, "prefix");
    const bool is_base = weir_slice_is_folded(word, "base");
    const bool is_graph = self->format == WEIR_TRIG && weir_slice_is_folded(word, "graph");
    if (is_prefix || is_base || is_graph) self->in.at += word.length;
    return is_prefix || is_base ? read_directive(self, is_prefix, false)
                                : read_block(self, is_graph);
}

/* ---- N-Triples and N-Quads */

static weir_term read_absolute_iri(reader *self, const char *what)
{
    weir_slice iri;
    if (weir_scan_peek(&self->in) != '<') {
        weir_scan_expected(&self->in, what);
        return WEIR_NO_TERM;
    }
    const char *start = self->in.at;
    if (!weir_scan_iri_reference(&self->in, &iri)) return WEIR_NO_TERM;
    if (weir_iri_scheme_length(iri)) return weir_term_iri(self->in.arena, iri);
    weir_scan_fail(&self->in, start, "%s allows only absolute IRIs; for relative ones use turtle",
                   weir_format_name(self->format));
    return WEIR_NO_TERM;
}

static weir_term read_plain_resource(reader *self, const char *what)
{
    if (weir_scan_peek(&self->in) == '_') return read_labelled_blank(self);
    return read_absolute_iri(self, what);
}

static weir_term read_plain_object(reader *self)
{
    weir_scanner *in = &self->in;
    const bool is_quoted = weir_scan_peek(in) == '"';
    if (!is_quoted || (weir_scan_byte(in, 1) == '"' && weir_scan_byte(in, 2) == '"')) {
        return read_plain_resource(self, "an object: <iri>, _:label or \"text\"");
    }
    weir_slice text;
    weir_slice language;
    if (!weir_scan_string(in, &text)) return WEIR_NO_TERM;
    if (weir_scan_peek(in) == '@') {
        if (!weir_scan_language(in, &language)) return WEIR_NO_TERM;
        return weir_term_language(in->arena, text, language);
    }
    if (!weir_scan_take_text(in, "^^")) return weir_term_string(in->arena, text);
    const weir_term datatype = read_absolute_iri(self, "a datatype: <iri>");
    return datatype ? weir_term_typed(in->arena, text, weir_node_text(datatype)) : WEIR_NO_TERM;
}

static bool read_plain_statement(reader *self)
{
    const weir_term subject = read_plain_resource(self, "a subject: <iri> or _:label");
    const weir_term predicate = subject ? read_absolute_iri(self, "a predicate: <iri>") : 0;
    const weir_term object = predicate ? read_plain_object(self) : 0;
    if (!object) return false;
    self->graph = WEIR_NO_TERM;
    if (self->format == WEIR_NQUADS && weir_scan_peek(&self->in) != '.') {
        self->graph = read_plain_resource(self, "`.` or a graph's name");
        if (!self->graph) return false;
    }
    return expect(self, '.', "`.`") && emit(self, (node){subject, 0}, predicate, (node){object, 0});
}

weir_status weir_turtle_read(weir_reading *reading, weir_format format, weir_slice text,
                             weir_position origin, weir_prefixes *prefixes, weir_graph *graph)
{
    reader self = {
        .in = {.arena = reading->arena,
               .prefixes = prefixes,
               .base = reading->base,
               .error = reading->error},
        .reading = reading,
        .format = format,
        .out = graph,
        .run_start = graph->count,
    };
    const bool is_plain = weir_format_is_plain_rdf(format);
    if (!weir_scanner_start(&self.in, text, origin)) return reading->error->status;
    self.locator = (weir_locator){self.in.at, origin};
    const weir_shape_result shape = is_plain || reading->positions
                                        ? WEIR_SHAPE_NOT_WANTED
                                        : weir_shapes_read(reading, format, &self.in, graph);
    if (shape == WEIR_SHAPE_FITS) return WEIR_OK;
    weir_outline outline = {0};
    if (shape == WEIR_SHAPE_WANTED) self.outline = &outline;
    while (weir_scan_peek(&self.in) != WEIR_END_OF_TEXT) {
        if (!(is_plain ? read_plain_statement(&self) : read_statement(&self))) {
            return reading->error->status;
        }
    }
    if (self.outline) weir_shapes_learn(reading->shapes, format, &self.in, &outline, graph);
    return WEIR_OK;
}
