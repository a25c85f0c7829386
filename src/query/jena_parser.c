#include "query/jena_parser.h"

#include "base/text.h"
#include "query/jena_builtins.h"
#include "rdf/iri.h"
#include "rdf/value.h"
#include "syntax/names.h"
#include "syntax/scanner.h"

enum { FUNCTOR_DEPTH_MAX = 8 };

typedef struct {
    weir_scanner in;
    weir_rule_set *set;
    weir_rule rule;
    bool in_head;
    weir_locator locator;
} parser;

static weir_position here(parser *self)
{
    return weir_locate(&self->locator, self->in.at);
}

/* Commas are white space, and `//` starts a comment as `#` does. */
static int peek(parser *self)
{
    for (;;) {
        const int next = weir_scan_peek(&self->in);
        if (next == '/' && weir_scan_byte(&self->in, 1) == '/') {
            weir_scan_rest_of_line(&self->in);
        } else if (next == ',') {
            self->in.at++;
        } else {
            return next;
        }
    }
}

static bool take(parser *self, const char *mark)
{
    peek(self);
    return weir_scan_take_text(&self->in, mark);
}

static weir_slice take_token(parser *self)
{
    const char *const start = self->in.at;
    for (int next; (next = weir_scan_byte(&self->in, 0)) > ' ' && !strchr("()[],'\"", next);) {
        self->in.at++;
    }
    return weir_slice_between(start, self->in.at);
}

static bool has_room(parser *self, size_t count, const char *what)
{
    return count < WEIR_RULE_PARTS_MAX ||
           weir_scan_fail(&self->in, self->in.at, "a rule may have %d %s; split it",
                          WEIR_RULE_PARTS_MAX, what);
}

/* ---- Nodes */

static bool variable_named(parser *self, weir_slice name, weir_operand *operand)
{
    weir_slices *names = &self->rule.variables;
    const unsigned index = (unsigned)weir_slices_find(names, name);
    if (index == names->count) {
        if (!has_room(self, index, "variables")) return false;
        WEIR_ARENA_PUSH(self->in.arena, names, name);
    }
    *operand = (weir_operand){.variable = index};
    return true;
}

static weir_term iri_of_token(parser *self, weir_slice token)
{
    weir_slice local = token;
    const weir_slice prefix = weir_slice_split(&local, ':');
    weir_term iri;
    if (prefix.length == token.length &&
        (weir_slice_is(token, "a") || memchr(token.data, '.', token.length))) {
        weir_scan_fail(&self->in, token.data,
                       "`%.*s` is ambiguous: rules have no `a` for rdf:type, and no paths; for a "
                       "field of that name, write `:%.*s`",
                       WEIR_SHOW(token), WEIR_SHOW(token));
        return WEIR_NO_TERM;
    }
    if (prefix.length == token.length) {
        iri = weir_json_property(self->in.arena, token);
    } else if (weir_iri_is_evident(token) && !weir_prefixes_find(self->in.prefixes, prefix)) {
        iri = weir_term_iri(self->in.arena, token);
    } else {
        iri = weir_scan_expand(&self->in, token.data, prefix, local);
    }
    if (!iri || weir_iri_is_valid(weir_node_text(iri))) return iri;
    weir_scan_fail(&self->in, token.data, "`%.*s` is not a valid IRI", WEIR_SHOW(token));
    return WEIR_NO_TERM;
}

static weir_term parse_iri(parser *self)
{
    if (weir_scan_byte(&self->in, 0) == '<') return weir_scan_iri(&self->in);
    return iri_of_token(self, take_token(self));
}

