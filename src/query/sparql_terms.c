/* The parser's life, its keywords, terms and variables. */
#include "base/text.h"
#include "query/sparql_parser.h"
#include "rdf/value.h"

void weir_set_unite(weir_variable_set *set, const weir_variable_set *other)
{
    for (size_t i = 0; i < WEIR_COUNT(set->words); i++) set->words[i] |= other->words[i];
}

void weir_set_intersect(weir_variable_set *set, const weir_variable_set *other)
{
    for (size_t i = 0; i < WEIR_COUNT(set->words); i++) set->words[i] &= other->words[i];
}

void weir_set_subtract(weir_variable_set *set, const weir_variable_set *other)
{
    for (size_t i = 0; i < WEIR_COUNT(set->words); i++) set->words[i] &= ~other->words[i];
}

weir_variables weir_sparql_list(weir_sparql_parser *self, const weir_variable_set *set)
{
    weir_variables list = {0};
    for (weir_variable variable = 0; variable < self->variables.count; variable++) {
        if (weir_set_has(set, variable)) WEIR_ARENA_PUSH(self->base.in.arena, &list, variable);
    }
    return list;
}

bool weir_sparql_start(weir_sparql_parser *self, const weir_sparql_options *options,
                       weir_slice text)
{
    *self = (weir_sparql_parser){
        .base = {.in = {.arena = options->arena,
                        .prefixes = &self->prefixes,
                        .base = options->base,
                        .error = options->error},
                 .parse_operand = weir_sparql_operand,
                 .is_standard = true},
        .prefixes = {.arena = &self->scratch, .outer = options->prefixes},
        .labels = {.arena = &self->scratch},
    };
    return weir_scanner_start(&self->base.in, text, (weir_position){1, 1});
}

weir_status weir_sparql_finish(weir_sparql_parser *self, bool is_good)
{
    weir_scanner *in = &self->base.in;
    is_good =
        is_good && (weir_scan_peek(in) == WEIR_END_OF_TEXT || weir_scan_expected(in, "the end"));
    weir_arena_free(&self->scratch);
    return is_good ? WEIR_OK : in->error->status;
}

weir_query *weir_sparql_begin_query(weir_sparql_parser *self)
{
    self->variables.count = self->pattern_count = 0;
    self->named = (weir_variable_set){0};
    self->query = WEIR_ARENA_NEW(self->base.in.arena, weir_query);
    self->query->selection.limit = UINT64_MAX;
    return self->query;
}

bool weir_sparql_end_query(weir_sparql_parser *self)
{
    weir_scanner *in = &self->base.in;
    self->query->variable_count = (unsigned)self->variables.count;
    if (in->base.length) self->query->base = weir_arena_copy(in->arena, in->base);
    WEIR_EACH (variable, &self->variables) {
        if (!self->is_careful || variable->is_bindable || !variable->name.length) continue;
        weir_suggestion suggestion = {.typed = variable->name};
        WEIR_EACH (other, &self->variables) {
            if (other->is_bindable && other->scope == variable->scope && other->name.length) {
                weir_suggestion_offer(&suggestion, other->name);
            }
        }
        return weir_scan_fail(in, variable->first_use, "nothing gives ?%.*s a value%s",
                              WEIR_SHOW(variable->name), weir_suggestion_phrase(&suggestion));
    }
    return true;
}

/* ---- Keywords and marks */

bool weir_sparql_at(weir_sparql_parser *self, const char *keyword)
{
    weir_scan_peek(&self->base.in);
    return weir_slice_is_folded(weir_scan_peek_keyword(&self->base.in), keyword);
}

bool weir_sparql_take(weir_sparql_parser *self, const char *keyword)
{
    if (!weir_sparql_at(self, keyword)) return false;
    self->base.in.at += strlen(keyword);
    return true;
}

bool weir_sparql_expect(weir_sparql_parser *self, const char *keyword)
{
    return weir_sparql_take(self, keyword) || weir_scan_expected(&self->base.in, keyword);
}

bool weir_sparql_expect_mark(weir_sparql_parser *self, char mark)
{
    return weir_scan_take(&self->base.in, mark) ||
           weir_scan_expected(&self->base.in, (const char[]){'`', mark, '`', '\0'});
}

