/* Timing, and rows for the rank's tables. */
#ifndef NCCL_HARNESS_MEASURE_H
#define NCCL_HARNESS_MEASURE_H

#include <nccl_harness/case.h>
#include <nccl_harness/sweep.h>

/* The run's --warmups, or the default. */
NH_API int nh_warmups(const nh_case *c);
/* The run's --cycles, or the default. */
NH_API int nh_cycles(const nh_case *c);
/* The number of the run's --sizes, or of the default ones. */
NH_API size_t nh_size_count(const nh_case *c);
/* One of those sizes; `index` must be less than nh_size_count. */
NH_API size_t nh_size_bytes(const nh_case *c, size_t index);
/* The run's settings for sweeps. They last as long as the case. */
NH_API const nh_sweep_options *nh_sweep(const nh_case *c);

/* The host's monotonic clock. */
NH_API double nh_host_us(void);

/* Aligns the ranks with an untimed AllReduce on the stream, then records the start event. */
NH_API nh_status nh_timer_start(nh_case *c, ncclComm_t comm, cudaStream_t stream);
/* Records the end event. `ready`, unless NULL, gets whether the event is complete at once. */
NH_API nh_status nh_timer_stop(nh_case *c, bool *ready);
/* Waits for the stream, and gives the time between the events. */
NH_API nh_status nh_timer_read(nh_case *c, double *duration_us);

/* For timing by the host's clock: all ranks return at nearly one moment, the stream idle. */
NH_API nh_status nh_align(nh_case *c, ncclComm_t comm, cudaStream_t stream);

/* When a rank's work could begin: once the host had issued it, and the stream had got that far.
 * This struct will not change. */
typedef struct {
    double entry_us; /* on rank 0's clock */
    double error_us; /* either way, at most */
    double idle_us;  /* how long, at least, the stream had been waiting for the work */
} nh_arrival;

/* On all ranks, after nh_timer_read: the arrival of the work that was timed. */
NH_API nh_status nh_timer_arrival(nh_case *c, ncclComm_t comm, nh_arrival *arrival);
/* For timing of your own. On all ranks, after a sample and with the stream idle: relates the GPU's
 * clock to the host's, and that to rank 0's. Between hosts that takes a few small AllReduces on
 * `comm`, which must hold all ranks. It ends any use of the timer. */
NH_API nh_status nh_clock_sync(nh_case *c, ncclComm_t comm, cudaStream_t stream);
/* Then: the arrival of work issued by nh_host_us() `issued_us`, behind the event `start` or, if
 * that is NULL, on an idle stream. */
NH_API nh_status nh_arrival_of(nh_case *c, double issued_us, cudaEvent_t start,
                               nh_arrival *arrival);

/* This struct will not change. */
typedef struct {
    const char *name;
    uint64_t launches;
    uint64_t total_ns;
} nh_kernel_count;

/* On all ranks of an isolated case: counts the process's kernels with CUPTI, inside an NVTX range.
 * Skips without CUPTI, and under another profiler. */
NH_API nh_status nh_trace_begin(nh_case *c, const char *range, cudaStream_t stream);
/* Waits for the stream, and ends the trace. The counts last until the next one. */
NH_API nh_status nh_trace_end(nh_case *c, cudaStream_t stream, const nh_kernel_count **counts,
                              size_t *count);

/* One value of a row. This struct will not change; make it with the macros. */
typedef struct {
    const char *column;
    const char *text;
    int64_t integer;
    double real;
    char kind;
} nh_field;

#define NH_INT(column_, value)                                                                     \
    {                                                                                              \
        .column = (column_), .integer = (int64_t)(value), .kind = 'i'                              \
    }
#define NH_REAL(column_, value)                                                                    \
    {                                                                                              \
        .column = (column_), .real = (value), .kind = 'r'                                          \
    }
#define NH_TEXT(column_, value)                                                                    \
    {                                                                                              \
        .column = (column_), .text = (value), .kind = 't'                                          \
    }

/* Writes a row of one of the suites' tables, or of those in docs/tables.md. `rank`, `case`,
 * `meaningful` and `backend` are filled in. Every rank must record the same keys. A row that does
 * not fit fails the case. */
NH_API nh_status nh_record(nh_case *c, const char *table, const nh_field *fields, size_t count);
#define NH_RECORD(c, table, ...)                                                                   \
    nh_record(c, table, (const nh_field[]){__VA_ARGS__},                                           \
              sizeof((const nh_field[]){__VA_ARGS__}) / sizeof(nh_field))

#endif
