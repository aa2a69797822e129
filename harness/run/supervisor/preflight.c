#include "run/supervisor/preflight.h"

#include "base/exit_code.h"
#include "base/memory.h"
#include "nccl/release.h"
#include "run/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define RANK_GROUPS_LISTED 4

static void add_errors(const nh_probe *probes, int rank_count, const char *prefix,
                       nh_preflight *result)
{
    NH_AUTO(nh_rank_set) listed = {0};
    NH_AUTO(nh_rank_set) rest = {0};
    for (int first = 0; first < rank_count; first++) {
        if (!probes[first].exit_code || nh_rank_set_has(&listed, first))
            continue;
        result->exit_code = NH_MAX(result->exit_code, probes[first].exit_code);
        if (result->errors.count == NH_ERRORS_LISTED) {
            nh_rank_set_add(&rest, first);
            continue;
        }
        NH_AUTO(nh_rank_set) alike = {0};
        for (int rank = first; rank < rank_count; rank++)
            if (probes[rank].exit_code && strcmp(probes[rank].error, probes[first].error) == 0)
                nh_rank_set_add(&alike, rank);
        NH_AUTO(nh_text) who = {0};
        if (alike.count < rank_count) {
            nh_text_add_ranks(&who, &alike);
            if (*probes[first].host)
                nh_text_printf(&who, " (%s%s)", alike.count > 1 ? "the first on " : "",
                               probes[first].host);
            nh_text_add(&who, ": ");
        }
        nh_strings_printf(&result->errors, "%s%s%s", prefix, nh_text_str(&who),
                          probes[first].error);
        nh_rank_set_add_all(&listed, &alike);
    }
    if (rest.count) {
        NH_AUTO(nh_text) who = {0};
        nh_text_add_ranks(&who, &rest);
        nh_strings_printf(&result->errors, "%s%s: yet other errors", prefix, who.data);
    }
    result->names_ranks = result->exit_code == NH_EXIT_HANG ||
                          (listed.count && listed.count + rest.count < rank_count);
}

static int compare_gpus(const nh_probe *a, const nh_probe *b)
{
    int order = strcmp(a->host, b->host);
    return order ? order : memcmp(a->uuid, b->uuid, sizeof(a->uuid));
}

static int by_gpu_then_rank(const void *a, const void *b)
{
    const nh_probe *x = *(const nh_probe *const *)a;
    const nh_probe *y = *(const nh_probe *const *)b;
    return compare_gpus(x, y) ? compare_gpus(x, y) : NH_COMPARE(x, y);
}

/* `sorted` is by host and GPU. Under per-task binding a rank sees only its own GPU. */
static void warn_of_idle_gpus(const nh_probe *const *sorted, int count, nh_strings *warnings)
{
    NH_AUTO(nh_text) text = {0};
    int hosts = 0;
    for (int i = 0, used = 0, visible = 0; i < count; i++) {
        used += !used || compare_gpus(sorted[i - 1], sorted[i]) != 0;
        visible = NH_MAX(visible, sorted[i]->gpu_count);
        if (i + 1 < count && strcmp(sorted[i]->host, sorted[i + 1]->host) == 0)
            continue;
        if (used < visible && ++hosts <= RANK_GROUPS_LISTED)
            nh_text_printf(&text, "%s%d of %d on %s", hosts > 1 ? ", " : "", visible - used,
                           visible, sorted[i]->host);
        used = visible = 0;
    }
    if (hosts > RANK_GROUPS_LISTED)
        nh_text_printf(&text, ", and some on %d more hosts", hosts - RANK_GROUPS_LISTED);
    if (hosts)
        nh_strings_printf(
            warnings,
            "visible GPUs are idle, and not tested: %s. Start a rank for each, as -g all does",
            text.data);
}

