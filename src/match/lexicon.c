#include "match/lexicon.h"

#include <assert.h>

#include "base/text.h"
#include "match/intervals.h"
#include "rdf/vocabulary.h"

enum { NAME_LENGTH_MAX = 512 };

typedef struct {
    weir_term term;
    size_t use_count;
} spelling;

typedef struct {
    weir_tag_pattern pattern;
    weir_term class;
} tag_rule;

typedef struct {
    weir_slice question;
    weir_terms terms;
} memory;

struct weir_lexicon {
    const weir_quad_store *store;
    weir_arena scratch;
    uint64_t version;
    bool is_version_known; /* Someone has asked since it last changed. */
    bool has_spellings;
    weir_table spellings; /* By the hash of the folded name. */

    bool has_rules; /* Cleared by a change that may bear on them. */
    weir_arena rule_arena;
    weir_term_set rule_properties; /* The three, and all that are below them. */
    weir_table rules_by_key;
    WEIR_VECTOR(tag_rule *) range_rules;
    weir_intervals ranges;

    weir_arena memory_arena;
    weir_table memories, localities;
};

void weir_ontology_collect(const weir_ontology *ontology, weir_quad like, weir_term_set *terms)
{
    weir_view_collect(ontology->knowledge, ontology->effort, like,
                      like.subject ? WEIR_OBJECT : WEIR_SUBJECT, terms);
}

weir_terms weir_ontology_find(const weir_ontology *ontology, weir_quad like)
{
    weir_term_set found = {0};
    weir_ontology_collect(ontology, like, &found);
    return found.terms;
}

weir_lexicon *weir_lexicon_create(const weir_quad_store *store)
{
    weir_lexicon *lexicon = WEIR_NEW(weir_lexicon);
    lexicon->store = store;
    return lexicon;
}

const weir_quad_store *weir_lexicon_store(const weir_lexicon *lexicon)
{
    return lexicon->store;
}

static void drop_rules(weir_lexicon *self)
{
    WEIR_EACH (rule, &self->range_rules) {
        weir_intervals_remove(&self->ranges, weir_digits_place((*rule)->pattern.spans->low), *rule);
    }
    weir_arena_free(&self->rule_arena);
    memset(&self->range_rules, 0, sizeof self->range_rules);
    self->rule_properties = (weir_term_set){0};
    self->rules_by_key = (weir_table){.arena = &self->rule_arena};
    self->has_rules = false;
}

void weir_lexicon_destroy(weir_lexicon *lexicon)
{
    drop_rules(lexicon);
    weir_table_free_all(&lexicon->spellings);
    weir_arena_free(&lexicon->memory_arena);
    weir_arena_free(&lexicon->scratch);
    free(lexicon);
}

/* ---- Names */

weir_slice weir_name_folded(weir_arena *arena, weir_slice name)
{
    weir_buffer folded = {.arena = arena};
    weir_put_cased(&folded, weir_slice_trim(name), false);
    return weir_buffer_slice(&folded);
}

weir_slice weir_word_of(weir_arena *arena, weir_term iri)
{
    weir_buffer word = {.arena = arena};
    if (weir_term_is(iri, WEIR_IRI) &&
        weir_slice_starts_with(weir_node_text(iri), WEIR_SLICE(WEIR_DATA))) {
        weir_put_percent_decoded(&word, weir_slice_after(weir_node_text(iri), strlen(WEIR_DATA)));
    }
    return weir_buffer_slice(&word);
}

static weir_slice name_in(weir_arena *arena, weir_term term)
{
    if (weir_term_weight(term) > NAME_LENGTH_MAX) return (weir_slice){0};
    return weir_name_folded(arena, weir_term_is_literal(term) ? weir_term_text_in(arena, term)
                                                              : weir_word_of(arena, term));
}

