/* Where each rank stands in a case, and the answers to their exchanges. No I/O and no clock.
 * Every step costs the lead a constant amount for each rank. */
#ifndef NH_RUN_SUPERVISOR_RENDEZVOUS_H
#define NH_RUN_SUPERVISOR_RENDEZVOUS_H

#include "run/protocol.h"

typedef enum {
    NH_SEAT_RUNNING,
    NH_SEAT_EXCHANGING,
    NH_SEAT_GUARDED, /* an exchange that does not wait for ranks that are parked elsewhere */
    NH_SEAT_STOPPED,
    NH_SEAT_DONE,
    NH_SEAT_STATE_COUNT,
} nh_seat_state;

typedef struct {
    nh_seat_state state;
    nh_exchange exchange;
    nh_text payload;
} nh_meeting_seat;

typedef struct {
    int rank_count;
    nh_meeting_seat *seats;
    int counts[NH_SEAT_STATE_COUNT];
    bool checkpoint; /* set when one is answered */
    void (*reply)(int rank, int type, const void *head, size_t head_size, const void *tail,
                  size_t tail_size);
} nh_meeting;

/* A text that lists ranks can be as long as they are many. So one rank gets it whole, and the
 * others this: about a kilobyte, which ends after a whole rank or word, and then `mark` if cut. */
void nh_text_add_abridged(nh_text *text, const char *whole, const char *mark);

/* Set rank_count and reply first. */
void nh_meeting_open(nh_meeting *meeting);
void nh_meeting_close(nh_meeting *meeting);
/* Takes in EXCHANGE, STOPPED or DONE. */
void nh_meeting_hear(nh_meeting *meeting, const nh_message *message);
/* Lets ranks that have all stopped go on. */
void nh_meeting_resume(nh_meeting *meeting);
/* Judges the calls of the ranks that are at the guard; the others are absent. */
void nh_meeting_answer_guard(nh_meeting *meeting);
/* For when no rank is running. Returns false if they wait for different things, and so for ever. */
bool nh_meeting_answer(nh_meeting *meeting);

#endif
