#include "syntax/n3_parser.h"

#include "base/text.h"
#include "rdf/iri.h"
#include "rdf/vocabulary.h"
#include "syntax/scanner.h"

#define FORMULA WEIR_OWN "n3:formula"
#define VARIABLE WEIR_OWN "n3:variable"

/* An IRI that @forAll or @forSome has made to stand for something else. */
typedef struct {
    weir_slice iri;
    weir_term meaning; /* WEIR_NO_TERM outside the formula that declared it. */
} quantified;

/* The recursion through parse_item is bounded by `limits.nesting`. */
typedef struct {
    weir_scanner in;
    weir_reading *reading;
    weir_graph *out;
    weir_positions *positions;
    weir_locator locator;
    weir_term formula; /* The one being read. */
    size_t depth;
    weir_table quantified;
    WEIR_VECTOR(quantified) hidden; /* What each declaration in force has replaced. */
} parser;

typedef struct {
    weir_term predicate;
    bool is_inverse;
    weir_position position;
} verb;

static bool has_datatype(weir_term term, const char *datatype)
{
    return weir_term_is(term, WEIR_TYPED) && weir_slice_is(weir_term_datatype(term), datatype);
}

bool weir_n3_is_formula(weir_term term)
{
    return has_datatype(term, FORMULA);
}

bool weir_n3_is_variable(weir_term term)
{
    return has_datatype(term, VARIABLE);
}

static weir_position here(parser *self)
{
    weir_scan_peek(&self->in);
    return weir_locate(&self->locator, self->in.at);
}

static bool within_limits(parser *self, weir_status status)
{
    return status == WEIR_OK || weir_reading_locate(self->reading, status, here(self)) == WEIR_OK;
}

static bool emit(parser *self, weir_term subject, verb by, weir_term object)
{
    const weir_quad quad = {{by.is_inverse ? object : subject, by.predicate,
                             by.is_inverse ? subject : object, self->formula}};
    WEIR_ARENA_PUSH(self->in.arena, self->positions, by.position);
    return within_limits(self, weir_reading_add_quad(self->reading, self->out, quad));
}

static bool take_word(parser *self, const char *word, bool in_any_case)
{
    weir_scan_peek(&self->in);
    const weir_slice found = weir_scan_peek_keyword(&self->in);
    if (!(in_any_case ? weir_slice_is_folded : weir_slice_is)(found, word)) return false;
    self->in.at += found.length;
    return true;
}

/* `<=` and `<-`, unless they are the start of an IRI. */
static bool take_arrow(parser *self, const char *arrow)
{
    if (weir_scan_peek(&self->in) != '<') return false;
    const size_t length =
        weir_iri_allowed_length(weir_slice_between(self->in.at + 1, self->in.end));
    return weir_scan_byte(&self->in, (ptrdiff_t)length + 1) != '>' &&
           weir_scan_take_text(&self->in, arrow);
}

/* ---- Expressions */

static weir_term parse_expression(parser *self, const char *what);
static bool parse_statements(parser *self, int end);

static bool parse_verb(parser *self, verb *found)
{
    *found = (verb){.position = here(self)};
    if (take_word(self, "a", false)) {
        found->predicate = weir_vocabulary->type;
    } else if ((found->is_inverse = take_arrow(self, "<=")) ||
               weir_scan_take_text(&self->in, "=>")) {
        found->predicate = weir_term_iri(self->in.arena, WEIR_SLICE(WEIR_N3_LOG "implies"));
    } else if (weir_scan_take(&self->in, '=')) {
        found->predicate =
            weir_term_iri(self->in.arena, WEIR_SLICE("http://www.w3.org/2002/07/owl#sameAs"));
    } else {
        const bool needs_of = take_word(self, "is", false);
        found->is_inverse = needs_of || (!take_word(self, "has", false) && take_arrow(self, "<-"));
        found->predicate = parse_expression(self, "a predicate");
        if (found->predicate && needs_of && !take_word(self, "of", false)) {
            return weir_scan_expected(&self->in, "`of`");
        }
    }
    return found->predicate != WEIR_NO_TERM;
}

static bool is_at_statement_end(parser *self)
{
    const int next = weir_scan_peek(&self->in);
    return next == WEIR_END_OF_TEXT ||
           (weir_is_one_of(next, ".]}") && !weir_scan_at_number(&self->in));
}

static bool parse_properties(parser *self, weir_term subject)
{
    do {
        verb by;
        if (!parse_verb(self, &by)) return false;
        do {
            const weir_term object = parse_expression(self, "an object");
            if (!object || !emit(self, subject, by, object)) return false;
        } while (weir_scan_take(&self->in, ','));
        if (!weir_scan_take(&self->in, ';')) return true;
        while (weir_scan_take(&self->in, ';')) continue;
    } while (!is_at_statement_end(self));
    return true;
}

