/* Writes a run directory with made-up times, for the sizes and the noise that the simulator cannot
 * give. It is marked as simulated, and all ranks' rows are in one file for each table. */
#include "../unit/noise.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/options.h"
#include "table/csv_write.h"
#include "table/manifest.h"

#include <inttypes.h>
#include <string.h>

#define CYCLES 10

typedef struct {
    int64_t ranks;
    int64_t launches;
    int64_t sizes;
    int64_t iterations;
    int64_t seed;
    int64_t slow_rank;
    int64_t slow_size;
    int64_t nccl_mib;
    double slowdown;
    bool ab;
} options;

#define NUMBER(name_, field, kind_, help_)                                                         \
    {                                                                                              \
        .name = (name_), .kind = NH_OPTION_##kind_, .offset = offsetof(options, field),            \
        .max = 1e12, .value_name = "N", .help = (help_)                                            \
    }

static const nh_option table[] = {
    NUMBER("ranks", ranks, INT, "eight to a host"),
    NUMBER("launches", launches, INT, "of each variant"),
    NUMBER("sizes", sizes, INT, "powers of two from 1 KiB"),
    NUMBER("iterations", iterations, INT, "timed one by one"),
    NUMBER("seed", seed, INT, "of the noise, which is 1% between launches"),
    NUMBER("slow-rank", slow_rank, INT, "takes 30% longer from 1 MiB"),
    NUMBER("slow-size", slow_size, SIZE, "takes longer, with another algorithm"),
    NUMBER("slowdown", slowdown, REAL, "by this percentage"),
    NUMBER("nccl-mib", nccl_mib, INT, "that a communicator holds"),
    {.name = "ab", .offset = offsetof(options, ab), .help = "variants old and new; new is slow"},
};

static const nh_syntax syntax = {
    .usage = "made_up_run DIR", .options = table, .option_count = NH_COUNT(table)};

static options o = {
    .ranks = 4, .launches = 1, .sizes = 20, .slow_rank = -1, .nccl_mib = 400, .slowdown = 10};
static nh_text files[NH_MAX_TABLES];
static nh_text planned;
static nh_text current_case;
static int64_t rows_made;

static void emit(nh_row *row, int64_t rank)
{
    nh_row_set_int(row, "rank", rank);
    nh_row_set_text(row, "case", current_case.data);
    nh_row_set_text(row, "backend", "sim");
    nh_row_set_int(row, "correct", true);
    if (!files[row->table->index].length)
        nh_csv_add_header(&files[row->table->index], row->table);
    nh_csv_add_row(&files[row->table->index], row);
    rows_made += rank == 0;
}

static void emit_times(nh_row *row, const char *column, double time_us, double jitter_percent)
{
    for (int64_t rank = 0; rank < o.ranks; rank++) {
        bool slow = rank == o.slow_rank && nh_row_int(row, "size_bytes") >= NH_MIB;
        nh_row_set_real(row, column,
                        round(time_us * noise(jitter_percent) * (slow ? 1.3 : 1) * 1e3) / 1e3);
        emit(row, rank);
    }
}

static double time_of(int64_t size_bytes)
{
    return (18 + (double)size_bytes / 1.2e5) * noise(1);
}

static void sweep(bool changed)
{
    for (int64_t i = 0; i < 2 * o.sizes; i++) {
        int64_t size_bytes = NH_KIB << i / 2;
        double time_us = time_of(size_bytes);
        time_us *= changed && size_bytes == o.slow_size ? 1 + o.slowdown / 100 : 1;
        for (int64_t iteration = -1; iteration < o.iterations; iteration++) {
            nh_row row = {.table =
                              iteration < 0 ? nh_built_in("sweep") : nh_built_in("iterations")};
            nh_row_set_int(&row, "line", i / 2);
            nh_row_set_text(&row, "placement", i % 2 ? "in-place" : "out-of-place");
            nh_row_set_int(&row, "iteration", iteration);
            nh_row_set_text(&row, "timing", "back-to-back");
            nh_row_set_int(&row, "size_bytes", size_bytes);
            nh_row_set_int(&row, "count", size_bytes / 4);
            nh_row_set_text(&row, "type", "float");
            nh_row_set_text(&row, "redop", "sum");
            nh_row_set_int(&row, "root", -1);
            nh_row_set_int(&row, "cycle", 0);
            nh_row_set_int(&row, "wrong", 0);
            emit_times(&row, iteration < 0 ? "time_us" : "duration_us",
                       time_us * (iteration == 7 ? 1.6 : 1), iteration < 0 ? 0.1 : 1);
        }
    }
}

static void timings(bool changed __attribute__((unused)))
{
    for (int64_t i = 0; i < 10; i++) {
        int64_t size_bytes = NH_KIB << (i / 2 * 4);
        double time_us = time_of(size_bytes) * (i % 2 ? 1.1 : 1) + (i % 2 ? 14 : 0);
        for (int64_t cycle = 0; cycle < CYCLES; cycle++) {
            nh_row row = {.table = nh_built_in("timings")};
            nh_row_set_int(&row, "size_bytes", size_bytes);
            nh_row_set_text(&row, "mode", i % 2 ? "decomposed" : "direct");
            nh_row_set_int(&row, "cycle", cycle);
            emit_times(&row, "duration_us", time_us, 0.3);
        }
    }
}

