/* The grammar of --sim-fault: KIND[:KEY=VALUE,...]. docs/simulator.md describes each kind. */
#ifndef NH_SIM_FAULT_SPEC_H
#define NH_SIM_FAULT_SPEC_H

#include "base/text.h"

#include <stdint.h>

typedef enum {
    NH_INJECT_ERROR,
    NH_INJECT_SWALLOW,
    NH_INJECT_HANG,
    NH_INJECT_CRASH,
    NH_INJECT_KILL,
    NH_INJECT_SLOW,
    NH_INJECT_CORRUPT, /* from here to NH_INJECT_STALL they strike a kernel */
    NH_INJECT_CLOBBER,
    NH_INJECT_OVERRUN,
    NH_INJECT_DROP,
    NH_INJECT_SWAP,
    NH_INJECT_STALE,
    NH_INJECT_UNORDERED,
    NH_INJECT_EXTRA_KERNEL,
    NH_INJECT_STALL,
    NH_INJECT_LEAK,
    NH_INJECT_NEIGHBOUR,
    NH_INJECT_EARLY_LAUNCH,
    NH_INJECT_MISMATCH_ERROR,
    NH_INJECT_MISMATCH_GARBAGE,
    NH_INJECT_EXCLUSIVE,
    NH_INJECT_OLD_GPU,
    NH_INJECT_OLD_DRIVER,
    NH_INJECT_NO_MULTICAST,
    NH_INJECT_OLD_PLUGIN_ABI,
    NH_INJECT_OFFLOAD_SETUP,
    NH_INJECT_IDLE_OFFLOAD,
    NH_INJECT_STRAY_OFFLOAD,
    NH_INJECT_SLOW_NET,
    NH_INJECT_KIND_COUNT,
} nh_injection_kind;

typedef struct {
    nh_injection_kind kind;
    const char *call; /* a function, or "init", "collective" or "teardown" */
    int64_t rank;     /* -1 for every rank */
    int64_t host;     /* of --sim-hosts; -1 for every host */
    int64_t peer;     /* the host at the far end of a slow network; -1 for any */
    int64_t nth;      /* which matching call in each process, from 1; 0 for all */
    int64_t value;    /* code=, ms= or mib= */
} nh_injection;

bool nh_injection_parse(const char *spec, nh_injection *fault, nh_error *error);
bool nh_injection_covers(const nh_injection *fault, const char *function);

/* The functions that a fault can name, up to a NULL. */
extern const char *const nh_fault_functions[];

#endif
