/* A lock between one owner and its guests, in which the owner never waits behind more than one. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    pthread_mutex_t mutex;
    atomic_bool is_owner_waiting;
} weir_lock;

void weir_lock_init(weir_lock *lock);
void weir_lock_free(weir_lock *lock);

void weir_lock_as_owner(weir_lock *lock);
void weir_lock_as_guest(weir_lock *lock);
void weir_unlock(weir_lock *lock);