static void count_use(weir_lexicon *self, weir_term term, bool is_added)
{
    weir_arena_reset(&self->scratch);
    const weir_slice name = name_in(&self->scratch, term);
    if (name.length == 0) return;
    weir_probe probe = weir_table_probe(&self->spellings, weir_hash(name));
    spelling *known = weir_probe_next(&probe);
    while (known && known->term != term) known = weir_probe_next(&probe);
    assert(known || is_added);
    if (!known) {
        known = WEIR_NEW(spelling);
        known->term = term;
        weir_table_add(&self->spellings, probe.hash, known);
    }
    known->use_count += is_added ? 1 : SIZE_MAX;
    if (known->use_count) return;
    weir_table_remove(&self->spellings, probe.hash, known);
    free(known);
}

static bool is_mentioned(const weir_lexicon *self, weir_quad like)
{
    weir_quad_search search = weir_quad_store_find(self->store, WEIR_LOADED, WEIR_PRESENT, like);
    return weir_quad_search_next(&search) != NULL;
}

/* A property of the user's own counts only by an axiom, which must mention it. */
static bool may_bear(const weir_lexicon *self, weir_term property)
{
    static const char *const namespaces[] = {WEIR_OWN, WEIR_RDF,  WEIR_RDFS,
                                             WEIR_OWL, WEIR_SKOS, WEIR_GEO};
    const weir_slice iri = weir_node_text(property);
    for (size_t i = weir_slice_starts_with(iri, WEIR_SLICE(WEIR_DATA)); i < WEIR_COUNT(namespaces);
         i++) {
        if (weir_slice_starts_with(iri, weir_slice_of(namespaces[i]))) return true;
    }
    return is_mentioned(self, weir_triple(property, 0, 0)) ||
           is_mentioned(self, weir_triple(0, 0, property));
}

uint64_t weir_lexicon_version(weir_lexicon *lexicon)
{
    lexicon->is_version_known = true;
    return lexicon->version;
}

void weir_lexicon_hear(weir_lexicon *lexicon, const weir_quad *quad, bool is_added)
{
    if (lexicon->is_version_known && may_bear(lexicon, quad->predicate)) {
        lexicon->version++;
        lexicon->is_version_known = false;
    }
    if (lexicon->has_spellings) {
        count_use(lexicon, quad->subject, is_added);
        count_use(lexicon, quad->object, is_added);
    }
    if (lexicon->has_rules &&
        (weir_is_axiom(quad) || weir_term_set_has(&lexicon->rule_properties, quad->predicate))) {
        drop_rules(lexicon);
    }
    if (lexicon->memories.count || lexicon->localities.count) {
        weir_arena_free(&lexicon->memory_arena);
        lexicon->memories = (weir_table){0};
        lexicon->localities = (weir_table){0};
    }
}

static const weir_table *spellings_in(const weir_ontology *ontology)
{
    static const weir_table none;
    weir_lexicon *self = ontology->lexicon;
    if (!self) return &none;
    if (self->has_spellings) return &self->spellings;
    self->has_spellings = true;
    weir_quad_search search =
        weir_quad_store_find(self->store, WEIR_LOADED, WEIR_PRESENT, (weir_quad){0});
    for (const weir_quad *quad; (quad = weir_quad_search_next(&search));) {
        count_use(self, quad->subject, true);
        count_use(self, quad->object, true);
    }
    return &self->spellings;
}

weir_terms weir_spellings_of(const weir_ontology *ontology, weir_slice name)
{
    weir_arena *arena = ontology->effort.arena;
    weir_terms found = {0};
    weir_probe probe = weir_table_probe(spellings_in(ontology), weir_hash(name));
    for (const spelling *each; (each = weir_probe_next(&probe));) {
        if (weir_slice_equal(name_in(arena, each->term), name)) {
            WEIR_ARENA_PUSH(arena, &found, each->term);
        }
    }
    WEIR_SORT(&found, weir_term_compare);
    return found;
}

weir_term weir_spellings_next(const weir_ontology *ontology, size_t *cursor)
{
    const spelling *next = weir_table_next(spellings_in(ontology), cursor);
    return next ? next->term : WEIR_NO_TERM;
}

