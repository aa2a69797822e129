#include "run/channel.h"

#include "base/clock.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    int64_t type;
    size_t size;
} frame;

static void drop_front(nh_text *bytes, size_t size)
{
    bytes->length -= size;
    memmove(bytes->data, bytes->data + size, bytes->length);
}

static void write_some(nh_channel *channel)
{
    if (!channel->out.length)
        return;
    ssize_t sent =
        send(channel->fd, channel->out.data, channel->out.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0)
        drop_front(&channel->out, (size_t)sent);
    else if (errno != EAGAIN && errno != EINTR)
        channel->out.length = 0; /* nobody is there; reading will show it */
}

static bool read_some(nh_channel *channel)
{
    char block[16384];
    ssize_t size = recv(channel->fd, block, sizeof(block), MSG_DONTWAIT);
    if (size <= 0) {
        channel->closed = size == 0 || (errno != EAGAIN && errno != EINTR);
        return false;
    }
    if (channel->in_taken)
        drop_front(&channel->in, channel->in_taken);
    channel->in_taken = 0;
    nh_text_append(&channel->in, block, (size_t)size);
    return true;
}

void nh_channel_send(nh_channel *channel, nh_message_type type, const void *head, size_t head_size,
                     const void *tail, size_t tail_size)
{
    nh_text_append(&channel->out, &(frame){.type = type, .size = head_size + tail_size},
                   sizeof(frame));
    nh_text_append(&channel->out, head, head_size);
    nh_text_append(&channel->out, tail, tail_size);
    write_some(channel);
}

static bool take_frame(nh_channel *channel, nh_message *message)
{
    size_t available = channel->in.length - channel->in_taken;
    frame f;
    if (available < sizeof(f))
        return false;
    const char *start = channel->in.data + channel->in_taken;
    memcpy(&f, start, sizeof(f));
    if (available - sizeof(f) < f.size)
        return false;
    message->type = (int)f.type;
    nh_text_clear(&message->body);
    nh_text_append(&message->body, start + sizeof(f), f.size);
    channel->in_taken += sizeof(f) + f.size;
    return true;
}

bool nh_channel_receive(nh_channel *channel, nh_message *message)
{
    write_some(channel);
    while (!take_frame(channel, message))
        if (!read_some(channel))
            return false;
    return true;
}

static void poll_for(const nh_channel *channel, short events, double seconds)
{
    struct pollfd watched = {.fd = channel->closed ? -1 : channel->fd, .events = events};
    struct timespec limit = nh_timespec(seconds);
    ppoll(&watched, 1, &limit, NULL);
}

void nh_channel_idle(const nh_channel *channel, double seconds)
{
    poll_for(channel, channel->out.length ? POLLIN | POLLOUT : POLLIN, seconds);
}

void nh_channel_flush(nh_channel *channel)
{
    while (channel->out.length) {
        poll_for(channel, POLLOUT, 1);
        write_some(channel);
    }
}

bool nh_channel_await(nh_channel *channel, nh_message *message)
{
    while (!nh_channel_receive(channel, message)) {
        if (channel->closed)
            return false;
        nh_channel_idle(channel, 60);
    }
    return true;
}

void nh_channel_close(nh_channel *channel)
{
    close(channel->fd);
    nh_text_free(&channel->in);
    nh_text_free(&channel->out);
    *channel = (nh_channel){.fd = -1, .closed = true};
}
