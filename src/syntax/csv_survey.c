#include "base/text.h"
#include "syntax/csv.h"
#include "syntax/numerals.h"
#include "syntax/times.h"

enum { LAYOUT_ROWS_MAX = 64, EVIDENCE_ROWS_MAX = 2000 };

typedef WEIR_VECTOR(weir_row) row_list;

/* Up to a row that cannot be read, if there is one. `ends` gets the source after each. */
typedef struct {
    row_list rows;
    WEIR_VECTOR(weir_source) ends;
} sample;

static sample first_rows(weir_arena *arena, weir_source source, char separator)
{
    sample taken = {0};
    weir_error ignored;
    weir_row row = {0};
    for (size_t filled = 0; source.rest.length && filled < LAYOUT_ROWS_MAX;) {
        if (weir_row_read(arena, &source, separator, &row, &ignored) != WEIR_OK) break;
        filled += row.filled_count > 0;
        if (!row.filled_count &&
            (!taken.rows.count || !taken.rows.items[taken.rows.count - 1].filled_count)) {
            continue;
        }
        WEIR_ARENA_PUSH(arena, &taken.rows, row);
        WEIR_ARENA_PUSH(arena, &taken.ends, source);
        row = (weir_row){0};
    }
    return taken;
}

/* ---- The separator */

/* Twice the most rows that it cuts alike, and one more if it suits the names too. */
static size_t score_of(const row_list *rows, size_t name_count)
{
    size_t best = 0;
    WEIR_EACH (row, rows) {
        size_t score = 0;
        if (row->cells.count < 2 || !row->filled_count) continue;
        WEIR_EACH (other, rows) {
            score += other->filled_count && other->cells.count == row->cells.count ? 2 : 0;
        }
        score += row->cells.count == (name_count ? name_count : rows->items[0].cells.count);
        if (score > best) best = score;
    }
    return best;
}

/* Whether the first row that it cuts is all names, and it cuts all the others after that alike. */
static bool cuts_a_table(const row_list *rows)
{
    const weir_row *header = NULL;
    size_t count = 0;
    WEIR_EACH (row, rows) {
        if (!header && row->cells.count > 1) header = row;
        if (header && row->filled_count && row->cells.count != header->cells.count) return false;
        count += header && row->filled_count;
    }
    for (size_t i = 0; header && i < header->bytes.length; i++) {
        if (weir_is_digit(header->bytes.data[i])) return false;
    }
    return count > 1 && (header == rows->items || header->cells.count > 2);
}

/* The comma comes last, since it is also found in numbers and in prose. */
static char find_separator(weir_arena *arena, weir_source source, size_t name_count)
{
    char best = ',';
    size_t best_score = 0;
    for (const char *each = "\t;|,"; *each; each++) {
        const sample taken = first_rows(arena, source, *each);
        if (!name_count && *each != ',' && cuts_a_table(&taken.rows)) return *each;
        const size_t score = score_of(&taken.rows, name_count);
        if (score <= best_score) continue;
        best = *each;
        best_score = score;
    }
    return best;
}

/* Excel's "sep=;". Gives 0 if the text does not start so. */
static char take_separator_line(weir_source *source)
{
    const weir_slice text = source->rest;
    if (text.length < 6 || !weir_slice_is_folded((weir_slice){text.data, 4}, "sep=") ||
        !weir_is_one_of(text.data[4], "\t;|,") || !weir_is_one_of(text.data[5], "\r\n")) {
        return 0;
    }
    source->rest = weir_slice_after(text, 5);
    return text.data[4];
}

/* ---- The header */

static bool is_value(weir_arena *arena, weir_slice text)
{
    weir_civil civil;
    weir_slice ignored;
    const weir_numeral_result numeral = weir_numeral_read(arena, text, &(char){0}, &ignored);
    return numeral == WEIR_NUMERAL_READ || numeral == WEIR_NUMERAL_AMBIGUOUS ||
           weir_civil_parse(text, WEIR_CIVIL_ISO, &civil) ||
           weir_date_respell(arena, text, &(weir_date_order){0}, &ignored) != WEIR_NOT_A_DATE;
}

/* The column of the first number or date; the row's width if it has none. */
static size_t first_value(weir_arena *arena, const weir_row *row)
{
    size_t column = 0;
    while (column < row->width && !is_value(arena, row->cells.items[column].text)) column++;
    return column;
}

static bool is_all_names(weir_arena *arena, const weir_row *row)
{
    return row->filled_count == row->width && first_value(arena, row) == row->width;
}

