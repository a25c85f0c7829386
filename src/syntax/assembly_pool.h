/* Within an assembly: the triples that wait, in order and by subject (syntax/assembly_pool.c), and
 * the ways to cut some of them off as an event (syntax/assembly_cuts.c). A part is known by its
 * index, which holds until the change is closed. */
#pragma once

#include "syntax/assembly.h"

#define WEIR_NO_PART SIZE_MAX

typedef struct {
    weir_quad triple;
    weir_time arrival;
    size_t next; /* The next part with this subject. */
    bool is_taken, is_expired;
} weir_part;

/* A resource that some part mentions. */
typedef struct {
    weir_term term;
    size_t first, last; /* Of the parts about it that have not been taken. */
    /* The last span of them that was, for a blank node that is shared. */
    size_t taken_from, taken_to;
    bool is_object;
    uint64_t visit, naming;
    weir_term name; /* A blank node's in the cut at hand. */
} weir_pool_node;

typedef WEIR_VECTOR(size_t) weir_part_list;

struct weir_assembly {
    weir_boundary boundary;
    uint64_t message_count;
    weir_term subject; /* That of the open run, under `subject`. */
    weir_arena arena;
    WEIR_VECTOR(weir_part) parts;
    weir_table nodes;
    size_t start; /* All before this are taken. */
    size_t taken_weight;
    uint64_t stamp;
    weir_assembly_load load;

    /* The open change. */
    size_t first_new;
    weir_term old_subject;
    weir_part_list taken;
    bool is_stale; /* It has taken parts that `nodes` still lists. */
};

/* NULL for a literal, and for what no part mentions. */
weir_pool_node *weir_pool_find(const weir_assembly *self, weir_term term);

/* Keeps a copy of its terms. */
void weir_pool_append(weir_assembly *self, weir_part added);
void weir_pool_set_taken(weir_assembly *self, size_t index, bool is_taken);
void weir_pool_set_expired(weir_assembly *self, size_t index);

/* One change, and where its cuts go. */
typedef struct {
    weir_assembly *assembly;
    weir_reading *reading;
    const weir_positions *positions; /* Of the new parts; may be NULL. */
    weir_cuts *cuts;
} weir_cutter;

bool weir_is_marker(const weir_assembly *self, const weir_quad *triple);

/* Makes a cut of these parts. A whole event leaves out its markers; a faulty one, what has been
 * reported already. `root` and `fault` may be absent. */
void weir_cut_off(const weir_cutter *self, weir_part_list *chosen, weir_term root,
                  const char *fault);

/* Takes and cuts off all that waits before `end`. */
void weir_cut_before(const weir_cutter *self, size_t end, const char *fault);

/* Takes what `root` reaches among the parts before `end`; and the same with the cut. */
weir_part_list weir_take_reach(const weir_cutter *self, weir_term root, size_t end);
void weir_cut_reach(const weir_cutter *self, weir_term root, size_t end);
