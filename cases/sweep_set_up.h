/* What a sweep does once: its communicator, the time that takes, and the memory for -M. */
#ifndef NH_CASES_SWEEP_SET_UP_H
#define NH_CASES_SWEEP_SET_UP_H

#include "collective.h"

/* On the GPU, in bytes. */
typedef struct {
    size_t before_init;
    size_t after_init;
    size_t with_buffers;
} free_memory;

/* Gives the call a communicator of the rank's group. `job_ranks` has room for all ranks, and must
 * last as long as the call. */
nh_status open_group(nh_case *c, call *k, int *job_ranks, free_memory *memory);
nh_status record_start_up(nh_case *c, const char *name, double start_us);
/* These two do nothing without -M. */
nh_status note_free_memory(nh_case *c, size_t *bytes);
nh_status record_memory(nh_case *c, const free_memory *memory);

#endif
