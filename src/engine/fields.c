#include "engine/fields.h"

#include "query/jena_parser.h"
#include "rdf/iri.h"
#include "syntax/json_events.h"

static weir_arena *arena_of(const weir_fields *fields)
{
    return &fields->definition->arena;
}

static weir_tree *field_named(const weir_fields *fields, const char *name)
{
    return weir_tree_get(fields->tree, name);
}

static weir_status read_scalars(weir_fields *fields, const char *name, weir_trees *scalars)
{
    *scalars = (weir_trees){0};
    return weir_tree_scalars(fields->scratch, field_named(fields, name), scalars, fields->error);
}

static weir_status read_path(weir_fields *fields, const char *name, const weir_path **path)
{
    const weir_tree *field = field_named(fields, name);
    weir_slice text;
    if (!field) return WEIR_OK;
    WEIR_TRY(weir_tree_text(field, &text, fields->error));
    return weir_tree_locate(
        field, weir_path_parse(arena_of(fields), fields->prefixes, text, path, fields->error),
        fields->error);
}

/* `prefix:local` in full, or WEIR_NO_TERM if it has no prefix that is declared. */
static weir_term expand_prefixed(weir_fields *fields, weir_slice text)
{
    weir_slice local = text;
    const weir_slice name = weir_slice_split(&local, ':');
    if (name.length == text.length || weir_slice_starts_with(local, WEIR_SLICE("//"))) {
        return WEIR_NO_TERM;
    }
    const weir_prefix *prefix = weir_prefixes_find(fields->prefixes, name);
    return prefix ? weir_term_joined(arena_of(fields), WEIR_IRI, prefix->iri, local) : WEIR_NO_TERM;
}

static weir_slice without_brackets(weir_slice text)
{
    if (text.length < 2 || text.data[0] != '<' || text.data[text.length - 1] != '>') return text;
    return (weir_slice){text.data + 1, text.length - 2};
}

/* Reads <iri>, an evident IRI, a prefixed name or a bare word. */
static weir_status read_iri(weir_fields *fields, const weir_tree *field, weir_slice text,
                            weir_term *iri)
{
    const weir_slice inner = without_brackets(text);
    *iri = inner.length == text.length ? expand_prefixed(fields, text)
                                       : weir_term_iri(arena_of(fields), inner);
    if (!*iri && weir_iri_is_evident(text)) *iri = weir_term_iri(arena_of(fields), text);
    if (!*iri) {
        const weir_slice prefix = weir_slice_split(&(weir_slice){text.data, text.length}, ':');
        if (prefix.length < text.length) {
            return weir_tree_fail(field, fields->error,
                                  "the prefix `%.*s:` is not declared; add it to the config's "
                                  "`prefixes`, or write the IRI in <...>",
                                  WEIR_SHOW(prefix));
        }
        *iri = weir_json_property(arena_of(fields), text);
    }
    if (text.length && weir_iri_is_valid(weir_node_text(*iri))) return WEIR_OK;
    return weir_tree_fail(field, fields->error, "`%.*s` is not a valid IRI", WEIR_SHOW(text));
}

/* ---- Streams */

static weir_status read_twin_template(weir_fields *fields, weir_twin_template *twin)
{
    const weir_slice hole = WEIR_SLICE("{key}");
    const weir_tree *field = field_named(fields, "twin");
    weir_slice text;
    if (!field) return WEIR_OK;
    WEIR_TRY(weir_tree_text(field, &text, fields->error));
    const size_t at = weir_slice_find(text, hole);
    if (at == SIZE_MAX || at == 0) {
        return weir_tree_fail(field, fields->error,
                              "`twin` must be an IRI with {key} in it, such as \":truck-{key}\"");
    }
    /* The rest is an IRI, and the key's place is counted from its end. */
    const weir_slice rest = weir_slice_after(text, at + hole.length);
    const size_t after_length = rest.length - (without_brackets(text).length < text.length);
    weir_buffer joined = {.arena = fields->scratch};
    weir_put(&joined, (weir_slice){text.data, at});
    weir_put(&joined, rest);
    weir_term iri;
    WEIR_TRY(read_iri(fields, field, weir_buffer_slice(&joined), &iri));
    const weir_slice whole = weir_node_text(iri);
    const size_t before_length = whole.length > after_length ? whole.length - after_length : 0;
    *twin =
        (weir_twin_template){{whole.data, before_length}, weir_slice_after(whole, before_length)};
    if (weir_iri_scheme_length(twin->before)) return WEIR_OK;
    return weir_tree_fail(field, fields->error, "in `twin`, {key} must come after the prefix");
}

