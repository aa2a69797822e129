/* What PyTorch prints when a job fails, from 1.13 to 2.11. It needs no NCCL_DEBUG. */
#ifndef NH_FORMATS_PYTORCH_LOG_H
#define NH_FORMATS_PYTORCH_LOG_H

#include "formats/log_line.h"

/* What one of the watchdog's lines says of a rank. Numbers are -1, and names "", where it is
 * silent. */
typedef struct {
    int group_rank;
    bool timed_out;
    char group[24]; /* the process group's GUID; "0" is the default group */
    char operation[40];
    int64_t sequence; /* that timed out */
    int64_t elements_in;
    int64_t last_enqueued; /* of a rank that only heard of another's timeout */
} nh_watchdog_line;

bool nh_watchdog_line_read(const char *text, nh_watchdog_line *line);
/* The ranks of "[2, 5] finished collective #811, but didn't join collective #812", in the report of
 * TORCH_NCCL_DESYNC_DEBUG; NULL for other lines. */
const char *nh_desync_ranks(const char *text);
/* Whether this is the last line of a traceback, such as "KeyError: 'x'", and no effect of a peer's
 * failure. */
bool nh_is_own_exception(const char *text);

/* torchrun's summary, which lists failures as "host : node1", "rank : 3 (...)", "exitcode : -9". */
typedef struct {
    nh_log_labels process;
    bool root_cause;
} nh_torchrun_summary;

/* Returns true at a failure's exit code, when `summary` describes that failure. */
bool nh_torchrun_summary_read(nh_torchrun_summary *summary, const char *text);

#endif
