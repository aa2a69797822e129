/* What `analyze` makes of a file or a run directory. A process is a rank, unless nccl-tests ran
 * with several GPUs in each. */
#ifndef NH_ANALYZE_ANALYSIS_H
#define NH_ANALYZE_ANALYSIS_H

#include "base/rank_set.h"
#include "results/fault.h"
#include "results/run.h"

/* Beyond these, a row's iterations or its first one are flagged. */
#define NH_FLAGGED_CV_PERCENT 5.0
#define NH_FLAGGED_RATIO 1.5

typedef struct {
    int placement;
    double threshold; /* of a spike, over the mean */
    double floor_GBs; /* 0 for none */
    int64_t processes_per_node;
    int64_t *sizes; /* none means all */
    size_t size_count;
} nh_analysis_options;

typedef struct {
    double avg_us;
    double max_us;
    double cv_percent; /* of the sample */
} nh_time_stats;

typedef struct {
    size_t iteration;
    double max_us;
    nh_rank_set processes;
} nh_spike;

typedef enum { NH_LATE, NH_SLOW, NH_SUSPECT_KINDS } nh_suspect_kind;

typedef struct {
    int process;
    double by_us;
    double typical_us; /* of the row, for one that is slow */
    size_t iterations; /* in which it was so */
    double log_chance; /* of a healthy row showing as much */
} nh_suspect;

typedef struct {
    nh_suspect *items; /* by process */
    size_t count;
    size_t iterations; /* that were looked at; 0 if the row cannot tell */
} nh_suspects;

/* Of the chosen placement. */
typedef struct {
    size_t series; /* its index in the source */
    int64_t size_bytes;
    nh_timed_call call;
    const char *mode;   /* the form of a series that is no sweep's; or "" */
    nh_figures figures; /* with the statistics that the file leaves out */
    size_t iteration_count;
    double first_us;
    nh_time_stats all;
    nh_time_stats after_first;

    nh_time_stats *processes;
    size_t process_count;
    int fastest;
    int slowest;
    int noisiest;
    int worst; /* with the longest iteration */
    nh_spike *spikes;
    size_t spike_count;

    nh_suspects suspects[NH_SUSPECT_KINDS];
    bool measured;          /* lateness comes from entry times, and not from who waited */
    struct nh_waits *waits; /* private to waits.c */
} nh_row_analysis;

typedef struct {
    char name[128];
    int *processes; /* ascending */
    size_t process_count;
} nh_node;

typedef struct {
    size_t launch; /* its index in the source */
    nh_row_analysis *rows;
    size_t row_count;
    size_t process_count; /* the most in any row */
    nh_node *nodes;
    size_t node_count;
    struct nh_arrivals *arrivals; /* while it is read, if it has entry times */
} nh_table_analysis;

typedef struct {
    nh_analysis_options options;
    bool run_directory;
    nh_run source;
    nh_table_analysis *tables; /* one for each of the source's launches that has times */
    size_t table_count;
    nh_faults faults;
    nh_strings findings; /* what fails the input comes first */
    bool complete;
    bool consistent;
    int exit_code;
} nh_analysis;

/* `analysis` starts zeroed but for its options, and is freed after a failure too. */
bool nh_analyze(const char *path, nh_analysis *analysis, nh_error *error);
void nh_analysis_free(nh_analysis *analysis);

static inline const nh_launch_info *nh_launch_analysed(const nh_analysis *analysis, size_t table)
{
    return &analysis->source.launches[analysis->tables[table].launch];
}

static inline bool nh_analysis_selects(const nh_analysis *analysis, int64_t size_bytes)
{
    for (size_t i = 0; i < analysis->options.size_count; i++)
        if (analysis->options.sizes[i] == size_bytes)
            return true;
    return !analysis->options.size_count;
}

static inline const char *nh_analysis_noun(const nh_analysis *analysis)
{
    return analysis->run_directory ? "rank" : "process";
}

/* Wrong data, inconsistency and cuts, at any size and in either placement. Says if there are any.
 */
bool nh_find_faults(nh_analysis *analysis);
/* Sizes at which the bandwidth is far below that of the size before. */
void nh_find_cliffs(nh_analysis *analysis);
/* Who is late, slow or spiky, at the chosen sizes and placement. */
void nh_find_stragglers(nh_analysis *analysis);

#endif
