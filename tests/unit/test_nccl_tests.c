#include "base/memory.h"
#include "base/number.h"
#include "formats/nccl_tests.h"
#include "scratch_file.h"
#include "unit.h"

#include <stdlib.h>

#define SETTINGS                                                                                   \
    "# nThread 1 nGpus 1 minBytes 8 maxBytes 16 step: 2(factor) warmup iters: 5 iters: 20 "        \
    "agg iters: 3 validation: 1 graph: 0\n"
#define DEVICES                                                                                    \
    "#  Rank  0 Group  0 Pid     11 on      7east device  0 [0000:01:00] Some GPU \n"              \
    "#  Rank  1 Group  0 Pid     12 on       west device  0 [0000:01:00] Some GPU\n"
#define HEADER "#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
#define ROW "   8   2 float  sum  -1  10.50  1.25  2.50  0  11.50  1.20  2.40  0\n"
#define FOOTER "# Out of bounds values : 0 OK\n"

#define JSON_START                                                                                 \
    "{\"version\":3,\"start_time\":\"x\",\"args\":[\"/a/reduce_perf_mpi\",\"-z\",\"2\"],"          \
    "\"env\":[\"TOKEN=secret\"],\"nccl_version\":22809,\"config\":{\"nthreads\":2,\"ngpus\":2,"    \
    "\"graph\":0,\"blocking_collectives\":\"true\",\"devices\":[{\"hostname\":\"a\","              \
    "\"device_info\":\"G\"},{\"hostname\":\"b\"}]},\"results\":["
#define JSON_ROW                                                                                   \
    "{\"size\":8,\"type\":\"half\",\"redop\":\"max\",\"root\":\"     1\",\"out_of_place\":{"       \
    "\"cpu_time\":1.5,\"bus_bw\":\"nan\",\"nwrong\":null},\"in_place\":{\"cpu_time\":2.5,"         \
    "\"bus_bw\":3.0,\"nwrong\":12.000000},\"actual_iterations\":20}"
#define JSON_END "],\"out_of_bounds\":{\"count\":0,\"okay\":\"true\"},\"errors\":[\"\"]}"

static nh_run file;
static nh_error error;

static bool read_bytes(const char *bytes, size_t size)
{
    nh_run_free(&file);
    return nh_tests_read(scratch_file(bytes, size), NULL, &file, &error);
}

static const nh_launch_info *table_of(const char *text)
{
    if (!read_bytes(text, strlen(text)))
        fail_msg("%s", error.message);
    return file.launches;
}

static const nh_series *series_at(size_t table, size_t row, int placement)
{
    return &file.series[file.launches[table].first_series + 2 * row + placement];
}

static const char *refusal_of(const char *text)
{
    assert_false(read_bytes(text, strlen(text)));
    return error.message;
}

static void assert_the_usual_row(const nh_launch_info *t)
{
    assert_string_equal(nh_text_str(&t->cut), "");
    assert_int_equal(t->series_count / 2, 1);
    assert_int_equal(series_at(0, 0, 0)->call.root, -1);
    assert_near(series_at(0, 0, 0)->figures.time_us, 10.5);
    assert_near(series_at(0, 0, 1)->figures.busbw_GBs, 2.4);
    assert_int_equal(series_at(0, 0, 0)->figures.wrong, 0);
}

TEST(text_tells_of_its_run)
{
    const nh_launch_info *t = table_of(
        "# nccl-tests version 2.19.6 nccl-headers=22000 nccl-library=22809\n"
        "# Collective test starting: all_gather_perf\n" SETTINGS
        "# Blocking Enabled: wait and barrier after each inner iteration (-m) \n" DEVICES HEADER ROW
            FOOTER);
    assert_the_usual_row(t);
    assert_string_equal(t->collective, "all-gather");
    assert_string_equal(t->nccl_version, "2.28.9");
    assert_string_equal(t->timing, "one-at-a-time-with-barrier");
    assert_int_equal(t->rank_count, 2);
    assert_int_equal(t->iterations, 20);
    assert_int_equal(t->aggregated, 3);
    assert_string_equal(t->devices[0].host, "7east");
    assert_string_equal(t->devices[0].gpu, "Some GPU");
    assert_false(t->simulated);
    assert_true(table_of(SETTINGS "# SIMULATED: x\n" HEADER ROW FOOTER)->simulated);
    assert_string_equal(table_of(HEADER ROW FOOTER)->timing, "");
}

