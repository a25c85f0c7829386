/* Where a document's values were, as its reader notes on the way: see syntax/shapes.h.
 *
 * A reader notes a value only if any other run of the same class in its place would change nothing
 * but that one term. What it does not note is taken for fixed text, which is always safe. */
#pragma once

#include "base/runs.h"
#include "rdf/graph.h"

/* What may stand in a hole. */
typedef enum {
    WEIR_RUN_NAME, /* Letters, digits, `_` and `-`. */
    WEIR_RUN_WORD, /* Those, `+` and `.`, but no `.` at the end: a number or a boolean. */
    WEIR_RUN_IRI,
    WEIR_RUN_QUOTED, /* Within double quotes, with no escapes. */
    WEIR_RUN_EN,     /* A bare value of Entity Notation. */
    WEIR_RUN_XML_IRI,
    WEIR_RUN_XML_TEXT,
} weir_run_kind;

/* For weir_run_in. The second goes on from `length`, where a character is not ASCII. */
extern const weir_byte_class weir_run_classes[];
size_t weir_run_continue(weir_run_kind kind, weir_slice text, size_t length);

/* The run that `text` starts with. It is UTF-8, whatever `text` is. */
static inline weir_slice weir_run_in(weir_run_kind kind, weir_slice text)
{
    size_t length = weir_run_length(&weir_run_classes[kind], text);
    if (kind == WEIR_RUN_WORD) {
        length -= length && text.data[length - 1] == '.';
    } else if (length < text.length && (uint8_t)text.data[length] >= 0x80) {
        length = weir_run_continue(kind, text, length);
    }
    return (weir_slice){text.data, length};
}

/* How a run becomes a term. `make` never gives a blank node. It may give WEIR_NO_TERM, and then the
 * reader must decide. */
typedef struct weir_recipe {
    weir_term (*make)(weir_arena *arena, const struct weir_recipe *recipe, weir_slice run);
    weir_slice text; /* The start of the IRI, the datatype or the language. */
    weir_slice tail; /* The end of the IRI. */
    weir_family family;
} weir_recipe;

typedef struct {
    weir_slice run;
    weir_run_kind kind;
    weir_recipe recipe;
    weir_term term;
    size_t quad; /* If the term is inline, it is this one's object, and is nowhere else. */
} weir_hole;

/* Starts zeroed but for the first three fields. */
typedef struct weir_outline {
    weir_arena *arena;
    weir_slice text;
    const weir_graph *graph; /* That the reader appends to. */
    WEIR_VECTOR(weir_hole) holes;
    bool is_void; /* The document must not be learned. */
} weir_outline;

/* Each of these takes a term that has just been made from `written`, and passes over one that is
 * not plainly written there. A literal must be the object of the next quad. */
void weir_outline_iri(weir_outline *outline, weir_term term, weir_slice written,
                      weir_run_kind kind);
void weir_outline_literal(weir_outline *outline, weir_term term, weir_slice written,
                          weir_run_kind kind);
void weir_outline_note(weir_outline *outline, weir_term term, weir_slice written,
                       weir_run_kind kind, weir_recipe recipe);

/* For literals with that one's datatype or language. */
weir_recipe weir_recipe_like(weir_term literal);

/* What follows `written` in the text; empty if it is not there. */
weir_slice weir_outline_after(const weir_outline *outline, weir_slice written);
