#include "connect/chore.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/memory.h"

struct weir_chore {
    pthread_t thread;
    void (*run)(void *context);
    void (*clean_up)(void *context);
    void *context;
    atomic_bool is_done;
    weir_chore *next;
};

/* It is the process's, as they are. */
static weir_chore *abandoned;

static void *work(void *context)
{
    weir_chore *chore = context;
    chore->run(chore->context);
    chore->is_done = true;
    return NULL;
}

weir_chore *weir_chore_start(void (*run)(void *context), void *context)
{
    weir_chore *chore = WEIR_NEW(weir_chore);
    chore->run = run;
    chore->context = context;
    if (pthread_create(&chore->thread, NULL, work, chore) == 0) return chore;
    free(chore);
    return NULL;
}

void weir_chore_join(weir_chore *chore)
{
    pthread_join(chore->thread, NULL);
    if (chore->clean_up) chore->clean_up(chore->context);
    free(chore);
}

static void reap(void)
{
    for (weir_chore **at = &abandoned; *at;) {
        weir_chore *chore = *at;
        if (chore->is_done) {
            *at = chore->next;
            weir_chore_join(chore);
        } else {
            at = &chore->next;
        }
    }
}

void weir_chore_abandon(weir_chore *chore, void (*clean_up)(void *context))
{
    chore->clean_up = clean_up;
    chore->next = abandoned;
    abandoned = chore;
    reap();
}

bool weir_chores_settle(void)
{
    enum { TRIES = 400, PAUSE_MICROSECONDS = 5000 };
    reap();
    for (int i = 0; abandoned && i < TRIES; i++) {
        usleep(PAUSE_MICROSECONDS);
        reap();
    }
    return !abandoned;
}
