#include "query/functions.h"

/* The calls that do not simply take the values of their arguments. The detail is their kind. */
static const weir_function special_forms[] = {
    {"BOUND", 1, 1, NULL, WEIR_EXPRESSION_BOUND, 0},
    {"IF", 3, 3, NULL, WEIR_EXPRESSION_IF, 0},
    {"COALESCE", 0, UINT8_MAX, NULL, WEIR_EXPRESSION_COALESCE, 0},
    {"sameTerm", 2, 2, NULL, WEIR_EXPRESSION_SAME_TERM, 0},
    {0},
};

static const weir_function *const tables[] = {special_forms, weir_value_functions,
                                              weir_string_functions, weir_generating_functions,
                                              weir_geo_functions};

const weir_function *weir_function_named(weir_slice name)
{
    for (size_t i = 0; i < WEIR_COUNT(tables); i++) {
        for (const weir_function *function = tables[i]; function->name; function++) {
            if (weir_slice_is_folded(name, function->name)) return function;
        }
    }
    return NULL;
}

void weir_functions_offer(weir_suggestion *suggestion)
{
    for (size_t i = 0; i < WEIR_COUNT(tables); i++) {
        for (const weir_function *function = tables[i]; function->name; function++) {
            weir_suggestion_offer(suggestion, weir_slice_of(function->name));
        }
    }
}
