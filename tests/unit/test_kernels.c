#include "unit.h"

#include "kernels/body.h"
#include "kernels/formula.h"

static _Alignas(16) char memory[4 * NH_TILE_BYTES];

static nh_kernel_args make(int type, nh_reduction reduction, size_t skipped, size_t count)
{
    nh_data_set set = {.type = type, .reduction = reduction, .seed = 42, .job_ranks = 3};
    return (nh_kernel_args){.data = memory + 16 + skipped * nh_element_size(type),
                            .count = count,
                            .formula = nh_formula_result(&set, 3)};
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
    size_t size = args.formula.size;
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
        data[at * size + size - 1] ^= 0x20;
        nh_mismatches found = by_threads ? run_threads(args, false) : verify_blocks(args);
        assert_int_equal(found.count, wrong);
        assert_int_equal(~found.inverted_first, at);
    }
}

TEST(every_element_is_written_and_checked_once)
{
    for (int type = 0; type < NH_TYPE_COUNT; type++) {
        for (nh_reduction reduction = 0; reduction < NH_REDUCE_COUNT; reduction++) {
            size_t tile = NH_TILE_BYTES / nh_element_size(type);
            size_t counts[] = {0, 1, 3, 5, tile - 1, tile, tile + 1, 2 * tile + 18};
            for (size_t i = 0; i < 32; i++)
                check_shape(make(type, reduction, i / 16 * (1 + reduction), counts[i / 2 % 8]),
                            i % 2);
        }
    }
}

TEST(an_index_may_cross_2_to_the_32_or_jump_between_segments)
{
    for (int i = 0; i < 4; i++) {
        nh_kernel_args args = make(i / 2 ? 7 : 1, NH_REDUCE_NOTHING, 1, 3 * 4096);
        args.formula.first_index = (1ULL << 32) - 5000;
        check_shape(args, i % 2);
        args.formula.first_index = 0;
        nh_formula plain = args.formula;
        args.formula.segment = 9000;
        args.formula.gap = 77;
        check_shape(args, i % 2);
        assert_int_equal(nh_formula_bits(&args.formula, 9001), nh_formula_bits(&plain, 9078));
    }
}

RUN_TESTS(T(every_element_is_written_and_checked_once),
          T(an_index_may_cross_2_to_the_32_or_jump_between_segments))
