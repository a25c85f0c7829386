/* Each clue of each filter is an anchor. An anchor for a range is in an interval tree, and one for
 * a geometry among boxes; any other is on the list of the bucket for its clue's hash. A clash of
 * hashes only adds a candidate.
 *
 * The paths that value and range clues are about are shared, and each is anchored in turn, by the
 * property that it starts with. So an event follows only the paths that it can have. */
#include "match/index.h"

#include <assert.h>
#include <math.h>

#include "match/cover.h"
#include "match/intervals.h"
#include "rdf/duration.h"
#include "rdf/json_number.h"
#include "rdf/value.h"

typedef struct anchor {
    struct anchor *previous, *next;
    struct bucket *bucket;
    weir_index_entry *entry;  /* NULL for a path's own anchor. */
    struct shared_path *path; /* NULL unless the clue is about one. */
    weir_clue_kind kind;
    unsigned field;
    union {
        size_t prefix_length;
        double low;
        const weir_geometry *geometry;
    };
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
    weir_path_start start;
    uint64_t hash;
    anchor own;
    weir_intervals ranges;
    size_t user_count, range_count;
    unsigned sorts; /* Of the values that it has been compared with: see weir_value_sort. */
} shared_path;

struct weir_index_entry {
    void *owner;
    const weir_filter *filter;
    weir_index_entry *previous, *next;
    uint64_t last_search;
    size_t anchor_count;
    anchor anchors[];
};

typedef struct {
    size_t length, count;
} prefix_length;

struct weir_index {
    weir_table buckets, paths;
    weir_boxes boxes; /* Of anchors. */
    weir_intervals tag_ranges;
    size_t field_counts[WEIR_CHECK_COUNT];
    weir_index_entry *entries;
    WEIR_VECTOR(prefix_length) prefix_lengths;
    size_t clue_counts[WEIR_CLUE_RANGE + 1];
    size_t knowledge_reader_count, triple_reader_count; /* The latter read more than classes. */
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
    weir_boxes_free(&index->boxes);
    free(index->prefix_lengths.items);
    free(index);
}

/* The same for any two terms that `=` takes for equal. */
static inline uint64_t hash_value(weir_term term)
{
    weir_time duration;
    if (weir_term_is(term, WEIR_IRI)) return weir_term_hash(term);
    if (weir_term_is(term, WEIR_LANGUAGE)) return weir_hash(weir_node_text(term));
    return !weir_term_is_inline(term) && weir_duration_of(term, &duration)
               ? weir_hash_word((uint64_t)duration)
               : weir_value_hash(term);
}

