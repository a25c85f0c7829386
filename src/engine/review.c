#include "engine/review.h"

#include <inttypes.h>

#include "engine/outages.h"

static void add_sample(weir_review *review, weir_term root)
{
    weir_flow *flow = review->flow;
    weir_event *event = weir_arena_duplicate(flow->arena, &review->portrait.event, sizeof *event);
    event->root = root;
    weir_sample sample = weir_flow_sample(flow, event);
    sample.reads = &review->reads;
    WEIR_ARENA_PUSH(flow->arena, &review->samples, sample);
}

void weir_review_begin(weir_review *review, weir_flow *flow, weir_panel *panel, weir_slice key)
{
    weir_engine *engine = flow->engine;
    weir_flow_refresh_for_monitors(flow);
    key = weir_arena_copy(flow->arena, key);
    *review = (weir_review){.flow = flow,
                            .panel = panel,
                            .dossier = weir_dossier_open(panel, key),
                            .portrait = {.event = {.key = key}},
                            .reads = {.arena = flow->arena}};
    review->has_state = weir_panel_portray(panel, key, flow->arena, &review->portrait);
    review->is_listed = !review->has_state && weir_review_is_listed(review);
    review->lead = review->portrait.times.time - review->portrait.times.arrival;
    /* In the past, the clock tells only how long catching up has taken. */
    review->moment = panel->past ? review->portrait.times.time : engine->clock + review->lead;
    WEIR_EACH (root, &review->portrait.roots) add_sample(review, *root);
    if (!review->samples.count && (review->has_state || review->is_listed)) {
        add_sample(review, review->portrait.event.twin);
    }
}

/* ---- Judging */

static bool input_admits(const weir_panel *panel, const weir_sieve *input, weir_sample *sample,
                         weir_budget *budget)
{
    const weir_stream *stream = input->stream;
    if (input->inputs.count == 0) {
        return weir_twins_times(weir_panel_twins(panel, stream), sample->event->key);
    }
    if (stream->monitor) return weir_monitor_has_open(stream->monitor, sample->event->key);
    return weir_sieve_admits(panel, input, sample, budget) &&
           weir_filter_matches(stream->definition->filter, sample, budget, &(weir_rows){0});
}

bool weir_sieve_admits(const weir_panel *panel, const weir_sieve *sieve, weir_sample *sample,
                       weir_budget *budget)
{
    WEIR_EACH (input, &sieve->inputs) {
        if (input_admits(panel, input, sample, budget)) return true;
    }
    return false;
}

bool weir_review_check_budget(weir_review *review, const weir_monitor *monitor,
                              const weir_budget *budget)
{
    bool is_overrun = weir_budget_overrun(budget);
    WEIR_EACH (sample, &review->samples) is_overrun |= sample->lacks_entailments;
    if (!is_overrun) return true;
    weir_flow_report(review->flow, monitor->stream, &review->portrait.event,
                     "the conditions ran past their work budget of %" PRIu64
                     " steps, so the key was not judged, and stands as it did; simplify them, or "
                     "raise `limits.work`",
                     review->flow->engine->limits.work);
    return false;
}

static bool passes(weir_review *review, const weir_monitor *monitor, weir_check skipped,
                   weir_budget *budget, weir_finding *found)
{
    const weir_filter *filter = monitor->stream->definition->filter;
    if ((review->has_state || !monitor->lists) &&
        !weir_sieve_admits(review->panel, &monitor->sieve, found->sample, budget)) {
        return false;
    }
    for (weir_check check = 0; check < WEIR_CHECK_COUNT; check++) {
        review->has_reached_where |= check == WEIR_CHECK_WHERE;
        if (check != skipped &&
            !weir_filter_passes(filter, check, found->sample, budget, &found->rows)) {
            return false;
        }
    }
    return true;
}

/* One finding for each row, if those name watchers. */
static void add_findings(weir_review *review, const weir_monitor *monitor, weir_finding found,
                         weir_findings *findings)
{
    weir_arena *arena = review->flow->arena;
    if (!monitor->spec->has_watcher) {
        WEIR_ARENA_PUSH(arena, findings, found);
        return;
    }
    const weir_rows rows = found.rows;
    WEIR_EACH (row, &rows) {
        const weir_term watcher = (*row)[monitor->spec->watcher_column];
        found.label.watcher =
            watcher ? weir_panel_key_of(review->panel, arena, watcher) : (weir_slice){0};
        found.rows = (weir_rows){row, 1, 1};
        WEIR_ARENA_PUSH(arena, findings, found);
    }
}

