/* Runs of origins against a bitmap. */
#include "engine/marks.h"
#include "support.h"

enum { BROKER_COUNT = 3, SEQUENCE_COUNT = 400 };

static void save_and_load(weir_marks *marks)
{
    weir_buffer saved = {0};
    weir_marks_save(marks, &saved);
    weir_marks_free(marks);
    *marks = (weir_marks){0};
    weir_decoder in = {.rest = weir_buffer_slice(&saved)};
    weir_marks_load(marks, &in);
    assert_false(in.failed);
    weir_buffer_free(&saved);
}

TEST(they_have_what_a_bitmap_has)
{
    for (unsigned seed = 0; seed < 40; seed++) {
        dice random = dice_for(seed);
        bool had[BROKER_COUNT][SEQUENCE_COUNT + 1] = {0};
        weir_marks marks = {0};
        for (unsigned step = 0; step < 200; step++) {
            const unsigned broker = roll(&random, BROKER_COUNT);
            const unsigned sequence = 1 + roll(&random, SEQUENCE_COUNT);
            const unsigned gap = roll(&random, 1 + seed % 8) % sequence;
            weir_marks_add(&marks, (weir_origin){broker + 1, sequence, gap});
            for (unsigned i = sequence - gap; i <= sequence; i++) had[broker][i] = true;
            if (one_in(&random, 50)) save_and_load(&marks);
            for (unsigned i = 1; i <= SEQUENCE_COUNT; i++) {
                if (weir_marks_have(&marks, (weir_origin){broker + 1, i, 0}) != had[broker][i]) {
                    fail_msg("seed %u, step %u", seed, step);
                }
            }
        }
        weir_marks_free(&marks);
    }
}

TEST(past_their_bound_they_forget_the_oldest_and_make_up_nothing)
{
    enum { RUN_COUNT = 100001 };
    weir_marks marks = {0};
    for (uint64_t i = 1; i <= RUN_COUNT; i++) weir_marks_add(&marks, (weir_origin){1, 2 * i, 0});
    for (uint64_t i = 1; i <= RUN_COUNT; i++) {
        assert_true(weir_marks_have(&marks, (weir_origin){1, 2 * i, 0}) == (i > RUN_COUNT / 2));
        assert_false(weir_marks_have(&marks, (weir_origin){1, 2 * i + 1, 0}));
    }
    weir_marks_free(&marks);
}

RUN_TESTS(CASE(they_have_what_a_bitmap_has),
          CASE(past_their_bound_they_forget_the_oldest_and_make_up_nothing))
