#include "base/text.h"
#include "syntax/csv.h"
#include "syntax/json.h"
#include "syntax/numerals.h"
#include "syntax/records.h"

/* What to take the mark in 1,200 or 1.200 for; 0 if nothing tells. */
static char decimal_for(const weir_csv *csv, const weir_column *column, weir_slice text)
{
    const char separator = csv->framing.separator;
    if (csv->framing.decimal) return csv->framing.decimal;
    if (column->decimals == WEIR_DECIMAL_POINT) return '.';
    if (column->decimals == WEIR_DECIMAL_COMMA) return ',';
    /* Points in thousands go with decimal commas, and those with semicolons. */
    const bool may_group =
        separator == ';' || (separator != ',' && csv->decimals & WEIR_DECIMAL_COMMA);
    return !may_group && weir_json_is_number(text) ? '.' : 0;
}

static weir_status read_number(weir_reading *reading, const weir_csv *csv,
                               const weir_column *column, weir_tree *field)
{
    const weir_slice text = weir_slice_trim(field->text);
    weir_slice number;
    const weir_numeral_result result =
        weir_numeral_read(reading->arena, text, &(char){decimal_for(csv, column, text)}, &number);
    if (result == WEIR_NUMERAL_AMBIGUOUS) {
        return weir_tree_fail(
            field, reading->error,
            "`%.*s` could have a decimal mark or a thousands mark; say which this file "
            "uses with `decimal`: point or comma",
            WEIR_SHOW(text));
    }
    if (result == WEIR_NUMERAL_DISGUISED && column->has_numbers) {
        return weir_tree_fail(field, reading->error,
                              "`%.*s` stands among numbers, but weir cannot be sure which it is; "
                              "write it as in -1234.5",
                              WEIR_SHOW(text));
    }
    if (result != WEIR_NUMERAL_READ && !(result == WEIR_NUMERAL_PADDED && column->has_numbers)) {
        return WEIR_OK;
    }
    field->may_count_days = !column->has_counts;
    field->kind = WEIR_TREE_NUMBER;
    field->text = number;
    return WEIR_OK;
}

static weir_status read_cell(weir_reading *reading, const weir_csv *csv, const weir_column *column,
                             weir_tree *field)
{
    const weir_slice text = field->text;
    if (text.length >= 3 && weir_slice_starts_with(text, WEIR_SLICE("=\"")) &&
        weir_slice_ends_with(text, WEIR_SLICE("\""))) {
        field->text =
            (weir_slice){text.data + 2, text.length - 3}; /* A spreadsheet's way to say "text". */
        field->written = NULL;
        return WEIR_OK;
    }
    if (column->has_codes) {
        const bool is_plain = weir_json_is_number(text) && !memchr(text.data, 'e', text.length) &&
                              !memchr(text.data, 'E', text.length);
        if (is_plain) field->kind = WEIR_TREE_NUMBER;
        return WEIR_OK;
    }
    if (weir_slice_is_folded(field->text, "true") || weir_slice_is_folded(field->text, "false")) {
        field->kind = WEIR_TREE_BOOLEAN;
        field->text = field->text.length == 4 ? WEIR_SLICE("true") : WEIR_SLICE("false");
        return WEIR_OK;
    }
    WEIR_TRY(read_number(reading, csv, column, field));
    weir_date_order order = csv->framing.dates;
    weir_civil civil;
    weir_slice iso;
    if (field->kind == WEIR_TREE_STRING && !weir_civil_parse(field->text, WEIR_CIVIL_ISO, &civil) &&
        weir_date_respell(reading->arena, field->text, &order, &iso) == WEIR_DATE_READ) {
        field->text = iso;
    }
    return WEIR_OK;
}

static bool is_total(const weir_csv *csv, const weir_row *row)
{
    weir_slice lead = row->cells.items[0].text;
    lead.length -= weir_slice_ends_with(lead, WEIR_SLICE(":"));
    if (!weir_slice_is_folded(lead, "total") && !weir_slice_is_folded(lead, "totals") &&
        !weir_slice_is_folded(lead, "grand total") && !weir_slice_is_folded(lead, "sum")) {
        return false;
    }
    for (size_t i = 1; i < row->width; i++) {
        if (row->cells.items[i].text.length && !csv->columns.items[i].has_numbers) return false;
    }
    return row->filled_count > 1;
}

static weir_status check_row(const weir_csv *csv, const weir_row *row, weir_error *error)
{
    const size_t wanted = csv->columns.count;
    if (row->width > wanted) {
        return weir_fail_at(
            error, weir_cell_position(row, wanted), WEIR_BAD_INPUT,
            "this row has %zu cells, but there are names for %zu; put a cell in quotes if "
            "it holds the separator, and keep the header to one row",
            row->width, wanted);
    }
    if (row->cells.count < wanted) {
        return weir_fail_at(
            error, row->position, WEIR_BAD_INPUT,
            "this row has %zu of the %zu cells; is it cut short, or no part of the table?",
            row->cells.count, wanted);
    }
    if (!is_total(csv, row)) return WEIR_OK;
    return weir_fail_at(error, row->position, WEIR_BAD_INPUT,
                        "this looks like a row of totals, not an event; remove it");
}

static weir_status read_row(weir_reading *reading, const weir_csv *csv, const weir_row *row,
                            weir_events *events)
{
    WEIR_TRY(check_row(csv, row, reading->error));
    weir_tree record = {.kind = WEIR_TREE_MAP, .position = row->position};
    weir_tree **link = &record.first;
    weir_locator locator = {row->bytes.data, row->position};
    bool may_count_days = false;
    for (size_t i = 0; i < row->width; i++) {
        const weir_cell *cell = &row->cells.items[i];
        const weir_column *column = &csv->columns.items[i];
        if (cell->text.length == 0) continue;
        weir_tree *field = *link = WEIR_ARENA_NEW(reading->arena, weir_tree);
        *field = (weir_tree){.name = column->name,
                             .text = cell->text,
                             .written = &cell->text,
                             .kind = WEIR_TREE_STRING,
                             .position = weir_locate(&locator, cell->start)};
        if (column->name.length == 0) {
            return weir_tree_fail(field, reading->error,
                                  "column %zu has no name; is the header more than one row?",
                                  i + 1);
        }
        WEIR_TRY(weir_reading_locate(reading, weir_reading_weigh(reading, sizeof *field),
                                     field->position));
        WEIR_TRY(read_cell(reading, csv, column, field));
        may_count_days |= field->may_count_days;
        link = &field->next;
    }
    WEIR_TRY(weir_record_read(reading, &csv->framing, &record, row->bytes, false, events));
    events->items[events->count - 1].may_count_days = may_count_days;
    return WEIR_OK;
}

weir_status weir_csv_read(weir_reading *reading, const weir_csv *csv, weir_source *source,
                          weir_events *events)
{
    weir_row row = {0};
    while (source->rest.length) {
        WEIR_TRY(
            weir_row_read(reading->arena, source, csv->framing.separator, &row, reading->error));
        if (row.filled_count && !weir_csv_is_header(csv, &row)) {
            WEIR_TRY(read_row(reading, csv, &row, events));
        }
    }
    return WEIR_OK;
}
