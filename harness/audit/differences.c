/* Ranks and hosts that differ from the rest. On each topic, processes fall into groups by the set
 * of values that they logged. One that logged none takes no side: NCCL prints much only on use. */
#include "audit/findings.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_RANK_GROUPS = 8 };

typedef struct {
    const nh_log_fact *fact;
    const char *label;
    nh_rank_set holders;
} side;

typedef struct {
    const char *name;
    bool by_host; /* GPUs of a healthy host differ in this, by where they sit */
    side *sides;
    size_t count;
} topic;

typedef struct {
    uint64_t signature;
    int member;
    nh_rank_set processes;
} rank_group;

static void add_side(topic *t, const nh_log_fact *fact, const char *label)
{
    if (fact)
        *NH_APPEND(t->sides, t->count) = (side){.fact = fact, .label = label ? label : fact->value};
}

static int by_host(const void *a, const void *b)
{
    return strcmp((*(const nh_log_process *const *)a)->host,
                  (*(const nh_log_process *const *)b)->host);
}

/* Makes each process hold what any on its host does. */
static void spread_over_hosts(topic *t, const nh_nccl_log *log)
{
    size_t count = log->process_count;
    NH_AUTO_FREE const nh_log_process **sorted = nh_calloc(count, sizeof(nh_log_process *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &log->processes[i];
    nh_sort(sorted, count, sizeof(nh_log_process *), by_host);
    for (side *s = t->sides; s < t->sides + t->count; s++)
        for (size_t start = 0, end = 0; start < count; start = end) {
            bool held = false;
            for (; end < count && by_host(&sorted[start], &sorted[end]) == 0; end++)
                held = held || nh_rank_set_has(&s->holders, (int)(sorted[end] - log->processes));
            for (size_t i = start; held && i < end; i++)
                nh_rank_set_add(&s->holders, (int)(sorted[i] - log->processes));
        }
}

static int by_signature(const void *a, const void *b)
{
    return NH_COMPARE(((const rank_group *)a)->signature, ((const rank_group *)b)->signature);
}

static int largest_first(const void *a, const void *b)
{
    const rank_group *x = a;
    const rank_group *y = b;
    int order = NH_COMPARE(y->processes.count, x->processes.count);
    return order ? order : NH_COMPARE(x->member, y->member);
}

static size_t form_rank_groups(const topic *t, rank_group *rank_groups, size_t process_count)
{
    for (size_t i = 0; i < t->count; i++)
        NH_EACH_RANK (index, &t->sides[i].holders) {
            rank_groups[index].signature =
                nh_hash(rank_groups[index].signature ^ NH_HASH_START, &i, sizeof(i));
            rank_groups[index].member = index;
        }
    nh_sort(rank_groups, process_count, sizeof(*rank_groups), by_signature);
    size_t count = 0;
    for (size_t i = 0; i < process_count; i++) {
        rank_group one = rank_groups[i];
        if (!one.signature)
            continue;
        if (!count || rank_groups[count - 1].signature != one.signature)
            rank_groups[count++] = one;
        rank_groups[count - 1].member = NH_MIN(rank_groups[count - 1].member, one.member);
        nh_rank_set_add(&rank_groups[count - 1].processes, one.member);
    }
    nh_sort(rank_groups, count, sizeof(*rank_groups), largest_first);
    return count;
}

static bool holds(const rank_group *c, const side *s)
{
    return nh_rank_set_has(&s->holders, c->member);
}

static void add_labels(nh_text *text, const topic *t, const rank_group *c)
{
    const char *separator = "";
    for (size_t i = 0; i < t->count; i++)
        if (holds(c, &t->sides[i])) {
            nh_text_printf(text, "%s%s", separator, t->sides[i].label);
            separator = " and ";
        }
}

/* The line of a value that sets the group apart, or else of one that it lacks. */
static const nh_log_proof *telling_proof(const topic *t, const rank_group *odd,
                                         const rank_group *rest)
{
    const nh_log_proof *proof = NULL;
    for (const side *s = t->sides; s < t->sides + t->count; s++)
        if (holds(odd, s) != holds(rest, s) && (!proof || holds(odd, s)))
            proof = &s->fact->proof;
    return proof;
}

static void report(nh_log_findings *findings, const topic *t, const rank_group *odd,
                   const rank_group *rest)
{
    nh_log_finding *finding = NH_APPEND(findings->items, findings->count);
    *finding = (nh_log_finding){.id = "differs", .proof = telling_proof(t, odd, rest)};
    nh_rank_set_add_all(&finding->processes, &odd->processes);
    nh_text_printf(&finding->message, "%s: ", t->name);
    add_labels(&finding->message, t, odd);
    nh_text_printf(&finding->message, ", where %d other process%s ", rest->processes.count,
                   rest->processes.count > 1 ? "es have" : " has");
    add_labels(&finding->message, t, rest);
}

static void report_rank_groups(nh_log_findings *findings, const topic *t, size_t process_count)
{
    NH_AUTO_FREE rank_group *rank_groups = nh_calloc(process_count, sizeof(*rank_groups));
    size_t count = form_rank_groups(t, rank_groups, process_count);
    /* Without a majority, neither side is the odd one. */
    if (count > 1 && rank_groups[0].processes.count == rank_groups[1].processes.count)
        report(findings, t, &rank_groups[0], &rank_groups[1]);
    for (size_t i = 1; i < NH_MIN(count, MAX_RANK_GROUPS); i++)
        report(findings, t, &rank_groups[i], &rank_groups[0]);
    for (size_t i = 0; i < count; i++)
        nh_rank_set_free(&rank_groups[i].processes);
}

/* Frees the topic. */
static void compare(nh_log_findings *findings, const nh_nccl_log *log, topic *t)
{
    if (t->count > 1) {
        for (size_t i = 0; i < t->count; i++)
            nh_rank_set_add_all(&t->sides[i].holders, &t->sides[i].fact->processes);
        if (t->by_host)
            spread_over_hosts(t, log);
        report_rank_groups(findings, t, log->process_count);
        for (size_t i = 0; i < t->count; i++)
            nh_rank_set_free(&t->sides[i].holders);
    }
    free(t->sides);
}

static void compare_kinds(nh_log_findings *findings, const nh_nccl_log *log)
{
    static const struct {
        nh_log_kind kind;
        const char *name;
    } kinds[] = {{NH_LOG_VERSION, "NCCL version"},
                 {NH_LOG_NETWORK, "network"},
                 {NH_LOG_IB_DEVICES, "InfiniBand devices"},
                 {NH_LOG_GPU_DIRECT, "GPUDirect RDMA"},
                 {NH_LOG_MULTICAST, "NVLink multicast"}};
    for (size_t k = 0; k < NH_COUNT(kinds); k++) {
        const nh_log_facts *facts = &log->facts[kinds[k].kind];
        topic t = {.name = kinds[k].name, .by_host = kinds[k].kind == NH_LOG_GPU_DIRECT};
        for (size_t i = 0; i < facts->count; i++)
            add_side(&t, facts->items[i], NULL);
        compare(findings, log, &t);
    }
}

static bool same_variable(const char *a, const char *b)
{
    return strncmp(a, b, strcspn(a, "=") + 1) == 0;
}

static void compare_settings(nh_log_findings *findings, const nh_nccl_log *log)
{
    const nh_log_facts *settings = &log->facts[NH_LOG_SETTING];
    for (size_t i = 0; i < settings->count; i++) {
        const char *value = settings->items[i]->value;
        topic t = {.name = "setting"};
        for (size_t j = 0; j < settings->count; j++)
            if (same_variable(value, settings->items[j]->value))
                add_side(&t, settings->items[j], NULL);
        bool first = t.count && t.sides[0].fact == settings->items[i];
        /* These are meant to differ. */
        if (first && !same_variable("NCCL_HOSTID=", value) && !strstr(value, "_DUMP_FILE="))
            compare(findings, log, &t);
        else
            free(t.sides);
    }
}

void nh_log_findings_add_differences(nh_log_findings *findings, const nh_nccl_log *log)
{
    compare_kinds(findings, log);

    topic plugin = {.name = "network plugin"};
    add_side(&plugin, nh_nccl_log_find(log, NH_LOG_PLUGIN_MISSING, NULL), "not found");
    add_side(&plugin, nh_nccl_log_find(log, NH_LOG_PLUGIN_UNLOADABLE, NULL), "unloadable");
    add_side(&plugin, nh_nccl_log_find(log, NH_LOG_PLUGIN_REJECTED, NULL), "rejected");
    add_side(&plugin, nh_nccl_log_find(log, NH_LOG_PLUGIN_ACCEPTED, NULL), "accepted");
    compare(findings, log, &plugin);

    topic local = {.name = "transport within the node", .by_host = true};
    add_side(&local, nh_nccl_log_find(log, NH_LOG_TRANSPORT, "P2P"), NULL);
    add_side(&local, nh_nccl_log_find(log, NH_LOG_TRANSPORT, "SHM"), NULL);
    compare(findings, log, &local);

    compare_settings(findings, log);
}
