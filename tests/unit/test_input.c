#include "base/input.h"
#include "base/memory.h"
#include "formats/log_line.h"
#include "scratch_file.h"
#include "unit.h"

#include <stdlib.h>

/* Each line as "number:text", then "|" if it was terminated and "~" if not. */
static void check_lines(const char *bytes, size_t size, const char *expected)
{
    nh_error error;
    nh_text seen = {0};
    nh_input *input = nh_input_open(scratch_file(bytes, size), &error);
    assert_non_null(input);
    for (nh_line line; nh_input_line(input, &line);)
        nh_text_printf(&seen, "%d:%s%c", (int)line.number, line.text, line.terminated ? '|' : '~');
    assert_true(nh_input_close(input, &error));
    assert_string_equal(nh_text_str(&seen), expected);
    nh_text_free(&seen);
}
#define assert_lines(bytes, expected) check_lines(bytes, sizeof(bytes) - 1, expected)

TEST(lines_end_in_any_way)
{
    assert_lines("", "");
    assert_lines("a\nb\r\n\nc\rd", "1:a|2:b|3:|4:c|5:d~");
    assert_lines("a\r", "1:a|");
    assert_lines("\0\0\0\0ab\0\0c\nd\0\0", "1:ab~1:c|2:d~");
}

TEST(encodings_become_utf8)
{
    assert_lines("\xef\xbb\xbfx\n", "1:x|");
    assert_lines("\xff\xfex\0\xb5\0\r\0\n\0y", "1:x\xc2\xb5|");
    assert_lines("\xfe\xff\0x\0\n", "1:x|");
    assert_lines("x\0y\0\n\0", "1:xy|");
}

TEST(endings_and_characters_may_straddle_blocks)
{
    enum { LINES = 70000 };
    static const struct {
        const char *mark, *line;
        size_t size;
    } forms[] = {{"", "\xf0\x9f\x98\x80z\r\n", 7}, {"\xff\xfe", "\x3d\xd8\0\xdez\0\r\0\n\0", 10}};
    for (size_t f = 0; f < NH_COUNT(forms); f++) {
        nh_text file = {0};
        nh_text expected = {0};
        nh_text_add(&file, forms[f].mark);
        for (int i = 1; i <= LINES; i++) {
            nh_text_append(&file, forms[f].line, forms[f].size);
            nh_text_printf(&expected, "%d:\xf0\x9f\x98\x80z|", i);
        }
        check_lines(file.data, file.length, expected.data);
        nh_text_free(&file);
        nh_text_free(&expected);
    }
}

TEST(a_peek_takes_nothing)
{
    nh_error error;
    nh_line line;
    const char *bytes;
    nh_input *input = nh_input_open(scratch_file("ab\ncd", 5), &error);
    assert_int_equal(nh_input_peek(input, 100, &bytes), 5);
    assert_true(nh_input_line(input, &line));
    assert_string_equal(line.text, "ab");
    assert_int_equal(nh_input_chunk(input, &bytes), 2);
    assert_string_equal(bytes, "cd");
    assert_int_equal(nh_input_chunk(input, &bytes), 0);
    assert_true(nh_input_close(input, &error));
}

TEST(failures_name_their_cause)
{
    nh_error error;
    nh_line line;
    assert_null(nh_input_open("/", &error));
    assert_contains(error.message, "Is a directory");
    assert_null(nh_input_open(scratch_file("\x1f\x8b\x08\x08", 4), &error));
    assert_contains(error.message, "gzip data is damaged or cut short");
    nh_input *zeros = nh_input_open("/dev/zero", &error);
    assert_false(nh_input_line(zeros, &line));
    assert_false(nh_input_close(zeros, &error));
    assert_contains(error.message, "limit of 16 MiB");

    char *bytes = memset(nh_calloc(NH_MAX_LINE_BYTES + 3, 1), 'x', NH_MAX_LINE_BYTES + 3);
    bytes[1] = '\n';
    nh_input *input = nh_input_open(scratch_file(bytes, NH_MAX_LINE_BYTES + 3), &error);
    assert_true(nh_input_line(input, &line));
    assert_false(nh_input_line(input, &line));
    assert_false(nh_input_close(input, &error));
    assert_contains(error.message, ":2: the line is longer than the limit of 16 MiB");
    free(bytes);
}

TEST(launchers_labels_are_recognised)
{
    static const struct {
        const char *line, *rest;
        int rank;
        const char *host;
    } cases[] = {
        {"[1,12]<stdout>:  8  2", "  8  2", 12},
        {"[prterun-n0-77@1,3]<stderr>: x", " x", 3},
        {"Mon Jan  1 10:00:00 2024[1,2]<stdout>:x", "x", 2},
        {"  5: # size", "# size", 5},
        {"5:", "", 5},
        {"[7] x", "x", 7},
        {"1: [default0]:[rank8]:x", "x", 1},
        {"[default0]:[rank8]:x", "x", 8},
        {"Mon Jan  5 10:00:00 2026<stdout>:  8", "  8", -1},
        {"[Mon Jan  5 10:00:00 2026][1,4]<stdout>: # x", " # x", 4},
        {"gpu07: # size", "# size", -1, "gpu07"},
        {"alpha:    8  2", "   8  2", -1, "alpha"},
        {"gpu07:  3: x", "x", 3, "gpu07"},
        {"[pod/job-worker-0/main] 2026-01-05T10:00:00.000000001Z  8", " 8", -1, "job-worker-0"},
        {"2026-01-05T10:00:00.1+01:00 stdout F # size", "# size", -1},
        {"Jan 05 10:00:00 gpu07 python3[41]:   8", "  8", -1, "gpu07"},
        {"2026-01-05T10:00:00+0000 gpu07 kernel: NVRM", "NVRM", -1, "gpu07"},
        {"(Worker pid=7, ip=192.0.2.1) # x", "# x", -1, "192.0.2.1"},
        {"bench\tRun it\t2026-01-05T10:00:00.0000001Z # x", "# x", -1},
        {"2026-01-05T10:00:00.000001Z 01O # x", "# x", -1},
        {"[2026-01-05T10:00:00.000Z] # x", "# x", -1},
        {"trainer-1  | # x", "# x", -1, "trainer-1"},
        {"[ 8123.000017] NVRM", "NVRM", -1},
        {"srun: error: x", "srun: error: x", -1},
        {"node0:1:2 [0] NCCL", "node0:1:2 [0] NCCL", -1},
        {"10:20:30 x", "10:20:30 x", -1},
        {"1234:55:56 [0] NCCL INFO", "1234:55:56 [0] NCCL INFO", -1},
        {"[node0:77] PMIX", "[node0:77] PMIX", -1},
        {"99999999999: x", "99999999999: x", -1},
    };
    for (size_t i = 0; i < NH_COUNT(cases); i++) {
        nh_log_labels labels;
        const char *rest = cases[i].line + nh_log_labels_read(cases[i].line, &labels);
        assert_string_equal(rest, cases[i].rest);
        assert_int_equal(labels.rank, cases[i].rank);
        assert_string_equal(labels.host, cases[i].host ? cases[i].host : "");
    }
}

RUN_TESTS(T(lines_end_in_any_way), T(encodings_become_utf8),
          T(endings_and_characters_may_straddle_blocks), T(a_peek_takes_nothing),
          T(failures_name_their_cause), T(launchers_labels_are_recognised))
