#include "cluster/cluster.h"

#include <unistd.h>

#include "cluster/control.h"
#include "cluster/fitness.h"
#include "cluster/porter.h"
#include "cluster/replicas.h"
#include "cluster/sequencer.h"
#include "cluster/sorting.h"
#include "cluster/topics.h"

enum { LOAD_SIZE_MAX = 64 << 20 };

struct weir_cluster {
    weir_member node;
    weir_arena arena;
    weir_store *store;
    weir_courier plain, reader;
    weir_control control;
    weir_replicas replicas;
    weir_bell control_bell, replica_bell;
    weir_error failure; /* Why it cannot go on, if it cannot. */
    weir_time catch_up_after;
    uint64_t last_rank;
    struct event_base *loop;
    weir_cluster_handlers handlers;
    weir_porter *porter;
    weir_worker *worker;
    weir_shelf *shelf;
};

/* ---- Decrees */

/* Applies those that have been read, up to the one at `last`, whose verdict it gives. */
static weir_status obey(weir_cluster *self, int64_t last, weir_error *verdict)
{
    weir_engine *engine = self->store->engine;
    weir_ruling ruling = {0};
    while (self->failure.status == WEIR_OK && (int64_t)engine->catalog.generation < last) {
        const weir_decree *next =
            weir_control_next(&self->control, (int64_t)engine->catalog.generation);
        if (!next) weir_control_forget(&self->control);
        if (!next || weir_decree_apply(next, engine, self->node.clock(), &ruling, &self->failure) !=
                         WEIR_OK) {
            break;
        }
        if (ruling.touches_inputs && self->loop) {
            self->handlers.shelf.turns_over(self->handlers.shelf.context);
        }
    }
    *verdict = self->failure.status == WEIR_OK ? ruling.verdict : self->failure;
    return verdict->status;
}

static weir_status note_reading(weir_cluster *self, weir_status status, const weir_error *error)
{
    if (status != WEIR_OK && status != WEIR_IO_FAILED) self->failure = *error;
    return status;
}

static weir_status catch_up(void *context, weir_error *error)
{
    weir_cluster *self = context;
    WEIR_TRY(note_reading(self, weir_control_catch_up(&self->control, &self->plain, error), error));
    obey(self, INT64_MAX, &(weir_error){0});
    return WEIR_OK;
}

static bool serve_control(void *context)
{
    weir_cluster *self = context;
    weir_error error;
    bool is_empty = true;
    note_reading(self, weir_drain_some(&self->control.drain, &is_empty, &error), &error);
    obey(self, INT64_MAX, &error);
    return is_empty;
}

static bool starts_alike(const weir_engine *engine, const weir_entry *entry)
{
    return engine->broker &&
           memcmp(&engine->limits, &entry->start.limits, sizeof engine->limits) == 0 &&
           weir_slice_equal(engine->name ? weir_node_text(engine->name) : (weir_slice){0},
                            entry->start.name);
}

/* What would fail or change nothing is not sent. Its error then has its position, too. */
static weir_status check_decree(weir_cluster *self, weir_entry *entry, bool *changes,
                                weir_error *error)
{
    const weir_engine *engine = self->store->engine;
    switch (entry->kind) {
    case WEIR_ENTRY_START: *changes = !starts_alike(engine, entry); break;
    case WEIR_ENTRY_KNOWLEDGE:
        *changes = !weir_slice_equal(entry->knowledge, weir_buffer_slice(&engine->knowledge));
        break;
    case WEIR_ENTRY_CONTEXTS:
        *changes = entry->contexts.documents.count || engine->contexts.documents.count;
        break;
    case WEIR_ENTRY_REMOVE:
    case WEIR_ENTRY_CHANGE: *changes = true; break;
    case WEIR_ENTRY_DEFINE:
        WEIR_TRY(weir_define_check(&engine->catalog, &entry->define, changes, error));
        return weir_check_fit_for_cluster(&engine->catalog, &entry->define, error);
    default: *changes = false; break; /* Each partition keeps its own time. */
    }
    return WEIR_OK;
}

