#include "syntax/turtle_reader.h"

#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"
#include "syntax/outline.h"
#include "syntax/scanner.h"

typedef struct {
    weir_scanner in;
    weir_reading *reading;
    weir_format format;
    weir_graph *out;
    weir_term graph;  /* The one being read. */
    size_t run_start; /* Where in `out` the quads of that graph began. */
    size_t depth;
    weir_locator locator;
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
    if (self->reading->positions) {
        return weir_reading_emit(self->reading, out, quad,
                                 weir_locate(&self->locator, self->in.at)) == WEIR_OK;
    }
    return within_limits(self, weir_reading_add_quad(self->reading, out, quad)) &&
           within_limits(self,
                         weir_reading_check_event(self->reading, out->count - self->run_start));
}

static weir_term read_labelled_blank(reader *self)
{
    weir_slice label;
    if (!weir_scan_blank_label(&self->in, &label)) return WEIR_NO_TERM;
    return weir_reading_labelled_blank(self->reading, label);
}

/* ---- Noting where the values are */

static weir_term make_word(weir_arena *arena, const weir_recipe *recipe, weir_slice run)
{
    (void)recipe;
    const weir_term number = weir_term_inline_number(run);
    if (number) return number;
    if (weir_slice_is(run, "true") || weir_slice_is(run, "false")) {
        return weir_term_boolean(run.data[0] == 't');
    }
    weir_scanner in = {.at = run.data, .end = run.data + run.length, .arena = arena};
    const weir_term other = weir_scan_at_number(&in) ? weir_scan_number(&in) : WEIR_NO_TERM;
    return in.at == in.end ? other : WEIR_NO_TERM;
}

/* Whether no other token in its place could run into its neighbours. */
static bool stands_apart(const weir_scanner *in, const char *start)
{
    const int next = weir_scan_byte(in, 0);
    const int after = weir_scan_byte(in, 1);
    return (start == in->start || weir_is_space(start[-1]) || weir_is_one_of(start[-1], ",(")) &&
           (weir_is_space(next) || weir_is_one_of(next, ";,)]}") ||
            (next == '.' && (after == WEIR_END_OF_TEXT || weir_is_space(after))));
}

/* For a subject or an object that has just been read from `start`. */
static weir_term outlined(const reader *self, weir_term term, const char *start)
{
    weir_outline *outline = self->reading->outline;
    if (!outline || !term) return term;
    const weir_slice token = weir_slice_between(start, self->in.at);
    weir_slice within = weir_slice_after(token, 1);
    if (*start == '<') {
        weir_outline_iri(outline, term, weir_slice_split(&within, '>'), WEIR_RUN_IRI);
    } else if (*start == '"') {
        weir_outline_literal(outline, term, weir_slice_split(&within, '"'), WEIR_RUN_QUOTED);
    } else if (*start != '\'' && stands_apart(&self->in, start)) {
        if (weir_term_is_literal(term)) {
            weir_outline_note(outline, term, token, WEIR_RUN_WORD,
                              (weir_recipe){.make = make_word});
        } else {
            weir_outline_iri(outline, term, token, WEIR_RUN_NAME);
        }
    }
    return term;
}

/* ---- Turtle. The recursion through read_node is bounded by `limits.nesting`. */

static weir_term read_node(reader *self, bool is_object, const char *what);

static weir_term read_verb(reader *self)
{
    if (weir_scan_peek(&self->in) == 'a' && weir_slice_is(weir_scan_peek_keyword(&self->in), "a")) {
        self->in.at++;
        return weir_vocabulary->type;
    }
    return weir_scan_iri_as(&self->in, "a predicate");
}

