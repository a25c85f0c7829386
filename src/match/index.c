/* Each clue of each filter is an anchor. An anchor for a range is in an interval tree; any other
 * is on the list of the bucket for its clue's hash. A clash of hashes only adds a candidate.
 *
 * The paths that value and range clues are about are shared, and each is anchored in turn, by the
 * property that it starts with. So an event follows only the paths that it can have. */
#include "match/index.h"

#include <assert.h>

#include "match/cover.h"
#include "match/intervals.h"
#include "rdf/value.h"

typedef struct anchor {
    weir_interval range; /* First, so that a range leads back to its anchor. */
    struct anchor *previous, *next;
    struct bucket *bucket;
    weir_index_entry *entry;  /* NULL for a path's own anchor. */
    struct shared_path *path; /* NULL unless the clue is about one. */
    weir_clue_kind kind;
    weir_metadata field;
    size_t prefix_length;
} anchor;

typedef struct bucket {
    uint64_t hash;
    anchor *first;
    size_t count;
    uint64_t last_search;
} bucket;

typedef struct shared_path {
    weir_slice identity;
    weir_arena arena;
    const weir_path *path;
    uint64_t hash;
    anchor own;
    weir_interval *ranges;
    size_t user_count, range_count;
    unsigned sorts; /* Of the values that it has been compared with: see weir_value_sort. */
} shared_path;

struct weir_index_entry {
    void *owner;
    weir_index_entry *previous, *next;
    uint64_t last_search;
    bool needs_knowledge;
    size_t anchor_count;
    anchor anchors[];
};

typedef struct {
    size_t length, count;
} prefix_length;

struct weir_index {
    weir_table buckets, paths;
    weir_index_entry *entries;
    WEIR_VECTOR(prefix_length) prefix_lengths;
    size_t clue_counts[WEIR_CLUE_RANGE + 1];
    size_t knowledge_reader_count;
    uint64_t search_count;
};

weir_index *weir_index_create(void)
{
    return WEIR_NEW(weir_index);
}

void weir_index_destroy(weir_index *index)
{
    if (!index) return;
    assert(index->entries == NULL);
    weir_table_free(&index->buckets);
    weir_table_free(&index->paths);
    free(index->prefix_lengths.items);
    free(index);
}

/* `path_hash` is that of the clue's path, or 0. */
static uint64_t hash_of(const weir_clue *clue, uint64_t path_hash)
{
    const uint64_t content = clue->term ? weir_value_hash(clue->term) : weir_hash(clue->text);
    return weir_hash_pair(weir_hash_pair(clue->kind << 8 | clue->field, path_hash), content);
}

static bucket *find_bucket(const weir_index *index, uint64_t hash)
{
    weir_probe probe = weir_table_probe(&index->buckets, hash);
    return weir_probe_next(&probe);
}

static size_t count_crowd(const void *context, const weir_clue *clue)
{
    const weir_index *index = context;
    const shared_path *path =
        clue->slot ? weir_table_find_named(&index->paths, clue->slot->identity) : NULL;
    if (clue->kind == WEIR_CLUE_RANGE) return path ? path->range_count : 0;
    const bucket *found = find_bucket(index, hash_of(clue, path ? path->hash : 0));
    return found ? found->count : 0;
}

/* ---- Adding and removing */

static void count_prefix(weir_index *index, size_t length, bool is_added)
{
    WEIR_EACH (known, &index->prefix_lengths) {
        if (known->length != length) continue;
        known->count = is_added ? known->count + 1 : known->count - 1;
        if (known->count == 0) *known = index->prefix_lengths.items[--index->prefix_lengths.count];
        return;
    }
    WEIR_PUSH(&index->prefix_lengths, (prefix_length){length, 1});
}

