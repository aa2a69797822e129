/* nccl-tests' environment variables. Where it would ignore a bad value, this refuses it. */
#include "run/sweep_options.h"

#include "base/memory.h"
#include "base/number.h"

#include <string.h>
#include <unistd.h>

#define PREFIX "NCCL_TESTS_"

static bool read_number(const char *text, int base, int64_t *value)
{
    char *end;
    text += strspn(text, " \t");
    bool binary = !base && strncasecmp(text, "0b", 2) == 0;
    text += binary ? 2 : 0;
    *value = strtoll(text, &end, binary ? 2 : base);
    return end > text && !end[strspn(end, " \t\r")] && *value >= 0 && *value <= UINT32_MAX;
}

static bool read_split(const char *text, nh_sweep_options *options, nh_error *error)
{
    static const char *const operators[][2] = {
        {"AND", "&"}, {"OR", "|"}, {"MOD", "%"}, {"DIV", "/"}};
    for (size_t i = 0; i < NH_COUNT(operators); i++) {
        for (int form = 0; form < 2; form++) {
            size_t length = strlen(operators[i][form]);
            char symbol = *operators[i][1];
            if (strncasecmp(text, operators[i][form], length) == 0 &&
                read_number(text + length, 0, &options->split_value) &&
                (options->split_value || symbol == '&' || symbol == '|')) {
                options->split_operator = (unsigned char)symbol;
                return true;
            }
        }
    }
    return nh_error_set(
        error, PREFIX "SPLIT takes AND, OR, MOD or DIV and a number, such as 'MOD 8'; not '%.60s'",
        text);
}

static const char *value_of(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool refuse_others(nh_error *error)
{
    static const char *const lacking[][2] = {
        {"DEVICE=", "each rank takes its own GPU, and CUDA_VISIBLE_DEVICES limits the choice"},
        {"ALLTOALLV_MATRIX_",
         "only the generated pattern is; " PREFIX "ALLTOALLV_SPREAD shapes it"},
        {"ALLTOALLV_PRINT_SUMMARY=",
         "all ranks move the same bytes, and raw/ has each rank's time"},
    };
    for (char **entry = environ; *entry; entry++) {
        const char *value = strchr(*entry, '=');
        if (strncmp(*entry, PREFIX, strlen(PREFIX)) != 0 || !value || !value[1])
            continue;
        for (size_t i = 0; i < NH_COUNT(lacking); i++)
            if (strncmp(*entry + strlen(PREFIX), lacking[i][0], strlen(lacking[i][0])) == 0)
                return nh_error_set(error, "%.*s is not supported: %s", (int)(value - *entry),
                                    *entry, lacking[i][1]);
    }
    return true;
}

bool nh_sweep_variables_read(nh_sweep_flags *flags, nh_error *error)
{
    nh_sweep_options *options = &flags->settings;
    const char *mask = value_of(PREFIX "SPLIT_MASK");
    const char *split = value_of(PREFIX "SPLIT");
    const char *least = value_of(PREFIX "MIN_BW");
    const char *spread = value_of(PREFIX "ALLTOALLV_SPREAD");
    if (mask && !read_number(mask, 16, &options->split_value))
        return nh_error_set(error, PREFIX "SPLIT_MASK takes a hexadecimal number, not '%.60s'",
                            mask);
    if (mask)
        options->split_operator = '&';
    else if (split && !read_split(split, options, error))
        return false;
    if (least && (!nh_parse_real(least, &flags->min_busbw_GBs) || flags->min_busbw_GBs < 0))
        return nh_error_set(error, PREFIX "MIN_BW takes a bandwidth in GB/s, not '%.60s'", least);
    options->spread = 1;
    if (spread && !nh_parse_real(spread, &options->spread))
        return nh_error_set(
            error, PREFIX "ALLTOALLV_SPREAD takes a number from 0 to 1, not '%.60s'", spread);
    options->spread = NH_MAX(0, NH_MIN(options->spread, 1));
    return refuse_others(error);
}
