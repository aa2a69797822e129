#include "run/supervisor/roster.h"

#include "base/exit_code.h"
#include "base/memory.h"
#include "run/release.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERRORS_LISTED 8

static void add_errors(const nh_probe *probes, int rank_count, nh_roster_verdict *verdict)
{
    nh_rank_set listed = {0};
    for (int first = 0; first < rank_count; first++) {
        if (!probes[first].exit_code || nh_rank_set_has(&listed, first) ||
            verdict->errors.count == ERRORS_LISTED)
            continue;
        nh_rank_set alike = {0};
        for (int rank = first; rank < rank_count; rank++)
            if (probes[rank].exit_code && strcmp(probes[rank].error, probes[first].error) == 0)
                nh_rank_set_add(&alike, rank);
        nh_text who = {0};
        if (alike.count < rank_count) {
            nh_text_add_ranks(&who, &alike);
            if (*probes[first].host)
                nh_text_printf(&who, " (%s%s)", alike.count > 1 ? "the first on " : "",
                               probes[first].host);
            nh_text_add(&who, ": ");
        }
        nh_strings_printf(&verdict->errors, "%s%s", nh_text_str(&who), probes[first].error);
        verdict->exit_code = NH_MAX(verdict->exit_code, probes[first].exit_code);
        nh_rank_set_add_all(&listed, &alike);
        nh_rank_set_free(&alike);
        nh_text_free(&who);
    }
    verdict->names_ranks =
        verdict->exit_code == NH_EXIT_HANG || (listed.count && listed.count < rank_count);
    nh_rank_set_free(&listed);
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

static void check_own_gpus(const nh_probe *probes, int rank_count, nh_roster_verdict *verdict)
{
    const nh_probe **sorted = nh_calloc((size_t)rank_count, sizeof(nh_probe *));
    for (int rank = 0; rank < rank_count; rank++)
        sorted[rank] = &probes[rank];
    nh_sort(sorted, (size_t)rank_count, sizeof(nh_probe *), by_gpu_then_rank);
    for (int i = 1; i < rank_count && !verdict->errors.count; i++)
        if (compare_gpus(sorted[i - 1], sorted[i]) == 0)
            nh_strings_printf(&verdict->errors,
                              "ranks %td and %td are both on GPU %s of %s. Start one rank for "
                              "each GPU, or add --share-gpu to run the correctness cases anyway",
                              sorted[i - 1] - probes, sorted[i] - probes, sorted[i]->pci,
                              sorted[i]->host);
    free(sorted);
}

static void check_one_release(const nh_probe *probes, int rank_count, nh_roster_verdict *verdict)
{
    nh_rank_set others = {0};
    for (int rank = 1; rank < rank_count; rank++)
        if (probes[rank].nccl_version != probes[0].nccl_version)
            nh_rank_set_add(&others, rank);
    if (others.count) {
        nh_text text = {0};
        nh_text_add(&text, "rank 0 has NCCL ");
        nh_text_add_release(&text, probes[0].nccl_version);
        nh_text_add(&text, ", unlike ");
        nh_text_add_ranks(&text, &others);
        nh_strings_printf(&verdict->errors, "%s. Give all the same one with --nccl", text.data);
        nh_text_free(&text);
    }
    nh_rank_set_free(&others);
}

void nh_roster_check(const nh_run_options *options, const nh_probe *probes, int rank_count,
                     nh_roster_verdict *verdict)
{
    *verdict = (nh_roster_verdict){0};
    add_errors(probes, rank_count, verdict);
    if (verdict->exit_code)
        return;
    if (!options->share_gpu)
        check_own_gpus(probes, rank_count, verdict);
    check_one_release(probes, rank_count, verdict);
    verdict->exit_code = verdict->errors.count ? NH_EXIT_SETUP : NH_EXIT_PASS;
}

/* Never the whole environment, which may hold secrets. */
static void describe_settings(nh_manifest *manifest)
{
    static const char *const allowed[] = {"CUDA_VISIBLE_DEVICES",
                                          "CUDA_DEVICE_ORDER",
                                          "CUDA_MODULE_LOADING",
                                          "CUDA_LAUNCH_BLOCKING",
                                          "NCCL_ALGO",
                                          "NCCL_PROTO",
                                          "NCCL_BUFFSIZE",
                                          "NCCL_NTHREADS",
                                          "NCCL_M[AI][XN]_NCHANNELS",
                                          "NCCL_M[AI][XN]_CTAS",
                                          "NCCL_NET",
                                          "NCCL_NET_PLUGIN",
                                          "NCCL_NET_GDR_LEVEL",
                                          "NCCL_NET_GDR_READ",
                                          "NCCL_TUNER_PLUGIN",
                                          "NCCL_SOCKET_IFNAME",
                                          "NCCL_SOCKET_FAMILY",
                                          "NCCL_IB_HCA",
                                          "NCCL_IB_GID_INDEX",
                                          "NCCL_IB_TIMEOUT",
                                          "NCCL_IB_SL",
                                          "NCCL_IB_TC",
                                          "NCCL_IB_QPS_PER_CONNECTION",
                                          "NCCL_CROSS_NIC",
                                          "NCCL_P2P_LEVEL",
                                          "NCCL_*_ENABLE",
                                          "NCCL_*_DISABLE",
                                          "NCCL_COMM_BLOCKING",
                                          "NCCL_RUNTIME_CONNECT",
                                          "NCCL_CHECK_POINTERS",
                                          "NCCL_DEBUG",
                                          "NCCL_DEBUG_SUBSYS",
                                          "NCCL_CONF_FILE",
                                          "NCCL_TOPO_FILE",
                                          "SLURM_JOB_ID",
                                          "PBS_JOBID"};
    nh_strings kept = {0};
    for (char **entry = environ; *entry; entry++) {
        char *name = nh_strdup(*entry);
        name[strcspn(name, "=")] = '\0';
        size_t i = 0;
        while (i < NH_COUNT(allowed) && fnmatch(allowed[i], name, 0) != 0)
            i++;
        if (i < NH_COUNT(allowed))
            nh_strings_printf(&kept, "env.%s", *entry);
        free(name);
    }
    nh_strings_sort(&kept);
    for (size_t i = 0; i < kept.count; i++) {
        char *value = kept.items[i];
        const char *key = strsep(&value, "=");
        nh_manifest_add(manifest, key, "%s", value ? value : "");
    }
    nh_strings_free(&kept);
}

static void describe_sweep(const nh_sweep_flags *flags, nh_manifest *manifest)
{
    for (size_t i = 0; i < nh_sweep_syntax.option_count; i++) {
        const nh_option *option = &nh_sweep_syntax.options[i];
        const void *value = (const char *)flags + option->offset;
        char key[64];
        snprintf(key, sizeof(key), "sweep.%s", option->name);
        if (option->kind != NH_OPTION_TEXT)
            nh_manifest_add(manifest, key, "%" PRId64, *(const int64_t *)value);
        else if (*(const char *const *)value)
            nh_manifest_add(manifest, key, "%s", *(const char *const *)value);
    }
}

static void describe_plan(const nh_job *job, const size_t *order, nh_manifest *manifest)
{
    const nh_run_options *options = &job->options;
    nh_text text = {0};
    for (size_t i = 0; i < job->case_count; i++)
        nh_text_printf(&text, "%s%s", i ? "," : "", job->cases[order[i]].name);
    nh_manifest_add(manifest, "cases", "%s", text.data);
    nh_text_clear(&text);
    for (size_t i = 0; i < options->size_count; i++)
        nh_text_printf(&text, "%s%" PRId64, i ? "," : "", options->sizes[i]);
    nh_manifest_add(manifest, "sizes_bytes", "%s", text.data);
    nh_manifest_add(manifest, "warmups", "%" PRId64, options->warmups);
    nh_manifest_add(manifest, "cycles", "%" PRId64, options->cycles);
    nh_manifest_add(manifest, "seed", "%" PRId64, options->seed);
    nh_manifest_add(manifest, "no_skip", "%d", options->no_skip);
    nh_manifest_add(manifest, "shared_gpu", "%d", options->share_gpu);

    nh_text_clear(&text);
    for (char **word = job->argv + 1; *word; word++) {
        nh_text_add(&text, " ");
        nh_text_add_shell_word(&text, *word);
    }
    nh_manifest_add(manifest, "command", "nccl-harness run%s", text.data);
    nh_text_clear(&text);
    nh_text_add_run_options(&text, options);
    nh_manifest_add(manifest, "repeat_options", "%s", nh_text_str(&text));
    nh_text_free(&text);
}

static void describe_ranks(const nh_probe *probes, int rank_count, bool timed,
                           nh_manifest *manifest)
{
    nh_text text = {0};
    nh_text uuid = {0};
    nh_rank_set single_core = {0};
    for (int rank = 0; rank < rank_count; rank++) {
        const nh_probe *p = &probes[rank];
        nh_text_clear(&uuid);
        for (size_t i = 0; i < sizeof(p->uuid); i++)
            nh_text_printf(&uuid, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", p->uuid[i]);
        nh_text_clear(&text);
        nh_text_printf(&text, "rank.%d", rank);
        nh_manifest_add(manifest, text.data,
                        "host=%s; pid=%d; cpus=%s; device=%d; pci=%s; uuid=%s; gpu=%s", p->host,
                        p->pid, p->cpus, p->device, p->pci, uuid.data, p->gpu);
        if (p->cpu_count == 1)
            nh_rank_set_add(&single_core, rank);
    }
    if (single_core.count && timed) {
        nh_text_clear(&text);
        nh_text_add_ranks(&text, &single_core);
        nh_manifest_add(manifest, "warning",
                        "%s bound to a single core, which the case shares with NCCL's threads "
                        "and the supervisor. For steady timings use mpirun --bind-to none",
                        text.data);
    }
    nh_rank_set_free(&single_core);
    nh_text_free(&uuid);
    nh_text_free(&text);
}

void nh_roster_describe(const nh_job *job, const size_t *order, const nh_probe *probes,
                        int rank_count, const char *mpi_library, nh_manifest *manifest)
{
    nh_manifest_add(manifest, "format", "%d", NH_RUN_FORMAT);
    nh_manifest_add(manifest, "harness_version", "%s", NH_VERSION);
    nh_manifest_add_time(manifest, "timestamp_utc");
    nh_manifest_add(manifest, "backend", "%s", nh_run_backend(&job->options));
    nh_manifest_add(manifest, "world_size", "%d", rank_count);
    describe_plan(job, order, manifest);
    if (nh_job_count(job, NH_CASE_SWEEPS))
        describe_sweep(&job->options.sweep, manifest);

    const nh_probe *first = &probes[0];
    nh_text release = {0};
    nh_text_add_release(&release, first->nccl_version);
    nh_manifest_add(manifest, "hostname", "%s", first->host);
    nh_manifest_add(manifest, "nccl_version", "%s", release.data);
    nh_manifest_add(manifest, "nccl_version_code", "%d", first->nccl_version);
    nh_manifest_add(manifest, "nccl_library", "%s", first->nccl_path);
    nh_manifest_add(manifest, "cuda_runtime_version", "%d.%d", first->runtime_version / 1000,
                    first->runtime_version % 1000 / 10);
    nh_manifest_add(manifest, "cuda_driver_version", "%d.%d", first->driver_version / 1000,
                    first->driver_version % 1000 / 10);
    nh_manifest_add(manifest, "cuda_library", "%s", first->cudart_path);
    nh_manifest_add(manifest, "mpi_library", "%s", mpi_library);
    nh_text_free(&release);
    describe_settings(manifest);
    describe_ranks(probes, rank_count, !job->options.share_gpu, manifest);
}
