#include "kernels/body.h"

/* The hash needs a 32-bit vector multiply, which baseline x86-64 lacks. Sanitizers cannot start
 * under the resolver that picks a clone. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#if __GNUC__ >= 12
#define FASTEST __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define FASTEST __attribute__((target_clones("avx2", "default")))
#endif
#else
#define FASTEST
#endif

FASTEST void nh_fill_on_host(const nh_kernel_args *args, unsigned block_count,
                             unsigned thread_count)
{
    for (unsigned block = 0; block < block_count; block++)
        nh_body(args, true, block, 0, thread_count);
}

FASTEST void nh_verify_on_host(const nh_kernel_args *args, unsigned block_count,
                               unsigned thread_count)
{
    for (unsigned block = 0; block < block_count; block++)
        nh_body(args, false, block, 0, thread_count);
}
