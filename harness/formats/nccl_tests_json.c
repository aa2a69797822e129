/* What the values in nccl-tests' JSON mean. */
#include "base/memory.h"
#include "base/number.h"
#include "base/rank_set.h"
#include "formats/nccl_tests_iterations.h"
#include "formats/nccl_tests_table.h"
#include "formats/nccl_tests_walk.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define IS(name) (strcmp(key, name) == 0)

typedef struct {
    nh_tests_mode mode;
    int64_t threads;
    int64_t gpus;
    int64_t blocking_argument;
    bool blocking_is_next;
    size_t argument_count;
    bool has_results;
    bool has_start; /* so the program wrote it, and would have ended it with a verdict */
    bool has_verdict;
    bool meaningless;
} document;

typedef struct {
    const nh_series_watcher *watcher;
    nh_run *run;
    nh_launch_info *table; /* NULL between documents */
    document doc;
    nh_tests_row row;
    bool row_ended;
    int placement;
    nh_tests_samples samples[NH_PLACEMENTS];
    size_t process_start;
    nh_text scratch;
} reader;

/* Whole numbers come as reals too. A missing one leaves `value` alone. */
static const char *read_int(const char *text, int64_t least, int64_t *value)
{
    double real;
    if (!*text)
        return NULL;
    if (!nh_parse_real(text, &real) || real != floor(real))
        return "is no whole number";
    if (real < (double)least || real > 0x1p62)
        return "is out of range";
    *value = (int64_t)real;
    return NULL;
}

static bool is_false(const char *text)
{
    return strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0;
}

static const char *take_top(reader *r, const char *key, const char *text)
{
    int64_t code = 0;
    if (IS("version"))
        NH_TESTS_COPY(r->table->version, text, strlen(text));
    else if (IS("launch"))
        NH_TESTS_COPY(r->table->launch, text, strlen(text));
    else if (IS("nccl_version") && !read_int(text, 0, &code))
        nh_tests_set_nccl_version(r->table, code);
    r->doc.has_start |= IS("start_time");
    if (IS("start_time") && !*r->run->time && strlen(text) == strlen("2026-01-31 12:00:00"))
        snprintf(r->run->time, sizeof(r->run->time), "%.10s%c%.8sZ", text, 'T', text + 11);
    r->table->simulated |= IS("backend") && strcasecmp(text, "sim") == 0;
    r->doc.meaningless |= IS("timings_meaningful") && is_false(text);
    return NULL;
}

/* Only the arguments tell which -z it was. */
static void take_argument(reader *r, const char *text)
{
    static const char *const spellings[] = {"-z", "--blocking=", "--blocking"};
    document *doc = &r->doc;
    if (doc->argument_count++ == 0)
        nh_tests_set_program(r->table, text);
    if (doc->blocking_is_next)
        nh_parse_int(text, &doc->blocking_argument);
    doc->blocking_is_next = false;
    for (size_t i = 0; i < NH_COUNT(spellings); i++) {
        size_t length = strlen(spellings[i]);
        if (strncmp(text, spellings[i], length) != 0)
            continue;
        doc->blocking_is_next = !text[length];
        nh_parse_int(text + length, &doc->blocking_argument);
    }
}

static const char *take_setting(reader *r, const char *key, const char *text)
{
    nh_tests_mode *mode = &r->doc.mode;
    mode->known |= IS("graph") || IS("blocking_collectives");
    mode->graph |= IS("graph") && *text && !is_false(text);
    if (IS("blocking_collectives"))
        mode->blocking = *text && !is_false(text) ? -1 : 0;
    int64_t *count = IS("nthreads")                ? &r->doc.threads
                     : IS("ngpus")                 ? &r->doc.gpus
                     : IS("iterations")            ? &r->table->iterations
                     : IS("aggregated_iterations") ? &r->table->aggregated
                     : IS("per_iter_skip")         ? &r->table->skipped_iterations
                                                   : NULL;
    return count ? read_int(text, 0, count) : NULL;
}

