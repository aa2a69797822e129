#include "formats/nsys.h"

#include "base/memory.h"
#include "formats/nsight_csv.h"
#include "table/csv_name.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In nanoseconds, 104 days: a double still counts them exactly. */
#define MAX_TOTAL 0x1p53

enum { TIME, INSTANCES, RANGE_INSTANCES, PERCENT, NUMBER_COUNT };
static const char *const number_names[] = {"Total Time", "the count of instances", "NVTX Inst",
                                           "Time (%)"};

typedef struct {
    char *range;
    char *name;
    size_t line;
    size_t table; /* its header's line */
    nh_csv_number numbers[NUMBER_COUNT];
} raw_row;

typedef struct {
    nh_nsight_file file;
    size_t table; /* the line of the kernel table's header, or 0 within another report */
    bool other_report_announced;
    bool found;
    int header_cells;
    int range, name, average, cells[NUMBER_COUNT];
    int exponent; /* of the header's unit of time, or -1 */
    raw_row *rows;
    size_t count;
} reader;

static void map_columns(reader *r, const nh_csv_record *names, const char **repeated)
{
    r->range = nh_csv_find_column(names, "NVTX Range", repeated);
    bool ranged = r->range >= 0;
    r->name = nh_csv_find_column(names, ranged ? "Kernel Name" : "Name", repeated);
    r->average = NH_MAX(nh_csv_find_column(names, "Avg", repeated),
                        nh_csv_find_column(names, "Average", repeated));
    r->cells[TIME] = nh_csv_find_column(names, "Total Time", repeated);
    r->cells[INSTANCES] = nh_csv_find_column(names, ranged ? "Kern Inst" : "Instances", repeated);
    r->cells[RANGE_INSTANCES] = nh_csv_find_column(names, "NVTX Inst", repeated);
    r->cells[PERCENT] = nh_csv_find_column(names, "Time", repeated);
    r->header_cells = names->filled;
}

static bool take_header(void *context, const nh_csv_record *header)
{
    reader *r = context;
    NH_AUTO(nh_strings) cells = {0};
    r->exponent = -1;
    for (int i = 0; i < header->filled; i++) {
        nh_strings_add(&cells, header->cells[i]);
        const char *unit = nh_nsight_split_unit(cells.items[i]);
        if (nh_csv_same_name(cells.items[i], "Total Time"))
            r->exponent = nh_nsight_time_exponent(unit);
    }
    nh_csv_record names = {.cells = cells.items, .count = header->filled, .filled = header->filled};
    const char *repeated = NULL;
    map_columns(r, &names, &repeated);
    /* MPI calls have a Source, and the report by grid would count each kernel again. */
    bool ours = r->name >= 0 && r->cells[TIME] >= 0 && r->cells[INSTANCES] >= 0 &&
                nh_csv_find_column(&names, "Source", &repeated) < 0 &&
                nh_csv_find_column(&names, "GridXYZ", &repeated) < 0 && !r->other_report_announced;
    if (ours && repeated)
        nh_nsight_fail(&r->file, header->line, "the header repeats column %s", repeated);
    r->table = ours ? header->line : 0;
    r->found = r->found || ours;
    r->file.numbers.delimiter = header->delimiter;
    return ours;
}

/* Of any report: it has no number, and names a column that one of them has. A row of mere words
 * must not pass for it, since the rows below a foreign header are skipped. */
static bool is_header(const nh_csv_record *record)
{
    static const char *const words[] = {"time", "total", "duration", "start", "name"};
    int named = 0;
    for (int i = 0; i < record->filled; i++) {
        if (*record->cells[i] >= '0' && *record->cells[i] <= '9')
            return false;
        for (size_t w = 0; w < NH_COUNT(words); w++)
            named += strcasestr(record->cells[i], words[w]) != NULL;
    }
    return named && record->filled >= 5;
}

/* The graphical interface writes units in the cells: "5.819 ms", "48.3%". */
static bool parse_quantity(const reader *r, const char *cell, bool time, nh_csv_number *number)
{
    size_t length = strlen(cell);
    while (length && (cell[length - 1] < '0' || cell[length - 1] > '9'))
        length--;
    const char *unit = cell + length + strspn(cell + length, " ");
    int exponent = !time ? 0 : *unit ? nh_nsight_time_exponent(unit) : r->exponent;
    NH_AUTO(nh_text) digits = {0};
    nh_text_append(&digits, cell, length);
    return exponent >= 0 && nh_csv_number_parse(digits.data, exponent, time && !exponent, number);
}

static bool parse_numbers(reader *r, const nh_csv_record *record, nh_csv_number *numbers)
{
    for (int i = 0; i < NUMBER_COUNT; i++) {
        const char *cell = nh_csv_cell(record, r->cells[i]);
        bool needed = i == TIME || i == INSTANCES || (i == RANGE_INSTANCES && *cell);
        bool parsed = i == TIME || i == PERCENT ? parse_quantity(r, cell, i == TIME, &numbers[i])
                                                : nh_csv_number_parse(cell, 0, true, &numbers[i]);
        if (!parsed && needed)
            return nh_nsight_fail(&r->file, record->line,
                                  "%s is '%.60s'; expected a number with all its digits%s",
                                  number_names[i], cell,
                                  i == TIME ? ", and a unit of time there or in the header" : "");
        if (!parsed)
            numbers[i] = (nh_csv_number){0};
        nh_csv_numbers_observe(&r->file.numbers, &numbers[i], record->line);
    }
    /* Not used, but it always has decimals, and so shows the decimal mark. */
    nh_csv_number average;
    if (parse_quantity(r, nh_csv_cell(record, r->average), false, &average))
        nh_csv_numbers_observe(&r->file.numbers, &average, record->line);
    return true;
}

