/* Says who is at fault when a case misses its deadline, or that the evidence does not tell. */
#ifndef NH_JOURNAL_HANG_H
#define NH_JOURNAL_HANG_H

#include "journal/divergence.h"

typedef enum {
    NH_PLACE_SILENT, /* the rank's supervisor gave no answer */
    NH_PLACE_HOST,   /* in the case's own code, or in a CUDA call */
    NH_PLACE_NCCL,   /* inside an NCCL call */
    NH_PLACE_DEVICE, /* polling for the GPU or a communicator */
    NH_PLACE_PARKED, /* waiting for the other ranks in the supervisor, or finished */
    NH_PLACE_COUNT,
} nh_place;

#define NH_SILENT_PHRASE "did not answer: stopped, or the node is lost"

/* Of a rank that waits for its GPU. */
typedef enum {
    NH_GPU_UNKNOWN,
    NH_GPU_RUNNING,
    NH_GPU_BEHIND, /* its stream has not reached the collective */
    NH_GPU_SILENT, /* it does not run work on another stream either */
} nh_gpu_state;

typedef enum {
    NH_HANG_NAMED, /* by where the ranks are */
    NH_HANG_STUCK, /* the ranks wait for one that is not known */
    NH_HANG_STUCK_GPU,
    NH_HANG_SILENT,
    NH_HANG_MISMATCH,
    NH_HANG_SLOW,
} nh_hang_kind;

/* What a rank's supervisor saw while it watched the case for a moment. */
typedef struct {
    nh_place place;
    nh_gpu_state gpu;
    bool progressed; /* the case made a call or ended a wait */
    bool frozen;     /* its thread did not run at all; NCCL's waits for a peer poll */
} nh_rank_state;

nh_hang_kind nh_hang_explain(const nh_rank_state *rank_states, const nh_history *histories,
                             int rank_count, nh_rank_set *culprits, nh_text *detail);

#endif
