#include "formats/log_line.h"

#include "base/memory.h"
#include "base/rank_set.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Each of these takes where the line stands, and returns where it goes on; NULL is no match. */

static const char *literal(const char *at, const char *text)
{
    size_t length = strlen(text);
    return at && strncmp(at, text, length) == 0 ? at + length : NULL;
}

static const char *number(const char *at, int *value)
{
    if (!at || *at < '0' || *at > '9')
        return NULL;
    for (*value = 0; *at >= '0' && *at <= '9' && *value < NH_MAX_RANKS; at++)
        *value = *value * 10 + (*at - '0');
    return *value < NH_MAX_RANKS ? at : NULL;
}

static const char *blank_or_end(const char *at)
{
    return at && !*at ? at : literal(at, " ");
}

/* Up to and including `end`, which must come soon and before any of `stops`. */
static const char *through(const char *at, char end, const char *stops)
{
    enum { REACH = 96 };
    for (int i = 0; at && i < REACH && at[i]; i++) {
        if (at[i] == end)
            return at + i + 1;
        if (strchr(stops, at[i]))
            break;
    }
    return NULL;
}

/* In `form`, 9 is a digit or its padding, and A is a letter. */
static const char *shaped(const char *at, const char *form)
{
    for (; at && *form; form++, at++) {
        unsigned char c = (unsigned char)*at;
        if (*form == '9' ? !isdigit(c) && c != ' ' : *form == 'A' ? !isalpha(c) : *at != *form)
            return NULL;
    }
    return at;
}

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

static const char *host_name(const char *at, nh_log_labels *found)
{
    size_t length = 0;
    while (at && (isalnum((unsigned char)at[length]) || (at[length] && strchr("-_.", at[length]))))
        length++;
    if (!length || length >= sizeof(found->host))
        return NULL;
    memcpy(found->host, at, length);
    found->host[length] = '\0';
    return at + length;
}

static const char *date_and_time(const char *at)
{
    const char *end = either(shaped(at, "9999-99-99T99:99:99"), shaped(at, "9999-99-99 99:99:99"));
    if (end)
        return end + strspn(end, "0123456789.,:+-Z");
    end = shaped(at, "AAA 99 99:99:99"); /* syslog */
    return end ? end + strspn(end, "0123456789.") : shaped(at, "AAA AAA 99 99:99:99 9999");
}

static const char *stream_tag(const char *at)
{
    return either(literal(at, "<stdout>:"), literal(at, "<stderr>:"));
}

static const char *open_mpi_tag(const char *at, nh_log_labels *found)
{
    at = literal(number(through(literal(at, "["), ',', " ]"), &found->rank), "]");
    return stream_tag(either(through(literal(at, "["), ']', " "), at)); /* [host:pid] */
}

/* "node0 kernel: " or "node0 python[12]: " */
static const char *syslog_source(const char *at, nh_log_labels *found)
{
    at = literal(host_name(at, found), " ");
    const char *bracket = through(at, '[', " :");
    const char *end =
        either(literal(at, "kernel:"),
               bracket ? literal(bracket + strspn(bracket, "0123456789"), "]:") : NULL);
    if (!blank_or_end(end))
        *found->host = '\0';
    return blank_or_end(end);
}

/* A time, and what the program that wrote it puts next. */
static const char *time_stamp(const char *at, nh_log_labels *found)
{
    const char *end = *at == '[' ? literal(date_and_time(at + 1), "]") : date_and_time(at);
    const char *tagged = either(open_mpi_tag(end, found), stream_tag(end));
    if (tagged || !(end = blank_or_end(end)))
        return tagged;
    found->rank = -1;
    const char *stream = either(literal(end, "stdout "), literal(end, "stderr "));
    const char *gitlab = isdigit((unsigned char)*end) ? shaped(end, "99A") : NULL;
    return either(blank_or_end(either(either(literal(stream, "F"), literal(stream, "P")), gitlab)),
                  either(syslog_source(end, found), end));
}

/* `gh run view --log` puts the job and the step first. */
static const char *github(const char *at, nh_log_labels *found)
{
    return time_stamp(either(through(through(at, '\t', ""), '\t', ""), ""), found);
}

