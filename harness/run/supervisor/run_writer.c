#include "run/supervisor/run_writer.h"

#include "base/files.h"
#include "base/memory.h"
#include "compare/compare.h"
#include "compare/load.h"
#include "compare/regression_check.h"
#include "formats/baseline.h"
#include "reduce/run_of_summary.h"
#include "report/nccl_tests.h"
#include "report/report.h"
#include "report/terminal.h"
#include "run/supervisor/rank_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PROBLEMS_KEPT 16
#define WARNINGS_KEPT 32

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

/* Better now than after the sweep. The file may be meant for the run directory, not yet made. */
static bool check_json_path(const char *path, const char *out, nh_error *error)
{
    NH_AUTO_FREE char *copy = nh_strdup(path);
    const char *folder = dirname(copy);
    size_t length = strlen(folder);
    bool in_run =
        out && strncmp(out, folder, length) == 0 && !out[length + strspn(out + length, "/")];
    return in_run || access(folder, W_OK | X_OK) == 0 ||
           nh_error_set(error, "-J %s: cannot write in %s: %s", path, folder, strerror(errno));
}

bool nh_run_writer_claim(nh_run_writer *run_writer, const char *out, const char *json_path,
                         nh_error *error)
{
    run_writer->json_path = json_path;
    run_writer->time_stamped = !out;
    if (json_path && !check_json_path(json_path, out, error))
        return false;
    if (out)
        nh_text_add(&run_writer->directory, out);
    if (out ? !nh_make_directories(out, error) : !make_time_stamped(&run_writer->directory, error))
        return false;
    const char *directory = run_writer->directory.data;
    NH_AUTO_FREE char *raw = nh_path_join(directory, NH_RAW_DIRECTORY);
    /* Of two jobs given the same empty directory, only one can make this. */
    int cause = !is_empty(directory) ? EEXIST : mkdir(raw, 0777) != 0 ? errno : 0;
    if (cause == EEXIST)
        return nh_error_set(
            error, "%s is not empty, and a run never overwrites another. Choose a new --out",
            directory);
    return !cause || nh_error_set(error, "cannot write in %s: %s", directory, strerror(cause));
}

void nh_run_writer_give_back(const nh_run_writer *run_writer)
{
    NH_AUTO_FREE char *raw = nh_path_join(run_writer->directory.data, NH_RAW_DIRECTORY);
    rmdir(raw);
    if (run_writer->time_stamped)
        rmdir(run_writer->directory.data);
}

bool nh_run_writer_write_manifest(nh_run_writer *run_writer, nh_error *error)
{
    nh_run_data *data = &run_writer->data;
    nh_run_plan_free(&data->plan);
    return nh_run_plan_parse(&data->manifest, &data->plan, error) &&
           nh_manifest_write(run_writer->directory.data, &data->manifest, error);
}

bool nh_run_writer_adopt_baseline(nh_run_writer *run_writer, const nh_strings *paths,
                                  nh_error *error)
{
    NH_AUTO(nh_run_plan) plan = {0};
    NH_AUTO(nh_strings) variants = {0};
    NH_AUTO(nh_run_set) planned = {.name = nh_strdup("this run")};
    nh_run_set *baseline = &run_writer->data.baseline;
    if (paths->count == 1 && nh_history_is_new(paths->items[0], run_writer->directory.data)) {
        nh_manifest_add(
            &run_writer->data.manifest, "warning",
            "NO BASELINE YET in %s: this is its first run, and its speed is compared with nothing",
            paths->items[0]);
        return true;
    }
    for (size_t i = 0; i < paths->count; i++)
        nh_manifest_add(&run_writer->data.manifest, "baseline", "%s", paths->items[i]);
    bool ok = nh_run_plan_parse(&run_writer->data.manifest, &plan, error);
    if (ok) {
        nh_run *run = nh_run_set_add_run(&planned, planned.name);
        run->origin = nh_strdup(run_writer->directory.data);
        nh_variants_of(plan.manifest, &variants);
        nh_run_of_plan(&plan, variants.items[0], run);
    }
    ok = ok && nh_run_set_load_baseline(paths, &planned, baseline, error) &&
         nh_compare_in_advance(baseline, &planned, error) &&
         nh_baseline_write(baseline, run_writer->directory.data, error);
    if (!ok)
        nh_error_set(error, "--baseline: %s", error->message);
    return ok;
}

void nh_run_writer_add_problem(nh_run_writer *run_writer, const char *problem)
{
    nh_strings *problems = &run_writer->data.row_index.file_problems;
    if (problems->count < PROBLEMS_KEPT && !nh_strings_has(problems, problem))
        nh_strings_add(problems, problem);
}

void nh_run_writer_add_warning(nh_run_writer *run_writer, const char *warning)
{
    nh_strings *given = &run_writer->warnings;
    if (given->count > WARNINGS_KEPT || nh_strings_has(given, warning))
        return;
    nh_strings_add(given, warning);
    if (given->count > WARNINGS_KEPT)
        warning = "further warnings are left out";
    nh_manifest_add(&run_writer->data.manifest, "warning", "%s", warning);
    nh_print_warning(warning);
    nh_error error;
    if (!nh_run_writer_write_manifest(run_writer, &error))
        nh_run_writer_add_problem(run_writer, error.message);
}

