/* Reads the fields of a subscription. */
#include "engine/fields.h"
#include "query/sparql.h"
#include "rdf/value.h"
#include "space/wkt.h"
#include "syntax/json.h"
#include "syntax/names.h"

/* ---- Conditions */

static bool fits_some_kind(weir_text_pattern pattern)
{
    for (weir_event_kind kind = WEIR_UPDATE; kind <= WEIR_DELETE; kind++) {
        const weir_slice name = weir_event_kind_name(kind);
        if (weir_slice_starts_with(name, pattern.text) &&
            (pattern.is_prefix || name.length == pattern.text.length)) {
            return true;
        }
    }
    return false;
}

weir_status weir_read_metadata(weir_fields *fields, weir_tree *field, weir_metadata which,
                               weir_filter *filter)
{
    weir_trees values = {0};
    WEIR_TRY(weir_tree_scalars(fields->scratch, field, &values, fields->error));
    WEIR_EACH (value, &values) {
        weir_text_pattern pattern = {weir_arena_copy(weir_fields_arena(fields), (*value)->text),
                                     false};
        pattern.is_prefix = weir_slice_ends_with(pattern.text, WEIR_SLICE("*"));
        pattern.text.length -= pattern.is_prefix;
        if (memchr(pattern.text.data, '*', pattern.text.length)) {
            return weir_tree_fail(*value, fields->error,
                                  "`*` can only end a `%.*s`; for more, use REGEX in `if`",
                                  WEIR_SHOW(field->name));
        }
        if (which == WEIR_BY_KIND && !fits_some_kind(pattern)) {
            return weir_tree_fail(*value, fields->error, "`kind` must be update or delete");
        }
        WEIR_ARENA_PUSH(weir_fields_arena(fields), &filter->metadata[which], pattern);
        if (which != WEIR_BY_KEY) continue;
        /* A key may be a literal or an IRI, so one that could be a short IRI is tried both ways. */
        const weir_term iri =
            weir_expand_prefixed(weir_fields_arena(fields), fields->prefixes, pattern.text);
        const weir_slice in_full = iri ? weir_node_text(iri) : weir_without_brackets(pattern.text);
        if (weir_slice_equal(in_full, pattern.text)) continue;
        WEIR_ARENA_PUSH(weir_fields_arena(fields), &filter->metadata[which],
                        (weir_text_pattern){in_full, pattern.is_prefix});
    }
    return WEIR_OK;
}

weir_status weir_read_classes(weir_fields *fields, weir_tree *field, weir_filter *filter)
{
    weir_trees types = {0};
    WEIR_TRY(weir_tree_scalars(fields->scratch, field, &types, fields->error));
    WEIR_EACH (type, &types) {
        weir_term class;
        WEIR_TRY(weir_fields_iri(fields, *type, (*type)->text, &class));
        WEIR_ARENA_PUSH(weir_fields_arena(fields), &filter->types, class);
    }
    return WEIR_OK;
}

weir_status weir_read_condition(weir_fields *fields, const weir_tree *field,
                                weir_condition *condition)
{
    weir_slice text;
    if (!field) return WEIR_OK;
    WEIR_TRY(weir_tree_text(field, &text, fields->error));
    return weir_tree_locate(field,
                            weir_condition_parse(weir_fields_arena(fields), fields->prefixes, text,
                                                 condition, fields->error),
                            fields->error);
}

static weir_status read_geometry(weir_fields *fields, const weir_tree *field, weir_target *area)
{
    WEIR_TRY(weir_tree_locate(
        field, weir_geometry_read(field->text, &area->geometry, fields->error), fields->error));
    const weir_box box = weir_geometry_box(area->geometry);
    if (box.low.x < box.high.x && box.low.y < box.high.y) return WEIR_OK;
    return weir_tree_fail(
        field, fields->error,
        "this geometry encloses nothing; give a POLYGON, or use geof:distance in `if`");
}

