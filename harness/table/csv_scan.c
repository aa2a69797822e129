#include "table/csv_scan.h"

#include "base/memory.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#define DELIMITERS ",;\t|"
#define STRICT (CSV_STRICT | CSV_STRICT_FINI)

typedef struct {
    const nh_csv_handler *handler;
    struct csv_parser parser;
    bool in_table;
    bool stopped;

    nh_csv_record record;
    size_t record_bytes; /* fed so far; not 0 between lines only within quotes */
    size_t record_lines;
    nh_text cell_text; /* each cell terminated */
    size_t cell_capacity;

    nh_text previous; /* the line before, which a rule makes a header */
    nh_text rule;     /* of the table in columns that is being read */
} scanner;

static void report(scanner *s, nh_csv_fault fault, const char *cause)
{
    if (s->in_table && !s->stopped)
        s->stopped = !s->handler->fault(s->handler->context, fault, s->record.line, cause);
}

static void on_cell(void *bytes, size_t size, void *context)
{
    scanner *s = context;
    s->record.count += s->record.count <= NH_CSV_MAX_CELLS;
    if (s->record.count > NH_CSV_MAX_CELLS)
        return;
    nh_text_append(&s->cell_text, bytes, size);
    /* A NUL would hide the rest of the cell, so make it a character that no number holds. */
    for (char *c = s->cell_text.data + s->cell_text.length - size; size--; c++)
        if (!*c)
            *c = '?';
    nh_text_append(&s->cell_text, "", 1);
}

/* Spreadsheets and web pages leave no-break spaces around a cell too. */
static char *trim(char *cell)
{
    static const char no_break[] = "\xc2\xa0";
    while (strncmp(cell = nh_trim(cell), no_break, 2) == 0)
        cell += 2;
    for (size_t n; (n = strlen(cell)) >= 2 && strcmp(cell + n - 2, no_break) == 0; nh_trim(cell))
        cell[n - 2] = '\0';
    return cell;
}

static bool is_visible_ascii(char c)
{
    return c > ' ' && c < 0x7f;
}

/* `cell` is terminated at `end`. */
static inline char *trimmed(char *cell, const char *end)
{
    return cell == end || (is_visible_ascii(*cell) && is_visible_ascii(end[-1])) ? cell
                                                                                 : trim(cell);
}

static char **reserve_cells(scanner *s, size_t count)
{
    if (count > s->cell_capacity) {
        s->cell_capacity = count;
        s->record.cells = nh_realloc(s->record.cells, count, sizeof(char *));
    }
    return s->record.cells;
}

static void gather_cells(scanner *s)
{
    size_t count = (size_t)NH_MIN(s->record.count, NH_CSV_MAX_CELLS);
    char **cells = reserve_cells(s, count);
    char *cell = s->cell_text.data;
    for (size_t i = 0; i < count; i++) {
        char *end = cell + strlen(cell);
        cells[i] = trimmed(cell, end);
        cell = end + 1;
    }
}

static void forget_record(scanner *s)
{
    s->record.count = 0;
    s->record_bytes = s->record_lines = 0;
    nh_text_clear(&s->cell_text);
}

static void deliver_record(scanner *s)
{
    const nh_csv_handler *handler = s->handler;
    nh_csv_record *record = &s->record;
    if (record->count > NH_CSV_MAX_CELLS) {
        report(s, NH_CSV_BAD_ROW, "the row has more cells than the limit of 65536");
    } else {
        record->filled = record->count;
        while (record->filled && !*record->cells[record->filled - 1])
            record->filled--;
        if (record->filled && s->in_table)
            s->stopped = !handler->row(handler->context, record);
        else if (record->filled)
            s->in_table = handler->header(handler->context, record);
    }
    forget_record(s);
}

static void on_record(int terminator __attribute__((unused)), void *context)
{
    gather_cells(context);
    deliver_record(context);
}

