/* The folder in which a demo leaves its config for the user, and from which it runs. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Makes it, and puts in those of the example's files that it lacks. If `*folder` is NULL it is
 * ./weir-demo-EXAMPLE, or a temporary one if that cannot be the user's. */
weir_status weir_demo_folder_fill(weir_arena *arena, const char *example, const char **folder,
                                  weir_error *error);

/* A new folder under TMPDIR. */
weir_status weir_temporary_folder(weir_arena *arena, const char **folder, weir_error *error);

/* With all that is in it. */
void weir_remove_folder(const char *folder);
