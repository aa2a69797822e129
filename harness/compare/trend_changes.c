/* Finds the steps in each figure, by medians, and keeps those that the figures beside it share. */
#include "compare/trend.h"

#include "base/memory.h"
#include "base/stats.h"
#include "compare/compare.h"
#include "compare/neighbours.h"

#include <math.h>
#include <string.h>

#define RUNS_BEFORE 10
#define RUNS_AFTER 5
#define LEAST_RUNS_FOR_NOISE 5
#define STEP_ERRORS 5.0
#define BEYOND_A_BLIP 0.2 /* as a logarithm */
/* Noise can put one figure's step a run or two from the others'. */
#define NEAR_RUNS 2

typedef struct {
    size_t figure;
    size_t run;
    size_t runs_after;
    double before; /* logarithms */
    double after;
} step;

typedef struct {
    step *items; /* by figure */
    size_t count;
} steps;

static double median_of(const double *values, size_t count)
{
    double copy[RUNS_BEFORE];
    return nh_median(memcpy(copy, values, count * sizeof(double)), count);
}

/* From the differences between successive runs, which a step or a bad night hardly moves. */
static double noise_of(const double *logs, size_t count)
{
    if (count < LEAST_RUNS_FOR_NOISE)
        return 0;
    NH_AUTO_FREE double *differences = nh_calloc(count, sizeof(double));
    for (size_t i = 1; i < count; i++)
        differences[i - 1] = fabs(logs[i] - logs[i - 1]);
    return 1.05 * nh_median(differences, count - 1); /* for normal noise, its deviation */
}

/* Whether the level moves at `at`: that run, and the next, are nearer to the new level than to the
 * old. */
static bool steps_at(const double *logs, size_t level_start, size_t at, size_t count, double least,
                     double noise, step *found)
{
    size_t before = NH_MIN(at - level_start, RUNS_BEFORE);
    found->runs_after = NH_MIN(count - at, RUNS_AFTER);
    found->before = median_of(logs + at - before, before);
    found->after = median_of(logs + at, found->runs_after);
    double size = found->after - found->before;
    bool holds =
        fabs(size) >
        fmax(least, STEP_ERRORS * noise * sqrt(1 / (double)before + 1 / (double)found->runs_after));
    for (size_t i = at; i < NH_MIN(at + 2, count); i++)
        holds &= (logs[i] - found->before) / size > 0.5;
    /* A first run that stands alone is a bad night, and no level. */
    return holds && (before > 1 || count == 2);
}

static void find_steps(const nh_trend *trend, size_t index, steps *found)
{
    const nh_trend_figure *figure = &trend->figures[index];
    NH_AUTO_FREE double *logs = nh_calloc(trend->set.run_count, sizeof(double));
    NH_AUTO_FREE size_t *runs = nh_calloc(trend->set.run_count, sizeof(size_t));
    size_t count = 0;
    for (size_t r = 0; r < trend->set.run_count; r++) {
        if (figure->values[r] > 0) {
            runs[count] = r;
            logs[count++] = log(figure->values[r]);
        }
    }
    double noise = noise_of(logs, count);
    bool start_up = nh_is_start_up(&figure->key);
    double least = log(fmax(1 + trend->margin_percent / 100, start_up ? NH_START_UP_RATIO : 1));
    double least_amount = start_up                                     ? NH_START_UP_US
                          : figure->key.metric == NH_METRIC_MEMORY_MIB ? NH_MEMORY_STEP_MIB
                                                                       : 0;
    for (size_t at = 1, level_start = 0; at < count; at++) {
        step s = {.figure = index, .run = runs[at]};
        if (!steps_at(logs, level_start, at, count, least, noise, &s) ||
            fabs(exp(s.after) - exp(s.before)) <= least_amount)
            continue;
        *NH_APPEND(found->items, found->count) = s;
        level_start = at;
    }
}

static bool is_near(size_t a, size_t b)
{
    return NH_MAX(a, b) - NH_MIN(a, b) <= NEAR_RUNS;
}

/* `firsts` has the index of each figure's first step. */
static bool shares(const steps *all, const size_t *firsts, size_t figure, const step *s)
{
    for (size_t i = figure == NH_NO_NEIGHBOUR ? all->count : firsts[figure];
         i < all->count && all->items[i].figure == figure; i++)
        if (is_near(all->items[i].run, s->run) &&
            (all->items[i].after > all->items[i].before) == (s->after > s->before))
            return true;
    return false;
}