static weir_status decree(weir_cluster *self, weir_entry *entry, weir_error *error)
{
    bool changes = false;
    int64_t position;
    WEIR_TRY(check_decree(self, entry, &changes, error));
    if (!changes) return WEIR_OK;
    WEIR_TRY(weir_cluster_check(self, error));
    if (entry->kind == WEIR_ENTRY_DEFINE) {
        WEIR_TRY(weir_topics_make_inputs(&self->plain, &entry->define.definitions, error));
    }
    weir_status status =
        weir_control_propose(&self->plain, &self->store->engine->catalog, entry, &position, error);
    if (status == WEIR_OK) {
        status = note_reading(
            self,
            weir_drain_to(&self->control.drain, position, weir_member_patience(&self->node), error),
            error);
    }
    if (status == WEIR_OK) return obey(self, position, error);
    weir_error_prefix(error, "the change may or may not have been made");
    return status;
}

/* ---- Publishing */

static weir_status make_stream(weir_cluster *self, weir_slice name, weir_error *error)
{
    weir_entry entry = {.kind = WEIR_ENTRY_DEFINE};
    weir_definition *definition;
    WEIR_TRY(weir_definition_plain_stream(name, &definition, error));
    WEIR_PUSH(&entry.define.definitions, definition);
    return weir_store_apply(self->store, &entry, NULL, error);
}

static weir_status publish(weir_cluster *self, weir_entry *entry, weir_receipt *receipt,
                           weir_error *error)
{
    weir_engine *engine = self->store->engine;
    weir_mail *mail = weir_porter_mail(self->porter);
    WEIR_TRY(weir_cluster_check(self, error));
    if (mail->size > LOAD_SIZE_MAX) {
        return weir_fail(error, WEIR_IO_FAILED, "Kafka is not keeping up; try again shortly");
    }
    if (entry->publish.may_create && !weir_catalog_find(&engine->catalog, entry->publish.stream)) {
        WEIR_TRY(make_stream(self, entry->publish.stream, error));
    }
    weir_arena arena = {0};
    weir_letters errands = {0};
    weir_buffer item = {.arena = &arena};
    const weir_status status = weir_sort_message(engine, entry, &arena, &errands, receipt, error);
    const weir_slice topic = weir_stream_topic(&arena, &self->node, entry->publish.stream);
    for (size_t i = 0; status == WEIR_OK && i < errands.count; i++) {
        errands.items[i].topic = topic;
        self->last_rank = weir_rank_after(self->last_rank, entry->clock);
        item.length = 0;
        weir_encode_count(&item, self->last_rank);
        weir_put(&item, errands.items[i].value);
        weir_mail_pack(mail, &errands.items[i], WEIR_ITEM_EVENT, weir_buffer_slice(&item));
    }
    weir_arena_free(&arena);
    return status;
}

static weir_status apply(void *context, weir_entry *entry, weir_receipt *receipt, weir_error *error)
{
    if (entry->kind == WEIR_ENTRY_PUBLISH) return publish(context, entry, receipt, error);
    if (entry->kind ==
        WEIR_ENTRY_TICK) { /* It has no key to judge, and only drops what prompts that. */
        return weir_engine_step(((weir_cluster *)context)->store->engine, entry, &(weir_sink){0},
                                NULL, error);
    }
    const weir_status status = decree(context, entry, error);
    if (entry->kind == WEIR_ENTRY_DEFINE) weir_definitions_free(&entry->define.definitions);
    return status;
}

