/* Finds NCCL's records in a file's lines. A record is recognised from its "NCCL INFO" or "NCCL
 * WARN" backwards, so whatever precedes it (a launcher's label, a time, a torn row) is harmless:
 *   host:pid:tid [device] NCCL INFO message
 *   host:pid:tid [device] file:line (function) NCCL WARN message
 * 2.32's "NCCL ATTN" has WARN's form, and is taken as one. */
#include "formats/nccl_log_processes.h"
#include "formats/nccl_log_record.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MARKER_BYTES = sizeof("NCCL INFO ") - 1, MAX_HOST_BYTES = 255, MAX_SOURCE_BYTES = 255 };

typedef struct {
    nh_log_roster roster;
    nh_text message;
    const nh_log_watcher *watcher;
    bool heard;
} reader;

static const char *find_marker(const char *text)
{
    while ((text = strstr(text, "NCCL ")) && strncmp(text, "NCCL INFO ", MARKER_BYTES) != 0 &&
           strncmp(text, "NCCL WARN ", MARKER_BYTES) != 0 &&
           strncmp(text, "NCCL ATTN ", MARKER_BYTES) != 0)
        text++;
    return text;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_in_host_name(char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '-' || c == '_' ||
           c == '.';
}

/* The start of the ":123" that ends at `end`, or NULL. */
static const char *number_before(const char *floor, const char *end)
{
    const char *at = end;
    while (at > floor && is_digit(at[-1]))
        at--;
    return at < end && end - at < 10 && at > floor && at[-1] == ':' ? at - 1 : NULL;
}

/* Reads the prefix before `marker` and after `floor`, as far as it is whole. */
static void read_prefix(reader *r, const char *floor, const char *marker, nh_log_record *record)
{
    const char *near = marker - floor > MAX_SOURCE_BYTES ? marker - MAX_SOURCE_BYTES : floor;
    const char *device = memrchr(near, '[', (size_t)(marker - near));
    record->start = marker;
    record->fragment = false;
    record->process = -1;
    record->source = marker[strlen("NCCL ")] != 'I' ? (device ? device : near) : NULL;
    const char *tid = device && device > floor ? number_before(floor, device - 1) : NULL;
    const char *pid = tid ? number_before(floor, tid) : NULL;
    record->device = device && is_digit(device[1]) ? (int)strtol(device + 1, NULL, 10) : -1;
    record->host_length = 0;
    if (record->device < 0 || device == floor || device[-1] != ' ')
        return;
    const char *host_end = pid ? pid : device - 1;
    const char *host = host_end;
    while (host > floor && host_end - host < MAX_HOST_BYTES && is_in_host_name(host[-1]))
        host--;
    if (!pid) {
        /* Some builds print no pid and tid. What is left of a torn prefix is a number. */
        bool whole = !is_digit(*host) && (host == floor || host[-1] == ' ');
        record->start = whole ? host : marker;
        record->host_length = whole ? (size_t)(host_end - host) : 0;
        return;
    }
    record->process =
        nh_log_roster_count(&r->roster, host, (size_t)(pid - host), (int)strtol(pid + 1, NULL, 10));
    if (record->process >= 0)
        record->start = pid - strlen(record->log->processes[record->process].host);
}

static const char *copy_message(reader *r, const char *text, const char *end)
{
    nh_text_clear(&r->message);
    nh_text_append(&r->message, text, (size_t)(end - text));
    return nh_trim(r->message.data);
}

/* `record` is NULL for a line that is not NCCL's. */
static void tell_watcher(const reader *r, const nh_log_line *line, const nh_log_record *record)
{
    if (!r->watcher || (record && record->torn))
        return;
    const nh_nccl_log *log = r->roster.log;
    nh_log_message message = {.file = log->files.items[log->files.count - 1],
                              .line = line,
                              .text = record ? record->message : line->text,
                              .source = record ? record->source : NULL,
                              .labels = line->labels,
                              .gpu = record ? record->device : -1,
                              .from_nccl = record};
    const nh_log_process *process = record ? nh_log_process_of(record) : NULL;
    if (process) {
        message.pid = process->pid;
        NH_COPY_TEXT(message.labels.host, process->host);
    } else if (record && record->host_length) {
        snprintf(message.labels.host, sizeof(message.labels.host), "%.*s",
                 (int)NH_MIN(record->host_length, sizeof(message.labels.host) - 1), record->start);
    }
    r->watcher->see(r->watcher->context, &message);
}

static void read_line(reader *r, const nh_log_line *labelled)
{
    const nh_line *line = &labelled->whole;
    nh_log_record record = {.log = r->roster.log,
                            .line_number = line->number,
                            .line = line->text,
                            .start = line->text,
                            .message = line->text,
                            .process = -1,
                            .fragment = true};
    const char *marker = find_marker(line->text);
    if (!marker) {
        r->heard = nh_log_read_fragment(&record) || r->heard || strstr(line->text, " NCCL DIAG ");
        tell_watcher(r, labelled, NULL);
        return;
    }
    r->heard = true;
    nh_log_record fragment = record;
    read_prefix(r, line->text, marker, &record);
    if (record.start > line->text) {
        fragment.message = copy_message(r, line->text, record.start);
        fragment.torn = true;
        nh_log_read_fragment(&fragment);
    }
    while (marker) {
        const char *text = marker + MARKER_BYTES;
        nh_log_record next = record;
        marker = find_marker(text);
        if (marker)
            read_prefix(r, text, marker, &next);
        /* A blank between the two is a line end that was lost in copying. */
        record.torn = marker && ((next.process < 0 && !next.host_length) || next.start[-1] != ' ');
        record.message = copy_message(r, text, marker ? next.start : line->text + line->length);
        nh_log_read_message(&record);
        tell_watcher(r, labelled, &record);
        record = next;
    }
}

static int64_t count_network_lines(const nh_nccl_log *log)
{
    int64_t lines = 0;
    for (nh_log_kind kind = NH_LOG_NETWORK; kind <= NH_LOG_CHANNEL_NETWORK; kind++)
        for (size_t i = 0; i < log->facts[kind].count; i++)
            lines += log->facts[kind].items[i]->lines;
    return lines;
}

void nh_nccl_log_watch(nh_nccl_log *log, nh_input *input, const nh_log_watcher *watcher)
{
    nh_strings_add(&log->files, nh_input_name(input));
    reader r = {.roster = {.log = log, .first = log->process_count}, .watcher = watcher};
    int64_t network_lines = count_network_lines(log);
    for (nh_log_line line; nh_log_line_next(input, &line);)
        read_line(&r, &line);
    if (!r.heard)
        nh_strings_add(&log->silent_files, nh_input_name(input));
    else if (count_network_lines(log) == network_lines)
        nh_strings_add(&log->networkless_files, nh_input_name(input));
    nh_log_roster_finish(&r.roster);
    nh_text_free(&r.message);
}

bool nh_nccl_log_read(nh_nccl_log *log, const char *path, nh_error *error)
{
    nh_input *input = nh_input_open(path, error);
    if (input)
        nh_nccl_log_watch(log, input, NULL);
    return input && nh_input_close(input, error);
}
