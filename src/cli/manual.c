#include "cli/manual.h"

const weir_command *const weir_commands[] = {
    &weir_serve_command,    &weir_run_command,     &weir_convert_command,
    &weir_check_command,    &weir_pub_command,     &weir_tail_command,
    &weir_sub_command,      &weir_status_command,  &weir_load_command,
    &weir_query_command,    &weir_why_command,     &weir_why_not_command,
    &weir_backtest_command, &weir_resend_command,  &weir_context_command,
    &weir_backup_command,   &weir_restore_command, &weir_verify_command,
    &weir_describe_command, &weir_demo_command,    NULL,
};
