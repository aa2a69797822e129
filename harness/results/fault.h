/* A part at fault, as every report shows it. docs/faults.md gives the words. */
#ifndef NH_RESULTS_FAULT_H
#define NH_RESULTS_FAULT_H

#include "base/rank_set.h"
#include "results/devices.h"

#define NH_BELOW_FLOOR "the bus bandwidth peaks at %.4g GB/s, below the %g of --expect-busbw"
#define NH_BELOW_MEAN                                                                              \
    "the bus bandwidth averages %.4g GB/s, below 90%% of the %g of NCCL_TESTS_MIN_BW"

typedef struct {
    char part[16];
    char cause[24];
    char direction[16]; /* "sender", "receiver" or "" */
    nh_rank_set ranks;  /* where the cause is */
    nh_rank_set victim_ranks;
    nh_strings hosts;
    nh_device *gpus;    /* one for each of the ranks, or NULL */
    nh_strings devices; /* that are no GPUs */
    nh_strings groups;  /* on the sides of a boundary: the hosts of each, between commas */
    nh_strings cases;
    bool confirmed; /* by trials */
    nh_text evidence;
    nh_strings victim_hosts;
    nh_strings lines;   /* of logs, that prove it: "FILE:LINE: TEXT" */
    const char *action; /* or NULL for the usual one of its part and cause */
} nh_fault;

typedef struct {
    nh_fault *items;
    size_t count;
} nh_faults;

/* The result lasts until the next is added. */
nh_fault *nh_faults_add(nh_faults *faults, const char *part, const char *cause);
/* Moves the fault to the end of the list, and leaves it empty. */
void nh_faults_take(nh_faults *faults, nh_fault *fault);
void nh_fault_free(nh_fault *fault);
void nh_faults_free(nh_faults *faults);

/* Sorts the hosts as people number them, and adds them to a fault's groups as one. */
void nh_groups_add(nh_strings *groups, nh_strings *hosts);
/* Gives the fault the hosts and GPUs of its ranks. */
void nh_fault_place(nh_fault *fault, const nh_device *devices, int rank_count);
bool nh_fault_is_of(const nh_fault *fault, const char *part);
/* Whether its hosts should take no more jobs. */
bool nh_fault_is_hardware(const nh_fault *fault);
const char *nh_fault_action(const nh_fault *fault);
/* "rank 2 (node0, GPU 2)", or "ranks 2-3 (node1)". */
void nh_text_add_fault_place(nh_text *text, const nh_fault *fault);

#endif
