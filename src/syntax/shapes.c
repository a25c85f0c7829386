#include "syntax/shapes.h"

#include "base/text.h"
#include "syntax/contexts.h"
#include "syntax/templates.h"

enum {
    TEXT_SIZE_MAX = 8192,
    TOTAL_SIZE_MAX = 4 << 20,
    WRONG_TURNS_MAX = 128, /* In reading one document. */
    CREDIT_MAX = 256,
    PATIENCE = 256, /* Misses in a row before it stops learning, */
    REST = 4096,    /* and misses to let pass before it starts again. */
};

/* A gap, and then either a hole or the document's end. */
typedef struct branch {
    weir_slice gap;
    weir_run_kind kind;
    weir_stencil *end;
    struct branch *first, *next; /* What may follow; and its rival. The last to fit comes first. */
} branch;

/* All that bears on what a document means, but for its own text. */
typedef struct {
    const weir_framing *framing;
    uint64_t meanings; /* A checksum of the contexts that there are, or of its template. */
} setting;

typedef struct {
    weir_framing framing;
    uint64_t meanings;
    branch *first;
} tree;

bool weir_shapes_are_full(const weir_shapes *shapes)
{
    return weir_arena_size(&shapes->arena) + shapes->stencils_size > TOTAL_SIZE_MAX;
}

void weir_shapes_free(weir_shapes *shapes)
{
    WEIR_EACH (stencil, &shapes->stencils) weir_stencil_release(*stencil);
    weir_arena_free(&shapes->arena);
    *shapes = (weir_shapes){.credit = shapes->credit, .fit_count = shapes->fit_count};
}

void weir_shapes_trim(weir_shapes *shapes)
{
    if (weir_shapes_are_full(shapes)) weir_shapes_free(shapes);
}

/* NULL unless the text plainly starts with a short packet of a known one. */
static const weir_template *template_of(const weir_reading *reading, weir_slice text)
{
    const weir_slice start = WEIR_SLICE("[" WEIR_EN_ID_PREFIX);
    if (!weir_slice_starts_with(text, start)) return NULL;
    text = weir_slice_after(text, start.length);
    const weir_slice id = weir_run_in(WEIR_RUN_EN, text);
    return id.length < text.length && weir_is_space(text.data[id.length])
               ? weir_templates_find(reading->templates, id)
               : NULL;
}

/* False if the document that `text` starts with can have no shape. */
static bool find_setting(const weir_reading *reading, const weir_framing *framing, weir_slice text,
                         setting *found)
{
    *found = (setting){.framing = framing};
    if (framing->format == WEIR_EN) {
        const weir_template *template = template_of(reading, text);
        if (!template) return false;
        found->meanings = template->checksum;
    } else if (framing->format == WEIR_JSONLD && reading->contexts) {
        found->meanings = reading->contexts->checksum;
    }
    return true;
}

static uint64_t hash_of(setting of)
{
    const weir_framing *framing = of.framing;
    uint64_t hash = weir_hash_pair(of.meanings, framing->format);
    if (framing->context.length) hash = weir_hash_pair(hash, weir_hash(framing->context));
    return framing->linked_context.length ? weir_hash_pair(hash, weir_hash(framing->linked_context))
                                          : hash;
}

static tree *find_tree(const weir_shapes *shapes, setting wanted)
{
    const weir_framing *framing = wanted.framing;
    weir_probe probe = weir_table_probe(&shapes->trees, hash_of(wanted));
    for (tree *each; (each = weir_probe_next(&probe));) {
        const weir_framing *own = &each->framing;
        if (own->format == framing->format && own->is_any_xml == framing->is_any_xml &&
            own->direction == framing->direction && each->meanings == wanted.meanings &&
            weir_slice_equal(own->linked_context, framing->linked_context) &&
            weir_slice_equal(own->context, framing->context)) {
            return each;
        }
    }
    return NULL;
}

/* ---- Reading */

static void put_first(branch **first, branch **link)
{
    branch *moved = *link;
    if (link == first) return;
    *link = moved->next;
    moved->next = *first;
    *first = moved;
}

/* Between two values there is often only a space or a comma. */
static inline bool is_gap_at(weir_slice gap, const char *at, const char *end)
{
    return gap.length == 1 ? at < end && *at == *gap.data
                           : weir_slice_starts_with(weir_slice_between(at, end), gap);
}

/* A search in depth. It leaves in `runs` what was in the holes, and in `text` what is left. */
static weir_stencil *follow(branch **first, bool must_end, weir_slice *text, weir_slice *runs)
{
    branch **links[WEIR_HOLES_MAX + 1];
    size_t depth = 0;
    const char *const end = text->data + text->length;
    const char *at = text->data;
    unsigned turns_left = WRONG_TURNS_MAX;
    for (branch **link = first; turns_left && (*link || depth);) {
        const branch *tried = *link;
        if (!tried) {
            link = links[--depth];
            at = runs[depth].data - (*link)->gap.length;
        } else if (is_gap_at(tried->gap, at, end)) {
            const weir_slice rest = weir_slice_between(at + tried->gap.length, end);
            if (tried->end && (rest.length == 0 || !must_end)) {
                links[depth] = link;
                for (size_t i = depth + 1; turns_left < WRONG_TURNS_MAX && i-- > 0;) {
                    put_first(i ? &(*links[i - 1])->first : first, links[i]);
                }
                *text = rest;
                return tried->end;
            }
            if (!tried->end && (runs[depth] = weir_run_in(tried->kind, rest)).length) {
                at = rest.data + runs[depth].length;
                links[depth++] = link;
                link = &(*link)->first;
                continue;
            }
        }
        link = &(*link)->next;
        turns_left--;
    }
    return NULL;
}

