#include "results/devices.h"

#include "base/memory.h"
#include "base/number.h"

#include <stdio.h>
#include <string.h>

static void copy_field(const char *line, const char *name, char *value, size_t size)
{
    const char *start = strstr(line, name);
    start = start ? start + strlen(name) : "";
    snprintf(value, size, "%.*s", (int)strcspn(start, ";"), start);
}

nh_device *nh_devices_read(const nh_manifest *manifest, int64_t rank_count)
{
    nh_device *ranks = nh_calloc((size_t)rank_count, sizeof(nh_device));
    for (size_t i = 0; i < manifest->keys.count; i++) {
        const char *line = manifest->values.items[i];
        int64_t rank;
        if (strncmp(manifest->keys.items[i], "rank.", 5) != 0 ||
            !nh_parse_int(manifest->keys.items[i] + 5, &rank) || rank < 0 || rank >= rank_count)
            continue;
        nh_device *facts = &ranks[rank];
        char number[24];
        copy_field(line, "host=", facts->host, sizeof(facts->host));
        copy_field(line, "; pci=", facts->pci, sizeof(facts->pci));
        copy_field(line, "; uuid=", facts->uuid, sizeof(facts->uuid));
        copy_field(line, "; gpu=", facts->gpu, sizeof(facts->gpu));
        copy_field(line, "; pid=", number, sizeof(number));
        nh_parse_int(number, &facts->pid);
        copy_field(line, "; device=", number, sizeof(number));
        nh_parse_int(number, &facts->device);
    }
    return ranks;
}
