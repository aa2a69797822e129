#include "table/table.h"

#include "base/memory.h"
#include "nccl/collectives.h"
#include "table/csv_name.h"

#include <stdio.h>
#include <string.h>

enum { RANK, CASE, MEANINGFUL, BACKEND, LAUNCH };

/* A declaration may name one of these, to give it a place. */
static const nh_column_def standard[] = {
    {.name = "rank", .help = "MPI rank that made the row"},
    {.name = "case",
     .type = NH_TYPE_TEXT,
     .flags = NH_COLUMN_KEY | NH_COLUMN_OPTIONAL,
     .help = "case that made the row"},
    {.name = "meaningful",
     .type = NH_TYPE_BOOL,
     .flags = NH_COLUMN_OPTIONAL,
     .help = "false if the times are simulated or from a shared GPU"},
    {.name = "backend",
     .type = NH_TYPE_TEXT,
     .flags = NH_COLUMN_OPTIONAL,
     .help = "`gpu` or `sim`"},
    {.name = "launch",
     .type = NH_TYPE_TEXT,
     .flags = NH_COLUMN_KEY | NH_COLUMN_OPTIONAL,
     .help = "`VARIANT.N`, in a run with launches"},
};

static bool is_name(const char *name)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    return name && *name > '9' && strlen(name) < 64 && !name[strspn(name, allowed)];
}

static int find_word(const nh_table *table, const char *word, size_t length)
{
    for (int i = 0; i < table->column_count; i++)
        if (strncmp(table->columns[i].name, word, length) == 0 && !table->columns[i].name[length])
            return i;
    return -1;
}

int nh_column_find(const nh_table *table, const char *name)
{
    return find_word(table, name, strlen(name));
}

static bool flags_suit_type(nh_column_type type, unsigned flags)
{
    unsigned of_reals = NH_COLUMN_EACH | NH_COLUMN_TIME;
    unsigned of_integers =
        NH_COLUMN_SUM | NH_COLUMN_TRISTATE | NH_COLUMN_MEMORY | NH_COLUMN_SIZE | NH_COLUMN_SAMPLE;
    return (unsigned)type <= NH_TYPE_TEXT &&
           !(flags & (type == NH_TYPE_REAL ? NH_COLUMN_KEY : of_reals)) &&
           (type == NH_TYPE_INT || !(flags & of_integers)) &&
           (type == NH_TYPE_BOOL || type == NH_TYPE_BIT || !(flags & NH_COLUMN_VERDICT));
}

static bool add_column(nh_table *table, nh_column_def column, nh_error *error)
{
    int at = table->column_count;
    if (!is_name(column.name) || at == NH_MAX_COLUMNS)
        return nh_error_set(error,
                            "it may have %d columns, each with a name of letters, digits and '_'",
                            NH_MAX_COLUMNS);
    for (size_t i = 0; i < NH_COUNT(standard); i++) {
        if (strcmp(column.name, standard[i].name) != 0 ||
            (i == CASE && column.flags & NH_COLUMN_KEY && column.type == NH_TYPE_TEXT))
            continue;
        column = standard[i];
    }
    for (int i = 0; i < at; i++)
        if (nh_csv_same_name(table->columns[i].name, column.name))
            return nh_error_set(error, "it has the column %s twice", column.name);
    bool each = column.flags & (NH_COLUMN_EACH | NH_COLUMN_TIME);
    if (!flags_suit_type(column.type, column.flags) || (each && table->each >= 0))
        return nh_error_set(
            error, "the flags of column %s do not suit its type, or only one column may have them",
            column.name);
    table->each = each ? at : table->each;
    table->size = column.flags & NH_COLUMN_SIZE ? at : table->size;
    table->sample = column.flags & NH_COLUMN_SAMPLE ? at : table->sample;
    table->keys |= column.flags & NH_COLUMN_KEY ? 1U << at : 0;
    table->texts |= column.type == NH_TYPE_TEXT ? 1U << at : 0;
    table->verdicts |= column.flags & NH_COLUMN_VERDICT ? 1U << at : 0;
    table->figures |= column.flags & (NH_COLUMN_TIME | NH_COLUMN_MEMORY) ? 1U << at : 0;
    table->def.flags |= column.flags & NH_COLUMN_TIME ? NH_TABLE_TIMED : 0;
    table->columns[table->column_count++] = column;
    return true;
}

static bool add_standard(nh_table *table, int which, bool wanted, nh_error *error)
{
    return !wanted || nh_column_find(table, standard[which].name) >= 0 ||
           add_column(table, standard[which], error);
}

static bool is_number(const nh_table *table, int column)
{
    return column >= 0 && table->columns[column].type != NH_TYPE_TEXT;
}

