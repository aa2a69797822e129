#include "analyze/grid.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FALSE_ALARMS_PER_TABLE 0.01

double nh_log_chance(size_t trials, size_t hits, double log_chance_of_one)
{
    double n = (double)trials;
    double k = (double)hits;
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log_chance_of_one;
}

bool nh_is_significant(double log_chance, size_t tries)
{
    return log_chance + log((double)tries) < log(FALSE_ALARMS_PER_TABLE);
}

void nh_suspects_add(nh_suspects *suspects, nh_suspect suspect)
{
    size_t at = suspects->count;
    while (at && suspects->items[at - 1].process > suspect.process)
        at--;
    if (at && suspects->items[at - 1].process == suspect.process) {
        if (suspect.log_chance < suspects->items[at - 1].log_chance)
            suspects->items[at - 1] = suspect;
        return;
    }
    (void)NH_APPEND(suspects->items, suspects->count);
    memmove(suspects->items + at + 1, suspects->items + at,
            (suspects->count - 1 - at) * sizeof(suspect));
    suspects->items[at] = suspect;
}

/* The cells of all processes that reach the floor. */
typedef struct {
    double *values; /* descending */
    size_t count;
} outliers;

static int descending(const void *a, const void *b)
{
    return NH_COMPARE(*(const double *)b, *(const double *)a);
}

static outliers collect_outliers(const nh_grid *excess, nh_steady_rule rule)
{
    outliers all = {0};
    for (size_t i = 0; i < excess->processes * excess->iterations; i++)
        if (rule.sign * excess->cells[i] >= rule.floor_us)
            *NH_APPEND(all.values, all.count) = rule.sign * excess->cells[i];
    nh_sort(all.values, all.count, sizeof(double), descending);
    return all;
}

static size_t count_reaching(const outliers *all, double level)
{
    size_t low = 0;
    for (size_t high = all->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all->values[middle] >= level)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* If processes were alike, a cell would reach a level as often in one as in all together. This
 * assumes nothing about the shape of the noise. */
static nh_suspect weigh(const nh_grid *excess, nh_steady_rule rule, const outliers *all,
                        size_t process, size_t hits)
{
    size_t count = excess->iterations;
    NH_AUTO_FREE double *own = nh_calloc(count, sizeof(double));
    for (size_t i = 0; i < count; i++)
        own[i] = rule.sign * *nh_grid_at(excess, i, process);
    nh_sort(own, count, sizeof(double), descending);
    nh_suspect suspect = {.process = (int)process, .by_us = own[count / 2], .iterations = hits};
    size_t levels = count / 4 + 1;
    for (size_t best = count - count / 4; best <= hits; best++) {
        double level = own[best - 1];
        double share = (double)count_reaching(all, level) / (double)(count * excess->processes);
        double log_chance = level * (double)best >= rule.certain_us
                                ? -INFINITY
                                : nh_log_chance(count, best, log(share)) +
                                      log((double)(excess->processes * levels));
        suspect.log_chance = NH_MIN(suspect.log_chance, log_chance);
    }
    return suspect;
}

void nh_find_steady(const nh_grid *excess, nh_steady_rule rule, nh_suspects *suspects)
{
    NH_AUTO_FREE size_t *hits = nh_calloc(excess->processes, sizeof(size_t));
    for (size_t i = 0; i < excess->iterations; i++)
        for (size_t p = 0; p < excess->processes; p++)
            hits[p] += rule.sign * *nh_grid_at(excess, i, p) >= rule.floor_us;
    outliers all = {0};
    for (size_t p = 0; p < excess->processes; p++) {
        if (!hits[p] || hits[p] < excess->iterations - excess->iterations / 4)
            continue;
        if (!all.count)
            all = collect_outliers(excess, rule);
        nh_suspects_add(suspects, weigh(excess, rule, &all, p, hits[p]));
    }
    suspects->iterations = excess->iterations;
    free(all.values);
}
