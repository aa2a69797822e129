#include "formats/nsight_csv.h"

#include "base/memory.h"
#include "table/csv_name.h"

#include <string.h>

bool nh_nsight_fail(nh_nsight_file *file, size_t line, const char *format, ...)
{
    NH_AUTO(nh_text) cause = {0};
    NH_AUTO(nh_text) clean = {0};
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&cause, format, args);
    va_end(args);
    nh_text_add_clean(&clean, cause.data);
    if (!file->failed)
        nh_error_set(file->error, "%s:%zu: %s", file->name, line, clean.data);
    file->failed = true;
    return false;
}

static bool take_fault(void *context, nh_csv_fault fault, size_t line, const char *cause)
{
    nh_nsight_file *file = context;
    if (fault != NH_CSV_CUT)
        return nh_nsight_fail(file, line, "%s", cause);
    file->cut_line = line;
    return true;
}

bool nh_nsight_scan(nh_nsight_file *file, const char *path, nh_csv_handler handler)
{
    nh_input *input = nh_input_open(path, file->error);
    if (!input)
        return false;
    file->name = strcmp(path, "-") == 0 ? "standard input" : path;
    handler.fault = take_fault;
    handler.context = file;
    nh_csv_scan_input(input, &handler);
    if (file->short_line)
        file->cut_line = file->short_line;
    return nh_input_close(input, file->error) && !file->failed;
}

bool nh_nsight_row_is_usable(nh_nsight_file *file, const nh_csv_record *row, int least, int most,
                             bool whole)
{
    if (file->short_line)
        return nh_nsight_fail(file, file->short_line, "the row has fewer cells than the header");
    if (row->filled > most)
        return nh_nsight_fail(file, row->line, "%d cells where the header has %d", row->filled,
                              most);
    if (row->count < least || (row->unterminated && !row->ends_quoted && !whole))
        file->short_line = row->line;
    return !file->short_line;
}

bool nh_nsight_value(nh_nsight_file *file, const nh_csv_number *number, size_t line,
                     const char *what, double *value)
{
    nh_error cause;
    return nh_csv_number_value(&file->numbers, number, value, &cause) ||
           nh_nsight_fail(file, line, "%s %s", what, cause.message);
}

const char *nh_nsight_split_unit(char *heading)
{
    size_t length = strlen(heading);
    char *open = length ? strrchr(heading, heading[length - 1] == ']' ? '[' : '(') : NULL;
    if (!open || !strchr(")]", heading[length - 1]))
        return "";
    heading[length - 1] = *open = '\0';
    nh_trim(heading);
    return nh_trim(open + 1);
}

static int exponent_of(const char *unit, const char *const (*spellings)[7], size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (const char *const *spelling = spellings[i]; *spelling; spelling++)
            if (nh_csv_same_name(unit, *spelling))
                return 3 * (int)i;
    return -1;
}

int nh_nsight_time_exponent(const char *unit)
{
    /* The Greek mu, the micro sign, and that sign in Windows-1252. */
    static const char *const spellings[][7] = {
        {"ns", "nsec", "nsecond"},
        {"us", "usec", "usecond", "\xce\xbcs", "\xc2\xb5s", "\xb5s"},
        {"ms", "msec", "msecond"},
        {"s", "sec", "second"}};
    return exponent_of(unit, spellings, NH_COUNT(spellings));
}

int nh_nsight_size_exponent(const char *unit)
{
    /* Nsight Compute's prefixes are powers of 1000. */
    static const char *const spellings[][7] = {{"byte", "bytes", "B"}, {"Kbyte", "KB"},
                                               {"Mbyte", "MB"},        {"Gbyte", "GB"},
                                               {"Tbyte", "TB"},        {"Pbyte", "PB"}};
    return exponent_of(unit, spellings, NH_COUNT(spellings));
}