/* A text with a space, or without a colon, is a name. */
static weir_status read_target(weir_fields *fields, const weir_tree *field, weir_check check,
                               weir_target *target)
{
    weir_arena *arena = weir_fields_arena(fields);
    const weir_slice text = field->text;
    *target = (weir_target){.position = field->position};
    if (check == WEIR_CHECK_AREA && weir_looks_like_wkt(text)) {
        return read_geometry(fields, field, target);
    }
    target->text = weir_arena_copy(arena, text);
    if (check >= WEIR_CHECK_OBJECT && weir_looks_like_tag_pattern(text)) {
        weir_tag_pattern *pattern = WEIR_ARENA_NEW(arena, weir_tag_pattern);
        target->pattern = pattern;
        return weir_tree_locate(field,
                                weir_tag_pattern_read(arena, target->text, pattern, fields->error),
                                fields->error);
    }
    if (!text.length ||
        (memchr(text.data, ':', text.length) && !memchr(text.data, ' ', text.length))) {
        return weir_fields_iri(fields, field, text, &target->iri);
    }
    target->iri = weir_json_property(arena, text);
    target->name = weir_name_folded(arena, text);
    return WEIR_OK;
}

static weir_status read_targets(weir_fields *fields, weir_check check)
{
    weir_arena *arena = weir_fields_arena(fields);
    weir_filter *filter = fields->definition->filter;
    weir_trees values;
    WEIR_TRY(weir_fields_scalars(fields, weir_check_name_of(check), &values));
    if (values.count == 0) return WEIR_OK;
    if (check == WEIR_CHECK_AREA) {
        filter->areas = WEIR_ARENA_NEW(arena, weir_targets);
    } else if (!filter->facets) {
        filter->facets = weir_arena_zeroed(arena, WEIR_FACET_COUNT, sizeof *filter->facets);
    }
    weir_targets *targets =
        check == WEIR_CHECK_AREA ? filter->areas : &filter->facets[check - WEIR_CHECK_ACTION];
    targets->items = weir_arena_zeroed(arena, values.count, sizeof *targets->items);
    WEIR_EACH (value, &values) {
        WEIR_TRY(read_target(fields, *value, check, &targets->items[targets->count++]));
    }
    return WEIR_OK;
}

static weir_status read_conditions(weir_fields *fields)
{
    weir_filter *filter = fields->definition->filter;
    WEIR_TRY(weir_read_metadata(fields, weir_fields_get(fields, "key"), WEIR_BY_KEY, filter));
    WEIR_TRY(weir_read_metadata(fields, weir_fields_get(fields, "source"), WEIR_BY_SOURCE, filter));
    WEIR_TRY(weir_read_metadata(fields, weir_fields_get(fields, "kind"), WEIR_BY_KIND, filter));
    WEIR_TRY(weir_read_classes(fields, weir_fields_get(fields, "type"), filter));
    for (weir_check check = WEIR_CHECK_AREA; check <= WEIR_CHECK_CONTAINING; check++) {
        WEIR_TRY(read_targets(fields, check));
    }
    return weir_read_condition(fields, weir_fields_get(fields, "if"), &filter->condition);
}

/* ---- Patterns and templates */

static weir_output_spec *output_of(weir_fields *fields)
{
    weir_definition *definition = fields->definition;
    if (!definition->output) {
        definition->output = WEIR_ARENA_NEW(&definition->arena, weir_output_spec);
    }
    return definition->output;
}

static weir_status read_sparql(weir_fields *fields, const weir_tree *field, weir_slice *text)
{
    if (field->kind == WEIR_TREE_MAP) {
        return weir_tree_fail(field, fields->error,
                              "YAML takes this for a map; put it in quotes, or after `|`");
    }
    return weir_tree_text(field, text, fields->error);
}

static weir_status read_shape(weir_fields *fields, const weir_tree *field, const weir_query *where)
{
    weir_error *error = fields->error;
    const weir_shape_template **shape = &output_of(fields)->shape;
    if (field->kind != WEIR_TREE_STRING) {
        return weir_shape_template_compile(weir_fields_arena(fields), field, where, shape, error);
    }
    weir_reading reading = {
        .arena = fields->scratch, .limits = &WEIR_DEFAULT_LIMITS, .error = error};
    weir_tree *tree;
    WEIR_TRY(weir_tree_locate(field, weir_json_parse(&reading, field->text, &tree), error));
    return weir_tree_locate(
        field, weir_shape_template_compile(weir_fields_arena(fields), tree, where, shape, error),
        error);
}

