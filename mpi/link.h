/* Messages between ranks. Only opening and closing can block; the caller bounds those. */
#ifndef NH_MPI_LINK_H
#define NH_MPI_LINK_H

#include "base/text.h"

typedef struct {
    int rank;
    int rank_count;
    int local_rank; /* among the ranks on this host */
    int local_count;
    char library[96];
} nh_link_info;

/* By anyone; it stays true after MPI is finalized. */
bool nh_link_was_initialised(void);
/* Initialises MPI unless the program has. */
bool nh_link_open(nh_link_info *info, nh_error *error);
/* Copies `head` and `tail` into one message. Those from one rank to another keep their order. */
void nh_link_send(int rank, int type, const void *head, size_t head_size, const void *tail,
                  size_t tail_size);
/* Replaces `body` with the next whole message, if one has come. */
bool nh_link_receive(int *source, int *type, nh_text *body);
/* Whether a message is part way, and needs further calls of nh_link_receive to move on. */
bool nh_link_is_busy(void);
/* Collective. Finalizes MPI if nh_link_open initialised it. */
void nh_link_close(void);
/* Ends every rank, for when one no longer answers. */
_Noreturn void nh_link_abort(int exit_code);

#endif
