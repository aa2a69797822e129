/* Streaming text input from a file or standard input. It comes out as UTF-8: gzip is unpacked, a
 * byte-order mark is dropped and UTF-16 is converted. Peeks, chunks and lines may be mixed. */
#ifndef NH_BASE_INPUT_H
#define NH_BASE_INPUT_H

#include "base/text.h"

#include <stdint.h>

#define NH_MAX_LINE_BYTES ((size_t)16 << 20)

typedef struct nh_input nh_input;

typedef struct {
    char *text; /* without its ending; the caller may change it, until the next call */
    size_t length;
    int64_t number;  /* from 1 */
    bool terminated; /* false where the input ends in the line, or NUL bytes break it off */
} nh_line;

/* "-" is standard input. Returns NULL on failure. */
nh_input *nh_input_open(const char *path, nh_error *error);
/* The path, or "standard input", for messages. */
const char *nh_input_name(const nh_input *input);

/* Shows what is next without taking it: at least `wanted` bytes unless the input ends sooner, and
 * then a NUL. Returns how many. */
size_t nh_input_peek(nh_input *input, size_t wanted, const char **bytes);
/* Takes some bytes, which last until the next call. Returns how many: 0 at the end. */
size_t nh_input_chunk(nh_input *input, const char **bytes);
/* Takes a line that ends in LF, CRLF or CR; false at the end. NUL bytes, which a crash leaves in a
 * log, are skipped, and split their line into pieces of the same number. */
bool nh_input_line(nh_input *input, nh_line *line);

/* Undoes what terminals and web pages add: colour codes, no-break spaces and long dashes. */
void nh_line_make_plain(nh_line *line);
/* How many lines nh_input_line has taken. */
int64_t nh_input_lines_taken(const nh_input *input);

/* A read error, bad UTF-16 or an overlong line looks like the end of the input, until this returns
 * false with the cause. Otherwise it leaves `error` alone. */
__attribute__((warn_unused_result)) bool nh_input_close(nh_input *input, nh_error *error);

#endif
