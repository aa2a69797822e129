#include "table/csv_read.h"

#include "base/memory.h"
#include "table/csv_cell.h"
#include "table/csv_name.h"

#include <string.h>

#define MAX_HEADER_CELLS 256
#define MAX_LINES_ABOVE_HEADER 50

typedef struct {
    const char *csv;
    size_t size;
    const nh_csv_sink *sink;

    bool has_header;
    size_t header_line;
    const nh_table *table;
    int cell_of[NH_MAX_COLUMNS]; /* -1 for a column that the file lacks */
    int header_cells;            /* up to the last one with a name */
    int last_column;             /* in the file's order */
    nh_row row;
    nh_text previous_last_cell;
    nh_csv_numbers numbers;
    bool looked_ahead;

    int best_match; /* most columns of any table that a line has named */
    nh_error *why_no_header;
} reader;

static int find_column(const nh_csv_record *record, const nh_column_def *column,
                       const char **repeated)
{
    int named = nh_csv_find_column(record, column->name, repeated);
    int aliased = nh_csv_find_column(record, column->alias, repeated);
    if (named >= 0 && aliased >= 0 && named != aliased)
        *repeated = column->name;
    return NH_MAX(named, aliased);
}

/* Maps the table's columns onto the record, and says whether it is that table's header. */
static bool match_header(reader *r, const nh_csv_record *record, const nh_table *table)
{
    const nh_column_def *columns = table->columns;
    const char *missing = NULL;
    const char *repeated = NULL;
    int matched = 0;
    for (int i = 0; columns[i].name; i++) {
        r->cell_of[i] = find_column(record, &columns[i], &repeated);
        matched += r->cell_of[i] >= 0;
        if (r->cell_of[i] < 0 && !(columns[i].flags & NH_COLUMN_OPTIONAL) && !missing)
            missing = columns[i].name;
    }
    if (!missing && !repeated)
        return true;
    if (matched > r->best_match) {
        r->best_match = matched;
        nh_error_set(r->why_no_header,
                     "line %zu looks like the header of table %s, but %s column %s", record->line,
                     table->def.name, missing ? "lacks" : "repeats", missing ? missing : repeated);
    }
    return false;
}

static bool try_header(void *context, const nh_csv_record *record)
{
    reader *r = context;
    if (record->filled > MAX_HEADER_CELLS)
        return false;
    const nh_table *table = r->sink->expected;
    r->has_header = table && match_header(r, record, r->table = table);
    /* A summary's columns may be among its source's, so those of ranks come first. */
    for (int per_rank = 1; per_rank >= 0; per_rank--)
        for (size_t i = 0; !r->has_header && (table = nh_table_at(r->sink->tables, i)); i++)
            r->has_header =
                table->per_rank == per_rank && match_header(r, record, r->table = table);
    if (!r->has_header)
        return false;
    r->row.table = r->table;
    r->header_line = record->line;
    r->header_cells = record->filled;
    r->numbers.delimiter = record->delimiter;
    for (int i = 0; i < r->table->column_count; i++)
        if (r->cell_of[i] > r->cell_of[r->last_column])
            r->last_column = i;
    return true;
}

/* Returns whether the row has a number with two readings. */
static bool observe_numbers(reader *r, const nh_csv_record *record)
{
    const nh_column_def *columns = r->table->columns;
    bool ambiguous = false;
    for (int i = 0; columns[i].name && !r->numbers.decimal_mark; i++) {
        const char *cell = nh_csv_cell(record, r->cell_of[i]);
        nh_csv_number number;
        if (columns[i].type != NH_TYPE_TEXT && strpbrk(cell, ".,") &&
            nh_csv_cell_number(&columns[i], cell, &number)) {
            nh_csv_numbers_observe(&r->numbers, &number, record->line);
            ambiguous = ambiguous || nh_csv_number_is_ambiguous(&number);
        }
    }
    return ambiguous;
}

static bool is_same_header(void *context, const nh_csv_record *record)
{
    const reader *r = context;
    return record->line == r->header_line && record->delimiter == r->numbers.delimiter;
}