bool weir_sparql_descend(weir_sparql_parser *self)
{
    enum { DEPTH_MAX = 64 };
    return ++self->depth <= DEPTH_MAX ||
           weir_scan_fail(&self->base.in, self->base.in.at, "brackets may nest %d levels deep",
                          DEPTH_MAX);
}

bool weir_sparql_prologue(weir_sparql_parser *self)
{
    for (bool is_prefix;
         (is_prefix = weir_sparql_take(self, "PREFIX")) || weir_sparql_take(self, "BASE");) {
        if (!weir_scan_declaration(&self->base.in, is_prefix, &(weir_slice){0})) return false;
    }
    return true;
}

/* ---- Terms */

bool weir_sparql_at_iri(weir_sparql_parser *self)
{
    return weir_scan_peek(&self->base.in) == '<' || weir_scan_at_prefixed_name(&self->base.in);
}

weir_term weir_sparql_iri(weir_sparql_parser *self)
{
    weir_scan_peek(&self->base.in);
    return weir_scan_iri(&self->base.in);
}

weir_term weir_sparql_value(weir_sparql_parser *self, const char *what)
{
    weir_scanner *in = &self->base.in;
    if (weir_sparql_take(self, "true")) return weir_term_boolean(true);
    if (weir_sparql_take(self, "false")) return weir_term_boolean(false);
    const char *const start = in->at;
    const weir_term value = weir_scan_value(in, what);
    return value && (!self->is_careful || weir_check_literal(in, start, value)) ? value
                                                                                : WEIR_NO_TERM;
}

/* ---- Variables */

bool weir_sparql_at_variable(weir_sparql_parser *self)
{
    return weir_is_one_of(weir_scan_peek(&self->base.in), "?$");
}

static bool refuse_unknown(weir_sparql_parser *self, weir_slice name)
{
    weir_suggestion suggestion = {.typed = name};
    WEIR_EACH (other, &self->variables) weir_suggestion_offer(&suggestion, other->name);
    return weir_scan_fail(&self->base.in, name.data - 1, "`where` gives ?%.*s no value%s",
                          WEIR_SHOW(name), weir_suggestion_phrase(&suggestion));
}

bool weir_sparql_variable_named(weir_sparql_parser *self, weir_slice name, weir_variable *variable)
{
    for (*variable = 0; name.length && *variable < self->variables.count; ++*variable) {
        const weir_variable_note *known = &self->variables.items[*variable];
        const bool is_everywhere = self->query->has_event && *variable <= WEIR_TWIN_VARIABLE;
        if ((is_everywhere || known->scope == self->scope) && weir_slice_equal(known->name, name)) {
            weir_set_add(&self->named, *variable);
            return true;
        }
    }
    if (self->has_closed_scope) return refuse_unknown(self, name);
    if (self->variables.count == WEIR_VARIABLES_MAX) {
        return weir_scan_fail(&self->base.in, self->base.in.at,
                              "a query may have %d variables and blank nodes", WEIR_VARIABLES_MAX);
    }
    *variable = (weir_variable)self->variables.count;
    const char *use =
        self->base.in.at -
        (name.length && name.data + name.length == self->base.in.at ? name.length + 1 : 0);
    WEIR_ARENA_PUSH(&self->scratch, &self->variables,
                    (weir_variable_note){name, self->scope, use, false});
    weir_set_add(&self->named, *variable);
    return true;
}

bool weir_sparql_variable(weir_sparql_parser *self, weir_variable *variable)
{
    weir_scanner *in = &self->base.in;
    *variable = WEIR_NO_VARIABLE;
    if (!weir_sparql_at_variable(self)) return weir_scan_expected(in, "a variable");
    if (self->forbids_variables) {
        return weir_scan_fail(in, in->at, "%s cannot have variables", self->forbids_variables);
    }
    const weir_slice name = weir_variable_name_in(weir_slice_between(in->at + 1, in->end));
    if (name.length == 0) return weir_scan_expected(in, "a variable with a name");
    in->at += name.length + 1;
    return weir_sparql_variable_named(self, name, variable);
}

bool weir_sparql_variable_or_iri(weir_sparql_parser *self, weir_spot *spot)
{
    *spot = WEIR_NO_SPOT;
    if (weir_sparql_at_variable(self)) return weir_sparql_variable(self, &spot->variable);
    spot->term = weir_scan_iri_as(&self->base.in, "a variable or an IRI");
    return spot->term != WEIR_NO_TERM;
}
