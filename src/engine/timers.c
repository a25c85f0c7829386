/* A binary heap of dossiers. Most events only put their key's deadline off, so a timer is left
 * where it is until it comes to the top. */
#include "base/sift.h"
#include "engine/monitors.h"

static bool is_before(const weir_timer *a, const weir_timer *b)
{
    return a->due != b->due ? a->due < b->due : weir_dossier_compare(&a->dossier, &b->dossier) < 0;
}

static void put(weir_timer *items, size_t index, weir_timer timer)
{
    items[index] = timer;
    timer.dossier->timer_place = index + 1;
}

/* Starts from a free place. */
static void sift(weir_monitors *monitors, size_t place, weir_timer timer)
{
    WEIR_SIFT(&monitors->timers, place - 1, timer, is_before, put);
}

void weir_dossier_arm(weir_monitors *monitors, weir_dossier *dossier, weir_time deadline,
                      weir_time due)
{
    const size_t place = dossier->timer_place;
    const weir_timer timer = {due, dossier};
    dossier->deadline = deadline;
    dossier->due = due;
    if (due == WEIR_NEVER) {
        if (!place) return;
        dossier->timer_place = 0;
        const weir_timer last = monitors->timers.items[--monitors->timers.count];
        if (last.dossier != dossier) sift(monitors, place, last);
    } else if (!place) {
        WEIR_PUSH(&monitors->timers, timer);
        sift(monitors, monitors->timers.count, timer);
    } else if (due < monitors->timers.items[place - 1].due) {
        sift(monitors, place, timer);
    }
}

weir_dossier *weir_monitors_next_due(weir_monitors *monitors, weir_time clock)
{
    while (monitors->timers.count && monitors->timers.items[0].due <= clock) {
        const weir_timer top = monitors->timers.items[0];
        if (top.due == top.dossier->due) return top.dossier;
        sift(monitors, 1, (weir_timer){top.dossier->due, top.dossier});
    }
    return NULL;
}