weir_term_set weir_labelled_with(const weir_ontology *ontology, const weir_terms *spellings)
{
    weir_term_set bearers = {0};
    WEIR_EACH (label, spellings) {
        for (size_t i = 0; weir_term_is_literal(*label) && i < WEIR_COUNT(weir_vocabulary->labels);
             i++) {
            weir_ontology_collect(ontology, weir_triple(0, weir_vocabulary->labels[i], *label),
                                  &bearers);
        }
    }
    return bearers;
}

/* ---- Tags */

static int compare_numbers(const void *a, const void *b)
{
    return weir_digits_compare(*(const weir_slice *)a, *(const weir_slice *)b);
}

/* In order. False if one is no number. */
static bool read_ends(const weir_ontology *ontology, weir_term class, weir_term property,
                      weir_slices *ends)
{
    weir_arena *arena = ontology->effort.arena;
    const weir_terms values = weir_ontology_find(ontology, weir_triple(class, property, 0));
    WEIR_EACH (value, &values) {
        const weir_slice number = weir_rfid_tag_of(arena, *value).number;
        if (number.length == 0) return false;
        WEIR_ARENA_PUSH(arena, ends, number);
    }
    WEIR_SORT(ends, compare_numbers);
    return true;
}

/* The lowest start goes with the lowest end, and so on. However they were meant to be paired, that
 * gives the same tags. */
weir_tag_patterns weir_patterns_of(const weir_ontology *ontology, weir_term class,
                                   weir_error *fault)
{
    weir_arena *arena = ontology->effort.arena;
    weir_slices lows = {0};
    weir_slices highs = {0};
    weir_slices texts = {0};
    if (!read_ends(ontology, class, weir_vocabulary->tag_from, &lows) ||
        !read_ends(ontology, class, weir_vocabulary->tag_to, &highs) || lows.count != highs.count) {
        weir_error_set(fault, WEIR_NOWHERE, WEIR_BAD_INPUT,
                       "each weir:tagFrom needs a weir:tagTo, and both must be whole numbers");
        lows.count = 0;
    }
    for (size_t i = 0; i < lows.count; i++) {
        WEIR_ARENA_PUSH(arena, &texts,
                        weir_arena_format(arena, "%.*s-%.*s", (int)lows.items[i].length,
                                          lows.items[i].data, (int)highs.items[i].length,
                                          highs.items[i].data));
    }
    const weir_terms stated =
        weir_ontology_find(ontology, weir_triple(class, weir_vocabulary->tag_pattern, 0));
    WEIR_EACH (each, &stated) WEIR_ARENA_PUSH(arena, &texts, weir_term_text_in(arena, *each));
    weir_tag_patterns patterns = {0};
    WEIR_EACH (text, &texts) {
        weir_tag_pattern pattern;
        if (weir_tag_pattern_read(arena, *text, &pattern, fault) == WEIR_OK) {
            WEIR_ARENA_PUSH(arena, &patterns, pattern);
        }
    }
    return patterns;
}

static void add_rule(weir_lexicon *self, weir_term class, weir_slice text)
{
    weir_arena *arena = &self->rule_arena;
    tag_rule *rule = WEIR_ARENA_NEW(arena, tag_rule);
    rule->class = weir_term_copy(arena, class);
    weir_tag_pattern_read(arena, weir_arena_copy(arena, text), &rule->pattern, &(weir_error){0});
    if (rule->pattern.scheme) {
        weir_table_add(&self->rules_by_key, weir_hash(weir_tag_pattern_key(arena, &rule->pattern)),
                       rule);
        return;
    }
    const weir_tag_span *span = rule->pattern.spans;
    WEIR_ARENA_PUSH(arena, &self->range_rules, rule);
    weir_intervals_add(&self->ranges,
                       (weir_interval){weir_digits_place(span->low), weir_digits_place(span->high)},
                       rule);
}

