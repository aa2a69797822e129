#include "report/report.h"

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

void nh_summary_to_json(const nh_summary *summary, nh_text *out)
{
    nh_json json = nh_json_begin(out);
    nh_json_int(json, "schema", SUMMARY_SCHEMA);
    nh_json_text(json, "verdict", summary->verdict);
    nh_json_int(json, "exit_code", summary->exit_code);
    nh_json_text(json, "backend", summary->backend);
    nh_json_int(json, "ranks", summary->rank_count);
    nh_json_bool(json, "timings_meaningful", summary->meaningful);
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
    nh_json_end(json);
}
