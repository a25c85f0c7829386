#include "syntax/turtle_reader.h"

#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"
#include "syntax/scanner.h"

typedef struct {
    weir_scanner in;
    weir_reading *reading;
    weir_format format;
    weir_graph *out;
    weir_term graph;  /* The one being read. */
    size_t run_start; /* Where in `out` the quads of that graph began. */
    uint64_t blank_count;
    size_t depth;
} reader;

/* Gives a failed check of the limits its position. */
static bool within_limits(reader *self, weir_status status)
{
    if (status == WEIR_OK) return true;
    self->in.error->position = weir_scanner_position(&self->in, self->in.at);
    return false;
}

static bool emit(reader *self, weir_term subject, weir_term predicate, weir_term object)
{
    weir_graph *out = self->out;
    if (out->count && !weir_term_equal(out->items[out->count - 1].graph, self->graph)) {
        self->run_start = out->count;
    }
    const weir_quad quad = {{subject, predicate, object, self->graph}};
    return within_limits(self, weir_reading_add_quad(self->reading, out, quad)) &&
           within_limits(self,
                         weir_reading_check_event(self->reading, out->count - self->run_start));
}

static bool expect(reader *self, char mark, const char *what)
{
    return weir_scan_take(&self->in, mark) || weir_scan_expected(&self->in, what);
}

static weir_term fresh_blank(reader *self)
{
    return weir_reading_fresh_blank(self->reading, ++self->blank_count);
}

static weir_term read_labelled_blank(reader *self)
{
    weir_slice label;
    if (!weir_scan_blank_label(&self->in, &label)) return WEIR_NO_TERM;
    return weir_reading_labelled_blank(self->reading, label);
}

/* The word that starts here, unless it is the prefix of a name. */
static weir_slice peek_keyword(reader *self)
{
    const weir_slice name = weir_scan_peek_name(&self->in);
    if (weir_scan_byte(&self->in, (ptrdiff_t)name.length) == ':') return (weir_slice){0};
    return weir_scan_peek_word(&self->in);
}

/* `what` names the part of the statement, for the error if no IRI is here. */
static weir_term read_iri(reader *self, const char *what)
{
    if (weir_scan_byte(&self->in, 0) == '<' || weir_scan_at_prefixed_name(&self->in)) {
        return weir_scan_iri(&self->in);
    }
    weir_scan_expected(&self->in, what);
    return WEIR_NO_TERM;
}

/* ---- Turtle. The recursion through read_object is bounded by `limits.nesting`. */

static weir_term read_object(reader *self);

static weir_term read_verb(reader *self)
{
    if (weir_scan_peek(&self->in) == 'a' && weir_slice_is(peek_keyword(self), "a")) {
        self->in.at++;
        return weir_vocabulary->type;
    }
    return read_iri(self, "a predicate");
}

static bool read_predicates_and_objects(reader *self, weir_term subject)
{
    for (;;) {
        const weir_term predicate = read_verb(self);
        if (!predicate) return false;
        do {
            const weir_term object = read_object(self);
            if (!object || !emit(self, subject, predicate, object)) return false;
        } while (weir_scan_take(&self->in, ','));

        if (!weir_scan_take(&self->in, ';')) return true;
        while (weir_scan_take(&self->in, ';')) continue;
        const int next = weir_scan_peek(&self->in);
        if (next == '.' || next == ']' || next == '}') return true;
    }
}

static weir_term read_bracketed_blank(reader *self)
{
    const weir_term blank = fresh_blank(self);
    if (weir_scan_take(&self->in, ']')) return blank;
    return read_predicates_and_objects(self, blank) && expect(self, ']', "`;`, `,` or `]`")
               ? blank
               : WEIR_NO_TERM;
}

static weir_term read_collection(reader *self)
{
    if (weir_scan_take(&self->in, ')')) return weir_vocabulary->nil;
    const weir_term head = fresh_blank(self);
    for (weir_term cell = head; cell != weir_vocabulary->nil;) {
        const weir_term member = read_object(self);
        if (!member || !emit(self, cell, weir_vocabulary->first, member)) return WEIR_NO_TERM;
        const weir_term next =
            weir_scan_take(&self->in, ')') ? weir_vocabulary->nil : fresh_blank(self);
        if (!emit(self, cell, weir_vocabulary->rest, next)) return WEIR_NO_TERM;
        cell = next;
    }
    return head;
}