static weir_status read_pattern(weir_fields *fields)
{
    weir_error *error = fields->error;
    const weir_tree *where = weir_fields_get(fields, "where");
    const weir_tree *construct = weir_fields_get(fields, "construct");
    const weir_tree *shape = weir_fields_get(fields, "shape");
    if (!where && !construct && !shape) return WEIR_OK;
    if (construct && shape) {
        return weir_tree_fail(shape, error, "give `construct` or `shape`, not both");
    }
    weir_prefixes declared = {.arena = fields->scratch, .outer = fields->prefixes};
    const weir_sparql_options options = {
        .arena = weir_fields_arena(fields), .prefixes = &declared, .error = error};
    const weir_query **query = &fields->definition->filter->where;
    weir_slice text = WEIR_SLICE("");
    if (where) WEIR_TRY(read_sparql(fields, where, &text));
    WEIR_TRY(weir_tree_locate(where, weir_where_parse(&options, text, query), error));
    fields->definition->filter->keeps_arrays = shape != NULL;
    if (shape) return read_shape(fields, shape, *query);
    if (!construct) return WEIR_OK;
    WEIR_TRY(read_sparql(fields, construct, &text));
    return weir_tree_locate(
        construct, weir_template_parse(&options, text, *query, &output_of(fields)->construct),
        error);
}

static weir_status read_query(weir_fields *fields, const weir_tree *field)
{
    weir_error *error = fields->error;
    WEIR_EACH_CHILD (other, fields->tree) {
        const weir_slice name = other->name;
        if (other == field || weir_slice_is(name, "from") || weir_slice_is(name, "to") ||
            weir_slice_is(name, "inverse") ||
            (weir_slice_is(name, "notify") && weir_slice_is(other->text, "matches")) ||
            weir_slice_is(name, "lateness")) {
            continue;
        }
        return weir_fail_at(error, other->name_position, WEIR_BAD_INPUT,
                            "`%.*s` cannot go with `query`; say it in the query, or in a "
                            "subscription before or after it",
                            WEIR_SHOW(name));
    }
    weir_slice text;
    const weir_sparql_options options = {
        .arena = weir_fields_arena(fields), .prefixes = fields->prefixes, .error = error};
    const weir_query **query = &output_of(fields)->query;
    WEIR_TRY(read_sparql(fields, field, &text));
    WEIR_TRY(weir_tree_locate(field, weir_window_query_parse(&options, text, query), error));
    weir_definition *definition = fields->definition;
    WEIR_EACH (window, &(*query)->windows) {
        if (weir_definition_reads(definition, window->stream)) continue;
        if (weir_name_is_own(window->stream)) {
            return weir_tree_fail(
                field, error,
                "a window is on the name of a stream, such as <fleet>, and `%.*s` is none",
                WEIR_SHOW(window->stream));
        }
        weir_error place = {.position = window->position};
        weir_tree_locate(field, WEIR_BAD_INPUT, &place);
        WEIR_ARENA_PUSH(&definition->arena, &definition->from,
                        (weir_source_name){window->stream, place.position});
    }
    weir_trees named;
    WEIR_TRY(weir_fields_scalars(fields, "from", &named));
    WEIR_EACH (name, &named) {
        if (weir_definition_reads(definition, (*name)->text)) continue;
        return weir_tree_fail(*name, error,
                              "the query has no window on this stream; it names one as ON <%.*s>",
                              WEIR_SHOW((*name)->text));
    }
    return WEIR_OK;
}

/* ---- Where results go, and from when */

static weir_status read_links(weir_fields *fields)
{
    weir_arena *arena = weir_fields_arena(fields);
    const weir_tree *to = weir_fields_get(fields, "to");
    weir_slice name;
    WEIR_TRY(weir_tree_text(to, &name, fields->error));
    if (to) output_of(fields)->to = (weir_source_name){weir_arena_copy(arena, name), to->position};
    weir_trees inverses;
    WEIR_TRY(weir_fields_scalars(fields, "inverse", &inverses));
    WEIR_EACH (inverse, &inverses) {
        weir_slices *names = &output_of(fields)->inverses;
        WEIR_ARENA_PUSH(arena, names, weir_arena_copy(arena, (*inverse)->text));
    }
    return WEIR_OK;
}

static weir_status read_since(weir_fields *fields)
{
    const weir_tree *since = weir_fields_get(fields, "since");
    weir_slice text;
    if (!since) return WEIR_OK;
    WEIR_TRY(weir_tree_text(since, &text, fields->error));
    weir_output_spec *output = output_of(fields);
    output->has_since = true;
    output->since = WEIR_TIME_MIN;
    if (weir_slice_is(text, "start") ||
        weir_value_time(weir_term_string(fields->scratch, text), &output->since)) {
        return WEIR_OK;
    }
    return weir_tree_fail(since, fields->error,
                          "`since` must be start, or a time such as 2026-03-01T10:00:00Z");
}

