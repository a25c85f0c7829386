/* A call into a library that blocks, made on a thread of its own. All but `run` is on the loop's.
 */
#pragma once

#include <stdbool.h>

typedef struct weir_chore weir_chore;

/* NULL if there is no thread to be had. */
weir_chore *weir_chore_start(void (*run)(void *context), void *context);

/* Waits for one that is known to be ending, and frees it. */
void weir_chore_join(weir_chore *chore);

/* Frees it once it has ended, now or later, and then calls `clean_up` with its context. */
void weir_chore_abandon(weir_chore *chore, void (*clean_up)(void *context));

/* Waits up to two seconds for those. If some still run, the process must end by _exit, since exit
 * takes OpenSSL apart under them. */
bool weir_chores_settle(void);