static int compare_findings(const void *left, const void *right)
{
    const weir_finding *a = left;
    const weir_finding *b = right;
    const int order = weir_stand_compare(&a->label, &b->label);
    if (order || a->sample != b->sample) return order ? order : a->sample < b->sample ? -1 : 1;
    return (a->rows.items > b->rows.items) - (a->rows.items < b->rows.items);
}

static void merge_findings(weir_arena *arena, weir_findings *findings)
{
    WEIR_SORT(findings, compare_findings);
    size_t count = 0;
    WEIR_EACH (each, findings) {
        if (count == 0 ||
            weir_stand_compare(&findings->items[count - 1].label, &each->label) != 0) {
            findings->items[count] = *each;
            findings->items[count].rows.capacity = each->rows.count; /* Others may share them. */
            count++;
            continue;
        }
        WEIR_EACH (row, &each->rows) WEIR_ARENA_PUSH(arena, &findings->items[count - 1].rows, *row);
    }
    findings->count = count;
}

/* A reasoner's event that had no results matches nothing, but can be followed by silence, and an
 * alert may stay open after it. */
bool weir_review_has_subject(const weir_review *review, const weir_monitor *monitor)
{
    const weir_output_spec *output = monitor->stream->definition->output;
    if (output->has_since && review->portrait.times.time < output->since) return false;
    return review->has_state ? review->portrait.roots.count ||
                                   weir_monitor_is_silence(monitor->spec) || monitor->gate_count
                             : review->is_listed && monitor->takes_listed;
}

bool weir_review_find(weir_review *review, const weir_monitor *monitor, bool skips_if,
                      weir_findings *findings)
{
    weir_flow *flow = review->flow;
    const weir_filter *filter = monitor->stream->definition->filter;
    weir_budget budget = weir_budget_of(flow->engine->limits.work);
    *findings = (weir_findings){0};
    if (!weir_review_has_subject(review, monitor)) return true;
    WEIR_EACH (sample, &review->samples) {
        weir_finding found = {.sample = sample};
        if (!passes(review, monitor, skips_if ? WEIR_CHECK_IF : WEIR_CHECK_COUNT, &budget,
                    &found)) {
            continue;
        }
        const weir_terms places = filter->areas ? weir_filter_places(filter, sample)
                                                : (weir_terms){&(weir_term){0}, 1, 1};
        for (size_t i = 0; i < places.count && weir_spend(&budget, 1 + found.rows.count); i++) {
            found.label.area = weir_place_name(flow->arena, places.items[i]);
            add_findings(review, monitor, found, findings);
        }
    }
    merge_findings(flow->arena, findings);
    return weir_review_check_budget(review, monitor, &budget);
}

/* ---- Standings and their timers */

void weir_review_record(weir_review *review, weir_monitor *monitor, const weir_stand *stand)
{
    weir_engine *engine = review->flow->engine;
    const weir_entry entry = {.kind = WEIR_ENTRY_STANDING,
                              .clock = engine->clock,
                              .standing = {monitor->stream->id, review->dossier->key, *stand}};
    weir_engine_accept(engine, &entry, review->flow->sink);
    engine->standing_count++;
    weir_dossier_set(review->dossier, monitor, stand);
    /* It may be a gate. What is behind it on this panel comes later in this review. */
    const weir_audience *audience = review->panel->sources.items[0]->audience;
    for (size_t i = 0; monitor->stream->reader_count && i < audience->panels.count; i++) {
        weir_panel *other = audience->panels.items[i];
        if (other == review->panel || other->gate_count == 0) continue;
        weir_dossier_prompt(&engine->catalog.monitors,
                            weir_dossier_open(other, review->dossier->key), WEIR_AT_START, NULL);
    }
}

weir_time weir_review_deadline(const weir_review *review, const weir_monitor_spec *spec,
                               const weir_stand *stand)
{
    if (!spec->silence && !spec->near) {
        return stand->phase == WEIR_PENDING   ? stand->since + spec->hold
               : stand->phase == WEIR_LEAVING ? stand->since + spec->clear_hold
                                              : WEIR_NEVER;
    }
    if (!spec->silence || stand->phase != (spec->near ? WEIR_ENTERED : WEIR_PENDING)) {
        return WEIR_NEVER;
    }
    const weir_instant heard =
        review->has_state
            ? review->portrait.times.heard
            : (weir_instant){stand->since, stand->downtime - weir_panel_outage(review->panel)};
    return heard.clock + review->lead + spec->silence +
           (review->flow->engine->downtime - heard.downtime);
}

/* While a source is down, only the key's own events show that time has passed. A timer that they
 * set off has the occasion WEIR_BY_TIMER; the clock sets off none. An engine with a share may
 * always be behind, so there only a tick says how far the clock can be trusted. A start
 * fires none either, so that they keep their order and their ids. */
