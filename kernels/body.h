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
NH_BODY uint32_t nh_difference(uint32_t size, uint64_t expected, uint64_t actual)
{
    uint32_t low = ((uint32_t)expected ^ (uint32_t)actual) & (uint32_t)nh_size_mask(size);
    return size == 8 ? low | (uint32_t)((expected ^ actual) >> 32) : low;
}

/* One vector, which a GPU moves in one access. With a constant size and scheme the lanes unroll. */
NH_BODY uint32_t nh_do_vector(const nh_formula *f, nh_work w, uint32_t index, uint4 *at)
{
    uint4 vector = {0, 0, 0, 0};
    if (!w.write)
        vector = *at;
    uint32_t words[4] = {vector.x, vector.y, vector.z, vector.w};
    uint32_t lanes = 16 / w.size;
    uint32_t difference = 0;
    NH_UNROLL
    for (uint32_t lane = 0; lane < lanes; lane++) {
        uint64_t bits =
            nh_bits_at(f, w.size, w.scheme, w.folded + index * lanes + lane) & nh_size_mask(w.size);
        uint32_t word = lane * w.size / 4;
        uint32_t shift = lane * w.size % 4 * 8;
        if (w.write) {
            words[word] |= (uint32_t)bits << shift;
            if (w.size == 8)
                words[word + 1] = (uint32_t)(bits >> 32);
        } else {
            uint64_t high = w.size == 8 ? (uint64_t)words[word + 1] << 32 : 0;
            difference |= nh_difference(w.size, bits, high | words[word] >> shift);
        }
    }
    uint4 made = {words[0], words[1], words[2], words[3]};
    if (w.write)
        *at = made;
    return difference;
}

/* The same for any formula. Unrolled, its many branches would take nvcc minutes to compile. */
NH_BODY uint32_t nh_do_any_vector(const nh_formula *f, nh_work w, uint32_t index, uint4 *at)
{
    uint4 vector = {0, 0, 0, 0};
    if (!w.write)
        vector = *at;
    uint64_t low = (uint64_t)vector.y << 32 | vector.x;
    uint64_t high = (uint64_t)vector.w << 32 | vector.z;
    uint32_t folded = w.folded + index * (16 / f->size);
    uint32_t difference = 0;
    NH_KEEP_LOOP
    for (uint32_t bit = 0; bit < 128; bit += 8 * f->size) {
        uint64_t bits = nh_bits_at(f, f->size, NH_SCHEME_ANY, folded++) & nh_size_mask(f->size);
        if (!w.write)
            difference |= !nh_bits_match(f, f->size, bits, (bit < 64 ? low : high) >> bit % 64);
        else if (bit < 64)
            low |= bits << bit;
        else
            high |= bits << (bit - 64);
    }
    uint4 made = {(uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high, (uint32_t)(high >> 32)};
    if (w.write)
        *at = made;
    return difference;
}

/* Writes a whole tile, or says whether any of these threads' elements in it is wrong. */
NH_BODY bool nh_sweep(const nh_formula *f, void *tile, nh_work w, uint32_t size, nh_scheme scheme,
                      unsigned begin, unsigned end)
{
    uint32_t difference = 0;
    w.size = size;
    w.scheme = scheme;
#ifndef __CUDACC__
    if (end - begin == NH_THREADS && scheme != NH_SCHEME_ANY) {
        for (uint32_t i = 0; i < NH_TILE_BYTES / size; i++) {
            uint64_t bits = nh_bits_at(f, size, scheme, w.folded + i);
            if (w.write)
                nh_store(tile, size, i, bits);
            else
                difference |= nh_difference(size, bits, nh_load(tile, size, i));
        }
        return difference != 0;
    }
#endif
    NH_KEEP_LOOP
    for (unsigned thread = begin; thread < end; thread++) {
        if (size >= 4) { /* little arithmetic, so a thread keeps all its accesses in flight */
            NH_UNROLL
            for (uint32_t step = 0; step < NH_VECTORS_PER_THREAD; step++)
                difference |= nh_do_vector(f, w, step * NH_THREADS + thread,
                                           (uint4 *)tile + step * NH_THREADS + thread);
            continue;
        }
        NH_KEEP_LOOP
        for (uint32_t index = thread; index < NH_VECTORS_PER_THREAD * NH_THREADS;
             index += NH_THREADS)
            difference |= size ? nh_do_vector(f, w, index, (uint4 *)tile + index)
                               : nh_do_any_vector(f, w, index, (uint4 *)tile + index);
    }
    return difference != 0;
}

/* Sums and moved data, which sweeps check in bulk, get code of their own for each size. */
NH_BODY bool nh_sweep_any(const nh_formula *f, void *tile, nh_work w, unsigned begin, unsigned end)
{
#define NH_SPECIALISE(size_, scheme_)                                                              \
    if (f->size == (size_) && nh_plain_sum_scheme(f) == (scheme_))                                 \
    return nh_sweep(f, tile, w, size_, scheme_, begin, end)
    if (f->scale < 0 && !f->divisor) {
        NH_SPECIALISE(4, NH_SCHEME_DENSE);
        NH_SPECIALISE(8, NH_SCHEME_DENSE);
        NH_SPECIALISE(2, NH_SCHEME_SUM_OF_ALL);
        NH_SPECIALISE(2, NH_SCHEME_SUM_OF_ONE);
        NH_SPECIALISE(2, NH_SCHEME_SUM);
        NH_SPECIALISE(1, NH_SCHEME_SUM);
        NH_SPECIALISE(4, NH_SCHEME_RAW);
        NH_SPECIALISE(8, NH_SCHEME_RAW);
        NH_SPECIALISE(2, NH_SCHEME_RAW);
        NH_SPECIALISE(1, NH_SCHEME_RAW);
    }
#undef NH_SPECIALISE
    return nh_sweep(f, tile, w, 0, NH_SCHEME_ANY, begin, end);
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
    NH_KEEP_LOOP
    for (uint64_t row = first; row < last; row += NH_THREADS * lanes) {
        NH_KEEP_LOOP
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
    nh_work w = {0, NH_SCHEME_ANY, write, nh_fold_index(index)};
    slow = slow || nh_sweep_any(f, (char *)args->data + (first << shift), w, begin, end);
    NH_KEEP_LOOP
    for (unsigned part = !slow; part < (block ? 1U : 2U); part++) /* the tile, then the head */
        nh_walk(args, part ? 0 : first,
                !part                ? last
                : head < args->count ? head
                                     : args->count,
                write, begin, end);
}

#endif