static weir_status read_early(weir_fields *fields)
{
    const weir_tree *early = weir_fields_get(fields, "early");
    bool is_early = false;
    WEIR_TRY(weir_tree_boolean(early, &is_early, fields->error));
    if (!is_early) return WEIR_OK;
    output_of(fields)->is_early = true;
    const char *negation = weir_filter_find_negation(fields->definition->filter);
    if (negation) {
        return weir_tree_fail(
            early, fields->error,
            "`early` cannot go with %s, since a later triple could undo the match", negation);
    }
    if (fields->definition->filter->areas || fields->definition->filter->facets) {
        return weir_tree_fail(early, fields->error,
                              "`early` cannot go with `area`, `action`, `object` or `containing`, "
                              "since only a whole event has a position, a reader and tags");
    }
    return weir_fields_get(fields, "to")
               ? weir_tree_fail(
                     early, fields->error,
                     "`early` cannot go with `to`, since a stream takes only whole events")
               : WEIR_OK;
}

/* Events that wait at another broker carry it, so no other field may change it. */
static uint64_t checksum_of_verdict(const weir_fields *fields)
{
    static const char *const names[] = {"type", "containing", "where"};
    weir_buffer text = {0};
    for (size_t i = 0; i < WEIR_COUNT(names); i++) {
        const weir_tree *field = weir_tree_get(fields->tree, names[i]);
        if (field) weir_put_tree(&text, field);
        weir_put_char(&text, ',');
    }
    const uint64_t sum =
        weir_checksum(weir_buffer_slice(&text), fields->definition->filter->keeps_arrays);
    weir_buffer_free(&text);
    return sum;
}

static weir_status read_scope(weir_fields *fields)
{
    weir_arena *arena = weir_fields_arena(fields);
    const weir_tree *scope = weir_fields_get(fields, "scope");
    unsigned is_network = 0;
    WEIR_TRY(weir_tree_choice(scope, "local network", &is_network, fields->error));
    if (!is_network) return WEIR_OK;
    weir_output_spec *output = output_of(fields);
    if (output->has_since || output->is_early) {
        return weir_tree_fail(scope, fields->error,
                              "`scope: network` cannot go with `%s`: other brokers send whole "
                              "events, from when they hear of it",
                              output->has_since ? "since" : "early");
    }
    const weir_filter *whole = fields->definition->filter;
    output->home_filter = whole;
    if (!weir_filter_reads_knowledge(whole)) return WEIR_OK;
    output->verdict = checksum_of_verdict(fields);
    weir_filter *own = weir_arena_duplicate(arena, whole, sizeof *own);
    own->types = (weir_terms){0};
    if (own->where && own->where->reads_graphs) own->where = NULL;
    if (own->facets) {
        own->facets =
            weir_arena_duplicate(arena, own->facets, WEIR_FACET_COUNT * sizeof *own->facets);
        own->facets[WEIR_ITS_CONTENTS] = (weir_targets){0};
    }
    output->home_filter = own;
    return WEIR_OK;
}

weir_status weir_read_subscription_fields(weir_fields *fields)
{
    weir_error *error = fields->error;
    WEIR_TRY(weir_tree_check_fields(fields->tree,
                                    "from key source kind type if where construct shape to inverse "
                                    "query early since notify lateness area near for clear silent "
                                    "watcher action object containing scope",
                                    error));
    fields->definition->filter = WEIR_ARENA_NEW(weir_fields_arena(fields), weir_filter);
    const weir_tree *query = weir_fields_get(fields, "query");
    WEIR_TRY(read_links(fields));
    const weir_tree *lateness = weir_fields_get(fields, "lateness");
    if (lateness && !query) return weir_tree_fail(lateness, error, "`lateness` is for a `query`");
    if (lateness) WEIR_TRY(weir_tree_duration(lateness, &output_of(fields)->lateness, error));
    if (query) return read_query(fields, query);
    WEIR_TRY(read_conditions(fields));
    WEIR_TRY(read_pattern(fields));
    const weir_monitor_spec *monitor = NULL;
    WEIR_TRY(weir_read_monitor_fields(fields, &monitor));
    if (monitor) output_of(fields)->monitor = monitor;
    WEIR_TRY(read_since(fields));
    WEIR_TRY(read_early(fields));
    return read_scope(fields);
}
