/* Usage: large_run DIR RANKS ROWS [timings]
 * Writes a passing run directory with a file for each rank and table, and times of full precision.
 * Each rank gets ROWS timed rows, a multiple of 100, and ten others. With `timings`, all timed rows
 * are of that table. */
#include "../unit/noise.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/number.h"
#include "table/csv_write.h"
#include "table/manifest.h"

#include <inttypes.h>
#include <string.h>

/* Formatting is slow, so the ranks take turns with this many sets of times. */
enum { MODELS = 61, ITERATIONS = 20, TIMED_SIZES = 5 };

typedef struct {
    nh_strings lines[NH_MAX_TABLES]; /* each from the comma after the rank */
    const char *case_name;
    int64_t rows_made;
    double clock_us;
} model;

static int64_t hundreds;
static size_t case_count;

static void emit(model *m, nh_row *row)
{
    nh_row_set_text(row, "case", m->case_name);
    nh_row_set_text(row, "backend", "sim");
    nh_row_set_int(row, "meaningful", false);
    nh_row_set_int(row, "correct", true);
    nh_text line = {0};
    nh_csv_add_row(&line, row);
    *NH_APPEND(m->lines[row->table->index].items, m->lines[row->table->index].count) = line.data;
    m->rows_made++;
}

static void emit_timed(model *m, nh_row *row, const char *column, int64_t size_bytes)
{
    double time_us = (18 + (double)size_bytes / 1.2e5) * noise(1);
    nh_row_set_int(row, "size_bytes", size_bytes);
    nh_row_set_real(row, column, time_us);
    nh_row_set_real(row, "entry_us", m->clock_us += time_us);
    nh_row_set_real(row, "clock_error_us", 3 * noise(20));
    nh_row_set_real(row, "idle_us", noise(50));
    emit(m, row);
}

static void sweep(model *m)
{
    for (int64_t i = 0; i < 4 * hundreds; i++) {
        int64_t size_bytes = (i / 2 + 1) * NH_MIB;
        for (int64_t iteration = 0; iteration <= ITERATIONS; iteration++) {
            bool whole_loop = iteration == ITERATIONS;
            nh_row row = {.table = whole_loop ? nh_built_in("sweep") : nh_built_in("iterations")};
            nh_row_set_int(&row, "line", i / 2);
            nh_row_set_text(&row, "placement", i % 2 ? "in-place" : "out-of-place");
            nh_row_set_int(&row, "iteration", iteration);
            nh_row_set_text(&row, "timing", "back-to-back");
            nh_row_set_int(&row, "count", size_bytes / 4);
            nh_row_set_text(&row, "type", "float");
            nh_row_set_text(&row, "redop", "sum");
            nh_row_set_int(&row, "root", -1);
            nh_row_set_int(&row, "cycle", 0);
            nh_row_set_int(&row, "wrong", 0);
            emit_timed(m, &row, whole_loop ? "time_us" : "duration_us", size_bytes);
        }
    }
}

static void timings(model *m)
{
    int64_t cycles = case_count == 1 ? 10 * hundreds : hundreds;
    for (int64_t i = 0; i < cycles * 2 * TIMED_SIZES; i++) {
        nh_row row = {.table = nh_built_in("timings")};
        nh_row_set_text(&row, "mode", i % 2 ? "decomposed" : "direct");
        nh_row_set_int(&row, "cycle", i / 2 % cycles);
        emit_timed(m, &row, "duration_us", NH_KIB << 4 * (i / 2 / cycles));
    }
}

static void completion(model *m)
{
    for (int64_t cycle = 0; cycle < 6 * hundreds; cycle++) {
        nh_row row = {.table = nh_built_in("group")};
        nh_row_set_text(&row, "kind", "completion");
        nh_row_set_text(&row, "variant", "grouped-16MiB-allreduce");
        nh_row_set_int(&row, "cycle", cycle);
        nh_row_set_real(&row, "host_us", 20 * noise(5));
        nh_row_set_real(&row, "device_us", 160 * noise(1));
        nh_row_set_int(&row, "event_ready_after_group_end", 0);
        emit(m, &row);
    }
}

