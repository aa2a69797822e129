#include "formats/nsys.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* An identifier such as ncclDevKernel_AllReduce, mangled or not, before any argument: a user's
 * kernel may well take NCCL's types. */
static bool is_nccl_kernel(const char *name)
{
    static const char identifier[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const char *end = name + strcspn(name, "(<");
    const char *at = name;
    for (const char *c = name; c < end; c++)
        at = *c == ' ' || *c == '/' || *c == ':' ? c + 1 : at;
    if (strncmp(at, "_Z", 2) == 0)
        at += 2 + strspn(at + 2, "0123456789");
    return strncmp(at, "nccl", 4) == 0 && memmem(at, strspn(at, identifier), "Kernel", 6);
}

static int compare_ranges(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : NH_COMPARE(a != NULL, b != NULL);
}

static int by_range_and_name(const void *a, const void *b)
{
    const nh_nsys_row *x = a;
    const nh_nsys_row *y = b;
    int order = compare_ranges(x->range, y->range);
    return order ? order : strcmp(x->kernel.name, y->kernel.name);
}

static int longest_first(const void *a, const void *b)
{
    const nh_nsys_kernel *x = a;
    const nh_nsys_kernel *y = b;
    int order = NH_COMPARE(y->time_ns, x->time_ns);
    return order ? order : strcmp(x->name, y->name);
}

static void add_kernel(nh_nsys_group *group, nh_nsys_kernel kernel)
{
    nh_nsys_kernel *last = group->count ? &group->kernels[group->count - 1] : NULL;
    if (last && strcmp(last->name, kernel.name) == 0) {
        last->range_instances += kernel.range_instances;
        last->instances += kernel.instances;
        last->time_ns += kernel.time_ns;
        free(kernel.name);
    } else {
        kernel.nccl = is_nccl_kernel(kernel.name);
        *NH_APPEND(group->kernels, group->count) = kernel;
    }
}

void nh_nsys_group_rows(nh_nsys_export *export, nh_nsys_row *rows, size_t count)
{
    nh_sort(rows, count, sizeof(*rows), by_range_and_name);
    nh_nsys_group *group = NULL;
    for (size_t i = 0; i < count; i++) {
        if (group && compare_ranges(group->range, rows[i].range) == 0) {
            free(rows[i].range);
        } else {
            group = NH_APPEND(export->groups, export->count);
            group->range = rows[i].range;
        }
        add_kernel(group, rows[i].kernel);
    }
    for (size_t i = 0; i < export->count; i++)
        nh_sort(export->groups[i].kernels, export->groups[i].count, sizeof(nh_nsys_kernel),
                longest_first);
}

bool nh_nsys_range_matches(const nh_nsys_group *group, const char *name)
{
    if (!group->range)
        return false;
    const char *colon = strchr(group->range, ':');
    return strcmp(group->range, name + (*name == ':')) == 0 ||
           (colon && strcmp(colon + 1, name) == 0);
}

void nh_nsys_free(nh_nsys_export *export)
{
    for (size_t i = 0; i < export->count; i++) {
        for (size_t k = 0; k < export->groups[i].count; k++)
            free(export->groups[i].kernels[k].name);
        free(export->groups[i].kernels);
        free(export->groups[i].range);
    }
    free(export->groups);
    *export = (nh_nsys_export){0};
}