static weir_status read_dedupe(weir_fields *fields, weir_stream_spec *spec)
{
    const weir_tree *dedupe = field_named(fields, "dedupe");
    unsigned mode = WEIR_DEDUPE_ID;
    if (dedupe && (weir_slice_is(dedupe->text, "none") || weir_slice_is(dedupe->text, "false"))) {
        mode = WEIR_DEDUPE_NONE;
    } else {
        WEIR_TRY(weir_tree_check_fields(dedupe, "by for", "", fields->error));
        WEIR_TRY(
            weir_tree_choice(weir_tree_get(dedupe, "by"), "id content none", &mode, fields->error));
    }
    spec->dedupe = (weir_dedupe_mode)mode;
    spec->dedupe_for = mode == WEIR_DEDUPE_CONTENT ? 30 * WEIR_SECOND : 10 * WEIR_MINUTE;
    return weir_tree_duration(weir_tree_get(dedupe, "for"), &spec->dedupe_for, fields->error);
}

static weir_status read_framing(weir_fields *fields, weir_framing *framing)
{
    const weir_tree *format = field_named(fields, "format");
    const weir_tree *boundary = field_named(fields, "boundary");
    weir_error *error = fields->error;
    if (format && weir_input_format_named(format->text, &framing->format, error) != WEIR_OK) {
        return weir_tree_locate(format, error->status = WEIR_BAD_INPUT, error);
    }
    if (!boundary) return WEIR_OK;
    return weir_tree_locate(boundary,
                            weir_boundary_named(boundary->text, &framing->boundary, error), error);
}

weir_status weir_read_stream_fields(weir_fields *fields)
{
    WEIR_TRY(weir_tree_check_fields(fields->tree, "key time id twin state dedupe format boundary",
                                    "position reader tag raw mapping templates", fields->error));
    weir_stream_spec *spec = fields->definition->stream =
        WEIR_ARENA_NEW(arena_of(fields), weir_stream_spec);
    unsigned state = WEIR_STATE_BY_FORMAT;
    WEIR_TRY(weir_tree_choice(field_named(fields, "state"), "replace merge all none", &state,
                              fields->error));
    spec->state = (weir_state_mode)state;
    spec->twin = WEIR_DEFAULT_TWIN;
    WEIR_TRY(read_path(fields, "key", &spec->key));
    WEIR_TRY(read_path(fields, "time", &spec->time));
    WEIR_TRY(read_path(fields, "id", &spec->id));
    WEIR_TRY(read_twin_template(fields, &spec->twin));
    WEIR_TRY(read_dedupe(fields, spec));
    return read_framing(fields, &spec->framing);
}

/* ---- Subscriptions */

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

