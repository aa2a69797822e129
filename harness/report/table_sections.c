#include "report/sections.h"

#include "base/memory.h"
#include "base/number.h"
#include "reduce/summary_tables.h"
#include "report/wording.h"

#include <inttypes.h>
#include <string.h>

/* One sample has a CV of zero, and shows nothing about stability. */
static bool is_stable(const nh_row *row)
{
    bool stable = true;
    for (int i = 0; i < row->table->column_count; i++) {
        nh_operation_kind kind = row->table->steps[i].kind;
        stable &= (kind != NH_COUNT_OF || row->values[i].integer > 1) &&
                  (kind != NH_CV || row->values[i].real <= NH_STABLE_CV_PERCENT);
    }
    return stable;
}

static void add_real(nh_text *text, const char *format, double value)
{
    if (strncmp(format, "0.", 2) != 0) {
        nh_text_printf(text, "%.6g", value);
        return;
    }
    size_t decimals = NH_MIN(strspn(format + 2, "0"), 9);
    const char *suffix = format + 2 + decimals;
    double divisor = 1;
    bool divides = *suffix == '/' && nh_parse_real(suffix + 1, &divisor) && divisor > 0;
    nh_text_printf(text, "%.*f%s", (int)decimals, divides ? value / divisor : value,
                   divides ? "" : suffix);
}

static void add_cell(nh_text *text, const nh_rows *rows, const nh_row *row, int at)
{
    const nh_column_def *column = &row->table->columns[at];
    const nh_value *value = &row->values[at];
    const char *format = column->format ? column->format : "";
    const char *condition = strstr(format, " if ");
    const char *slash = strchr(format, '/');
    bool is_ratio = row->table->steps[at].kind >= NH_RATIO;
    const nh_row *reference = is_ratio ? nh_reference_row(rows, row, at) : NULL;
    if (is_ratio && (!reference || reference == row))
        nh_text_add(text, "-");
    else if (is_ratio && !(is_stable(row) && is_stable(reference)))
        nh_text_add(text, "unstable");
    else if (column->blank &&
             (!value->present || (column->type == NH_TYPE_REAL && value->real == 0)))
        nh_text_add(text, column->blank);
    else if (condition && nh_row_int(row, condition + strlen(" if ")))
        nh_text_append(text, format, (size_t)(condition - format));
    else if (column->type == NH_TYPE_TEXT)
        nh_text_add(text, nh_value_text(value));
    else if (column->type == NH_TYPE_REAL)
        add_real(text, format, value->real);
    else if (slash && value->integer)
        nh_text_append(text, format, (size_t)(slash - format));
    else if (slash)
        nh_text_add(text, slash + 1);
    else if (strcmp(format, "size") == 0)
        nh_text_add_size(text, value->integer);
    else
        nh_text_printf(text, "%" PRId64, value->integer);
}

static nh_strings *begin(const nh_summary *summary, const nh_table *table, bool launches,
                         nh_document *document)
{
    char align[NH_MAX_COLUMNS + 2] = "l";
    size_t count = launches;
    const char *caveat = "";
    for (int i = 0; i < table->column_count; i++) {
        const nh_column_def *column = &table->columns[i];
        if (column->heading)
            align[count++] = column->type <= NH_TYPE_REAL ? 'r' : 'l';
        if (table->steps[i].kind == NH_MIB_OF && strcmp(summary->backend, "sim") == 0)
            caveat = " (simulated)";
    }
    nh_document_add(document, NH_BLOCK_HEADING, "%s%s", table->def.title,
                    table->def.flags & NH_TABLE_TIMED ? nh_summary_caveat(summary) : caveat);
    nh_strings *cells = nh_document_table(document, align, launches ? "launch" : "");
    for (int i = 0; i < table->column_count; i++)
        if (table->columns[i].heading)
            nh_strings_add(cells, table->columns[i].heading);
    return cells;
}

static void add_table(const nh_summary *summary, const nh_table *table, nh_document *document)
{
    const nh_rows *rows = &summary->tables[table->index];
    /* Rows without a launch sort first. */
    bool launches = !(table->def.flags & NH_TABLE_IN_CASE_ORDER) &&
                    nh_row_has(&rows->items[rows->count - 1], "launch");
    nh_strings *cells = NULL;
    NH_AUTO(nh_text) text = {0};
    for (const nh_row *row = rows->items; row < rows->items + rows->count; row++) {
        if (!nh_row_matches(row, table->def.shown_where))
            continue;
        cells = cells ? cells : begin(summary, table, launches, document);
        if (launches)
            nh_strings_add(cells, nh_row_text(row, "launch"));
        for (int i = 0; i < table->column_count; i++) {
            if (!table->columns[i].heading)
                continue;
            nh_text_clear(&text);
            add_cell(&text, rows, row, i);
            nh_strings_add(cells, nh_text_str(&text));
        }
    }
    if (cells && table->def.note)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "%s", table->def.note);
}

void nh_sections_declared(const nh_summary *summary, unsigned place, nh_document *document)
{
    const nh_table *table;
    for (size_t i = 0; (table = nh_table_at(summary->table_set, i)); i++)
        if (table->def.title && summary->tables[i].count &&
            (table->def.flags & (NH_TABLE_FINDING | NH_TABLE_LONG)) == place)
            add_table(summary, table, document);
}
