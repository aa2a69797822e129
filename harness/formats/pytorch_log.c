#include "formats/pytorch_log.h"

#include "base/memory.h"
#include "base/rank_set.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* -1 also for a number that ends the line, which may have lost digits. */
static int64_t number_after(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    char *end = NULL;
    int64_t number =
        at && isdigit((unsigned char)at[strlen(key)]) ? strtoll(at + strlen(key), &end, 10) : -1;
    return end && *end ? number : -1;
}

/* "[PG ID 2 PG GUID 3(tp) Rank 0]" from 2.5, and "[PG 3 Rank 0]" before. */
static void read_group(const char *text, nh_watchdog_line *line)
{
    const char *at = strstr(text, "PG GUID ");
    if (at)
        sscanf(at, "PG GUID %23[^( ]", line->group);
    else if ((at = strstr(text, "[PG ")))
        sscanf(at, "[PG %23[0-9]", line->group);
}

bool nh_watchdog_line_read(const char *text, nh_watchdog_line *line)
{
    int64_t rank = number_after(text, "Rank ");
    if (rank < 0 || rank >= NH_MAX_RANKS)
        return false;
    *line = (nh_watchdog_line){
        .group_rank = (int)rank, .sequence = -1, .elements_in = -1, .last_enqueued = -1};
    read_group(text, line);
    const char *work = strstr(text, "Watchdog caught collective operation timeout");
    if (work) {
        const char *operation = strstr(work, "OpType=");
        char comma;
        if (!operation || sscanf(operation, "OpType=%39[A-Z_]%c", line->operation, &comma) != 2 ||
            comma != ',')
            *line->operation = '\0';
        line->timed_out = true;
        line->sequence = number_after(work, "SeqNum=");
        line->elements_in = number_after(work, "NumelIn=");
        return true;
    }
    if (strstr(text, "dump signal") || strstr(text, "timeout signal")) {
        line->last_enqueued = number_after(text, "Last enqueued NCCL work: ");
        return line->last_enqueued >= 0;
    }
    /* This follows an error as well as a timeout, and so only names the group. */
    return strstr(text, "detected by watchdog at work") || strstr(text, "Timeout at NCCL work");
}

const char *nh_desync_ranks(const char *text)
{
    const char *end = strstr(text, "] finished collective #");
    return end && strstr(end, "didn't join") ? memrchr(text, '[', (size_t)(end - text)) : NULL;
}

bool nh_is_own_exception(const char *text)
{
    static const char *const effects[] = {"NCCL",        "onnection", "imed out", "imeout",
                                          "Broken pipe", "gloo",      "Store"};
    text += *text == ' ';
    size_t name = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._");
    bool own = name > strlen("Error") && (text[name] == ':' || !text[name]) &&
               strncmp(text + name - strlen("Error"), "Error", strlen("Error")) == 0;
    for (size_t i = 0; own && i < NH_COUNT(effects); i++)
        own = !strstr(text, effects[i]);
    return own;
}

bool nh_torchrun_summary_read(nh_torchrun_summary *summary, const char *text)
{
    nh_log_labels *process = &summary->process;
    int number;
    if (strstr(text, "Root Cause (first observed failure)"))
        summary->root_cause = true;
    else if (strstr(text, "Failures:"))
        summary->root_cause = false;
    else if (sscanf(text, " rank : %7d (local_rank", &number) == 1 && number >= 0 &&
             number < NH_MAX_RANKS)
        process->torch_rank = number;
    else if (sscanf(text, " exitcode : %9d", &number) == 1)
        return true;
    else
        sscanf(text, " host : %127s", process->host);
    return false;
}
