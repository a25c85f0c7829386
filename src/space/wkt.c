#include "space/wkt.h"

#include "base/text.h"

enum { DEPTH_MAX = 8, NUMBER_LENGTH_MAX = 63 };

static const char *const keywords[] = {
    "POINT",           "LINESTRING",   "POLYGON",           "MULTIPOINT",
    "MULTILINESTRING", "MULTIPOLYGON", "GEOMETRYCOLLECTION"};

typedef struct {
    weir_arena *arena;
    weir_slice text, rest;
    weir_wkt *wkt;
    bool is_latitude_first;
    weir_error *error;
} reader;

static int peek(reader *self)
{
    while (self->rest.length && weir_is_space(*self->rest.data)) {
        self->rest = weir_slice_after(self->rest, 1);
    }
    return self->rest.length ? (uint8_t)*self->rest.data : -1;
}

static bool take(reader *self, char mark)
{
    if (peek(self) != mark) return false;
    self->rest = weir_slice_after(self->rest, 1);
    return true;
}

static weir_status fail(reader *self, const char *message)
{
    peek(self);
    const weir_slice read = {self->text.data, self->text.length - self->rest.length};
    return weir_fail_at(self->error, weir_position_after((weir_position){1, 1}, read),
                        WEIR_BAD_INPUT, "%s", message);
}

static bool take_word(reader *self, const char *word)
{
    peek(self);
    weir_slice next = {self->rest.data, 0};
    while (next.length < self->rest.length && weir_is_letter(next.data[next.length])) next.length++;
    if (!weir_slice_is_folded(next, word)) return false;
    self->rest = weir_slice_after(self->rest, next.length);
    return true;
}

static bool take_number(reader *self, double *number)
{
    char text[NUMBER_LENGTH_MAX + 1];
    size_t length = 0;
    for (peek(self);
         length < self->rest.length && weir_is_one_of(self->rest.data[length], "0123456789+-.eE");
         length++) {
        if (length == NUMBER_LENGTH_MAX) return false;
        text[length] = self->rest.data[length];
    }
    text[length] = '\0';
    char *end;
    *number = strtod(text, &end);
    if (length == 0 || *end) return false;
    self->rest = weir_slice_after(self->rest, length);
    return true;
}

static weir_status read_point(reader *self, weir_figure *figure)
{
    const weir_slice start = self->rest;
    weir_point point;
    if (!take_number(self, &point.x) || !take_number(self, &point.y)) {
        return fail(self, "expected two numbers with a space between, as in `13.4 52.5`");
    }
    if (weir_point_fault(point, WEIR_ON_PLANE)) {
        self->rest = start;
        return fail(self, "this point is over 1,000,000,000 from the origin");
    }
    if (take_number(self, &(double){0})) take_number(self, &(double){0});
    WEIR_ARENA_PUSH(self->arena, &figure->points,
                    self->is_latitude_first ? (weir_point){point.y, point.x} : point);
    self->wkt->point_count++;
    return WEIR_OK;
}

static weir_status check_points(reader *self, const weir_figure *figure)
{
    const weir_point *points = figure->points.items;
    const size_t count = figure->points.count;
    if (figure->kind == WEIR_FIGURE_LINE && count < 2) return fail(self, "a line needs two points");
    if (figure->kind != WEIR_FIGURE_RING ||
        (count >= 4 && points[0].x == points[count - 1].x && points[0].y == points[count - 1].y)) {
        return WEIR_OK;
    }
    return fail(self, "a ring needs four points or more, and must end at its first");
}

static weir_status read_tagged(reader *self, weir_figure *figure, unsigned depth);

static weir_status read_body(reader *self, weir_figure *figure, unsigned depth)
{
    const weir_figure_kind kind = figure->kind;
    if (take_word(self, "EMPTY")) return WEIR_OK;
    if (kind == WEIR_FIGURE_POINT && depth && peek(self) != '(') return read_point(self, figure);
    if (!take(self, '(')) return fail(self, "expected `(`");
    do {
        if (kind <= WEIR_FIGURE_LINE || kind == WEIR_FIGURE_RING) {
            WEIR_TRY(read_point(self, figure));
            continue;
        }
        weir_figure part = {.kind = kind == WEIR_FIGURE_POLYGON ? WEIR_FIGURE_RING
                                                                : kind - WEIR_FIGURE_POINTS};
        WEIR_TRY(
            (kind == WEIR_FIGURE_COLLECTION ? read_tagged : read_body)(self, &part, depth + 1));
        if (part.points.count || part.parts.count) {
            WEIR_ARENA_PUSH(self->arena, &figure->parts, part);
        }
    } while (kind != WEIR_FIGURE_POINT && take(self, ','));
    if (peek(self) != ')') {
        return fail(self, kind == WEIR_FIGURE_POINT ? "expected `)`" : "expected `,` or `)`");
    }
    WEIR_TRY(check_points(self, figure));
    take(self, ')');
    return WEIR_OK;
}

static bool take_keyword(reader *self, weir_figure_kind *kind)
{
    for (*kind = 0; *kind < WEIR_COUNT(keywords); ++*kind) {
        if (!take_word(self, keywords[*kind])) continue;
        if (!take_word(self, "Z") && !take_word(self, "M")) take_word(self, "ZM");
        return true;
    }
    return false;
}

static weir_status read_tagged(reader *self, weir_figure *figure, unsigned depth)
{
    if (depth > DEPTH_MAX) return fail(self, "collections are nested too deep");
    return take_keyword(self, &figure->kind)
               ? read_body(self, figure, depth)
               : fail(self, "expected WKT, such as POINT(13.4 52.5) or POLYGON((...))");
}

/* Empty if none is named. */
static weir_slice take_system(reader *self)
{
    if (take(self, '<')) return weir_slice_split(&self->rest, '>');
    return take_word(self, "SRID") ? weir_slice_split(&self->rest, ';') : (weir_slice){0};
}

bool weir_looks_like_wkt(weir_slice text)
{
    reader self = {.rest = text};
    take_system(&self);
    return take_keyword(&self, &(weir_figure_kind){0}) &&
           (peek(&self) == '(' || take_word(&self, "EMPTY"));
}

weir_status weir_wkt_read(weir_arena *arena, weir_slice text, weir_wkt *wkt, weir_error *error)
{
    reader self = {.arena = arena, .text = text, .rest = text, .wkt = wkt, .error = error};
    const weir_slice system = take_system(&self);
    self.is_latitude_first = weir_slice_ends_with(system, WEIR_SLICE("/4326"));
    const bool is_on_earth = !system.length || self.is_latitude_first ||
                             weir_slice_is(system, "=4326") ||
                             weir_slice_ends_with(system, WEIR_SLICE("CRS84"));
    *wkt = (weir_wkt){.surface = is_on_earth ? WEIR_ON_EARTH : WEIR_ON_PLANE};
    WEIR_TRY(read_tagged(&self, &wkt->figure, 0));
    return peek(&self) < 0 ? WEIR_OK : fail(&self, "expected the end of the geometry");
}
