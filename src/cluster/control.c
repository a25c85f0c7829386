#include "cluster/control.h"

#include "cluster/topics.h"

enum { DECREES_TO_A_CHECKPOINT = 1000, BYTES_TO_A_CHECKPOINT = 1 << 20 };

/* ---- Reading */

static void revoke_read(weir_control *control, uint64_t number)
{
    WEIR_EACH (each, &control->decrees) {
        if (each->document.number != number) continue;
        weir_buffer_free(&each->document.bytes);
        const size_t after = --control->decrees.count - (size_t)(each - control->decrees.items);
        memmove(each, each + 1, after * sizeof *each);
        return;
    }
}

static weir_status take(void *context, const rd_kafka_message_t *record, weir_error *error)
{
    weir_control *control = context;
    weir_decree decree = {0};
    if (control->next_offset && control->next_offset++ != record->offset) {
        return weir_fail(error, WEIR_GONE,
                         "this node has been cut off for so long that it has missed changes");
    }
    const uint64_t revoked = weir_record_revokes(record);
    if (revoked && !control->ignores_revoking) revoke_read(control, revoked);
    WEIR_TRY(weir_documents_take(&control->unfinished, record, &decree.document, error));
    if (!decree.document.number) return WEIR_OK;
    weir_decoder in = {.rest = weir_buffer_slice(&decree.document.bytes)};
    decree.sums_up_to = (int64_t)weir_decode_count(&in);
    if (!decree.sums_up_to) decree.cut = weir_decode_bytes(&in);
    decree.content = in.rest;
    WEIR_PUSH(&control->decrees, decree);
    return WEIR_OK;
}

void weir_control_open(weir_control *control, weir_courier *reader)
{
    control->drain =
        (weir_drain){reader, rd_kafka_queue_new(reader->handle), &control->tap, 1, take, control};
}

void weir_control_forget(weir_control *control)
{
    WEIR_EACH (each, &control->decrees) weir_buffer_free(&each->document.bytes);
    control->decrees.count = 0;
}

void weir_control_close(weir_control *control)
{
    weir_tap_shut(&control->tap);
    if (control->drain.queue) rd_kafka_queue_destroy(control->drain.queue);
    weir_control_forget(control);
    free(control->decrees.items);
    weir_documents_free(&control->unfinished);
    *control = (weir_control){0};
}

weir_status weir_control_catch_up(weir_control *control, weir_courier *plain, weir_error *error)
{
    const weir_slice topic = plain->node->topics[WEIR_CONTROL_TOPIC];
    int64_t offset;
    if (!control->tap.topic) {
        WEIR_TRY(weir_courier_locate(plain, topic, 0, RD_KAFKA_OFFSET_BEGINNING, &offset, error));
        weir_tap_open(&control->tap, control->drain.reader, topic, 0, offset, control->drain.queue);
    }
    WEIR_TRY(weir_courier_locate(plain, topic, 0, RD_KAFKA_OFFSET_END, &offset, error));
    WEIR_TRY(weir_drain_to(&control->drain, offset, plain->patience, error));
    control->next_offset = control->tap.position;
    return WEIR_OK;
}

const weir_decree *weir_control_next(const weir_control *control, int64_t position)
{
    WEIR_BISECT(place, &control->decrees,
                control->decrees.items[place].document.end_offset <= position);
    while (place < control->decrees.count && control->decrees.items[place].sums_up_to) place++;
    return place < control->decrees.count ? &control->decrees.items[place] : NULL;
}

const weir_decree *weir_control_checkpoint(const weir_control *control)
{
    const weir_decree *last = NULL;
    WEIR_EACH (each, &control->decrees) {
        if (each->sums_up_to > (last ? last->sums_up_to : 0)) last = each;
    }
    return last;
}

/* ---- Applying */

static bool is_decreed(weir_entry_kind kind)
{
    return kind == WEIR_ENTRY_START || kind == WEIR_ENTRY_DEFINE || kind == WEIR_ENTRY_REMOVE ||
           kind == WEIR_ENTRY_KNOWLEDGE || kind == WEIR_ENTRY_CONTEXTS || kind == WEIR_ENTRY_CHANGE;
}

static weir_ruling foresee(const weir_catalog *catalog, const weir_entry *entry)
{
    const bool defines = entry->kind == WEIR_ENTRY_DEFINE;
    const bool removes = entry->kind == WEIR_ENTRY_REMOVE || (defines && entry->define.is_config);
    weir_ruling ruling = {.rewires = removes, .touches_inputs = removes};
    for (size_t i = 0; defines && i < entry->define.definitions.count; i++) {
        const weir_definition *each = entry->define.definitions.items[i];
        if (weir_definition_need(each) > ruling.need) ruling.need = weir_definition_need(each);
        ruling.rewires |= each->kind != WEIR_SUBSCRIPTION || weir_definition_crosses_keys(each) ||
                          weir_catalog_find(catalog, each->name);
        ruling.adds_monitor |= weir_definition_monitor(each) != NULL;
        ruling.touches_inputs |= each->kind == WEIR_STREAM;
    }
    return ruling;
}

/* Two nodes may at once propose what is fit only by itself. */
static weir_status step(weir_engine *engine, weir_entry *entry, weir_error *error)
{
    if (entry->kind != WEIR_ENTRY_DEFINE ||
        weir_check_fit_for_cluster(&engine->catalog, &entry->define, error) == WEIR_OK) {
        return weir_engine_step(engine, entry, NULL, NULL, error);
    }
    weir_definitions_free(&entry->define.definitions);
    return error->status;
}

