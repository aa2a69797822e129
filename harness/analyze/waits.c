#include "analyze/waits.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* Amounts are counted by their power of two. */
#define LOG2_BUCKETS 24
/* With this many waits for other processes, waiting is a habit of the whole system. */
#define HABIT 3

/* An iteration in which most processes waited, and this one did not. */
typedef struct {
    int process;
    double wait_us;
    size_t waiters;
    int log2_bucket; /* of their time over the typical one */
} episode;

typedef struct {
    size_t calm_cells;
    size_t lone_spikes[LOG2_BUCKETS]; /* among those, by time over the typical one */
    size_t hiccups[LOG2_BUCKETS]; /* iterations that held up many, with nobody to blame; by us */
    size_t waits;                 /* iterations with episodes */
} noise;

struct nh_waits {
    episode *episodes;
    size_t count;
    noise noise;
};

static int log2_bucket_of(double amount, double unit)
{
    return unit > 0 ? NH_MIN(NH_MAX(ilogb(amount / unit), 0), LOG2_BUCKETS - 1) : 0;
}

/* Those that wait for one process end together, so times must fall into two tight groups. */
static bool find_episodes(const nh_durations *d, size_t i, struct nh_waits *waits)
{
    size_t processes = d->excess.processes;
    const double *excess = nh_grid_at(&d->excess, i, 0);
    double wait_us = d->median_us[i] - d->typical_us;
    size_t waiters = 0;
    size_t spared = 0;
    for (size_t p = 0; p < processes; p++) {
        waiters += fabs(excess[p]) <= wait_us / 4;
        spared += excess[p] <= -wait_us * 3 / 4;
    }
    if (!spared || 2 * waiters <= processes || processes - waiters - spared > processes / 8)
        return false;
    for (size_t p = 0; p < processes; p++)
        if (excess[p] <= -wait_us * 3 / 4)
            *NH_APPEND(waits->episodes, waits->count) = (episode){
                .process = (int)p,
                .wait_us = -excess[p],
                .waiters = waiters,
                .log2_bucket = log2_bucket_of(d->median_us[i] - wait_us / 4, d->typical_us)};
    waits->noise.waits++;
    return true;
}

static void count_noise(const nh_durations *d, size_t i, double rise_us, bool calm, noise *n)
{
    size_t processes = d->excess.processes;
    size_t raised = 0;
    double longest_us = 0;
    for (size_t p = 0; p < processes; p++) {
        double time_us = d->median_us[i] + *nh_grid_at(&d->excess, i, p);
        if (time_us < d->typical_us + rise_us * 3 / 4)
            continue;
        raised++;
        longest_us = NH_MAX(longest_us, time_us);
        n->lone_spikes[log2_bucket_of(time_us, d->typical_us)] += calm;
    }
    n->calm_cells += calm ? processes : 0;
    if (raised >= NH_MAX(2, processes / 2) && raised < processes)
        n->hiccups[log2_bucket_of(longest_us - d->typical_us, 1)]++;
}

struct nh_waits *nh_find_waits(const nh_durations *d, size_t first, double floor_us)
{
    struct nh_waits *waits = nh_calloc(1, sizeof(*waits));
    double rise_us = NH_MAX(floor_us, d->typical_us / 2);
    for (size_t i = first; i < d->excess.iterations; i++) {
        bool calm = d->median_us[i] < d->typical_us + rise_us;
        if (calm || !find_episodes(d, i, waits))
            count_noise(d, i, rise_us, calm, &waits->noise);
    }
    return waits;
}

typedef struct {
    noise noise;     /* each bucket counts what reaches it */
    size_t *awaited; /* episodes, by process */
    size_t row_count;
} background;

static background background_of(const nh_table_analysis *table)
{
    background b = {.awaited = nh_calloc(table->process_count, sizeof(size_t)),
                    .row_count = table->row_count};
    for (size_t r = 0; r < table->row_count; r++) {
        const struct nh_waits *waits = table->rows[r].waits;
        if (!waits)
            continue;
        b.noise.calm_cells += waits->noise.calm_cells;
        b.noise.waits += waits->noise.waits;
        for (int log2_bucket = 0; log2_bucket < LOG2_BUCKETS; log2_bucket++) {
            b.noise.lone_spikes[log2_bucket] += waits->noise.lone_spikes[log2_bucket];
            b.noise.hiccups[log2_bucket] += waits->noise.hiccups[log2_bucket];
        }
        for (size_t i = 0; i < waits->count; i++)
            b.awaited[waits->episodes[i].process]++;
    }
    for (int log2_bucket = LOG2_BUCKETS - 1; log2_bucket > 0; log2_bucket--) {
        b.noise.lone_spikes[log2_bucket - 1] += b.noise.lone_spikes[log2_bucket];
        b.noise.hiccups[log2_bucket - 1] += b.noise.hiccups[log2_bucket];
    }
    return b;
}

static int by_process_then_wait(const void *a, const void *b)
{
    const episode *x = a;
    const episode *y = b;
    return x->process != y->process ? NH_COMPARE(x->process, y->process)
                                    : NH_COMPARE(y->wait_us, x->wait_us);
}

/* The chance that lone spikes met in these episodes of one process, which come longest first. */
static double log_coincidence(const episode *own, size_t count, const nh_row_analysis *row,
                              const noise *n)
{
    double likeliest = -INFINITY;
    double log_chance = 0;
    for (size_t i = 0; i < count; i++) {
        double share =
            ((double)n->lone_spikes[own[i].log2_bucket] + 0.25) / ((double)n->calm_cells + 1);
        likeliest =
            fmax(likeliest, nh_log_chance(row->process_count - 1, own[i].waiters, log(share)));
        log_chance =
            fmin(log_chance, nh_log_chance(row->suspects[NH_LATE].iterations, i + 1, likeliest));
    }
    return log_chance + log((double)row->process_count);
}

/* Every host is late now and then. Where that shows, a process must have more than its share. */
static bool stands_out(const nh_suspect *suspect, size_t processes, const background *b)
{
    size_t own = b->awaited[suspect->process];
    size_t others = b->noise.waits - own;
    size_t jitter =
        b->noise.hiccups[log2_bucket_of(suspect->by_us / 2, 1)] + (others >= HABIT ? others : 0);
    return !jitter ||
           nh_is_significant(nh_log_chance(own + jitter, own, -log((double)processes)), processes);
}

static void settle_row(nh_row_analysis *row, const background *b)
{
    episode *all = row->waits->episodes;
    nh_sort(all, row->waits->count, sizeof(episode), by_process_then_wait);
    for (size_t first = 0, end = 0; first < row->waits->count; first = end) {
        while (end < row->waits->count && all[end].process == all[first].process)
            end++;
        nh_suspect suspect = {.process = all[first].process,
                              .by_us = all[(first + end) / 2].wait_us,
                              .iterations = end - first,
                              .log_chance =
                                  log_coincidence(all + first, end - first, row, &b->noise)};
        if (nh_is_significant(suspect.log_chance, b->row_count) &&
            stands_out(&suspect, row->process_count, b))
            nh_suspects_add(&row->suspects[NH_LATE], suspect);
    }
}

void nh_settle_waits(nh_table_analysis *table)
{
    background b = background_of(table);
    for (size_t r = 0; r < table->row_count; r++)
        if (table->rows[r].waits && !table->rows[r].measured)
            settle_row(&table->rows[r], &b);
    free(b.awaited);
}

void nh_waits_free(struct nh_waits *waits)
{
    if (waits)
        free(waits->episodes);
    free(waits);
}
