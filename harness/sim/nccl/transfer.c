/* Sends and receives move through a mailbox for each pair of ranks. Those of one kernel all make
 * progress together, in call order for each peer. */
#include "base/memory.h"
#include "sim/nccl/comm.h"

#include <stdlib.h>
#include <string.h>

static size_t total_bytes(const nh_task *task)
{
    return nh_task_is_transfer(task) ? task->shape.count * nh_type_size(task->shape.type) : 0;
}

/* Moves one mailbox-full if it can, and returns how many bytes that was. */
static size_t step(const nh_task *task, size_t done)
{
    nh_segment *segment = &task->comm->segment;
    nh_mailbox *box = nh_mailbox_of(task);
    char *mail = segment->mail + (size_t)(box - segment->mailboxes) * NH_MAILBOX_BYTES;
    size_t total = total_bytes(task);
    size_t length = NH_MIN(total - done, NH_MAILBOX_BYTES);
    if (task->shape.function == NH_TASK_SEND) {
        if (box->held_bytes)
            return 0;
        memcpy(mail, task->send + done, length);
        if (nh_task_is_struck(task, NH_INJECT_DROP))
            memset(mail, 0, length);
        box->message_bytes = total;
        box->held_bytes = length;
    } else {
        if (!box->held_bytes || box->message_bytes != total) /* a different size never completes */
            return 0;
        memcpy(task->recv + done, mail, length);
        box->held_bytes = 0;
    }
    nh_counter_raise(&segment->participants[task->shape.root].doorbell, 0);
    return length;
}

static bool is_next_in_line(const nh_task *tasks, const size_t *done, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (done[i] < total_bytes(&tasks[i]) && tasks[i].shape.root == tasks[index].shape.root &&
            tasks[i].shape.function == tasks[index].shape.function)
            return false;
    return true;
}

bool nh_run_transfers(const nh_task *tasks, size_t count)
{
    ncclComm_t comm = tasks[0].comm;
    nh_counter *doorbell = &comm->segment.participants[comm->rank].doorbell;
    NH_AUTO_FREE size_t *done = nh_calloc(count, sizeof(size_t));
    bool going = true;
    for (bool pending = true; pending && going;) {
        uint32_t rings = *doorbell;
        size_t moved = 0;
        pending = false;
        for (size_t i = 0; i < count; i++) {
            if (done[i] < total_bytes(&tasks[i]) && is_next_in_line(tasks, done, i)) {
                size_t length = step(&tasks[i], done[i]);
                done[i] += length;
                moved += length;
            }
            pending |= done[i] < total_bytes(&tasks[i]);
        }
        if (pending && !moved)
            going = nh_counter_await(doorbell, rings + 1, &comm->aborted);
    }
    return going;
}
