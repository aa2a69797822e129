/* What a comparison knows of a run, whichever program made it. All start out zeroed. */
#ifndef NH_RESULTS_RUN_H
#define NH_RESULTS_RUN_H

#include "table/manifest.h"
#include "table/outcome.h"

#include <stdint.h>

typedef enum { NH_METRIC_TIME_US, NH_METRIC_MEMORY_MIB } nh_metric;

/* The thing measured. */
typedef struct {
    nh_metric metric;
    const char *case_name; /* without its launch */
    const char *form;      /* "float sum in-place", "direct" or "nccl-after-init peak" */
    int64_t size_bytes;
} nh_cell_key;

/* Several of one key and launch are cycles, and count as their median. */
typedef struct {
    nh_cell_key key;
    const char *algorithm; /* "" if unknown */
    int launch;
    bool unproven; /* its launch did not pass, so it is drawn and never compared */
    double value;
} nh_sample;

typedef struct {
    const char *name;
    nh_outcome status; /* the worst of its launches */
} nh_sampled_case;

/* One run directory, one variant of one, or one file of nccl-tests. */
typedef struct {
    char *name;
    char *origin;      /* equal for the variants of one run, whose launches are pairs; or NULL */
    char *variant;     /* that the user named, or NULL */
    char *fault;       /* why its evidence cannot be trusted, or NULL */
    bool sweeps_only;  /* its program has no other cases */
    nh_manifest facts; /* a key may have several values */
    nh_sampled_case *cases;
    size_t case_count;
    nh_sample *samples;
    size_t sample_count;
    nh_strings words; /* owns the strings of the cases and the samples */
} nh_sampled_run;

typedef struct {
    char *name;
    nh_sampled_run *runs;
    size_t run_count;
    nh_strings warnings;
} nh_run_set;

/* The pointer lasts until the next run is added. */
nh_sampled_run *nh_run_set_add_run(nh_run_set *set, const char *name);
void nh_run_set_remove_run(nh_run_set *set, size_t index);
void nh_run_set_free(nh_run_set *set);

/* An empty value, or one that the key has already, is ignored. */
void nh_sampled_add_fact(nh_sampled_run *run, const char *key, const char *value);
/* The facts node_count, hosts and gpu, from each rank's host and GPU. Sorts the lists. */
void nh_sampled_add_devices(nh_sampled_run *run, nh_strings *hosts, nh_strings *gpus);
void nh_sampled_add_case(nh_sampled_run *run, const char *name, nh_outcome status);
/* Copies the strings. A time of nothing, or for no bytes, is ignored. */
void nh_sampled_add(nh_sampled_run *run, const nh_sample *sample);
/* NH_OUTCOME_STARTED if the run lacks the case. */
nh_outcome nh_sampled_status(const nh_sampled_run *run, const char *case_name);
/* Says why the run is no pass, and returns false if it is one. */
bool nh_sampled_flaw(const nh_sampled_run *run, nh_text *why);

/* The form of a sweep's cell. It leaves out an operator or a root that the collective ignores,
 * since releases of nccl-tests print those differently. */
void nh_text_add_sweep_form(nh_text *form, const char *case_name, const char *type,
                            const char *redop, int64_t root, bool in_place);
nh_outcome nh_worse_status(nh_outcome a, nh_outcome b);
int nh_cell_key_order(const nh_cell_key *a, const nh_cell_key *b);

#endif
