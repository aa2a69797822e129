/* Rank 0's run set of the run directory: the manifest, every rank's rows, and the reports. */
#ifndef NH_RUN_SUPERVISOR_RUN_WRITER_H
#define NH_RUN_SUPERVISOR_RUN_WRITER_H

#include "formats/run_directory.h"

typedef struct {
    nh_text directory;
    bool time_stamped; /* the user did not name the directory */
    nh_run_data data;
    nh_rank_set looked_for[NH_MAX_TABLES];
    nh_rank_set copied[NH_MAX_TABLES]; /* ranks whose own file is on another file system */
    int64_t sweep_lines_printed;       /* of the current case */
    const char *json_path;             /* -J, or NULL */
    nh_strings warnings;               /* from cases */
} nh_run_writer;

/* Claims `out`, which must be new or empty, or a time-stamped directory if that is NULL. */
bool nh_run_writer_claim(nh_run_writer *run_writer, const char *out, const char *json_path,
                         nh_error *error);
/* Undoes a claim that nothing was written under, so that the same --out can be used again. */
void nh_run_writer_give_back(const nh_run_writer *run_writer);
/* Writes data.manifest and reads the plan from it, as `reduce` will. Again after any change. */
bool nh_run_writer_write_manifest(nh_run_writer *run_writer, nh_error *error);
/* Reads --baseline, refuses one that cannot be compared with data.manifest, and keeps its samples
 * in the claimed directory. Writes nothing if it fails. */
bool nh_run_writer_adopt_baseline(nh_run_writer *run_writer, const nh_strings *paths,
                                  nh_error *error);
void nh_run_writer_add_row(nh_run_writer *run_writer, const nh_row *row);
/* Something could not be written, so the run cannot pass. */
void nh_run_writer_add_problem(nh_run_writer *run_writer, const char *problem);
/* Prints it and stores it in the manifest, unless it is there already. */
void nh_run_writer_add_warning(nh_run_writer *run_writer, const char *warning);
/* Prints the new lines of a sweep. */
void nh_run_writer_show_progress(nh_run_writer *run_writer, const char *case_name);
/* Rewrites summary.json as incomplete, and prints the case's line; the warnings for NULL, and
 * nothing for "". */
void nh_run_writer_checkpoint(nh_run_writer *run_writer, const char *case_name);
/* Writes the reports, prints the ending, and returns the exit code. */
int nh_run_writer_finish(nh_run_writer *run_writer);
void nh_run_writer_free(nh_run_writer *run_writer);

#endif
