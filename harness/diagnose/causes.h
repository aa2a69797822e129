/* The lines of logs that tell why a job failed. To add a cause, add a row to causes.c and a
 * fixture to tests/unit/test_causes.c. */
#ifndef NH_DIAGNOSE_CAUSES_H
#define NH_DIAGNOSE_CAUSES_H

#include <stdbool.h>
#include <stddef.h>

/* A cause's place in the chain of consequences: each can follow from those above it. */
typedef enum {
    NH_CHAIN_HARDWARE,
    NH_CHAIN_SETUP,   /* of a host or of the job */
    NH_CHAIN_PROCESS, /* one ended, by its own error or by a signal */
    NH_CHAIN_RETRIES, /* an adapter got no answer from a peer */
    NH_CHAIN_CONNECT, /* a socket could not reach a peer */
    NH_CHAIN_CLOSED,  /* a peer closed its socket */
    NH_CHAIN_STOPPED, /* the scheduler ended the job */
    NH_CHAIN_EFFECT,  /* it shows that the job failed, and not why */
    NH_CHAIN_WARNING, /* a fault that a job outlives */
    NH_CHAIN_PORT_UP,
    NH_CHAIN_HARMLESS,
} nh_chain;

typedef struct {
    const char *part;
    const char *cause;
    /* A line must hold one of these, in which * is any text, and ^ and $ are its ends. A warning of
     * NCCL's begins with its source file. */
    const char *patterns[10];
    const char *numbers; /* if set, one of these must follow the pattern: "48,56-58" */
    const char *meaning;
    const char *remedy;
    const char *cleared_by; /* if the process logs this later, it outlived the error */
    nh_chain chain;
    bool needs_effect; /* a program can handle it, so another line must show that the job failed */
} nh_cause;

extern const nh_cause nh_causes[];
extern const size_t nh_cause_count;

/* The first row that matches, or NULL. */
const nh_cause *nh_cause_of(const char *text);

#endif