TEST(rows_are_put_together_again)
{
    static const char *const texts[] = {
        DEVICES HEADER "   8   2 float  sum  -17east:1:1 [0] NCCL INFO a\n"
                       "west:2:2 [0] NCCL INFO 1 2 3\n"
                       "  10.50  1.25  2.50  07east:1:1 [0] NCCL INFO b\n"
                       "  11.50  1.20  2.40  0\n" FOOTER,
        DEVICES HEADER "   8   2 float  sum  -1  1west:2:2 [0] NCCL INFO a\n"
                       "0.50  1.25  2.50  0  11.50  1.20  2.40  0\n" FOOTER,
        HEADER "   8   2 float  sum  -1\n[2026-01-01 10:00:00] h:1:1 [0] x.cc:1 NCCL WARN w\n"
               "  10.50  1.25  2.50  0  11.50  1.20  2.40  0\n" FOOTER,
        "[1,0]<stdout>:" HEADER "[1,0]<stdout>:   8   2 float  sum  -1[1,1]<stdout>:5 6 7\n"
        "[1,0]<stdout>:  10.50  1.25  2.50  0[1,0]<stdout>:  11.50  1.20  2.40  0\n"
        "[1,0]<stdout>:" FOOTER,
        " 0: " HEADER " 0: 1 2 3 4 5 6 7 8 9 10 11 12 13\n 0: " ROW " 0: " FOOTER " 0: " ROW,
        HEADER "   8   2 float       -1  10.50  1.25  2.50  0  11.50  1.20  2.40  N/A\n" FOOTER,
        HEADER "\033[1;32m8\xc2\xa0 2 float sum -1 10.5\033[0m 1.25 2.5 0 11.5 1.2 2.4 0\n" FOOTER,
        "Title\r\n\r\n#;SIZE;Count;Type;Redop;Root;Time;Algbw;Busbw;#Wrong;Time;Algbw;Busbw;#"
        "Wrong\r\n"
        "8;2;float;sum;-1;10,5;1,25;2,5;0;11,5;1,2;2,4;0\r\n" FOOTER,
    };
    for (size_t i = 0; i < NH_COUNT(texts); i++)
        assert_the_usual_row(table_of(texts[i]));
    table_of(DEVICES HEADER "  10west:2:2 [0] NCCL INFO a\n24 256 float sum -1 1 1 2 0 1 1 2 0\n");
    assert_int_equal(series_at(0, 0, 0)->key.size_bytes, 1024);
}

TEST(damage_is_never_silent)
{
    const nh_launch_info *t = table_of(HEADER "8 2 float sum -1 1,234 1 2 0 1 1 2 0\n" ROW FOOTER);
    assert_int_equal(t->series_count / 2, 1);
    assert_contains(t->cut.data, "line 2: '1,234' in column time");
    assert_contains(table_of(HEADER "8 2 float sum -1 1.0\n" ROW FOOTER)->cut.data, "line 2");
    assert_contains(table_of(HEADER ROW "warning" ROW FOOTER)->cut.data, "line 3: other output");
    assert_contains(table_of(HEADER ROW)->cut.data, "no footer");
    assert_int_equal(table_of(HEADER "8 2 float sum -1 1 1 2 0 1 1 2 12")->series_count / 2, 0);
    assert_int_equal(table_of(HEADER "8 2 float sum -1 1 1 2 0 1 1 2 0")->series_count / 2, 1);
    assert_contains(table_of(HEADER ROW "# Out of bounds values : 2 FAILED\n")->failure.data, "2");
    assert_contains(table_of(HEADER ROW FOOTER "h: Test NCCL failure a.cu:1\n")->failure.data,
                    "line 4: Test NCCL failure");
    assert_contains(refusal_of("1 2 3\n"), "not the output of nccl-tests");
    assert_contains(refusal_of(""), "is empty");
}

TEST(tables_and_cycles_are_told_apart)
{
    table_of(SETTINGS HEADER SETTINGS HEADER ROW ROW FOOTER HEADER ROW
             "16 4 float sum -1 1 1 2 2.14748e+09 1 1 2 0\n" ROW FOOTER);
    assert_int_equal(file.launch_count, 3);
    assert_true(file.launches[0].cut.length);
    assert_int_equal(series_at(1, 1, 0)->call.cycle, 1);
    assert_int_equal(series_at(2, 1, 0)->call.cycle, 0);
    assert_int_equal(series_at(2, 1, 0)->figures.wrong, 2147480000);
    assert_int_equal(series_at(2, 2, 0)->call.cycle, 1);
}

TEST(json_tells_of_its_run)
{
    const nh_launch_info *t = table_of(JSON_START JSON_ROW JSON_END JSON_START JSON_ROW JSON_END);
    assert_int_equal(file.launch_count, 2);
    assert_string_equal(t->collective, "reduce");
    assert_string_equal(t->timing, "one-at-a-time-unaligned+cpu-time");
    assert_int_equal(t->rank_count, 8);
    assert_int_equal(t->cut.length + t->failure.length + t->note.length, 0);
    assert_int_equal(series_at(0, 0, 0)->call.root, 1);
    assert_true(isnan(series_at(0, 0, 0)->figures.busbw_GBs));
    assert_int_equal(series_at(0, 0, 0)->figures.wrong, -1);
    assert_int_equal(series_at(0, 0, 1)->figures.wrong, 12);

    t = table_of(JSON_START JSON_ROW ",{\"size\":16,\"out_of_place\":{\"time\":1}}]}");
    assert_int_equal(t->series_count / 2, 1);
    assert_contains(t->cut.data, "within a row");
    assert_contains(table_of(JSON_START JSON_ROW "]}")->cut.data, "before its verdict");
}

