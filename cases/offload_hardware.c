/* What the GPUs can do, and whether NCCL makes of it what the model says. */
#include "offload.h"
#include "precondition_scenarios.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

#define MULTICAST_SUPPORTED 132 /* CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED, from CUDA 12.1 */

typedef struct {
    int device;
    int compute_capability;
    bool multicast_api;
    bool multicast;
    const nh_path *path;
} gpu;

/* The runtime has no documented way to this attribute, and has loaded the driver privately. */
static void *driver_function(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    void *driver = function ? NULL : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    return driver ? dlsym(driver, name) : function;
}

static nh_status look_at_gpu(nh_case *c, gpu *g)
{
    int major;
    int minor;
    NH_CUDA(c, cudaGetDevice(&g->device));
    NH_CUDA(c, cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, g->device));
    NH_CUDA(c, cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, g->device));
    g->compute_capability = major * 10 + minor;

    int (*get_device)(int *, int) = driver_function("cuDeviceGet");
    int (*get_attribute)(int *, int, int) = driver_function("cuDeviceGetAttribute");
    int handle;
    int multicast = 0;
    NH_ASSERT(c, get_device && get_attribute && get_device(&handle, g->device) == 0,
              "the CUDA driver, libcuda.so.1, does not give GPU %d", g->device);
    g->multicast_api = get_attribute(&multicast, MULTICAST_SUPPORTED, handle) == 0;
    g->multicast = g->multicast_api && multicast;
    NH_TRY(nh_path_read(c, &g->path));
    NH_ASSERT(c, g->path->nvswitch >= 0, "NCCL's log lacks its topology");
    return NH_OK;
}

static nh_status least_of(nh_case *c, int own, int *least)
{
    int64_t value = own;
    NH_TRY(nh_minimum(c, &value));
    *least = (int)value;
    return NH_OK;
}

static nh_status on_all(nh_case *c, bool own, bool *all)
{
    int least;
    NH_TRY(least_of(c, own, &least));
    *all = least;
    return NH_OK;
}

/* NCCL does not log whether a CollNet side starts or has devices, but only then does it try to
 * connect. So those preconditions count as met if any rank has a connector. */
static nh_status survey_collnet(nh_case *c, const nh_path *path, machine *m)
{
    bool no_connector;
    NH_TRY(on_all(c, path->network_is_plugin, &m->plugin_network));
    NH_TRY(on_all(c, !path->collnet_connector, &no_connector));
    NH_TRY(on_all(c, path->collnet_abi || !nh_release_has(c, NH_TRAIT_LOGS_COLLNET_ABI),
                  &m->collnet_symbol));
    m->collnet_symbol |= !no_connector;
    m->collnet_init = m->collnet_devices = m->collnet_channels = !no_connector;
    return on_all(c, !path->collnet_failed, &m->collnet_setup);
}

nh_status survey(nh_case *c, machine *m)
{
    gpu g;
    NH_TRY(look_at_gpu(c, &g));
    if (!g.path->nodes) {
        NH_ASSERT(c, !nh_release_has(c, NH_TRAIT_LOGS_ALGORITHMS),
                  "NCCL's log does not say how many nodes there are");
        return nh_skip(c, "before 2.20, NCCL's log shows neither its nodes nor its algorithms");
    }
    *m = (machine){.release = nh_nccl_version(c),
                   .nodes = g.path->nodes,
                   .multi_node_nvlink = g.path->multi_node_nvlink,
                   .shared_gpu = nh_shares_gpu(c),
                   .nvls_enable = 2,
                   .collnet_enable = true,
                   .collnet_node_threshold = 2};
    NH_TRY(least_of(c, g.path->local_ranks, &m->fewest_local_ranks));
    NH_TRY(least_of(c, -g.path->local_ranks, &m->most_local_ranks));
    m->most_local_ranks = -m->most_local_ranks;
    NH_TRY(least_of(c, g.compute_capability, &m->compute_capability));
    NH_TRY(on_all(c, g.path->nvswitch, &m->nvswitch));
    NH_TRY(on_all(c, g.multicast_api, &m->multicast_api));
    NH_TRY(on_all(c, g.multicast, &m->multicast));
    bool two_heads;
    NH_TRY(on_all(c, g.path->nvls_heads != 1, &two_heads));
    m->one_nvls_head = !two_heads;
    return survey_collnet(c, g.path, m);
}

/* A GPU that lacks what an older or equal one has is cut off from its fabric. */
static nh_status expect_as_capable(nh_case *c, const gpu *g, bool has, const char *what)
{
    int oldest_that_has;
    NH_TRY(least_of(c, has ? g->compute_capability : INT_MAX, &oldest_that_has));
    NH_ASSERT(
        c, has || oldest_that_has != g->compute_capability,
        "it has no %s, unlike other GPUs of its kind; check the fabric manager and the NVLinks",
        what);
    return NH_OK;
}

nh_status offload_capability(nh_case *c)
{
    ncclComm_t comm;
    gpu g;
    NH_TRY(nh_comm_create(c, &comm));
    NH_TRY(look_at_gpu(c, &g));
    NH_TRY(NH_RECORD(
        c, "capability", NH_INT("gpu", nh_rank(c)), NH_INT("multicast_attr", g.multicast),
        NH_INT("compute_capability", g.compute_capability), NH_INT("nvs_nodes", g.path->nvswitch),
        NH_TEXT("host", nh_host(c)), NH_INT("device", g.device)));
    NH_TRY(expect_as_capable(c, &g, g.multicast, "multicast support"));
    NH_TRY(expect_as_capable(c, &g, g.path->nvswitch, "NVSwitch"));
    nh_note(c, "compute capability %d.%d, %smulticast, %s NVSwitch", g.compute_capability / 10,
            g.compute_capability % 10, g.multicast ? "" : "no ", g.path->nvswitch ? "an" : "no");
    return NH_OK;
}

static nh_status record_scenarios(nh_case *c)
{
    scenario scenarios[SCENARIO_COUNT];
    run_scenarios(nh_nccl_version(c), scenarios);
    for (int i = 0; i < SCENARIO_COUNT; i++) {
        const scenario *s = &scenarios[i];
        NH_TRY(NH_RECORD(c, "scenarios", NH_INT("line", i), NH_TEXT("topic", s->topic),
                         NH_TEXT("name", s->name), NH_TEXT("expected", s->expected),
                         NH_TEXT("observed", s->modelled),
                         NH_INT("pass", strcmp(s->expected, s->modelled) == 0)));
    }
    return NH_OK;
}

nh_status offload_model(nh_case *c)
{
    if (nh_rank(c) == 0)
        NH_TRY(record_scenarios(c));
    ncclComm_t comm;
    machine m;
    const nh_path *path;
    NH_TRY(nh_comm_create(c, &comm));
    NH_TRY(survey(c, &m));
    NH_TRY(nh_path_read(c, &path));
    NH_ASSERT(c, path->nvls_channels >= 0, "NCCL's log does not count its NVLS channels");
    const char *unmet = nvls_unmet(&m);
    if (unmet && path->nvls_channels)
        return nh_fail_blameless(c, "NCCL has %d NVLS channels, although %s", path->nvls_channels,
                                 unmet);
    if (!unmet && !path->nvls_channels)
        return nh_fail_blameless(c, "every precondition of NVLS holds, but NCCL has no NVLS "
                                    "channel; check the fabric manager");
    nh_note(c, "NVLS: %s", unmet ? unmet : "ready");
    unmet = collnet_unmet(&m);
    nh_note(c, "CollNet: %s", unmet ? unmet : "ready");
    return NH_OK;
}
