/* The files that the build puts into the binary: the console, the demos' examples, and the
 * descriptions of the routes and the config. */
#pragma once

#include "base/slice.h"

typedef struct {
    const char *folder; /* From the top of the repository. */
    const char *name;   /* NULL ends the list. */
    weir_slice text;    /* It is followed by a NUL. */
} weir_embedded_file;

extern const weir_embedded_file weir_embedded_files[];

/* NULL if there is none. */
const weir_embedded_file *weir_embedded_find(const char *folder, weir_slice name);
