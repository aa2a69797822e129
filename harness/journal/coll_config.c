#include "journal/recorder.h"

#include "base/memory.h"

#include <string.h>

#define MAGIC 0xcafebeef

/* How the struct starts in every release. */
typedef struct {
    size_t size;
    unsigned magic;
    unsigned version;
    void *extensions;
    int cta_settings[4];
    const char *algorithms;
} config_start;

void *nh_coll_config_copy(const void *config)
{
    const config_start *start = config;
    if (!start)
        return NULL;
    if (start->magic != MAGIC || start->size < sizeof(*start))
        return nh_calloc(1, sizeof(*start)); /* which NCCL refuses, as it would the original */
    const char *algorithms = start->algorithms ? start->algorithms : "";
    char *copy = nh_calloc(start->size + strlen(algorithms) + 1, 1);
    memcpy(copy, config, start->size);
    if (start->algorithms)
        ((config_start *)copy)->algorithms =
            memcpy(copy + start->size, algorithms, strlen(algorithms) + 1);
    return copy;
}
