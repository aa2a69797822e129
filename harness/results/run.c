#include "results/run.h"

#include "base/hash.h"
#include "base/memory.h"
#include "nccl/collectives.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NAMES_LISTED 4

nh_sampled_run *nh_run_set_add_run(nh_run_set *set, const char *name)
{
    set->runs = nh_realloc(set->runs, set->run_count + 1, sizeof(nh_sampled_run));
    set->runs[set->run_count] = (nh_sampled_run){.name = nh_strdup(name)};
    return &set->runs[set->run_count++];
}

void nh_run_set_remove_run(nh_run_set *set, size_t index)
{
    nh_sampled_run *run = &set->runs[index];
    free(run->name);
    free(run->origin);
    free(run->variant);
    free(run->fault);
    nh_manifest_free(&run->facts);
    free(run->cases);
    free(run->samples);
    nh_strings_free(&run->words);
    memmove(run, run + 1, (--set->run_count - index) * sizeof(*run));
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

static const char *keep(nh_sampled_run *run, const char *word)
{
    if (!word || !*word)
        return "";
    for (size_t i = run->words.count; i--;)
        if (strcmp(run->words.items[i], word) == 0)
            return run->words.items[i];
    nh_strings_add(&run->words, word);
    return run->words.items[run->words.count - 1];
}

void nh_sampled_add_fact(nh_sampled_run *run, const char *key, const char *value)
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
static size_t add_name_set(nh_sampled_run *run, const char *key, nh_strings *names)
{
    nh_strings_sort(names);
    nh_text text = {0};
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
    nh_sampled_add_fact(run, key, text.data);
    nh_text_free(&text);
    return count;
}

void nh_sampled_add_devices(nh_sampled_run *run, nh_strings *hosts, nh_strings *gpus)
{
    add_name_set(run, "gpu", gpus);
    nh_text count = {0};
    nh_text_printf(&count, "%zu", add_name_set(run, "hosts", hosts));
    if (strcmp(count.data, "0") != 0)
        nh_sampled_add_fact(run, "node_count", count.data);
    nh_text_free(&count);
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

void nh_sampled_add_case(nh_sampled_run *run, const char *name, nh_outcome status)
{
    size_t at = 0;
    while (at < run->case_count && strcmp(run->cases[at].name, name) != 0)
        at++;
    if (at == run->case_count)
        NH_APPEND(run->cases, run->case_count)->name = keep(run, name);
    run->cases[at].status = nh_worse_status(run->cases[at].status, status);
}

void nh_sampled_add(nh_sampled_run *run, const nh_sample *sample)
{
    if (sample->key.metric == NH_METRIC_TIME_US &&
        !(sample->value > 0 && sample->value < 1e18 && sample->key.size_bytes > 0))
        return;
    nh_sample *copy = NH_APPEND(run->samples, run->sample_count);
    *copy = *sample;
    copy->key.case_name = keep(run, sample->key.case_name);
    copy->key.form = keep(run, sample->key.form);
    copy->algorithm = keep(run, sample->algorithm);
}

nh_outcome nh_sampled_status(const nh_sampled_run *run, const char *case_name)
{
    for (size_t i = 0; i < run->case_count; i++)
        if (strcmp(run->cases[i].name, case_name) == 0)
            return run->cases[i].status;
    return NH_OUTCOME_STARTED;
}

bool nh_sampled_flaw(const nh_sampled_run *run, nh_text *why)
{
    bool passed = false;
    nh_text_clear(why);
    for (const nh_sampled_case *each = run->cases; each < run->cases + run->case_count; each++) {
        passed |= each->status == NH_OUTCOME_PASS;
        if (!why->length && each->status != NH_OUTCOME_PASS && each->status != NH_OUTCOME_SKIP)
            nh_text_printf(why, "%s: %s", each->name, nh_outcome_name(each->status));
    }
    if (run->fault)
        nh_text_printf(why, "%s%s", why->length ? "; " : "", run->fault);
    if (!why->length && !passed)
        nh_text_add(why, "no case passed");
    return why->length;
}

void nh_text_add_sweep_form(nh_text *form, const char *case_name, const char *type,
                            const char *redop, int64_t root, bool in_place)
{
    const nh_collective *known = nh_collective_swept_by(case_name);
    nh_text_add(form, type);
    if (known ? known->reduces : strstr(case_name, "reduce") != NULL)
        nh_text_printf(form, " %s", redop);
    if (known && known->rooted)
        nh_text_printf(form, " root %" PRId64, NH_MAX(root, 0));
    nh_text_add(form, in_place ? " in-place" : " out-of-place");
}

int nh_cell_key_order(const nh_cell_key *a, const nh_cell_key *b)
{
    int order = NH_COMPARE(a->metric, b->metric);
    if (!order)
        order = strcmp(a->case_name, b->case_name);
    if (!order)
        order = strcmp(a->form, b->form);
    return order ? order : NH_COMPARE(a->size_bytes, b->size_bytes);
}
