#include "table/csv_name.h"

static const char *skip_separators(const char *text)
{
    while (*text == ' ' || *text == '_' || *text == '-' || (text[0] == '\xc2' && text[1] == '\xa0'))
        text += *text == '\xc2' ? 2 : 1;
    return text;
}

/* Not tolower, which follows the locale: in Turkish, I is not the capital of i. */
static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool nh_csv_same_name(const char *written, const char *name)
{
    for (; name; written++, name++) {
        written = skip_separators(written);
        name = skip_separators(name);
        if (!*name || lower(*written) != lower(*name))
            return !*name && !*written;
    }
    return false;
}

int nh_csv_find_column(const nh_csv_record *header, const char *name, const char **repeated)
{
    if (!name)
        return -1;
    int found = -1;
    int initial = lower(*skip_separators(name)); /* rules out most cells, and sooner */
    for (int at = header->filled; at-- > 0;)
        if (lower(*skip_separators(header->cells[at])) == initial &&
            nh_csv_same_name(header->cells[at], name)) {
            *repeated = found < 0 ? *repeated : name;
            found = at;
        }
    return found;
}
