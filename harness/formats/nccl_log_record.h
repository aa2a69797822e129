/* Inside the NCCL log reader: one message, and how what it says is kept. */
#ifndef NH_FORMATS_NCCL_LOG_RECORD_H
#define NH_FORMATS_NCCL_LOG_RECORD_H

#include "formats/nccl_log.h"

#include <string.h>

#define NH_LOG_NAME_BYTES 128

typedef struct {
    nh_nccl_log *log;
    int64_t line_number;
    const char *line;
    const char *start;  /* of this record, in the line */
    const char *source; /* of a warning, in the line: "init.cc:120 NCCL WARN ..."; else NULL */
    const char *message;
    size_t host_length; /* at `start`, of a prefix that names a host and no process */
    int device;
    int process;   /* or -1 */
    bool fragment; /* it has no prefix of NCCL's */
    bool torn;     /* another process's output broke it off */
} nh_log_record;

/* Returns NULL if the kind is full. */
nh_log_fact *nh_log_note(const nh_log_record *record, nh_log_kind kind, const char *value,
                         int64_t number);
/* For a kind without values. */
void nh_log_mark(const nh_log_record *record, nh_log_kind kind);
/* The names must be values of the log's facts. */
void nh_log_note_choice(const nh_log_record *record, const char *function, const char *algorithm,
                        const char *protocol, int64_t bytes);

/* These return whether the message was of their sort. */
bool nh_log_read_choice(const nh_log_record *record);
bool nh_log_read_plugin(const nh_log_record *record);

void nh_log_read_message(const nh_log_record *record);
/* A line without NCCL's prefix: the version banner, or the tail of a torn line. Returns whether it
 * was either. */
bool nh_log_read_fragment(const nh_log_record *record);

/* What follows `prefix` at the start of `text`, or NULL. */
static inline const char *nh_log_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static inline nh_log_process *nh_log_process_of(const nh_log_record *record)
{
    return record->process < 0 ? NULL : &record->log->processes[record->process];
}

#endif
