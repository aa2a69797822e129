/* Sets of ranks, and their compact form "0-3,7". A zeroed set is empty. */
#ifndef NH_BASE_RANK_SET_H
#define NH_BASE_RANK_SET_H

#include "base/text.h"

#include <stdint.h>

#define NH_MAX_RANKS (1 << 20)

typedef struct {
    uint64_t *words;
    size_t word_count;
    int count;
} nh_rank_set;

/* Returns false if the rank was there already. */
bool nh_rank_set_add(nh_rank_set *set, int rank);
void nh_rank_set_add_all(nh_rank_set *set, const nh_rank_set *other);
/* Adds the ranks below `rank_count` that `other` lacks. */
void nh_rank_set_add_missing(nh_rank_set *set, const nh_rank_set *other, int rank_count);
bool nh_rank_set_has(const nh_rank_set *set, int rank);
/* The lowest member from `rank` up, or -1. */
int nh_rank_set_next(const nh_rank_set *set, int rank);
/* Adds the ranks in "0-3,7". */
bool nh_rank_set_parse(nh_rank_set *set, const char *ranges);
void nh_rank_set_free(nh_rank_set *set);

/* NOLINTBEGIN(bugprone-macro-parentheses): `rank` is declared here */
#define NH_EACH_RANK(rank, set)                                                                    \
    for (int rank = nh_rank_set_next(set, 0); (rank) >= 0;                                         \
         (rank) = nh_rank_set_next(set, (rank) + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

void nh_text_add_ranges(nh_text *text, const nh_rank_set *set);
/* "rank 2" or "ranks 0-1,3". */
void nh_text_add_ranks(nh_text *text, const nh_rank_set *set);

#endif
