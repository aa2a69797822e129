#include "compare/compare.h"

#include "base/memory.h"

#include <string.h>

#define VALUES_LISTED 3

static const struct {
    const char *key;
    const char *label;
    bool warn_if_unknown;
} fixed[] = {
    {"backend", "backend", false},
    {"world_size", "rank count", true},
    {"gpu", "GPU model", true},
    {"node_count", "number of nodes", false},
    {"shared_gpu", "sharing of GPUs", false},
    {"timing", "timing mode", false},
    {"sweep.groups", "number of groups of NCCL_TESTS_SPLIT", false},
    {"env.NCCL_TESTS_SPLIT", "split into groups", false},
    {"env.NCCL_TESTS_SPLIT_MASK", "split into groups", false},
    {"sweep.average", "choice of rank by -a", false},
    {"sweep.agg_iters", "number of calls grouped by -m", false},
};

typedef struct {
    nh_strings values; /* distinct, in order of appearance */
    const char *first_run[2];
} found_values;

static void add_distinct(found_values *found, const char *value, const char *run_name)
{
    for (size_t i = 0; i < found->values.count; i++)
        if (strcmp(found->values.items[i], value) == 0)
            return;
    if (found->values.count < NH_COUNT(found->first_run))
        found->first_run[found->values.count] = run_name;
    nh_strings_add(&found->values, value);
}

/* A manifest lists every setting that was made, so there, absence is a value. */
static bool is_unset_if_absent(const nh_run *run, const char *key)
{
    return (strncmp(key, "env.", 4) == 0 || strcmp(key, "variant") == 0) &&
           nh_manifest_get(&run->facts, "harness_version");
}

/* Returns whether any run of the run set gives the key. */
static bool collect(const nh_comparison *comparison, int set, const char *key, found_values *found)
{
    bool known = false;
    for (size_t r = 0; r < comparison->sets[set]->run_count; r++) {
        const nh_run *run = &comparison->sets[set]->runs[r];
        bool present = false;
        if (!comparison->used[set][r])
            continue;
        for (size_t i = 0; i < run->facts.keys.count; i++) {
            if (strcmp(run->facts.keys.items[i], key) != 0)
                continue;
            add_distinct(found, run->facts.values.items[i], run->name);
            known = present = true;
        }
        if (!present && is_unset_if_absent(run, key)) {
            add_distinct(found, "(unset)", run->name);
            known = true;
        }
    }
    return known;
}

static bool is_of_size(const char *key)
{
    return strcmp(key, "world_size") == 0 || strcmp(key, "node_count") == 0 ||
           strcmp(key, "sweep.groups") == 0;
}

/* Only the tables of nccl-tests each tell their own. */
static bool has_several_sizes(const nh_comparison *comparison)
{
    bool several = false;
    for (int set = 0; set < NH_RUN_SETS; set++) {
        for (size_t r = 0; r < comparison->sets[set]->run_count; r++)
            if (!comparison->sets[set]->runs[r].sweeps_only)
                return false;
        for (size_t i = 0; i < NH_COUNT(fixed); i++) {
            found_values found = {0};
            several |= is_of_size(fixed[i].key) && collect(comparison, set, fixed[i].key, &found) &&
                       found.values.count > 1;
            nh_strings_free(&found.values);
        }
    }
    return several;
}

bool nh_facts_agree(nh_comparison *comparison, nh_error *error)
{
    bool ok = true;
    comparison->by_ranks = has_several_sizes(comparison);
    for (size_t i = 0; ok && i < NH_COUNT(fixed); i++) {
        if (comparison->by_ranks && is_of_size(fixed[i].key))
            continue;
        found_values found = {0};
        for (int set = 0; set < NH_RUN_SETS; set++)
            if (!collect(comparison, set, fixed[i].key, &found) && fixed[i].warn_if_unknown)
                nh_strings_printf(&comparison->warnings,
                                  "%s does not give its %s, so that could not be checked",
                                  comparison->sets[set]->name, fixed[i].label);
        if (found.values.count > 1)
            ok = nh_error_set(error,
                              "not comparable: the %s differs. %s is '%s' in %s, and '%s' in %s",
                              fixed[i].label, fixed[i].key, found.values.items[0],
                              found.first_run[0], found.values.items[1], found.first_run[1]);
        nh_strings_free(&found.values);
    }
    return ok;
}

bool nh_facts_hold(const nh_comparison *comparison, const char *key, const char *value)
{
    found_values found = {0};
    for (int set = 0; set < NH_RUN_SETS; set++)
        collect(comparison, set, key, &found);
    bool holds = found.values.count && strcmp(found.values.items[0], value) == 0;
    nh_strings_free(&found.values);
    return holds;
}

static void describe(nh_strings *values, nh_text *text)
{
    nh_strings_sort(values);
    for (size_t i = 0; i < NH_MIN(values->count, VALUES_LISTED); i++)
        nh_text_printf(text, "%s%s", i ? " or " : "", values->items[i]);
    if (values->count > VALUES_LISTED)
        nh_text_printf(text, " or %zu others", values->count - VALUES_LISTED);
}

static void add_if_changed(nh_comparison *comparison, const char *key)
{
    found_values found[NH_RUN_SETS] = {0};
    nh_change change = {0};
    bool known = true;
    bool sockets[NH_RUN_SETS] = {0};
    for (int set = 0; set < NH_RUN_SETS; set++) {
        known &= collect(comparison, set, key, &found[set]);
        for (size_t i = 0; i < found[set].values.count; i++)
            sockets[set] |= strstr(found[set].values.items[i], "Socket") != NULL;
        describe(&found[set].values, &change.values[set]);
        nh_strings_free(&found[set].values);
    }
    if (known && strcmp(change.values[NH_BASELINE].data, change.values[NH_NEW].data) != 0) {
        change.key = nh_strdup(key);
        change.regressed = strcmp(key, "network") == 0 && sockets[NH_NEW] && !sockets[NH_BASELINE];
        *NH_APPEND(comparison->changes, comparison->change_count) = change;
        return;
    }
    for (int set = 0; set < NH_RUN_SETS; set++)
        nh_text_free(&change.values[set]);
}

void nh_facts_list_changes(nh_comparison *comparison)
{
    found_values keys = {0};
    for (int set = 0; set < NH_RUN_SETS; set++) {
        const nh_run_set *runs = comparison->sets[set];
        for (const nh_run *run = runs->runs; run < runs->runs + runs->run_count; run++)
            for (size_t i = 0; i < run->facts.keys.count; i++)
                add_distinct(&keys, run->facts.keys.items[i], NULL);
    }
    nh_strings_sort(&keys.values);
    for (size_t i = 0; i < keys.values.count; i++)
        add_if_changed(comparison, keys.values.items[i]);
    nh_strings_free(&keys.values);
    found_values left_out = {0};
    collect(comparison, NH_NEW, "not_compared", &left_out);
    for (size_t i = 0; i < left_out.values.count; i++)
        nh_strings_printf(
            &comparison->warnings,
            "the measurement %s is not compared, since its unit is not ns, us, ms or s",
            left_out.values.items[i]);
    nh_strings_free(&left_out.values);
}
