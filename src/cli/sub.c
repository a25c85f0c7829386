/* weir sub: adds, lists, shows and removes a broker's subscriptions. */
#include <stdio.h>

#include "cli/client.h"
#include "cli/input.h"
#include "cli/reports.h"
#include "syntax/json.h"

typedef struct {
    weir_arguments *arguments;
    weir_arena *arena;
    weir_client client;
    weir_slice name;
    weir_error error;
} task;

static weir_status call(task *self, const char *method, const char *rest, weir_slice body)
{
    const char *path = self->name.data
                           ? weir_client_path(self->arena, "subscriptions", self->name, rest)
                           : "/subscriptions";
    return weir_client_call(&self->client,
                            &(weir_call_options){.method = method, .path = path, .body = body},
                            &self->error);
}

static bool is_condition(const weir_flag *flag)
{
    return strcmp(flag->name, "url") != 0 && strcmp(flag->name, "file") != 0 &&
           strcmp(flag->name, "dry-run") != 0;
}

static void put_value(weir_buffer *body, const weir_given_flag *given)
{
    const char *name = given->flag->name;
    if (!given->flag->value) {
        weir_put_text(body, "true");
    } else if (strcmp(name, "near") == 0 || strcmp(name, "clear") == 0) {
        /* YAML, which is kept to its line and put in braces if it has none. */
        const weir_slice text = weir_slice_trim(given->value);
        const bool is_bare = !weir_slice_starts_with(text, WEIR_SLICE("{"));
        weir_put_text(body, is_bare ? "{" : "");
        for (size_t i = 0; i < text.length; i++) {
            weir_put_char(body, (char)(text.data[i] == '\n' ? ' ' : text.data[i]));
        }
        weir_put_text(body, is_bare ? "}" : "");
    } else {
        weir_put_json_string(body, given->value);
    }
}

/* Each field is on a line of its own, so that the line of an error tells which flag it is in. */
static weir_slice body_from_flags(task *self, weir_slices *flag_names)
{
    weir_buffer body = {.arena = self->arena};
    weir_put_char(&body, '{');
    for (const weir_flag *flag = self->arguments->command->flags; flag->name; flag++) {
        size_t count = 0;
        WEIR_EACH (given, &self->arguments->flags) count += given->flag == flag;
        if (count == 0 || !is_condition(flag)) continue;
        WEIR_ARENA_PUSH(self->arena, flag_names, weir_slice_of(flag->name));
        weir_put_json_name(&body, weir_slice_of(flag->name));
        weir_put_text(&body, count > 1 ? "\n[" : "\n");
        WEIR_EACH (given, &self->arguments->flags) {
            if (given->flag != flag) continue;
            if (count > 1) weir_put_json_comma(&body);
            put_value(&body, given);
        }
        if (count > 1) weir_put_char(&body, ']');
    }
    weir_put_char(&body, '}');
    return weir_buffer_slice(&body);
}

static void print_dry_run(const weir_tree *reply)
{
    const weir_tree *last = weir_tree_get(reply, "last");
    printf("Nothing was added. It is good, and would be indexed by %.*s.\n",
           WEIR_SHOW(weir_field_text(reply, "indexed_by")));
    printf("For the last %.*s events that were published, it would have sent %.*s%s\n",
           WEIR_SHOW(weir_field_text(reply, "tried")), WEIR_SHOW(weir_field_text(reply, "events")),
           last && last->first ? ", ending with:" : ".");
    WEIR_EACH_CHILD (event, last) weir_print_event("  ", event);
}

static weir_status add(task *self)
{
    const char *file = weir_flag_value(self->arguments, "file");
    weir_slices flag_names = {0};
    weir_slice body = body_from_flags(self, &flag_names);
    if (file) WEIR_TRY(weir_read_file(self->arena, file, &body, &self->error));
    const bool is_dry = weir_flag_value(self->arguments, "dry-run");
    if (call(self, "PUT", is_dry ? "?dry_run=true" : "", body) == WEIR_OK) {
        weir_tree *fields;
        WEIR_TRY(weir_client_parse(self->arena, weir_buffer_slice(&self->client.reply), &fields,
                                   &self->error));
        if (is_dry) {
            print_dry_run(fields);
        } else {
            printf("%s `%s`; read it with: weir tail %s\n",
                   self->client.status == 201 ? "Added" : "Replaced", self->name.data,
                   self->name.data);
        }
        weir_print_warnings_in(fields);
        return WEIR_OK;
    }
    const weir_position at = self->error.position;
    if (file && at.line) self->error.file = file;
    if (at.line >= 2 && at.line - 2 < flag_names.count) {
        const char *flag = flag_names.items[at.line - 2].data;
        if (at.column > 1) weir_error_prefix(&self->error, "at character %u", at.column - 1);
        weir_error_prefix(&self->error, "--%s", flag);
    }
    return self->error.status;
}

static void print_fields(const weir_tree *map, const char *lead)
{
    WEIR_EACH_CHILD (field, map) {
        weir_buffer value = {0};
        weir_put_tree(&value, field);
        if (!weir_slice_is(field->name, "name")) {
            printf("%s%.*s: %s", lead, WEIR_SHOW(field->name), weir_buffer_string(&value));
        }
        weir_buffer_free(&value);
    }
}

static weir_status list(task *self)
{
    WEIR_TRY(call(self, "GET", "", (weir_slice){0}));
    for (weir_slice lines = weir_buffer_slice(&self->client.reply); lines.length;) {
        weir_tree *fields;
        WEIR_TRY(
            weir_client_parse(self->arena, weir_slice_split(&lines, '\n'), &fields, &self->error));
        const weir_slice name = weir_field_text(fields, "name");
        printf("%-20.*s", (int)name.length, name.data);
        print_fields(fields, "  ");
        putchar('\n');
    }
    return WEIR_OK;
}

