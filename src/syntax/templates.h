/* Entity Notation's templates, and the sets in which they are looked up. */
#pragma once

#include "syntax/en_packet.h"

/* A term of a template: a constant, or else a placeholder and what its value becomes. */
typedef struct {
    weir_term constant; /* With a placeholder, it is a model: its datatype or language is used. */
    unsigned position;  /* From 1; 0 for a constant. */
    bool is_in_iri;
    weir_slice before, after; /* The rest of that IRI. */
} weir_slot_term;

typedef struct {
    weir_slot_term at[3];
    weir_position position;
} weir_template_row;

typedef struct {
    weir_slice id;   /* May be empty. */
    weir_slice text; /* Its packet. */
    WEIR_VECTOR(weir_template_row) rows;
    unsigned greatest_position; /* 0 if it is a complete packet. */
    unsigned used_count;
    uint64_t checksum; /* Of what it means, once it is in a set. */
    size_t weight;     /* About the memory that it takes. */
    unsigned *ranks;   /* By position, from 1 among those that it uses; else 0. */
} weir_template;

/* Compiles any packet but a short one into the reading's arena. It points into the packet's text.
 * With `is_template`, "?1" in quotes is a placeholder too. `prefixes` may be NULL, for the usual.
 */
weir_status weir_template_compile(weir_reading *reading, weir_prefixes *prefixes,
                                  const weir_en_packet *packet, bool is_template,
                                  weir_template *template);

enum { WEIR_TEMPLATES_MAX = 10000, WEIR_TEMPLATES_WEIGHT_MAX = 64 << 20 };

static inline size_t weir_template_weight(size_t text_length, size_t token_count)
{
    return 4096 + 4 * text_length + 512 * token_count;
}

/* Starts zeroed, and then lives on the heap. With `arena` set it lives there and is not freed. */
typedef struct weir_templates {
    weir_arena *arena;
    weir_table by_id;
    WEIR_VECTOR(weir_template *) all;
    size_t weight;
    /* These two are asked in turn for what is missing here. Either may be NULL. What is `fixed`
     * cannot be given another meaning. */
    const struct weir_templates *learned, *fixed;
} weir_templates;

/* NULL if there is none. */
const weir_template *weir_templates_find(const weir_templates *templates, weir_slice id);

/* Adds a template, or replaces one, in a set that has an arena. It adds nothing if the same is
 * known. */
weir_status weir_templates_add(weir_templates *templates, const weir_template *template,
                               weir_error *error);

/* Adds the templates in a text, which have their own ids unless `id` is given, to a set that has an
 * arena. The text must last as long as that. */
weir_status weir_templates_declare(weir_templates *templates, weir_prefixes *prefixes,
                                   weir_slice id, weir_slice text, weir_error *error);

/* Keeps a copy in a set on the heap. The text is that of a template which came in a message. What
 * was read with the one that it replaces must no longer be in use. */
weir_status weir_templates_keep(weir_templates *templates, weir_slice id, weir_slice text,
                                weir_error *error);
void weir_templates_free(weir_templates *templates);
