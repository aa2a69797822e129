/* manifest.txt: ordered key=value lines. A zeroed manifest is empty. */
#ifndef NH_TABLE_MANIFEST_H
#define NH_TABLE_MANIFEST_H

#include "base/text.h"
#include <stdint.h>

#define NH_MANIFEST_FILE "manifest.txt"
/* The version of the run directory, stored under the key `format`. */
#define NH_RUN_FORMAT 1

typedef struct {
    nh_strings keys;
    nh_strings values;
} nh_manifest;

void nh_manifest_add(nh_manifest *manifest, const char *key, const char *format, ...)
    NH_PRINTF(3, 4);
/* The time now, as 2026-01-31T12:00:00Z. */
void nh_manifest_add_time(nh_manifest *manifest, const char *key);
/* Seconds since 1970 of such a time; 0 if it is NULL or none. */
int64_t nh_seconds_of_time(const char *time);
/* NULL if the key is absent. */
const char *nh_manifest_get(const nh_manifest *manifest, const char *key);
bool nh_manifest_read(const char *path, nh_manifest *manifest, nh_error *error);
bool nh_manifest_write(const char *directory, const nh_manifest *manifest, nh_error *error);
void nh_manifest_free(nh_manifest *manifest);

/* The key of the options that repeat any case; and that of one case's own, for all its launches. */
#define NH_REPEAT_KEY "repeat_options"
void nh_text_add_repeat_key(nh_text *key, const char *case_name);

#endif
