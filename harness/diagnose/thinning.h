/* Keeps the journals of a large job in bounded memory. A first reading of all compares their calls
 * by hashes. The second keeps each journal's newest calls, and the older ones that a finding needs.
 */
#ifndef NH_DIAGNOSE_THINNING_H
#define NH_DIAGNOSE_THINNING_H

#include "diagnose/journal_file.h"

/* The newest calls of all journals together. Tests lower it. */
extern size_t nh_thinning_most_calls;

typedef struct {
    size_t newest; /* how many to keep of each journal */
    uint64_t *slots;
    size_t slot_capacity;
    size_t slot_count;
    struct nh_channel *channels; /* of one journal */
} nh_thinning;

void nh_thinning_survey(nh_thinning *thinning, const nh_journal_file *file);
/* Says whether it dropped a call. */
bool nh_thinning_apply(nh_thinning *thinning, nh_journal_file *file);
void nh_thinning_free(nh_thinning *thinning);

#endif
