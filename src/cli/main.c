#include <stdio.h>

#include "cli/command.h"

static const weir_command *const commands[] = {
    &weir_serve_command,    &weir_run_command,    &weir_convert_command, &weir_check_command,
    &weir_pub_command,      &weir_tail_command,   &weir_sub_command,     &weir_status_command,
    &weir_load_command,     &weir_query_command,  &weir_why_command,     &weir_why_not_command,
    &weir_backtest_command, &weir_resend_command, &weir_context_command, &weir_backup_command,
    &weir_restore_command,  &weir_verify_command, &weir_demo_command,
};

static void print_help(FILE *out)
{
    fputs("weir is a semantic event broker for IoT and digital twins.\n\nUsage: weir COMMAND "
          "[OPTIONS]\n\n",
          out);
    for (size_t i = 0; i < WEIR_COUNT(commands); i++) {
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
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
    for (size_t i = 0; i < WEIR_COUNT(commands); i++) {
        if (weir_slice_is(suggestion.typed, commands[i]->name)) {
            return weir_command_run(commands[i],
                                    wants_help ? (char *[]){"--help", NULL} : words + 2);
        }
        weir_suggestion_offer(&suggestion, weir_slice_of(commands[i]->name));
    }
    fprintf(stderr, "weir: there is no command `%s`%s\nSee `weir --help`.\n", suggestion.typed.data,
            weir_suggestion_phrase(&suggestion));
    return WEIR_EXIT_USAGE;
}
