#include "report/json.h"

#include <yajl/yajl_gen.h>

#define SUMMARY_SCHEMA 1

static void print(void *out, const char *bytes, size_t size)
{
    nh_text_append(out, bytes, size);
}

static void add_string(yajl_gen json, const char *string)
{
    nh_text clean = {0};
    nh_text_add_clean(&clean, string);
    yajl_gen_string(json, (const unsigned char *)clean.data, clean.length);
    nh_text_free(&clean);
}

static void add_text_member(yajl_gen json, const char *key, const char *value)
{
    add_string(json, key);
    add_string(json, value);
}

static void add_int_member(yajl_gen json, const char *key, long long value)
{
    add_string(json, key);
    yajl_gen_integer(json, value);
}

static void add_list_member(yajl_gen json, const char *key, const nh_strings *list)
{
    add_string(json, key);
    yajl_gen_array_open(json);
    for (size_t i = 0; i < list->count; i++)
        add_string(json, list->items[i]);
    yajl_gen_array_close(json);
}

static void add_case(yajl_gen json, const nh_case_result *result)
{
    yajl_gen_map_open(json);
    add_text_member(json, "name", result->name);
    add_text_member(json, "status", nh_outcome_name(result->status));
    add_string(json, "culprit_ranks");
    yajl_gen_config(json, yajl_gen_beautify, 0);
    yajl_gen_array_open(json);
    NH_EACH_RANK (rank, &result->culprits)
        yajl_gen_integer(json, rank);
    yajl_gen_array_close(json);
    yajl_gen_config(json, yajl_gen_beautify, 1);
    add_text_member(json, "detail", nh_text_str(&result->detail));
    yajl_gen_map_close(json);
}

void nh_summary_to_json(const nh_summary *summary, nh_text *out)
{
    yajl_gen json = yajl_gen_alloc(NULL);
    yajl_gen_config(json, yajl_gen_print_callback, print, out);
    yajl_gen_config(json, yajl_gen_beautify, 1);
    yajl_gen_config(json, yajl_gen_indent_string, "  ");
    yajl_gen_map_open(json);
    add_int_member(json, "schema", SUMMARY_SCHEMA);
    add_text_member(json, "verdict", summary->verdict);
    add_int_member(json, "exit_code", summary->exit_code);
    add_text_member(json, "backend", summary->backend);
    add_int_member(json, "ranks", summary->rank_count);
    add_string(json, "timings_meaningful");
    yajl_gen_bool(json, summary->meaningful);
    add_list_member(json, "problems", &summary->problems);
    add_list_member(json, "warnings", &summary->warnings);
    add_string(json, "cases");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < summary->case_count; i++)
        add_case(json, &summary->cases[i]);
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
    yajl_gen_free(json);
}
