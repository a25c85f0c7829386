#include "cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "connect/clocks.h"

enum { CALLS_PER_LOOK = 64 };

#define FIRST_DELAY 0.5
#define INTERVAL 0.2

double weir_seconds_now(void)
{
    return (double)weir_steady_clock() / WEIR_SECOND;
}

void weir_sleep(double seconds)
{
    if (seconds > 0) usleep((useconds_t)(seconds * 1e6));
}

weir_progress weir_progress_start(void)
{
    const double now = weir_seconds_now();
    return (weir_progress){
        .is_wanted = isatty(STDERR_FILENO), .started = now, .next = now + FIRST_DELAY};
}

void weir_progress_update(weir_progress *progress, const weir_input *input, uint64_t event_count)
{
    if (!progress->is_wanted || ++progress->call_count % CALLS_PER_LOOK != 0) return;
    const double now = weir_seconds_now();
    if (now < progress->next) return;
    progress->next = now + INTERVAL;
    progress->is_shown = true;
    fprintf(stderr, "\r\033[K%" PRIu64 " events, %.0f a second", event_count,
            (double)event_count / (now - progress->started));
    if (input->size) {
        fprintf(stderr, ", %" PRIu64 "%% of %s", input->bytes_read * 100 / input->size,
                input->name);
    }
}

void weir_progress_clear(weir_progress *progress)
{
    if (progress->is_shown) fputs("\r\033[K", stderr);
    progress->is_shown = false;
}
