/* Reads the fields by which a subscription follows each key's state: it is then a monitor. */
#include "engine/fields.h"
#include "rdf/number.h"

static weir_status refuse_beside(const weir_fields *fields, const char *name, const char *others,
                                 const char *advice)
{
    if (!weir_fields_get(fields, name)) return WEIR_OK;
    for (weir_slice rest = weir_slice_of(others); rest.length;) {
        const weir_slice other = weir_arena_copy(fields->scratch, weir_slice_split(&rest, ' '));
        const weir_tree *field = weir_fields_get(fields, other.data);
        if (!field) continue;
        return weir_fail_at(fields->error, field->name_position, WEIR_BAD_INPUT,
                            "`%s` cannot go with `%s`; %s", other.data, name, advice);
    }
    return WEIR_OK;
}

/* ---- near */

static weir_status read_distance(const weir_tree *field, weir_distance *distance, weir_error *error)
{
    weir_slice text;
    WEIR_TRY(weir_tree_text(field, &text, error));
    const bool is_in_kilometres = weir_slice_ends_with(text, WEIR_SLICE("km"));
    text.length -= is_in_kilometres ? 2 : weir_slice_ends_with(text, WEIR_SLICE("m"));
    weir_number number;
    const double units = weir_number_parse(weir_slice_trim(text), WEIR_FAMILY_DOUBLE, &number)
                             ? weir_number_to_double(&number) * (is_in_kilometres ? 1000 : 1)
                             : -1;
    if (!(units >= 0 && units <= WEIR_COORDINATE_MAX)) {
        return weir_tree_fail(field, error, "`%.*s` must be a distance, such as 6, 200m or 1.5km",
                              WEIR_SHOW(field->name));
    }
    *distance = weir_distance_of(units);
    return WEIR_OK;
}

static int compare_zones(const void *a, const void *b)
{
    const weir_distance x = ((const weir_zone *)a)->radius;
    const weir_distance y = ((const weir_zone *)b)->radius;
    return (x > y) - (x < y);
}

static weir_status read_reach(weir_fields *fields, const weir_tree *map, weir_near_spec *near)
{
    enum { ZONES_MAX = 64 };
    weir_error *error = fields->error;
    const weir_tree *within = weir_tree_get(map, "within");
    const weir_tree *zones = weir_tree_get(map, "zones");
    if (within) WEIR_TRY(read_distance(within, &near->within, error));
    if (zones) WEIR_TRY(weir_tree_check_map(zones, error));
    WEIR_EACH_CHILD (field, zones) {
        weir_zone zone = {.name = weir_arena_copy(weir_fields_arena(fields), field->name)};
        WEIR_TRY(read_distance(field, &zone.radius, error));
        if (within && zone.radius > near->within) {
            return weir_tree_fail(field, error, "this zone reaches beyond `within`");
        }
        if (near->zones.count == ZONES_MAX) {
            return weir_tree_fail(field, error, "there may be %d zones", ZONES_MAX);
        }
        WEIR_EACH (other, &near->zones) {
            if (other->radius != zone.radius) continue;
            return weir_tree_fail(field, error, "the zone `%s` has this radius too",
                                  other->name.data);
        }
        if (zone.radius > near->within) near->within = zone.radius;
        WEIR_ARENA_PUSH(weir_fields_arena(fields), &near->zones, zone);
    }
    WEIR_SORT(&near->zones, compare_zones);
    const weir_tree *rezone = weir_tree_get(map, "rezone");
    if (rezone && !near->zones.count) {
        return weir_tree_fail(rezone, error, "`rezone` needs `zones`");
    }
    if (!within && !near->zones.count) {
        return weir_tree_fail(map, error, "`near` needs `within`: a distance");
    }
    return weir_tree_boolean(rezone, &near->rezones, error);
}

static weir_status read_near(weir_fields *fields, const weir_tree *map, weir_monitor_spec *spec)
{
    weir_error *error = fields->error;
    weir_near_spec *near = spec->near = WEIR_ARENA_NEW(weir_fields_arena(fields), weir_near_spec);
    WEIR_TRY(weir_tree_check_fields(map, "each of within metric zones rezone expire", error));
    weir_tree *each = weir_tree_get(map, "each");
    weir_tree *of = weir_tree_get(map, "of");
    if (!each == !of) {
        return weir_tree_fail(map, error,
                              "`near` needs just one of `each: CLASS`, `each: all` and `of: KEY`, "
                              "to say who is told");
    }
    if (each && !weir_slice_is(each->text, "all")) {
        WEIR_TRY(weir_read_classes(fields, each, &near->watchers));
    }
    WEIR_TRY(weir_read_metadata(fields, of, WEIR_BY_KEY, &near->watchers));
    const weir_tree *metric = weir_tree_get(map, "metric");
    unsigned chosen = 0;
    WEIR_TRY(weir_tree_choice(metric, "chebyshev euclidean geodesic", &chosen, error));
    near->has_metric = metric;
    near->metric = (weir_metric)chosen;
    near->position = (metric ? metric : map)->position;
    WEIR_TRY(weir_tree_duration(weir_tree_get(map, "expire"), &spec->silence, error));
    return read_reach(fields, map, near);
}

