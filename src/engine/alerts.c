/* Moves a key's standings with a monitor of changes or of silence.
 *
 *              holds            `for` is up:           clears            `clear.for` is up:
 *     absent --------> pending ---- enter ---> entered -------> leaving ------- exit ------> absent
 *            <--------                                 <-------
 */
#include "engine/outages.h"
#include "engine/review.h"

typedef struct {
    weir_review *review;
    weir_monitor *monitor;
    const weir_monitor_spec *spec;
    /* For `clear`, and worked out only if it is needed. */
    bool knows_clearing, meets_clear, is_overrun;
    weir_findings but_for_if;
} judge;

/* With `clear.if`, the monitor's own `if` no longer ends an alert, and its other conditions do. If
 * it has no `if`, it is they that `clear.if` stands in for. */
static bool is_clearing(judge *self, const weir_stand *stand)
{
    weir_review *review = self->review;
    if (!self->spec->clear.expression) return true;
    const bool has_if = self->monitor->stream->definition->filter->condition.expression;
    if (!self->knows_clearing) {
        self->knows_clearing = true;
        weir_budget budget = weir_budget_of(review->flow->engine->limits.work);
        WEIR_EACH (sample, &review->samples) {
            self->meets_clear |= weir_sample_meets(sample, &self->spec->clear, &budget);
        }
        self->is_overrun =
            !weir_review_check_budget(review, self->monitor, &budget) ||
            (has_if && !weir_review_find(review, self->monitor, true, &self->but_for_if));
    }
    if (self->is_overrun) return stand->phase == WEIR_LEAVING;
    WEIR_EACH (finding, &self->but_for_if) {
        if (weir_stand_compare(&finding->label, stand) == 0) return self->meets_clear;
    }
    return self->meets_clear || has_if;
}

static void begin_phase(const judge *self, weir_stand *stand, weir_phase phase)
{
    const weir_review *review = self->review;
    if (stand->phase == WEIR_ABSENT || review->moment > stand->since) stand->since = review->moment;
    stand->phase = phase;
    stand->downtime = review->flow->engine->downtime + weir_panel_outage(review->panel);
    stand->began = review->portrait.event.id;
}

/* `finding` is NULL for an exit. */
static void send(const judge *self, weir_stand *stand, weir_time time, const weir_finding *finding)
{
    weir_review *review = self->review;
    weir_arena *arena = review->flow->arena;
    const weir_notice notice = {.change = finding ? WEIR_ENTERS : WEIR_EXITS,
                                .watcher = weir_arena_copy(arena, stand->watcher),
                                .area = weir_arena_copy(arena, stand->area),
                                .distance = WEIR_NO_DISTANCE};
    const weir_alert alert = {
        .monitor = self->monitor,
        .notices = {weir_arena_duplicate(arena, &notice, sizeof notice), 1, 1},
        .time = time,
        .rows = finding ? finding->rows : weir_stand_rows(arena, self->monitor, stand),
        .sample = finding ? finding->sample : review->samples.items,
        .before = {.since = stand->since, .began = weir_arena_copy(arena, stand->began)}};
    WEIR_ARENA_PUSH(arena, &review->alerts, alert);
    stand->phase = finding ? WEIR_ENTERED : WEIR_ABSENT;
    stand->since = time;
    stand->rows =
        finding ? weir_stand_keep_rows(arena, self->monitor, &finding->rows) : (weir_slice){0};
}

static void exit_now(const judge *self, weir_stand *stand)
{
    begin_phase(self, stand, WEIR_LEAVING);
    send(self, stand, stand->since, NULL);
}

static void follow_changes(judge *self, weir_stand *stand, const weir_finding *finding)
{
    if (stand->phase < WEIR_ENTERED) {
        if (!finding) stand->phase = WEIR_ABSENT;
        if (finding && stand->phase == WEIR_ABSENT) begin_phase(self, stand, WEIR_PENDING);
    } else if (!self->review->has_state && !finding) {
        exit_now(self, stand);
    } else if (finding || !is_clearing(self, stand)) {
        stand->phase = WEIR_ENTERED;
    } else if (stand->phase == WEIR_ENTERED) {
        begin_phase(self, stand, WEIR_LEAVING);
        if (self->spec->clear_hold == 0) send(self, stand, stand->since, NULL);
    }
}

static void follow_silence(const judge *self, weir_stand *stand, const weir_finding *finding)
{
    const weir_review *review = self->review;
    if (stand->phase == WEIR_ENTERED && (!finding || review->has_spoken)) exit_now(self, stand);
    if (!finding || (review->has_spoken && !review->has_state)) stand->phase = WEIR_ABSENT;
    if (finding && stand->phase == WEIR_ABSENT) begin_phase(self, stand, WEIR_PENDING);
}

static void follow(judge *self, weir_stand stand, const weir_finding *finding)
{
    weir_review *review = self->review;
    const weir_stand before = stand;
    if (self->spec->silence) {
        follow_silence(self, &stand, finding);
    } else {
        follow_changes(self, &stand, finding);
    }
    if (weir_review_is_due(review, self->spec, &stand)) {
        send(self, &stand, weir_review_deadline(review, self->spec, &stand), finding);
    }
    if (stand.phase != before.phase || stand.since != before.since) {
        weir_review_record(review, self->monitor, &stand);
    }
}

void weir_review_alerts(weir_review *review, weir_monitor *monitor)
{
    weir_findings findings;
    if (!weir_review_find(review, monitor, false, &findings)) return;
    judge self = {.review = review, .monitor = monitor, .spec = monitor->spec};
    weir_standings old = weir_dossier_standings(review->dossier, monitor);
    if (old.count) {
        old.items =
            weir_arena_duplicate(review->flow->arena, old.items, old.count * sizeof *old.items);
    }
    for (size_t i = 0, k = 0; i < old.count || k < findings.count;) {
        const int order = i == old.count ? 1
                          : k == findings.count
                              ? -1
                              : weir_stand_compare(&old.items[i]->stand, &findings.items[k].label);
        follow(&self, order <= 0 ? old.items[i]->stand : findings.items[k].label,
               order >= 0 ? &findings.items[k] : NULL);
        i += order <= 0;
        k += order >= 0;
    }
}
