#include "table/csv_read.h"

#include "base/memory.h"
#include "table/csv_cell.h"

#include <csv.h>
#include <string.h>
#include <strings.h>

#define MAX_CELLS 256
#define MAX_LINES_ABOVE_HEADER 50

typedef struct {
    const nh_csv_sink *sink;
    struct csv_parser parser;
    size_t line;
    bool unterminated; /* the current record ended with the file, not with a line end */

    nh_text cell_text; /* the current record's cells, each terminated */
    size_t cell_at[MAX_CELLS];
    int cell_count;

    bool has_header;
    nh_table table;
    int cell_of[NH_MAX_COLUMNS]; /* -1 for a column that the file lacks */
    int header_cells;            /* up to the last one with a name */
    int last_column;             /* in the file's order */
    nh_text previous_last_cell;
    nh_csv_numbers numbers;

    int best_match; /* most columns of any table that a line has named */
    nh_error *why_no_header;
} reader;

static char *cell(reader *r, int index)
{
    return index < NH_MIN(r->cell_count, MAX_CELLS) ? nh_trim(r->cell_text.data + r->cell_at[index])
                                                    : "";
}

static bool same_name(const char *written, const char *name)
{
    for (; name && *written && *name; written++, name++) {
        bool separator = *name == '_' && (*written == ' ' || *written == '-');
        if (!separator && strncasecmp(written, name, 1) != 0)
            return false;
    }
    return name && !*written && !*name;
}

/* Maps the table's columns onto the current record, and says whether it is that table's header. */
static bool match_header(reader *r, nh_table table)
{
    const nh_column *columns = nh_schemas[table].columns;
    const char *missing = NULL;
    const char *repeated = NULL;
    int matched = 0;
    for (int i = 0; columns[i].name; i++) {
        r->cell_of[i] = -1;
        for (int at = 0; at < NH_MIN(r->cell_count, MAX_CELLS); at++) {
            if (same_name(cell(r, at), columns[i].name) ||
                same_name(cell(r, at), columns[i].alias)) {
                repeated = r->cell_of[i] >= 0 ? columns[i].name : repeated;
                r->cell_of[i] = at;
            }
        }
        matched += r->cell_of[i] >= 0;
        if (r->cell_of[i] < 0 && !(columns[i].flags & NH_COLUMN_OPTIONAL) && !missing)
            missing = columns[i].name;
    }
    if (!missing && !repeated)
        return true;
    if (matched > r->best_match) {
        r->best_match = matched;
        nh_error_set(r->why_no_header,
                     "line %zu looks like the header of table %s, but %s column %s", r->line,
                     nh_schemas[table].name, missing ? "lacks" : "repeats",
                     missing ? missing : repeated);
    }
    return false;
}

static void try_header(reader *r)
{
    for (nh_table table = 0; table < NH_TABLE_COUNT && !r->has_header; table++) {
        r->table = table;
        r->has_header = match_header(r, table);
    }
    if (!r->has_header)
        return;
    r->header_cells = NH_MIN(r->cell_count, MAX_CELLS);
    while (!*cell(r, r->header_cells - 1))
        r->header_cells--;
    for (int i = 0; i < nh_column_count(r->table); i++)
        if (r->cell_of[i] > r->cell_of[r->last_column])
            r->last_column = i;
}

static bool parse_row(reader *r, nh_row *row, nh_error *error)
{
    int cells = r->cell_count;
    while (cells > r->header_cells && cells <= MAX_CELLS && !*cell(r, cells - 1))
        cells--;
    if (cells != r->header_cells)
        return nh_error_set(error, "%d cells where the header has %d", cells, r->header_cells);
    const nh_column *columns = nh_schemas[r->table].columns;
    for (int i = 0; columns[i].name; i++) {
        const char *text = r->cell_of[i] >= 0 ? cell(r, r->cell_of[i]) : "";
        if (*text && !nh_csv_parse_cell(&columns[i], text, &r->numbers, &row->values[i], error))
            return false;
    }
    return nh_row_check(row, error);
}

/* Editors drop the final line end, and so does a kill. The row is whole if its last cell shows
 * it: a boolean, which does not parse when cut, or the same text as in the row before. */
