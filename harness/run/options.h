/* The options of `run`, which the command, the supervisor and its workers all parse. */
#ifndef NH_RUN_OPTIONS_H
#define NH_RUN_OPTIONS_H

#include "audit/expectations.h"
#include "journal/settings.h"
#include "run/sweep_options.h"
#include "run/variant.h"

#include <stdint.h>

#define NH_DEFAULT_TIMEOUT_S 120.0
#define NH_ALL_GPUS (-1)
/* Set for the ranks that -g has started: the file to which rank 0 tells its progress. */
#define NH_ENV_LAUNCH_RECORD "NH_LAUNCH_RECORD"

typedef struct {
    nh_sweep_flags sweep;   /* first, since its table counts offsets from itself */
    nh_error sweep_refusal; /* why NCCL_TESTS_* rules out a sweep; or empty */
    bool sweep_given;
    nh_strings patterns;
    const char *gpus_text;
    int64_t local_ranks; /* that this process must start: NH_ALL_GPUS, or a count; 0 if it is a rank
                            itself */
    int64_t threads;
    const char *out;
    const char *nccl;
    bool quick;
    bool full;
    bool isolate;
    bool no_skip;
    bool no_locate;
    bool share_gpu;
    bool progress;
    bool all_pairs;
    bool allow_differences;
    bool sim;
    double soak_s;
    double timeout_s; /* 0 unless given */
    int64_t seed;
    int64_t warmups;
    int64_t cycles;
    const char *sizes_text;
    bool sizes_given;
    int64_t *sizes;
    size_t size_count;
    int64_t launches;
    nh_strings variant_specs;
    nh_variants variants;
    nh_strings baselines;
    double margin_percent; /* negative unless given */
    int64_t expect_ranks;  /* these two are 0 unless given */
    int64_t expect_nodes;
    nh_expectations expect;
    double expect_busbw_GBs; /* these two are 0 unless given */
    double budget_s;
    nh_strings sim_faults;
    const char *sim_nccl;
    int64_t sim_gpus; /* 0 unless given */
    int64_t sim_mib;
    int64_t sim_hosts;
    const char *sim_fabric;
    const char *sim_model;
    int64_t sim_leaves;
    int sim_fabric_parts;
    int sim_nccl_version;
    int64_t highest_fault_rank;
} nh_run_options;

extern const nh_syntax nh_run_syntax;
/* Without nccl-tests' flags. */
extern const nh_syntax nh_run_options_syntax;

/* That a launcher has started. A Slurm step of one task, such as an interactive shell, has none. */
int64_t nh_mpi_processes(void);

/* Free the options after a failure too. */
bool nh_run_options_parse(int argc, char *const *argv, nh_run_options *options, nh_error *error);

/* Options that not every command line can take. */
enum {
    NH_WITH_SWEEP = 1 << 0, /* nccl-tests' flags */
    NH_WITH_FULL = 1 << 1,
    NH_WITH_MARGIN = 1 << 2,
    NH_WITH_OCCASION = 1 << 3, /* the seed, the soak, the baseline, and where output goes */
    NH_WITH_CHECK = 1 << 4,
    NH_WITH_FLOOR = 1 << 5,
    NH_WITH_ALL = (1 << 6) - 1,
};
/* The options that make another run behave as this one, as shell words. */
void nh_text_add_run_options(nh_text *text, const nh_run_options *options, unsigned with);
void nh_run_options_free(nh_run_options *options);

static inline bool nh_run_has_launches(const nh_run_options *options)
{
    return options->launches > 1 || options->variants.names.count;
}

static inline const char *nh_run_backend(const nh_run_options *options)
{
    return options->sim ? "sim" : "gpu";
}

#endif
