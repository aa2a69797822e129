#include "base/memory.h"
#include "diagnose/site.h"
#include "report/diagnosis.h"
#include "report/faults.h"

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

static void add_state(nh_text *out, const nh_rank_group *rank_group)
{
    static const char *const phrases[] = {
        [NH_STATE_OUTSIDE] = "outside NCCL, after ",
        [NH_STATE_WAITING] = "may be waiting for others, after ",
        [NH_STATE_INSIDE] = "never returned from ",
        [NH_STATE_STOPPED] = "stopped by a signal or a debugger, after ",
    };
    if (rank_group->ended)
        nh_text_add(out, rank_group->file->writer.stage == NH_WRITER_TRACED ? "killed or crashed; "
                                                                            : "ended; ");
    if (rank_group->state == NH_STATE_EXITED)
        nh_text_printf(out, "exited with status %d, after ", rank_group->file->writer.exit_status);
    else
        nh_text_add(out, phrases[rank_group->state]);
}

static void add_deed(nh_text *out, const nh_rank_group *rank_group, uint64_t own_comm)
{
    if (!rank_group->call) {
        nh_text_add(out, rank_group->role == NH_ROLE_AHEAD ? "went on" : "no call");
        return;
    }
    if (rank_group->state)
        add_state(out, rank_group);
    else if (rank_group->role == NH_ROLE_AHEAD)
        nh_text_printf(out, "went on to number %" PRIu64 ", ", rank_group->call->sequence);
    else
        nh_text_add(out, rank_group->role == NH_ROLE_LATE ? "never arrived at " : "called ");
    add_call(out, rank_group->call, rank_group->before ? 0 : own_comm);
    if (rank_group->before) {
        nh_text_add(out, rank_group->role == NH_ROLE_LATE ? ", held up by " : " after ");
        add_call(out, rank_group->before, 0);
    }
    if (rank_group->mixed)
        nh_text_add(out, ", among other calls");
}

static bool is_same_set(const nh_rank_set *a, const nh_rank_set *b)
{
    NH_EACH_RANK (rank, a)
        if (!nh_rank_set_has(b, rank))
            return false;
    return true;
}

static void add_rank_group(page *p, const nh_rank_group *rank_group, uint64_t own_comm)
{
    nh_text_add(p->out, "    ");
    nh_text_add_ranks(p->out, &rank_group->ranks);
    if (!is_same_set(&rank_group->job_ranks, &rank_group->ranks)) {
        nh_text_add(p->out, " (job ");
        nh_text_add_ranks(p->out, &rank_group->job_ranks);
        nh_text_add(p->out, ")");
    }
    nh_text_add(p->out, ": ");
    add_deed(p->out, rank_group, own_comm);
    nh_text_add(p->out, "\n");
    if (rank_group->call)
        add_site(p, "at", rank_group->call_file, rank_group->call);
    if (rank_group->before)
        add_site(p, "after", rank_group->file, rank_group->before);
    for (size_t i = 0; i < rank_group->process_count; i++) {
        nh_text_add(p->out, i ? ", " : "        in ");
        nh_text_add_clean(p->out, rank_group->processes[i]->writer.host);
        nh_text_printf(p->out, " pid %d", rank_group->processes[i]->writer.pid);
    }
    if (rank_group->process_count)
        nh_text_add(p->out, rank_group->more_processes ? " and others\n" : "\n");
}

static void add_report(page *p, const nh_finding_report *report)
{
    const nh_communicator *comm = report->comm;
    const nh_comm_facts *facts = comm->comm_ranks->facts;
    nh_text_printf(p->out, "communicator " NH_COMM_FORMAT " (%d rank%s",
                   NH_COMM_NAME(comm->identity), comm->size, comm->size == 1 ? "" : "s");
    if (facts->parent && facts->made.function == NH_FN_SPLIT)
        nh_text_printf(p->out, ", split with colour %d", facts->color);
    if (facts->parent)
        nh_text_printf(p->out, "%s from " NH_COMM_FORMAT,
                       facts->made.function == NH_FN_SPLIT ? "" : ", shrunk",
                       NH_COMM_NAME(facts->parent));
    nh_text_printf(p->out, "): %s%s\n", nh_text_str(&report->text),
                   report->secondary ? " (may follow from another wait)" : "");
    for (size_t i = 0; i < report->rank_group_count; i++)
        add_rank_group(p, &report->rank_groups[i], comm->identity);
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
    if (d->faults.count) {
        nh_text_add(out, "FAULT: ");
        nh_text_add_faults_in_words(out, &d->faults);
        nh_text_add(out, total ? "; " : d->simulated ? "; SIMULATED\n" : "\n");
        if (!total)
            return;
    }
    if (!d->journals.file_count) {
        nh_text_printf(out, "no fault in %zu log%s; if the job hung, rerun it under exec --trace\n",
                       d->log_count, d->log_count == 1 ? "" : "s");
        return;
    }
    if (total)
        nh_text_printf(out, "%zu finding%s", total, total == 1 ? "" : "s");
    else
        nh_text_add(out, phrases[d->verdict]);
    if (d->omitted_count)
        nh_text_printf(out, ", of which %zu are not shown", d->omitted_count);
    nh_text_printf(out, "; journals: %zu, communicators: %zu, last call %.0f s ago%s\n",
                   d->journals.file_count, d->journals.comm_count, d->silent_s,
                   d->simulated ? "; SIMULATED" : "");
}

/* A fault from the journals' calls has no action of its own, and is shown as its finding. */
static void add_fault(nh_text *out, const nh_fault *fault, bool first)
{
    NH_AUTO(nh_text) line = {0};
    NH_AUTO(nh_text) victims = {0};
    nh_text_add_fault_name(&line, fault);
    nh_text_printf(&line, ": %s.", nh_text_str(&fault->evidence));
    nh_text_add(out, first ? "Root cause: " : "Also: ");
    nh_text_add_clean(out, line.data);
    nh_text_add_fault_place(
        &victims, &(nh_fault){.ranks = fault->victim_ranks, .hosts = fault->victim_hosts});
    if (victims.length) {
        nh_text_add(out, "\n    Only suffered from it: ");
        nh_text_add_clean(out, victims.data);
    }
    for (size_t i = 0; i < fault->lines.count; i++)
        nh_text_printf(out, "\n    > %s", fault->lines.items[i]);
    nh_text_printf(out, "\n    Next: %s.\n\n", nh_fault_action(fault));
}

void nh_diagnosis_to_text(const nh_diagnosis *d, nh_text *out)
{
    page p = {.out = out};
    for (size_t i = 0; i < d->faults.count; i++)
        if (d->faults.items[i].action)
            add_fault(out, &d->faults.items[i], i == 0);
    for (size_t i = 0; i < d->finding_count; i++)
        add_report(&p, &d->findings[i]);
    if (d->positions.rank_group_count)
        add_report(&p, &d->positions);
    for (size_t i = 0; i < d->notes.count; i++)
        nh_text_printf(out, "note: %s\n", d->notes.items[i]);
    add_verdict(out, d);
    nh_sites_free(p.sites);
}
