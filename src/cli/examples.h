/* The files of the demos in examples/, which the build puts into the binary. */
#pragma once

typedef struct {
    const char *example; /* Its folder. */
    const char *name;    /* NULL ends the list. */
    const unsigned char *text;
} weir_example_file;

extern const weir_example_file weir_example_files[];
