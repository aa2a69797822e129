/* Messages over the socket between a member and its executor. No call blocks unless it says so. */
#ifndef NH_RUN_CHANNEL_H
#define NH_RUN_CHANNEL_H

#include "run/protocol.h"

typedef struct {
    int fd;
    bool closed; /* by the other end */
    nh_text in;
    size_t in_taken;
    nh_text out;
} nh_channel;

void nh_channel_send(nh_channel *channel, nh_message_type type, const void *head, size_t head_size,
                     const void *tail, size_t tail_size);
/* Replaces the message's body. Returns false if none has come yet. */
bool nh_channel_receive(nh_channel *channel, nh_message *message);
/* Sleeps until the socket is ready or the time is up. */
void nh_channel_idle(const nh_channel *channel, double seconds);
/* Blocks until all that was sent has left. */
void nh_channel_flush(nh_channel *channel);
/* Blocks until a message comes. Returns false if the other end closes first. */
bool nh_channel_await(nh_channel *channel, nh_message *message);
void nh_channel_close(nh_channel *channel);

#endif
