/* Kernel launches from Nsight Compute's CSV: wide (--page raw) or long (--page details). */
#ifndef NH_FORMATS_NCU_H
#define NH_FORMATS_NCU_H

#include "table/csv_number.h"

#define NH_NCU_MAX_LAUNCHES (1 << 20)
#define NH_NCU_MAX_STALL_REASONS 256

enum { NH_NCU_METRIC_COUNT = 12 };

typedef enum { NH_NCU_PLAIN, NH_NCU_PERCENT, NH_NCU_TIME, NH_NCU_BYTES } nh_ncu_quantity;

typedef struct {
    const char *key; /* in the report */
    const char *name;
    const char *labels[2]; /* on the details page: now, and in older releases */
    nh_ncu_quantity quantity;
    bool traffic; /* it comes from the traffic pass, if there is one */
} nh_ncu_metric;

extern const nh_ncu_metric nh_ncu_metrics[NH_NCU_METRIC_COUNT];

typedef struct {
    double value; /* in nanoseconds or bytes; NaN if missing */
    nh_csv_number number;
    size_t line; /* 0 if missing */
    bool labelled;
    const char *reason; /* of a stall */
} nh_ncu_value;

typedef struct {
    int id;
    char *kernel;
    char *grid; /* NULL where the export has no such column */
    char *block;
    nh_ncu_value metrics[NH_NCU_METRIC_COUNT];
    nh_ncu_value *stalls; /* largest first */
    size_t stall_count;
} nh_ncu_launch;

typedef struct {
    const char *name;        /* of the file, for messages */
    nh_ncu_launch *launches; /* in the file's order */
    size_t count;
    nh_strings stall_reasons;
    size_t cut_line; /* of a last row that stops short and is left out, or 0 */
} nh_ncu_export;

/* "-" is standard input. Free the export after a failure too. */
bool nh_ncu_read(const char *path, nh_ncu_export *export, nh_error *error);
void nh_ncu_free(nh_ncu_export *export);

#endif
