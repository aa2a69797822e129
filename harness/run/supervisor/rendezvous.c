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

void nh_rendezvous_open(nh_rendezvous *rendezvous)
{
    rendezvous->participants = nh_calloc((size_t)rendezvous->rank_count, sizeof(nh_participant));
    memset(rendezvous->counts, 0, sizeof(rendezvous->counts));
    rendezvous->counts[NH_PARTICIPANT_RUNNING] = rendezvous->rank_count;
}

void nh_rendezvous_close(nh_rendezvous *rendezvous)
{
    for (int rank = 0; rank < rendezvous->rank_count; rank++)
        nh_text_free(&rendezvous->participants[rank].payload);
    free(rendezvous->participants);
    rendezvous->participants = NULL;
}

static void move(nh_rendezvous *rendezvous, int rank, nh_participant_state state)
{
    rendezvous->counts[rendezvous->participants[rank].state]--;
    rendezvous->counts[state]++;
    rendezvous->participants[rank].state = state;
}

void nh_rendezvous_hear(nh_rendezvous *rendezvous, const nh_message *message)
{
    nh_participant *participant = &rendezvous->participants[message->source];
    if (message->type != NH_MSG_EXCHANGE) {
        move(rendezvous, message->source,
             message->type == NH_MSG_DONE ? NH_PARTICIPANT_DONE : NH_PARTICIPANT_STOPPED);
    } else if (participant->state == NH_PARTICIPANT_RUNNING) {
        size_t size;
        const char *payload =
            nh_message_split(message, &participant->exchange, sizeof(participant->exchange), &size);
        nh_text_clear(&participant->payload);
        nh_text_append(&participant->payload, payload, size);
        move(rendezvous, message->source,
             participant->exchange.kind == NH_EXCHANGE_GUARD ? NH_PARTICIPANT_GUARDED
                                                             : NH_PARTICIPANT_EXCHANGING);
    }
}

static void send_reply(const nh_rendezvous *rendezvous, int rank, const void *head,
                       size_t head_size, const void *tail, size_t tail_size)
{
    rendezvous->reply(rendezvous->job_ranks ? rendezvous->job_ranks[rank] : rank, NH_MSG_REPLY,
                      head, head_size, tail, tail_size);
}

void nh_rendezvous_resume(nh_rendezvous *rendezvous)
{
    for (int rank = 0; rank < rendezvous->rank_count; rank++) {
        send_reply(rendezvous, rank, NULL, 0, NULL, 0);
        move(rendezvous, rank, NH_PARTICIPANT_RUNNING);
    }
}

static void answer_with_finding(nh_rendezvous *rendezvous, nh_participant_state asking)
{
    NH_AUTO_FREE nh_history *histories =
        nh_calloc((size_t)rendezvous->rank_count, sizeof(nh_history));
    for (int rank = 0; rank < rendezvous->rank_count; rank++) {
        const nh_participant *participant = &rendezvous->participants[rank];
        if (participant->state == asking)
            histories[rank] = (nh_history){.calls = (const nh_call *)participant->payload.data,
                                           .count = participant->payload.length / sizeof(nh_call),
                                           .wrapped = participant->exchange.wrapped};
    }
    NH_AUTO(nh_divergence) found = {0};
    nh_finding_reply reply = {0};
    if (nh_divergence_find(histories, rendezvous->rank_count, &found)) {
        reply =
            (nh_finding_reply){.sequence = found.sequence, .side_count = found.rank_group_count};
        snprintf(reply.field, sizeof(reply.field), "%s", found.field);
    }
    NH_AUTO(nh_text) abridged = {0};
    nh_text_add_abridged(&abridged, nh_text_str(&found.text), " ...");
    const nh_text *text = &found.text;
    for (int rank = 0; rank < rendezvous->rank_count; rank++) {
        if (rendezvous->participants[rank].state != asking)
            continue;
        reply.side = found.rank_group_count - 1;
        while (reply.side >= 0 && !nh_rank_set_has(&found.rank_groups[reply.side], rank))
            reply.side--;
        send_reply(rendezvous, rank, &reply, sizeof(reply), text->data, text->length);
        text = &abridged;
        move(rendezvous, rank, NH_PARTICIPANT_RUNNING);
    }
}

void nh_rendezvous_answer_guard(nh_rendezvous *rendezvous)
{
    answer_with_finding(rendezvous, NH_PARTICIPANT_GUARDED);
}

static bool all_ask_the_same(const nh_rendezvous *rendezvous)
{
    const nh_exchange *first = &rendezvous->participants[0].exchange;
    for (int rank = 0; rank < rendezvous->rank_count; rank++) {
        const nh_participant *participant = &rendezvous->participants[rank];
        if (participant->state != NH_PARTICIPANT_EXCHANGING ||
            participant->exchange.kind != first->kind ||
            participant->exchange.size != first->size || participant->exchange.root != first->root)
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

bool nh_rendezvous_answer(nh_rendezvous *rendezvous)
{
    if (rendezvous->counts[NH_PARTICIPANT_GUARDED]) {
        nh_rendezvous_answer_guard(rendezvous);
        return true;
    }
    if (!all_ask_the_same(rendezvous))
        return false;
    nh_exchange_kind kind = rendezvous->participants[0].exchange.kind;
    if (kind == NH_EXCHANGE_DIAGNOSE) {
        answer_with_finding(rendezvous, NH_PARTICIPANT_EXCHANGING);
        return true;
    }
    /* The others differ only in who brings a payload, and who gets which part. */
    NH_AUTO(nh_text) all = {0};
    for (int rank = 0; rank < rendezvous->rank_count; rank++)
        nh_text_append(&all, rendezvous->participants[rank].payload.data,
                       rendezvous->participants[rank].payload.length);
    if (kind == NH_EXCHANGE_MINIMUM || kind == NH_EXCHANGE_CHECKPOINT)
        keep_minimum(&all);
    rendezvous->checkpoint |= kind == NH_EXCHANGE_CHECKPOINT;
    for (int rank = 0; rank < rendezvous->rank_count; rank++) {
        size_t part = rendezvous->participants[rank].exchange.size;
        if (kind == NH_EXCHANGE_SCATTER)
            send_reply(rendezvous, rank, NULL, 0, nh_text_str(&all) + part * (size_t)rank, part);
        else
            send_reply(rendezvous, rank, NULL, 0, all.data,
                       kind == NH_EXCHANGE_GATHER && rank ? 0 : all.length);
        move(rendezvous, rank, NH_PARTICIPANT_RUNNING);
    }
    return true;
}
