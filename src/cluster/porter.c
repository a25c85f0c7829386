#include "cluster/porter.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <time.h>

typedef enum { IDLE, LOADED, SETTLED } phase;

struct weir_porter {
    const weir_member *node;
    void (*settled)(void *context, const weir_error *fault);
    void *context;
    weir_mail filling;
    weir_bell bell;
    pthread_t thread;
    weir_courier producer; /* The thread's. */

    pthread_mutex_t mutex; /* For the rest. */
    pthread_cond_t has_work;
    phase phase;
    weir_mail load; /* The thread's while it is LOADED. */
    weir_error outcome, fault;
};

/* ---- On its own thread */

static void note_fault(weir_porter *self, weir_status status, const weir_error *error)
{
    pthread_mutex_lock(&self->mutex);
    if (status != self->fault.status && !self->node->is_stopping) {
        fprintf(stderr, "weir: %s%s\n",
                status == WEIR_OK ? "publishing works again" : "publishers are refused: ",
                status == WEIR_OK ? "" : error->message);
    }
    self->fault = status == WEIR_OK ? (weir_error){0} : *error;
    pthread_mutex_unlock(&self->mutex);
}

static void carry(weir_porter *self)
{
    weir_error error = self->fault; /* Only this thread changes it. */
    if (error.status == WEIR_OK && self->load.size) {
        error.status = weir_mail_commit(&self->load, &self->producer, NULL, NULL, &error);
        note_fault(self, error.status, &error);
    }
    weir_mail_free(&self->load);
    pthread_mutex_lock(&self->mutex);
    self->outcome = error;
    self->phase = SETTLED;
    pthread_mutex_unlock(&self->mutex);
    eventfd_write(self->bell.signal, 1);
}

static void probe(weir_porter *self)
{
    weir_error error;
    weir_status status = WEIR_OK;
    if (self->fault.status != WEIR_OK) {
        weir_courier_close(&self->producer);
        status = weir_mail_connect(&self->producer, self->node, "publish",
                                   self->node->spec->kafka->timeout, &error);
    }
    if (status == WEIR_OK) {
        status = weir_courier_locate(&self->producer, self->node->topics[WEIR_CONTROL_TOPIC], 0,
                                     RD_KAFKA_OFFSET_END, &(int64_t){0}, &error);
    }
    note_fault(self, status, &error);
}

/* A load that is refused shows nothing about Kafka, and so must not put off the next probe. */
static void *run(void *context)
{
    weir_porter *self = context;
    for (struct timespec until = {0};;) {
        pthread_mutex_lock(&self->mutex);
        if (self->phase != LOADED && !self->node->is_stopping) {
            pthread_cond_clockwait(&self->has_work, &self->mutex, CLOCK_MONOTONIC, &until);
        }
        const bool is_loaded = self->phase == LOADED;
        pthread_mutex_unlock(&self->mutex);
        if (!is_loaded && self->node->is_stopping) return NULL;
        if (is_loaded) carry(self);
        if (is_loaded && self->fault.status != WEIR_OK) continue;
        if (!is_loaded) probe(self);
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec++;
    }
}

/* ---- On the loop's */

static bool on_settled(void *context)
{
    weir_porter *self = context;
    pthread_mutex_lock(&self->mutex);
    const bool has_settled = self->phase == SETTLED;
    const weir_error outcome = self->outcome;
    if (has_settled) self->phase = IDLE;
    pthread_mutex_unlock(&self->mutex);
    if (has_settled) self->settled(self->context, outcome.status == WEIR_OK ? NULL : &outcome);
    return true;
}

static void destroy(weir_porter *self)
{
    weir_courier_close(&self->producer);
    weir_bell_remove(&self->bell);
    weir_mail_free(&self->filling);
    pthread_cond_destroy(&self->has_work);
    pthread_mutex_destroy(&self->mutex);
    free(self);
}

weir_status weir_porter_start(const weir_member *node, struct event_base *loop,
                              void (*settled)(void *context, const weir_error *fault),
                              void *context, weir_porter **porter, weir_error *error)
{
    weir_porter *self = WEIR_NEW(weir_porter);
    *self = (weir_porter){.node = node,
                          .settled = settled,
                          .context = context,
                          .bell = {.serve = on_settled, .context = self},
                          .mutex = PTHREAD_MUTEX_INITIALIZER,
                          .has_work = PTHREAD_COND_INITIALIZER};
    weir_bell_hang(&self->bell, loop);
    weir_status status =
        weir_mail_connect(&self->producer, node, "publish", node->spec->kafka->timeout, error);
    if (status == WEIR_OK && pthread_create(&self->thread, NULL, run, self) != 0) {
        status = weir_fail(error, WEIR_IO_FAILED, "cannot start a thread");
    }
    *porter = status == WEIR_OK ? self : NULL;
    if (status != WEIR_OK) destroy(self);
    return status;
}

void weir_porter_stop(weir_porter *porter)
{
    if (!porter) return;
    pthread_mutex_lock(&porter->mutex);
    pthread_cond_signal(&porter->has_work);
    pthread_mutex_unlock(&porter->mutex);
    pthread_join(porter->thread, NULL);
    destroy(porter);
}

weir_status weir_porter_check(weir_porter *porter, weir_error *error)
{
    pthread_mutex_lock(&porter->mutex);
    const weir_status status = porter->fault.status;
    if (status != WEIR_OK) *error = porter->fault;
    pthread_mutex_unlock(&porter->mutex);
    return status;
}

weir_mail *weir_porter_mail(weir_porter *porter)
{
    return &porter->filling;
}

bool weir_porter_send(weir_porter *porter)
{
    pthread_mutex_lock(&porter->mutex);
    const bool is_idle = porter->phase == IDLE;
    if (is_idle) {
        porter->load = porter->filling;
        porter->filling = (weir_mail){0};
        porter->phase = LOADED;
        pthread_cond_signal(&porter->has_work);
    }
    pthread_mutex_unlock(&porter->mutex);
    return is_idle;
}
