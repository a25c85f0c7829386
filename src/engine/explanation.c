#include "engine/explanation.h"

#include "match/diagnosis.h"
#include "query/result_writer.h"
#include "rdf/vocabulary.h"
#include "syntax/json.h"
#include "syntax/turtle_writer.h"

enum { LISTED_MAX = 12 };

/* One condition, as it is being put into words. */
typedef struct {
    weir_explainer *explainer;
    weir_sample *sample;
    const weir_filter *filter;
    weir_budget budget;
    weir_buffer detail, values,
        facts; /* The last two are the insides of a JSON object and array. */
} account;

weir_explainer weir_explainer_for(weir_arena *arena, const weir_definition *definition,
                                  uint64_t work)
{
    weir_explainer explainer = {
        .arena = arena, .prefixes = WEIR_ARENA_NEW(arena, weir_prefixes), .work = work};
    explainer.prefixes->arena = arena;
    weir_prefixes_add_usual(explainer.prefixes);
    const weir_tree *used = weir_stored_tree(arena, definition->prefixes);
    WEIR_EACH_CHILD (prefix, used)
        weir_prefixes_set(explainer.prefixes, prefix->name, prefix->text);
    return explainer;
}

/* ---- Words */

void weir_put_shown_term(weir_buffer *out, const weir_explainer *explainer, weir_term term)
{
    enum { SHOWN_MAX = 200 };
    if (weir_term_weight(term) > SHOWN_MAX && weir_term_is_literal(term)) {
        weir_put_format(out, "\"%.*s...\"", WEIR_SHOW(weir_node_text(term)));
    } else if (weir_term_equal(term, weir_vocabulary->type)) {
        weir_put_char(out, 'a');
    } else {
        weir_put_short_term(out, explainer->prefixes, term);
    }
}

void weir_put_fact(weir_buffer *out, const weir_explainer *explainer, const weir_term triple[3])
{
    for (size_t place = 0; place < 3; place++) {
        if (place) weir_put_char(out, ' ');
        weir_put_shown_term(out, explainer, triple[place]);
    }
}

void weir_put_location(weir_buffer *out, const weir_location *location)
{
    if (location->surface == WEIR_ON_EARTH) {
        weir_put_format(out, "lat %.10g, lon %.10g", location->at.y, location->at.x);
    } else {
        weir_put_format(out, "x %.10g, y %.10g", location->at.x, location->at.y);
    }
    if (location->frame.length) weir_put_format(out, ", frame %.*s", WEIR_SHOW(location->frame));
}

static void put_terms(weir_buffer *out, const weir_explainer *explainer, const weir_terms *terms)
{
    for (size_t i = 0; i < terms->count && i < LISTED_MAX; i++) {
        if (i) weir_put_text(out, ", ");
        weir_put_shown_term(out, explainer, terms->items[i]);
    }
    if (terms->count > LISTED_MAX) weir_put_format(out, " and %zu more", terms->count - LISTED_MAX);
}

/* With `is_short`, as `if` has it. The parser bounds the recursion. */
static void put_path(weir_buffer *out, const weir_explainer *explainer, const weir_path *path,
                     bool is_short)
{
    static const char *const marks[][3] = {{"", "", ""},  {"!(", "|", ")"}, {"^", "", ""},
                                           {"", "/", ""}, {"(", "|", ")"},  {"", "", "?"},
                                           {"", "", "*"}, {"", "", "+"}};
    const weir_slice iri = path->predicate ? weir_node_text(path->predicate) : (weir_slice){0};
    if (is_short && weir_slice_starts_with(iri, WEIR_SLICE(WEIR_DATA))) {
        weir_put(out, weir_slice_after(iri, strlen(WEIR_DATA)));
    } else if (path->predicate) {
        weir_put_shown_term(out, explainer, path->predicate);
    }
    weir_put_text(out, marks[path->kind][0]);
    WEIR_EACH (part, &path->parts) {
        const bool is_bracketed =
            (*part)->kind == WEIR_PATH_SEQUENCE && path->kind != WEIR_PATH_SEQUENCE;
        if (part > path->parts.items) weir_put_text(out, marks[path->kind][1]);
        if (is_bracketed) weir_put_char(out, '(');
        put_path(out, explainer, *part, is_short);
        if (is_bracketed) weir_put_char(out, ')');
    }
    weir_put_text(out, marks[path->kind][2]);
}

