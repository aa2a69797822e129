#include "table/row.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/rank_set.h"
#include "table/launch.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void set(nh_row *row, const char *column, nh_value value)
{
    int index = nh_column_find(row->table, column);
    if (index >= 0)
        row->values[index] = value;
}

static nh_value get(const nh_row *row, const char *column)
{
    int index = nh_column_find(row->table, column);
    return index >= 0 && row->values[index].present ? row->values[index] : (nh_value){0};
}

void nh_row_set_int(nh_row *row, const char *column, int64_t value)
{
    set(row, column, (nh_value){.present = true, .integer = value});
}

void nh_row_set_real(nh_row *row, const char *column, double value)
{
    set(row, column, (nh_value){.present = true, .real = value});
}

void nh_row_set_text(nh_row *row, const char *column, const char *value)
{
    set(row, column, (nh_value){.present = value && *value, .text = value});
}

bool nh_row_has(const nh_row *row, const char *column)
{
    return get(row, column).present;
}

int64_t nh_row_int(const nh_row *row, const char *column)
{
    return get(row, column).integer;
}

double nh_row_real(const nh_row *row, const char *column)
{
    return get(row, column).real;
}

const char *nh_row_text(const nh_row *row, const char *column)
{
    nh_value value = get(row, column);
    return value.present ? value.text : "";
}

bool nh_row_check(const nh_row *row, nh_error *error)
{
    const nh_column_def *column = row->table->columns;
    for (const nh_value *value = row->values; column->name; column++, value++) {
        if (!value->present) {
            if (!(column->flags & (NH_COLUMN_OPTIONAL | NH_COLUMN_BLANK)))
                return nh_error_set(error, "%s is empty", column->name);
        } else if (column->type == NH_TYPE_REAL && !(value->real >= 0 && value->real < 1e18)) {
            return nh_error_set(error, "%s is %g, which is no measurement", column->name,
                                value->real);
        } else if ((column->flags & (NH_COLUMN_SUM | NH_COLUMN_TRISTATE)) == NH_COLUMN_SUM &&
                   (value->integer < 0 || value->integer > INT64_MAX / NH_MAX_RANKS)) {
            return nh_error_set(error, "%s is %" PRId64 ", which is no count", column->name,
                                value->integer);
        } else if (column->flags & NH_COLUMN_TRISTATE &&
                   (value->integer < -1 || value->integer > 1)) {
            return nh_error_set(error, "%s is %" PRId64 ", not -1, 0 or 1", column->name,
                                value->integer);
        }
    }
    int64_t rank = row->table->per_rank ? row->values[0].integer : 0;
    if (rank < 0 || rank >= NH_MAX_RANKS)
        return nh_error_set(error, "rank %" PRId64 " is outside 0 to %d", rank, NH_MAX_RANKS - 1);
    return true;
}

int nh_row_order(const nh_row *a, const nh_row *b, unsigned keys)
{
    int order = NH_COMPARE(a->table->index, b->table->index);
    const nh_column_def *columns = a->table->columns;
    for (int i = 0; !order && columns[i].name; i++) {
        if (keys >> i & 1)
            order = columns[i].type == NH_TYPE_TEXT
                        ? strcmp(nh_value_text(&a->values[i]), nh_value_text(&b->values[i]))
                        : NH_COMPARE(a->values[i].integer, b->values[i].integer);
    }
    return order;
}

bool nh_row_is_correct(const nh_row *row)
{
    for (unsigned left = row->table->verdicts; left; left &= left - 1)
        if (row->values[__builtin_ctz(left)].present && !row->values[__builtin_ctz(left)].integer)
            return false;
    return true;
}

static bool has_value(const nh_row *row, const char *column, const char *wanted)
{
    int index = nh_column_find(row->table, column);
    int64_t number;
    if (index == row->table->case_name)
        return nh_is_launch_of(nh_row_text(row, column), wanted);
    if (row->table->texts >> index & 1)
        return strcmp(nh_row_text(row, column), wanted) == 0;
    return nh_parse_int(wanted, &number) && number == nh_row_int(row, column);
}

bool nh_row_matches(const nh_row *row, const char *conditions)
{
    NH_AUTO_FREE char *copy = nh_strdup(conditions ? conditions : "");
    bool matches = true;
    for (char *rest = conditions ? copy : NULL; matches && rest;) {
        char *value = strsep(&rest, ",");
        char *column = strsep(&value, "=");
        char *negation = strchr(column, '!');
        if (negation)
            *negation = '\0';
        matches = value && has_value(row, column, value) == !negation;
    }
    return matches;
}

static bool holds_text(const nh_row *row, int index)
{
    return row->values[index].present && row->table->columns[index].type == NH_TYPE_TEXT;
}

nh_row nh_row_carry_over(const nh_table *table, const nh_row *from)
{
    nh_row row = {.table = table};
    for (int i = 0; i < table->column_count; i++) {
        int source = nh_column_find(from->table, table->columns[i].name);
        if (source >= 0)
            row.values[i] = from->values[source];
    }
    return row;
}

nh_row nh_row_copy(const nh_row *row)
{
    nh_row copy = *row;
    for (int i = 0; i < NH_MAX_COLUMNS; i++)
        if (holds_text(row, i))
            copy.values[i].text = nh_strdup(row->values[i].text);
    return copy;
}

void nh_row_free(nh_row *copy)
{
    for (int i = 0; i < NH_MAX_COLUMNS; i++)
        if (holds_text(copy, i))
            free((char *)copy->values[i].text);
    *copy = (nh_row){0};
}

void nh_row_pack(const nh_row *row, nh_text *bytes)
{
    nh_text_append(bytes, &(char){(char)row->table->index}, 1);
    for (int i = 0; i < NH_MAX_COLUMNS; i++) {
        if (!row->values[i].present)
            continue;
        nh_text_append(bytes, &(char){(char)i}, 1);
        if (holds_text(row, i)) {
            nh_text_add_clean(bytes, row->values[i].text);
            nh_text_append(bytes, "", 1);
        } else {
            nh_text_append(bytes, &row->values[i].integer, sizeof(int64_t));
        }
    }
}

bool nh_row_unpack(const nh_table_set *tables, const char *bytes, size_t size, nh_row *row)
{
    *row = (nh_row){.table = size ? nh_table_at(tables, (unsigned char)bytes[0]) : NULL};
    if (!row->table)
        return false;
    int column_count = row->table->column_count;
    for (size_t at = 1; at < size;) {
        int index = (unsigned char)bytes[at++];
        if (index >= column_count)
            return false;
        nh_value *value = &row->values[index];
        value->present = true;
        bool is_text = holds_text(row, index);
        size_t length = is_text ? strnlen(bytes + at, size - at) + 1 : sizeof(int64_t);
        if (length > size - at)
            return false;
        if (is_text)
            *value = (nh_value){.present = length > 1, .text = bytes + at};
        else
            memcpy(&value->integer, bytes + at, length);
        at += length;
    }
    return true;
}

void nh_rows_add(nh_rows *rows, const nh_row *row)
{
    *NH_APPEND(rows->items, rows->count) = nh_row_copy(row);
}

void nh_rows_free(nh_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        nh_row_free(&rows->items[i]);
    free(rows->items);
    *rows = (nh_rows){0};
}
