#include "engine/plan.h"

#include "engine/advice.h"
#include "match/resolution.h"
#include "syntax/json.h"

static const char *class_of(const weir_definition *definition)
{
    const weir_filter *filter = definition->filter;
    return weir_definition_query(definition) ? "window"
           : weir_filter_reads_knowledge(filter) || filter->areas || filter->facets ||
                   weir_definition_monitor(definition)
               ? "knowledge"
           : filter->condition.expression || filter->where ? "resource"
                                                           : "metadata";
}

static const char *describe_index(weir_arena *arena, const weir_stream *subscription)
{
    const weir_monitor *monitor = subscription->monitor;
    if (subscription->windows) return "nothing, since its windows take every event";
    if (monitor && !monitor->entry) return "a grid of positions";
    return weir_index_entry_describe(monitor ? monitor->entry : subscription->entries[0], arena);
}

static void put_iris(weir_buffer *out, const char *name, const weir_terms *terms)
{
    weir_put_format(out, ",\"%s\":[", name);
    WEIR_EACH (term, terms) {
        weir_put_json_comma(out);
        weir_put_json_string(out, weir_node_text(*term));
    }
    weir_put_char(out, ']');
}

/* A range is its two ends, and any other pattern or tag is its text. */
static void put_tags(weir_buffer *out, const weir_resolution *resolution)
{
    put_iris(out, "tags", &resolution->tags);
    out->length--;
    WEIR_EACH (pattern, &resolution->patterns) {
        const weir_tag_span *span = pattern->spans;
        weir_put_json_comma(out);
        if (pattern->scheme) {
            weir_put_json_string(out, pattern->text);
        } else {
            weir_put_format(out, "{\"from\":%.*s,\"to\":%.*s}", (int)span->low.length,
                            span->low.data, (int)span->high.length, span->high.data);
        }
    }
    weir_put_char(out, ']');
}

/* A list is left out where anything will do. */
static void put_resolution(weir_buffer *out, weir_gazetteer *gazetteer, const weir_filter *filter)
{
    const weir_resolution resolution = weir_resolve_targets(gazetteer, filter);
    if (resolution.has_area || resolution.has_action) {
        put_iris(out, "brokers", &resolution.brokers);
        put_iris(out, "readers", &resolution.readers);
    }
    if (resolution.has_object) {
        put_iris(out, "classes", &resolution.classes);
        put_tags(out, &resolution);
    }
}

void weir_put_plan(weir_buffer *out, weir_arena *arena, const weir_catalog *catalog,
                   const weir_stream *subscription, bool tells_all)
{
    const weir_definition *definition = subscription->definition;
    weir_gazetteer gazetteer = weir_catalog_gazetteer(catalog, arena);
    const bool has_counts = !catalog->generation; /* In a cluster, each partition has its own. */
    weir_put_json_text_field(out, "class", weir_slice_of(class_of(definition)));
    weir_put_json_text_field(out, "indexed_by", weir_slice_of(describe_index(arena, subscription)));
    if (has_counts) {
        weir_put_json_count_field(out, "events", subscription->event_count);
    }
    if (subscription->windows) {
        weir_put_json_count_field(out, "missed_window",
                                  weir_stream_counter(subscription, WEIR_COUNT_MISSED_WINDOW));
    }
    if (definition->filter->areas) {
        size_t count = 0;
        WEIR_EACH (area, definition->filter->areas) {
            count += area->geometry ? 1 : weir_gazetteer_list(&gazetteer, area).count;
        }
        weir_put_json_count_field(out, "places", count);
    }
    if (subscription->monitor && has_counts) {
        weir_put_json_count_field(out, "open", weir_monitor_count_open(subscription->monitor));
        weir_put_json_count_field(out, "timers", weir_monitor_count_timers(subscription->monitor));
        weir_put_json_count_field(out, "rejudged",
                                  weir_stream_counter(subscription, WEIR_COUNT_REJUDGED));
    }
    if (subscription->is_catching_up) weir_put_text(out, ",\"catching_up\":true");
    if (!tells_all) return;
    put_resolution(out, &gazetteer, definition->filter);
    const weir_slices warnings = weir_subscription_warnings(&gazetteer, catalog, definition);
    weir_put_warnings(out, &warnings);
}
