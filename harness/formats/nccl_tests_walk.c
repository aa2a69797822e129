#include "formats/nccl_tests_walk.h"

#include "base/memory.h"
#include "base/number.h"
#include "formats/nccl_tests.h"

#include <inttypes.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#define MOST_US 0x1p62
#include <math.h>
#include <strings.h>

typedef struct {
    const char *key;
    nh_tests_place parent;
    nh_tests_place place;
    char bracket;
    int placement;
} branch;

static const branch branches[] = {
    {"args", NH_AT_TOP, NH_AT_ARGS, '[', 0},
    {"config", NH_AT_TOP, NH_AT_CONFIG, '{', 0},
    {"devices", NH_AT_CONFIG, NH_AT_DEVICES, '[', 0},
    {"", NH_AT_DEVICES, NH_AT_DEVICE, '{', 0},
    {"results", NH_AT_TOP, NH_AT_RESULTS, '[', 0},
    {"", NH_AT_RESULTS, NH_AT_ROW, '{', 0},
    {"out_of_place", NH_AT_ROW, NH_AT_FIGURES, '{', NH_OUT_OF_PLACE},
    {"in_place", NH_AT_ROW, NH_AT_FIGURES, '{', NH_IN_PLACE},
    {"out_of_place_per_iter", NH_AT_ROW, NH_AT_PER_ITERATION, '{', NH_OUT_OF_PLACE},
    {"in_place_per_iter", NH_AT_ROW, NH_AT_PER_ITERATION, '{', NH_IN_PLACE},
    {"times_us", NH_AT_PER_ITERATION, NH_AT_TIMES, '[', 0},
    {"per_process_max_times_us", NH_AT_PER_ITERATION, NH_AT_PROCESSES, '[', 0},
    {"", NH_AT_PROCESSES, NH_AT_PROCESS, '[', 0},
    {"out_of_bounds", NH_AT_TOP, NH_AT_BOUNDS, '{', 0},
    {"average_bus_bandwidth", NH_AT_TOP, NH_AT_BANDWIDTH, '{', 0},
    {"errors", NH_AT_TOP, NH_AT_ERRORS, '[', 0},
};

typedef struct {
    const nh_tests_visitor *visitor;
    nh_tests_place places[NH_TESTS_MAX_NESTING + 1]; /* by depth, from 1 */
    int depth;
    nh_tests_times *times; /* inside an array of them */
    bool opened;           /* the last bracket began that array */
    char key[40];
    const char *fault;
    bool progressed; /* a token has ended since this was cleared */
} walker;

const char *nh_tests_read_real(const char *text, size_t length, double *value)
{
    if (nh_parse_real_bytes(text, length, value))
        return *value < 0 || *value > MOST_US ? "is out of range" : NULL;
    *value = NAN;
    return !length || (length == 3 && strncasecmp(text, "nan", 3) == 0) ? NULL : "is no number";
}

static const branch *branch_here(const walker *w)
{
    for (size_t i = 0; i < NH_COUNT(branches); i++)
        if (branches[i].parent == w->places[w->depth] && strcmp(branches[i].key, w->key) == 0)
            return &branches[i];
    return NULL;
}

static int go_on(walker *w, const char *fault)
{
    w->progressed = true;
    w->fault = fault;
    if (!fault)
        *w->key = '\0';
    return !fault;
}

static int misshapen(walker *w, const branch *expected)
{
    return go_on(w, expected->bracket == '[' ? "should be an array" : "should be an object");
}

static int open_container(walker *w, char bracket)
{
    static const branch top = {.place = NH_AT_TOP, .bracket = '{'};
    const branch *known = w->depth ? branch_here(w) : &top;
    if (known && known->bracket != bracket)
        return misshapen(w, known);
    if (w->times)
        return go_on(w, "should be a number");
    if (w->depth == NH_TESTS_MAX_NESTING) {
        *w->key = '\0';
        return go_on(w, "is nested deeper than the limit of 64 levels");
    }
    w->places[++w->depth] = known ? known->place : NH_AT_UNKNOWN;
    w->opened = known && (known->place == NH_AT_TIMES || known->place == NH_AT_PROCESS);
    if (w->opened)
        w->times = w->visitor->times(w->visitor->context, known->place);
    return go_on(w, known ? w->visitor->enter(w->visitor->context, known->place, known->placement)
                          : NULL);
}

static int on_object(void *context)
{
    return open_container(context, '{');
}

static int on_array(void *context)
{
    return open_container(context, '[');
}

static int on_close(void *context)
{
    walker *w = context;
    nh_tests_place place = w->places[w->depth--];
    w->times = NULL;
    return go_on(w, place ? w->visitor->leave(w->visitor->context, place) : NULL);
}

static int on_key(void *context, const unsigned char *key, size_t length)
{
    walker *w = context;
    length = NH_MIN(length, sizeof(w->key) - 1);
    for (size_t i = 0; i < length; i++)
        w->key[i] = (char)(key[i] >= 'A' && key[i] <= 'Z' ? key[i] - 'A' + 'a' : key[i]);
    w->key[length] = '\0';
    w->progressed = true;
    return true;
}

