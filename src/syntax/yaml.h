/* Configs and definitions, which may be YAML or JSON. */
#pragma once

#include "syntax/tree.h"

/* Parses one document; an empty text gives a null. Aliases are refused, since they let a small
 * text stand for a huge tree. The tree is in `arena` and may point into `text`. */
weir_status weir_yaml_parse(weir_arena *arena, weir_slice text, weir_tree **tree,
                            weir_error *error);
