#include "formats/nccl_tests_cells.h"

#include "base/memory.h"
#include "base/number.h"
#include "formats/nccl_tests_table.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* clang-format off */
enum { SIZE, COUNT, TYPE, REDOP, ROOT, TIME, CPU_TIME, ALGBW, BUSBW, WRONG, LARGEST_ERROR,
       I_MIN, I_MAX, I_P99, I_CV, OTHER };
static const char *const names[OTHER] = {
    "size", "count", "type", "redop", "root", "time", "cputime", "algbw", "busbw", "#wrong", "error",
    "i_min", "i_max", "i_p99", "i_cv%"};
/* clang-format on */

/* Tabs and semicolons come from a spreadsheet. */
static const char separators[] = " \t;\"";

typedef struct {
    char text[48];
    bool ends_line;
} cell;

static bool next_cell(const char **line, cell *c)
{
    *line += strspn(*line, separators);
    size_t length = strcspn(*line, separators);
    NH_TESTS_COPY(c->text, *line, length);
    *line += length;
    c->ends_line = !**line;
    return length > 0;
}

static int kind_of(const char *name)
{
    int kind = 0;
    while (kind < OTHER && strcasecmp(name, names[kind]) != 0)
        kind++;
    return kind;
}

bool nh_tests_parse_header(const char *line, bool in_place_only, nh_tests_layout *layout)
{
    nh_tests_layout found = {0};
    int groups = 0;
    int bandwidths = 0;
    line += strspn(line, "# \t;\"");
    cell c;
    for (size_t i = 0; i < NH_TESTS_MAX_COLUMNS && next_cell(&line, &c); i++) {
        int kind = kind_of(c.text);
        if (i <= TYPE && kind != (int)i)
            return false;
        groups += kind == TIME || kind == CPU_TIME;
        bandwidths += kind == BUSBW;
        found.cpu_time |= kind == CPU_TIME;
        found.columns[i].kind = kind;
        found.columns[i].placement = groups > 1 || in_place_only ? NH_IN_PLACE : NH_OUT_OF_PLACE;
        found.count = kind == OTHER ? found.count : i + 1;
    }
    if (groups < 1 || groups > NH_PLACEMENTS || bandwidths != groups)
        return false;
    *layout = found;
    return true;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_unchecked(const char *text)
{
    return strcasecmp(text, "N/A") == 0;
}

bool nh_tests_begins_row(const char *line)
{
    static const char *const stems[] = {"int", "uint", "half", "float", "double", "char",
                                        "bf",  "f8",   "fp",   "f16",   "e4m",    "e5m"};
    cell c;
    for (int i = 0; i < TYPE; i++)
        if (!next_cell(&line, &c) || !is_digit(*c.text))
            return false;
    next_cell(&line, &c);
    for (size_t i = 0; i < NH_COUNT(stems); i++)
        if (strncasecmp(c.text, stems[i], strlen(stems[i])) == 0)
            return true;
    return false;
}

bool nh_tests_holds_row(const char *line)
{
    for (cell c; !nh_tests_begins_row(line);)
        if (!next_cell(&line, &c))
            return false;
    return true;
}

/* No figure has three decimals, so that "1,234" may as well be a thousand. */
static bool parse_figure(cell c, double *value)
{
    char *comma = strchr(c.text, ',');
    if (comma && strspn(comma + 1, "0123456789") != 3)
        *comma = '.';
    *value = NAN;
    return is_unchecked(c.text) || strcasecmp(c.text + (*c.text == '-'), "nan") == 0 ||
           strcasecmp(c.text, "inf") == 0 || (nh_parse_real(c.text, value) && *value >= 0);
}

bool nh_tests_continues_row(const char *line)
{
    cell c;
    double value;
    return next_cell(&line, &c) && parse_figure(c, &value);
}

/* rccl-tests stars what is beyond its tolerance. */
static bool take_wrong(int kind, cell c, nh_figures *f)
{
    char *star = strchr(c.text, '*');
    double value;
    if (star)
        *star = '\0';
    if (!parse_figure(c, &value))
        return false;
    if (kind == LARGEST_ERROR || is_unchecked(c.text)) {
        f->wrong = star ? 1 : -1;
        return true;
    }
    bool whole = value == floor(value) && value < 0x1p62;
    f->wrong = whole ? (int64_t)value : -1;
    return whole;
}

static bool take_cell(int kind, cell c, nh_tests_row *row, nh_figures *f)
{
    double *const figures[OTHER] = {
        [TIME] = &f->time_us,    [CPU_TIME] = &f->time_us, [ALGBW] = &f->algbw_GBs,
        [BUSBW] = &f->busbw_GBs, [I_MIN] = &f->min_us,     [I_MAX] = &f->max_us,
        [I_P99] = &f->p99_us,    [I_CV] = &f->cv_percent};
    int64_t count;
    switch (kind) {
    case SIZE:
        return nh_parse_int(c.text, &row->size_bytes) && row->size_bytes >= 0;
    case COUNT:
        return nh_parse_int(c.text, &count);
    case TYPE:
        NH_TESTS_COPY(row->call.type, c.text, strlen(c.text));
        return !is_digit(*c.text);
    case REDOP:
        NH_TESTS_COPY(row->call.redop, c.text, strlen(c.text));
        return true;
    case ROOT:
        return nh_parse_int(c.text, &row->call.root);
    case WRONG:
    case LARGEST_ERROR:
        return take_wrong(kind, c, f);
    case OTHER:
        return true;
    default:
        f->present = true;
        return parse_figure(c, figures[kind]);
    }
}

static bool cannot_be_cut(int kind, const char *text)
{
    const char *point = strchr(text, '.');
    return is_unchecked(text) || (kind == WRONG && strcmp(text, "0") == 0) ||
           (kind == LARGEST_ERROR && strlen(text) >= strlen("0e+00")) ||
           (kind == I_CV && point && strlen(point) == strlen(".00"));
}

nh_tests_row_state nh_tests_parse_row(const nh_tests_layout *layout, const char *line,
                                      bool terminated, nh_tests_row *row, nh_error *cause)
{
    *row = nh_tests_blank_row();
    for (size_t i = 0; i < layout->count; i++) {
        int kind = layout->columns[i].kind;
        const char *rest = line;
        cell c;
        if (!next_cell(&rest, &c) || (c.ends_line && !terminated && !cannot_be_cut(kind, c.text)))
            return NH_ROW_SHORT;
        if (kind == REDOP && (is_digit(*c.text) || *c.text == '-'))
            continue; /* blank, for a collective that does not reduce */
        line = rest;
        if (!take_cell(kind, c, row, &row->figures[layout->columns[i].placement])) {
            nh_error_set(cause, "'%s' in column %s is not a plain number", c.text, names[kind]);
            return NH_ROW_BAD;
        }
    }
    return NH_ROW_WHOLE;
}
