/* The four forms of query, and a subscription's `where` and `construct`. */
#include "query/sparql_parser.h"

bool weir_sparql_datasets(weir_sparql_parser *self)
{
    weir_graph_choice *graphs = &self->query->graphs;
    while (weir_sparql_take(self, "FROM")) {
        const bool is_named = weir_sparql_take(self, "NAMED");
        if (is_named && weir_sparql_at(self, "WINDOW")) {
            if (!weir_rsp_window(self)) return false;
            continue;
        }
        const weir_term name = weir_sparql_iri(self);
        if (!name) return false;
        graphs->is_listed = true;
        WEIR_ARENA_PUSH(self->base.in.arena, is_named ? &graphs->named : &graphs->defaults, name);
    }
    return true;
}

static bool parse_template(weir_sparql_parser *self)
{
    return weir_sparql_expect_mark(self, '{') &&
           weir_sparql_template(self, false, &self->query->template) &&
           weir_sparql_expect_mark(self, '}');
}

/* In the short form the pattern is the template too, and is read once as each. */
static bool parse_construct(weir_sparql_parser *self)
{
    weir_scanner *in = &self->base.in;
    if (weir_scan_peek(in) == '{') return parse_template(self) && weir_sparql_datasets(self);
    if (!weir_sparql_datasets(self)) return false;
    const char *const start = in->at;
    if (!weir_sparql_expect(self, "WHERE") || !parse_template(self)) return false;
    in->at = start;
    return true;
}

static bool parse_describe(weir_sparql_parser *self)
{
    weir_scanner *in = &self->base.in;
    weir_query *query = self->query;
    const bool is_all = weir_scan_take(in, '*');
    weir_quad_template described = {{WEIR_NO_SPOT, WEIR_NO_SPOT, WEIR_NO_SPOT, WEIR_NO_SPOT}};
    while (!is_all && (query->template.count == 0 || weir_sparql_at_variable(self) ||
                       weir_sparql_at_iri(self))) {
        if (!weir_sparql_variable_or_iri(self, &described.at[0])) return false;
        WEIR_ARENA_PUSH(in->arena, &query->template, described);
    }
    if (!weir_sparql_datasets(self)) return false;
    if (!weir_sparql_at(self, "WHERE") && weir_scan_peek(in) != '{') {
        query->selection.where = weir_sparql_new_pattern(self, WEIR_PATTERN_GROUP);
        return true;
    }
    if (!weir_sparql_where(self, &query->selection)) return false;
    for (size_t i = 0; is_all && i < query->selection.visible.count; i++) {
        described.at[0].variable = query->selection.visible.items[i];
        WEIR_ARENA_PUSH(in->arena, &query->template, described);
    }
    return true;
}

static bool parse_form(weir_sparql_parser *self)
{
    weir_query *query = self->query;
    if (weir_sparql_take(self, "SELECT")) return weir_sparql_select(self, &query->selection, true);
    if (weir_sparql_take(self, "ASK")) {
        query->form = WEIR_ASK;
        const bool is_good =
            weir_sparql_datasets(self) && weir_sparql_where(self, &query->selection);
        query->selection.limit = query->selection.limit > 0;
        return is_good;
    }
    if (weir_sparql_take(self, "CONSTRUCT")) {
        query->form = WEIR_CONSTRUCT;
        return parse_construct(self) && weir_sparql_where(self, &query->selection);
    }
    query->form = WEIR_DESCRIBE;
    return weir_sparql_take(self, "DESCRIBE")
               ? parse_describe(self)
               : weir_scan_expected(&self->base.in, "SELECT, ASK, CONSTRUCT or DESCRIBE");
}

