/* The file `snapshot`: a head (store/files.h) that holds the number of a segment, as a count, and
 * then the engine's state (engine/snapshot.c) from just before that segment. */
#pragma once

#include "engine/engine.h"
#include "store/disk.h"

typedef struct {
    uint64_t segment, size;
} weir_snapshot_file;

/* Into a fresh engine. If there is no such file, that stays fresh, and the segment is the first. */
weir_status weir_snapshot_file_load(weir_disk *disk, weir_engine *engine, weir_snapshot_file *file,
                                    weir_error *error);

/* Sets `file`, unless it fails. */
weir_status weir_snapshot_file_save(weir_disk *disk, const weir_engine *engine, uint64_t segment,
                                    weir_snapshot_file *file, weir_error *error);