/* Above the header there may be rows of one cell, comments, and narrower rows. */
static size_t find_header(weir_arena *arena, const row_list *rows)
{
    size_t header = 0;
    for (; header < rows->count; header++) {
        const weir_row *row = &rows->items[header];
        const bool is_comment = weir_slice_starts_with(row->bytes, WEIR_SLICE("# "));
        const bool has_index = row->width == 2 && row->cells.count == 2 && row->filled_count == 1;
        if (!is_comment && (row->filled_count > 1 || has_index)) break;
    }
    if (header == rows->count) return 0;
    size_t widest = 0;
    for (size_t i = header; i < rows->count; i++) {
        const weir_row *row = &rows->items[i];
        const bool is_above_values =
            i + 1 < rows->count && first_value(arena, row + 1) < row[1].width;
        if (widest && row->width > widest && is_all_names(arena, row) &&
            (!row[-1].filled_count || is_above_values)) {
            header = i;
        }
        if (row->width > widest) widest = row->width;
    }
    return header;
}

static weir_status name_columns(weir_arena *arena, const weir_row *names, weir_csv *csv,
                                weir_error *error)
{
    weir_table seen = {.arena = arena};
    csv->columns.items = weir_arena_zeroed(arena, names->width, sizeof *csv->columns.items);
    for (size_t i = 0; i < names->width; i++) {
        weir_column *column = &csv->columns.items[csv->columns.count++];
        column->name = weir_arena_copy(arena, weir_slice_trim(names->cells.items[i].text));
        if (column->name.length == 0) continue;
        if (weir_table_find_named(&seen, column->name)) {
            return weir_fail_at(error, weir_cell_position(names, i), WEIR_BAD_INPUT,
                                "two columns are named `%.*s`; rename one",
                                WEIR_SHOW(column->name));
        }
        weir_table_add_named(&seen, column);
    }
    /* As pandas and R write their row numbers. */
    if (names->width && !csv->columns.items[0].name.length &&
        names->filled_count + 1 == names->width &&
        !weir_table_find_named(&seen, WEIR_SLICE("index"))) {
        csv->columns.items[0].name = WEIR_SLICE("index");
    }
    return WEIR_OK;
}

static weir_status read_header(weir_arena *arena, weir_source *source, weir_csv *csv,
                               weir_error *error)
{
    const sample taken = first_rows(arena, *source, csv->framing.separator);
    if (taken.rows.count == 0) return WEIR_OK;
    const size_t index = find_header(arena, &taken.rows);
    const weir_row *header = &taken.rows.items[index];
    const size_t column = first_value(arena, header);
    if (column < header->width) {
        return weir_fail_at(
            error, weir_cell_position(header, column), WEIR_BAD_INPUT,
            "this should be the header, but `%.*s` is a value, not a name; if the rows "
            "have no header, name them with `columns`, or else check the `separator`",
            WEIR_SHOW(header->cells.items[column].text));
    }
    csv->header = weir_arena_copy(arena, header->bytes);
    *source = taken.ends.items[index];
    csv->first_title = weir_arena_copy(arena, taken.rows.items[0].bytes);
    for (size_t i = 0; i < index; i++) csv->title_count += taken.rows.items[i].filled_count > 0;
    return name_columns(arena, header, csv, error);
}

void weir_csv_ignore_titles(weir_reading *reading, const weir_csv *csv)
{
    for (size_t i = 0; i < csv->title_count; i++) weir_reading_ignore(reading, csv->first_title);
}

bool weir_csv_is_header(const weir_csv *csv, const weir_row *row)
{
    for (size_t i = 0; i < row->width && row->width == csv->columns.count; i++) {
        const weir_slice text = row->cells.items[i].text;
        if (!weir_slice_equal(text, csv->columns.items[i].name) && (i > 0 || text.length)) {
            return false;
        }
    }
    return row->width == csv->columns.count;
}

/* ---- The values */

static bool is_code(weir_slice text)
{
    bool has_digit = false;
    for (size_t i = 0; i < text.length; i++) {
        if (!weir_is_alphanumeric(text.data[i]) && !weir_is_one_of(text.data[i], ".,-_")) {
            return false;
        }
        has_digit |= weir_is_digit(text.data[i]);
    }
    return has_digit;
}

/* Adds the orders of day and month that the cell shows to `orders`, as bits. */
static void weigh_cell(weir_arena *arena, weir_slice text, weir_column *column, unsigned *orders)
{
    char decimal = 0;
    weir_date_order order = WEIR_EITHER_FIRST;
    weir_slice tidy;
    const weir_numeral_result numeral = weir_numeral_read(arena, text, &decimal, &tidy);
    column->has_numbers |= numeral == WEIR_NUMERAL_READ || numeral == WEIR_NUMERAL_AMBIGUOUS;
    column->decimals |= decimal == '.'   ? WEIR_DECIMAL_POINT
                        : decimal == ',' ? WEIR_DECIMAL_COMMA
                                         : 0U;
    if (numeral == WEIR_NUMERAL_READ) {
        column->has_counts |= !weir_may_be_date(strtod(weir_arena_copy(arena, tidy).data, NULL));
    }
    column->code_balance -= numeral != WEIR_NOT_A_NUMERAL;
    if (numeral != WEIR_NOT_A_NUMERAL) return;
    const bool is_date =
        weir_date_respell(arena, text, &order, &tidy) != WEIR_NOT_A_DATE || is_value(arena, text);
    column->has_dates |= is_date;
    column->code_balance += is_date ? -1 : is_code(text) ? 3 : 0;
    *orders |= order;
}