static bool read_predicates_and_objects(reader *self, weir_term subject)
{
    for (;;) {
        const weir_term predicate = read_verb(self);
        if (!predicate) return false;
        do {
            const weir_term object = read_node(self, true, "an object");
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
    const weir_term blank = weir_reading_new_blank(self->reading);
    if (weir_scan_take(&self->in, ']')) return blank;
    return read_predicates_and_objects(self, blank) &&
                   weir_scan_expect(&self->in, ']', "`;`, `,` or `]`")
               ? blank
               : WEIR_NO_TERM;
}

static weir_term read_collection(reader *self)
{
    const weir_term nil = weir_vocabulary->nil;
    if (weir_scan_take(&self->in, ')')) return nil;
    const weir_term head = weir_reading_new_blank(self->reading);
    for (weir_term cell = head; cell != nil;) {
        const weir_term member = read_node(self, true, "an object or `)`");
        if (!member || !emit(self, cell, weir_vocabulary->first, member)) return WEIR_NO_TERM;
        const weir_term next =
            weir_scan_take(&self->in, ')') ? nil : weir_reading_new_blank(self->reading);
        if (!emit(self, cell, weir_vocabulary->rest, next)) return WEIR_NO_TERM;
        cell = next;
    }
    return head;
}

/* An IRI, or for an object also a literal. */
static weir_term read_value(reader *self, bool is_object, const char *what)
{
    const char *const start = self->in.at;
    const weir_term term =
        is_object ? weir_scan_value(&self->in, what) : weir_scan_iri_as(&self->in, what);
    return outlined(self, term, start);
}

static weir_term read_node(reader *self, bool is_object, const char *what)
{
    const int next = weir_scan_peek(&self->in);
    if (next == '_') return read_labelled_blank(self);
    if (next != '[' && next != '(') return read_value(self, is_object, what);
    if (!within_limits(self, weir_reading_check_depth(self->reading, ++self->depth))) {
        return WEIR_NO_TERM;
    }
    self->in.at++;
    const weir_term nested = next == '[' ? read_bracketed_blank(self) : read_collection(self);
    self->depth--;
    return nested;
}

typedef enum { SUBJECT_NAME, SUBJECT_DESCRIBED, SUBJECT_COLLECTION } subject_form;

static weir_term read_subject(reader *self, const char *what, subject_form *form)
{
    const int opening = weir_scan_peek(&self->in);
    const size_t count_before = self->out->count;
    const weir_term subject = read_node(self, false, what);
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
        if (weir_scan_peek(&self->in) != '}' &&
            !weir_scan_expect(&self->in, '.', "`.`, `;`, `,` or `}`")) {
            return false;
        }
    }
    self->graph = WEIR_NO_TERM;
    return true;
}

static bool read_directive(reader *self, bool is_prefix, bool needs_dot)
{
    weir_slice iri;
    return weir_scan_declaration(&self->in, is_prefix, &iri) &&
           within_limits(self, weir_reading_weigh(self->reading, iri.length)) &&
           (!needs_dot || weir_scan_expect(&self->in, '.', "`.` after the declaration"));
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
    return read_after_subject(self, subject, form) &&
           weir_scan_expect(&self->in, '.', "`.`, `;` or `,`");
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
    const char *start = self->in.at;
    const weir_term subject =
        outlined(self, read_plain_resource(self, "a subject: <iri> or _:label"), start);
    const weir_term predicate = subject ? read_absolute_iri(self, "a predicate: <iri>") : 0;
    weir_scan_peek(&self->in);
    start = self->in.at;
    const weir_term object = predicate ? outlined(self, read_plain_object(self), start) : 0;
    if (!object) return false;
    self->graph = WEIR_NO_TERM;
    if (self->format == WEIR_NQUADS && weir_scan_peek(&self->in) != '.') {
        self->graph = read_plain_resource(self, "`.` or a graph's name");
        if (!self->graph) return false;
    }
    return weir_scan_expect(&self->in, '.', "`.`") && emit(self, subject, predicate, object);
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
    while (weir_scan_peek(&self.in) != WEIR_END_OF_TEXT) {
        if (!(is_plain ? read_plain_statement(&self) : read_statement(&self))) {
            return reading->error->status;
        }
    }
    return WEIR_OK;
}
