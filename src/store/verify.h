/* Checks every byte of a data folder or a backup, and changes none. */
#pragma once

#include "base/calendar.h"
#include "store/disk.h"

/* Starts zeroed but for the fields above the line. */
typedef struct {
    void (*report)(void *context, const weir_error *fault); /* Once for each file that has one. */
    void *context;
    /* ---- */
    uint64_t fault_count, file_count, event_count;
    weir_time clock; /* Of the last entry. */
} weir_audit;

/* It also loads the snapshot and replays the log, as a start would. It fails only if it finds no
 * data, or some that it cannot judge. */
weir_status weir_verify(weir_disk *disk, weir_audit *audit, weir_error *error);