/* As in Jena, a backslash only protects the character after it. */
static weir_term parse_literal(parser *self)
{
    weir_scanner *in = &self->in;
    const char *const start = in->at++;
    weir_buffer text = {.arena = in->arena};
    for (; weir_scan_byte(in, 0) != *start; in->at++) {
        if (weir_scan_byte(in, 0) == '\\') in->at++;
        if (in->at == in->end) {
            weir_scan_fail(in, start, "this string has no closing quote");
            return WEIR_NO_TERM;
        }
        weir_put_char(&text, *in->at);
    }
    in->at++;
    weir_slice language;
    if (weir_scan_byte(in, 0) == '@') {
        if (!weir_scan_language(in, &language)) return WEIR_NO_TERM;
        return weir_term_language(in->arena, weir_buffer_slice(&text), language);
    }
    if (!weir_scan_take_text(in, "^^")) {
        return weir_term_string(in->arena, weir_buffer_slice(&text));
    }
    const weir_term datatype = parse_iri(self);
    if (!datatype) return WEIR_NO_TERM;
    const weir_term literal =
        weir_term_typed(in->arena, weir_buffer_slice(&text), weir_node_text(datatype));
    if (weir_value_is_well_formed(literal)) return literal;
    weir_scan_fail(in, start, "this is not a valid <%.*s>", WEIR_SHOW(weir_node_text(datatype)));
    return WEIR_NO_TERM;
}

static weir_term parse_number(parser *self)
{
    const weir_term number = weir_scan_number(&self->in);
    const weir_slice rest = take_token(self);
    if (rest.length == 0) return number;
    weir_scan_fail(&self->in, rest.data, "`%.*s` cannot follow a number", WEIR_SHOW(rest));
    return WEIR_NO_TERM;
}

static weir_term constant_of_token(parser *self, weir_slice token)
{
    if (weir_slice_is(token, "true") || weir_slice_is(token, "false")) {
        return weir_term_boolean(token.length == 4);
    }
    if (token.data[0] != '_' || token.length == 1) {
        if (!weir_is_one_of(token.data[0], "_*.-")) return iri_of_token(self, token);
        self->in.at = token.data;
        weir_scan_expected(&self->in, "a term or `)`");
        return WEIR_NO_TERM;
    }
    weir_buffer label = {.arena = self->in.arena};
    weir_put_char(&label, 'r');
    weir_put_hex(&label, weir_digest_of(token).low, 16);
    return weir_term_blank(self->in.arena, weir_buffer_slice(&label));
}

static bool add_pattern(parser *self, weir_rule_pattern pattern)
{
    weir_rule_patterns *patterns = self->in_head ? &self->rule.heads : &self->rule.patterns;
    if (!has_room(self, patterns->count, "triples on each side")) return false;
    WEIR_ARENA_PUSH(self->in.arena, patterns, pattern);
    return true;
}

static bool add_call(parser *self, weir_calls *calls, weir_call call)
{
    if (!has_room(self, calls->count, "builtin calls")) return false;
    WEIR_ARENA_PUSH(self->in.arena, calls, call);
    return true;
}

static bool parse_node(parser *self, unsigned functor_depth, weir_operand *operand);

/* Reads from the opening bracket. A `functor_depth` of 0 allows no functor among the arguments. */
static bool parse_arguments(parser *self, unsigned functor_depth, weir_call *call)
{
    self->in.at++;
    while (!take(self, ")")) {
        weir_operand argument;
        if (!has_room(self, call->arguments.count, "arguments in a call") ||
            !parse_node(self, functor_depth, &argument)) {
            return false;
        }
        WEIR_ARENA_PUSH(self->in.arena, &call->arguments, argument);
    }
    return true;
}

/* f(a, b) becomes a variable ?f with the triples (?f f/2/0 a) and (?f f/2/1 b). In a head, ?f is
 * made from the name and the arguments. */