/* Whether a last row without its line end is whole. It ends in a name, which must close its
 * brackets. One without arguments must not be the start of another, or of one of NCCL's. */
static bool ends_whole(const reader *r, const nh_csv_record *record)
{
    const char *name = nh_csv_cell(record, r->name);
    if (r->name + 1 < r->header_cells || record->count > r->header_cells)
        return record->count > NH_MAX(r->name, NH_MAX(r->cells[TIME], r->cells[INSTANCES])) + 1;
    int depth = 0;
    for (const char *c = name; *c; c++)
        depth += (*c == '(' || *c == '<') - (*c == ')' || *c == '>');
    size_t length = strlen(name);
    if (!length || depth || name[length - 1] == ')')
        return length && !depth;
    bool begins_another = false;
    for (size_t i = 0; i < r->count; i++) {
        if (strcmp(r->rows[i].name, name) == 0)
            return true;
        begins_another |= strncmp(r->rows[i].name, name, length) == 0;
    }
    return !begins_another && strncmp(name, "nccl", NH_MIN(length, strlen("nccl"))) != 0;
}

static bool take_row(void *context, const nh_csv_record *record)
{
    reader *r = context;
    if (is_header(record)) {
        take_header(r, record);
        r->file.cut_line = record->unterminated ? record->line : r->file.cut_line;
        return !r->file.failed;
    }
    if (!r->table || !nh_nsight_row_is_usable(&r->file, record, r->header_cells, r->header_cells,
                                              !record->unterminated || ends_whole(r, record)))
        return !r->file.failed;
    raw_row row = {.line = record->line, .table = r->table};
    if (!*nh_csv_cell(record, r->name))
        return nh_nsight_fail(&r->file, record->line, "the kernel's name is empty");
    if (!parse_numbers(r, record, row.numbers))
        return false;
    const char *range = nh_csv_cell(record, r->range);
    row.range = r->range < 0 ? NULL : nh_strdup(range + (*range == ':'));
    row.name = nh_strdup(nh_csv_cell(record, r->name));
    *NH_APPEND(r->rows, r->count) = row;
    return true;
}

static void take_remark(void *context, const nh_line *line)
{
    reader *r = context;
    /* "Processing [x.sqlite] with [/opt/nsys/reports/cuda_api_sum.py]..." */
    const char *report = strstr(line->text, "] with [");
    if (report) {
        const char *slash = strrchr(report, '/');
        r->other_report_announced = !strstr(slash ? slash : report, "kern");
    }
    /* A row cut within the name of its range looks like a remark. */
    if (!line->terminated && r->table && r->range >= 0)
        r->file.cut_line = (size_t)line->number;
}

static bool settle(reader *r, const raw_row *row, double *values, double *totals)
{
    for (int i = 0; i < NUMBER_COUNT; i++) {
        if (!nh_nsight_value(&r->file, &row->numbers[i], row->line, number_names[i], &values[i]))
            return false;
        totals[i] += values[i];
        if (values[i] < 0 ||
            (row->numbers[i].whole && i != TIME && values[i] != floor(values[i])) ||
            (i == INSTANCES && values[i] == 0))
            return nh_nsight_fail(&r->file, row->line, "%s cannot be %g", number_names[i],
                                  values[i]);
        if (totals[i] > MAX_TOTAL)
            return nh_nsight_fail(&r->file, row->line, "%s adds up to more than the limit of 2^53",
                                  number_names[i]);
    }
    return true;
}

/* Hands every row's strings to the export, even after a failure. */
static bool settle_rows(reader *r, nh_nsys_export *export)
{
    NH_AUTO_FREE nh_nsys_row *rows = nh_calloc(r->count, sizeof(*rows));
    double totals[NUMBER_COUNT] = {0};
    double listed_ns = 0;
    double implied_ns = 0;
    for (size_t i = 0; i < r->count; i++) {
        const raw_row *row = &r->rows[i];
        double values[NUMBER_COUNT];
        rows[i] = (nh_nsys_row){.range = row->range, .kernel.name = row->name};
        if (r->file.failed || !settle(r, row, values, totals))
            continue;
        rows[i].kernel.time_ns = (int64_t)(values[TIME] + 0.5);
        rows[i].kernel.instances = (int64_t)values[INSTANCES];
        rows[i].kernel.range_instances = (int64_t)values[RANGE_INSTANCES];
        /* Some releases round a percentage down to a whole number. */
        listed_ns += values[TIME];
        if (values[PERCENT] >= 1)
            implied_ns = NH_MAX(implied_ns, 100 * values[TIME] / (values[PERCENT] + 1));
        if (i + 1 == r->count || r->rows[i + 1].table != row->table) {
            export->rows_missing = export->rows_missing || listed_ns < implied_ns;
            listed_ns = implied_ns = 0;
        }
    }
    nh_nsys_group_rows(export, rows, r->count);
    return !r->file.failed;
}

bool nh_nsys_read(const char *path, nh_nsys_export *export, nh_error *error)
{
    *export = (nh_nsys_export){0};
    reader r = {.file = {.error = error}};
    r.file.failed = !nh_nsight_scan(
        &r.file, path,
        (nh_csv_handler){
            .header = take_header, .row = take_row, .remark = take_remark, .columns = true});
    bool ok = settle_rows(&r, export);
    free(r.rows);
    export->name = r.file.name;
    export->cut_line = r.file.cut_line;
    if (ok && !r.found)
        return nh_error_set(error,
                            "%s: no kernel table; export one with `nsys stats --format csv "
                            "--report cuda_gpu_kern_sum,nvtx_kern_sum`",
                            r.file.name);
    return ok && (r.count || r.file.cut_line ||
                  nh_error_set(error, "%s: no kernel follows the header", r.file.name));
}
