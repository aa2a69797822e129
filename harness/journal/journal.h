/* Control of the preloaded library that stands between the program and NCCL. */
#ifndef NH_JOURNAL_JOURNAL_H
#define NH_JOURNAL_JOURNAL_H

#include "journal/ring.h"

#pragma GCC visibility push(default)

/* Calls go to `ring` from now on; NULL stops that. */
void nh_journal_attach(nh_ring *ring);

/* Decides whether NCCL may see a call, or a whole group's calls. */
typedef bool nh_guard_fn(void *context, const nh_call *calls, size_t count);
/* Guards this thread's collectives, sends and receives; NULL stops that. A refused call or group
 * returns ncclInvalidUsage. */
void nh_journal_guard(nh_guard_fn *guard, void *context);

/* Calls `announce` once, just before NCCL gets this thread's next collective, send or receive. */
void nh_journal_announce(void (*announce)(void *context, void *stream), void *context);

/* How many groups this thread has open. */
int nh_journal_group_depth(void);
/* The file that the calls are passed on to, or NULL if no NCCL is loaded. */
const char *nh_journal_nccl_path(void);
/* The function that calls of `name` are passed on to, or NULL. If no NCCL is in sight yet, they go
 * from now on to `library`, a handle from dlopen, unless that is NULL. */
void *nh_journal_next(const char *name, void *library);

#pragma GCC visibility pop

#endif
