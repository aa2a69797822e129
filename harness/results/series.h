/* One thing that a launch measured, whichever program measured it. */
#ifndef NH_RESULTS_SERIES_H
#define NH_RESULTS_SERIES_H

#include "table/merged_row.h"

typedef enum { NH_METRIC_TIME_US, NH_METRIC_MEMORY_MIB } nh_metric;

enum { NH_NO_PLACEMENT = -1, NH_OUT_OF_PLACE, NH_IN_PLACE, NH_PLACEMENTS };

/* What makes series of different launches and runs the same thing. */
typedef struct {
    nh_metric metric;
    const char *case_name; /* without its launch */
    const char *form;      /* "float sum in-place", "direct" or "nccl-after-init peak" */
    int64_t size_bytes;
} nh_series_key;

/* Of a line of a sweep. Sizes that round to one count give lines that only their order tells apart.
 */
typedef struct {
    char type[24];
    char redop[24];
    int64_t root;  /* -1 for none */
    int64_t cycle; /* of -N, from 0 */
} nh_timed_call;

/* NAN where the source does not tell. */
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
} nh_figures;

/* By rank, or by process where nccl-tests ran several GPUs in each. Borrowed from the reader. */
typedef struct {
    const double *values;
    const nh_entry_time *entry_times; /* or NULL */
} nh_rank_values;

typedef struct {
    nh_series_key key;
    int launch;
    bool
        unproven; /* its launch failed, and not by a wrong row, so it is drawn and never compared */
    const char *algorithm; /* "" if unknown */
    double *samples;       /* that are compared and drawn, each the largest of any rank */
    size_t sample_count;

    nh_timed_call call;
    int placement;
    nh_figures figures;
    const nh_table *table; /* that declares it; NULL for a sweep's, and for a stored one */
    double *largest;       /* of any rank, in each iteration that was timed by itself */
    size_t largest_count;
    nh_rank_values *iterations; /* a loop that was timed only as a whole counts as one */
    size_t iteration_count;
    nh_rank_values loop; /* of a sweep */
    size_t rank_count;
    size_t table_ranks; /* of a sweep's communicator; else 0 */
    size_t node_count;  /* of a table of nccl-tests; 0 if unknown */
} nh_series;

extern const nh_figures nh_no_figures;

/* A time of nothing is ignored. */
void nh_series_add_sample(nh_series *series, double value);
/* Drops what it borrows, and the iterations. */
void nh_series_detach(nh_series *series);
int nh_series_key_order(const nh_series_key *a, const nh_series_key *b);
/* The length of a form without its placement. */
size_t nh_form_stem(const char *form);
/* A sweep's init or first call. Those vary far more than other times, so a change in one counts
 * only beyond both of these. */
bool nh_is_start_up(const nh_series_key *key);
#define NH_START_UP_RATIO 1.25
#define NH_START_UP_US 100e3
/* Neither such a time nor an in-place one, which tables of variants leave out. */
bool nh_is_main_figure(const nh_series_key *key);
/* Device memory is handed out in steps of this size. */
#define NH_MEMORY_STEP_MIB 2.0
const char *nh_metric_unit(nh_metric metric);

#endif
