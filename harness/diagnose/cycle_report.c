#include "diagnose/rank_groups.h"

#include "base/memory.h"

#include <stdlib.h>

static int by_owner(const void *owner, const void *record)
{
    return NH_COMPARE(*(const int *)owner, ((const nh_call_record *)record)->owner);
}

/* The call in a slot that the party's process made on the party's device, or NULL. */
static const nh_call *call_beside(const nh_scene *scene, const nh_slot *slot, const nh_party *party)
{
    const nh_communicator *comm = nh_scene_comm(scene, slot->records->call->comm);
    int owner = (int)(party->file - scene->files);
    const nh_call_record *r = bsearch(&owner, slot->records, slot->count, sizeof(*r), by_owner);
    while (r && r > slot->records && r[-1].owner == owner)
        r--;
    for (; r && r < slot->records + slot->count && r->owner == owner; r++) {
        const nh_party *other = nh_party_at(comm, r->call->comm_rank);
        int device = party->facts->device;
        if (other && (device < 0 || other->facts->device < 0 || other->facts->device == device))
            return r->call;
    }
    return NULL;
}

static bool takes_part(const nh_party *party, const nh_call *call)
{
    return !nh_call_is_transfer(call) || party->rank == call->root ||
           party->rank == call->comm_rank;
}

/* A side holds all the ranks that put the next step's call before this step's. */
static void tell_step(nh_account *account, const nh_scene *scene, const nh_cycle_step *step,
                      const nh_slot *next)
{
    const nh_call_record *example = step->slot->records;
    const nh_communicator *comm = nh_scene_comm(scene, example->call->comm);
    nh_account_side *side = NULL;
    for (const nh_party *p = comm->parties; p < comm->parties + comm->party_count; p++) {
        const nh_call *before = takes_part(p, example->call) ? call_beside(scene, next, p) : NULL;
        const nh_call *own = before ? call_beside(scene, step->slot, p) : NULL;
        if (!before || (step->by_absence ? own != NULL : !own || own->stamp < before->stamp))
            continue;
        if (!side) {
            side = nh_sides_add(account, own ? NH_ROLE_QUEUED : NH_ROLE_LATE, p,
                                own ? own : example->call);
            side->call_file = own ? p->file : &scene->files[example->owner];
            side->before = before;
        }
        nh_sides_join(side, p);
    }
}

void nh_account_tell_cycle(nh_account *account, const nh_scene *scene, const nh_clue *clue)
{
    bool across = false;
    for (size_t i = 0; i < clue->step_count; i++) {
        across |= clue->steps[i].slot->records->call->comm != clue->comm->identity;
        if (i < NH_MAX_SIDES)
            tell_step(account, scene, &clue->steps[i],
                      clue->steps[(i + 1) % clue->step_count].slot);
    }
    nh_text_printf(&account->text, "order cycle%s: each of %zu calls waits for the next",
                   across ? " across communicators" : "", clue->step_count);
    if (clue->step_count > NH_MAX_SIDES)
        nh_text_printf(&account->text, "; the first %d follow", NH_MAX_SIDES);
}
