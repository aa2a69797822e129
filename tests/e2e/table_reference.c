/* Prints docs/tables.md from the schemas. */
#include "table/schema.h"

#include <stdio.h>

int main(void)
{
    static const char *const types[] = {[NH_TYPE_INT] = "integer",
                                        [NH_TYPE_REAL] = "number",
                                        [NH_TYPE_BOOL] = "true or false",
                                        [NH_TYPE_BIT] = "1 or 0",
                                        [NH_TYPE_TEXT] = "text"};
    puts("# Tables\n\nThe columns of every CSV file in a [run directory](formats.md). Bold "
         "columns, with the rank, identify a row.\n"
         "A reader must allow for optional columns being absent, and for new ones at the end.\n\n"
         "To regenerate this page from `harness/table/schema.c`, run `build/tests/table_reference "
         "> docs/tables.md`.");
    for (nh_table table = 0; table < NH_TABLE_COUNT; table++) {
        const nh_schema *schema = nh_schemas[table];
        printf("\n## `%s%s.csv`\n\n%s\n\n| Column | Type | Meaning |\n|---|---|---|\n",
               table < NH_RANK_TABLE_COUNT ? "raw/rank<N>_" : "", schema->name, schema->help);
        for (const nh_column *column = schema->columns; column->name; column++) {
            const char *mark = column->flags & NH_COLUMN_KEY ? "**" : "";
            printf("| %s`%s`%s | %s%s | %s", mark, column->name, mark, types[column->type],
                   column->flags & NH_COLUMN_OPTIONAL ? ", optional" : "", column->help);
            if (column->alias)
                printf("; also read as `%s`", column->alias);
            puts(" |");
        }
    }
    return 0;
}
