#include "formats/run_directory.h"

#include "base/files.h"
#include "base/memory.h"
#include "formats/baseline.h"
#include "formats/legacy_run.h"
#include "table/csv_read.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_BYTES ((size_t)1 << 30)
#define FAULTS_LISTED_PER_FILE 3
#define STRAY_RANKS_KEPT 1024

typedef struct {
    nh_run_data *run;
    const char *name; /* relative to the run directory */
    bool top_level;
    const char *run_id;  /* "" if the manifest gives none */
    nh_rank_set foreign; /* ranks with rows of another run */
    size_t fault_count;
    size_t rank_file_count;
    nh_text content;
    nh_rows baseline;
} loader;

static bool is_input(const loader *l, const nh_table *table)
{
    return l->top_level &&
           (table == nh_built_in("baseline") || (!l->run->plan.native && nh_legacy_reads(table)));
}

static void take_row(void *context, const nh_row *row)
{
    loader *l = context;
    /* A recorded table has no `backend`; one that has it is our own output. */
    if (!row->table->per_rank && (!is_input(l, row->table) || nh_row_has(row, "backend")))
        return;
    /* A merged row has room for every rank up to its highest, so a garbled rank would cost
     * megabytes a row. Noting it is enough: a rank beyond the world size stops a pass. */
    int64_t rank_count = l->run->plan.rank_count;
    if (rank_count && nh_row_rank(row) >= rank_count + STRAY_RANKS_KEPT) {
        nh_rank_set_add(&l->run->row_index.ranks, nh_row_rank(row));
        return;
    }
    if (row->table->index == 0 /* cases */ && l->run->plan.native &&
        strcmp(nh_row_text(row, "status"), nh_outcome_name(NH_OUTCOME_STARTED)) == 0 &&
        strcmp(nh_row_text(row, "detail"), l->run_id) != 0)
        nh_rank_set_add(&l->foreign, nh_row_rank(row));
    if (!row->table->per_rank && row->table == nh_built_in("baseline"))
        nh_rows_add(&l->baseline, row);
    else
        nh_row_index_add(&l->run->row_index, row);
}

static void take_fault(void *context, nh_csv_fault fault, size_t line, const char *cause)
{
    loader *l = context;
    nh_row_index *row_index = &l->run->row_index;
    row_index->unreadable |= fault != NH_CSV_CUT;
    if (l->fault_count++ < FAULTS_LISTED_PER_FILE)
        nh_strings_printf(&row_index->file_problems, "%s:%zu: %s", l->name, line, cause);
}

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

/* The table that a file's name ends with, as in "rank3_timings.csv" or "baseline.csv"; or NULL. */
static const nh_table *table_named_by(const loader *l, const char *file, bool rank_file)
{
    NH_AUTO_FREE char *name = nh_strdup(
        rank_file ? file + strlen("rank") + strspn(file + strlen("rank"), "0123456789_-") : file);
    char *dot = strrchr(name, '.');
    const nh_table *table = NULL;
    if (dot && matches(".csv", dot)) {
        *dot = '\0';
        for (char *c = name; !rank_file && *c; c++)
            *c = (char)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
        table = nh_table_find(rank_file ? l->run->tables : NULL, name);
    }
    return table && table->per_rank == rank_file ? table : NULL;
}

static void load_file(loader *l, const FTSENT *file)
{
    bool rank_file =
        matches("rank[0-9]*.csv", file->fts_name) || matches("rank[_-][0-9]*.csv", file->fts_name);
    l->top_level = file->fts_level == 1;
    const nh_table *table = table_named_by(l, file->fts_name, rank_file);
    if (!rank_file && !(table && is_input(l, table)))
        return;
    l->rank_file_count += rank_file;
    l->fault_count = 0;

    nh_row_index *row_index = &l->run->row_index;
    nh_csv_sink sink = {.row = take_row,
                        .fault = take_fault,
                        .context = l,
                        .tables = l->run->tables,
                        .expected = rank_file ? table : NULL};
    nh_error error;
    if (!nh_read_text_file(file->fts_path, MAX_FILE_BYTES, &l->content, &error)) {
        nh_strings_add(&row_index->file_problems, error.message);
        row_index->unreadable = true;
    } else if (!nh_csv_read(l->content.data, l->content.length, &sink, &error)) {
        bool cut = !strpbrk(l->content.data, "\r\n");
        nh_strings_printf(&row_index->file_problems, "%s: %s%s", l->name, cut ? "cut short: " : "",
                          error.message);
        row_index->unreadable |= !cut;
    }
}

