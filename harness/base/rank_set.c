#include "base/rank_set.h"

#include "base/memory.h"
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

static uint64_t word_at(const nh_rank_set *set, size_t word)
{
    return word < set->word_count ? set->words[word] : 0;
}

/* Returns the bits that were not there yet. */
static uint64_t add_bits(nh_rank_set *set, size_t word, uint64_t bits)
{
    bits &= ~word_at(set, word);
    if (!bits)
        return 0;
    while (set->word_count <= word)
        *NH_APPEND(set->words, set->word_count) = 0;
    set->words[word] |= bits;
    set->count += bits & (bits - 1) ? __builtin_popcountll(bits) : 1;
    return bits;
}

bool nh_rank_set_add(nh_rank_set *set, int rank)
{
    return add_bits(set, (size_t)rank / 64, UINT64_C(1) << (rank % 64));
}

void nh_rank_set_add_all(nh_rank_set *set, const nh_rank_set *other)
{
    for (size_t word = 0; word < other->word_count; word++)
        add_bits(set, word, other->words[word]);
}

void nh_rank_set_add_missing(nh_rank_set *set, const nh_rank_set *other, int rank_count)
{
    for (int first = 0; first < rank_count; first += 64) {
        uint64_t wanted = ~UINT64_C(0) >> (64 - NH_MIN(rank_count - first, 64));
        add_bits(set, (size_t)first / 64, wanted & ~word_at(other, (size_t)first / 64));
    }
}

bool nh_rank_set_has(const nh_rank_set *set, int rank)
{
    return word_at(set, (size_t)rank / 64) >> (rank % 64) & 1;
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
    NH_AUTO(nh_strings) pieces = {0};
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
            rank += (rank + 1) % 64 == 0 && !~word_at(set, (size_t)(rank + 1) / 64) ? 64 : 1;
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
