#include "base/memory.h"
#include "diagnose/site.h"
#include "report/diagnosis.h"

#include <inttypes.h>

typedef struct {
    nh_text *out;
    nh_site *sites;
} page;

static void add_call(nh_text *out, const nh_call *call, uint64_t own_comm)
{
    nh_text_add_call(out, call);
    if (call->function == NH_FN_INIT || call->function == NH_FN_INIT_ALL)
        nh_text_printf(out, "(%d ranks)", call->comm_size);
    if (call->comm && call->comm != own_comm)
        nh_text_printf(out, " on communicator " NH_COMM_FORMAT, NH_COMM_NAME(call->comm));
    if (call->state == NH_CALL_DROPPED)
        nh_text_add(out, ", which NCCL refused");
    else if (nh_call_failed(call))
        nh_text_printf(out, ", which failed with code %d", call->result);
}

static void add_site(page *p, const char *label, const nh_journal_file *file, const nh_call *call)
{
    const nh_site *site = nh_site_find(&p->sites, file, call);
    nh_text_printf(p->out, "        %s ", label);
    const char *parts[] = {site->function, site->source};
    for (size_t i = 0; i < NH_COUNT(parts); i++) {
        if (parts[i]) {
            nh_text_add_clean(p->out, parts[i]);
            nh_text_add(p->out, ", ");
        }
    }
    nh_text_add_clean(p->out, site->module ? site->module : "(no module)");
    nh_text_printf(p->out, "+0x%" PRIx64 "%s\n", site->offset,
                   site->stale ? " (missing here, or changed since)" : "");
}

static void add_state(nh_text *out, const nh_account_side *side)
{
    static const char *const phrases[] = {
        [NH_STATE_OUTSIDE] = "outside NCCL, after ",
        [NH_STATE_WAITING] = "may be waiting for others, after ",
        [NH_STATE_INSIDE] = "never returned from ",
        [NH_STATE_STOPPED] = "stopped by a signal or a debugger, after ",
    };
    if (side->ended)
        nh_text_add(out, side->file->writer.stage == NH_WRITER_TRACED ? "killed or crashed; "
                                                                      : "ended; ");
    if (side->state == NH_STATE_EXITED)
        nh_text_printf(out, "exited with status %d, after ", side->file->writer.exit_status);
    else
        nh_text_add(out, phrases[side->state]);
}

static void add_deed(nh_text *out, const nh_account_side *side, uint64_t own_comm)
{
    if (!side->call) {
        nh_text_add(out, side->role == NH_ROLE_AHEAD ? "went on" : "no call");
        return;
    }
    if (side->state)
        add_state(out, side);
    else if (side->role == NH_ROLE_AHEAD)
        nh_text_printf(out, "went on to number %" PRIu64 ", ", side->call->sequence);
    else
        nh_text_add(out, side->role == NH_ROLE_LATE ? "never arrived at " : "called ");
    add_call(out, side->call, side->before ? 0 : own_comm);
    if (side->before) {
        nh_text_add(out, side->role == NH_ROLE_LATE ? ", held up by " : " after ");
        add_call(out, side->before, 0);
    }
    if (side->mixed)
        nh_text_add(out, ", among other calls");
}

static bool is_same_set(const nh_rank_set *a, const nh_rank_set *b)
{
    NH_EACH_RANK (rank, a)
        if (!nh_rank_set_has(b, rank))
            return false;
    return true;
}

static void add_side(page *p, const nh_account_side *side, uint64_t own_comm)
{
    nh_text_add(p->out, "    ");
    nh_text_add_ranks(p->out, &side->ranks);
    if (!is_same_set(&side->job_ranks, &side->ranks)) {
        nh_text_add(p->out, " (job ");
        nh_text_add_ranks(p->out, &side->job_ranks);
        nh_text_add(p->out, ")");
    }
    nh_text_add(p->out, ": ");
    add_deed(p->out, side, own_comm);
    nh_text_add(p->out, "\n");
    if (side->call)
        add_site(p, "at", side->call_file, side->call);
    if (side->before)
        add_site(p, "after", side->file, side->before);
    for (size_t i = 0; i < side->process_count; i++) {
        nh_text_add(p->out, i ? ", " : "        in ");
        nh_text_add_clean(p->out, side->processes[i]->writer.host);
        nh_text_printf(p->out, " pid %d", side->processes[i]->writer.pid);
    }
    if (side->process_count)
        nh_text_add(p->out, side->more_processes ? " and others\n" : "\n");
}

static void add_account(page *p, const nh_account *account)
{
    const nh_communicator *comm = account->comm;
    const nh_comm_facts *facts = comm->parties->facts;
    nh_text_printf(p->out, "communicator " NH_COMM_FORMAT " (%d rank%s",
                   NH_COMM_NAME(comm->identity), comm->size, comm->size == 1 ? "" : "s");
    if (facts->parent && facts->made.function == NH_FN_SPLIT)
        nh_text_printf(p->out, ", split with colour %d", facts->color);
    if (facts->parent)
        nh_text_printf(p->out, "%s from " NH_COMM_FORMAT,
                       facts->made.function == NH_FN_SPLIT ? "" : ", shrunk",
                       NH_COMM_NAME(facts->parent));
    nh_text_printf(p->out, "): %s%s\n", nh_text_str(&account->text),
                   account->secondary ? " (may follow from another wait)" : "");
    for (size_t i = 0; i < account->side_count; i++)
        add_side(p, &account->sides[i], comm->identity);
    nh_text_add(p->out, "\n");
}

static void add_verdict(nh_text *out, const nh_diagnosis *d)
{
    static const char *const phrases[] = {
        [NH_DIAGNOSIS_RUNNING] = "no finding: the job is still making calls, and they agree so far",
        [NH_DIAGNOSIS_FINISHED] = "no finding: all calls agree, and the ranks finished with every "
                                  "communicator",
        [NH_DIAGNOSIS_AGREE] =
            "no finding: all calls agree, so the journals cannot localise a hang",
    };
    size_t total = d->finding_count + d->omitted_count;
    if (total)
        nh_text_printf(out, "%zu finding%s", total, total == 1 ? "" : "s");
    else
        nh_text_add(out, phrases[d->verdict]);
    if (d->omitted_count)
        nh_text_printf(out, ", of which %zu are not shown", d->omitted_count);
    nh_text_printf(out, "; journals: %zu, communicators: %zu, last call %.0f s ago%s\n",
                   d->scene.file_count, d->scene.comm_count, d->silent_s,
                   d->simulated ? "; SIMULATED" : "");
}

void nh_diagnosis_to_text(const nh_diagnosis *d, nh_text *out)
{
    page p = {.out = out};
    for (size_t i = 0; i < d->finding_count; i++)
        add_account(&p, &d->findings[i]);
    if (d->positions.side_count)
        add_account(&p, &d->positions);
    for (size_t i = 0; i < d->notes.count; i++)
        nh_text_printf(out, "note: %s\n", d->notes.items[i]);
    add_verdict(out, d);
    nh_sites_free(p.sites);
}
