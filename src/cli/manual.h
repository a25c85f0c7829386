/* What weir says of its commands, all from the one table of them. */
#pragma once

#include "base/buffer.h"
#include "cli/command.h"

#define WEIR_TAGLINE "a semantic event broker for IoT and digital twins"

/* In the order of the help. NULL ends it. */
extern const weir_command *const weir_commands[];

void weir_put_man_page(weir_buffer *out);
void weir_put_bash_completion(weir_buffer *out);
void weir_put_zsh_completion(weir_buffer *out);
