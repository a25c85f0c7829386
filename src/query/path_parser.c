#include "query/path.h"

#include "base/text.h"
#include "rdf/vocabulary.h"
#include "syntax/names.h"

enum { DEPTH_MAX = 16 };

typedef struct {
    weir_scanner *in;
    bool in_expression, one_step;
    bool is_standard; /* As in a query: no short forms, but `a` and comments. */
    unsigned depth;
} parser;

static weir_path *wrap(parser *self, weir_path_kind kind, weir_path *part)
{
    weir_path *path = WEIR_ARENA_NEW(self->in->arena, weir_path);
    path->kind = kind;
    if (part) WEIR_ARENA_PUSH(self->in->arena, &path->parts, part);
    return path;
}

static int peek(parser *self)
{
    if (self->is_standard) return weir_scan_peek(self->in);
    while (!self->in_expression && weir_is_space(weir_scan_byte(self->in, 0))) self->in->at++;
    return weir_scan_byte(self->in, 0);
}

static bool take(parser *self, char mark)
{
    if (peek(self) != mark) return false;
    self->in->at++;
    return true;
}

/* Whether a step starts `ahead` bytes on. */
static bool starts_step(const parser *self, ptrdiff_t ahead)
{
    const int byte = weir_scan_byte(self->in, ahead);
    return weir_is_letter(byte) || byte >= 0x80 || weir_is_one_of(byte, "_@$`:<^");
}

static bool scan_field_name(parser *self, weir_slice *name)
{
    weir_scanner *in = self->in;
    const char *const start = in->at;
    if (take(self, '`')) {
        const char *closing = memchr(in->at, '`', (size_t)(in->end - in->at));
        if (!closing) return weir_scan_fail(in, start, "this name has no closing backquote");
        *name = weir_slice_between(in->at, closing);
        in->at = closing + 1;
        return true;
    }
    if (weir_is_one_of(weir_scan_byte(in, 0), "@$")) in->at++;
    in->at += weir_scan_peek_word(in).length;
    while (!self->in_expression && (weir_is_alphanumeric(weir_scan_byte(in, 0)) ||
                                    (weir_scan_byte(in, 0) == '-' && in->at > start))) {
        in->at++;
        in->at += weir_scan_peek_word(in).length;
    }
    *name = weir_slice_between(start, in->at);
    if (name->length == 0 || weir_slice_is(*name, "$")) {
        in->at = start;
        return weir_scan_expected(in, "a property, such as temp, a.b or t:velocity");
    }
    if (weir_scan_byte(in, 0) != '-' || !starts_step(self, 1)) return true;
    return weir_scan_fail(in, in->at,
                          "this `-` is ambiguous; put spaces around it to subtract, or put the "
                          "field's name in backquotes");
}

static weir_path *parse_step(parser *self)
{
    weir_scanner *in = self->in;
    weir_path *step = wrap(self, WEIR_PATH_STEP, NULL);
    weir_slice name = {0};
    if (peek(self) == '<' || weir_scan_at_prefixed_name(in)) {
        step->predicate = weir_scan_iri(in);
    } else if (self->is_standard && weir_slice_is(weir_scan_peek_keyword(in), "a")) {
        in->at++;
        step->predicate = weir_vocabulary->type;
    } else if (self->is_standard) {
        weir_scan_expected(in, "a property");
    } else if (scan_field_name(self, &name)) {
        step->predicate = weir_json_property(in->arena, name);
    }
    return step->predicate ? step : NULL;
}

/* !(a|^b) is a step forward by anything but a, or back by anything but b. */
static weir_path *parse_negated_set(parser *self)
{
    weir_path *sides[] = {wrap(self, WEIR_PATH_OTHER_THAN, NULL),
                          wrap(self, WEIR_PATH_OTHER_THAN, NULL)};
    const bool is_list = take(self, '(');
    if (is_list && take(self, ')')) return sides[0];
    do {
        weir_path *side = sides[take(self, '^')];
        weir_path *step = parse_step(self);
        if (!step) return NULL;
        WEIR_ARENA_PUSH(self->in->arena, &side->parts, step);
    } while (is_list && take(self, '|'));
    if (is_list && !take(self, ')') && !weir_scan_expected(self->in, "`|` or `)`")) return NULL;
    if (sides[1]->parts.count == 0) return sides[0];
    weir_path *either = wrap(self, WEIR_PATH_ALTERNATIVE, wrap(self, WEIR_PATH_INVERSE, sides[1]));
    if (sides[0]->parts.count) WEIR_ARENA_PUSH(self->in->arena, &either->parts, sides[0]);
    return either;
}

