/* The NCCL stand-in's communicator, and what its files share. */
#ifndef NH_SIM_NCCL_COMM_H
#define NH_SIM_NCCL_COMM_H

#include "journal/profiler_abi.h"
#include "sim/cuda/sim.h"
#include "sim/nccl/arithmetic.h"
#include "sim/nccl/path.h"
#include "sim/nccl/release.h"
#include "sim/settings.h"

#include <pthread.h>

#define NH_COMM_MAGIC UINT64_C(0x6e682d73696d636d)
#define NH_CONFIG_MAGIC 0xcafebeef

#define NH_USER_OPS 16

typedef struct {
    bool live;
    int type;
    uint64_t scalar;
} nh_user_op;

struct ncclComm {
    uint64_t magic;
    nh_segment segment;
    int rank;
    int size;
    int device;
    bool blocking;
    bool connected;
    bool finalized;
    int64_t held_bytes;
    _Atomic ncclResult_t async;
    atomic_bool aborted;
    atomic_int host_users;  /* calls and background jobs that teardown must wait out */
    atomic_int graph_users; /* and graphs, which it waits for as NCCL does */
    int registrations;
    uint32_t host_rounds;
    uint32_t device_rounds;
    uint32_t stage_turn;
    nh_sim_mark last_launch;
    nh_user_op user_ops[NH_USER_OPS];
    nh_route route;
    const nh_profiler *profiler; /* or NULL */
    void *profiler_context;
};

typedef enum {
    NH_TASK_ALL_REDUCE,
    NH_TASK_REDUCE_SCATTER,
    NH_TASK_ALL_GATHER,
    NH_TASK_BROADCAST,
    NH_TASK_REDUCE,
    NH_TASK_SEND,
    NH_TASK_RECV,
} nh_task_function;

typedef struct {
    nh_shape shape; /* the root is the peer of a send or receive */
    const char *send;
    char *recv;
    ncclComm_t comm;
    cudaStream_t stream;
    void *profiler_event;
    void *kernel_event;
    uint64_t scalar; /* of a pre-multiplied sum */
    unsigned faults; /* a bit for each nh_injection_kind that strikes its kernel */
} nh_task;

static inline bool nh_task_is_transfer(const nh_task *task)
{
    return task->shape.function >= NH_TASK_SEND;
}

static inline bool nh_task_is_struck(const nh_task *task, nh_injection_kind kind)
{
    return task->faults >> kind & 1;
}

static inline nh_mailbox *nh_mailbox_of(const nh_task *task)
{
    int own = task->comm->rank;
    int peer = task->shape.root;
    bool sending = task->shape.function == NH_TASK_SEND;
    return &task->comm->segment
                .mailboxes[(sending ? own : peer) * task->comm->size + (sending ? peer : own)];
}

/* library.c */

/* Once: sets each variable of NCCL_CONF_FILE that is unset. */
void nh_sim_read_conf_file(void);
/* Keeps the message for ncclGetLastError, and returns `result`. */
ncclResult_t nh_sim_refuse(ncclResult_t result, const char *format, ...) NH_PRINTF(2, 3);
/* For a function that the release does not have. */
ncclResult_t nh_sim_lack(const char *function);
/* Every function returns through this, where an error may be swallowed. */
ncclResult_t nh_sim_leave(const char *function, ncclResult_t result);

/* comm.c */

/* Whether the handle is a communicator that can take a call now. */
ncclResult_t nh_comm_check(ncclComm_t comm);
ncclResult_t nh_comm_check_ready(ncclComm_t comm);
/* Makes an error the lasting state of a nonblocking communicator. Returns `result`. */
ncclResult_t nh_comm_ruin(ncclComm_t comm, ncclResult_t result);
/* Takes the device memory that connections need. */
ncclResult_t nh_comm_hold(ncclComm_t comm, int64_t bytes);
void nh_comm_free(ncclComm_t comm);
/* Waits for the communicator's last kernel. */
ncclResult_t nh_comm_flush(void *argument);
/* ncclCommDestroy, once it has checked the communicator. */
void nh_comm_destroy(ncclComm_t comm);

/* job.c */

/* Does host work that may wait for peers: at once if `blocking`, else on a thread, with the
 * communicators in progress until it ends. `work` owns `argument`. */
ncclResult_t nh_job_run(const ncclComm_t *comms, size_t count, bool blocking,
                        ncclResult_t (*work)(void *), void *argument);

/* errand.c */

/* An init, a split or a teardown. A group runs those of different communicators side by side, so
 * that one thread can drive several ranks. */
typedef struct {
    ncclComm_t comm;
    ncclResult_t (*work)(void *); /* NULL to destroy the communicator */
    void *argument;
    bool owns_argument; /* `work` frees it */
    bool is_init;
} nh_errand;

ncclResult_t nh_errands_run(const nh_errand *errands, size_t count);
/* For those of a group that failed. */
void nh_errands_cancel(const nh_errand *errands, size_t count, ncclResult_t error);

/* group.c */

void nh_group_open(void);
ncclResult_t nh_group_close(void);
/* Adds a task to the open group, or the error that will fail it. */
void nh_group_add(const nh_task *task);
void nh_group_fail(ncclResult_t error);
/* Leaves the errand to the open group's end. With none open, runs it. */
ncclResult_t nh_group_submit(nh_errand errand);

/* launch.c */

/* Connects and enqueues one kernel for each communicator. Takes over `tasks`. */
ncclResult_t nh_launch_tasks(nh_task *tasks, size_t count);
/* With one rank a collective is a copy, enqueued at once. */
ncclResult_t nh_launch_alone(nh_task task);

/* kernel.c */

/* Takes the tasks that are the communicator's. */
void nh_enqueue_kernel(ncclComm_t comm, const nh_task *tasks, size_t count);

/* collective.c and transfer.c: the kernel's work, on a stream's thread, over translated pointers.
 * They return false if the communicator is aborted first. */

bool nh_run_collective(const nh_task *task);
bool nh_run_transfers(const nh_task *tasks, size_t count);
/* Waits as a kernel does whose peers never answer. */
bool nh_wait_for_abort(ncclComm_t comm);

/* profiler.c */

void nh_profiler_open(ncclComm_t comm);
void nh_profiler_close(ncclComm_t comm);
void nh_profiler_enqueue(nh_task *task);
/* Returns the handle to stop. */
void *nh_profiler_start_kernel(const nh_task *task);
void nh_profiler_stop(ncclComm_t comm, void *handle);

/* model.c */

/* Moves the clock of events on by what the kernel of these tasks would take. */
void nh_model_spend(const nh_task *tasks, size_t count);

/* buffers.c */

/* NULL if the communicator has no such operator. */
nh_user_op *nh_user_op_of(ncclComm_t comm, int handle);

#endif
