/* The events in one window of a query, and the graphs that those which it shows make up. */
#pragma once

#include "base/codec.h"
#include "knowledge/draft.h"

typedef struct {
    weir_time time;
    uint64_t number; /* From 1. */
    bool is_record, is_shown;
    size_t count;
    weir_quad quads[];
} weir_window_event;

typedef struct {
    weir_dictionary *dictionary;
    weir_quad_store *store; /* A record's graph is its number, and that of all other events is 0. */
    WEIR_VECTOR(weir_window_event *) events;
    size_t fact_count;
} weir_window_content;

weir_window_content weir_window_content_create(weir_dictionary *dictionary);
void weir_window_content_free(weir_window_content *content);

/* Puts it last, or with `is_by_time` after the last event that is no later. */
void weir_window_content_add(weir_window_content *content, const weir_window_event *head,
                             const weir_graph *graph, bool is_by_time);

/* Drops the events before `start`, and shows those from there to before `end`. */
void weir_window_content_show(weir_window_content *content, size_t start, size_t end);

/* Visits its graphs, all under one name. See weir_dataset. */
bool weir_window_content_visit(const weir_window_content *content, weir_effort effort,
                               weir_term name, weir_quad hint, weir_graph_visitor visitor);

void weir_window_content_save(const weir_window_content *content, weir_buffer *out);
void weir_window_content_load(weir_window_content *content, weir_decoder *in);