static bool parse_functor(parser *self, weir_slice name, unsigned depth, weir_operand *operand)
{
    static const weir_builtin make_functor = {
        "a functor", WEIR_BUILTIN_MAKE_FUNCTOR, 2, UINT8_MAX, WEIR_GIVES_FIRST, 0, false};
    weir_arena *arena = self->in.arena;
    if (depth == 0) {
        return weir_scan_fail(
            &self->in, name.data,
            "the functor `%.*s` can only be the object of a triple, at most %d deep",
            WEIR_SHOW(name), FUNCTOR_DEPTH_MAX);
    }
    weir_call call = {.builtin = &make_functor, .position = here(self)};
    if (!variable_named(self, weir_arena_format(arena, "(%zu)", self->rule.variables.count),
                        operand)) {
        return false;
    }
    WEIR_ARENA_PUSH(arena, &call.arguments, *operand);
    WEIR_ARENA_PUSH(arena, &call.arguments, (weir_operand){weir_term_string(arena, name), 0});
    if (!parse_arguments(self, depth - 1, &call)) return false;
    const size_t count = call.arguments.count;
    for (size_t i = count > 2 ? 2 : 1; i < count; i++) {
        weir_buffer iri = {.arena = arena};
        weir_put_format(&iri, WEIR_FUNCTOR ":%zu:%zu:", count, i);
        weir_put_percent_encoded(&iri, name);
        const weir_operand predicate = {weir_term_iri(arena, weir_buffer_slice(&iri)), 0};
        if (!add_pattern(self,
                         (weir_rule_pattern){{*operand, predicate, call.arguments.items[i]}})) {
            return false;
        }
    }
    return !self->in_head || add_call(self, &self->rule.calls, call);
}

static bool parse_node(parser *self, unsigned functor_depth, weir_operand *operand)
{
    const int next = peek(self);
    *operand = (weir_operand){0};
    if (next == '\'' || next == '"') {
        operand->constant = parse_literal(self);
    } else if (next == '<') {
        operand->constant = parse_iri(self);
    } else if (weir_scan_at_number(&self->in)) {
        operand->constant = parse_number(self);
    } else {
        const weir_slice token = take_token(self);
        if (token.length == 0) return weir_scan_expected(&self->in, "a term or `)`");
        if (next == '?') return variable_named(self, weir_slice_after(token, 1), operand);
        if (peek(self) == '(') return parse_functor(self, token, functor_depth, operand);
        operand->constant = constant_of_token(self, token);
    }
    return operand->constant != WEIR_NO_TERM;
}

/* ---- Clauses */

static bool parse_triple(parser *self)
{
    const char *const start = self->in.at++;
    weir_rule_pattern pattern;
    for (size_t place = 0; place < 3; place++) {
        if (peek(self) == ')') {
            return weir_scan_fail(&self->in, start, "a triple needs three terms, not %zu", place);
        }
        if (!parse_node(self, place == WEIR_OBJECT ? FUNCTOR_DEPTH_MAX : 0, &pattern.at[place])) {
            return false;
        }
    }
    if (!take(self, ")")) return weir_scan_expected(&self->in, "`)` after a triple's three terms");
    return add_pattern(self, pattern);
}

static bool check_call(parser *self, weir_call *call)
{
    const weir_builtin *builtin = call->builtin;
    const size_t count = call->arguments.count;
    if (count < builtin->least || count > builtin->most) {
        weir_error_set(self->in.error, call->position, WEIR_BAD_INPUT,
                       "%s cannot take %zu argument%s; it takes %u%s", builtin->name, count,
                       count == 1 ? "" : "s", builtin->least,
                       builtin->most == builtin->least       ? ""
                       : builtin->most == builtin->least + 1 ? " or one more"
                                                             : " or more");
        return false;
    }
    return weir_call_compile_regex(self->in.arena, call, self->in.error) == WEIR_OK;
}

static bool parse_call(parser *self)
{
    weir_call call = {.position = here(self)};
    const weir_slice name = take_token(self);
    if (name.length == 0 || peek(self) != '(') {
        self->in.at = name.data;
        return weir_scan_expected(&self->in, self->in_head ? "a triple, a builtin or the rule's end"
                                                           : "a triple, a builtin or `->`");
    }
    call.builtin = weir_jena_builtin(name, self->in_head, self->in.error);
    if (!call.builtin) {
        self->in.error->position = call.position;
        return false;
    }
    return parse_arguments(self, 0, &call) && check_call(self, &call) &&
           add_call(self, self->in_head ? &self->rule.actions : &self->rule.calls, call);
}

static bool parse_clauses(parser *self, const char *end)
{
    while (!take(self, end)) {
        const int next = peek(self);
        const bool is_backward = next == '<' && weir_scan_byte(&self->in, 1) == '-';
        if (is_backward || (next == '[' && self->in_head && *end == ']')) {
            return weir_scan_fail(&self->in, self->in.at,
                                  is_backward
                                      ? "backward rules (`<-`) are not supported; turn it "
                                        "round and write `->`"
                                      : "a backward rule within a head is not supported; if "
                                        "the next rule starts here, close this one with `]`");
        }
        if (!(next == '(' ? parse_triple(self) : parse_call(self))) return false;
    }
    return true;
}

