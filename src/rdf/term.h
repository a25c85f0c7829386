/* RDF terms, each one 64-bit word.
 *
 *      63                                        3 2   0
 *     +-------------------------------------------+-----+
 *     | address of a node that a dictionary holds | 000 |  interned (all zero: no term)
 *     | address of a node in an arena             | 001 |  loose
 *     | value                                     | 010 |  xsd:integer
 *     | digits                          | scale:5 | 011 |  xsd:decimal
 *     | microseconds                | precision:2 | 100 |  xsd:dateTime in UTC
 *     | value                                     | 101 |  xsd:boolean
 *     +-------------------------------------------+-----+
 *
 * Readers make loose terms, so parsing touches no shared state and a refused event leaves nothing
 * behind. Whatever outlives the event interns what it keeps (rdf/dictionary.h). The two mix
 * freely: every function here takes either, and none needs the dictionary.
 *
 * A literal is inline exactly when its spelling can be rebuilt from the word, so a term has one
 * form, and `01` is never `1`. */
#pragma once

#include "base/calendar.h"
#include "base/hash.h"

typedef uint64_t weir_term;
typedef WEIR_VECTOR(weir_term) weir_terms;

#define WEIR_NO_TERM ((weir_term)0)

typedef enum {
    WEIR_TAG_INTERNED,
    WEIR_TAG_LOOSE,
    WEIR_TAG_INTEGER,
    WEIR_TAG_DECIMAL,
    WEIR_TAG_DATE_TIME,
    WEIR_TAG_BOOLEAN,
} weir_tag;

typedef enum {
    WEIR_IRI,
    WEIR_BLANK,
    WEIR_STRING,   /* xsd:string */
    WEIR_LANGUAGE, /* A string with a language tag. */
    WEIR_TYPED,    /* Any other literal. */
} weir_term_kind;

/* The datatypes whose values weir understands. Derived types count with their base. */
typedef enum {
    WEIR_FAMILY_NONE,
    WEIR_FAMILY_INTEGER,
    WEIR_FAMILY_DECIMAL,
    WEIR_FAMILY_FLOAT,
    WEIR_FAMILY_DOUBLE,
    WEIR_FAMILY_BOOLEAN,
    WEIR_FAMILY_DATE_TIME,
    WEIR_FAMILY_DATE,
    WEIR_FAMILY_TIME,
} weir_family;

typedef struct {
    uint64_t hash;
    uint64_t roles;         /* The reasoners': see weir_relation. It starts at zero. */
    uint32_t length;        /* Of the IRI, label or lexical form, which starts `text`. */
    uint32_t suffix_length; /* Of the language tag or datatype IRI, which follows it. */
    uint32_t references;    /* The dictionary's. */
    uint8_t kind, family;
    char text[];
} weir_node;

static inline weir_tag weir_term_tag(weir_term term)
{
    return (weir_tag)(term & 7);
}

static inline bool weir_term_is_inline(weir_term term)
{
    return weir_term_tag(term) > WEIR_TAG_LOOSE;
}

/* The node of a term that is neither inline nor absent. */
static inline weir_node *weir_term_node(weir_term term)
{
    return (weir_node *)(uintptr_t)(term & ~(weir_term)7);
}

static inline size_t weir_node_size(const weir_node *node)
{
    return offsetof(weir_node, text) + node->length + node->suffix_length;
}

static inline weir_term_kind weir_term_kind_of(weir_term term)
{
    return weir_term_is_inline(term) ? WEIR_TYPED : (weir_term_kind)weir_term_node(term)->kind;
}

static inline bool weir_term_is(weir_term term, weir_term_kind kind)
{
    return term && weir_term_kind_of(term) == kind;
}

static inline bool weir_term_is_literal(weir_term term)
{
    return term && weir_term_kind_of(term) >= WEIR_STRING;
}

/* Whether it is that IRI. */
bool weir_term_is_named(weir_term term, const char *iri);

weir_family weir_term_family(weir_term term);

static inline uint64_t weir_term_hash(weir_term term)
{
    return term && !weir_term_is_inline(term) ? weir_term_node(term)->hash : weir_hash_word(term);
}

static inline bool weir_node_equal(const weir_node *a, const weir_node *b)
{
    return a->hash == b->hash && a->length == b->length && a->suffix_length == b->suffix_length &&
           a->kind == b->kind && memcmp(a->text, b->text, a->length + a->suffix_length) == 0;
}

