/* JSON output. A key of NULL adds an element to the open array. */
#ifndef NH_REPORT_JSON_WRITER_H
#define NH_REPORT_JSON_WRITER_H

#include "base/rank_set.h"

#include <stdint.h>

typedef struct yajl_gen_t *nh_json;

/* Starts a document that is one object, and ends it. */
nh_json nh_json_begin(nh_text *out);
void nh_json_end(nh_json json);

void nh_json_open_object(nh_json json, const char *key);
void nh_json_close_object(nh_json json);
/* A `flat` array stands on one line. */
void nh_json_open_array(nh_json json, const char *key, bool flat);
void nh_json_close_array(nh_json json);

/* null for a `value` of NULL. */
void nh_json_text(nh_json json, const char *key, const char *value);
/* Plain ASCII, whose leading blanks are kept. */
void nh_json_padded(nh_json json, const char *key, const char *value);
void nh_json_int(nh_json json, const char *key, int64_t value);
/* null for 0. */
void nh_json_known(nh_json json, const char *key, int64_t value);
/* With six decimals. */
void nh_json_real(nh_json json, const char *key, double value);
/* With every digit that the double needs; null unless it is finite. */
void nh_json_exact(nh_json json, const char *key, double value);
void nh_json_bool(nh_json json, const char *key, bool value);
void nh_json_null(nh_json json, const char *key);
void nh_json_strings(nh_json json, const char *key, const nh_strings *values);
void nh_json_ranks(nh_json json, const char *key, const nh_rank_set *ranks);

#endif
