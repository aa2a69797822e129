#include "formats/ncu.h"

#include "base/memory.h"
#include "formats/ncu_metrics.h"
#include "table/csv_name.h"

#include <stdlib.h>
#include <string.h>

/* A wanted column of the wide form. */
typedef struct {
    int cell;
    nh_ncu_target target;
    char *unit;
} column;

typedef struct {
    nh_nsight_file file;
    nh_ncu_export *export;
    int header_cells; /* 0 until the header is found */
    int id, kernel, grid, block;
    int metric, unit, value, rule; /* of the long form */
    column *columns;
    size_t column_count;
    int *launch_of;  /* by ID: an index plus one */
    nh_text remarks; /* the profiler's first error */
} reader;

static void map_wide_columns(reader *r, const nh_csv_record *header)
{
    for (int cell = 0; cell < header->filled; cell++) {
        NH_AUTO_FREE char *name = nh_strdup(header->cells[cell]);
        const char *unit = nh_nsight_split_unit(name);
        nh_ncu_target target;
        if (nh_ncu_find_target(&r->file, r->export, header->line, name, unit, &target))
            *NH_APPEND(r->columns, r->column_count) = (column){cell, target, nh_strdup(unit)};
    }
}

static bool take_header(void *context, const nh_csv_record *header)
{
    reader *r = context;
    const char *repeated = NULL;
    r->id = nh_csv_find_column(header, "ID", &repeated);
    r->kernel = nh_csv_find_column(header, "Kernel Name", &repeated);
    if (r->id < 0 || r->kernel < 0)
        return false;
    r->grid = nh_csv_find_column(header, "Grid Size", &repeated);
    r->block = nh_csv_find_column(header, "Block Size", &repeated);
    r->metric = nh_csv_find_column(header, "Metric Name", &repeated);
    r->unit = nh_csv_find_column(header, "Metric Unit", &repeated);
    r->value = nh_csv_find_column(header, "Metric Value", &repeated);
    r->rule = nh_csv_find_column(header, "Rule Name", &repeated);
    r->header_cells = header->filled;
    r->file.numbers.delimiter = header->delimiter;
    if (repeated)
        nh_nsight_fail(&r->file, header->line, "the header repeats column %s", repeated);
    else if ((r->metric < 0) != (r->value < 0))
        nh_nsight_fail(&r->file, header->line, "the header lacks column Metric %s",
                       r->metric < 0 ? "Name" : "Value");
    else if (r->metric < 0)
        map_wide_columns(r, header);
    return true;
}

static char *copy_cell(const nh_csv_record *row, int index)
{
    return *nh_csv_cell(row, index) ? nh_strdup(nh_csv_cell(row, index)) : NULL;
}

static bool parse_id(reader *r, const nh_csv_record *row, int *id)
{
    const char *cell = nh_csv_cell(row, r->id);
    nh_csv_number number;
    double value = -1;
    if (nh_csv_number_parse(cell, 0, true, &number) &&
        !nh_nsight_value(&r->file, &number, row->line, "ID", &value))
        return false;
    if (value < 0 || value >= NH_NCU_MAX_LAUNCHES || value != (int)value)
        return nh_nsight_fail(&r->file, row->line,
                              "ID is '%.60s'; expected a whole number below the limit of %d", cell,
                              NH_NCU_MAX_LAUNCHES);
    *id = (int)value;
    return true;
}

static nh_ncu_launch *launch_of(reader *r, const nh_csv_record *row)
{
    nh_ncu_export *export = r->export;
    const char *kernel = nh_csv_cell(row, r->kernel);
    int id = 0;
    if (!parse_id(r, row, &id) ||
        (!*kernel && !nh_nsight_fail(&r->file, row->line, "Kernel Name is empty")))
        return NULL;
    if (r->launch_of[id]) {
        nh_ncu_launch *known = &export->launches[r->launch_of[id] - 1];
        if (r->metric >= 0 && strcmp(known->kernel, kernel) == 0)
            return known;
        nh_nsight_fail(&r->file, row->line, "a second launch has ID %d; keep one export to a file",
                       id);
        return NULL;
    }
    nh_ncu_launch *launch = NH_APPEND(export->launches, export->count);
    *launch = (nh_ncu_launch){.id = id,
                              .kernel = nh_strdup(kernel),
                              .grid = copy_cell(row, r->grid),
                              .block = copy_cell(row, r->block)};
    r->launch_of[id] = (int)export->count;
    return launch;
}

