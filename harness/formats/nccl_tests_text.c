/* Finds nccl-tests' tables among whatever else a job printed. */
#include "base/memory.h"
#include "base/number.h"
#include "base/rank_set.h"
#include "formats/launcher_prefix.h"
#include "formats/nccl_tests_cells.h"
#include "formats/nccl_tests_noise.h"
#include "formats/nccl_tests_table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_ROW_BYTES 4096

/* The parts of a table, in order. Any may be missing, and one out of order begins the next table.
 */
typedef enum { NOTHING, VERSION, PROGRAM, SETTINGS, DEVICES, ROWS, FOOTER } stage;

typedef struct {
    const nh_series_watcher *watcher;
    nh_run *run;
    nh_launch_info *table;
    stage stage;
    nh_tests_mode mode;
    bool too_many_ranks;
    bool in_place_only;
    nh_tests_layout layout;
    int printing_rank; /* by the launcher's label on the header */
    nh_tests_noise noise;
    nh_text early_failure; /* from before the first table */
    bool headerless;       /* the table has rows that no header explains */
    int64_t line;
    nh_text row; /* the pieces so far */
    int64_t row_line;
    bool row_torn; /* the last piece was broken off, maybe within a cell */
} reader;

/* What follows `words` and any blanks at the start of `text`, or NULL. */
static const char *after(const char *text, const char *words)
{
    size_t length = strlen(words);
    return strncasecmp(text, words, length) == 0 ? text + length + strspn(text + length, " \t:")
                                                 : NULL;
}

static int64_t number_after(const char *text, const char *words)
{
    const char *found = strstr(text, words);
    return found ? strtoll(found + strlen(words), NULL, 10) : 0;
}

static void drop_row(reader *r, const char *cause)
{
    if (r->row.length)
        nh_tests_explain(&r->table->cut, "line %" PRId64 ": %s", r->row_line, cause);
    nh_text_clear(&r->row);
}

static void end_table(reader *r)
{
    if (!r->table)
        return;
    drop_row(r, "the row is incomplete");
    if (r->stage != FOOTER)
        nh_tests_explain(&r->table->cut, "the table has no footer (Out of bounds values)");
    r->table->rank_count = (int64_t)r->table->device_count;
    nh_tests_finish_table(r->run, r->mode);
}

static void reach(reader *r, stage next)
{
    if (!r->table || next <= r->stage) {
        end_table(r);
        r->table = nh_run_add_launch(r->run);
        r->mode = (nh_tests_mode){0};
        r->headerless = false;
        r->table->failure = r->early_failure;
        r->early_failure = (nh_text){0};
    }
    r->stage = next;
}

static void take_settings(reader *r, const char *text)
{
    reach(r, SETTINGS);
    const char *warmups = strstr(text, "warmup iters:");
    r->table->iterations = number_after(warmups ? warmups + strlen("warmup iters:") : "", "iters:");
    r->table->aggregated = number_after(text, "agg iters:");
    r->mode = (nh_tests_mode){.known = true, .graph = number_after(text, "graph:") > 0};
}

/* "Rank  0 Group  0 Pid 12 on node0 device  0 [0x10] NVIDIA A100" */
static void take_device(reader *r, const char *text)
{
    const char *host = strstr(text, " on ");
    const char *gpu = strstr(text, "] ");
    if (!host || !strstr(text, " Pid "))
        return;
    if (r->stage != DEVICES)
        reach(r, DEVICES);
    r->too_many_ranks |= r->table->device_count == NH_MAX_RANKS;
    nh_device *device = NH_APPEND(r->table->devices, r->table->device_count);
    host = after(host, " on ");
    NH_TESTS_COPY(device->host, host, strcspn(host, " "));
    if (gpu)
        NH_TESTS_COPY(device->gpu, gpu + 2, strlen(gpu + 2));
}