static double *next_time(nh_tests_times *times)
{
    if (times->count == times->room)
        times->us = nh_realloc(times->us, times->room += times->room + 1024, sizeof(double));
    return &times->us[times->count++];
}

static int on_number(void *context, const char *text, size_t length)
{
    walker *w = context;
    if (w->times)
        return go_on(w, nh_tests_read_real(text, length, next_time(w->times)));
    nh_tests_place place = w->places[w->depth];
    const branch *known = length ? branch_here(w) : NULL;
    if (known)
        return misshapen(w, known);
    return go_on(w, place ? w->visitor->value(w->visitor->context, place, w->key, text, length)
                          : NULL);
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return on_number(context, (const char *)text, length);
}

static int on_boolean(void *context, int value)
{
    return on_number(context, value ? "true" : "false", value ? 4 : 5);
}

static int on_null(void *context)
{
    return on_number(context, "", 0);
}

typedef struct {
    int64_t line;
    size_t column;
} position;

static void advance(position *at, const char *bytes, size_t size)
{
    const char *end = bytes + size;
    for (const char *newline; (newline = memchr(bytes, '\n', (size_t)(end - bytes)));) {
        *at = (position){.line = at->line + 1};
        bytes = newline + 1;
    }
    at->column += (size_t)(end - bytes);
}

/* Never quotes the file. */
static bool refuse(const walker *w, yajl_handle parser, const char *name, position at,
                   nh_error *error)
{
    unsigned char *syntax = w->fault ? NULL : yajl_get_error(parser, 0, NULL, 0);
    NH_AUTO(nh_text) cause = {0};
    if (syntax)
        nh_text_printf(&cause, "not valid JSON: %s", nh_trim((char *)syntax));
    else
        nh_text_printf(&cause, "%s %s", *w->key ? w->key : "the value", w->fault);
    nh_error_set(error, "%s:%" PRId64 ":%zu: %s", name, at.line, at.column, cause.data);
    if (syntax)
        yajl_free_error(parser, syntax);
    return false;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Takes the plain decimals that open an array of times, each with its comma, so that the array
 * stays valid for yajl. Its lexer would take as long as all the rest of `analyze`. */
static const char *take_plain_times(nh_tests_times *times, const char *at, const char *end)
{
    for (double us; end - at > 2 && is_digit(*at) && (*at != '0' || !is_digit(at[1]));) {
        const char *after = nh_parse_decimal(at, end, &us);
        if (end - after < 2 || after[0] != ',' || !is_digit(after[1]) || after[-1] == '.' ||
            us > MOST_US)
            break;
        *next_time(times) = us;
        at = after + 1;
    }
    return at;
}

/* Gives yajl a chunk in pieces that end at a bracket. Returns where it failed, or NULL. */
static const char *feed_chunk(walker *w, yajl_handle parser, const char *at, const char *end)
{
    while (at < end) {
        const char *bracket = memchr(at, '[', (size_t)(end - at));
        size_t size = (size_t)((bracket ? bracket + 1 : end) - at);
        w->opened = false;
        if (yajl_parse(parser, (const unsigned char *)at, size) != yajl_status_ok)
            return at + NH_MIN(yajl_get_bytes_consumed(parser), size);
        at = w->opened ? take_plain_times(w->times, at + size, end) : at + size;
    }
    return NULL;
}

static bool feed(walker *w, yajl_handle parser, nh_input *input, nh_error *error)
{
    position at = {.line = nh_input_lines_taken(input) + 1};
    size_t stalled_bytes = 0;
    const char *bytes;
    for (size_t size; (size = nh_input_chunk(input, &bytes));) {
        size_t text_size = strnlen(bytes, size);
        w->progressed = false;
        const char *failed = feed_chunk(w, parser, bytes, bytes + text_size);
        advance(&at, bytes, failed ? (size_t)(failed - bytes) : text_size);
        if (failed)
            return refuse(w, parser, nh_input_name(input), at, error);
        stalled_bytes = w->progressed ? 0 : stalled_bytes + size;
        if (stalled_bytes > NH_TESTS_MAX_VALUE_BYTES) {
            w->fault = "is longer than the limit of 1 MiB";
            return refuse(w, parser, nh_input_name(input), at, error);
        }
        if (text_size < size && w->depth) /* a crash leaves NUL bytes where the data ends */
            break;
    }
    return true;
}

bool nh_tests_walk(nh_input *input, const nh_tests_visitor *visitor, nh_error *error)
{
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_boolean,
                                             .yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_close,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_close};
    walker w = {.visitor = visitor};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &w);
    yajl_config(parser, yajl_allow_multiple_values, 1);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    /* The parse is never completed: that would take a number that was cut for a whole one. */
    bool ok = feed(&w, parser, input, error);
    yajl_free(parser);
    return ok;
}
