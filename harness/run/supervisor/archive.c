#include "run/supervisor/archive.h"

#include "base/files.h"
#include "base/memory.h"
#include "report/report.h"
#include "report/terminal.h"
#include "run/supervisor/rank_files.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PROBLEMS_KEPT 16

static bool is_empty(const char *path)
{
    DIR *directory = opendir(path);
    bool empty = directory != NULL;
    for (const struct dirent *entry; empty && (entry = readdir(directory));)
        empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    if (directory)
        closedir(directory);
    return empty;
}

static bool make_time_stamped(nh_text *name, nh_error *error)
{
    char stamp[48];
    struct tm utc;
    strftime(stamp, sizeof(stamp), "nccl-harness-%Y%m%dT%H%M%SZ",
             gmtime_r(&(time_t){time(NULL)}, &utc));
    nh_text_add(name, stamp);
    for (int attempt = 2; mkdir(name->data, 0777) != 0; attempt++) {
        if (errno != EEXIST)
            return nh_error_set(error, "cannot create %s here: %s. Choose a place with --out",
                                name->data, strerror(errno));
        nh_text_clear(name);
        nh_text_printf(name, "%s-%d", stamp, attempt);
    }
    return true;
}

bool nh_archive_claim(nh_archive *archive, const char *out, nh_error *error)
{
    if (out)
        nh_text_add(&archive->directory, out);
    if (out ? !nh_make_directories(out, error) : !make_time_stamped(&archive->directory, error))
        return false;
    const char *directory = archive->directory.data;
    char *raw = nh_path_join(directory, NH_RAW_DIRECTORY);
    /* Of two jobs given the same empty directory, only one can make this. */
    int cause = !is_empty(directory) ? EEXIST : mkdir(raw, 0777) != 0 ? errno : 0;
    free(raw);
    if (cause == EEXIST)
        return nh_error_set(
            error, "%s is not empty, and a run never overwrites another. Choose a new --out",
            directory);
    return !cause || nh_error_set(error, "cannot write in %s: %s", directory, strerror(cause));
}

bool nh_archive_write_manifest(nh_archive *archive, nh_error *error)
{
    nh_run_data *data = &archive->data;
    nh_run_plan_free(&data->plan);
    return nh_run_plan_parse(&data->manifest, &data->plan, error) &&
           nh_manifest_write(archive->directory.data, &data->manifest, error);
}

void nh_archive_add_problem(nh_archive *archive, const char *problem)
{
    nh_strings *problems = &archive->data.ledger.file_problems;
    for (size_t i = 0; i < problems->count; i++)
        if (strcmp(problems->items[i], problem) == 0)
            return;
    if (problems->count < PROBLEMS_KEPT)
        nh_strings_add(problems, problem);
}

/* A rank makes its file before it sends the first row. So if this rank can make the same file,
 * the two share no file system, and the copy here keeps the directory whole for `reduce`. */
static void copy_if_remote(nh_archive *archive, const nh_row *row)
{
    int rank = (int)nh_row_int(row, "rank");
    nh_error error;
    int fd;
    if (nh_rank_set_add(&archive->looked_for[row->table], rank)) {
        fd = nh_rank_file_create(archive->directory.data, rank, row->table, &error);
        if (fd < 0 && errno == EEXIST)
            return;
        nh_rank_set_add(&archive->copied[row->table], rank);
    } else if (nh_rank_set_has(&archive->copied[row->table], rank)) {
        fd = nh_rank_file_reopen(archive->directory.data, rank, row->table, &error);
    } else {
        return;
    }
    if (fd < 0 || !nh_rank_file_append(fd, row, &error))
        nh_archive_add_problem(archive, error.message);
    if (fd >= 0)
        close(fd);
}

void nh_archive_add_row(nh_archive *archive, const nh_row *row)
{
    nh_ledger_add(&archive->data.ledger, row);
    copy_if_remote(archive, row);
}

void nh_archive_checkpoint(nh_archive *archive, const char *case_name)
{
    nh_summary summary;
    nh_summarise(&archive->data.plan, &archive->data.ledger, &summary);
    nh_summary_mark_running(&summary);
    nh_error error;
    nh_report_write_json(&summary, archive->directory.data,
                         &error); /* the last write tells of a failure */
    if (!case_name)
        nh_print_warnings(&summary);
    for (size_t i = 0; case_name && i < summary.case_count; i++)
        if (strcmp(summary.cases[i].name, case_name) == 0)
            nh_print_case(&summary, &summary.cases[i]);
    nh_summary_free(&summary);
}

int nh_archive_finish(nh_archive *archive)
{
    const char *directory = archive->directory.data;
    nh_summary summary;
    nh_error error;
    nh_summarise(&archive->data.plan, &archive->data.ledger, &summary);
    bool written = nh_report_write_all(&summary, directory, false, &error);
    if (!written) {
        nh_archive_add_problem(archive, error.message);
        nh_summary_free(&summary);
        nh_summarise(&archive->data.plan, &archive->data.ledger, &summary);
        nh_report_write_json(&summary, directory, &error);
    }
    nh_print_ending(&summary, written ? directory : NULL);
    int exit_code = summary.exit_code;
    nh_summary_free(&summary);
    return exit_code;
}

void nh_archive_free(nh_archive *archive)
{
    nh_run_data_free(&archive->data);
    nh_text_free(&archive->directory);
    for (nh_table table = 0; table < NH_RANK_TABLE_COUNT; table++) {
        nh_rank_set_free(&archive->looked_for[table]);
        nh_rank_set_free(&archive->copied[table]);
    }
}
