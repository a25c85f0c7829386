/* The operations of SPARQL Update. */
#include "query/sparql_parser.h"
#include "rdf/vocabulary.h"

static bool parse_quads(weir_sparql_parser *self, weir_quad_templates *template)
{
    return weir_sparql_expect_mark(self, '{') && weir_sparql_template(self, true, template) &&
           weir_sparql_expect_mark(self, '}');
}

static bool parse_pattern(weir_sparql_parser *self, weir_update_operation *operation)
{
    operation->where->selection.where = weir_sparql_group(self, &(weir_binds){0});
    if (!operation->where->selection.where) return false;
    weir_sparql_bind_template(self, &operation->deleted);
    weir_sparql_bind_template(self, &operation->inserted);
    return weir_sparql_end_query(self);
}

static bool parse_using(weir_sparql_parser *self, weir_graph_choice *graphs)
{
    while (weir_sparql_take(self, "USING")) {
        weir_terms *list = weir_sparql_take(self, "NAMED") ? &graphs->named : &graphs->defaults;
        const weir_term name = weir_sparql_iri(self);
        if (!name) return false;
        graphs->is_listed = true;
        WEIR_ARENA_PUSH(self->base.in.arena, list, name);
    }
    return true;
}

static bool parse_modify(weir_sparql_parser *self, weir_update_operation *operation)
{
    weir_scanner *in = &self->base.in;
    const bool deletes = weir_sparql_take(self, "DELETE");
    if (!deletes && !weir_sparql_take(self, "INSERT")) {
        return weir_scan_expected(
            in, operation->to ? "INSERT or DELETE"
                              : "INSERT, DELETE, CLEAR, DROP, CREATE, ADD, COPY or MOVE");
    }
    weir_quad_templates *first = deletes ? &operation->deleted : &operation->inserted;
    self->forbids_blanks = deletes ? "DELETE" : NULL;
    if (!operation->to && weir_sparql_take(self, "DATA")) {
        self->forbids_variables = deletes ? "DELETE DATA" : "INSERT DATA";
        self->is_data = true;
        return parse_quads(self, first);
    }
    operation->where = weir_sparql_begin_query(self);
    if (deletes && !operation->to && weir_sparql_take(self, "WHERE")) {
        const char *const start = in->at;
        if (!parse_quads(self, first)) return false;
        in->at = start;
        return parse_pattern(self, operation);
    }
    return parse_quads(self, first) &&
           (!deletes || !weir_sparql_take(self, "INSERT") ||
            parse_quads(self, &operation->inserted)) &&
           parse_using(self, &operation->where->graphs) && weir_sparql_expect(self, "WHERE") &&
           parse_pattern(self, operation);
}

static bool parse_graph_name(weir_sparql_parser *self, bool needs_keyword, weir_term *name)
{
    if (!weir_sparql_take(self, "GRAPH") && needs_keyword) return weir_sparql_expect(self, "GRAPH");
    *name = weir_sparql_iri(self);
    return *name != WEIR_NO_TERM;
}

static bool parse_graph_or_default(weir_sparql_parser *self, bool needs_keyword, weir_term *name)
{
    *name = weir_vocabulary->default_graph;
    return weir_sparql_take(self, "DEFAULT") || parse_graph_name(self, needs_keyword, name);
}

static bool parse_clear(weir_sparql_parser *self, weir_update_operation *operation)
{
    operation->kind = WEIR_OPERATION_CLEAR;
    weir_sparql_take(self, "SILENT");
    operation->clears_default = weir_sparql_take(self, "ALL");
    return operation->clears_default || weir_sparql_take(self, "NAMED") ||
           parse_graph_or_default(self, true, &operation->to);
}

/* With SILENT, its failure is asked to be passed over. */
static bool parse_load(weir_sparql_parser *self, const char *start)
{
    const bool is_silent = weir_sparql_take(self, "SILENT");
    if (!weir_sparql_iri(self) ||
        (weir_sparql_take(self, "INTO") && !parse_graph_name(self, true, &(weir_term){0}))) {
        return false;
    }
    return is_silent ||
           weir_scan_fail(&self->base.in, start,
                          "weir fetches nothing, so it has no LOAD; use `weir load`, or "
                          "send the document to /knowledge");
}

static bool parse_operation(weir_sparql_parser *self, weir_update_operation *operation)
{
    static const char *const transfers[] = {"ADD", "COPY", "MOVE"};
    const char *const start = self->base.in.at;
    for (size_t i = 0; i < WEIR_COUNT(transfers); i++) {
        if (!weir_sparql_take(self, transfers[i])) continue;
        operation->kind = (weir_update_kind)(WEIR_OPERATION_ADD + i);
        operation->is_silent = weir_sparql_take(self, "SILENT");
        return parse_graph_or_default(self, false, &operation->from) &&
               weir_sparql_expect(self, "TO") &&
               parse_graph_or_default(self, false, &operation->to);
    }
    if (weir_sparql_take(self, "CLEAR") || weir_sparql_take(self, "DROP")) {
        return parse_clear(self, operation);
    }
    if (weir_sparql_take(self, "LOAD")) return parse_load(self, start);
    if (weir_sparql_take(self, "CREATE")) { /* A graph is there as soon as it has a triple. */
        weir_sparql_take(self, "SILENT");
        return parse_graph_name(self, true, &(weir_term){0});
    }
    return (!weir_sparql_take(self, "WITH") || parse_graph_name(self, false, &operation->to)) &&
           parse_modify(self, operation);
}

weir_status weir_update_parse(const weir_sparql_options *options, weir_slice text,
                              weir_update *update)
{
    weir_sparql_parser self;
    weir_scanner *in = &self.base.in;
    bool is_good = weir_sparql_start(&self, options, text) && weir_sparql_prologue(&self);
    weir_locator locator = {in->start, {1, 1}};
    *update = (weir_update){0};
    while (is_good && weir_scan_peek(in) != WEIR_END_OF_TEXT) {
        weir_update_operation operation = {.position = weir_locate(&locator, in->at)};
        is_good = parse_operation(&self, &operation);
        WEIR_ARENA_PUSH(in->arena, update, operation);
        if (!is_good || !weir_scan_take(in, ';')) break;
        is_good = weir_sparql_prologue(&self);
    }
    return weir_sparql_finish(&self, is_good);
}

bool weir_sparql_is_update(weir_slice text)
{
    static const char *const keywords[] = {"INSERT", "DELETE", "WITH", "CLEAR", "DROP",
                                           "CREATE", "ADD",    "COPY", "MOVE",  "LOAD"};
    weir_sparql_parser self;
    weir_error error;
    const weir_sparql_options options = {.arena = &self.scratch, .error = &error};
    const bool is_good = weir_sparql_start(&self, &options, text) && weir_sparql_prologue(&self);
    bool is_update = false;
    for (size_t i = 0; is_good && i < WEIR_COUNT(keywords); i++) {
        is_update |= weir_sparql_at(&self, keywords[i]);
    }
    weir_sparql_finish(&self, is_good);
    return is_update;
}