weir_shape_result weir_shapes_read(weir_reading *reading, const weir_framing *framing,
                                   weir_slice *text, weir_event *event)
{
    weir_shapes *shapes = reading->shapes;
    const bool must_end = weir_format_is_like_turtle(framing->format);
    setting own;
    if (!shapes || (must_end && text->length > TEXT_SIZE_MAX) ||
        !find_setting(reading, framing, *text, &own))
        return WEIR_SHAPE_NOT_WANTED;
    tree *known = find_tree(shapes, own);
    weir_slice runs[WEIR_HOLES_MAX + 1];
    weir_slice rest = *text;
    weir_stencil *fitted = known ? follow(&known->first, must_end, &rest, runs) : NULL;
    weir_filling filling;
    if (fitted && weir_stencil_fill(fitted, reading->arena, runs, &filling) &&
        weir_reading_take_room(reading, filling.graph.count, filling.weight)) {
        event->graph = filling.graph;
        event->stencil = fitted;
        event->values = filling.values;
        *text = rest;
        shapes->credit += shapes->credit < CREDIT_MAX && shapes->credit >= -PATIENCE;
        shapes->fit_count++;
        return WEIR_SHAPE_FITS;
    }
    if (--shapes->credit < -PATIENCE - REST) shapes->credit = 0;
    return shapes->credit < -PATIENCE || weir_shapes_are_full(shapes) ? WEIR_SHAPE_NOT_WANTED
                                                                      : WEIR_SHAPE_WANTED;
}

/* ---- Learning */

static int compare_holes(const void *left, const void *right)
{
    const weir_hole *a = left;
    const weir_hole *b = right;
    return (a->run.data > b->run.data) - (a->run.data < b->run.data);
}

/* Finds or adds the branch, and puts it first. */
static branch *grow(weir_arena *arena, branch **rivals, branch wanted)
{
    branch **link = rivals;
    while (*link && !(!(*link)->end == !wanted.end && (*link)->kind == wanted.kind &&
                      weir_slice_equal((*link)->gap, wanted.gap))) {
        link = &(*link)->next;
    }
    if (!*link) {
        wanted.gap = weir_arena_copy(arena, wanted.gap);
        *link = weir_arena_duplicate(arena, &wanted, sizeof wanted);
    }
    put_first(rivals, link);
    (*rivals)->end = wanted.end;
    return *rivals;
}

static tree *plant_tree(weir_shapes *shapes, setting of)
{
    const weir_framing *framing = of.framing;
    tree *planted = WEIR_ARENA_NEW(&shapes->arena, tree);
    planted->framing =
        (weir_framing){.format = framing->format,
                       .is_any_xml = framing->is_any_xml,
                       .direction = framing->direction,
                       .linked_context = weir_arena_copy(&shapes->arena, framing->linked_context),
                       .context = weir_arena_copy(&shapes->arena, framing->context)};
    planted->meanings = of.meanings;
    shapes->trees.arena = &shapes->arena;
    weir_table_add(&shapes->trees, hash_of(of), planted);
    return planted;
}

void weir_shapes_learn(weir_reading *reading, const weir_framing *framing, weir_outline *outline,
                       uint64_t weight)
{
    setting own;
    if (outline->is_void || !find_setting(reading, framing, outline->text, &own) ||
        outline->text.length > TEXT_SIZE_MAX || outline->holes.count > WEIR_HOLES_MAX ||
        outline->graph->count == 0 || outline->graph->count > WEIR_STENCIL_QUADS_MAX) {
        return;
    }
    WEIR_SORT(&outline->holes, compare_holes);
    for (size_t i = 1; i < outline->holes.count; i++) {
        const weir_slice before = outline->holes.items[i - 1].run;
        if (before.data + before.length >= outline->holes.items[i].run.data) return;
    }
    weir_arena *arena = &reading->shapes->arena;
    tree *known = find_tree(reading->shapes, own);
    branch **rivals = &(known ? known : plant_tree(reading->shapes, own))->first;
    const char *at = outline->text.data;
    WEIR_EACH (hole, &outline->holes) {
        const branch wanted = {.gap = weir_slice_between(at, hole->run.data), .kind = hole->kind};
        rivals = &grow(arena, rivals, wanted)->first;
        at = hole->run.data + hole->run.length;
    }
    weir_stencil *stencil = weir_stencil_cut(outline, weight);
    WEIR_ARENA_PUSH(arena, &reading->shapes->stencils, stencil);
    reading->shapes->stencils_size += weir_stencil_size(stencil);
    grow(arena, rivals,
         (branch){.gap = weir_slice_between(at, outline->text.data + outline->text.length),
                  .end = stencil});
}
