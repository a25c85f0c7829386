#include <stdio.h>

#include "cli/manual.h"

static void print_help(FILE *out)
{
    fputs("weir is " WEIR_TAGLINE ".\n\nUsage: weir COMMAND [OPTIONS]\n\n", out);
    for (const weir_command *const *each = weir_commands; *each; each++) {
        fprintf(out, "  %-9s %s\n", (*each)->name, (*each)->summary);
    }
    fputs("\n`weir COMMAND --help` tells more. To see it work, try `weir demo`.\n", out);
}

int main(int count, char **words)
{
    if (count < 2) {
        print_help(stderr);
        return WEIR_EXIT_USAGE;
    }
    const bool wants_help = strcmp(words[1], "help") == 0 || strcmp(words[1], "--help") == 0 ||
                            strcmp(words[1], "-h") == 0;
    if (wants_help && count == 2) {
        print_help(stdout);
        return WEIR_EXIT_OK;
    }
    if (strcmp(words[1], "--version") == 0 || strcmp(words[1], "version") == 0) {
        puts("weir " WEIR_VERSION);
        return WEIR_EXIT_OK;
    }
    weir_suggestion suggestion = {.typed = weir_slice_of(words[1 + wants_help])};
    for (const weir_command *const *each = weir_commands; *each; each++) {
        if (weir_slice_is(suggestion.typed, (*each)->name)) {
            return weir_command_run(*each, wants_help ? (char *[]){"--help", NULL} : words + 2);
        }
        weir_suggestion_offer(&suggestion, weir_slice_of((*each)->name));
    }
    fprintf(stderr, "weir: there is no command `%s`%s\nSee `weir --help`.\n", suggestion.typed.data,
            weir_suggestion_phrase(&suggestion));
    return WEIR_EXIT_USAGE;
}
