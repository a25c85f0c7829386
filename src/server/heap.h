/* Suits the C library's heap to a process that runs for long. This bears only on speed. */
#pragma once

/* Once, before the store is opened. */
void weir_heap_prepare(void);

/* Asks for huge pages for a heap that has grown large, where many subscriptions or twins are read
 * at random. For each turn of the loop: it costs nothing unless the heap's end has moved. */
void weir_heap_advise(void);
