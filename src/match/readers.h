/* What the knowledge makes of an RFID read: which readers those are, what they do, and what the
 * tags are on. All of it goes up from the read, as in match/places.h. */
#pragma once

#include "match/places.h"
#include "rdf/event.h"

/* With what the event has under the usual properties, where its stream's paths have given nothing.
 * `graph` is the event's, with what that entails. */
weir_tag_read weir_read_completed(weir_arena *arena, const weir_event *event,
                                  const weir_graph *graph);

/* Asks at once for what will be looked up about a reader, where each would wait for memory in turn.
 */
void weir_expect_reader(weir_arena *arena, const weir_quad_store *store, weir_term reader);

/* Whether a broker has it, or it has an action or the class. */
bool weir_is_reader(const weir_ontology *ontology, weir_term thing);

/* The readers that a read names. A literal stands for its broker's readers of that name, and also
 * for itself. False if the knowledge lacks one of them. */
bool weir_add_readers(const weir_ontology *ontology, const weir_tag_read *read,
                      weir_term_set *readers);

/* Adds their brokers, since a reader is where its broker is. Returns how many of the set's
 * first members did not come from the knowledge: the readers, and perhaps `broker`. */
size_t weir_add_brokers(const weir_ontology *ontology, weir_term broker, weir_term_set *readers);

/* Those of the readers, the steps of an EPCIS event, and all that are skos:broader. */
weir_profile weir_actions_of(const weir_ontology *ontology, const weir_terms *readers,
                             const weir_terms *steps);

/* Adds a tag, with its classes by its ranges and patterns, and by what `types` says of it. */
void weir_profile_add_tag(const weir_ontology *ontology, weir_view *types, weir_term term,
                          weir_profile *profile);

/* All that the holders have by weir:contains at any depth, in the event or in all the knowledge. */
weir_profile weir_contents_of(const weir_ontology *ontology, weir_view *const views[2],
                              const weir_terms *holders);