static void weigh_rows(weir_source source, weir_csv *csv)
{
    weir_framing *framing = &csv->framing;
    weir_arena arena = {0};
    weir_error ignored;
    unsigned orders = 0;
    for (size_t count = 0; source.rest.length && count < EVIDENCE_ROWS_MAX; count++) {
        weir_row row = {0};
        const bool is_data =
            weir_row_read(&arena, &source, framing->separator, &row, &ignored) == WEIR_OK &&
            row.width <= csv->columns.count && !weir_csv_is_header(csv, &row);
        for (size_t i = 0; is_data && i < row.width; i++) {
            weigh_cell(&arena, row.cells.items[i].text, &csv->columns.items[i], &orders);
        }
        weir_arena_reset(&arena);
    }
    weir_arena_free(&arena);
    WEIR_EACH (column, &csv->columns) {
        column->has_codes = column->code_balance > 0;
        if (!column->has_codes) csv->decimals |= column->decimals;
    }
    /* Only semicolons vouch for decimal commas in all columns. Elsewhere "1,2" may be a list. */
    if (!framing->decimal && csv->decimals == WEIR_DECIMAL_POINT) framing->decimal = '.';
    if (!framing->decimal && csv->decimals == WEIR_DECIMAL_COMMA && framing->separator == ';') {
        framing->decimal = ',';
    }
    if (!framing->dates && orders != (WEIR_DAY_FIRST | WEIR_MONTH_FIRST)) {
        framing->dates = (weir_date_order)orders;
    }
}

static bool stands_for_nothing(weir_slice text)
{
    for (weir_slice words = WEIR_SLICE("n/a na nan null none nil err error fault off unknown inf");
         words.length;) {
        const weir_slice word = weir_slice_split(&words, ' ');
        if (text.length == word.length && strncasecmp(text.data, word.data, word.length) == 0) {
            return true;
        }
    }
    return text.length == 0 || weir_is_one_of(text.data[0], "-?#");
}

/* The column of a word that stands above numbers or dates, in a row that has none; else its width.
 */
static size_t misplaced_word(weir_arena *arena, const weir_csv *csv, const weir_row *row)
{
    if (row->width > csv->columns.count || first_value(arena, row) < row->width ||
        weir_csv_is_header(csv, row)) {
        return row->width;
    }
    size_t i = 0;
    for (; i < row->width; i++) {
        const weir_column *column = &csv->columns.items[i];
        if (((column->has_numbers && !column->has_codes) || column->has_dates) &&
            !stands_for_nothing(row->cells.items[i].text)) {
            break;
        }
    }
    return i;
}

/* Looks at the first row, and at each after a blank one. */
static weir_status refuse_second_header(weir_arena *arena, weir_source source, const weir_csv *csv,
                                        weir_error *error)
{
    weir_row row = {0};
    bool is_suspect = true;
    for (size_t count = 0;
         source.rest.length && count < EVIDENCE_ROWS_MAX &&
         weir_row_read(arena, &source, csv->framing.separator, &row, error) == WEIR_OK;
         count++) {
        const size_t column = is_suspect ? misplaced_word(arena, csv, &row) : row.width;
        is_suspect = row.filled_count == 0;
        if (column == row.width) continue;
        return weir_fail_at(
            error, weir_cell_position(&row, column), WEIR_BAD_INPUT,
            "`%.*s` stands above numbers or dates, so this looks like a row of units, a second "
            "header, or the header below a title; keep one header, or give `columns`",
            WEIR_SHOW(row.cells.items[column].text));
    }
    return WEIR_OK;
}

weir_status weir_csv_survey(weir_arena *arena, const weir_framing *framing, weir_source *source,
                            weir_csv *csv, weir_error *error)
{
    *csv = (weir_csv){.framing = *framing};
    if (framing->columns.length) {
        weir_row names = {0};
        weir_source given = {framing->columns, {framing->columns.data, WEIR_NOWHERE}};
        WEIR_TRY(weir_row_read(arena, &given, ',', &names, error));
        WEIR_TRY(name_columns(arena, &names, csv, error));
    }
    const char declared = take_separator_line(source);
    if (!framing->separator) csv->framing.separator = declared;
    if (!csv->framing.separator) {
        csv->framing.separator = find_separator(arena, *source, csv->columns.count);
    }
    if (!framing->columns.length) WEIR_TRY(read_header(arena, source, csv, error));
    weigh_rows(*source, csv);
    return csv->header.length ? refuse_second_header(arena, *source, csv, error) : WEIR_OK;
}
