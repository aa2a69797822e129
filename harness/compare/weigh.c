/* Corrects each cell's verdict by the cells beside it. docs/compare.md gives the rules. */
#include "compare/compare.h"

#include "base/memory.h"
#include "compare/neighbours.h"

#include <math.h>
#include <string.h>

/* Times the margin. Two launches on a busy fabric differ by up to 55%; on the simulator, by 2.5
 * times. */
#define GROSS_IN_BOTH_PLACEMENTS 1.75
#define GROSS_ALONE 2.75
#define GROSS_WITHOUT_GPUS 5.0
/* Blips on healthy nodes reach 13%. */
#define BEYOND_A_BLIP 1.2
#define SUSTAINED_ERRORS 3.0
#define SUSTAINED_SIZES_ALONE 4
#define LIMIT_IN_UNKNOWN_NOISE 1.07
/* So many launches that agree are no blip. */
#define REPEATED_LAUNCHES 3

typedef struct {
    nh_comparison *comparison;
    const nh_cell *cells; /* as each was judged by itself */
    const nh_neighbours *links;
    double limit;
} scales;

typedef bool (*cell_test)(const scales *, size_t);

static bool exists_and(const scales *s, cell_test test, size_t i)
{
    return i != NH_NO_NEIGHBOUR && test(s, i);
}

static bool in_both_placements(const scales *s, cell_test test, size_t i)
{
    return exists_and(s, test, i) &&
           (s->links[i].twin == NH_NO_NEIGHBOUR || test(s, s->links[i].twin));
}

/* In both placements, here and at a next size, as far as the figure has those. */
static bool all_round(const scales *s, cell_test test, size_t i)
{
    const nh_neighbours *link = &s->links[i];
    return in_both_placements(s, test, i) &&
           ((link->smaller == NH_NO_NEIGHBOUR && link->larger == NH_NO_NEIGHBOUR) ||
            in_both_placements(s, test, link->smaller) ||
            in_both_placements(s, test, link->larger));
}

static bool is_above(const scales *s, size_t i)
{
    return s->cells[i].ratio > s->limit;
}

static bool is_below(const scales *s, size_t i)
{
    return s->cells[i].ratio < 1 / s->limit;
}

static bool is_above_or_uneven(const scales *s, size_t i)
{
    return is_above(s, i) || s->cells[i].slow_outlier;
}

static bool is_clearly_above(const scales *s, size_t i)
{
    const nh_cell *cell = &s->cells[i];
    bool guess = cell->method == NH_METHOD_SINGLE && !s->comparison->rules.margin_given;
    double limit =
        fmax(s->limit, guess ? LIMIT_IN_UNKNOWN_NOISE : 1 + NH_DEFAULT_MARGIN_PERCENT / 100);
    return (!guess || s->comparison->meaningful) &&
           cell->ratio * exp(-SUSTAINED_ERRORS * cell->error) > limit;
}

static bool is_probably_above(const scales *s, size_t i)
{
    return s->cells[i].method == NH_METHOD_SINGLE ? is_above(s, i)
                                                  : s->cells[i].alone.low > s->limit;
}

static bool is_grossly_above(const scales *s, size_t i)
{
    return s->cells[i].median_ratio >
           s->limit * (s->comparison->meaningful ? GROSS_IN_BOTH_PLACEMENTS : GROSS_WITHOUT_GPUS);
}

static bool is_gross(const scales *s, size_t i)
{
    return in_both_placements(s, is_grossly_above, i) ||
           (s->comparison->meaningful && s->cells[i].median_ratio > s->limit * GROSS_ALONE);
}

static bool is_beyond_a_blip(const scales *s, size_t i)
{
    return fabs(log(s->cells[i].ratio)) > log(s->limit * BEYOND_A_BLIP);
}

static bool is_sustained(const scales *s, size_t i)
{
    int sizes = 0;
    for (size_t at = i; exists_and(s, is_clearly_above, at) && sizes < SUSTAINED_SIZES_ALONE;
         at = s->links[at].smaller)
        sizes++;
    for (size_t at = s->links[i].larger;
         sizes && exists_and(s, is_clearly_above, at) && sizes < SUSTAINED_SIZES_ALONE;
         at = s->links[at].larger)
        sizes++;
    return sizes >= SUSTAINED_SIZES_ALONE ||
           (sizes > 1 && s->links[i].twin != NH_NO_NEIGHBOUR && all_round(s, is_clearly_above, i));
}

/* Whether the cell and those round it, taken together, rule out a change beyond the margin. */
static bool is_cleared_together(const scales *s, size_t i)
{
    const size_t sizes[] = {i, s->links[i].smaller, s->links[i].larger};
    double difference = 0;
    double reach = 0;
    int count = 0;
    for (size_t k = 0; k < NH_COUNT(sizes) * NH_PLACEMENTS; k++) {
        size_t at = sizes[k / NH_PLACEMENTS];
        at = k % NH_PLACEMENTS && at != NH_NO_NEIGHBOUR ? s->links[at].twin : at;
        if (at == NH_NO_NEIGHBOUR)
            continue;
        const nh_cell *cell = &s->cells[at];
        difference += log(cell->ratio);
        reach += isnan(cell->alone.high) ? 0 : log(cell->alone.high / cell->ratio);
        count++;
    }
    return (difference + reach / sqrt(count)) / count <= log(s->limit);
}