static void footprint(model *m)
{
    for (int64_t i = 1; i <= 2; i++) {
        nh_row row = {.table = nh_built_in("memory")};
        nh_row_set_text(&row, "mode", i == 1 ? "nccl-after-init" : "nccl-after-warmup");
        nh_row_set_int(&row, "payload_bytes", 256 * NH_MIB);
        nh_row_set_int(&row, "baseline_bytes", 0);
        nh_row_set_int(&row, "steady_delta_bytes", i * 200 * NH_MIB);
        nh_row_set_int(&row, "peak_delta_bytes", i * 232 * NH_MIB);
        emit(m, &row);
    }
}

static const struct {
    const char *name;
    void (*body)(model *m);
} cases[] = {{"decomposition/timing", timings},
             {"group/completion", completion},
             {"memory/nccl-footprint", footprint},
             {"sweep/all-reduce", sweep}};

static void make_model(model *m)
{
    m->clock_us = 4e6;
    for (size_t i = 0; i < case_count; i++) {
        m->case_name = cases[i].name;
        nh_row row = {.table = nh_built_in("cases")};
        nh_row_set_text(&row, "status", "started");
        emit(m, &row);
        m->rows_made = 0;
        cases[i].body(m);
        nh_row_set_text(&row, "status", "pass");
        nh_row_set_real(&row, "duration_s", round(1500 * noise(5)) / 1000);
        nh_row_set_int(&row, "rows", m->rows_made);
        nh_row_set_text(&row, "detail", "made up, like the times");
        emit(m, &row);
    }
}

static bool write_rank(const char *raw, int rank, const model *m, nh_error *error)
{
    nh_text number = {0};
    nh_text_printf(&number, "%d", rank);
    bool ok = true;
    const nh_table *table;
    for (size_t t = 0; ok && (table = nh_table_at(NULL, t)); t++) {
        const nh_strings *lines = &m->lines[t];
        if (!lines->count)
            continue;
        nh_text name = {0};
        nh_text csv = {0};
        nh_text_printf(&name, "rank%d_%s.csv", rank, table->def.name);
        nh_csv_add_header(&csv, table);
        for (size_t i = 0; i < lines->count; i++) {
            nh_text_add(&csv, number.data);
            nh_text_add(&csv, lines->items[i]);
        }
        ok = nh_replace_file(raw, name.data, &csv, error);
        nh_text_free(&name);
        nh_text_free(&csv);
    }
    nh_text_free(&number);
    return ok;
}

static bool write_manifest(const char *directory, int ranks, nh_error *error)
{
    nh_text text = {0};
    nh_text_printf(&text,
                   "format=1\nbackend=sim\nworld_size=%d\nsweep.per_iter_timing=1\nsweep.iters=%d\n"
                   "sweep.average=1\nsweep.agg_iters=1\nfinished_utc=2026-01-01T00:00:00Z\ncases=",
                   ranks, ITERATIONS);
    for (size_t i = 0; i < case_count; i++)
        nh_text_printf(&text, "%s%s", cases[i].name, i + 1 < case_count ? "," : "\n");
    for (int rank = 0; rank < ranks; rank++)
        nh_text_printf(&text, "rank.%d=host=node%d; pid=%d; device=%d; gpu=Simulated GPU\n", rank,
                       rank / 8, 900 + rank % 8, rank % 8);
    bool ok = nh_replace_file(directory, NH_MANIFEST_FILE, &text, error);
    nh_text_free(&text);
    return ok;
}

int main(int argc, char **argv)
{
    static model models[MODELS];
    int64_t ranks = 0;
    int64_t rows = 0;
    bool only_timings = argc == 5 && strcmp(argv[4], "timings") == 0;
    if (argc != 4 + only_timings || !nh_parse_int(argv[2], &ranks) ||
        !nh_parse_int(argv[3], &rows) || ranks < 1 || rows < 100 || rows % 100) {
        nh_complain("usage: large_run DIR RANKS ROWS [timings], with ROWS a multiple of 100");
        return 2;
    }
    hundreds = rows / 100;
    case_count = only_timings ? 1 : NH_COUNT(cases);
    seed_noise(1);
    nh_error error;
    char *raw = nh_path_join(argv[1], "raw");
    bool ok = nh_make_directories(raw, &error) && write_manifest(argv[1], (int)ranks, &error);
    for (int rank = 0; ok && rank < ranks; rank++) {
        if (rank < MODELS)
            make_model(&models[rank]);
        ok = write_rank(raw, rank, &models[rank % MODELS], &error);
    }
    free(raw);
    if (!ok)
        nh_complain("%s", error.message);
    return ok ? 0 : 2;
}
