#include "engine/marks.h"

enum { RUNS_MAX = 100000 };

typedef struct {
    uint64_t first, last;
} run;

typedef struct {
    uint64_t broker;
    WEIR_VECTOR(run) runs; /* In order, with a number or more between any two. */
} trail;

static trail *find_trail(const weir_marks *marks, uint64_t broker)
{
    weir_probe probe = weir_table_probe(&marks->by_broker, weir_hash_word(broker));
    trail *found = weir_probe_next(&probe);
    while (found && found->broker != broker) found = weir_probe_next(&probe);
    return found;
}

/* How many runs end before that number. */
static size_t count_before(const trail *self, uint64_t sequence)
{
    WEIR_BISECT(place, &self->runs, self->runs.items[place].last < sequence);
    return place;
}

bool weir_marks_have(const weir_marks *marks, weir_origin origin)
{
    const trail *self = find_trail(marks, origin.broker);
    if (!self) return false;
    const size_t at = count_before(self, origin.sequence);
    return at < self->runs.count && self->runs.items[at].first <= origin.sequence;
}

/* Puts one run in place of those from `start` up to `end`. */
static void replace(trail *self, size_t start, size_t end, run joined)
{
    const size_t later_count = self->runs.count - end;
    WEIR_PUSH(&self->runs, joined);
    memmove(self->runs.items + start + 1, self->runs.items + end, later_count * sizeof joined);
    self->runs.items[start] = joined;
    self->runs.count = start + 1 + later_count;
}

void weir_marks_add(weir_marks *marks, weir_origin origin)
{
    trail *self = find_trail(marks, origin.broker);
    if (!self) {
        self = WEIR_NEW(trail);
        self->broker = origin.broker;
        weir_table_add(&marks->by_broker, weir_hash_word(origin.broker), self);
    }
    run joined = {origin.sequence - origin.gap, origin.sequence};
    const size_t start = count_before(self, joined.first - 1);
    size_t end = start;
    for (; end < self->runs.count && self->runs.items[end].first - 1 <= origin.sequence; end++) {
        const run *other = &self->runs.items[end];
        if (other->first < joined.first) joined.first = other->first;
        if (other->last > joined.last) joined.last = other->last;
    }
    replace(self, start, end, joined);
    if (self->runs.count <= RUNS_MAX) return;
    replace(self, 0, RUNS_MAX / 2 + 1, self->runs.items[RUNS_MAX / 2]);
}

void weir_marks_free(weir_marks *marks)
{
    size_t cursor = 0;
    for (trail *each; (each = weir_table_next(&marks->by_broker, &cursor));) free(each->runs.items);
    weir_table_free_all(&marks->by_broker);
}

void weir_encode_origin(weir_buffer *out, weir_origin origin)
{
    weir_encode_word(out, origin.broker);
    weir_encode_count(out, origin.sequence);
    weir_encode_count(out, origin.gap);
}

weir_origin weir_decode_origin(weir_decoder *in)
{
    weir_origin origin = {.broker = weir_decode_word(in)};
    origin.sequence = weir_decode_count(in);
    origin.gap = weir_decode_count(in);
    if (origin.gap >= origin.sequence) weir_decoder_fail(in);
    return origin;
}

void weir_marks_save(const weir_marks *marks, weir_buffer *out)
{
    size_t cursor = 0;
    for (const trail *each; (each = weir_table_next(&marks->by_broker, &cursor));) {
        WEIR_EACH (one, &each->runs) {
            weir_encode_origin(out, (weir_origin){each->broker, one->last, one->last - one->first});
        }
    }
}

void weir_marks_load(weir_marks *marks, weir_decoder *in)
{
    while (in->rest.length) {
        const weir_origin origin = weir_decode_origin(in);
        if (in->failed) return;
        weir_marks_add(marks, origin);
    }
}
