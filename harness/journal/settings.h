/* What the command tells the libraries that it preloads, through the environment. */
#ifndef NH_JOURNAL_SETTINGS_H
#define NH_JOURNAL_SETTINGS_H

#define NH_ENV_TRACE "NH_TRACE_DIR" /* where each process that calls NCCL keeps its journal */

/* The files that the command chose, to check against those really loaded. */
#define NH_ENV_EXPECT_NCCL "NH_EXPECT_NCCL"
#define NH_ENV_EXPECT_CUDART "NH_EXPECT_CUDART"

#endif
