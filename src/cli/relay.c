#include "cli/relay.h"

#include <pthread.h>

/* A batch is small enough to stay in the caches, and large enough to pay for waking a thread. */
enum { BATCH_COUNT = 8, BATCH_SIZE = 384 << 10, CACHE_LINE = 64 };

typedef struct {
    weir_arena arena;
    WEIR_VECTOR(weir_events) messages;
    char apart[CACHE_LINE]; /* So that filling one does not slow the reading of another. */
} batch;

/* A ring: those from `taken_count` up to `sent_count` are the taker's, and the next is being
 * filled. */
struct weir_relay {
    weir_relay_taker *take;
    void *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed; /* Only one of the two ever has reason to wait. */
    uint64_t sent_count, taken_count;
    bool is_stopping;
    batch batches[BATCH_COUNT];
};

static void take_batch(weir_relay *self, const batch *taken)
{
    enum { LOOK_AHEAD = 2, USUAL_SIZE = 2048 };
    for (size_t i = 0; i < taken->messages.count; i++) {
        /* It is in the other processor's cache. A message's events are the last that is made of it.
         */
        if (i + LOOK_AHEAD < taken->messages.count && taken->messages.items[i + LOOK_AHEAD].count) {
            const uintptr_t end = (uintptr_t)(taken->messages.items[i + LOOK_AHEAD].items + 1);
            weir_prefetch((const void *)(end - USUAL_SIZE), USUAL_SIZE);
        }
        WEIR_EACH (event, &taken->messages.items[i]) self->take(self->context, event);
    }
}

static void *take_batches(void *context)
{
    weir_relay *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->is_stopping) {
        if (self->taken_count == self->sent_count) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        const batch *next = &self->batches[self->taken_count % BATCH_COUNT];
        pthread_mutex_unlock(&self->lock);
        take_batch(self, next);
        pthread_mutex_lock(&self->lock);
        const uint64_t left = self->sent_count - ++self->taken_count;
        if (left == 0 || left == BATCH_COUNT / 2) pthread_cond_signal(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

weir_relay *weir_relay_start(weir_relay_taker *take, void *context)
{
    weir_relay *self = WEIR_NEW(weir_relay);
    *self = (weir_relay){.take = take,
                         .context = context,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&self->thread, NULL, take_batches, self) == 0) return self;
    free(self);
    return NULL;
}

static batch *open_batch(weir_relay *self)
{
    return &self->batches[self->sent_count % BATCH_COUNT];
}

weir_arena *weir_relay_arena(weir_relay *relay)
{
    return &open_batch(relay)->arena;
}

static void wait_until_behind(weir_relay *self, uint64_t batch_count)
{
    while (self->sent_count - self->taken_count > batch_count) {
        pthread_cond_wait(&self->changed, &self->lock);
    }
}

void weir_relay_add(weir_relay *relay, weir_events events)
{
    batch *open = open_batch(relay);
    WEIR_PUSH(&open->messages, events);
    const size_t size = weir_arena_size(&open->arena) - open->arena.room;
    if (size < BATCH_SIZE) return;
    pthread_mutex_lock(&relay->lock);
    relay->sent_count++;
    pthread_cond_signal(&relay->changed);
    if (size > BATCH_COUNT * (size_t)BATCH_SIZE) { /* Or whole files could pile up. */
        wait_until_behind(relay, 0);
        weir_arena_reset(&open->arena);
    } else if (relay->sent_count - relay->taken_count == BATCH_COUNT) {
        wait_until_behind(relay, BATCH_COUNT / 2);
    }
    pthread_mutex_unlock(&relay->lock);
    open = open_batch(relay);
    open->messages.count = 0;
    weir_arena_reset(&open->arena);
}

/* The last few are taken here, since the taker would only have to be woken and waited for. */
void weir_relay_drain(weir_relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    wait_until_behind(relay, 0);
    pthread_mutex_unlock(&relay->lock);
    take_batch(relay, open_batch(relay));
    open_batch(relay)->messages.count = 0;
}

void weir_relay_stop(weir_relay *relay)
{
    weir_relay_drain(relay);
    pthread_mutex_lock(&relay->lock);
    relay->is_stopping = true;
    pthread_cond_signal(&relay->changed);
    pthread_mutex_unlock(&relay->lock);
    pthread_join(relay->thread, NULL);
    for (batch *each = relay->batches; each < relay->batches + BATCH_COUNT; each++) {
        weir_arena_free(&each->arena);
        free(each->messages.items);
    }
    free(relay);
}
