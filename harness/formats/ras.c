#include "formats/ras.h"

#include "base/memory.h"
#include "base/rank_set.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const functions[] = {"Broadcast", "Reduce", "AllGather", "ReduceScatter",
                                        "AllReduce"};

typedef struct nh_ras_counts {
    nh_ras_rank rank;
    int64_t counts[NH_COUNT(functions)];
    size_t counts_read;
    int64_t error;
    bool missing;
} nh_ras_counts;

static void describe_count(nh_ras_rank *rank, const char *function, int64_t count, int64_t usual)
{
    rank->state = count < usual ? NH_RAS_BEHIND : NH_RAS_AHEAD;
    snprintf(rank->detail, sizeof(rank->detail),
             "launched %" PRId64 " %s operations, and other ranks %" PRId64, count, function,
             usual);
}

/* The text lists the largest group of ranks first, and names the ranks of small groups. */
static void read_counts(nh_ras_reader *r, const char *text)
{
    const char *launched = strstr(text, " launched up to operation ");
    if (!launched && !strstr(text, " not launched any operations"))
        return;
    int64_t ranks = NH_MAX(strtoll(text, NULL, 10), 1);
    r->count = launched ? strtoll(launched + strlen(" launched up to operation "), NULL, 10) : 0;
    if (ranks > r->most_ranks || (ranks == r->most_ranks && r->count > r->usual_count)) {
        r->most_ranks = ranks;
        r->usual_count = r->count;
    }
    describe_count(&r->next, r->function, r->count, r->usual_count);
    r->in_section = r->count != r->usual_count;
}

static void read_heading(nh_ras_reader *r, const char *text)
{
    const char *reported = strstr(text, " reported ");
    if (strstr(text, "Missing communicator data from") || strstr(text, " considered dead (")) {
        r->in_section = true;
        r->next.state = NH_RAS_MISSING;
        NH_COPY_TEXT(r->next.detail, strstr(text, "dead") ? "is dead" : "did not answer");
    } else if (strstr(text, "Communicator ranks have different ")) {
        r->in_section = false;
        r->most_ranks = 0;
        r->counts_differ |=
            strstr(text, " operation counts") &&
            sscanf(text, " Communicator ranks have different %31s", r->function) == 1;
    } else if (reported && (strstr(text, " ranks reported ") || strstr(text, " -- "))) {
        r->in_section = true;
        r->next.state = NH_RAS_FAILED;
        const char *end = strstr(reported, " -- ");
        snprintf(r->next.detail, sizeof(r->next.detail), "%.*s",
                 end ? (int)(end - reported - 1) : 100, reported + 1);
    } else if (!*text) {
        r->in_section = false;
    } else if (r->counts_differ) {
        read_counts(r, text);
    }
}

static void read_text(nh_ras_reader *r, const char *text)
{
    read_heading(r, text);
    nh_ras_rank rank = r->next;
    const char *place = strstr(text, " -- GPU ");
    rank.rank = rank.gpu = -1;
    *rank.host = '\0';
    if (place)
        sscanf(place, " -- GPU %9d%*[^p]process %9d on node %127s", &rank.gpu, &rank.pid,
               rank.host);
    bool named = (sscanf(text, " Rank %7d", &rank.rank) == 1 && strstr(text, " -- ")) ||
                 sscanf(text, " Process %9d on node %127s managing GPU%*[s ]%9d", &rank.pid,
                        rank.host, &rank.gpu) == 3;
    if (named && r->in_section && rank.rank >= -1 && rank.rank < NH_MAX_RANKS)
        r->see(r->context, &rank);
}

static void compare_counts(nh_ras_reader *r, size_t function)
{
    int64_t most = 0;
    int64_t least = INT64_MAX;
    size_t whole = 0;
    size_t behind = 0;
    nh_ras_counts *end = r->ranks + r->rank_count;
    for (const nh_ras_counts *c = r->ranks; c < end; c++) {
        if (c->counts_read == NH_COUNT(functions)) {
            whole++;
            most = NH_MAX(most, c->counts[function]);
            least = NH_MIN(least, c->counts[function]);
        }
    }
    if (least >= most)
        return;
    r->counts_differ = true;
    for (const nh_ras_counts *c = r->ranks; c < end; c++)
        behind += c->counts_read == NH_COUNT(functions) && c->counts[function] < most;
    for (nh_ras_counts *c = r->ranks; c < end; c++) {
        int64_t count = c->counts[function];
        if (c->counts_read != NH_COUNT(functions) || (count < most && 2 * behind > whole))
            continue;
        describe_count(&c->rank, functions[function], count, count < most ? most : least);
        r->see(r->context, &c->rank);
    }
}