/* An IRI, a blank node or a collection. */
static weir_term read_resource(reader *self, const char *what)
{
    const int next = weir_scan_peek(&self->in);
    if (next == '_') return read_labelled_blank(self);
    if (next != '[' && next != '(') return read_iri(self, what);
    if (!within_limits(self, weir_reading_check_depth(self->reading, ++self->depth))) {
        return WEIR_NO_TERM;
    }
    self->in.at++;
    const weir_term term = next == '[' ? read_bracketed_blank(self) : read_collection(self);
    self->depth--;
    return term;
}

static weir_term read_object(reader *self)
{
    const int next = weir_scan_peek(&self->in);
    if (next == '"' || next == '\'') return weir_scan_literal(&self->in);
    if (weir_scan_at_number(&self->in)) return weir_scan_number(&self->in);
    if (next == 't' || next == 'f') {
        const weir_slice word = peek_keyword(self);
        if (weir_slice_is(word, "true") || weir_slice_is(word, "false")) {
            self->in.at += word.length;
            return weir_term_boolean(next == 't');
        }
    }
    return read_resource(self, "an object");
}

typedef enum { SUBJECT_NAME, SUBJECT_DESCRIBED, SUBJECT_COLLECTION } subject_form;

static weir_term read_subject(reader *self, const char *what, subject_form *form)
{
    const int opening = weir_scan_peek(&self->in);
    const size_t count_before = self->out->count;
    const weir_term subject = read_resource(self, what);
    *form = opening == '('                    ? SUBJECT_COLLECTION
            : self->out->count > count_before ? SUBJECT_DESCRIBED
                                              : SUBJECT_NAME;
    return subject;
}

static bool read_after_subject(reader *self, weir_term subject, subject_form form)
{
    const int next = weir_scan_peek(&self->in);
    if (form == SUBJECT_DESCRIBED && (next == '.' || next == '}')) return true;
    return read_predicates_and_objects(self, subject);
}

/* Reads on from just after the opening brace. */
static bool read_graph(reader *self, weir_term name)
{
    self->graph = name;
    while (!weir_scan_take(&self->in, '}')) {
        subject_form form;
        const weir_term subject = read_subject(self, "a subject or `}`", &form);
        if (!subject || !read_after_subject(self, subject, form)) return false;
        if (weir_scan_peek(&self->in) != '}' && !expect(self, '.', "`.`, `;`, `,` or `}`")) {
            return false;
        }
    }
    self->graph = WEIR_NO_TERM;
    return true;
}

static bool read_declared_iri(reader *self, weir_slice *iri)
{
    weir_scan_peek(&self->in);
    if (!weir_scan_iri_reference(&self->in, iri)) return false;
    *iri = weir_scan_resolve(&self->in, *iri);
    return within_limits(self, weir_reading_weigh(self->reading, iri->length));
}

static bool read_directive(reader *self, bool is_prefix, bool needs_dot)
{
    weir_slice iri;
    weir_scan_peek(&self->in);
    const weir_slice name = weir_scan_peek_name(&self->in);
    if (is_prefix) {
        if (weir_scan_byte(&self->in, (ptrdiff_t)name.length) != ':') {
            return weir_scan_expected(&self->in, "a prefix, such as `ex:`");
        }
        self->in.at += name.length + 1;
    }
    if (!read_declared_iri(self, &iri)) return false;
    if (is_prefix) {
        weir_prefixes_set(self->in.prefixes, name, iri);
    } else {
        self->in.base = iri;
    }
    return !needs_dot || expect(self, '.', "`.` after the declaration");
}

static bool read_block(reader *self, bool must_be_graph)
{
    const bool is_trig = self->format == WEIR_TRIG;
    if (is_trig && !must_be_graph && weir_scan_take(&self->in, '{')) {
        return read_graph(self, WEIR_NO_TERM);
    }
    subject_form form;
    const weir_term subject =
        read_subject(self, must_be_graph ? "a graph's name" : "a subject", &form);
    if (!subject) return false;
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
            if (!weir_is_letter(weir_scan_byte(&self->in, 0)))
                return read_directive(self, true, true);
        } else if (weir_scan_take_text(&self->in, "@base")) {
            return read_directive(self, false, true);
        }
        return weir_scan_expected(&self->in, "`@prefix` or `@base`");
    }
    const weir_slice word = peek_keyword(self);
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
    return expect(self, '.', "`.`") && emit(self, subject, predicate, object);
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
    const bool is_plain = format == WEIR_NTRIPLES || format == WEIR_NQUADS;
    bool read = weir_scanner_start(&self.in, text, origin);
    while (read && weir_scan_peek(&self.in) != WEIR_END_OF_TEXT) {
        read = is_plain ? read_plain_statement(&self) : read_statement(&self);
    }
    return read ? WEIR_OK : reading->error->status;
}
