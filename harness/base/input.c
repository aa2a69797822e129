#include "base/input.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK_BYTES = 1 << 16, SIGNATURE_BYTES = 4 };

struct nh_input {
    char *name;
    gzFile file; /* zlib passes through what is not compressed */
    bool ended;
    bool failed;
    nh_error failure;
    bool utf16;
    iconv_t converter;
    char raw[BLOCK_BYTES]; /* read, and not yet decoded */
    size_t raw_length;
    nh_text decoded;
    size_t taken; /* of `decoded` */
    int64_t lines_ended;
};

static void fail(nh_input *input, const char *cause)
{
    nh_error_set(&input->failure, "cannot read %s: %s", input->name, cause);
    input->failed = input->ended = true;
}

static void read_raw(nh_input *input)
{
    int size = gzread(input->file, input->raw + input->raw_length,
                      (unsigned)(BLOCK_BYTES - input->raw_length));
    int cause = errno;
    int code = Z_OK;
    if (size > 0)
        input->raw_length += (size_t)size;
    else
        gzerror(input->file, &code);
    if (code != Z_OK)
        fail(input, code == Z_ERRNO ? strerror(cause) : "its gzip data is damaged or cut short");
    input->ended = size <= 0;
}

static void drop_raw(nh_input *input, size_t size)
{
    input->raw_length -= size;
    memmove(input->raw, input->raw + size, input->raw_length);
}

static void decode(nh_input *input)
{
    if (!input->utf16) {
        nh_text_append(&input->decoded, input->raw, input->raw_length);
        input->raw_length = 0;
        return;
    }
    char *in = input->raw;
    size_t in_left = input->raw_length;
    int cause;
    do {
        char block[4096];
        char *out = block;
        size_t out_left = sizeof(block);
        cause = iconv(input->converter, &in, &in_left, &out, &out_left) == (size_t)-1 ? errno : 0;
        nh_text_append(&input->decoded, block, sizeof(block) - out_left);
    } while (cause == E2BIG);
    /* Half a character waits for the next block, and is where a file was cut if none comes. */
    drop_raw(input, input->raw_length - in_left);
    if (cause == EILSEQ)
        fail(input, "it is not valid UTF-16");
}

static bool skip_mark(nh_input *input, const char *mark)
{
    bool present = strncmp(input->raw, mark, strlen(mark)) == 0;
    if (present)
        drop_raw(input, strlen(mark));
    return present;
}

static void start_converting(nh_input *input, const char *encoding)
{
    input->converter = iconv_open("UTF-8", encoding);
    input->utf16 = (intptr_t)input->converter != -1;
    if (!input->utf16)
        fail(input, "this system cannot convert UTF-16");
}

static void recognise_encoding(nh_input *input)
{
    while (!input->ended && input->raw_length < SIGNATURE_BYTES)
        read_raw(input);
    const char *b = input->raw;
    if (skip_mark(input, "\xef\xbb\xbf"))
        return;
    if (skip_mark(input, "\xff\xfe") || (b[0] && !b[1] && b[2] && !b[3]))
        start_converting(input, "UTF-16LE");
    else if (skip_mark(input, "\xfe\xff") || (!b[0] && b[1] && !b[2] && b[3]))
        start_converting(input, "UTF-16BE");
}

nh_input *nh_input_open(const char *path, nh_error *error)
{
    bool standard = strcmp(path, "-") == 0;
    nh_input *input = nh_calloc(1, sizeof(*input));
    input->name = nh_strdup(standard ? "standard input" : path);
    int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    input->file = fd < 0 ? NULL : gzdopen(fd, "rb");
    if (!input->file)
        fail(input, strerror(errno));
    else
        recognise_encoding(input);
    if (input->failed && !nh_input_close(input, error))
        return NULL;
    decode(input);
    return input;
}

const char *nh_input_name(const nh_input *input)
{
    return input->name;
}

static size_t available(const nh_input *input)
{
    return input->decoded.length - input->taken;
}

static bool refill(nh_input *input)
{
    if (input->ended)
        return false;
    if (input->taken) {
        memmove(input->decoded.data, input->decoded.data + input->taken, available(input) + 1);
        input->decoded.length -= input->taken;
        input->taken = 0;
    }
    read_raw(input);
    decode(input);
    return true;
}

size_t nh_input_peek(nh_input *input, size_t wanted, const char **bytes)
{
    while (available(input) < wanted && refill(input)) {
    }
    *bytes = input->decoded.data + input->taken;
    return available(input);
}

size_t nh_input_chunk(nh_input *input, const char **bytes)
{
    size_t size = nh_input_peek(input, 1, bytes);
    input->taken += size;
    return size;
}

/* Buffers the next line, with the byte after its ending in case that is the LF of a CRLF. */
static size_t buffer_line(nh_input *input)
{
    size_t length = 0;
    do
        length += strcspn(input->decoded.data + input->taken + length, "\r\n");
    while (length + 1 >= available(input) && length <= NH_MAX_LINE_BYTES && refill(input));
    return length;
}

bool nh_input_line(nh_input *input, nh_line *line)
{
    const char *next;
    size_t nuls = 0;
    for (; nuls <= NH_MAX_LINE_BYTES && nh_input_peek(input, 1, &next) && !*next; nuls++)
        input->taken++;
    size_t length = buffer_line(input);
    if (length > NH_MAX_LINE_BYTES || nuls > NH_MAX_LINE_BYTES) {
        nh_error_set(&input->failure,
                     "%s:%" PRId64 ": the line is longer than the limit of %zu MiB", input->name,
                     input->lines_ended + 1, NH_MAX_LINE_BYTES >> 20);
        input->failed = input->ended = true;
    }
    if (input->failed || !available(input))
        return false;
    char *text = input->decoded.data + input->taken;
    *line = (nh_line){.text = text,
                      .length = length,
                      .number = input->lines_ended + 1,
                      .terminated = text[length] != '\0'};
    input->lines_ended += line->terminated;
    input->taken += length + line->terminated + (text[length] == '\r' && text[length + 1] == '\n');
    text[length] = '\0';
    return true;
}

void nh_line_make_plain(nh_line *line)
{
    char *out = line->text + strcspn(line->text, "\033\xc2\xe2");
    for (const char *in = out; *in;) {
        size_t code = strncmp(in, "\033[", 2) == 0 ? 2 + strspn(in + 2, "0123456789;") : 0;
        if (code && (in[code] == 'm' || in[code] == 'K')) {
            in += code + 1;
        } else if (strncmp(in, "\xc2\xa0", 2) == 0) {
            *out++ = ' ';
            in += 2;
        } else if (strncmp(in, "\xe2\x80\x93", 3) == 0 || strncmp(in, "\xe2\x80\x94", 3) == 0) {
            *out++ = '-';
            in += 3;
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
    line->length = (size_t)(out - line->text);
}

int64_t nh_input_lines_taken(const nh_input *input)
{
    return input->lines_ended;
}

bool nh_input_close(nh_input *input, nh_error *error)
{
    bool ok = !input->failed;
    if (!ok)
        *error = input->failure;
    if (input->utf16)
        iconv_close(input->converter);
    if (input->file)
        gzclose(input->file);
    nh_text_free(&input->decoded);
    free(input->name);
    free(input);
    return ok;
}
