#include "unit.h"

#include "run/options.h"
#include "run/select.h"

#include <stdlib.h>

static nh_run_options options;
static nh_strings words;
static nh_error error;

static bool parse(const char *line)
{
    nh_run_options_free(&options);
    nh_strings_free(&words);
    nh_strings_split(&words, line, ' ');
    return nh_run_options_parse((int)words.count, words.items, &options, &error);
}

TEST(defaults_are_the_full_measurement)
{
    assert_true(parse(""));
    assert_int_equal(options.warmups, 3);
    assert_int_equal(options.cycles, 10);
    assert_int_equal(options.size_count, 5);
    assert_int_equal(options.sizes[4], 256 << 20);
}

TEST(explicit_values_beat_quick)
{
    assert_true(parse("group --quick --warmups=0 --cycles 7 --sizes 2M memory"));
    assert_int_equal(options.warmups, 0);
    assert_int_equal(options.cycles, 7);
    assert_int_equal(options.sizes[0], 2 << 20);
    assert_int_equal(options.patterns.count, 2);
}

TEST(bad_options_name_their_cause)
{
    const char *cases[][2] = {
        {"--bogus", "unknown option '--bogus'"},
        {"--cycles 0", "--cycles takes a whole number from 1"},
        {"--timeout soon", "not 'soon'"},
        {"--out --sim", "--out needs a value"},
        {"--quick=yes", "takes no value"},
        {"--sizes 1K,x", "not 'x'"},
        {"--sizes 0", "not '0'"},
        {"-b 2M -e 1M", "is above -e"},
        {"-b 1X", "takes a size"},
        {"-d float32", "half, float, double"},
        {"-o xor", "mulsum, or all"},
        {"-r -2", "-r takes a rank"},
        {"-G 2 -I 1", "-G cannot go with -I"},
        {"-I 1 -K 20", "must be below -n"},
        {"-q 1", "unknown option '-q'"},
        {"--sim-fault hang", "needs --sim"},
        {"--sim --sim-nccl 2.19", "2.30, 2.31 or 2.32"},
        {"--sim --sim-fault melt", "unknown kind 'melt'"},
        {"--sim --sim-fault hang:node=1", "unknown key 'node'"},
        {"--sim --sim-fault hang:call=ncclFoo", "not 'ncclFoo'"},
        {"--sim --sim-fault corrupt:call=init", "corrupt cannot strike at init"},
        {"--sim --sim-fault error:code=0", "code takes a whole number from 1"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        assert_false(parse(cases[i][0]));
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(repeat_options_keep_behaviour_and_drop_the_directory)
{
    assert_true(parse("group --out x --progress --sim --seed 7 --quick --cycles 9 --timeout 2.5 "
                      "--nccl a$b --sim-fault hang:rank=1"));
    nh_text text = {0};
    nh_text_add_run_options(&text, &options, 0);
    assert_string_equal(
        text.data, "--quick --timeout 2.5 --cycles 9 --nccl 'a$b' --sim --sim-fault hang:rank=1");
    nh_text_free(&text);
}

TEST(the_command_in_place_of_several_gpus_drops_no_option)
{
    const char *line = "sweep/all-reduce -g 4 --out x --seed 7 --baseline old --margin 2 -J j";
    assert_true(parse(line));
    setenv("PMI_SIZE", "1", 1);
    assert_false(parse(line));
    unsetenv("PMI_SIZE");
    assert_contains(error.message, "-np 4 nccl-harness run sweep/all-reduce --out x --seed 7 "
                                   "--baseline old --margin 2 --output_file j");
}

static int selection(const char *line)
{
    nh_strings names = {0};
    nh_strings patterns = {0};
    nh_strings_split(&names, "group/nested-a group/other memory/nested-b", ' ');
    nh_strings_split(&patterns, line, ' ');
    bool selected[3];
    bool ok = nh_select(&patterns, &names, selected, &error);
    nh_strings_free(&names);
    nh_strings_free(&patterns);
    return ok ? selected[0] * 100 + selected[1] * 10 + selected[2] : -1;
}

TEST(patterns_select_suites_and_cases)
{
    assert_int_equal(selection(""), 111);
    assert_int_equal(selection("all"), 111);
    assert_int_equal(selection("group"), 110);
    assert_int_equal(selection("*/nested-*"), 101);
    assert_int_equal(selection("group/other memory"), 11);
    assert_int_equal(selection("group gruop"), -1);
    assert_contains(error.message, "'gruop'");
    assert_int_equal(selection("gro"), -1);
}

RUN_TESTS(T(defaults_are_the_full_measurement), T(explicit_values_beat_quick),
          T(bad_options_name_their_cause), T(repeat_options_keep_behaviour_and_drop_the_directory),
          T(the_command_in_place_of_several_gpus_drops_no_option),
          T(patterns_select_suites_and_cases))
