/* Net plugins: the site's own, and ones that are useless on purpose. */
#include "offload.h"
#include "suites.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NEWEST_ABI_LOOKED_FOR 31
#define NAME_BYTES 512

typedef struct {
    bool named; /* by NCCL_NET_PLUGIN */
    bool opened;
    char name[NAME_BYTES];
    char error[NAME_BYTES]; /* why a file that is there did not open */
    uint32_t exported[2];   /* Net, then CollNet */
} plugin;

static const char *const kinds[] = {"net", "collnet"};
static const char *const symbols[] = {"ncclNetPlugin_v%d", "ncclCollNetPlugin_v%d"};

/* The library stays open: NCCL may be using it. */
static bool try_open(plugin *p, const char *format, const char *name)
{
    snprintf(p->name, sizeof(p->name), format, name);
    void *library = dlopen(p->name, RTLD_NOW | RTLD_LOCAL);
    const char *error = library ? NULL : dlerror();
    if (error && !(strstr(error, p->name) && strstr(error, "No such file")))
        snprintf(p->error, sizeof(p->error), "%s", error);
    for (int kind = 0; library && kind < 2; kind++) {
        p->exported[kind] = 0;
        for (int abi = 1; abi <= NEWEST_ABI_LOOKED_FOR; abi++) {
            char symbol[32];
            snprintf(symbol, sizeof(symbol), symbols[kind], abi);
            p->exported[kind] |= dlsym(library, symbol) ? 1U << abi : 0;
        }
    }
    p->opened |= library != NULL;
    return library != NULL;
}

/* Looks where this release looks. Call it after an init, by which NCCL has put the settings of its
 * configuration files in the environment. */
static void find_plugin(int release, plugin *p)
{
    const char *setting = getenv("NCCL_NET_PLUGIN");
    *p = (plugin){.named = setting && *setting && strcasecmp(setting, "none") != 0};
    if (!setting || !*setting)
        try_open(p, "%s", "libnccl-net.so");
    char list[4 * NAME_BYTES];
    snprintf(list, sizeof(list), "%s", p->named ? setting : "");
    for (char *rest = list; p->named && rest && !chosen_abi(release, p->exported[0]);) {
        const char *name = strsep(&rest, nh_version_has(release, NH_TRAIT_PLUGIN_LIST) ? "," : "");
        if (!nh_version_has(release, NH_TRAIT_PLUGIN_BY_FILE_NAME) || !try_open(p, "%s", name))
            try_open(p, "libnccl-net-%s.so", name);
    }
}

/* On all ranks: skips if no rank has a plugin, and fails on those that lack what others have. */
static nh_status require_plugin(nh_case *c, const plugin *p)
{
    NH_ASSERT(c, p->opened || !*p->error, "the net plugin does not load: %s", p->error);
    NH_ASSERT(c, p->opened || !p->named, "NCCL_NET_PLUGIN is '%s', but no such library is found",
              getenv("NCCL_NET_PLUGIN"));
    int64_t nowhere = !p->opened;
    NH_TRY(nh_minimum(c, &nowhere));
    if (nowhere)
        return nh_skip(c, "no net plugin is installed");
    NH_ASSERT(c, p->opened, "it has no libnccl-net.so, unlike other ranks");
    return NH_OK;
}

static nh_status record_symbols(nh_case *c, const plugin *p, abi_range range)
{
    for (int kind = 0; kind < 2; kind++) {
        for (int abi = 1; abi <= NEWEST_ABI_LOOKED_FOR; abi++) {
            bool accepted = abi >= range.oldest && abi <= range.newest;
            bool exported = p->exported[kind] >> abi & 1;
            int line = kind * NEWEST_ABI_LOOKED_FOR + abi;
            char symbol[32];
            snprintf(symbol, sizeof(symbol), symbols[kind], abi);
            if (accepted || exported)
                NH_TRY(NH_RECORD(c, "symbols", NH_INT("line", line), NH_TEXT("kind", kinds[kind]),
                                 NH_INT("version", abi), NH_TEXT("symbol", symbol),
                                 NH_INT("exported", exported), NH_INT("accepted", accepted)));
        }
    }
    return NH_OK;
}

