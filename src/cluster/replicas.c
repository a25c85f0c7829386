#include "cluster/replicas.h"

#include "knowledge/schema.h"
#include "rdf/encoding.h"
#include "rdf/vocabulary.h"

enum { VERSION = 1 };

/* ---- Writing */

typedef struct {
    weir_slice name;
    uint64_t checksum;
} report;

static weir_buffer begin_value(const weir_reporter *self, const weir_stream *stream)
{
    weir_buffer value = {.arena = self->scratch};
    weir_buffer_reserve(&value, 1024);
    weir_encode_count(&value, VERSION);
    weir_encode_count(&value, stream->generation);
    return value;
}

static void send_value(const weir_reporter *self, weir_topic topic, weir_slice name,
                       weir_slice value)
{
    weir_mail_add(self->mail,
                  (weir_letter){.topic = self->node->topics[topic],
                                .partition = self->partition,
                                .key = name,
                                .value = value.length < WEIR_RECORD_MAX ? value : (weir_slice){0}});
}

/* `triples` is empty if the twin is gone. */
static void report_classes(const weir_reporter *self, const weir_stream *stream, weir_slice name,
                           weir_slice triples)
{
    const weir_graph all = weir_decode_graph(&(weir_decoder){.rest = triples}, self->scratch);
    weir_graph kept = {0};
    WEIR_EACH (quad, &all) {
        if (!quad->object || !weir_term_is(quad->subject, WEIR_IRI) ||
            !(weir_term_equal(quad->predicate, weir_vocabulary->type) || weir_is_axiom(quad))) {
            continue;
        }
        WEIR_ARENA_PUSH(self->scratch, &kept,
                        weir_triple(quad->subject, quad->predicate, quad->object));
    }
    weir_buffer value = begin_value(self, stream);
    weir_encode_graph(&value, &kept);
    const uint64_t checksum = weir_checksum(weir_buffer_slice(&value), 0);
    report *last = weir_table_find_named(self->reported, name);
    if (!last || last->checksum != checksum) {
        send_value(self, WEIR_CLASSES_TOPIC, name,
                   kept.count ? weir_buffer_slice(&value) : (weir_slice){0});
    }
    if (triples.length) {
        if (!last) last = weir_table_open_named(self->reported, name, sizeof *last);
        last->checksum = checksum;
    } else if (last) {
        weir_table_remove_named(self->reported, last);
        free(last);
    }
}

void weir_replicas_report(const weir_reporter *reporter, const weir_stream *stream, weir_slice key)
{
    weir_buffer name = {.arena = reporter->scratch};
    weir_put(&name, stream->name);
    weir_put_char(&name, '/');
    weir_put(&name, key);
    weir_buffer value = begin_value(reporter, stream);
    const size_t start = value.length;
    const bool exists = weir_twins_export(&stream->state->twins, key, &value);
    send_value(reporter, WEIR_TWINS_TOPIC, weir_buffer_slice(&name),
               exists ? weir_buffer_slice(&value) : (weir_slice){0});
    report_classes(reporter, stream, weir_buffer_slice(&name),
                   weir_slice_after(weir_buffer_slice(&value), start));
    weir_arena_reset(reporter->scratch);
}

/* ---- Reading */

/* What a stream had before it was last defined is passed over. */
static weir_status take(void *context, const rd_kafka_message_t *record, weir_error *error)
{
    const weir_replicas *replicas = context;
    weir_slice key = {record->key, record->key_len};
    const weir_slice name = weir_slice_split(&key, '/');
    weir_decoder in = {.rest = {record->payload, record->len}};
    const uint64_t version = weir_decode_count(&in);
    const uint64_t generation = weir_decode_count(&in);
    if (!key.length || (record->payload && (in.failed || version != VERSION))) return WEIR_OK;
    weir_engine *engine;
    for (size_t i = 0; (engine = replicas->engine_at(replicas->context, i)); i++) {
        if (generation > engine->catalog.generation) {
            WEIR_TRY(replicas->is_ahead(replicas->context, error));
        }
        weir_stream *stream = weir_catalog_find(&engine->catalog, name);
        if (!weir_stream_spec_of(stream) || engine->share.index == (uint32_t)record->partition) {
            continue;
        }
        if (!record->payload) {
            weir_twins_delete(&stream->state->twins, key);
        } else if (generation == stream->generation) {
            weir_twins_import(&stream->state->twins, key, in.rest);
        }
    }
    return WEIR_OK;
}

static void drop_replicas(weir_engine *engine)
{
    weir_arena arena = {0};
    size_t cursor = 0;
    for (weir_stream *stream; (stream = weir_table_next(&engine->catalog.by_name, &cursor));) {
        if (!weir_stream_spec_of(stream)) continue;
        weir_slices keys = {0};
        size_t place = 0;
        for (weir_slice key; (key = weir_twins_next(&stream->state->twins, &place)).length;) {
            if (!weir_share_has(engine->share, key)) WEIR_ARENA_PUSH(&arena, &keys, key);
        }
        WEIR_EACH (key, &keys) weir_twins_delete(&stream->state->twins, *key);
    }
    weir_arena_free(&arena);
}

void weir_replicas_drop(const weir_replicas *replicas)
{
    weir_engine *engine;
    for (size_t i = 0; (engine = replicas->engine_at(replicas->context, i)); i++) {
        drop_replicas(engine);
    }
}

weir_status weir_replicas_open(weir_replicas *replicas, weir_topic which, weir_courier *reader,
                               weir_courier *plain, weir_error *error)
{
    const weir_slice topic = reader->node->topics[which];
    const uint32_t count = reader->node->spec->partition_count;
    weir_replicas_close(replicas);
    replicas->topic = which;
    replicas->extents = weir_allocate_zeroed(count, sizeof *replicas->extents);
    for (uint32_t i = 0; i < count; i++) {
        WEIR_TRY(weir_courier_measure(plain, topic, i, &replicas->extents[i], error));
    }
    replicas->drain = (weir_drain){reader,
                                   rd_kafka_queue_new(reader->handle),
                                   weir_allocate_zeroed(count, sizeof(weir_tap)),
                                   count,
                                   take,
                                   replicas};
    for (uint32_t i = 0; i < count; i++) {
        weir_tap_open(&replicas->drain.taps[i], reader, topic, i, replicas->extents[i].oldest,
                      replicas->drain.queue);
    }
    return WEIR_OK;
}

void weir_replicas_close(weir_replicas *replicas)
{
    for (size_t i = 0; i < replicas->drain.count; i++) weir_tap_shut(&replicas->drain.taps[i]);
    if (replicas->drain.queue) rd_kafka_queue_destroy(replicas->drain.queue);
    free(replicas->drain.taps);
    free(replicas->extents);
    replicas->drain = (weir_drain){0};
    replicas->extents = NULL;
}

bool weir_replicas_are_loaded(const weir_replicas *replicas)
{
    for (size_t i = 0; i < replicas->drain.count; i++) {
        if (replicas->drain.taps[i].position < replicas->extents[i].end) return false;
    }
    return replicas->drain.count > 0;
}