static void end_communicator(nh_ras_reader *r)
{
    enum { IN_PROGRESS = 7 };
    for (nh_ras_counts *c = r->ranks; c < r->ranks + r->rank_count; c++) {
        c->rank.state = c->missing ? NH_RAS_MISSING : NH_RAS_FAILED;
        if (!c->missing)
            snprintf(c->rank.detail, sizeof(c->rank.detail), "reported NCCL's error %" PRId64,
                     c->error);
        if (c->missing || (c->error && c->error != IN_PROGRESS))
            r->see(r->context, &c->rank);
    }
    for (size_t f = 0; r->rank_count && f < NH_COUNT(functions); f++)
        compare_counts(r, f);
    free(r->ranks);
    r->ranks = NULL;
    r->rank_count = 0;
}

static void read_rank_key(nh_ras_counts *c, const char *key, const char *value)
{
    int64_t number = strtoll(value, NULL, 10);
    if (strcmp(key, "host") == 0)
        sscanf(value, " \"%127[^\"]", c->rank.host);
    else if (strcmp(key, "pid") == 0)
        c->rank.pid = (int)number;
    else if (strcmp(key, "nvml_dev") == 0)
        c->rank.gpu = (int)number;
    else if (strcmp(key, "init_state") == 0 || strcmp(key, "async_error") == 0)
        c->error = c->error ? c->error : number;
    if (strcmp(key, "unresponsive") == 0 || strcmp(key, "considered_dead") == 0) {
        c->missing = true;
        bool dead = *key == 'c' && value[strspn(value, " ")] == 't';
        if (dead || !*c->rank.detail)
            NH_COPY_TEXT(c->rank.detail, dead ? "is dead" : "did not answer");
    }
    for (size_t f = 0; f < NH_COUNT(functions); f++) {
        if (strcmp(key, functions[f]) == 0) {
            c->counts[f] = number;
            c->counts_read++;
        }
    }
}

static void read_json(nh_ras_reader *r, const char *text)
{
    for (const char *end; (end = strstr(text, "\":")); text = end + 2) {
        const char *quote = memrchr(text, '"', (size_t)(end - text));
        char key[32];
        if (!quote)
            continue;
        snprintf(key, sizeof(key), "%.*s", (int)NH_MIN(end - quote - 1, 31), quote + 1);
        /* sscanf measures all that follows, and a whole reply may be one line. */
        char value[NH_LOG_HOST_BYTES + 8];
        NH_COPY_TEXT(value, end + 2);
        long rank = strtol(value, NULL, 10);
        if (strcmp(key, "hash") == 0 || strcmp(key, "ras") == 0)
            end_communicator(r);
        else if (strcmp(key, "rank") == 0 && rank >= 0 && rank < NH_MAX_RANKS &&
                 r->rank_count < NH_MAX_RANKS)
            NH_APPEND(r->ranks, r->rank_count)->rank = (nh_ras_rank){.rank = (int)rank, .gpu = -1};
        else if (r->rank_count)
            read_rank_key(&r->ranks[r->rank_count - 1], key, value);
        if (strcmp(key, "ras") == 0)
            r->in_json = false;
    }
}

void nh_ras_read_line(nh_ras_reader *r, const char *text)
{
    r->in_json |= strstr(text, "\"communicators_count\"") != NULL;
    r->replied |= r->in_json || strstr(text, "Communicators...") || strstr(text, ") MISMATCH") ||
                  strstr(text, ") INCOMPLETE") || strstr(text, "Missing communicator data from");
    if (r->in_json)
        read_json(r, text);
    else if (r->replied)
        read_text(r, text);
}

void nh_ras_finish(nh_ras_reader *r)
{
    end_communicator(r);
}
