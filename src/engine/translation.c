/* The events that subscriptions make, by `construct` and `shape`. */
#include <inttypes.h>

#include "engine/flow.h"
#include "engine/results.h"

weir_event weir_flow_derive(weir_flow *flow, const weir_stream *maker, const weir_stream *home,
                            const weir_event *cause, weir_slice via)
{
    const weir_slice parts[] = {maker->name, home->name, cause->id};
    weir_buffer passed = {.arena = flow->arena};
    weir_put(&passed, via);
    const weir_slice own = weir_arena_format(flow->arena, " %s ", maker->name.data);
    if (!weir_slice_ends_with(via, own) && !weir_slice_equal(via, weir_slice_after(own, 1))) {
        weir_put(&passed, weir_slice_after(own, 1));
    }
    return (weir_event){.kind = cause->kind,
                        .id = weir_derived_id(flow->arena, parts, WEIR_COUNT(parts)),
                        .source = maker->name,
                        .key = cause->key,
                        .twin = cause->twin,
                        .cause = cause->id,
                        .via = weir_buffer_slice(&passed),
                        .location = cause->location,
                        .read = cause->read,
                        .notices = cause->notices,
                        .time = cause->time,
                        .late = cause->late,
                        .is_partial = cause->is_partial};
}

weir_event weir_cause_of(const weir_event *made)
{
    return (weir_event){.id = made->cause, .key = made->key, .time = made->time, .via = made->via};
}

bool weir_flow_has_room(weir_flow *flow, weir_stream *subscription, const weir_event *made)
{
    const uint64_t most = flow->engine->limits.events;
    if (++flow->sent_count <= most) return true;
    const weir_event cause = weir_cause_of(made);
    if (flow->sent_count > most + 1) {
        weir_flow_count(flow, subscription, WEIR_COUNT_OVERRUNS, 1);
        return false;
    }
    weir_flow_report(flow, subscription, &cause,
                     "subscriptions made over %" PRIu64
                     " events of one that was published, and the rest "
                     "were not made; look at `to`, or raise `limits.events`",
                     most);
    return false;
}

weir_status weir_flow_read_json(weir_flow *flow, weir_slice json, const weir_mapping *mapping,
                                weir_event *event, weir_error *error)
{
    weir_reading reading = {
        .arena = flow->arena, .limits = &flow->engine->limits, .error = error, .mapping = mapping};
    weir_message message = {0};
    WEIR_TRY(weir_message_read(&reading, &(weir_framing){.format = WEIR_JSON}, json, 1, &message));
    if (message.events.count != 1) {
        return weir_fail(error, WEIR_BAD_INPUT, "it is not one JSON object");
    }
    const weir_event *read = message.events.items;
    event->graph = read->graph;
    event->cleared = read->cleared;
    event->root = read->root;
    event->json = event->bytes = read->json;
    event->is_record = true;
    return WEIR_OK;
}

static void queue_shaped(weir_flow *flow, weir_stream *subscription, weir_event made,
                         weir_slice json)
{
    weir_error error;
    if (weir_flow_read_json(flow, json, NULL, &made, &error) != WEIR_OK) {
        const weir_event cause = weir_cause_of(&made);
        weir_flow_report(flow, subscription, &cause, "what `shape` made cannot be an event: %s",
                         error.message);
        return;
    }
    weir_scope_blanks(flow->arena, weir_arena_format(flow->arena, "d%.16s_", made.id.data), &made);
    if (weir_flow_has_room(flow, subscription, &made)) weir_flow_queue(flow, subscription, &made);
}

void weir_flow_translate(weir_flow *flow, weir_stream *subscription, weir_event model,
                         const weir_rows *rows, weir_budget *budget)
{
    const weir_output_spec *output = subscription->definition->output;
    if (output->shape && model.kind == WEIR_UPDATE) {
        const weir_slices documents =
            weir_shape_template_fill(output->shape, rows, (weir_effort){flow->arena, budget});
        for (size_t i = 0; i < documents.count && !weir_budget_overrun(budget); i++) {
            weir_event made = model;
            if (i) {
                made.id =
                    weir_derived_id(flow->arena, (weir_slice[]){model.id, documents.items[i]}, 2);
            }
            if (i) made.notes.length = 0;
            queue_shaped(flow, subscription, made, documents.items[i]);
        }
        return;
    }
    weir_solving solving = {
        .arena = flow->arena, .budget = budget, .seed = weir_checksum(model.id, 0)};
    if (model.kind == WEIR_UPDATE) {
        model.graph = weir_instantiate(&output->construct, rows, &solving);
    }
    if (weir_budget_overrun(budget)) return;
    model.graph =
        weir_graph_copy(flow->arena, &model.graph); /* The knowledge base may change first. */
    model.root = weir_graph_root(flow->arena, &model.graph);
    if (model.kind == WEIR_UPDATE && model.graph.count == 0) {
        weir_flow_count(flow, subscription, WEIR_COUNT_EMPTY, 1);
    } else if (weir_flow_has_room(flow, subscription, &model)) {
        weir_flow_queue(flow, subscription, &model);
    }
}