static weir_status parse_query(const weir_sparql_options *options, weir_slice text,
                               bool has_windows, const weir_query **result)
{
    weir_sparql_parser self;
    bool is_good = weir_sparql_start(&self, options, text);
    weir_query *query = weir_sparql_begin_query(&self);
    self.has_windows = self.is_careful = has_windows;
    is_good = is_good && weir_sparql_prologue(&self) && weir_rsp_register(&self) &&
              weir_sparql_prologue(&self) && parse_form(&self) && weir_sparql_end_query(&self) &&
              (!has_windows || weir_rsp_check(&self));
    if (is_good) weir_sparql_bind_template(&self, &query->template);
    *result = query;
    return weir_sparql_finish(&self, is_good);
}

weir_status weir_query_parse(const weir_sparql_options *options, weir_slice text,
                             const weir_query **query)
{
    return parse_query(options, text, false, query);
}

weir_status weir_window_query_parse(const weir_sparql_options *options, weir_slice text,
                                    const weir_query **query)
{
    return parse_query(options, text, true, query);
}

/* ---- The parts of a subscription */

static void select_bindings(weir_sparql_parser *self, const weir_binds *binds)
{
    weir_arena *arena = self->base.in.arena;
    weir_selection *selection = &self->query->selection;
    for (int is_spare = 0; is_spare < 2; is_spare++) {
        self->query->shown_count = (unsigned)selection->columns.count;
        for (weir_variable variable = 0; variable < self->variables.count; variable++) {
            const weir_slice name = self->variables.items[variable].name;
            const bool is_given = variable <= WEIR_TWIN_VARIABLE;
            const bool is_shown = name.length && weir_set_has(&binds->possible, variable);
            if (is_spare ? is_shown || !is_given : !is_shown) continue;
            WEIR_ARENA_PUSH(arena, &selection->columns, variable);
            WEIR_ARENA_PUSH(arena, &selection->names,
                            is_given ? name : weir_arena_copy(arena, name));
        }
    }
    selection->is_distinct = true;
    if (self->query->shown_count == 0) selection->limit = 1;
}

static bool parse_where(weir_sparql_parser *self, weir_prefixes *declared)
{
    const weir_slice given[] = {WEIR_SLICE("root"), WEIR_SLICE("twin")};
    weir_binds binds = {0};
    for (size_t i = 0; i < WEIR_COUNT(given); i++) {
        WEIR_ARENA_PUSH(&self->scratch, &self->variables,
                        (weir_variable_note){given[i], 0, NULL, true});
    }
    self->is_careful = self->query->has_event = true;
    if (!weir_sparql_prologue(self)) return false;
    WEIR_EACH (prefix, &self->prefixes.all) {
        weir_prefixes_set(declared, (*prefix)->name, (*prefix)->iri);
    }
    weir_sparql_take(self, "WHERE");
    self->query->selection.where = weir_sparql_group_body(self, &binds);
    select_bindings(self, &binds);
    return self->query->selection.where && weir_sparql_end_query(self);
}

weir_status weir_where_parse(const weir_sparql_options *options, weir_slice text,
                             const weir_query **query)
{
    weir_sparql_parser self;
    const bool is_good = weir_sparql_start(&self, options, text);
    *query = weir_sparql_begin_query(&self);
    return weir_sparql_finish(&self, is_good && parse_where(&self, options->prefixes));
}

weir_status weir_template_parse(const weir_sparql_options *options, weir_slice text,
                                const weir_query *where, weir_quad_templates *template)
{
    weir_sparql_parser self;
    bool is_good = weir_sparql_start(&self, options, text) && weir_sparql_prologue(&self);
    weir_query unused = {0};
    self.query = &unused;
    WEIR_EACH (name, &where->selection.names) {
        WEIR_ARENA_PUSH(&self.scratch, &self.variables, (weir_variable_note){.name = *name});
    }
    self.is_careful = self.has_closed_scope = true;
    if (is_good) weir_sparql_take(&self, "CONSTRUCT");
    const bool has_braces = is_good && weir_scan_take(&self.base.in, '{');
    is_good = is_good && weir_sparql_template(&self, false, template) &&
              (template->count || weir_scan_expected(&self.base.in, "a triple")) &&
              (!has_braces || weir_sparql_expect_mark(&self, '}'));
    return weir_sparql_finish(&self, is_good);
}
