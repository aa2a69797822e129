#include "base/memory.h"

#include "base/exit_code.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *checked(void *block)
{
    if (!block) {
        fputs("nccl-harness: out of host memory\n", stderr);
        _exit(NH_EXIT_HANG);
    }
    return block;
}

void *nh_calloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *nh_realloc(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size));
}

char *nh_strdup(const char *text)
{
    return checked(strdup(text));
}

void *nh_grow(void *items, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if ((count & (count - 1)) == 0)
        items = nh_realloc(items, count * 2, size);
    memset((char *)items + count * size, 0, size);
    return items;
}

void nh_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}
