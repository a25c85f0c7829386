/* A key may have a twin on each of a panel's sources, as when positions and temperatures have
 * streams of their own. A monitor judges them as one. */
#include "engine/review.h"
#include "syntax/json.h"

static void add_part(weir_arena *arena, weir_portrait *whole, const weir_portrait *part)
{
    weir_event *event = &whole->event;
    const weir_term alias = part->event.twin;
    WEIR_EACH (quad, &part->event.graph) {
        if (weir_term_equal(quad->subject, alias)) quad->subject = event->twin;
        WEIR_ARENA_PUSH(arena, &event->graph, *quad);
    }
    weir_term_set roots = {0};
    WEIR_EACH (root, &whole->roots) weir_term_set_add(arena, &roots, *root);
    WEIR_EACH (root, &part->roots) {
        weir_term_set_add(arena, &roots, weir_term_equal(*root, alias) ? event->twin : *root);
    }
    whole->roots = roots.terms;

    const bool is_newer = part->times.time >= whole->times.time;
    event->json = is_newer ? weir_json_merge(arena, event->json, part->event.json)
                           : weir_json_merge(arena, part->event.json, event->json);
    if (weir_location_is_known(&part->event.location) &&
        (is_newer || !weir_location_is_known(&event->location))) {
        event->location = part->event.location;
    }
    if (part->event.read.readers.count && (is_newer || !event->read.readers.count)) {
        event->read = part->event.read;
    }
    if (part->times.time > whole->times.time ||
        (is_newer && part->times.arrival > whole->times.arrival)) {
        whole->times.time = event->time = part->times.time;
        whole->times.arrival = part->times.arrival;
    }
    if (part->times.heard.clock < whole->times.heard.clock + !is_newer) return;
    whole->times.heard = part->times.heard;
    event->id = part->event.id;
    event->source = part->event.source;
    event->via = part->event.via;
}

/* A twin that has moved between this broker and another is where it last spoke. */
static bool has_moved_from(const weir_panel *panel, const weir_stream *source, weir_slice key)
{
    const weir_twin_times *own = weir_twins_times(weir_panel_twins(panel, source), key);
    WEIR_EACH (other, &panel->sources) {
        weir_slice names[] = {source->name, (*other)->name};
        if (*other == source ||
            !weir_slice_equal(weir_slice_split(&names[0], ':'), weir_slice_split(&names[1], ':'))) {
            continue;
        }
        const weir_twin_times *times = weir_twins_times(weir_panel_twins(panel, *other), key);
        return own && times &&
               (times->time != own->time ? times->time > own->time
                                         : weir_name_is_own((*other)->name));
    }
    return false;
}

bool weir_panel_portray(const weir_panel *panel, weir_slice key, weir_arena *arena,
                        weir_portrait *portrait)
{
    bool has_any = false;
    WEIR_EACH (source, &panel->sources) {
        weir_portrait part;
        if ((panel->sources.count > 1 && has_moved_from(panel, *source, key)) ||
            !weir_twins_portray(weir_panel_twins(panel, *source), key, arena,
                                has_any ? &part : portrait)) {
            continue;
        }
        /* What is left is comparable with the engine's own downtime. */
        (has_any ? &part : portrait)->times.heard.downtime -= (*source)->outage;
        if (has_any) add_part(arena, portrait, &part);
        has_any = true;
    }
    if (!has_any) return false;
    portrait->event.root = portrait->roots.count ? portrait->roots.items[0] : portrait->event.twin;
    portrait->event.is_record = portrait->event.json.length > 0;
    return true;
}

weir_slice weir_panel_key_of(const weir_panel *panel, weir_arena *arena, weir_term twin)
{
    const weir_stream_spec *spec = weir_stream_spec_of(panel->sources.items[0]);
    return spec && spec->key ? weir_key_of_twin(arena, spec->twin, twin)
                             : weir_term_text_in(arena, twin);
}