static void attach(weir_index *index, anchor *self, const weir_clue *clue)
{
    self->kind = clue->kind;
    self->field = clue->field;
    self->prefix_length = clue->text.length;
    index->clue_counts[clue->kind]++;
    if (clue->kind == WEIR_CLUE_METADATA_PREFIX) count_prefix(index, clue->text.length, true);
    if (clue->kind == WEIR_CLUE_RANGE) {
        self->range = (weir_interval){.low = clue->low, .high = clue->high};
        weir_intervals_add(&self->path->ranges, &self->range);
        self->path->range_count++;
        return;
    }
    if (clue->slot) self->path->sorts |= weir_value_sort(clue->term);
    const uint64_t hash = hash_of(clue, clue->slot ? self->path->hash : 0);
    self->bucket = find_bucket(index, hash);
    if (!self->bucket) {
        self->bucket = WEIR_NEW(bucket);
        self->bucket->hash = hash;
        weir_table_add(&index->buckets, hash, self->bucket);
    }
    self->next = self->bucket->first;
    if (self->next) self->next->previous = self;
    self->bucket->first = self;
    self->bucket->count++;
}

static void detach(weir_index *index, anchor *self)
{
    index->clue_counts[self->kind]--;
    if (self->kind == WEIR_CLUE_METADATA_PREFIX) count_prefix(index, self->prefix_length, false);
    if (self->kind == WEIR_CLUE_RANGE) {
        assert(self->path != NULL);
        weir_intervals_remove(&self->path->ranges, &self->range);
        self->path->range_count--;
        return;
    }
    *(self->previous ? &self->previous->next : &self->bucket->first) = self->next;
    if (self->next) self->next->previous = self->previous;
    if (--self->bucket->count > 0) return;
    weir_table_remove(&index->buckets, self->bucket->hash, self->bucket);
    free(self->bucket);
}

static shared_path *use_path(weir_index *index, const weir_slot *slot)
{
    shared_path *shared = weir_table_find_named(&index->paths, slot->identity);
    if (!shared) {
        shared = weir_table_create_named(&index->paths, slot->identity, sizeof *shared);
        shared->path = weir_path_copy(&shared->arena, slot->path);
        shared->hash = weir_hash(slot->identity);
        shared->own.path = shared;
        const weir_path *start = slot->path;
        if (start->kind == WEIR_PATH_SEQUENCE) start = start->parts.items[0];
        const weir_clue_kind kind = start->predicate ? WEIR_CLUE_PROPERTY : WEIR_CLUE_ANY_EVENT;
        attach(index, &shared->own, &(weir_clue){.kind = kind, .term = start->predicate});
    }
    shared->user_count++;
    return shared;
}

static void release_path(weir_index *index, shared_path *shared)
{
    if (!shared || --shared->user_count > 0) return;
    detach(index, &shared->own);
    weir_table_remove_named(&index->paths, shared);
    weir_arena_free(&shared->arena);
    free(shared);
}

weir_index_entry *weir_index_add(weir_index *index, const weir_filter *filter, void *owner)
{
    weir_arena scratch = {0};
    const weir_clues clues = weir_cover(&scratch, filter, count_crowd, index);
    weir_index_entry *entry = weir_allocate_zeroed(1, sizeof *entry + clues.count * sizeof(anchor));
    entry->owner = owner;
    WEIR_EACH (clue, &clues) {
        anchor *added = &entry->anchors[entry->anchor_count++];
        added->entry = entry;
        added->path = clue->slot ? use_path(index, clue->slot) : NULL;
        attach(index, added, clue);
    }
    weir_arena_free(&scratch);

    entry->needs_knowledge = filter->types.count > 0;
    index->knowledge_reader_count += entry->needs_knowledge;
    entry->next = index->entries;
    if (entry->next) entry->next->previous = entry;
    return index->entries = entry;
}

void weir_index_remove(weir_index *index, weir_index_entry *entry)
{
    for (size_t i = 0; i < entry->anchor_count; i++) {
        detach(index, &entry->anchors[i]);
        release_path(index, entry->anchors[i].path);
    }
    index->knowledge_reader_count -= entry->needs_knowledge;
    *(entry->previous ? &entry->previous->next : &index->entries) = entry->next;
    if (entry->next) entry->next->previous = entry->previous;
    free(entry);
}

bool weir_index_needs_knowledge(const weir_index *index)
{
    return index->knowledge_reader_count > 0;
}