static bool must_wait(const weir_review *review)
{
    const weir_engine *engine = review->flow->engine;
    return review->occasion < WEIR_BY_TIMER &&
           (review->occasion == WEIR_AT_START || engine->share.count ||
            weir_panel_is_cut_off(&engine->catalog, review->panel));
}

bool weir_review_is_due(const weir_review *review, const weir_monitor_spec *spec,
                        const weir_stand *stand)
{
    const weir_time deadline = weir_review_deadline(review, spec, stand);
    return deadline <= review->moment - (spec->silence && review->is_about_to_speak) &&
           (deadline == stand->since || !must_wait(review));
}

/* A deadline that has passed is of a monitor that could not judge, and waits for the next review.
 */
static void arm(const weir_review *review)
{
    weir_time next = WEIR_NEVER;
    WEIR_EACH (each, &review->dossier->standings) {
        const weir_time deadline =
            weir_review_deadline(review, (*each)->monitor->spec, &(*each)->stand);
        if ((deadline > review->moment || must_wait(review)) && deadline < next &&
            deadline <= WEIR_TIME_MAX) {
            next = deadline;
        }
    }
    weir_dossier_arm(&review->flow->engine->catalog.monitors, review->dossier, next,
                     next == WEIR_NEVER ? next : next - review->lead);
}

/* ---- The whole */

static int compare_gates_first(const void *a, const void *b)
{
    const size_t x = (*(weir_stream *const *)a)->monitor->gate_count;
    const size_t y = (*(weir_stream *const *)b)->monitor->gate_count;
    return x != y ? (x > y) - (x < y) : weir_stream_compare(a, b);
}

/* Those that the state may match, and those that it did. Some are there twice. */
static weir_streams find_concerned(weir_review *review)
{
    weir_arena *arena = review->flow->arena;
    weir_streams concerned = {0};
    WEIR_EACH (sample, &review->samples) {
        const weir_candidates candidates =
            weir_index_search(review->panel->index, sample, sample->work);
        WEIR_EACH (candidate, &candidates) WEIR_ARENA_PUSH(arena, &concerned, *candidate);
    }
    WEIR_EACH (stream, &review->panel->unindexed) WEIR_ARENA_PUSH(arena, &concerned, *stream);
    WEIR_EACH (each, &review->dossier->standings) {
        WEIR_ARENA_PUSH(arena, &concerned, (*each)->monitor->stream);
    }
    WEIR_SORT(&concerned, compare_gates_first);
    return concerned;
}

static void judge_all(weir_review *review)
{
    weir_flow *flow = review->flow;
    const weir_streams concerned = find_concerned(review);
    const weir_event *cause = review->event ? review->event : &review->portrait.event;
    WEIR_EACH (each, &concerned) {
        weir_stream *stream = *each;
        if (each > concerned.items && each[-1] == stream) continue;
        /* No event passes a definition twice, but the state that it has left must be judged. */
        if (review->occasion == WEIR_BY_EVENT && weir_flow_would_loop(flow, stream, cause)) {
            weir_dossier_prompt(&flow->engine->catalog.monitors, review->dossier, WEIR_BY_KNOWLEDGE,
                                NULL);
            continue;
        }
        weir_stream_count(stream, WEIR_COUNT_REJUDGED, review->occasion == WEIR_BY_KNOWLEDGE);
        (stream->monitor->spec->near ? weir_review_neighbours
                                     : weir_review_alerts)(review, stream->monitor);
    }
}

void weir_review_finish(weir_review *review)
{
    weir_monitors *monitors = &review->flow->engine->catalog.monitors;
    weir_dossier *dossier = review->dossier;
    if (review->moment > WEIR_TIME_MAX) review->moment = WEIR_TIME_MAX;
    if (weir_share_has(review->flow->engine->share, dossier->key)) judge_all(review);
    if (review->has_spoken) weir_review_unlist(review);
    /* What is merely named in the knowledge is looked at again whenever more is said of it. */
    if (!review->has_state && !review->has_reached_where && !dossier->standings.count) {
        review->reads.all.count = 0;
    }
    weir_dossier_rely(monitors, dossier, &review->reads);
    arm(review);
    for (int wants_exits = 1; wants_exits >= 0; wants_exits--) {
        WEIR_EACH (alert, &review->alerts) {
            if ((alert->notices.items[0].change == WEIR_EXITS) == wants_exits) {
                weir_review_notify(review, alert);
            }
        }
    }
    weir_dossier_tidy(monitors, dossier);
}
