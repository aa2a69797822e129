#include "table/manifest.h"

#include "base/files.h"
#include "base/memory.h"
#include "table/launch.h"

#include <string.h>
#include <strings.h>
#include <time.h>

#define MAX_BYTES ((size_t)64 << 20)

void nh_manifest_add(nh_manifest *manifest, const char *key, const char *format, ...)
{
    NH_AUTO(nh_text) value = {0};
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&value, format, args);
    va_end(args);

    NH_AUTO(nh_text) clean = {0};
    nh_text_add_clean(&clean, key);
    nh_strings_add(&manifest->keys, clean.data);
    nh_text_clear(&clean);
    nh_text_add_clean(&clean, value.data);
    nh_strings_add(&manifest->values, clean.data);
}

void nh_manifest_add_time(nh_manifest *manifest, const char *key)
{
    char stamp[32];
    struct tm utc;
    strftime(stamp, sizeof(stamp), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &utc));
    nh_manifest_add(manifest, key, "%s", stamp);
}

const char *nh_manifest_get(const nh_manifest *manifest, const char *key)
{
    const char *other_case = NULL;
    for (size_t i = 0; i < manifest->keys.count; i++) {
        if (strcasecmp(manifest->keys.items[i], key) != 0)
            continue;
        if (strcmp(manifest->keys.items[i], key) == 0) /* variants may differ only in case */
            return manifest->values.items[i];
        other_case = other_case ? other_case : manifest->values.items[i];
    }
    return other_case;
}

static char *next_line(char **rest)
{
    char *line = *rest;
    char *end = line + strcspn(line, "\r\n");
    *rest = *end ? end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1) : NULL;
    *end = '\0';
    return nh_trim(line);
}

bool nh_manifest_read(const char *path, nh_manifest *manifest, nh_error *error)
{
    NH_AUTO(nh_text) content = {0};
    bool ok = nh_read_text_file(path, MAX_BYTES, &content, error);
    if (ok && strlen(content.data) != content.length)
        ok = nh_error_set(error, "%s is not text", path);
    char *rest = content.data;
    for (size_t number = 1; ok && rest; number++) {
        char *value = next_line(&rest);
        if (!*value || *value == '#')
            continue;
        const char *key = nh_trim(strsep(&value, "="));
        if (value && *key)
            nh_manifest_add(manifest, key, "%s", value);
        else
            ok =
                nh_error_set(error, "%s:%zu: expected key=value, found '%.60s'", path, number, key);
    }
    return ok;
}

bool nh_manifest_write(const char *directory, const nh_manifest *manifest, nh_error *error)
{
    NH_AUTO(nh_text) content = {0};
    for (size_t i = 0; i < manifest->keys.count; i++)
        nh_text_printf(&content, "%s=%s\n", manifest->keys.items[i], manifest->values.items[i]);
    return nh_replace_file(directory, NH_MANIFEST_FILE, &content, error);
}

void nh_manifest_free(nh_manifest *manifest)
{
    nh_strings_free(&manifest->keys);
    nh_strings_free(&manifest->values);
}

void nh_text_add_repeat_key(nh_text *key, const char *case_name)
{
    nh_text_printf(key, NH_REPEAT_KEY ".%.*s", (int)nh_launch_of(case_name).case_length, case_name);
}

int64_t nh_seconds_of_time(const char *time)
{
    struct tm parts = {0};
    return time && strptime(time, "%Y-%m-%dT%H:%M:%S", &parts) ? timegm(&parts) : 0;
}