static void parse_rule_name(parser *self)
{
    peek(self);
    const weir_slice token = take_token(self);
    if (weir_slice_ends_with(token, WEIR_SLICE(":"))) {
        self->rule.name = (weir_slice){token.data, token.length - 1};
    } else if (token.length && weir_scan_take(&self->in, ':')) {
        self->rule.name = token;
    } else {
        self->in.at = token.data;
    }
}

static bool parse_rule(parser *self)
{
    if (self->set->rules.count == WEIR_RULES_MAX) {
        return weir_scan_fail(&self->in, self->in.at, "a reasoner may have %d rules",
                              WEIR_RULES_MAX);
    }
    self->rule = (weir_rule){.position = here(self)};
    const char *end = take(self, "[") ? "]" : ".";
    parse_rule_name(self);
    self->in_head = false;
    bool parsed = parse_clauses(self, "->");
    self->in_head = true;
    parsed = parsed && parse_clauses(self, end) &&
             weir_rule_settle(self->in.arena, &self->rule, self->in.error) == WEIR_OK;
    if (!parsed) {
        weir_rule_blame(&self->rule, self->in.error);
        return false;
    }
    if (*end == ']') take(self, ".");
    WEIR_ARENA_PUSH(self->in.arena, &self->set->rules, self->rule);
    return true;
}

/* ---- Directives */

static bool parse_prefix(parser *self)
{
    weir_scanner *in = &self->in;
    peek(self);
    const weir_slice name = weir_scan_peek_name(in);
    weir_slice iri;
    in->at += name.length;
    if (!weir_scan_take(in, ':')) return weir_scan_expected(in, "a prefix, such as `ex:`");
    peek(self);
    if (!weir_scan_iri_reference(in, &iri)) return false;
    iri = weir_scan_resolve(in, iri);
    weir_prefixes_set(in->prefixes, name, iri);
    WEIR_ARENA_PUSH(in->arena, &self->set->prefixes, (weir_prefix){name, iri});
    take(self, ".");
    return true;
}

static bool parse_include(parser *self)
{
    weir_slice name;
    peek(self);
    const char *const start = self->in.at;
    if (!weir_scan_iri_reference(&self->in, &name)) return false;
    take(self, ".");
    if (!weir_slice_is_folded(name, "RDFS")) {
        return weir_scan_fail(&self->in, start,
                              "@include <%.*s> is not supported: only <RDFS> is built in; to use "
                              "several files, list them in the reasoner's `rules`",
                              WEIR_SHOW(name));
    }
    if (self->set->includes_rdfs) return true;
    self->set->includes_rdfs = true;
    weir_prefixes usual = {.arena = self->in.arena};
    weir_prefixes_add_usual(&usual);
    const size_t first = self->set->rules.count;
    const weir_status status = weir_jena_parse(
        self->in.arena, &usual, weir_slice_of(weir_jena_rdfs_rules), self->set, self->in.error);
    for (size_t i = first; i < self->set->rules.count; i++) {
        self->set->rules.items[i].is_included = true;
    }
    return status == WEIR_OK;
}

weir_status weir_jena_parse(weir_arena *arena, weir_prefixes *prefixes, weir_slice text,
                            weir_rule_set *set, weir_error *error)
{
    weir_prefixes own = {.arena = arena, .outer = prefixes};
    parser self = {.in = {.arena = arena, .prefixes = &own, .error = error}, .set = set};
    bool parsed = weir_scanner_start(&self.in, weir_skip_bom(text), (weir_position){1, 1});
    self.locator = (weir_locator){self.in.at, self.in.origin};
    while (parsed && peek(&self) != WEIR_END_OF_TEXT) {
        parsed = take(&self, "@prefix")    ? parse_prefix(&self)
                 : take(&self, "@include") ? parse_include(&self)
                                           : parse_rule(&self);
    }
    return parsed ? WEIR_OK : error->status;
}
