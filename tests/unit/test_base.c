#include <stdio.h>
#include <time.h>

#include <inttypes.h>

#include "base/calendar.h"
#include "base/codec.h"
#include "base/error.h"
#include "base/runs.h"
#include "base/table.h"
#include "base/text.h"
#include "support.h"

TEST(table_equals_an_array)
{
    enum { ITEM_COUNT = 3000 };
    static char items[ITEM_COUNT];
    for (unsigned seed = 0; seed < 10; seed++) {
        dice random = dice_for(seed);
        bool is_in[ITEM_COUNT] = {0};
        weir_table table = {0};
        for (unsigned step = 0; step < 40000; step++) {
            const unsigned item = roll(&random, ITEM_COUNT);
            const uint64_t hash = weir_hash_word(item / 4); /* Every hash is shared. */
            weir_probe probe = weir_table_probe(&table, hash);
            const char *found = weir_probe_next(&probe);
            while (found && found != &items[item]) found = weir_probe_next(&probe);
            if ((found != NULL) != is_in[item]) fail_msg("seed %u, step %u", seed, step);

            const bool is_filling = step < 10000; /* Then it empties, and so shrinks. */
            if (is_in[item] && (!is_filling || one_in(&random, 4))) {
                weir_table_remove(&table, hash, &items[item]);
                is_in[item] = false;
            } else if (!is_in[item] && is_filling) {
                weir_table_add(&table, hash, &items[item]);
                is_in[item] = true;
            }
        }
        assert_true(table.capacity <= 1024);
        weir_table_free(&table);
    }
}

TEST(calendar_equals_the_c_library)
{
    dice random = dice_for(1);
    for (unsigned i = 0; i < 100000; i++) {
        const time_t seconds = WEIR_TIME_MIN / WEIR_SECOND +
                               (time_t)roll(&random, 3652425) * 86400 + roll(&random, 86400);
        struct tm fields;
        char expected[80];
        char written[WEIR_TIME_TEXT_MAX + 1] = {0};
        gmtime_r(&seconds, &fields);
        snprintf(expected, sizeof expected, "%04d-%02d-%02dT%02d:%02d:%02dZ", fields.tm_year + 1900,
                 fields.tm_mon + 1, fields.tm_mday, fields.tm_hour, fields.tm_min, fields.tm_sec);
        weir_time_write(written, seconds * WEIR_SECOND, 0);
        assert_string_equal(written, expected);

        weir_civil civil;
        assert_true(weir_civil_parse(weir_slice_of(expected), WEIR_CIVIL_DATE_TIME, &civil));
        assert_int_equal(weir_civil_seconds(&civil), seconds);
    }
}

TEST(times_as_devices_write_them)
{
    static const char *const cases[][2] = {
        {"2026-03-01T10:00:00Z", "2026-03-01T10:00:00Z"},
        {"2026-03-01 12:00:00+02:00", "2026-03-01T10:00:00Z"},
        {"2026-03-01T04:30:00.5-0530", "2026-03-01T10:00:00.500Z"},
        {"20260301T1000Z", "2026-03-01T10:00:00Z"},
        {"2026-03-01T10:00:00.123456789", "2026-03-01T10:00:00.123456Z"},
        {"2024-02-29", "2024-02-29T00:00:00Z"},
        {"2026-02-28T24:00:00Z", "2026-03-01T00:00:00Z"},
        {"2026-02-29T10:00:00Z", NULL},
        {"2026-03-01T25:00:00Z", NULL},
        {"2026-03-01T10:00:00+15:00", NULL},
        {"01/03/2026", NULL},
        {"", NULL},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        weir_civil civil;
        weir_time time;
        weir_buffer text = {0};
        if (weir_civil_parse(weir_slice_of(cases[i][0]), WEIR_CIVIL_ISO, &civil) &&
            weir_civil_to_time(&civil, &time)) {
            weir_put_time(&text, time);
        }
        if (!weir_slice_is(weir_buffer_slice(&text), cases[i][1])) fail_msg("%s", cases[i][0]);
        weir_buffer_free(&text);
    }
}

TEST(durations)
{
    static const struct {
        const char *text;
        weir_time expected; /* 0 if it is refused. */
    } cases[] = {
        {"500ms", 500000},
        {"90s", 90 * WEIR_SECOND},
        {"1h30m", 90 * WEIR_MINUTE},
        {"1.5h", 90 * WEIR_MINUTE},
        {"7d", 7 * WEIR_DAY},
        {"P1DT2H", 26 * WEIR_HOUR},
        {"PT0.5S", 500000},
        {"P1M", 0},
        {"5", 0},
        {"-5m", 0},
        {"5 m", 0},
        {"99999999999999999999d", 0},
        {"P", 0},
        {"", 0},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        weir_time duration = 0;
        const bool is_read = weir_duration_parse(weir_slice_of(cases[i].text), &duration);
        if (is_read != (cases[i].expected != 0) || duration != cases[i].expected) {
            fail_msg("%s", cases[i].text);
        }
    }
}

