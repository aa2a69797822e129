/* Many sweeps as one study, grouped by folder, collective and size of job. */
#ifndef NH_ANALYZE_STUDY_H
#define NH_ANALYZE_STUDY_H

#include "results/fault.h"
#include "results/run.h"

/* Below this share of its group's median, a table is marked as slow. */
#define NH_STUDY_SLOW_SHARE 0.9

typedef struct {
    const nh_run *run;
    const nh_launch_info *launch;
    const nh_series *series; /* the launch's */
    char *folder;            /* with the variant, for a run directory that has some */
    const char *collective;
    char *hosts;        /* between commas */
    size_t nodes;       /* 0 if unknown */
    const char *status; /* "ok", "wrong-data", "error" or "incomplete" */
    double busbw_GBs;   /* at its group's size; NAN if it lacks that */
} nh_study_table;

typedef struct {
    const nh_study_table *tables;
    size_t table_count;
    int64_t size_bytes; /* the largest that most of its tables have */
    double busbw_GBs;   /* the median there */
    bool has_fleet;     /* three or more different sets of hosts */
} nh_study_group;

typedef struct {
    nh_run_set set;
    nh_study_table *tables; /* by group */
    size_t table_count;
    nh_study_group *groups; /* by collective, folder, nodes and ranks */
    size_t group_count;
    nh_faults faults;
    bool simulated;
} nh_study;

/* `study` starts zeroed, and is freed after a failure too. */
bool nh_study_load(const nh_strings *paths, nh_study *study, nh_error *error);
/* Tables that broke, or whose peak is below `floor_GBs`; only those on more than `nodes` nodes. */
void nh_study_find_faults(nh_study *study, double floor_GBs, size_t nodes);
/* Whether its folders differ in more than their hosts, as far as the tables show. */
bool nh_study_mixes_set_ups(const nh_study *study);
/* The better of the placements at that size, or at any for -1; NAN for none. */
double nh_study_busbw(const nh_study_table *table, int64_t size_bytes);
void nh_study_free(nh_study *study);

#endif
