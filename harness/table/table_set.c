#include "table/table_set.h"

#include "base/memory.h"
#include "base/number.h"
#include "table/harness_tables.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static nh_table **built_in;
static size_t built_in_count;
static size_t harness_count;

static const nh_table *find_among(nh_table *const *tables, size_t count, const char *name)
{
    for (size_t i = 0; name && i < count; i++)
        if (strcmp(tables[i]->def.name, name) == 0)
            return tables[i];
    return NULL;
}

static void add_built_in(const nh_table_def *const *defs)
{
    for (nh_error error; *defs; defs++) {
        nh_table *table = nh_calloc(1, sizeof(*table));
        if (!nh_table_make(*defs, find_among(built_in, built_in_count, (*defs)->source), table,
                           &error)) {
            nh_complain("table %s: %s", (*defs)->name, error.message);
            abort();
        }
        table->index = built_in_count;
        *NH_APPEND(built_in, built_in_count) = table;
    }
}

static void make_built_in(void)
{
    add_built_in(nh_harness_tables);
    harness_count = built_in_count;
    for (size_t i = 0; nh_suite_tables[i]; i++)
        add_built_in(nh_suite_tables[i]);
}

const nh_table *nh_table_at(const nh_table_set *set, size_t index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_built_in);
    if (index < built_in_count)
        return built_in[index];
    return set && index - built_in_count < set->own_count ? set->own[index - built_in_count] : NULL;
}

const nh_table *nh_built_in(const char *name)
{
    nh_table_at(NULL, 0);
    return find_among(built_in, built_in_count, name);
}

const nh_table *nh_table_find(const nh_table_set *set, const char *name)
{
    const nh_table *own = set ? find_among(set->own, set->own_count, name) : NULL;
    return own ? own : nh_built_in(name);
}

bool nh_table_set_add(nh_table_set *set, const nh_table_def *given, nh_error *error)
{
    nh_table_def def = {0};
    memcpy(&def, given, NH_MIN(given->table_size, sizeof(def)));
    const nh_table *namesake = nh_table_find(set, def.name);
    const nh_table *source = nh_table_find(set, def.source);
    nh_table *table = nh_calloc(1, sizeof(*table));
    bool ok = def.column_count || nh_error_set(error, "it needs NH_COLUMNS");
    if (ok && namesake && (namesake->index < harness_count || namesake->index >= built_in_count))
        ok = nh_error_set(error, "that name is taken");
    else if (ok && def.source && !(source && (source->per_rank || source->source)))
        ok = nh_error_set(error, "its source '%s' is no earlier table", def.source);
    else if (ok && built_in_count + set->own_count == NH_MAX_TABLES)
        ok = nh_error_set(error, "a run may have %d tables", NH_MAX_TABLES);
    if (!ok || !nh_table_make(&def, source, table, error)) {
        free(table);
        return nh_error_set(error, "table '%s': %s", def.name ? def.name : "", error->message);
    }
    table->index = built_in_count + set->own_count;
    *NH_APPEND(set->own, set->own_count) = table;
    return true;
}

typedef struct {
    const char *name;
    size_t offset;
    bool is_number; /* an unsigned, or else a text */
} field;

#define FIELD(type, name, is_number)                                                               \
    {                                                                                              \
#name, offsetof(type, name), is_number                                                     \
    }
#define OF_TABLE(name) FIELD(nh_table_def, name, false)
#define OF_COLUMN(name) FIELD(nh_column_def, name, false)

static const field table_fields[] = {OF_TABLE(name),
                                     FIELD(nh_table_def, flags, true),
                                     OF_TABLE(help),
                                     OF_TABLE(source),
                                     OF_TABLE(where),
                                     OF_TABLE(collective),
                                     OF_TABLE(title),
                                     OF_TABLE(note),
                                     OF_TABLE(shown_where),
                                     OF_TABLE(lines),
                                     {0}};
static const field column_fields[] = {OF_COLUMN(name),
                                      FIELD(nh_column_def, type, true),
                                      FIELD(nh_column_def, flags, true),
                                      OF_COLUMN(help),
                                      OF_COLUMN(alias),
                                      OF_COLUMN(formula),
                                      OF_COLUMN(first),
                                      OF_COLUMN(heading),
                                      OF_COLUMN(format),
                                      OF_COLUMN(blank),
                                      {0}};

/* "table.0.name" for a `column` of -1, and else "table.0.column.3.name". */
static const char *key_of(char key[static 96], size_t table, int column, const field *f)
{
    if (column < 0)
        snprintf(key, 96, "table.%zu.%s", table, f->name);
    else
        snprintf(key, 96, "table.%zu.column.%d.%s", table, column, f->name);
    return key;
}

void nh_table_set_write(const nh_table_set *set, nh_manifest *manifest)
{
    char key[96];
    for (size_t t = 0; t < set->own_count; t++) {
        for (int c = -1; c < set->own[t]->column_count; c++) {
            const char *def =
                c < 0 ? (const char *)&set->own[t]->def : (const char *)&set->own[t]->columns[c];
            for (const field *f = c < 0 ? table_fields : column_fields; f->name; f++) {
                if (f->is_number)
                    nh_manifest_add(manifest, key_of(key, t, c, f), "%u",
                                    *(const unsigned *)(def + f->offset));
                else if (*(const char *const *)(def + f->offset))
                    nh_manifest_add(manifest, key_of(key, t, c, f), "%s",
                                    *(const char *const *)(def + f->offset));
            }
        }
    }
}

/* Returns whether it has a name and its numbers. */
static bool read_fields(nh_table_set *set, const nh_manifest *manifest, int column, void *def)
{
    char key[96];
    for (const field *f = column < 0 ? table_fields : column_fields; f->name; f++) {
        const char *value = nh_manifest_get(manifest, key_of(key, set->own_count, column, f));
        int64_t number;
        if (f->is_number ? !value || !nh_parse_int(value, &number)
                         : !value && strcmp(f->name, "name") == 0)
            return false;
        if (f->is_number) {
            *(unsigned *)((char *)def + f->offset) = (unsigned)number;
        } else if (value) {
            nh_strings_add(&set->texts, value);
            *(const char **)((char *)def + f->offset) = set->texts.items[set->texts.count - 1];
        }
    }
    return true;
}

bool nh_table_set_read(nh_table_set *set, const nh_manifest *manifest, nh_error *error)
{
    for (;;) {
        nh_column_def columns[NH_MAX_COLUMNS] = {0};
        nh_table_def def = {NH_COLUMNS(columns)};
        if (!read_fields(set, manifest, -1, &def))
            return true;
        def.column_count = 0;
        while (def.column_count < NH_MAX_COLUMNS &&
               read_fields(set, manifest, (int)def.column_count, &columns[def.column_count]))
            def.column_count++;
        if (!nh_table_set_add(set, &def, error))
            return false;
    }
}

void nh_table_set_free(nh_table_set *set)
{
    for (size_t i = 0; i < set->own_count; i++)
        free(set->own[i]);
    free(set->own);
    nh_strings_free(&set->texts);
    *set = (nh_table_set){0};
}
