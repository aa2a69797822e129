#include "diagnose/rank_groups.h"

#include "base/memory.h"

#include <stdlib.h>

static int by_owner(const void *owner, const void *record)
{
    return NH_COMPARE(*(const int *)owner, ((const nh_call_record *)record)->owner);
}

/* The call in a slot that the rank's process made on the rank's device, or NULL. */
static const nh_call *call_beside(const nh_journal_set *journals, const nh_slot *slot,
                                  const nh_comm_rank *comm_rank)
{
    const nh_communicator *comm = nh_journal_set_comm(journals, slot->records->call->comm);
    int owner = (int)(comm_rank->file - journals->files);
    const nh_call_record *r = bsearch(&owner, slot->records, slot->count, sizeof(*r), by_owner);
    while (r && r > slot->records && r[-1].owner == owner)
        r--;
    for (; r && r < slot->records + slot->count && r->owner == owner; r++) {
        const nh_comm_rank *other = nh_comm_rank_at(comm, r->call->comm_rank);
        int device = comm_rank->facts->device;
        if (other && (device < 0 || other->facts->device < 0 || other->facts->device == device))
            return r->call;
    }
    return NULL;
}

static bool takes_part(const nh_comm_rank *comm_rank, const nh_call *call)
{
    return !nh_call_is_transfer(call) || comm_rank->rank == call->root ||
           comm_rank->rank == call->comm_rank;
}

/* A rank group holds all the ranks that put the next step's call before this step's. */
static void tell_step(nh_finding_report *report, const nh_journal_set *journals,
                      const nh_cycle_step *step, const nh_slot *next)
{
    const nh_call_record *example = step->slot->records;
    const nh_communicator *comm = nh_journal_set_comm(journals, example->call->comm);
    nh_rank_group *rank_group = NULL;
    for (const nh_comm_rank *p = comm->comm_ranks; p < comm->comm_ranks + comm->comm_rank_count;
         p++) {
        const nh_call *before =
            takes_part(p, example->call) ? call_beside(journals, next, p) : NULL;
        const nh_call *own = before ? call_beside(journals, step->slot, p) : NULL;
        if (!before || (step->by_absence ? own != NULL : !own || own->stamp < before->stamp))
            continue;
        if (!rank_group) {
            rank_group = nh_rank_groups_add(report, own ? NH_ROLE_QUEUED : NH_ROLE_LATE, p,
                                            own ? own : example->call);
            rank_group->call_file = own ? p->file : &journals->files[example->owner];
            rank_group->before = before;
        }
        nh_rank_groups_join(rank_group, p);
    }
}

void nh_report_cycle(nh_finding_report *report, const nh_journal_set *journals,
                     const nh_journal_finding *finding)
{
    bool across = false;
    for (size_t i = 0; i < finding->step_count; i++) {
        across |= finding->steps[i].slot->records->call->comm != finding->comm->identity;
        if (i < NH_MAX_RANK_GROUPS)
            tell_step(report, journals, &finding->steps[i],
                      finding->steps[(i + 1) % finding->step_count].slot);
    }
    nh_text_printf(&report->text, "order cycle%s: each of %zu calls waits for the next",
                   across ? " across communicators" : "", finding->step_count);
    if (finding->step_count > NH_MAX_RANK_GROUPS)
        nh_text_printf(&report->text, "; the first %d follow", NH_MAX_RANK_GROUPS);
}
