/* What NCCL's debug log proves about the path a job took. A zeroed log is empty.
 * Memory grows with the number of processes, and not with the length of the files. */
#ifndef NH_FORMATS_NCCL_LOG_H
#define NH_FORMATS_NCCL_LOG_H

#include "base/rank_set.h"
#include "formats/log_line.h"

/* Further values of a kind are only counted, in `dropped`. */
#define NH_LOG_MAX_VALUES 512

/* Each comment gives the fact's value, and its number where it has one. */
typedef enum {
    NH_LOG_VERSION,            /* "2.28.9"; 22809 */
    NH_LOG_SETTING,            /* "NCCL_ALGO=Ring" */
    NH_LOG_LAYOUT,             /* "16 ranks on 2 nodes, 8 here"; the nodes. From 2.20 */
    NH_LOG_INIT_START,         /* "" */
    NH_LOG_INIT_COMPLETE,      /* "" */
    NH_LOG_PLUGIN_MISSING,     /* "" */
    NH_LOG_PLUGIN_UNLOADABLE,  /* "": the file is there, and dlopen failed */
    NH_LOG_PLUGIN_OPENED,      /* "" */
    NH_LOG_PLUGIN_REJECTED,    /* "": no Net symbol of an ABI that this NCCL accepts */
    NH_LOG_PLUGIN_ACCEPTED,    /* "" */
    NH_LOG_PLUGIN_INIT_FAILED, /* its name. From 2.28, and never a built-in network */
    NH_LOG_NET_SYMBOL,         /* its name; the ABI. Up to 2.23 the newest ABI loads silently */
    NH_LOG_COLLNET_SYMBOL,     /* likewise */
    NH_LOG_NETWORK,            /* "IB", from "Using network" */
    NH_LOG_CHANNEL_NETWORK,    /* "IB": a channel goes via it */
    NH_LOG_TRANSPORT,          /* "P2P", "SHM", "NET/IB" or "COLLNET/SHARP" */
    NH_LOG_GPU_DIRECT,         /* "on" or "off", for a network channel */
    NH_LOG_IB_DEVICES,         /* "8"; 8 */
    NH_LOG_TOPOLOGY,           /* "": the GRAPH subsystem dumped the topology */
    NH_LOG_NVSWITCH,           /* "": and it holds an NVSwitch */
    NH_LOG_MULTICAST,          /* "available" or "not available"; 1 or 0 */
    NH_LOG_NVLS_CHANNELS,      /* "16"; 16 */
    NH_LOG_NVLS_HEADS, /* "8"; 8: the channels of the NVLS graph. Between nodes, one for each NIC */
    NH_LOG_NVLS_BUFFERS,      /* "": their set-up began */
    NH_LOG_NVLS_FAILED,       /* "" */
    NH_LOG_NVLS_CHOSEN,       /* "" */
    NH_LOG_COLLNET_CONNECTOR, /* "": printed even if the set-up then fails */
    NH_LOG_COLLNET_DISABLED,  /* "": too few nodes, or too many GPUs on one */
    NH_LOG_COLLNET_FAILED,    /* "" */
    NH_LOG_COLLNET_CHOSEN,    /* "" */
    NH_LOG_FUNCTION,          /* "AllReduce" */
    NH_LOG_ALGORITHM,         /* as NCCL_ALGO spells it, or "Symmetric" or "CopyEngine" */
    NH_LOG_PROTOCOL,          /* as NCCL_PROTO spells it, or a symmetric kernel's name */
    NH_LOG_REFUSED,           /* the function that found no algorithm; "" before 2.24 */
    NH_LOG_WARNING,           /* the first of the messages that differ only in their numbers */
    NH_LOG_KIND_COUNT
} nh_log_kind;

typedef struct {
    const char *file;
    int64_t line;
    char *text; /* cleaned for printing, and cut if very long */
} nh_log_proof;

typedef struct {
    nh_log_kind kind;
    char *value;
    int64_t number;
    nh_log_proof proof; /* the first line that says so */
    int64_t lines;
    nh_rank_set processes; /* indices into the log's; a torn line may belong to none */
    uint64_t key;
} nh_log_fact;

typedef struct {
    nh_log_fact **items; /* in order of appearance */
    size_t count;
    int64_t dropped;
} nh_log_facts;

/* The calls of one function, within one power of two of sizes, that made the same choice. */
typedef struct {
    const char *function; /* NULL on 2.20 to 2.22, which do not print it */
    const char *algorithm;
    const char *protocol;
    int64_t min_bytes;
    int64_t max_bytes;
    int64_t calls;
    nh_log_proof proof;
} nh_log_choice;

