/* weir check: reads a config or a rule file, and says what is wrong with it. */
#include <stdio.h>

#include "cli/command.h"
#include "cli/config.h"
#include "cli/knowledge.h"
#include "query/rule_parser.h"

static int check_config(const char *path)
{
    weir_config config;
    weir_error error;
    size_t counts[WEIR_KIND_COUNT] = {0};
    weir_engine *engine = NULL;
    bool is_good = weir_config_load(&config, path, &error) == WEIR_OK;
    WEIR_EACH (definition, &config.definitions) counts[(*definition)->kind]++;
    is_good = is_good && weir_config_start_engine(&config, &engine, &error) == WEIR_OK;
    if (is_good) {
        printf("%s is good", path);
        for (weir_kind kind = 0; kind < WEIR_KIND_COUNT; kind++) {
            printf("%s %zu %s", kind ? "," : ":", counts[kind],
                   counts[kind] == 1 ? weir_kind_name(kind) : weir_kind_plural(kind));
        }
        for (weir_role role = 0; role < WEIR_ROLE_COUNT; role++) {
            size_t count = 0;
            WEIR_EACH (spec, &config.connectors) count += (*spec)->role == role;
            if (count) {
                printf(", %zu %s", count,
                       count == 1 ? weir_role_name(role) : weir_role_plural(role));
            }
        }
        puts(".");
        fflush(stdout);
        weir_print_unused_axioms(&config.unused_axioms);
        weir_config_print_warnings(engine);
    }
    weir_engine_destroy(engine);
    const int status = is_good ? WEIR_EXIT_OK : weir_report(path, &error, WEIR_EXIT_USAGE);
    weir_config_free(&config);
    return status;
}

static int check_rules(weir_arena *arena, const char *path)
{
    weir_error error;
    weir_slice text;
    if (weir_read_file(arena, path, &text, &error) != WEIR_OK) {
        return weir_report(NULL, &error, WEIR_EXIT_USAGE);
    }
    weir_prefixes prefixes = {.arena = arena};
    weir_rule_set set = {0};
    const weir_rule *culprit;
    weir_prefixes_add_usual(&prefixes);
    if (weir_rules_parse(arena, &prefixes, text, &set, &error) != WEIR_OK ||
        weir_rule_set_stratify(&set, &culprit, &error) != WEIR_OK) {
        return weir_report(path, &error, WEIR_EXIT_USAGE);
    }
    printf("%s is good: %zu rule%s.\n", path, set.rules.count, set.rules.count == 1 ? "" : "s");
    return WEIR_EXIT_OK;
}

static int check(weir_arguments *arguments)
{
    int status = WEIR_EXIT_OK;
    WEIR_EACH (path, &arguments->operands) {
        const bool is_rules = weir_slice_ends_with(*path, WEIR_SLICE(".rules")) ||
                              weir_slice_ends_with(*path, WEIR_SLICE(".n3"));
        if ((is_rules ? check_rules(&arguments->arena, path->data) : check_config(path->data)) !=
            WEIR_EXIT_OK) {
            status = WEIR_EXIT_USAGE;
        }
    }
    return status;
}

const weir_command weir_check_command = {
    .name = "check",
    .operands = "FILE...",
    .summary = "Check a config, with the files that it names, or rules in a .rules or .n3 file",
    .example = "weir check weir.yaml",
    .flags = (const weir_flag[]){{0}},
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = check,
};
