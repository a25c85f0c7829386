#include "engine/fields.h"

#include "query/rule_parser.h"
#include "rdf/iri.h"
#include "syntax/names.h"

weir_arena *weir_fields_arena(const weir_fields *fields)
{
    return &fields->definition->arena;
}

weir_tree *weir_fields_get(const weir_fields *fields, const char *name)
{
    return weir_tree_get(fields->tree, name);
}

weir_status weir_fields_scalars(weir_fields *fields, const char *name, weir_trees *scalars)
{
    *scalars = (weir_trees){0};
    return weir_tree_scalars(fields->scratch, weir_fields_get(fields, name), scalars,
                             fields->error);
}

static weir_status read_path(weir_fields *fields, const char *name, const weir_path **path)
{
    const weir_tree *field = weir_fields_get(fields, name);
    weir_slice text;
    if (!field) return WEIR_OK;
    WEIR_TRY(weir_tree_text(field, &text, fields->error));
    return weir_tree_locate(
        field,
        weir_path_parse(weir_fields_arena(fields), fields->prefixes, text, path, fields->error),
        fields->error);
}

weir_status weir_fields_iri(weir_fields *fields, const weir_tree *field, weir_slice text,
                            weir_term *iri)
{
    return weir_tree_locate(
        field,
        weir_name_read(weir_fields_arena(fields), fields->prefixes, text, iri, fields->error),
        fields->error);
}

/* ---- Streams */

static weir_status read_twin_template(weir_fields *fields, weir_twin_template *twin)
{
    const weir_slice hole = WEIR_SLICE("{key}");
    const weir_tree *field = weir_fields_get(fields, "twin");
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
    const size_t after_length = rest.length - (weir_without_brackets(text).length < text.length);
    weir_buffer joined = {.arena = fields->scratch};
    weir_put(&joined, (weir_slice){text.data, at});
    weir_put(&joined, rest);
    weir_term iri;
    WEIR_TRY(weir_fields_iri(fields, field, weir_buffer_slice(&joined), &iri));
    const weir_slice whole = weir_node_text(iri);
    const size_t before_length = whole.length > after_length ? whole.length - after_length : 0;
    *twin =
        (weir_twin_template){{whole.data, before_length}, weir_slice_after(whole, before_length)};
    if (weir_iri_scheme_length(twin->before)) return WEIR_OK;
    return weir_tree_fail(field, fields->error, "in `twin`, {key} must come after the prefix");
}

static weir_status read_position(weir_fields *fields, weir_stream_spec *spec)
{
    weir_error *error = fields->error;
    weir_fields within = *fields;
    const weir_tree *map = within.tree = weir_fields_get(fields, "position");
    if (!map) return WEIR_OK;
    if (map->kind == WEIR_TREE_MAP) {
        WEIR_TRY(weir_tree_check_fields(map, "lat lon x y wkt frame planar", error));
    }
    weir_position_spec *position = WEIR_ARENA_NEW(weir_fields_arena(fields), weir_position_spec);
    const bool has_degrees = weir_tree_get(map, "lat") && weir_tree_get(map, "lon");
    bool is_planar = weir_tree_get(map, "x") && weir_tree_get(map, "y");
    const bool has_wkt = weir_tree_get(map, "wkt");
    size_t count = 0;
    WEIR_EACH_CHILD (field, map) {
        count += !weir_slice_is(field->name, "frame") &&
                 !(has_wkt && weir_slice_is(field->name, "planar"));
    }
    if (has_degrees + is_planar + has_wkt != 1 || count != (has_wkt ? 1U : 2U)) {
        return weir_tree_fail(map, error,
                              "`position` takes paths: {lat: ..., lon: ...}, {x: ..., y: ...} or "
                              "{wkt: ...}, and perhaps a `frame`");
    }
    const char *const names[WEIR_POSITION_PART_COUNT] = {has_degrees ? "lon" : "x",
                                                         has_degrees ? "lat" : "y", "wkt", "frame"};
    for (size_t i = 0; i < WEIR_POSITION_PART_COUNT; i++) {
        WEIR_TRY(read_path(&within, names[i], &position->paths[i]));
    }
    WEIR_TRY(weir_tree_boolean(weir_tree_get(map, "planar"), &is_planar, error));
    position->surface = is_planar ? WEIR_ON_PLANE : WEIR_ON_EARTH;
    spec->position = position;
    return WEIR_OK;
}