static bool names_columns(const nh_table *table, const char *conditions)
{
    for (const char *at = conditions; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
        size_t length = strcspn(at, "!=,");
        int column = find_word(table, at, length);
        if (column < 0 || table->columns[column].type == NH_TYPE_REAL ||
            at[length + (at[length] == '!')] != '=')
            return false;
    }
    return true;
}

static bool parse_formula(nh_table *table, int at)
{
    static const char *const names[] = {
        "",    "MiB", "quotient", "busbw", "count",          "median",
        "p95", "cv",  "algbw",    "ratio", "ratio-of-others"};
    const nh_column_def *column = &table->columns[at];
    nh_formula_step *step = &table->steps[at];
    char words[3][64] = {0};
    sscanf(column->formula ? column->formula : column->name, "%63s %63s %63[^=]", words[0],
           words[1], words[2]);
    for (size_t kind = 1; column->formula && kind < NH_COUNT(names); kind++)
        step->kind = strcmp(words[0], names[kind]) == 0 ? (nh_operation_kind)kind : step->kind;
    const nh_table *from = step->kind >= NH_ALGBW ? table : table->source;
    step->of = nh_column_find(from, words[step->kind != NH_COPY]);
    step->with = nh_column_find(from, words[2]);
    table->has_statistics |= step->kind >= NH_COUNT_OF && step->kind <= NH_CV;
    if (step->kind == NH_COPY)
        return step->of >= 0 ? from->columns[step->of].type == column->type
                             : !column->formula && column->flags & NH_COLUMN_OPTIONAL;
    if (step->kind == NH_COUNT_OF)
        return column->type == NH_TYPE_INT;
    const char *space = column->formula ? strrchr(column->formula, ' ') : NULL;
    step->reference = step->kind >= NH_RATIO && space ? space + 1 : NULL;
    if (step->kind >= NH_RATIO && !(step->with >= 0 && names_columns(table, step->reference)))
        return false;
    return column->type == NH_TYPE_REAL && is_number(from, step->of) &&
           (from != table || step->of < at) &&
           (step->kind != NH_QUOTIENT || is_number(from, step->with)) &&
           ((step->kind != NH_ALGBW && step->kind != NH_BUSBW) || table->source->size >= 0) &&
           (step->kind != NH_BUSBW || table->def.collective);
}

bool nh_table_make(const nh_table_def *def, const nh_table *source, nh_table *table,
                   nh_error *error)
{
    *table = (nh_table){.def = *def,
                        .per_rank = !def->source,
                        .source = source,
                        .each = -1,
                        .size = -1,
                        .sample = -1};
    table->def.flags |= source ? source->def.flags & NH_TABLE_TIMED : 0;
    bool ok =
        (is_name(def->name) || nh_error_set(error, "it needs a name of letters, digits and '_'")) &&
        add_standard(table, RANK, table->per_rank, error);
    for (size_t i = 0; ok && i < def->column_count; i++) {
        nh_column_def column = {0};
        memcpy(&column, (const char *)def->columns + i * def->column_size,
               NH_MIN(def->column_size, sizeof(column)));
        bool left_out = table->per_rank ? column.name && strcmp(column.name, "rank") == 0
                                        : column.flags & NH_COLUMN_UNSUMMARISED;
        ok = left_out || add_column(table, column, error);
    }
    bool stamped = table->per_rank || source;
    ok = ok && add_standard(table, CASE, table->per_rank, error) &&
         add_standard(table, MEANINGFUL, table->def.flags & NH_TABLE_TIMED, error) &&
         add_standard(table, BACKEND, stamped, error) &&
         add_standard(table, LAUNCH, source && !(def->flags & NH_TABLE_NO_LAUNCHES), error);
    table->case_name = table->per_rank ? nh_column_find(table, "case") : -1;
    table->backend = nh_column_find(table, "backend");
    if (ok && def->collective && !nh_collective_named(def->collective))
        return nh_error_set(error, "there is no collective '%s'", def->collective);
    for (int i = 0; ok && source && i < table->column_count; i++)
        if (!parse_formula(table, i))
            return nh_error_set(
                error, "column %s cannot be made from table %s: check its formula and its type",
                table->columns[i].name, source->def.name);
    bool shown = !source || !def->title;
    for (int i = 0; i < table->column_count; i++)
        shown |= table->columns[i].heading != NULL;
    if (ok && !shown)
        return nh_error_set(error, "to be shown, it needs a column with a heading");
    if (ok && source &&
        !(names_columns(source, def->where) && names_columns(table, def->shown_where)))
        return nh_error_set(
            error, "a condition is not COLUMN=VALUE or COLUMN!=VALUE on an integer or a text");
    return ok;
}
