/* Defining cases, and reaching a verdict in one. */
#ifndef NCCL_HARNESS_CASE_H
#define NCCL_HARNESS_CASE_H

#include <cuda_runtime_api.h>
#include <nccl.h>
#include <nccl_harness/release.h>
#include <nccl_harness/table.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A case passes anything but NH_OK straight up. NH_TRY does that. */
typedef enum {
    NH_OK,
    NH_FAILED,
    NH_SKIPPED,
    NH_CANCELLED, /* another rank failed or skipped */
} nh_status;

/* One rank's run of one case. It owns what the case acquires, and belongs to the case's thread. */
typedef struct nh_case nh_case;

enum {
    NH_CASE_ISOLATED = 1 << 0,    /* runs in a process of its own, which can be killed */
    NH_CASE_NONBLOCKING = 1 << 1, /* uses what some releases crash on, and is isolated there */
    NH_CASE_ON_REQUEST = 1 << 2,  /* runs only if a pattern selects it */
    NH_CASE_NOT_QUICK = 1 << 3,   /* under --quick, runs only if named in full */
    NH_CASE_SOAKS = 1 << 4,       /* uses nh_soak and nh_exhaustive */
    NH_CASE_SWEEPS = 1 << 5,      /* uses nh_sweep */
    /* With either of these two, a case runs in a fresh process. */
    NH_CASE_CLEAN = 1 << 6,  /* NCCL's known tuning settings are cleared */
    NH_CASE_LOGGED = 1 << 7, /* NCCL's log is kept, for nh_path_read */
    NH_CASE_PROVES_PATH =
        1 << 8,                  /* joins any run that has --expect-net and the like, or compares */
    NH_CASE_HAS_MARGIN = 1 << 9, /* uses nh_margin_percent */
    NH_CASE_SEARCHES_HOSTS = 1 << 10, /* is the search of docs/pairs.md, and has no `run` */
    NH_CASE_CHECKS_CLUSTER = 1 << 11, /* with that flag, is the search of docs/check.md */
    NH_CASE_BY_NAME = 1 << 12,        /* runs only if a pattern names it in full */
};

/* Settings are VARIABLE=VALUE pairs between commas; an empty value unsets. This struct will not
 * change. */
typedef struct {
    const char *name;
    const char *settings;
} nh_variant;

/* Use designated initialisers: later releases append fields, for which zero is the default. */
typedef struct {
    const char *name;   /* lower-case letters, digits, '-' and '_' */
    const char *checks; /* one line for `list` */
    nh_status (*run)(nh_case *c);
    const void *param; /* for nh_param, where one function serves several cases */
    /* Called with the verdict unless the case was skipped or cancelled, to record a row for it. */
    void (*record)(nh_case *c, bool correct);
    int min_ranks; /* with fewer, the case is skipped */
    unsigned flags;
    double timeout_s;     /* in place of the default; --timeout overrides both */
    const char *settings; /* if set, the case runs with them in a fresh process */
    /* If set, a list that ends at a null name. The case runs with each in a fresh process,
     * `launches` times over, forwards and backwards in turn. */
    const nh_variant *variants;
    int launches;
} nh_case_def;

typedef struct {
    size_t suite_size; /* of these two structs, as the caller was compiled */
    size_t case_size;
    const char *name;
    const nh_case_def *cases;
    size_t case_count;
    const nh_table_def *const *tables; /* NULL, or a list that ends at a null pointer */
} nh_suite_def;

#define NH_SUITE_WITH_TABLES(name_, cases_, tables_)                                               \
    {                                                                                              \
        .suite_size = sizeof(nh_suite_def), .case_size = sizeof(nh_case_def), .name = (name_),     \
        .cases = (cases_), .case_count = sizeof(cases_) / sizeof((cases_)[0]), .tables = (tables_) \
    }
#define NH_SUITE(name_, cases_) NH_SUITE_WITH_TABLES(name_, cases_, NULL)

/* Runs the suites under the options of `nccl-harness run`, and returns the exit code. Call it on
 * the main thread: first thing in main, or else after nh_prepare. After a hang or a crash outside a
 * worker it does not return, but ends the process with that code. */
NH_API int nh_main(int argc, char **argv, const nh_suite_def *const *suites, size_t suite_count);

/* This rank, from 0, as MPI numbers it. */
NH_API int nh_rank(const nh_case *c);
/* The number of ranks in the run; all of them run the case. */
NH_API int nh_rank_count(const nh_case *c);
/* The case's name, without its suite's. */
NH_API const char *nh_name(const nh_case *c);
/* The `param` of the case's definition. */
NH_API const void *nh_param(const nh_case *c);
/* The name of this launch's variant, or "". */
NH_API const char *nh_variant_name(const nh_case *c);
/* The number of this launch, from 1. */
NH_API int nh_launch(const nh_case *c);
/* This rank's host, as the reports name it. */
NH_API const char *nh_host(const nh_case *c);
/* The loaded NCCL's version, as ncclGetVersion gives it. */
NH_API int nh_nccl_version(const nh_case *c);
/* The run's --margin, or `fallback`. */
NH_API double nh_margin_percent(const nh_case *c, double fallback);
/* Whether the run has --quick. */
NH_API bool nh_quick(const nh_case *c);
/* Whether the run has --full. */
NH_API bool nh_exhaustive(const nh_case *c);
/* Whether the run has --share-gpu. */
NH_API bool nh_shares_gpu(const nh_case *c);
/* The seed of the patterns: --seed, and one more for each pass of a soak. */
NH_API uint64_t nh_seed(const nh_case *c);