nh_status offload_plugin_symbols(nh_case *c)
{
    ncclComm_t comm;
    const nh_path *path;
    plugin p;
    int release = nh_nccl_version(c);
    NH_TRY(nh_comm_create(c, &comm));
    NH_TRY(nh_path_read(c, &path));
    find_plugin(release, &p);
    NH_TRY(require_plugin(c, &p));
    abi_range range = accepted_abis(release);
    if (nh_rank(c) == 0)
        NH_TRY(record_symbols(c, &p, range));
    int net = chosen_abi(release, p.exported[0]);
    int collnet = chosen_abi(release, p.exported[1]);
    NH_ASSERT(c, net, "%s has no Net ABI from v%d to v%d, so this NCCL ignores it", p.name,
              range.oldest, range.newest);
    NH_ASSERT(c, !path->plugin_rejected && (!path->net_abi || path->net_abi == net),
              "NCCL should take Net v%d from %s, but its log shows v%d", net, p.name,
              path->net_abi);
    NH_ASSERT(c, !path->collnet_abi || path->collnet_abi == collnet,
              "NCCL should take CollNet v%d from %s, but its log shows v%d", collnet, p.name,
              path->collnet_abi);
    nh_note(c, "%s: Net v%d", p.name, net);
    nh_note(c, collnet ? "CollNet v%d" : "no CollNet that this NCCL accepts", collnet);
    return NH_OK;
}

/* Why the log of one of our own plugins is not what it must be, or NULL. */
static const char *fault_with_useless(const char *state, const nh_path *path, const plugin *p)
{
    if (path->network_is_plugin)
        return "NCCL uses a plugin's network";
    if (strcmp(state, "missing") == 0)
        return path->plugin_missing ? NULL : "NCCL does not say that the plugin is missing";
    if (!p->opened)
        return "the test plugin is missing from this installation";
    if (strcmp(state, "bad_abi") == 0)
        return path->plugin_rejected ? NULL : "NCCL does not say that it rejects the plugin";
    /* 2.18 says nothing of a plugin of its own ABI. */
    return path->plugin_missing || path->plugin_rejected ? "NCCL does not accept the plugin" : NULL;
}

/* A plugin without devices is harmless beside InfiniBand, and on a single host. */
static const char *fault_with_site(const nh_path *path, bool accepted, bool one_host)
{
    const char *wanted = getenv("NCCL_NET");
    if (!accepted)
        return "NCCL does not accept the site's plugin";
    return one_host || wanted || strcmp(path->network, "Socket") != 0
               ? NULL
               : "the site's plugin has no usable device, and NCCL falls back to sockets between "
                 "hosts";
}

nh_status offload_plugin(nh_case *c)
{
    const char *state = nh_variant_name(c);
    bool site = strcmp(state, "site") == 0;
    traffic t;
    plugin p;
    bool one_host;
    const char *net = getenv("NCCL_NET");
    if (!site && net && strcasecmp(net, "IB") != 0 && strcasecmp(net, "Socket") != 0)
        return nh_skip(c, "a configuration file sets NCCL_NET=%s, which rules out a fallback", net);
    NH_TRY(traffic_open_over_network(c, MIB, &t, &one_host));
    find_plugin(nh_nccl_version(c), &p);
    if (site)
        NH_TRY(require_plugin(c, &p));
    NH_TRY(traffic_run(c, &t, MIB));

    const nh_path *path;
    NH_TRY(nh_path_read(c, &path));
    bool used;
    NH_TRY(traffic_went_through(c, path, path->network, one_host, &used));
    /* Where a release loads a plugin without a word, its symbols must speak. */
    int abi = path->plugin_rejected || path->plugin_missing ? 0
              : path->net_abi                               ? path->net_abi
                              : chosen_abi(nh_nccl_version(c), p.exported[0]);
    const char *fault = !used  ? "the channels do not go through the network that NCCL chose"
                        : site ? fault_with_site(path, abi, one_host)
                               : fault_with_useless(state, path, &p);
    NH_TRY(NH_RECORD(
        c, "plugins", NH_TEXT("name", state), NH_INT("library_opened", path->plugin_opened || abi),
        NH_INT("net_v8_accepted", abi != 0), NH_INT("devices_usable", path->network_is_plugin),
        NH_INT("internal_socket_fallback", strcmp(path->network, "Socket") == 0),
        NH_INT("correct", !fault), NH_INT("net_abi", abi),
        NH_TEXT("network", used ? path->network : path->channel_network)));
    NH_ASSERT(c, !fault, "%s (network '%s', channels through '%s')", fault, path->network,
              path->channel_network);
    nh_note(c, "data through %s", path->network);
    return NH_OK;
}
