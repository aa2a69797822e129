#include "table/case_rows.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

nh_case_rows *nh_case_rows_for(nh_case_rows_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->cases[i].name, name) == 0)
            return &list->cases[i];
    nh_case_rows *case_rows = NH_APPEND(list->cases, list->count);
    case_rows->name = nh_strdup(name);
    return case_rows;
}

void nh_text_add_row_key(nh_text *text, const nh_row *row)
{
    nh_text_printf(text, "%s row", row->table->def.name);
    const char *separator = " (";
    const nh_column_def *column = row->table->columns;
    for (const nh_value *value = row->values; column->name; column++, value++) {
        if (!(column->flags & NH_COLUMN_KEY) || !value->present ||
            strcmp(column->name, "case") == 0)
            continue;
        nh_text_printf(text, "%s%s=", separator, column->name);
        if (column->type == NH_TYPE_TEXT)
            nh_text_add(text, value->text);
        else
            nh_text_printf(text, "%" PRId64, value->integer);
        separator = ", ";
    }
    nh_text_add(text, ")");
}

void nh_case_rows_add_gap(nh_case_rows *case_rows, const char *what, const nh_rank_set *ranks)
{
    if (!ranks->count)
        return;
    NH_AUTO(nh_text) names = {0};
    nh_text_add_ranks(&names, ranks);
    nh_strings_printf(&case_rows->gaps, "%s on %s", what, names.data);
    nh_rank_set_add_all(&case_rows->gap_ranks, ranks);
}

static void add_row_gap(nh_case_rows *case_rows, const char *adjective, const nh_row *row,
                        const nh_rank_set *ranks)
{
    if (!ranks->count)
        return;
    NH_AUTO(nh_text) what = {0};
    nh_text_printf(&what, "%s ", adjective);
    nh_text_add_row_key(&what, row);
    if (row->table->per_rank)
        nh_case_rows_add_gap(case_rows, what.data, ranks);
    else
        nh_strings_add(&case_rows->gaps, what.data);
}

void nh_case_rows_check_merged(nh_case_rows *case_rows, const nh_merged_row *merged, int rank_count,
                               bool need_all)
{
    if (nh_merged_row_is_whole(merged, rank_count))
        return;
    NH_AUTO(nh_rank_set) missing = {0};
    if (need_all && merged->row.table->per_rank &&
        !(merged->row.table->def.flags & NH_TABLE_SPARSE))
        nh_rank_set_add_missing(&missing, &merged->seen, rank_count);
    add_row_gap(case_rows, "missing", &merged->row, &missing);
    add_row_gap(case_rows, "duplicate", &merged->row, &merged->repeated);
}

void nh_case_rows_free(nh_case_rows_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->cases[i].name);
        free(list->cases[i].merged_rows);
        nh_strings_free(&list->cases[i].gaps);
        nh_rank_set_free(&list->cases[i].gap_ranks);
    }
    free(list->cases);
    *list = (nh_case_rows_list){0};
}
