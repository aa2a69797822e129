/* Finds the first point at which the ranks' calls differ. It names rank groups, and takes none:
 * a minority is not guilty for being one. */
#ifndef NH_JOURNAL_DIVERGENCE_H
#define NH_JOURNAL_DIVERGENCE_H

#include "base/rank_set.h"
#include "journal/slots.h"

typedef struct {
    /* "function", "count", "type", "operator", "root", "order", "communicator" or "absent". */
    const char *field;
    uint64_t sequence;
    /* In order of their lowest rank; the last takes any further ones. For "absent", the ranks that
     * made the call and then those that did not. */
    nh_rank_set rank_groups[NH_MAX_RANK_GROUPS];
    int rank_group_count;
    nh_text text;
    bool crosses_streams; /* such an order was passed over */
} nh_divergence;

/* Takes a history for each rank. Returns false, leaving `found` empty, if they all agree. */
bool nh_divergence_find(const nh_history *histories, int rank_count, nh_divergence *found);
/* The same, but passes over calls on two communicators that ranks order differently on two streams.
 */
bool nh_divergence_find_harmful(const nh_history *histories, int rank_count, nh_divergence *found);
/* NULL unless the field is "absent". */
const nh_rank_set *nh_divergence_absent(const nh_divergence *divergence);
void nh_divergence_free(nh_divergence *divergence);

#endif