/* A rank makes its file before it sends the first row. So if this rank can make the same file,
 * the two share no file system, and the copy here keeps the directory whole for `reduce`. */
static void copy_if_remote(nh_run_writer *run_writer, const nh_row *row)
{
    int rank = (int)nh_row_int(row, "rank");
    nh_error error;
    int fd;
    if (nh_rank_set_add(&run_writer->looked_for[row->table->index], rank)) {
        fd = nh_rank_file_create(run_writer->directory.data, rank, row->table, &error);
        if (fd < 0 && errno == EEXIST)
            return;
        nh_rank_set_add(&run_writer->copied[row->table->index], rank);
    } else if (nh_rank_set_has(&run_writer->copied[row->table->index], rank)) {
        fd = nh_rank_file_reopen(run_writer->directory.data, rank, row->table, &error);
    } else {
        return;
    }
    if (fd < 0 || !nh_rank_file_append(fd, row, &error))
        nh_run_writer_add_problem(run_writer, error.message);
    if (fd >= 0)
        close(fd);
}

void nh_run_writer_add_row(nh_run_writer *run_writer, const nh_row *row)
{
    nh_row_index_add(&run_writer->data.row_index, row);
    copy_if_remote(run_writer, row);
}

void nh_run_writer_show_progress(nh_run_writer *run_writer, const char *case_name)
{
    nh_print_sweep_lines(&run_writer->data.plan, &run_writer->data.row_index, case_name,
                         &run_writer->sweep_lines_printed);
}

void nh_run_writer_checkpoint(nh_run_writer *run_writer, const char *case_name)
{
    nh_summary summary;
    nh_reduce_running(&run_writer->data, &summary);
    nh_error error;
    nh_report_write_json(&summary, run_writer->directory.data,
                         &error); /* the last write tells of a failure */
    if (!case_name)
        nh_print_warnings(&summary);
    for (size_t i = 0; case_name && i < summary.case_count; i++) {
        if (strcmp(summary.cases[i].name, case_name) == 0) {
            nh_print_case(&summary, &summary.cases[i], run_writer->sweep_lines_printed);
            run_writer->sweep_lines_printed = 0;
        }
    }
    nh_summary_free(&summary);
}

/* As in nccl-tests, a file that exists is kept, and the new one gets a number after its name. */
static bool write_new_file(const char *path, const nh_text *content, nh_error *error)
{
    NH_AUTO(nh_text) name = {0};
    nh_text_add(&name, path);
    int fd;
    for (int number = 0;
         (fd = open(name.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0 &&
         errno == EEXIST;
         number++) {
        nh_text_clear(&name);
        nh_text_printf(&name, "%s.%d", path, number);
    }
    bool ok = fd >= 0 && nh_write_all(fd, content->data, content->length);
    if (fd >= 0)
        ok = close(fd) == 0 && ok;
    if (ok)
        printf("# Writing JSON output to %s\n", name.data);
    else
        nh_error_set(error, "cannot write %s: %s", name.data, strerror(errno));
    return ok;
}

/* One file for each launch. */
static bool write_sweep_json(const nh_run_writer *run_writer, const nh_summary *summary,
                             nh_error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && run_writer->json_path && i < summary->case_count; i++) {
        nh_sweep_view view;
        if (!nh_sweep_open(summary->plan, summary->row_index, summary->cases[i].name, &view))
            continue;
        NH_AUTO(nh_text) json = {0};
        nh_sweep_to_json(&view, &summary->cases[i], &json);
        ok = write_new_file(run_writer->json_path, &json, error);
    }
    return ok;
}

int nh_run_writer_finish(nh_run_writer *run_writer)
{
    const char *directory = run_writer->directory.data;
    nh_summary summary;
    nh_error error;
    nh_summarise(&run_writer->data, &summary);
    bool written = nh_report_write_all(&summary, directory, false, &error) &&
                   write_sweep_json(run_writer, &summary, &error);
    if (!written) {
        nh_run_writer_add_problem(run_writer, error.message);
        nh_summary_free(&summary);
        nh_summarise(&run_writer->data, &summary);
        written = nh_report_write_all(&summary, directory, false, &error);
        if (!written)
            nh_report_write_json(&summary, directory, &error);
    }
    nh_print_ending(&summary, written ? directory : NULL);
    int exit_code = summary.exit_code;
    nh_summary_free(&summary);
    return exit_code;
}

void nh_run_writer_free(nh_run_writer *run_writer)
{
    nh_run_data_free(&run_writer->data);
    nh_text_free(&run_writer->directory);
    nh_strings_free(&run_writer->warnings);
    for (size_t table = 0; table < NH_MAX_TABLES; table++) {
        nh_rank_set_free(&run_writer->looked_for[table]);
        nh_rank_set_free(&run_writer->copied[table]);
    }
}
