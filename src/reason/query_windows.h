/* The windows of an RSP-QL query: the events that they hold, and when they close.
 *
 * A time window is [close - range, close), with closes at the multiples of its step. It closes
 * when the query's time reaches that. Between closes, a
 * window shows what it held at its last one. */
#pragma once

#include "base/codec.h"
#include "base/limits.h"
#include "query/solve.h"
#include "rdf/event.h"

typedef struct weir_query_windows weir_query_windows;

/* Both must outlive it. */
weir_query_windows *weir_query_windows_create(const weir_query *query, weir_dictionary *dictionary);
void weir_query_windows_destroy(weir_query_windows *self);

/* For a count window, these are the times of its first and last events. */
typedef struct {
    weir_time from, to;
    uint64_t number; /* Counts the closes of count windows. */
    bool is_counted;
    uint64_t skipped_count;
} weir_closing;

typedef struct {
    bool is_missed;       /* A window that it belongs in had closed. */
    bool is_refused;      /* It would take a window past `limits.window_facts`. */
    weir_closing closing; /* If that `is_counted`, the event has closed a count window. */
} weir_window_intake;

/* `chosen` has a bit for each window that is on a stream which the event is on. It closes no time
 * window. */
weir_window_intake weir_query_windows_take(weir_query_windows *self, const weir_event *event,
                                           unsigned chosen, weir_time clock,
                                           const weir_limits *limits);

/* The query's time: that of its latest event, or of one that is `coming`, but never ahead of the
 * clock. While none comes it goes on with the clock, after `grace`. */
weir_time weir_query_windows_time(const weir_query_windows *self, weir_time coming, weir_time clock,
                                  weir_time grace);

/* Closes the next time window, if it is due by `time`. If more than `limits.empty_windows` empty
 * ones follow an empty one, it passes over those and gives their number in `skipped_count`. */
bool weir_query_windows_close(weir_query_windows *self, weir_time time, const weir_limits *limits,
                              weir_closing *closing);

/* The clock's advance while the broker was down does not count. */
void weir_query_windows_restart(weir_query_windows *self, weir_time clock);

/* Each window is a named graph. But JSON and CSV events are rows rather than statements: two equal
 * readings are two. So each of those is a graph of its own, under the window's name. */
weir_dataset *weir_query_windows_dataset(weir_query_windows *self);
size_t weir_query_windows_count_facts(const weir_query_windows *self);

/* Whether some event has yet to be in a window that has closed. */
bool weir_query_windows_have_unreported(const weir_query_windows *self);

/* Gives what ISTREAM or DSTREAM make of an evaluation's rows, and remembers them for the next. */
weir_rows weir_query_windows_compare(weir_query_windows *self, weir_arena *arena,
                                     const weir_rows *rows);

/*     closes:count events:count latest:signed arrival:signed rows:bytes
 *     then for each window: next:signed has_closed:count count, then for each of its events:
 *         time:signed number:count flags:count graph       flags: 1 a record, 2 shown */
void weir_query_windows_save(const weir_query_windows *self, weir_buffer *out);
void weir_query_windows_load(weir_query_windows *self, weir_decoder *in);
