/* weir why and weir why-not. */
#include <stdio.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/reports.h"

static void print_list(const char *lead, const weir_tree *list)
{
    WEIR_EACH_CHILD (item, list) {
        fputs(item == list->first ? lead : ", ", stdout);
        weir_print_text(item->kind == WEIR_TREE_NULL ? WEIR_SLICE("...") : item->text);
    }
}

static void print_derivation(const weir_tree *facts)
{
    WEIR_EACH_CHILD (fact, facts) {
        printf("    %3.*s  ", WEIR_SHOW(weir_field_text(fact, "number")));
        weir_print_text(weir_field_text(fact, "fact"));
        const weir_tree *rule = weir_tree_get(fact, "rule");
        const weir_tree *event = weir_tree_get(fact, "event");
        fputs(rule ? "\n           by the rule " : event ? "  (event " : "  (knowledge", stdout);
        if (rule || event) weir_print_text((rule ? rule : event)->text);
        print_list(", from ", weir_tree_get(fact, "from"));
        print_list(", with ", weir_tree_get(fact, "tests"));
        puts(rule ? "" : ")");
    }
}

static void print_why(const weir_tree *answer)
{
    const weir_tree *steps = weir_tree_get(answer, "steps");
    WEIR_EACH_CHILD (step, steps) {
        const weir_tree *event = weir_tree_get(step, "event");
        weir_print_event(step == steps->first ? "" : "\n", event);
        fputs("  Event ", stdout);
        weir_print_text(weir_field_text(event, "id"));
        fputs(": ", stdout);
        weir_print_text(weir_field_text(step, "reason"));
        puts(".");
        weir_print_conditions(weir_tree_get(step, "conditions"));
        print_derivation(weir_tree_get(step, "derivation"));
        if (weir_tree_get(step, "missing") || weir_tree_get(step, "missing_start")) {
            puts("  An event that it follows from is no longer in the log.");
        }
    }
    if (weir_tree_get(answer, "truncated")) {
        puts("\nMore events lie behind it; ask about one of these.");
    }
}

static void print_why_not(const weir_tree *answer)
{
    weir_print_text(weir_field_text(answer, "key"));
    fputs(": ", stdout);
    const weir_slice reason = weir_field_text(answer, "reason");
    weir_print_text(reason);
    puts(weir_slice_ends_with(reason, WEIR_SLICE("?")) ? "" : ".");
    if (weir_tree_get(answer, "event")) {
        weir_print_event("  Its last event: ", weir_tree_get(answer, "event"));
    }
    weir_print_conditions(weir_tree_get(answer, "conditions"));
}

static int ask(weir_arguments *arguments, const char *collection, weir_buffer *rest,
               void (*print)(const weir_tree *answer))
{
    weir_client client = weir_client_open(weir_flag_value(arguments, "url"));
    const char *path = weir_client_path(&arguments->arena, collection, arguments->operands.items[0],
                                        weir_buffer_string(rest));
    weir_error error;
    weir_tree *answer;
    const weir_status status =
        weir_client_fetch(&client, &(weir_call_options){.method = "GET", .path = path},
                          &arguments->arena, &answer, &error);
    if (status == WEIR_OK && weir_flag_value(arguments, "json")) {
        weir_output(weir_buffer_slice(&client.reply));
    } else if (status == WEIR_OK) {
        print(answer);
    }
    weir_client_close(&client);
    return status == WEIR_OK ? WEIR_EXIT_OK : weir_report(NULL, &error, WEIR_EXIT_FAILED);
}

static int why(weir_arguments *arguments)
{
    weir_buffer rest = {.arena = &arguments->arena};
    weir_put_text(&rest, "/events/");
    weir_put_percent_encoded(&rest, arguments->operands.items[1]);
    weir_put_text(&rest, "/why");
    return ask(arguments, "streams", &rest, print_why);
}

static int why_not(weir_arguments *arguments)
{
    const char *watcher = weir_flag_value(arguments, "watcher");
    weir_buffer rest = {.arena = &arguments->arena};
    weir_put_text(&rest, "/why-not/");
    weir_put_percent_encoded(&rest, arguments->operands.items[1]);
    weir_put_text(&rest, watcher ? "?watcher=" : "");
    weir_put_percent_encoded(&rest, weir_slice_of(watcher));
    return ask(arguments, "subscriptions", &rest, print_why_not);
}

const weir_command weir_why_command = {
    .name = "why",
    .operands = "STREAM ID",
    .summary = "Show the rules, facts and events behind a result",
    .example = "weir why too-warm 6f1c0e5a9b7d4c328e01d2a3b4c5d6e7",
    .flags = (const weir_flag[]){WEIR_URL_FLAG, WEIR_JSON_FLAG, {0}},
    .least_operands = 2,
    .most_operands = 2,
    .run = why,
};

const weir_command weir_why_not_command = {
    .name = "why-not",
    .operands = "SUBSCRIPTION KEY",
    .summary = "Show the first condition that fails for a key, or its running timer",
    .example = "weir why-not too-warm truck17",
    .flags = (const weir_flag[]){WEIR_URL_FLAG,
                                 {"watcher", "KEY",
                                  "for `near`: the one who has not been told of it", 0, false},
                                 WEIR_JSON_FLAG,
                                 {0}},
    .least_operands = 2,
    .most_operands = 2,
    .run = why_not,
};
