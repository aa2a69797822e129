/* Sorts ranks into the rank groups of a report. */
#ifndef NH_DIAGNOSE_RANK_GROUPS_H
#define NH_DIAGNOSE_RANK_GROUPS_H

#include "diagnose/finding_report.h"

/* The rank group lasts until the next is added. */
nh_rank_group *nh_rank_groups_add(nh_finding_report *report, nh_role role,
                                  const nh_comm_rank *first, const nh_call *call);
void nh_rank_groups_join(nh_rank_group *rank_group, const nh_comm_rank *comm_rank);

/* With the ranks that are in the same state at a like call. */
void nh_rank_groups_place(nh_finding_report *report, nh_role role, nh_state state,
                          const nh_comm_rank *comm_rank, const nh_call *call);
/* By where the rank's thread is. */
void nh_rank_groups_place_by_thread(nh_finding_report *report, nh_role role,
                                    const nh_comm_rank *comm_rank);
/* A rank group for each distinct call of the slot. */
void nh_rank_groups_place_callers(nh_finding_report *report, const nh_slot *slot);
/* Adds the ranks of every rank group with this role. */
void nh_rank_groups_gather(const nh_finding_report *report, nh_role role, nh_rank_set *ranks);

/* cycle_account.c */
void nh_report_cycle(nh_finding_report *report, const nh_journal_set *journals,
                     const nh_journal_finding *finding);

#endif
