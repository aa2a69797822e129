/* Where each rank stands in a case, and the answers to their exchanges. No I/O and no clock.
 * Every step costs the lead a constant amount for each rank. */
#ifndef NH_RUN_SUPERVISOR_RENDEZVOUS_H
#define NH_RUN_SUPERVISOR_RENDEZVOUS_H

#include "run/protocol.h"

typedef enum {
    NH_PARTICIPANT_RUNNING,
    NH_PARTICIPANT_EXCHANGING,
    NH_PARTICIPANT_GUARDED, /* an exchange that does not wait for ranks that are parked elsewhere */
    NH_PARTICIPANT_STOPPED,
    NH_PARTICIPANT_DONE,
    NH_PARTICIPANT_STATE_COUNT,
} nh_participant_state;

typedef struct {
    nh_participant_state state;
    nh_exchange exchange;
    nh_text payload;
} nh_participant;

typedef struct {
    int rank_count;
    const int *job_ranks; /* of the participants, to whom replies go; NULL if they are all ranks */
    nh_participant *participants;
    int counts[NH_PARTICIPANT_STATE_COUNT];
    bool checkpoint; /* set when one is answered */
    void (*reply)(int rank, int type, const void *head, size_t head_size, const void *tail,
                  size_t tail_size);
} nh_rendezvous;

/* A text that lists ranks can be as long as they are many. So one rank gets it whole, and the
 * others this: about a kilobyte, which ends after a whole rank or word, and then `mark` if cut. */
void nh_text_add_abridged(nh_text *text, const char *whole, const char *mark);

/* Set rank_count and reply first. */
void nh_rendezvous_open(nh_rendezvous *rendezvous);
void nh_rendezvous_close(nh_rendezvous *rendezvous);
/* Takes in EXCHANGE, STOPPED or DONE. */
void nh_rendezvous_hear(nh_rendezvous *rendezvous, const nh_message *message);
/* Lets ranks that have all stopped go on. */
void nh_rendezvous_resume(nh_rendezvous *rendezvous);
/* Judges the calls of the ranks that are at the guard; the others are absent. */
void nh_rendezvous_answer_guard(nh_rendezvous *rendezvous);
/* For when no rank is running. Returns false if they wait for different things, and so for ever. */
bool nh_rendezvous_answer(nh_rendezvous *rendezvous);

#endif
