#include "results/run.h"

#include "base/hash.h"
#include "base/memory.h"
#include "nccl/collectives.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NAMES_LISTED 4

nh_run *nh_run_set_add_run(nh_run_set *set, const char *name)
{
    set->runs = nh_realloc(set->runs, set->run_count + 1, sizeof(nh_run));
    set->runs[set->run_count] = (nh_run){.name = nh_strdup(name)};
    return &set->runs[set->run_count++];
}

void nh_run_free(nh_run *run)
{
    for (nh_launch_info *launch = run->launches; launch < run->launches + run->launch_count;
         launch++) {
        free(launch->devices);
        nh_text_free(&launch->cut);
        nh_text_free(&launch->failure);
        nh_text_free(&launch->note);
    }
    for (size_t i = 0; i < run->series_count; i++) {
        nh_series_detach(&run->series[i]);
        free(run->series[i].samples);
    }
    for (size_t i = 0; i < run->failure_count; i++)
        nh_rank_set_free(&run->failures[i].ranks);
    void *blocks[] = {run->name,     run->origin, run->variant, run->cases,
                      run->launches, run->series, run->failures};
    for (size_t i = 0; i < NH_COUNT(blocks); i++)
        free(blocks[i]);
    nh_manifest_free(&run->facts);
    nh_strings_free(&run->words);
    *run = (nh_run){0};
}

void nh_run_set_remove_run(nh_run_set *set, size_t index)
{
    nh_run_free(&set->runs[index]);
    memmove(set->runs + index, set->runs + index + 1, (--set->run_count - index) * sizeof(nh_run));
}

void nh_run_set_free(nh_run_set *set)
{
    while (set->run_count)
        nh_run_set_remove_run(set, set->run_count - 1);
    free(set->runs);
    free(set->name);
    nh_strings_free(&set->warnings);
    *set = (nh_run_set){0};
}

const char *nh_run_keep(nh_run *run, const char *word)
{
    if (!word || !*word)
        return "";
    for (size_t i = run->words.count; i--;)
        if (strcmp(run->words.items[i], word) == 0)
            return run->words.items[i];
    nh_strings_add(&run->words, word);
    return run->words.items[run->words.count - 1];
}

void nh_run_add_fact(nh_run *run, const char *key, const char *value)
{
    const nh_manifest *facts = &run->facts;
    if (!value || !*value)
        return;
    for (size_t i = 0; i < facts->keys.count; i++)
        if (strcmp(facts->keys.items[i], key) == 0 && strcmp(facts->values.items[i], value) == 0)
            return;
    nh_manifest_add(&run->facts, key, "%s", value);
}

/* Returns how many names differ. A long list ends in a digest, so that any change still shows. */
static size_t add_name_set(nh_run *run, const char *key, nh_strings *names)
{
    nh_strings_sort(names);
    NH_AUTO(nh_text) text = {0};
    uint64_t digest = NH_HASH_START;
    size_t count = 0;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        if (!*name || (i && strcmp(name, names->items[i - 1]) == 0))
            continue;
        digest = nh_hash(digest, name, strlen(name) + 1);
        if (count++ < NAMES_LISTED)
            nh_text_printf(&text, "%s%s", text.length ? ", " : "", name);
    }
    if (count > NAMES_LISTED)
        nh_text_printf(&text, " and %zu more (set %08" PRIx32 ")", count - NAMES_LISTED,
                       (uint32_t)digest);
    nh_run_add_fact(run, key, text.data);
    return count;
}

void nh_run_add_devices(nh_run *run, nh_strings *hosts, nh_strings *gpus)
{
    add_name_set(run, "gpu", gpus);
    NH_AUTO(nh_text) count = {0};
    nh_text_printf(&count, "%zu", add_name_set(run, "hosts", hosts));
    if (strcmp(count.data, "0") != 0)
        nh_run_add_fact(run, "node_count", count.data);
}

/* A launch that did not run is worse than one that skipped, unlike among the ranks of a case. */
static int gravity(nh_outcome status)
{
    return (int)(status == NH_OUTCOME_NOT_RUN ? NH_OUTCOME_INTERRUPTED : status);
}

nh_outcome nh_worse_status(nh_outcome a, nh_outcome b)
{
    return gravity(a) > gravity(b) ? a : b;
}

