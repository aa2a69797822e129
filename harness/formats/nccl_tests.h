/* The results that nccl-tests, rccl-tests and our own sweeps write, as JSON or as text.
 * What a file does not tell is "", 0 or NAN, unless a comment says otherwise. */
#ifndef NH_FORMATS_NCCL_TESTS_H
#define NH_FORMATS_NCCL_TESTS_H

#include "base/text.h"

#include <stdint.h>

#define NH_TESTS_MAX_NESTING 64
#define NH_TESTS_MAX_VALUE_BYTES ((size_t)1 << 20)

enum { NH_OUT_OF_PLACE, NH_IN_PLACE, NH_PLACEMENTS };

typedef struct {
    bool present;
    double time_us;
    double algbw_GBs;
    double busbw_GBs;
    int64_t wrong; /* elements; -1 if unchecked, or if an old table gives only the largest error */
    /* With -I 1: of each iteration's slowest process, as the file states them. */
    double min_us;
    double max_us;
    double avg_us;
    double p99_us;
    double cv_percent;
} nh_tests_figures;

/* Sizes that round to the same count (most often 0) give rows that only their order tells apart. */
typedef struct {
    int64_t size_bytes;
    char type[24];
    char redop[24];
    int64_t root;  /* -1 for none */
    int64_t cycle; /* of -N, from 0 */
    nh_tests_figures figures[NH_PLACEMENTS];
} nh_tests_row;

/* JSON lists a device for each process, and text one for each rank. */
typedef struct {
    char host[128];
    char gpu[128];
} nh_tests_device;

typedef struct {
    char program[64];       /* "all_reduce_perf" */
    const char *collective; /* as in our sweeps' names: "all-reduce" */
    char version[32];       /* of the JSON format, or in text of the program */
    char nccl_version[32];  /* "2.28.9" */
    char launch[64];        /* our own "VARIANT.N" */
    nh_tests_device *devices;
    size_t device_count;
    int64_t rank_count;
    bool simulated;
    bool shared_gpu;

    /* Times of two modes must not be compared. One of our sweeps' modes (docs/sweep.md); or
     * "one-at-a-time-with-barrier" for nccl-tests' -z 1, or "blocking" for some -z. With -C 1,
     * "+cpu-time" follows. */
    char timing[64];
    int64_t iterations;
    int64_t aggregated;
    int64_t skipped_iterations;

    nh_tests_row *rows; /* complete rows only */
    size_t row_count;
    nh_text cut;     /* why rows may be missing; empty if the table is whole */
    nh_text failure; /* that the program itself reported, such as wrong data */
    nh_text note;    /* NCCL's last warning, which a sound run may have too */
} nh_tests_table;

typedef struct {
    bool json;
    nh_tests_table *tables;
    size_t table_count;
} nh_tests_file;

/* One placement's times of each iteration, the skipped ones too. They may hold NAN. */
typedef struct {
    double *times_us; /* of the slowest process */
    size_t time_count;
    double *process_us; /* process by process */
    size_t process_count;
    size_t iteration_count;
    bool ragged; /* processes differ in their counts, so process_us cannot be indexed */
} nh_tests_samples;

/* Sees each row, the table's last, while its samples exist. They are not kept, so that a large file
 * takes little memory. The row's cycle, and what the file tells later, are still unset. */
typedef struct {
    void (*row)(void *context, const nh_tests_table *table,
                const nh_tests_samples samples[NH_PLACEMENTS]);
    void *context;
} nh_tests_watcher;

/* Reads `path`, or standard input for "-". Fails if it is unreadable or holds no table; a table may
 * have no rows. `watcher` may be NULL. `file` starts zeroed, and is freed after a failure too. */
bool nh_tests_read(const char *path, const nh_tests_watcher *watcher, nh_tests_file *file,
                   nh_error *error);
void nh_tests_file_free(nh_tests_file *file);

/* For those that fill tables: an empty one, and a row with no figures. */
nh_tests_table *nh_tests_add_table(nh_tests_file *file);
nh_tests_row nh_tests_blank_row(void);

#endif