static const char *take_call(reader *r, const char *key, const char *text)
{
    if (IS("type"))
        NH_TESTS_COPY(r->row.call.type, text, strlen(text));
    else if (IS("redop"))
        NH_TESTS_COPY(r->row.call.redop, text, strlen(text));
    else if (IS("timing"))
        NH_TESTS_COPY(r->table->timing, text, strlen(text));
    r->row_ended |= IS("actual_iterations");
    return IS("size")   ? read_int(text, 0, &r->row.size_bytes)
           : IS("root") ? read_int(text, -1, &r->row.call.root)
                        : NULL;
}

static const char *take_figure(reader *r, const char *key, const char *text)
{
    nh_figures *f = &r->row.figures[r->placement];
    if (IS("nwrong"))
        return strcasecmp(text, "N/A") == 0 ? NULL : read_int(text, 0, &f->wrong);
    r->doc.mode.cpu_time |= IS("cpu_time");
    double *figure = IS("time") || IS("cpu_time") ? &f->time_us
                     : IS("alg_bw")               ? &f->algbw_GBs
                     : IS("bus_bw")               ? &f->busbw_GBs
                     : IS("min_us")               ? &f->min_us
                     : IS("max_us")               ? &f->max_us
                     : IS("avg_us")               ? &f->avg_us
                     : IS("p99_us")               ? &f->p99_us
                     : IS("cv_pct")               ? &f->cv_percent
                                                  : NULL;
    return figure ? nh_tests_read_real(text, strlen(text), figure) : NULL;
}

static const char *take_text(reader *r, nh_tests_place place, const char *key, const char *text)
{
    nh_launch_info *t = r->table;
    if (place == NH_AT_TOP)
        return take_top(r, key, text);
    if (place == NH_AT_CONFIG)
        return take_setting(r, key, text);
    if (place == NH_AT_ROW)
        return take_call(r, key, text);
    if (place == NH_AT_FIGURES || place == NH_AT_PER_ITERATION)
        return take_figure(r, key, text);
    if (place == NH_AT_ARGS)
        take_argument(r, text);
    else if (place == NH_AT_DEVICE && IS("hostname"))
        NH_TESTS_COPY(t->devices[t->device_count - 1].host, text, strlen(text));
    else if (place == NH_AT_DEVICE && IS("group"))
        nh_parse_int(text, &t->devices[t->device_count - 1].group);
    else if (place == NH_AT_DEVICE && IS("device_info"))
        NH_TESTS_COPY(t->devices[t->device_count - 1].gpu, text, strlen(text));
    else if (place == NH_AT_BOUNDS && IS("count") && text[strspn(text, "0.")])
        nh_tests_explain(&t->failure, "out of bounds values: %.20s", text);
    else if (place == NH_AT_BOUNDS && IS("okay") && is_false(text))
        nh_tests_explain(&t->failure, "its verdict is FAILED");
    else if (place == NH_AT_BANDWIDTH && IS("okay") && is_false(text))
        nh_tests_explain(&t->failure, "the average bus bandwidth is below the required one");
    else if (place == NH_AT_ERRORS)
        nh_tests_explain(&t->note, "%.500s", text);
    return NULL;
}

static const char *on_value(void *context, nh_tests_place place, const char *key, const char *text,
                            size_t length)
{
    reader *r = context;
    nh_text_clear(&r->scratch);
    nh_text_append(&r->scratch, text, length);
    return take_text(r, place, key, nh_trim(r->scratch.data));
}

static nh_tests_times *times_at(void *context, nh_tests_place place)
{
    reader *r = context;
    nh_tests_samples *s = &r->samples[r->placement];
    return place == NH_AT_TIMES ? &s->largest : &s->by_process;
}

static void clear_samples(nh_tests_samples *s)
{
    s->largest.count = s->by_process.count = s->process_count = s->iteration_count = 0;
    s->ragged = false;
}

