#include "base/memory.h"
#include "run/context/context.h"
#include "table/row.h"

static int kind_of(nh_column_type type)
{
    return type == NH_TYPE_TEXT ? 't' : type == NH_TYPE_REAL ? 'r' : 'i';
}

static nh_status set_field(nh_case *c, nh_row *row, const nh_field *field)
{
    int index = nh_column_find(row->table, field->column);
    NH_ASSERT(c, index >= 0 && kind_of(row->table->columns[index].type) == field->kind,
              "nh_record: table %s has no column %s of that type", row->table->def.name,
              field->column);
    nh_column_type type = row->table->columns[index].type;
    if (type == NH_TYPE_TEXT)
        nh_row_set_text(row, field->column, field->text);
    else if (type == NH_TYPE_REAL)
        nh_row_set_real(row, field->column, field->real);
    else
        nh_row_set_int(row, field->column,
                       type == NH_TYPE_INT ? field->integer : field->integer != 0);
    return NH_OK;
}

nh_status nh_record(nh_case *c, const char *table, const nh_field *fields, size_t count)
{
    nh_row row = {.table = nh_table_find(&c->job->tables, table)};
    NH_ASSERT(c, row.table && row.table != nh_built_in("cases") && row.table->per_rank,
              "nh_record: a case cannot write to a table '%s'", table);
    for (size_t i = 0; i < count; i++)
        NH_TRY(set_field(c, &row, &fields[i]));
    const nh_run_options *options = &c->job->options;
    nh_row_set_int(&row, "rank", nh_rank(c));
    nh_row_set_text(&row, "case", c->item->name);
    nh_row_set_int(&row, "meaningful", !options->sim && !options->share_gpu);
    nh_row_set_text(&row, "backend", nh_run_backend(options));

    NH_AUTO(nh_text) packed = {0};
    nh_error error;
    nh_row_pack(&row, &packed);
    nh_row_unpack(&c->job->tables, packed.data, packed.length,
                  &row); /* as the supervisor will see it */
    bool valid = nh_row_check(&row, &error);
    if (valid)
        nh_context_send(c, NH_MSG_ROW, NULL, 0, packed.data, packed.length);
    NH_ASSERT(c, valid, "nh_record: in table %s, %s", table, error.message);
    return NH_OK;
}
