#include "engine/standings.h"

#include "engine/review.h"
#include "syntax/json.h"

static void put_time_field(weir_buffer *out, const char *name, weir_time time)
{
    weir_put_format(out, ",\"%s\":\"", name);
    weir_put_time(out, time < WEIR_TIME_MAX ? time : WEIR_TIME_MAX);
    weir_put_char(out, '"');
}

void weir_put_stand(weir_buffer *out, const weir_stand *stand, weir_time deadline)
{
    static const char *const phases[] = {"", "pending", "entered", "clearing"};
    weir_put_json_text_field(out, "phase", weir_slice_of(phases[stand->phase]));
    if (stand->area.length) weir_put_json_text_field(out, "area", stand->area);
    if (stand->watcher.length) weir_put_json_text_field(out, "watcher", stand->watcher);
    put_time_field(out, "since", stand->since);
    if (deadline != WEIR_NEVER) put_time_field(out, "deadline", deadline);
}

typedef WEIR_VECTOR(const weir_standing *) selection;

/* Adds those that are open, or those that are not, until it has `count`. */
static void select_up_to(selection *chosen, size_t count, const weir_monitor *monitor, bool is_open)
{
    for (const weir_standing *each = monitor->first; each && chosen->count < count;
         each = each->next) {
        if ((each->stand.phase >= WEIR_ENTERED) == is_open) WEIR_PUSH(chosen, each);
    }
}

static int compare_standings(const void *left, const void *right)
{
    const weir_standing *a = *(const weir_standing *const *)left;
    const weir_standing *b = *(const weir_standing *const *)right;
    const int order = weir_slice_compare(a->dossier->key, b->dossier->key);
    return order ? order : weir_stand_compare(&a->stand, &b->stand);
}

static void put_line(weir_buffer *out, weir_engine *engine, const weir_standing *standing)
{
    weir_flow flow = weir_flow_begin(engine, NULL);
    weir_review review;
    weir_review_begin(&review, &flow, standing->monitor->panel, standing->dossier->key);
    const weir_time deadline =
        weir_review_deadline(&review, standing->monitor->spec, &standing->stand);
    weir_put_char(out, '{');
    weir_put_json_text_field(out, "key", standing->dossier->key);
    weir_put_stand(out, &standing->stand, deadline);
    if (deadline != WEIR_NEVER) put_time_field(out, "due", deadline - review.lead);
    weir_put_text(out, "}\n");
    weir_arena_reset(flow.arena);
}

size_t weir_put_standings(weir_buffer *out, weir_engine *engine, const weir_monitor *monitor,
                          size_t limit)
{
    const size_t open_count = weir_monitor_count_open(monitor);
    const size_t total = open_count + monitor->phase_counts[WEIR_PENDING];
    selection chosen = {0};
    select_up_to(&chosen, open_count < limit ? open_count : limit, monitor, true);
    select_up_to(&chosen, total < limit ? total : limit, monitor, false);
    WEIR_SORT(&chosen, compare_standings);
    WEIR_EACH (each, &chosen) put_line(out, engine, *each);
    free(chosen.items);
    return total;
}
