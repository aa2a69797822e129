/* The ratio, intervals and verdict of one cell that both run sets have. */
#ifndef NH_COMPARE_JUDGE_CELL_H
#define NH_COMPARE_JUDGE_CELL_H

#include "compare/compare.h"

/* With fewer runs on the two run sets together, their spread says too little to judge by. */
#define NH_RUNS_TO_SAMPLE_RUNS 5

typedef struct {
    const nh_run *run;
    int number;
    double value;
} nh_launch_value;

/* Those of one run are neighbours. */
typedef struct {
    nh_launch_value *items;
    size_t count;
} nh_launch_values;

/* The geometric mean of times without their outliers, or the median of memory. */
double nh_typical_value(nh_metric metric, const nh_launch_values *launches);
/* `timed_cells` is the number of cells that share the chance of a false alarm. */
void nh_judge_cell(const nh_launch_values launches[NH_RUN_SETS], nh_compare_rules rules,
                   size_t timed_cells, nh_cell *cell);

#endif
