#include "syntax/csv_rows.h"

#include "base/text.h"

#define NO_BREAK_SPACE WEIR_SLICE("\xC2\xA0")

static bool ends_cell(const char *at, const char *end, char separator)
{
    return at == end || *at == separator || *at == '\n' || *at == '\r';
}

static const char *after_spaces(const char *at, const char *end, char separator)
{
    while (at < end && (*at == ' ' || *at == '\t') && *at != separator) at++;
    return at;
}

/* From just after an opening quote to just after its closing one; NULL if it has none. */
static const char *after_quoted(const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at)))) {
        if (++at == end || *at != '"') return at;
        at++;
    }
    return NULL;
}

static const char *after_line_end(const char *at, const char *end)
{
    return at + (end - at >= 2 && at[0] == '\r' && at[1] == '\n' ? 2 : at < end);
}

size_t weir_row_length(weir_slice text, char separator)
{
    if (text.length == 0) return 0;
    const char *const end = text.data + text.length;
    for (const char *at = text.data;; at++) {
        at = after_spaces(at, end, separator);
        if (at < end && *at == '"') at = after_quoted(at + 1, end);
        if (!at) return 0;
        while (!ends_cell(at, end, separator)) at++;
        if (at == end || (*at == '\r' && at + 1 == end)) return 0;
        if (*at != separator) return (size_t)(after_line_end(at, end) - text.data);
    }
}

static weir_slice trimmed(weir_slice text)
{
    for (size_t before = SIZE_MAX; text.length < before;) {
        before = text.length;
        text = weir_slice_trim(text);
        if (weir_slice_starts_with(text, NO_BREAK_SPACE)) text = weir_slice_after(text, 2);
        if (weir_slice_ends_with(text, NO_BREAK_SPACE)) text.length -= 2;
    }
    return text;
}

/* A line break within a cell reads the same, whichever system saved the file. */
static weir_slice unquoted(weir_arena *arena, weir_slice text)
{
    if (!memchr(text.data, '"', text.length) && !memchr(text.data, '\r', text.length)) return text;
    weir_buffer plain = {.arena = arena};
    for (size_t i = 0; i < text.length; i++) {
        const char c = text.data[i];
        i += c == '"' || (c == '\r' && i + 1 < text.length && text.data[i + 1] == '\n');
        weir_put_char(&plain, (char)(c == '\r' ? '\n' : c));
    }
    return weir_buffer_slice(&plain);
}

/* Gives the cell's end, or NULL and what is wrong. */
static const char *read_cell(weir_arena *arena, const char *end, char separator, weir_cell *cell,
                             const char **fault)
{
    const char *at = cell->start;
    if (at == end || *at != '"') {
        while (!ends_cell(at, end, separator)) at++;
        cell->text = trimmed(weir_slice_between(cell->start, at));
        return at;
    }
    at = after_quoted(at + 1, end);
    *fault = at ? "this cell goes on after its closing quote; write a quote within it twice"
                : "this cell has no closing quote";
    if (!at) return NULL;
    cell->text = unquoted(arena, weir_slice_between(cell->start + 1, at - 1));
    at = after_spaces(at, end, separator);
    return ends_cell(at, end, separator) ? at : NULL;
}

weir_status weir_row_read(weir_arena *arena, weir_source *source, char separator, weir_row *row,
                          weir_error *error)
{
    const char *at = source->rest.data;
    const char *const end = at + source->rest.length;
    row->cells.count = row->filled_count = row->width = 0;
    row->position = weir_locate(&source->locator, at);
    row->bytes = source->rest;
    source->rest = weir_slice_after(source->rest, source->rest.length);
    for (;; at++) {
        weir_cell cell = {.start = after_spaces(at, end, separator)};
        const char *fault = "this row has more cells than a spreadsheet can";
        at = row->cells.count < WEIR_COLUMNS_MAX ? read_cell(arena, end, separator, &cell, &fault)
                                                 : NULL;
        if (!at) {
            return weir_fail_at(error, weir_locate(&source->locator, cell.start), WEIR_BAD_INPUT,
                                "%s", fault);
        }
        WEIR_ARENA_PUSH(arena, &row->cells, cell);
        row->filled_count += cell.text.length > 0;
        if (cell.text.length) row->width = row->cells.count;
        if (at == end || *at != separator) break;
    }
    row->bytes = weir_slice_between(row->bytes.data, at);
    source->rest = weir_slice_between(after_line_end(at, end), end);
    source->locator =
        (weir_locator){source->rest.data, {weir_locate(&source->locator, at).line + 1, 1}};
    return WEIR_OK;
}

weir_position weir_cell_position(const weir_row *row, size_t column)
{
    return weir_position_after(row->position,
                               weir_slice_between(row->bytes.data, row->cells.items[column].start));
}
