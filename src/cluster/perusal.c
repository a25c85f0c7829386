#include "cluster/perusal.h"

#include "base/text.h"

enum { BROKER_DIGITS = 8 };

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/* ---- Cursors */

void weir_perusal_put_cursor(const weir_perusal *perusal, weir_buffer *out)
{
    char bytes[2 * WEIR_COUNT_SIZE_MAX * WEIR_PARTITIONS_MAX];
    char *end = bytes;
    WEIR_EACH (mark, &perusal->marks) {
        end = weir_write_count(end, 2 * (uint64_t)mark->offset + (mark->ordinal > 0));
        if (mark->ordinal) end = weir_write_count(end, mark->ordinal);
    }
    weir_put_hex(out, perusal->broker, BROKER_DIGITS);
    unsigned bits = 0;
    unsigned bit_count = 0;
    for (const char *at = bytes; at < end; at++) {
        bits = (bits & 0xFF) << 8 | (uint8_t)*at;
        for (bit_count += 8; bit_count >= 6; bit_count -= 6) {
            weir_put_char(out, digits[bits >> (bit_count - 6) & 63]);
        }
    }
    if (bit_count) weir_put_char(out, digits[bits << (6 - bit_count) & 63]);
}

static bool read_marks(weir_perusal *perusal, weir_slice text)
{
    weir_buffer bytes = {0};
    unsigned bits = 0;
    unsigned bit_count = 0;
    bool is_valid = true;
    for (size_t i = 0; i < text.length && is_valid; i++) {
        const char *digit = memchr(digits, text.data[i], sizeof digits - 1);
        is_valid = digit != NULL;
        bits = (bits & 0xFF) << 6 | (digit ? (unsigned)(digit - digits) : 0);
        bit_count += 6;
        if (bit_count >= 8) weir_put_char(&bytes, (char)(bits >> (bit_count -= 8)));
    }
    weir_decoder in = {.rest = weir_buffer_slice(&bytes)};
    WEIR_EACH (mark, &perusal->marks) {
        const uint64_t count = weir_decode_count(&in);
        mark->offset = (int64_t)(count / 2);
        mark->ordinal = count % 2 ? weir_decode_count(&in) : 0;
    }
    weir_buffer_free(&bytes);
    return is_valid && !in.failed && !in.rest.length;
}

static weir_status read_cursor(weir_perusal *perusal, weir_slice text, weir_error *error)
{
    uint64_t named;
    const bool has_name = weir_read_hex(text, BROKER_DIGITS, &named);
    if (has_name && named != (uint32_t)perusal->broker) {
        return weir_fail(error, WEIR_GONE,
                         "this cursor is not from this cluster; read from the start without it");
    }
    if (has_name && read_marks(perusal, weir_slice_after(text, BROKER_DIGITS))) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT,
                     "`%.*s` is not a cursor; use the `cursor` of an event or of a reply",
                     WEIR_SHOW(text));
}

/* ---- Starting */

weir_status weir_perusal_open(weir_perusal *perusal, uint32_t partition_count, weir_slice cursor,
                              weir_error *error)
{
    perusal->marks.items = weir_allocate_zeroed(partition_count, sizeof(weir_bookmark));
    perusal->marks.count = partition_count;
    perusal->start = !cursor.length                 ? WEIR_FROM_OLDEST
                     : weir_slice_is(cursor, "now") ? WEIR_FROM_NOW
                                                    : WEIR_FROM_CURSOR;
    weir_status status =
        perusal->start == WEIR_FROM_CURSOR ? read_cursor(perusal, cursor, error) : WEIR_OK;
    if (status == WEIR_OK) status = weir_shelf_hold(perusal->shelf, error);
    if (status != WEIR_OK) free(perusal->marks.items);
    return status;
}

void weir_perusal_close(weir_perusal *perusal)
{
    weir_shelf_release(perusal->shelf);
    free(perusal->marks.items);
}