typedef struct {
    char *host;
    int pid;
    nh_rank_set ranks; /* in its largest communicator */
    int rank_count;    /* of that communicator */
    int64_t lines;
    int missing_abi; /* the Net symbol that it last failed to find */
} nh_log_process;

typedef struct {
    nh_strings files;
    nh_strings silent_files;      /* those without a line of NCCL's */
    nh_strings networkless_files; /* those with some, but none that names a network */
    nh_log_facts facts[NH_LOG_KIND_COUNT];
    nh_log_choice *choices; /* in order of appearance */
    size_t choice_count;
    nh_log_process *processes;
    size_t process_count;
    /* The most in any communicator, or 0 if the log does not tell. */
    int ranks;
    int nodes;
    int ranks_per_node;
} nh_nccl_log;

/* Adds a file's evidence; "-" is standard input. To follow a growing file, read it into a fresh
 * log each time. A file without a line of NCCL's is no error. */
bool nh_nccl_log_read(nh_nccl_log *log, const char *path, nh_error *error);

/* One whole message of NCCL's, or a line of anyone else's. */
typedef struct {
    const char *file; /* lasts as long as the log */
    const nh_log_line *line;
    const char *text;     /* without its labels and NCCL's prefix */
    const char *source;   /* of a warning: "[0] init.cc:120 NCCL WARN ..."; else NULL */
    nh_log_labels labels; /* the host is that of NCCL's prefix, where there is one */
    int pid;              /* or 0 */
    int gpu;              /* or -1 */
    bool from_nccl;
} nh_log_message;

typedef struct {
    void (*see)(void *context, const nh_log_message *message);
    void *context;
} nh_log_watcher;

/* Reads an open file likewise, and shows its messages to `watcher`, which may be NULL. */
void nh_nccl_log_watch(nh_nccl_log *log, nh_input *input, const nh_log_watcher *watcher);
/* "FILE:LINE: TEXT", cleaned and cut for printing, for the caller to free. */
char *nh_log_message_quote(const nh_log_message *message);
void nh_nccl_log_free(nh_nccl_log *log);

/* The fact with this value, or the kind's first if `value` is NULL; NULL if there is none. */
const nh_log_fact *nh_nccl_log_find(const nh_nccl_log *log, nh_log_kind kind, const char *value);
/* Adds the kind's values, sorted. Transports leave out a CollNet whose set-up failed. */
void nh_nccl_log_values(const nh_nccl_log *log, nh_log_kind kind, nh_strings *values);

typedef enum {
    NH_PLUGIN_UNKNOWN,
    NH_PLUGIN_NOT_FOUND,
    NH_PLUGIN_UNLOADABLE,
    NH_PLUGIN_REJECTED,
    NH_PLUGIN_ACCEPTED, /* and not used: up to 2.27 a failed initialisation looks like this */
    NH_PLUGIN_INIT_FAILED,
    NH_PLUGIN_USED,
} nh_plugin_state;

/* "Used" needs a collective that chose it; "ready" is set up and not seen chosen. */
typedef enum {
    NH_OFFLOAD_UNKNOWN,
    NH_OFFLOAD_ABSENT,
    NH_OFFLOAD_READY,
    NH_OFFLOAD_USED
} nh_offload_state;

/* The furthest that any process got. `proof` may be NULL; it is set to NULL for "unknown". */
nh_plugin_state nh_nccl_log_plugin(const nh_nccl_log *log, const nh_log_proof **proof);
nh_offload_state nh_nccl_log_nvls(const nh_nccl_log *log, const nh_log_proof **proof);
nh_offload_state nh_nccl_log_collnet(const nh_nccl_log *log, const nh_log_proof **proof);
const char *nh_plugin_state_name(nh_plugin_state state);
const char *nh_offload_state_name(nh_offload_state state);

/* Whether the network is one of NCCL's own, and so no plugin's. */
bool nh_nccl_network_is_built_in(const char *name);
/* NCCL_ALGO's spelling of an algorithm, given that or the log's, in any case; else NULL. */
const char *nh_nccl_algorithm(const char *name);
/* The same by NCCL's number for it. */
const char *nh_nccl_algorithm_numbered(int number);

/* Adds the ranks of some processes, and their hosts, sorted and once each. */
void nh_nccl_log_members(const nh_nccl_log *log, const nh_rank_set *processes, nh_rank_set *ranks,
                         nh_strings *hosts);
/* "ranks 4-7 on node1", or "2 processes on node1" where the log gives no ranks. */
void nh_text_add_processes(nh_text *text, const nh_nccl_log *log, const nh_rank_set *processes);

#endif
