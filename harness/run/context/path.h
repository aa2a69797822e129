/* What a case has read of NCCL's log. */
#ifndef NH_RUN_CONTEXT_PATH_H
#define NH_RUN_CONTEXT_PATH_H

#include "formats/nccl_log.h"
#include "run/context/context.h"

#include <nccl_harness/path.h>

struct nh_path_state {
    nh_path path;
    nh_nccl_log log;
    nh_strings texts; /* that `path` points to */
};

#endif