weir_status weir_decree_apply(const weir_decree *decree, weir_engine *engine, weir_time clock,
                              weir_ruling *ruling, weir_error *error)
{
    weir_arena arena = {0};
    weir_entry entry;
    *ruling = (weir_ruling){0};
    weir_status status = weir_decode_entry(decree->content, &arena, &entry, error);
    if (status == WEIR_OK && !is_decreed(entry.kind)) {
        status = weir_fail(error, WEIR_DAMAGED, "it is of no known kind");
    }
    if (status == WEIR_OK) {
        /* Of nodes that start a cluster at once, the first names it. */
        if (entry.kind == WEIR_ENTRY_START && engine->broker) entry.start.broker = engine->broker;
        *ruling = foresee(&engine->catalog, &entry);
        entry.clock = clock;
        engine->catalog.generation = (uint64_t)decree->document.end_offset;
        ruling->verdict.status = step(engine, &entry, &ruling->verdict);
    } else {
        weir_error_prefix(error, "this weir cannot read a change that another node has made");
        error->position = WEIR_NOWHERE;
    }
    weir_arena_free(&arena);
    return status;
}

weir_status weir_control_build(const weir_control *control, weir_engine **engine, weir_error *error)
{
    const weir_decree *checkpoint = weir_control_checkpoint(control);
    *engine = weir_engine_create();
    if (checkpoint) WEIR_TRY(weir_engine_load(*engine, checkpoint->content, error));
    for (const weir_decree *next;
         (next = weir_control_next(control, (int64_t)(*engine)->catalog.generation));) {
        WEIR_TRY(weir_decree_apply(next, *engine, 0, &(weir_ruling){0}, error));
    }
    return WEIR_OK;
}

/* ---- Writing */

static weir_status send_document(weir_courier *plain, weir_buffer *bytes, int64_t *position,
                                 weir_error *error)
{
    weir_document sent;
    const weir_status status = weir_document_send(plain, plain->node->topics[WEIR_CONTROL_TOPIC], 0,
                                                  weir_buffer_slice(bytes), &sent, error);
    weir_buffer_free(bytes);
    *position = sent.end_offset;
    return status;
}

static weir_status put_cut(weir_courier *plain, const weir_catalog *catalog, weir_buffer *cut,
                           weir_error *error)
{
    rd_kafka_topic_partition_list_t *ends = rd_kafka_topic_partition_list_new(0);
    size_t cursor = 0;
    for (const weir_stream *each; (each = weir_table_next(&catalog->by_name, &cursor));) {
        if (!weir_definition_has_input(each->definition)) continue;
        rd_kafka_topic_partition_list_add_range(
            ends, weir_stream_topic(cut->arena, plain->node, each->name).data, 0,
            (int32_t)plain->node->spec->partition_count - 1);
    }
    const weir_status status = weir_courier_locate_all(plain, ends, RD_KAFKA_OFFSET_END, error);
    for (int i = 0; i < ends->cnt; i++) {
        if (ends->elems[i].partition == 0) {
            weir_encode_bytes(cut, weir_slice_of(ends->elems[i].topic));
        }
        weir_encode_count(cut, (uint64_t)ends->elems[i].offset);
    }
    rd_kafka_topic_partition_list_destroy(ends);
    return status;
}

weir_status weir_control_propose(weir_courier *plain, const weir_catalog *catalog,
                                 const weir_entry *entry, int64_t *position, weir_error *error)
{
    weir_arena arena = {0};
    weir_buffer cut = {.arena = &arena};
    weir_status status = put_cut(plain, catalog, &cut, error);
    if (status == WEIR_OK) {
        weir_buffer bytes = {0};
        weir_encode_count(&bytes, 0);
        weir_encode_bytes(&bytes, weir_buffer_slice(&cut));
        weir_encode_entry(&bytes, entry);
        status = send_document(plain, &bytes, position, error);
    }
    weir_arena_free(&arena);
    return status;
}

static bool is_checkpoint_due(const weir_control *control, const weir_decree *last)
{
    size_t count = 0;
    size_t size = 0;
    WEIR_EACH (each, &control->decrees) {
        if (each->sums_up_to || (last && each->document.end_offset <= last->sums_up_to)) continue;
        count++;
        size += each->content.length;
    }
    return count >= DECREES_TO_A_CHECKPOINT ||
           size >= BYTES_TO_A_CHECKPOINT + (last ? 2 * last->content.length : 0);
}

static weir_status write_checkpoint(const weir_control *control, weir_courier *plain,
                                    weir_error *error)
{
    weir_engine *engine;
    weir_status status = weir_control_build(control, &engine, error);
    if (status == WEIR_OK) {
        weir_buffer bytes = {0};
        weir_encode_count(&bytes, engine->catalog.generation);
        weir_engine_save(engine, &bytes);
        status = send_document(plain, &bytes, &(int64_t){0}, error);
    }
    weir_engine_destroy(engine);
    return status;
}

weir_status weir_control_compact(const weir_control *control, weir_courier *plain,
                                 int64_t safe_position, weir_error *error)
{
    const weir_decree *last = weir_control_checkpoint(control);
    if (is_checkpoint_due(control, last)) return write_checkpoint(control, plain, error);
    if (!last || safe_position < last->sums_up_to) return WEIR_OK;
    WEIR_EACH (each, &control->decrees) {
        if (each->sums_up_to ? each == last : each->document.end_offset > last->sums_up_to) {
            continue;
        }
        WEIR_TRY(weir_document_revoke(plain, plain->node->topics[WEIR_CONTROL_TOPIC],
                                      &each->document, error));
    }
    return weir_courier_flush(plain, error);
}
