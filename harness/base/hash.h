#ifndef NH_BASE_HASH_H
#define NH_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

#define NH_HASH_START UINT64_C(0xcbf29ce484222325)

/* FNV-1a, continued from `hash`. */
static inline uint64_t nh_hash(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) /* NOLINTNEXTLINE: the analyser loses track of bytes */
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

#endif
