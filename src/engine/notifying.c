/* Makes events of the changes that a review has found. */
#include <inttypes.h>

#include "engine/explanation.h"
#include "engine/review.h"
#include "query/result_writer.h"
#include "query/stored_rows.h"
#include "syntax/json.h"

static size_t width_of(const weir_monitor *monitor)
{
    const weir_query *where = monitor->stream->definition->filter->where;
    return where ? where->selection.columns.count : 0;
}

weir_slice weir_stand_keep_rows(weir_arena *arena, const weir_monitor *monitor,
                                const weir_rows *rows)
{
    return weir_encode_rows(arena, rows, width_of(monitor));
}

weir_rows weir_stand_rows(weir_arena *arena, const weir_monitor *monitor, const weir_stand *stand)
{
    return weir_decode_rows(&(weir_decoder){.rest = stand->rows}, arena, width_of(monitor));
}

/* ---- The account that `weir why` gives, as things stood */

static void put_reason(weir_buffer *out, const weir_explainer *explainer, const weir_review *review,
                       const weir_alert *alert)
{
    const weir_monitor_spec *spec = alert->monitor->spec;
    const bool enters = alert->notices.items[0].change == WEIR_ENTERS;
    if (spec->silence && enters) {
        weir_put_text(out, review->has_state
                               ? "it has sent nothing since "
                               : "the knowledge lists it, and it has sent nothing since ");
        weir_put_time(out, review->has_state ? review->portrait.times.heard.clock + review->lead
                                             : alert->before.since);
    } else if (!spec->silence && alert->time > alert->before.since) {
        weir_put_text(out, enters ? "the conditions have held since " : "it has been clear since ");
        weir_put_time(out, alert->before.since);
    } else if (review->occasion == WEIR_BY_KNOWLEDGE && review->news) {
        weir_put_text(out,
                      review->news->is_added ? "the knowledge gained " : "the knowledge lost ");
        weir_put_fact(out, explainer, review->news->triple.at);
    } else {
        weir_put_text(out, review->occasion == WEIR_BY_KNOWLEDGE ? "the knowledge changed"
                           : review->occasion == WEIR_AT_START
                               ? "the key was judged afresh, after a change in the definitions or "
                                 "in a subscription that this reads"
                           : !review->has_state                ? "the twin is gone"
                           : review->occasion == WEIR_BY_EVENT ? "an event of the key came"
                                                               : "time passed");
    }
}

static weir_slice account_of(const weir_review *review, const weir_alert *alert)
{
    weir_flow *flow = review->flow;
    weir_explainer explainer = weir_explainer_for(flow->arena, alert->monitor->stream->definition,
                                                  flow->engine->limits.work);
    weir_buffer reason = {.arena = flow->arena};
    weir_buffer out = {.arena = flow->arena};
    put_reason(&reason, &explainer, review, alert);
    weir_put_char(&out, '{');
    weir_put_json_text_field(&out, "reason", weir_buffer_slice(&reason));
    if (alert->before.began.length && !alert->monitor->spec->silence) {
        weir_put_json_text_field(&out, "began", alert->before.began);
    }
    if (alert->sample) {
        explainer.place = alert->notices.items[0].area;
        weir_explain(&explainer, &out, &alert->monitor->sieve, alert->sample);
    }
    weir_put_char(&out, '}');
    return weir_buffer_slice(&out);
}

/* ---- Events */

static weir_event derive(const weir_review *review, const weir_alert *alert)
{
    weir_flow *flow = review->flow;
    const weir_event *state = &review->portrait.event;
    const weir_event *cause = review->event ? review->event : state;
    const weir_event *about = alert->about ? alert->about : review->has_state ? state : cause;
    const weir_notice *notice = alert->notices.items;
    weir_event made =
        weir_flow_derive(flow, alert->monitor->stream, review->panel->sources.items[0], cause,
                         review->occasion == WEIR_BY_EVENT ? cause->via : (weir_slice){0});
    /* One event of a key may be followed by any number of changes of the knowledge, and may be
     * judged for one watcher by each of the tiles that it crosses. */
    const bool is_judged_once = review->occasion >= WEIR_BY_TIMER && !alert->monitor->tiling;
    const uint64_t sequence = is_judged_once ? 0 : flow->engine->sequence;
    weir_buffer marks = {.arena = flow->arena};
    weir_encode_count(&marks, notice->change);
    weir_encode_count(&marks, sequence);
    weir_encode_signed(&marks, alert->time);
    const weir_slice parts[] = {made.id, about->key, notice->area, notice->watcher,
                                weir_buffer_slice(&marks)};
    made.id = weir_derived_id(flow->arena, parts, WEIR_COUNT(parts));
    made.kind = about->kind;
    made.key = about->key;
    made.twin = about->twin;
    made.time = alert->time;
    made.location = about->location;
    made.read = about->read;
    made.notices = alert->notices;
    made.graph = about->graph;
    made.root = about->root;
    made.json = about->json;
    made.is_record = about->is_record;
    return made;
}

/* Those that read the stream take one event at a time. */
static void queue_bundle(weir_flow *flow, weir_stream *stream, const weir_event *bundle)
{
    if (bundle->notices.count > 1 && !stream->reader_count &&
        !stream->definition->output->to.name.length) {
        weir_flow_queue(flow, stream, bundle);
        return;
    }
    for (size_t i = 0; i < bundle->notices.count; i++) {
        const weir_event one = weir_event_unbundle(flow->arena, bundle, i);
        if (weir_flow_has_room(flow, stream, &one)) weir_flow_queue(flow, stream, &one);
    }
}

void weir_review_notify(weir_review *review, const weir_alert *alert)
{
    weir_flow *flow = review->flow;
    weir_stream *stream = alert->monitor->stream;
    const weir_query *where = stream->definition->filter->where;
    weir_event made = derive(review, alert);
    if (alert->monitor->spec->near) {
        queue_bundle(flow, stream, &made);
        return;
    }
    if (flow->sink) made.account = account_of(review, alert);
    weir_budget budget = weir_budget_of(INT64_MAX); /* That of the review has bounded the rows. */
    if (where && where->shown_count) {
        weir_buffer notes = {.arena = flow->arena};
        weir_put_text(&notes, ",\"bindings\":");
        weir_put_bindings(&notes,
                          (weir_slices){where->selection.names.items, where->shown_count, 0},
                          &alert->rows, &budget);
        made.notes = weir_buffer_slice(&notes);
    }
    if (!weir_definition_translates(stream->definition)) {
        weir_flow_queue(flow, stream, &made);
        return;
    }
    made.json = (weir_slice){0};
    made.graph = (weir_graph){0};
    made.is_record = false;
    made.kind = WEIR_UPDATE; /* Its content, which may give it its key, is that of its `enter`. */
    budget = weir_budget_of(flow->engine->limits.work);
    weir_flow_translate(flow, stream, made, &alert->rows, &budget);
    if (!weir_budget_overrun(&budget)) return;
    weir_flow_report(flow, stream, &made,
                     "the template ran past its work budget of %" PRIu64
                     " steps, so a change was not sent; simplify it, or raise `limits.work`",
                     flow->engine->limits.work);
}
