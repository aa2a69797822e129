#include "base/rank_set.h"

#include "base/memory.h"
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

bool nh_rank_set_add(nh_rank_set *set, int rank)
{
    if (nh_rank_set_has(set, rank))
        return false;
    size_t word = (size_t)rank / 64;
    while (set->word_count <= word)
        *NH_APPEND(set->words, set->word_count) = 0;
    set->words[word] |= UINT64_C(1) << (rank % 64);
    set->count++;
    return true;
}

void nh_rank_set_add_all(nh_rank_set *set, const nh_rank_set *other)
{
    NH_EACH_RANK (rank, other)
        nh_rank_set_add(set, rank);
}

void nh_rank_set_add_missing(nh_rank_set *set, const nh_rank_set *other, int rank_count)
{
    for (int rank = 0; rank < rank_count; rank++)
        if (!nh_rank_set_has(other, rank))
            nh_rank_set_add(set, rank);
}

bool nh_rank_set_has(const nh_rank_set *set, int rank)
{
    size_t word = (size_t)rank / 64;
    return word < set->word_count && (set->words[word] >> (rank % 64) & 1);
}

int nh_rank_set_next(const nh_rank_set *set, int rank)
{
    uint64_t wanted = ~UINT64_C(0) << (rank % 64);
    for (size_t word = (size_t)rank / 64; word < set->word_count; word++) {
        if (set->words[word] & wanted)
            return (int)word * 64 + __builtin_ctzll(set->words[word] & wanted);
        wanted = ~UINT64_C(0);
    }
    return -1;
}

bool nh_rank_set_parse(nh_rank_set *set, const char *ranges)
{
    nh_strings pieces = {0};
    nh_strings_split(&pieces, ranges, ',');
    bool ok = true;
    for (size_t i = 0; ok && i < pieces.count; i++) {
        char *rest = pieces.items[i];
        const char *first_text = strsep(&rest, "-");
        int64_t first = 0;
        int64_t last = 0;
        ok = nh_parse_int(first_text, &first) && nh_parse_int(rest ? rest : first_text, &last) &&
             first <= last && last < NH_MAX_RANKS;
        for (; ok && first <= last; first++)
            nh_rank_set_add(set, (int)first);
    }
    nh_strings_free(&pieces);
    return ok;
}

void nh_rank_set_free(nh_rank_set *set)
{
    free(set->words);
    *set = (nh_rank_set){0};
}

void nh_text_add_ranges(nh_text *text, const nh_rank_set *set)
{
    const char *separator = "";
    NH_EACH_RANK (rank, set) {
        int first = rank;
        while (nh_rank_set_has(set, rank + 1))
            rank++;
        nh_text_printf(text, "%s%d", separator, first);
        if (rank > first)
            nh_text_printf(text, "-%d", rank);
        separator = ",";
    }
}

void nh_text_add_ranks(nh_text *text, const nh_rank_set *set)
{
    nh_text_add(text, set->count == 1 ? "rank " : "ranks ");
    nh_text_add_ranges(text, set);
}
