/* Usage: fuzz_seeded TARGET ROUNDS FILE...
 * Gives the target each file, and then ROUNDS mutations of them, the same ones every time. The
 * input that fails is left in ./fuzz-TARGET.input; with 0 rounds, that file repeats the failure. */
#include "fuzz.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/number.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const awkward[] = {
    "\"",   "'",        ",",  ";",    "\t",        "\n",      "\r",       " ",
    "=",    "-",        ".",  ":",    "@",         "/",       "[",        "]",
    "{",    "}",        "\\", "&",    "<planted>", "\033[2J", "\xc2\xa0", "\xef\xbb\xbf",
    "\xff", "\xe2\x80", "%s", "null", "false"};
static const char *const numbers[] = {"0",
                                      "1",
                                      "2",
                                      "3",
                                      "-1",
                                      "0.0",
                                      "0.5",
                                      "1,234",
                                      "1e17",
                                      "1e308",
                                      "1e-320",
                                      "nan",
                                      "65536",
                                      "2147483647",
                                      "4294967296",
                                      "9007199254740993",
                                      "9223372036854775807",
                                      "-9223372036854775808",
                                      "18446744073709551616"};

static unsigned short state[3];

static size_t below(size_t count)
{
    return count ? (size_t)nrand48(state) % count : 0;
}

static void replace(nh_text *text, size_t at, size_t length, const char *with, size_t size)
{
    nh_text changed = {0};
    nh_text_append(&changed, text->data, at);
    nh_text_append(&changed, with, size);
    nh_text_append(&changed, text->data + at + length, text->length - at - length);
    nh_text_free(text);
    *text = changed;
}

/* The start of a line; `length` takes in its end. */
static size_t pick_line(const nh_text *text, size_t *length)
{
    size_t start = below(text->length);
    while (start && text->data[start - 1] != '\n')
        start--;
    const char *end = memchr(text->data + start, '\n', text->length - start);
    *length = end ? (size_t)(end - text->data) + 1 - start : text->length - start;
    return start;
}

static void change_number(nh_text *text, size_t at)
{
    at += strcspn(text->data + at, "0123456789");
    while (at && isdigit((unsigned char)text->data[at - 1]))
        at--;
    size_t length = strspn(text->data + at, "0123456789.");
    const char *number = numbers[below(NH_COUNT(numbers))];
    if (length && below(2))
        text->data[at + below(length)] = (char)('0' + below(10));
    else
        replace(text, at, length, number, strlen(number));
}

static void mutate(nh_text *text, const nh_text *donor)
{
    size_t at = below(text->length + 1);
    size_t length;
    size_t line = pick_line(text, &length);
    const char *word = awkward[below(NH_COUNT(awkward))];
    size_t kind = below(16);
    if (kind < 6) {
        change_number(text, at);
    } else if (kind < 9) {
        replace(text, at, 0, word, strlen(word));
    } else if (kind < 10) {
        replace(text, at, at < text->length, &(char){(char)below(256)}, 1);
    } else if (kind < 11) {
        replace(text, at, below(NH_MIN(text->length - at, 16) + 1), "", 0);
    } else if (kind < 13) {
        replace(text, line, length, "", 0);
    } else if (kind < 15) {
        size_t from = pick_line(donor, &length);
        replace(text, line, 0, donor->data + from, length);
    } else {
        replace(text, at, text->length - at, "", 0);
    }
}

/* Not through nh_read_text_file, which would decode it. */
static void read_seed(const char *path, nh_text *seed)
{
    char block[4096];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    CHECK(fd >= 0);
    nh_text_add(seed, "");
    for (ssize_t size; (size = read(fd, block, sizeof(block))) > 0;)
        nh_text_append(seed, block, (size_t)size);
    close(fd);
}

int main(int argc, char **argv)
{
    static nh_text *seeds;
    static nh_text input;
    static nh_text kept_name;
    size_t count = 0;
    int64_t rounds;
    CHECK(argc > 3 && nh_parse_int(argv[2], &rounds) && rounds >= 0);
    for (int i = 3; i < argc; i++)
        read_seed(argv[i], NH_APPEND(seeds, count));
    nh_text_printf(&kept_name, "fuzz-%s.input", argv[1]);
    int here = open(".", O_RDONLY | O_CLOEXEC);
    int kept = open(kept_name.data, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

    fuzz_target *target = fuzz_start(argv[1]);
    for (size_t round = 0; round < count + (size_t)rounds; round++) {
        const nh_text *seed = &seeds[round % count];
        nh_text_clear(&input);
        nh_text_append(&input, seed->data, seed->length);
        for (size_t left = round < count ? 0 : 1 + below(4); left > 0; left--)
            mutate(&input, below(2) ? seed : &seeds[below(count)]);
        CHECK(pwrite(kept, input.data, input.length, 0) == (ssize_t)input.length);
        CHECK(ftruncate(kept, (off_t)input.length) == 0);
        target(&input);
    }
    return unlinkat(here, kept_name.data, 0);
}
