#include "unit.h"

#include "kernels/body.h"

static _Alignas(16) char memory[4 * NH_TILE_BYTES];

static nh_kernel_args make(nh_element element, size_t skipped, size_t count, uint64_t first_index)
{
    nh_kernel_args args = {.data = memory + 16 + skipped * nh_element_size(element),
                           .count = count,
                           .formula = nh_formula_make(NH_FORMULA_SUM, element, 42, 0, 3, 3)};
    args.formula.first_index = first_index;
    return args;
}

/* Thread by thread, as a GPU runs it. */
static nh_mismatches run_threads(nh_kernel_args args, bool write)
{
    nh_mismatches found = {0};
    args.mismatches = &found;
    for (unsigned block = 0; block < nh_block_count(&args); block++)
        for (unsigned thread = NH_THREADS; thread-- > 0;)
            nh_body(&args, write, block, thread, thread + 1);
    return found;
}

static nh_mismatches verify_blocks(nh_kernel_args args)
{
    nh_mismatches found = {0};
    args.mismatches = &found;
    nh_verify_on_host(&args, nh_block_count(&args), NH_THREADS);
    return found;
}

static void check_shape(nh_kernel_args args, bool by_threads)
{
    size_t size = nh_element_size(args.formula.element);
    char *data = args.data;
    memset(memory, 0x77, sizeof(memory));
    if (by_threads)
        run_threads(args, true);
    else
        nh_fill_on_host(&args, nh_block_count(&args), NH_THREADS);
    assert_int_equal(data[-1], 0x77);
    assert_int_equal(data[args.count * size], 0x77);
    for (size_t i = 0; i < args.count; i++) {
        uint64_t expected = nh_formula_bits(&args.formula, i);
        assert_memory_equal(data + i * size, &expected, size);
    }
    assert_int_equal((by_threads ? run_threads(args, false) : verify_blocks(args)).count, 0);
    for (size_t wrong = 1; wrong <= 3 && wrong <= args.count; wrong++) {
        size_t at = wrong == 1 ? args.count - 1 : wrong == 2 ? (args.count - 1) / 2 : 0;
        data[at * size + size - 1] ^= 0x10;
        nh_mismatches found = by_threads ? run_threads(args, false) : verify_blocks(args);
        assert_int_equal(found.count, wrong);
        assert_int_equal(~found.inverted_first, at);
    }
}

TEST(every_element_is_written_and_checked_once)
{
    for (nh_element element = NH_ELEMENT_I32; element <= NH_ELEMENT_F64; element++) {
        size_t tile = NH_TILE_BYTES / nh_element_size(element);
        size_t counts[] = {0, 1, 3, 5, tile - 1, tile, tile + 1, 3 * tile + 2};
        for (size_t skipped = 0; skipped < 4; skipped++)
            for (size_t i = 0; i < 16; i++)
                check_shape(make(element, skipped, counts[i / 2], 0), i % 2);
        check_shape(make(element, 1, 3 * tile, (1ULL << 32) - tile - 5), true);
    }
}

TEST(float_sums_are_exact_in_either_order)
{
    const uint32_t rank_counts[] = {1, 2, 3, 8, 1000, 16384};
    for (size_t n = 0; n < 6; n++) {
        uint32_t ranks = rank_counts[n];
        nh_formula all = nh_formula_make(NH_FORMULA_SUM, NH_ELEMENT_F32, n, 0, ranks, ranks);
        for (uint64_t i = 0; i < 20; i++) {
            float sums[2] = {0};
            for (uint32_t step = 0; step < 2 * ranks; step++) {
                uint32_t rank = step % 2 ? step / 2 : ranks - 1 - step / 2;
                nh_formula one = nh_formula_make(NH_FORMULA_SUM, NH_ELEMENT_F32, n, rank, 1, ranks);
                uint64_t bits = nh_formula_bits(&one, i);
                float value;
                memcpy(&value, &bits, sizeof(value));
                assert_true(value >= 1);
                sums[step % 2] += value;
            }
            uint64_t expected = nh_formula_bits(&all, i);
            assert_memory_equal(&sums[0], &expected, sizeof(float));
            assert_memory_equal(&sums[1], &expected, sizeof(float));
        }
    }
}

TEST(a_shift_or_another_seed_changes_nearly_everything)
{
    nh_kernel_args args = make(NH_ELEMENT_F32, 0, 10000, 0);
    nh_fill_on_host(&args, nh_block_count(&args), NH_THREADS);
    const uint64_t shifts[] = {1, 4096, 1ULL << 31, 1ULL << 32};
    for (size_t i = 0; i < 4; i++)
        assert_true(verify_blocks(make(NH_ELEMENT_F32, 0, 10000, shifts[i])).count > 9990);
    args.formula = nh_formula_make(NH_FORMULA_SUM, NH_ELEMENT_F32, 43, 0, 3, 3);
    assert_true(verify_blocks(args).count > 9990);
}

RUN_TESTS(T(every_element_is_written_and_checked_once), T(float_sums_are_exact_in_either_order),
          T(a_shift_or_another_seed_changes_nearly_everything))