/* A doubt that the other placement does not share, or that comes only from a wide interval. */
static bool is_doubt_lifted(const scales *s, size_t i)
{
    const nh_neighbours *link = &s->links[i];
    if (link->twin == NH_NO_NEIGHBOUR || in_both_placements(s, is_above, i) ||
        all_round(s, is_above_or_uneven, i))
        return false;
    bool lasts = is_above(s, i) && exists_and(s, is_above, link->smaller) &&
                 exists_and(s, is_above, link->larger);
    bool repeats = s->cells[i].new_launches >= REPEATED_LAUNCHES && is_probably_above(s, i);
    return !lasts && !repeats &&
           (s->cells[link->twin].verdict == NH_CELL_UNCHANGED || is_cleared_together(s, i));
}

/* Where the noise is known, the interval has already allowed for the number of sizes. */
static bool is_supported(const scales *s, cell_test test, size_t i)
{
    if (s->cells[i].new_launches >= REPEATED_LAUNCHES)
        return true;
    return in_both_placements(s, test, i) &&
           (s->cells[i].method != NH_METHOD_SINGLE || all_round(s, test, i) ||
            in_both_placements(s, is_beyond_a_blip, i));
}

static void weigh(const scales *s, size_t i, nh_cell *cell)
{
    if (is_gross(s, i) || is_sustained(s, i)) {
        cell->verdict = NH_CELL_REGRESSED;
        cell->in_doubt = false;
        return;
    }
    if (cell->verdict == NH_CELL_REGRESSED && !is_supported(s, is_above, i)) {
        cell->verdict = NH_CELL_INCONCLUSIVE;
        cell->in_doubt = true;
    }
    if (cell->verdict == NH_CELL_IMPROVED && !is_supported(s, is_below, i))
        cell->verdict = NH_CELL_INCONCLUSIVE;
    if (cell->in_doubt && is_doubt_lifted(s, i)) {
        cell->in_doubt = false;
        cell->blip = is_above_or_uneven(s, i);
    }
}

/* A cold start can take twice as long as a warm one. */
static void weigh_start_up(const scales *s, nh_cell *cell)
{
    double limit = fmax(s->limit, NH_START_UP_RATIO);
    bool large = fabs(cell->values[NH_NEW] - cell->values[NH_BASELINE]) > NH_START_UP_US;
    bool gross = cell->median_ratio >
                 s->limit * (s->comparison->meaningful ? GROSS_ALONE : GROSS_WITHOUT_GPUS);
    bool slower = large && cell->ratio > limit;
    cell->verdict = slower && (gross || cell->corrected.low > limit) ? NH_CELL_REGRESSED
                    : slower                                         ? NH_CELL_INCONCLUSIVE
                    : large && cell->corrected.high < 1 / limit      ? NH_CELL_IMPROVED
                                                                     : NH_CELL_UNCHANGED;
    cell->in_doubt = cell->verdict == NH_CELL_INCONCLUSIVE;
}

/* Most of a case's cells are slower, or a stretch of them probably is. */
static bool looks_slower(const scales *s)
{
    int balance = 0;
    size_t count = s->comparison->cell_count;
    for (size_t i = 0; i < count; i++) {
        if (s->links[i].key.case_name) {
            balance += is_above(s, i) ? 1 : -1;
            if (all_round(s, is_probably_above, i))
                return true;
        }
        if (i + 1 < count && strcmp(s->cells[i].key.case_name, s->cells[i + 1].key.case_name) == 0)
            continue;
        if (balance > 0)
            return true;
        balance = 0;
    }
    return false;
}

void nh_cells_weigh(nh_comparison *comparison)
{
    size_t count = comparison->cell_count;
    NH_AUTO_FREE nh_neighbours *links = nh_calloc(count, sizeof(*links));
    NH_AUTO_FREE nh_cell *alone = nh_calloc(count, sizeof(*alone));
    for (size_t i = 0; i < count; i++) {
        alone[i] = comparison->cells[i];
        if (alone[i].key.metric == NH_METRIC_TIME_US && alone[i].method != NH_METHOD_NONE &&
            !nh_is_start_up(&alone[i].key))
            links[i] = (nh_neighbours){.key = alone[i].key,
                                       .group = alone[i].ranks * NH_MAX_RANKS + alone[i].nodes};
    }
    nh_neighbours_link(links, count);
    scales s = {comparison, alone, links, nh_margin_limit(comparison->rules)};
    for (size_t i = 0; i < count; i++) {
        if (links[i].key.case_name)
            weigh(&s, i, &comparison->cells[i]);
        else if (alone[i].method != NH_METHOD_NONE && nh_is_start_up(&alone[i].key))
            weigh_start_up(&s, &comparison->cells[i]);
        comparison->verdict_counts[comparison->cells[i].verdict]++;
    }
    comparison->looks_slower = looks_slower(&s);
}
