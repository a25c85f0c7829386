#include "engine/tiling.h"

weir_tiling *weir_monitor_tiling(weir_monitor *monitor)
{
    if (monitor->tiling) return monitor->tiling;
    const weir_grid empty = {.metric = monitor->seen.metric, .reach = monitor->seen.reach};
    monitor->tiling = WEIR_NEW(weir_tiling);
    monitor->tiling->watching = monitor->tiling->seen = empty;
    return monitor->tiling;
}

void weir_monitor_drop_tiling(weir_monitor *monitor)
{
    if (!monitor->tiling) return;
    weir_tiles_free(monitor->tiling);
    weir_watch_free(monitor->tiling);
    free(monitor->tiling);
    monitor->tiling = NULL;
}

uint32_t weir_tiling_owner(const weir_monitor *monitor, weir_share share,
                           const weir_location *location)
{
    return (uint32_t)(weir_grid_tiles(&monitor->seen, location).items[0] % share.count);
}

void weir_encode_motive(weir_buffer *out, const weir_motive *motive)
{
    weir_encode_bytes(out, motive->id);
    weir_encode_bytes(out, motive->via);
    weir_encode_count(out, motive->is_late);
    weir_encode_count(out, motive->occasion);
    weir_encode_signed(out, motive->time);
}

weir_motive weir_decode_motive(weir_decoder *in)
{
    weir_motive motive = {.id = weir_decode_bytes(in)};
    motive.via = weir_decode_bytes(in);
    motive.is_late = weir_decode_count(in);
    const uint64_t occasion = weir_decode_count(in);
    motive.occasion = (weir_occasion)occasion;
    motive.time = weir_decode_time(in);
    if (occasion > WEIR_BY_EVENT || motive.time < WEIR_TIME_MIN || motive.time > WEIR_TIME_MAX) {
        weir_decoder_fail(in);
    }
    return motive;
}

void weir_sightings_begin(weir_buffer *out, const weir_monitor *monitor, const weir_motive *motive,
                          weir_slice opener, uint64_t stay)
{
    weir_errand_begin(out, WEIR_ERRAND_SIGHTINGS, monitor->stream);
    weir_encode_motive(out, motive);
    weir_encode_bytes(out, opener);
    weir_encode_count(out, stay);
}

void weir_encode_neighbour(weir_buffer *out, const weir_neighbour *neighbour)
{
    weir_encode_bytes(out, neighbour->watcher);
    weir_encode_count(out, neighbour->stay);
    weir_encode_bytes(out, neighbour->other);
    weir_encode_count(out, neighbour->stamp);
    weir_encode_count(out, (uint64_t)neighbour->distance);
    weir_encode_bytes(out, neighbour->payload);
}

weir_neighbour weir_decode_neighbour(weir_decoder *in)
{
    weir_neighbour neighbour = {.watcher = weir_decode_bytes(in)};
    neighbour.stay = weir_decode_count(in);
    neighbour.other = weir_decode_bytes(in);
    neighbour.stamp = weir_decode_count(in);
    neighbour.distance = (weir_distance)weir_decode_count(in);
    neighbour.payload = weir_decode_bytes(in);
    if (neighbour.distance < 0) weir_decoder_fail(in);
    return neighbour;
}
