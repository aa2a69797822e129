#include "unit.h"

#include "base/memory.h"
#include "run/job.h"
#include "table/launch.h"

#include <stdlib.h>

static nh_status never_run(nh_case *c)
{
    return nh_fail(c, "these cases are only scheduled");
}

static const nh_variant own[] = {{"x", "A=1"}, {"y", "A=2"}, {0}};
static const nh_case_def cases[] = {
    {.name = "a", .run = never_run},
    {.name = "b", .run = never_run},
    {.name = "own", .run = never_run, .variants = own, .launches = 2, .flags = NH_CASE_ON_REQUEST},
    {.name = "path",
     .run = never_run,
     .flags = NH_CASE_ON_REQUEST | NH_CASE_LOGGED | NH_CASE_PROVES_PATH},
};
static const nh_suite_def suite = NH_SUITE("s", cases);

/* The cases in order, with a '|' wherever a new process starts; or the error. */
static const char *plan(const char *line)
{
    static nh_text text;
    nh_strings words = {0};
    nh_strings_split(&words, line, ' ');
    nh_job job;
    nh_error error;
    nh_text_clear(&text);
    bool ok = nh_job_create((int)words.count, words.items, (const nh_suite_def *[]){&suite}, 1,
                            &job, &error);
    for (size_t i = 0; ok && i < job.case_count; i++) {
        nh_text_separate(&text, i && job.cases[i].process != job.cases[i - 1].process ? "|" : " ");
        nh_text_add(&text, job.cases[i].name + 2);
    }
    nh_text_add(&text, ok ? "" : error.message);
    nh_job_free(&job);
    nh_strings_free(&words);
    return text.data;
}

TEST(launches_alternate_their_order)
{
    assert_string_equal(plan("run"), "a b");
    assert_string_equal(plan("run --launches 2"),
                        "a@base.1 b@base.1|path@base.1|a@base.2 b@base.2");
    assert_string_equal(plan("run s/a --variant o --variant n:A=1 --launches 3"),
                        "a@o.1|path@o.1|a@n.1|path@n.1|a@n.2|a@o.2|a@o.3|a@n.3");
    assert_contains(plan("run s/a --variant t:A=1"), "|a@t.6|a@base.6");
    assert_string_equal(plan("run s/own"), "own@x.1|own@y.1|own@y.2|own@x.2");
    assert_string_equal(plan("run s/a --expect-nvls"), "a|path");
}

TEST(what_cannot_be_scheduled_is_refused)
{
    assert_contains(plan("run s/own --variant t:A=1"), "s/own has variants of its own");
    assert_contains(plan("run --variant a/b:A=1"), "not 'a/b:A=1'");
    assert_contains(plan("run --variant t:Tree"), "not 't:Tree'");
    assert_contains(plan("run --variant base:A=1"), "needs another");
    assert_contains(plan("run --variant t:A=1 --baseline x"), "cannot go with --baseline");
    assert_contains(plan("run --margin 3"), "--margin is for");
    assert_contains(plan("run --expect-algo Rung"), "Rung");
}

TEST(commas_inside_a_value_are_kept)
{
    nh_error error;
    setenv("NH_GONE", "1", 1);
    assert_true(nh_variant_apply("NH_A=Ring,Tree,NH_B==x,y=1,NH_GONE=", &error));
    assert_string_equal(getenv("NH_A"), "Ring,Tree");
    assert_string_equal(getenv("NH_B"), "=x,y=1");
    assert_null(getenv("NH_GONE"));
    assert_false(nh_variant_check("NH_A=1,nccl=/no/such/file", &error));
    assert_contains(error.message, "/no/such/file");
}

TEST(a_launch_is_read_back_from_its_name)
{
    nh_launch_id id = nh_launch_of("sweep/all-reduce@2.28.12");
    assert_int_equal(id.case_length, 16);
    assert_string_equal(id.variant, "2.28");
    assert_int_equal(id.number, 12);
    assert_string_equal(nh_launch_of("sweep/all-reduce").variant, "");
    assert_string_equal(nh_launch_of("a/b@.1").variant, "");
    assert_false(nh_is_launch_of("a/bc@x.1", "a/b"));
}

RUN_TESTS(T(launches_alternate_their_order), T(what_cannot_be_scheduled_is_refused),
          T(commas_inside_a_value_are_kept), T(a_launch_is_read_back_from_its_name))
