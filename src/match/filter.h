/* A subscription's conditions, and the plain test of one event against them. */
#pragma once

#include "match/sample.h"
#include "query/solve.h"

typedef enum { WEIR_BY_KEY, WEIR_BY_SOURCE, WEIR_BY_KIND, WEIR_METADATA_COUNT } weir_metadata;

typedef struct {
    weir_slice text;
    bool is_prefix;
} weir_text_pattern;

/* Every list that is not empty must have a member that fits. */
typedef struct {
    WEIR_VECTOR(weir_text_pattern) metadata[WEIR_METADATA_COUNT];
    weir_terms types;
    weir_targets *areas;  /* May be NULL. */
    weir_targets *facets; /* NULL, or one for each weir_facet. */
    bool keeps_arrays;    /* In a JSON event, `where` sees their repeats, and keeps their order. */
    weir_condition condition; /* Its expression is NULL if there is none. */
    const weir_query *where;  /* May be NULL. */
} weir_filter;

/* Empty if the event has none. */
weir_slice weir_sample_metadata(const weir_sample *sample, weir_metadata field);

/* Whether it reads more of the knowledge base than what classes things are in. */
static inline bool weir_filter_reads_triples(const weir_filter *filter)
{
    return (filter->where && filter->where->reads_graphs) ||
           (filter->facets && filter->facets[WEIR_ITS_CONTENTS].count);
}

static inline bool weir_filter_reads_knowledge(const weir_filter *filter)
{
    return filter->types.count || weir_filter_reads_triples(filter);
}

/* How many columns its `where` has, if that reads the knowledge base; else 0. */
static inline size_t weir_filter_verdict_width(const weir_filter *filter)
{
    return filter->where && filter->where->reads_graphs ? filter->where->selection.columns.count
                                                        : 0;
}

/* A filter's conditions, in the order that they are tried. The first are those of weir_metadata. */
typedef enum {
    WEIR_CHECK_TYPE = WEIR_METADATA_COUNT,
    WEIR_CHECK_AREA,
    WEIR_CHECK_ACTION, /* These three are in the order of weir_facet. */
    WEIR_CHECK_OBJECT,
    WEIR_CHECK_CONTAINING,
    WEIR_CHECK_IF,
    WEIR_CHECK_WHERE,
    WEIR_CHECK_COUNT,
} weir_check;

/* The name of its field. */
const char *weir_check_name_of(weir_check check);

/* Empty unless the filter has that one, and it is WEIR_CHECK_AREA or one of the three after it. */
const weir_targets *weir_filter_targets(const weir_filter *filter, weir_check check);

/* True for one that the filter lacks. Otherwise as below. */
bool weir_filter_passes(const weir_filter *filter, weir_check check, weir_sample *sample,
                        weir_budget *budget, weir_rows *rows);

/* The places of its `area` that the event is in, in order. WKT counts as WEIR_NO_TERM. */
weir_terms weir_filter_places(const weir_filter *filter, weir_sample *sample);

bool weir_sample_meets(weir_sample *sample, const weir_condition *condition, weir_budget *budget);

/* The solutions of a `where`, in a fixed order. There are none if the budget runs out. */
weir_rows weir_sample_solve(weir_sample *sample, const weir_query *where, weir_budget *budget);

/* Also false if the budget runs out. `rows` gets the solutions of `where`, in a fixed order. */
bool weir_filter_matches(const weir_filter *filter, weir_sample *sample, weir_budget *budget,
                         weir_rows *rows);

/* A term that a filter names as a property or a class. */
typedef struct {
    weir_term term;
    bool is_class;
    bool is_in_event; /* Else it is sought only in the knowledge base. */
} weir_filter_name;

typedef WEIR_VECTOR(weir_filter_name) weir_filter_names;

/* A pattern that takes any property counts as naming WEIR_NO_TERM. */
weir_filter_names weir_filter_list_names(weir_arena *arena, const weir_filter *filter);

/* What it has by which a later triple could undo a match, such as "MINUS"; NULL if nothing. */
const char *weir_filter_find_negation(const weir_filter *filter);