static void abandon_record(scanner *s)
{
    csv_set_opts(&s->parser, 0);
    csv_fini(&s->parser, NULL, NULL, NULL);
    csv_set_opts(&s->parser, STRICT | CSV_REPALL_NL);
    forget_record(s);
}

static void feed(scanner *s, const char *text, size_t length, size_t line)
{
    if (!s->record_lines++)
        s->record.line = line;
    s->record_bytes += length + 1;
    if (s->record_bytes > NH_MAX_LINE_BYTES + 1) {
        report(s, NH_CSV_BAD_ROW, "the row is longer than the limit of 16 MiB");
        abandon_record(s);
    } else if (csv_parse(&s->parser, text, length, on_cell, on_record, s) != length ||
               csv_parse(&s->parser, "\n", 1, on_cell, on_record, s) != 1) {
        report(s, NH_CSV_BAD_ROW, "a quote is misplaced");
        abandon_record(s);
    }
}

/* Nearly every row is a short line without quotes or NUL bytes. Cutting that up where it lies is
 * many times faster than libcsv's way, byte by byte. */
static bool is_plain(const scanner *s, const nh_line *line)
{
    return !s->record_lines && line->length < NH_CSV_MAX_CELLS &&
           strchrnul(line->text, '"') == line->text + line->length;
}

static void take_plain_row(scanner *s, const nh_line *line)
{
    char **cells = reserve_cells(s, line->length + 1);
    char delimiter = s->record.delimiter;
    int count = 0;
    for (char *cell = line->text, *last = cell + line->length, *end; cell <= last; cell = end + 1) {
        end = strchrnul(cell, delimiter);
        *end = '\0';
        cells[count++] = trimmed(cell, end);
    }
    s->record.count = count;
    s->record.line = (size_t)line->number;
    deliver_record(s);
}

static void try_header(scanner *s, const char *text, size_t length, size_t line)
{
    for (const char *delimiter = DELIMITERS; *delimiter && !s->in_table; delimiter++) {
        if (!memchr(text, *delimiter, length))
            continue;
        s->record.delimiter = *delimiter;
        csv_set_delim(&s->parser, (unsigned char)*delimiter);
        feed(s, text, length, line);
        abandon_record(s);
    }
}

/* A remark starts like "==PROF==", or is a line of words with too few delimiters for a row. */
static bool is_remark(const scanner *s, const nh_line *line)
{
    const char *text = line->text;
    if (strncmp(text, "==", 2) == 0)
        return true;
    const char *delimiters = s->in_table ? (char[]){s->record.delimiter, '\0'} : DELIMITERS;
    const char *first = strpbrk(text, delimiters);
    if (first && (first == text || strpbrk(first + 1, delimiters)))
        return false;
    /* What starts like a row may be one that was cut. */
    return *text && (!strchr("\"0123456789", *text) || (!first && strchr(text, ' ')));
}

static bool is_rule(const char *text)
{
    return !text[strspn(text, " -")] && strstr(text, "-  -");
}

/* Cuts a line where the rule's runs of dashes start. The last cell takes the rest. */
static void take_columns(scanner *s, const char *text, size_t line)
{
    const char *start = text;
    const char *rule = s->rule.data;
    for (size_t column = 0; rule[column] && *text; column++) {
        if (rule[column] == ' ' && rule[column + 1] == '-' && memchr(rule, '-', column)) {
            on_cell((void *)start, (size_t)(text - start), s);
            start = text;
        }
        do
            text++;
        while ((*text & 0xc0) == 0x80);
    }
    on_cell((void *)start, strlen(start), s);
    s->record.line = line;
    s->record.delimiter = '\t';
    on_record(0, s);
}

