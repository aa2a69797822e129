/* The lead's orders to the members, and its waits for their answers. */
#include "run/supervisor/lead.h"

#include "base/clock.h"
#include "base/memory.h"
#include "report/terminal.h"
#include "run/supervisor/rendezvous.h"

#include <string.h>

/* Longer than a member can spend on ending a worker. */
#define ACK_WAIT_S 30.0
/* mpirun follows SIGTERM with SIGKILL a second later, and the report must be out by then. */
#define WAIT_AFTER_SIGNAL_S 0.4
#define BAR_INTERVAL_S 0.25

void nh_lead_tell_all(const nh_lead *lead, nh_message_type type, const void *head, size_t head_size,
                      const void *tail, size_t tail_size)
{
    for (int rank = 0; rank < lead->rank_count; rank++)
        if (!nh_rank_set_has(&lead->lost, rank))
            nh_link_send(rank, (int)type, head, head_size, tail, tail_size);
}

bool nh_lead_await(nh_lead *lead, double deadline_s)
{
    nh_message *message = &lead->message;
    for (double now_s; (now_s = nh_now_s()) < deadline_s;) {
        if (lead->case_name && now_s - lead->bar_drawn_s > BAR_INTERVAL_S) {
            nh_progress_draw(lead->position, lead->job->case_count, lead->case_name,
                             now_s - lead->case_started_s);
            lead->bar_drawn_s = now_s;
        }
        if (!nh_member_step(lead->member, message))
            continue;
        nh_row row;
        if (message->type == NH_MSG_SIGNALLED)
            nh_message_split(message, &lead->signal_number, sizeof(int), NULL);
        if (message->type == NH_MSG_WARNING) {
            if (lead->case_name)
                nh_progress_clear();
            nh_run_writer_add_warning(&lead->run_writer, nh_text_str(&message->body));
        }
        if (message->type != NH_MSG_ROW)
            return true;
        if (nh_row_unpack(&lead->job->tables, message->body.data, message->body.length, &row))
            nh_run_writer_add_row(&lead->run_writer, &row);
    }
    return false;
}

void nh_lead_collect(nh_lead *lead, nh_message_type type, double wait_s,
                     void (*take)(nh_lead *lead, void *context), void *context)
{
    NH_AUTO(nh_rank_set) answered = {0};
    nh_rank_set_add_all(&answered, &lead->lost);
    double deadline_s = nh_now_s() + wait_s;
    while (answered.count < lead->rank_count) {
        if (lead->signal_number)
            deadline_s = NH_MIN(deadline_s, nh_now_s() + WAIT_AFTER_SIGNAL_S);
        if (!nh_lead_await(lead, deadline_s))
            break;
        if (lead->message.type == (int)type && nh_rank_set_add(&answered, lead->message.source))
            take(lead, context);
    }
    nh_rank_set_add_missing(&lead->lost, &answered, lead->rank_count);
}

static void take_ack(nh_lead *lead, void *problems)
{
    nh_ack ack;
    const char *problem = nh_message_split(&lead->message, &ack, sizeof(ack), NULL);
    lead->can_go_on &= ack.can_go_on != 0;
    lead->has_crashed_rank |= ack.crashed != 0;
    if (*problem)
        nh_strings_printf(problems, "rank %d: %s", lead->message.source, problem);
}

void nh_lead_collect_acks(nh_lead *lead, nh_strings *problems)
{
    nh_lead_collect(lead, NH_MSG_ACK, ACK_WAIT_S, take_ack, problems);
}

/* Of the ranks' rows for one outcome the lowest rank's is reported, so that one is whole. */
static void announce_end(const nh_lead *lead, nh_ending ending, const char *culprits,
                         const char *detail)
{
    NH_AUTO(nh_text) whole = {0};
    NH_AUTO(nh_text) abridged = {0};
    nh_text_append(&whole, culprits, strlen(culprits) + 1);
    nh_text_add(&whole, detail);
    nh_text_add_abridged(&abridged, culprits, "");
    nh_text_append(&abridged, "", 1);
    nh_text_add_abridged(&abridged, detail, " ...");
    const nh_text *tail = &whole;
    for (int rank = 0; rank < lead->rank_count; rank++) {
        if (nh_rank_set_has(&lead->lost, rank))
            continue;
        nh_link_send(rank, NH_MSG_END, &ending, sizeof(ending), tail->data, tail->length);
        tail = &abridged;
    }
}

void nh_lead_end_case(nh_lead *lead, size_t index, nh_outcome outcome, const nh_rank_set *culprits,
                      const char *detail)
{
    NH_AUTO(nh_text) ranges = {0};
    if (culprits)
        nh_text_add_ranges(&ranges, culprits);
    if (!ranges.length && (outcome == NH_OUTCOME_FAIL || outcome == NH_OUTCOME_CRASH))
        nh_text_add(&ranges, NH_NO_CULPRIT);
    announce_end(lead, (nh_ending){.case_index = index, .outcome = outcome}, nh_text_str(&ranges),
                 detail);

    NH_AUTO(nh_strings) problems = {0};
    nh_lead_collect_acks(lead, &problems);
    for (size_t i = 0; i < problems.count; i++)
        nh_run_writer_add_problem(&lead->run_writer, problems.items[i]);
}
