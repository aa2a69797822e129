/* Sorts ranks into the sides of an account. */
#ifndef NH_DIAGNOSE_RANK_GROUPS_H
#define NH_DIAGNOSE_RANK_GROUPS_H

#include "diagnose/finding_report.h"

/* The side lasts until the next is added. */
nh_account_side *nh_sides_add(nh_account *account, nh_role role, const nh_party *first,
                              const nh_call *call);
void nh_sides_join(nh_account_side *side, const nh_party *party);

/* With the ranks that are in the same state at a like call. */
void nh_sides_place(nh_account *account, nh_role role, nh_state state, const nh_party *party,
                    const nh_call *call);
/* By where the party's thread is. */
void nh_sides_place_by_thread(nh_account *account, nh_role role, const nh_party *party);
/* A side for each distinct call of the slot. */
void nh_sides_place_callers(nh_account *account, const nh_slot *slot);
/* Adds the ranks of every side with this role. */
void nh_sides_gather(const nh_account *account, nh_role role, nh_rank_set *ranks);

/* cycle_account.c */
void nh_account_tell_cycle(nh_account *account, const nh_scene *scene, const nh_clue *clue);

#endif
