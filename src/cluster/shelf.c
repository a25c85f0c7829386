#include "cluster/shelf.h"

enum { SIZE_KEPT = 64 << 20, SIZE_AT_MOST = 4 * SIZE_KEPT, WISHES_MAX = 64 };

typedef struct {
    WEIR_VECTOR(weir_page *) pages; /* In order, and apart. */
    int64_t end;                    /* Of what the tail has shelved; below 0 until that is known. */
    WEIR_VECTOR(int64_t) wishes;    /* Offsets to fetch, the first of which is under way. */
    int64_t fetched_to;
    size_t fetched_size;
} row;

typedef struct {
    weir_courier reader;
    weir_drain drain;
    weir_bell bell;
} inlet;

struct weir_shelf {
    const weir_member *node;
    struct event_base *loop;
    weir_shelf_handlers handlers;
    uint32_t count;
    row *rows;
    inlet tail, past;
    weir_page *oldest, *newest;
    size_t size, size_since_turn;
    size_t holder_count;
    weir_time released_at;
    bool has_fetched;
};

/* ---- Pages */

/* The first that ends after the offset, or else the count. */
static size_t place_of(const row *self, int64_t offset)
{
    WEIR_BISECT(place, &self->pages, self->pages.items[place]->end <= offset);
    return place;
}

static void drop_oldest(weir_shelf *self)
{
    weir_page *page = self->oldest;
    row *own = &self->rows[page->partition];
    const size_t place = place_of(own, page->first);
    memmove(&own->pages.items[place], &own->pages.items[place + 1],
            (--own->pages.count - place) * sizeof(void *));
    self->oldest = page->newer;
    self->size -= weir_page_size(page);
    weir_page_destroy(page);
}

static const weir_page *shelve(weir_shelf *self, uint32_t partition, int64_t first, int64_t end,
                               const rd_kafka_message_t *record)
{
    weir_page *page = weir_page_create(record);
    row *own = &self->rows[partition];
    page->partition = partition;
    page->first = first;
    page->end = end;
    page->loaded_at = weir_steady_clock();
    const size_t place = place_of(own, first);
    WEIR_PUSH(&own->pages, page);
    memmove(&own->pages.items[place + 1], &own->pages.items[place],
            (own->pages.count - 1 - place) * sizeof(void *));
    own->pages.items[place] = page;
    *(self->oldest ? &self->newest->newer : &self->oldest) = page;
    self->newest = page;
    self->size += weir_page_size(page);
    self->size_since_turn += weir_page_size(page);
    return page;
}

/* A page stays long enough for those who asked for it to have a turn. */
static void make_room(weir_shelf *self)
{
    const weir_time now = weir_steady_clock();
    while (self->size > SIZE_KEPT &&
           (self->size > SIZE_AT_MOST || now - self->oldest->loaded_at > WEIR_SECOND)) {
        drop_oldest(self);
    }
    if (self->size_since_turn < SIZE_KEPT / 4) return;
    self->size_since_turn = 0;
    self->handlers.turns_over(self->handlers.context);
}

/* ---- The tail */

static weir_status take_newest(void *context, const rd_kafka_message_t *record, weir_error *error)
{
    (void)error;
    weir_shelf *self = context;
    row *own = &self->rows[record->partition];
    const weir_page *page =
        shelve(self, (uint32_t)record->partition, own->end < 0 ? record->offset : own->end,
               record->offset + 1, record);
    own->end = page->end;
    if (page->fault.status != WEIR_OK) self->size_since_turn = SIZE_KEPT;
    WEIR_EACH (slot, &page->slots) {
        if (slot == page->slots.items || slot[-1].track != slot->track) {
            self->handlers.grew(self->handlers.context, slot->track);
        }
    }
    return WEIR_OK;
}

static void follow(weir_shelf *self)
{
    for (uint32_t i = 0; i < self->count; i++) {
        weir_tap_shut(&self->tail.drain.taps[i]);
        weir_tap_open(&self->tail.drain.taps[i], &self->tail.reader,
                      self->node->topics[WEIR_LOG_TOPIC], i, RD_KAFKA_OFFSET_END,
                      self->tail.drain.queue);
        self->rows[i].end = -1;
    }
}

