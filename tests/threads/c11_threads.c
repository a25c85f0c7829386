/* C11's threads by way of POSIX's, for the build with ThreadSanitizer.
 *
 * librdkafka uses the former, and glibc's own versions go past the sanitizer, which then crashes in
 * a thread that it has never seen. The types of the two have the same layout. */
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved. */

static int outcome(int failure)
{
    return !failure ? thrd_success : failure == ETIMEDOUT ? thrd_timedout : thrd_error;
}

typedef struct {
    thrd_start_t run;
    void *context;
} task;

static void *run_task(void *context)
{
    const task own = *(task *)context;
    free(context);
    return (void *)(intptr_t)own.run(own.context);
}

int thrd_create(thrd_t *thread, thrd_start_t run, void *context)
{
    task *handed = malloc(sizeof *handed);
    if (!handed) return thrd_nomem;
    *handed = (task){run, context};
    const int failure = pthread_create(thread, NULL, run_task, handed);
    if (failure) free(handed);
    return outcome(failure);
}

int thrd_join(thrd_t thread, int *result)
{
    void *returned = NULL;
    const int failure = pthread_join(thread, &returned);
    if (result) *result = (int)(intptr_t)returned;
    return outcome(failure);
}

int thrd_detach(thrd_t thread)
{
    return outcome(pthread_detach(thread));
}

int mtx_init(mtx_t *mutex, int type)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    if (type & mtx_recursive) pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    return outcome(pthread_mutex_init((pthread_mutex_t *)mutex, &attributes));
}

int mtx_lock(mtx_t *mutex)
{
    return outcome(pthread_mutex_lock((pthread_mutex_t *)mutex));
}

int mtx_unlock(mtx_t *mutex)
{
    return outcome(pthread_mutex_unlock((pthread_mutex_t *)mutex));
}

void mtx_destroy(mtx_t *mutex)
{
    pthread_mutex_destroy((pthread_mutex_t *)mutex);
}

int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    return outcome(pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex));
}

int cnd_timedwait(cnd_t *restrict condition, mtx_t *restrict mutex,
                  const struct timespec *restrict until)
{
    return outcome(
        pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, until));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
