#include "syntax/shapes.h"

enum {
    TEXT_SIZE_MAX = 8192,
    HOLES_MAX = 256,
    TOTAL_SIZE_MAX = 1 << 20,
    CREDIT_MAX = 64,
    PATIENCE = 32, /* Misses in a row before giving up, */
    REST = 1024,   /* and documents to let pass before trying again. */
};

typedef struct {
    weir_slice before; /* The gap. */
    bool is_object;
} hole;

typedef struct weir_shape {
    weir_format format;
    weir_prefixes prefixes;
    weir_slice base;
    WEIR_VECTOR(hole) holes;
    weir_slice last_gap;
    weir_graph quads; /* With the terms that are in gaps. */
    const uint16_t *fillers;
    size_t weight; /* Of those terms. */
} shape;

void weir_shapes_free(weir_shapes *shapes)
{
    weir_arena_free(&shapes->arena);
    *shapes = (weir_shapes){0};
}

void weir_shapes_trim(weir_shapes *shapes)
{
    if (shapes->size > TOTAL_SIZE_MAX) weir_shapes_free(shapes);
}

static bool take_gap(weir_scanner *in, weir_slice gap)
{
    if (!weir_slice_starts_with(weir_slice_between(in->at, in->end), gap)) return false;
    in->at += gap.length;
    return true;
}

static bool fill_holes(const shape *tried, weir_scanner in, weir_term *values)
{
    in.prefixes = (weir_prefixes *)&tried->prefixes;
    in.base = tried->base;
    WEIR_EACH (each, &tried->holes) {
        if (!take_gap(&in, each->before)) return false;
        const weir_term value = each->is_object ? weir_scan_value(&in, "") : weir_scan_iri(&in);
        if (!value) return false;
        *++values = value;
    }
    return take_gap(&in, tried->last_gap) && in.at == in.end;
}

static bool add_quads(weir_reading *reading, const shape *fitted, const weir_term *values,
                      weir_graph *graph)
{
    const size_t count = fitted->quads.count;
    weir_quad *quads =
        weir_arena_duplicate(reading->arena, fitted->quads.items, count * sizeof *quads);
    size_t weight = fitted->weight;
    for (size_t i = 0; i < count; i++) {
        const uint16_t *fillers = fitted->fillers + 2 * i;
        if (fillers[0]) weight += weir_term_weight(quads[i].subject = values[fillers[0]]);
        if (fillers[1]) weight += weir_term_weight(quads[i].object = values[fillers[1]]);
    }
    if (!weir_reading_take_room(reading, count, weight)) return false;
    *graph = (weir_graph){quads, count, count};
    return true;
}

weir_shape_result weir_shapes_read(weir_reading *reading, weir_format format,
                                   const weir_scanner *start, weir_graph *graph)
{
    weir_shapes *shapes = reading->shapes;
    if (!shapes || graph->count || start->end - start->at > TEXT_SIZE_MAX) {
        return WEIR_SHAPE_NOT_WANTED;
    }
    if (shapes->credit < -PATIENCE) {
        if (--shapes->credit < -PATIENCE - REST) shapes->credit = 0;
        return WEIR_SHAPE_NOT_WANTED;
    }
    weir_term values[HOLES_MAX + 1];
    for (size_t i = 0; i < WEIR_SHAPE_COUNT && shapes->known[i]; i++) {
        const shape *tried = shapes->known[i];
        if (tried->format != format || !fill_holes(tried, *start, values)) continue;
        if (!add_quads(reading, tried, values, graph)) return WEIR_SHAPE_NOT_WANTED;
        for (; i > 0; i--) shapes->known[i] = shapes->known[i - 1];
        shapes->known[0] = tried;
        shapes->credit += shapes->credit < CREDIT_MAX;
        return WEIR_SHAPE_FITS;
    }
    shapes->credit--;
    return shapes->size > TOTAL_SIZE_MAX ? WEIR_SHAPE_NOT_WANTED : WEIR_SHAPE_WANTED;
}

static void copy_quads(weir_arena *arena, shape *learned, const weir_graph *quads)
{
    WEIR_EACH (quad, quads) {
        const uint16_t *fillers = learned->fillers + 2 * (quad - quads->items);
        const weir_quad copy = {{fillers[0] ? 0 : weir_term_copy(arena, quad->subject),
                                 weir_term_copy(arena, quad->predicate),
                                 fillers[1] ? 0 : weir_term_copy(arena, quad->object),
                                 weir_term_copy(arena, quad->graph)}};
        WEIR_ARENA_PUSH(arena, &learned->quads, copy);
        learned->weight +=
            weir_quad_weight(&copy) -
            weir_term_weight(WEIR_NO_TERM) * ((fillers[0] > 0) + (size_t)(fillers[1] > 0));
    }
}

void weir_shapes_learn(weir_shapes *shapes, weir_format format, const weir_scanner *end,
                       const weir_outline *outline, const weir_graph *quads)
{
    if (outline->is_void || outline->holes.count > HOLES_MAX || quads->count == 0) return;
    weir_arena *arena = &shapes->arena;
    shape *learned = WEIR_ARENA_NEW(arena, shape);
    learned->format = format;
    learned->base = weir_arena_copy(arena, end->base);
    learned->prefixes.arena = arena;
    size_t prefixes_size = end->base.length;
    WEIR_EACH (prefix, &end->prefixes->all) {
        weir_prefixes_set(&learned->prefixes, weir_arena_copy(arena, (*prefix)->name),
                          weir_arena_copy(arena, (*prefix)->iri));
        prefixes_size += (*prefix)->iri.length;
    }
    const char *at = end->start;
    WEIR_EACH (each, &outline->holes) {
        WEIR_ARENA_PUSH(
            arena, &learned->holes,
            (hole){weir_arena_copy(arena, weir_slice_between(at, each->start)), each->is_object});
        at = each->end;
    }
    learned->last_gap = weir_arena_copy(arena, weir_slice_between(at, end->end));
    learned->fillers = weir_arena_duplicate(arena, outline->fillers.items,
                                            outline->fillers.count * sizeof(uint16_t));
    copy_quads(arena, learned, quads);

    shapes->size += sizeof *learned + (size_t)(end->end - end->start) + prefixes_size +
                    learned->weight + 2 * quads->count * sizeof(weir_quad);
    memmove(shapes->known + 1, shapes->known, sizeof shapes->known - sizeof *shapes->known);
    shapes->known[0] = learned;
}
