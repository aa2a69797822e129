#include "report/audit.h"

#include "base/memory.h"
#include "report/faults.h"
#include "report/json_writer.h"

#include <string.h>

static void put_count(nh_json json, const char *key, int count)
{
    if (count)
        nh_json_int(json, key, count);
    else
        nh_json_null(json, key);
}

static void put_proof(nh_json json, const nh_log_proof *proof)
{
    if (!proof) {
        nh_json_null(json, "proof");
        return;
    }
    nh_json_open_object(json, "proof");
    nh_json_text(json, "file", proof->file);
    nh_json_int(json, "line", proof->line);
    nh_json_text(json, "text", proof->text);
    nh_json_close_object(json);
}

static void put_values(nh_json json, const char *key, const nh_nccl_log *log, nh_log_kind kind)
{
    NH_AUTO(nh_strings) values = {0};
    nh_nccl_log_values(log, kind, &values);
    nh_json_strings(json, key, &values);
}

static void put_who(nh_json json, const nh_nccl_log *log, const nh_rank_set *processes)
{
    NH_AUTO(nh_rank_set) ranks = {0};
    NH_AUTO(nh_strings) hosts = {0};
    nh_nccl_log_members(log, processes, &ranks, &hosts);
    nh_json_open_array(json, "ranks", true);
    NH_EACH_RANK (rank, &ranks)
        nh_json_int(json, NULL, rank);
    nh_json_close_array(json);
    nh_json_strings(json, "hosts", &hosts);
}

static void put_overview(nh_json json, const nh_nccl_log *log)
{
    const nh_log_fact *version = nh_nccl_log_find(log, NH_LOG_VERSION, NULL);
    nh_json_text(json, "nccl_version", version ? version->value : NULL);
    put_values(json, "networks", log, NH_LOG_NETWORK);
    put_values(json, "transports", log, NH_LOG_TRANSPORT);
    put_values(json, "algorithms", log, NH_LOG_ALGORITHM);
    nh_json_text(json, "nvls", nh_offload_state_name(nh_nccl_log_nvls(log, NULL)));
    nh_json_text(json, "collnet", nh_offload_state_name(nh_nccl_log_collnet(log, NULL)));
    nh_json_text(json, "plugin", nh_plugin_state_name(nh_nccl_log_plugin(log, NULL)));
    put_count(json, "ranks", log->ranks);
    put_count(json, "nodes", log->nodes);
    nh_json_int(json, "processes", (int64_t)log->process_count);
    nh_json_strings(json, "files", &log->files);
}

static void put_state(nh_json json, const char *kind, const char *state, const nh_log_proof *proof)
{
    if (!proof)
        return;
    nh_json_open_object(json, NULL);
    nh_json_text(json, "kind", kind);
    nh_json_text(json, "value", state);
    put_proof(json, proof);
    nh_json_close_object(json);
}

static void put_evidence(nh_json json, const nh_nccl_log *log)
{
    nh_json_open_array(json, "evidence", false);
    for (nh_log_kind kind = 0; kind < NH_LOG_KIND_COUNT; kind++)
        for (size_t i = 0; nh_audit_kind_name(kind) && i < log->facts[kind].count; i++) {
            const nh_log_fact *fact = log->facts[kind].items[i];
            nh_json_open_object(json, NULL);
            nh_json_text(json, "kind", nh_audit_kind_name(kind));
            nh_json_text(json, "value", fact->value);
            if (kind == NH_LOG_NET_SYMBOL || kind == NH_LOG_COLLNET_SYMBOL)
                nh_json_int(json, "abi", fact->number);
            nh_json_int(json, "processes", fact->processes.count);
            put_proof(json, &fact->proof);
            nh_json_close_object(json);
        }
    const nh_log_proof *proof;
    const char *state = nh_plugin_state_name(nh_nccl_log_plugin(log, &proof));
    put_state(json, "plugin", state, proof);
    state = nh_offload_state_name(nh_nccl_log_nvls(log, &proof));
    put_state(json, "nvls", state, proof);
    state = nh_offload_state_name(nh_nccl_log_collnet(log, &proof));
    put_state(json, "collnet", state, proof);
    nh_json_close_array(json);
}

static void put_choices(nh_json json, const nh_nccl_log *log)
{
    size_t count;
    NH_AUTO_FREE nh_log_choice *choices = nh_audit_choices(log, &count);
    nh_json_open_array(json, "choices", false);
    for (const nh_log_choice *c = choices; c < choices + count; c++) {
        nh_json_open_object(json, NULL);
        nh_json_text(json, "function", c->function);
        nh_json_int(json, "min_bytes", c->min_bytes);
        nh_json_int(json, "max_bytes", c->max_bytes);
        nh_json_text(json, "algorithm", c->algorithm);
        nh_json_text(json, "protocol", c->protocol);
        nh_json_int(json, "calls", c->calls);
        put_proof(json, &c->proof);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
}

static void put_warnings(nh_json json, const nh_nccl_log *log)
{
    const nh_log_facts *warnings = &log->facts[NH_LOG_WARNING];
    nh_json_open_array(json, "warnings", false);
    for (size_t i = 0; i < warnings->count; i++) {
        nh_json_open_object(json, NULL);
        nh_json_text(json, "message", warnings->items[i]->value);
        nh_json_int(json, "lines", warnings->items[i]->lines);
        put_who(json, log, &warnings->items[i]->processes);
        put_proof(json, &warnings->items[i]->proof);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
    nh_json_int(json, "warnings_not_listed", warnings->dropped);
}

static void put_conclusions(nh_json json, const nh_audit *audit)
{
    nh_json_open_array(json, "findings", false);
    for (size_t i = 0; i < audit->findings.count; i++) {
        const nh_log_finding *finding = &audit->findings.items[i];
        nh_json_open_object(json, NULL);
        nh_json_text(json, "id", finding->id);
        nh_json_text(json, "message", nh_text_str(&finding->message));
        put_who(json, &audit->log, &finding->processes);
        put_proof(json, finding->proof);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
    nh_json_open_array(json, "expectations", false);
    for (size_t i = 0; i < audit->judgements.count; i++) {
        const nh_judgement *judgement = &audit->judgements.items[i];
        nh_json_open_object(json, NULL);
        nh_json_text(json, "option", judgement->option);
        nh_json_text(json, "outcome", nh_expectation_outcome_name(judgement->outcome));
        nh_json_text(json, "reason", nh_text_str(&judgement->reason));
        put_proof(json, judgement->proof);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
}

void nh_audit_to_json(const nh_audit *audit, nh_text *out)
{
    nh_json json = nh_json_begin(out);
    nh_json_int(json, "schema", 1);
    nh_json_int(json, "exit_code", audit->exit_code);
    nh_faults_to_json(&audit->faults, json);
    put_overview(json, &audit->log);
    put_conclusions(json, audit);
    put_choices(json, &audit->log);
    put_warnings(json, &audit->log);
    put_evidence(json, &audit->log);
    nh_json_end(json);
}
