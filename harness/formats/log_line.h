/* The one line reader for logs. It takes off what launchers and log collectors put round a line;
 * docs/diagnose.md lists the forms. */
#ifndef NH_FORMATS_LOG_LINE_H
#define NH_FORMATS_LOG_LINE_H

#include "base/input.h"

#define NH_LOG_HOST_BYTES 128

typedef struct {
    int rank;       /* of the outermost label that has one, or -1. It may be a whole torchrun's. */
    int torch_rank; /* of "[rank3]:", or -1 */
    char host[NH_LOG_HOST_BYTES]; /* a name, a pod or an address; or "" */
} nh_log_labels;

typedef struct {
    nh_line whole; /* without colour codes, and without a collector's suffix */
    char *text;    /* in `whole`, after the labels */
    nh_log_labels labels;
} nh_log_line;

/* False at the end. The line lasts until the next call. */
bool nh_log_line_next(nh_input *input, nh_log_line *line);
/* The length of the labels that start `line`, or 0. */
size_t nh_log_labels_read(const char *line, nh_log_labels *labels);

#endif
