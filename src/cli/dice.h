/* Chance for the demos' simulations, the same on every machine. */
#pragma once

#include <stdint.h>

/* Starts as its seed. */
typedef uint64_t weir_dice;

/* Both ends are included. */
static inline int weir_roll(weir_dice *dice, int least, int most)
{
    *dice = *dice * 6364136223846793005U + 1442695040888963407U;
    return least + (int)((*dice >> 33) % (uint64_t)(most - least + 1));
}
