#include "report/json_writer.h"

#include "base/memory.h"
#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <yajl/yajl_gen.h>

static void print(void *out, const char *bytes, size_t size)
{
    nh_text_append(out, bytes, size);
}

static nh_json add_string(nh_json json, const char *string)
{
    if (string) {
        NH_AUTO(nh_text) clean = {0};
        nh_text_add_clean(&clean, string);
        yajl_gen_string(json, (const unsigned char *)clean.data, clean.length);
    }
    return json;
}

nh_json nh_json_begin(nh_text *out)
{
    nh_json json = yajl_gen_alloc(NULL);
    yajl_gen_config(json, yajl_gen_print_callback, print, out);
    yajl_gen_config(json, yajl_gen_beautify, 1);
    yajl_gen_config(json, yajl_gen_indent_string, "  ");
    yajl_gen_map_open(json);
    return json;
}

void nh_json_end(nh_json json)
{
    yajl_gen_map_close(json);
    yajl_gen_free(json);
}

void nh_json_open_object(nh_json json, const char *key)
{
    yajl_gen_map_open(add_string(json, key));
}

void nh_json_close_object(nh_json json)
{
    yajl_gen_map_close(json);
}

void nh_json_open_array(nh_json json, const char *key, bool flat)
{
    yajl_gen_config(add_string(json, key), yajl_gen_beautify, !flat);
    yajl_gen_array_open(json);
}

void nh_json_close_array(nh_json json)
{
    yajl_gen_array_close(json);
    yajl_gen_config(json, yajl_gen_beautify, 1);
}

void nh_json_text(nh_json json, const char *key, const char *value)
{
    if (value)
        add_string(add_string(json, key), value);
    else
        nh_json_null(json, key);
}

void nh_json_padded(nh_json json, const char *key, const char *value)
{
    yajl_gen_string(add_string(json, key), (const unsigned char *)value, strlen(value));
}

void nh_json_int(nh_json json, const char *key, int64_t value)
{
    yajl_gen_integer(add_string(json, key), value);
}

void nh_json_real(nh_json json, const char *key, double value)
{
    char digits[400]; /* for the largest double */
    locale_t previous = uselocale(nh_c_locale());
    int length = snprintf(digits, sizeof(digits), "%.6f", value);
    uselocale(previous);
    yajl_gen_number(add_string(json, key), digits, (size_t)length);
}

void nh_json_exact(nh_json json, const char *key, double value)
{
    NH_AUTO(nh_text) number = {0};
    if (isfinite(value))
        nh_text_add_real(&number, value);
    else
        nh_text_add(&number, "null");
    yajl_gen_number(add_string(json, key), number.data, number.length);
}

void nh_json_bool(nh_json json, const char *key, bool value)
{
    yajl_gen_bool(add_string(json, key), value);
}

void nh_json_null(nh_json json, const char *key)
{
    yajl_gen_null(add_string(json, key));
}

void nh_json_strings(nh_json json, const char *key, const nh_strings *values)
{
    nh_json_open_array(json, key, !values->count);
    for (size_t i = 0; i < values->count; i++)
        nh_json_text(json, NULL, values->items[i]);
    nh_json_close_array(json);
}

void nh_json_ranks(nh_json json, const char *key, const nh_rank_set *ranks)
{
    nh_json_open_array(json, key, true);
    NH_EACH_RANK (rank, ranks)
        nh_json_int(json, NULL, rank);
    nh_json_close_array(json);
}

void nh_json_known(nh_json json, const char *key, int64_t value)
{
    if (value)
        nh_json_int(json, key, value);
    else
        nh_json_null(json, key);
}
