/* The JSON-LD contexts that `weir context add` has saved for this user, which every command reads.
 * The folder is $WEIR_CONTEXTS, or else weir/contexts in $XDG_DATA_HOME or ~/.local/share. Each
 * file has a URL on its first line, and then the document. */
#pragma once

#include "syntax/contexts.h"

/* Sets each of them in `contexts`. */
weir_status weir_context_folder_read(weir_contexts *contexts, weir_error *error);

/* An empty text removes it, or fails with WEIR_NOT_FOUND. */
weir_status weir_context_folder_write(weir_context_document document, weir_error *error);