static weir_status read_dedupe(weir_fields *fields, weir_stream_spec *spec)
{
    const weir_tree *dedupe = weir_fields_get(fields, "dedupe");
    unsigned mode = spec->is_raw && !spec->id ? WEIR_DEDUPE_CONTENT : WEIR_DEDUPE_ID;
    if (dedupe && (weir_slice_is(dedupe->text, "none") || weir_slice_is(dedupe->text, "false"))) {
        mode = WEIR_DEDUPE_NONE;
    } else {
        WEIR_TRY(weir_tree_check_fields(dedupe, "by for", fields->error));
        WEIR_TRY(
            weir_tree_choice(weir_tree_get(dedupe, "by"), "id content none", &mode, fields->error));
    }
    spec->dedupe = (weir_dedupe_mode)mode;
    spec->dedupe_for = mode == WEIR_DEDUPE_CONTENT ? 30 * WEIR_SECOND : 10 * WEIR_MINUTE;
    return weir_tree_duration(weir_tree_get(dedupe, "for"), &spec->dedupe_for, fields->error);
}

weir_status weir_read_framing(weir_arena *arena, const weir_tree *map, weir_framing *framing,
                              weir_error *error)
{
    for (weir_slice names = WEIR_SLICE(WEIR_FRAMING_OPTIONS); names.length;) {
        const weir_slice name = weir_arena_copy(arena, weir_slice_split(&names, ' '));
        weir_tree *field = weir_tree_get(map, name.data);
        weir_trees words = {0};
        weir_buffer value = {.arena = arena};
        WEIR_TRY(weir_tree_scalars(arena, field, &words, error));
        WEIR_EACH (word, &words) {
            const bool needs_quotes =
                *word != field && memchr((*word)->text.data, ',', (*word)->text.length);
            weir_put_format(&value, "%s%s", word > words.items ? "," : "",
                            needs_quotes ? "\"" : "");
            weir_put(&value, (*word)->text);
            if (needs_quotes) weir_put_char(&value, '"');
        }
        if (field && weir_framing_set(framing, name, weir_buffer_slice(&value), error) != WEIR_OK) {
            return weir_tree_locate(field, error->status = WEIR_BAD_INPUT, error);
        }
    }
    return WEIR_OK;
}

/* A text, a list of them, or a map from ids to them. */
static weir_status read_templates(weir_fields *fields, weir_templates *templates)
{
    const weir_tree *field = weir_fields_get(fields, "templates");
    weir_error *error = fields->error;
    templates->arena = weir_fields_arena(fields);
    for (const weir_tree *item = field && field->kind >= WEIR_TREE_LIST ? field->first : field;
         item; item = item == field ? NULL : item->next) {
        if (item->kind != WEIR_TREE_STRING || !memchr(item->text.data, '[', item->text.length)) {
            return weir_tree_fail(item, error,
                                  "a template is a packet in quotes, as in \"[urn:uuid:1 = ...]\"; "
                                  "only the config file may name files");
        }
        const weir_slice id = field->kind == WEIR_TREE_MAP
                                  ? weir_arena_copy(templates->arena, item->name)
                                  : (weir_slice){0};
        WEIR_TRY(weir_tree_locate(
            item,
            weir_templates_declare(templates, fields->prefixes, id,
                                   weir_arena_copy(templates->arena, item->text), error),
            error));
    }
    return WEIR_OK;
}