static bool seek_decimal_mark(void *context, const nh_csv_record *record)
{
    reader *r = context;
    if (!record->unterminated)
        observe_numbers(r, record);
    return !r->numbers.decimal_mark;
}

static bool pass_over_fault(void *context __attribute__((unused)),
                            nh_csv_fault fault __attribute__((unused)),
                            size_t line __attribute__((unused)),
                            const char *cause __attribute__((unused)))
{
    return true;
}

static bool parse_row(reader *r, const nh_csv_record *record, nh_row *row, nh_error *error)
{
    if (record->count < r->header_cells || record->filled > r->header_cells)
        return nh_error_set(error, "%d cells where the header has %d",
                            record->count < r->header_cells ? record->count : record->filled,
                            r->header_cells);
    if (!r->numbers.decimal_mark && observe_numbers(r, record) && !r->numbers.decimal_mark &&
        !r->looked_ahead) {
        r->looked_ahead = true;
        nh_csv_scan_text(r->csv, r->size,
                         &(nh_csv_handler){.header = is_same_header,
                                           .row = seek_decimal_mark,
                                           .fault = pass_over_fault,
                                           .context = r});
    }
    return nh_csv_parse_cells(record, r->cell_of, &r->numbers, row, error) &&
           nh_row_check(row, error);
}

/* Editors drop the final line end, and so does a kill. The row is whole if its last cell shows
 * it: a boolean, which does not parse when cut, or the same text as in the row before. */
static bool ends_whole(const reader *r, const nh_csv_record *record)
{
    nh_column_type type = r->table->columns[r->last_column].type;
    const char *last = nh_csv_cell(record, r->cell_of[r->last_column]);
    return record->count > r->cell_of[r->last_column] + 1 ||
           (*last && (type == NH_TYPE_BOOL || type == NH_TYPE_BIT ||
                      strcmp(last, nh_text_str(&r->previous_last_cell)) == 0));
}

static bool take_fault(void *context, nh_csv_fault fault, size_t line, const char *cause)
{
    const reader *r = context;
    r->sink->fault(r->sink->context, fault, line, cause);
    return true;
}

/* As where files were joined. */
static bool repeats_header(const reader *r, const nh_csv_record *record)
{
    const nh_column_def *columns = r->table->columns;
    for (int i = 0; columns[i].name; i++) {
        const char *cell = nh_csv_cell(record, r->cell_of[i]);
        if (r->cell_of[i] >= 0 && !nh_csv_same_name(cell, columns[i].name) &&
            !nh_csv_same_name(cell, columns[i].alias))
            return false;
    }
    return true;
}

static bool take_row(void *context, const nh_csv_record *record)
{
    reader *r = context;
    nh_error error;
    bool parsed = parse_row(r, record, &r->row, &error);
    if (!parsed && repeats_header(r, record))
        return true;
    if (record->unterminated && !(parsed && ends_whole(r, record)))
        take_fault(r, NH_CSV_CUT, record->line, NH_CSV_CUT_CAUSE);
    else if (!parsed)
        take_fault(r, NH_CSV_BAD_ROW, record->line, error.message);
    else
        r->sink->row(r->sink->context, &r->row);
    if (r->csv[r->size - 1] != '\n') { /* else nothing will ask */
        nh_text_clear(&r->previous_last_cell);
        nh_text_add(&r->previous_last_cell, nh_csv_cell(record, r->cell_of[r->last_column]));
    }
    return true;
}

bool nh_csv_read(const char *csv, size_t size, const nh_csv_sink *sink, nh_error *error)
{
    reader r = {.csv = csv, .size = size, .sink = sink, .why_no_header = error, .best_match = 1};
    nh_error_set(error, "%s", size ? "no header of a known table" : "the file is empty");
    nh_csv_scan_text(csv, size,
                     &(nh_csv_handler){.header = try_header,
                                       .row = take_row,
                                       .fault = take_fault,
                                       .max_lines_above_header = MAX_LINES_ABOVE_HEADER,
                                       .context = &r});
    nh_text_free(&r.previous_last_cell);
    return r.has_header;
}