/* Retention can overtake it only if the node has been cut off. It then starts from the end again.
 */
static bool serve_tail(void *context)
{
    weir_shelf *self = context;
    bool is_empty = true;
    if (weir_drain_some(&self->tail.drain, &is_empty, &(weir_error){0}) != WEIR_OK) follow(self);
    for (uint32_t i = 0; i < self->count; i++) {
        if (self->rows[i].end >= 0 || self->tail.drain.taps[i].position < 0) continue;
        self->rows[i].end = self->tail.drain.taps[i].position;
        self->handlers.grew(self->handlers.context, WEIR_FETCHED);
    }
    make_room(self);
    self->handlers.stirred(self->handlers.context);
    return is_empty;
}

/* ---- The past */

/* Where a fetch from the offset would meet what is there already. */
static int64_t limit_of(const row *self, int64_t offset)
{
    const size_t place = place_of(self, offset);
    return place < self->pages.count ? self->pages.items[place]->first : self->end;
}

static void fetch_next(weir_shelf *self, uint32_t partition, bool has_finished_one)
{
    row *own = &self->rows[partition];
    weir_tap *tap = &self->past.drain.taps[partition];
    weir_tap_shut(tap);
    self->has_fetched |= has_finished_one;
    while (own->wishes.count &&
           (has_finished_one || limit_of(own, own->wishes.items[0]) <= own->wishes.items[0])) {
        memmove(own->wishes.items, own->wishes.items + 1,
                --own->wishes.count * sizeof *own->wishes.items);
        has_finished_one = false;
    }
    if (!own->wishes.count) return;
    own->fetched_to = own->wishes.items[0];
    own->fetched_size = 0;
    weir_tap_open(tap, &self->past.reader, self->node->topics[WEIR_LOG_TOPIC], partition,
                  own->fetched_to, self->past.drain.queue);
}

/* `record` is NULL if there is none before `offset`, the partition's end. */
static void take_fetched(weir_shelf *self, uint32_t partition, int64_t offset,
                         const rd_kafka_message_t *record)
{
    row *own = &self->rows[partition];
    const int64_t limit = limit_of(own, own->fetched_to);
    const bool is_wanted = record && offset < limit;
    const int64_t end = is_wanted ? offset + 1 : limit;
    if (own->fetched_to < end) {
        own->fetched_size += weir_page_size(
            shelve(self, partition, own->fetched_to, end, is_wanted ? record : NULL));
    }
    own->fetched_to = end;
    self->has_fetched = true;
    if (end == limit || own->fetched_size > SIZE_KEPT / 2 / self->count) {
        fetch_next(self, partition, true);
    }
}

static weir_status take_past(void *self, const rd_kafka_message_t *record, weir_error *error)
{
    (void)error;
    take_fetched(self, (uint32_t)record->partition, record->offset, record);
    return WEIR_OK;
}

/* After a failure, each reader that still wants a page asks again, or finds that it is gone. */
static bool serve_past(void *context)
{
    weir_shelf *self = context;
    bool is_empty = false;
    const bool has_failed =
        weir_drain_some(&self->past.drain, &is_empty, &(weir_error){0}) != WEIR_OK;
    for (uint32_t i = 0; i < self->count; i++) {
        const weir_tap *tap = &self->past.drain.taps[i];
        if (tap->topic && has_failed) fetch_next(self, i, true);
        if (tap->topic && tap->position >= limit_of(&self->rows[i], self->rows[i].fetched_to)) {
            take_fetched(self, i, tap->position, NULL);
        }
    }
    make_room(self);
    if (self->has_fetched) self->handlers.grew(self->handlers.context, WEIR_FETCHED);
    self->has_fetched = false;
    self->handlers.stirred(self->handlers.context);
    return is_empty;
}