static bool ends_whole(reader *r)
{
    nh_column_type type = nh_schemas[r->table].columns[r->last_column].type;
    const char *last = cell(r, r->cell_of[r->last_column]);
    return r->cell_count > r->cell_of[r->last_column] + 1 ||
           (*last && (type == NH_TYPE_BOOL || type == NH_TYPE_BIT ||
                      strcmp(last, nh_text_str(&r->previous_last_cell)) == 0));
}

static void report_cut(reader *r)
{
    r->sink->fault(r->sink->context, NH_CSV_CUT, r->line,
                   "the last row is cut short (if it is whole, end it with a line break)");
}

static void take_row(reader *r)
{
    nh_row row = {.table = r->table};
    nh_error error;
    bool parsed = parse_row(r, &row, &error);
    if (r->unterminated && !(parsed && ends_whole(r)))
        report_cut(r);
    else if (!parsed)
        r->sink->fault(r->sink->context, NH_CSV_BAD_ROW, r->line, error.message);
    else
        r->sink->row(r->sink->context, &row);
    nh_text_clear(&r->previous_last_cell);
    nh_text_add(&r->previous_last_cell, cell(r, r->cell_of[r->last_column]));
}

static void on_cell(void *bytes, size_t size, void *context)
{
    reader *r = context;
    if (r->cell_count < MAX_CELLS) {
        r->cell_at[r->cell_count] = r->cell_text.length;
        nh_text_append(&r->cell_text, bytes, size);
        /* A NUL would hide the rest of the cell, so make it a character that no number holds. */
        for (char *c = r->cell_text.data + r->cell_at[r->cell_count]; size--; c++)
            if (!*c)
                *c = '?';
        nh_text_append(&r->cell_text, "", 1);
    }
    r->cell_count += r->cell_count <= MAX_CELLS;
}

static void on_record(int terminator, void *context)
{
    reader *r = context;
    r->unterminated = terminator < 0;
    bool empty = true;
    for (int i = 0; empty && i < r->cell_count; i++)
        empty = !*cell(r, i);
    if (!empty && r->has_header)
        take_row(r);
    else if (!empty)
        try_header(r);
    r->cell_count = 0;
    nh_text_clear(&r->cell_text);
}

static size_t line_length(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == '\n' || (text[i] == '\r' && (i + 1 == size || text[i + 1] != '\n')))
            return i + 1;
    return size;
}

static int is_space(unsigned char c)
{
    return c == ' ';
}

static void read_with(reader *r, const char *csv, size_t size, unsigned char delimiter)
{
    csv_init(&r->parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&r->parser, delimiter);
    csv_set_space_func(&r->parser, is_space);
    r->numbers = (nh_csv_numbers){.comma_is_decimal = delimiter != ','};
    r->line = 0;
    while (size && (r->has_header || r->line <= MAX_LINES_ABOVE_HEADER)) {
        size_t length = line_length(csv, size);
        r->line++;
        if (csv_parse(&r->parser, csv, length, on_cell, on_record, r) != length) {
            if (r->has_header)
                r->sink->fault(r->sink->context, NH_CSV_BAD_ROW, r->line, "a quote is misplaced");
            csv_set_opts(&r->parser, 0);
            csv_fini(&r->parser, NULL, NULL, NULL); /* start afresh on the next line */
            csv_set_opts(&r->parser, CSV_STRICT | CSV_STRICT_FINI);
            r->cell_count = 0;
        }
        csv += length;
        size -= length;
    }
    if (csv_fini(&r->parser, on_cell, on_record, r) != 0 && r->has_header)
        report_cut(r);
    r->cell_count = 0;
    csv_free(&r->parser);
}

bool nh_csv_read(const char *csv, size_t size, const nh_csv_sink *sink, nh_error *error)
{
    reader r = {.sink = sink, .why_no_header = error, .best_match = 1};
    nh_error_set(error, "%s", size ? "no header of a known table" : "the file is empty");
    for (const char *delimiter = ",;\t|"; *delimiter && !r.has_header; delimiter++)
        read_with(&r, csv, size, (unsigned char)*delimiter);
    nh_text_free(&r.cell_text);
    nh_text_free(&r.previous_last_cell);
    return r.has_header;
}
