#include "run/protocol.h"

#include "base/memory.h"

#include <string.h>

const char *nh_message_split(const nh_message *message, void *head, size_t size, size_t *tail_size)
{
    size_t taken = NH_MIN(size, message->body.length);
    memset(head, 0, size);
    memcpy(head, nh_text_str(&message->body), taken);
    if (tail_size)
        *tail_size = message->body.length - taken;
    return nh_text_str(&message->body) + taken;
}