static weir_term parse_described(parser *self)
{
    const bool is_named = take_word(self, "id", false);
    weir_scan_peek(&self->in);
    const weir_term subject =
        is_named ? weir_scan_iri(&self->in) : weir_reading_new_blank(self->reading);
    if (!subject || (!is_named && weir_scan_take(&self->in, ']'))) return subject;
    return parse_properties(self, subject) && weir_scan_expect(&self->in, ']', "`;`, `,` or `]`")
               ? subject
               : WEIR_NO_TERM;
}

static weir_term parse_list(parser *self)
{
    if (weir_scan_take(&self->in, ')')) return weir_vocabulary->nil;
    const weir_term head = weir_reading_new_blank(self->reading);
    for (weir_term cell = head; cell != weir_vocabulary->nil;) {
        const weir_position position = here(self);
        const weir_term member = parse_expression(self, "a term or `)`");
        if (!member || !emit(self, cell, (verb){weir_vocabulary->first, false, position}, member)) {
            return WEIR_NO_TERM;
        }
        const weir_term next = weir_scan_take(&self->in, ')')
                                   ? weir_vocabulary->nil
                                   : weir_reading_new_blank(self->reading);
        if (!emit(self, cell, (verb){weir_vocabulary->rest, false, position}, next)) {
            return WEIR_NO_TERM;
        }
        cell = next;
    }
    return head;
}

static weir_term parse_formula(parser *self)
{
    const weir_term outer = self->formula;
    const weir_term formula = self->formula = weir_term_typed(
        self->in.arena, weir_node_text(weir_reading_new_blank(self->reading)), WEIR_SLICE(FORMULA));
    const size_t hidden_count = self->hidden.count;
    const bool parsed = parse_statements(self, '}') && weir_scan_expect(&self->in, '}', "`}`");
    while (self->hidden.count > hidden_count) {
        const quantified before = self->hidden.items[--self->hidden.count];
        *(quantified *)weir_table_find_named(&self->quantified, before.iri) = before;
    }
    self->formula = outer;
    return parsed ? formula : WEIR_NO_TERM;
}

static weir_term parse_variable(parser *self)
{
    weir_scanner *in = &self->in;
    const char *const start = ++in->at;
    uint32_t character;
    for (size_t size; (size = weir_utf8_decode(weir_slice_between(in->at, in->end), &character)) &&
                      character != '.' && weir_is_name_character(character, false);) {
        in->at += size;
    }
    if (in->at == start && !weir_scan_expected(in, "a variable's name")) return WEIR_NO_TERM;
    return weir_term_typed(in->arena, weir_slice_between(start, in->at), WEIR_SLICE(VARIABLE));
}

static weir_term parse_item(parser *self, const char *what)
{
    const int next = weir_scan_peek(&self->in);
    weir_slice label;
    if (next == '?') return parse_variable(self);
    if (next == '_') {
        return weir_scan_blank_label(&self->in, &label)
                   ? weir_reading_labelled_blank(self->reading, label)
                   : WEIR_NO_TERM;
    }
    if (!weir_is_one_of(next, "[({")) {
        const weir_term term = weir_scan_value(&self->in, what);
        const quantified *found =
            weir_term_is(term, WEIR_IRI)
                ? weir_table_find_named(&self->quantified, weir_node_text(term))
                : NULL;
        return found && found->meaning ? found->meaning : term;
    }
    if (!within_limits(self, weir_reading_check_depth(self->reading, ++self->depth))) {
        return WEIR_NO_TERM;
    }
    self->in.at++;
    const weir_term nested = next == '['   ? parse_described(self)
                             : next == '(' ? parse_list(self)
                                           : parse_formula(self);
    self->depth--;
    return nested;
}

/* `a!b` is the thing that a has as its b, and `a^b` the thing that has a as its b. */
static weir_term parse_expression(parser *self, const char *what)
{
    weir_term term = parse_item(self, what);
    while (term && weir_is_one_of(weir_scan_peek(&self->in), "!^")) {
        verb step = {.position = here(self), .is_inverse = *self->in.at == '^'};
        self->in.at++;
        step.predicate = parse_item(self, "a predicate");
        const weir_term reached = weir_reading_new_blank(self->reading);
        term = step.predicate && emit(self, term, step, reached) ? reached : WEIR_NO_TERM;
    }
    return term;
}

/* ---- Statements */

