#include "compare/regression_check.h"

#include "base/memory.h"
#include "compare/compare.h"

#include <math.h>

#define LEAST_VARIANTS 3

/* To win, a variant must beat each other by the margin, with an interval that excludes a tie. */
static void try_variant(nh_summary *summary, size_t own, nh_compare_rules rules)
{
    NH_AUTO_FREE nh_fastest *entries = nh_calloc(summary->fastest_count, sizeof(nh_fastest));
    for (size_t i = 0; i < summary->fastest_count; i++)
        entries[i] =
            (nh_fastest){summary->fastest[i].key, summary->variants[own].name, NAN, INFINITY};
    for (size_t other = 0; other < summary->variant_count; other++) {
        NH_AUTO(nh_comparison) c = {0};
        if (other == own)
            continue;
        nh_compare(&summary->variants[other], &summary->variants[own], rules, &c, &(nh_error){0});
        for (nh_fastest *entry = entries; entry < entries + summary->fastest_count; entry++) {
            const nh_cell *cell = nh_comparison_cell(&c, &entry->key);
            if (!cell || !(cell->alone.high < 1 && cell->ratio < 1 / nh_margin_limit(rules))) {
                entry->variant = NULL;
                continue;
            }
            entry->time_us = cell->values[NH_NEW];
            entry->next_ratio = fmin(entry->next_ratio, 1 / cell->ratio);
        }
    }
    for (size_t i = 0; i < summary->fastest_count; i++)
        if (entries[i].variant)
            summary->fastest[i] = entries[i];
}

void nh_find_fastest(nh_summary *summary, nh_compare_rules rules)
{
    if (summary->variant_count < LEAST_VARIANTS || !summary->comparison_count)
        return;
    const nh_comparison *first = summary->comparisons;
    for (const nh_cell *cell = first->cells; cell < first->cells + first->cell_count; cell++)
        if (cell->key.metric == NH_METRIC_TIME_US && nh_is_main_figure(&cell->key))
            *NH_APPEND(summary->fastest, summary->fastest_count) =
                (nh_fastest){cell->key, NULL, NAN, NAN};
    for (size_t own = 0; own < summary->variant_count; own++)
        try_variant(summary, own, rules);
}
