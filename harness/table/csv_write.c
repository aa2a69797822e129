#include "table/csv_write.h"

#include "base/memory.h"
#include "base/number.h"

#include <csv.h>
#include <inttypes.h>
#include <string.h>

#define ALL_COLUMNS (~0U)

void nh_csv_add_text(nh_text *csv, const char *text)
{
    NH_AUTO(nh_text) clean = {0};
    nh_text_add(&clean, "'");
    nh_text_add_clean(&clean, text);
    const char *cell = clean.data + 1;
    if (*cell && strchr(NH_CSV_FORMULA_STARTS, *cell))
        cell--;
    /* A semicolon is quoted too: some spreadsheets split on it, which could expose a formula. */
    if (strpbrk(cell, ",;\"")) {
        size_t capacity = 2 * clean.length + 2;
        NH_AUTO_FREE char *quoted = nh_calloc(capacity, 1);
        nh_text_append(csv, quoted, csv_write(quoted, capacity, cell, strlen(cell)));
    } else {
        nh_text_add(csv, cell);
    }
}

static void add_value(nh_text *csv, nh_column_type type, const nh_value *value)
{
    switch (type) {
    case NH_TYPE_INT:
    case NH_TYPE_BIT:
        nh_text_printf(csv, "%" PRId64, value->integer);
        break;
    case NH_TYPE_REAL:
        nh_text_add_real(csv, value->real);
        break;
    case NH_TYPE_BOOL:
        nh_text_add(csv, value->integer ? "true" : "false");
        break;
    case NH_TYPE_TEXT:
        nh_csv_add_text(csv, value->text);
        break;
    }
}

/* The header if `row` is NULL. The first column is never optional. */
static void add_line(nh_text *csv, const nh_table *table, const nh_row *row, unsigned wanted)
{
    const nh_column_def *columns = table->columns;
    for (int i = 0; columns[i].name; i++) {
        if (!(wanted >> i & 1))
            continue;
        nh_text_add(csv, i ? "," : "");
        if (!row)
            nh_text_add(csv, columns[i].name);
        else if (row->values[i].present)
            add_value(csv, columns[i].type, &row->values[i]);
    }
    nh_text_add(csv, "\n");
}

void nh_csv_add_header(nh_text *csv, const nh_table *table)
{
    add_line(csv, table, NULL, ALL_COLUMNS);
}

void nh_csv_add_row(nh_text *csv, const nh_row *row)
{
    add_line(csv, row->table, row, ALL_COLUMNS);
}

void nh_csv_add_table(nh_text *csv, const nh_table *table, const nh_rows *rows)
{
    const nh_column_def *columns = table->columns;
    unsigned wanted = 0;
    for (int i = 0; columns[i].name; i++) {
        bool used = !(columns[i].flags & NH_COLUMN_OPTIONAL);
        for (size_t r = 0; !used && r < rows->count; r++)
            used = rows->items[r].values[i].present;
        wanted |= (unsigned)used << i;
    }
    add_line(csv, table, NULL, wanted);
    for (size_t r = 0; r < rows->count; r++)
        add_line(csv, table, &rows->items[r], wanted);
}
