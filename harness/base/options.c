#include "base/options.h"

#include "base/number.h"

#include <stdio.h>
#include <string.h>

static const nh_option *find(const nh_syntax *syntax, const char *name, size_t length)
{
    for (size_t i = 0; i < syntax->option_count; i++) {
        const nh_option *option = &syntax->options[i];
        if (strlen(option->name) == length && strncmp(option->name, name, length) == 0)
            return option;
    }
    return NULL;
}

static bool in_range(const nh_option *option, double value)
{
    return value >= option->min && value <= option->max;
}

static bool store(const nh_option *option, const char *value, void *field, nh_error *error)
{
    switch (option->kind) {
    case NH_OPTION_FLAG:
        *(bool *)field = true;
        return true;
    case NH_OPTION_TEXT:
        *(const char **)field = value;
        return true;
    case NH_OPTION_LIST:
        nh_strings_add(field, value);
        return true;
    case NH_OPTION_INT:
        if (nh_parse_int(value, field) && in_range(option, (double)*(int64_t *)field))
            return true;
        break;
    case NH_OPTION_REAL:
        if (nh_parse_real(value, field) && in_range(option, *(double *)field))
            return true;
        break;
    }
    return nh_error_set(error, "--%s takes a %snumber from %.16g to %.16g, not '%s'", option->name,
                        option->kind == NH_OPTION_INT ? "whole " : "", option->min, option->max,
                        value);
}

bool nh_options_parse(const nh_syntax *syntax, int argc, char *const *argv, void *values,
                      nh_strings *operands, nh_error *error)
{
    bool only_operands = false;
    for (int i = 0; i < argc; i++) {
        const char *word = argv[i];
        if (only_operands || word[0] != '-' || word[1] == '\0') {
            nh_strings_add(operands, word);
            continue;
        }
        if (strcmp(word, "--") == 0) {
            only_operands = true;
            continue;
        }
        const char *equals = strchrnul(word, '=');
        const nh_option *option =
            word[1] == '-' ? find(syntax, word + 2, (size_t)(equals - word) - 2) : NULL;
        if (!option)
            return nh_error_set(error, "unknown option '%s'; see --help", word);

        const char *value = *equals ? equals + 1 : "";
        if (option->kind == NH_OPTION_FLAG) {
            if (*equals)
                return nh_error_set(error, "--%s takes no value", option->name);
        } else {
            if (!*equals && i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0)
                value = argv[++i];
            if (!*value)
                return nh_error_set(error, "--%s needs a value (%s)", option->name,
                                    option->value_name);
        }
        if (!store(option, value, (char *)values + option->offset, error))
            return false;
    }
    return true;
}

bool nh_options_help(const nh_syntax *syntax, int argc, char *const *argv)
{
    bool asked = false;
    for (int i = 0; i < argc && strcmp(argv[i], "--") != 0; i++)
        asked |= strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0;
    if (!asked)
        return false;
    printf("Usage: %s\n%s", syntax->usage, syntax->option_count ? "\nOptions:\n" : "");
    for (size_t i = 0; i < syntax->option_count; i++) {
        const nh_option *option = &syntax->options[i];
        int width = printf("  --%s %s", option->name, option->value_name ? option->value_name : "");
        printf("%*s%s\n", width < 24 ? 24 - width : 1, "", option->help);
    }
    return true;
}
