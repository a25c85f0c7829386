/* A password, token or key, as a definition names it. Its value is looked up at each use, so it is
 * never stored or shown, and a file can be changed under a running broker. */
#pragma once

#include "syntax/tree.h"

/* A definition made over HTTP may name only the variables that start so. */
#define WEIR_LENT_SECRETS "WEIR_SECRET_"

/* Both are NULL if there is none. */
typedef struct {
    const char *variable, *file;
} weir_secret;

static inline bool weir_secret_is_given(weir_secret secret)
{
    return secret.variable || secret.file;
}

/* Where a definition's fields are read. */
typedef struct {
    weir_arena *arena;
    const char *folder; /* The config's, in full; NULL for a definition made over HTTP. */
    weir_error *error;
} weir_provenance;

/* These leave their result as it was if `field` is NULL. A file's name is made absolute, in the
 * tree too. */
weir_status weir_read_path(const weir_provenance *from, weir_tree *field, const char **path);
weir_status weir_read_secret(const weir_provenance *from, weir_tree *field, weir_secret *secret);

/* One line, without its end, followed by a NUL. It is empty if none is given. */
weir_status weir_secret_reveal(weir_secret secret, weir_arena *arena, weir_slice *value,
                               weir_error *error);