static void check_placement(const nh_run_options *options, const nh_roster *roster,
                            nh_preflight *result)
{
    nh_strings *errors = &result->errors;
    const nh_probe *probes = roster->probes;
    NH_AUTO_FREE const nh_probe **sorted =
        nh_calloc((size_t)roster->rank_count, sizeof(nh_probe *));
    for (int rank = 0; rank < roster->rank_count; rank++)
        sorted[rank] = &probes[rank];
    nh_sort(sorted, (size_t)roster->rank_count, sizeof(nh_probe *), by_gpu_then_rank);
    if (!options->sim || options->sim_gpus) /* the simulator has spare ones unless told otherwise */
        warn_of_idle_gpus(sorted, roster->rank_count, &result->warnings);
    int host_count = 1;
    int first = 0;
    NH_AUTO(nh_rank_set) sharing = {0};
    for (int i = 1; i < roster->rank_count; i++) {
        host_count += strcmp(sorted[i - 1]->host, sorted[i]->host) != 0;
        if (options->share_gpu || compare_gpus(sorted[i - 1], sorted[i]) != 0)
            continue;
        first = first ? first : i;
        nh_rank_set_add(&sharing, (int)(sorted[i - 1] - probes));
        nh_rank_set_add(&sharing, (int)(sorted[i] - probes));
    }
    NH_AUTO(nh_text) all = {0};
    if (sharing.count > 2) {
        nh_text_add(&all, "; in all, ");
        nh_text_add_ranks(&all, &sharing);
        nh_text_add(&all, " share GPUs");
    }
    if (first)
        nh_strings_printf(errors,
                          "ranks %td and %td are both on GPU %s of %s%s. Start one rank for each "
                          "GPU, or add --share-gpu to run the correctness cases anyway",
                          sorted[first - 1] - probes, sorted[first] - probes, sorted[first]->pci,
                          sorted[first]->host, nh_text_str(&all));
    if (options->expect_ranks && options->expect_ranks != roster->rank_count)
        nh_strings_printf(errors,
                          "--expect-ranks is %" PRId64
                          ", but MPI sees %d. Check the launcher's task count, and that it belongs "
                          "to the MPI that this was built with",
                          options->expect_ranks, roster->rank_count);
    if (options->expect_nodes && options->expect_nodes != host_count)
        nh_strings_printf(errors,
                          "--expect-nodes is %" PRId64
                          ", but the ranks are on %d. Check the allocation, and how the launcher "
                          "maps ranks to hosts",
                          options->expect_nodes, host_count);
}

/* Adds "A on ranks 0-2; B on rank 3" if the ranks' values differ, and says whether they do. */
static bool add_rank_groups(const nh_strings *values, bool hidden, nh_text *text)
{
    int rank_count = (int)values->count;
    NH_AUTO(nh_rank_set) listed = {0};
    int rank_groups = 0;
    for (int first = 0; first < rank_count && listed.count < rank_count; first++) {
        if (nh_rank_set_has(&listed, first))
            continue;
        bool rest = ++rank_groups > RANK_GROUPS_LISTED;
        NH_AUTO(nh_rank_set) rank_group = {0};
        for (int rank = first; rank < rank_count; rank++)
            if ((rest || strcmp(values->items[rank], values->items[first]) == 0) &&
                nh_rank_set_add(&listed, rank))
                nh_rank_set_add(&rank_group, rank);
        const char *value = values->items[first];
        nh_text_printf(text, "%s%s on ", first ? "; " : "",
                       rest      ? "others"
                       : !*value ? "unset"
                       : hidden  ? "a value"
                                 : value);
        nh_text_add_ranks(text, &rank_group);
    }
    return rank_groups > 1;
}

/* Takes over `values`, which has one for each rank. */
static void compare(const char *what, nh_strings *values, bool hidden, const char *remedy,
                    nh_strings *findings)
{
    NH_AUTO(nh_text) rank_groups = {0};
    if (add_rank_groups(values, hidden, &rank_groups) && findings->count < NH_ERRORS_LISTED)
        nh_strings_printf(findings, "%s differs among the ranks: %s. %s", what, rank_groups.data,
                          remedy);
    nh_strings_free(values);
}

/* Two builds of one release can work together. Two releases cannot, whatever is allowed. */
static void check_library(const char *prefix, const nh_roster *roster, nh_strings *errors,
                          nh_strings *findings)
{
    bool one_release = true;
    for (int rank = 0; rank < roster->rank_count; rank++)
        one_release &= roster->probes[rank].nccl_version == roster->probes[0].nccl_version;
    nh_strings values = {0};
    NH_AUTO(nh_text) text = {0};
    for (int rank = 0; rank < roster->rank_count; rank++) {
        nh_text_add_release(&text, roster->probes[rank].nccl_version);
        if (one_release)
            nh_text_printf(&text, " in a file of %" PRId64 " bytes",
                           roster->probes[rank].nccl_bytes);
        nh_strings_add(&values, text.data);
        nh_text_clear(&text);
    }
    nh_text_printf(&text, "%sthe NCCL library", prefix);
    compare(text.data, &values, false, "Give all the same one with --nccl",
            one_release ? findings : errors);
}

static void check_driver(const nh_roster *roster, nh_strings *findings)
{
    nh_strings values = {0};
    for (const nh_probe *p = roster->probes; p < roster->probes + roster->rank_count; p++)
        nh_strings_printf(&values, "%s%sfor CUDA %d.%d", p->driver, *p->driver ? " " : "",
                          p->driver_version / 1000, p->driver_version % 1000 / 10);
    compare("the driver", &values, false,
            "Bring the hosts to one driver, or add --allow-differences", findings);
}

/* Hosts may differ in such a setting's value. To lack it is how one that was not forwarded looks.
 */
