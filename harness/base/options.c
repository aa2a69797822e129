#include "base/options.h"

#include "base/memory.h"
#include "base/number.h"

#include <stdio.h>
#include <string.h>

/* Gives the value too, if the word holds one. */
static const nh_option *find(const nh_syntax *syntax, const char *word, const char **value)
{
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word + 2, "=") : 0;
    *value = !word[2 + length] ? NULL : word + 2 + length + is_long;
    for (; syntax; syntax = syntax->continuation)
        for (const nh_option *option = syntax->options;
             option < syntax->options + syntax->option_count; option++)
            if (is_long
                    ? strlen(option->name) == length && strncmp(option->name, word + 2, length) == 0
                    : option->letter == word[1])
                return option;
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
    case NH_OPTION_INT: {
        int64_t before = *(int64_t *)field;
        if (!nh_parse_int(value, field) || !in_range(option, (double)*(int64_t *)field))
            break;
        return !option->once || !before || before == *(int64_t *)field ||
               nh_error_set(error, "--%s is given as both %lld and %s", option->name,
                            (long long)before, value);
    }
    case NH_OPTION_SIZE:
        if (nh_parse_size(value, field) && in_range(option, (double)*(int64_t *)field))
            return true;
        return nh_error_set(error, "--%s takes a size such as 4096, 64K or 1.5G%s, not '%s'",
                            option->name, option->min > 0 ? ", above 0" : "", value);
    case NH_OPTION_REAL:
        if (nh_parse_real(value, field) && in_range(option, *(double *)field))
            return true;
        break;
    }
    return nh_error_set(error, "--%s takes a %snumber from %.16g to %.16g, not '%s'", option->name,
                        option->kind == NH_OPTION_INT ? "whole " : "", option->min, option->max,
                        value);
}

static bool refuse_unknown(const nh_syntax *syntax, const char *word, nh_error *error)
{
    NH_AUTO(nh_strings) names = {0};
    NH_AUTO_FREE char *name = nh_strdup(word + strspn(word, "-"));
    name[strcspn(name, "=")] = '\0';
    for (; syntax; syntax = syntax->continuation)
        for (size_t i = 0; i < syntax->option_count; i++)
            nh_strings_add(&names, syntax->options[i].name);
    const char *nearest = nh_strings_nearest(&names, name);
    return nearest ? nh_error_set(error, "unknown option '%s'; did you mean --%s?", word, nearest)
                   : nh_error_set(error, "unknown option '%s'; see --help", word);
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
        const char *value;
        const nh_option *option = find(syntax, word, &value);
        if (!option)
            return refuse_unknown(syntax, word, error);
        if (option->kind == NH_OPTION_FLAG) {
            if (value)
                return nh_error_set(error, "--%s takes no value", option->name);
        } else {
            if (!value && i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0)
                value = argv[++i];
            if (!value || !*value)
                return nh_error_set(error, "--%s needs a value (%s)", option->name,
                                    option->value_name);
        }
        if (!store(option, value, (char *)values + option->offset, error))
            return false;
    }
    return true;
}

static void print_options(const nh_syntax *syntax)
{
    for (size_t i = 0; i < syntax->option_count; i++) {
        const nh_option *option = &syntax->options[i];
        int width = option->letter ? printf("  -%c,", option->letter) : printf("     ");
        width += printf(" --%s %s", option->name, option->value_name ? option->value_name : "");
        printf("%*s%s\n", width < 28 ? 28 - width : 1, "", option->help);
    }
}

bool nh_options_help(const nh_syntax *syntax, int argc, char *const *argv)
{
    bool asked = false;
    for (int i = 0; i < argc && strcmp(argv[i], "--") != 0; i++)
        asked |= strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0;
    if (!asked)
        return false;
    const char *description = strstr(syntax->usage, "\n\n");
    description = description ? description : strchr(syntax->usage, '\0');
    printf("Usage: %.*s", (int)(description - syntax->usage), syntax->usage);
    for (size_t i = 0; i < NH_COUNT(syntax->examples) && syntax->examples[i]; i++)
        printf("%s\n  %s", i ? "" : "\n\nExamples:", syntax->examples[i]);
    printf("%s\n%s", description, syntax->option_count ? "\nOptions:\n" : "");
    print_options(syntax);
    for (syntax = syntax->continuation; syntax; syntax = syntax->continuation) {
        printf("\n%s\n", syntax->usage);
        print_options(syntax);
    }
    return true;
}
