#include "reason/window_content.h"

#include "rdf/encoding.h"

enum { IS_RECORD = 1, IS_SHOWN = 2 };

weir_window_content weir_window_content_create(weir_dictionary *dictionary)
{
    return (weir_window_content){.dictionary = dictionary,
                                 .store = weir_quad_store_create(dictionary)};
}

void weir_window_content_free(weir_window_content *content)
{
    weir_window_content_show(content, content->events.count, content->events.count);
    free(content->events.items);
    weir_quad_store_destroy(content->store);
}

static void set_shown(weir_window_content *content, weir_window_event *event, bool is_shown)
{
    for (size_t i = 0; event->is_shown != is_shown && i < event->count; i++) {
        (is_shown ? weir_quad_store_add : weir_quad_store_remove)(content->store, WEIR_LIVE,
                                                                  &event->quads[i]);
    }
    event->is_shown = is_shown;
}

void weir_window_content_add(weir_window_content *content, const weir_window_event *head,
                             const weir_graph *graph, bool is_by_time)
{
    weir_window_event *added = weir_allocate(sizeof *head + graph->count * sizeof(weir_quad));
    *added = (weir_window_event){head->time, head->number, head->is_record, false, graph->count};
    for (size_t i = 0; i < graph->count; i++) {
        for (size_t place = 0; place < 3; place++) {
            added->quads[i].at[place] = weir_hold(content->dictionary, graph->items[i].at[place]);
        }
        added->quads[i].graph =
            weir_term_integer(head->is_record ? (int64_t)(head->number & (UINT64_MAX >> 6)) : 0);
    }
    set_shown(content, added, head->is_shown);
    content->fact_count += graph->count;
    WEIR_PUSH(&content->events, added);
    weir_window_event **events = content->events.items;
    size_t at = content->events.count - 1;
    for (; is_by_time && at > 0 && events[at - 1]->time > head->time; at--) {
        events[at] = events[at - 1];
    }
    events[at] = added;
}

void weir_window_content_show(weir_window_content *content, size_t start, size_t end)
{
    weir_window_event **events = content->events.items;
    for (size_t i = start; i < end; i++) set_shown(content, events[i], true);
    for (size_t i = 0; i < start; i++) {
        set_shown(content, events[i], false);
        for (size_t k = 0; k < events[i]->count * 3; k++) {
            weir_release(content->dictionary, events[i]->quads[k / 3].at[k % 3]);
        }
        content->fact_count -= events[i]->count;
        free(events[i]);
    }
    content->events.count -= start;
    if (start) memmove(events, events + start, content->events.count * sizeof *events);
}

typedef struct {
    weir_arena *arena;
    weir_term_set names;
} graph_list;

static bool list_graph(void *context, const weir_quad *quad)
{
    graph_list *list = context;
    weir_term_set_add(list->arena, &list->names, quad->graph);
    return true;
}

bool weir_window_content_visit(const weir_window_content *content, weir_effort effort,
                               weir_term name, weir_quad hint, weir_graph_visitor visitor)
{
    const weir_draft draft = {.store = content->store, .commit = WEIR_PRESENT};
    graph_list list = {.arena = effort.arena};
    if (!weir_draft_scan(&draft, effort.budget, hint, false, (weir_visitor){list_graph, &list})) {
        return false;
    }
    if (list.names.terms.count == 0) {
        weir_term_set_add(effort.arena, &list.names, weir_term_integer(0));
    }
    WEIR_EACH (part, &list.names.terms) {
        weir_stored_view graph = weir_draft_view(&draft, *part);
        if (!visitor.visit(visitor.context, name, &graph.view)) return false;
    }
    return true;
}

void weir_window_content_save(const weir_window_content *content, weir_buffer *out)
{
    weir_encode_count(out, content->events.count);
    WEIR_EACH (each, &content->events) {
        weir_window_event *event = *each;
        weir_encode_signed(out, event->time);
        weir_encode_count(out, event->number);
        weir_encode_count(out,
                          (event->is_record ? IS_RECORD : 0) | (event->is_shown ? IS_SHOWN : 0));
        weir_encode_graph(out, &(weir_graph){event->quads, event->count, event->count});
    }
}

void weir_window_content_load(weir_window_content *content, weir_decoder *in)
{
    weir_arena arena = {0};
    for (size_t count = weir_decode_length(in); count > 0 && !in->failed; count--) {
        weir_window_event head = {.time = weir_decode_time(in)};
        head.number = weir_decode_count(in);
        const uint64_t flags = weir_decode_count(in);
        head.is_record = flags & IS_RECORD;
        head.is_shown = flags & IS_SHOWN;
        const weir_graph graph = weir_decode_graph_with(in, &arena, WEIR_SPO);
        weir_window_content_add(content, &head, &graph, false);
        weir_arena_reset(&arena);
    }
    weir_arena_free(&arena);
}