static bool parse_quantifier(parser *self, bool is_universal)
{
    weir_arena *arena = self->in.arena;
    do {
        weir_scan_peek(&self->in);
        const weir_term iri = weir_scan_iri(&self->in);
        if (!iri ||
            !within_limits(self, weir_reading_weigh(self->reading, weir_term_weight(iri)))) {
            return false;
        }
        const quantified added = {
            weir_node_text(iri),
            is_universal ? weir_term_typed(arena, weir_node_text(iri), WEIR_SLICE(VARIABLE))
                         : weir_reading_new_blank(self->reading)};
        quantified *known = weir_table_find_named(&self->quantified, added.iri);
        WEIR_ARENA_PUSH(arena, &self->hidden,
                        (quantified){added.iri, known ? known->meaning : WEIR_NO_TERM});
        if (known) {
            *known = added;
        } else {
            weir_table_add_named(&self->quantified,
                                 weir_arena_duplicate(arena, &added, sizeof added));
        }
    } while (weir_scan_take(&self->in, ','));
    return true;
}

static bool parse_declaration(parser *self, bool is_prefix)
{
    weir_slice iri;
    return weir_scan_declaration(&self->in, is_prefix, &iri) &&
           within_limits(self, weir_reading_weigh(self->reading, iri.length));
}

static bool parse_statement(parser *self)
{
    weir_scanner *in = &self->in;
    if (weir_scan_take_text(in, "@prefix")) return parse_declaration(self, true);
    if (weir_scan_take_text(in, "@base")) return parse_declaration(self, false);
    if (weir_scan_take_text(in, "@forAll")) return parse_quantifier(self, true);
    if (weir_scan_take_text(in, "@forSome")) return parse_quantifier(self, false);
    const weir_term subject = parse_expression(self, "a subject");
    return subject && (is_at_statement_end(self) || parse_properties(self, subject));
}

static bool parse_statements(parser *self, int end)
{
    while (weir_scan_peek(&self->in) != end) {
        const bool is_prefix = take_word(self, "prefix", true);
        if (is_prefix || take_word(self, "base", true)) {
            if (!parse_declaration(self, is_prefix)) return false;
        } else if (!parse_statement(self) ||
                   (!(end == '}' && weir_scan_peek(&self->in) == end) &&
                    !weir_scan_expect(&self->in, '.', "`.`, `;` or `,`"))) {
            return false;
        }
    }
    return true;
}

weir_status weir_n3_parse(weir_reading *reading, weir_slice text, weir_position origin,
                          weir_prefixes *prefixes, weir_graph *quads, weir_positions *positions)
{
    weir_arena *arena = reading->arena;
    parser self = {.in = {.arena = arena,
                          .prefixes = prefixes,
                          .base = reading->base,
                          .error = reading->error},
                   .reading = reading,
                   .out = quads,
                   .positions = positions,
                   .quantified = {.arena = arena}};
    if (!weir_prefixes_find(prefixes, WEIR_SLICE(""))) {
        weir_prefixes_set(prefixes, WEIR_SLICE(""),
                          reading->base.length
                              ? weir_iri_resolve(arena, reading->base, WEIR_SLICE("#"))
                              : WEIR_SLICE(WEIR_DATA));
    }
    if (!weir_scanner_start(&self.in, text, origin)) return reading->error->status;
    self.locator = (weir_locator){self.in.at, origin};
    return parse_statements(&self, WEIR_END_OF_TEXT) ? WEIR_OK : reading->error->status;
}

static const char *what_is_not_rdf(const weir_quad *quad)
{
    for (size_t place = 0; place < 4; place++) {
        if (weir_n3_is_formula(quad->at[place])) {
            return "a formula (rules belong in a reasoner's `rules`)";
        }
        if (weir_n3_is_variable(quad->at[place])) return "a variable";
    }
    if (weir_term_is_literal(quad->subject)) return "a literal as a subject";
    return weir_term_is(quad->predicate, WEIR_IRI) ? NULL : "a predicate that is not an IRI";
}

weir_status weir_n3_read(weir_reading *reading, weir_slice text, weir_position origin,
                         weir_prefixes *prefixes, weir_graph *graph)
{
    const size_t first = graph->count;
    weir_positions positions = {0};
    WEIR_TRY(weir_n3_parse(reading, text, origin, prefixes, graph, &positions));
    for (size_t i = 0; i < positions.count; i++) {
        const char *fault = what_is_not_rdf(&graph->items[first + i]);
        if (reading->positions) {
            WEIR_ARENA_PUSH(reading->arena, reading->positions, positions.items[i]);
        }
        if (!fault) continue;
        return weir_fail_at(reading->error, positions.items[i], WEIR_UNSUPPORTED,
                            "this is good N3, but data must be RDF, which cannot hold %s", fault);
    }
    return WEIR_OK;
}
