/* Replies of NCCL's RAS, as text and as JSON, read line by line from among other output. The JSON
 * is scanned for its keys, since that of 2.28 does not parse when a rank is missing. */
#ifndef NH_FORMATS_RAS_H
#define NH_FORMATS_RAS_H

#include "formats/log_line.h"

typedef enum {
    NH_RAS_MISSING, /* its process is dead, or did not answer */
    NH_RAS_FAILED,  /* it has an error */
    NH_RAS_BEHIND,  /* it launched fewer collectives than most */
    NH_RAS_AHEAD,   /* it launched more than others, so it waits; only the JSON lists all these */
} nh_ras_state;

typedef struct {
    nh_ras_state state;
    int rank; /* or -1 */
    int pid;
    int gpu;
    char host[NH_LOG_HOST_BYTES]; /* an address */
    char detail[128];
} nh_ras_rank;

/* Starts zeroed but for the callback. */
typedef struct {
    void (*see)(void *context, const nh_ras_rank *rank);
    void *context;
    bool replied;
    bool counts_differ;

    nh_ras_rank next;
    bool in_json;
    bool in_section;
    char function[32];
    int64_t most_ranks; /* with one count, which is `usual_count` */
    int64_t usual_count;
    int64_t count;
    struct nh_ras_counts *ranks; /* of the JSON's communicator */
    size_t rank_count;
} nh_ras_reader;

void nh_ras_read_line(nh_ras_reader *reader, const char *text);
/* After a file's last line. Frees what the reader holds. */
void nh_ras_finish(nh_ras_reader *reader);

#endif
