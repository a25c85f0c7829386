/* Reading the log other than by a cursor. Everything must be committed. */
#pragma once

#include "store/store.h"

/* An event, by where it is and the stream that it is seen on. */
typedef struct {
    const weir_stream *stream;
    weir_log_place place;
} weir_sighted;

/* All of it is in `arena`. */
weir_status weir_history_read(weir_store *store, weir_sighted sighted, weir_arena *arena,
                              weir_event *event, weir_error *error);

/* `visit` returns false to stop. The event lasts for the call, and it must not read the log. */
typedef struct {
    bool (*visit)(void *context, const weir_event *event, weir_sighted sighted);
    void *context;
} weir_history_visitor;

/* Visits the streams' events before a sequence number, newest first, each once. */
weir_status weir_history_look_back(weir_store *store, const weir_streams *streams, uint64_t before,
                                   weir_history_visitor visitor, weir_error *error);

/* The newest of those that has this id, or this key; the other is empty. Its `stream` is NULL if
 * there is none. */
weir_status weir_history_find(weir_store *store, const weir_streams *streams, uint64_t before,
                              weir_slice id, weir_slice key, weir_sighted *found,
                              weir_error *error);

/* Those that a definition's `from` names. */
weir_streams weir_history_sources(const weir_store *store, weir_arena *arena,
                                  const weir_stream *reader);

/* Gives `replay` the entries from its segment on, of the kinds that have their bit in `kinds`. */
weir_status weir_history_scan(weir_store *store, unsigned kinds, weir_replay replay,
                              weir_error *error);
