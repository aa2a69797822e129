/* Seeded properties of the data, for every type and operator. The reductions here are the
 * simulator's, which share no code with the formulas. */
#include "unit.h"

#include "kernels/formula.h"
#include "sim/nccl/arithmetic.h"

#include <stdlib.h>

#define MOST_RANKS 4096
#define FLOAT8_E4M3 10

int nh_sim_version(void)
{
    return 22809;
}

static nh_data_set set;
static nh_formula expected;
static uint32_t order[MOST_RANKS + 1];

/* Reduces the inputs of the first `count` ranks in `order` at one index. */
static uint64_t reduce_at(uint64_t index, uint32_t count)
{
    static uint64_t inputs[MOST_RANKS + 1];
    nh_shape shape = {.type = set.type, .op = (int32_t)set.reduction};
    for (uint32_t i = 0; i < count; i++) {
        nh_formula input = nh_formula_input(&set, order[i]);
        inputs[i] = nh_formula_bits(&input, index);
        nh_reduce_prepare(&shape, nh_formula_scalar(set.type, order[i]), (int)set.job_ranks,
                          (char *)&inputs[i], 1);
    }
    /* The division of an integer average is by the job's ranks, however many took part. */
    uint32_t sources = count;
    if (expected.divisor && count > set.job_ranks) {
        nh_reduce(&(nh_shape){.type = set.type, .op = ncclSum}, (char *)&inputs[count - 2],
                  (char *)(uint64_t[]){inputs[count - 2], inputs[count - 1]}, 8, 2, 1);
        sources--;
    } else if (expected.divisor && count < set.job_ranks) {
        inputs[sources++] = 0;
    }
    uint64_t result = 0;
    nh_reduce(&shape, (char *)&result, (char *)inputs, sizeof(uint64_t), (int)sources, 1);
    return result;
}

static bool passes(uint64_t index, uint64_t bits)
{
    return nh_bits_match(&expected, expected.size, nh_formula_bits(&expected, index), bits);
}