static const char *on_enter(void *context, nh_tests_place place, int placement)
{
    static const char too_many[] = "goes beyond the limit of 1048576 ranks";
    reader *r = context;
    if (place == NH_AT_TOP) {
        r->table = nh_run_add_launch(r->run);
        r->doc = (document){.threads = 1, .gpus = 1, .blocking_argument = -1};
    } else if (place == NH_AT_DEVICE) {
        if (r->table->device_count == NH_MAX_RANKS)
            return too_many;
        (void)NH_APPEND(r->table->devices, r->table->device_count);
    } else if (place == NH_AT_ROW) {
        r->row = nh_tests_blank_row();
        r->row_ended = false;
        for (int p = 0; p < NH_PLACEMENTS; p++)
            clear_samples(&r->samples[p]);
    } else if (place == NH_AT_FIGURES || place == NH_AT_PER_ITERATION) {
        r->placement = placement;
        r->row.figures[placement].present = true;
    } else if (place == NH_AT_PROCESS) {
        r->process_start = r->samples[r->placement].by_process.count;
        if (r->samples[r->placement].process_count == NH_MAX_RANKS)
            return too_many;
    }
    r->doc.has_results |= place == NH_AT_RESULTS;
    r->doc.has_verdict |= place == NH_AT_BOUNDS;
    return NULL;
}

static void end_process(reader *r)
{
    nh_tests_samples *s = &r->samples[r->placement];
    size_t count = s->by_process.count - r->process_start;
    if (s->process_count++ == 0)
        s->iteration_count = count;
    s->ragged |= count != s->iteration_count;
}

/* A run that fails closes its brackets, wherever it was. */
static const char *end_row(reader *r)
{
    const nh_figures *f = r->row.figures;
    if (r->doc.has_start && !r->row_ended && !f[NH_IN_PLACE].present) {
        nh_tests_explain(&r->table->cut, "the run ended within a row");
        return NULL;
    }
    if (r->row.size_bytes < 0 || !(f[NH_OUT_OF_PLACE].present || f[NH_IN_PLACE].present))
        return "is not a result of nccl-tests, with a size and out_of_place or in_place";
    for (int placement = 0; placement < NH_PLACEMENTS; placement++) {
        const nh_series *series = nh_tests_add_series(r->run, &r->row, placement);
        if (r->watcher)
            nh_tests_show_iterations(&r->samples[placement], r->table, series, r->watcher);
    }
    return NULL;
}

static const char *end_document(reader *r)
{
    nh_launch_info *t = r->table;
    document *doc = &r->doc;
    double ranks = (double)t->device_count * (double)doc->threads * (double)doc->gpus;
    if (ranks > NH_MAX_RANKS)
        return "has more than the limit of 1048576 ranks";
    if (!doc->has_results && !doc->has_start)
        return "is not the JSON of nccl-tests: it has no results";
    if (doc->has_start && !doc->has_verdict)
        nh_tests_explain(&t->cut, "the run ended before its verdict (out_of_bounds)");
    if (doc->mode.blocking && doc->blocking_argument)
        doc->mode.blocking = doc->blocking_argument;
    t->rank_count = (int64_t)ranks;
    t->shared_gpu = doc->meaningless && !t->simulated;
    nh_tests_finish_table(r->run, doc->mode);
    r->table = NULL;
    return NULL;
}

static const char *on_leave(void *context, nh_tests_place place)
{
    if (place == NH_AT_PROCESS)
        end_process(context);
    return place == NH_AT_ROW   ? end_row(context)
           : place == NH_AT_TOP ? end_document(context)
                                : NULL;
}

bool nh_tests_read_json(nh_input *input, const nh_series_watcher *watcher, nh_run *run,
                        nh_error *error)
{
    reader r = {.watcher = watcher, .run = run};
    nh_tests_visitor visitor = {
        .enter = on_enter, .leave = on_leave, .value = on_value, .times = times_at, .context = &r};
    bool ok = nh_tests_walk(input, &visitor, error);
    if (ok && r.table) {
        nh_tests_explain(&r.table->cut, "the file ends in the middle of the JSON");
        const char *fault = end_document(&r);
        ok = !fault || nh_error_set(error, "%s is cut short, and %s", nh_input_name(input), fault);
    }
    for (int p = 0; p < NH_PLACEMENTS; p++) {
        free(r.samples[p].largest.us);
        free(r.samples[p].by_process.us);
        free(r.samples[p].by_iteration);
    }
    nh_text_free(&r.scratch);
    return ok;
}