static void warn_if_partly_set(const char *name, const nh_strings *values, const nh_roster *roster,
                               nh_strings *warnings)
{
    NH_AUTO(nh_rank_set) lacking = {0};
    NH_AUTO(nh_text) who = {0};
    for (int rank = 0; rank < roster->rank_count; rank++)
        if (!*values->items[rank])
            nh_rank_set_add(&lacking, rank);
    if (!lacking.count || lacking.count == roster->rank_count)
        return;
    nh_text_add_ranks(&who, &lacking);
    nh_strings_printf(warnings,
                      "%s is set on some ranks only, and unset on %s (%s%s). If all should have "
                      "it, pass it with mpirun -x %s",
                      name, who.data, lacking.count > 1 ? "the first on " : "",
                      roster->probes[nh_rank_set_next(&lacking, 0)].host, name);
}

/* Each rank's settings are sorted, so all the lists are walked together, a name at a time. */
static void check_settings(const nh_roster *roster, nh_strings *findings, nh_strings *warnings)
{
    NH_AUTO_FREE size_t *next = nh_calloc((size_t)roster->rank_count, sizeof(size_t));
    while (findings->count < NH_ERRORS_LISTED) {
        const char *least = NULL;
        for (int rank = 0; rank < roster->rank_count; rank++) {
            const nh_strings *list = &roster->settings[rank];
            if (next[rank] < list->count && (!least || strcmp(list->items[next[rank]], least) < 0))
                least = list->items[next[rank]];
        }
        if (!least)
            break;
        size_t length = strcspn(least, "=");
        NH_AUTO(nh_strings) values = {0};
        for (int rank = 0; rank < roster->rank_count; rank++) {
            const nh_strings *list = &roster->settings[rank];
            bool has = next[rank] < list->count &&
                       strncmp(list->items[next[rank]], least, length + 1) == 0;
            nh_strings_add(&values, has ? list->items[next[rank]++] + length + 1 : "");
        }
        NH_AUTO_FREE char *name = nh_strdup(least);
        name[length] = '\0';
        if (nh_setting_is_common(name))
            compare(name, &values, !nh_setting_may_be_shown(name),
                    "Pass it to every rank (mpirun -x), check each host's nccl.conf, or add "
                    "--allow-differences",
                    findings);
        else if (nh_setting_chooses_network(name))
            warn_if_partly_set(name, &values, roster, warnings);
    }
}

/* Groups of different sizes would move different amounts, and a row has one size. */
static void check_split(const nh_run_options *options, int rank_count, nh_strings *errors)
{
    NH_AUTO_FREE int *sizes = nh_calloc((size_t)rank_count, sizeof(int));
    const nh_sweep_options *sweep = &options->sweep.settings;
    /* OR sets the same bits in every group's number. */
    int64_t fixed_bits = nh_sweep_group(sweep, 0);
    for (int rank = 0; rank < rank_count; rank++)
        sizes[nh_sweep_group(sweep, rank) & ~fixed_bits]++;
    for (int group = 0; group < rank_count; group++) {
        if (sizes[group] && sizes[group] != sizes[0]) {
            nh_strings_printf(errors,
                              "NCCL_TESTS_SPLIT makes groups of %d and of %d among the %d ranks; "
                              "the groups must be of one size",
                              sizes[0], sizes[group], rank_count);
            return;
        }
    }
}

static nh_strings *findings_of(const nh_run_options *options, nh_preflight *result)
{
    return options->allow_differences ? &result->warnings : &result->errors;
}

void nh_preflight_check(const nh_run_options *options, const nh_roster *roster,
                        nh_preflight *result)
{
    add_errors(roster->probes, roster->rank_count, "", result);
    if (result->exit_code)
        return;
    check_placement(options, roster, result);
    check_library("", roster, &result->errors, findings_of(options, result));
    check_driver(roster, findings_of(options, result));
    check_settings(roster, findings_of(options, result), &result->warnings);
    check_split(options, roster->rank_count, &result->errors);
    result->exit_code = result->errors.count ? NH_EXIT_SETUP : NH_EXIT_PASS;
}

void nh_preflight_check_variant(const nh_run_options *options, const char *name,
                                const nh_roster *roster, nh_preflight *result)
{
    NH_AUTO(nh_text) prefix = {0};
    nh_text_printf(&prefix, "--variant %s: ", name);
    add_errors(roster->probes, roster->rank_count, prefix.data, result);
    if (!result->exit_code) {
        check_library(prefix.data, roster, &result->errors, findings_of(options, result));
        result->exit_code = result->errors.count ? NH_EXIT_SETUP : NH_EXIT_PASS;
    }
}

void nh_roster_free(nh_roster *roster)
{
    for (int rank = 0; rank < roster->rank_count; rank++)
        nh_strings_free(&roster->settings[rank]);
    free(roster->settings);
    free(roster->probes);
    *roster = (nh_roster){0};
}
