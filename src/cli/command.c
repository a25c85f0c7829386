#include "cli/command.h"

#include <errno.h>
#include <stdio.h>

static void print_help(const weir_command *command)
{
    printf("%s.\n\nUsage: weir %s [OPTIONS] %s\n\n", command->summary, command->name,
           command->operands);
    for (const weir_flag *flag = command->flags; flag->name; flag++) {
        char usage[48];
        snprintf(usage, sizeof usage, "%c%c%c --%s %s", flag->letter ? '-' : ' ',
                 flag->letter ? flag->letter : ' ', flag->letter ? ',' : ' ', flag->name,
                 flag->value ? flag->value : "");
        printf("  %-26s %s\n", usage, flag->help);
    }
    printf("%sExample:\n  %s\n", command->flags->name ? "\n" : "", command->example);
}

int weir_usage_error(const weir_arguments *arguments, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    fprintf(stderr, "weir %s: ", arguments->command->name);
    vfprintf(stderr, format, list);
    fprintf(stderr, "\nSee `weir %s --help`.\n", arguments->command->name);
    va_end(list);
    return WEIR_EXIT_USAGE;
}

const char *weir_flag_value(const weir_arguments *arguments, const char *name)
{
    WEIR_EACH (given, &arguments->flags) {
        if (strcmp(given->flag->name, name) == 0) return given->value.data;
    }
    return NULL;
}

bool weir_flag_count(const weir_arguments *arguments, const char *name, uint64_t *count)
{
    const char *text = weir_flag_value(arguments, name);
    if (!text || (weir_slice_to_count(weir_slice_of(text), count) && *count > 0)) return true;
    weir_usage_error(arguments, "--%s must be a whole number above zero", name);
    return false;
}

/* Takes one flag, and its value, from `*words`. */
static int parse_flag(weir_arguments *arguments, char ***words)
{
    const char *word = *(*words)++;
    const bool is_long = word[1] == '-';
    const char *equals = is_long ? strchr(word, '=') : word[2] ? word + 1 : NULL; /* -n1 */
    weir_suggestion suggestion = {
        .typed = weir_slice_between(word + 1 + is_long,
                                    is_long && equals ? equals : word + strlen(word))};
    const weir_flag *flag = arguments->command->flags;
    for (; flag->name; flag++) {
        if (is_long ? weir_slice_is(suggestion.typed, flag->name) : word[1] == flag->letter) break;
        weir_suggestion_offer(&suggestion, weir_slice_of(flag->name));
    }
    if (!flag->name) {
        return weir_usage_error(arguments, "unknown option %s%s", word,
                                weir_suggestion_phrase(&suggestion));
    }
    if (!flag->may_repeat && weir_flag_value(arguments, flag->name)) {
        return weir_usage_error(arguments, "--%s is given twice", flag->name);
    }
    if (flag->value ? !equals && !**words : equals != NULL) {
        return weir_usage_error(arguments, "--%s takes %s value", flag->name,
                                flag->value ? "a" : "no");
    }
    const char *value = equals ? equals + 1 : flag->value ? *(*words)++ : "";
    WEIR_ARENA_PUSH(&arguments->arena, &arguments->flags,
                    (weir_given_flag){flag, weir_slice_of(value)});
    return WEIR_EXIT_OK;
}

static int parse_and_run(weir_arguments *arguments, char **words)
{
    const weir_command *command = arguments->command;
    bool has_flags = true;
    while (*words) {
        if (!has_flags || (*words)[0] != '-' || !(*words)[1]) {
            WEIR_ARENA_PUSH(&arguments->arena, &arguments->operands, weir_slice_of(*words++));
        } else if (strcmp(*words, "--") == 0) {
            has_flags = false;
            words++;
        } else if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0) {
            print_help(command);
            return WEIR_EXIT_OK;
        } else if (parse_flag(arguments, &words) != WEIR_EXIT_OK) {
            return WEIR_EXIT_USAGE;
        }
    }
    if (arguments->operands.count < command->least_operands) {
        return weir_usage_error(arguments, "it needs %s", command->operands);
    }
    if (arguments->operands.count > command->most_operands) {
        return weir_usage_error(arguments, "did not expect `%s`",
                                arguments->operands.items[command->most_operands].data);
    }
    return command->run(arguments);
}

int weir_command_run(const weir_command *command, char **words)
{
    weir_arguments arguments = {.command = command};
    const int status = parse_and_run(&arguments, words);
    weir_arena_free(&arguments.arena);
    return status;
}

int weir_report(const char *file, const weir_error *error, int exit_status)
{
    if (error->file) file = error->file;
    if (file && error->position.line) {
        fprintf(stderr, "%s:%u:%u: %s\n", file, error->position.line, error->position.column,
                error->message);
    } else {
        fprintf(stderr, "%s: %s\n", file ? file : "weir", error->message);
    }
    return exit_status;
}

bool weir_output(weir_slice bytes)
{
    if (bytes.length == 0 ||
        (fwrite(bytes.data, bytes.length, 1, stdout) == 1 && fflush(stdout) == 0)) {
        return true;
    }
    if (errno != EPIPE) fprintf(stderr, "weir: cannot write the output: %s\n", strerror(errno));
    return false;
}
