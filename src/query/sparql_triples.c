/* Triples, with their short forms and paths, in a pattern or in a template. */
#include <inttypes.h>

#include "base/text.h"
#include "query/sparql_parser.h"
#include "rdf/vocabulary.h"

static weir_spot constant(weir_term term)
{
    return (weir_spot){term, WEIR_NO_VARIABLE};
}

static bool add_pattern(weir_sparql_parser *self, weir_pattern_kind kind, const weir_spot at[3],
                        const weir_path *path)
{
    weir_pattern *added = weir_sparql_new_pattern(self, kind);
    if (!added) return false;
    for (size_t place = 0; place < 3; place++) {
        added->triple.at[place] = at[place];
        weir_sparql_note_bound(self, self->binds, at[place], true);
    }
    added->triple.path = path;
    WEIR_ARENA_PUSH(self->base.in.arena, &self->group->group.parts, added);
    return true;
}

static bool add_triple(weir_sparql_parser *self, weir_spot subject, weir_spot predicate,
                       weir_spot object)
{
    const weir_quad_template quad = {{subject, predicate, object, self->graph}};
    if (!self->template) return add_pattern(self, WEIR_PATTERN_TRIPLE, quad.at, NULL);
    WEIR_ARENA_PUSH(self->base.in.arena, self->template, quad);
    return true;
}

/* ---- Blank nodes */

static bool new_variable(weir_sparql_parser *self, weir_spot *spot)
{
    spot->term = WEIR_NO_TERM;
    return weir_sparql_variable_named(self, (weir_slice){0}, &spot->variable);
}

static bool new_blank(weir_sparql_parser *self, weir_spot *spot)
{
    weir_scanner *in = &self->base.in;
    if (self->forbids_blanks) {
        return weir_scan_fail(in, in->at, "%s cannot have blank nodes", self->forbids_blanks);
    }
    if (!self->template) return new_variable(self, spot);
    *spot = constant(weir_term_blank(
        in->arena, weir_arena_format(&self->scratch, "%" PRIu64, ++self->blank_count)));
    return true;
}

typedef struct {
    weir_slice label;
    unsigned block;
    bool is_data;
    weir_spot spot;
} labelled_blank;

static bool parse_labelled_blank(weir_sparql_parser *self, weir_spot *spot)
{
    weir_scanner *in = &self->base.in;
    const char *const start = in->at;
    weir_slice label;
    if (self->forbids_blanks) return new_blank(self, spot);
    if (!weir_scan_blank_label(in, &label)) return false;
    labelled_blank *known = weir_table_find_named(&self->labels, label);
    if (!known) {
        known = WEIR_ARENA_NEW(&self->scratch, labelled_blank);
        known->label = label;
        weir_table_add_named(&self->labels, known);
    } else if (known->block == self->block) {
        *spot = known->spot;
        return true;
    } else if (self->template ? known->is_data && self->is_data : !known->spot.term) {
        return weir_scan_fail(in, start, "_:%.*s is used in another %s", WEIR_SHOW(label),
                              self->template ? "operation" : "block of triples; use a variable");
    }
    known->block = self->block;
    known->is_data = self->is_data;
    const bool is_made = new_blank(self, &known->spot);
    *spot = known->spot;
    return is_made;
}

/* ---- Paths */

static bool add_path(weir_sparql_parser *self, weir_spot subject, const weir_path *path,
                     weir_spot object);

