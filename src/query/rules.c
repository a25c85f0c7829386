/* The flow of values within one rule. */
#include "query/rules.h"

#include "rdf/vocabulary.h"

bool weir_term_is_functor(weir_term term)
{
    return !weir_term_is_inline(term) && weir_term_is(term, WEIR_TYPED) &&
           weir_slice_equal(weir_term_datatype(term), WEIR_SLICE(WEIR_FUNCTOR));
}

void weir_rule_blame(const weir_rule *rule, weir_error *error)
{
    if (rule->name.length) weir_error_prefix(error, "rule `%.*s`", WEIR_SHOW(rule->name));
}

weir_status weir_call_compile_regex(weir_arena *arena, weir_call *call, weir_error *error)
{
    if (call->builtin->kind != WEIR_BUILTIN_REGEX || !call->arguments.items[1].constant) {
        return WEIR_OK;
    }
    const weir_slice pattern = weir_term_text_in(arena, call->arguments.items[1].constant);
    call->regex =
        weir_regex_compile(arena, pattern, (weir_slice){0}, !call->builtin->detail, error);
    if (call->regex) return WEIR_OK;
    error->position = call->position;
    return error->status;
}

static bool is_output(const weir_call *call, size_t index)
{
    switch (call->builtin->gives) {
    case WEIR_GIVES_FIRST: return index == 0;
    case WEIR_GIVES_LAST: return index + 1 == call->arguments.count;
    case WEIR_GIVES_AFTER_TWO: return index >= 2;
    default: return call->builtin->gives != WEIR_GIVES_NONE;
    }
}

static weir_rule_variables variables_of(const weir_call *call, bool outputs)
{
    weir_rule_variables variables = 0;
    for (size_t i = 0; i < call->arguments.count; i++) {
        if (is_output(call, i) == outputs) {
            variables |= weir_operand_variables(call->arguments.items[i]);
        }
    }
    return variables;
}

/* The variables that keep `call` from running when only `bound` ones have values. */
static weir_rule_variables missing(const weir_call *call, weir_rule_variables bound,
                                   weir_rule_variables bindable)
{
    const weir_builtin_kind kind = call->builtin->kind;
    if (call->builtin->gives == WEIR_GIVES_EITHER) {
        const weir_rule_variables first = weir_operand_variables(call->arguments.items[0]) & ~bound;
        return weir_operand_variables(call->arguments.items[1]) & ~bound ? first : 0;
    }
    const bool allows_wildcards = kind == WEIR_BUILTIN_NO_VALUE || kind == WEIR_BUILTIN_BOUND ||
                                  kind == WEIR_BUILTIN_COUNT_LITERALS || kind == WEIR_BUILTIN_PRINT;
    const weir_rule_variables inputs = variables_of(call, false) & ~bound;
    return allows_wildcards ? inputs & bindable : inputs;
}

static weir_status refuse_unbound(const weir_rule *rule, const weir_call *call,
                                  weir_rule_variables unbound, weir_error *error)
{
    const weir_slice name = rule->variables.items[__builtin_ctzll(unbound)];
    return weir_fail_at(error, call->position, WEIR_BAD_INPUT,
                        "%s needs a value for ?%.*s, and nothing in the rule gives it one",
                        call->builtin->name, WEIR_SHOW(name));
}

/* A head's variable that nothing binds is a new blank node, as if from makeTemp. */
static void bind_loose_head_variables(weir_arena *arena, weir_rule *rule,
                                      weir_rule_variables bindable)
{
    static const weir_builtin make_temp = {
        "makeTemp", WEIR_BUILTIN_MAKE_TEMP, 1, UINT8_MAX, WEIR_GIVES_ALL, 0, false};
    weir_rule_variables loose = 0;
    WEIR_EACH (head, &rule->heads) loose |= weir_pattern_variables(head) & ~bindable;
    WEIR_EACH (call, &rule->calls) {
        if (call->builtin->kind == WEIR_BUILTIN_MAKE_FUNCTOR) {
            loose |= variables_of(call, false) & ~bindable;
        }
    }
    weir_call call = {.builtin = &make_temp, .position = rule->position};
    for (; loose; loose &= loose - 1) {
        WEIR_ARENA_PUSH(arena, &call.arguments,
                        (weir_operand){.variable = (unsigned)__builtin_ctzll(loose)});
    }
    if (call.arguments.count) WEIR_ARENA_PUSH(arena, &rule->calls, call);
}

