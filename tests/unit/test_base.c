#include "unit.h"

#include "base/number.h"
#include "base/rank_set.h"

#include <stdlib.h>

TEST(numbers_are_taken_whole_or_not_at_all)
{
    int64_t integer;
    double real;
    assert_true(nh_parse_int("-12", &integer));
    assert_int_equal(integer, -12);
    const char *bad_ints[] = {"", " 1", "1x", "1.5", "-", "9223372036854775808"};
    for (size_t i = 0; i < 6; i++)
        assert_false(nh_parse_int(bad_ints[i], &integer));
    assert_true(nh_parse_real("1.5e3", &real));
    assert_near(real, 1500);
    const char *bad_reals[] = {"", "nan", "inf", "0x10", "1e999", "1,5", "1.2.3"};
    for (size_t i = 0; i < 7; i++)
        assert_false(nh_parse_real(bad_reals[i], &real));
}

TEST(sizes_take_binary_suffixes)
{
    int64_t bytes;
    assert_true(nh_parse_size("64k", &bytes));
    assert_int_equal(bytes, 65536);
    assert_true(nh_parse_size("2GiB", &bytes));
    assert_int_equal(bytes, 2147483648);
    const char *bad[] = {"1.5", "-1", "1T", "K", "1iB", "9999999999999G"};
    for (size_t i = 0; i < 6; i++)
        assert_false(nh_parse_size(bad[i], &bytes));
}

TEST(reals_survive_their_text)
{
    srand48(1);
    nh_text text = {0};
    for (int i = 0; i < 2000; i++) {
        double value = drand48() * pow(10, i % 20 - 8);
        double back;
        nh_text_clear(&text);
        nh_text_add_real(&text, value);
        assert_true(nh_parse_real(text.data, &back));
        assert_true(back == value);
    }
    nh_text_clear(&text);
    nh_text_add_real(&text, 256);
    assert_string_equal(text.data, "256.0");
    nh_text_free(&text);
}

TEST(rank_sets_print_as_ranges)
{
    nh_rank_set set = {0};
    nh_text text = {0};
    assert_true(nh_rank_set_parse(&set, "130, 62-65,0,64"));
    assert_int_equal(set.count, 6);
    nh_text_add_ranks(&text, &set);
    assert_string_equal(text.data, "ranks 0,62-65,130");
    assert_false(nh_rank_set_parse(&set, "3-1"));
    assert_false(nh_rank_set_parse(&set, "-1"));
    assert_false(nh_rank_set_parse(&set, "0-99999999"));
    nh_text_free(&text);
    nh_rank_set_free(&set);
}

TEST(cleaning_leaves_one_line_of_valid_utf8)
{
    nh_text text = {0};
    nh_text_add_clean(&text, " a\nb\x1b \xc3\xa9 \xff \xed\xa0\x80 \xe2\x82\n");
    assert_string_equal(text.data, "a b  \xc3\xa9 ? ??? ??");
    nh_text_free(&text);
}

TEST(shell_words_stay_literal)
{
    nh_text text = {0};
    nh_text_add_shell_word(&text, "group/a-b");
    nh_text_add_shell_word(&text, "$(x) it's");
    assert_string_equal(text.data, "group/a-b'$(x) it'\\''s'");
    nh_text_free(&text);
}

RUN_TESTS(T(numbers_are_taken_whole_or_not_at_all), T(sizes_take_binary_suffixes),
          T(reals_survive_their_text), T(rank_sets_print_as_ranges),
          T(cleaning_leaves_one_line_of_valid_utf8), T(shell_words_stay_literal))
