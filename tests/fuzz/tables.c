/* The target for the CSV scanner, reader and writer, and for the row index behind them. */
#include "fuzz.h"

#include "base/memory.h"
#include "table/csv_read.h"
#include "table/csv_write.h"
#include "table/row_index.h"

#include <stdlib.h>
#include <string.h>

/* A merged row has room for every rank up to its highest. */
#define RANKS_FOR_THE_ROW_INDEX 4096

static void take_row(void *rows, const nh_row *row)
{
    nh_rows_add(rows, row);
}

static void take_fault(void *rows __attribute__((unused)),
                       nh_csv_fault fault __attribute__((unused)), size_t line, const char *cause)
{
    CHECK(line > 0 && *cause);
}

static nh_rows read_rows(const nh_text *csv)
{
    nh_rows rows = {0};
    nh_error error = {""};
    nh_csv_sink sink = {.row = take_row, .fault = take_fault, .context = &rows};
    CHECK(nh_csv_read(csv->data, csv->length, &sink, &error) || (*error.message && !rows.count));
    return rows;
}

static bool same_row(const nh_row *a, const nh_row *b)
{
    const nh_column_def *columns = a->table->columns;
    bool same = a->table == b->table;
    for (int i = 0; same && columns[i].name; i++) {
        const nh_value *x = &a->values[i];
        const nh_value *y = &b->values[i];
        same = x->present == y->present &&
               (!x->present || (columns[i].type == NH_TYPE_TEXT   ? strcmp(x->text, y->text) == 0
                                : columns[i].type == NH_TYPE_REAL ? x->real == y->real
                                                                  : x->integer == y->integer));
    }
    return same;
}

/* A row reaches rank 0 packed, and `reduce` as CSV. Both must get the same. */
static void check_both_routes(const nh_row *row)
{
    nh_text packed = {0};
    nh_text csv = {0};
    nh_row unpacked;
    nh_error error;
    nh_row_pack(row, &packed);
    CHECK(nh_row_unpack(NULL, packed.data, packed.length, &unpacked));
    nh_csv_add_header(&csv, row->table);
    nh_csv_add_row(&csv, row);
    nh_rows back = read_rows(&csv);
    CHECK(back.count == nh_row_check(&unpacked, &error));
    CHECK(!back.count || same_row(&back.items[0], &unpacked));
    nh_rows_free(&back);
    nh_text_free(&csv);
    nh_text_free(&packed);
}

static void check_as_text(const char *text)
{
    nh_row row = {.table = nh_built_in("contracts")};
    nh_row_set_int(&row, "rank", 0);
    nh_row_set_text(&row, "name", text);
    nh_row_set_int(&row, "correct", true);
    nh_row_set_text(&row, "detail", text);
    check_both_routes(&row);
}

static bool same_ranks(const nh_rank_set *a, const nh_rank_set *b)
{
    return a->count == b->count &&
           (!a->count || (a->word_count == b->word_count &&
                          memcmp(a->words, b->words, a->word_count * sizeof(uint64_t)) == 0));
}

static void check_same_merged(const nh_merged_row *a, const nh_merged_row *b)
{
    CHECK(a && b && same_ranks(&a->seen, &b->seen) && same_ranks(&a->wrong, &b->wrong));
    CHECK(same_ranks(&a->repeated, &b->repeated) && a->each_count == b->each_count);
    if (a->repeated.count)
        return; /* the case cannot pass, whichever of a rank's rows speaks */
    CHECK(same_row(&a->row, &b->row));
    CHECK(!a->each_count || memcmp(a->each, b->each, a->each_count * sizeof(double)) == 0);
}

static bool fits_row_index(const nh_row *row)
{
    return nh_row_int(row, "rank") < RANKS_FOR_THE_ROW_INDEX;
}

static void check_any_order(const nh_rows *rows)
{
    nh_row_index forwards = {0};
    nh_row_index shuffled = {0};
    size_t *order = nh_calloc(rows->count, sizeof(size_t));
    unsigned short state[3] = {(unsigned short)rows->count};
    for (size_t i = 0; i < rows->count; i++) {
        size_t other = (size_t)nrand48(state) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < rows->count; i++) {
        if (fits_row_index(&rows->items[i]))
            nh_row_index_add(&forwards, &rows->items[i]);
        if (fits_row_index(&rows->items[order[i]]))
            nh_row_index_add(&shuffled, &rows->items[order[i]]);
    }
    for (size_t i = 0; i < rows->count; i++)
        if (fits_row_index(&rows->items[i]))
            check_same_merged(nh_row_index_find(&forwards, &rows->items[i]),
                              nh_row_index_find(&shuffled, &rows->items[i]));
    free(order);
    nh_row_index_free(&forwards);
    nh_row_index_free(&shuffled);
}

void fuzz_csv(const nh_text *input)
{
    nh_row unpacked;
    nh_row_unpack(NULL, input->data, input->length, &unpacked);
    check_as_text(input->data);
    nh_rows rows = read_rows(input);
    for (size_t i = 0; i < rows.count; i++)
        check_both_routes(&rows.items[i]);
    check_any_order(&rows);
    nh_rows_free(&rows);
}
