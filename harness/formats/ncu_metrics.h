/* Inside the Nsight Compute reader: which metrics are wanted, and their values. */
#ifndef NH_FORMATS_NCU_METRICS_H
#define NH_FORMATS_NCU_METRICS_H

#include "formats/ncu.h"
#include "formats/nsight_csv.h"

typedef struct {
    const nh_ncu_metric *metric; /* or NULL for a stall */
    bool labelled;
    const char *reason;
} nh_ncu_target;

/* Whether a metric of this name and unit is wanted. */
bool nh_ncu_find_target(nh_nsight_file *file, nh_ncu_export *export, size_t line, const char *name,
                        const char *unit, nh_ncu_target *target);
bool nh_ncu_store(nh_nsight_file *file, nh_ncu_launch *launch, const nh_ncu_target *target,
                  size_t line, const char *unit, const char *cell);
/* Gives each number its value, once the whole file has shown its decimal mark. */
bool nh_ncu_settle(nh_nsight_file *file, nh_ncu_launch *launch);

#endif
