/* Two ways into the loaded knowledge that its own indexes do not give: from a name in any case,
 * and from a tag to the classes whose ranges and patterns it fits. Each is built when it is first
 * asked, and follows the knowledge from then on. It also keeps answers until that changes. */
#pragma once

#include "knowledge/quad_store.h"
#include "knowledge/reads.h"
#include "knowledge/schema.h"
#include "rdf/tags.h"

typedef struct weir_lexicon weir_lexicon;

/* The loaded knowledge, with what it entails, and what reading it may cost. */
typedef struct {
    weir_view *knowledge;
    weir_schema *schema;
    weir_effort effort;
    weir_lexicon *lexicon; /* May be NULL, and then has nothing. */
    weir_reads *reads;     /* Notes what the lexicon is asked; may be NULL. */
} weir_ontology;

/* Adds the term at the one open end of each triple that fits. */
void weir_ontology_collect(const weir_ontology *ontology, weir_quad like, weir_term_set *terms);
weir_terms weir_ontology_find(const weir_ontology *ontology, weir_quad like);

static inline bool weir_ontology_has(const weir_ontology *ontology, weir_term subject,
                                     weir_term predicate, weir_term object)
{
    return weir_view_has(ontology->knowledge, ontology->effort,
                         weir_triple(subject, predicate, object));
}

weir_lexicon *weir_lexicon_create(const weir_quad_store *store);
void weir_lexicon_destroy(weir_lexicon *lexicon);
const weir_quad_store *weir_lexicon_store(const weir_lexicon *lexicon);

/* Takes each change of the loaded layer. */
void weir_lexicon_hear(weir_lexicon *lexicon, const weir_quad *quad, bool is_added);

/* It changes with any change of the knowledge that could bear on places, readers, tags or names. */
uint64_t weir_lexicon_version(weir_lexicon *lexicon);

/* A label as names are compared. */
weir_slice weir_name_folded(weir_arena *arena, weir_slice name);

/* The word that an IRI in the empty prefix was made of; else empty. */
weir_slice weir_word_of(weir_arena *arena, weir_term iri);

/* The literals, and the IRIs that are words, which the knowledge has for a folded name. */
weir_terms weir_spellings_of(const weir_ontology *ontology, weir_slice name);

/* Gives each of those for any name, in no set order, and then WEIR_NO_TERM. */
weir_term weir_spellings_next(const weir_ontology *ontology, size_t *cursor);

/* The things that have one of those literals for a label. */
weir_term_set weir_labelled_with(const weir_ontology *ontology, const weir_terms *spellings);

/* A class's own ranges and patterns. `fault` gets why one cannot be read, if one cannot. */
weir_tag_patterns weir_patterns_of(const weir_ontology *ontology, weir_term class,
                                   weir_error *fault);

/* Adds the classes that have a range or a pattern which the tag fits. */
void weir_add_tag_classes(const weir_ontology *ontology, const weir_rfid_tag *tag,
                          weir_term_set *classes);

/* Answers that are dear to work out, kept until the knowledge changes.
 * Recalling gives NULL for a question that has none. */
const weir_terms *weir_lexicon_recall(const weir_ontology *ontology, weir_slice question);
void weir_lexicon_remember(const weir_ontology *ontology, weir_slice question,
                           const weir_terms *answer);

/* For match/localities.h to fill, from the table's own arena. It is emptied when the knowledge
 * changes. NULL for one who must read afresh. */
weir_table *weir_lexicon_localities(const weir_ontology *ontology);
