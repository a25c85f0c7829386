/* Work counted in steps, never in time, so that a replay runs out at the same place. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t steps_left; /* Negative once it is overrun. */
} weir_budget;

static inline bool weir_budget_overrun(const weir_budget *budget)
{
    return budget->steps_left < 0;
}

/* False if that was more than there was. */
static inline bool weir_spend(weir_budget *budget, size_t steps)
{
    budget->steps_left -= (int64_t)steps;
    return budget->steps_left >= 0;
}

/* Text costs by its length, so that a budget bounds memory too. */
static inline bool weir_spend_on_text(weir_budget *budget, size_t byte_count)
{
    return weir_spend(budget, byte_count / 32);
}