/* Lines that add to a table which has begun. */
static void take_remark(reader *r, const char *text)
{
    nh_launch_info *t = r->table;
    const char *rest;
    if ((rest = after(text, "Out of bounds values"))) {
        drop_row(r, "the row is incomplete");
        if (strtoll(rest, NULL, 10) || strcasestr(rest, "FAILED"))
            nh_tests_explain(&t->failure, "out of bounds values: %.40s", rest);
        r->stage = *rest ? FOOTER : r->stage;
    } else if (after(text, "Avg bus bandwidth") && strcasestr(text, "FAILED")) {
        nh_tests_explain(&t->failure, "the average bus bandwidth is below the required one");
    } else if ((rest = after(text, "Blocking Enabled"))) {
        r->mode.blocking = strstr(rest, "no barrier")         ? 2
                           : strstr(rest, "excludes barrier") ? 3
                                                              : 1;
    } else if (after(text, "Per-Iteration Report")) {
        t->skipped_iterations = number_after(text, "skips first");
    } else if ((rest = after(text, "Timing:"))) {
        NH_TESTS_COPY(t->timing, rest, strlen(rest));
    } else if ((rest = after(text, "Launch:"))) {
        NH_TESTS_COPY(t->launch, rest, strlen(rest));
    } else if ((rest = after(text, "error:"))) {
        nh_tests_explain(&t->note, "%.500s", rest);
    }
    t->simulated |= after(text, "SIMULATED:") != NULL;
    t->shared_gpu |= after(text, "Shared GPU:") != NULL;
}

/* Rows or a footer outside any table belong to one whose header is lost or unknown. */
static void take_stray(reader *r, const char *what)
{
    if (r->stage != ROWS)
        reach(r, ROWS);
    r->headerless = true;
    nh_tests_explain(&r->table->cut,
                     "line %" PRId64 ": %s has no header with size, count, type, time and busbw",
                     r->line, what);
}

static void take_comment(reader *r, const char *text)
{
    const char *rest;
    if (after(text, "Out of bounds values") && (!r->table || r->stage == FOOTER))
        take_stray(r, "the footer's table");
    if ((rest = after(text, "nccl-tests version")) ||
        (rest = after(text, "nccl-harness version"))) {
        reach(r, VERSION);
        NH_TESTS_COPY(r->table->version, rest, strcspn(rest, " "));
        nh_tests_set_nccl_version(r->table, number_after(rest, "nccl-library="));
    } else if ((rest = after(text, "Collective test starting"))) {
        reach(r, PROGRAM);
        nh_tests_set_program(r->table, rest);
    } else if (after(text, "nThread ")) {
        take_settings(r, text);
    } else if (after(text, "Rank ")) {
        take_device(r, text);
    } else if (strcasestr(text, "-place")) {
        r->in_place_only = !strcasestr(text, "out-of-place");
    } else if (r->table) {
        take_remark(r, text);
    }
}

/* As Open MPI, MPICH, Slurm, UCX and a shell tell of a rank's bad end. */
static bool tells_of_bad_end(const char *text)
{
    static const char *const phrases[] = {"exited on signal",
                                          "Process received signal",
                                          "exited with non-zero status",
                                          "a non-zero exit code",
                                          "MPI_ABORT was invoked",
                                          "BAD TERMINATION",
                                          "Caught signal",
                                          "Segmentation fault",
                                          "core dumped",
                                          "CANCELLED AT",
                                          "oom-kill",
                                          "oom_kill"};
    for (size_t i = 0; i < NH_COUNT(phrases); i++)
        if (strstr(text, phrases[i]))
            return true;
    const char *slurm = strstr(text, "srun: error: ");
    return slurm && strstr(slurm, ": task");
}

/* What NCCL, the program and its launcher say outside the table, on any rank. */
static void take_message(reader *r, const char *text)
{
    const char *version = strstr(text, "CCL version");
    if (version && r->table && r->stage != FOOTER && !*r->table->nccl_version) {
        version = after(version, "CCL version");
        NH_TESTS_COPY(r->table->nccl_version, version, strspn(version, "0123456789."));
    }
    const char *failure = strstr(text, ": Test ");
    failure = failure && (strstr(failure, " failure ") || strstr(failure, " timeout "))
                  ? failure + 2
              : tells_of_bad_end(text) ? text + strspn(text, " \t")
                                       : NULL;
    if (failure)
        nh_tests_explain(r->table ? &r->table->failure : &r->early_failure,
                         "line %" PRId64 ": %.200s", r->line, failure);
}

static void add_row(reader *r, const nh_tests_row *row)
{
    nh_text_clear(&r->row);
    for (int placement = 0; placement < NH_PLACEMENTS; placement++) {
        const nh_series *series = nh_tests_add_series(r->run, row, placement);
        if (r->watcher)
            r->watcher->see(r->watcher->context, series);
    }
}

