/* Host allocation. Running out ends the process with a message, so callers do not check. */
#ifndef NH_BASE_MEMORY_H
#define NH_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#define NH_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NH_MIN(a, b) ((a) < (b) ? (a) : (b))
#define NH_MAX(a, b) ((a) > (b) ? (a) : (b))

__attribute__((returns_nonnull)) void *nh_calloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *nh_realloc(void *block, size_t count, size_t size);
__attribute__((returns_nonnull)) char *nh_strdup(const char *text);

/* Makes room for one zeroed item after `count` items that only this function has allocated. */
__attribute__((returns_nonnull)) void *nh_grow(void *items, size_t count, size_t size);

/* Appends a zeroed item to the array `items` of length `count`, and yields its address. */
#define NH_APPEND(items, count)                                                                    \
    ((items) = nh_grow((items), (count), sizeof(__typeof__(*(items)))), &(items)[(count)++])

static inline void nh_free_pointer(void *address)
{
    free(*(void **)address);
}

/* A local variable that is freed when it goes out of scope, by TYPE_free or by free. */
#define NH_AUTO(type) __attribute__((cleanup(type##_free))) type
#define NH_AUTO_FREE __attribute__((cleanup(nh_free_pointer)))

/* qsort that accepts an empty, null array. */
void nh_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#define NH_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