weir_status weir_read_stream_fields(weir_fields *fields)
{
    WEIR_TRY(weir_tree_check_fields(fields->tree,
                                    "key time id twin position state dedupe mapping templates "
                                    "timeout expire reader tag raw " WEIR_FRAMING_OPTIONS,
                                    fields->error));
    weir_stream_spec *spec = fields->definition->stream =
        WEIR_ARENA_NEW(weir_fields_arena(fields), weir_stream_spec);
    unsigned state = WEIR_STATE_BY_FORMAT;
    WEIR_TRY(weir_tree_choice(weir_fields_get(fields, "state"), "replace merge all none", &state,
                              fields->error));
    spec->state = (weir_state_mode)state;
    spec->twin = WEIR_DEFAULT_TWIN;
    WEIR_TRY(read_path(fields, "key", &spec->key));
    WEIR_TRY(read_path(fields, "time", &spec->time));
    WEIR_TRY(read_path(fields, "id", &spec->id));
    WEIR_TRY(read_path(fields, "reader", &spec->reader));
    WEIR_TRY(read_path(fields, "tag", &spec->tag));
    WEIR_TRY(weir_tree_boolean(weir_fields_get(fields, "raw"), &spec->is_raw, fields->error));
    if (spec->is_raw && weir_fields_get(fields, "boundary")) {
        return weir_tree_fail(weir_fields_get(fields, "boundary"), fields->error,
                              "in a raw stream each message is one event, so it has no `boundary`");
    }
    WEIR_TRY(read_twin_template(fields, &spec->twin));
    WEIR_TRY(read_position(fields, spec));
    WEIR_TRY(read_dedupe(fields, spec));
    const weir_tree *mapping = weir_fields_get(fields, "mapping");
    if (mapping) {
        WEIR_TRY(weir_mapping_compile(weir_fields_arena(fields), fields->prefixes, mapping,
                                      &spec->mapping, fields->error));
    }
    WEIR_TRY(read_templates(fields, &spec->templates));
    WEIR_TRY(weir_tree_duration(weir_fields_get(fields, "timeout"), &spec->timeout, fields->error));
    WEIR_TRY(weir_tree_duration(weir_fields_get(fields, "expire"), &spec->expire, fields->error));
    return weir_read_framing(weir_fields_arena(fields), fields->tree, &spec->framing,
                             fields->error);
}

/* ---- Reasoners */

static weir_status read_window(const weir_tree *field, weir_window *window, weir_error *error)
{
    *window = (weir_window){WEIR_WINDOW_RANGE, WEIR_HOUR, true};
    if (!field) return WEIR_OK;
    *window = (weir_window){.kind = WEIR_WINDOW_ALL};
    if (weir_slice_is(field->text, "all")) return WEIR_OK;
    if (field->kind == WEIR_TREE_MAP) {
        WEIR_TRY(weir_tree_check_fields(field, "size range gap sliding", error));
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
    const weir_tree *files = weir_fields_get(fields, "rules");
    if (files) {
        return weir_tree_fail(
            files, error,
            "only the config file may name files; put the rules themselves in `text`");
    }
    weir_trees texts;
    WEIR_TRY(weir_fields_scalars(fields, "text", &texts));
    WEIR_EACH (text, &texts) {
        const size_t first = set->rules.count;
        const weir_slice own = weir_arena_copy(weir_fields_arena(fields), (*text)->text);
        WEIR_TRY(weir_tree_locate(
            *text, weir_rules_parse(weir_fields_arena(fields), fields->prefixes, own, set, error),
            error));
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
    const weir_tree *field = weir_fields_get(fields, "hide");
    weir_trees names;
    if (field && field->kind == WEIR_TREE_LIST && !field->first) return WEIR_OK;
    WEIR_TRY(weir_fields_scalars(fields, "hide", &names));
    WEIR_EACH (name, &names) {
        weir_term iri;
        if (!memchr((*name)->text.data, ':', (*name)->text.length)) {
            return weir_tree_fail(*name, fields->error, "`hide` takes namespaces, such as \"h:\"");
        }
        WEIR_TRY(weir_fields_iri(fields, *name, (*name)->text, &iri));
        WEIR_ARENA_PUSH(weir_fields_arena(fields), namespaces, weir_node_text(iri));
    }
    return WEIR_OK;
}

weir_status weir_read_reasoner_fields(weir_fields *fields)
{
    enum { STATE_WINDOW, STATE_ALL };
    weir_error *error = fields->error;
    WEIR_TRY(weir_tree_check_fields(
        fields->tree, "from rules text by window hide inherit key state expire", error));
    weir_reasoning_spec *spec = fields->definition->reasoning =
        WEIR_ARENA_NEW(weir_fields_arena(fields), weir_reasoning_spec);
    const weir_tree *by = weir_fields_get(fields, "by");
    unsigned state = STATE_WINDOW;
    WEIR_TRY(weir_tree_choice(weir_fields_get(fields, "state"), "window all none", &state, error));
    spec->core.name = fields->definition->name;
    spec->core.shows_facts = state == STATE_WINDOW;
    spec->keeps_all = state == STATE_ALL;
    spec->has_one_group = by && weir_slice_is(by->text, "none");
    spec->inherits = true;
    WEIR_TRY(weir_tree_boolean(weir_fields_get(fields, "inherit"), &spec->inherits, error));
    WEIR_TRY(read_window(weir_fields_get(fields, "window"), &spec->core.window, error));
    WEIR_TRY(weir_tree_duration(weir_fields_get(fields, "expire"), &spec->core.expire, error));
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
