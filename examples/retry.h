/* Ordinary NCCL code that knows nothing of the harness. test_retry.c tests it. */
#ifndef RETRY_H
#define RETRY_H

#include <nccl.h>

typedef struct {
    int rank;
    int rank_count;
    /* Gives all ranks the same new id, through whatever connects them. */
    ncclUniqueId (*share_id)(void);
    int attempts;
    int polls; /* of the stream, before an attempt counts as hung */
} retry_job;

/* Sums `in` over the ranks into `out`, on a communicator of its own. After a fault of the network
 * or a peer, or a hang, it aborts that communicator and tries a new one. */
ncclResult_t sum_with_retry(const retry_job *job, const float *in, float *out, size_t count,
                            cudaStream_t stream);

#endif