static weir_status read_metadata(weir_fields *fields, const char *name, weir_metadata which)
{
    weir_filter *filter = fields->definition->filter;
    weir_trees values;
    WEIR_TRY(read_scalars(fields, name, &values));
    WEIR_EACH (value, &values) {
        weir_text_pattern pattern = {weir_arena_copy(arena_of(fields), (*value)->text), false};
        pattern.is_prefix = weir_slice_ends_with(pattern.text, WEIR_SLICE("*"));
        pattern.text.length -= pattern.is_prefix;
        if (memchr(pattern.text.data, '*', pattern.text.length)) {
            return weir_tree_fail(*value, fields->error,
                                  "`*` can only end a `%s`; for more, use REGEX in `if`", name);
        }
        if (which == WEIR_BY_KIND && !fits_some_kind(pattern)) {
            return weir_tree_fail(*value, fields->error, "`kind` must be update or delete");
        }
        WEIR_ARENA_PUSH(arena_of(fields), &filter->metadata[which], pattern);
        if (which != WEIR_BY_KEY) continue;
        /* A key may be a literal or an IRI, so one that could be a short IRI is tried both ways. */
        const weir_term iri = expand_prefixed(fields, pattern.text);
        const weir_slice in_full = iri ? weir_node_text(iri) : without_brackets(pattern.text);
        if (weir_slice_equal(in_full, pattern.text)) continue;
        WEIR_ARENA_PUSH(arena_of(fields), &filter->metadata[which],
                        (weir_text_pattern){in_full, pattern.is_prefix});
    }
    return WEIR_OK;
}

weir_status weir_read_subscription_fields(weir_fields *fields)
{
    weir_error *error = fields->error;
    WEIR_TRY(weir_tree_check_fields(fields->tree, "from key source kind type if notify",
                                    "where area action object containing near for clear silent "
                                    "construct shape to inverse query early since scope",
                                    error));
    weir_filter *filter = fields->definition->filter =
        WEIR_ARENA_NEW(arena_of(fields), weir_filter);
    const weir_tree *notify = field_named(fields, "notify");
    if (notify && !weir_slice_is(notify->text, "matches")) {
        return weir_tree_fail(notify, error,
                              "this version of weir supports only `notify: matches`");
    }
    WEIR_TRY(read_metadata(fields, "key", WEIR_BY_KEY));
    WEIR_TRY(read_metadata(fields, "source", WEIR_BY_SOURCE));
    WEIR_TRY(read_metadata(fields, "kind", WEIR_BY_KIND));

    weir_trees types;
    WEIR_TRY(read_scalars(fields, "type", &types));
    WEIR_EACH (type, &types) {
        weir_term class;
        WEIR_TRY(read_iri(fields, *type, (*type)->text, &class));
        WEIR_ARENA_PUSH(arena_of(fields), &filter->types, class);
    }

    const weir_tree *condition = field_named(fields, "if");
    weir_slice text;
    if (!condition) return WEIR_OK;
    WEIR_TRY(weir_tree_text(condition, &text, error));
    return weir_tree_locate(
        condition,
        weir_condition_parse(arena_of(fields), fields->prefixes, text, &filter->condition, error),
        error);
}

/* ---- Reasoners */

static weir_status read_window(const weir_tree *field, weir_window *window, weir_error *error)
{
    *window = (weir_window){WEIR_WINDOW_RANGE, WEIR_HOUR, true};
    if (!field) return WEIR_OK;
    *window = (weir_window){.kind = WEIR_WINDOW_ALL};
    if (weir_slice_is(field->text, "all")) return WEIR_OK;
    if (field->kind == WEIR_TREE_MAP) {
        WEIR_TRY(weir_tree_check_fields(field, "size range gap sliding", "", error));
    }

    const weir_tree *size = weir_tree_get(field, "size");
    const weir_tree *range = weir_tree_get(field, "range");
    const weir_tree *gap = weir_tree_get(field, "gap");
    const weir_tree *sliding = weir_tree_get(field, "sliding");
    if ((size != NULL) + (range != NULL) + (gap != NULL) != 1) {
        return weir_tree_fail(
            field, error, "`window` must be one of {size: 100}, {range: 10m}, {gap: 5m} or all");
    }
    WEIR_TRY(weir_tree_boolean(sliding, &window->sliding, error));
    if (gap && sliding && window->sliding) {
        return weir_tree_fail(sliding, error, "a `gap` window cannot slide");
    }
    uint64_t count = 0;
    WEIR_TRY(weir_tree_count(size, UINT32_MAX, &count, error));
    window->kind = size ? WEIR_WINDOW_SIZE : range ? WEIR_WINDOW_RANGE : WEIR_WINDOW_GAP;
    window->extent = (int64_t)count;
    return weir_tree_duration(range ? range : gap, &window->extent, error);
}