static weir_status show(task *self)
{
    const char *const parts[][2] = {{"", "\n"}, {"/plan", "\n# "}};
    for (size_t i = 0; i < WEIR_COUNT(parts); i++) {
        weir_tree *fields;
        WEIR_TRY(call(self, "GET", parts[i][0], (weir_slice){0}));
        WEIR_TRY(weir_client_parse(self->arena, weir_buffer_slice(&self->client.reply), &fields,
                                   &self->error));
        if (i == 0) printf("name: %s", self->name.data);
        print_fields(fields, parts[i][1]);
    }
    putchar('\n');
    return WEIR_OK;
}

static weir_status remove_subscription(task *self)
{
    return call(self, "DELETE", "", (weir_slice){0});
}

static int check_flags(const weir_arguments *arguments, bool is_add)
{
    const bool has_file = weir_flag_value(arguments, "file");
    WEIR_EACH (given, &arguments->flags) {
        if (strcmp(given->flag->name, "url") == 0) continue;
        if (!is_add) {
            return weir_usage_error(arguments, "--%s is only for `add`", given->flag->name);
        }
        if (has_file && is_condition(given->flag)) {
            return weir_usage_error(arguments, "give --file or --%s, not both", given->flag->name);
        }
    }
    if (is_add && !has_file && !weir_flag_value(arguments, "from") &&
        !weir_flag_value(arguments, "query")) {
        return weir_usage_error(arguments, "`add` needs --from STREAM, --query or --file");
    }
    return WEIR_EXIT_OK;
}

static int manage(weir_arguments *arguments)
{
    static const struct {
        const char *word;
        weir_status (*act)(task *self);
    } actions[] = {{"add", add}, {"ls", list}, {"show", show}, {"rm", remove_subscription}};
    size_t chosen = 0;
    while (chosen < WEIR_COUNT(actions) &&
           !weir_slice_is(arguments->operands.items[0], actions[chosen].word)) {
        chosen++;
    }
    if (chosen == WEIR_COUNT(actions) ||
        arguments->operands.count != (actions[chosen].act == list ? 1U : 2U)) {
        return weir_usage_error(arguments, "it needs one of: %s", arguments->command->operands);
    }
    if (check_flags(arguments, actions[chosen].act == add) != WEIR_EXIT_OK) return WEIR_EXIT_USAGE;

    task self = {.arguments = arguments,
                 .arena = &arguments->arena,
                 .client = weir_client_open(weir_flag_value(arguments, "url"))};
    if (arguments->operands.count == 2) self.name = arguments->operands.items[1];
    const weir_status status = actions[chosen].act(&self);
    weir_client_close(&self.client);
    return status == WEIR_OK ? WEIR_EXIT_OK : weir_report(NULL, &self.error, WEIR_EXIT_FAILED);
}

const weir_command weir_sub_command = {
    .name = "sub",
    .operands = "add NAME | ls | show NAME | rm NAME",
    .summary = "Add, list, show or remove subscriptions",
    .example = "weir sub add too-warm --from fleet --if 'temp > 8'",
    .flags =
        (const weir_flag[]){
            WEIR_URL_FLAG,
            {"from", "STREAM", "the stream to read; this and the next eight may be repeated", 0,
             true},
            {"key", "KEY", "the event's key; end it with * for a prefix", 0, true},
            {"source", "SOURCE", "where the event came from", 0, true},
            {"kind", "KIND", "update or delete", 0, true},
            {"type", "CLASS", "a class of the root or the twin", 0, true},
            {"area", "PLACE", "a place or a class of places, by IRI or name; or WKT", 0, true},
            {"action", "ACTION", "what the reader does, or an EPCIS step, by IRI or name", 0, true},
            {"object", "CLASS", "a class of tags, by IRI or name; or a pattern, or LOW-HIGH", 0,
             true},
            {"containing", "CLASS", "the same, for what a tag or the twin holds", 0, true},
            {"scope", "SCOPE", "`local` (default), or `network` to take in the peers' streams", 0,
             false},
            {"if", "EXPRESSION", "a SPARQL expression, with paths for values", 0, false},
            {"where", "PATTERN", "a SPARQL pattern, with ?root and ?twin", 0, false},
            {"near", "YAML", "tell watchers of their neighbours: 'each: Robot, within: 6'", 0,
             false},
            {"notify", "WHAT", "`matches` of events (default), or `changes` of a twin's state", 0,
             false},
            {"for", "DURATION", "how long the conditions must hold", 0, false},
            {"clear", "YAML", "what ends a change: 'if: temp < 6, for: 1m'", 0, false},
            {"silent", "DURATION", "how long a twin must have sent nothing", 0, false},
            {"watcher", "VARIABLE", "the variable of `where` that says who is to be told", 0,
             false},
            {"construct", "TEMPLATE", "the triples to send in place of the event", 0, false},
            {"shape", "JSON", "the JSON to send in place of the event", 0, false},
            {"to", "STREAM", "where the results also go", 0, false},
            {"inverse", "NAME", "a definition that undoes this one; may be repeated", 0, true},
            {"since", "TIME", "first work through the past: from `start`, or from a time", 0,
             false},
            {"early", NULL, "fire on a part of an event", 0, false},
            {"query", "RSP-QL", "a query over windows, in place of the conditions", 0, false},
            {"lateness", "DURATION", "how long a window of the query waits for late events", 0,
             false},
            {"dry-run", NULL, "add nothing; check it, and show what it would have sent lately", 0,
             false},
            {"file", "FILE", "the whole definition, as YAML or JSON; - for standard input", 'f',
             false},
            {0},
        },
    .least_operands = 1,
    .most_operands = 2,
    .run = manage,
};
