/* The targets for what people type: each line of the input is one word. */
#include "fuzz.h"

#include "base/number.h"
#include "base/rank_set.h"
#include "report/json_writer.h"
#include "run/options.h"
#include "sim/fault_spec.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void each_word(const nh_text *input, void (*check)(const char *word))
{
    nh_strings words = {0};
    nh_strings_split(&words, input->data, '\n');
    for (size_t i = 0; i < words.count; i++)
        check(words.items[i]);
    nh_strings_free(&words);
}

static void check_int(const char *word)
{
    char *end;
    errno = 0;
    int64_t expected = strtoll(word, &end, 10);
    bool is_int = !errno && !*end;
    int64_t value;
    CHECK(nh_parse_int(word, &value) == is_int && (!is_int || value == expected));
}

static void check_written_real(double value)
{
    nh_text text = {0};
    double back;
    nh_text_add_real(&text, value);
    CHECK(nh_parse_real(text.data, &back) && back == value);

    nh_text written = {0};
    nh_json json = nh_json_begin(&written);
    nh_json_real(json, "x", value);
    nh_json_end(json);
    nh_text_clear(&text);
    nh_text_printf(&text, " %.6f\n", value);
    CHECK(strstr(written.data, text.data));
    nh_text_free(&written);
    nh_text_free(&text);
}

static void check_real(const char *word)
{
    char *end;
    double expected = strtod(word, &end);
    bool is_real = !*end && isfinite(expected) && !strpbrk(word, "xX");
    double value;
    CHECK(nh_parse_real(word, &value) == is_real);
    if (is_real) {
        CHECK(value == expected && !signbit(value) == !signbit(expected));
        check_written_real(value);
    }
}

static void check_size(const char *word)
{
    int64_t bytes;
    int64_t back;
    if (!nh_parse_size(word, &bytes))
        return;
    nh_text text = {0};
    nh_text_add_size(&text, bytes);
    char *blank = strchr(text.data, ' ');
    memmove(blank, blank + 1, strlen(blank));
    CHECK(bytes >= 0 && nh_parse_size(text.data, &back) && back == bytes);
    nh_text_free(&text);
}

/* They are read as the C library reads them, and come back from what the harness writes. */
void fuzz_numbers(const nh_text *input)
{
    each_word(input, check_int);
    each_word(input, check_real);
    each_word(input, check_size);
}

static void check_missing(const nh_rank_set *set, int rank_count)
{
    nh_rank_set missing = {0};
    nh_rank_set both = {0};
    nh_rank_set_add_missing(&missing, set, rank_count);
    for (int rank = 0; rank < rank_count + 64; rank++)
        CHECK(nh_rank_set_has(&missing, rank) ==
              (rank < rank_count && !nh_rank_set_has(set, rank)));
    for (int twice = 0; twice < 2; twice++) {
        nh_rank_set_add_all(&both, &missing);
        nh_rank_set_add_all(&both, set);
    }
    CHECK(both.count == missing.count + set->count);
    nh_rank_set_free(&missing);
    nh_rank_set_free(&both);
}

static void check_ranks(const char *word)
{
    nh_rank_set set = {0};
    nh_rank_set back = {0};
    nh_text text = {0};
    if (nh_rank_set_parse(&set, word)) {
        nh_text_add_ranges(&text, &set);
        CHECK(nh_rank_set_parse(&back, nh_text_str(&text)) && back.count == set.count);
        int count = 0;
        NH_EACH_RANK (rank, &set)
            count += rank < NH_MAX_RANKS && nh_rank_set_has(&back, rank);
        CHECK(count == set.count);
        check_missing(&set, count % 300 + (int)strlen(word));
    }
    nh_text_free(&text);
    nh_rank_set_free(&back);
    nh_rank_set_free(&set);
}

void fuzz_ranks(const nh_text *input)
{
    each_word(input, check_ranks);
}

static void check_fault(const char *word)
{
    nh_injection fault;
    nh_error error = {""};
    if (nh_injection_parse(word, &fault, &error))
        CHECK(fault.kind < NH_INJECT_KIND_COUNT && fault.rank >= -1 && fault.nth >= 0);
    else
        CHECK(*error.message);
}

/* Undoes nh_text_add_shell_word. */
static void split_as_shell(const char *line, nh_strings *words)
{
    nh_text word = {0};
    for (bool quoted = false; *line; line++) {
        if (*line == '\'')
            quoted = !quoted;
        else if (quoted || *line != ' ')
            nh_text_append(&word, line += !quoted && *line == '\\', 1);
        if (!line[1] || (!quoted && *line == ' ')) {
            nh_strings_add(words, nh_text_str(&word));
            nh_text_clear(&word);
        }
    }
    nh_text_free(&word);
}

/* Returns whether they parse, and then gives the options of the command that repeats the run. */
static bool parse_options(const nh_strings *words, nh_text *repeat)
{
    nh_run_options options;
    nh_error error = {""};
    bool ok = nh_run_options_parse((int)words->count, words->items, &options, &error);
    if (ok)
        nh_text_add_run_options(repeat, &options, NH_WITH_ALL);
    CHECK(ok || *error.message);
    nh_run_options_free(&options);
    return ok;
}

/* The options of `run`, with its fault and variant specs. The repeating command repeats itself. */
void fuzz_options(const nh_text *input)
{
    each_word(input, check_fault);
    nh_strings words = {0};
    nh_text first = {0};
    nh_text second = {0};
    nh_strings_split(&words, input->data, '\n');
    if (parse_options(&words, &first)) {
        nh_strings_free(&words);
        split_as_shell(nh_text_str(&first), &words);
        CHECK(parse_options(&words, &second));
        CHECK(strcmp(nh_text_str(&first), nh_text_str(&second)) == 0);
    }
    nh_strings_free(&words);
    nh_text_free(&first);
    nh_text_free(&second);
}
