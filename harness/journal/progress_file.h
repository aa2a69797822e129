/* What `exec --device-progress` keeps beside a process's journal, in a mapped file of its own. The
 * layout is a stored format. */
#ifndef NH_JOURNAL_PROGRESS_FILE_H
#define NH_JOURNAL_PROGRESS_FILE_H

#include "journal/writer.h"

#include <stdatomic.h>

#define NH_PROGRESS_SUFFIX ".progress"
#define NH_PROGRESS_MAGIC "NHPROG\r\n"
#define NH_PROGRESS_VERSION 1
#define NH_PROGRESS_COMMS 256
#define NH_PROGRESS_OPS 2048
#define NH_PROGRESS_STEPS 16 /* NCCL has at most 8 in flight */

/* One rank of a communicator. */
typedef struct {
    uint64_t hash;                 /* NCCL's, as RAS prints it */
    _Atomic uint64_t issued;       /* collectives and transfers */
    _Atomic uint64_t started;      /* the number of the newest whose kernel began, from 1 */
    _Atomic int32_t open_channels; /* of kernels that began and have not ended */
    int32_t rank;
    _Atomic uint32_t in_use;
    uint32_t sees_kernels;
} nh_comm_progress;

/* One channel's traffic with one peer over the network, for one operation. */
typedef struct {
    _Atomic uint32_t in_use;
    int32_t peer;
    uint32_t comm; /* its index */
    uint16_t channel;
    uint16_t is_send;
    uint8_t steps[NH_PROGRESS_STEPS]; /* the state of each that is under way, or 0 */
} nh_network_progress;

typedef struct {
    char magic[8]; /* written last */
    uint32_t version;
    int32_t rank;               /* the launcher's, or -1 */
    _Atomic int64_t changed_ns; /* since 1970: the last event */
    _Atomic int64_t alive_ns;   /* and the last sign of life, which tells a stall from a kill */
    nh_writer writer;
    nh_comm_progress comms[NH_PROGRESS_COMMS];
    nh_network_progress ops[NH_PROGRESS_OPS];
} nh_progress_file;

_Static_assert(sizeof(nh_progress_file) == 75936, "the layout is a stored format");

#endif
