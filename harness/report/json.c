#include "report/report.h"

#include "base/memory.h"
#include "reduce/overview.h"
#include "report/comparison.h"
#include "report/faults.h"

#define SUMMARY_SCHEMA 1

static void add_case(nh_json json, const nh_case_result *result)
{
    nh_json_open_object(json, NULL);
    nh_json_text(json, "name", result->name);
    nh_json_text(json, "status", nh_outcome_name(result->status));
    nh_json_ranks(json, "culprit_ranks", &result->culprits);
    nh_json_text(json, "detail", nh_text_str(&result->detail));
    if (result->repeat.length)
        nh_json_text(json, "repeat", result->repeat.data);
    nh_json_close_object(json);
}

static void add_overview(nh_json json, const nh_summary *summary)
{
    NH_AUTO(nh_overview) overview = nh_overview_of(summary);
    nh_json_text(json, "time", overview.time);
    nh_json_text(json, "gpu", overview.gpu.data);
    nh_json_strings(json, "hosts", &overview.hosts);
    nh_json_open_array(json, "bandwidths", !overview.headline_count);
    for (const nh_headline *h = overview.headlines;
         h < overview.headlines + overview.headline_count; h++) {
        nh_json_open_object(json, NULL);
        nh_json_text(json, "name", h->name);
        nh_json_text(json, "variant", *h->variant ? h->variant : NULL);
        nh_json_known(json, "size_bytes", h->size_bytes);
        nh_json_exact(json, "busbw_GBs", h->busbw_GBs);
        nh_json_exact(json, "expected_GBs", h->expected_GBs);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
}

static void add_fastest(nh_json json, const nh_summary *summary)
{
    nh_json_open_array(json, "fastest", !summary->fastest_count);
    for (const nh_fastest *f = summary->fastest; f < summary->fastest + summary->fastest_count;
         f++) {
        nh_json_open_object(json, NULL);
        nh_json_text(json, "case", f->key.case_name);
        nh_json_text(json, "form", f->key.form);
        nh_json_int(json, "size_bytes", f->key.size_bytes);
        nh_json_text(json, "variant", f->variant);
        nh_json_exact(json, "time_us", f->time_us);
        nh_json_exact(json, "next_ratio", f->next_ratio);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
}

void nh_summary_to_json(const nh_summary *summary, nh_text *out)
{
    nh_json json = nh_json_begin(out);
    nh_json_int(json, "schema", SUMMARY_SCHEMA);
    nh_json_text(json, "verdict", summary->verdict);
    nh_json_int(json, "exit_code", summary->exit_code);
    nh_json_text(json, "backend", summary->backend);
    nh_json_int(json, "ranks", summary->rank_count);
    nh_json_bool(json, "timings_meaningful", summary->meaningful);
    add_overview(json, summary);
    nh_faults_to_json(&summary->faults, json);
    nh_json_strings(json, "problems", &summary->problems);
    nh_json_strings(json, "warnings", &summary->warnings);
    nh_json_open_array(json, "cases", false);
    for (size_t i = 0; i < summary->case_count; i++)
        add_case(json, &summary->cases[i]);
    nh_json_close_array(json);
    nh_json_open_array(json, "comparisons", !summary->comparison_count);
    for (size_t i = 0; i < summary->comparison_count; i++) {
        nh_json_open_object(json, NULL);
        nh_comparison_to_json(&summary->comparisons[i], json);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
    add_fastest(json, summary);
    nh_json_end(json);
}
