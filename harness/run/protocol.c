#include "run/protocol.h"

#include "base/memory.h"

#include <string.h>

#define CALLS_REPLAYED 3

const char *nh_message_split(const nh_message *message, void *head, size_t size, size_t *tail_size)
{
    size_t taken = NH_MIN(size, message->body.length);
    memset(head, 0, size);
    memcpy(head, nh_text_str(&message->body), taken);
    if (tail_size)
        *tail_size = message->body.length - taken;
    return nh_text_str(&message->body) + taken;
}

nh_traffic nh_traffic_of(const nh_call *calls, size_t count)
{
    nh_traffic traffic = {0};
    for (size_t i = count; i-- && traffic.count < CALLS_REPLAYED;) {
        const nh_call *call = &calls[i];
        if (call->function < NH_FN_ALL_REDUCE || call->function > NH_FN_RECV || !call->count ||
            !nh_call_stands(call) || nh_call_failed(call))
            continue;
        int32_t function = nh_call_is_transfer(call) ? NH_FN_SEND : call->function;
        size_t known = 0;
        while (known < traffic.count && (traffic.calls[known].function != function ||
                                         traffic.calls[known].count != call->count))
            known++;
        if (known < traffic.count)
            continue;
        traffic.calls[known].function = function;
        traffic.calls[known].count = call->count;
        traffic.calls[known].type = call->type;
        traffic.calls[known].op = call->op;
        traffic.count++;
    }
    return traffic;
}
