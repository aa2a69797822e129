#include "results/series.h"

#include "base/memory.h"
#include "nccl/collectives.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const nh_figures nh_no_figures = {.time_us = NAN,
                                  .algbw_GBs = NAN,
                                  .busbw_GBs = NAN,
                                  .wrong = -1,
                                  .min_us = NAN,
                                  .max_us = NAN,
                                  .avg_us = NAN,
                                  .p99_us = NAN,
                                  .cv_percent = NAN};

void nh_series_add_sample(nh_series *series, double value)
{
    if (series->key.metric != NH_METRIC_TIME_US || (value > 0 && value < 1e18))
        *NH_APPEND(series->samples, series->sample_count) = value;
}

void nh_series_detach(nh_series *series)
{
    free(series->largest);
    free(series->iterations);
    series->table = NULL;
    series->largest = NULL;
    series->iterations = NULL;
    series->loop = (nh_rank_values){0};
    series->largest_count = series->iteration_count = 0;
}

int nh_series_key_order(const nh_series_key *a, const nh_series_key *b)
{
    int order = NH_COMPARE(a->metric, b->metric);
    if (!order)
        order = strcmp(a->case_name, b->case_name);
    if (!order)
        order = strcmp(a->form, b->form);
    return order ? order : NH_COMPARE(a->size_bytes, b->size_bytes);
}
const char *nh_metric_unit(nh_metric metric)
{
    return metric == NH_METRIC_TIME_US ? "us" : "MiB";
}

size_t nh_form_stem(const char *form)
{
    const char *last = strrchr(form, ' ');
    bool placed = last && (strcmp(last, " in-place") == 0 || strcmp(last, " out-of-place") == 0);
    return placed ? (size_t)(last - form) : strlen(form);
}

bool nh_is_start_up(const nh_series_key *key)
{
    return !key->size_bytes && key->metric == NH_METRIC_TIME_US &&
           !key->form[nh_form_stem(key->form)] && nh_collective_swept_by(key->case_name);
}

bool nh_is_main_figure(const nh_series_key *key)
{
    return !nh_is_start_up(key) && strcmp(key->form + nh_form_stem(key->form), " in-place") != 0;
}
