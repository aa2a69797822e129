/* What differs between NCCL releases, as one table keyed by version code. */
#ifndef NH_NCCL_RELEASE_H
#define NH_NCCL_RELEASE_H

#include "base/text.h"

#include <nccl_harness/release.h>

#define NH_OLDEST_NCCL 21800

/* "2.28.9". */
void nh_text_add_release(nh_text *text, int version);
/* For a failure: a caveat if the release is newer than the table, and otherwise nothing. */
void nh_text_add_release_caveat(nh_text *text, int version);

#endif
