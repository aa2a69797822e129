/* Kernel counts and times from `nsys stats --format csv`: cuda_gpu_kern_sum and nvtx_kern_sum. */
#ifndef NH_FORMATS_NSYS_H
#define NH_FORMATS_NSYS_H

#include "base/text.h"

#include <stdint.h>

typedef struct {
    char *name;
    bool nccl;
    int64_t range_instances; /* 0 outside NVTX ranges */
    int64_t instances;
    int64_t time_ns;
} nh_nsys_kernel;

/* The kernels of the whole capture, or of one NVTX range over all processes and threads. */
typedef struct {
    /* NULL for the whole capture; else as in "NCCL:ncclGroupEnd", or "step" in the default domain,
     * or "" for the kernels outside any range. */
    char *range;
    nh_nsys_kernel *kernels; /* longest first */
    size_t count;
} nh_nsys_group;

typedef struct {
    const char *name;      /* of the file */
    nh_nsys_group *groups; /* the whole capture first, if the file has it, then ranges by name */
    size_t count;
    size_t cut_line;   /* of a last row that stops short and is left out, or 0 */
    bool rows_missing; /* the percentages show that the capture had more kernels */
} nh_nsys_export;

/* "-" is standard input. Free the export after a failure too. */
bool nh_nsys_read(const char *path, nh_nsys_export *export, nh_error *error);
void nh_nsys_free(nh_nsys_export *export);

/* Whether `name` is the group's range, with or without its domain. */
bool nh_nsys_range_matches(const nh_nsys_group *group, const char *name);

/* Inside the reader: the rows of a file become groups, which take over their strings. */
typedef struct {
    char *range;
    nh_nsys_kernel kernel;
} nh_nsys_row;

void nh_nsys_group_rows(nh_nsys_export *export, nh_nsys_row *rows, size_t count);

#endif
