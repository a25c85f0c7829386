#include "engine/outages.h"

static void cut_off(const weir_catalog *catalog, weir_stream *stream, weir_time duration)
{
    if (!stream->state && !stream->audience) return;
    if (stream->cut_off_in != catalog->outage_count) stream->outage += duration;
    stream->cut_off_in = catalog->outage_count;
}

void weir_outage_apply(weir_catalog *catalog, weir_arena *arena, const weir_entry *entry)
{
    catalog->outage_count++;
    if (entry->outage.streams.length == 0) return;
    for (weir_slice names = entry->outage.streams; names.length;) {
        weir_stream *stream = weir_catalog_find(catalog, weir_slice_split(&names, ' '));
        if (stream) cut_off(catalog, stream, entry->outage.duration);
    }
    size_t cursor = 0;
    for (const weir_panel *panel; (panel = weir_table_next(&catalog->monitors.panels, &cursor));) {
        WEIR_EACH (source, &panel->sources) {
            const weir_streams feeders = weir_stream_feeders(catalog, arena, *source);
            WEIR_EACH (feeder, &feeders) {
                if ((*feeder)->cut_off_in != catalog->outage_count) continue;
                cut_off(catalog, *source, entry->outage.duration);
            }
        }
    }
}

bool weir_panel_is_cut_off(const weir_catalog *catalog, const weir_panel *panel)
{
    WEIR_EACH (source, &panel->sources) {
        if (catalog->outage_count && (*source)->cut_off_in == catalog->outage_count) return true;
    }
    return false;
}

weir_time weir_panel_outage(const weir_panel *panel)
{
    weir_time sum = 0;
    WEIR_EACH (source, &panel->sources) sum += (*source)->outage;
    return sum;
}
