#include "table/schema.h"

#include <string.h>

#define DECLARE(id, name) extern const nh_schema nh_schema_##name;
NH_RANK_TABLES(DECLARE)
NH_RUN_TABLES(DECLARE)

#define ADDRESS(id, name) &nh_schema_##name,
const nh_schema *const nh_schemas[NH_TABLE_COUNT] = {NH_RANK_TABLES(ADDRESS)
                                                         NH_RUN_TABLES(ADDRESS)};

int nh_column_count(nh_table table)
{
    int count = 0;
    while (nh_schemas[table]->columns[count].name)
        count++;
    return count;
}

int nh_column_find(nh_table table, const char *name)
{
    const nh_column *columns = nh_schemas[table]->columns;
    for (int i = 0; columns[i].name; i++)
        if (strcmp(columns[i].name, name) == 0)
            return i;
    return -1;
}

bool nh_table_find(const char *name, nh_table *table)
{
    for (nh_table candidate = 0; candidate < NH_TABLE_COUNT; candidate++) {
        if (strcmp(nh_schemas[candidate]->name, name) == 0) {
            *table = candidate;
            return true;
        }
    }
    return false;
}
