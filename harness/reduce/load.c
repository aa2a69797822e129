#include "reduce/load.h"

#include "base/files.h"
#include "table/csv_read.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_BYTES ((size_t)1 << 30)
#define FAULTS_LISTED_PER_FILE 3

typedef struct {
    nh_run_data *run;
    const char *name; /* relative to the run directory */
    bool top_level;
    size_t fault_count;
    size_t rank_file_count;
    nh_text content;
} loader;

static void take_row(void *context, const nh_row *row)
{
    loader *l = context;
    /* Per-run tables are outputs, but for two that a recorded run has as inputs. */
    bool input =
        (row->table == NH_TABLE_FAILURE_SUMMARY || row->table == NH_TABLE_KERNEL_SUMMARY) &&
        l->top_level && !l->run->plan.native && !nh_row_has(row, "backend");
    if (row->table < NH_RANK_TABLE_COUNT || input)
        nh_ledger_add(&l->run->ledger, row);
}

static void take_fault(void *context, nh_csv_fault fault, size_t line, const char *cause)
{
    loader *l = context;
    nh_ledger *ledger = &l->run->ledger;
    ledger->unreadable |= fault != NH_CSV_CUT;
    if (l->fault_count++ < FAULTS_LISTED_PER_FILE)
        nh_strings_printf(&ledger->file_problems, "%s:%zu: %s", l->name, line, cause);
}

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static void load_file(loader *l, const FTSENT *file)
{
    bool rank_file =
        matches("rank[0-9]*.csv", file->fts_name) || matches("rank[_-][0-9]*.csv", file->fts_name);
    l->top_level = file->fts_level == 1;
    bool recorded_input = l->top_level && !l->run->plan.native &&
                          (matches("failure_summary.csv", file->fts_name) ||
                           matches("kernel_summary.csv", file->fts_name));
    if (!rank_file && !recorded_input)
        return;
    l->rank_file_count += rank_file;
    l->fault_count = 0;

    nh_ledger *ledger = &l->run->ledger;
    nh_csv_sink sink = {.row = take_row, .fault = take_fault, .context = l};
    nh_error error;
    if (!nh_read_text_file(file->fts_path, MAX_FILE_BYTES, &l->content, &error)) {
        nh_strings_add(&ledger->file_problems, error.message);
        ledger->unreadable = true;
    } else if (!nh_csv_read(l->content.data, l->content.length, &sink, &error)) {
        bool cut = !strpbrk(l->content.data, "\r\n");
        nh_strings_printf(&ledger->file_problems, "%s: %s%s", l->name, cut ? "cut short: " : "",
                          error.message);
        ledger->unreadable |= !cut;
    }
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool load_files(const char *directory, nh_run_data *run, nh_error *error)
{
    FTS *tree = fts_open((char *[]){(char *)directory, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree)
        return nh_error_set(error, "cannot read %s: %s", directory, strerror(errno));
    loader l = {.run = run};
    for (const FTSENT *file; (file = fts_read(tree));) {
        l.name = file->fts_path + strlen(directory);
        l.name += *l.name == '/';
        if (file->fts_info == FTS_F || file->fts_info == FTS_SLNONE) {
            load_file(&l, file);
        } else if (file->fts_info == FTS_DNR || file->fts_info == FTS_NS) {
            nh_strings_printf(&run->ledger.file_problems, "cannot read %s: %s", file->fts_path,
                              strerror(file->fts_errno));
            run->ledger.unreadable = true;
        }
    }
    fts_close(tree);
    nh_text_free(&l.content);
    if (!l.rank_file_count && !run->plan.native)
        return nh_error_set(error, "%s holds no rank files (rank<N>*.csv, at any depth)",
                            directory);
    return true;
}

static bool load_plan(const char *directory, nh_run_data *run, nh_error *error)
{
    char *path = nh_path_join(directory, NH_MANIFEST_FILE);
    bool ok = access(path, F_OK) != 0 || nh_manifest_read(path, &run->manifest, error);
    if (ok && !nh_run_plan_parse(&run->manifest, &run->plan, error))
        ok = nh_error_set(error, "%s: %s", path, error->message);
    free(path);
    return ok;
}

bool nh_run_data_load(const char *directory, nh_run_data *run, nh_error *error)
{
    struct stat info;
    if (stat(directory, &info) != 0)
        return nh_error_set(error, "cannot read %s: %s", directory, strerror(errno));
    if (!S_ISDIR(info.st_mode))
        return nh_error_set(error, "%s is a file; give the run directory", directory);
    return load_plan(directory, run, error) && load_files(directory, run, error);
}

void nh_run_data_free(nh_run_data *run)
{
    nh_ledger_free(&run->ledger);
    nh_run_plan_free(&run->plan);
    nh_manifest_free(&run->manifest);
}
