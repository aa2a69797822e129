/* Which of the trials that completed were slow or unsteady. */
#include "locate/search.h"

#include "base/memory.h"

#define FEW_PARTS 32

static int ranks_of(const nh_search *s, int part)
{
    return part < 0 ? 0 : s->rank_counts[part];
}

static bool is_comparable(const nh_search *s, const nh_trial *t, const nh_trial *with)
{
    int a[] = {ranks_of(s, t->parts[0]), ranks_of(s, t->parts[1])};
    int b[] = {ranks_of(s, with->parts[0]), ranks_of(s, with->parts[1])};
    return nh_trial_completed(t) &&
           ((a[0] == b[0] && a[1] == b[1]) || (a[0] == b[1] && a[1] == b[0]));
}

bool nh_search_has_yardstick(const nh_search *s, const nh_trial *of, int part)
{
    for (const nh_trial *t = s->trials; t < s->trials + s->trial_count; t++)
        if (t->parts[0] != part && t->parts[1] != part && is_comparable(s, t, of))
            return true;
    return false;
}

static int by_value(const void *a, const void *b)
{
    return NH_COMPARE(*(const double *)a, *(const double *)b);
}

/* How far a typical trial's worst call is above its median, among those like `first` that lack the
 * part `without`, unless that is -1. -1 if there are none. */
static double jitter_us(const nh_search *s, const nh_trial *first, int without, size_t size,
                        double *scratch)
{
    size_t count = 0;
    for (const nh_trial *t = first; t < s->trials + s->trial_count; t++)
        if (is_comparable(s, t, first) &&
            (without < 0 || (t->parts[0] != without && t->parts[1] != without)))
            scratch[count++] = t->times[size].worst_us - t->times[size].median_us;
    nh_sort(scratch, count, sizeof(double), by_value);
    return count ? scratch[count / 2] : -1;
}

/* Among few trials, an unsteady part's own would pass for the typical jitter. Those apart from one
 * end of a pair or the other are free of it. */
static double noise_for(const nh_search *s, const nh_trial *first, const nh_trial *t, size_t size,
                        double overall_us, double *scratch)
{
    double least_us = overall_us;
    for (int side = 0; s->part_count < FEW_PARTS && side < 2 && t->parts[side] >= 0; side++) {
        double apart_us = jitter_us(s, first, t->parts[side], size, scratch);
        least_us = apart_us < 0 ? least_us : NH_MIN(least_us, apart_us);
    }
    return least_us;
}

static double figure_of(const nh_trial *t, size_t size, nh_trial_result kind)
{
    return kind == NH_TRIAL_SLOW ? t->times[size].median_us : t->times[size].mean_us;
}

/* The yardstick is the lower quartile of the shape's first round, so that it is a good trial even
 * if most are slow. Later rounds are mostly of suspects, and count only if the first has one. */
static void judge_figure(nh_search *s, nh_trial *first, size_t size, nh_trial_result kind,
                         double *scratch)
{
    double noise_us = jitter_us(s, first, -1, size, scratch);
    const nh_trial *end = s->trials + s->trial_count;
    size_t count = 0;
    size_t in_first_round = 0;
    for (const nh_trial *t = first; t < end; t++) {
        if (is_comparable(s, t, first)) {
            scratch[count++] = figure_of(t, size, kind);
            in_first_round += t->round == first->round;
        }
    }
    nh_sort(scratch, in_first_round > 1 ? in_first_round : count, sizeof(double), by_value);
    double bar_us = scratch[(in_first_round - 1) / 4] * (1 + s->margin_percent / 100);
    for (nh_trial *t = first; t < end; t++)
        if (is_comparable(s, t, first) && figure_of(t, size, kind) > bar_us &&
            figure_of(t, size, kind) > bar_us + noise_for(s, first, t, size, noise_us, scratch))
            t->result = NH_MAX(t->result, t->times[size].mean_us > 2 * t->times[size].median_us
                                              ? NH_TRIAL_UNSTEADY
                                              : kind);
}

void nh_search_judge(nh_search *s)
{
    NH_AUTO_FREE double *scratch = nh_calloc(s->trial_count, sizeof(double));
    NH_AUTO_FREE bool *judged = nh_calloc(s->trial_count, sizeof(bool));
    for (size_t first = 0; s->size_count && first < s->trial_count; first++) {
        if (judged[first] || !nh_trial_completed(&s->trials[first]))
            continue;
        for (size_t i = first; i < s->trial_count; i++) {
            if (is_comparable(s, &s->trials[i], &s->trials[first])) {
                s->trials[i].result = NH_TRIAL_OK;
                judged[i] = true;
            }
        }
        for (size_t size = 0; size < s->size_count; size++) {
            judge_figure(s, &s->trials[first], size, NH_TRIAL_UNSTEADY, scratch);
            judge_figure(s, &s->trials[first], size, NH_TRIAL_SLOW, scratch);
        }
    }
}