static void memory(bool changed)
{
    for (int64_t i = 0; i < 2 * o.ranks; i++) {
        int64_t mib = (changed ? o.nccl_mib : 400) / (i < o.ranks ? 4 : 1);
        nh_row row = {.table = nh_built_in("memory")};
        nh_row_set_text(&row, "mode", i < o.ranks ? "nccl-after-init" : "nccl-after-warmup");
        nh_row_set_int(&row, "payload_bytes", 256 * NH_MIB);
        nh_row_set_int(&row, "baseline_bytes", 0);
        nh_row_set_int(&row, "steady_delta_bytes", mib * NH_MIB);
        nh_row_set_int(&row, "peak_delta_bytes", (mib + 64) * NH_MIB);
        emit(&row, i % o.ranks);
    }
}

static void algorithms(bool changed)
{
    for (int64_t i = 0; i < o.sizes; i++) {
        nh_row row = {.table = nh_built_in("algorithms")};
        nh_row_set_text(&row, "collective", "all-reduce");
        nh_row_set_int(&row, "size_bytes", NH_KIB << i);
        nh_row_set_text(&row, "algorithm", changed && NH_KIB << i == o.slow_size ? "Tree" : "Ring");
        nh_row_set_text(&row, "protocol", "Simple");
        for (int64_t rank = 0; rank < o.ranks; rank++)
            emit(&row, rank);
    }
}

static void run_case(const char *name, const char *variant, int64_t launch, void (*body)(bool))
{
    nh_text_clear(&current_case);
    nh_text_add(&current_case, name);
    if (o.ab || o.launches > 1)
        nh_text_printf(&current_case, "@%s.%" PRId64, variant, launch);
    nh_text_printf(&planned, "%s%s", planned.length ? "," : "", current_case.data);
    rows_made = 0;
    body(strcmp(variant, "old") != 0);
    int64_t rows = rows_made;
    for (int64_t i = 0; i < 2 * o.ranks; i++) {
        nh_row row = {.table = nh_built_in("cases")};
        nh_row_set_text(&row, "status", i % 2 ? "pass" : "started");
        nh_row_set_int(&row, "rows", i % 2 ? rows : 0);
        emit(&row, i / 2);
    }
}

static void describe(nh_manifest *manifest)
{
    static const char *const fixed[][2] = {
        {"format", "1"},          {"harness_version", NH_VERSION},
        {"backend", "sim"},       {"warning", "a test program made these times up"},
        {"sweep.average", "1"},   {"nccl_version", "2.28.9"},
        {"sweep.agg_iters", "1"}, {"nccl_version_code", "22809"}};
    static const char *const ab[][2] = {{"variants", "old,new"},
                                        {"variant.old.nccl_version", "2.28.9"},
                                        {"variant.new.nccl_version", "2.30.3"}};
    for (size_t i = 0; i < NH_COUNT(fixed); i++)
        nh_manifest_add(manifest, fixed[i][0], "%s", fixed[i][1]);
    for (size_t i = 0; o.ab && i < NH_COUNT(ab); i++)
        nh_manifest_add(manifest, ab[i][0], "%s", ab[i][1]);
    nh_manifest_add(manifest, "finished_utc", "2026-01-01T00:00:00Z");
    nh_manifest_add(manifest, "world_size", "%" PRId64, o.ranks);
    nh_manifest_add(manifest, "cases", "%s", planned.data);
    nh_manifest_add(manifest, "sweep.per_iter_timing", "%d", o.iterations > 0);
    nh_manifest_add(manifest, "sweep.iters", "%" PRId64, o.iterations ? o.iterations : 20);
    nh_text key = {0};
    for (int64_t rank = 0; rank < o.ranks; rank++) {
        nh_text_clear(&key);
        nh_text_printf(&key, "rank.%" PRId64, rank);
        nh_manifest_add(manifest, key.data, "host=node%" PRId64 "; gpu=Simulated GPU", rank / 8);
    }
    nh_text_free(&key);
}

static bool save(const char *directory, nh_error *error)
{
    nh_manifest manifest = {0};
    describe(&manifest);
    nh_text name = {0};
    nh_text_printf(&name, "%s/raw", directory);
    bool ok =
        nh_make_directories(name.data, error) && nh_manifest_write(directory, &manifest, error);
    for (size_t each = 0; ok && nh_table_at(NULL, each); each++) {
        nh_text_clear(&name);
        nh_text_printf(&name, "raw/rank0_%s.csv", nh_table_at(NULL, each)->def.name);
        ok = !files[each].length || nh_replace_file(directory, name.data, &files[each], error);
    }
    nh_text_free(&name);
    nh_manifest_free(&manifest);
    return ok;
}

int main(int argc, char **argv)
{
    static nh_strings operands;
    nh_error error = {"give one directory"};
    if (nh_options_help(&syntax, argc, argv))
        return 0;
    bool ok =
        nh_options_parse(&syntax, argc - 1, argv + 1, &o, &operands, &error) && operands.count == 1;
    seed_noise(o.seed);
    for (int64_t i = 0; ok && i < o.launches * (1 + o.ab); i++) {
        const char *variant = !o.ab ? "base" : i % 2 ? "new" : "old";
        int64_t launch = i / (1 + o.ab) + 1;
        run_case("sweep/all-reduce", variant, launch, sweep);
        run_case("decomposition/timing", variant, launch, timings);
        run_case("memory/nccl-footprint", variant, launch, memory);
        if (launch == 1)
            run_case("offload/path", variant, launch, algorithms);
    }
    if (ok && save(operands.items[0], &error))
        return 0;
    nh_complain("%s", error.message);
    return 2;
}
