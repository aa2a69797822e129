#include "formats/nccl_tests_walk.h"

#include "base/memory.h"
#include "formats/nccl_tests.h"

#include <inttypes.h>
#include <string.h>
#include <yajl/yajl_parse.h>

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
    char key[40];
    const char *fault;
    bool progressed; /* a token has ended since this was cleared */
} walker;

static bool holds_samples(nh_tests_place place)
{
    return place == NH_AT_PROCESS || place == NH_AT_TIMES;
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
    if (holds_samples(w->places[w->depth]))
        return go_on(w, "should be a number");
    if (w->depth == NH_TESTS_MAX_NESTING) {
        *w->key = '\0';
        return go_on(w, "is nested deeper than the limit of 64 levels");
    }
    w->places[++w->depth] = known ? known->place : NH_AT_UNKNOWN;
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

static int on_number(void *context, const char *text, size_t length)
{
    walker *w = context;
    nh_tests_place place = w->places[w->depth];
    const branch *known = holds_samples(place) || !length ? NULL : branch_here(w);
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

static bool feed(walker *w, yajl_handle parser, nh_input *input, nh_error *error)
{
    position at = {.line = nh_input_lines_taken(input) + 1};
    size_t stalled_bytes = 0;
    const char *bytes;
    for (size_t size; (size = nh_input_chunk(input, &bytes));) {
        size_t text_size = strnlen(bytes, size);
        w->progressed = false;
        if (yajl_parse(parser, (const unsigned char *)bytes, text_size) != yajl_status_ok) {
            advance(&at, bytes, NH_MIN(yajl_get_bytes_consumed(parser), text_size));
            return refuse(w, parser, nh_input_name(input), at, error);
        }
        advance(&at, bytes, text_size);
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