uint64_t weir_cluster_ask(weir_cluster *cluster, weir_perusal *perusal, weir_slice watcher)
{
    const weir_stream *stream =
        weir_catalog_find_id(&cluster->store->engine->catalog, perusal->stream);
    const uint32_t count = cluster->node.spec->partition_count;
    const bool has_one_place = stream && stream->monitor && stream->monitor->spec->near;
    uint64_t number;
    arc4random_buf(&number, sizeof number);
    number |= WEIR_WATCHER_TRACK;
    weir_buffer question = {0};
    weir_encode_count(&question, cluster->store->engine->catalog.generation);
    weir_encode_word(&question, number);
    weir_encode_count(&question, perusal->stream);
    weir_encode_bytes(&question, watcher);
    for (uint32_t i = 0; i < count; i++) {
        if (has_one_place && i != weir_share_of(watcher, count)) continue;
        const weir_letter address = {.topic = cluster->node.topics[WEIR_EXCHANGE_TOPIC],
                                     .partition = i};
        weir_mail_pack(weir_porter_mail(cluster->porter), &address, WEIR_ITEM_QUESTION,
                       weir_buffer_slice(&question));
        perusal->marks.items[i].is_asked = true;
    }
    weir_buffer_free(&question);
    return number;
}

/* ---- Twins */

static weir_engine *engine_at(void *context, size_t index)
{
    return index ? NULL : ((weir_cluster *)context)->store->engine;
}

/* After a failure, the next request opens it again. */
static bool serve_replicas(void *context)
{
    weir_cluster *self = context;
    bool is_empty = true;
    if (weir_drain_some(&self->replicas.drain, &is_empty, &(weir_error){0}) == WEIR_OK) {
        return is_empty;
    }
    weir_bell_remove(&self->replica_bell);
    weir_replicas_close(&self->replicas);
    return true;
}

weir_status weir_cluster_view_twins(weir_cluster *cluster, weir_error *error)
{
    if (!cluster->replicas.drain.queue) {
        WEIR_TRY(weir_cluster_check(cluster, error));
        WEIR_TRY(weir_replicas_open(&cluster->replicas, WEIR_TWINS_TOPIC, &cluster->reader,
                                    &cluster->plain, error));
        weir_replicas_drop(&cluster->replicas);
        cluster->replica_bell = (weir_bell){
            .queue = cluster->replicas.drain.queue, .serve = serve_replicas, .context = cluster};
        weir_bell_hang(&cluster->replica_bell, cluster->loop);
        const weir_time deadline = weir_steady_clock() + WEIR_SECOND;
        while (cluster->replicas.drain.queue && !weir_replicas_are_loaded(&cluster->replicas) &&
               weir_steady_clock() < deadline) {
            if (serve_replicas(cluster)) usleep(5000);
        }
    }
    if (weir_replicas_are_loaded(&cluster->replicas)) return WEIR_OK;
    return weir_fail(error, WEIR_IO_FAILED,
                     "this node is still loading the twins; try again shortly");
}

/* ---- Opening and closing */

static weir_status load(weir_cluster *self, const weir_limits *limits, weir_error *error)
{
    WEIR_TRY(weir_courier_open_plain(&self->plain, &self->node, error));
    WEIR_TRY(weir_topics_make_own(&self->plain, limits, error));
    WEIR_TRY(weir_courier_open_reader(&self->reader, &self->node, "250", error));
    weir_control_open(&self->control, &self->reader);
    WEIR_TRY(weir_control_catch_up(&self->control, &self->plain, error));
    weir_engine *engine;
    const weir_status status = weir_control_build(&self->control, &engine, error);
    const uint32_t count = self->node.spec->partition_count;
    engine->share = (weir_share){count, count};
    self->store = weir_store_front(
        &(weir_store_options){.new_broker = self->node.id, .apply = apply, .context = self},
        engine);
    weir_control_forget(&self->control);
    self->control.ignores_revoking = true;
    return status;
}