TEST(utf8_check_equals_decoding_each_character)
{
    static const char *const pieces[] = {
        "a",
        "plain ascii that is long enough to be taken in bulk",
        "\xC3\xA9",
        "\xE2\x82\xAC",
        "\xF0\x9F\x9A\x9A",
    };
    static const char *const faults[] = {
        "", "\x80", "\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82 ", "\xFF"};
    for (unsigned seed = 0; seed < 2000; seed++) {
        dice random = dice_for(seed);
        weir_buffer text = {0};
        for (unsigned count = roll(&random, 12); count > 0; count--) {
            weir_put_text(&text, PICK(&random, pieces));
        }
        const size_t valid_length = text.length;
        const char *fault = PICK(&random, faults);
        weir_put_text(&text, fault);
        weir_put_text(&text, *fault ? pieces[1] : "");
        if (weir_utf8_valid_length(weir_buffer_slice(&text)) != valid_length) {
            fail_msg("seed %u", seed);
        }
        weir_buffer_free(&text);
    }
}

TEST(a_decoder_fails_on_every_truncation)
{
    weir_buffer bytes = {0};
    weir_encode_signed(&bytes, INT64_MIN);
    weir_encode_bytes(&bytes, WEIR_SLICE("text"));
    weir_encode_word(&bytes, UINT64_MAX - 1);
    for (size_t length = 0; length <= bytes.length; length++) {
        weir_decoder in = {.rest = {bytes.data, length}};
        const bool is_right = weir_decode_signed(&in) == INT64_MIN &&
                              weir_slice_is(weir_decode_bytes(&in), "text") &&
                              weir_decode_word(&in) == UINT64_MAX - 1;
        assert_int_equal(is_right, length == bytes.length);
        assert_int_equal(in.failed, length < bytes.length);
    }
    weir_buffer_free(&bytes);
}

TEST(a_suggestion_does_not_follow_the_order_of_offering)
{
    const char *const words[] = {"key3", "key0", "kez9", "key1"};
    for (size_t first = 0; first < WEIR_COUNT(words); first++) {
        weir_suggestion suggestion = {.typed = WEIR_SLICE("key2")};
        for (size_t i = 0; i < WEIR_COUNT(words); i++) {
            weir_suggestion_offer(&suggestion,
                                  weir_slice_of(words[(first + i) % WEIR_COUNT(words)]));
        }
        assert_string_equal(weir_suggestion_phrase(&suggestion), "; did you mean `key0`?");
    }
}

TEST(a_run_equals_a_byte_at_a_time)
{
    for (unsigned seed = 0; seed < 20000; seed++) {
        dice random = dice_for(seed);
        weir_byte_class class = {.has_high_bytes = one_in(&random, 2)};
        for (size_t i = 0; i < 16; i++) class.by_low_nibble[i] = (uint8_t)(roll(&random, 256) | 4);
        const size_t length = roll(&random, 130);
        char *text = weir_allocate(length); /* So that a read past its end is caught. */
        for (size_t i = 0; i < length; i++) {
            text[i] = (char)(one_in(&random, 30) ? roll(&random, 256) : ' ' + roll(&random, 16));
        }
        size_t run = 0;
        while (run < length && weir_class_has(&class, text[run])) run++;
        weir_position position = {1, 1};
        for (size_t i = 0; i < length; i++) {
            position = weir_position_after(position, (weir_slice){text + i, 1});
        }
        const weir_position at_once =
            weir_position_after((weir_position){1, 1}, (weir_slice){text, length});
        if (weir_run_length(&class, (weir_slice){text, length}) != run ||
            at_once.line != position.line || at_once.column != position.column) {
            fail_msg("seed %u", seed);
        }
        free(text);
    }
}

TEST(hexadecimal_equals_printf)
{
    weir_arena arena = {0};
    for (uint64_t i = 0; i < 2000; i++, weir_arena_reset(&arena)) {
        const uint64_t value = i * 0x9E3779B97F4A7C15U;
        const size_t count = 1 + i % 16;
        weir_buffer digits = {.arena = &arena};
        weir_put_hex(&digits, value, (unsigned)count);
        assert_string_equal(weir_buffer_string(&digits),
                            weir_arena_format(&arena, "%016" PRIx64, value).data + 16 - count);
    }
    weir_arena_free(&arena);
}

TEST(bisecting_equals_a_scan)
{
    dice random = dice_for(1);
    WEIR_VECTOR(unsigned) all = {0};
    for (unsigned last = 0; all.count < 70; last += roll(&random, 3)) {
        for (unsigned wanted = 0; wanted <= last + 1; wanted++) {
            size_t expected = 0;
            WEIR_EACH (each, &all) expected += *each < wanted;
            WEIR_BISECT(place, &all, all.items[place] < wanted);
            assert_int_equal(place, expected);
        }
        WEIR_PUSH(&all, last);
    }
    free(all.items);
}

RUN_TESTS(CASE(bisecting_equals_a_scan), CASE(a_run_equals_a_byte_at_a_time),
          CASE(hexadecimal_equals_printf), CASE(a_suggestion_does_not_follow_the_order_of_offering),
          CASE(table_equals_an_array), CASE(calendar_equals_the_c_library),
          CASE(times_as_devices_write_them), CASE(durations),
          CASE(utf8_check_equals_decoding_each_character),
          CASE(a_decoder_fails_on_every_truncation))
