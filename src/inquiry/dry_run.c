/* What a subscription would have sent lately, by the present knowledge. */
#include "engine/advice.h"
#include "engine/plan.h"
#include "inquiry/history.h"
#include "inquiry/rehearsal.h"
#include "syntax/json.h"

enum { SHOWN_MAX = 10, LOG_BYTES_MIN = 16 << 20 };

typedef struct {
    const weir_inquiry *inquiry;
    weir_rehearsal rehearsal;
    const weir_stream *subscription;
    uint64_t event_count, sent_count;
    weir_buffer last[SHOWN_MAX]; /* A ring. */
} trial;

static void record(void *context, const weir_entry *entry)
{
    trial *self = context;
    for (size_t i = 0; entry->kind == WEIR_ENTRY_EVENT && i < entry->logged.streams.count; i++) {
        if (entry->logged.streams.items[i] != self->subscription->id) continue;
        const weir_event event = weir_entry_event_on(entry, i);
        for (size_t k = 0; k < weir_event_span(&event); k++) {
            const weir_event one = weir_event_part(&self->rehearsal.engine->scratch, &event, k);
            weir_buffer *line = &self->last[self->sent_count++ % SHOWN_MAX];
            line->length = 0;
            weir_inquiry_put_event(self->inquiry, line, self->subscription->name, &one);
        }
    }
}

static weir_status take(void *context, weir_entry *entry, __attribute__((unused)) weir_error *error)
{
    trial *self = context;
    self->event_count += weir_rehearsal_take(&self->rehearsal, self->inquiry->store->engine, entry);
    return WEIR_OK;
}

static uint64_t first_segment(const weir_log *log)
{
    const weir_segment *first = weir_log_last(log);
    for (uint64_t size = first->size; size < LOG_BYTES_MIN && first > log->segments.items;) {
        size += (--first)->size;
    }
    return first->number;
}

static weir_status run(trial *self, weir_proposal *proposal)
{
    const weir_inquiry *inquiry = self->inquiry;
    const weir_slice name =
        weir_arena_copy(inquiry->arena, proposal->defining.definitions.items[0]->name);
    weir_stream *namesake = weir_catalog_find(&inquiry->store->engine->catalog, name);
    if (namesake) namesake->is_from_config = false;
    WEIR_TRY(weir_define_check(&inquiry->store->engine->catalog, &proposal->defining, &(bool){0},
                               inquiry->error));
    const weir_definition *definition = proposal->defining.definitions.items[0];
    /* What it reads must be there, even if nothing else reads that. */
    WEIR_EACH (source, &definition->from) {
        weir_stream *read = weir_catalog_find(&inquiry->store->engine->catalog, source->name);
        if (read) read->reader_count++;
    }
    WEIR_TRY(weir_rehearsal_start(&self->rehearsal, inquiry, proposal, true));
    WEIR_TRY(weir_rehearsal_adopt(&self->rehearsal, proposal, inquiry->error));
    const weir_catalog *catalog = &self->rehearsal.engine->catalog;
    self->subscription = weir_catalog_find(catalog, name);
    WEIR_TRY(weir_history_scan(inquiry->store, weir_rehearsal_kinds(proposal),
                               (weir_replay){first_segment(&inquiry->store->log), take, self},
                               inquiry->error));
    weir_rehearsal_advance(&self->rehearsal, proposal->now);

    weir_buffer *out = inquiry->out;
    weir_put_char(out, '{');
    weir_put_json_text_field(out, "name", name);
    weir_put_plan(out, inquiry->arena, catalog, self->subscription, true);
    weir_put_json_count_field(out, "tried", self->event_count);
    weir_put_text(out, ",\"last\":[");
    for (uint64_t i = self->sent_count > SHOWN_MAX ? self->sent_count - SHOWN_MAX : 0;
         i < self->sent_count; i++) {
        weir_put_json_comma(out);
        weir_put(out, weir_buffer_slice(&self->last[i % SHOWN_MAX]));
    }
    weir_put_text(out, "]}");
    return WEIR_OK;
}

weir_status weir_dry_run(const weir_inquiry *inquiry, weir_proposal *proposal)
{
    trial self = {.inquiry = inquiry, .rehearsal = {.sink = {.record = record, .context = &self}}};
    proposal->uses_present_knowledge = true;
    const weir_status status = run(&self, proposal);
    weir_rehearsal_free(&self.rehearsal);
    for (size_t i = 0; i < SHOWN_MAX; i++) weir_buffer_free(&self.last[i]);
    return status;
}