/* "[12:00:00] ", and the kernel's "[ 1234.567890] " */
static const char *short_time(const char *at, nh_log_labels *found)
{
    (void)found;
    size_t length = *at == '[' ? strspn(at + 1, " 0123456789.:") : 0;
    return length >= strlen("00:00:00") ? blank_or_end(literal(at + 1 + length, "]")) : NULL;
}

static const char *slurm(const char *at, nh_log_labels *found)
{
    return blank_or_end(literal(number(at + strspn(at, " "), &found->rank), ":"));
}

static const char *hydra(const char *at, nh_log_labels *found)
{
    return blank_or_end(literal(number(literal(at, "["), &found->rank), "]"));
}

static const char *pytorch(const char *at, nh_log_labels *found)
{
    at = literal(number(literal(at, "[rank"), &found->rank), "]:");
    found->torch_rank = found->rank;
    return at;
}

static const char *torchrun(const char *at, nh_log_labels *found)
{
    int local_rank;
    (void)found;
    return literal(number(literal(at, "[default"), &local_rank), "]:");
}

static const char *kubectl(const char *at, nh_log_labels *found)
{
    return blank_or_end(through(host_name(literal(at, "[pod/"), found), ']', " "));
}

static const char *ray(const char *at, nh_log_labels *found)
{
    const char *end = through(literal(at, "("), ')', "");
    if (!end || !memmem(at, (size_t)(end - at), "pid=", strlen("pid=")))
        return NULL;
    host_name(literal(memmem(at, (size_t)(end - at), " ip=", strlen(" ip=")), " ip="), found);
    return blank_or_end(end);
}

/* "error: " is no host, so a name without a digit needs a line of a known program behind it. */
static const char *pdsh(const char *at, nh_log_labels *found)
{
    const char *end = blank_or_end(literal(host_name(at, found), ":"));
    bool named = end && found->host[strspn(found->host, "0123456789")];
    return named && (strpbrk(found->host, "0123456789") || *end == '#' || *end == ' ' ||
                     literal(literal(end, found->host), ":") || literal(end, "Test ") ||
                     literal(end, "NVRM:") || literal(end, "[rank") ||
                     (*end == '[' && strstr(end, "] NVRM:")))
               ? end
               : NULL;
}

static const char *compose(const char *at, nh_log_labels *found)
{
    at = host_name(at, found);
    return at && *at == ' ' ? blank_or_end(literal(at + strspn(at, " "), "|")) : NULL;
}

size_t nh_log_labels_read(const char *line, nh_log_labels *labels)
{
    static const char *(*const forms[])(const char *, nh_log_labels *) = {
        slurm,      open_mpi_tag, hydra, torchrun, pytorch, time_stamp,
        short_time, kubectl,      ray,   pdsh,     compose, github};
    enum { MOST_LABELS = 8 };
    const char *at = line;
    labels->rank = labels->torch_rank = -1;
    *labels->host = '\0';
    for (size_t i = 0, taken = 0; i < NH_COUNT(forms) && taken < MOST_LABELS; i++) {
        nh_log_labels found;
        found.rank = found.torch_rank = -1;
        *found.host = '\0';
        const char *end = forms[i](at, &found);
        if (!end)
            continue;
        at = end;
        labels->rank = labels->rank < 0 ? found.rank : labels->rank;
        labels->torch_rank = NH_MAX(labels->torch_rank, found.torch_rank);
        if (*found.host)
            NH_COPY_TEXT(labels->host, found.host);
        taken++;
        i = (size_t)-1; /* they nest in any order */
    }
    return (size_t)(at - line);
}

bool nh_log_line_next(nh_input *input, nh_log_line *line)
{
    if (!nh_input_line(input, &line->whole))
        return false;
    nh_line_make_plain(&line->whole);
    char *text = line->whole.text;
    /* Ray adds this to a line that it shows once for many processes. */
    char *repeats = strstr(text, " [repeated ");
    if (repeats && strstr(repeats, "x across cluster]")) {
        *repeats = '\0';
        line->whole.length = (size_t)(repeats - text);
    }
    line->text = text + nh_log_labels_read(text, &line->labels);
    return true;
}
