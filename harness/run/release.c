#include "run/release.h"

#include "base/memory.h"

#define HAS(trait) (1U << NH_TRAIT_##trait)
#define NEWEST_KNOWN_MINOR 30

static const struct {
    int from;
    unsigned traits;
} releases[] = {
    {.from = NH_OLDEST_NCCL, .traits = 0},
    {.from = 22300, .traits = HAS(ASYNC_GROUP_END) | HAS(NONBLOCKING_CRASH)},
    {.from = 22600, .traits = HAS(ASYNC_GROUP_END)},
};

bool nh_release_trait(int version, nh_trait trait)
{
    size_t row = NH_COUNT(releases) - 1;
    while (row && releases[row].from > version)
        row--;
    return releases[row].traits >> trait & 1;
}

void nh_text_add_release(nh_text *text, int version)
{
    int major_unit = version < 10000 ? 1000 : 10000; /* the code was shorter up to 2.8 */
    nh_text_printf(text, "%d.%d.%d", version / major_unit, version % major_unit / 100,
                   version % 100);
}

void nh_text_add_release_caveat(nh_text *text, int version)
{
    if (version / 100 <= 200 + NEWEST_KNOWN_MINOR)
        return;
    nh_text_add(text, " (NCCL ");
    nh_text_add_release(text, version);
    nh_text_printf(text, " is newer than this harness knows, and was judged as 2.%d)",
                   NEWEST_KNOWN_MINOR);
}
