#include "server/frames.h"

enum { FRAME_COUNT = 1 << 14, RING_SIZE = 4 << 20, FRAME_SIZE_MAX = RING_SIZE / 16 };

typedef struct weir_frame {
    weir_frame_name name;
    uint64_t start, length; /* Among all that was ever written. */
} frame;

/* A stream's frames follow one another, as its followers do. */
static frame *place_of(const weir_frames *frames, weir_frame_name name)
{
    return &frames->frames[(name.sequence + 7919 * name.stream + 1009 * (uint64_t)name.format) %
                           FRAME_COUNT];
}

weir_slice weir_frames_find(const weir_frames *frames, weir_frame_name name)
{
    const frame *found = frames->frames ? place_of(frames, name) : NULL;
    if (!found || found->name.sequence != name.sequence || found->name.stream != name.stream ||
        found->name.format != name.format || frames->written - found->start > RING_SIZE) {
        return (weir_slice){0};
    }
    return (weir_slice){frames->ring + found->start % RING_SIZE, found->length};
}

void weir_frames_keep(weir_frames *frames, weir_frame_name name, weir_slice text)
{
    if (text.length == 0 || text.length > FRAME_SIZE_MAX) return;
    if (!frames->frames) {
        frames->frames = weir_allocate_zeroed(FRAME_COUNT, sizeof(frame));
        frames->ring = weir_allocate(RING_SIZE);
    }
    const uint64_t room = RING_SIZE - frames->written % RING_SIZE;
    if (room < text.length) frames->written += room;
    memcpy(frames->ring + frames->written % RING_SIZE, text.data, text.length);
    *place_of(frames, name) = (frame){name, frames->written, text.length};
    frames->written += text.length;
}

void weir_frames_free(weir_frames *frames)
{
    free(frames->frames);
    free(frames->ring);
    *frames = (weir_frames){0};
}