static void add_fact(account *self, const weir_buffer *text)
{
    if (self->facts.length) weir_put_char(&self->facts, ',');
    weir_put_json_string(&self->facts, weir_buffer_slice(text));
}

static void add_values(account *self, weir_slice name, const weir_terms *values)
{
    if (self->values.length) weir_put_char(&self->values, ',');
    weir_put_json_string(&self->values, name);
    weir_put_text(&self->values, ":[");
    for (size_t i = 0; i < values->count && i < LISTED_MAX; i++) {
        weir_put_json_comma(&self->values);
        weir_put_plain_json(&self->values, values->items[i]);
    }
    weir_put_char(&self->values, ']');
}

/* ---- Each kind of condition */

static void tell_classes(account *self)
{
    weir_terms classes = {0};
    WEIR_EACH (class, &weir_sample_classes(self->sample)->terms) {
        WEIR_ARENA_PUSH(self->explainer->arena, &classes, *class);
    }
    weir_put_shown_term(&self->detail, self->explainer, weir_sample_root(self->sample));
    weir_put_text(&self->detail, classes.count ? " is a " : " has no class");
    put_terms(&self->detail, self->explainer, &classes);
    add_values(self, WEIR_SLICE("type"), &classes);
}

static bool tell_places(account *self)
{
    const weir_location *location = &self->sample->event->location;
    weir_terms all = {0};
    WEIR_EACH (each, weir_sample_localities(self->sample)) {
        WEIR_ARENA_PUSH(self->explainer->arena, &all, each->term);
    }
    WEIR_SORT(&all, weir_term_compare);
    if (!weir_location_is_known(location) && all.count == 0) {
        weir_put_text(&self->detail, location->surface
                                         ? "its position could not be used; see `rejects`"
                                         : "it has no position that could be used, and no reader");
        return false;
    }
    const weir_terms fitting = weir_filter_places(self->filter, self->sample);
    bool holds = fitting.count && !self->explainer->place.length;
    WEIR_EACH (place, &fitting) {
        holds |= *place && weir_slice_ends_with(self->explainer->place,
                                                weir_term_text_in(self->explainer->arena, *place));
    }
    if (weir_location_is_known(location)) {
        weir_put_text(&self->detail, "it is at ");
        weir_put_location(&self->detail, location);
        weir_put_text(&self->detail, all.count ? ", in " : holds ? "" : ", outside");
    } else {
        weir_put_text(&self->detail, self->sample->has_unknown_reader
                                         ? "the knowledge does not have its reader; it was read at "
                                         : "it was read at ");
    }
    put_terms(&self->detail, self->explainer, &all);
    add_values(self, WEIR_SLICE("places"), &all);
    return holds;
}

static void tell_facet(account *self, weir_check check)
{
    static const char *const words[WEIR_FACET_COUNT][2] = {
        {"it has no action", "its actions are "},
        {"it has no tag", "its tags and their classes are "},
        {"it holds nothing", "what it holds, with the classes of that, is "}};
    const weir_facet facet = (weir_facet)(check - WEIR_CHECK_ACTION);
    const weir_terms *kinds = &weir_sample_facet(self->sample, facet)->kinds.terms;
    weir_put_text(&self->detail, words[facet][kinds->count > 0]);
    put_terms(&self->detail, self->explainer, kinds);
    if (facet == WEIR_ITS_ACTIONS && self->sample->has_unknown_reader) {
        weir_put_text(&self->detail, "; the knowledge does not have its reader");
    }
    add_values(self, weir_slice_of(weir_check_name_of(check)), kinds);
}

static void tell_values(account *self, const weir_condition *condition)
{
    WEIR_EACH (slot, &condition->slots) {
        const weir_terms values =
            weir_sample_values(self->sample, WEIR_FROM_ROOT, slot->path, &self->budget);
        weir_buffer name = {.arena = self->explainer->arena};
        put_path(&name, self->explainer, slot->path, true);
        weir_put_format(&self->detail, "%s%s %s", self->detail.length ? "; " : "",
                        weir_buffer_string(&name), values.count ? "is " : "has no value");
        put_terms(&self->detail, self->explainer, &values);
        add_values(self, weir_buffer_slice(&name), &values);
    }
}