TEST(a_file_cut_anywhere_gives_its_whole_rows_and_says_so)
{
    static const char json[] = JSON_START JSON_ROW "," JSON_ROW JSON_END;
    for (size_t size = strlen(JSON_START); size < strlen(json); size++) {
        assert_true(read_bytes(json, size));
        assert_true(file.launches[0].cut.length);
        assert_int_equal(file.launches[0].series_count / 2,
                         (size >= strlen(JSON_START JSON_ROW)) +
                             (size >= strlen(JSON_START JSON_ROW "," JSON_ROW)));
    }
    static const char text[] = HEADER ROW ROW "# Out of bounds values : ";
    for (size_t size = strlen(HEADER); size <= strlen(text); size++) {
        assert_true(read_bytes(text, size));
        assert_true(file.launches[0].cut.length);
        assert_int_equal(file.launches[0].series_count / 2,
                         (size + 1 >= strlen(HEADER ROW)) + (size + 1 >= strlen(HEADER ROW ROW)));
    }
}

static const char *refusal_of_repeated(const char *start, const char *piece, size_t count)
{
    nh_text text = {0};
    nh_text_add(&text, start);
    for (size_t i = 0; i < count; i++)
        nh_text_add(&text, piece);
    refusal_of(text.data);
    nh_text_free(&text);
    return error.message;
}

TEST(bad_input_is_refused_by_place_and_cause)
{
    assert_contains(refusal_of("{\"a\":1}"), "has no results");
    assert_contains(refusal_of("Title\r\n\r\n{\"version\":1,\"results\":7}"), ":3:24: results");
    assert_contains(refusal_of("{\"results\":\n{}}"), ":2:1: results should be an array");
    assert_contains(refusal_of("{\"results\":[{\"size\":\"8,5\"}]}"), "size is no whole number");
    assert_contains(refusal_of("{\"results\":[{\"in_place\":{\"time\":-1}}]}"), "time is out of");
    assert_null(strstr(refusal_of("{\"env\":[\"secret\" 1]}"), "secret"));
    assert_contains(refusal_of_repeated("", "# Rank 0 Pid 1 on a\n", (1 << 20) + 1), ":1048577: ");
    assert_contains(refusal_of_repeated("{\"a\":", "[", 100), "limit of 64 levels");
    assert_contains(refusal_of_repeated("{\"a\":\"", "xxxx", 1 << 19), "limit of 1 MiB");
    assert_contains(refusal_of_repeated("{\"results\":[{\"in_place_per_iter\":{"
                                        "\"per_process_max_times_us\":[",
                                        "[1],", (1 << 20) + 1),
                    "limit of 1048576 ranks");
}

TEST(the_quick_way_to_a_number_rounds_as_strtod)
{
    uint64_t bits = 1;
    for (int i = 0; i < 200000; i++) {
        char text[40];
        double value;
        bits = bits * 6364136223846793005U + 1442695040888963407U;
        int length = snprintf(text, sizeof(text), "%.*f", i % 12, (double)(bits >> 11) / 3e10);
        assert_true(nh_parse_real_bytes(text, (size_t)length, &value));
        assert_true(value == strtod(text, NULL));
    }
}

#define WITH_TIMES(times)                                                                          \
    "{\"results\":[{\"size\":8,\"in_place_per_iter\":{\"times_us\":[" times "]}}]}"

static void sum_times(void *sum, const nh_series *series)
{
    for (size_t i = 0; i < series->largest_count; i++)
        *(double *)sum += series->largest[i];
}

TEST(arrays_of_times_keep_to_json)
{
    static const char text[] = WITH_TIMES("0.5,10,2e2,3000, 4,\"5\",6.25");
    double sum = 0;
    nh_run_free(&file);
    assert_true(nh_tests_read(scratch_file(text, strlen(text)),
                              &(nh_series_watcher){.see = sum_times, .context = &sum}, &file,
                              &error));
    assert_near(sum, 3225.75);
    assert_contains(refusal_of(WITH_TIMES("1,2,")), "not valid JSON");
    assert_contains(refusal_of(WITH_TIMES("1,02,3")), "not valid JSON");
    assert_contains(refusal_of(WITH_TIMES("1,2.,3")), "not valid JSON");
    assert_contains(refusal_of(WITH_TIMES("1,-2,3")), ":1:59: the value is out of range");
    assert_contains(refusal_of(WITH_TIMES("1,99999999999999999999,3")), "is out of range");
    assert_contains(refusal_of(WITH_TIMES("1,[2,3]")), "should be a number");
}

RUN_TESTS(T(arrays_of_times_keep_to_json), T(text_tells_of_its_run), T(rows_are_put_together_again),
          T(damage_is_never_silent), T(tables_and_cycles_are_told_apart), T(json_tells_of_its_run),
          T(a_file_cut_anywhere_gives_its_whole_rows_and_says_so),
          T(bad_input_is_refused_by_place_and_cause), T(the_quick_way_to_a_number_rounds_as_strtod))
