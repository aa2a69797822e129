/* Prints docs/tables.md from the declarations. */
#include "table/table_set.h"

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
         "To regenerate this page from `cases/*_tables.c`, run `build/tests/table_reference "
         "> docs/tables.md`.");
    const nh_table *table;
    for (size_t i = 0; (table = nh_table_at(NULL, i)); i++) {
        printf("\n## `%s%s.csv`\n\n%s\n\n| Column | Type | Meaning |\n|---|---|---|\n",
               table->per_rank ? "raw/rank<N>_" : "", table->def.name, table->def.help);
        for (const nh_column_def *column = table->columns; column->name; column++) {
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