/* Returns whether the line belongs to a table in columns, which a blank line ends. */
static bool read_columns(scanner *s, const nh_line *line)
{
    size_t number = (size_t)line->number;
    bool had_rule = s->rule.length;
    if (is_rule(line->text)) {
        nh_text_clear(&s->rule);
        nh_text_add(&s->rule, line->text);
        s->in_table = false;
        take_columns(s, nh_text_str(&s->previous), number - 1);
    } else if (!line->text[strspn(line->text, " ")]) {
        nh_text_clear(&s->rule);
        s->in_table &= !had_rule;
    } else if (had_rule && s->in_table) {
        take_columns(s, line->text, number);
    }
    nh_text_clear(&s->previous);
    nh_text_add(&s->previous, line->text);
    return had_rule || s->rule.length;
}

static void take_line(scanner *s, const nh_line *line)
{
    const nh_csv_handler *handler = s->handler;
    size_t number = (size_t)line->number;
    if (!s->record_bytes && *line->text == '`' && strcmp(line->text, "```") == 0)
        return; /* it was copied from Markdown */
    s->record.unterminated = !line->terminated;
    s->record.ends_quoted = line->length && line->text[line->length - 1] == '"';
    if (handler->columns && !s->record_bytes && read_columns(s, line))
        return;
    if (handler->remark && !s->record_bytes && is_remark(s, line))
        handler->remark(handler->context, line);
    else if (s->in_table && is_plain(s, line))
        take_plain_row(s, line);
    else if (s->in_table)
        feed(s, line->text, line->length, number);
    else if (handler->max_lines_above_header && number > handler->max_lines_above_header + 1)
        s->stopped = true;
    else
        try_header(s, line->text, line->length, number);
}

static int is_space(unsigned char c)
{
    return c == ' ';
}

static void start(scanner *s, const nh_csv_handler *handler)
{
    *s = (scanner){.handler = handler};
    /* Reporting empty lines too makes every line end outside quotes end a record. */
    csv_init(&s->parser, STRICT | CSV_REPALL_NL);
    csv_set_space_func(&s->parser, is_space);
    csv_set_blk_size(&s->parser, 1 << 16);
}

static void finish(scanner *s)
{
    if (s->record_lines > 1)
        report(s, NH_CSV_BAD_ROW, "a quote opens in this row and never closes");
    else if (s->record_lines)
        report(s, NH_CSV_CUT, NH_CSV_CUT_CAUSE);
    csv_free(&s->parser);
    free(s->record.cells);
    nh_text_free(&s->cell_text);
    nh_text_free(&s->previous);
    nh_text_free(&s->rule);
}

/* The place of the first `c`, or `size`. */
static size_t find_byte(const char *text, size_t size, char c)
{
    const char *found = memchr(text, c, size);
    return found ? (size_t)(found - text) : size;
}

/* In steps, or each line of a file with bare CRs would be a search of all the rest for an LF. */
static size_t line_length(const char *text, size_t size)
{
    for (size_t length = 0;;) {
        size_t step = NH_MIN(size - length, 256);
        size_t taken = find_byte(text + length, find_byte(text + length, step, '\n'), '\r');
        length += taken;
        if (taken < step || length == size)
            return length;
    }
}

void nh_csv_scan_text(const char *text, size_t size, const nh_csv_handler *handler)
{
    scanner s;
    start(&s, handler);
    NH_AUTO(nh_text) copy = {0};
    for (nh_line line = {0}; size && !s.stopped;) {
        size_t length = line_length(text, size);
        nh_text_clear(&copy);
        nh_text_append(&copy, text, length);
        line = (nh_line){copy.data, length, line.number + 1, length < size};
        take_line(&s, &line);
        length += length + 1 < size && memcmp(text + length, "\r\n", 2) == 0 ? 2 : line.terminated;
        text += length;
        size -= length;
    }
    finish(&s);
}

void nh_csv_scan_input(nh_input *input, const nh_csv_handler *handler)
{
    scanner s;
    start(&s, handler);
    int64_t previous = 0;
    for (nh_line line; !s.stopped && nh_input_line(input, &line); previous = line.number) {
        if (line.number == previous && s.in_table)
            report(&s, NH_CSV_BAD_ROW, "the row holds NUL bytes");
        else
            take_line(&s, &line);
    }
    finish(&s);
}
