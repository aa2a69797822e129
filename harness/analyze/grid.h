/* A figure for each process and iteration, and the processes that stand out in it. */
#ifndef NH_ANALYZE_GRID_H
#define NH_ANALYZE_GRID_H

#include "analyze/analysis.h"
#include "base/stats.h"

/* Iteration by iteration, since each is held against its own median. */
typedef struct {
    double *cells;
    size_t processes;
    size_t iterations;
} nh_grid;

static inline double *nh_grid_at(const nh_grid *grid, size_t iteration, size_t process)
{
    return &grid->cells[iteration * grid->processes + process];
}

/* A bound on the log of the chance of `hits` or more in `trials`. */
double nh_log_chance(size_t trials, size_t hits, double log_chance_of_one);
/* Whether a chance of this log, taken `tries` times, is too small to be luck. */
bool nh_is_significant(double log_chance, size_t tries);

typedef struct {
    double sign;       /* of the excess that is looked for */
    double floor_us;   /* less is of no interest */
    double certain_us; /* added up over iterations, this much is no noise however few they are */
} nh_steady_rule;

/* Adds the processes whose excess reaches the floor in three iterations out of four. */
void nh_find_steady(const nh_grid *excess, nh_steady_rule rule, nh_suspects *suspects);
/* Keeps the order. Of two entries for one process, the less likely to be luck stays. */
void nh_suspects_add(nh_suspects *suspects, nh_suspect suspect);

#endif
