/* A frame that is found must be the one that was kept under that name, however the ring has turned.
 */
#include "server/frames.h"
#include "support.h"

static weir_slice text_for(weir_buffer *room, weir_frame_name name)
{
    const uint64_t mix = name.sequence * 31 + name.stream * 7 + name.format;
    const size_t length = mix % 97 == 0 ? 1000 * (mix % 300) : mix % 600;
    room->length = 0;
    memset(weir_buffer_reserve(room, length), (int)(mix % 251), length);
    room->length = length;
    return weir_buffer_slice(room);
}

TEST(frames_equal_writing_afresh)
{
    dice random = dice_for(1);
    weir_frames frames = {0};
    weir_buffer room = {0};
    size_t found_count = 0;
    for (uint64_t newest = 20000; newest < 120000; newest++) {
        const weir_frame_name name = {newest - roll(&random, one_in(&random, 4) ? 20000 : 20),
                                      roll(&random, 2),
                                      one_in(&random, 8) ? WEIR_TURTLE : WEIR_NDJSON};
        const weir_slice found = weir_frames_find(&frames, name);
        const weir_slice text = text_for(&room, name);
        assert_true(found.length == 0 || weir_slice_equal(found, text));
        if (found.length == 0) weir_frames_keep(&frames, name, text);
        found_count += found.length > 0;
    }
    assert_in_range(found_count, 5000, 95000);
    weir_frames_free(&frames);
    weir_buffer_free(&room);
}

RUN_TESTS(CASE(frames_equal_writing_afresh))