/* The same term, spelling and all. Interned terms must come from one dictionary. */
static inline bool weir_term_equal(weir_term a, weir_term b)
{
    if (a == b) return true;
    return weir_term_tag(a | b) == WEIR_TAG_LOOSE && a && b &&
           weir_node_equal(weir_term_node(a), weir_term_node(b));
}

/* A total order by kind and spelling, the same in every process. */
int weir_term_order(weir_term a, weir_term b);

/* The same, for sorting an array of terms. */
int weir_term_compare(const void *a, const void *b);

/* Constructors copy their text into `arena`. */
weir_term weir_term_iri(weir_arena *arena, weir_slice iri);
weir_term weir_term_blank(weir_arena *arena, weir_slice label);
weir_term weir_term_string(weir_arena *arena, weir_slice text);
weir_term weir_term_language(weir_arena *arena, weir_slice text, weir_slice language);
weir_term weir_term_typed(weir_arena *arena, weir_slice text, weir_slice datatype);

/* An IRI or a blank node whose text is `head` followed by `tail`. */
weir_term weir_term_joined(weir_arena *arena, weir_term_kind kind, weir_slice head,
                           weir_slice tail);

/* A literal of the family's own datatype: xsd:integer, xsd:decimal and so on. */
weir_term weir_term_of_family(weir_arena *arena, weir_slice text, weir_family family);

/* A loose copy, which no longer depends on the original's arena or dictionary. */
weir_term weir_term_copy(weir_arena *arena, weir_term term);

/* A copy if it is loose; else the term itself, which no arena holds. */
static inline weir_term weir_term_keep(weir_arena *arena, weir_term term)
{
    return weir_term_tag(term) == WEIR_TAG_LOOSE ? weir_term_copy(arena, term) : term;
}

/* Inline terms from values. These give WEIR_NO_TERM for a value that does not fit. */
static inline weir_term weir_term_integer(int64_t value)
{
    const int64_t bound = 1000000000000000000; /* 18 digits */
    return value > -bound && value < bound ? (weir_term)value << 3 | WEIR_TAG_INTEGER
                                           : WEIR_NO_TERM;
}

weir_term weir_term_decimal(int64_t digits, uint64_t scale);
weir_term weir_term_date_time(weir_time time, uint64_t precision);

/* From "-12" or "-12.50", but not from "+12", "012", "-0", ".5" or "5.". */
weir_term weir_term_inline_number(weir_slice text);

static inline weir_term weir_term_boolean(bool value)
{
    return (value ? 8U : 0U) | WEIR_TAG_BOOLEAN;
}

/* The value, digits or microseconds of an inline term. */
static inline int64_t weir_inline_value(weir_term term)
{
    const weir_tag tag = weir_term_tag(term);
    return (int64_t)term >> (tag == WEIR_TAG_DECIMAL ? 8 : tag == WEIR_TAG_DATE_TIME ? 5 : 3);
}

/* The digits after the point of an inline decimal or time. */
static inline unsigned weir_inline_scale(weir_term term)
{
    if (weir_term_tag(term) == WEIR_TAG_DATE_TIME) return 3 * ((unsigned)(term >> 3) & 3);
    return weir_term_tag(term) == WEIR_TAG_DECIMAL ? (unsigned)(term >> 3) & 31 : 0;
}

/* Room to spell out an inline term. */
typedef struct {
    char text[32];
} weir_spelling;

/* The IRI, label or lexical form. It points into the term's node, or else into `room`. */
weir_slice weir_term_text(weir_term term, weir_spelling *room);

/* The same for a term that is not inline, such as an IRI. */
static inline weir_slice weir_node_text(weir_term term)
{
    return (weir_slice){weir_term_node(term)->text, weir_term_node(term)->length};
}

/* The same again, with `arena` for room. */
weir_slice weir_term_text_in(weir_arena *arena, weir_term term);

/* The datatype IRI of a literal. */
weir_slice weir_term_datatype(weir_term term);

/* Empty unless the term is a WEIR_LANGUAGE. */
weir_slice weir_term_language_tag(weir_term term);

/* The bytes that the term's text takes, roughly, for limits on size. */
static inline size_t weir_term_weight(weir_term term)
{
    return term && !weir_term_is_inline(term) ? weir_node_size(weir_term_node(term)) : 8;
}