bool weir_perusal_begin(weir_perusal *perusal)
{
    if (!weir_shelf_is_ready(perusal->shelf)) return false;
    for (uint32_t i = 0; perusal->start != WEIR_UNDER_WAY && i < perusal->marks.count; i++) {
        weir_bookmark *mark = &perusal->marks.items[i];
        const int64_t end = weir_shelf_end(perusal->shelf, i);
        if (perusal->start == WEIR_FROM_OLDEST) mark->offset = weir_shelf_oldest(perusal->shelf, i);
        if (perusal->start == WEIR_FROM_NOW) mark->offset = end;
        mark->end = perusal->follows ? INT64_MAX : end;
    }
    perusal->start = WEIR_UNDER_WAY;
    return true;
}

/* ---- Reading */

typedef struct {
    const weir_page_slot *slot; /* NULL if there is none, or none yet. */
    int64_t offset;
    bool must_wait;
} finding;

/* Moves the mark over the pages that have nothing more on the track. */
static weir_status seek(weir_perusal *self, uint32_t partition, uint64_t track, int64_t end,
                        finding *found, weir_error *error)
{
    weir_bookmark *mark = &self->marks.items[partition];
    *found = (finding){0};
    if (end > weir_shelf_end(self->shelf, partition)) end = weir_shelf_end(self->shelf, partition);
    for (; mark->offset < end; self->step_count++) {
        const weir_page *page = weir_shelf_page(self->shelf, partition, mark->offset);
        if (!page && mark->offset < weir_shelf_oldest(self->shelf, partition)) {
            return weir_fail(error, WEIR_GONE,
                             "retention has dropped events after this cursor; read without it to "
                             "start from the oldest that is left");
        }
        found->must_wait = !page;
        if (!page) break;
        if (page->fault.status != WEIR_OK) return (*error = page->fault).status;
        found->offset = page->end - 1;
        found->slot =
            weir_page_find(page, track, mark->offset == found->offset ? mark->ordinal : 0);
        if (found->slot) break;
        mark->offset = page->end;
        mark->ordinal = 0;
    }
    return WEIR_OK;
}

static void pass(weir_perusal *self, uint32_t partition, const finding *found)
{
    self->last = &self->marks.items[partition];
    self->last->offset = found->offset;
    self->last->ordinal = found->slot->ordinal + 1;
    self->step_count++;
}

weir_status weir_perusal_next(weir_perusal *perusal, weir_arena *arena, weir_event *event,
                              weir_perusal_state *state, weir_error *error)
{
    finding first = {0};
    uint32_t first_partition = 0;
    *state = weir_shelf_is_ready(perusal->shelf) ? WEIR_AT_END : WEIR_MUST_WAIT;
    for (uint32_t i = 0; i < perusal->marks.count; i++) {
        finding found;
        WEIR_TRY(seek(perusal, i, perusal->track, perusal->marks.items[i].end, &found, error));
        if (found.must_wait) *state = WEIR_MUST_WAIT;
        if (!found.slot || (first.slot && first.slot->clock <= found.slot->clock)) continue;
        first = found;
        first_partition = i;
    }
    if (*state == WEIR_MUST_WAIT || !first.slot) return WEIR_OK;
    *state = WEIR_HAS_EVENT;
    *event = weir_page_slot_read(first.slot, perusal->stream, arena);
    pass(perusal, first_partition, &first);
    return WEIR_OK;
}

weir_status weir_perusal_next_answer(weir_perusal *perusal, uint64_t question, weir_arena *arena,
                                     weir_event *event, weir_perusal_state *state,
                                     weir_error *error)
{
    *state = WEIR_AT_END;
    for (uint32_t i = 0; i < perusal->marks.count; i++) {
        weir_bookmark *mark = &perusal->marks.items[i];
        finding found;
        if (!mark->is_asked) continue;
        WEIR_TRY(seek(perusal, i, question, INT64_MAX, &found, error));
        if (!found.slot) {
            *state = WEIR_MUST_WAIT;
            continue;
        }
        pass(perusal, i, &found);
        mark->is_asked = found.slot->entry.length > 0;
        if (!mark->is_asked) continue;
        *state = WEIR_HAS_EVENT;
        *event = weir_page_slot_read(found.slot, perusal->stream, arena);
        break;
    }
    return WEIR_OK;
}