static void take_wide_row(reader *r, const nh_csv_record *row)
{
    int last = NH_MAX(NH_MAX(r->id, r->kernel), NH_MAX(r->grid, r->block));
    last = r->column_count ? NH_MAX(last, r->columns[r->column_count - 1].cell) : last;
    if (!nh_nsight_row_is_usable(&r->file, row, r->header_cells, r->header_cells,
                                 row->count > last + 1))
        return;
    bool units = !*nh_csv_cell(row, r->id) && !*nh_csv_cell(row, r->kernel);
    nh_ncu_launch *launch = units ? NULL : launch_of(r, row);
    for (column *c = r->columns; c != r->columns + r->column_count && !r->file.failed; c++) {
        if (launch) {
            nh_ncu_store(&r->file, launch, &c->target, row->line, c->unit, row->cells[c->cell]);
        } else if (*row->cells[c->cell]) {
            free(c->unit);
            c->unit = nh_strdup(row->cells[c->cell]);
        }
    }
}

static void take_long_row(reader *r, const nh_csv_record *row)
{
    const char *name = nh_csv_cell(row, r->metric);
    const char *unit = nh_csv_cell(row, r->unit);
    int last = NH_MAX(NH_MAX(r->id, r->kernel), NH_MAX(r->metric, NH_MAX(r->unit, r->value)));
    if (!nh_nsight_row_is_usable(&r->file, row, last + 1, r->header_cells, row->count > last + 1))
        return;
    nh_ncu_launch *launch = launch_of(r, row);
    nh_ncu_target target;
    if (!launch || !nh_ncu_find_target(&r->file, r->export, row->line, name, unit, &target))
        return;
    /* A metric's row names no rule, so this is the rest of "21,058,944" without its quotes. */
    const char *rule = nh_csv_cell(row, r->rule);
    if (*rule >= '0' && *rule <= '9')
        nh_nsight_fail(&r->file, row->line, "the value of %s runs into the next cell", name);
    else
        nh_ncu_store(&r->file, launch, &target, row->line, unit, nh_csv_cell(row, r->value));
}

static bool take_row(void *context, const nh_csv_record *row)
{
    reader *r = context;
    if (r->metric < 0)
        take_wide_row(r, row);
    else
        take_long_row(r, row);
    return !r->file.failed;
}

static void take_remark(void *context, const nh_line *line)
{
    reader *r = context;
    bool telling = strncmp(line->text, "==ERROR==", strlen("==ERROR==")) == 0 ||
                   strstr(line->text, "No kernels were profiled");
    if (telling && !r->remarks.length)
        nh_text_add_clean(&r->remarks, line->text);
}

static bool explain_emptiness(const reader *r, nh_error *error)
{
    if (r->file.cut_line)
        return nh_error_set(error, "%s:%zu: no launch is complete: %s", r->file.name,
                            r->file.cut_line, NH_CSV_CUT_CAUSE);
    return nh_error_set(error, "%s: %s%s%s", r->file.name,
                        r->header_cells ? "no launch follows the header"
                                        : "no header with the columns ID and Kernel Name, as "
                                          "`ncu --csv` writes",
                        r->remarks.length ? ". The profiler said: " : "", nh_text_str(&r->remarks));
}

bool nh_ncu_read(const char *path, nh_ncu_export *export, nh_error *error)
{
    *export = (nh_ncu_export){0};
    reader r = {.file = {.error = error},
                .export = export,
                .launch_of = nh_calloc(NH_NCU_MAX_LAUNCHES, sizeof(int))};
    bool ok = nh_nsight_scan(
        &r.file, path,
        (nh_csv_handler){.header = take_header, .row = take_row, .remark = take_remark});
    ok = ok && (export->count || explain_emptiness(&r, error));
    for (size_t i = 0; ok && i < export->count; i++)
        ok = nh_ncu_settle(&r.file, &export->launches[i]);
    export->name = r.file.name;
    export->cut_line = r.file.cut_line;
    for (size_t i = 0; i < r.column_count; i++)
        free(r.columns[i].unit);
    free(r.columns);
    free(r.launch_of);
    nh_text_free(&r.remarks);
    return ok;
}

void nh_ncu_free(nh_ncu_export *export)
{
    for (size_t i = 0; i < export->count; i++) {
        free(export->launches[i].kernel);
        free(export->launches[i].grid);
        free(export->launches[i].block);
        free(export->launches[i].stalls);
    }
    free(export->launches);
    nh_strings_free(&export->stall_reasons);
    *export = (nh_ncu_export){0};
}
