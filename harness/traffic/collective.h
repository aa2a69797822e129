/* The nine collectives, and the patterns of sweeps: their buffers, their calls, and what they must
 * produce. */
#ifndef NH_TRAFFIC_COLLECTIVE_H
#define NH_TRAFFIC_COLLECTIVE_H

#include <nccl_harness/collectives.h>
#include <nccl_harness/nccl_harness.h>

#define TYPE_COUNT 12
#define FIRST_FP8_TYPE 10
#define OP_COUNT 6 /* NCCL's five, and NH_OP_PREMULTIPLIED_SUM */

#define COLLECTIVE_ID(id, ...) id,
typedef enum { NH_COLLECTIVES(COLLECTIVE_ID) COLLECTIVE_COUNT } collective_id;

typedef enum {
    BEFORE_PATTERNS = COLLECTIVE_COUNT - 1,
    NH_SWEEP_PATTERNS(COLLECTIVE_ID) PATTERNS_END
} pattern_id;

typedef struct call call;

extern const nh_collective collectives[PATTERNS_END];

struct call {
    /* From call_open. */
    ncclComm_t comm;
    cudaStream_t stream;
    int rank;
    int ranks;
    bool native; /* NCCL has AlltoAll, Gather and Scatter */
    /* Known defects that the detail tells of already. */
    bool tail_noted;
    bool refusal_noted;
    /* The caller's. */
    bool in_place;
    int root;
    const nh_collective *kind;
    const int *job_ranks; /* of the communicator's ranks; NULL if it has all, in order */
    double spread;        /* of AlltoAllv: 0 for equal shares, 1 for shares by distance */
    size_t count;         /* as NCCL takes it */
    unsigned round;
    /* From call_choose. */
    ncclDataType_t type;
    ncclRedOp_t op;
    ncclRedOp_t handle;
    ncclResult_t (*issue)(const call *k, const char *send, char *recv);
    size_t element_size;
    /* From call_place. */
    nh_array send;
    nh_array recv;
};

/* All that call_open gives, but for the communicator. */
call call_on_all_ranks(const nh_case *c, const nh_collective *kind);
nh_status call_open(nh_case *c, const nh_collective *kind, call *k);
/* Makes the operator if it is a pre-multiplied sum, and destroys the last such. */
nh_status call_choose(nh_case *c, call *k, ncclDataType_t type, ncclRedOp_t op);
/* The elements of the larger of the two buffers. */
size_t call_span(const call *k);
/* In place, both arrays lie in `recv_base`. */
void call_place(call *k, void *send_base, void *recv_base);

/* Takes a new round: poisons the output and fills the input. */
nh_status call_fill(nh_case *c, call *k);
nh_pattern call_input(const call *k);
/* On a rank without an output: poison, or in place the input. */
nh_pattern call_output(const call *k, nh_array *array);
/* Fails unless the output is right, and names the rank that any wrong moved data came from. */
nh_status call_verify(nh_case *c, const call *k, const char *what, nh_array output,
                      nh_pattern expected);
/* After a call, shortens the output by a tail that a known defect of NCCL has left unwritten. */
nh_status call_excuse_tail(nh_case *c, call *k, nh_array *output, nh_pattern expected);

#define LONE_FP8_REFUSAL "with one rank, NCCL refuses FP8 avg and pre-multiplied sum on any GPU"
/* Whether the call is one of those. If so, the case's detail says it. */
bool call_expects_refusal(nh_case *c, call *k);

/* On all ranks. Why this release or GPU cannot do FP8, or NULL if it can. */
nh_status why_no_fp8(nh_case *c, bool reducing, const char **reason);
/* On all ranks. The device memory that every rank can spare, leaving NCCL room to connect. */
nh_status spare_bytes(nh_case *c, int64_t *bytes);

/* Ends the group whatever its calls gave, and returns the first error. */
static inline ncclResult_t end_group(ncclResult_t result)
{
    ncclResult_t ended = ncclGroupEnd();
    return result != ncclSuccess ? result : ended;
}

/* patterns.c */

ncclResult_t all_to_all_v(const call *k, const char *send, char *recv);
ncclResult_t hypercube(const call *k, const char *send, char *recv);
/* The elements that each rank sends in AlltoAllv, and receives. */
size_t all_to_all_v_span(const call *k);
/* Fills its input so that each rank's output is that rank's own pattern. */
nh_status all_to_all_v_fill(nh_case *c, const call *k);

#endif
