/* RFID tags, and patterns of them: plain numbers, and GS1's EPCs in all their spellings. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "rdf/term.h"

typedef enum { WEIR_NO_EPC, WEIR_SGTIN, WEIR_SSCC, WEIR_SGLN, WEIR_GRAI, WEIR_GIAI } weir_scheme;

/* An EPC has a company prefix, a reference, and in three of the schemes a serial. A Digital Link
 * does not show where the first ends, so the two are kept together, as in a GS1 key. */
typedef struct {
    weir_term iri;     /* What the knowledge calls it. */
    weir_slice number; /* Without leading zeros; empty unless it is all digits. */
    weir_scheme scheme;
    int filter;            /* -1 unless the spelling has one. */
    size_t company_length; /* 0 if the spelling does not show it. */
    weir_slice lead;       /* The reference's first digit, in the schemes that move it. */
    weir_slice body, serial;
} weir_rfid_tag;

typedef WEIR_VECTOR(weir_rfid_tag) weir_rfid_tags;

/* Any term but a blank node is some tag. */
weir_rfid_tag weir_rfid_tag_of(weir_arena *arena, weir_term term);

/* Any value if both are empty. Else a range of numbers; or, if it `is_exact`, just `low`. */
typedef struct {
    weir_slice low, high;
    bool is_exact;
} weir_tag_span;

typedef struct {
    weir_slice text;        /* It reads back as the same pattern. */
    weir_scheme scheme;     /* With WEIR_NO_EPC, the first span is for the whole number. */
    weir_tag_span spans[4]; /* Filter, company, reference, serial. */
} weir_tag_pattern;

typedef WEIR_VECTOR(weir_tag_pattern) weir_tag_patterns;

/* Whether it is meant as one: a number, two with `-` between, or an EPC or a pattern of those. */
bool weir_looks_like_tag_pattern(weir_slice text);

/* The result points into `arena` and `text`. */
weir_status weir_tag_pattern_read(weir_arena *arena, weir_slice text, weir_tag_pattern *pattern,
                                  weir_error *error);

bool weir_tag_pattern_fits(const weir_tag_pattern *pattern, const weir_rfid_tag *tag);

/* Whether every tag that fits `inner` is sure to fit `outer`. */
bool weir_tag_pattern_covers(const weir_tag_pattern *outer, const weir_tag_pattern *inner);

/* For indexes. A tag that fits a pattern of EPCs has that pattern's key among its own. */
weir_slice weir_tag_pattern_key(weir_arena *arena, const weir_tag_pattern *pattern);
weir_slices weir_rfid_tag_keys(weir_arena *arena, const weir_rfid_tag *tag);

/* Two numbers without leading zeros: negative, zero or positive. */
int weir_digits_compare(weir_slice a, weir_slice b);

/* A double that keeps their order, though several may share one. */
double weir_digits_place(weir_slice digits);
