#include "base/memory.h"
#include "diagnose/site.h"
#include "report/diagnosis.h"
#include "report/faults.h"
#include "report/json_writer.h"

#include <stdio.h>

#define SCHEMA 1

static void add_text(nh_json json, const char *key, const char *text)
{
    if (text)
        nh_json_text(json, key, text);
    else
        nh_json_null(json, key);
}

static void add_comm(nh_json json, const char *key, uint64_t identity)
{
    char name[16];
    snprintf(name, sizeof(name), NH_COMM_FORMAT, NH_COMM_NAME(identity));
    add_text(json, key, identity ? name : NULL);
}

static void add_site(nh_json json, const nh_site *site)
{
    nh_json_open_object(json, "site");
    add_text(json, "module", site->module);
    nh_json_int(json, "offset", (int64_t)site->offset);
    add_text(json, "function", site->function);
    add_text(json, "source", site->source);
    nh_json_close_object(json);
}

static void add_call(nh_json json, const char *key, nh_site **sites, const nh_journal_file *file,
                     const nh_call *call)
{
    if (!call) {
        nh_json_null(json, key);
        return;
    }
    NH_AUTO(nh_text) text = {0};
    nh_text_add_call(&text, call);
    nh_json_open_object(json, key);
    nh_json_text(json, "function", nh_function_name(call->function));
    nh_json_text(json, "text", text.data);
    add_comm(json, "communicator", call->comm);
    nh_json_int(json, "sequence", (int64_t)call->sequence);
    nh_json_int(json, "thread", call->thread);
    if (call->state == NH_CALL_ENTERED)
        nh_json_null(json, "result");
    else
        nh_json_int(json, "result", call->result);
    add_site(json, nh_site_find(sites, file, call));
    nh_json_close_object(json);
}

static void add_rank_groups(nh_json json, const char *key, nh_site **sites,
                            const nh_finding_report *report)
{
    static const char *const roles[] = {
        [NH_ROLE_CALLED] = "called", [NH_ROLE_ABSENT] = "absent", [NH_ROLE_AHEAD] = "ahead",
        [NH_ROLE_QUEUED] = "queued", [NH_ROLE_LATE] = "late",     [NH_ROLE_STANDING] = "standing"};
    static const char *const states[] = {[NH_STATE_OUTSIDE] = "outside",
                                         [NH_STATE_WAITING] = "waiting",
                                         [NH_STATE_INSIDE] = "inside",
                                         [NH_STATE_STOPPED] = "stopped",
                                         [NH_STATE_EXITED] = "exited"};
    nh_json_open_array(json, key, false);
    for (size_t s = 0; s < report->rank_group_count; s++) {
        const nh_rank_group *rank_group = &report->rank_groups[s];
        nh_json_open_object(json, NULL);
        nh_json_text(json, "role", roles[rank_group->role]);
        add_comm(json, "communicator", rank_group->comm);
        nh_json_ranks(json, "ranks", &rank_group->ranks);
        nh_json_ranks(json, "job_ranks", &rank_group->job_ranks);
        add_text(json, "state", states[rank_group->state]);
        nh_json_bool(json, "gone", rank_group->ended);
        add_call(json, "call", sites, rank_group->call_file, rank_group->call);
        add_call(json, "before", sites, rank_group->file, rank_group->before);
        nh_json_open_array(json, "processes", false);
        for (size_t i = 0; i < rank_group->process_count; i++) {
            nh_json_open_object(json, NULL);
            nh_json_text(json, "host", rank_group->processes[i]->writer.host);
            nh_json_int(json, "pid", rank_group->processes[i]->writer.pid);
            nh_json_close_object(json);
        }
        nh_json_close_array(json);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
}

static void add_finding(nh_json json, nh_site **sites, const nh_finding_report *finding)
{
    nh_json_open_object(json, NULL);
    nh_json_text(json, "kind", finding->kind);
    add_text(json, "field", finding->field);
    nh_json_text(json, "text", nh_text_str(&finding->text));
    add_comm(json, "communicator", finding->comm->identity);
    add_comm(json, "parent", finding->comm->comm_ranks->facts->parent);
    nh_json_int(json, "size", finding->comm->size);
    if (finding->has_sequence)
        nh_json_int(json, "sequence", (int64_t)finding->sequence);
    else
        nh_json_null(json, "sequence");
    nh_json_bool(json, "secondary", finding->secondary);
    add_rank_groups(json, "sides", sites, finding);
    nh_json_close_object(json);
}

void nh_diagnosis_to_json(const nh_diagnosis *d, nh_text *out)
{
    static const char *const verdicts[] = {[NH_DIAGNOSIS_FINDING] = "finding",
                                           [NH_DIAGNOSIS_RUNNING] = "running",
                                           [NH_DIAGNOSIS_FINISHED] = "finished",
                                           [NH_DIAGNOSIS_AGREE] = "cannot-localise",
                                           [NH_DIAGNOSIS_NO_FAULT] = "no-fault"};
    nh_site *sites = NULL;
    nh_json json = nh_json_begin(out);
    nh_json_int(json, "schema", SCHEMA);
    nh_json_text(json, "verdict", verdicts[d->verdict]);
    nh_json_text(json, "backend", d->simulated ? "sim" : "gpu");
    nh_json_int(json, "journals", (int64_t)d->journals.file_count);
    nh_json_int(json, "logs", (int64_t)d->log_count);
    nh_json_int(json, "communicators", (int64_t)d->journals.comm_count);
    nh_json_real(json, "silent_s", d->silent_s);
    nh_faults_to_json(&d->faults, json);
    nh_json_open_array(json, "findings", false);
    for (size_t i = 0; i < d->finding_count; i++)
        add_finding(json, &sites, &d->findings[i]);
    nh_json_close_array(json);
    nh_json_int(json, "omitted_findings", (int64_t)d->omitted_count);
    add_rank_groups(json, "positions", &sites, &d->positions);
    nh_json_strings(json, "notes", &d->notes);
    nh_json_end(json);
    nh_sites_free(sites);
}