weir_status weir_rule_settle(weir_arena *arena, weir_rule *rule, weir_error *error)
{
    weir_rule_variables matched = 0;
    WEIR_EACH (pattern, &rule->patterns) matched |= weir_pattern_variables(pattern);
    weir_rule_variables bindable = matched;
    WEIR_EACH (call, &rule->calls) bindable |= variables_of(call, true);
    bind_loose_head_variables(arena, rule, bindable);

    if (rule->calls.count > WEIR_RULE_PARTS_MAX) {
        return weir_fail_at(
            error, rule->position, WEIR_BAD_INPUT,
            "a rule may have %d builtin calls, and a new blank node takes one; split it",
            WEIR_RULE_PARTS_MAX);
    }

    weir_rule_variables bound = matched;
    weir_call *const calls = rule->calls.items;
    for (size_t placed = 0; placed < rule->calls.count; placed++) {
        size_t ready = placed;
        while (ready < rule->calls.count && missing(&calls[ready], bound, bindable)) ready++;
        if (ready == rule->calls.count) {
            return refuse_unbound(rule, &calls[placed], missing(&calls[placed], bound, bindable),
                                  error);
        }
        weir_call call = calls[ready];
        call.binds = variables_of(&call, true) & ~bound;
        call.needs = (variables_of(&call, true) | variables_of(&call, false)) & bound;
        if (call.builtin->kind == WEIR_BUILTIN_MAKE_TEMP) call.needs |= matched;
        bound |= call.binds;
        memmove(&calls[placed + 1], &calls[placed], (ready - placed) * sizeof call);
        calls[placed] = call;
    }
    WEIR_EACH (action, &rule->actions) {
        const weir_rule_variables unbound = missing(action, bound, bindable);
        if (unbound) return refuse_unbound(rule, action, unbound, error);
        action->needs = variables_of(action, false) & bound;
    }
    return WEIR_OK;
}

size_t weir_call_reads(const weir_call *call, weir_rule_pattern read[2])
{
    const weir_builtin_kind kind = call->builtin->kind;
    if (!weir_builtin_reads_graph(call->builtin)) return 0;
    read[0] = read[1] = (weir_rule_pattern){0};
    if (kind == WEIR_BUILTIN_NO_VALUE || kind == WEIR_BUILTIN_COUNT_LITERALS) {
        const size_t count = kind == WEIR_BUILTIN_NO_VALUE ? call->arguments.count : 2;
        memcpy(read[0].at, call->arguments.items, count * sizeof(weir_operand));
        return 1;
    }
    read[0].at[WEIR_PREDICATE].constant = weir_vocabulary->first;
    read[1].at[WEIR_PREDICATE].constant = weir_vocabulary->rest;
    return 2;
}

weir_places weir_call_known_places(const weir_call *call)
{
    const weir_builtin_kind kind = call->builtin->kind;
    if (kind > WEIR_BUILTIN_COUNT_LITERALS) return WEIR_S | WEIR_P;
    weir_places known = 0;
    for (size_t i = 0; i < (kind == WEIR_BUILTIN_NO_VALUE ? call->arguments.count : 2); i++) {
        if (!(weir_operand_variables(call->arguments.items[i]) & ~call->needs)) known |= 1U << i;
    }
    return known;
}

weir_rule_patterns weir_rule_derives(weir_arena *arena, const weir_rule *rule)
{
    weir_rule_patterns derived = {0};
    WEIR_EACH (head, &rule->heads) WEIR_ARENA_PUSH(arena, &derived, *head);
    WEIR_EACH (action, &rule->actions) {
        if (action->builtin->kind != WEIR_BUILTIN_LIST_MAP) continue;
        weir_rule_pattern mapped;
        memcpy(mapped.at, action->arguments.items, sizeof mapped.at);
        mapped.at[action->builtin->detail] = (weir_operand){0};
        WEIR_ARENA_PUSH(arena, &derived, mapped);
    }
    return derived;
}
