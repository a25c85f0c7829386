/* What the unit tests share. */
#pragma once

#include <assert.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"

/* Seeded, so that a failure can be replayed from the seed in its message. */
typedef struct {
    uint64_t state;
} dice;

static inline dice dice_for(unsigned seed)
{
    return (dice){seed * 0x9E3779B97F4A7C15U + 1};
}

/* From 0 to `count` - 1. */
static inline unsigned roll(dice *self, size_t count)
{
    assert(count > 0);
    self->state = self->state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((self->state >> 33) % count);
}

static inline int one_in(dice *self, size_t count)
{
    return roll(self, count) == 0;
}

#define PICK(dice, array) ((array)[roll(dice, WEIR_COUNT(array))])

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define CASE cmocka_unit_test
#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }
