/* What `nsys` prints. */
#ifndef NH_REPORT_NSYS_H
#define NH_REPORT_NSYS_H

#include "formats/nsys.h"

typedef struct {
    const char *file;
    const nh_nsys_group *group;
    bool counted; /* in the total: a capture's ranges are not, beside the whole capture */
} nh_nsys_part;

typedef struct {
    nh_nsys_part *parts;
    size_t count;
    bool complete;
    bool may_overlap; /* the total adds up ranges, and a kernel lies in every range around it */
    nh_strings notes;
} nh_nsys_report;

void nh_nsys_to_text(const nh_nsys_report *report, nh_text *out);
void nh_nsys_to_json(const nh_nsys_report *report, nh_text *out);
/* The counted kernels, as a kernel_summary table. */
void nh_nsys_to_csv(const nh_nsys_report *report, nh_text *out);

#endif
