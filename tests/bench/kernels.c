/* Fill and verify against a plain copy of the same buffer, in one run: the C builds against
 * memcpy, or with --gpu the kernels against a device-to-device copy. */
#include "base/clock.h"
#include "base/stats.h"
#include "kernels/body.h"
#include "kernels/formula.h"

#include <stdio.h>
#include <stdlib.h>

#define BYTES ((size_t)256 << 20)
#define ROUNDS 9

typedef enum { COPY, FILL, VERIFY } job;

static bool on_gpu;

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        exit(3);
    }
}

static void *allocate(size_t size)
{
    void *data = NULL;
    if (on_gpu) {
        check(cudaMalloc(&data, size));
        check(cudaMemset(data, 0, size));
    } else if (posix_memalign(&data, 256, size) == 0) {
        memset(data, 0, size);
    } else {
        exit(3);
    }
    return data;
}

static double time_s(job which, const nh_kernel_args *args, void *other)
{
    int repeats = on_gpu ? 50 : 1;
    double start_s = nh_now_s();
    for (int i = 0; on_gpu && i < repeats; i++)
        check(which == COPY
                  ? cudaMemcpyAsync(other, args->data, BYTES, cudaMemcpyDeviceToDevice, NULL)
              : which == FILL ? nh_launch_fill(args, NULL)
                              : nh_launch_verify(args, NULL));
    if (on_gpu)
        check(cudaDeviceSynchronize());
    else if (which == COPY)
        memcpy(other, args->data, BYTES);
    else
        (which == FILL ? nh_fill_on_host : nh_verify_on_host)(args, nh_block_count(args),
                                                              NH_THREADS);
    return (nh_now_s() - start_s) / repeats;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int type;
        nh_reduction reduction;
    } kinds[] = {{"float32 sum", 7, NH_REDUCE_SUM}, {"float32 moved", 7, NH_REDUCE_NOTHING},
                 {"int64 sum", 4, NH_REDUCE_SUM},   {"bfloat16 sum", 9, NH_REDUCE_SUM},
                 {"uint8 sum", 1, NH_REDUCE_SUM},   {"float32 avg", 7, NH_REDUCE_AVERAGE}};
    on_gpu = argc > 1 && strcmp(argv[1], "--gpu") == 0;
    nh_kernel_args args = {.data = allocate(BYTES), .mismatches = allocate(sizeof(nh_mismatches))};
    void *other = allocate(BYTES);
    printf("%s, 256 MiB, medians of %d. Rates are of the buffer's size, which a copy moves twice.\n"
           "%-14s %10s %10s %12s\n",
           on_gpu ? "GPU" : "C build", ROUNDS, "data", "copy GB/s", "fill/copy", "verify/copy");
    for (size_t k = 0; k < sizeof(kinds) / sizeof(kinds[0]); k++) {
        args.formula = nh_formula_result(
            &(nh_data_set){.type = kinds[k].type, .reduction = kinds[k].reduction, .job_ranks = 8},
            8);
        args.count = BYTES / args.formula.size;
        double seconds[3][ROUNDS];
        double medians[3];
        for (int round = 0; round < ROUNDS; round++)
            for (job which = COPY; which <= VERIFY; which++)
                seconds[which][round] = time_s(which, &args, other);
        for (job which = COPY; which <= VERIFY; which++)
            medians[which] = nh_stats_of(seconds[which], ROUNDS).median;
        printf("%-14s %10.1f %10.2f %12.2f\n", kinds[k].name, BYTES / medians[COPY] / 1e9,
               medians[COPY] / medians[FILL], medians[COPY] / medians[VERIFY]);
    }
    nh_mismatches found = {.count = 1};
    if (on_gpu)
        check(cudaMemcpy(&found, args.mismatches, sizeof(found), cudaMemcpyDeviceToHost));
    else
        found = *args.mismatches;
    if (found.count)
        printf("Verify rejected %llu elements that fill had written.\n", found.count);
    exit(found.count != 0);
}
