/* A figure's other placement and its next sizes. A real change shows in them too, and a blip does
 * not. */
#ifndef NH_COMPARE_NEIGHBOURS_H
#define NH_COMPARE_NEIGHBOURS_H

#include "results/series.h"

#define NH_NO_NEIGHBOUR SIZE_MAX

typedef struct {
    nh_series_key key; /* with a null case for a figure that takes no part */
    size_t group;      /* only figures of one group are neighbours */
    size_t twin;
    size_t smaller;
    size_t larger;
} nh_neighbours;

/* Fills in the indices, given the keys and the groups. */
void nh_neighbours_link(nh_neighbours *all, size_t count);

#endif
