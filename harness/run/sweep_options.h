/* nccl-tests' flags, as options of `run`. */
#ifndef NH_RUN_SWEEP_OPTIONS_H
#define NH_RUN_SWEEP_OPTIONS_H

#include "base/options.h"

#include <nccl_harness/sweep.h>

typedef struct {
    nh_sweep_options settings;
    const char *type_name;
    const char *op_name;
    const char *root_name;
    const char *json_path;
    double min_busbw_GBs; /* NCCL_TESTS_MIN_BW, or 0 */
    /* Flags that we lack, which may only have their defaults. */
    int64_t parallel_init;
    int64_t stream_null;
    int64_t cta_policy;
    int64_t device_implementation;
    int64_t device_cta_count;
} nh_sweep_flags;

/* Offsets are into nh_sweep_flags. */
extern const nh_syntax nh_sweep_syntax;
extern const nh_sweep_flags nh_sweep_defaults;

static inline bool nh_sweep_lacks(const nh_option *option)
{
    return option->offset >= offsetof(nh_sweep_flags, parallel_init);
}

/* After parsing: resolves the names, and refuses what cannot go together. */
bool nh_sweep_flags_settle(nh_sweep_flags *flags, bool quick, nh_error *error);

/* Reads NCCL_TESTS_* from the environment. Fails for a bad value, or a variable that we lack. */
bool nh_sweep_variables_read(nh_sweep_flags *flags, nh_error *error);

/* As nccl-tests spells them; NULL past the last. The operator after avg is the pre-multiplied sum.
 */
const char *nh_sweep_type_name(int type);
const char *nh_sweep_op_name(int op);

#endif
