/* Finds nccl-tests' tables among whatever else a job printed. */
#include "base/memory.h"
#include "base/number.h"
#include "base/rank_set.h"
#include "formats/log_line.h"
#include "formats/nccl_tests_cells.h"
#include "formats/nccl_tests_noise.h"
#include "formats/nccl_tests_table.h"
#include "nccl/collectives.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_ROW_BYTES 4096
#define MOST_INFERRED_RANKS 1024

/* The parts of a table, in order. Any may be missing, and one out of order begins the next table.
 */
typedef enum { NOTHING, VERSION, PROGRAM, SETTINGS, DEVICES, ROWS, FOOTER } stage;

/* The lines of a process or host that printed a table while another's was open. */
typedef struct {
    nh_log_labels labels;
    nh_strings lines;
    int64_t *numbers;
} waiting_lines;

typedef struct {
    const nh_series_watcher *watcher;
    nh_run *run;
    nh_launch_info *table;
    nh_tests_mode mode;
    nh_tests_layout layout;
    nh_tests_noise noise;
    nh_text early_failure; /* from before the first table */
    int64_t line;
    nh_log_labels owner; /* of the open table */
    waiting_lines *waiting;
    size_t waiting_count;
    char warning[NH_LOG_HOST_BYTES + 256]; /* NCCL's last */
    int64_t highest_rank;
    nh_text row; /* the pieces so far */
    int64_t row_line;
    stage stage;
    int printing_rank; /* by the launcher's label on the header */
    int first_ranks;   /* the table's devices that are rank 0 */
    bool too_many_ranks;
    bool in_place_only;
    bool headerless; /* the table has rows that no header explains */
    bool row_torn;   /* the last piece was broken off, maybe within a cell */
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

/* People cut Rank lines out of what they paste, the last ones too. Where the collective is known,
 * the largest row's two bandwidths then tell whether there were more. */
static void count_ranks(reader *r)
{
    nh_launch_info *t = r->table;
    t->rank_count = t->device_count ? r->highest_rank + 1 : 0;
    t->lone_launches = t->rank_count == 1 ? r->first_ranks : 0;
    const nh_collective *collective = t->collective ? nh_collective_named(t->collective) : NULL;
    const nh_figures *best = NULL;
    for (size_t i = t->first_series; i < t->first_series + t->series_count; i++)
        if (!best || r->run->series[i].figures.algbw_GBs > best->algbw_GBs)
            best = &r->run->series[i].figures;
    if (!collective || collective->algbw_is_busbw || !best || !(best->busbw_GBs > 0) ||
        r->first_ranks > 1)
        return;
    int64_t fitting = 0;
    int fits = 0;
    for (int64_t n = NH_MAX(t->rank_count, 2); n <= MOST_INFERRED_RANKS && fits < 2; n++) {
        double factor = nh_on_bus(collective, 1, n);
        if (fabs(best->algbw_GBs * factor - best->busbw_GBs) <=
            0.0051 * (1 + factor)) /* rounding */
            fitting = fits++ ? fitting : n;
    }
    t->rank_count = fits == 1 ? fitting : t->rank_count;
}

static void end_table(reader *r)
{
    if (!r->table)
        return;
    drop_row(r, "the row is incomplete");
    if (r->stage != FOOTER)
        nh_tests_explain(&r->table->cut, "the table has no footer (Out of bounds values)");
    count_ranks(r);
    nh_tests_finish_table(r->run, r->mode);
}

static void reach(reader *r, stage next)
{
    if (!r->table || next <= r->stage) {
        end_table(r);
        r->table = nh_run_add_launch(r->run);
        r->mode = (nh_tests_mode){0};
        r->headerless = false;
        r->highest_rank = r->first_ranks = 0;
        *r->warning = '\0';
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
    int64_t rank = strtoll(after(text, "Rank "), NULL, 10);
    r->too_many_ranks |= r->table->device_count == NH_MAX_RANKS || rank >= NH_MAX_RANKS;
    r->highest_rank = NH_MAX(r->highest_rank, NH_MIN(rank, NH_MAX_RANKS));
    r->first_ranks += rank == 0;
    nh_device *device = NH_APPEND(r->table->devices, r->table->device_count);
    device->rank = rank;
    device->group = number_after(text, " Group ");
    device->device = number_after(text, " device ");
    device->pid = number_after(text, " Pid ");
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

/* "node1: Test NCCL failure ...", and then " .. node1 pid 1002: Test failure ..." */
static void take_failing_process(reader *r, const char *text, const char *test, const char *host)
{
    nh_launch_info *t = r->table;
    const char *pid = memmem(text, (size_t)(test - text), " pid ", strlen(" pid "));
    const char *end = pid ? pid : test;
    const char *start = end;
    while (start > text && start[-1] != ' ')
        start--;
    char name[sizeof(t->failed_host)];
    NH_TESTS_COPY(name, start < end ? start : host,
                  start < end ? (size_t)(end - start) : strlen(host));
    if (!*t->failed_host)
        NH_COPY_TEXT(t->failed_host, name);
    if (pid && !t->failed_pid && strcmp(name, t->failed_host) == 0)
        t->failed_pid = number_after(pid, " pid ");
}

/* What NCCL, the program and its launcher say outside the table, on any rank. */
static void take_message(reader *r, const char *text, const char *host)
{
    const char *version = strstr(text, "CCL version");
    if (version && r->table && r->stage != FOOTER && !*r->table->nccl_version) {
        version = after(version, "CCL version");
        NH_TESTS_COPY(r->table->nccl_version, version, strspn(version, "0123456789."));
    }
    const char *warning = strstr(text, "NCCL WARN ");
    if (warning)
        NH_COPY_TEXT(r->warning, text);
    const char *test = after(text, "Test ") ? text : strstr(text, ": Test ");
    bool failed = test && (strstr(test, " failure ") || strstr(test, " timeout "));
    if (failed && r->table)
        take_failing_process(r, text, test, host);
    if (!failed && !tells_of_bad_end(text))
        return;
    nh_tests_explain(r->table ? &r->table->failure : &r->early_failure, "line %" PRId64 ": %.200s",
                     r->line, failed ? test + strspn(test, ": ") : text + strspn(text, " \t"));
    if (r->table && *r->warning)
        nh_tests_explain(&r->table->note, "%s", r->warning);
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

/* Pasting loses the #, so nccl-tests' own words do as well. */
static bool is_comment(const char *text)
{
    static const char *const starts[] = {"Out of bounds values",
                                         "Avg bus bandwidth",
                                         "Collective test starting",
                                         "nThread ",
                                         "nccl-tests version",
                                         "nccl-harness version",
                                         "SIMULATED:",
                                         "Shared GPU:",
                                         "Blocking Enabled"};
    if (!isalpha((unsigned char)*text))
        return *text == '#';
    for (size_t i = 0; i < NH_COUNT(starts); i++)
        if (after(text, starts[i]))
            return true;
    return after(text, "Rank ") && strstr(text, " Pid ");
}

static void take_piece(reader *r, char *text, const nh_log_labels *labels, bool torn,
                       bool terminated)
{
    int rank = labels->rank;
    take_message(r, text, labels->host);
    torn |= nh_tests_cut_noise(&r->noise, r->table, text);
    char *start = text + strspn(text, " \t\"");
    if (nh_tests_parse_header(start, r->in_place_only, &r->layout)) {
        reach(r, ROWS);
        r->mode.cpu_time = r->layout.cpu_time;
        r->printing_rank = rank;
        r->in_place_only = false;
    } else if (is_comment(start)) {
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
    nh_log_labels labels;
    char *bracket = strstr(text, "]<std") ? strchr(text, '[') : NULL;
    for (; bracket; bracket = strchr(bracket + 1, '[')) {
        size_t length = nh_log_labels_read(bracket, &labels);
        if (length > 2 && bracket[length - 2] == '>')
            return bracket;
    }
    return NULL;
}

static void take_line(reader *r, char *text, nh_log_labels labels, bool terminated)
{
    while (text) {
        char *next = next_label(text);
        if (next)
            *next = '\0';
        take_piece(r, text, &labels, next != NULL, next || terminated);
        if (next)
            *next = '[';
        text = next ? next + nh_log_labels_read(next, &labels) : NULL;
    }
    if (!terminated && r->table)
        drop_row(r, "the row is cut short");
}

static bool same_source(const nh_log_labels *a, const nh_log_labels *b)
{
    return a->rank == b->rank && strcmp(a->host, b->host) == 0;
}

/* Under pdsh, or a launcher that makes every process rank 0, several print tables at once. */
static bool must_wait(reader *r, const nh_log_line *line)
{
    const nh_log_labels *labels = &line->labels;
    waiting_lines *own = NULL;
    for (size_t i = 0; i < r->waiting_count && !own; i++)
        own = same_source(&r->waiting[i].labels, labels) ? &r->waiting[i] : NULL;
    const char *text = line->text + strspn(line->text, "# \t");
    bool opens = isalpha((unsigned char)*text) &&
                 (after(text, "nThread ") || after(text, "Collective test starting") ||
                  after(text, "nccl-tests version"));
    if (!own && opens && r->table && r->stage != FOOTER && !same_source(&r->owner, labels)) {
        own = NH_APPEND(r->waiting, r->waiting_count);
        own->labels = *labels;
    }
    if (own) {
        size_t count = own->lines.count;
        *NH_APPEND(own->numbers, count) = line->whole.number;
        nh_strings_add(&own->lines, line->text);
    } else if (opens) {
        r->owner = *labels;
    }
    return own != NULL;
}

static void take_waiting_lines(reader *r)
{
    for (waiting_lines *w = r->waiting; w < r->waiting + r->waiting_count; w++) {
        for (size_t i = 0; i < w->lines.count; i++) {
            r->line = w->numbers[i];
            take_line(r, w->lines.items[i], w->labels, true);
        }
        nh_strings_free(&w->lines);
        free(w->numbers);
    }
    free(r->waiting);
}

bool nh_tests_read_text(nh_input *input, const nh_series_watcher *watcher, nh_run *run,
                        nh_error *error)
{
    reader r = {.watcher = watcher, .run = run};
    for (nh_log_line line; !r.too_many_ranks && nh_log_line_next(input, &line);) {
        r.line = line.whole.number;
        if (!must_wait(&r, &line))
            take_line(&r, line.text, line.labels, line.whole.terminated);
    }
    take_waiting_lines(&r);
    end_table(&r);
    nh_text_free(&r.row);
    run->stray = !run->launch_count && !r.early_failure.length;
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
