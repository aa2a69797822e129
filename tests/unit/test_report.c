#include "reduction.h"

#include "report/report.h"
#include "report/sections.h"

#include <yajl/yajl_tree.h>

#define HOSTILE "<script>a&b|[x](y)\\"

static nh_text out;

static const char *render(void (*renderer)(const nh_document *, nh_text *))
{
    nh_document document = {0};
    nh_sections_all(&summary, &document);
    nh_text_clear(&out);
    renderer(&document, &out);
    nh_document_free(&document);
    return out.data;
}

static void reduce_hostile_failure(void)
{
    reduce(NATIVE "cases=s/a,s/b",
           CASES STARTED("s/a") "0,s/a,cancelled,1,0,,\n1,s/a,fail,1,0,," HOSTILE "\n", NULL);
    nh_text_clear(&out);
}

TEST(json_parses_and_keeps_the_text)
{
    reduce_hostile_failure();
    nh_summary_to_json(&summary, &out);
    yajl_val root = yajl_tree_parse(out.data, NULL, 0);
    assert_non_null(root);
    yajl_val first =
        yajl_tree_get(root, (const char *[]){"cases", NULL}, yajl_t_array)->u.array.values[0];
    assert_string_equal(
        yajl_tree_get(first, (const char *[]){"detail", NULL}, yajl_t_string)->u.string, HOSTILE);
    yajl_val culprits = yajl_tree_get(first, (const char *[]){"culprit_ranks", NULL}, yajl_t_array);
    assert_int_equal(culprits->u.array.len, 1);
    assert_int_equal(culprits->u.array.values[0]->u.number.i, 1);
    yajl_tree_free(root);
}

TEST(markup_in_a_detail_stays_text)
{
    reduce_hostile_failure();
    nh_summary_to_html(&summary, &out);
    assert_contains(out.data, "&lt;script&gt;a&amp;b");
    assert_null(strstr(out.data, "<script"));
    assert_contains(render(nh_document_to_markdown), "&lt;script>a&amp;b\\|\\[x](y)\\\\");
}

TEST(junit_counts_a_case_that_did_not_run_as_an_error)
{
    reduce_hostile_failure();
    nh_summary_to_junit(&summary, &out);
    assert_contains(out.data, "tests=\"2\" failures=\"1\" errors=\"1\" skipped=\"0\"");
    assert_contains(out.data, "<failure message=\"fail on rank 1: &lt;script&gt;");
}

static const char *ratio_page(const char *settings, int direct, int decomposed)
{
    nh_text csv = {0};
    nh_text_printf(&csv,
                   TIMINGS "0,8,direct,0,1000,true,s/a\n0,8,direct,1,%d,true,s/a\n"
                           "0,8,decomposed,0,2000,true,s/a\n0,8,decomposed,1,%d,true,s/a\n",
                   direct, decomposed);
    reduce(settings, CASES "0,s/a,started,,,,\n0,s/a,pass,1,4,,\n", csv.data);
    nh_text_free(&csv);
    return render(nh_document_to_markdown);
}

TEST(a_ratio_needs_both_sides_steady)
{
    const char *gpu = "format=1 backend=gpu world_size=1 cases=s/a";
    assert_contains(ratio_page(gpu, 1100, 2200), "| 2.000x |");
    assert_contains(ratio_page(gpu, 1110, 2200), "| unstable |");
    assert_contains(ratio_page(gpu, 1100, 2220), "| unstable |");
    assert_null(strstr(out.data, "simulated"));
}

TEST(times_that_are_no_gpu_figures_say_so)
{
    assert_contains(ratio_page("format=1 backend=sim world_size=1 cases=s/a", 1000, 2000),
                    "simulated: not GPU figures");
    assert_contains(
        ratio_page("format=1 backend=gpu world_size=1 cases=s/a shared_gpu=1", 1000, 2000),
        "not meaningful");
}

RUN_TESTS(T(json_parses_and_keeps_the_text), T(markup_in_a_detail_stays_text),
          T(junit_counts_a_case_that_did_not_run_as_an_error), T(a_ratio_needs_both_sides_steady),
          T(times_that_are_no_gpu_figures_say_so))
