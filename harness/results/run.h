/* The one model of results: a run, its launches, its series and its faults. Readers make it, and
 * compare, analyze and the charts read it. All start out zeroed. */
#ifndef NH_RESULTS_RUN_H
#define NH_RESULTS_RUN_H

#include "results/devices.h"
#include "results/series.h"
#include "table/outcome.h"

/* One launch of a case, or one table of nccl-tests. It has "" or 0 where the source does not tell.
 */
typedef struct {
    char case_name[128];    /* in a run directory, with its launch */
    char program[64];       /* "all_reduce_perf" */
    const char *collective; /* as in our sweeps' names: "all-reduce" */
    char version[32];       /* of the JSON format, or in text of the program */
    char nccl_version[32];  /* "2.28.9" */
    char launch[64];        /* our own "VARIANT.N" */
    nh_device *devices;     /* JSON lists one for each process, and text one for each rank */
    size_t device_count;
    int64_t rank_count;
    int lone_launches; /* jobs of one rank that the table lists: their output may be mixed */
    bool simulated;
    bool shared_gpu;

    /* Times of two modes must not be compared. One of our sweeps' modes (docs/sweep.md); or
     * "one-at-a-time-with-barrier" for nccl-tests' -z 1, or "blocking" for some -z. With -C 1,
     * "+cpu-time" follows. */
    char timing[64];
    int64_t iterations;
    int64_t aggregated;
    int64_t skipped_iterations;

    size_t first_series; /* among the run's. A sweep has two for each complete line. */
    size_t series_count;
    /* Lines whose stated largest times could be held against their processes', and those that
     * differ. */
    size_t checked[NH_PLACEMENTS];
    size_t inconsistent[NH_PLACEMENTS];
    nh_text cut;           /* why rows may be missing; empty if the table is whole */
    nh_text failure;       /* that the program itself reported, such as wrong data */
    char failed_host[128]; /* that reported it first */
    int64_t failed_pid;
    nh_text note; /* NCCL's last warning, which a sound run may have too */
} nh_launch_info;

typedef struct {
    const char
        *case_name; /* NULL for a fault in the run's evidence, which then cannot be trusted */
    nh_outcome status;
    nh_rank_set ranks; /* at failure; empty where the evidence does not tell */
    const char *evidence;
} nh_failure;

typedef struct {
    const char *name;
    nh_outcome status; /* the worst of its launches */
} nh_run_case;

/* One run directory, one variant of one, or one file of nccl-tests. */
typedef struct {
    char *name;
    char *origin;      /* equal for the variants of one run, whose launches are pairs; or NULL */
    char *variant;     /* that the user named, or NULL */
    bool sweeps_only;  /* its program has no other cases */
    char time[24];     /* "2026-01-31T12:00:00Z", or "" */
    bool stray;        /* after a failure to read it: the file is empty, or some other program's */
    bool json;         /* its file is */
    nh_manifest facts; /* a key may have several values */
    nh_run_case *cases;
    size_t case_count;
    nh_launch_info *launches; /* none in a stored baseline */
    size_t launch_count;
    nh_series *series;
    size_t series_count;
    nh_failure *failures;
    size_t failure_count;
    nh_strings words; /* owns the strings of the cases, the series and the faults */
} nh_run;

typedef struct {
    char *name;
    nh_run *runs;
    size_t run_count;
    nh_strings warnings;
} nh_run_set;

/* The pointer lasts until the next run is added. */
nh_run *nh_run_set_add_run(nh_run_set *set, const char *name);
void nh_run_set_remove_run(nh_run_set *set, size_t index);
void nh_run_set_free(nh_run_set *set);

/* An empty value, or one that the key has already, is ignored. */
void nh_run_add_fact(nh_run *run, const char *key, const char *value);
/* The facts node_count, hosts and gpu, from each rank's host and GPU. Sorts the lists. */
void nh_run_add_devices(nh_run *run, nh_strings *hosts, nh_strings *gpus);
void nh_run_add_case(nh_run *run, const char *name, nh_outcome status);
/* The results last until the next is added. A series goes to the last launch, if there is one. */
nh_launch_info *nh_run_add_launch(nh_run *run);
nh_series *nh_run_add_series(nh_run *run, nh_series_key key, int launch);
nh_failure *nh_run_add_failure(nh_run *run, const char *case_name, const char *evidence);
/* Gives a series of a sweep its case and its form. That leaves out an operator or a root that the
 * collective ignores, since releases of nccl-tests print those differently. */
void nh_run_name_sweep_series(nh_run *run, const char *case_name, nh_series *series);
/* A copy that lasts as long as the run; "" for NULL. */
const char *nh_run_keep(nh_run *run, const char *word);
void nh_run_free(nh_run *run);

/* Adds the hosts that a launch names, once each, and returns its number of nodes: 0 if some of its
 * Rank lines are missing, and the rest do not tell. */
size_t nh_launch_hosts(const nh_run *run, const nh_launch_info *launch, nh_strings *hosts);
/* The first fault in its evidence, or NULL. */
const char *nh_run_problem(const nh_run *run);
/* NH_OUTCOME_STARTED if the run lacks the case. */
nh_outcome nh_run_status(const nh_run *run, const char *case_name);
/* Says why the run is no pass, and returns false if it is one. */
bool nh_run_flaw(const nh_run *run, nh_text *why);

nh_outcome nh_worse_status(nh_outcome a, nh_outcome b);

#endif
