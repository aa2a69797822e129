/* The manifest's rank.N lines. */
#ifndef NH_RESULTS_RANK_FACTS_H
#define NH_RESULTS_RANK_FACTS_H

#include "table/manifest.h"

#include <stdint.h>

/* Empty or 0 where the manifest does not say. */
typedef struct {
    char host[80];
    char pci[24];
    char gpu[112];
    int64_t pid;
    int64_t device;
} nh_rank_facts;

/* One for each rank, for the caller to free. */
nh_rank_facts *nh_rank_facts_read(const nh_manifest *manifest, int64_t rank_count);

#endif
