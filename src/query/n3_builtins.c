#include "query/n3_builtins.h"

#include <stdio.h>

#include "query/condition.h"
#include "rdf/number.h"
#include "syntax/turtle_writer.h"

enum { MANY = WEIR_RULE_PARTS_MAX - 1 };

#define NATIVE(name, least, most, kind, gives, detail, negated)                                    \
    {                                                                                              \
        {name, WEIR_BUILTIN_##kind, 0, 0, WEIR_GIVES_##gives, detail, negated}, least, most, NULL  \
    }
#define COMPARISON(name, outcomes) NATIVE(name, 1, 1, COMPARE, NONE, outcomes, false)
#define REAL(name, count, function)                                                                \
    NATIVE(name, count, count, REAL, LAST, WEIR_REAL_##function, false)
#define FUNCTION(name, count, sparql)                                                              \
    {                                                                                              \
        {name, WEIR_BUILTIN_EXPRESSION, 0, 0, WEIR_GIVES_LAST, 0, false}, count, count, sparql     \
    }
#define TEST(name, sparql)                                                                         \
    {                                                                                              \
        {name, WEIR_BUILTIN_EXPRESSION, 0, 0, WEIR_GIVES_NONE, 0, false}, 1, 1, sparql             \
    }

static const weir_n3_builtin builtins[] = {
    NATIVE("math:sum", 2, MANY, ARITHMETIC, LAST, WEIR_ADD, false),
    NATIVE("math:product", 2, MANY, ARITHMETIC, LAST, WEIR_MULTIPLY, false),
    NATIVE("math:difference", 2, 2, ARITHMETIC, LAST, WEIR_SUBTRACT, false),
    NATIVE("math:quotient", 2, 2, ARITHMETIC, LAST, WEIR_DIVIDE, false),
    FUNCTION("math:integerQuotient", 2, "xsd:integer(FLOOR($1 / $2))"),
    NATIVE("math:min", 2, MANY, EXTREME, LAST, WEIR_IF_GREATER, false),
    NATIVE("math:max", 2, MANY, EXTREME, LAST, WEIR_IF_LESS, false),
    NATIVE("math:equalTo", 1, 1, EQUAL, NONE, true, false),
    NATIVE("math:notEqualTo", 1, 1, EQUAL, NONE, true, true),
    COMPARISON("math:lessThan", WEIR_IF_LESS),
    COMPARISON("math:greaterThan", WEIR_IF_GREATER),
    COMPARISON("math:notLessThan", WEIR_IF_GREATER | WEIR_IF_EQUAL),
    COMPARISON("math:notGreaterThan", WEIR_IF_LESS | WEIR_IF_EQUAL),
    FUNCTION("math:remainder", 2, "$1 - $2 * xsd:integer(FLOOR($1 / $2))"),
    FUNCTION("math:negation", 1, "0 - $1"),
    FUNCTION("math:absoluteValue", 1, "ABS(0 + $1)"),
    FUNCTION("math:rounded", 1, "ROUND(0 + $1)"),
    FUNCTION("math:floor", 1, "xsd:integer(FLOOR(0 + $1))"),
    FUNCTION("math:ceiling", 1, "xsd:integer(CEIL(0 + $1))"),
    REAL("math:exponentiation", 2, POWER),
    REAL("math:sin", 1, SIN),
    REAL("math:cos", 1, COS),
    REAL("math:tan", 1, TAN),
    REAL("math:asin", 1, ASIN),
    REAL("math:acos", 1, ACOS),
    REAL("math:atan", 1, ATAN),
    NATIVE("string:concatenation", 0, MANY, CONCATENATE, LAST, WEIR_STRING, false),
    NATIVE("string:scrape", 2, 2, REGEX, AFTER_TWO, true, false),
    FUNCTION("string:replace", 3, "REPLACE(STR($1), $2, STR($3))"),
    FUNCTION("string:length", 1, "STRLEN(STR($1))"),
    TEST("string:contains", "CONTAINS(STR($1), STR($2))"),
    TEST("string:containsIgnoringCase", "CONTAINS(LCASE(STR($1)), LCASE(STR($2)))"),
    TEST("string:startsWith", "STRSTARTS(STR($1), STR($2))"),
    TEST("string:endsWith", "STRENDS(STR($1), STR($2))"),
    TEST("string:equalIgnoringCase", "LCASE(STR($1)) = LCASE(STR($2))"),
    TEST("string:notEqualIgnoringCase", "LCASE(STR($1)) != LCASE(STR($2))"),
    TEST("string:lessThan", "STR($1) < STR($2)"),
    TEST("string:greaterThan", "STR($1) > STR($2)"),
    TEST("string:notLessThan", "STR($1) >= STR($2)"),
    TEST("string:notGreaterThan", "STR($1) <= STR($2)"),
    TEST("string:matches", "REGEX(STR($1), $2)"),
    TEST("string:notMatches", "!REGEX(STR($1), $2)"),
    NATIVE("log:equalTo", 1, 1, SAME, EITHER, false, false),
    NATIVE("log:uri", 1, 1, SAME, EITHER, true, false),
    TEST("log:notEqualTo", "!sameTerm($1, $2)"),
    FUNCTION("log:dtlit", 2, "STRDT(STR($1), $2)"),
    FUNCTION("log:langlit", 2, "STRLANG(STR($1), STR($2))"),
    /* These two take a formula, and query/n3_rules.c takes that apart. */
    NATIVE("log:includes", 1, 1, NO_VALUE, NONE, 0, true),
    NATIVE("log:notIncludes", 1, 1, NO_VALUE, NONE, 0, false),
};

const weir_n3_builtin *weir_n3_builtin_find(weir_slice iri, weir_error *error)
{
    char name[64];
    if (!weir_slice_starts_with(iri, WEIR_SLICE(WEIR_N3_BUILTINS))) {
        weir_error_set(
            error, WEIR_NOWHERE, WEIR_BAD_INPUT,
            "weir does not have the builtin <%.*s>; its own start with " WEIR_N3_BUILTINS,
            WEIR_SHOW(iri));
        return NULL;
    }
    weir_slice local = weir_slice_after(iri, strlen(WEIR_N3_BUILTINS));
    const weir_slice family = weir_slice_split(&local, '#');
    snprintf(name, sizeof name, "%.*s:%.*s", WEIR_SHOW(family), WEIR_SHOW(local));
    weir_suggestion suggestion = {.typed = weir_slice_of(name)};
    for (const weir_n3_builtin *each = builtins; each < builtins + WEIR_COUNT(builtins); each++) {
        if (strcmp(name, each->builtin.name) == 0) return each;
        weir_suggestion_offer(&suggestion, weir_slice_of(each->builtin.name));
    }
    weir_error_set(error, WEIR_NOWHERE, WEIR_BAD_INPUT, "weir does not have the builtin `%s`%s",
                   name, weir_suggestion_phrase(&suggestion));
    return NULL;
}

/* A string is written in, so that a pattern is compiled once. Any other argument becomes a path
 * named by a letter, whose slot the call fills. */
static weir_status compile_expression(weir_arena *arena, const char *sparql, weir_call *call,
                                      weir_error *error)
{
    const weir_call given = *call;
    weir_buffer text = {.arena = arena};
    for (; *sparql; sparql++) {
        const weir_term constant =
            *sparql == '$' ? given.arguments.items[sparql[1] - '1'].constant : WEIR_NO_TERM;
        if (weir_term_is(constant, WEIR_STRING)) {
            weir_put_term(&text, constant);
        } else {
            weir_put_char(&text, (char)(*sparql == '$' ? 'a' + sparql[1] - '1' : *sparql));
        }
        sparql += *sparql == '$';
    }
    weir_prefixes usual = {.arena = arena};
    weir_prefixes_add_usual(&usual);
    weir_condition condition;
    WEIR_TRY(weir_condition_parse(arena, &usual, weir_buffer_slice(&text), &condition, error));
    call->expression = condition.expression;
    call->arguments = (weir_call){0}.arguments;
    WEIR_EACH (slot, &condition.slots) {
        const weir_slice name = weir_node_text(slot->path->predicate);
        WEIR_ARENA_PUSH(arena, &call->arguments,
                        given.arguments.items[name.data[name.length - 1] - 'a']);
    }
    if (call->builtin->gives) {
        WEIR_ARENA_PUSH(arena, &call->arguments, given.arguments.items[given.arguments.count - 1]);
    }
    return WEIR_OK;
}

weir_status weir_n3_call_compile(weir_arena *arena, const weir_n3_builtin *builtin, weir_call *call,
                                 weir_error *error)
{
    call->builtin = &builtin->builtin;
    const weir_status status = builtin->expression
                                   ? compile_expression(arena, builtin->expression, call, error)
                                   : weir_call_compile_regex(arena, call, error);
    if (status != WEIR_OK) error->position = call->position;
    return status;
}
