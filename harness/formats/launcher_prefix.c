#include "formats/launcher_prefix.h"

#include "base/rank_set.h"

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

static const char *open_mpi_tag(const char *at, int *rank)
{
    at = literal(number(through(literal(at, "["), ',', " ]"), rank), "]");
    const char *detail = through(literal(at, "["), ']', " "); /* [host:pid] */
    at = detail ? detail : at;
    const char *out = literal(at, "<stdout>:");
    return out ? out : literal(at, "<stderr>:");
}

static const char *open_mpi(const char *at, int *rank)
{
    const char *end = open_mpi_tag(at, rank);
    if (end)
        return end;
    /* --timestamp-output puts "Mon Jan  1 10:00:00 2024" first, in brackets since version 5. */
    enum { STAMP = 24 };
    const char *stamp = at + (*at == '[');
    if (strnlen(stamp, STAMP + 1) <= STAMP || stamp[13] != ':' || stamp[16] != ':')
        return NULL;
    return open_mpi_tag(stamp + STAMP + (stamp[STAMP] == ']'), rank);
}

static const char *slurm(const char *at, int *rank)
{
    return blank_or_end(literal(number(at + strspn(at, " "), rank), ":"));
}

static const char *hydra(const char *at, int *rank)
{
    return blank_or_end(literal(number(literal(at, "["), rank), "]"));
}

static const char *pytorch(const char *at, int *rank)
{
    return literal(number(literal(at, "[rank"), rank), "]:");
}

static const char *torchrun(const char *at, int *rank)
{
    int local_rank;
    *rank = -1;
    return literal(number(literal(at, "[default"), &local_rank), "]:");
}

size_t nh_launcher_prefix(const char *line, int *rank)
{
    /* Outermost first, as they nest. */
    static const char *(*const forms[])(const char *, int *) = {slurm, open_mpi, hydra, torchrun,
                                                                pytorch};
    const char *at = line;
    *rank = -1;
    for (size_t i = 0; i < sizeof(forms) / sizeof(forms[0]); i++) {
        int found = -1;
        const char *end = forms[i](at, &found);
        at = end ? end : at;
        if (end && *rank < 0)
            *rank = found;
    }
    return (size_t)(at - line);
}
