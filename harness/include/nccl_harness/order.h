/* Catching ranks that disagree on their calls. */
#ifndef NCCL_HARNESS_ORDER_H
#define NCCL_HARNESS_ORDER_H

#include <nccl_harness/case.h>

/* While the guard is on, the ranks compare each collective, send and receive of this thread, or
 * each whole group, before NCCL sees it. If they differ, the call or the outermost ncclGroupEnd
 * returns ncclInvalidUsage, and the communicator stays usable. All ranks switch it together. */
NH_API void nh_guard(nh_case *c, bool on);

/* The first point at which the ranks' calls differ. Later releases append fields. */
typedef struct {
    /* "function", "count", "type", "operator", "root", "order", "communicator" or "absent". */
    const char *field;
    uint64_t sequence; /* of the call on its communicator, where init is 0 */
    int side_count;
    /* This rank's side, or -1. Sides are in order of their lowest rank, except that the absent
     * ranks are always side 1. */
    int side;
    const char *text; /* the sequence number, the field, and the ranks and call of each side */
} nh_finding;

/* From the guard's last decision or the last nh_diagnose; NULL if the ranks agreed. */
NH_API const nh_finding *nh_last_finding(const nh_case *c);
/* On all ranks: compares their journals of this case. */
NH_API nh_status nh_diagnose(nh_case *c);

typedef enum {
    NH_WATCH_COMPLETED,
    NH_WATCH_ERROR,   /* from the call, a communicator or the stream */
    NH_WATCH_HUNG,    /* the call returned, and the stream did not finish */
    NH_WATCH_BLOCKED, /* the call did not return */
} nh_watch_result;

/* Makes a call that may never end, on another thread, and gives it and the stream `watchdog_s`,
 * or half the case's timeout if that is less.
 * `call` gets a copy of the `size` bytes at `argument`. Only for an isolated case: its process is
 * replaced afterwards. */
NH_API nh_status nh_watch(nh_case *c, ncclResult_t (*call)(const void *), const void *argument,
                          size_t size, cudaStream_t stream, double watchdog_s,
                          nh_watch_result *result, ncclResult_t *code);

#endif
