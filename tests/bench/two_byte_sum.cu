/* The loops of the fill and verify kernels for 2-byte sums, each alone, for sass-count.sh. */
#include "kernels/body.h"

#define LOOP(name, scheme, write)                                                                  \
    extern "C" __global__ void __launch_bounds__(NH_THREADS)                                       \
        name(const nh_kernel_args args, uint32_t folded)                                           \
    {                                                                                              \
        const nh_formula formula = args.formula;                                                   \
        nh_work w = {0, NH_SCHEME_ANY, write, folded};                                             \
        if (nh_sweep(&formula, args.data, w, 2, scheme, threadIdx.x, threadIdx.x + 1))             \
            args.mismatches->count = 1;                                                            \
    }

LOOP(fill_input, NH_SCHEME_SUM_OF_ONE, true)
LOOP(verify_input, NH_SCHEME_SUM_OF_ONE, false)
LOOP(verify_sum, NH_SCHEME_SUM_OF_ALL, false)
LOOP(verify_premultiplied_sum, NH_SCHEME_SUM, false)