static void shuffle(void)
{
    for (uint32_t i = 0; i < set.job_ranks; i++) {
        uint32_t other = (uint32_t)lrand48() % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

static void for_every_set(const uint32_t *rank_counts, void (*property)(void))
{
    srand48(2);
    for (; *rank_counts; rank_counts++) {
        for (int type = 0; type < NH_TYPE_COUNT; type++) {
            for (nh_reduction reduction = 0; reduction < NH_REDUCE_NOTHING; reduction++) {
                set = (nh_data_set){.type = type,
                                    .reduction = reduction,
                                    .seed = (uint64_t)lrand48(),
                                    .job_ranks = *rank_counts};
                expected = nh_formula_result(&set, set.job_ranks);
                property();
            }
        }
    }
}

#define REQUIRE(condition)                                                                         \
    if (!(condition))                                                                              \
    fail_msg("%s: type %d, reduction %d, %u ranks, seed %llu", #condition, set.type,               \
             set.reduction, set.job_ranks, (unsigned long long)set.seed)

static void exact_in_any_order(void)
{
    for (uint32_t trial = 0; trial < 8 + 4000 / set.job_ranks; trial++) {
        uint64_t index = (uint64_t)lrand48() << (trial % 4);
        shuffle();
        REQUIRE(passes(index, reduce_at(index, set.job_ranks)));
    }
}

TEST(every_reduction_is_exact_in_any_order)
{
    for_every_set((const uint32_t[]){1, 2, 3, 4, 5, 7, 8, 63, 64, 100, 1000, 4095, 4096, 0},
                  exact_in_any_order);
}

/* An 8-bit average of this many ranks rounds to almost nothing, in NCCL too. */
static bool is_blind(void)
{
    return set.reduction == NH_REDUCE_AVERAGE && expected.size == 1 && set.job_ranks > 32 &&
           set.type <= FLOAT8_E4M3;
}

/* Whether reducing `count` ranks of `order` shows within a buffer of 32 elements a rank. Only the
 * elements to which `victim` contributes can show it, so only those are reduced. */
static bool shows(uint32_t count, uint32_t victim)
{
    for (uint64_t index = 0; index < 32 * (uint64_t)set.job_ranks; index++) {
        bool contributes =
            expected.scheme == NH_SCHEME_DENSE ||
            nh_contributor(&expected, nh_turn(&expected, (uint32_t)index), 0) == victim;
        if (contributes && !passes(index, reduce_at(index, count)))
            return true;
    }
    return false;
}

static void exposes_a_dropped_or_doubled_rank(void)
{
    for (int trial = 0; trial < (set.job_ranks > 100 ? 2 : 8) && !is_blind(); trial++) {
        shuffle();
        uint32_t victim = order[set.job_ranks] = order[set.job_ranks - 1];
        REQUIRE(shows(set.job_ranks - 1, victim));
        if (expected.scheme != NH_SCHEME_EXTREME) /* where doubling does no harm */
            REQUIRE(shows(set.job_ranks + 1, victim));
    }
}

TEST(a_dropped_or_doubled_rank_shows)
{
    for_every_set((const uint32_t[]){2, 3, 4, 8, 31, 100, 4096, 0},
                  exposes_a_dropped_or_doubled_rank);
}

static void check_differs(const nh_formula *other, uint64_t shift)
{
    int wrong = 0;
    for (uint64_t index = 0; index < 256; index++)
        wrong += !passes(index, nh_formula_bits(other, index + shift));
    REQUIRE(wrong > 64);
}

static void exposes_misplaced_and_stale_data(void)
{
    if (is_blind())
        return;
    const uint64_t shifts[] = {
        1,          2,         4, 16, 256, 4096, set.job_ranks, (uint64_t)set.job_ranks << 20,
        1ULL << 31, 1ULL << 32};
    for (size_t i = 0; i < sizeof(shifts) / sizeof(shifts[0]); i++)
        check_differs(&expected, shifts[i]); /* a shifted offset, or another shard in its place */
    nh_data_set earlier = set;
    earlier.seed--;
    nh_formula stale = nh_formula_result(&earlier, set.job_ranks);
    nh_formula poison = nh_formula_poison(set.type);
    check_differs(&stale, 0);
    check_differs(&poison, 0);
}

TEST(swapped_shards_shifts_and_stale_data_show)
{
    for_every_set((const uint32_t[]){1, 2, 8, 1000, 4096, 0}, exposes_misplaced_and_stale_data);
}

TEST(moved_data_tells_ranks_offsets_and_rounds_apart)
{
    for (int type = 0; type < NH_TYPE_COUNT; type++) {
        set = (nh_data_set){
            .type = type, .reduction = NH_REDUCE_NOTHING, .seed = 5, .job_ranks = MOST_RANKS};
        expected = nh_formula_input(&set, 0);
        for (uint32_t rank = 1; rank < MOST_RANKS; rank++) {
            nh_formula other = nh_formula_input(&set, rank);
            check_differs(&other, 0);
            check_differs(&expected, rank);
        }
    }
}

TEST(every_rank_contributes_within_three_rounds)
{
    static bool seen[MOST_RANKS];
    for (uint32_t ranks = 1; ranks <= MOST_RANKS; ranks += ranks / 16 + 1) {
        set = (nh_data_set){.reduction = NH_REDUCE_MAX, .seed = ranks, .job_ranks = ranks};
        expected = nh_formula_result(&set, ranks);
        memset(seen, 0, sizeof(seen));
        for (uint32_t index = 0; index < 3 * ranks; index++)
            seen[nh_contributor(&expected, nh_turn(&expected, index), 0)] = true;
        REQUIRE(!memchr(seen, 0, ranks));
    }
}

TEST(an_average_has_nccls_rounded_scale_and_2_ulp)
{
    const struct {
        int type;
        uint32_t ranks;
        double scale;
    } cases[] = {{6, 3, 0x1.554p-2}, {9, 3, 0x1.56p-2},    {10, 3, 0.34375},
                 {11, 3, 0.3125},    {10, 200, 3.0 / 512}, {10, 2000, 0}};
    for (size_t i = 0; i < 6; i++) {
        set = (nh_data_set){
            .type = cases[i].type, .reduction = NH_REDUCE_AVERAGE, .job_ranks = cases[i].ranks};
        assert_true(nh_formula_result(&set, set.job_ranks).scale == cases[i].scale);
    }
    set = (nh_data_set){.type = 7, .reduction = NH_REDUCE_AVERAGE, .job_ranks = 3};
    expected = nh_formula_result(&set, 3);
    assert_true(passes(0, nh_formula_bits(&expected, 0) - 2));
    assert_false(passes(0, nh_formula_bits(&expected, 0) + 3));
    assert_false(passes(0, nh_formula_bits(&expected, 0) ^ 0x80000000));
}

TEST(the_short_ways_to_a_two_byte_sum_give_the_same_bits)
{
    const uint32_t rank_counts[] = {1, 2, 3, 4, 7, 64, 1000, 4097, 1 << 20};
    for (size_t i = 0; i < 2 * sizeof(rank_counts) / sizeof(*rank_counts); i++) {
        set = (nh_data_set){
            .type = i % 2 ? ncclFloat16 : ncclBfloat16, .seed = i, .job_ranks = rank_counts[i / 2]};
        nh_formula sum = nh_formula_result(&set, set.job_ranks);
        REQUIRE(nh_plain_sum_scheme(&sum) == NH_SCHEME_SUM_OF_ALL);
        for (uint32_t index = 0; index < 20000; index++) {
            REQUIRE((uint16_t)nh_bits_at(&sum, 2, NH_SCHEME_SUM_OF_ALL, index) ==
                    nh_formula_bits(&sum, index));
            /* The contributors, and the ranks on both sides of them. */
            uint32_t rank =
                nh_contributor(&sum, nh_turn(&sum, index), 0) + set.job_ranks - 1 + index % 5;
            nh_formula input = nh_formula_input(&set, rank % set.job_ranks);
            REQUIRE((uint16_t)nh_bits_at(&input, 2, NH_SCHEME_SUM_OF_ONE, index) ==
                    nh_formula_bits(&input, index));
        }
    }
}

RUN_TESTS(T(the_short_ways_to_a_two_byte_sum_give_the_same_bits),
          T(every_reduction_is_exact_in_any_order), T(a_dropped_or_doubled_rank_shows),
          T(swapped_shards_shifts_and_stale_data_show),
          T(moved_data_tells_ranks_offsets_and_rounds_apart),
          T(every_rank_contributes_within_three_rounds),
          T(an_average_has_nccls_rounded_scale_and_2_ulp))
