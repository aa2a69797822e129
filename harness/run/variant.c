#include "run/variant.h"

#include "base/memory.h"
#include "nccl/variables.h"
#include "run/loader.h"
#include "run/settings.h"
#include "table/launch.h"

#include <stdlib.h>
#include <string.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define LIBRARY_KEY "nccl="

bool nh_variant_is_name(const char *name)
{
    return name && *name && strlen(name) < NH_VARIANT_NAME_SIZE &&
           !name[strspn(name, CAPITALS "abcdefghijklmnopqrstuvwxyz" DIGITS "-_.")];
}

static bool names_library(const char *text)
{
    return strncmp(text, LIBRARY_KEY, strlen(LIBRARY_KEY)) == 0;
}

static bool starts_setting(const char *text)
{
    return names_library(text) ||
           (strspn(text, CAPITALS "_") && text[strspn(text, CAPITALS DIGITS "_")] == '=');
}

/* Values hold commas too, as in NCCL_ALGO=Ring,Tree, so only one before a key ends a setting. */
static void split(const char *settings, nh_strings *list)
{
    for (const char *start = settings, *end = settings; *start; end++) {
        if (*end && (*end != ',' || !starts_setting(end + 1)))
            continue;
        nh_strings_printf(list, "%.*s", (int)(end - start), start);
        start = end + (*end != '\0');
    }
}

/* A value may be a secret, unless the setting is a known one, or a small number for NCCL or CUDA.
 */
static bool may_be_shown(const char *setting, const char *value)
{
    bool small_number = strlen(value) < 6 && !value[strspn(value, DIGITS)];
    return !*value || names_library(setting) || nh_setting_may_be_shown(setting) ||
           (small_number &&
            (strncmp(setting, "NCCL_", 5) == 0 || strncmp(setting, "CUDA_", 5) == 0));
}

void nh_text_add_shown_settings(nh_text *text, const char *settings)
{
    NH_AUTO(nh_strings) list = {0};
    split(settings, &list);
    nh_text_add(text, "");
    for (size_t i = 0; i < list.count; i++) {
        const char *setting = list.items[i];
        const char *value = strchrnul(setting, '=');
        value += *value != '\0';
        nh_text_printf(text, "%s%.*s%s", i ? "," : "", (int)(value - setting), setting,
                       may_be_shown(setting, value) ? value : NH_NOT_SHOWN);
    }
}

void nh_text_add_shown_word(nh_text *text, const char *word, const nh_strings *specs)
{
    const char *spec =
        strncmp(word, "--variant=", strlen("--variant=")) == 0 ? strchr(word, '=') + 1 : word;
    const char *colon = nh_strings_has(specs, spec) ? strchr(spec, ':') : NULL;
    NH_AUTO(nh_text) shown = {0};
    nh_text_append(&shown, word, colon ? (size_t)(colon + 1 - word) : strlen(word));
    nh_text_add_shown_settings(&shown, colon ? colon + 1 : "");
    nh_text_add_shell_word(text, shown.data);
}

static void add_variant(nh_variants *variants, const char *name, const char *settings)
{
    for (size_t i = 0; i < variants->names.count; i++) {
        if (strcmp(variants->names.items[i], name) != 0)
            continue;
        nh_text all = {0};
        nh_text_add(&all, variants->settings.items[i]);
        nh_text_separate(&all, *settings ? "," : "");
        nh_text_add(&all, settings);
        free(variants->settings.items[i]);
        variants->settings.items[i] = all.data;
        return;
    }
    nh_strings_add(&variants->names, name);
    nh_strings_add(&variants->settings, settings);
}

/* NCCL ignores a misspelt variable, and the variants would then be the same. */
static bool check_names(const char *variant, const char *settings, nh_error *error)
{
    NH_AUTO(nh_strings) list = {0};
    split(settings, &list);
    for (size_t i = 0; i < list.count; i++) {
        char *name = list.items[i];
        name[strcspn(name, "=")] = '\0';
        NH_AUTO_FREE char *meant = getenv(name) ? NULL : nh_nccl_variable_like(name);
        if (meant)
            return nh_error_set(error,
                                "--variant %s: NCCL has no variable %s; did you mean %s? If the "
                                "name is right, export it with an empty value first",
                                variant, name, meant);
        if (strncmp(name, "NCCL_TESTS_", strlen("NCCL_TESTS_")) == 0)
            return nh_error_set(
                error,
                "--variant %s: %s must be the same in all variants, so set it in the environment",
                variant, name);
    }
    return true;
}

static bool parse_spec(const char *spec, nh_variants *variants, nh_error *error)
{
    NH_AUTO_FREE char *name = nh_strdup(spec);
    char *colon = strchr(name, ':');
    const char *settings = colon ? colon + 1 : "";
    if (colon)
        *colon = '\0';
    if (strstr(name, ".nccl_")) /* as in the manifest's variant.NAME.nccl_version */
        return nh_error_set(error, "a variant's name cannot hold '.nccl_', as '%s' does", name);
    bool ok = nh_variant_is_name(name) && (!*settings || starts_setting(settings));
    if (ok && !check_names(name, settings, error))
        return false;
    if (ok)
        add_variant(variants, name, settings);
    return ok || nh_error_set(error,
                              "--variant takes NAME:nccl=PATH or NAME:VARIABLE=VALUE,..., with up "
                              "to %d letters, digits, '.', '-' and '_' in the name; not '%s'",
                              NH_VARIANT_NAME_SIZE - 1, spec);
}

bool nh_variants_parse(const nh_strings *specs, nh_variants *variants, nh_error *error)
{
    for (size_t i = 0; i < specs->count; i++)
        if (!parse_spec(specs->items[i], variants, error))
            return false;
    if (variants->names.count != 1)
        return true;
    if (strcmp(variants->names.items[0], NH_ONLY_VARIANT) == 0)
        return nh_error_set(error, "--variant " NH_ONLY_VARIANT " needs another to compare with");
    nh_variants lone = *variants;
    *variants = (nh_variants){0};
    add_variant(variants, NH_ONLY_VARIANT, "");
    add_variant(variants, lone.names.items[0], lone.settings.items[0]);
    nh_variants_free(&lone);
    return true;
}

void nh_variants_free(nh_variants *variants)
{
    nh_strings_free(&variants->names);
    nh_strings_free(&variants->settings);
}

bool nh_variant_check(const char *settings, nh_error *error)
{
    NH_AUTO(nh_strings) list = {0};
    split(settings, &list);
    bool ok = true;
    for (size_t i = 0; ok && i < list.count; i++) {
        if (!names_library(list.items[i]))
            continue;
        NH_AUTO_FREE char *path = nh_loader_find_nccl(list.items[i] + strlen(LIBRARY_KEY), error);
        ok = path != NULL;
    }
    return ok;
}

bool nh_variant_apply(const char *settings, nh_error *error)
{
    NH_AUTO(nh_strings) list = {0};
    split(settings ? settings : "", &list);
    bool ok = true;
    for (size_t i = 0; ok && i < list.count; i++) {
        char *value = list.items[i];
        if (!starts_setting(value)) {
            ok = nh_error_set(error, "'%s' is no setting of the form VARIABLE=VALUE", value);
        } else if (names_library(value)) {
            ok = nh_loader_replace_nccl(value + strlen(LIBRARY_KEY), error);
        } else {
            const char *key = strsep(&value, "=");
            if (*value)
                setenv(key, value, 1);
            else
                nh_setting_unset(key);
        }
    }
    return ok;
}