static weir_status read_rules(weir_fields *fields, weir_rule_set *set)
{
    weir_error *error = fields->error;
    const weir_tree *files = field_named(fields, "rules");
    if (files) {
        return weir_tree_fail(
            files, error,
            "only the config file may name files; put the rules themselves in `text`");
    }
    weir_trees texts;
    WEIR_TRY(read_scalars(fields, "text", &texts));
    WEIR_EACH (text, &texts) {
        const size_t first = set->rules.count;
        const weir_slice own = weir_arena_copy(arena_of(fields), (*text)->text);
        WEIR_TRY(weir_tree_locate(
            *text, weir_jena_parse(arena_of(fields), fields->prefixes, own, set, error), error));
        for (size_t i = first; i < set->rules.count; i++) {
            set->rules.items[i].text_number = (size_t)(text - texts.items);
        }
    }
    if (set->rules.count == 0) {
        return weir_tree_fail(fields->tree, error,
                              "the reasoner `%s` has no rules; give it `rules` (a file) or `text`",
                              fields->definition->name.data);
    }
    const weir_rule *culprit;
    const weir_status status = weir_rule_set_stratify(set, &culprit, error);
    return status == WEIR_OK ? status
                             : weir_tree_locate(texts.items[culprit->text_number], status, error);
}

static weir_status read_hidden(weir_fields *fields, weir_slices *namespaces)
{
    const weir_tree *field = field_named(fields, "hide");
    weir_trees names;
    if (field && field->kind == WEIR_TREE_LIST && !field->first) return WEIR_OK;
    WEIR_TRY(read_scalars(fields, "hide", &names));
    WEIR_EACH (name, &names) {
        weir_term iri;
        if (!memchr((*name)->text.data, ':', (*name)->text.length)) {
            return weir_tree_fail(*name, fields->error, "`hide` takes namespaces, such as \"h:\"");
        }
        WEIR_TRY(read_iri(fields, *name, (*name)->text, &iri));
        WEIR_ARENA_PUSH(arena_of(fields), namespaces, weir_node_text(iri));
    }
    return WEIR_OK;
}

weir_status weir_read_reasoner_fields(weir_fields *fields)
{
    enum { STATE_WINDOW, STATE_ALL };
    weir_error *error = fields->error;
    WEIR_TRY(weir_tree_check_fields(fields->tree,
                                    "from rules text by window hide inherit key state", "", error));
    weir_reasoning_spec *spec = fields->definition->reasoning =
        WEIR_ARENA_NEW(arena_of(fields), weir_reasoning_spec);
    const weir_tree *by = field_named(fields, "by");
    unsigned state = STATE_WINDOW;
    WEIR_TRY(weir_tree_choice(field_named(fields, "state"), "window all none", &state, error));
    spec->core.name = fields->definition->name;
    spec->core.shows_facts = state == STATE_WINDOW;
    spec->keeps_all = state == STATE_ALL;
    spec->has_one_group = by && weir_slice_is(by->text, "none");
    spec->inherits = true;
    WEIR_TRY(weir_tree_boolean(field_named(fields, "inherit"), &spec->inherits, error));
    WEIR_TRY(read_window(field_named(fields, "window"), &spec->core.window, error));
    WEIR_TRY(read_rules(fields, &spec->core.rules));

    /* The remaining fields may also use the prefixes that the rules declare. */
    weir_prefixes known = {.arena = fields->scratch, .outer = fields->prefixes};
    WEIR_EACH (prefix, &spec->core.rules.prefixes) {
        weir_prefixes_set(&known, prefix->name, prefix->iri);
    }
    weir_fields rest = *fields;
    rest.prefixes = &known;
    if (!spec->has_one_group) WEIR_TRY(read_path(&rest, "by", &spec->by));
    WEIR_TRY(read_path(&rest, "key", &spec->key));
    return read_hidden(&rest, &spec->core.hidden);
}