const char *weir_index_entry_describe(const weir_index_entry *entry)
{
    static const char *const fields[] = {"key", "source", "kind"};
    if (entry->anchor_count == 0) return "nothing, since it matches no event";
    switch (entry->anchors[0].kind) {
    case WEIR_CLUE_METADATA:
    case WEIR_CLUE_METADATA_PREFIX: return fields[entry->anchors[0].field];
    case WEIR_CLUE_CLASS: return "type";
    case WEIR_CLUE_VALUE: return "a value in `if`";
    case WEIR_CLUE_RANGE: return "a range in `if`";
    default: return "nothing, so it is tried on every event";
    }
}

/* ---- Searching */

typedef struct {
    weir_index *index;
    weir_sample *sample;
    uint64_t work;
    weir_candidates found;
} search;

static void add_candidate(search *self, weir_index_entry *entry)
{
    if (entry->last_search == self->index->search_count) return;
    entry->last_search = self->index->search_count;
    WEIR_ARENA_PUSH(self->sample->focus.arena, &self->found, entry->owner);
}

static void add_range(weir_interval *range, void *context)
{
    add_candidate(context, ((anchor *)range)->entry);
}

static void look_up(search *self, weir_clue clue, uint64_t path_hash);

static void follow_path(search *self, const shared_path *shared)
{
    weir_budget budget = {(int64_t)self->work};
    const weir_terms values = weir_path_values(shared->path, &self->sample->focus, &budget);
    if (weir_budget_overrun(&budget)) { /* Values may be missing, so nothing can be ruled out. */
        for (weir_index_entry *entry = self->index->entries; entry; entry = entry->next) {
            add_candidate(self, entry);
        }
        return;
    }
    WEIR_EACH (value, &values) {
        double place;
        if (shared->user_count > shared->range_count) {
            look_up(self, (weir_clue){.kind = WEIR_CLUE_VALUE, .term = *value}, shared->hash);
            self->sample->mismatched |= !(shared->sorts & weir_value_sort(*value));
        }
        if (!shared->ranges) continue;
        if (weir_family_is_numeric(weir_term_family(*value)) && weir_value_place(*value, &place)) {
            weir_intervals_visit(shared->ranges, place, add_range, self);
        } else {
            self->sample->mismatched = true;
        }
    }
}

/* A search opens each bucket once, which bounds the recursion through follow_path. */
static void look_up(search *self, weir_clue clue, uint64_t path_hash)
{
    if (self->index->clue_counts[clue.kind] == 0) return;
    bucket *found = find_bucket(self->index, hash_of(&clue, path_hash));
    if (!found || found->last_search == self->index->search_count) return;
    found->last_search = self->index->search_count;
    for (const anchor *member = found->first; member; member = member->next) {
        if (member->entry) {
            add_candidate(self, member->entry);
        } else {
            follow_path(self, member->path);
        }
    }
}

static void look_up_metadata(search *self, weir_metadata field)
{
    const weir_slice text = weir_sample_metadata(self->sample, field);
    look_up(self, (weir_clue){.kind = WEIR_CLUE_METADATA, .field = field, .text = text}, 0);
    WEIR_EACH (prefix, &self->index->prefix_lengths) {
        if (prefix->length > text.length) continue;
        const weir_slice start = {text.data, prefix->length};
        look_up(self, (weir_clue){.kind = WEIR_CLUE_METADATA_PREFIX, .field = field, .text = start},
                0);
    }
}

weir_candidates weir_index_search(weir_index *index, weir_sample *sample, uint64_t work)
{
    search self = {.index = index, .sample = sample, .work = work};
    index->search_count++;
    look_up(&self, (weir_clue){.kind = WEIR_CLUE_ANY_EVENT}, 0);
    for (weir_metadata field = 0; field < WEIR_METADATA_COUNT; field++) {
        look_up_metadata(&self, field);
    }
    if (index->clue_counts[WEIR_CLUE_CLASS]) {
        const weir_term_set *classes = weir_sample_classes(sample);
        WEIR_EACH (class, &classes->terms) {
            look_up(&self, (weir_clue){.kind = WEIR_CLUE_CLASS, .term = *class}, 0);
        }
    }
    if (index->clue_counts[WEIR_CLUE_PROPERTY]) {
        WEIR_EACH (quad, &sample->event->graph) {
            if (!weir_term_equal(quad->subject, sample->event->root)) continue;
            look_up(&self, (weir_clue){.kind = WEIR_CLUE_PROPERTY, .term = quad->predicate}, 0);
        }
    }
    return self.found;
}
