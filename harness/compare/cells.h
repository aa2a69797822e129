/* Sorts the samples of a comparison's runs into cells, and judges each. */
#ifndef NH_COMPARE_CELLS_H
#define NH_COMPARE_CELLS_H

#include "compare/compare.h"

void nh_cells_judge(nh_comparison *comparison);

#endif
