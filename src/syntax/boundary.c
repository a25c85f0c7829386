#include "syntax/boundary.h"

static const char *const names[] = {
    [WEIR_BOUNDARY_MESSAGE] = "message", [WEIR_BOUNDARY_LINE] = "line",
    [WEIR_BOUNDARY_SUBJECT] = "subject", [WEIR_BOUNDARY_COUNT] = "count",
    [WEIR_BOUNDARY_HEADER] = "header",   [WEIR_BOUNDARY_SEPARATOR] = "separator",
    [WEIR_BOUNDARY_TRAILER] = "trailer",
};

weir_status weir_boundary_named(weir_slice name, weir_boundary *boundary, weir_error *error)
{
    weir_slice digits = name;
    uint64_t count;
    if (weir_slice_is(weir_slice_split(&digits, ':'), "count")) {
        if (!weir_slice_to_count(digits, &count) || count == 0 || count > UINT32_MAX) {
            return weir_fail(error, WEIR_BAD_INPUT,
                             "the boundary `count` needs a number of triples, as in count:13");
        }
        *boundary = (weir_boundary){WEIR_BOUNDARY_COUNT, (uint32_t)count};
        return WEIR_OK;
    }
    for (weir_boundary_kind kind = WEIR_BOUNDARY_MESSAGE; kind < WEIR_COUNT(names); kind++) {
        if (!weir_slice_is(name, names[kind])) continue;
        *boundary = (weir_boundary){kind, 0};
        return WEIR_OK;
    }
    return weir_fail(error, WEIR_BAD_INPUT,
                     "weir does not know the boundary `%.*s`; use " WEIR_BOUNDARIES,
                     WEIR_SHOW(name));
}

weir_slice weir_boundary_name(weir_arena *arena, weir_boundary boundary)
{
    return boundary.count ? weir_arena_format(arena, "count:%u", boundary.count)
                          : weir_slice_of(names[boundary.kind]);
}
