/* The journal of a process under `exec --trace`. */
#ifndef NH_JOURNAL_TRACE_H
#define NH_JOURNAL_TRACE_H

#include "journal/ring.h"

/* Made at the first call, so that shells and launchers leave none. NULL if the process is not
 * traced, or the file cannot be made. */
nh_ring *nh_trace_ring(void);
/* In the child of a fork, which gets a journal of its own. */
void nh_trace_forget(void);

#endif