/* Rank 9 before rank 10: the row index is fastest with the ranks in order. */
static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static bool load_files(const char *directory, nh_run_data *run, nh_error *error)
{
    FTS *tree = fts_open((char *[]){(char *)directory, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree)
        return nh_error_set(error, "cannot read %s: %s", directory, strerror(errno));
    const char *run_id = nh_manifest_get(&run->manifest, NH_RUN_ID_KEY);
    loader l = {.run = run, .run_id = run_id ? run_id : ""};
    for (const FTSENT *file; (file = fts_read(tree));) {
        l.name = file->fts_path + strlen(directory);
        l.name += *l.name == '/';
        if (file->fts_info == FTS_F || file->fts_info == FTS_SLNONE) {
            load_file(&l, file);
        } else if (file->fts_info == FTS_DNR || file->fts_info == FTS_NS) {
            nh_strings_printf(&run->row_index.file_problems, "cannot read %s: %s", file->fts_path,
                              strerror(file->fts_errno));
            run->row_index.unreadable = true;
        }
    }
    fts_close(tree);
    nh_text_clear(&l.content);
    nh_text_add_ranks(&l.content, &l.foreign);
    if (l.foreign.count)
        nh_strings_printf(&run->row_index.file_problems,
                          "%s: rows from another run than the manifest's", l.content.data);
    nh_rank_set_free(&l.foreign);
    nh_text_free(&l.content);
    if (!nh_baseline_from_rows(l.baseline.items, l.baseline.count, &run->baseline,
                               &run->baseline_error))
        nh_run_set_free(&run->baseline);
    nh_rows_free(&l.baseline);
    if (!l.rank_file_count && !run->plan.native &&
        !run->row_index.has_table[nh_built_in("negative_control_measurements")->index])
        return nh_error_set(error, "%s holds no rank files (rank<N>*.csv, at any depth)",
                            directory);
    return true;
}

static bool load_plan(const char *directory, nh_run_data *run, nh_error *error)
{
    NH_AUTO_FREE char *path = nh_path_join(directory, NH_MANIFEST_FILE);
    bool ok = access(path, F_OK) != 0 || nh_manifest_read(path, &run->manifest, error);
    if (ok && !(nh_run_plan_parse(&run->manifest, &run->plan, error) &&
                nh_table_set_read(&run->stored_tables, &run->manifest, error)))
        ok = nh_error_set(error, "%s: %s", path, error->message);
    return ok;
}

bool nh_run_data_load(const char *directory, nh_run_data *run, nh_error *error)
{
    struct stat info;
    if (stat(directory, &info) != 0)
        return nh_error_set(error, "cannot read %s: %s", directory, strerror(errno));
    if (!S_ISDIR(info.st_mode))
        return nh_error_set(error, "%s is a file; give the run directory", directory);
    run->tables = &run->stored_tables;
    return load_plan(directory, run, error) && load_files(directory, run, error);
}

void nh_run_data_free(nh_run_data *run)
{
    nh_row_index_free(&run->row_index);
    nh_run_plan_free(&run->plan);
    nh_manifest_free(&run->manifest);
    nh_run_set_free(&run->baseline);
    nh_table_set_free(&run->stored_tables);
}

bool nh_is_run_directory(const char *path)
{
    return nh_directory_has(path, NH_MANIFEST_FILE) || nh_directory_has(path, "raw/");
}