/* The size of the knowledge bounds this, and no event is charged for it. */
static void learn_rules(const weir_ontology *asker)
{
    const weir_vocabulary_terms *known = weir_vocabulary;
    const weir_term properties[] = {known->tag_from, known->tag_to, known->tag_pattern};
    weir_lexicon *self = asker->lexicon;
    weir_arena arena = {0};
    weir_budget budget = weir_budget_of(INT64_MAX);
    weir_ontology ontology = *asker;
    ontology.effort = (weir_effort){&arena, &budget};
    weir_term_set classes = {0};
    drop_rules(self);
    for (size_t i = 0; i < WEIR_COUNT(properties); i++) {
        const weir_relatives kin =
            weir_schema_kin(ontology.schema, ontology.effort, WEIR_SUBPROPERTIES, properties[i]);
        WEIR_EACH (each, &kin) {
            weir_term_set_add(&self->rule_arena, &self->rule_properties,
                              weir_term_copy(&self->rule_arena, each->term));
        }
        weir_ontology_collect(&ontology, weir_triple(0, properties[i], 0), &classes);
    }
    WEIR_EACH (class, &classes.terms) {
        const weir_tag_patterns patterns = weir_patterns_of(&ontology, *class, &(weir_error){0});
        WEIR_EACH (pattern, &patterns) add_rule(self, *class, pattern->text);
    }
    weir_arena_free(&arena);
    self->has_rules = true;
}

typedef struct {
    weir_effort effort;
    const weir_rfid_tag *tag;
    weir_terms classes;
} trial;

static void try_rule(void *candidate, void *context)
{
    const tag_rule *rule = candidate;
    trial *self = context;
    if (weir_spend(self->effort.budget, 1) && weir_tag_pattern_fits(&rule->pattern, self->tag)) {
        WEIR_ARENA_PUSH(self->effort.arena, &self->classes,
                        weir_term_copy(self->effort.arena, rule->class));
    }
}

void weir_add_tag_classes(const weir_ontology *ontology, const weir_rfid_tag *tag,
                          weir_term_set *classes)
{
    weir_lexicon *self = ontology->lexicon;
    if (!self) return;
    if (!self->has_rules) learn_rules(ontology);
    WEIR_EACH (property, &self->rule_properties.terms) {
        weir_reads_note(ontology->reads, weir_triple(0, *property, 0));
    }
    trial tried = {.effort = ontology->effort, .tag = tag};
    if (tag->number.length) {
        const double place = weir_digits_place(tag->number);
        weir_intervals_visit(&self->ranges, (weir_interval){place, place}, try_rule, &tried);
    }
    const weir_slices keys = self->rules_by_key.count
                                 ? weir_rfid_tag_keys(ontology->effort.arena, tag)
                                 : (weir_slices){0};
    WEIR_EACH (key, &keys) {
        weir_probe probe = weir_table_probe(&self->rules_by_key, weir_hash(*key));
        for (tag_rule *rule; (rule = weir_probe_next(&probe));) try_rule(rule, &tried);
    }
    WEIR_SORT(&tried.classes, weir_term_compare);
    WEIR_EACH (class, &tried.classes) weir_term_set_add(ontology->effort.arena, classes, *class);
}

/* ---- Memories. One who notes what it reads must read it afresh. */

const weir_terms *weir_lexicon_recall(const weir_ontology *ontology, weir_slice question)
{
    const memory *found = ontology->lexicon && !ontology->reads
                              ? weir_table_find_named(&ontology->lexicon->memories, question)
                              : NULL;
    return found ? &found->terms : NULL;
}

void weir_lexicon_remember(const weir_ontology *ontology, weir_slice question,
                           const weir_terms *answer)
{
    weir_lexicon *self = ontology->lexicon;
    if (!self || ontology->reads || weir_budget_overrun(ontology->effort.budget)) return;
    weir_arena *arena = self->memories.arena = &self->memory_arena;
    memory *added = WEIR_ARENA_NEW(arena, memory);
    added->question = weir_arena_copy(arena, question);
    WEIR_EACH (term, answer) WEIR_ARENA_PUSH(arena, &added->terms, weir_term_keep(arena, *term));
    weir_table_add_named(&self->memories, added);
}

weir_table *weir_lexicon_localities(const weir_ontology *ontology)
{
    weir_lexicon *self = ontology->lexicon;
    if (!self || ontology->reads) return NULL;
    self->localities.arena = &self->memory_arena;
    return &self->localities;
}
