/* ncclCollConfig_t, the settings of one collective. Headers before NCCL 2.31 lack it. */
#ifndef NH_JOURNAL_COLL_CONFIG_H
#define NH_JOURNAL_COLL_CONFIG_H

/* A copy that outlives the call, for free(); NULL for NULL. Extensions stay the caller's. */
void *nh_coll_config_copy(const void *config);

#endif
