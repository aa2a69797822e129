/* Usage: per_iteration_json PROCESSES ITERATIONS ROWS
 * Prints what all_reduce_perf -I 1 -J would write, with made-up times: 8 processes to a host, 28
 * sizes to a cycle, process 5 a fifth slower from 1 MiB, and process 2 spiking now and then. */
#include "base/memory.h"
#include "base/number.h"
#include "base/stats.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define SIZES 28

static int64_t processes;
static int64_t iterations;

static void print_times(const double *times_us)
{
    for (int64_t i = 0; i < iterations; i++)
        printf("%c%f", i ? ',' : '[', times_us[i]);
    putchar(']');
}

static double time_of(int64_t process, int64_t size)
{
    double usual_us = (12 + (double)size / 1e5) * (1 + 0.02 * drand48());
    return usual_us * (process == 5 && size >= NH_MIB ? 1.2 : 1) *
           (process == 2 && drand48() < 0.03 ? 3.5 : 1);
}

static void print_placement(const char *name, int64_t size)
{
    double *each = nh_calloc((size_t)(processes * iterations), sizeof(double));
    double *slowest = nh_calloc((size_t)iterations, sizeof(double));
    for (int64_t i = 0; i < processes * iterations; i++) {
        each[i] = time_of(i / iterations, size);
        slowest[i % iterations] = NH_MAX(slowest[i % iterations], each[i]);
    }
    printf("\"%s_per_iter\":{\"times_us\":", name);
    print_times(slowest);
    printf(",\"per_process_max_times_us\":");
    for (int64_t p = 0; p < processes; p++) {
        putchar(p ? ',' : '[');
        print_times(each + p * iterations);
    }
    nh_stats s = nh_stats_of(slowest, (size_t)iterations);
    double algbw = (double)size / s.mean / 1e3;
    printf("],\"min_us\":%f,\"max_us\":%f,\"avg_us\":%f,\"p99_us\":%f,\"cv_pct\":%f},", s.min,
           s.max, s.mean, nh_nearest_rank(slowest, s.count, 99), s.cv_percent);
    printf("\"%s\":{\"time\":%f,\"alg_bw\":%f,\"bus_bw\":%f,\"nwrong\":0.000000},", name, s.mean,
           algbw, algbw * 2 * (double)(processes - 1) / (double)processes);
    free(each);
    free(slowest);
}

int main(int argc, char **argv)
{
    int64_t rows;
    if (argc != 4 || !nh_parse_int(argv[1], &processes) || !nh_parse_int(argv[2], &iterations) ||
        !nh_parse_int(argv[3], &rows) || processes < 1 || iterations < 1) {
        fputs("Usage: per_iteration_json PROCESSES ITERATIONS ROWS\n", stderr);
        return 2;
    }
    srand48(1);
    printf("{\"version\":3,\"start_time\":\"\",\"args\":[\"all_reduce_perf\"],"
           "\"env\":[\"TOKEN=made-up-secret\"],\"config\":{\"iterations\":%" PRId64 ",\"devices\":",
           iterations);
    for (int64_t p = 0; p < processes; p++)
        printf("%c{\"rank\":%" PRId64 ",\"hostname\":\"node%" PRId64 "\"}", p ? ',' : '[', p,
               p / 8);
    printf("]},\"results\":[");
    for (int64_t row = 0; row < rows; row++) {
        int64_t size = (int64_t)8 << row % SIZES;
        printf("%s{\"size\":%" PRId64 ",\"type\":\"float\",\"redop\":\"sum\",", row ? "," : "",
               size);
        print_placement("out_of_place", size);
        print_placement("in_place", size);
        printf("\"actual_iterations\":%" PRId64 "}", iterations);
    }
    puts("],\"out_of_bounds\":{\"count\":0,\"okay\":\"true\"},\"errors\":[\"\"]}");
    return 0;
}
