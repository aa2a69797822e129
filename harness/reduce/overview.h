/* What a run ran on, and the bandwidths that sum it up. */
#ifndef NH_REDUCE_OVERVIEW_H
#define NH_REDUCE_OVERVIEW_H

#include "reduce/summary.h"

typedef struct {
    const char *name;    /* a case, or a kind of traffic of `check` */
    const char *variant; /* "" without variants */
    int64_t size_bytes;  /* the largest that was timed; 0 in `check`, which sizes by time */
    double busbw_GBs;    /* the median over launches, or over hosts */
    double expected_GBs; /* NAN if there is none */
} nh_headline;

/* Borrows from the summary. */
typedef struct {
    const char *time; /* or NULL */
    nh_strings hosts;
    nh_text gpu; /* the models, between commas */
    nh_headline *headlines;
    size_t headline_count;
} nh_overview;

/* The figures of `check`, and their columns in its table of nodes. */
typedef struct {
    const char *name;
    const char *column;
    const char *expected_column;
} nh_host_figure;

#define NH_HOST_FIGURES 3
extern const nh_host_figure nh_host_figures[NH_HOST_FIGURES];

nh_overview nh_overview_of(const nh_summary *summary);
void nh_overview_free(nh_overview *overview);

#endif
