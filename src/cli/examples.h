/* The files of examples/traffic, which the build puts into the binary. */
#pragma once

typedef struct {
    const char *name; /* NULL ends the list. */
    const unsigned char *text;
} weir_example_file;

extern const weir_example_file weir_traffic_files[];
