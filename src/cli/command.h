/* What a command is, its parsed arguments, and how it reports. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { WEIR_EXIT_OK, WEIR_EXIT_FAILED, WEIR_EXIT_USAGE };

typedef struct {
    const char *name;  /* Without its dashes. NULL ends a list. */
    const char *value; /* What the help calls its value; NULL for a switch. */
    const char *help;
    char letter; /* Its short form, or 0. */
    bool may_repeat;
} weir_flag;

typedef struct {
    const weir_flag *flag;
    weir_slice value;
} weir_given_flag;

/* Every slice here is followed by a NUL. */
typedef struct {
    const struct weir_command *command;
    weir_arena arena; /* Lasts as long as the command. */
    WEIR_VECTOR(weir_given_flag) flags;
    weir_slices operands;
} weir_arguments;

typedef struct weir_command {
    const char *name, *operands, *summary, *example;
    const weir_flag *flags;
    size_t least_operands, most_operands;
    int (*run)(weir_arguments *arguments);
} weir_command;

extern const weir_command weir_serve_command, weir_run_command, weir_convert_command,
    weir_check_command, weir_pub_command, weir_tail_command, weir_sub_command, weir_status_command,
    weir_load_command, weir_query_command, weir_resend_command, weir_context_command,
    weir_demo_command, weir_why_command, weir_why_not_command, weir_backtest_command,
    weir_backup_command, weir_restore_command, weir_verify_command, weir_describe_command;

/* Parses the words after the command's name, and runs it or prints its help. */
int weir_command_run(const weir_command *command, char **words);

/* The flag's value, which is "" for a switch; NULL if it was not given. */
const char *weir_flag_value(const weir_arguments *arguments, const char *name);

/* Leaves `count` as it is if the flag was not given. False, having said why, for a bad value. */
bool weir_flag_count(const weir_arguments *arguments, const char *name, uint64_t *count);

/* Prints what is wrong with the command line, and returns WEIR_EXIT_USAGE. */
__attribute__((format(printf, 2, 3))) int weir_usage_error(const weir_arguments *arguments,
                                                           const char *format, ...);

/* Prints "file:line:column: message", or as much of that as is known, and returns `exit_status`.
 * `file` is for an error that names none, and may be NULL. */
int weir_report(const char *file, const weir_error *error, int exit_status);

/* Writes to standard output at once. False, having said why, if that fails. */
bool weir_output(weir_slice bytes);
