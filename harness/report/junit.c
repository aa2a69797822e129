#include "report/report.h"

#include "base/memory.h"
#include "report/comparison.h"
#include "report/faults.h"

#include <string.h>

typedef enum { PASSED, FAILURE, ERROR, SKIPPED, RESULTS } result;

typedef struct {
    const char *prefix; /* of every class name */
    nh_text cases;
    size_t counts[RESULTS];
    double seconds;
} suite;

typedef struct {
    const char *class_name;
    const char *name;
    double seconds;
    result result;
    nh_strings lines; /* the first is the message */
} test;

static void add_attribute(nh_text *out, const char *name, const char *prefix, const char *value)
{
    nh_text_printf(out, " %s=\"%s", name, prefix);
    nh_text_add_xml(out, value);
    nh_text_add(out, "\"");
}

/* Jenkins shows the message and GitLab the element's text, so both say it. Frees the lines. */
static void add_test(suite *s, test *t)
{
    static const char *const elements[RESULTS] = {NULL, "failure", "error", "skipped"};
    nh_text *out = &s->cases;
    s->counts[t->result]++;
    s->seconds += t->seconds;
    nh_text_add(out, "    <testcase");
    add_attribute(out, "classname", s->prefix, t->class_name);
    add_attribute(out, "name", "", t->name);
    nh_text_printf(out, " time=\"%.3f\">", t->seconds);
    if (t->result != PASSED) {
        nh_text_printf(out, "<%s", elements[t->result]);
        add_attribute(out, "message", "", t->lines.items[0]);
        nh_text_add(out, ">");
        for (size_t i = 0; i < t->lines.count; i++) {
            nh_text_add(out, i ? "\n" : "");
            nh_text_add_xml(out, t->lines.items[i]);
        }
        nh_text_printf(out, "</%s>", elements[t->result]);
    }
    nh_text_add(out, "</testcase>\n");
    nh_strings_free(&t->lines);
}

/* A case that did not run is an error, not a skip: a CI server must not show that job green. */
static result result_of(nh_outcome status)
{
    return status == NH_OUTCOME_PASS   ? PASSED
           : status == NH_OUTCOME_SKIP ? SKIPPED
           : status == NH_OUTCOME_FAIL ? FAILURE
                                       : ERROR;
}

static void add_case(suite *s, const nh_faults *faults, const nh_case_result *each)
{
    const char *slash = strchrnul(each->name, '/');
    NH_AUTO(nh_text) class_name = {0};
    NH_AUTO(nh_text) where = {0};
    nh_text_append(&class_name, each->name, (size_t)(slash - each->name));
    test t = {.class_name = class_name.data,
              .name = *slash ? slash + 1 : each->name,
              .seconds = each->duration_s,
              .result = result_of(each->status)};
    if (each->culprits.count) {
        nh_text_add(&where, " on ");
        nh_text_add_ranks(&where, &each->culprits);
    }
    nh_strings_printf(&t.lines, "%s%s: %s", nh_outcome_name(each->status), nh_text_str(&where),
                      nh_text_str(&each->detail));
    for (size_t i = 0; i < faults->count; i++) {
        if (!nh_strings_has(&faults->items[i].cases, each->name))
            continue;
        nh_text_clear(&where);
        nh_text_add_fault(&where, &faults->items[i]);
        nh_strings_printf(&t.lines, "fault: %s", where.data);
    }
    if (each->repeat.length)
        nh_strings_printf(&t.lines, "repeat: %s", each->repeat.data);
    add_test(s, &t);
}

/* The name stays the same from night to night, so that a CI server can follow it. */
static void add_comparison(suite *s, const nh_summary *summary, const nh_comparison *comparison)
{
    const nh_run_set *baseline = comparison->sets[NH_BASELINE];
    NH_AUTO(nh_text) name = {0};
    NH_AUTO(nh_text) line = {0};
    nh_text_printf(&name, "%s against %s", comparison->sets[NH_NEW]->name,
                   baseline == summary->baseline ? "the baseline" : baseline->name);
    test t = {.class_name = "compare",
              .name = name.data,
              .result = comparison->exit_code                              ? FAILURE
                        : strcmp(comparison->verdict, "inconclusive") == 0 ? SKIPPED
                                                                           : PASSED};
    nh_text_add_comparison(&line, comparison);
    nh_strings_add(&t.lines, line.data);
    for (size_t i = 0; i < comparison->case_count; i++)
        nh_strings_printf(&t.lines, "%s: %s", comparison->cases[i].name,
                          comparison->cases[i].finding);
    for (size_t i = 0; i < comparison->cell_count; i++) {
        if (comparison->cells[i].verdict > NH_CELL_MISSING && !comparison->cells[i].in_doubt)
            continue;
        nh_text_clear(&line);
        nh_text_add_cell(&line, &comparison->cells[i]);
        nh_strings_add(&t.lines, line.data);
    }
    for (const nh_change *change = comparison->changes;
         change < comparison->changes + comparison->change_count; change++)
        nh_strings_printf(&t.lines, "changed: %s: %s -> %s", change->key,
                          change->values[NH_BASELINE].data, change->values[NH_NEW].data);
    add_test(s, &t);
}

static void add_problems(suite *s, const nh_strings *problems)
{
    test t = {.class_name = "run", .name = "evidence", .result = ERROR};
    for (size_t i = 0; i < problems->count; i++)
        nh_strings_add(&t.lines, problems->items[i]);
    add_test(s, &t);
}

void nh_summary_to_junit(const nh_summary *summary, nh_text *out)
{
    suite s = {.prefix = strcmp(summary->backend, "sim") == 0 ? "simulated." : ""};
    for (size_t i = 0; i < summary->case_count; i++)
        add_case(&s, &summary->faults, &summary->cases[i]);
    for (size_t i = 0; i < summary->comparison_count; i++)
        add_comparison(&s, summary, &summary->comparisons[i]);
    if (summary->problems.count)
        add_problems(&s, &summary->problems);

    nh_text_printf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"nccl-harness\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\""
        " skipped=\"%zu\" time=\"%.3f\">\n"
        "    <properties><property name=\"backend\" value=\"%s\"/>"
        "<property name=\"ranks\" value=\"%d\"/></properties>\n%s  </testsuite>\n</testsuites>\n",
        s.counts[PASSED] + s.counts[FAILURE] + s.counts[ERROR] + s.counts[SKIPPED],
        s.counts[FAILURE], s.counts[ERROR], s.counts[SKIPPED], s.seconds, summary->backend,
        summary->rank_count, nh_text_str(&s.cases));
    nh_text_free(&s.cases);
}
