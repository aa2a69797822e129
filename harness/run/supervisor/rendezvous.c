#include "run/supervisor/rendezvous.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ABRIDGED_BYTES 1024

void nh_text_add_abridged(nh_text *text, const char *whole, const char *mark)
{
    size_t length = strnlen(whole, ABRIDGED_BYTES);
    while (length && !strchr(", ", whole[length]))
        length--;
    nh_text_append(text, whole, length);
    nh_text_add(text, whole[length] ? mark : "");
}

void nh_meeting_open(nh_meeting *meeting)
{
    meeting->seats = nh_calloc((size_t)meeting->rank_count, sizeof(nh_meeting_seat));
    memset(meeting->counts, 0, sizeof(meeting->counts));
    meeting->counts[NH_SEAT_RUNNING] = meeting->rank_count;
}

void nh_meeting_close(nh_meeting *meeting)
{
    for (int rank = 0; rank < meeting->rank_count; rank++)
        nh_text_free(&meeting->seats[rank].payload);
    free(meeting->seats);
    meeting->seats = NULL;
}

static void move(nh_meeting *meeting, int rank, nh_seat_state state)
{
    meeting->counts[meeting->seats[rank].state]--;
    meeting->counts[state]++;
    meeting->seats[rank].state = state;
}

void nh_meeting_hear(nh_meeting *meeting, const nh_message *message)
{
    nh_meeting_seat *seat = &meeting->seats[message->source];
    if (message->type != NH_MSG_EXCHANGE) {
        move(meeting, message->source,
             message->type == NH_MSG_DONE ? NH_SEAT_DONE : NH_SEAT_STOPPED);
    } else if (seat->state == NH_SEAT_RUNNING) {
        size_t size;
        const char *payload =
            nh_message_split(message, &seat->exchange, sizeof(seat->exchange), &size);
        nh_text_clear(&seat->payload);
        nh_text_append(&seat->payload, payload, size);
        move(meeting, message->source,
             seat->exchange.kind == NH_EXCHANGE_GUARD ? NH_SEAT_GUARDED : NH_SEAT_EXCHANGING);
    }
}

void nh_meeting_resume(nh_meeting *meeting)
{
    for (int rank = 0; rank < meeting->rank_count; rank++) {
        meeting->reply(rank, NH_MSG_REPLY, NULL, 0, NULL, 0);
        move(meeting, rank, NH_SEAT_RUNNING);
    }
}

static void answer_with_finding(nh_meeting *meeting, nh_seat_state asking)
{
    nh_history *histories = nh_calloc((size_t)meeting->rank_count, sizeof(nh_history));
    for (int rank = 0; rank < meeting->rank_count; rank++) {
        const nh_meeting_seat *seat = &meeting->seats[rank];
        if (seat->state == asking)
            histories[rank] = (nh_history){.calls = (const nh_call *)seat->payload.data,
                                           .count = seat->payload.length / sizeof(nh_call),
                                           .wrapped = seat->exchange.wrapped};
    }
    nh_divergence found;
    nh_finding_reply reply = {0};
    if (nh_divergence_find(histories, meeting->rank_count, &found)) {
        reply = (nh_finding_reply){.sequence = found.sequence, .side_count = found.side_count};
        snprintf(reply.field, sizeof(reply.field), "%s", found.field);
    }
    nh_text abridged = {0};
    nh_text_add_abridged(&abridged, nh_text_str(&found.text), " ...");
    const nh_text *text = &found.text;
    for (int rank = 0; rank < meeting->rank_count; rank++) {
        if (meeting->seats[rank].state != asking)
            continue;
        reply.side = found.side_count - 1;
        while (reply.side >= 0 && !nh_rank_set_has(&found.sides[reply.side], rank))
            reply.side--;
        meeting->reply(rank, NH_MSG_REPLY, &reply, sizeof(reply), text->data, text->length);
        text = &abridged;
        move(meeting, rank, NH_SEAT_RUNNING);
    }
    nh_text_free(&abridged);
    nh_divergence_free(&found);
    free(histories);
}

void nh_meeting_answer_guard(nh_meeting *meeting)
{
    answer_with_finding(meeting, NH_SEAT_GUARDED);
}

static bool all_ask_the_same(const nh_meeting *meeting)
{
    const nh_exchange *first = &meeting->seats[0].exchange;
    for (int rank = 0; rank < meeting->rank_count; rank++) {
        const nh_meeting_seat *seat = &meeting->seats[rank];
        if (seat->state != NH_SEAT_EXCHANGING || seat->exchange.kind != first->kind ||
            seat->exchange.size != first->size || seat->exchange.root != first->root)
            return false;
    }
    return true;
}

static void keep_minimum(nh_text *values)
{
    int64_t least = INT64_MAX;
    for (size_t at = 0; at + sizeof(least) <= values->length; at += sizeof(least)) {
        int64_t value;
        memcpy(&value, values->data + at, sizeof(value));
        least = NH_MIN(least, value);
    }
    nh_text_clear(values);
    nh_text_append(values, &least, sizeof(least));
}

bool nh_meeting_answer(nh_meeting *meeting)
{
    if (meeting->counts[NH_SEAT_GUARDED]) {
        nh_meeting_answer_guard(meeting);
        return true;
    }
    if (!all_ask_the_same(meeting))
        return false;
    nh_exchange_kind kind = meeting->seats[0].exchange.kind;
    if (kind == NH_EXCHANGE_DIAGNOSE) {
        answer_with_finding(meeting, NH_SEAT_EXCHANGING);
        return true;
    }
    /* The others differ only in who brings a payload, and who gets which part. */
    nh_text all = {0};
    for (int rank = 0; rank < meeting->rank_count; rank++)
        nh_text_append(&all, meeting->seats[rank].payload.data,
                       meeting->seats[rank].payload.length);
    if (kind == NH_EXCHANGE_MINIMUM || kind == NH_EXCHANGE_CHECKPOINT)
        keep_minimum(&all);
    meeting->checkpoint |= kind == NH_EXCHANGE_CHECKPOINT;
    for (int rank = 0; rank < meeting->rank_count; rank++) {
        size_t part = meeting->seats[rank].exchange.size;
        if (kind == NH_EXCHANGE_SCATTER)
            meeting->reply(rank, NH_MSG_REPLY, NULL, 0, nh_text_str(&all) + part * (size_t)rank,
                           part);
        else
            meeting->reply(rank, NH_MSG_REPLY, NULL, 0, all.data,
                           kind == NH_EXCHANGE_GATHER && rank ? 0 : all.length);
        move(meeting, rank, NH_SEAT_RUNNING);
    }
    nh_text_free(&all);
    return true;
}
