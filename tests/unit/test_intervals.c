/* The interval tree against an array. */
#include <math.h>
#include <stdbool.h>

#include "match/intervals.h"
#include "support.h"

typedef struct {
    weir_interval interval;
    bool is_present;
    unsigned visits;
} member;

static weir_interval any_interval(dice *random, unsigned span)
{
    const double low = roll(random, span);
    return (weir_interval){one_in(random, 50) ? -INFINITY : low,
                           one_in(random, 50) ? INFINITY : low + roll(random, 8)};
}

static void count_visit(void *owner, __attribute__((unused)) void *context)
{
    ((member *)owner)->visits++;
}

TEST(it_finds_what_a_scan_finds)
{
    enum { MEMBER_COUNT = 1500 };
    for (unsigned seed = 0; seed < 20; seed++) {
        dice random = dice_for(seed);
        const unsigned span = 1U << (seed % 12);
        member members[MEMBER_COUNT] = {0};
        weir_intervals all = {0};
        for (unsigned step = 0; step < 6000; step++) {
            member *chosen = &members[roll(&random, MEMBER_COUNT)];
            if (chosen->is_present) weir_intervals_remove(&all, chosen->interval.low, chosen);
            *chosen =
                (member){any_interval(&random, span), !one_in(&random, 1 + step % 2000 / 500), 0};
            if (chosen->is_present) weir_intervals_add(&all, chosen->interval, chosen);
            if (step % 16) continue;
            const weir_interval sought = any_interval(&random, span);
            weir_intervals_visit(&all, sought, count_visit, NULL);
            for (member *each = members; each < members + MEMBER_COUNT; each++) {
                const bool meets = each->is_present && each->interval.low <= sought.high &&
                                   each->interval.high >= sought.low;
                if (each->visits != meets) fail_msg("seed %u, step %u", seed, step);
                each->visits = 0;
            }
        }
        for (member *each = members; each < members + MEMBER_COUNT; each++) {
            if (each->is_present) weir_intervals_remove(&all, each->interval.low, each);
        }
        assert_null(all.root);
    }
}

RUN_TESTS(CASE(it_finds_what_a_scan_finds))