static bool add_alternatives(weir_sparql_parser *self, weir_spot subject, const weir_path *path,
                             weir_spot object)
{
    weir_pattern *outer = self->group;
    weir_binds *outer_binds = self->binds;
    weir_pattern *either = weir_sparql_new_pattern(self, WEIR_PATTERN_UNION);
    if (!either) return false;
    WEIR_ARENA_PUSH(self->base.in.arena, &outer->group.parts, either);
    bool is_good = true;
    weir_binds inner_binds = {0};
    self->binds = &inner_binds;
    for (size_t i = 0; is_good && i < path->parts.count; i++) {
        self->group = weir_sparql_new_pattern(self, WEIR_PATTERN_GROUP);
        is_good = self->group && add_path(self, subject, path->parts.items[i], object);
        WEIR_ARENA_PUSH(self->base.in.arena, &either->group.parts, self->group);
    }
    self->group = outer;
    self->binds = outer_binds;
    weir_sparql_note_bound(self, self->binds, subject, true);
    weir_sparql_note_bound(self, self->binds, object, true);
    return is_good;
}

static bool add_path(weir_sparql_parser *self, weir_spot subject, const weir_path *path,
                     weir_spot object)
{
    weir_spot at[] = {subject, WEIR_NO_SPOT, object};
    switch (path->kind) {
    case WEIR_PATH_STEP: return add_triple(self, subject, constant(path->predicate), object);
    case WEIR_PATH_INVERSE: return add_path(self, object, path->parts.items[0], subject);
    case WEIR_PATH_ALTERNATIVE: return add_alternatives(self, subject, path, object);
    case WEIR_PATH_OTHER_THAN:
        return new_variable(self, &at[1]) && add_pattern(self, WEIR_PATTERN_TRIPLE, at, path);
    case WEIR_PATH_SEQUENCE:
        for (size_t i = 0; i < path->parts.count; i++, at[0] = at[2]) {
            at[2] = object;
            if ((i + 1 < path->parts.count && !new_variable(self, &at[2])) ||
                !add_path(self, at[0], path->parts.items[i], at[2])) {
                return false;
            }
        }
        return true;
    default: return add_pattern(self, WEIR_PATTERN_PATH, at, path);
    }
}

/* ---- Nodes and properties */

static bool parse_properties(weir_sparql_parser *self, weir_spot subject);
static bool parse_node(weir_sparql_parser *self, weir_spot *node, bool *has_triples);

static bool parse_collection(weir_sparql_parser *self, weir_spot *first)
{
    if (!new_blank(self, first)) return false;
    for (weir_spot cell = *first, next;; cell = next) {
        weir_spot member;
        if (!parse_node(self, &member, &(bool){0}) ||
            !add_triple(self, cell, constant(weir_vocabulary->first), member)) {
            return false;
        }
        const bool is_last = weir_scan_take(&self->base.in, ')');
        next = constant(weir_vocabulary->nil);
        if ((!is_last && !new_blank(self, &next)) ||
            !add_triple(self, cell, constant(weir_vocabulary->rest), next)) {
            return false;
        }
        if (is_last) return true;
    }
}

static bool parse_node(weir_sparql_parser *self, weir_spot *node, bool *has_triples)
{
    weir_scanner *in = &self->base.in;
    const int next = weir_scan_peek(in);
    *node = WEIR_NO_SPOT;
    if (weir_sparql_at_variable(self)) return weir_sparql_variable(self, &node->variable);
    if (next == '_' && weir_scan_byte(in, 1) == ':') return parse_labelled_blank(self, node);
    if (next != '[' && next != '(') {
        node->term = weir_sparql_value(self, "a variable, an IRI, a literal or a blank node");
        return node->term != WEIR_NO_TERM;
    }
    in->at++;
    if (weir_scan_take(in, next == '[' ? ']' : ')')) {
        node->term = weir_vocabulary->nil;
        return next == '(' || new_blank(self, node);
    }
    *has_triples = true;
    const bool is_good = weir_sparql_descend(self) &&
                         (next == '(' ? parse_collection(self, node)
                                      : new_blank(self, node) && parse_properties(self, *node) &&
                                            weir_sparql_expect_mark(self, ']'));
    self->depth--;
    return is_good;
}

static bool at_verb(weir_sparql_parser *self)
{
    weir_scanner *in = &self->base.in;
    return weir_sparql_at_variable(self) || weir_sparql_at_iri(self) ||
           weir_slice_is(weir_scan_peek_keyword(in), "a") ||
           (!self->template && weir_is_one_of(weir_scan_peek(in), "^!("));
}

static bool parse_property(weir_sparql_parser *self, weir_spot subject)
{
    weir_scanner *in = &self->base.in;
    weir_spot predicate = WEIR_NO_SPOT;
    const weir_path *path = NULL;
    if (!at_verb(self)) {
        return weir_scan_expected(in, "a property, such as :temp, `a` or a variable");
    }
    if (weir_sparql_at_variable(self) || (self->template && weir_sparql_at_iri(self))) {
        if (!weir_sparql_variable_or_iri(self, &predicate)) return false;
    } else if (self->template) {
        in->at++;
        predicate.term = weir_vocabulary->type;
    } else {
        path = weir_path_scan_standard(in);
        if (!path) return false;
    }
    do {
        weir_spot object;
        if (!parse_node(self, &object, &(bool){0}) ||
            !(path ? add_path(self, subject, path, object)
                   : add_triple(self, subject, predicate, object))) {
            return false;
        }
    } while (weir_scan_take(in, ','));
    return true;
}

static bool parse_properties(weir_sparql_parser *self, weir_spot subject)
{
    if (!parse_property(self, subject)) return false;
    while (weir_scan_take(&self->base.in, ';')) {
        if (at_verb(self) && !parse_property(self, subject)) return false;
    }
    return true;
}

bool weir_sparql_triples(weir_sparql_parser *self)
{
    weir_scanner *in = &self->base.in;
    weir_spot subject;
    bool has_triples = false;
    weir_scan_peek(in);
    const char *const start = in->at;
    if (!parse_node(self, &subject, &has_triples)) return false;
    if (weir_term_is_literal(subject.term) && self->template &&
        (self->is_data || self->is_careful)) {
        return weir_scan_fail(in, start, "a literal cannot be a subject");
    }
    return (has_triples && !at_verb(self)) || parse_properties(self, subject);
}

/* ---- Templates */

static bool parse_statements(weir_sparql_parser *self, bool has_graphs)
{
    weir_scanner *in = &self->base.in;
    while (weir_scan_peek(in) != '}' && weir_scan_peek(in) != WEIR_END_OF_TEXT) {
        if (has_graphs && weir_sparql_take(self, "GRAPH")) {
            if (!weir_sparql_variable_or_iri(self, &self->graph) ||
                !weir_sparql_expect_mark(self, '{') || !parse_statements(self, false) ||
                !weir_sparql_expect_mark(self, '}')) {
                return false;
            }
            self->graph = WEIR_NO_SPOT;
            weir_scan_take(in, '.');
        } else if (!weir_sparql_triples(self)) {
            return false;
        } else if (!weir_scan_take(in, '.') && !(has_graphs && weir_sparql_at(self, "GRAPH"))) {
            break;
        }
    }
    return true;
}

bool weir_sparql_template(weir_sparql_parser *self, bool has_graphs, weir_quad_templates *template)
{
    self->template = template;
    self->graph = WEIR_NO_SPOT;
    self->block = ++self->block_count;
    const bool is_good = parse_statements(self, has_graphs);
    self->template = NULL;
    self->forbids_blanks = self->forbids_variables = NULL;
    self->is_data = false;
    return is_good;
}

void weir_sparql_bind_template(weir_sparql_parser *self, weir_quad_templates *template)
{
    weir_variables *columns = &self->query->selection.columns;
    WEIR_EACH (quad, template) {
        for (weir_spot *spot = quad->at; spot < quad->at + 4; spot++) {
            if (spot->term || weir_spot_is_absent(*spot)) continue;
            weir_variable column = 0;
            while (column < columns->count && columns->items[column] != spot->variable) column++;
            if (column == columns->count) {
                WEIR_ARENA_PUSH(self->base.in.arena, columns, spot->variable);
            }
            spot->variable = column;
        }
    }
}