static weir_path *parse_list(parser *self, weir_path_kind kind);

static weir_path *parse_primary(parser *self)
{
    if (take(self, '!')) return parse_negated_set(self);
    if (!take(self, '(')) return parse_step(self);
    if (++self->depth > DEPTH_MAX) {
        weir_scan_fail(self->in, self->in->at, "a path may nest %d levels deep", DEPTH_MAX);
        return NULL;
    }
    weir_path *inner = parse_list(self, WEIR_PATH_ALTERNATIVE);
    self->depth--;
    return inner && (take(self, ')') || weir_scan_expected(self->in, "`)`")) ? inner : NULL;
}

static bool modifier_is_arithmetic(const parser *self)
{
    weir_scanner ahead = *self->in;
    ahead.at++;
    const int next = weir_scan_peek(&ahead);
    const bool at_keyword = weir_slice_is_folded(weir_scan_peek_word(&ahead), "in") ||
                            weir_slice_is_folded(weir_scan_peek_word(&ahead), "not");
    if (next == '.') return weir_scan_at_number(&ahead);
    return !(next == WEIR_END_OF_TEXT || at_keyword || weir_is_one_of(next, "/|&=!<>),"));
}

static bool modifier_starts_object(const weir_scanner *in)
{
    return weir_scan_at_number(in) ||
           (*in->at == '?' &&
            weir_variable_name_in(weir_slice_between(in->at + 1, in->end)).length);
}

static weir_path *parse_element(parser *self)
{
    const bool is_inverse = take(self, '^');
    weir_path *path = parse_primary(self);
    if (!path) return NULL;
    const int mark = peek(self);
    if (weir_is_one_of(mark, "?*+") && !(self->in_expression && modifier_is_arithmetic(self)) &&
        !(self->is_standard && modifier_starts_object(self->in))) {
        self->in->at++;
        path = wrap(self,
                    mark == '?'   ? WEIR_PATH_ZERO_OR_ONE
                    : mark == '*' ? WEIR_PATH_ZERO_OR_MORE
                                  : WEIR_PATH_ONE_OR_MORE,
                    path);
    }
    return is_inverse ? wrap(self, WEIR_PATH_INVERSE, path) : path;
}

static bool take_separator(parser *self, weir_path_kind kind)
{
    const int mark = peek(self);
    if (!weir_is_one_of(mark, kind == WEIR_PATH_ALTERNATIVE ? "|"
                              : self->is_standard           ? "/"
                              : self->one_step              ? "."
                                                            : "./")) {
        return false;
    }
    if (self->in_expression) {
        weir_scanner ahead = *self->in;
        ahead.at++;
        ahead.at += weir_scan_peek_word(&ahead).length;
        ahead.at += weir_scan_byte(&ahead, 0) == ':';
        ahead.at += weir_scan_peek_word(&ahead).length;
        if (!starts_step(self, 1) || weir_scan_byte(&ahead, 0) == '(') return false;
    }
    self->in->at++;
    return true;
}

static weir_path *parse_list(parser *self, weir_path_kind kind)
{
    weir_path *list = wrap(self, kind, NULL);
    do {
        weir_path *part = kind == WEIR_PATH_ALTERNATIVE ? parse_list(self, WEIR_PATH_SEQUENCE)
                                                        : parse_element(self);
        if (!part) return NULL;
        WEIR_ARENA_PUSH(self->in->arena, &list->parts, part);
    } while (take_separator(self, kind));
    return list->parts.count == 1 ? list->parts.items[0] : list;
}

weir_path *weir_path_scan(weir_scanner *scanner, bool one_step)
{
    parser self = {.in = scanner, .in_expression = true, .one_step = one_step};
    return parse_list(&self, WEIR_PATH_ALTERNATIVE);
}

weir_path *weir_path_scan_standard(weir_scanner *scanner)
{
    return parse_list(&(parser){.in = scanner, .is_standard = true}, WEIR_PATH_ALTERNATIVE);
}

weir_status weir_path_parse(weir_arena *arena, weir_prefixes *prefixes, weir_slice text,
                            const weir_path **path, weir_error *error)
{
    weir_scanner in = {.arena = arena, .prefixes = prefixes, .error = error};
    if (!weir_scanner_start(&in, text, (weir_position){1, 1})) return error->status;
    *path = parse_list(&(parser){.in = &in}, WEIR_PATH_ALTERNATIVE);
    if (!*path) return error->status;
    if (in.at == in.end) return WEIR_OK;
    weir_scan_expected(&in, "the end of the path (put an unusual field name in backquotes)");
    return error->status;
}
