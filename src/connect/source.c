/* Whether each source is up, and what the engine is told of that. */
#include "connect/source.h"

void weir_source_open(weir_connector *source)
{
    source->inflow = WEIR_NEW(weir_inflow);
    source->hub->has_source_changed = true;
}

void weir_source_close(weir_connector *source)
{
    source->hub->has_source_changed = true;
    weir_arena_free(&source->inflow->arena);
    weir_arena_free(&source->inflow->scratch);
    free(source->inflow);
}

void weir_source_set_state(weir_connector *source, weir_source_state state)
{
    source->hub->has_source_changed |=
        (state == WEIR_SOURCE_CURRENT) != (source->inflow->state == WEIR_SOURCE_CURRENT);
    source->inflow->state = state;
    if (state == WEIR_SOURCE_CURRENT) weir_connector_recover(source);
}

void weir_source_pause(weir_connector *source, const weir_error *error)
{
    weir_connector_wait(source, weir_connector_complain(source, error));
    weir_source_set_state(source, WEIR_SOURCE_DOWN);
}

void weir_source_fail(weir_connector *source, const weir_error *error)
{
    weir_source_pause(source, error);
    source->inflow->is_refetching = false;
    weir_connector_stop(source);
}

bool weir_source_gives_up(weir_connector *source)
{
    enum { ATTEMPTS_MAX = 8 };
    return ++source->inflow->attempt_count >= ATTEMPTS_MAX;
}

weir_status weir_source_check_stream(const weir_connector *source, weir_error *error)
{
    WEIR_TRY(
        weir_connector_check_stream(source->spec, &weir_connector_engine(source)->catalog, error));
    WEIR_TRY(weir_store_imply(weir_connector_store(source), source->spec->stream, error));
    WEIR_TRY(weir_store_check_room(weir_connector_store(source), error));
    return weir_hub_check_room(source->hub, source->spec->stream, error);
}

void weir_source_turn(weir_connector *source)
{
    weir_error error;
    if (weir_source_check_stream(source, &error) == WEIR_OK) {
        (source->inflow->is_refetching ? weir_source_refetch : source->driver->start)(source);
    } else {
        weir_source_fail(source, &error);
    }
}

void weir_source_describe(weir_connector *source, weir_connector_report *report)
{
    const weir_inflow *inflow = source->inflow;
    report->figures[WEIR_FIGURE_UP] = inflow->state != WEIR_SOURCE_DOWN;
    report->figures[WEIR_FIGURE_MESSAGES] = inflow->message_count;
    report->figures[WEIR_FIGURE_REJECTED] = inflow->rejected_count;
    report->figures[WEIR_FIGURE_REPEATED] = inflow->repeat_count;
}

void weir_hub_note_commit(weir_hub *hub)
{
    weir_hub_stir_network(hub);
    WEIR_EACH (source, &hub->all[WEIR_SOURCE_ROLE]) {
        if ((*source)->driver->committed) (*source)->driver->committed(*source);
    }
}

weir_status weir_hub_check_health(const weir_hub *hub, weir_error *error)
{
    if (!hub->is_loaded) {
        return weir_fail(error, WEIR_IO_FAILED, "the sources and sinks have yet to start");
    }
    WEIR_EACH (each, &hub->all[WEIR_SOURCE_ROLE]) {
        const weir_connector *source = *each;
        if (source->inflow->state != WEIR_SOURCE_DOWN) continue;
        return weir_fail(error, WEIR_IO_FAILED, "the source `%s` is not receiving: %.200s",
                         source->spec->name.data,
                         source->problem.status == WEIR_OK ? "it has yet to connect"
                                                           : source->problem.message);
    }
    return WEIR_OK;
}

/* ---- Outages */

static void log_outage(weir_hub *hub, weir_time duration)
{
    weir_entry entry = {.kind = WEIR_ENTRY_OUTAGE,
                        .outage = {weir_buffer_slice(&hub->cut_off), duration}};
    weir_store_apply(hub->options.store, &entry, NULL, &(weir_error){0});
}

/* Timers wait during an outage, so only an event that comes another way can need it more often than
 * once a minute. */
void weir_hub_pulse(weir_hub *hub, weir_time now, weir_time downtime)
{
    if (!hub->is_loaded) return;
    const weir_monitors *monitors = &hub->options.store->engine->catalog.monitors;
    const weir_time period = monitors->timers.count ? WEIR_SECOND / 5 : WEIR_MINUTE;
    hub->outage_logged_at += downtime;
    const weir_time duration = now > hub->outage_logged_at ? now - hub->outage_logged_at : 0;
    if (!hub->has_source_changed && (!hub->cut_off.length || duration < period)) return;
    if (hub->cut_off.length) log_outage(hub, duration);
    hub->outage_logged_at = now;
    if (!hub->has_source_changed) return;
    hub->has_source_changed = false;
    hub->cut_off.length = 0;
    WEIR_EACH (source, &hub->all[WEIR_SOURCE_ROLE]) {
        if ((*source)->inflow->state != WEIR_SOURCE_CURRENT) {
            weir_put_format(&hub->cut_off, "%s ", (*source)->spec->stream.data);
        }
    }
    if (hub->cut_off.length || hub->options.store->engine->catalog.outage_count) log_outage(hub, 0);
}