/* Whether the piece belongs to a row; if to a new one, the last is given up. */
static bool admit_piece(reader *r, const char *text, bool torn, bool terminated)
{
    nh_tests_row row;
    nh_error cause;
    /* What is left of a size that was torn looks like a smaller size. */
    bool torn_early = r->row.length && r->row_torn && !nh_tests_begins_row(r->row.data);
    if (!torn_early &&
        (nh_tests_begins_row(text) ||
         nh_tests_parse_row(&r->layout, text, terminated, &row, &cause) == NH_ROW_WHOLE)) {
        drop_row(r, "the row is incomplete");
        return true;
    }
    if ((r->row.length || torn) && nh_tests_continues_row(text))
        return true;
    if (nh_tests_holds_row(text))
        nh_tests_explain(&r->table->cut, "line %" PRId64 ": other output has run into a row",
                         r->line);
    return false;
}

static void take_row_piece(reader *r, const char *text, bool torn, bool terminated)
{
    if (!admit_piece(r, text, torn, terminated))
        return;
    r->row_line = r->row.length ? r->row_line : r->line;
    nh_text_add(&r->row, r->row_torn ? "" : " ");
    nh_text_add(&r->row, text);
    r->row_torn = torn;
    nh_tests_row row;
    nh_error cause;
    nh_tests_row_state state =
        nh_tests_parse_row(&r->layout, r->row.data, terminated, &row, &cause);
    if (state == NH_ROW_WHOLE)
        add_row(r, &row);
    else if (state == NH_ROW_BAD)
        drop_row(r, cause.message);
    else if (r->row.length > MAX_ROW_BYTES)
        drop_row(r, "the row is incomplete");
}

static void take_piece(reader *r, char *text, int rank, bool torn, bool terminated)
{
    take_message(r, text);
    torn |= nh_tests_cut_noise(&r->noise, r->table, text);
    char *start = text + strspn(text, " \t\"");
    if (nh_tests_parse_header(start, r->in_place_only, &r->layout)) {
        reach(r, ROWS);
        r->mode.cpu_time = r->layout.cpu_time;
        r->printing_rank = rank;
        r->in_place_only = false;
    } else if (*start == '#' || after(start, "Out of bounds values") ||
               after(start, "Avg bus bandwidth")) {
        take_comment(r, nh_trim(start + strspn(start, "#; \t")));
    } else if (r->stage == ROWS && !r->headerless && (rank < 0 || rank == r->printing_rank)) {
        take_row_piece(r, text, torn, terminated);
    } else if (nh_tests_begins_row(text) && r->stage == ROWS && !r->headerless) {
        nh_tests_explain(&r->table->cut,
                         "line %" PRId64 ": a row from rank %d has run into the table of another",
                         r->line, rank);
    } else if (nh_tests_begins_row(text)) {
        take_stray(r, "the row");
    }
}

/* Open MPI labels whatever a rank has written so far, so a line may hold several labels. */
static char *next_label(char *text)
{
    int rank;
    char *bracket = strstr(text, "]<std") ? strchr(text, '[') : NULL;
    for (; bracket; bracket = strchr(bracket + 1, '[')) {
        size_t length = nh_launcher_prefix(bracket, &rank);
        if (length > 2 && bracket[length - 2] == '>')
            return bracket;
    }
    return NULL;
}

static void take_line(reader *r, nh_line *line)
{
    r->line = line->number;
    nh_line_make_plain(line);
    for (char *text = line->text; text;) {
        int rank;
        text += nh_launcher_prefix(text, &rank);
        char *next = next_label(text);
        if (next)
            *next = '\0';
        take_piece(r, text, rank, next != NULL, next || line->terminated);
        if (next)
            *next = '[';
        text = next;
    }
    if (!line->terminated && r->table)
        drop_row(r, "the row is cut short");
}

bool nh_tests_read_text(nh_input *input, const nh_series_watcher *watcher, nh_run *run,
                        nh_error *error)
{
    reader r = {.watcher = watcher, .run = run};
    for (nh_line line; !r.too_many_ranks && nh_input_line(input, &line);)
        take_line(&r, &line);
    end_table(&r);
    nh_text_free(&r.row);
    nh_text_free(&r.early_failure);
    if (r.too_many_ranks)
        return nh_error_set(error, "%s:%" PRId64 ": the table goes beyond the limit of %d ranks",
                            nh_input_name(input), r.line, NH_MAX_RANKS);
    return run->launch_count ||
           nh_error_set(error,
                        "%s is not the output of nccl-tests: it is no JSON object, and no line "
                        "is a header with size, count, type, time and busbw",
                        nh_input_name(input));
}
