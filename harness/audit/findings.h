/* What in a log deserves a look, whatever the user expected of it. */
#ifndef NH_AUDIT_FINDINGS_H
#define NH_AUDIT_FINDINGS_H

#include "formats/nccl_log.h"

typedef struct {
    const char *id; /* "sockets-between-nodes": stable, for programs */
    nh_text message;
    nh_rank_set processes;     /* whom it concerns, if not the whole job */
    const nh_log_proof *proof; /* in the log, or NULL */
} nh_log_finding;

typedef struct {
    nh_log_finding *items;
    size_t count;
} nh_log_findings;

void nh_log_findings_collect(nh_log_findings *findings, const nh_nccl_log *log);
void nh_log_findings_free(nh_log_findings *findings);

/* The part of that which compares the processes with one another. */
void nh_log_findings_add_differences(nh_log_findings *findings, const nh_nccl_log *log);

#endif