/* ---- The rest */

static weir_status read_clear(weir_fields *fields, weir_monitor_spec *spec)
{
    const weir_tree *clear = weir_fields_get(fields, "clear");
    if (!clear) return WEIR_OK;
    if (clear->kind != WEIR_TREE_MAP || !clear->first) {
        return weir_tree_fail(
            clear, fields->error,
            "`clear` takes `if`, `for` or both, as in {if: \"temp < 6\", for: 1m}");
    }
    WEIR_TRY(weir_tree_check_fields(clear, "if for", fields->error));
    WEIR_TRY(weir_tree_duration(weir_tree_get(clear, "for"), &spec->clear_hold, fields->error));
    return weir_read_condition(fields, weir_tree_get(clear, "if"), &spec->clear);
}

static weir_status read_watcher(weir_fields *fields, weir_monitor_spec *spec)
{
    const weir_tree *field = weir_fields_get(fields, "watcher");
    const weir_query *where = fields->definition->filter->where;
    if (!field) return WEIR_OK;
    spec->has_watcher = true;
    for (; where && field->text.length && spec->watcher_column < where->shown_count;
         spec->watcher_column++) {
        const weir_slice name = where->selection.names.items[spec->watcher_column];
        if (field->text.data[0] == '?' &&
            weir_slice_equal(name, weir_slice_after(field->text, 1))) {
            return WEIR_OK;
        }
    }
    return weir_tree_fail(field, fields->error,
                          "`watcher` must be a variable of `where`, such as \"?robot\"");
}

static weir_status check_company(const weir_fields *fields, const char *cause)
{
    const char *const in_another = "give it to another subscription, which reads this one";
    WEIR_TRY(refuse_beside(fields, "since", "near silent for clear",
                           "use `weir backtest` to see what it would have sent"));
    WEIR_TRY(
        refuse_beside(fields, cause, "early kind", "it judges a twin's state, not single events"));
    WEIR_TRY(refuse_beside(fields, "near", "for clear", "a neighbour enters and exits at once"));
    WEIR_TRY(refuse_beside(fields, "near", "silent watcher",
                           "`near` has its own `expire` and watchers"));
    WEIR_TRY(refuse_beside(fields, "near", "construct shape", in_another));
    return refuse_beside(fields, "silent", "for clear", in_another);
}

weir_status weir_read_monitor_fields(weir_fields *fields, const weir_monitor_spec **result)
{
    static const char *const signs[] = {"near", "silent", "for", "clear", "watcher"};
    weir_error *error = fields->error;
    const weir_tree *notify = weir_fields_get(fields, "notify");
    unsigned wants_changes = false;
    WEIR_TRY(weir_tree_choice(notify, "matches changes", &wants_changes, error));
    const char *cause = wants_changes ? "notify" : NULL;
    for (size_t i = WEIR_COUNT(signs); i-- > 0;) {
        if (weir_fields_get(fields, signs[i])) cause = signs[i];
    }
    if (!cause) return WEIR_OK;
    const weir_tree *near = weir_fields_get(fields, "near");
    if (notify && !wants_changes && !near) {
        return weir_tree_fail(notify, error,
                              "`%s` sends changes, so it cannot go with `notify: matches`", cause);
    }
    WEIR_TRY(check_company(fields, cause));
    weir_monitor_spec *spec = WEIR_ARENA_NEW(weir_fields_arena(fields), weir_monitor_spec);
    *result = spec;
    if (near) {
        WEIR_TRY(read_near(fields, near, spec));
        spec->near->sends_updates = !wants_changes;
    }
    WEIR_TRY(weir_tree_duration(weir_fields_get(fields, "for"), &spec->hold, error));
    WEIR_TRY(weir_tree_duration(weir_fields_get(fields, "silent"), &spec->silence, error));
    WEIR_TRY(read_clear(fields, spec));
    return read_watcher(fields, spec);
}
