/* Which path NCCL takes: plugins, CollNet, NVLS and forced algorithms, by its own log. */
#include "offload.h"
#include "suites.h"

#define PLAIN_RING "NCCL_ALGO=Ring,NCCL_PROTO=Simple"
/* NCCL_NVLS_ENABLE=1 would skip the check for multicast, and can then fail the init. */
#define OFFLOAD_ALLOWED                                                                            \
    "NCCL_P2P_DISABLE=0,NCCL_SHM_DISABLE=0,NCCL_NVLS_ENABLE=2,NCCL_COLLNET_ENABLE=1,NCCL_COLLNET_" \
    "NODE_THRESHOLD=2"
/* A bare name is the one form that every release takes. */
#define PLUGIN(name) "NCCL_NET_PLUGIN=nh-" name

static const nh_variant plugins[] = {
    {"no_devices", "NCCL_NET=," PLUGIN("no-devices")},
    {"bad_abi", "NCCL_NET=," PLUGIN("bad-abi")},
    {"missing", "NCCL_NET=," PLUGIN("missing")},
    {"site", ""},
    {0},
};

static const nh_variant controls[] = {
    {"baseline", ""},
    {"collnet_0", "NCCL_COLLNET_ENABLE=0"},
    {"collnet_1", "NCCL_COLLNET_ENABLE=1"},
    {"nvls_0", "NCCL_NVLS_ENABLE=0"},
    {"nvls_auto", "NCCL_NVLS_ENABLE=2"},
    {"bad_plugin", PLUGIN("bad-abi")},
    {"missing_plugin", PLUGIN("missing")},
    {0},
};

static const nh_variant algorithms[] = {
    {"Ring", "NCCL_ALGO=Ring"},
    {"CollNetDirect", "NCCL_ALGO=CollNetDirect,NCCL_PROTO=Simple"},
    {"CollNetChain", "NCCL_ALGO=CollNetChain,NCCL_PROTO=Simple"},
    {"NVLS", "NCCL_ALGO=NVLS,NCCL_PROTO=Simple"},
    {"NVLSTree", "NCCL_ALGO=NVLSTree,NCCL_PROTO=Simple"},
    {0},
};

#define FLAGS (NH_CASE_ON_REQUEST | NH_CASE_CLEAN | NH_CASE_LOGGED)

static const nh_case_def cases[] = {
    {.name = "capability",
     .run = offload_capability,
     .flags = FLAGS,
     .settings = OFFLOAD_ALLOWED,
     .checks = "GPUs of one kind agree on multicast and on having an NVSwitch"},
    {.name = "model",
     .run = offload_model,
     .flags = FLAGS,
     .settings = OFFLOAD_ALLOWED,
     .min_ranks = 2,
     .checks = "NCCL sets up NVLS exactly where its preconditions hold"},
    {.name = "plugin-symbols",
     .run = offload_plugin_symbols,
     .flags = FLAGS,
     .checks = "the site's net plugin has an ABI that this NCCL accepts"},
    {.name = "plugin",
     .run = offload_plugin,
     .flags = FLAGS,
     .settings = PLAIN_RING,
     .variants = plugins,
     .min_ranks = 2,
     .checks = "NCCL falls back to its own network from a useless plugin, and not to sockets from "
               "the site's plugin"},
    {.name = "control",
     .run = offload_control,
     .flags = FLAGS,
     .settings = PLAIN_RING ",NCCL_NET=Socket",
     .variants = controls,
     .launches = 2,
     .min_ranks = 2,
     .timeout_s = LONG_TIMEOUT_S,
     .checks = "no offload algorithm runs when sockets are forced"},
    {.name = "forced",
     .run = offload_forced,
     .flags = FLAGS,
     .settings = OFFLOAD_ALLOWED,
     .variants = algorithms + 1,
     .min_ranks = 2,
     .checks = "a forced algorithm runs, falls back or is refused, as the release and the hardware "
               "imply"},
    {.name = "speed",
     .run = offload_speed,
     .flags = FLAGS,
     .settings = OFFLOAD_ALLOWED,
     .variants = algorithms,
     .launches = 2,
     .min_ranks = 2,
     .timeout_s = LONG_TIMEOUT_S,
     .checks = "times each offload algorithm that can run, and Ring beside it"},
    {.name = "path",
     .run = offload_path,
     .flags = NH_CASE_ON_REQUEST | NH_CASE_LOGGED | NH_CASE_PROVES_PATH,
     .settings = "NCCL_COMM_BLOCKING=1", /* a skip would leave the expectations unproven */
     .timeout_s = LONG_TIMEOUT_S,
     .checks = "records the algorithms under the run's own settings, and checks --expect-net and "
               "the like"},
};

const nh_suite_def nh_offload_suite = NH_SUITE("offload", cases);