const weir_page *weir_shelf_page(weir_shelf *shelf, uint32_t partition, int64_t offset)
{
    row *own = &shelf->rows[partition];
    if (limit_of(own, offset) <= offset) return own->pages.items[place_of(own, offset)];
    bool is_asked =
        own->wishes.count == WISHES_MAX || (own->wishes.count && own->fetched_to == offset);
    WEIR_EACH (wish, &own->wishes) is_asked |= *wish == offset;
    if (is_asked) return NULL;
    WEIR_PUSH(&own->wishes, offset);
    if (own->wishes.count == 1) fetch_next(shelf, partition, false);
    return NULL;
}

/* ---- The whole */

static void close_inlet(inlet *self)
{
    weir_bell_remove(&self->bell);
    for (size_t i = 0; i < self->drain.count; i++) weir_tap_shut(&self->drain.taps[i]);
    if (self->drain.queue) rd_kafka_queue_destroy(self->drain.queue);
    free(self->drain.taps);
    weir_courier_close(&self->reader);
    *self = (inlet){0};
}

static weir_status open_inlet(weir_shelf *self, inlet *opened, weir_error *error)
{
    const bool is_tail = opened == &self->tail;
    WEIR_TRY(weir_courier_open_reader(&opened->reader, self->node, is_tail ? "100" : "10", error));
    opened->drain = (weir_drain){&opened->reader,
                                 rd_kafka_queue_new(opened->reader.handle),
                                 weir_allocate_zeroed(self->count, sizeof(weir_tap)),
                                 self->count,
                                 is_tail ? take_newest : take_past,
                                 self};
    opened->bell = (weir_bell){
        .queue = opened->drain.queue, .serve = is_tail ? serve_tail : serve_past, .context = self};
    weir_bell_hang(&opened->bell, self->loop);
    return WEIR_OK;
}

static void clear(weir_shelf *self)
{
    close_inlet(&self->tail);
    close_inlet(&self->past);
    while (self->oldest) drop_oldest(self);
    for (uint32_t i = 0; i < self->count; i++) {
        free(self->rows[i].pages.items);
        free(self->rows[i].wishes.items);
        self->rows[i] = (row){0};
    }
}

weir_shelf *weir_shelf_create(const weir_member *node, struct event_base *loop,
                              weir_shelf_handlers handlers)
{
    weir_shelf *self = WEIR_NEW(weir_shelf);
    *self = (weir_shelf){
        .node = node, .loop = loop, .handlers = handlers, .count = node->spec->partition_count};
    self->rows = weir_allocate_zeroed(self->count, sizeof *self->rows);
    return self;
}

void weir_shelf_destroy(weir_shelf *shelf)
{
    if (!shelf) return;
    clear(shelf);
    free(shelf->rows);
    free(shelf);
}

weir_status weir_shelf_hold(weir_shelf *shelf, weir_error *error)
{
    if (!shelf->past.reader.handle) WEIR_TRY(open_inlet(shelf, &shelf->past, error));
    if (!shelf->tail.reader.handle) {
        WEIR_TRY(open_inlet(shelf, &shelf->tail, error));
        follow(shelf);
    }
    shelf->holder_count++;
    return WEIR_OK;
}

void weir_shelf_release(weir_shelf *shelf)
{
    shelf->holder_count--;
    shelf->released_at = weir_steady_clock();
}

void weir_shelf_tick(weir_shelf *shelf)
{
    if (!shelf->tail.reader.handle) return;
    rd_kafka_poll(shelf->tail.reader.handle, 0);
    rd_kafka_poll(shelf->past.reader.handle, 0);
    make_room(shelf);
    if (!shelf->holder_count && weir_steady_clock() - shelf->released_at > WEIR_MINUTE) {
        clear(shelf);
    }
}

bool weir_shelf_is_ready(const weir_shelf *shelf)
{
    for (uint32_t i = 0; i < shelf->count; i++) {
        if (shelf->rows[i].end < 0) return false;
    }
    return true;
}

int64_t weir_shelf_oldest(const weir_shelf *shelf, uint32_t partition)
{
    return weir_tap_oldest(&shelf->tail.drain.taps[partition], &shelf->tail.reader);
}

int64_t weir_shelf_end(const weir_shelf *shelf, uint32_t partition)
{
    return shelf->rows[partition].end;
}
