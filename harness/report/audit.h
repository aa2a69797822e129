/* What `audit` prints. */
#ifndef NH_REPORT_AUDIT_H
#define NH_REPORT_AUDIT_H

#include "audit/expectations.h"
#include "audit/findings.h"
#include "results/fault.h"

typedef struct {
    nh_nccl_log log;
    nh_log_findings findings;
    nh_judgements judgements;
    nh_faults faults;
    int exit_code;
} nh_audit;

void nh_audit_to_text(const nh_audit *audit, nh_text *out);
void nh_audit_to_json(const nh_audit *audit, nh_text *out);

/* The name of a kind of evidence in both, or NULL for one that only shows through a state. */
const char *nh_audit_kind_name(nh_log_kind kind);
/* The log's choices by function and size, with neighbours that agree joined. They share the log's
 * strings: free only the array. */
nh_log_choice *nh_audit_choices(const nh_nccl_log *log, size_t *count);

#endif