static void put_spot(weir_buffer *out, const account *self, weir_spot spot, const weir_term *row)
{
    const weir_selection *selection = &self->filter->where->selection;
    const weir_term value = spot.term || !row ? spot.term : row[spot.variable];
    size_t column = 0;
    while (column < selection->columns.count && selection->columns.items[column] != spot.variable) {
        column++;
    }
    if (value) {
        weir_put_shown_term(out, self->explainer, value);
    } else if (column < selection->columns.count) {
        weir_put_format(out, "?%.*s", WEIR_SHOW(selection->names.items[column]));
    } else {
        weir_put_text(out, "[]");
    }
}

/* False for one that is no triple. */
static bool put_pattern(weir_buffer *out, const account *self, const weir_pattern *pattern,
                        const weir_term *row)
{
    if (pattern->kind > WEIR_PATTERN_PATH) return false;
    put_spot(out, self, pattern->triple.at[WEIR_SUBJECT], row);
    weir_put_char(out, ' ');
    if (pattern->kind == WEIR_PATTERN_PATH) {
        put_path(out, self->explainer, pattern->triple.path, false);
    } else {
        put_spot(out, self, pattern->triple.at[WEIR_PREDICATE], row);
    }
    weir_put_char(out, ' ');
    put_spot(out, self, pattern->triple.at[WEIR_OBJECT], row);
    return true;
}

static void tell_pattern(account *self)
{
    static const char *const kinds[] = {
        [WEIR_PATTERN_UNION] = "a UNION",     [WEIR_PATTERN_VALUES] = "VALUES",
        [WEIR_PATTERN_SELECT] = "a subquery", [WEIR_PATTERN_OPTIONAL] = "an OPTIONAL",
        [WEIR_PATTERN_MINUS] = "a MINUS",     [WEIR_PATTERN_BIND] = "a BIND"};
    weir_arena *arena = self->explainer->arena;
    const weir_query *where = self->filter->where;
    const weir_diagnosis found = weir_diagnose(where, self->sample, &self->budget);
    if (weir_budget_overrun(&self->budget)) return;
    weir_put_text(&self->detail, found.holds      ? "it has a solution"
                                 : found.obstacle ? "nothing fits "
                                                  : "the patterns fit, but a FILTER fails");
    if (found.obstacle && !put_pattern(&self->detail, self, found.obstacle, NULL)) {
        weir_put_text(&self->detail, kinds[found.obstacle->kind]);
    }
    for (size_t i = 0; i < where->shown_count; i++) {
        weir_term_set values = {0};
        WEIR_EACH (row, &found.rows) {
            const weir_term value = (*row)[where->selection.columns.items[i]];
            if (value) weir_term_set_add(arena, &values, value);
        }
        if (values.terms.count == 0) continue;
        weir_put_format(&self->detail, "; ?%.*s is ", WEIR_SHOW(where->selection.names.items[i]));
        put_terms(&self->detail, self->explainer, &values.terms);
        add_values(self, where->selection.names.items[i], &values.terms);
    }
    for (size_t i = 0; found.rows.count && i < found.parts.count; i++) {
        weir_buffer fact = {.arena = arena};
        if (put_pattern(&fact, self, found.parts.items[i], found.rows.items[0])) {
            add_fact(self, &fact);
        }
    }
}

static bool tell(account *self, weir_check check)
{
    if (check == WEIR_CHECK_AREA) return tell_places(self);
    const bool holds =
        weir_filter_passes(self->filter, check, self->sample, &self->budget, &(weir_rows){0});
    if (check == WEIR_CHECK_TYPE) {
        tell_classes(self);
    } else if (check >= WEIR_CHECK_ACTION && check <= WEIR_CHECK_CONTAINING) {
        tell_facet(self, check);
    } else if (check == WEIR_CHECK_IF) {
        tell_values(self, &self->filter->condition);
    } else if (check == WEIR_CHECK_WHERE) {
        tell_pattern(self);
    } else {
        weir_put_format(&self->detail, "it is `%.*s`",
                        WEIR_SHOW(weir_sample_metadata(self->sample, (weir_metadata)check)));
    }
    return holds;
}

/* ---- The whole */

static account begin_account(weir_explainer *explainer, const weir_definition *definition,
                             weir_sample *sample)
{
    const weir_buffer empty = {.arena = explainer->arena};
    return (account){explainer, sample, definition->filter, weir_budget_of(explainer->work), empty,
                     empty,     empty};
}