/* nh_version_has for the loaded NCCL. */
NH_API bool nh_release_has(const nh_case *c, nh_trait trait);

/* Waits for all ranks. This and the exchanges below go through the supervisor, not NCCL. All ranks
 * must make the same one, with the same size. Each gives NH_CANCELLED if a rank fails or skips. */
NH_API nh_status nh_barrier(nh_case *c);
/* Copies the root's `size` bytes to every rank. Fails if there is no such root. */
NH_API nh_status nh_broadcast(nh_case *c, void *bytes, size_t size, int root);
/* Gives every rank each rank's `size` bytes, in rank order. The cost grows with the square of the
 * rank count, so prefer nh_gather and nh_scatter. */
NH_API nh_status nh_allgather(nh_case *c, const void *own, size_t size, void *all);
/* Gives rank 0 each rank's `size` bytes, in rank order. Other ranks' `all` is not used. */
NH_API nh_status nh_gather(nh_case *c, const void *own, size_t size, void *all);
/* Gives each rank its `size` bytes of rank 0's `all`. Other ranks' `all` is not used. */
NH_API nh_status nh_scatter(nh_case *c, const void *all, size_t size, void *own);
/* Replaces `value` with the least of all ranks' values. */
NH_API nh_status nh_minimum(nh_case *c, int64_t *value);
/* A barrier that starts the timeout afresh, for a case that is long by design. */
NH_API nh_status nh_checkpoint(nh_case *c);
/* A checkpoint that tells all ranks alike whether the case's share of --soak has time left, and
 * if so takes a fresh seed. */
NH_API nh_status nh_soak(nh_case *c, bool *again);

/* For an isolated case whose process may be stuck in NCCL: runs it again from the top in a fresh
 * one, where nh_carried gives back these bytes. Returns only on failure or cancellation. */
NH_API nh_status nh_restart(nh_case *c, const void *bytes, size_t size);
/* The bytes given to nh_restart, and their size; NULL in the first process. */
NH_API const void *nh_carried(const nh_case *c, size_t *size);

#define NH_FORMAT __attribute__((format(printf, 2, 3)))
/* Fails the case, blames this rank and returns NH_FAILED. After a comparison that found wrong data,
 * the blame goes to the source of that instead, if trials find one. The first failure stands,
 * whatever the case returns afterwards. */
NH_API nh_status nh_fail(nh_case *c, const char *format, ...) NH_FORMAT;
/* After a failure for wrong data: tells which rank sent it. With `blame` that rank is the culprit,
 * unless trials find another. */
NH_API void nh_name_sender(nh_case *c, int rank, bool blame);
/* A failure that this rank has seen, and is not to blame for. */
NH_API nh_status nh_fail_blameless(nh_case *c, const char *format, ...) NH_FORMAT;
/* Skips the case for this reason. Returns NH_SKIPPED, or NH_FAILED after a failure. */
NH_API nh_status nh_skip(nh_case *c, const char *format, ...) NH_FORMAT;
/* Tells, in the detail and the run's warnings, of a part of the case that cannot be run. Returns
 * NH_OK, or under --no-skip fails the case. */
NH_API nh_status nh_skip_part(nh_case *c, const char *format, ...) NH_FORMAT;
/* Adds an observation to the case's detail. */
NH_API void nh_note(nh_case *c, const char *format, ...) NH_FORMAT;
/* Adds a line to the run's warnings, once however many ranks give it. The verdict stays. */
NH_API void nh_warn(nh_case *c, const char *format, ...) NH_FORMAT;
/* The cause of the verdict and the notes so far. The text lasts until the next call. */
NH_API const char *nh_detail(nh_case *c);
/* "ncclInvalidUsage" and so on, or "an unknown code". */
NH_API const char *nh_result_name(ncclResult_t result);

/* Fails unless `actual` is `expected`; `note` adds a match to the detail. In these three, which the
 * macros below call, `what` is the source text of the expression. */
NH_API nh_status nh_check_nccl(nh_case *c, const char *what, ncclResult_t actual,
                               ncclResult_t expected, bool note);
/* Fails unless `actual` is cudaSuccess, and then clears CUDA's last error. */
NH_API nh_status nh_check_cuda(nh_case *c, const char *what, cudaError_t actual);
/* Fails, giving both values, unless they are equal. */
NH_API nh_status nh_check_int(nh_case *c, const char *what, int64_t actual, int64_t expected);

#define NH_TRY(expression)                                                                         \
    do {                                                                                           \
        nh_status nh_status_ = (expression);                                                       \
        if (nh_status_ != NH_OK)                                                                   \
            return nh_status_;                                                                     \
    } while (0)

/* The call must return success, and ncclInProgress is not that. */
#define NH_NCCL(c, call) NH_TRY(nh_check_nccl(c, #call, call, ncclSuccess, false))
#define NH_CUDA(c, call) NH_TRY(nh_check_cuda(c, #call, call))
/* The call must return `expected`; the code goes into the detail. */
#define NH_EXPECT_NCCL(c, call, expected) NH_TRY(nh_check_nccl(c, #call, call, expected, true))
#define NH_EXPECT_INT(c, actual, expected)                                                         \
    NH_TRY(nh_check_int(c, #actual, (int64_t)(actual), (int64_t)(expected)))
/* Fails with a printf-style message unless the condition holds. */
#define NH_ASSERT(c, condition, ...)                                                               \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            nh_fail(c, __VA_ARGS__);                                                               \
            return NH_FAILED;                                                                      \
        }                                                                                          \
    } while (0)

#endif
