/* The messages of a run. Rank 0's *lead* directs a *member* on every rank, its own included, over
 * MPI. A member directs its *executor*, the thread or worker that runs cases, over a socket.
 * A body is one of these structs, and then the bytes that the comment names. */
#ifndef NH_RUN_PROTOCOL_H
#define NH_RUN_PROTOCOL_H

#include "hardware/hardware.h"
#include "journal/hang.h"
#include "locate/search.h"
#include "table/outcome.h"

typedef enum {
    /* Down. */
    NH_MSG_PROBE, /* to the executor: int, the rank's place on its host */
    NH_MSG_RUN, /* to the executor: nh_assignment; the paths of the journal and of NCCL's log, each
                   with a NUL; what a restart carries */
    NH_MSG_PROBE_VARIANT, /* size_t, the index of one of its cases; answered by PROBED */
    NH_MSG_OPEN,          /* the run's id, a NUL, its directory; answered by ACK */
    NH_MSG_START,         /* size_t, the case's index */
    NH_MSG_REPLY,         /* the result of an exchange */
    NH_MSG_CANCEL,        /* bool: a rank has failed, and not only skipped */
    NH_MSG_INSPECT,       /* answered by RANK_STATE */
    NH_MSG_END,           /* nh_ending, the culprits, a NUL, the detail; answered by ACK */
    NH_MSG_TRIAL,         /* nh_trial_order; answered by STOPPED or DONE */
    NH_MSG_END_TRIALS,    /* bool: no round follows; answered by ACK */
    NH_MSG_WAIT,          /* the lead is at work */
    NH_MSG_EXIT,          /* nh_exit_message */
    /* Up. */
    NH_MSG_PROBED,     /* nh_probe; to the lead also the settings, each with a NUL */
    NH_MSG_RESTART,    /* from the executor: what the case carries to its next process */
    NH_MSG_ROW,        /* a packed row */
    NH_MSG_EXCHANGE,   /* nh_exchange, the payload */
    NH_MSG_STOPPED,    /* nh_verdict, the detail: the case failed or skipped, and awaits CANCEL, or
                          REPLY if all ranks have skipped and are idle */
    NH_MSG_DONE,       /* nh_verdict, the detail: the case has given back what it held */
    NH_MSG_RANK_STATE, /* nh_rank_state_report, the journal's last calls */
    NH_MSG_ACK,        /* nh_ack, an error message if the rank could not write */
    NH_MSG_SIGNALLED,  /* int, the signal */
    NH_MSG_TRIAL_FIGURES, /* nh_trial_figures */
    NH_MSG_READING,       /* nh_reading */
    NH_MSG_LOAD_FIGURES,  /* nh_load_figures */
    NH_MSG_WARNING,       /* a line for the run's warnings */
} nh_message_type;

typedef struct {
    int exit_code; /* 0 if the rank can run cases */
    char error[640];
    char host[72];
    char cpus[96];
    int cpu_count;
    int pid;
    int device;
    int gpu_count; /* that the rank can see */
    char gpu[96];
    char pci[16];
    unsigned char uuid[16];
    int nccl_version;
    int runtime_version;
    int driver_version;
    char driver[32];    /* the kernel module's version, if it can be read */
    int64_t nccl_bytes; /* tells builds of one release apart */
    char nccl_path[512];
    char nccl_source[32]; /* how it was chosen */
    char cudart_path[512];
} nh_probe;

typedef struct {
    size_t case_index;
    int rank;
    int rank_count;
    int device;
    int nccl_version;
    int is_trial; /* the ranks are then the trial's, and its order is what is carried */
    char host[72];
} nh_assignment;

/* Calls for a trial to make. A count is as NCCL takes it. */
typedef struct {
    struct {
        uint64_t count;
        int32_t function;
        int32_t type;
        int32_t op;
    } calls[NH_TRIAL_SIZES];
    size_t count;
} nh_traffic;

typedef struct {
    size_t case_index; /* whose settings it runs under */
    int rank;
    int rank_count;
    int timed;
    int is_load; /* a trial of bandwidth, which has its own traffic */
    nh_traffic traffic;
} nh_trial_order;

typedef struct {
    uint64_t wrong_elements;
    nh_trial_times times[NH_TRIAL_SIZES];
} nh_trial_figures;

/* From each rank of a load, before and after it. */
typedef struct {
    nh_hardware hardware;
    int sockets; /* as in nh_survey */
    int gpudirect;
} nh_reading;

typedef struct {
    double ring_GBs;
    double all_to_all_GBs;
    double lane_GBs; /* 0 for a GPU that had no partner */
    int64_t lane;
} nh_load_figures;

typedef enum {
    NH_EXCHANGE_BARRIER,
    NH_EXCHANGE_BROADCAST,
    NH_EXCHANGE_ALLGATHER,
    NH_EXCHANGE_GATHER,
    NH_EXCHANGE_SCATTER,
    NH_EXCHANGE_MINIMUM,    /* int64_t */
    NH_EXCHANGE_CHECKPOINT, /* the same, and the timeout starts afresh */
    NH_EXCHANGE_GUARD, /* calls that NCCL has not seen; the reply is nh_finding_reply, the text */
    NH_EXCHANGE_DIAGNOSE, /* the journal's last calls; the same reply */
} nh_exchange_kind;

typedef struct {
    size_t size; /* of a broadcast, or of each rank's part of an allgather */
    nh_exchange_kind kind;
    int root;
    int64_t wrapped;
} nh_exchange;

typedef struct {
    uint64_t sequence;
    char field[16]; /* empty if the ranks agree */
    int side_count;
    int side;
} nh_finding_reply;

typedef struct {
    nh_outcome outcome;
    int spent;    /* the worker is about to exit */
    int idle;     /* it has skipped, and could close in good order */
    int64_t seed; /* -1 unless a soak has moved on from --seed */
    nh_symptom symptom;
    int source;         /* of wrong data, or -1 */
    nh_traffic traffic; /* that came before the failure */
} nh_verdict;

typedef struct {
    size_t case_index;
    int64_t outcome; /* "started" to let each rank give its own */
} nh_ending;

typedef struct {
    nh_rank_state rank_state;
    int64_t wrapped;
} nh_rank_state_report;

typedef struct {
    int can_go_on;
    int crashed; /* in the rank's own process, which is about to end */
} nh_ack;

typedef struct {
    int exit_code;
    int ranks_lost; /* MPI cannot be finalized */
} nh_exit_message;

/* How many of a journal's last calls go to the lead. */
#define NH_CALLS_COMPARED 128
/* How long a member watches a late case before it says where the case is. */
#define NH_INSPECTION_S 1.0

typedef struct {
    int type;
    int source; /* the sending rank, for a message from MPI */
    nh_text body;
} nh_message;

/* Copies the body's first `size` bytes to `head`, zeroing what a short body lacks. Returns the
 * rest, which is terminated, and gives its length unless `tail_size` is NULL. */
const char *nh_message_split(const nh_message *message, void *head, size_t size, size_t *tail_size);

/* The newest few kinds of call that moved data, the newest first. */
nh_traffic nh_traffic_of(const nh_call *calls, size_t count);

#endif