weir_status weir_cluster_open(const weir_cluster_spec *spec, const weir_limits *limits,
                              const weir_prefixes *prefixes, weir_time (*clock)(void),
                              weir_cluster **cluster, weir_error *error)
{
    weir_cluster *self = WEIR_NEW(weir_cluster);
    self->node = (weir_member){.spec = spec, .prefixes = prefixes, .clock = clock};
    self->replicas = (weir_replicas){.engine_at = engine_at, .is_ahead = catch_up, .context = self};
    arc4random_buf(&self->node.id, sizeof self->node.id);
    weir_topics_name(&self->node, &self->arena);
    const weir_status status = load(self, limits, error);
    if (status != WEIR_OK) weir_cluster_close(self);
    *cluster = status == WEIR_OK ? self : NULL;
    return status;
}

void weir_cluster_close(weir_cluster *cluster)
{
    if (!cluster) return;
    weir_replicas_close(&cluster->replicas);
    weir_control_close(&cluster->control);
    weir_courier_close(&cluster->reader);
    weir_courier_close(&cluster->plain);
    weir_store_close(cluster->store);
    weir_arena_free(&cluster->arena);
    free(cluster);
}

weir_status weir_cluster_attach(weir_cluster *cluster, struct event_base *loop,
                                weir_cluster_handlers handlers, weir_error *error)
{
    cluster->loop = loop;
    cluster->handlers = handlers;
    cluster->control_bell = (weir_bell){
        .queue = cluster->control.drain.queue, .serve = serve_control, .context = cluster};
    weir_bell_hang(&cluster->control_bell, loop);
    cluster->shelf = weir_shelf_create(&cluster->node, loop, handlers.shelf);
    WEIR_TRY(weir_porter_start(&cluster->node, loop, handlers.settled, handlers.shelf.context,
                               &cluster->porter, error));
    return weir_worker_start(&cluster->node, &cluster->worker, error);
}

void weir_cluster_detach(weir_cluster *cluster)
{
    cluster->node.is_stopping = true;
    weir_porter_stop(cluster->porter);
    weir_worker_stop(cluster->worker);
    weir_shelf_destroy(cluster->shelf);
    weir_bell_remove(&cluster->replica_bell);
    weir_bell_remove(&cluster->control_bell);
    cluster->porter = NULL;
    cluster->loop = NULL;
}

/* ---- The rest */

weir_status weir_cluster_tick(weir_cluster *cluster, weir_error *error)
{
    weir_shelf_tick(cluster->shelf);
    rd_kafka_poll(cluster->plain.handle, 0);
    serve_control(cluster);
    *error = cluster->failure;
    return error->status;
}

weir_status weir_cluster_check(weir_cluster *cluster, weir_error *error)
{
    return cluster->porter ? weir_porter_check(cluster->porter, error) : WEIR_OK;
}

/* It holds up the loop, so it does not wait long, nor try again soon after a failure. */
void weir_cluster_catch_up(weir_cluster *cluster)
{
    weir_error error;
    if (weir_steady_clock() < cluster->catch_up_after ||
        weir_cluster_check(cluster, &error) != WEIR_OK) {
        return;
    }
    cluster->plain.patience = WEIR_SECOND;
    if (catch_up(cluster, &error) != WEIR_OK) {
        cluster->catch_up_after = weir_steady_clock() + weir_member_patience(&cluster->node);
    }
    cluster->plain.patience = weir_member_patience(&cluster->node);
}

bool weir_cluster_is_loaded(weir_cluster *cluster)
{
    return weir_porter_mail(cluster->porter)->size > 0;
}

bool weir_cluster_send(weir_cluster *cluster)
{
    return weir_porter_send(cluster->porter);
}

weir_store *weir_cluster_store(const weir_cluster *cluster)
{
    return cluster->store;
}

const weir_member *weir_cluster_node(const weir_cluster *cluster)
{
    return &cluster->node;
}

weir_shelf *weir_cluster_shelf(const weir_cluster *cluster)
{
    return cluster->shelf;
}

weir_worker *weir_cluster_worker(const weir_cluster *cluster)
{
    return cluster->worker;
}
