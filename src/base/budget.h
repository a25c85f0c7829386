/* Work counted in steps, never in time, so that a replay runs out at the same place. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct weir_budget {
    int64_t steps_left; /* Negative once it is overrun. */
    /* May be NULL. Work outside the engine, which no replay repeats, is given its steps a few at a
     * time by this, for as long as it has time and memory left. */
    bool (*renew)(struct weir_budget *budget);
} weir_budget;

static inline weir_budget weir_budget_of(uint64_t steps)
{
    return (weir_budget){.steps_left = (int64_t)steps};
}

static inline bool weir_budget_overrun(const weir_budget *budget)
{
    return budget->steps_left < 0;
}

/* False if that was more than there was. */
static inline bool weir_spend(weir_budget *budget, size_t steps)
{
    budget->steps_left -= (int64_t)steps;
    return budget->steps_left >= 0 || (budget->renew && budget->renew(budget));
}

/* For work that has met a bound of its own. Nothing renews the budget after this. */
static inline void weir_budget_exhaust(weir_budget *budget)
{
    *budget = (weir_budget){.steps_left = -1};
}

/* Text costs by its length, so that a budget bounds memory too. */
static inline bool weir_spend_on_text(weir_budget *budget, size_t byte_count)
{
    return weir_spend(budget, byte_count / 32);
}
