#include "report/junit.h"

#include "report/document.h"

#include <string.h>

static void add_attribute(nh_text *out, const char *name, const char *value)
{
    nh_text_printf(out, " %s=\"", name);
    nh_text_add_xml(out, value);
    nh_text_add(out, "\"");
}

/* A case that did not run is an error, not a skip: a CI server must not show that job green. */
static const char *element_for(nh_outcome status)
{
    return status == NH_OUTCOME_SKIP ? "skipped" : status == NH_OUTCOME_FAIL ? "failure" : "error";
}

static void add_case(nh_text *out, const nh_summary *summary, const nh_case_result *result)
{
    const char *slash = strchrnul(result->name, '/');
    nh_text text = {0};
    nh_text_printf(&text, "%s%.*s", strcmp(summary->backend, "sim") == 0 ? "simulated." : "",
                   (int)(slash - result->name), result->name);
    nh_text_add(out, "    <testcase");
    add_attribute(out, "classname", text.data);
    add_attribute(out, "name", *slash ? slash + 1 : result->name);
    nh_text_printf(out, " time=\"%.3f\">", result->duration_s);
    if (result->status != NH_OUTCOME_PASS) {
        nh_text_clear(&text);
        nh_text_add(&text, nh_outcome_name(result->status));
        if (result->culprits.count) {
            nh_text_add(&text, " on ");
            nh_text_add_ranks(&text, &result->culprits);
        }
        nh_text_printf(&text, ": %s", nh_text_str(&result->detail));
        nh_text_printf(out, "<%s", element_for(result->status));
        add_attribute(out, "message", text.data);
        nh_text_add(out, "/>");
    }
    nh_text_add(out, "</testcase>\n");
    nh_text_free(&text);
}

static void add_problems(nh_text *out, const nh_strings *problems)
{
    nh_text_add(out, "    <testcase classname=\"run\" name=\"evidence\" time=\"0.000\"><error");
    add_attribute(out, "message", problems->items[0]);
    nh_text_add(out, ">");
    for (size_t i = 0; i < problems->count; i++) {
        nh_text_add_xml(out, problems->items[i]);
        nh_text_add(out, "\n");
    }
    nh_text_add(out, "</error></testcase>\n");
}

void nh_summary_to_junit(const nh_summary *summary, nh_text *out)
{
    size_t tests = summary->case_count + (summary->problems.count > 0);
    size_t failures = nh_summary_count(summary, NH_OUTCOME_FAIL);
    size_t skipped = nh_summary_count(summary, NH_OUTCOME_SKIP);
    size_t errors = tests - failures - skipped - nh_summary_count(summary, NH_OUTCOME_PASS);
    double seconds = 0;
    for (size_t i = 0; i < summary->case_count; i++)
        seconds += summary->cases[i].duration_s;

    nh_text_printf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"nccl-harness\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\""
        " skipped=\"%zu\" time=\"%.3f\">\n"
        "    <properties><property name=\"backend\" value=\"%s\"/>"
        "<property name=\"ranks\" value=\"%d\"/></properties>\n",
        tests, failures, errors, skipped, seconds, summary->backend, summary->rank_count);
    for (size_t i = 0; i < summary->case_count; i++)
        add_case(out, summary, &summary->cases[i]);
    if (summary->problems.count)
        add_problems(out, &summary->problems);
    nh_text_add(out, "  </testsuite>\n</testsuites>\n");
}
