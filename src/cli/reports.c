#include "cli/reports.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/client.h"

enum { DATA_LENGTH_MAX = 240 };

void weir_print_text(weir_slice text)
{
    bool is_after_space = false;
    for (size_t i = 0; i < text.length; i++) {
        const bool is_space = (uint8_t)text.data[i] <= ' ' || text.data[i] == '\x7F';
        if (!is_space || !is_after_space) putchar(is_space ? ' ' : text.data[i]);
        is_after_space = is_space;
    }
}

void weir_print_event(const char *lead, const weir_tree *event)
{
    static const char *const fields[][2] = {
        {"stream", ""},        {"time", "  "},        {"change", "  "},    {"key", "  "},
        {"watcher", "  for "}, {"distance", "  at "}, {"zone", "  zone "}, {"area", "  in "}};
    fputs(lead, stdout);
    for (size_t i = 0; i < WEIR_COUNT(fields); i++) {
        const weir_slice text = weir_field_text(event, fields[i][0]);
        if (text.length) fputs(fields[i][1], stdout);
        weir_print_text(text);
    }
    weir_tree *data = weir_tree_get(event, "data");
    weir_buffer text = {0};
    if (data && data->kind == WEIR_TREE_MAP) weir_tree_detach(data, "@context");
    if (data) weir_put_tree(&text, data);
    const bool is_cut = text.length > DATA_LENGTH_MAX;
    if (is_cut) text.length = weir_utf8_valid_length((weir_slice){text.data, DATA_LENGTH_MAX});
    printf("  %s%s\n", weir_buffer_string(&text), is_cut ? "..." : "");
    weir_buffer_free(&text);
}

void weir_print_conditions(const weir_tree *conditions)
{
    WEIR_EACH_CHILD (condition, conditions) {
        printf("    %s  ",
               weir_slice_is(weir_field_text(condition, "holds"), "true") ? "holds" : "FAILS");
        weir_print_text(weir_field_text(condition, "condition"));
        fputs(": ", stdout);
        weir_print_text(weir_field_text(condition, "text"));
        fputs("\n           ", stdout);
        weir_print_text(weir_field_text(condition, "detail"));
        const weir_tree *facts = weir_tree_get(condition, "facts");
        WEIR_EACH_CHILD (fact, facts) {
            fputs("\n             ", stdout);
            weir_print_text(fact->text);
        }
        putchar('\n');
    }
}

void weir_print_warnings_in(const weir_tree *reply)
{
    const weir_tree *warnings = weir_tree_get(reply, "warnings");
    fflush(stdout);
    WEIR_EACH_CHILD (warning, warnings)
        fprintf(stderr, "warning: %.*s\n", (int)warning->text.length, warning->text.data);
}