void nh_run_add_case(nh_run *run, const char *name, nh_outcome status)
{
    size_t at = 0;
    while (at < run->case_count && strcmp(run->cases[at].name, name) != 0)
        at++;
    if (at == run->case_count)
        NH_APPEND(run->cases, run->case_count)->name = nh_run_keep(run, name);
    run->cases[at].status = nh_worse_status(run->cases[at].status, status);
}

nh_launch_info *nh_run_add_launch(nh_run *run)
{
    nh_launch_info *launch = NH_APPEND(run->launches, run->launch_count);
    launch->collective = "";
    launch->first_series = run->series_count;
    return launch;
}

nh_series *nh_run_add_series(nh_run *run, nh_series_key key, int launch)
{
    key.case_name = nh_run_keep(run, key.case_name);
    key.form = nh_run_keep(run, key.form);
    if (run->launch_count)
        run->launches[run->launch_count - 1].series_count++;
    nh_series *series = NH_APPEND(run->series, run->series_count);
    *series = (nh_series){.key = key,
                          .launch = launch,
                          .algorithm = "",
                          .call.root = -1,
                          .placement = NH_NO_PLACEMENT,
                          .figures = nh_no_figures};
    return series;
}

void nh_run_name_sweep_series(nh_run *run, const char *case_name, nh_series *series)
{
    NH_AUTO(nh_text) form = {0};
    const nh_collective *known = nh_collective_swept_by(case_name);
    nh_text_add(&form, series->call.type);
    if (known ? known->reduces : strstr(case_name, "reduce") != NULL)
        nh_text_printf(&form, " %s", series->call.redop);
    if (known && known->rooted)
        nh_text_printf(&form, " root %" PRId64, NH_MAX(series->call.root, 0));
    nh_text_add(&form, series->placement == NH_IN_PLACE ? " in-place" : " out-of-place");
    series->key.case_name = nh_run_keep(run, case_name);
    series->key.form = nh_run_keep(run, form.data);
}

nh_failure *nh_run_add_failure(nh_run *run, const char *case_name, const char *evidence)
{
    nh_failure *failure = NH_APPEND(run->failures, run->failure_count);
    *failure = (nh_failure){.case_name = case_name ? nh_run_keep(run, case_name) : NULL,
                            .evidence = nh_run_keep(run, evidence)};
    return failure;
}

const char *nh_run_problem(const nh_run *run)
{
    for (size_t i = 0; i < run->failure_count; i++)
        if (!run->failures[i].case_name)
            return run->failures[i].evidence;
    return NULL;
}

nh_outcome nh_run_status(const nh_run *run, const char *case_name)
{
    for (size_t i = 0; i < run->case_count; i++)
        if (strcmp(run->cases[i].name, case_name) == 0)
            return run->cases[i].status;
    return NH_OUTCOME_STARTED;
}

bool nh_run_flaw(const nh_run *run, nh_text *why)
{
    bool passed = false;
    nh_text_clear(why);
    for (const nh_run_case *each = run->cases; each < run->cases + run->case_count; each++) {
        passed |= each->status == NH_OUTCOME_PASS;
        if (!why->length && each->status != NH_OUTCOME_PASS && each->status != NH_OUTCOME_SKIP)
            nh_text_printf(why, "%s: %s", each->name, nh_outcome_name(each->status));
    }
    if (nh_run_problem(run))
        nh_text_printf(why, "%s%s", why->length ? "; " : "", nh_run_problem(run));
    if (!why->length && !passed)
        nh_text_add(why, "no case passed");
    return why->length;
}

size_t nh_launch_hosts(const nh_run *run, const nh_launch_info *launch, nh_strings *hosts)
{
    const nh_device *end = launch->devices + launch->device_count;
    for (const nh_device *d = launch->devices; d < end; d++)
        if (*d->host && (d == launch->devices || strcmp(d->host, d[-1].host) != 0) &&
            !nh_strings_has(hosts, d->host))
            nh_strings_add(hosts, d->host);
    if (run->json || !launch->device_count || (int64_t)launch->device_count >= launch->rank_count)
        return hosts->count;
    /* The last rank has the last GPU of its node. */
    int64_t per_node = end[-1].rank + 1 == launch->rank_count ? end[-1].device + 1 : 0;
    return per_node > 1 && launch->rank_count % per_node == 0
               ? (size_t)(launch->rank_count / per_node)
               : 0;
}
