#include "base/lock.h"

#include <sched.h>
#include <stdbool.h>

void weir_lock_init(weir_lock *lock)
{
    *lock = (weir_lock){PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, false};
}

void weir_lock_free(weir_lock *lock)
{
    pthread_mutex_destroy(&lock->mutex);
}

void weir_lock_as_owner(weir_lock *lock)
{
    atomic_store(&lock->is_owner_waiting, true);
    pthread_mutex_lock(&lock->mutex);
    atomic_store(&lock->is_owner_waiting, false);
}

void weir_lock_as_guest(weir_lock *lock)
{
    while (atomic_load(&lock->is_owner_waiting)) sched_yield();
    pthread_mutex_lock(&lock->mutex);
}

void weir_unlock(weir_lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}
