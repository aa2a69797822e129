/* The kernels' bodies. Each does the work of threads [begin, end) of one block: a single thread
 * on a GPU, and the whole block in the C build, where the loop over elements vectorises.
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

/* What a thread, or the C build's run of threads, is to do. All but `folded` are constants. */
typedef struct {
    uint32_t size;
    nh_scheme scheme;
    bool write;
    uint32_t folded; /* of the tile's first element */
} nh_work;

NH_INLINE unsigned nh_block_count(const nh_kernel_args *args)
{
    return (unsigned)(args->count * args->formula.size / NH_TILE_BYTES + 1);
}

NH_BODY uint64_t nh_load(const void *data, uint32_t size, size_t i)
{
    return size == 1   ? ((const uint8_t *)data)[i]
           : size == 2 ? ((const uint16_t *)data)[i]
           : size == 4 ? ((const uint32_t *)data)[i]
                       : ((const uint64_t *)data)[i];
}

NH_BODY void nh_store(void *data, uint32_t size, size_t i, uint64_t bits)
{
    if (size == 1)
        ((uint8_t *)data)[i] = (uint8_t)bits;
    else if (size == 2)
        ((uint16_t *)data)[i] = (uint16_t)bits;
    else if (size == 4)
        ((uint32_t *)data)[i] = (uint32_t)bits;
    else
        ((uint64_t *)data)[i] = bits;
}

/* Not 0 if the element is wrong. */
NH_BODY uint32_t nh_difference(const nh_formula *f, nh_work w, uint64_t expected, uint64_t actual)
{
    if (w.scheme == NH_SCHEME_ANY)
        return !nh_bits_match(f, w.size, expected, actual);
    uint32_t low = ((uint32_t)expected ^ (uint32_t)actual) & (uint32_t)nh_size_mask(w.size);
    return w.size == 8 ? low | (uint32_t)((expected ^ actual) >> 32) : low;
}

/* One vector as four words, which a GPU moves in one access. */
NH_BODY uint32_t nh_do_vector(const nh_formula *f, nh_work w, uint32_t index, uint32_t words[4])
{
    uint32_t lanes = 16 / w.size;
    uint32_t difference = 0;
    NH_UNROLL
    for (uint32_t lane = 0; lane < lanes; lane++) {
        uint64_t bits =
            nh_bits_at(f, w.size, w.scheme, w.folded + index * lanes + lane) & nh_size_mask(w.size);
        uint32_t word = lane * w.size / 4;
        uint32_t shift = lane * w.size % 4 * 8;
        if (w.write) {
            words[word] = (shift ? words[word] : 0) | (uint32_t)bits << shift;
            if (w.size == 8)
                words[word + 1] = (uint32_t)(bits >> 32);
        } else {
            uint64_t high = w.size == 8 ? (uint64_t)words[word + 1] << 32 : 0;
            difference |= nh_difference(f, w, bits, high | words[word] >> shift);
        }
    }
    return difference;
}

/* Writes a whole tile, or says whether any of these threads' elements in it is wrong. */
NH_BODY bool nh_sweep(const nh_formula *f, void *tile, nh_work w, unsigned begin, unsigned end)
{
    uint32_t difference = 0;
#ifndef __CUDACC__
    if (end - begin == NH_THREADS) {
        for (uint32_t i = 0; i < NH_TILE_BYTES / w.size; i++) {
            uint64_t bits = nh_bits_at(f, w.size, w.scheme, w.folded + i);
            if (w.write)
                nh_store(tile, w.size, i, bits);
            else
                difference |= nh_difference(f, w, bits, nh_load(tile, w.size, i));
        }
        return difference != 0;
    }
#endif
    for (unsigned thread = begin; thread < end; thread++) {
        for (unsigned step = 0; step < NH_VECTORS_PER_THREAD; step++) {
            uint32_t index = step * NH_THREADS + thread;
            uint4 *at = (uint4 *)tile + index;
            uint4 vector = {0, 0, 0, 0};
            if (!w.write)
                vector = *at;
            uint32_t words[4] = {vector.x, vector.y, vector.z, vector.w};
            difference |= nh_do_vector(f, w, index, words);
            uint4 made = {words[0], words[1], words[2], words[3]};
            if (w.write)
                *at = made;
        }
    }
    return difference != 0;
}

/* The common schemes get code of their own, free of the branches that the others need. */
NH_BODY bool nh_sweep_sized(const nh_formula *f, void *tile, uint32_t size, nh_work w,
                            unsigned begin, unsigned end)
{
    bool average = f->scale >= 0 || f->divisor;
    w.size = size;
    w.scheme = NH_SCHEME_RAW;
    if (f->scheme == w.scheme)
        return nh_sweep(f, tile, w, begin, end);
    w.scheme = size >= 4 ? NH_SCHEME_DENSE : NH_SCHEME_SUM;
    if (f->scheme == w.scheme && !average)
        return nh_sweep(f, tile, w, begin, end);
    w.scheme = NH_SCHEME_ANY;
    return nh_sweep(f, tile, w, begin, end);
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
    const nh_formula *f = &args->formula;
    uint64_t lanes = 16 / f->size;
    unsigned long long wrong = 0;
    uint64_t first_wrong = 0;
    for (uint64_t row = first; row < last; row += NH_THREADS * lanes) {
        for (uint64_t i = row + begin * lanes; i < row + end * lanes && i < last; i++) {
            uint64_t bits = nh_formula_bits(f, i);
            if (write)
                nh_store(args->data, f->size, i, bits);
            else if (!nh_bits_match(f, f->size, bits, nh_load(args->data, f->size, i)))
                first_wrong = wrong++ ? first_wrong : i;
        }
    }
    if (wrong)
        nh_count_mismatches(args->mismatches, wrong, first_wrong);
}

NH_BODY void nh_body(const nh_kernel_args *args, bool write, unsigned block, unsigned begin,
                     unsigned end)
{
    const nh_formula formula = args->formula; /* a copy, which no store to the data can change */
    const nh_formula *f = &formula;
    unsigned shift = f->size == 8 ? 3 : f->size / 2;
    uint64_t head = (0 - (uintptr_t)args->data) % 16 >> shift;
    uint64_t length = NH_TILE_BYTES >> shift;
    uint64_t first = head + block * length;
    uint64_t last = first + length < args->count ? first + length : args->count;

    /* The fast way needs a whole tile, over which the folded index just counts up. */
    uint64_t index = nh_index_of(f, first);
    uint64_t last_index = nh_index_of(f, first + length - 1);
    bool slow = last != first + length || last_index != index + length - 1 ||
                index >> 32 != last_index >> 32;
    if (!slow) {
        void *tile = (char *)args->data + (first << shift);
        nh_work w = {0, NH_SCHEME_ANY, write, nh_fold_index(index)};
        slow = f->size == 4   ? nh_sweep_sized(f, tile, 4, w, begin, end)
               : f->size == 2 ? nh_sweep_sized(f, tile, 2, w, begin, end)
               : f->size == 1 ? nh_sweep_sized(f, tile, 1, w, begin, end)
                              : nh_sweep_sized(f, tile, 8, w, begin, end);
    }
    if (slow)
        nh_walk(args, first, last, write, begin, end);
    if (block == 0)
        nh_walk(args, 0, head < args->count ? head : args->count, write, begin, end);
}

#endif