static void put_account(weir_buffer *out, account *self, const weir_definition *definition,
                        const char *name, const weir_tree *field, bool holds)
{
    weir_arena *arena = self->explainer->arena;
    if (weir_budget_overrun(&self->budget)) {
        weir_put_text(&self->detail, " (the work budget ran out)");
    }
    weir_put_json_comma(out);
    weir_put_char(out, '{');
    weir_put_json_text_field(out, "subscription", definition->name);
    weir_put_json_text_field(out, "condition", weir_slice_of(name));
    weir_put_json_text_field(out, "text", weir_slice_trim(field->text));
    weir_put_format(out, ",\"holds\":%s", holds ? "true" : "false");
    weir_put_json_text_field(out, "detail", weir_buffer_slice(&self->detail));
    if (self->values.length) {
        weir_put_format(out, ",\"values\":{%s}", weir_buffer_string(&self->values));
    }
    if (self->facts.length) {
        weir_put_format(out, ",\"facts\":[%s]", weir_buffer_string(&self->facts));
    }
    weir_put_char(out, '}');
    if (holds || self->explainer->failure.length) return;
    self->explainer->failure =
        weir_arena_format(arena, "`%s` of `%s` fails: %s", name, definition->name.data,
                          weir_buffer_string(&self->detail));
}

static bool explain_gate(weir_explainer *explainer, weir_buffer *out, const weir_stream *gate,
                         weir_sample *sample)
{
    account self = begin_account(explainer, gate->definition, sample);
    const bool is_open = weir_monitor_has_open(gate->monitor, sample->event->key);
    weir_put_text(&self.detail, is_open ? "it has an alert open for the key"
                                        : "it has no alert open for the key");
    put_account(out, &self, gate->definition, "change", &(weir_tree){.text = gate->name}, is_open);
    return is_open;
}

/* SIEVES_MAX bounds the recursion. Of several inputs, it gives one that holds, or else the first.
 */
static bool explain_sieve(weir_explainer *explainer, weir_buffer *out, const weir_sieve *sieve,
                          weir_sample *sample)
{
    if (sieve->inputs.count == 0) return true;
    const size_t start = out->length;
    const weir_slice place = explainer->place;
    explainer->place = (weir_slice){0};
    bool is_admitted = false;
    for (size_t i = sieve->inputs.count; i-- > 0 && !is_admitted;) {
        out->length = start;
        explainer->failure = (weir_slice){0};
        const weir_sieve *input = &sieve->inputs.items[i];
        is_admitted = input->inputs.count && input->stream->monitor
                          ? explain_gate(explainer, out, input->stream, sample)
                          : explain_sieve(explainer, out, input, sample);
    }
    explainer->place = place;
    const weir_definition *definition = sieve->stream->definition;
    const weir_tree *fields = weir_stored_tree(explainer->arena, definition->text);
    for (weir_check check = 0; is_admitted && check < WEIR_CHECK_COUNT; check++) {
        const weir_tree *field = weir_tree_get(fields, weir_check_name_of(check));
        if (!field) continue;
        account self = begin_account(explainer, definition, sample);
        is_admitted = tell(&self, check);
        put_account(out, &self, definition, weir_check_name_of(check), field, is_admitted);
    }
    return is_admitted;
}

bool weir_explain(weir_explainer *explainer, weir_buffer *out, const weir_sieve *sieve,
                  weir_sample *sample)
{
    const weir_definition *definition = sieve->stream->definition;
    const weir_monitor_spec *spec = weir_definition_monitor(definition);
    weir_put_json_name(out, WEIR_SLICE("conditions"));
    weir_put_char(out, '[');
    const bool holds = explain_sieve(explainer, out, sieve, sample);
    if (!holds && spec && spec->clear.expression) {
        account self = begin_account(explainer, definition, sample);
        const bool clears = weir_sample_meets(sample, &spec->clear, &self.budget);
        tell_values(&self, &spec->clear);
        put_account(
            out, &self, definition, "clear",
            weir_tree_get(
                weir_tree_get(weir_stored_tree(explainer->arena, definition->text), "clear"), "if"),
            clears);
    }
    weir_put_char(out, ']');
    return holds;
}
