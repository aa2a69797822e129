/* A heat map of ranks against columns, of bounded size however many there are of either. */
#ifndef NH_REPORT_HEAT_GRID_H
#define NH_REPORT_HEAT_GRID_H

#include "reduce/summary.h"

typedef struct {
    const double *times; /* by rank */
    int64_t size_bytes;
} nh_heat_column;

typedef struct {
    nh_text title;
    const char *across; /* what the columns are */
    bool by_size;       /* each column has a size, and is measured against its own median */
    nh_heat_column *columns;
    size_t column_count;
} nh_heat_grid;

/* Adds nothing for a grid without columns. Frees the title and the array. */
void nh_heat_grid_to_html(nh_heat_grid *grid, const nh_summary *summary, nh_text *out);

#endif
