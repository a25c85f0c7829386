/* weir resend: has a sink send its dead letters again. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/client.h"

static int resend(weir_arguments *arguments)
{
    weir_client client = weir_client_open(weir_flag_value(arguments, "url"));
    const weir_call_options call = {
        .method = "POST",
        .path =
            weir_client_path(&arguments->arena, "sinks", arguments->operands.items[0], "/resend"),
        .body = WEIR_SLICE("")};
    weir_error error;
    weir_status status = WEIR_OK;
    uint64_t total = 0;
    for (bool has_more = true; has_more && status == WEIR_OK;) {
        weir_tree *reply = NULL;
        uint64_t count;
        status = weir_client_fetch(&client, &call, &arguments->arena, &reply, &error);
        if (status == WEIR_OK && weir_slice_to_count(weir_field_text(reply, "queued"), &count)) {
            total += count;
        }
        has_more = weir_slice_is(weir_field_text(reply, "more"), "true");
    }
    weir_client_close(&client);
    if (status == WEIR_OK || total) {
        printf("%" PRIu64 " dead letter%s queued again.\n", total, total == 1 ? " is" : "s are");
    }
    return status == WEIR_OK ? WEIR_EXIT_OK : weir_report(NULL, &error, WEIR_EXIT_FAILED);
}

const weir_command weir_resend_command = {
    .name = "resend",
    .operands = "SINK",
    .summary = "Have a sink send its dead letters again",
    .example = "weir resend pager",
    .flags = (const weir_flag[]){WEIR_URL_FLAG, {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = resend,
};
