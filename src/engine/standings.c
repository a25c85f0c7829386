#include "engine/standings.h"

#include "engine/review.h"
#include "syntax/json.h"

static void put_time_field(weir_buffer *out, const char *name, weir_time time)
{
    weir_put_format(out, ",\"%s\":\"", name);
    weir_put_time(out, time < WEIR_TIME_MAX ? time : WEIR_TIME_MAX);
    weir_put_char(out, '"');
}

static void put_phase(weir_buffer *out, const weir_stand *stand, weir_phase phase)
{
    static const char *const phases[] = {"", "pending", "entered", "clearing"};
    weir_put_json_text_field(out, "phase", weir_slice_of(phases[phase]));
    if (stand->area.length) weir_put_json_text_field(out, "area", stand->area);
    if (stand->watcher.length) weir_put_json_text_field(out, "watcher", stand->watcher);
}

void weir_put_stand(weir_buffer *out, const weir_stand *stand, weir_time deadline)
{
    put_phase(out, stand, stand->phase);
    put_time_field(out, "since", stand->since);
    if (deadline != WEIR_NEVER) put_time_field(out, "deadline", deadline);
}

typedef WEIR_VECTOR(const weir_standing *) selection;

/* The lower, the more it is wanted: an alert that is new, or a key whose timer ends soon. */
static weir_time rank_of(const weir_standing *standing)
{
    if (standing->stand.phase >= WEIR_ENTERED) return -standing->stand.since;
    return standing->dossier->timer_place ? standing->dossier->due : WEIR_NEVER;
}

static int compare_ranks(const void *left, const void *right)
{
    const weir_time a = rank_of(*(const weir_standing *const *)left);
    const weir_time b = rank_of(*(const weir_standing *const *)right);
    return (a > b) - (a < b);
}

static void keep_best(selection *best, size_t count)
{
    if (best->count <= count) return;
    WEIR_SORT(best, compare_ranks);
    best->count = count;
}

/* Adds the `count` best of those that are open, or of those that are not. */
static void select_best(selection *chosen, size_t count, const weir_monitor *monitor, bool is_open)
{
    selection best = {0};
    for (const weir_standing *each = monitor->first; each && count; each = each->next) {
        if ((each->stand.phase >= WEIR_ENTERED) == is_open) WEIR_PUSH(&best, each);
        if (best.count == 2 * count) keep_best(&best, count);
    }
    keep_best(&best, count);
    WEIR_EACH (each, &best) WEIR_PUSH(chosen, *each);
    free(best.items);
}

static int compare_standings(const void *left, const void *right)
{
    const weir_standing *a = *(const weir_standing *const *)left;
    const weir_standing *b = *(const weir_standing *const *)right;
    const int order = weir_slice_compare(a->dossier->key, b->dossier->key);
    return order ? order : weir_stand_compare(&a->stand, &b->stand);
}

static void put_details(weir_buffer *out, weir_engine *engine, const weir_standing *standing)
{
    weir_flow flow = weir_flow_begin(engine, NULL);
    weir_review review;
    weir_review_begin(&review, &flow, standing->monitor->panel, standing->dossier->key);
    const weir_time deadline =
        weir_review_deadline(&review, standing->monitor->spec, &standing->stand);
    weir_put_stand(out, &standing->stand, deadline);
    if (deadline != WEIR_NEVER) put_time_field(out, "due", deadline - review.lead);
    weir_arena_reset(flow.arena);
}

size_t weir_put_standings(weir_buffer *out, weir_engine *engine, const weir_monitor *monitor,
                          size_t limit, bool has_timers)
{
    selection chosen = {0};
    select_best(&chosen, limit, monitor, true);
    if (has_timers) select_best(&chosen, limit - chosen.count, monitor, false);
    WEIR_SORT(&chosen, compare_standings);
    WEIR_EACH (each, &chosen) {
        weir_put_char(out, '{');
        weir_put_json_text_field(out, "key", (*each)->dossier->key);
        if (has_timers) {
            put_details(out, engine, *each);
        } else {
            put_phase(out, &(*each)->stand, WEIR_ENTERED);
        }
        weir_put_text(out, "}\n");
    }
    free(chosen.items);
    return weir_monitor_count_open(monitor) +
           (has_timers ? monitor->phase_counts[WEIR_PENDING] : 0);
}