/* `path_hash` is that of the clue's path, or 0. */
static inline uint64_t hash_of(const weir_clue *clue, uint64_t path_hash)
{
    const uint64_t content = clue->term ? hash_value(clue->term) : weir_hash(clue->text);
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

static bool is_of_field(weir_clue_kind kind)
{
    return kind == WEIR_CLUE_METADATA || kind == WEIR_CLUE_METADATA_PREFIX ||
           (kind >= WEIR_CLUE_TARGET && kind <= WEIR_CLUE_TAG_RANGE);
}

static void attach(weir_index *index, anchor *self, const weir_clue *clue)
{
    self->kind = clue->kind;
    self->field = clue->field;
    self->prefix_length = clue->text.length;
    index->clue_counts[clue->kind]++;
    if (clue->kind == WEIR_CLUE_METADATA_PREFIX) count_prefix(index, clue->text.length, true);
    index->field_counts[clue->field] += is_of_field(clue->kind);
    if (clue->kind == WEIR_CLUE_TAG_RANGE) {
        self->low = clue->low;
        weir_intervals_add(&index->tag_ranges, (weir_interval){clue->low, clue->high}, self);
        return;
    }
    if (clue->kind == WEIR_CLUE_RANGE) {
        self->low = clue->low;
        weir_intervals_add(&self->path->ranges, (weir_interval){clue->low, clue->high}, self);
        self->path->range_count++;
        return;
    }
    if (clue->kind == WEIR_CLUE_GEOMETRY) {
        self->geometry = clue->geometry;
        weir_boxes_add(&index->boxes, weir_geometry_box(self->geometry), self);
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
    index->field_counts[self->field] -= is_of_field(self->kind);
    if (self->kind == WEIR_CLUE_TAG_RANGE) {
        weir_intervals_remove(&index->tag_ranges, self->low, self);
        return;
    }
    if (self->kind == WEIR_CLUE_RANGE) {
        assert(self->path != NULL);
        weir_intervals_remove(&self->path->ranges, self->low, self);
        self->path->range_count--;
        return;
    }
    if (self->kind == WEIR_CLUE_GEOMETRY) {
        weir_boxes_remove(&index->boxes, weir_geometry_box(self->geometry), self);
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
        shared->start = slot->start;
        shared->hash = weir_hash(slot->identity);
        shared->own.path = shared;
        const weir_path *start = slot->path;
        if (start->kind == WEIR_PATH_SEQUENCE) start = start->parts.items[0];
        const weir_term first =
            slot->start < WEIR_FROM_ROOT_IN_KNOWLEDGE ? start->predicate : WEIR_NO_TERM;
        attach(
            index, &shared->own,
            &(weir_clue){.kind = first ? WEIR_CLUE_PROPERTY : WEIR_CLUE_ANY_EVENT, .term = first});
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
    entry->filter = filter;
    WEIR_EACH (clue, &clues) {
        anchor *added = &entry->anchors[entry->anchor_count++];
        added->entry = entry;
        added->path = clue->slot ? use_path(index, clue->slot) : NULL;
        attach(index, added, clue);
    }
    weir_arena_free(&scratch);

    index->knowledge_reader_count += weir_filter_reads_knowledge(filter);
    index->triple_reader_count += weir_filter_reads_triples(filter);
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
    index->knowledge_reader_count -= weir_filter_reads_knowledge(entry->filter);
    index->triple_reader_count -= weir_filter_reads_triples(entry->filter);
    *(entry->previous ? &entry->previous->next : &index->entries) = entry->next;
    if (entry->next) entry->next->previous = entry->previous;
    free(entry);
}

bool weir_index_needs_knowledge(const weir_index *index)
{
    return index->knowledge_reader_count > 0;
}

bool weir_index_needs_only_classes(const weir_index *index)
{
    return index->knowledge_reader_count > 0 && index->triple_reader_count == 0;
}

const char *weir_index_entry_describe(const weir_index_entry *entry, weir_arena *arena)
{
    if (entry->anchor_count == 0) return "nothing, since it matches no event";
    const anchor *first = &entry->anchors[0];
    const char *const what = first->kind == WEIR_CLUE_RANGE ? "range" : "value";
    switch (first->kind) {
    case WEIR_CLUE_METADATA:
    case WEIR_CLUE_METADATA_PREFIX:
    case WEIR_CLUE_TARGET:
    case WEIR_CLUE_TAG_KEY:
    case WEIR_CLUE_TAG_RANGE:
    case WEIR_CLUE_GEOMETRY: return weir_check_name_of((weir_check)first->field);
    case WEIR_CLUE_CLASS: return "type";
    case WEIR_CLUE_PROPERTY: return "a property in `where`";
    case WEIR_CLUE_ANY_EVENT: return "nothing, so it is tried on every event";
    default: break;
    }
    const weir_path_start start = first->path->start;
    if (start == WEIR_FROM_ROOT) return weir_arena_format(arena, "a %s in `if`", what).data;
    return weir_arena_format(arena, "a %s of <%.*s> in `where`%s",
                             start == WEIR_FROM_ANY_OBJECT ? "subject" : what,
                             WEIR_SHOW(weir_node_text(first->path->path->predicate)),
                             start >= WEIR_FROM_ROOT_IN_KNOWLEDGE ? ", in the knowledge base" : "")
        .data;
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
    enum { OWNER_SIZE = 256, BEFORE_FILTER = 192, FILTER_SIZE = 1280 };
    if (entry->last_search == self->index->search_count) return;
    /* A filter lies in one block with its definition and its parts. Among many thousands, waiting
     * for those would cost more than all the rest of an event. */
    weir_prefetch(entry->owner, OWNER_SIZE);
    weir_prefetch((const void *)((uintptr_t)entry->filter - BEFORE_FILTER), FILTER_SIZE);
    entry->last_search = self->index->search_count;
    WEIR_ARENA_PUSH(self->sample->arena, &self->found, entry->owner);
}

static void add_anchored(void *owner, void *context)
{
    add_candidate(context, ((anchor *)owner)->entry);
}

/* Only an integer is sure to be just at its place. */
static weir_interval around(weir_term number, double place)
{
    return weir_term_tag(number) == WEIR_TAG_INTEGER
               ? (weir_interval){place, place}
               : (weir_interval){nextafter(place, -INFINITY), nextafter(place, INFINITY)};
}

static void open_bucket(search *self, bucket *found);

static inline void look_up(search *self, weir_clue clue, uint64_t path_hash)
{
    if (self->index->clue_counts[clue.kind] == 0) return;
    bucket *found = find_bucket(self->index, hash_of(&clue, path_hash));
    if (found) open_bucket(self, found);
}

static weir_terms with_aliases(const search *self, weir_terms values, weir_budget *budget)
{
    weir_schema *schema = weir_sample_schema(self->sample);
    for (size_t i = 0, count = values.count; weir_schema_has_aliases(schema) && i < count; i++) {
        if (weir_term_is_literal(values.items[i])) continue;
        const weir_relatives aliases = weir_schema_kin(
            schema, (weir_effort){self->sample->arena, budget}, WEIR_ALIASES, values.items[i]);
        if (!weir_spend(budget, aliases.count)) break;
        for (size_t k = 1; k < aliases.count; k++) {
            WEIR_ARENA_PUSH(self->sample->arena, &values, aliases.items[k].term);
        }
    }
    return values;
}

static void follow_path(search *self, const shared_path *shared)
{
    weir_budget budget = weir_budget_of(self->work);
    const weir_terms values = with_aliases(
        self, weir_sample_values(self->sample, shared->start, shared->path, &budget), &budget);
    if (weir_budget_overrun(&budget)) { /* Values may be missing, so nothing can be ruled out. */
        for (weir_index_entry *entry = self->index->entries; entry; entry = entry->next) {
            add_candidate(self, entry);
        }
        return;
    }
    WEIR_EACH (value, &values) {
        const weir_term number = weir_term_unquoted(self->sample->arena, *value);
        double place;
        if (shared->user_count > shared->range_count) {
            look_up(self, (weir_clue){.kind = WEIR_CLUE_VALUE, .term = *value}, shared->hash);
            if (number != *value) {
                look_up(self, (weir_clue){.kind = WEIR_CLUE_VALUE, .term = number}, shared->hash);
            }
            self->sample->mismatched |=
                shared->start == WEIR_FROM_ROOT &&
                !(shared->sorts & (weir_value_sort(*value) | weir_value_sort(number)));
        }
        if (shared->range_count == 0) continue;
        if (weir_family_is_numeric(weir_term_family(number)) && weir_value_place(number, &place)) {
            weir_intervals_visit(&shared->ranges, around(number, place), add_anchored, self);
        } else {
            self->sample->mismatched = true;
        }
    }
}

/* A search opens each bucket once, which bounds the recursion through follow_path. */
static void open_bucket(search *self, bucket *found)
{
    if (found->last_search == self->index->search_count) return;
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

static void look_up_tags(search *self, const weir_rfid_tags *tags, weir_check check)
{
    WEIR_EACH (tag, tags) {
        if (tag->number.length) {
            const double place = weir_digits_place(tag->number);
            weir_intervals_visit(&self->index->tag_ranges, (weir_interval){place, place},
                                 add_anchored, self);
        }
        if (self->index->clue_counts[WEIR_CLUE_TAG_KEY] == 0) continue;
        const weir_slices keys = weir_rfid_tag_keys(self->sample->arena, tag);
        WEIR_EACH (key, &keys) {
            look_up(self, (weir_clue){.kind = WEIR_CLUE_TAG_KEY, .field = check, .text = *key}, 0);
        }
    }
}

static void look_up_profile(search *self, weir_profile *profile, weir_check check)
{
    WEIR_EACH (kind, &profile->kinds.terms) {
        look_up(self, (weir_clue){.kind = WEIR_CLUE_TARGET, .field = check, .term = *kind}, 0);
    }
    look_up_tags(self, &profile->tags, check);
    if (self->index->clue_counts[WEIR_CLUE_TARGET_NAME] == 0) return;
    const weir_slices *names = weir_profile_names(weir_sample_ontology(self->sample), profile);
    WEIR_EACH (name, names) {
        look_up(self, (weir_clue){.kind = WEIR_CLUE_TARGET_NAME, .field = check, .text = *name}, 0);
    }
}

static void look_up_targets(search *self)
{
    weir_sample *sample = self->sample;
    const size_t *counts = self->index->field_counts;
    if (weir_location_is_known(&sample->event->location)) {
        const weir_box_owners anchors =
            weir_boxes_find(&self->index->boxes, sample->arena, sample->event->location.at);
        WEIR_EACH (each, &anchors) add_anchored(*each, self);
    }
    if (counts[WEIR_CHECK_AREA]) {
        const weir_profiles *localities = weir_sample_localities(sample);
        WEIR_EACH (locality, localities) look_up_profile(self, locality, WEIR_CHECK_AREA);
    }
    for (weir_facet facet = 0; facet < WEIR_FACET_COUNT; facet++) {
        const weir_check check = WEIR_CHECK_ACTION + facet;
        if (counts[check]) look_up_profile(self, weir_sample_facet(sample, facet), check);
    }
}

weir_candidates weir_index_search(weir_index *index, weir_sample *sample, uint64_t work)
{
    search self = {.index = index, .sample = sample, .work = work};
    index->search_count++;
    look_up(&self, (weir_clue){.kind = WEIR_CLUE_ANY_EVENT}, 0);
    for (weir_metadata field = 0; field < WEIR_METADATA_COUNT; field++) {
        if (index->field_counts[field]) look_up_metadata(&self, field);
    }
    look_up_targets(&self);
    if (index->clue_counts[WEIR_CLUE_CLASS]) {
        const weir_term_set *classes = weir_sample_classes(sample);
        WEIR_EACH (class, &classes->terms) {
            look_up(&self, (weir_clue){.kind = WEIR_CLUE_CLASS, .term = *class}, 0);
        }
    }
    if (index->clue_counts[WEIR_CLUE_PROPERTY]) {
        const weir_graph *graph = weir_sample_focus(sample)->graph;
        WEIR_EACH (quad, graph) {
            look_up(&self, (weir_clue){.kind = WEIR_CLUE_PROPERTY, .term = quad->predicate}, 0);
        }
    }
    return self.found;
}
