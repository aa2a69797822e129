/* The grammar of --sim-fault: KIND[:KEY=VALUE,...]. docs/simulator.md describes each kind. */
#ifndef NH_SIM_FAULT_SPEC_H
#define NH_SIM_FAULT_SPEC_H

#include "base/text.h"

#include <stdint.h>

typedef enum {
    NH_FAULT_ERROR,
    NH_FAULT_SWALLOW,
    NH_FAULT_HANG,
    NH_FAULT_CRASH,
    NH_FAULT_KILL,
    NH_FAULT_SLOW,
    NH_FAULT_CORRUPT, /* from here to NH_FAULT_STALL they strike a kernel */
    NH_FAULT_CLOBBER,
    NH_FAULT_OVERRUN,
    NH_FAULT_DROP,
    NH_FAULT_SWAP,
    NH_FAULT_STALE,
    NH_FAULT_UNORDERED,
    NH_FAULT_EXTRA_KERNEL,
    NH_FAULT_STALL,
    NH_FAULT_LEAK,
    NH_FAULT_NEIGHBOUR,
    NH_FAULT_EARLY_LAUNCH,
    NH_FAULT_MISMATCH_ERROR,
    NH_FAULT_MISMATCH_GARBAGE,
    NH_FAULT_EXCLUSIVE,
    NH_FAULT_OLD_GPU,
    NH_FAULT_OLD_DRIVER,
    NH_FAULT_NO_MULTICAST,
    NH_FAULT_OLD_PLUGIN_ABI,
    NH_FAULT_OFFLOAD_SETUP,
    NH_FAULT_IDLE_OFFLOAD,
    NH_FAULT_STRAY_OFFLOAD,
    NH_FAULT_SLOW_NET,
    NH_FAULT_KIND_COUNT,
} nh_fault_kind;

typedef struct {
    nh_fault_kind kind;
    const char *call; /* a function, or "init", "collective" or "teardown" */
    int64_t rank;     /* -1 for every rank */
    int64_t host;     /* of --sim-hosts; -1 for every host */
    int64_t peer;     /* the host at the far end of a slow network; -1 for any */
    int64_t nth;      /* which matching call in each process, from 1; 0 for all */
    int64_t value;    /* code=, ms= or mib= */
} nh_fault;

bool nh_fault_parse(const char *spec, nh_fault *fault, nh_error *error);
bool nh_fault_covers(const nh_fault *fault, const char *function);

/* The functions that a fault can name, up to a NULL. */
extern const char *const nh_fault_functions[];

#endif
