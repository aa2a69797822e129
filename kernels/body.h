/* The kernels' bodies. Each does the work of threads [begin, end) of one block: a single thread
 * on a GPU, and the whole block in the C build, where the loop over threads vectorises.
 *
 * A block owns one tile of 16-byte vectors, counted from the buffer's first aligned element.
 * Block 0 also owns the elements before that one. */
#ifndef NH_KERNELS_BODY_H
#define NH_KERNELS_BODY_H

#include "kernels/kernels.h"

#define NH_THREADS 256U
#define NH_VECTORS_PER_THREAD 4U
#define NH_TILE_BYTES (NH_THREADS * NH_VECTORS_PER_THREAD * 16U)

#ifdef __CUDACC__
#define NH_BODY static __device__ __forceinline__
#else
#define NH_BODY NH_INLINE
#endif

typedef union __attribute__((aligned(16))) {
    uint32_t narrow[4];
    uint64_t wide[2];
} nh_vector;

typedef struct {
    uint64_t first; /* element offsets */
    uint64_t end;
    uint64_t head; /* elements before the first aligned one that this block owns */
    bool is_plain; /* a whole tile of a sum, over which the folded index counts up */
} nh_tile;

NH_INLINE unsigned nh_block_count(const nh_kernel_args *args)
{
    return (unsigned)(args->count * nh_element_size(args->formula.element) / NH_TILE_BYTES + 1);
}

NH_BODY nh_tile nh_tile_of(const nh_kernel_args *args, unsigned block)
{
    unsigned shift = nh_element_size(args->formula.element) == 4 ? 2 : 3;
    uint64_t head = (0 - (uintptr_t)args->data) % 16 >> shift;
    uint64_t length = NH_TILE_BYTES >> shift;
    nh_tile tile;
    tile.first = head + block * length;
    tile.end = tile.first + length < args->count ? tile.first + length : args->count;
    tile.head = block ? 0 : head < args->count ? head : args->count;
    uint64_t index = args->formula.first_index + tile.first;
    tile.is_plain = args->formula.kind == NH_FORMULA_SUM && tile.end == tile.first + length &&
                    index >> 32 == (index + length - 1) >> 32;
    return tile;
}

/* Writes a plain tile, or compares it. Returns whether any bit differed. `element` and `write`
 * are constants at each call, so the branches on them cost nothing. */
NH_BODY bool nh_sweep(const nh_kernel_args *args, uint64_t first, nh_element element, bool write,
                      unsigned begin, unsigned end)
{
    const nh_formula formula = args->formula;
    nh_vector *vectors = (nh_vector *)((char *)args->data + first * nh_element_size(element));
    uint32_t folded = nh_fold_index(formula.first_index + first);
    uint32_t difference = 0;
    for (unsigned step = 0; step < NH_VECTORS_PER_THREAD; step++) {
        nh_vector *row = vectors + (size_t)step * NH_THREADS;
        for (size_t thread = begin; thread < end; thread++) {
            uint32_t v = step * NH_THREADS + (uint32_t)thread;
            nh_vector expected;
            if (nh_element_size(element) == 4)
                for (unsigned lane = 0; lane < 4; lane++)
                    expected.narrow[lane] =
                        nh_sum_bits32(&formula, element == NH_ELEMENT_F32, folded + 4 * v + lane);
            else
                for (unsigned lane = 0; lane < 2; lane++)
                    expected.wide[lane] =
                        nh_sum_bits64(&formula, element == NH_ELEMENT_F64, folded + 2 * v + lane);
#ifdef __CUDACC__
            nh_vector actual = write ? expected : row[thread];
            if (write)
                row[thread] = expected;
            for (unsigned lane = 0; lane < 4; lane++)
                difference |= actual.narrow[lane] ^ expected.narrow[lane];
#else /* GCC vectorises across threads only if it sees the lanes */
            for (unsigned lane = 0; lane < 4; lane++) {
                if (write)
                    row[thread].narrow[lane] = expected.narrow[lane];
                else
                    difference |= row[thread].narrow[lane] ^ expected.narrow[lane];
            }
#endif
        }
    }
    return difference != 0;
}

NH_BODY bool nh_sweep_any(const nh_kernel_args *args, uint64_t first, bool write, unsigned begin,
                          unsigned end)
{
    switch (args->formula.element) {
    case NH_ELEMENT_I32:
        return nh_sweep(args, first, NH_ELEMENT_I32, write, begin, end);
    case NH_ELEMENT_F32:
        return nh_sweep(args, first, NH_ELEMENT_F32, write, begin, end);
    case NH_ELEMENT_I64:
        return nh_sweep(args, first, NH_ELEMENT_I64, write, begin, end);
    default:
        return nh_sweep(args, first, NH_ELEMENT_F64, write, begin, end);
    }
}

NH_BODY void nh_count_mismatches(nh_mismatches *total, unsigned long long count, uint64_t first)
{
#ifdef __CUDACC__
    atomicAdd(&total->count, count);
    atomicMax(&total->inverted_first, ~(unsigned long long)first);
#else
    total->count += count;
    if (~first > total->inverted_first)
        total->inverted_first = ~first;
#endif
}

/* Writes or checks elements [first, last) one at a time. A thread takes the same elements as in
 * nh_sweep, so one that saw a difference there finds it here. */
NH_BODY void nh_walk(const nh_kernel_args *args, uint64_t first, uint64_t last, bool write,
                     unsigned begin, unsigned end)
{
    bool narrow = nh_element_size(args->formula.element) == 4;
    uint64_t lanes = narrow ? 4 : 2;
    unsigned long long wrong = 0;
    uint64_t first_wrong = 0;
    for (uint64_t row = first; row < last; row += NH_THREADS * lanes) {
        for (uint64_t i = row + begin * lanes; i < row + end * lanes && i < last; i++) {
            uint64_t bits = nh_formula_bits(&args->formula, i);
            if (write && narrow)
                ((uint32_t *)args->data)[i] = (uint32_t)bits;
            else if (write)
                ((uint64_t *)args->data)[i] = bits;
            else if (bits != (narrow ? ((uint32_t *)args->data)[i] : ((uint64_t *)args->data)[i]))
                first_wrong = wrong++ ? first_wrong : i;
        }
    }
    if (wrong)
        nh_count_mismatches(args->mismatches, wrong, first_wrong);
}

NH_BODY void nh_body(const nh_kernel_args *args, bool write, unsigned block, unsigned begin,
                     unsigned end)
{
    nh_tile tile = nh_tile_of(args, block);
    if (!tile.is_plain || nh_sweep_any(args, tile.first, write, begin, end))
        nh_walk(args, tile.first, tile.end, write, begin, end);
    nh_walk(args, 0, tile.head, write, begin, end);
}

#endif
