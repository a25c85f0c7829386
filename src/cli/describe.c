/* weir describe: weir, as other programs want it described. */
#include "cli/manual.h"
#include "server/descriptions.h"

static int describe(weir_arguments *arguments)
{
    static const struct {
        const char *name;
        void (*put)(weir_buffer *out);
    } topics[] = {{"config", weir_put_config_schema},
                  {"api", weir_put_api_description},
                  {"man", weir_put_man_page},
                  {"bash", weir_put_bash_completion},
                  {"zsh", weir_put_zsh_completion}};
    for (size_t i = 0; i < WEIR_COUNT(topics); i++) {
        if (!weir_slice_is(arguments->operands.items[0], topics[i].name)) continue;
        weir_buffer out = {.arena = &arguments->arena};
        topics[i].put(&out);
        return weir_output(weir_buffer_slice(&out)) ? WEIR_EXIT_OK : WEIR_EXIT_FAILED;
    }
    return weir_usage_error(arguments, "it needs %s", arguments->command->operands);
}

const weir_command weir_describe_command = {
    .name = "describe",
    .operands = "config|api|man|bash|zsh",
    .summary = "Print the config's JSON Schema, OpenAPI, the man page or a shell's completion",
    .example = "weir describe config > weir.schema.json",
    .flags = (const weir_flag[]){{0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = describe,
};
