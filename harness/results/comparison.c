#include "results/comparison.h"

#include <stdlib.h>

void nh_comparison_free(nh_comparison *comparison)
{
    for (size_t i = 0; i < comparison->cell_count; i++)
        nh_text_free(&comparison->cells[i].algorithm_change);
    for (size_t i = 0; i < comparison->change_count; i++) {
        free(comparison->changes[i].key);
        for (int set = 0; set < NH_RUN_SETS; set++)
            nh_text_free(&comparison->changes[i].values[set]);
    }
    for (int set = 0; set < NH_RUN_SETS; set++)
        free(comparison->used[set]);
    free(comparison->cells);
    free(comparison->changes);
    free(comparison->cases);
    nh_strings_free(&comparison->problems);
    nh_strings_free(&comparison->warnings);
    *comparison = (nh_comparison){0};
}
nh_outcome nh_compared_status(const nh_comparison *comparison, int set, const char *case_name)
{
    nh_outcome worst = NH_OUTCOME_STARTED;
    for (size_t r = 0; r < comparison->sets[set]->run_count; r++) {
        if (!comparison->used[set][r])
            continue;
        nh_outcome status = nh_run_status(&comparison->sets[set]->runs[r], case_name);
        if (set == NH_BASELINE && status == NH_OUTCOME_PASS)
            return status;
        worst = nh_worse_status(worst, status);
    }
    return worst;
}

const char *nh_cell_verdict_name(nh_cell_verdict verdict)
{
    static const char *const names[NH_CELL_VERDICTS] = {"regressed", "missing",   "inconclusive",
                                                        "improved",  "unchanged", "new"};
    return names[verdict];
}

const char *nh_method_name(nh_method method)
{
    static const char *const names[NH_METHODS] = {"none",  "single",     "paired",
                                                  "welch", "prediction", "range"};
    return names[method];
}

static int key_to_cell(const void *key, const void *cell)
{
    return nh_series_key_order(key, &((const nh_cell *)cell)->key);
}

const nh_cell *nh_comparison_cell(const nh_comparison *comparison, const nh_series_key *key)
{
    return comparison->cells ? bsearch(key, comparison->cells, comparison->cell_count,
                                       sizeof(nh_cell), key_to_cell)
                             : NULL;
}