static bool is_real(const steps *all, const size_t *firsts, const nh_neighbours *link,
                    const step *s)
{
    bool alone = link->smaller == NH_NO_NEIGHBOUR && link->larger == NH_NO_NEIGHBOUR;
    bool in_twin = link->twin == NH_NO_NEIGHBOUR || shares(all, firsts, link->twin, s);
    bool in_next =
        alone || shares(all, firsts, link->smaller, s) || shares(all, firsts, link->larger, s);
    bool large = fabs(s->after - s->before) > BEYOND_A_BLIP;
    bool lasts = s->runs_after == RUNS_AFTER;
    return in_twin ? in_next || large || lasts : lasts && (in_next || large);
}

static void add_change(nh_trend *trend, steps *all, size_t run, bool slower)
{
    nh_trend_change *change = NH_APPEND(trend->changes, trend->change_count);
    NH_AUTO_FREE double *sizes = nh_calloc(all->count, sizeof(double));
    size_t kept = 0;
    change->run = run;
    for (const step *s = all->items; s < all->items + all->count; s++) {
        if (!is_near(s->run, run) || (s->after > s->before) != slower) {
            all->items[kept++] = *s;
            continue;
        }
        sizes[change->step_count] = s->after - s->before;
        change->runs = NH_MAX(change->runs, s->runs_after);
        *NH_APPEND(change->steps, change->step_count) =
            (nh_trend_step){&trend->figures[s->figure], exp(s->before), exp(s->after)};
    }
    all->count = kept;
    change->ratio = exp(nh_median(sizes, change->step_count));
}

/* The run with most steps of one direction takes those near it, and so on. */
static void group_steps(nh_trend *trend, steps *all)
{
    while (all->count) {
        NH_AUTO_FREE size_t *votes = nh_calloc(2 * trend->set.run_count, sizeof(size_t));
        size_t best = 0;
        for (const step *s = all->items; s < all->items + all->count; s++) {
            size_t at = 2 * s->run + (s->after > s->before);
            best = ++votes[at] > votes[best] ? at : best;
        }
        add_change(trend, all, best / 2, best % 2);
    }
}

static int by_run(const void *first, const void *second)
{
    const nh_trend_change *a = first;
    const nh_trend_change *b = second;
    return a->run != b->run ? NH_COMPARE(a->run, b->run) : NH_COMPARE(b->ratio, a->ratio);
}

/* Against the last run before it that has the figure. */
static void list_facts(nh_trend *trend, nh_trend_change *change)
{
    size_t runs[NH_RUN_SETS] = {change->run - 1, change->run};
    while (runs[NH_BASELINE] && isnan(change->steps->figure->values[runs[NH_BASELINE]]))
        runs[NH_BASELINE]--;
    for (int set = 0; set < NH_RUN_SETS; set++) {
        change->sides[set] = (nh_run_set){.runs = &trend->set.runs[runs[set]], .run_count = 1};
        change->facts.sets[set] = &change->sides[set];
        change->facts.used[set] = nh_calloc(1, sizeof(bool));
        *change->facts.used[set] = true;
    }
    nh_facts_list_changes(&change->facts);
}

void nh_trend_find_changes(nh_trend *trend)
{
    NH_AUTO_FREE nh_neighbours *links = nh_calloc(trend->figure_count, sizeof(*links));
    NH_AUTO_FREE size_t *firsts = nh_calloc(trend->figure_count, sizeof(size_t));
    steps all = {0};
    steps real = {0};
    for (size_t i = 0; i < trend->figure_count; i++) {
        links[i] = (nh_neighbours){.key = trend->figures[i].key, .group = trend->figures[i].ranks};
        firsts[i] = all.count;
        find_steps(trend, i, &all);
    }
    nh_neighbours_link(links, trend->figure_count);
    for (const step *s = all.items; s < all.items + all.count; s++)
        if (is_real(&all, firsts, &links[s->figure], s))
            *NH_APPEND(real.items, real.count) = *s;
    group_steps(trend, &real);
    nh_sort(trend->changes, trend->change_count, sizeof(nh_trend_change), by_run);
    for (size_t i = 0; i < trend->change_count; i++)
        list_facts(trend, &trend->changes[i]);
    free(all.items);
    free(real.items);
}
